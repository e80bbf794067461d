"""Closing, exiting and being paused."""

import time

import pytest
from harness import network
from harness.lab import Lab

ONE_SLOT = {"node_range": "7-7"}


def test_close_frees_the_slot_and_the_successor_starts_above_the_last_id(lab: Lab, language: str) -> None:
    lab.store.create("orders", "twitter", window="10m", max_drift="1m", **ONE_SLOT)
    first, second = lab.server(), lab.server()
    client = lab.client(language, first.url, second.url, clock="scripted")
    # With this clock ahead, only the tick that it hands back keeps its successors above it.
    client.shift_clock(50)
    client.open("orders")
    client.shift_clock(55)
    last = client.take(100)[-1]
    assert [slot["pid"] for slot in lab.store.held_slots("orders")] == [client.process.pid]

    first.kill()
    client.close()
    assert lab.store.held_slots("orders") == []
    client.close()
    client.fails_with("closed", client.take)

    client.shift_clock(0)
    client.open("orders")
    [successor] = client.take()
    client.close()
    assert last < successor < int(lab.store.idwell("gen", "pool:orders").stdout)


def test_close_wakes_waiting_calls_and_returns_although_the_server_hangs(lab: Lab, language: str) -> None:
    lab.store.create("orders", "twitter", window="1s")
    lab.store.create("invoices", "ticket")
    proxy = lab.proxy(lab.server())
    client = lab.client(language, proxy.url, wait_ms=3_600_000, timeout_ms=1000, block=2)

    def is_stuck() -> bool:
        taken = len(client.ids)
        lab.sleep(0.3)
        return len(client.ids) == taken

    for pool, kind in [("orders", "snowflakes"), ("invoices", "tickets")]:
        proxy.behaviour = network.relay
        client.open(pool, kind)
        client.run(threads=3)
        client.await_ids()
        proxy.behaviour = network.hang
        lab.until("the calls wait", is_stuck)

        client.close()
        lab.until("a call fails", lambda: client.failures)
        client.stop()
        assert {failure.code for failure in client.failures} == {"closed"}
        client.failures.clear()


@pytest.mark.parametrize("server_state", ["up", "hung"])
def test_a_process_that_never_closes_still_exits(lab: Lab, language: str, server_state: str) -> None:
    lab.store.create("orders", "twitter", window="1s")
    lab.store.create("invoices", "ticket")
    proxy = lab.proxy(lab.server())
    client = lab.client(language, proxy.url, timeout_ms=None, block=2)
    client.open("orders")
    client.open("invoices", "tickets")

    if server_state == "hung":
        proxy.behaviour = network.hang
    asked = len(proxy.requests)
    client.take(2)
    lab.until("both clients ask for more", lambda: len({r.target.split("?")[0] for r in proxy.requests[asked:]}) == 2)
    assert client.exit() == 0
    lab.until("its slot is free", lambda: not lab.store.held_slots("orders"), every_s=0.2)


def test_a_killed_client_leaves_its_slot_to_a_successor_with_higher_ids(lab: Lab, language: str) -> None:
    lab.store.create("orders", "twitter", window="1s", max_drift="10m", **ONE_SLOT)
    client = lab.client(language, lab.server().url, clock="scripted")
    # With this clock ahead, only the end of its span keeps its successor above it.
    client.shift_clock(2)
    client.open("orders")
    last = client.take(100)[-1]

    client.kill()
    assert int(lab.store.idwell("gen", "pool:orders", "--wait=2m").stdout) > last


def test_the_first_call_after_a_freeze_waits_for_a_new_span(lab: Lab, language: str) -> None:
    lab.store.create("orders", "instagram", window="1s")
    client = lab.client(language, lab.server().url)
    client.open("orders", shard=1341)
    client.take()

    client.pause()
    lab.until("its span is over", lambda: not lab.store.held_slots("orders"), every_s=0.2)
    thawed_ms = time.time_ns() // 10**6
    client.resume()

    [reading] = lab.store.inspect("orders", client.take())
    assert int(reading["unix_ns"]) // 10**6 >= thawed_ms
    assert int(reading["fields"]["shard"]) == 1341


def test_a_paused_client_loses_its_slot_and_recovers(lab: Lab, language: str) -> None:
    lab.store.create("orders", "twitter", window="1s", **ONE_SLOT)
    server = lab.server()
    sleeper = lab.client(language, server.url, wait_ms=500)
    successor = lab.client(language, server.url)
    sleeper.open("orders")
    sleeper.run(threads=2, pause_ms=1)
    sleeper.await_ids()

    sleeper.pause()
    successor.open("orders")
    successor.run(threads=2, pause_ms=1)
    # A long window keeps the slot with the successor, however busy the machine is.
    lab.store.idwell("pool", "alter", "orders", "--window", "10m")

    def is_held_for_long() -> bool:
        return any(slot["time_left_ms"] > 60_000 for slot in lab.store.held_slots("orders"))

    lab.until("the successor has renewed", is_held_for_long, every_s=0.1)
    successor.await_ids()

    sleeper.resume()
    sleeper.await_failure("busy")
    assert max(sleeper.ids) < min(successor.ids)

    successor.stop()
    successor.close()
    sleeper.await_ids(10)
    assert sleeper.ids[-1] > max(successor.ids)
