"""Generators within one process."""

import asyncio
import os
import shutil
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import idwell


def test_threads_share_a_generator_and_see_its_ids_rise(store: idwell.Connection) -> None:
    with store.open("twitter") as flakes, ThreadPoolExecutor(4) as threads:
        runs = list(threads.map(lambda _: [flakes.generate() for _ in range(5000)] + flakes.batch(9000), range(4)))
        assert (flakes.kind, flakes.batch(0)) == ("twitter", [])
    assert all(run == sorted(run) for run in runs)
    assert len({id for run in runs for id in run}) == 56_000
    with pytest.raises(idwell.Closed):
        flakes.generate()


def test_a_layout_is_opened_with_pinned_fields(store: idwell.Connection) -> None:
    layout = idwell.Layout("discord")
    with store.open(layout, fields={"worker": 9}) as flakes:
        assert layout.decode(flakes.generate()).fields["worker"] == 9


@pytest.mark.parametrize("name", ["yitter", "mybatis-plus", "linkedin", "tid"])
def test_a_pool_keeps_a_name_that_a_later_kind_has(store: idwell.Connection, name: str) -> None:
    store.create(name, "ticket")
    with store.open(name) as tickets:
        assert (tickets.kind, tickets.generate()) == ("ticket", 1)


def test_a_later_preset_is_opened_as_a_layout(store: idwell.Connection) -> None:
    with pytest.raises(idwell.NotFound, match="Layout"):
        store.open("yitter")
    layout = idwell.Layout("yitter")
    with store.open(layout, fields={"worker": 9}) as flakes:
        assert layout.decode(flakes.generate()).fields["worker"] == 9


def test_tickets_go_on_from_where_a_close_or_an_advance_left_them(store: idwell.Connection) -> None:
    assert [store.create("invoices", "ticket", past=999) for _ in range(2)] == [True, False]
    with store.open("invoices") as invoices:
        assert invoices.batch(2) == [1000, 1001]
    assert store.open("invoices").generate() == 1002
    store.advance("invoices", past=10**9)
    assert store.open("invoices").generate() == 10**9 + 1


def test_a_slot_is_given_back_after_an_error_and_at_collection(
    store: idwell.Connection, free_slots: Callable[[], int]
) -> None:
    with pytest.raises(KeyError), store.open("orders") as kept:
        raise KeyError(kept.generate())
    dropped = store.open("orders")
    dropped.generate()
    assert free_slots() == 3
    del dropped
    assert free_slots() == 4


@pytest.mark.usefixtures("holder")
def test_a_full_pool_is_busy_and_says_for_how_long(store: idwell.Connection) -> None:
    with store.open("orders", wait=1) as waiter, pytest.raises(idwell.Busy) as caught:
        waiter.generate()
    assert 0 < caught.value.retry_after < 3700


def test_a_wait_lets_other_threads_run(store: idwell.Connection, holder: idwell.Generator) -> None:
    with store.open("orders", wait=60) as waiter, ThreadPoolExecutor(1) as threads:
        waiting = threads.submit(waiter.generate)
        time.sleep(0.2)
        assert not waiting.done()
        last = holder.generate()
        holder.close()
        assert waiting.result() > last


@pytest.mark.usefixtures("holder")
@pytest.mark.parametrize(
    "call", ["waiter.generate()", "waiter.batch(2)", "asyncio.run(waiter.generate_async())", "stalled.open('orders')"]
)
def test_ctrl_c_ends_a_wait(python: Callable[..., str], call: str) -> None:
    source = """
        import asyncio, os, signal, socket, threading, idwell

        signal.signal(signal.SIGINT, signal.default_int_handler)
        waiter = idwell.connect("local").open("orders", wait=3600)
        silent = socket.create_server(("127.0.0.1", 0))
        stalled = idwell.connect(f"postgres://ids@127.0.0.1:{silent.getsockname()[1]}/ids")
        try:
            threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
            CALL
        except KeyboardInterrupt as interrupt:
            print("interrupted", isinstance(interrupt.__context__, idwell.Error))
    """
    assert python(source.replace("CALL", call)) == "interrupted False\n"


@pytest.mark.usefixtures("holder")
def test_a_process_exits_cleanly_while_daemon_threads_are_in_calls(python: Callable[..., str]) -> None:
    source = """
        import contextlib, threading, time, idwell

        def wait(waiter):
            while True:
                with contextlib.suppress(idwell.Closed):
                    waiter.generate()

        def read():
            while True:
                idwell.inspect(idwell.uuid7())

        threading.Thread(target=read, daemon=True).start()
        threading.Thread(target=wait, args=[idwell.connect("local").open("orders", wait=3600)], daemon=True).start()
        time.sleep(0.1)
        print("ending")
    """
    assert python(source) == "ending\n"


def test_a_waiting_task_lets_others_run_and_can_be_cancelled(
    store: idwell.Connection, holder: idwell.Generator
) -> None:
    async def main(waiter: idwell.Generator) -> None:
        cancelled, kept = asyncio.create_task(waiter.generate_async()), asyncio.create_task(waiter.batch_async(9000))
        await asyncio.sleep(0.1)
        assert cancelled.cancel()
        with pytest.raises(asyncio.CancelledError):
            await cancelled
        last = await holder.generate_async()
        holder.close()
        ids = [last, *await kept, await waiter.generate_async()]
        assert (len(ids), ids) == (9002, sorted(set(ids)))
        with pytest.raises(idwell.Closed):
            await holder.generate_async()

    with store.open("orders", wait=60) as waiter:
        asyncio.run(main(waiter))


@pytest.fixture
def postgres() -> Iterator[str]:
    """The URL of a scratch server. It refuses to run as root, and Debian keeps it off the path."""
    initdb = Path(shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb")))
    user = "nobody" if os.getuid() == 0 else None
    with tempfile.TemporaryDirectory() as data:

        def run(program: str, *arguments: str) -> None:
            subprocess.run([initdb.with_name(program), "-D", data, *arguments], user=user, cwd="/", check=True)

        if user:
            shutil.chown(data, user)
        run("initdb", "-U", "ids", "-A", "trust", "--no-sync")
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        run("pg_ctl", "start", "-l", f"{data}/log", "-o", f"-h 127.0.0.1 -p {port} -k {data}")
        try:
            yield f"postgres://ids@127.0.0.1:{port}/postgres"
        finally:
            run("pg_ctl", "stop", "-m", "immediate")


def test_a_pool_on_postgresql_serves_both_sides_of_a_fork(python: Callable[..., str], postgres: str) -> None:
    source = """
        import logging, os, sys, idwell

        logging.basicConfig(filename="idwell.log", format="%(name)s %(levelname)s %(message)s")
        store = idwell.connect(sys.argv[1])
        store.create("orders", "twitter", node_range=(0, 1), window=3600)
        with store.open("orders") as orders:
            orders.generate()
            if os.fork():
                assert os.wait()[1] == 0
                # The only other slot is the one that the child gave back.
                print(store.open("orders").generate())
            print(*orders.batch(1000))
    """
    ids = [int(id) for id in python(source, postgres).split()]
    assert len(set(ids)) == 2001
    assert {id >> 12 & 1023 for id in ids} == {0, 1}
    # The one thing worth a warning is that the new table lies where a migration tool may drop it.
    [advice] = Path("idwell.log").read_text().splitlines()
    assert advice.startswith("idwell WARNING made the table public.idwell.")
