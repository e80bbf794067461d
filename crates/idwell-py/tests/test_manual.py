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


@pytest.mark.parametrize("source", BLOCKS, ids=range(len(BLOCKS)))
def test_an_example_runs_and_its_claims_hold(python: Callable[..., str], source: str) -> None:
    assert "assert " in source
    if "def test_" not in source:
        python(source)
        return
    Path("test_example.py").write_text(source)
    assert " passed" in python("import pytest; raise SystemExit(pytest.main(['-q', 'test_example.py']))")


def test_the_stubs_match_the_module() -> None:
    assert Path(idwell.__file__).with_name("py.typed").exists()
    done = subprocess.run(
        [sys.executable, "-m", "mypy.stubtest", "idwell._native"], capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stdout + done.stderr


def test_the_benchmark_prints_a_row_for_each_peer(capsys: pytest.CaptureFixture[str]) -> None:
    runpy.run_path(str(PACKAGE / "bench.py"))["main"](calls=10, rows=100)
    assert capsys.readouterr().out.count("\n| `") == 12
