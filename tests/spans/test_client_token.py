"""The bearer token is sent with every request, and neither it nor a span's token is ever shown."""

from harness import network
from harness.lab import Lab

TOKEN = "open-sesame-4711"


def test_the_right_token_is_sent_and_never_shown(lab: Lab, language: str) -> None:
    lab.store.create("orders", "twitter", window="1s")
    lab.store.create("invoices", "ticket")
    proxy = lab.proxy(lab.server(token=TOKEN))
    client = lab.client(language, proxy.url, token=TOKEN, wait_ms=700, block=2)

    shown = []
    for pool, kind in [("orders", "snowflakes"), ("invoices", "tickets")]:
        client.open(pool, kind)
        client.take_patiently()
        shown.append(client.describe())
        proxy.behaviour = network.lose_request
        shown.append(client.runs_into("unreachable").message)
        proxy.behaviour = network.relay
        client.close()

    assert {request.method for request in proxy.requests} == {"POST", "DELETE"}
    assert {request.headers.get("Authorization") for request in proxy.requests} == {f"Bearer {TOKEN}"}
    span_tokens = {request.query["token"] for request in proxy.requests if "token" in request.query}
    assert [text for text in shown for token in (TOKEN, *span_tokens) if token in text] == []


def test_a_wrong_token_fails_at_once_and_is_not_shown(lab: Lab, language: str) -> None:
    lab.store.create("orders", "twitter")
    client = lab.client(language, lab.server(token=TOKEN).url, token="let-me-in", wait_ms=3_600_000)

    failure = client.fails_with("unauthorized", lambda: client.try_open("orders"))
    assert "let-me-in" not in failure.message
    assert lab.store.held_slots("orders") == []
