"""Builds each client, and its driver against it. Each function returns the command that runs the driver."""

import os
import shutil
from pathlib import Path

from harness.scope import ROOT, Scope

SOURCES = ROOT / "tests/spans/drivers"
CLIENTS = ROOT / "target/clients"


def _go(scope: Scope, folder: Path) -> list[object]:
    offline = {"GOENV": "off", "GOWORK": "off", "GOPROXY": "off", "GOTOOLCHAIN": "local", "GOFLAGS": "-buildvcs=false"}
    env = os.environ | offline | {"GOCACHE": str(CLIENTS / "go/cache"), "GOPATH": str(CLIENTS / "go/path")}
    scope.run(["go", "build", "-o", folder / "driver", "."], cwd=SOURCES / "go", env=env)
    return [folder / "driver"]


def _node(_: Scope, folder: Path) -> list[object]:
    shutil.copytree(CLIENTS / "node/package", folder / "node_modules/idwell")
    return ["node", shutil.copy(SOURCES / "node/driver.mjs", folder)]


def _java(scope: Scope, folder: Path) -> list[object]:
    jar = shutil.copy(CLIENTS / "java/idwell-client.jar", folder)
    # These halve the cost of starting a JVM, and the tests start dozens.
    quick = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData"]
    javac = ["javac", *(f"-J{flag}" for flag in quick), "--release", "17", "-Xlint:all", "-Werror"]
    scope.run([*javac, "-cp", jar, "-d", folder, *(SOURCES / "java").glob("*.java")])
    return ["java", *quick, "-cp", f"{jar}{os.pathsep}{folder}", "Driver"]


_BUILDERS = {"go": _go, "node": _node, "java": _java}
LANGUAGES = list(_BUILDERS)


def build_driver(scope: Scope, language: str, folder: Path) -> list[object]:
    scope.run([ROOT / "scripts/clients" / language, "build"])
    return _BUILDERS[language](scope, folder)
