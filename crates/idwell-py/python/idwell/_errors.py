"""The exceptions, each under the built-in one that fits it."""


class Error(Exception):
    """The base of idwell's exceptions."""

    retry_after: float | None = None
    """The seconds until the fault passes by itself, where that is known."""


class InvalidId(Error, ValueError):
    """A text or number is no ID of the kind asked for."""


class InvalidArgument(Error, ValueError):
    """A layout, time, field, option or URL is wrong."""


class NotFound(Error, LookupError):
    """There is no kind or pool of that name."""


class Conflict(Error, ValueError):
    """A pool exists with other settings, or would issue the same IDs as another."""


class Unavailable(Error, RuntimeError):
    """No ID can be issued now."""


class ClockError(Unavailable):
    """The clock is too far behind what was issued, or too far from the store's; or the pool is paused."""


class Exhausted(Unavailable):
    """The kind has no IDs left: for good, or until `retry_after`."""


class Busy(Unavailable):
    """Every slot that the generator may lease is held."""


class Closed(Unavailable):
    """The generator was closed."""


class StoreError(Unavailable, OSError):
    """The store cannot be reached, refused the request, or holds a record that cannot be read."""


_BY_KIND: dict[str, type[Error]] = {
    "invalid_id": InvalidId,
    "invalid_argument": InvalidArgument,
    "not_found": NotFound,
    "conflict": Conflict,
    "clock": ClockError,
    "exhausted": Exhausted,
    "busy": Busy,
    "closed": Closed,
}


def of_kind(kind: str, message: str, retry_after: float | None) -> Error:
    """The exception for an error of the native half."""
    error = _BY_KIND.get(kind, StoreError)(message)
    error.retry_after = retry_after
    return error
