"""The one generator behind all equal lazy pools."""

import copy
import os
import threading
from collections.abc import Callable, Hashable
from typing import Any, Generic, TypeVar

from idwell import _native
from idwell._errors import Error
from idwell._generators import Generator, Series

Issuer = TypeVar("Issuer", bound=Generator | Series)


class Shared(Generic[Issuer]):
    """Holds a generator from its first use until it is closed."""

    def __init__(self) -> None:
        self.issuer: Issuer | None = None
        # Re-entrant, since a signal's handler may use or close the pool while its thread waits for the store.
        self._lock = threading.RLock()
        self._failure: Error | None = None

    def open(self, opener: Callable[[], Issuer]) -> Issuer:
        if _native.is_faking():
            return self._kept_if_real(opener())
        earlier = self._failure
        with self._lock:
            if self.issuer is not None:
                return self.issuer
            # Threads that queued behind a failure share it, or each would wait for the store in turn.
            if self._failure is not earlier and self._failure is not None:
                raise copy.copy(self._failure)
            try:
                return self._kept_if_real(opener())
            except Error as error:
                self._failure = copy.copy(error)
                raise

    def _kept_if_real(self, issuer: Issuer) -> Issuer:
        if issuer._native.is_real():
            self.issuer = issuer
        return issuer

    def close(self) -> None:
        with self._lock:
            issuer, self.issuer = self.issuer, None
            if issuer is not None:
                issuer.close()


_all: dict[Hashable, Shared[Any]] = {}


def shared(key: Hashable) -> Shared[Any]:
    return _all.setdefault(key, Shared())


def _free_locks() -> None:
    """The thread that held one is not in the child."""
    for each in _all.values():
        each._lock = threading.RLock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_free_locks)
