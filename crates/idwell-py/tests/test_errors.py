"""The exceptions, and odd arguments."""

import pickle
import uuid
from collections.abc import Callable
from datetime import datetime, timedelta, timezone
from pathlib import Path

import pytest

import idwell

ODD = [
    *(None, True, 0, -1, 2**31, 2**63 - 1, 2**64 - 1, 2**200, 0.5, 1e18, 1e300, float("nan"), float("inf")),
    *("", " ", "\0", "\ud800", "é" * 13, "9" * 5000, "time:0", "pool:", "ticket", "uuid4", "snowflake", "nanoid"),
    *("-009999-01-01T00:00:00Z", b"", b"\xff" * 12, b"\xff" * 20, [], (5, 1), (0, 2**62), {"worker": -1}, {1: 1}),
    *(object(), uuid.UUID(int=2**128 - 1), timedelta.max, timedelta.min, datetime.max.date(), datetime.min),
    datetime.min.replace(tzinfo=timezone.max),
    datetime.max.replace(tzinfo=timezone.min),
]


@pytest.mark.parametrize(
    ("error", "built_in", "call"),
    [
        (idwell.InvalidId, ValueError, lambda _: idwell.Ulid("x")),
        (idwell.InvalidArgument, ValueError, lambda _: idwell.uuid1(node=2**48)),
        (idwell.NotFound, LookupError, lambda store: store.open("absent")),
        (idwell.Conflict, ValueError, lambda store: [store.create("a", kind) for kind in ("twitter", "ticket")]),
        (idwell.Exhausted, idwell.Unavailable, lambda _: [idwell.uuid2("org", 7) for _ in range(200)]),
        (idwell.ClockError, RuntimeError, lambda store: store.open("time:41,node:10,sequence:12,epoch=9000-01-01")),
        (idwell.StoreError, OSError, lambda _: idwell.connect(f"sqlite:{Path.cwd()}").create("a", "ticket")),
    ],
)
def test_an_error_is_under_the_built_in_that_fits_and_pickles(
    store: idwell.Connection, error: type[idwell.Error], built_in: type[Exception], call: Callable[..., object]
) -> None:
    with pytest.raises(built_in) as caught:
        call(store)
    assert isinstance(caught.value, idwell.Error)
    twin = pickle.loads(pickle.dumps(caught.value))
    assert (type(twin), str(twin), twin.retry_after) == (error, str(caught.value), caught.value.retry_after)
    assert " " in str(twin)


def test_a_password_is_not_shown() -> None:
    assert "sesame" not in repr(idwell.connect("postgres://ids:sesame@127.0.0.1/ids"))
    with pytest.raises(idwell.InvalidArgument) as caught:
        idwell.connect("postgres://ids:sesame@127.0.0.1/ids?colour=red")
    assert "sesame" not in str(caught.value)


def test_no_odd_argument_panics(store: idwell.Connection) -> None:
    def vary(function: Callable[..., object], *usual: object, keywords: str = "") -> None:
        cases = [((*usual[:place], odd, *usual[place + 1 :]), {}) for place in range(len(usual)) for odd in ODD]
        cases += [(usual, {keyword: odd}) for keyword in keywords.split() for odd in ODD]
        for arguments, options in cases:
            # A panic is none of these.
            try:
                function(*arguments, **options)
            except (idwell.Error, TypeError, ValueError) as error:
                faults.add(type(error))

    faults: set[type[Exception]] = set()
    for make in (idwell.uuid7, idwell.objectid, idwell.ulid, idwell.ksuid, idwell.xid):
        vary(make, keywords="at")
    for parse in (idwell.ObjectId, idwell.Ulid, idwell.Ksuid, idwell.Xid, idwell.TypeId, idwell.Layout, idwell.connect):
        vary(parse, "")
    for make in (idwell.uuid1, idwell.uuid6):
        vary(make, 1, 1, keywords="at")
    for make in (idwell.uuid3, idwell.uuid5):
        vary(make, uuid.NAMESPACE_DNS, "a")
    vary(idwell.uuid2, "group", 1, None, keywords="at")
    vary(idwell.uuid8, 1, 1, 1)
    vary(idwell.typeid, "user", keywords="at")
    vary(idwell.inspect, 175928847299117063, None, keywords="near")
    vary(idwell.Layout("twitter").decode, 1)
    for kind in ("twitter", "typeid", "uuid6", "ksuid"):
        vary(idwell.bounds, kind, "2025-01-01", None, keywords="tz prefix")
    vary(store.create, "orders", "twitter", keywords="past node_range window max_drift independent strict")
    vary(store.open, "orders", keywords="fields wait spread slots block")
    with store.open("orders") as generator:
        vary(generator.batch, 1)
    vary(store.advance, "orders", keywords="past skip")
    assert faults >= {TypeError, idwell.InvalidId, idwell.InvalidArgument, idwell.NotFound}
