"""Times the package beside its peers, and prints a Markdown table. `scripts/bench python` runs it."""

import platform
import random
import statistics
import timeit
import uuid
from collections.abc import Callable, Sequence
from datetime import datetime, timezone
from importlib.metadata import version

import bson
import numpy as np
import pandas as pd  # type: ignore[import-untyped]
import polars as pl
import pyarrow as pa  # type: ignore[import-untyped]
import uuid_utils.compat

import idwell

TURNS = 21
CALLS = 50_000
ROWS = 1_000_000
LOOP_TURNS = 5
TWITTER_EPOCH_MS = 1288834974657

Maker = Callable[[], object]
CASES: list[tuple[str, Maker, dict[str, Maker]]] = [
    ("uuid4", idwell.uuid4, {"uuid_utils.compat.uuid4": uuid_utils.compat.uuid4, "uuid.uuid4": uuid.uuid4}),
    ("uuid7", idwell.uuid7, {"uuid_utils.compat.uuid7": uuid_utils.compat.uuid7, "uuid.uuid4": uuid.uuid4}),
    ("objectid", idwell.objectid, {"bson.ObjectId": bson.ObjectId}),
]


def medians(makers: Sequence[Maker], calls: int, count: int = TURNS) -> list[float]:
    """Nanoseconds a call. The makers take turns, so that a slow spell of the machine falls on all of them."""
    timers = [timeit.Timer(maker) for maker in makers]
    turns = [[timer.timeit(calls) / calls * 1e9 for timer in timers] for _ in range(1 + count)]
    return [statistics.median(times) for times in zip(*turns[1:], strict=True)]


def compare(columns: dict[str, object], kind: str, peer_name: str, peer: Maker, rows: int, turns: int) -> None:
    readers = [lambda column=column: idwell.times(column, kind) for column in columns.values()]
    *ours, theirs = (time / rows for time in medians([*readers, peer], 1, turns))
    for name, time in zip(columns, ours, strict=True):
        print(f"| `times`, {name} | {time:,.1f} | {peer_name} | {theirs:,.1f} | {theirs / time:.1f} |")


def read_columns(rows: int) -> None:
    ids = np.random.default_rng(1).integers(2**59, 2**61, rows)
    draws = random.Random(1)
    texts = [str(idwell.uuid7(at=datetime.fromtimestamp(draws.uniform(1e9, 2e9), timezone.utc))) for _ in range(rows)]

    def shift() -> object:
        return ((ids >> 22) + TWITTER_EPOCH_MS).view("datetime64[ms]")

    def loop() -> list[datetime]:
        return [datetime.fromtimestamp((uuid.UUID(text).int >> 80) / 1000, timezone.utc) for text in texts]

    assert (idwell.times(ids, "twitter") == shift()).all()
    assert idwell.times(pa.array(texts), "uuid7").to_pylist() == loop()
    print("\n| Column | idwell, ns a row | By hand | By hand, ns a row | Ratio |")
    print("|---|--:|---|--:|--:|")
    integers = {"NumPy integers": ids, "pandas integers": pd.Series(ids), "Polars integers": pl.Series(ids)}
    compare(integers, "twitter", "NumPy's shift and add", shift, rows, TURNS)
    uuids = {
        "Arrow UUID texts": pa.array(texts),
        "pandas UUID texts": pd.Series(texts),
        "Polars UUID texts": pl.Series(texts),
        "NumPy array of UUID `str` objects": np.array(texts, object),
    }
    compare(uuids, "uuid7", "a loop over `uuid.UUID`", loop, rows, LOOP_TURNS)
    libraries = ", ".join(f"{name} {version(name)}" for name in ("numpy", "pandas", "polars", "pyarrow"))
    print(f"\n{libraries}. {rows:,} rows; the median of {TURNS} turns for integers, and of {LOOP_TURNS} for texts.")


def main(calls: int = CALLS, rows: int = ROWS) -> None:
    print("| Call | idwell, ns | Peer | Peer, ns | Ratio |")
    print("|---|--:|---|--:|--:|")
    for name, maker, peers in CASES:
        ours, *theirs = medians([maker, *peers.values()], calls)
        for peer, time in zip(peers, theirs, strict=True):
            print(f"| `{name}()` | {ours:,.0f} | `{peer}()` | {time:,.0f} | {time / ours:.1f} |")
    print(
        f"\n{platform.python_implementation()} {platform.python_version()}, `uuid_utils` {version('uuid_utils')},"
        f" PyMongo {version('pymongo')}. Each figure is the median of {TURNS} turns of {calls:,} calls."
    )
    read_columns(rows)


if __name__ == "__main__":
    main()
