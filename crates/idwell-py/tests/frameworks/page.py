"""The code of docs/python-frameworks.md."""

import re
from pathlib import Path

_TEXT = (Path(__file__).parents[4] / "docs/python-frameworks.md").read_text(encoding="utf-8")
_BLOCKS = re.findall(r"^```python\n(.*?)^```", _TEXT, re.MULTILINE | re.DOTALL)
FILES = {block.split()[1]: block for block in _BLOCKS if block.startswith("# shop/")}
EXAMPLES = [block for block in _BLOCKS if block not in FILES.values()]


def write(*names: str) -> None:
    """Puts some of the page's files in the current folder."""
    for name in names:
        Path(name).write_text(FILES[name], encoding="utf-8")
