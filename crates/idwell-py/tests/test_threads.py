"""Forking while the package starts threads."""

import platform
import subprocess
from collections.abc import Callable
from pathlib import Path

import pytest

# pthread_create frees the storage of the thread that last had the stack, and then forgets it. A fork falls between
# the two about once in thousands, so this pauses there. The package's storage is a little over 8 KiB.
SLOW_FREE = """
#include <malloc.h>
#include <unistd.h>

void __libc_free(void *);

void free(void *block) {
    size_t size = malloc_usable_size(block);
    __libc_free(block);
    if (size > 8300 && size < 16000) usleep(2000);
}
"""


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="the hazard is glibc's")
def test_a_child_forked_while_threads_start_can_start_its_own(
    python: Callable[..., str], monkeypatch: pytest.MonkeyPatch
) -> None:
    subprocess.run(["cc", "-shared", "-fPIC", "-o", "slow.so", "-xc", "-"], input=SLOW_FREE, text=True, check=True)
    monkeypatch.setenv("LD_PRELOAD", str(Path("slow.so").resolve()))
    source = """
        import contextlib, os, signal, threading, idwell

        def start_threads():
            # The file is missing, so no SQLite operation holds off the fork.
            store = idwell.connect("sqlite:absent.db")
            with contextlib.suppress(idwell.NotFound):
                store.open("orders")
            return store

        def churn():
            while not done.is_set():
                start_threads()

        done = threading.Event()
        churners = [threading.Thread(target=churn) for _ in range(3)]
        for churner in churners:
            churner.start()
        for _ in range(40):
            if os.fork() == 0:
                signal.alarm(60)
                # Each keeps its thread, so that together they reuse all the parent's stacks.
                stores = [start_threads() for _ in range(10)]
                os._exit(0)
            print(os.wait()[1])
        done.set()
    """
    assert python(source).split() == ["0"] * 40
