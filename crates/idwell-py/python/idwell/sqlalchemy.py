"""A column for SQLAlchemy's ORM."""

from typing import Any
from weakref import WeakKeyDictionary

from sqlalchemy import BigInteger, Insert, Table
from sqlalchemy.orm import MappedColumn, mapped_column
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.visitors import iterate

from idwell import InvalidArgument, Pool

__all__ = ["pool_column"]


def pool_column(pool: Pool, **options: Any) -> MappedColumn[Any]:  # noqa: ANN401
    """A BIGINT `mapped_column` that takes an ID from `pool` when its row is inserted, unless it has one."""
    if not isinstance(pool, Pool):
        raise TypeError(f"pool_column takes a pool from idwell.pool(name), not {type(pool).__name__}")

    # SQLAlchemy asks for each row's ID, and a statement need be searched only once.
    verdicts: WeakKeyDictionary[SQLCompiler, bool] = WeakKeyDictionary()

    def issue(context: Any) -> int:  # noqa: ANN401
        compiled = context.compiled
        if compiled is not None and compiled not in verdicts:
            # From the second row of a list of VALUES on, this is a stand-in for the column.
            column = getattr(context.current_column, "original", context.current_column)
            verdicts[compiled] = _selects_into(compiled, column.table)
        if compiled is not None and verdicts[compiled]:
            raise InvalidArgument(
                "INSERT ... SELECT would give all its rows the same ID; select the rows first, and insert them as a list"
            )
        return pool()

    return mapped_column(BigInteger, autoincrement=False, insert_default=issue, **options)


def _selects_into(compiled: SQLCompiler, table: Table) -> bool:
    """Whether any part of the statement, such as a CTE or a lambda, is an INSERT ... SELECT into the table."""
    # A CTE that is named only through its columns is not found from the statement.
    roots = [compiled.statement, *(compiled.ctes or ())]
    inserts = (part for root in roots for part in iterate(root) if isinstance(part, Insert))
    return any(insert.select is not None and insert.table.is_derived_from(table) for insert in inserts)
