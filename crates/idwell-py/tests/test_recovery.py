"""Checking and advancing pools whose store was restored."""

import logging
import shutil
from collections.abc import Callable

import pytest

import idwell


@pytest.fixture
def file_store() -> idwell.Connection:
    store = idwell.connect("sqlite:ids.db")
    store.create("invoices", "ticket")
    store.create("orders", "twitter")
    return store


def test_a_check_uses_up_nothing(file_store: idwell.Connection) -> None:
    assert file_store.check_all() == [idwell.PoolCheck(name, None, None, None) for name in ("invoices", "orders")]
    assert file_store.open("invoices").generate() == 1
    assert isinstance(file_store.check("absent").error, idwell.NotFound)


def test_a_loss_stops_the_pool_until_all_are_advanced(file_store: idwell.Connection) -> None:
    shutil.copy("ids.db", "backup")
    with file_store.open("invoices", block=1) as invoices:
        assert invoices.batch(3) == [1, 2, 3]
        shutil.copy("backup", "ids.db")
        with pytest.raises(idwell.StoreError, match="went backwards"):
            invoices.generate()
    assert "pool advance invoices --skip" in str(idwell.connect("sqlite:ids.db").check("invoices").error)

    with pytest.raises(idwell.InvalidArgument, match="skip"):
        file_store.advance_all()
    assert file_store.check("orders").error is None
    file_store.advance_all(skip=100)
    assert file_store.open("invoices").generate() == 104
    pause = file_store.check("orders").error
    assert pause is not None
    assert "was advanced" in str(pause)
    assert pause.retry_after is not None
    assert 0 < pause.retry_after < 51


def test_an_advance_skips_and_logs_when_it_changed_nothing(
    file_store: idwell.Connection, caplog: pytest.LogCaptureFixture
) -> None:
    caplog.set_level(logging.INFO, "idwell")
    file_store.advance("invoices", skip=10)
    file_store.advance("invoices", past=5)
    assert [message.split()[0] for message in caplog.messages] == ["advanced", "nothing"]
    assert file_store.open("invoices").generate() == 11


def test_strict_is_a_setting_of_ticket_pools(file_store: idwell.Connection, caplog: pytest.LogCaptureFixture) -> None:
    assert file_store.create("receipts", "ticket", strict=True)
    assert "no failover" in caplog.text
    with pytest.raises(idwell.Conflict, match="strict"):
        file_store.create("receipts", "ticket")
    with pytest.raises(idwell.InvalidArgument, match="ticket"):
        file_store.create("posts", "discord", strict=True)


def test_the_first_check_after_a_fork_tells_the_truth(python: Callable[..., str]) -> None:
    program = """
        import os, idwell

        store = idwell.connect("local")
        store.create("roomy", "twitter")
        store.create("full", "discord", node_range=(0, 0), window=3600)
        generators = [store.open("roomy"), store.open("full")]
        if os.fork() == 0:
            for generator in generators:
                try:
                    print(generator.check(), flush=True)
                except idwell.Error as error:
                    print(type(error).__name__, flush=True)
            os._exit(0)
        os.wait()
    """
    assert python(program).split() == ["None", "Busy"]
