"""The Python package's names and signatures, from its source and the native module's stub."""

import ast
from collections.abc import Iterator
from pathlib import Path

FOLDER = Path("crates/idwell-py/python/idwell")
# How an object prints, when it is collected, and the bases that only serve its source are not promised.
UNPROMISED = {"__repr__", "__del__", "ABC", "Generic"}


def statements(module: str) -> list[ast.stmt]:
    stem = FOLDER / module.replace(".", "/")
    paths = (stem.with_suffix(".pyi"), stem.with_suffix(".py"), stem / "__init__.py")
    return ast.parse(next(path for path in paths if path.exists()).read_text("utf-8")).body


def definitions(module: str, name: str) -> Iterator[tuple[str, ast.stmt]]:
    """The statements that define `name`, each with its module. An overloaded function has several."""
    for node in statements(module):
        if isinstance(node, ast.ImportFrom) and (node.module or "").startswith("idwell."):
            for alias in node.names:
                if (alias.asname or alias.name) == name:
                    yield from definitions(node.module.removeprefix("idwell."), alias.name)
        elif name_of(node) == name:
            yield module, node


def name_of(node: ast.stmt) -> str:
    match node:
        case ast.AnnAssign(target=ast.Name(id=name)) | ast.Assign(targets=[ast.Name(id=name)]):
            return name
    return getattr(node, "name", "")


def surface() -> Iterator[str]:
    yield from exports("__init__", "idwell", "__version__")
    for path in FOLDER.rglob("*.py"):
        parts = [part for part in path.relative_to(FOLDER).with_suffix("").parts if part != "__init__"]
        if parts and not any(part.startswith("_") for part in parts):
            yield from exports(".".join(parts), ".".join(["idwell", *parts]))


def exports(module: str, path: str, *others: str) -> Iterator[str]:
    """What a public module lists in its `__all__`, and `others`."""
    [(_, exported)] = definitions(module, "__all__")
    for name in [*ast.literal_eval(exported.value), *others]:
        for home, node in definitions(module, name):
            yield from describe(home, node, f"{path}.{name}")


def describe(module: str, node: ast.stmt, path: str) -> Iterator[str]:
    if isinstance(node, ast.ClassDef):
        yield f"{path}: class"
        yield from (f"{path}: @{ast.unparse(decorator)}" for decorator in node.decorator_list)
        yield from contents(module, node, path)
    elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
        yield from function(module, node, path)
    else:
        yield from (f"{path}: holds {type}" for type in choices(module, getattr(node, "annotation", None)))


def contents(module: str, node: ast.ClassDef, path: str) -> Iterator[str]:
    """A class's bases and members. Those of a private base count as its own."""
    for base in (ast.unparse(base).partition("[")[0] for base in node.bases):
        if base.startswith("_"):
            [(home, parent)] = definitions(module, base)
            yield from contents(home, parent, path)
        elif base not in UNPROMISED:
            yield f"{path}: subclass of {base}"
    for member in node.body:
        name = name_of(member)
        is_public = name.endswith("__") or not name.startswith("_")
        # Only the package itself calls a constructor that takes a native object, or that of a lazy pool.
        is_internal = name == "__init__" and (node.name == "_Lazy" or "_native." in ast.unparse(member.args))
        if name and is_public and not is_internal and name not in UNPROMISED:
            yield from describe(module, member, f"{path}.{name}")


def function(module: str, node: ast.FunctionDef | ast.AsyncFunctionDef, path: str) -> Iterator[str]:
    """Each parameter has its own lines, so that a new optional one, or a wider type, is an addition."""
    arguments = node.args
    positional = [each for each in arguments.posonlyargs + arguments.args if each.arg not in ("self", "cls")]
    defaults = dict(zip(reversed(positional), reversed(arguments.defaults), strict=False))
    defaults |= {each: value for each, value in zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True) if value}
    required = ", ".join(each.arg for each in positional + arguments.kwonlyargs if each not in defaults)
    words = [f"@{ast.unparse(decorator)}" for decorator in node.decorator_list]
    words.append("async def" if isinstance(node, ast.AsyncFunctionDef) else "def")
    yield f"{path}: {' '.join(words)}({required}) -> {' | '.join(choices(module, node.returns))}"
    yield from (f"{path}({each.arg}): at position {place}" for place, each in enumerate(positional, 1))
    yield from (f"{path}({each.arg}): defaults to {ast.unparse(value)}" for each, value in defaults.items())
    yield from (f"{path}({each.arg}): by keyword" for each in positional if each in arguments.args)
    yield from (f"{path}({each.arg}): by keyword" for each in arguments.kwonlyargs)
    for each in filter(None, [*positional, *arguments.kwonlyargs, arguments.vararg, arguments.kwarg]):
        yield from (f"{path}({each.arg}): takes {type}" for type in choices(module, each.annotation))


def choices(module: str, annotation: ast.expr | None) -> list[str]:
    """The members of a union, with private aliases spelt out."""
    match annotation:
        case None:
            return ["Any"]
        case ast.BinOp(left=left, right=right):
            return choices(module, left) + choices(module, right)
        case ast.Constant(value=str(text)):
            return choices(module, ast.parse(text, mode="eval").body)
        case ast.Name(id=name) if name.startswith("_"):
            for home, alias in definitions(module, name):
                if isinstance(alias, ast.Assign | ast.AnnAssign):
                    return choices(home, alias.value)
    return [ast.unparse(annotation).replace("_native.", "")]
