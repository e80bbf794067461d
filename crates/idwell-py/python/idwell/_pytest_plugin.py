"""The fixture `idwell_fake`. Pytest loads this by itself, and it acts only on tests that ask for the fixture."""

# Every run of pytest loads this, and those before version 7 lack the types that it names.
from __future__ import annotations

from collections.abc import Iterator

import pytest

from idwell.testing import fake


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "idwell(seed=0, pools=None): the arguments of the fixture idwell_fake")


@pytest.fixture
def idwell_fake(request: pytest.FixtureRequest) -> Iterator[None]:
    """Runs the test inside `idwell.testing.fake`, with the arguments of the nearest `idwell` mark."""
    mark = request.node.get_closest_marker("idwell")
    with fake(*mark.args, **mark.kwargs) if mark else fake():
        yield
