"""A client's IDs mean what `idwell inspect` says they mean."""

import time
from collections import defaultdict
from typing import NamedTuple

from harness.client import Client
from harness.lab import Lab


class Case(NamedTuple):
    kind: str
    tick_ms: int
    count: int
    pinned: dict[str, int] | None = None


# Where it is cheap, the count is more than one tick holds.
CASES = {
    "twitter": Case("twitter", 1, 5000),
    "sonyflake": Case("sonyflake", 10, 600),
    "instagram": Case("instagram", 1, 1100, {"shard": 1341}),
    "coarse": Case("time:31,worker:4,sequence:28,epoch=2025-01-01,tick=10s", 10_000, 100),
    "fine": Case("time:54,worker:4,sequence:5,epoch=2025-01-01,tick=1us", 1, 100),
    "one-bit": Case("time:41,worker:10,sequence:1,epoch=2025-01-01", 1, 100),
    "before-1970": Case("time:43,worker:10,sequence:10,epoch=1950-01-01", 1, 100),
}


def test_ids_agree_with_inspect(lab: Lab, language: str) -> None:
    client = lab.client(language, serve_all(lab))
    for pool, case in CASES.items():
        check(lab, client, pool, case)


def serve_all(lab: Lab) -> str:
    for pool, case in CASES.items():
        lab.store.create(pool, case.kind, window="10m")
    return lab.server().url


def check(lab: Lab, client: Client, pool: str, case: Case) -> None:
    pinned = case.pinned or {}
    client.open(f"pool:{pool}", **pinned)
    earliest_ms = time.time_ns() // 10**6 - case.tick_ms
    ids = client.take(case.count)
    latest_ms = time.time_ns() // 10**6 + case.tick_ms
    [slot] = lab.store.held_slots(pool)
    readings = lab.store.inspect(pool, ids)

    sequences = defaultdict(list)
    for reading in readings:
        fields = reading["fields"]
        sequences[reading["unix_ns"]].append(int(fields.pop("sequence")))
        assert fields == slot["fields"], pool
        assert {name: int(fields[name]) for name in pinned} == pinned
        assert earliest_ms <= int(reading["unix_ns"]) // 10**6 <= latest_ms, pool
    for in_one_tick in sequences.values():
        assert in_one_tick == list(range(len(in_one_tick))), pool
    for index in (0, -1):
        assert client.unix_ms_of(ids[index]) == int(readings[index]["unix_ns"]) // 10**6, pool
    client.fails_with("invalid_argument", lambda: client.unix_ms_of(-1))
    client.close()
