"""Running the command on a file."""

import os
import subprocess
from collections.abc import Callable
from pathlib import Path

import pytest

BINARY = os.environ.get("IDWELL_BIN") or Path(__file__).parents[2] / "target/debug/idwell"


@pytest.fixture
def idwell(tmp_path: Path) -> Callable[..., subprocess.CompletedProcess[bytes]]:
    def run(*arguments: object, feed: bytes = b"", status: int | None = 0) -> subprocess.CompletedProcess[bytes]:
        command = [BINARY, *map(str, arguments)]
        done = subprocess.run(command, input=feed, capture_output=True, env={"HOME": str(tmp_path)}, check=False)
        assert b"panicked" not in done.stderr
        assert status in (None, done.returncode), done.stderr
        return done

    return run
