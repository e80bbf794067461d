"""Giving slots back when a process ends normally."""

import atexit
import contextlib
import sys
import threading
import weakref
from multiprocessing import parent_process, util
from typing import Protocol

from idwell import _native
from idwell._errors import Error


class _Closable(Protocol):
    def _give_up(self) -> list[_native.Generator]: ...


_open: "weakref.WeakSet[_Closable]" = weakref.WeakSet()


def close_at_exit(generator: _Closable) -> None:
    """In a forked child, closing gives back the child's own slot and leaves the parent's alone."""
    _open.add(generator)
    _watch_worker()


def _close_all(**_: object) -> None:
    # A slot that cannot be given back frees by itself.
    with contextlib.suppress(Error):
        _native.close_all([native for generator in list(_open) for native in generator._give_up()])


def _close_in_worker() -> None:
    if parent_process() is None:
        return
    # This may run before the worker's other threads are joined, and they may still want IDs.
    if _busy_threads():
        threading.Thread(target=_close_after_threads, name="idwell-exit", daemon=False).start()
    else:
        _close_all()


def _busy_threads() -> list[threading.Thread]:
    ending = (threading.current_thread(), threading.main_thread())
    return [t for t in threading.enumerate() if t.is_alive() and not t.daemon and t not in ending]


def _close_after_threads() -> None:
    while threads := _busy_threads():
        threads[0].join()
    _close_all()


_finalizer: "util.Finalize[None] | None" = None


def _watch_worker(_: object = None) -> None:
    """A forked multiprocessing worker ends with os._exit, which skips atexit but not these finalizers."""
    global _finalizer
    if _finalizer is not None:
        _finalizer.cancel()
    _finalizer = util.Finalize(None, _close_in_worker, exitpriority=-100)
    _watch_celery_worker()


def _watch_celery_worker() -> None:
    """A child of Celery's prefork pool skips those finalizers too, but it sends a signal before it ends."""
    shutdown = getattr(sys.modules.get("celery.signals"), "worker_process_shutdown", None)
    if shutdown is not None:
        # Connecting again puts this after the application's own receivers, which may still want IDs.
        shutdown.disconnect(_close_all)
        shutdown.connect(_close_all)


atexit.register(_close_all)
# A new worker forgets its parent's finalizers. Celery's workers run this hook too.
util.register_after_fork(_open, _watch_worker)
