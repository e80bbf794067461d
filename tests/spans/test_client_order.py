"""One client's IDs rise, whatever happens. The ledger checks that after each test, so these tests make it hard."""

import time

from harness.lab import Lab


def test_ids_rise_across_threads(lab: Lab, language: str) -> None:
    lab.store.create("orders", "time:41,worker:10,sequence:6,epoch=2025-01-01", window="1s")
    lab.store.create("invoices", "ticket")
    client = lab.client(language, lab.server().url)

    client.open("orders")
    client.take(3000, threads=8)
    client.close()

    client.open("invoices", "tickets")
    assert sorted(client.take(3000, threads=8)) == list(range(1, 24_001))


def test_ids_rise_across_clock_steps(lab: Lab, language: str) -> None:
    lab.store.create("orders", "time:41,worker:10,sequence:3,epoch=2025-01-01", window="1s", max_drift="10m")
    proxy = lab.proxy(lab.server())
    client = lab.client(language, proxy.url, clock="scripted")
    client.open("orders")
    client.take(100)

    client.shift_clock(-100)
    client.take(100, threads=4)

    # This is far past the span's end, so the client has to wait for a renewal.
    earliest_ms = (int(time.time()) + 100) * 1000
    client.shift_clock(100)
    ahead = min(client.take(100, threads=4))
    assert client.unix_ms_of(ahead) >= earliest_ms

    client.shift_clock(0)
    renewed = len(proxy.grants) + 2
    client.run(threads=4, burst=10)
    lab.until("the span is renewed with the clock behind", lambda: len(proxy.grants) >= renewed)
    client.await_ids(100)
    client.stop()
    assert not client.failures


def test_tickets_rise_across_a_change_of_server(lab: Lab, language: str) -> None:
    lab.store.create("invoices", "ticket")
    servers = [lab.server(), lab.server()]
    client = lab.client(language, *(server.url for server in servers), block=10)
    client.open("invoices", "tickets")

    for server in servers * 2:
        server.kill()
        client.take(25, threads=2)
        lab.ledger.record_run("invoices", "idwell gen", lab.store.idwell("gen", "pool:invoices", "-n", 5).stdout)
        server.start()
