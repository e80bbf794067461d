"""What the page says of the whole package, and its examples."""

from collections.abc import Callable
from pathlib import Path

import pytest

from . import page


@pytest.mark.parametrize("source", page.EXAMPLES, ids=range(len(page.EXAMPLES)))
def test_an_example_runs_and_its_claims_hold(python: Callable[..., str], source: str) -> None:
    assert "assert " in source
    python(source)


def test_each_file_of_the_page_is_used_by_some_test() -> None:
    tests = "".join(path.read_text() for path in Path(__file__).parent.glob("*.py"))
    assert page.FILES
    assert [name for name in page.FILES if f'"{name}"' not in tests] == []


@pytest.mark.parametrize("framework", [None, "django", "pydantic", "sqlalchemy"])
def test_only_the_framework_that_is_used_is_imported(python: Callable[..., str], framework: str | None) -> None:
    source = f"""
        import sys, idwell, idwell.{framework or "public"}

        idwell.connect("local").open("twitter").generate()
        print(*sys.modules.keys() & {{"billiard", "celery", "django", "pydantic", "rest_framework", "sqlalchemy"}})
    """
    assert python(source).strip() == (framework or "")
