"""A client in its own process, worked through its driver.

A driver's arguments are NAME=VALUE: `servers` (with commas between), `token`, `wait_ms`, `timeout_ms`, `block`, and
`clock=scripted` for a clock that the test sets. It reads one command a line, and answers each with `ok [TEXT]` or
`error CODE MESSAGE`. It returns from its main function, without closing the client, when its input ends.

    open snowflakes|tickets POOL [FIELD=VALUE...]
    take THREADS COUNT             takes COUNT IDs on each thread
    run THREADS COUNT PAUSE_MS     does that again and again in the background, until `stop`
    race THREADS COUNT             closes after COUNT IDs, while other threads take IDs flat out
    shift MS, freeze UNIX_MS       sets the scripted clock
    time ID, describe, close

For each ID it prints `id ID BEFORE`, where BEFORE is the highest ID that any thread had got when the call began, or -1.
For each call that fails it prints `failed CODE MESSAGE`.
"""

import os
import queue
import signal
import subprocess
import threading
import time
from collections.abc import Callable, Container
from contextlib import suppress
from typing import TypeVar

from harness.ledger import Account, Ledger
from harness.scope import PATIENCE_S, Scope

# On a busy machine, a short wait can end in any of these although nothing is wrong: a reply comes after the wait or
# after its span, a request queues too long for the store, or a claim that was given up holds a slot.
PASSING = frozenset({"busy", "clock", "exhausted", "store", "unreachable"})

T = TypeVar("T")


class Failure(Exception):
    """An error from the client. The message includes those of its causes."""

    def __init__(self, text: str) -> None:
        super().__init__(text)
        self.code, _, self.message = text.partition(" ")


class Client:
    def __init__(self, scope: Scope, ledger: Ledger, language: str, command: list[object]) -> None:
        self.language = language
        self.failures: list[Failure] = []
        # Whatever the process printed that the driver did not: a log, a warning or a crash.
        self.noise: list[str] = []
        self._scope = scope
        self._ledger = ledger
        self._account = Account("", language)
        self._answers: queue.Queue[str | Failure | None] = queue.Queue()
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        # None of the user's own settings reach it, such as a proxy or options for the JVM.
        self.process = scope.spawn(command, env={"PATH": os.environ["PATH"]}, **pipes)
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    @property
    def ids(self) -> list[int]:
        """The IDs since the latest opening."""
        return self._account.ids

    def try_open(self, pool: str, kind: str = "snowflakes", **fields: int) -> None:
        self._ask("open", kind, pool, *(f"{name}={value}" for name, value in fields.items()))
        self._account = self._ledger.open(pool, f"{self.language} client {self.process.pid}")

    def open(self, pool: str, kind: str = "snowflakes", **fields: int) -> None:
        """Opens, and tries again if a busy machine made a short wait run out."""
        self.despite(PASSING, lambda: self.try_open(pool, kind, **fields))

    def take(self, count: int = 1, threads: int = 1) -> list[int]:
        """Takes `count` IDs on each thread."""
        ids, failures = len(self.ids), len(self.failures)
        self._ask("take", threads, count)
        if self.failures[failures:]:
            raise self.failures[failures]
        assert len(self.ids) == ids + count * threads
        return self.ids[ids:]

    def take_patiently(self, *codes: str) -> int:
        """Takes one ID, and tries again after a failure that passes, or has one of these codes."""
        return self.despite(PASSING | set(codes), self.take)[0]

    def run(self, threads: int = 1, burst: int = 1, pause_ms: int = 5) -> None:
        """Takes IDs in the background until `stop`. Errors go to `failures`."""
        self._ask("run", threads, burst, pause_ms)

    def stop(self) -> None:
        self._ask("stop")

    def shift_clock(self, seconds: float) -> None:
        """Lets the clock run, this far from the true time."""
        self._ask("shift", round(seconds * 1000))

    def freeze_clock(self, unix_ms: float) -> None:
        self._ask("freeze", round(unix_ms))

    def unix_ms_of(self, id: int) -> int:
        return int(self._ask("time", id))

    def describe(self) -> str:
        return self._ask("describe")

    def close(self) -> None:
        self._ask("close")

    def close_while_issuing(self, threads: int, after: int) -> None:
        """Closes after this many IDs, while other threads take IDs flat out. Of theirs, only the last are recorded."""
        self._ask("race", threads, after)

    def pause(self) -> None:
        self.process.send_signal(signal.SIGSTOP)

    def resume(self) -> None:
        self.process.send_signal(signal.SIGCONT)

    def kill(self) -> None:
        self.process.kill()
        self.exit()

    def exit(self) -> int:
        """Lets the driver's main function return, without closing the client, and gives the exit status."""
        with suppress(BrokenPipeError):
            self.process.stdin.close()
        status = self.process.wait(PATIENCE_S)
        self._reader.join()
        return status

    def await_ids(self, count: int = 1) -> None:
        """Waits until `run` has taken this many more."""
        goal = len(self.ids) + count
        self._scope.until(f"the {self.language} client issues", lambda: len(self.ids) >= goal or self._check_alive())

    def await_failure(self, code: str) -> None:
        """Waits until a call in `run` fails with this code."""
        seen = len(self.failures)
        self._scope.until(
            f"the {self.language} client fails with {code}",
            lambda: any(failure.code == code for failure in self.failures[seen:]) or self._check_alive(),
        )

    def despite(self, codes: Container[str], call: Callable[[], T]) -> T:
        """Repeats a call while it fails with one of these codes."""
        deadline = time.monotonic() + PATIENCE_S
        pause_s = 0.02
        while True:
            try:
                return call()
            except Failure as failure:
                if failure.code not in codes or time.monotonic() > deadline:
                    raise
            # An opening that failed still has requests under way, and more of them would keep a busy server behind.
            self._scope.sleep(pause_s)
            pause_s = min(pause_s * 1.5, 0.5)

    def fails_with(self, code: str, call: Callable[[], object]) -> Failure:
        """The call must fail. If its wait ends before the cause is known, it is repeated, and must fail again."""

        def attempt() -> Failure:
            try:
                call()
            except Failure as failure:
                if failure.code != code:
                    raise
                return failure
            raise AssertionError(f"the {self.language} client's call did not fail with {code}")

        return self.despite(PASSING, attempt)

    def runs_into(self, code: str) -> Failure:
        """Takes IDs until the span ends, and expects the failure then."""

        def drain() -> None:
            self._scope.until(f"a call fails with {code}", lambda: not self.take())

        return self.fails_with(code, drain)

    def _ask(self, *words: object) -> str:
        self._check_alive()
        print(*words, file=self.process.stdin, flush=True)
        try:
            answer = self._answers.get(timeout=PATIENCE_S)
        except queue.Empty:
            raise AssertionError(f"the {self.language} client hangs in {words}") from None
        if isinstance(answer, Failure):
            raise answer
        assert answer is not None, f"the {self.language} client ended in {words}:\n{''.join(self.noise)}"
        return answer

    def _check_alive(self) -> None:
        assert self._reader.is_alive(), f"the {self.language} client ended:\n{''.join(self.noise)}"

    def _read(self) -> None:
        with self.process.stdout as lines:
            for line in lines:
                # A kill can cut the last line short.
                if line.endswith("\n"):
                    self._receive(line)
        self._answers.put(None)

    def _receive(self, line: str) -> None:
        word, _, rest = line.removesuffix("\n").partition(" ")
        if word == "id":
            self._account.record(*map(int, rest.split()))
        elif word == "failed":
            self.failures.append(Failure(rest))
        elif word == "error":
            self._answers.put(Failure(rest))
        elif word == "ok":
            self._answers.put(rest)
        else:
            self.noise.append(line)
