"""A real `idwell serve`, which keeps its address when it is killed and started again."""

import subprocess
from pathlib import Path

from harness.scope import Scope
from harness.store import BINARY, Store


class Server:
    def __init__(self, scope: Scope, folder: Path, store: Store, spans: bool, token: str | None) -> None:
        self.port = scope.reserve_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self._scope = scope
        self._env = store.env
        self._log = folder / f"server-{self.port}.log"
        self._command = [BINARY, "serve", "--http", f"127.0.0.1:{self.port}"]
        if spans:
            self._command.append("--spans")
        if token:
            token_file = folder / f"server-{self.port}.token"
            token_file.write_text(token)
            self._command += ["--token-file", token_file]
        self.start()

    def start(self) -> None:
        with self._log.open("w") as log:
            self._process = self._scope.spawn(self._command, env=self._env, stdin=subprocess.DEVNULL, stderr=log)
        self._scope.until("the server is up", self._is_up)

    def kill(self) -> None:
        self._check_alive()
        assert "panicked" not in self._log.read_text(), self._log.read_text()
        self._process.kill()
        self._process.wait()

    def _is_up(self) -> bool:
        self._check_alive()
        return self.url in self._log.read_text()

    def _check_alive(self) -> None:
        assert self._process.poll() is None, f"the server ended:\n{self._log.read_text()}"
