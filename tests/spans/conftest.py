"""Runs the tests that take a `lab` side by side, since they spend most of their time waiting for spans to end.

The first such test starts all that were selected. Each then reports its own result, in the usual order. So they can
take parameters, but no other fixture.
"""

import signal
import time
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor

import pytest
from harness.build import LANGUAGES, build_driver
from harness.lab import Drivers, Lab
from harness.scope import Scope

AT_ONCE = 6
OUTCOME = pytest.StashKey[Future[None]]()


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "lengthy: starts at once, without waiting for its turn")


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if "language" in metafunc.fixturenames:
        metafunc.parametrize("language", LANGUAGES)


@pytest.hookimpl(tryfirst=True)
def pytest_pyfunc_call(pyfuncitem: pytest.Function) -> bool | None:
    if OUTCOME not in pyfuncitem.stash:
        return None
    try:
        pyfuncitem.stash[OUTCOME].result()
    finally:
        for note in pyfuncitem.funcargs["lab"].notes:
            print(note)
    return True


@pytest.fixture(scope="session")
def drivers(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Drivers]:
    # A run that is told to end must still stop its processes.
    handler = signal.signal(signal.SIGTERM, signal.default_int_handler)
    scope = Scope()
    # One at a time, since a build may install packages.
    with ThreadPoolExecutor(1) as builder:
        yield {
            language: builder.submit(build_driver, scope, language, tmp_path_factory.mktemp(language))
            for language in LANGUAGES
        }
        scope.end()
    signal.signal(signal.SIGTERM, handler)


@pytest.fixture(scope="session")
def labs(
    request: pytest.FixtureRequest, tmp_path_factory: pytest.TempPathFactory, drivers: Drivers
) -> Iterator[dict[pytest.Item, Lab]]:
    tests = [test for test in request.session.items if "labs" in getattr(test, "fixturenames", ())]
    labs = {test: Lab(tmp_path_factory.mktemp("lab"), drivers) for test in tests}
    in_turn, at_once = ThreadPoolExecutor(AT_ONCE), ThreadPoolExecutor(len(tests))
    for test, lab in labs.items():
        threads = at_once if test.get_closest_marker("lengthy") else in_turn
        test.stash[OUTCOME] = threads.submit(run, test, lab)
    yield labs
    for threads in (in_turn, at_once):
        threads.shutdown(wait=False, cancel_futures=True)
    for lab in labs.values():
        lab.end()


@pytest.fixture
def lab(request: pytest.FixtureRequest, labs: dict[pytest.Item, Lab]) -> Lab:
    return labs[request.node]


def run(test: pytest.Function, lab: Lab) -> None:
    parameters = test.callspec.params if hasattr(test, "callspec") else {}
    began = time.monotonic()
    try:
        test.function(lab=lab, **parameters)
    finally:
        lab.end()
        # pytest's own durations only say how long it waited for the result.
        lab.notes.append(f"{test.name} took {time.monotonic() - began:.1f} s")
    lab.check()
