"""Altering, retiring and moving pools, and assigning their nodes."""

from datetime import datetime, timedelta, timezone

import pytest

import idwell


def test_alter_changes_only_what_it_names(store: idwell.Connection) -> None:
    store.create("orders", "twitter", node_range=(0, 7), max_drift=3)
    assert [store.alter("orders", node_range=(5, 5), window=timedelta(minutes=2)) for _ in range(2)] == [True, False]
    assert not store.create("orders", "twitter", node_range=(5, 5), window=120, max_drift=3)
    with store.open("orders") as orders:
        assert orders.generate() >> 12 & 1023 == 5
    with pytest.raises(idwell.InvalidArgument, match="no setting"):
        store.alter("orders")


def test_alter_makes_a_twin_only_when_told_to(store: idwell.Connection) -> None:
    store.create("orders", "twitter", node_range=(0, 7))
    store.create("refunds", "twitter", node_range=(8, 15))
    with pytest.raises(idwell.Conflict, match="refunds"):
        store.alter("orders", node_range=(0, 8))
    assert store.alter("orders", node_range=(0, 8), independent=True)


def test_strictness_goes_on_and_off_and_a_note_is_logged(
    store: idwell.Connection, caplog: pytest.LogCaptureFixture
) -> None:
    store.create("tickets", "ticket")
    assert [store.alter("tickets", strict=strict) for strict in (False, True, False)] == [False, True, True]
    assert "does nothing here" in caplog.text


def test_a_retired_pool_stops_and_its_name_goes_on_above_it(store: idwell.Connection) -> None:
    store.create("tickets", "ticket")
    with store.open("tickets", block=1) as tickets:
        assert tickets.batch(2) == [1, 2]
        assert [store.retire("tickets") for _ in range(2)] == [True, False]
        with pytest.raises(idwell.NotFound, match="retired"):
            tickets.generate()
    assert store.check_all() == []
    assert store.create("tickets", "ticket")
    assert store.open("tickets").generate() == 3


def test_a_pool_moves_to_a_url_or_a_connection(store: idwell.Connection) -> None:
    store.create("tickets", "ticket", past=500)
    there = idwell.connect("sqlite:new.db")
    assert [store.move("tickets", to) for to in ("sqlite:new.db", there)] == [True, False]
    assert there.open("tickets").generate() == 501
    with pytest.raises(idwell.NotFound, match=r"new\.db"):
        store.open("tickets")
    with pytest.raises(idwell.Conflict, match="another store"):
        there.move("tickets", there)


def test_a_move_beside_a_twin_must_be_independent(store: idwell.Connection) -> None:
    store.create("orders", "twitter")
    idwell.connect("sqlite:new.db").create("refunds", "twitter")
    with pytest.raises(idwell.Conflict, match="refunds"):
        store.move("orders", "sqlite:new.db")
    assert store.move("orders", "sqlite:new.db", independent=True)


def test_a_label_keeps_its_node_until_it_is_unassigned(store: idwell.Connection) -> None:
    store.create("orders", "twitter", node_range=(0, 7))
    given = store.assign("orders", "legacy", fields={"worker": 5})
    assert given == idwell.Assignment("legacy", 5, {"datacenter": 0, "worker": 5}, given.start)
    assert abs(datetime.now(timezone.utc) - given.start) < timedelta(minutes=10)
    assert {store.assign("orders", "legacy")} == {given}
    assert store.assign("orders", "zero", node=0).node == 0
    with pytest.raises(idwell.Conflict, match="legacy"):
        store.assign("orders", "other", node=5)
    with pytest.raises(idwell.InvalidArgument):
        store.assign("orders", "other", node=-1)
    assert [store.unassign("orders", "legacy") for _ in range(2)] == [True, False]
