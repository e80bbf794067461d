"""When its pool changes, a client uses up what it holds, and then fails or follows."""

import time

from harness import network
from harness.lab import Lab


def test_a_span_is_used_up_after_its_pool_is_advanced_retired_or_moved(lab: Lab, language: str) -> None:
    proxy = lab.proxy(lab.server(), network.renew_often)
    client = lab.client(language, proxy.url, wait_ms=300, clock="scripted")
    elsewhere = ["--to", f"sqlite:{lab.folder}/elsewhere.db"]

    for epoch, (change, flags, code) in enumerate(
        [("advance", [], "clock"), ("retire", [], "not_found"), ("move", elsewhere, "not_found")], start=2020
    ):
        pool = f"to-{change}"
        lab.store.create(pool, f"time:41,worker:10,sequence:12,epoch={epoch}-01-01", window="10m", max_drift="1h")
        client.shift_clock(0)
        client.open(pool)
        lab.store.idwell("pool", change, pool, *flags)
        proxy.await_reply_taken()

        client.take(10)
        client.shift_clock(15 * 60)
        client.fails_with(code, client.take)
        client.close()


def test_tickets_are_used_up_after_their_pool_is_advanced_retired_or_moved(lab: Lab, language: str) -> None:
    client = lab.client(language, lab.server().url, block=10)
    elsewhere = ["--to", f"sqlite:{lab.folder}/elsewhere.db"]

    for change, flags in [("advance", ["--skip", 1000]), ("retire", []), ("move", elsewhere)]:
        pool = f"to-{change}"
        lab.store.create(pool, "ticket")
        client.open(pool, "tickets")
        lab.store.idwell("pool", change, pool, *flags)

        assert client.take(10) == list(range(1, 11))
        if change == "advance":
            assert client.take()[0] > 1000
        else:
            client.fails_with("not_found", client.take)
        client.close()


def test_a_client_follows_a_pool_that_is_retired_and_created_again(lab: Lab, language: str) -> None:
    lab.store.create("orders", "twitter", window="1s")
    client = lab.client(language, lab.server().url, wait_ms=300)
    client.open("orders")
    lab.store.idwell("pool", "retire", "orders")
    client.runs_into("not_found")

    created_ms = time.time_ns() // 10**6
    lab.store.create("orders", "twitter", window="1s")
    assert client.unix_ms_of(client.take_patiently("not_found")) >= created_ms
