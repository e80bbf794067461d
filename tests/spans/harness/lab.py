"""What a test is given: a store of its own, and the means to start servers, proxies and clients."""

from concurrent.futures import Future
from pathlib import Path

from harness import network
from harness.client import Client
from harness.ledger import Ledger
from harness.postgres import Postgres
from harness.proxy import Behaviour, Proxy
from harness.scope import PATIENCE_S, Scope
from harness.server import Server
from harness.store import Store

Drivers = dict[str, Future[list[object]]]


class Lab(Scope):
    def __init__(self, folder: Path, drivers: Drivers) -> None:
        super().__init__()
        self.folder = folder
        self.ledger = Ledger()
        self.store = Store(self, folder, f"sqlite:{folder}/ids.db")
        self.clients: list[Client] = []
        # Lines for the test's report.
        self.notes: list[str] = []
        self._drivers = drivers

    def use_postgres(self) -> Postgres:
        postgres = Postgres(self)
        self.store = Store(self, self.folder, postgres.url)
        return postgres

    def server(self, spans: bool = True, token: str | None = None) -> Server:
        return Server(self, self.folder, self.store, spans, token)

    def proxy(self, server: Server, behaviour: Behaviour = network.relay) -> Proxy:
        return Proxy(self, server.port, behaviour)

    def dead_url(self) -> str:
        return f"http://127.0.0.1:{self.reserve_port()}"

    def await_build(self, language: str) -> list[object]:
        return self._drivers[language].result()

    def client(self, language: str, *urls: str, **options: object) -> Client:
        """Starts a driver. Unless the test sets limits, they are too long for a busy machine to reach."""
        options = {"servers": ",".join(urls), "wait_ms": PATIENCE_S * 500, "timeout_ms": PATIENCE_S * 250} | options
        arguments = [f"{name}={value}" for name, value in options.items() if value is not None]
        client = Client(self, self.ledger, language, [*self.await_build(language), *arguments])
        self.clients.append(client)
        return client

    def check(self) -> None:
        """What must hold after every test."""
        self.ledger.check()
        for client in self.clients:
            assert not client.noise, f"the {client.language} client printed:\n{''.join(client.noise)}"
