"""Pools that open at their first use."""

import asyncio
import copy
import pickle
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from pathlib import Path

import pytest

import idwell
from idwell._shared import Shared


def test_naming_a_pool_touches_nothing_and_a_failure_is_not_kept(store: idwell.Connection) -> None:
    order_id = idwell.pool("orders")
    assert repr(order_id) == "idwell.pool('orders')"
    order_id.close()
    assert list(Path.cwd().iterdir()) == []
    with pytest.raises(idwell.NotFound):
        order_id()
    store.create("orders", "ticket", past=9)
    assert [order_id(), order_id.generate(), *order_id.batch(2)] == [10, 11, 12, 13]
    assert asyncio.run(order_id.generate_async()) == 14


def test_the_store_is_read_at_first_use_unless_given(monkeypatch: pytest.MonkeyPatch) -> None:
    idwell.connect("sqlite:a.db").create("orders", "ticket", past=100)
    idwell.connect("sqlite:b.db").create("orders", "ticket", past=5000)
    order_id = idwell.pool("orders")
    monkeypatch.delenv("IDWELL_STORE")
    with pytest.raises(idwell.InvalidArgument, match="set IDWELL_STORE"):
        order_id()
    monkeypatch.setenv("IDWELL_STORE", "sqlite:a.db")
    assert asyncio.run(order_id.batch_async(2)) == [101, 102]
    assert idwell.pool("orders", store="sqlite:b.db")() == 5001


def test_equal_pools_hold_one_slot_until_closed(free_slots: Callable[[], int]) -> None:
    assert (idwell.pool("orders").kind, free_slots()) == ("twitter", 4)
    start = threading.Barrier(8)

    def make(_: int) -> int:
        start.wait()
        return idwell.pool("orders")()

    with ThreadPoolExecutor(8) as threads:
        assert len(set(threads.map(make, range(8)))) == 8
    assert free_slots() == 3
    idwell.pool("orders").close()
    assert free_slots() == 4
    idwell.pool("orders").check()
    assert free_slots() == 3


def test_closing_fails_no_call_of_another_thread(store: idwell.Connection) -> None:
    store.create("orders", "twitter")
    order_id = idwell.pool("orders")
    with ThreadPoolExecutor(3) as threads:
        runs = [threads.submit(lambda: [order_id() for _ in range(20_000)]) for _ in range(3)]
        for _ in range(10):
            order_id()
            order_id.close()
        assert len({id for run in runs for id in run.result()}) == 60_000


def test_a_thread_that_queued_behind_a_failure_shares_it() -> None:
    shared: Shared[idwell.Generator] = Shared()
    tries, second_has_come = [], threading.Event()

    class Watched:
        lock = threading.Lock()

        def __enter__(self) -> None:
            if not self.lock.acquire(blocking=False):
                second_has_come.set()
                self.lock.acquire()

        def __exit__(self, *_: object) -> None:
            self.lock.release()

    def fail() -> idwell.Generator:
        tries.append(second_has_come.wait(60))
        raise idwell.StoreError("the store is down")

    shared._lock = Watched()
    with ThreadPoolExecutor(2) as threads:
        errors = [run.exception() for run in [threads.submit(shared.open, fail) for _ in range(2)]]
    assert [(type(error), str(error)) for error in errors] == [(idwell.StoreError, "the store is down")] * 2
    assert tries == [True]


def test_a_child_issues_although_a_thread_was_opening_at_the_fork(python: Callable[..., str]) -> None:
    source = """
        import multiprocessing, idwell

        idwell.connect("local").create("orders", "twitter")
        order_id = idwell.pool("orders")
        forks = multiprocessing.get_context("fork")
        with order_id._shared._lock:
            unopened = forks.Pool(1)
        ids = order_id.batch(5000)
        opened = forks.Pool(1)
        for workers in (unopened, opened):
            ids += workers.apply_async(order_id.batch, [5000]).get(60)
        print(len(set(ids)), len({id >> 12 & 1023 for id in ids}))
        for workers in (unopened, opened):
            workers.close()
            workers.join()
    """
    assert python(source) == "15000 3\n"


def test_a_signal_handler_may_close_a_pool_that_is_opening(python: Callable[..., str]) -> None:
    source = """
        import faulthandler, signal, socket, sys, threading, idwell

        faulthandler.dump_traceback_later(30, exit=True)
        silent = socket.create_server(("127.0.0.1", 0))
        order_id = idwell.pool("orders", store=f"postgres://app@127.0.0.1:{silent.getsockname()[1]}/ids")

        def stop(*_):
            order_id.close()
            print("closed")
            sys.exit()

        def interrupt():
            with silent.accept()[0]:
                signal.raise_signal(signal.SIGTERM)
                threading.Event().wait()

        signal.signal(signal.SIGTERM, stop)
        threading.Thread(target=interrupt, daemon=True).start()
        order_id()
    """
    assert python(source) == "closed\n"


def test_it_copies_pickles_compares_and_deconstructs() -> None:
    pool = idwell.pool("orders", fields={"worker": 1, "datacenter": 2}, wait=timedelta(seconds=2), slots=1)
    path, arguments, options = pool.deconstruct()
    assert (path, arguments, options) == (
        "idwell.pool",
        ("orders",),
        {"fields": {"datacenter": 2, "worker": 1}, "wait": 2},
    )
    for same in (copy.copy(pool), copy.deepcopy(pool), pickle.loads(pickle.dumps(pool)), eval(repr(pool))):
        assert (same, hash(same)) == (pool, hash(pool))
    assert pool not in (idwell.pool("orders"), "orders")
    assert idwell.pool("orders") not in (idwell.series("orders"), idwell.pool("orders", store="local"))


@pytest.mark.parametrize(
    "url",
    [
        "postgres://app:hunter2@localhost/ids",
        "postgres://app@localhost/ids?password=hunter2",
        "mysql://app:a@hunter2@localhost/ids",
        "postgres://app:a/hunter2@localhost/ids",
        "etcd://app:hunter2@localhost",
        "host=localhost password=hunter2",
    ],
)
def test_a_password_is_in_no_repr_or_migration(url: str) -> None:
    pool = idwell.pool("orders", store=url)
    assert "hunter2" not in f"{pool!r} {pool}"
    assert pool.deconstruct() == ("idwell.pool", ("orders",), {})


def test_wrong_arguments_are_named(store: idwell.Connection) -> None:
    with pytest.raises(TypeError, match="a store's URL"):
        idwell.pool("orders", store=store)
    with pytest.raises(TypeError, match="a pool's name"):
        idwell.pool(None)
    for name in (idwell.pool, idwell.series):
        for url in ("postgres://app:hunter2@localhost/ids", "host=h Password = hunter2", "app:hunter2@tcp(h)/ids"):
            with pytest.raises(
                idwell.InvalidArgument, match=r"^expected a pool's name, not a URL; give the URL as store=$"
            ):
                name(url)
    with pytest.raises(idwell.InvalidArgument, match="wait"):
        idwell.pool("orders", wait=-1)()


def test_a_series_is_lazy_too(store: idwell.Connection) -> None:
    number = idwell.series("receipts")
    store.create("receipts", "ticket", template="{scope}-{n:2}")
    assert [number(scope="a"), *number.batch(1, scope="a")] == ["a-01", "a-02"]
    number.close()
    assert asyncio.run(pickle.loads(pickle.dumps(number)).generate_async(scope="a")) == "a-03"
    assert number.deconstruct() == ("idwell.series", ("receipts",), {})
