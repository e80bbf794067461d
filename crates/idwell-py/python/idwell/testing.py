"""Repeatable IDs for unit tests. Importing this changes nothing: only a `with` block switches the fake on."""

import datetime
import os
import threading
import time
from collections.abc import Mapping
from contextlib import AbstractContextManager

from idwell import _native

__all__ = ["fake"]

# The blocks that are open. The last one counts.
_blocks: list["_Block"] = []
_lock = threading.Lock()


def fake(*, seed: int = 0, pools: Mapping[str, str | _native.Layout] | None = None) -> AbstractContextManager[None]:
    """Within this block, in all threads, every kind and pool is repeatable, follows Python's clock and needs no store.

    `pools` gives a pool's kind by its name: a layout, "ticket", or a series' template. Any other is one of "twitter".
    """
    return _Block(seed, [(name, str(kind)) for name, kind in (pools or {}).items()])


class _Block:
    def __init__(self, seed: int, pools: list[tuple[str, str]]) -> None:
        self._seed = seed
        self._pools = pools

    def __enter__(self) -> None:
        with _lock:
            if self in _blocks:
                raise RuntimeError("this fake is on already; call idwell.testing.fake again for an inner block")
            self._fake = _native.Fake(self._seed, _now_ns, self._pools)
            _blocks.append(self)
            _native.set_fake(self._fake)

    def __exit__(self, *_: object) -> None:
        with _lock:
            # Blocks in different threads or tasks need not end in order.
            if self in _blocks:
                _blocks.remove(self)
            _native.set_fake(_blocks[-1]._fake if _blocks else None)


def _now_ns() -> int:
    if datetime.datetime.__module__.startswith("freezegun"):
        # Its time.time() is real near the foot of a thread's stack, and its now(utc) is off by any tz_offset.
        since = datetime.datetime.utcnow() - datetime.datetime(1970, 1, 1)  # noqa: DTZ003
        return since // datetime.timedelta(microseconds=1) * 1000
    # A frozen time may have been through a float, and so lie just before the millisecond that was meant.
    return round(time.time_ns(), -3)


def _end_in_child() -> None:
    """A forked child would repeat its parent's IDs, and may never reach the block's end."""
    global _lock
    _lock = threading.Lock()
    _blocks.clear()
    _native.set_fake(None)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_end_in_child)
