"""Forks, workers, exits and restores."""

import http.client
import multiprocessing
import socket
import subprocess
import sys
import textwrap
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import idwell

Python = Callable[..., str]
Count = Callable[[], int]


def nodes(ids: list[str]) -> set[int]:
    return {int(id) >> 12 & 1023 for id in ids}


@pytest.mark.parametrize("method", multiprocessing.get_all_start_methods())
def test_each_worker_has_its_own_slot_and_gives_it_back(python: Python, free_slots: Count, method: str) -> None:
    source = """
        import multiprocessing, sys, idwell

        orders = idwell.connect("local").open("orders")

        def make():
            return orders.batch(5000), [f() for f in (idwell.uuid4, idwell.uuid7, idwell.objectid) for _ in range(99)]

        def work(results, everyone):
            results.put(make())
            everyone.wait(60)

        if __name__ == "__main__":
            context = multiprocessing.get_context(sys.argv[1])
            # A fork server that loaded this module would hold a slot until after this process ends.
            context.set_forkserver_preload([])
            results, everyone, before = context.Queue(), context.Barrier(3), make()
            workers = [context.Process(target=work, args=(results, everyone)) for _ in range(3)]
            for worker in workers:
                worker.start()
            made = [before, *(results.get(timeout=60) for _ in workers), make()]
            for worker in workers:
                worker.join()
            assert len({id for _, others in made for id in others}) == 5 * 3 * 99
            for ids, _ in made:
                print(*ids)
    """
    runs = [line.split() for line in python(source, method).splitlines()]
    assert len({id for run in runs for id in run}) == 25_000
    assert sorted(node for run in runs[:4] for node in nodes(run)) == [0, 1, 2, 3]
    assert nodes(runs[0]) == nodes(runs[4])
    assert free_slots() == 4


@pytest.mark.parametrize("method", multiprocessing.get_all_start_methods())
def test_a_workers_threads_finish_before_its_slot_goes_back(python: Python, free_slots: Count, method: str) -> None:
    source = """
        import multiprocessing, sys, threading, idwell

        def work():
            global orders
            orders = idwell.connect("local").open("orders")
            threading.Timer(0.3, lambda: print(len(orders.batch(3)))).start()

        if __name__ == "__main__":
            worker = multiprocessing.get_context(sys.argv[1]).Process(target=work)
            worker.start()
            worker.join()
    """
    assert python(source, method) == "3\n"
    assert free_slots() == 4


@pytest.mark.parametrize(("ending", "free"), [("pass", 4), ("sys.exit()", 4), ("os._exit(0)", 3)])
def test_only_a_normal_exit_gives_the_slot_back(python: Python, free_slots: Count, ending: str, free: int) -> None:
    python(f"import os, sys, idwell\norders = idwell.connect('local').open('orders')\norders.generate()\n{ending}")
    assert free_slots() == free


def test_a_childs_exit_leaves_the_parents_slot_held(python: Python, free_slots: Count) -> None:
    source = """
        import os, idwell

        orders = idwell.connect("local").open("orders")
        orders.generate()
        if os.fork():
            os._exit(os.wait()[1] != 0)
    """
    python(source)
    assert free_slots() == 3


def test_after_a_restore_the_originals_slot_is_left_alone(python: Python, free_slots: Count) -> None:
    source = """
        import idwell

        orders = idwell.connect("local").open("orders")
        first, random = orders.generate(), idwell.objectid().bytes[4:9]
        idwell.after_restore()
        assert idwell.objectid().bytes[4:9] != random
        print(first, orders.generate())
    """
    assert len(nodes(python(source).split())) == 2
    assert free_slots() == 3


def test_preloaded_gunicorn_workers_have_their_own_slots_and_give_them_back(free_slots: Count) -> None:
    source = """
        import multiprocessing, idwell

        orders = idwell.connect("local").open("orders")
        first = orders.generate()
        # Each request waits for two more, so that every worker serves one.
        everyone = multiprocessing.get_context("fork").Barrier(3)

        def app(environ, start_response):
            everyone.wait(60)
            start_response("200 OK", [])
            return [" ".join(map(str, [first, *orders.batch(5000)])).encode()]
    """
    Path("site_of_orders.py").write_text(textwrap.dedent(source))

    def fetch(port: int) -> list[str]:
        client = http.client.HTTPConnection("127.0.0.1", port, timeout=90)
        client.request("GET", "/")
        return client.getresponse().read().decode().split()

    with socket.create_server(("127.0.0.1", 0)) as listener:
        options = ["--preload", "--workers=3", "--timeout=90", f"--bind=fd://{listener.fileno()}"]
        command = [sys.executable, "-m", "gunicorn", *options, "site_of_orders:app"]
        with subprocess.Popen(command, pass_fds=[listener.fileno()]) as server:
            try:
                with ThreadPoolExecutor(3) as threads:
                    runs = list(threads.map(fetch, [listener.getsockname()[1]] * 3))
                assert free_slots() == 0
            finally:
                server.terminate()
    assert server.returncode == 0
    ids = [id for run in runs for id in run]
    assert (len(set(ids)), nodes(ids)) == (15_001, {0, 1, 2, 3})
    assert free_slots() == 4


def test_an_exit_has_one_deadline_for_all_its_generators(python: Python, store: idwell.Connection) -> None:
    store.create("orders", "twitter")
    # With a deadline for each, the exit would outlast the fixture's patience.
    source = """
        import subprocess, sys, idwell

        store = idwell.connect("local")
        generators = [store.open("orders") for _ in range(80)]
        lock = "import sqlite3, sys; held = sqlite3.connect(sys.argv[1]).execute('BEGIN EXCLUSIVE'); input('\\\\n')"
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        locker = subprocess.Popen([sys.executable, "-c", lock, sys.argv[1]], **pipes)
        locker.stdout.readline()
        print(len(generators))
    """
    assert python(source, ".local/state/idwell/local.db") == "80\n"
