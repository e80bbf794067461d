"""A reply that makes no sense gives no ID, and no flood of requests."""

import json
import time
from functools import partial

from harness import network
from harness.lab import Lab
from harness.proxy import Reply

BAD_SPANS = {
    "no body": network.answer(Reply(200, b"")),
    "no members": network.answer(Reply(200, b"{}")),
    "over 64 KiB": network.edit(padding="x" * 70_000),
    "a tick of nothing": network.edit(tick_ns="0"),
    "a shift past the top": network.edit(time_shift=64),
    "a negative node": network.edit(base="-4096"),
    "a node in the sequence's bits": network.edit(base="1"),
    "IDs past 2^63": network.edit(end=str(2**42)),
}
BAD_BLOCKS = {
    "backwards": network.edit(start="20", end="10"),
    "negative": network.edit(start="-20", end="-10"),
    "past 2^63": network.edit(start=str(2**63), end=str(2**63 + 5)),
    "not numbers": network.edit(start="one", end="ten"),
}


def test_a_reply_that_is_out_of_range_is_refused(lab: Lab, language: str) -> None:
    lab.store.create("orders", "twitter")
    lab.store.create("invoices", "ticket")
    proxy = lab.proxy(lab.server())
    client = lab.client(language, proxy.url, wait_ms=200)

    for pool, kind, replies in [("orders", "snowflakes", BAD_SPANS), ("invoices", "tickets", BAD_BLOCKS)]:
        for name, proxy.behaviour in replies.items():
            lab.notes.append(f"{kind}: {name}")
            client.fails_with("protocol", partial(client.try_open, pool, kind))
        proxy.behaviour = network.edit(added_later="1")
        client.open(pool, kind)
        client.take_patiently()


def test_a_reply_that_contradicts_an_earlier_one_is_refused(lab: Lab, language: str) -> None:
    lab.store.create("orders", "twitter", window="1s")
    lab.store.create("invoices", "ticket")
    proxy = lab.proxy(lab.server())
    client = lab.client(language, proxy.url, wait_ms=500, block=2)

    for pool, kind, lie in [
        ("orders", "snowflakes", network.edit(epoch_ms="1288834984657")),
        ("invoices", "tickets", network.edit(start="1", end="3")),
    ]:
        client.open(pool, kind)
        client.take_patiently()
        proxy.behaviour = lie
        client.runs_into("protocol")
        proxy.behaviour = network.relay
        client.take_patiently("protocol")
        client.close()


def test_a_server_cannot_put_control_characters_in_a_message(lab: Lab, language: str) -> None:
    problem = {"cause": "store", "detail": "the disk\x1b[2J is\r\n full", "help": "make\x07 room"}
    reply = Reply(503, json.dumps(problem).encode(), {"Content-Type": "application/problem+json"})
    client = lab.client(language, lab.proxy(lab.server(), network.answer(reply)).url, wait_ms=300)

    message = client.fails_with("store", lambda: client.try_open("orders")).message
    assert message.isprintable()
    assert all(word in message for word in ("disk", "full", "room"))


def test_no_reply_makes_a_hot_loop(lab: Lab, language: str) -> None:
    lab.store.create("orders", "twitter", window="1s")
    proxy = lab.proxy(lab.server())
    client = lab.client(language, proxy.url, wait_ms=500)
    client.open("orders")
    client.run(threads=4, pause_ms=1)

    # These are answered without the server, whose own pace would hide a loop.
    grant = proxy.grants[-1]
    for name, proxy.behaviour in {
        "renew at once": network.answer(grant.with_members(renew_ms=0)),
        "a span that is over": network.answer(grant.with_members(start="1", end="2")),
        "no reply": network.lose_request,
    }.items():
        began, asked = time.monotonic(), len(proxy.requests)
        lab.sleep(1)
        # The rules allow 10 a second. A busy machine slows a loop, so the limit is kept close to that.
        assert len(proxy.requests) - asked <= 20 * (time.monotonic() - began), name
