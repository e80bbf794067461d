"""Fails if a line of a record in api/ no longer holds, or if something public is not recorded."""

import argparse
import subprocess
import sys
from collections.abc import Callable, Iterable
from pathlib import Path

import binary
import package
import rust

SURFACES: dict[str, Callable[[], Iterable[str]]] = {
    "idwell": lambda: rust.surface("idwell"),
    "idwell-pool": lambda: rust.surface("idwell-pool"),
    "command": lambda: binary.described("command"),
    "kinds": lambda: binary.described("kinds"),
    "http": binary.http,
    "resp": binary.resp,
    "metrics": binary.metrics,
    "python": package.surface,
}


def check(name: str, update: bool) -> bool:
    """Whether the record and the product agree, once any update is made."""
    path, found = Path("api", f"{name}.txt"), set(SURFACES[name]())
    if not found:
        sys.exit(f"error: found nothing to put in {path}")
    recorded = set(path.read_text("utf-8").splitlines()) if path.exists() else set()
    lost, new = sorted(recorded - found), sorted(found - recorded)
    if lost:
        report = [f"error: these lines of {path} are promised, and no longer hold:", *(f"  - {line}" for line in lost)]
        report += [*(f"  + {line}" for line in new), "help: bring them back, and add what is new beside them"]
    elif new and not update:
        report = [f"error: {path} lacks these lines:", *(f"  + {line}" for line in new)]
        report += ["help: to keep them for good, run scripts/check-api --update"]
    else:
        if new:
            path.parent.mkdir(exist_ok=True)
            path.write_text("".join(f"{line}\n" for line in sorted(found)), "utf-8")
        print(f"{path}: {len(found)} lines, {len(new)} new")
        return True
    print("\n".join(report), file=sys.stderr)
    return False


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/check-api", description=__doc__)
    parser.add_argument("--update", action="store_true", help="record additions; no line is dropped or changed")
    parser.add_argument("records", nargs="*", metavar="RECORD", help=f"any of {', '.join(SURFACES)}; all by default")
    arguments = parser.parse_args()
    # A record whose source was taken out of the table above must not pass unchecked.
    names = arguments.records or sorted({*SURFACES, *(path.stem for path in Path("api").glob("*.txt"))})
    if unknown := [name for name in names if name not in SURFACES]:
        parser.error(f"{unknown[0]} is none of {', '.join(SURFACES)}")
    try:
        verdicts = [check(name, arguments.update) for name in names]
    except subprocess.CalledProcessError as failure:
        sys.exit(f"error: {' '.join(failure.cmd)} failed")
    sys.exit(0 if all(verdicts) else 1)


if __name__ == "__main__":
    main()
