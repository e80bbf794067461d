"""The code of docs/python.md, the stubs and the benchmark."""

import re
import runpy
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import pytest

import idwell

PACKAGE = Path(__file__).parents[1]
BLOCKS = re.findall(r"^```python\n(.*?)^```", (PACKAGE / "../../docs/python.md").read_text(), re.MULTILINE | re.DOTALL)
FILES = {block.split()[1]: block for block in BLOCKS if block.startswith("# shop/")}
EXAMPLES = [block for block in BLOCKS if block not in FILES.values()]


@pytest.fixture
def shop(store: idwell.Connection) -> None:
    assert set(FILES) == {"shop/ids.py", "shop/models.py", "shop/tables.py"}
    store.create("orders", "twitter")
    Path("shop").mkdir()
    for name, source in {"shop/__init__.py": "", **FILES}.items():
        Path(name).write_text(source)


@pytest.mark.parametrize("source", EXAMPLES, ids=range(len(EXAMPLES)))
def test_an_example_runs_and_its_claims_hold(python: Callable[..., str], source: str) -> None:
    assert "assert " in source
    python(source)


@pytest.mark.usefixtures("shop")
def test_django_migrates_and_fills_both_keys(python: Callable[..., str]) -> None:
    source = """
        import django, idwell
        from django.conf import settings
        from django.core.management import call_command

        database = {"ENGINE": "django.db.backends.sqlite3", "NAME": "shop.db"}
        settings.configure(INSTALLED_APPS=["shop"], DATABASES={"default": database})
        django.setup()
        call_command("makemigrations", "shop")
        call_command("migrate")
        from shop.models import Customer, Order

        for model in (Customer, Order):
            made = [model.objects.create().id for _ in range(3)]
            assert list(model.objects.order_by("id").values_list("id", flat=True))[-3:] == made
        assert Customer.objects.first().id.version == 7 and Order.objects.first().id > 2**53
    """
    assert "Applying shop.0001_initial... OK" in python(source)
    migration = Path("shop/migrations/0001_initial.py").read_text()
    assert "default=idwell.uuid7," in migration
    assert "default=shop.ids.order_id," in migration
    assert "No changes detected" in python(source)


@pytest.mark.usefixtures("shop")
def test_sqlalchemy_fills_both_keys(python: Callable[..., str]) -> None:
    source = """
        from sqlalchemy import create_engine, select
        from sqlalchemy.orm import Session
        from shop.tables import Base, Customer, Order

        engine = create_engine("sqlite://")
        Base.metadata.create_all(engine)
        with Session(engine) as session:
            session.add_all([Customer(), Customer(), Order(), Order()])
            session.commit()
            print([id.version for id in session.scalars(select(Customer.id))])
            print([id > 2**53 for id in session.scalars(select(Order.id))])
    """
    assert python(source) == "[7, 7]\n[True, True]\n"


def test_the_stubs_match_the_module() -> None:
    assert Path(idwell.__file__).with_name("py.typed").exists()
    done = subprocess.run(
        [sys.executable, "-m", "mypy.stubtest", "idwell"], capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stdout + done.stderr


def test_the_benchmark_prints_a_row_for_each_peer(capsys: pytest.CaptureFixture[str]) -> None:
    runpy.run_path(str(PACKAGE / "bench.py"))["main"](calls=10)
    assert capsys.readouterr().out.count("\n| `") == 5
