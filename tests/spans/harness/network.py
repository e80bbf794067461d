"""Behaviours for the proxy."""

import threading
from contextlib import suppress

from harness.proxy import Behaviour, Proxy, Reply, Request
from harness.scope import Ended


def relay(proxy: Proxy, request: Request) -> Reply | None:
    return proxy.forward(request)


def lose_request(_proxy: Proxy, _request: Request) -> None:
    return None


def lose_reply(proxy: Proxy, request: Request) -> None:
    proxy.forward(request)


def repeat_request(proxy: Proxy, request: Request) -> Reply | None:
    """The client gets the first reply, so the store is a step ahead of what it knows."""
    reply = proxy.forward(request)
    proxy.forward(request)
    return reply


def repeat_reply(proxy: Proxy, request: Request) -> Reply | None:
    """Answers a renewal with the reply that the same client got last."""
    reply = proxy.forward(request)
    if not request.is_renewal:
        return reply
    token = request.query["token"].encode()
    return next((grant for grant in reversed(proxy.grants) if token in grant.body), reply)


def delay_request(seconds: float) -> Behaviour:
    """The client's connection breaks at once, so its later requests overtake this one."""

    def deliver(proxy: Proxy, request: Request) -> None:
        with suppress(Ended):
            proxy.scope.sleep(seconds)
            proxy.forward(request)

    return lambda proxy, request: threading.Thread(target=deliver, args=(proxy, request), daemon=True).start()


def delay_reply(seconds: float) -> Behaviour:
    def behave(proxy: Proxy, request: Request) -> Reply | None:
        reply = proxy.forward(request)
        proxy.scope.sleep(seconds)
        return reply

    return behave


def hang(proxy: Proxy, _request: Request) -> None:
    proxy.scope.ended.wait()


def answer(reply: Reply) -> Behaviour:
    return lambda _proxy, _request: reply


hang_in_body = answer(Reply(200, b"{", {"Content-Length": "300"}))


def edit(**changes: object) -> Behaviour:
    def behave(proxy: Proxy, request: Request) -> Reply | None:
        reply = proxy.forward(request)
        return reply.with_members(**changes) if reply and reply.status == 200 else reply

    return behave


# With a long window, this gives frequent renewals of a span that no busy machine lets run out.
renew_often = edit(renew_ms=100)
