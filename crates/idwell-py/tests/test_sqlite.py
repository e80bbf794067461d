"""A store's file that Python's own SQLite uses too. The two libraries do not see each other's locks."""

import sqlite3
from contextlib import closing

import pytest

import idwell

STORE = "sqlite:ids.db"


def execute(script: str) -> None:
    with closing(sqlite3.connect("ids.db")) as database:
        database.executescript(script)


@pytest.mark.parametrize("journal", ["delete", "wal"])
def test_a_file_with_an_applications_tables_issues_nothing_and_loses_nothing(journal: str) -> None:
    idwell.connect(STORE).create("invoices", "ticket")
    with closing(sqlite3.connect("ids.db", isolation_level=None)) as application:
        application.executescript(f"PRAGMA journal_mode = {journal}; CREATE TABLE orders (id)")
        records = application.execute("SELECT * FROM idwell").fetchall()
        application.executescript("BEGIN; INSERT INTO orders VALUES (7)")
        with pytest.raises(idwell.StoreError, match=r"(?s)an application's tables.*idwell pool move"):
            idwell.pool("invoices", store=STORE, wait=3600)()
        application.execute("COMMIT")
        assert application.execute("SELECT * FROM orders").fetchall() == [(7,)]
        assert application.execute("SELECT * FROM idwell").fetchall() == records


def test_an_open_generator_reserves_no_more_while_the_tables_are_there() -> None:
    store = idwell.connect(STORE)
    store.create("invoices", "ticket")
    with store.open("invoices", block=1) as invoices:
        assert invoices.generate() == 1
        execute("CREATE TABLE orders (id)")
        with pytest.raises(idwell.StoreError, match="an application's tables"):
            invoices.generate()
        execute("DROP TABLE orders")
        assert invoices.generate() == 2


def test_sqlites_statistics_and_a_backup_tools_tables_are_no_applications() -> None:
    idwell.connect(STORE).create("invoices", "ticket")
    execute("CREATE TABLE _litestream_seq (id, seq); CREATE TABLE _litestream_lock (id); ANALYZE")
    assert idwell.pool("invoices", store=STORE)() == 1
