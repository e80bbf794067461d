"""A column for SQLAlchemy's ORM."""

from typing import Any

from sqlalchemy import BigInteger, Insert
from sqlalchemy.orm import MappedColumn, mapped_column

from idwell import InvalidArgument, Pool

__all__ = ["pool_column"]


def pool_column(pool: Pool, **options: Any) -> MappedColumn[Any]:  # noqa: ANN401
    """A BIGINT `mapped_column` that takes an ID from `pool` when its row is inserted, unless it has one."""
    if not isinstance(pool, Pool):
        raise TypeError(f"pool_column takes a pool from idwell.pool(name), not {type(pool).__name__}")

    def issue(context: Any) -> int:  # noqa: ANN401
        statement = getattr(context.compiled, "statement", None)
        if isinstance(statement, Insert) and statement.select is not None:
            raise InvalidArgument(
                "INSERT ... SELECT would give all its rows the same ID; select the rows first, and insert them as a list"
            )
        return pool()

    return mapped_column(BigInteger, autoincrement=False, insert_default=issue, **options)
