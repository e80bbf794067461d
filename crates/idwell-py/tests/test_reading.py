"""Readings, bounds and layouts."""

import pickle
from datetime import date, datetime, timedelta, timezone

import pytest

import idwell

DISCORD = 175928847299117063
MADE = datetime(2016, 4, 30, 11, 18, 25, 796000, tzinfo=timezone.utc)


def test_a_reading_has_an_aware_time_and_fields() -> None:
    [reading] = idwell.inspect(str(DISCORD), "discord")
    assert (reading.kind, reading.id, reading.time) == ("discord", DISCORD, MADE)
    assert reading.unix_ns == 1_462_015_105_796_000_000
    assert reading.fields == {"worker": 1, "process": 0, "sequence": 7}
    assert {pickle.loads(pickle.dumps(reading))} == {reading}
    assert idwell.inspect(DISCORD, near=MADE)[0].kind == "discord"


def test_a_text_that_is_no_id_raises_only_with_a_kind() -> None:
    assert idwell.inspect("no id") == []
    with pytest.raises(idwell.InvalidId):
        idwell.inspect("no id", "uuid")


@pytest.mark.parametrize("value", [float(DISCORD), b"123456789012", None])
def test_a_float_bytes_or_none_is_not_read(value: object) -> None:
    with pytest.raises(TypeError):
        idwell.inspect(value)


def test_a_time_past_datetimes_years_is_kept_in_nanoseconds() -> None:
    [reading] = idwell.inspect("ffffffff-ffff-7000-8000-000000000000")
    assert (reading.time, reading.unix_ns) == (None, (2**48 - 1) * 10**6)


def test_bounds_hold_just_the_period() -> None:
    start, tick = datetime(2025, 5, 25, 15, tzinfo=timezone.utc), timedelta(milliseconds=1)
    end = start + timedelta(days=1)
    low, high = idwell.bounds("uuid7", date(2025, 5, 26), tz="Asia/Seoul")
    assert idwell.bounds("uuid7", start, end) == (low, high)
    inside = [low <= idwell.uuid7(at=at) < high for at in (start - tick, start, end - tick, end)]
    assert inside == [False, True, True, False]


def test_bounds_are_of_the_kinds_own_type() -> None:
    assert idwell.bounds("objectid", "2025-05-26")[0] == idwell.ObjectId("6833af00" + "0" * 16)
    assert idwell.bounds("typeid", "2025-05-26", prefix="user")[1].prefix == "user"
    assert idwell.bounds(idwell.Layout("discord"), MADE, "9000-01-01") == (DISCORD >> 22 << 22, None)


@pytest.mark.parametrize("text", ["discord", "time:42,worker:5,process:5,sequence:12,epoch=2015-01-01"])
def test_a_layout_describes_itself_and_decodes(text: str) -> None:
    layout = idwell.Layout(text)
    assert (layout.epoch, layout.tick_ns) == (datetime(2015, 1, 1, tzinfo=timezone.utc), 10**6)
    assert layout.ends.year == 2084
    assert layout.segments == [("time", 42), ("worker", 5), ("process", 5), ("sequence", 12)]
    assert layout.decode(DISCORD).time == MADE
    twin = pickle.loads(pickle.dumps(layout))
    assert {twin, eval(repr(layout))} == {layout}
    assert twin.decode(DISCORD) == layout.decode(DISCORD)


def test_a_kind_that_is_only_read_has_text_for_its_ids() -> None:
    [reading] = idwell.inspect("3lq2xj2q62k2r")
    assert (reading.kind, reading.id, reading.fields) == ("tid", "3lq2xj2q62k2r", {"clock_id": 23})
    assert idwell.inspect("cZUBJf2azzGNZ4yXWWmcFN", "shortuuid")[0].fields["clock_seq"] == 0x33C8
    low, high = idwell.bounds("tid", "2025-05-26")
    assert str(low) <= "3lq2xj2q62k2r" < str(high)
