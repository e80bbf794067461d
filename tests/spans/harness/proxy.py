"""An HTTP proxy in front of one server. Its behaviour decides what becomes of each request."""

import json
import threading
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from http.client import HTTPConnection, HTTPException
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from harness.scope import PATIENCE_S, Ended, Scope


@dataclass(frozen=True)
class Request:
    method: str
    target: str
    headers: dict[str, str]

    @property
    def query(self) -> dict[str, str]:
        return dict(parse_qsl(urlsplit(self.target).query))

    @property
    def is_renewal(self) -> bool:
        return self.method == "POST" and "token" in self.query


@dataclass(frozen=True)
class Reply:
    status: int
    body: bytes
    headers: dict[str, str] = field(default_factory=dict)

    @property
    def members(self) -> dict[str, Any]:
        return json.loads(self.body)

    def number(self, member: str) -> int:
        return int(self.members[member])

    def with_members(self, **changes: object) -> "Reply":
        return replace(self, body=json.dumps(self.members | changes).encode())


# None closes the connection with no reply.
Behaviour = Callable[["Proxy", Request], Reply | None]


class Proxy:
    def __init__(self, scope: Scope, server_port: int, behaviour: Behaviour) -> None:
        self.scope = scope
        self.behaviour = behaviour
        self.requests: list[Request] = []
        # The server's replies with a span or a block, whether or not the client got them.
        self.grants: list[Reply] = []
        self._server_port = server_port
        listener = _Listener(self)
        self.url = f"http://127.0.0.1:{listener.server_port}"
        threading.Thread(target=listener.serve_forever, args=(0.1,), daemon=True).start()
        scope.defer(listener.stop)

    def await_reply_taken(self) -> None:
        """Waits until the client has dealt with a renewal that it has yet to make, and has made the one after it.

        Other requests do not count: an opening whose wait ran out still claims a span, and then releases it.
        """
        seen = len(self.requests)
        self.scope.until("the client renews twice more", lambda: sum(r.is_renewal for r in self.requests[seen:]) >= 2)

    def forward(self, request: Request) -> Reply | None:
        """The server's reply, or None if it is down."""
        if self.scope.ended.is_set():
            raise Ended
        try:
            with closing(HTTPConnection("127.0.0.1", self._server_port, timeout=PATIENCE_S)) as connection:
                connection.request(request.method, request.target, headers=request.headers)
                response = connection.getresponse()
                headers = {"Content-Type": response.getheader("Content-Type", "text/plain")}
                reply = Reply(response.status, response.read(), headers)
        except (OSError, HTTPException):
            return None
        if reply.status == 200:
            self.grants.append(reply)
        return reply


class _Listener(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, proxy: Proxy) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.proxy = proxy

    def stop(self) -> None:
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    server: _Listener
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self) -> None:
        # Clients give up on requests, and are killed.
        with suppress(ConnectionError, Ended):
            super().handle()

    def do_POST(self) -> None:
        proxy = self.server.proxy
        headers = {name: self.headers[name] for name in ("Accept", "Authorization") if name in self.headers}
        request = Request(self.command, self.path, headers)
        proxy.requests.append(request)
        reply = proxy.behaviour(proxy, request)
        if reply is None:
            self.close_connection = True
            return
        self.send_response(reply.status)
        for name, value in ({"Content-Length": str(len(reply.body))} | reply.headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(reply.body)

    # A client that follows a redirect may come with a GET.
    do_DELETE = do_GET = do_POST

    def log_message(self, *_: object) -> None:
        """The proxy keeps its requests instead."""
