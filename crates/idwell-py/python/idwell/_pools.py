"""Stores, and what can be done with their pools."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from idwell import _native
from idwell._check import PoolCheck
from idwell._generators import Generator, Series

_log = logging.getLogger("idwell")


@dataclass(frozen=True)
class Assignment:
    """A node that `Connection.assign` gave for good to something that cannot lease one."""

    label: str
    node: int
    fields: dict[str, int] = field(hash=False)
    """The node number split into the layout's fields."""
    start: datetime
    """The earliest time that its owner may put in an ID."""


def _logged(outcome: tuple[bool, list[str]]) -> bool:
    has_changed, notes = outcome
    for note in notes:
        _log.warning("%s", note)
    return has_changed


def connect(url: str) -> "Connection":
    """Name a store: "local", "sqlite:PATH", "postgres://…", "mysql://…" or "etcd://…". Nothing is opened yet."""
    return Connection(_native.Connection(url))


class Connection:
    """A store, from `connect`. It is safe to share between threads and across a fork."""

    def __init__(self, native: _native.Connection) -> None:
        self._native = native

    def __repr__(self) -> str:
        return f"<idwell.Connection {self._native}>"

    def create(
        self,
        name: str,
        kind: str | _native.Layout,
        *,
        past: int | None = None,
        node_range: tuple[int, int] | None = None,
        window: float | timedelta | None = None,
        max_drift: float | timedelta | None = None,
        independent: bool = False,
        strict: bool = False,
        template: str | None = None,
        tz: str | None = None,
    ) -> bool:
        """Create a pool for a layout or for "ticket". Return False if it was there with the same settings.

        A `strict` ticket pool stops after every failover or restore, until it is advanced. A `template`, such as
        "INV-{year}-{n:6}", makes a ticket pool a series, whose dates are in the zone `tz`, or in UTC.
        """
        settings = {
            "past": past,
            "node_range": node_range,
            "window": window,
            "max_drift": max_drift,
            "independent": independent,
            "strict": strict,
            "template": template,
            "tz": tz,
        }
        return _logged(self._native.create(name, str(kind), settings))

    def alter(
        self,
        name: str,
        *,
        node_range: tuple[int, int] | None = None,
        window: float | timedelta | None = None,
        max_drift: float | timedelta | None = None,
        independent: bool = False,
        strict: bool | None = None,
    ) -> bool:
        """Change the settings that are given, while generators run. Return False if the pool had them already."""
        settings = {
            "node_range": node_range,
            "window": window,
            "max_drift": max_drift,
            "independent": independent,
            "strict": strict,
        }
        return _logged(self._native.alter(name, settings))

    def retire(self, name: str) -> bool:
        """End a pool. Its name can be created again, and then starts above it. Return False if it was retired already."""
        return self._native.retire(name)

    def move(self, name: str, to: "Connection | str", *, independent: bool = False) -> bool:
        """Retire a pool here, and create it in the store `to` above all that it reserved.

        After a failure, call it again. Return False if the pool was moved there already.
        """
        there = to if isinstance(to, Connection) else connect(to)
        return _logged(self._native.move_to(name, there._native, independent))

    def assign(
        self, name: str, label: str, *, fields: Mapping[str, int] | None = None, node: int | None = None
    ) -> Assignment:
        """Give a node for good to something that cannot lease one. The same label gets the same node again."""
        number, parts, start = self._native.assign(name, label, dict(fields or {}), node)
        return Assignment(label, number, dict(parts), start)

    def unassign(self, name: str, label: str) -> bool:
        """Take a label's node back. Its owner must have stopped. Return False if that was done already."""
        return self._native.unassign(name, label)

    def check(self, name: str) -> PoolCheck:
        """Whether a generator that opened the pool now could issue. It uses up no ID."""
        return PoolCheck(*self._native.check(name))

    def check_all(self) -> list[PoolCheck]:
        """As `check`, for every pool."""
        return [PoolCheck(*verdict) for verdict in self._native.check_all()]

    def advance(self, name: str, *, past: int | None = None, skip: int | None = None) -> None:
        """Make a pool safe again after its store has lost writes.

        Snowflakes pause, for about 50 s with the default settings. Tickets move on by `skip`, or to above `past`.
        """
        _log.info("%s", self._native.advance(name, past, skip))

    def advance_all(self, *, past: int | None = None, skip: int | None = None) -> None:
        """As `advance`, for every pool. If some fail, the rest are advanced, and the first error is raised."""
        done, errors = self._native.advance_all(past, skip)
        for line in done:
            _log.info("%s", line)
        for error in errors[1:]:
            _log.error("%s", error)
        if errors:
            raise errors[0]

    def open(
        self,
        name: str | _native.Layout,
        *,
        fields: Mapping[str, int] | None = None,
        wait: float | timedelta | None = None,
        spread: bool = False,
        slots: int = 1,
        block: int | None = None,
    ) -> "Generator":
        """A generator for the pool `name`.

        In the store "local", a `Layout` or a layout's text needs no pool. Nor does the name of a preset that `inspect`
        guesses, such as "twitter"; write "pool:NAME" for a pool named like one. Any other name means a pool.
        """
        settings = {"wait": wait, "spread": spread, "slots": slots, "block": block}
        return Generator(self._native.open(str(name), dict(fields or {}), settings, is_lazy=False))

    def open_series(self, name: str, *, wait: float | timedelta | None = None, block: int | None = None) -> Series:
        """The series `name`: a ticket pool with a template. Unless `block` is above 1, each call goes to the store."""
        return Series(self._native.open_series(name, {"wait": wait, "block": block}, is_lazy=False))
