"""A scratch PostgreSQL on loopback, which can crash, and fail over to an old copy of itself."""

import os
import secrets
import shutil
import signal
import tempfile
from pathlib import Path
from typing import Any

from harness.scope import Scope

NOBODY = 65534


class Postgres:
    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        # It refuses to run as root, so root's runs as nobody, who cannot reach pytest's folders.
        self._folder = Path(tempfile.mkdtemp(prefix="idwell-postgres-"))
        scope.defer(shutil.rmtree, self._folder)
        self._options: dict[str, Any] = {"cwd": self._folder, "env": {"PATH": os.defpath}}
        if os.getuid() == 0:
            os.chown(self._folder, NOBODY, NOBODY)
            self._options |= {"user": NOBODY, "group": NOBODY, "extra_groups": []}

        password = secrets.token_hex()
        (self._folder / "password").write_text(password)
        (self._folder / "password").chmod(0o644)
        access = ["-U", "ids", "-A", "scram-sha-256", "--pwfile", "password"]
        scope.run([_find("initdb"), "-D", "primary", "-E", "UTF8", "--no-sync", *access], **self._options)

        self._port = scope.reserve_port()
        self.url = f"postgres://ids:{password}@127.0.0.1:{self._port}/postgres?sslmode=disable"
        self.start()

    def start(self, data: str = "primary") -> None:
        settings = ["--fsync=off", "--shared_buffers=16MB", "--dynamic_shared_memory_type=mmap"]
        # A replica has no archive to read, so it is promoted at once.
        settings.append("--restore_command=false")
        command = [_find("postgres"), "-D", data, "-h", "127.0.0.1", "-p", self._port, "-k", self._folder, *settings]
        log = self._folder / "log"
        with log.open("w") as file:
            self._process = self._scope.spawn(command, stop=signal.SIGQUIT, stderr=file, **self._options)

        def is_up() -> bool:
            assert self._process.poll() is None, log.read_text()
            return "ready to accept connections" in log.read_text()

        self._scope.until("PostgreSQL is up", is_up)

    def crash(self) -> None:
        self._process.send_signal(signal.SIGQUIT)
        self._process.wait()

    def copy_to_replica(self) -> None:
        """The primary must be down. The replica gets none of its later writes."""
        self._scope.run(["cp", "-Rp", "primary", "replica"], **self._options)
        self._scope.run(["touch", "replica/recovery.signal"], **self._options)

    def fail_over(self) -> None:
        self.crash()
        self.start("replica")


def _find(program: str) -> str:
    """Debian keeps the server's programs off the PATH."""
    path = max(Path("/usr/lib/postgresql").glob(f"*/bin/{program}"), default=None) or shutil.which(program)
    assert path, f"this test needs {program}, which scripts/test installs"
    return str(path)
