"""Pools that are named at import, and opened at first use."""

import contextlib
import copy
import functools
import os
import re
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Mapping
from datetime import timedelta
from typing import Any, ClassVar, Generic, TypeVar, final

from idwell import _native
from idwell._errors import Closed, Error, InvalidArgument
from idwell._generators import Generator, Series
from idwell._shared import Issuer, Shared, shared

_T = TypeVar("_T")


def pool(
    name: str | _native.Layout,
    *,
    store: str | None = None,
    fields: Mapping[str, int] | None = None,
    wait: float | timedelta | None = None,
    spread: bool = False,
    slots: int = 1,
    block: int | None = None,
) -> "Pool":
    """Name a pool, which is opened at its first use. The options are those of `Connection.open`.

    `store` is a URL. Without it, IDWELL_STORE is read when the pool is opened.
    """
    options = {
        "fields": dict(sorted(fields.items())) if fields else None,
        "wait": wait,
        "spread": spread or None,
        "slots": None if slots == 1 else slots,
        "block": block,
    }
    return Pool(str(name) if isinstance(name, _native.Layout) else name, store, options)


def series(
    name: str, *, store: str | None = None, wait: float | timedelta | None = None, block: int | None = None
) -> "SeriesPool":
    """As `pool`, for a series. The options are those of `Connection.open_series`."""
    return SeriesPool(name, store, {"wait": wait, "block": block})


def _without_password(url: str) -> str:
    try:
        return url if url == "local" else str(_native.Connection(url))
    except Error:
        return "(a malformed URL)"


@functools.cache
def _server(url: str) -> _native.Connection:
    """The pools on one server share their threads and their connection to it."""
    return _native.Connection(url)


class _Lazy(ABC, Generic[Issuer]):
    _function: ClassVar[Callable[..., Any]]

    def __init__(self, name: str, store: str | None, options: Mapping[str, Any]) -> None:
        if not isinstance(name, str):
            raise TypeError(f"expected a pool's name, not {type(name)}")
        if re.search(r"://|@|password\s*=", name, re.IGNORECASE):
            # A repr or a migration would show its password.
            raise InvalidArgument("expected a pool's name, not a URL; give the URL as store=")
        if not isinstance(store, str | None):
            raise TypeError(f"expected a store's URL, not {type(store)}")
        self._name = name
        self._store = store
        self._options: dict[str, Any] = {
            option: value.total_seconds() if isinstance(value, timedelta) else value
            for option, value in options.items()
            if value is not None
        }
        frozen = ((key, tuple(value.items()) if key == "fields" else value) for key, value in self._options.items())
        self._key: tuple[object, ...] = (type(self), name, store, *frozen)
        self._shared: Shared[Issuer] = shared(self._key)

    @property
    def name(self) -> str:
        """The name that it was given."""
        return self._name

    def check(self) -> None:
        """Open it if need be, and raise what keeps an ID from being issued now, if anything does."""
        self._use(lambda issuer: issuer.check())

    def close(self) -> None:
        """Give back what it holds, for all that are equal to it. The next use opens it again."""
        self._shared.close()

    def deconstruct(self) -> tuple[str, tuple[str], dict[str, Any]]:
        """The call that makes it, for a Django migration.

        The store is left out: its URL may hold a password, and differs between the places where a migration runs.
        """
        return f"idwell.{type(self)._function.__name__}", (self._name,), copy.deepcopy(self._options)

    def __repr__(self) -> str:
        function, (name,), options = self.deconstruct()
        if self._store is not None:
            options = {"store": _without_password(self._store), **options}
        return f"{function}({', '.join([repr(name), *(f'{key}={value!r}' for key, value in options.items())])})"

    def __eq__(self, other: object) -> bool:
        return self._key == other._key if isinstance(other, _Lazy) else NotImplemented

    def __hash__(self) -> int:
        return hash(self._key)

    def __reduce__(self) -> tuple[Callable[..., Any], tuple[str]]:
        return functools.partial(type(self)._function, store=self._store, **self._options), (self._name,)

    def _on_store(self, call: Callable[[_native.Connection], _T]) -> _T:
        while _native.is_faking():
            # Another thread may end the fake before the call.
            with contextlib.suppress(Closed):
                return call(_native.Connection.for_fake())
        url = os.environ.get("IDWELL_STORE") if self._store is None else self._store
        if not url:
            raise InvalidArgument(
                f"no store is named for the pool {self._name!r}; set IDWELL_STORE to its URL, or give store=."
                " A unit test can use idwell.testing.fake instead"
            )
        # Which file is meant depends on the home and the working folder, so that is worked out each time.
        return call(_native.Connection(url) if url == "local" or url.startswith("sqlite:") else _server(url))

    @abstractmethod
    def _open(self) -> Issuer: ...

    def _use(self, call: Callable[[Issuer], _T]) -> _T:
        while True:
            issuer = self._shared.issuer or self._shared.open(self._open)
            try:
                return call(issuer)
            except Closed:
                # Unless another thread has just closed the pool or ended a fake, the process is ending.
                if self._shared.issuer is issuer:
                    raise

    async def _use_async(self, call: Callable[[Issuer], Awaitable[_T]]) -> _T:
        # Imported here, since it takes longer to load than all of idwell.
        import asyncio

        while True:
            issuer = self._shared.issuer
            if issuer is None and _native.is_faking():
                issuer = self._shared.open(self._open)
            elif issuer is None:
                issuer = await asyncio.to_thread(self._shared.open, self._open)
            try:
                return await call(issuer)
            except Closed:
                if self._shared.issuer is issuer:
                    raise


@final
class Pool(_Lazy[Generator]):
    """A pool that is opened at its first use. Get one from `idwell.pool`, and call it for an ID.

    Equal ones share one generator, in all threads. A forked child leases its own slot.
    """

    _function = pool

    def __call__(self) -> int:
        """The next ID."""
        issuer = self._shared.issuer
        if issuer is not None:
            try:
                return issuer._native.generate()
            except Closed:
                pass
        return self._use(Generator.generate)

    @property
    def kind(self) -> str:
        """What it issues: a preset's name, a layout's text, or "ticket". It may ask the store, but leases nothing."""
        issuer = self._shared.issuer
        return self._on_store(lambda store: store.kind(self._name)) if issuer is None else issuer.kind

    def generate(self) -> int:
        """The next ID, as from calling it."""
        return self()

    def batch(self, count: int) -> list[int]:
        """The next `count` IDs, up to ten million."""
        return self._use(lambda issuer: issuer.batch(count))

    async def generate_async(self) -> int:
        """As `generate`, but opening and waiting suspend the asyncio task."""
        return await self._use_async(Generator.generate_async)

    async def batch_async(self, count: int) -> list[int]:
        """As `batch`, but opening and waiting suspend the asyncio task."""
        return await self._use_async(lambda issuer: issuer.batch_async(count))

    def _open(self) -> Generator:
        settings = dict(self._options)
        fields = settings.pop("fields", {})
        return Generator(self._on_store(lambda store: store.open(self._name, fields, settings, is_lazy=True)))


@final
class SeriesPool(_Lazy[Series]):
    """A series that is opened at its first use. Get one from `idwell.series`, and call it for a number."""

    _function = series

    def __call__(self, *, scope: str | None = None) -> str:
        """The next number."""
        return self.batch(1, scope=scope)[0]

    def generate(self, *, scope: str | None = None) -> str:
        """The next number, as from calling it."""
        return self(scope=scope)

    def batch(self, count: int, *, scope: str | None = None) -> list[str]:
        """The next `count` numbers, up to ten million."""
        return self._use(lambda issuer: issuer.batch(count, scope=scope))

    async def generate_async(self, *, scope: str | None = None) -> str:
        """As `generate`, but opening and waiting suspend the asyncio task."""
        return (await self.batch_async(1, scope=scope))[0]

    async def batch_async(self, count: int, *, scope: str | None = None) -> list[str]:
        """As `batch`, but opening and waiting suspend the asyncio task."""
        return await self._use_async(lambda issuer: issuer.batch_async(count, scope=scope))

    def _open(self) -> Series:
        return Series(self._on_store(lambda store: store.open_series(self._name, self._options, is_lazy=True)))
