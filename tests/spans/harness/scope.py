"""Owns the processes, threads and sockets of one test, so that all of them end with it."""

import os
import signal
import socket
import subprocess
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, TypeVar

ROOT = Path(__file__).parents[3]
# No wait comes near this unless something is broken, however busy the machine is.
PATIENCE_S = 120

T = TypeVar("T")


class Ended(Exception):
    """The test is over, and a thread of it was still at work."""


class Scope:
    def __init__(self) -> None:
        self.ended = threading.Event()
        self._lock = threading.RLock()
        self._cleanups = ExitStack()

    def defer(self, cleanup: Callable[..., object], *arguments: object) -> None:
        """Cleanups run in reverse order."""
        with self._lock:
            if self.ended.is_set():
                cleanup(*arguments)
                raise Ended
            self._cleanups.callback(cleanup, *arguments)

    def end(self) -> None:
        with self._lock:
            self.ended.set()
            self._cleanups.close()

    def spawn(self, command: Sequence[object], stop: int = signal.SIGKILL, **options: Any) -> subprocess.Popen[str]:  # noqa: ANN401
        with self._lock:
            process = subprocess.Popen([str(word) for word in command], encoding="utf-8", errors="replace", **options)
            self.defer(_stop, process, stop, options.get("start_new_session", False))
        return process

    def run(
        self,
        command: Sequence[object],
        feed: str = "",
        check: bool = True,
        **options: Any,  # noqa: ANN401
    ) -> subprocess.CompletedProcess[str]:
        """Runs a command to its end. A script has children, so by default it leads a session that is ended whole."""
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        process = self.spawn(command, **{"start_new_session": True} | pipes | options)
        # A script may have to install a toolchain first.
        stdout, stderr = process.communicate(feed, timeout=5 * PATIENCE_S)
        assert not check or process.returncode == 0, f"{process.args} failed:\n{stdout}{stderr}"
        return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)

    def reserve_port(self) -> int:
        """A port on loopback that refuses connections while no server listens, and is given to nobody else."""
        holder = socket.socket()
        self.defer(holder.close)
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind(("127.0.0.1", 0))
        return holder.getsockname()[1]

    def sleep(self, seconds: float) -> None:
        if self.ended.wait(seconds):
            raise Ended

    def until(self, what: str, condition: Callable[[], T | None], every_s: float = 0.02) -> T:
        """Waits for the condition to give something true, and returns that."""
        deadline = time.monotonic() + PATIENCE_S
        while not (result := condition()):
            assert time.monotonic() < deadline, f"waited in vain until {what}"
            self.sleep(every_s)
        return result


def _stop(process: subprocess.Popen[str], how: int, with_group: bool) -> None:
    if with_group and process.poll() is None:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, how)
    process.send_signal(how)
    process.wait()
