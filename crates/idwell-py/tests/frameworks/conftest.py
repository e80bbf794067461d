"""The start of the page's project."""

from pathlib import Path

import pytest

from . import page
from .keys import SECRET


@pytest.fixture
def shop(monkeypatch: pytest.MonkeyPatch) -> None:
    """The package `shop` with its `ids` module and its secret, but no pools yet."""
    Path("shop").mkdir()
    Path("shop/__init__.py").touch()
    page.write("shop/ids.py")
    Path("ids.secret").touch(0o600)
    Path("ids.secret").write_text(f"{SECRET}\n")
    monkeypatch.setenv("SHOP_SECRET_FILE", "ids.secret")
