"""A scratch home for each test, and pools in it."""

import os
import subprocess
import sys
import textwrap
from collections.abc import Callable, Iterator
from pathlib import Path

import pytest

import idwell
from idwell import _shared


@pytest.fixture(autouse=True)
def home(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Iterator[None]:
    """None of the user's own settings or stores are reached."""
    for name in [name for name in os.environ if name.startswith(("PG", "XDG_", "IDWELL_", "GUNICORN_"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("IDWELL_STORE", "local")
    monkeypatch.chdir(tmp_path)
    yield
    # A lazy pool stays open for the process, and the next test has another store.
    for shared in _shared._all.values():
        shared.close()


@pytest.fixture
def store() -> idwell.Connection:
    return idwell.connect("local")


@pytest.fixture
def holder(store: idwell.Connection) -> Iterator[idwell.Generator]:
    """Holds the only slot of the pool `orders`."""
    store.create("orders", "twitter", node_range=(0, 0), window=3600)
    with store.open("orders") as generator:
        generator.generate()
        yield generator


@pytest.fixture
def free_slots(store: idwell.Connection) -> Callable[[], int]:
    """Creates `orders` with four slots that outlast any test unless they are given back, and counts the free ones."""
    store.create("orders", "twitter", node_range=(0, 3), window=3600)

    def count() -> int:
        held = []
        try:
            while True:
                held.append(store.open("orders", wait=0))
                try:
                    held[-1].check()
                except idwell.Busy:
                    return len(held) - 1
        finally:
            for generator in held:
                generator.close()

    return count


@pytest.fixture
def python() -> Callable[..., str]:
    """Runs a program in a new interpreter, which must end well and complain of nothing. Returns its output."""

    def run(source: str, *arguments: str) -> str:
        Path("program.py").write_text(textwrap.dedent(source))
        # From 3.12, Python warns of any fork in a process with threads.
        command = [sys.executable, "-W", "ignore:This process:DeprecationWarning", "program.py", *arguments]
        done = subprocess.run(command, capture_output=True, text=True, timeout=120, check=False)
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout

    return run
