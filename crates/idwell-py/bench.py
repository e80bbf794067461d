"""Times the package beside its peers, and prints a Markdown table. `scripts/bench python` runs it."""

import platform
import statistics
import timeit
import uuid
from collections.abc import Callable, Sequence
from importlib.metadata import version

import bson
import uuid_utils.compat

import idwell

TURNS = 21
CALLS = 50_000

Maker = Callable[[], object]
CASES: list[tuple[str, Maker, dict[str, Maker]]] = [
    ("uuid4", idwell.uuid4, {"uuid_utils.compat.uuid4": uuid_utils.compat.uuid4, "uuid.uuid4": uuid.uuid4}),
    ("uuid7", idwell.uuid7, {"uuid_utils.compat.uuid7": uuid_utils.compat.uuid7, "uuid.uuid4": uuid.uuid4}),
    ("objectid", idwell.objectid, {"bson.ObjectId": bson.ObjectId}),
]


def medians(makers: Sequence[Maker], calls: int) -> list[float]:
    """Nanoseconds a call. The makers take turns, so that a slow spell of the machine falls on all of them."""
    timers = [timeit.Timer(maker) for maker in makers]
    turns = [[timer.timeit(calls) / calls * 1e9 for timer in timers] for _ in range(1 + TURNS)]
    return [statistics.median(times) for times in zip(*turns[1:], strict=True)]


def main(calls: int = CALLS) -> None:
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


if __name__ == "__main__":
    main()
