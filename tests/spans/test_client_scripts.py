"""Each client's example, run from the checkout and from an installed package."""

import os

from harness.lab import Lab
from harness.scope import ROOT

TOKEN = "open-sesame"


def test_scripts_client_prints_ids_or_one_line_of_error(lab: Lab, language: str) -> None:
    lab.await_build(language)
    lab.store.create("orders", "twitter", window="10m")
    lab.store.create("invoices", "ticket", past="999")
    script = [ROOT / "scripts/client", language, f"{lab.dead_url()},{lab.server(token=TOKEN).url}"]
    options = {"cwd": lab.folder, "env": os.environ | {"IDWELL_TOKEN": TOKEN}}

    ids = lab.ledger.record_run("orders", language, lab.run([*script, "orders", 5000], **options).stdout)
    assert len(ids) == 5000
    # Another slot stays held if a busy machine made the client give up on a claim.
    [reading] = lab.store.inspect("orders", ids[-1:])
    worker = reading["fields"]["worker"]
    lab.until("its slot is free", lambda: all(s["fields"]["worker"] != worker for s in lab.store.held_slots("orders")))

    tickets = lab.ledger.record_run("invoices", language, lab.run([*script, "invoices", 100], **options).stdout)
    assert len(tickets) == 100
    assert tickets[0] >= 1000

    failed = lab.run([*script[:2], lab.server().url, "odrers", 1], check=False, **options)
    assert failed.returncode != 0
    assert failed.stdout == ""
    [line] = failed.stderr.splitlines()
    assert "odrers" in line


def test_the_installed_package_runs_the_example(lab: Lab, language: str) -> None:
    lab.await_build(language)
    lab.store.create("orders", "twitter")
    command = [ROOT / "scripts/clients" / language, "installed", lab.server().url, "orders", 100]

    ids = lab.ledger.record_run("orders", language, lab.run(command, cwd=lab.folder).stdout)
    assert len(ids) == 100
    assert len({reading["fields"]["worker"] for reading in lab.store.inspect("orders", ids)}) == 1
