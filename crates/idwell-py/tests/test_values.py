"""UUIDs, and the package's own values."""

import copy
import pickle
import sys
import uuid
from collections.abc import Callable
from datetime import datetime, timedelta, timezone
from functools import partial
from typing import Any

import bson
import pytest

import idwell

Maker = Callable[..., Any]
THEN = datetime(2022, 2, 22, 14, 22, 22, tzinfo=timezone(timedelta(hours=-5)))
DNS = uuid.NAMESPACE_DNS
UUIDS = {
    1: idwell.uuid1,
    2: partial(idwell.uuid2, "person", 1000),
    3: partial(idwell.uuid3, DNS, "a"),
    4: idwell.uuid4,
    5: partial(idwell.uuid5, DNS, "a"),
    6: idwell.uuid6,
    7: idwell.uuid7,
    8: idwell.uuid8,
}
BINARY = [idwell.objectid, idwell.ulid, idwell.ksuid, idwell.xid]
VALUES = [*BINARY, idwell.typeid]
TIMED = [*VALUES, idwell.uuid1, idwell.uuid6, idwell.uuid7]


@pytest.mark.parametrize("version", UUIDS)
def test_a_uuid_is_the_standard_librarys_in_every_way(version: int) -> None:
    made = UUIDS[version]()
    twin = uuid.UUID(str(made))
    assert type(made) is uuid.UUID
    assert (made.version, made.variant, made.is_safe) == (version, uuid.RFC_4122, twin.is_safe)
    assert (made, hash(made), pickle.dumps(made)) == (twin, hash(twin), pickle.dumps(twin))
    with pytest.raises(TypeError):
        made.int = 0


@pytest.mark.parametrize("name", ["", "www.example.com", "서울\0"])
def test_named_uuids_equal_the_standard_librarys(name: str) -> None:
    for ours, theirs in [(idwell.uuid3, uuid.uuid3), (idwell.uuid5, uuid.uuid5)]:
        assert ours(namespace=DNS, name=name) == ours(DNS, name.encode()) == theirs(DNS, name)


@pytest.mark.parametrize("clock_seq", [0, 0x3FFF, 0x1_4567, -1])
def test_a_node_and_clock_sequence_land_as_in_the_standard_library(clock_seq: int) -> None:
    node = 0x0123_4567_89AB
    tail = uuid.uuid1(node, clock_seq).bytes[8:]
    assert idwell.uuid1(node, clock_seq).bytes[8:] == tail
    assert idwell.uuid6(node=node | 1 << 48, clock_seq=clock_seq).bytes[8:] == tail


def test_stated_parts_give_the_examples_of_rfc_9562() -> None:
    assert str(idwell.uuid1(0x9F6BDECED846, 0x33C8, at=THEN)) == "c232ab00-9414-11ec-b3c8-9f6bdeced846"
    assert str(idwell.uuid6(0x9F6BDECED846, 0x33C8, at=THEN)) == "1ec9414c-232a-6b00-b3c8-9f6bdeced846"
    assert str(idwell.uuid8(0x2489E9AD2EE2, 0xE00, 0xEC932D5F69181C0)) == "2489e9ad-2ee2-8e00-8ec9-32d5f69181c0"


def test_a_v8s_long_parts_are_cut_and_its_missing_ones_are_random() -> None:
    assert str(idwell.uuid8(0, 2**70 - 1, 0)) == "00000000-0000-8fff-8000-000000000000"
    assert str(idwell.uuid8(0, 0, -1)) == "00000000-0000-8000-bfff-ffffffffffff"
    assert idwell.uuid8(a=1, b=2) != idwell.uuid8(a=1, b=2)


def test_making_uuids_leaks_no_references() -> None:
    def counts() -> tuple[int, int]:
        return sys.getrefcount(uuid.UUID), sys.getrefcount(unknown)

    unknown, made = uuid.SafeUUID.unknown, idwell.uuid4()
    twin, before = uuid.UUID(str(made)), counts()
    for _ in range(1000):
        idwell.uuid7()
    assert counts() == before
    assert (sys.getrefcount(made), sys.getrefcount(made.int)) == (sys.getrefcount(twin), sys.getrefcount(twin.int))


@pytest.mark.parametrize("make", [idwell.uuid6, idwell.uuid7, idwell.ulid, idwell.typeid])
def test_ordered_kinds_rise(make: Maker) -> None:
    made = [make() for _ in range(5000)]
    assert made == sorted(set(made))


@pytest.mark.parametrize("make", VALUES)
def test_a_value_pickles_hashes_compares_and_prints(make: Maker) -> None:
    early, late = make(at=THEN), make()
    pickled = [pickle.loads(pickle.dumps(late, protocol)) for protocol in range(pickle.HIGHEST_PROTOCOL + 1)]
    assert {*pickled, copy.deepcopy(late), type(late)(str(late)), eval(repr(late))} == {late}
    assert early < late <= pickled[0]
    assert late != str(late)
    with pytest.raises(TypeError):
        _ = late < str(late)


@pytest.mark.parametrize("make", BINARY)
def test_a_value_comes_back_from_its_bytes(make: Maker) -> None:
    made = make()
    assert type(made)(made.bytes) == type(made)(bytes(made)) == made
    with pytest.raises(idwell.InvalidId, match="3 bytes"):
        type(made)(b"abc")


def test_bson_reads_an_objectid() -> None:
    made = idwell.objectid()
    theirs = bson.ObjectId(made.bytes)
    assert (str(theirs), theirs.generation_time) == (str(made), made.time)
    assert idwell.inspect(theirs)[0].id == made


def test_text_kinds_show_their_parts() -> None:
    typed, ulid = idwell.typeid("user"), idwell.ulid()
    assert (typed.prefix, typed.uuid.version, ulid.uuid.bytes) == ("user", 7, ulid.bytes)
    assert len(idwell.nanoid()) == 21


@pytest.mark.parametrize("make", TIMED)
def test_ids_for_a_stated_time_hold_it_and_differ(make: Maker) -> None:
    assert idwell.inspect(make(at=THEN))[0].time == idwell.inspect(make(at=THEN.isoformat()))[0].time == THEN
    assert len({make(at=THEN) for _ in range(2000)}) == 2000
    with pytest.raises(idwell.InvalidArgument, match="time zone"):
        make(at=THEN.replace(tzinfo=None))
    with pytest.raises(idwell.InvalidArgument):
        make(at=THEN.replace(year=1500))


@pytest.mark.parametrize("version", [1, 2, 6])
def test_a_stated_node_and_time_are_refused_since_they_would_repeat(version: int) -> None:
    assert UUIDS[version](at=THEN) != UUIDS[version](at=THEN)
    with pytest.raises(idwell.InvalidArgument, match="would repeat"):
        UUIDS[version](node=1, at=THEN)
