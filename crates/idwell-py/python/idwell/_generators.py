"""What issues a pool's IDs."""

import contextlib
from types import TracebackType
from typing import Any, final

from idwell import _native
from idwell._errors import Error
from idwell._exit import close_at_exit

_SHORTEST_NAP = 0.0005
_LONGEST_NAP = 0.02


async def _outcome(call: _native.Call) -> list[Any]:
    # Imported here, since it takes longer to load than all of idwell.
    import asyncio

    waited = 0.0
    while (ids := call.poll()) is None:
        # Short naps suit a wait for the next tick, and longer ones a wait for the store.
        nap = min(max(waited / 100, _SHORTEST_NAP), _LONGEST_NAP)
        await asyncio.sleep(nap)
        waited += nap
    return ids


class _Issuer:
    def __init__(self, native: _native.Generator) -> None:
        self._native = native
        self._is_closed = False
        close_at_exit(self)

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


@final
class Generator(_Issuer):
    """Issues a pool's IDs, in rising order. Get one from `Connection.open`.

    In a forked child it leases a slot of its own, and the parent's goes on. The slot is given back by `close`, at
    the end of a `with` block, when the generator is collected, and at a normal exit.
    """

    def __repr__(self) -> str:
        try:
            return f"<idwell.Generator of {self.kind}>"
        except Error:
            return "<idwell.Generator>"

    def __enter__(self) -> "Generator":
        return self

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
        return await _outcome(self._native.begin(count))


@final
class Series(_Issuer):
    """Issues numbers such as "INV-2026-000123". Get one from `Connection.open_series`.

    Each scope, such as a tenant, counts from 1 in each period of the template's date. A scope is any plain text of 1 to
    64 bytes. A failed call, a crash or a transaction of yours that rolls back leaves a gap. It forks and closes as a
    `Generator` does.
    """

    def __init__(self, native: _native.Series) -> None:
        super().__init__(native.generator())
        self._series = native

    def __repr__(self) -> str:
        return "<idwell.Series>"

    def __enter__(self) -> "Series":
        return self

    def generate(self, *, scope: str | None = None) -> str:
        """The next number. A wait lets other threads run, and ends in `Unavailable` after `wait`, or at Ctrl-C."""
        return self.batch(1, scope=scope)[0]

    def batch(self, count: int, *, scope: str | None = None) -> list[str]:
        """The next `count` numbers, up to ten million."""
        return self._series.batch(count, scope)

    async def generate_async(self, *, scope: str | None = None) -> str:
        """As `generate`, but a wait suspends the asyncio task."""
        return (await self.batch_async(1, scope=scope))[0]

    async def batch_async(self, count: int, *, scope: str | None = None) -> list[str]:
        """As `batch`, but a wait suspends the asyncio task."""
        return await _outcome(self._series.begin(count, scope))
