"""A client outlasts a time with no server or no store, and a failover that loses writes."""

import time

import pytest
from harness.build import LANGUAGES
from harness.client import PASSING, Failure
from harness.lab import Lab


@pytest.mark.lengthy
def test_the_defaults_ride_out_15_s_with_no_server_then_fail_and_recover(lab: Lab, language: str) -> None:
    lab.store.create("orders", "twitter")
    server = lab.server()
    client = lab.client(language, server.url, wait_ms=None, timeout_ms=None)
    began = time.time()
    client.open("orders")
    server.kill()
    killed = time.time()

    with pytest.raises(Failure) as failure:
        lab.until("a call fails", lambda: not client.take(), every_s=0.2)
    assert failure.value.code == "unreachable"
    lasted_s = client.unix_ms_of(client.ids[-1]) / 1000 - killed
    lab.notes.append(f"{language} issued for {lasted_s:.1f} s with no server")
    assert lasted_s >= 15
    # The renewal is due at 10 s, the span ends at 30 s, and a call then waits 5 s. A busy machine can only add to that.
    assert time.time() - began > 34.9

    server.start()
    client.take_patiently()


def test_tickets_are_fetched_far_enough_ahead_for_20_s_with_no_server(lab: Lab, language: str) -> None:
    lab.store.create("invoices", "ticket")
    server = lab.server()
    proxy = lab.proxy(server)
    client = lab.client(language, proxy.url)
    began = time.monotonic()
    client.open("invoices", "tickets")
    for _ in range(100):
        client.take(2)
        lab.sleep(0.02)

    # The rate is measured, since a busy machine lowers it.
    needed = round(20 * len(client.ids) / (time.monotonic() - began))
    lab.until("enough tickets are fetched", lambda: proxy.grants[-1].number("end") > client.ids[-1] + needed)
    server.kill()
    assert client.take(needed) == list(range(201, 201 + needed))


@pytest.mark.lengthy
def test_clients_outlast_a_crash_of_the_store_and_a_failover_that_loses_writes(lab: Lab) -> None:
    postgres = lab.use_postgres()
    lab.store.create("orders", "time:38,worker:2,sequence:3,epoch=2025-01-01,tick=10ms", window="1s", max_drift="2s")
    lab.store.create("invoices", "ticket")
    url = lab.server().url
    snowflakes = [lab.client(language, url, wait_ms=1000) for language in LANGUAGES]
    tickets = [lab.client(language, url, wait_ms=1000, block=4) for language in LANGUAGES]
    for client in snowflakes:
        client.open("orders")
        client.run(pause_ms=20)
    for client in tickets:
        client.open("invoices", "tickets")

    postgres.crash()
    postgres.copy_to_replica()
    for client in snowflakes:
        client.await_failure("store")
    for client in tickets:
        client.runs_into("store")

    # The replica never hears of what is reserved here.
    postgres.start()
    for client in snowflakes:
        client.await_ids(10)
    for client in tickets:
        for _ in range(10):
            client.take_patiently()

    postgres.fail_over()
    for client in tickets:
        client.runs_into("damaged")
    failed_over_ms = time.time() * 1000
    for client in snowflakes:
        lab.until("the old span is over", lambda c=client: c.unix_ms_of(c.ids[-1]) > failed_over_ms + 4000, 0.2)

    lab.store.idwell("pool", "advance", "invoices", "--skip", "1M")
    for client in tickets:
        assert client.despite({"damaged", *PASSING}, client.take)[0] > 1_000_000
