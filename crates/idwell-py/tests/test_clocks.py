"""A clock that reads a time which a kind cannot hold."""

import subprocess
import sys

import pytest

PROGRAM = """
import idwell

for name in "uuid1 uuid4 uuid6 uuid7 objectid ulid ksuid xid typeid".split():
    try:
        getattr(idwell, name)()
    except idwell.ClockError as error:
        assert str(error).startswith(f"{name} cannot hold"), error
        print(name)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="it needs libfaketime")
@pytest.mark.parametrize(
    ("year", "refused"),
    [
        (1969, "uuid7 objectid ulid ksuid xid typeid"),
        (2013, "ksuid"),
        (2106, ""),
        (2107, "objectid xid"),
        (2151, "objectid ksuid xid"),
    ],
)
def test_only_the_kinds_that_cannot_hold_the_time_are_refused(year: int, refused: str) -> None:
    command = ["faketime", "--exclude-monotonic", "-f", f"@{year}-01-01 00:00:00", sys.executable, "-c", PROGRAM]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120, check=False)
    assert (done.stderr, done.stdout.split()) == ("", refused.split())
