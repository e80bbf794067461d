"""The idwell command on a scratch store."""

import json
import os
import subprocess
from pathlib import Path
from typing import Any

from harness.scope import ROOT, Scope

BINARY = Path(os.environ.get("IDWELL_BIN") or ROOT / "target/debug/idwell").absolute()


class Store:
    def __init__(self, scope: Scope, home: Path, url: str) -> None:
        self._scope = scope
        # None of the user's own settings reach the command.
        self.env = {"HOME": str(home), "IDWELL_STORE": url}

    def idwell(self, *arguments: object, feed: str = "", check: bool = True) -> subprocess.CompletedProcess[str]:
        # Linux shares the processor equally between sessions, so one for each command would starve the clients.
        return self._scope.run([BINARY, *arguments], feed, check, env=self.env, start_new_session=False)

    def create(self, pool: str, kind: str, **settings: str) -> None:
        flags = [f"--{name.replace('_', '-')}={value}" for name, value in settings.items()]
        self.idwell("pool", "create", pool, kind, *flags)

    def held_slots(self, pool: str) -> list[dict[str, Any]]:
        return json.loads(self.idwell("pool", "show", pool, "--json").stdout)["slots"]

    def inspect(self, pool: str, ids: list[int]) -> list[dict[str, Any]]:
        done = self.idwell("inspect", "--json", "--as", f"pool:{pool}", feed="".join(f"{id}\n" for id in ids))
        return [json.loads(line)["readings"][0] for line in done.stdout.splitlines()]
