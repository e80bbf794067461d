"""Whether a pool could issue."""

from dataclasses import dataclass
from datetime import datetime

from idwell._errors import Error


@dataclass(frozen=True)
class PoolCheck:
    """The verdict of `Connection.check` on one pool."""

    name: str | None
    """None for a pool in the store "local" that a bare layout leases from."""
    error: Error | None
    """What would keep a new generator from issuing now. None if the pool is ready."""
    history_changed: datetime | None
    """When the store's history last changed, as at a failover."""
    notice: str | None
    """What an operator should know although the pool is ready."""
