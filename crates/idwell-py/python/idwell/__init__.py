"""Unique IDs that do not repeat across threads, forks and clock steps."""

from idwell import public as public
from idwell import testing as testing
from idwell._check import PoolCheck
from idwell._columns import fields, times
from idwell._errors import (
    Busy,
    ClockError,
    Closed,
    Conflict,
    Error,
    Exhausted,
    InvalidArgument,
    InvalidId,
    NotFound,
    StoreError,
    Unavailable,
)
from idwell._generators import Generator, Series
from idwell._lazy import Pool, SeriesPool, pool, series
from idwell._native import VERSION as _VERSION
from idwell._native import (
    Ksuid,
    Layout,
    ObjectId,
    TypeId,
    Ulid,
    Xid,
    after_restore,
    bounds,
    inspect,
    ksuid,
    nanoid,
    objectid,
    typeid,
    ulid,
    uuid1,
    uuid2,
    uuid3,
    uuid4,
    uuid5,
    uuid6,
    uuid7,
    uuid8,
    xid,
)
from idwell._pools import Assignment, Connection, connect
from idwell._reading import Reading

__version__: str = _VERSION
__all__ = [
    "Assignment",
    "Busy",
    "ClockError",
    "Closed",
    "Conflict",
    "Connection",
    "Error",
    "Exhausted",
    "Generator",
    "InvalidArgument",
    "InvalidId",
    "Ksuid",
    "Layout",
    "NotFound",
    "ObjectId",
    "Pool",
    "PoolCheck",
    "Reading",
    "Series",
    "SeriesPool",
    "StoreError",
    "TypeId",
    "Ulid",
    "Unavailable",
    "Xid",
    "after_restore",
    "bounds",
    "connect",
    "fields",
    "inspect",
    "ksuid",
    "nanoid",
    "objectid",
    "pool",
    "series",
    "times",
    "typeid",
    "ulid",
    "uuid1",
    "uuid2",
    "uuid3",
    "uuid4",
    "uuid5",
    "uuid6",
    "uuid7",
    "uuid8",
    "xid",
]

# Pickles and Django's migrations keep a function's or class's module by name, so that must be the public one.
for _name in __all__:
    if globals()[_name].__module__ != __name__:
        globals()[_name].__module__ = __name__
