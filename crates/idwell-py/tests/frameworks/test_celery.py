"""A real prefork worker, on a broker in files."""

import subprocess
import sys
import time
from pathlib import Path

import pytest

import idwell

from . import page

CHILDREN = 10
TASKS = 60

WORKER = f"""
import os
from celery import signals
from shop.ids import order_id
from shop.tasks import app, take_order

folders = dict.fromkeys(["data_folder_in", "data_folder_out", "control_folder"], "broker")
app.conf.update(
    broker_url="filesystem://",
    broker_transport_options={{**folders, "polling_interval": 0.05}},
    worker_prefetch_multiplier=0,
    worker_enable_remote_control=False,
)

def note(name, *words):
    with open(name, "a") as file:
        file.write(" ".join(map(str, words)) + "\\n")

@signals.task_postrun.connect
def note_outcome(state, retval, **_):
    note("outcomes", state, os.getpid(), retval)

@signals.worker_process_shutdown.connect
def take_a_last_id(**_):
    note("last", order_id())

for _ in range({TASKS}):
    take_order.delay()
app.worker_main(["worker", "--pool=prefork", "--concurrency={CHILDREN}", "--max-tasks-per-child=1"])
"""


def lines(name: str) -> list[str]:
    return Path(name).read_text().splitlines() if Path(name).exists() else []


@pytest.mark.usefixtures("shop")
def test_recycled_children_give_their_slots_back(store: idwell.Connection) -> None:
    # No slot is spare, and none frees by itself within the test.
    store.create("orders", "twitter", node_range=(0, CHILDREN - 1), window=3600)
    page.write("shop/tasks.py")
    Path("broker").mkdir()
    with Path("log").open("w") as log:
        worker = subprocess.Popen([sys.executable, "-c", WORKER], stdout=log, stderr=log)
    try:
        deadline = time.monotonic() + 100
        while len(lines("outcomes")) < TASKS and worker.poll() is None and time.monotonic() < deadline:
            time.sleep(0.05)
        worker.terminate()
        worker.wait(60)
    finally:
        worker.kill()
        worker.wait()

    outcomes = [line.split(maxsplit=2) for line in lines("outcomes")]
    assert [state for state, _, _ in outcomes] == ["SUCCESS"] * TASKS, Path("log").read_text()
    assert len({pid for _, pid, _ in outcomes}) == len({id for _, _, id in outcomes}) == TASKS
    assert len(set(lines("last"))) >= TASKS
    with store.open("orders", slots=CHILDREN, wait=0) as all_slots:
        assert all_slots.generate() > 2**53
