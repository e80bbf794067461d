"""No ID repeats among Java, Go, TypeScript and Rust, whatever goes wrong."""

import os

import pytest
from harness.fault_run import EXPECTED_CODES, FaultRun
from harness.lab import Lab

SEED = int(os.environ.get("IDWELL_FAULT_SEED", "1"))
SECONDS = float(os.environ.get("IDWELL_FAULT_SECONDS", "10"))


@pytest.mark.lengthy
@pytest.mark.parametrize(("store", "kind"), [("postgres", "snowflakes"), ("sqlite", "tickets")])
def test_no_fault_repeats_an_id(lab: Lab, store: str, kind: str) -> None:
    if store == "postgres":
        lab.use_postgres()
    run = FaultRun(lab, kind, SEED)
    try:
        run.run(SECONDS)
    finally:
        accounts = lab.ledger.accounts
        ids = sum(len(account.ids) for account in accounts)
        lab.notes.append(f"{kind} on {store}, seed {SEED}: {ids} IDs from {len(accounts)} generators")
        lab.notes += [f"{count:6} {event}" for event, count in sorted(run.tally.items())]
        # A repeat matters more than whatever else ended the run.
        lab.ledger.check()

    assert [event for event, count in run.tally.items() if count == 0] == []
    failures = [failure for client in lab.clients for failure in client.failures]
    assert [failure for failure in failures if failure.code not in EXPECTED_CODES] == []
