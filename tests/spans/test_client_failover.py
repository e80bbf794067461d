"""A client finds the server that works."""

from harness import network
from harness.lab import Lab
from harness.proxy import Proxy, Reply, Request


def test_a_client_passes_over_bad_servers_and_stays_with_the_good_one(lab: Lab, language: str) -> None:
    lab.store.create("orders", "twitter", window="1s")
    server = lab.server()
    elsewhere = lab.proxy(server)
    redirect = Reply(307, b"", {"Location": f"{elsewhere.url}/v1/spans/pool:orders"})
    bad = [
        lab.proxy(server, network.hang),
        lab.proxy(server, network.hang_in_body),
        lab.proxy(server, network.answer(Reply(200, b"<html>It works!</html>"))),
        lab.proxy(server, network.answer(redirect)),
        lab.proxy(lab.server(spans=False)),
        lab.proxy(lab.server(token="another-fleet")),
    ]
    good = lab.proxy(server, under_prefix)
    urls = [lab.dead_url(), *(proxy.url for proxy in bad), f"{good.url}/ids/"]
    client = lab.client(language, *urls, timeout_ms=1000)

    def opens_after_asking_each() -> bool:
        client.open("orders")
        # A client that stalls can give up on a request before it has sent it.
        if not (asked_each := all(proxy.requests for proxy in bad)):
            client.close()
        return asked_each

    lab.until("the client has asked each bad server", opens_after_asking_each)
    client.take(10)

    def renews_with_the_good_one_alone() -> bool:
        strays, renewed = [len(proxy.requests) for proxy in bad], len(good.grants) + 3
        lab.until("the span is renewed", lambda: len(good.grants) >= renewed)
        return strays == [len(proxy.requests) for proxy in bad]

    lab.until("the client stays with one server", renews_with_the_good_one_alone)
    assert not elsewhere.requests


def under_prefix(proxy: Proxy, request: Request) -> Reply | None:
    if not request.target.startswith("/ids/v1/"):
        return None
    return proxy.forward(Request(request.method, request.target.removeprefix("/ids"), request.headers))


def test_a_server_that_starts_to_hang_is_left_although_each_wait_ends_first(lab: Lab, language: str) -> None:
    lab.store.create("orders", "twitter", window="1s")
    lab.store.create("invoices", "ticket")
    server = lab.server()
    proxies = [lab.proxy(server), lab.proxy(server)]
    client = lab.client(language, *(proxy.url for proxy in proxies), wait_ms=700, timeout_ms=1000, block=5)

    for pool, kind in [("orders", "snowflakes"), ("invoices", "tickets")]:
        client.open(pool, kind)
        client.run()
        proxies[0].behaviour = network.hang
        granted = len(proxies[1].grants) + 2
        lab.until("the second server is asked", lambda granted=granted: len(proxies[1].grants) >= granted)
        client.await_ids(20)
        client.stop()
        client.close()
        proxies[0].behaviour = network.relay
