"""Scratch servers for the stock clients to talk to."""

import json
import os
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

import pytest

BINARY = os.environ.get("IDWELL_BIN") or Path(__file__).parents[2] / "target/debug/idwell"


@dataclass(frozen=True)
class Server:
    port: int
    token: str | None


def serve(home: Path, token: str | None) -> Iterator[Server]:
    """Runs a server with the ticket pool `invoices`. None of the user's own settings reach it."""
    env = {"HOME": str(home)}
    subprocess.run([BINARY, "pool", "create", "invoices", "ticket"], env=env, check=True)
    command = [BINARY, "serve", "--http", "127.0.0.1:0", "--resp", "127.0.0.1:0"]
    if token:
        (home / "token").write_text(f"{token}\n")
        command += ["--token-file", home / "token"]
    with subprocess.Popen(command, env=env, stderr=subprocess.PIPE, text=True) as process:
        try:
            log = ""
            for line in process.stderr:
                log += line
                if '"redis://' in line:
                    break
            else:
                pytest.fail(f"the server did not start:\n{log}")
            yield Server(urlsplit(json.loads(line)["url"]).port, token)
        finally:
            process.terminate()
            process.communicate()
    assert process.returncode == 0


@pytest.fixture(scope="session")
def unguarded(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Server]:
    yield from serve(tmp_path_factory.mktemp("home"), None)


@pytest.fixture(scope="session")
def guarded(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Server]:
    yield from serve(tmp_path_factory.mktemp("home"), "open-sesame")


@pytest.fixture(params=["unguarded", "guarded"])
def server(request: pytest.FixtureRequest) -> Server:
    return request.getfixturevalue(request.param)
