"""The rules of docs/spans.md at their edges. The test sets the client's clock, so each edge is met to the tick."""

import threading

from harness import network
from harness.lab import Lab
from harness.proxy import Proxy, Reply, Request

# A tick is a Unix millisecond, and holds four IDs.
LAYOUT = "time:50,worker:10,sequence:2,epoch=1970-01-01"
LONG = {"window": "10m", "max_drift": "1h"}


def tick_of(id: int) -> int:
    return id >> 12


def node_of(id: int) -> int:
    return id >> 2 & 1023


def test_a_client_issues_up_to_the_end_of_its_latest_span_and_no_further(lab: Lab, language: str) -> None:
    lab.store.create("orders", LAYOUT, **LONG)
    proxy = lab.proxy(lab.server(), network.renew_often)
    client = lab.client(language, proxy.url, wait_ms=300, clock="scripted")
    client.open("orders")

    # Five minutes short of the end that it had. The proxy answers, since a busy server might refuse a renewal.
    grant = proxy.grants[-1]
    end = grant.number("end") - 300_000
    proxy.behaviour = network.answer(grant.with_members(end=str(end), renew_ms=100))
    proxy.await_reply_taken()
    proxy.behaviour = network.lose_request
    proxy.await_reply_taken()

    client.freeze_clock(end)
    client.fails_with("unreachable", client.take)
    client.freeze_clock(end - 1)
    assert tick_of(client.take()[0]) == end - 1

    # With its clock behind, it counts on by itself, and must stop at the same place.
    client.freeze_clock(end - 100)
    assert [tick_of(id) for id in client.take(3)] == [end - 1] * 3
    client.fails_with("unreachable", client.take)


def test_a_client_counts_on_from_its_last_id_until_the_clock_is_too_far_behind(lab: Lab, language: str) -> None:
    lab.store.create("orders", LAYOUT, window="10m", max_drift="1m")
    proxy = lab.proxy(lab.server())
    client = lab.client(language, proxy.url, wait_ms=300, clock="scripted")
    client.open("orders")
    last = proxy.grants[-1].number("start") + 300_000
    client.freeze_clock(last)
    client.take()

    client.freeze_clock(last - 60_001)
    client.fails_with("clock", client.take)
    client.freeze_clock(last - 59_999)
    assert [tick_of(client.take_patiently()) - last for _ in range(7)] == [0, 0, 0, 1, 1, 1, 1]
    client.fails_with("clock", client.take)


def test_a_client_that_moves_to_a_lower_node_leaves_the_tick_that_it_was_in(lab: Lab, language: str) -> None:
    lab.store.create("orders", LAYOUT, node_range="512-1023", **LONG)
    moves: list[Reply] = []
    deliver = threading.Event()
    lab.defer(deliver.set)

    def hold_the_move(proxy: Proxy, request: Request) -> Reply | None:
        reply = network.renew_often(proxy, request)
        if reply and reply.status == 200 and node_of(reply.number("base")) < 512:
            moves.append(reply)
            deliver.wait()
        return reply

    proxy = lab.proxy(lab.server(), hold_the_move)
    client = lab.client(language, proxy.url, timeout_ms=3_600_000, clock="scripted")
    client.open("orders")
    lab.store.idwell("pool", "alter", "orders", "--node-range", "0-511")
    lab.until("the server has moved the client", lambda: moves)

    # While the reply is on its way, the client uses the new span's first tick on its old node.
    start = moves[0].number("start")
    client.freeze_clock(start)
    [old] = client.take()
    assert tick_of(old) == start
    assert node_of(old) >= 512
    deliver.set()
    proxy.await_reply_taken()

    client.freeze_clock(start - 10)
    [new] = client.take()
    assert tick_of(new) == start + 1
    assert node_of(new) < 512


def test_close_hands_back_the_last_tick_although_threads_are_issuing(lab: Lab, language: str) -> None:
    # Almost every ID has a tick of its own, so one that slips in during the close is likely to show.
    lab.store.create("orders", "time:51,worker:10,sequence:2,epoch=2025-01-01,tick=1us", **LONG)
    proxy = lab.proxy(lab.server())
    client = lab.client(language, proxy.url)

    for _ in range(20):
        client.open("orders")
        client.close_while_issuing(threads=3, after=20)
        release = proxy.requests[-1]
        assert (release.method, int(release.query["last"])) == ("DELETE", tick_of(max(client.ids)))
    assert {failure.code for failure in client.failures} == {"closed"}


def test_close_waits_for_a_renewal_and_releases_with_its_token(lab: Lab, language: str) -> None:
    lab.store.create("orders", LAYOUT, **LONG)
    proxy = lab.proxy(lab.server(), network.renew_often)
    client = lab.client(language, proxy.url)
    client.open("orders")
    client.run(threads=2)
    client.await_ids()

    def dawdle(proxy: Proxy, request: Request) -> Reply | None:
        if request.method == "POST":
            lab.sleep(0.5)
        return network.renew_often(proxy, request)

    proxy.behaviour = dawdle
    proxy.await_reply_taken()
    client.close()
    client.stop()

    release = proxy.requests[-1]
    assert release.method == "DELETE"
    assert release.query["token"] == proxy.grants[-1].members["token"]
    assert int(release.query["last"]) == tick_of(max(client.ids))
    assert lab.store.held_slots("orders") == []
