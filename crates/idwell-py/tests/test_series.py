"""Ticket pools with a template."""

import asyncio
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor

import pytest

import idwell


@pytest.fixture
def invoices(store: idwell.Connection) -> Iterator[idwell.Series]:
    store.create("invoices", "ticket", template="INV-{n:3}", tz="+09:00")
    with store.open_series("pool:invoices") as series:
        yield series


def test_each_scope_counts_from_one_whether_or_not_it_is_awaited(invoices: idwell.Series) -> None:
    for scope in (None, "acme", '청구서 "\\'):
        assert invoices.generate(scope=scope) == "INV-001"
        assert invoices.batch(0, scope=scope) == []
        assert invoices.batch(2, scope=scope) == ["INV-002", "INV-003"]
        assert asyncio.run(invoices.generate_async(scope=scope)) == "INV-004"
        assert asyncio.run(invoices.batch_async(996, scope=scope))[-2:] == ["INV-999", "INV-1000"]


def test_threads_and_tasks_share_a_counter_without_gaps(invoices: idwell.Series) -> None:
    async def tasks() -> list[str]:
        return await asyncio.gather(*(invoices.generate_async() for _ in range(50)))

    with ThreadPoolExecutor(4) as threads:
        numbers = [*threads.map(lambda _: invoices.generate(), range(50)), *asyncio.run(tasks())]
    assert sorted(numbers) == [f"INV-{n:03}" for n in range(1, 101)]


@pytest.mark.parametrize("scope", ["", "é" * 33, "a\nb", "a\0"])
def test_a_bad_scope_is_refused(invoices: idwell.Series, scope: str) -> None:
    with pytest.raises(idwell.InvalidArgument, match="a scope"):
        invoices.generate(scope=scope)
    with pytest.raises(idwell.InvalidArgument, match="a scope"):
        asyncio.run(invoices.generate_async(scope=scope))


@pytest.mark.usefixtures("invoices")
def test_a_series_and_a_plain_pool_are_not_opened_as_each_other(store: idwell.Connection) -> None:
    store.create("tickets", "ticket")
    with pytest.raises(idwell.InvalidArgument, match="no template"):
        store.open_series("tickets")
    with pytest.raises(idwell.InvalidArgument, match="open_series"):
        store.open("invoices")
    with pytest.raises(idwell.Conflict, match="UTC"):
        store.create("invoices", "ticket", template="INV-{n:3}")


def test_closing_or_collecting_gives_the_rest_of_a_block_back(
    store: idwell.Connection, invoices: idwell.Series
) -> None:
    with store.open_series("invoices", block=100) as series:
        series.check()
        assert series.generate() == "INV-001"
    for call in (series.generate, series.check):
        with pytest.raises(idwell.Closed):
            call()
    assert store.open_series("invoices", block=100).generate() == "INV-002"
    assert invoices.generate() == "INV-003"


def test_a_forked_child_takes_its_own_block_and_an_exit_gives_the_rest_back(
    python: Callable[..., str], invoices: idwell.Series
) -> None:
    source = """
        import os, sys, idwell

        invoices = idwell.connect("local").open_series("invoices", block=100)
        print(invoices.generate(scope="a"), flush=True)
        if os.fork() == 0:
            print(invoices.generate(scope="a"))
            sys.exit()
        os.wait()
        print(invoices.generate(scope="a"), invoices.generate(scope="b"))
    """
    assert python(source).split() == ["INV-001", "INV-101", "INV-002", "INV-001"]
    assert [invoices.generate(scope=scope) for scope in "ab"] == ["INV-102", "INV-002"]
