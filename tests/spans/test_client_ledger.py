"""The check that every other test relies on can fail."""

import time

import pytest
from harness import network
from harness.lab import Lab
from harness.ledger import Ledger


def test_the_ledger_catches_two_clients_that_were_fed_one_span(lab: Lab) -> None:
    lab.store.create("orders", "twitter", window="10m", max_drift="5m")
    proxy = lab.proxy(lab.server())
    client = lab.client("go", proxy.url, clock="scripted")
    client.freeze_clock(time.time() * 1000)
    client.open("orders")
    client.take(10)
    lab.ledger.check()

    proxy.behaviour = network.answer(proxy.grants[0])
    client.open("orders")
    client.take(10)
    with pytest.raises(AssertionError, match=r"(?s)^10 broken promises.*was issued twice"):
        lab.ledger.check()
    lab.ledger.accounts.clear()


def test_the_ledger_catches_an_id_that_falls() -> None:
    ledger = Ledger()
    ledger.record_run("orders", "a generator", "1\n3\n2\n")
    with pytest.raises(AssertionError, match="a generator issued 2 after 3"):
        ledger.check()
