"""`idwell.testing.fake` and its fixture."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta, timezone
from pathlib import Path

import freezegun
import pytest
import time_machine

import idwell
from idwell import uuid4
from idwell.testing import fake

THEN = datetime(2024, 2, 29, 12, 0, 0, 1000, timezone.utc)
MAKERS: dict[str, Callable[[], object]] = {
    **{name: getattr(idwell, name) for name in ["uuid1", "uuid4", "uuid6", "uuid7", "uuid8", "nanoid"]},
    **{name: getattr(idwell, name) for name in ["objectid", "ulid", "ksuid", "xid"]},
    "uuid2": lambda: idwell.uuid2("person", 1),
    "typeid": lambda: idwell.typeid("user"),
    "twitter": idwell.pool("orders"),
    "sonyflake": idwell.pool("sonyflake"),
}


def first_uuid4(seed: int = 0) -> object:
    with fake(seed=seed):
        return uuid4()


@pytest.mark.parametrize("kind", MAKERS)
def test_a_seed_gives_the_same_valid_ids_and_none_twice(kind: str, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.delenv("IDWELL_STORE")

    def run(seed: int, count: int) -> list[object]:
        with time_machine.travel(THEN, tick=False), fake(seed=seed):
            return [MAKERS[kind]() for _ in range(count)]

    ids = run(1, 5000)
    assert len(set(ids)) == 5000
    assert ids[:9] == run(1, 9) != run(2, 9)
    assert idwell.inspect(ids[-1], kind)
    if kind in ("uuid6", "uuid7", "ulid", "typeid", "twitter", "sonyflake"):
        assert ids == sorted(ids)
    assert list(Path.cwd().iterdir()) == []


@pytest.mark.parametrize(
    "freeze",
    [freezegun.freeze_time, lambda at: freezegun.freeze_time(at, 9), lambda at: time_machine.travel(at, tick=False)],
    ids=["freezegun", "freezegun with an offset", "time-machine"],
)
def test_ids_follow_pythons_clock_both_ways_and_in_threads(freeze: Callable[[datetime], object]) -> None:
    with fake(), ThreadPoolExecutor(1) as thread:
        for at in (THEN, THEN - timedelta(days=400), THEN + timedelta(milliseconds=6)):
            with freeze(at):
                ids = {kind: MAKERS[kind]() for kind in ("uuid1", "uuid7", "ulid", "twitter")}
                in_thread = thread.submit(idwell.ulid).result()
            assert {idwell.inspect(id, kind)[0].time for kind, id in ids.items()} == {at} == {in_thread.time}


def test_arguments_still_count() -> None:
    with fake():
        assert idwell.ulid(at=THEN).time == THEN
        assert (idwell.uuid1(node=5).node, idwell.uuid6(clock_seq=9).clock_seq) == (5, 9)
        assert idwell.uuid8(a=7).int >> 80 == 7
        assert idwell.typeid("user").prefix == "user"
        assert idwell.Layout("discord").decode(idwell.pool("discord", fields={"worker": 3})()).fields["worker"] == 3
        with pytest.raises(idwell.InvalidArgument):
            idwell.typeid("No Good")
        with freezegun.freeze_time("1999-01-01"), pytest.raises(idwell.ClockError):
            idwell.pool("orders")()


def test_generators_opened_earlier_are_fake_inside_and_go_on_after(store: idwell.Connection) -> None:
    store.create("invoices", "ticket", past=999)
    store.create("receipts", "ticket", template="R{n}", past=50)
    with store.open("invoices") as invoices, store.open_series("receipts") as receipts:
        assert (invoices.generate(), receipts.generate()) == (1000, "R51")
        with fake():
            assert [invoices.generate(), *invoices.batch(2), asyncio.run(invoices.generate_async())] == [1, 2, 3, 4]
            assert (receipts.generate(), invoices.kind) == ("R1", "ticket")
        assert (invoices.generate(), receipts.generate()) == (1001, "R52")
    with fake(), pytest.raises(idwell.Closed):
        invoices.generate()


def test_a_lazy_pool_gives_the_same_whether_it_was_open_or_not(store: idwell.Connection) -> None:
    store.create("orders", "ticket")
    order_id, made = idwell.pool("orders"), []
    for real in (1, 2):
        with freezegun.freeze_time(THEN), fake():
            made.append((order_id(), order_id.kind))
        assert order_id() == real
    assert made[0] == made[1]


def test_pools_are_declared_or_created_with_no_store(store: idwell.Connection) -> None:
    with freezegun.freeze_time(THEN), fake(pools={"invoices": "ticket", "receipts": "R-{year}-{n:3}"}):
        assert asyncio.run(idwell.pool("invoices").batch_async(2)) == [1, 2]
        assert idwell.series("receipts")() == "R-2024-001"
        assert (store.create("seats", "ticket", past=9), store.create("seats", "ticket", past=9)) == (True, False)
        assert store.open("seats").generate() == 10
        assert [(check.name, check.error) for check in store.check_all()][-1] == ("seats", None)
        with pytest.raises(idwell.NotFound, match="template"):
            idwell.series("unknown")()
        with pytest.raises(idwell.InvalidArgument, match="outside it"):
            store.retire("seats")
    assert list(Path.cwd().iterdir()) == []


def test_a_declared_pool_may_be_named_like_a_preset() -> None:
    with fake(pools={"discord": "ticket"}):
        assert (idwell.pool("discord")(), idwell.pool("instagram").kind) == (1, "instagram")


def test_a_pool_tells_its_kind_although_a_field_must_be_pinned() -> None:
    with fake(pools={"photos": "instagram"}):
        assert idwell.pool("photos", fields={"shard": 1}).kind == "instagram"


def test_no_thread_can_see_a_fake_without_its_pools(monkeypatch: pytest.MonkeyPatch) -> None:
    seen, set_fake = [], idwell._native.set_fake

    def switch_and_look(state: object) -> None:
        set_fake(state)
        seen.append(state and idwell.pool("seats").kind)

    monkeypatch.setattr(idwell._native, "set_fake", switch_and_look)
    with fake(pools={"seats": "ticket"}):
        assert seen == ["ticket"]


def test_a_lazy_pool_turns_real_if_the_fake_ends_as_it_opens(store: idwell.Connection) -> None:
    class EndsTheFake:
        def __float__(self) -> float:
            block.__exit__(None, None, None)
            return 5.0

    store.create("seats", "ticket", past=99)
    block = fake()
    with block:
        assert idwell.pool("seats", wait=EndsTheFake())() == 100


def test_nothing_leaks_past_the_block(store: idwell.Connection) -> None:
    with fake():
        generator = store.open("orders")
        assert generator.generate() != idwell.pool("orders")()
    with pytest.raises(idwell.Closed, match="which has ended"):
        generator.generate()
    with pytest.raises(idwell.NotFound):
        idwell.pool("orders")()
    with pytest.raises(ZeroDivisionError), fake():
        raise ZeroDivisionError
    with pytest.raises(idwell.InvalidArgument), fake(pools={"orders": "uuid7"}):
        pytest.fail("a pool cannot issue UUIDs")
    fake()
    assert uuid4() != first_uuid4()


def test_blocks_nest_and_may_end_out_of_order() -> None:
    one, two, outer, inner = first_uuid4(1), first_uuid4(2), fake(seed=1), fake(seed=2)
    with outer:
        assert (first_uuid4(2), uuid4()) == (two, one)
        inner.__enter__()
    assert uuid4() == two
    inner.__exit__(None, None, None)
    assert not idwell._native.is_faking()


def test_a_forked_child_is_real(python: Callable[..., str]) -> None:
    source = """
        import multiprocessing, idwell

        with idwell.testing.fake(), multiprocessing.get_context("fork").Pool(1) as workers:
            print(workers.apply(idwell.uuid4) == idwell.uuid4())
    """
    assert python(source) == "False\n"


def test_the_fixture_acts_only_on_tests_that_ask_for_it(python: Callable[..., str]) -> None:
    tests = f"""
import idwell, pytest
def test_plain(idwell_fake): assert str(idwell.uuid4()) == "{first_uuid4()}"
@pytest.mark.idwell(seed=5)
def test_marked(idwell_fake): assert str(idwell.uuid4()) == "{first_uuid4(5)}"
def test_real(): assert not idwell._native.is_faking()
"""
    Path("test_it.py").write_text(tests)
    assert "3 passed" in python("import pytest; pytest.main(['-q', '--strict-markers', 'test_it.py'])")


def test_the_plugin_loads_in_a_pytest_without_the_types_that_it_names(python: Callable[..., str]) -> None:
    assert python("import pytest; del pytest.Config, pytest.FixtureRequest; import idwell._pytest_plugin") == ""
