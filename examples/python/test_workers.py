"""The example, on a scratch store."""

import subprocess
import sys
from pathlib import Path


def test_workers_and_reruns_take_distinct_orders(tmp_path: Path) -> None:
    command = [sys.executable, str(Path(__file__).with_name("workers.py"))]
    environment = {"IDWELL_STORE": f"sqlite:{tmp_path}/ids.db"}
    output = "".join(subprocess.check_output(command, env=environment, text=True, timeout=120) for _ in range(2))
    orders = [int(line.split()[0]) for line in output.splitlines()]
    assert len(orders) == len(set(orders)) == 12
