"""A column for SQLAlchemy's ORM."""

from typing import Any

from sqlalchemy import BigInteger
from sqlalchemy.orm import MappedColumn, mapped_column

from idwell import Pool

__all__ = ["pool_column"]


def pool_column(pool: Pool, **options: Any) -> MappedColumn[Any]:  # noqa: ANN401
    """A BIGINT `mapped_column` that takes an ID from `pool` when its row is inserted, unless it has one."""
    if not isinstance(pool, Pool):
        raise TypeError(f"pool_column takes a pool from idwell.pool(name), not {type(pool).__name__}")
    return mapped_column(BigInteger, autoincrement=False, insert_default=lambda: pool(), **options)
