"""One interpretation of an ID."""

from dataclasses import dataclass, field
from datetime import datetime
from uuid import UUID

from idwell._native import Ksuid, ObjectId, TypeId, Ulid, Xid


@dataclass(frozen=True)
class Reading:
    """An ID read as one kind."""

    kind: str
    id: int | str | UUID | ObjectId | Ulid | Ksuid | Xid | TypeId
    time: datetime | None
    """In UTC, to the microsecond. None if the ID holds no time, or one past the year 9999."""
    unix_ns: int | None
    """The exact time, in any year."""
    fields: dict[str, int] = field(hash=False)
    notes: tuple[str, ...]
