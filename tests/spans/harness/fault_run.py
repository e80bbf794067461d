"""Clients and Rust generators share a pool while everything around them goes wrong.

Each actor has a thread, and a deck of faults that it shuffles and plays through, again and again. The seed fixes the
order and size of each actor's faults. How the actors interleave is up to the machine.
"""

import random
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from functools import partial
from typing import TypeVar

from harness import network
from harness.build import LANGUAGES
from harness.client import PASSING, Client
from harness.lab import Lab
from harness.proxy import Behaviour, Proxy, Reply, Request
from harness.scope import PATIENCE_S

POOL = "shared"
WINDOW_S = 1
DRIFT_S = 1
# Four slots for five generators, so that slots keep changing hands. A tick is long enough for each holder to issue in
# every one, so two holders of one slot would soon repeat an ID.
LAYOUT = "time:38,worker:2,sequence:3,epoch=2025-01-01,tick=10ms"
RUST_GENERATORS = 2
# What the faults may cause. Any other code is a mistake of the client or the server.
EXPECTED_CODES = PASSING | {"closed"}

T = TypeVar("T")
Fault = Callable[[Client, random.Random], None]


def deal(deck: Sequence[T], rng: random.Random) -> Iterator[T]:
    while True:
        yield from rng.sample(deck, len(deck))


class FaultRun:
    def __init__(self, lab: Lab, kind: str, seed: int) -> None:
        self._lab = lab
        self._kind = kind
        self._seed = seed
        self._lock = threading.Lock()
        self._over = threading.Event()
        # How often each thing has happened. The run goes on until none is at zero.
        self.tally: Counter[str] = Counter()

        self._client_faults: dict[str, Fault] = {"paused": self._pause, "closed": self._close, "killed": self._kill}
        self._network_faults: dict[str, Behaviour] = {
            "request lost": network.lose_request,
            "request late": network.delay_request(1.5 * WINDOW_S),
            "request repeated": network.repeat_request,
            "reply lost": network.lose_reply,
            "reply late": network.delay_reply(0.4 * WINDOW_S),
            "reply later than a window": network.delay_reply(1.5 * WINDOW_S),
        }
        if kind == "tickets":
            lab.store.create(POOL, "ticket")
        else:
            lab.store.create(POOL, LAYOUT, window=f"{WINDOW_S}s", max_drift=f"{DRIFT_S}s")
            self._network_faults["reply repeated"] = network.repeat_reply
            self._client_faults |= {
                "paused with a frozen clock": self._pause_with_frozen_clock,
                "given a clock that is slightly off": self._skew_clock,
                "given a clock that is far off": self._break_clock,
            }
        self._servers = [lab.server(), lab.server()]

        client_events = [f"{language} {fault}" for language in LANGUAGES for fault in self._client_faults]
        network_events = [f"{language} {fault}" for language in LANGUAGES for fault in self._network_faults]
        rust_events = [f"rust {number} issued" for number in range(RUST_GENERATORS)]
        self.tally.update(dict.fromkeys([*client_events, *network_events, *rust_events, "server killed"], 0))

    def run(self, seconds: float) -> None:
        for language in LANGUAGES:
            self._lab.await_build(language)
        actors = [
            self._kill_servers,
            *(partial(self._run_clients, language) for language in LANGUAGES),
            *(partial(self._run_rust, number) for number in range(RUST_GENERATORS)),
        ]
        end = time.monotonic() + seconds
        with ThreadPoolExecutor(len(actors)) as threads:
            acts = [threads.submit(actor) for actor in actors]
            while time.monotonic() < end + (0 if all(self.tally.values()) else 2 * PATIENCE_S):
                if wait(acts, 0.1, FIRST_EXCEPTION).done:
                    break
            self._over.set()
        for act in acts:
            act.result()

    def _rng(self, actor: str) -> random.Random:
        return random.Random(f"{self._seed} {actor}")

    def _count(self, event: str) -> None:
        with self._lock:
            self.tally[event] += 1

    def _kill_servers(self) -> None:
        rng = self._rng("servers")
        for victims in deal([self._servers[:1], self._servers[1:], self._servers], rng):
            if self._over.wait(rng.uniform(1, 3)):
                return
            for server in victims:
                server.kill()
                self._count("server killed")
            self._lab.sleep(rng.uniform(0, 1.2 * WINDOW_S))
            for server in victims:
                server.start()

    def _run_rust(self, number: int) -> None:
        rng = self._rng(f"rust {number}")
        while not self._over.wait(rng.uniform(0.2, 0.8)):
            done = self._lab.store.idwell("gen", f"pool:{POOL}", "-n", rng.randint(1, 500), "--wait=1s", check=False)
            # 3 says that no ID can be issued now, as when the pool is full.
            assert done.returncode in {0, 3}, done.stderr
            if self._lab.ledger.record_run(POOL, f"rust generator {number}", done.stdout):
                self._count(f"rust {number} issued")

    def _bad_network(self, language: str) -> Behaviour:
        """Spoils one request in three."""
        names = deal([*self._network_faults, *[None] * 2 * len(self._network_faults)], self._rng(f"{language} network"))

        def behave(proxy: Proxy, request: Request) -> Reply | None:
            with self._lock:
                name = next(names)
            if name is None:
                return proxy.forward(request)
            self._count(f"{language} {name}")
            return self._network_faults[name](proxy, request)

        return behave

    def _run_clients(self, language: str) -> None:
        """A fault counts only once the client, or its replacement, has issued again."""
        rng, behaviour = self._rng(language), self._bad_network(language)
        urls = [self._lab.proxy(server, behaviour).url for server in self._servers]
        client = self._start_client(language, urls)
        for name in deal(list(self._client_faults), rng):
            self._client_faults[name](client, rng)
            if client.process.poll() is not None:
                client = self._start_client(language, urls)
            client.await_ids(40)
            self._count(f"{language} {name}")
            if self._over.is_set():
                break
        client.close()
        client.stop()

    def _start_client(self, language: str, urls: list[str]) -> Client:
        client = self._lab.client(language, *urls, wait_ms=3000, timeout_ms=3000, block=40, clock="scripted")
        self._open(client)
        return client

    def _open(self, client: Client) -> None:
        client.despite(EXPECTED_CODES, lambda: client.try_open(POOL, self._kind))
        client.run(threads=2, pause_ms=8)
        client.await_ids()

    def _close(self, client: Client, _: random.Random) -> None:
        # Its threads are still issuing.
        client.close()
        client.stop()
        self._open(client)

    def _kill(self, client: Client, _: random.Random) -> None:
        client.kill()

    def _pause(self, client: Client, rng: random.Random) -> None:
        client.pause()
        self._lab.sleep(rng.uniform(1, 1.6) * WINDOW_S)
        client.resume()

    def _pause_with_frozen_clock(self, client: Client, rng: random.Random) -> None:
        """It wakes in the belief that its span is still running."""
        client.freeze_clock(time.time() * 1000)
        self._pause(client, rng)
        client.freeze_clock((time.time() - WINDOW_S) * 1000)
        self._lab.sleep(0.1)
        client.shift_clock(0)

    def _skew_clock(self, client: Client, rng: random.Random) -> None:
        """The skew stays through the faults that follow."""
        client.shift_clock(rng.uniform(-0.8, 0.8) * DRIFT_S)

    def _break_clock(self, client: Client, rng: random.Random) -> None:
        client.shift_clock(rng.choice([-1, 1]) * rng.choice([2 * DRIFT_S, 3600, 10**10]))
        self._lab.sleep(rng.uniform(0.2, 1) * WINDOW_S)
        client.shift_clock(0)
