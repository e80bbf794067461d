"""Every wait ends in an error that names its cause, and the client works again once the cause has passed."""

import time
from functools import partial

import pytest
from harness import network
from harness.lab import Lab
from harness.proxy import Behaviour, Reply
from harness.server import Server

WAIT_MS = 300
YEAR_S = 365 * 86_400
ONE_SLOT = {"node_range": "7-7"}


def divert(lab: Lab, server: Server) -> Behaviour:
    other = lab.proxy(server)
    return lambda _proxy, request: other.forward(request)


@pytest.mark.parametrize("kind", ["snowflakes", "tickets"])
def test_a_fault_of_the_server_fails_opening_and_issuing_until_it_has_passed(
    lab: Lab, language: str, kind: str
) -> None:
    if kind == "tickets":
        lab.store.create("ids", "ticket")
    else:
        lab.store.create("ids", "twitter", window="1s")
    faults = [
        ("unreachable", network.lose_reply),
        ("unauthorized", divert(lab, lab.server(token="a-new-token"))),
        ("spans_off", divert(lab, lab.server(spans=False))),
        ("protocol", network.answer(Reply(200, b"<html>It works!</html>"))),
    ]
    proxy = lab.proxy(lab.server())
    client = lab.client(language, proxy.url, wait_ms=WAIT_MS, block=2)

    for code, proxy.behaviour in faults:
        client.fails_with(code, partial(client.try_open, "ids", kind))

    proxy.behaviour = network.relay
    client.open("ids", kind)
    for code, proxy.behaviour in faults:
        client.runs_into(code)
        proxy.behaviour = network.relay
        client.take_patiently(code)


def test_unreachable_names_each_server(lab: Lab, language: str) -> None:
    urls = [lab.dead_url(), lab.dead_url()]
    client = lab.client(language, *urls, wait_ms=WAIT_MS)

    def names_both() -> bool:
        message = client.fails_with("unreachable", lambda: client.try_open("orders")).message
        return all(url.removeprefix("http://") in message for url in urls)

    # On a busy machine, the wait can end before the second server is tried.
    lab.until("the message names both servers", names_both)


def test_a_wait_ends_while_a_request_hangs(lab: Lab, language: str) -> None:
    lab.store.create("orders", "twitter", window="1s")
    proxy = lab.proxy(lab.server(), network.hang)
    client = lab.client(language, proxy.url, wait_ms=WAIT_MS, timeout_ms=3_600_000)
    client.fails_with("unreachable", lambda: client.try_open("orders"))

    proxy.behaviour = network.relay
    client.open("orders")
    proxy.behaviour = network.hang
    client.runs_into("unreachable")


def test_a_wrong_request_fails_at_once(lab: Lab, language: str) -> None:
    lab.store.create("orders", "twitter")
    lab.store.create("invoices", "ticket")
    client = lab.client(language, lab.server().url, wait_ms=3_600_000)

    assert "odrers" in client.fails_with("not_found", lambda: client.try_open("odrers")).message
    client.fails_with("not_found", lambda: client.try_open("ivnoices", "tickets"))
    client.fails_with("invalid_argument", lambda: client.try_open("invoices", "snowflakes"))
    client.fails_with("invalid_argument", lambda: client.try_open("orders", "tickets"))
    assert "shard" in client.fails_with("invalid_argument", lambda: client.try_open("orders", shard=1)).message


def test_a_full_pool_is_busy_and_that_is_preferred_to_unreachable(lab: Lab, language: str) -> None:
    lab.store.create("orders", "twitter", window="10m", **ONE_SLOT)
    server = lab.server()
    holder = lab.client(language, server.url)
    client = lab.client(language, lab.dead_url(), server.url, lab.dead_url(), wait_ms=WAIT_MS)
    holder.open("orders")

    assert "orders" in client.fails_with("busy", lambda: client.try_open("orders")).message


def test_a_wrong_clock_issues_nothing_until_it_is_corrected(lab: Lab, language: str) -> None:
    lab.store.create("orders", "time:41,worker:10,sequence:1,epoch=2025-01-01", window="10m", max_drift="1m")
    client = lab.client(language, lab.server().url, wait_ms=WAIT_MS, clock="scripted")
    for shift_s in (3600, -3600):
        client.shift_clock(shift_s)
        client.fails_with("clock", lambda: client.try_open("orders"))

    client.shift_clock(0)
    client.open("orders")
    for shift_s in (3600, -3600, 600 * YEAR_S, -600 * YEAR_S):
        client.shift_clock(shift_s)
        client.fails_with("clock", client.take)
        client.shift_clock(0)
        client.take_patiently()
        assert client.unix_ms_of(client.ids[-1]) <= (time.time() + 60) * 1000

    client.freeze_clock((time.time() + 1) * 1000)
    client.take(2)
    client.fails_with("exhausted", client.take)
    client.shift_clock(2)
    client.take_patiently()
