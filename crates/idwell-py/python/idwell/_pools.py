"""Stores, and the generators that lease from them."""

import contextlib
import logging
from collections.abc import Mapping
from datetime import timedelta
from types import TracebackType
from typing import final

from idwell import _native
from idwell._check import PoolCheck
from idwell._errors import Error
from idwell._exit import close_at_exit

_log = logging.getLogger("idwell")

_SHORTEST_NAP = 0.0005
_LONGEST_NAP = 0.02


def connect(url: str) -> "Connection":
    """Name a store: "local", "sqlite:PATH", "postgres://…", "mysql://…" or "etcd://…". Nothing is opened yet."""
    return Connection(_native.Connection(url))


class Connection:
    """A store, from `connect`. It is safe to share between threads and across a fork."""

    def __init__(self, native: _native.Connection) -> None:
        self._native = native

    def __repr__(self) -> str:
        return f"<idwell.Connection {self._native}>"

    def create(
        self,
        name: str,
        kind: str | _native.Layout,
        *,
        past: int | None = None,
        node_range: tuple[int, int] | None = None,
        window: float | timedelta | None = None,
        max_drift: float | timedelta | None = None,
        independent: bool = False,
        strict: bool = False,
    ) -> bool:
        """Create a pool for a layout or for "ticket". Return False if it was there with the same settings.

        A `strict` ticket pool stops after every failover or restore, until it is advanced.
        """
        settings = {
            "past": past,
            "node_range": node_range,
            "window": window,
            "max_drift": max_drift,
            "independent": independent,
            "strict": strict,
        }
        is_new, notes = self._native.create(name, str(kind), settings)
        for note in notes:
            _log.warning("%s", note)
        return is_new

    def check(self, name: str) -> PoolCheck:
        """Whether a generator that opened the pool now could issue. It uses up no ID."""
        return PoolCheck(*self._native.check(name))

    def check_all(self) -> list[PoolCheck]:
        """As `check`, for every pool."""
        return [PoolCheck(*verdict) for verdict in self._native.check_all()]

    def advance(self, name: str, *, past: int | None = None, skip: int | None = None) -> None:
        """Make a pool safe again after its store has lost writes.

        Snowflakes pause, for about 50 s with the default settings. Tickets move on by `skip`, or to above `past`.
        """
        _log.info("%s", self._native.advance(name, past, skip))

    def advance_all(self, *, past: int | None = None, skip: int | None = None) -> None:
        """As `advance`, for every pool. If some fail, the rest are advanced, and the first error is raised."""
        done, errors = self._native.advance_all(past, skip)
        for line in done:
            _log.info("%s", line)
        for error in errors[1:]:
            _log.error("%s", error)
        if errors:
            raise errors[0]

    def open(
        self,
        name: str | _native.Layout,
        *,
        fields: Mapping[str, int] | None = None,
        wait: float | timedelta | None = None,
        spread: bool = False,
        slots: int = 1,
        block: int | None = None,
    ) -> "Generator":
        """A generator for the pool `name`.

        In the store "local", a `Layout` or a layout's text needs no pool. Nor does the name of a preset that `inspect`
        guesses, such as "twitter"; write "pool:NAME" for a pool named like one. Any other name means a pool.
        """
        settings = {"wait": wait, "spread": spread, "slots": slots, "block": block}
        return Generator(self._native.open(str(name), dict(fields or {}), settings))


@final
class Generator:
    """Issues a pool's IDs, in rising order. Get one from `Connection.open`.

    In a forked child it leases a slot of its own, and the parent's goes on. The slot is given back by `close`, at
    the end of a `with` block, when the generator is collected, and at a normal exit.
    """

    def __init__(self, native: _native.Generator) -> None:
        self._native = native
        self._is_closed = False
        close_at_exit(self)

    def __repr__(self) -> str:
        return f"<idwell.Generator of {self.kind}>"

    @property
    def kind(self) -> str:
        """What it issues: a preset's name, a layout's text, or "ticket"."""
        return self._native.kind()

    def generate(self) -> int:
        """The next ID. A wait lets other threads run, and ends in `Unavailable` after `wait`, or at Ctrl-C."""
        return self._native.generate()

    def batch(self, count: int) -> list[int]:
        """The next `count` IDs, up to ten million."""
        return self._native.batch(count)

    async def generate_async(self) -> int:
        """As `generate`, but a wait suspends the asyncio task."""
        return (await self.batch_async(1))[0]

    async def batch_async(self, count: int) -> list[int]:
        """As `batch`, but a wait suspends the asyncio task."""
        # Imported here, since it takes longer to load than all of idwell.
        import asyncio

        call, waited = self._native.begin(count), 0.0
        while (ids := call.poll()) is None:
            # Short naps suit a wait for the next tick, and longer ones a wait for the store.
            nap = min(max(waited / 100, _SHORTEST_NAP), _LONGEST_NAP)
            await asyncio.sleep(nap)
            waited += nap
        return ids

    def check(self) -> None:
        """Raise what keeps an ID from being issued now, if anything does.

        It does no I/O, but in a forked child the first call waits for the child's first try at a reservation.
        """
        self._native.check()

    def close(self) -> None:
        """Stop issuing, and give back what is unused."""
        for native in self._give_up():
            native.close()

    def _give_up(self) -> list[_native.Generator]:
        """The native half, for the caller to close, unless someone has had it already."""
        was_closed, self._is_closed = self._is_closed, True
        return [] if was_closed else [self._native]

    def __enter__(self) -> "Generator":
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        if error is None:
            self.close()
        else:
            self.__del__()

    def __del__(self) -> None:
        # Left to the native half, the release would wait with the GIL held. A slot that is not given back frees by itself.
        if not self._is_closed:
            with contextlib.suppress(Error):
                self.close()
