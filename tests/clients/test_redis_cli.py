"""redis-cli, given only a port, and perhaps a token and a protocol version."""

import os
import subprocess
from uuid import UUID

import pytest
from conftest import Server

pytestmark = pytest.mark.parametrize("flags", [[], ["-3"]], ids=["default", "resp3"])


def cli(server: Server, *words: str, script: str = "") -> list[str]:
    """The lines printed, messages included."""
    env = {"PATH": os.environ["PATH"]} | ({"REDISCLI_AUTH": server.token} if server.token else {})
    command = ["redis-cli", "-p", str(server.port), *words]
    done = subprocess.run(command, input=script, env=env, capture_output=True, text=True, check=False, timeout=60)
    return (done.stderr + done.stdout).splitlines()


def test_get_prints_an_id_and_nothing_else(server: Server, flags: list[str]) -> None:
    [text] = cli(server, *flags, "GET", "uuid7")
    assert UUID(text).version == 7


def test_ids_prints_one_a_line(server: Server, flags: list[str]) -> None:
    ids = [int(line) for line in cli(server, *flags, "IDS", "snowflake", "5000")]
    assert len(ids) == 5000
    assert ids == sorted(set(ids))


def test_a_script_counts_tickets(server: Server, flags: list[str]) -> None:
    first, second = cli(server, *flags, script="incr pool:invoices\nINCRBY pool:invoices 1\n")
    assert int(second) == int(first) + 1


def test_pipe_mode_gets_every_reply(server: Server, flags: list[str]) -> None:
    lines = cli(server, *flags, "--pipe", script="GET snowflake\r\n" * 10_000)
    assert lines[-1] == "errors: 0, replies: 10000"


def test_incr_of_a_large_id_names_the_remedy(server: Server, flags: list[str]) -> None:
    assert "use GET" in cli(server, *flags, "INCR", "snowflake")[0]


@pytest.mark.parametrize(("token", "code"), [(None, "NOAUTH"), ("wrong", "WRONGPASS")])
def test_no_id_is_given_without_the_token(guarded: Server, flags: list[str], token: str | None, code: str) -> None:
    lines = cli(Server(guarded.port, token), *flags, "GET", "uuid7")
    assert code in lines[0]
    assert all("NOAUTH" in line or "WRONGPASS" in line for line in lines if line)
