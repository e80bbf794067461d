"""A clock that reads a time which a kind cannot hold."""

import os
import subprocess
import sys
from pathlib import Path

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
    # The faketime command refuses to start if a killed process with its PID has left a semaphore behind.
    library = next(Path("/usr").glob("lib*/**/faketime/libfaketimeMT.so.1"))
    clock = {"LD_PRELOAD": str(library), "FAKETIME": f"@{year}-01-01 00:00:00", "FAKETIME_DONT_FAKE_MONOTONIC": "1"}
    command = [sys.executable, "-c", PROGRAM]
    done = subprocess.run(command, env=os.environ | clock, capture_output=True, text=True, timeout=120, check=False)
    assert (done.stderr, done.stdout.split()) == ("", refused.split())
