"""Plain SQL for scans and bulk inserts, where SQLAlchemy's work for each row would dominate."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any, TypeVar

from sqlalchemy import Connection, Table

T = TypeVar("T", int, str)


def fetch(connection: Connection, sql: str, *parameters: object) -> list[tuple[Any, ...]]:
    """Run a query whose parameters are written `?`, and return the driver's own rows."""
    with connection.exec_driver_sql(_for_driver(connection, sql), parameters) as result:
        return list(result.cursor.fetchall())


def bulk_insert(connection: Connection, table: Table, rows: Sequence[tuple[Any, ...]]) -> None:
    """Insert rows that have every column of the table in order, with JSON as text."""
    if rows:
        sql = f"INSERT INTO {table.name} ({', '.join(table.c.keys())}) VALUES {marks(len(table.c))}"
        connection.exec_driver_sql(_for_driver(connection, sql), rows)


def _for_driver(connection: Connection, sql: str) -> str:
    return sql if connection.dialect.paramstyle == "qmark" else sql.replace("?", "%s")


def marks(count: int) -> str:
    """Return `(?, ?, ...)` for `count` parameters."""
    return f"({', '.join('?' * count)})"


def id_list(ids: Collection[int]) -> str:
    """Return `(1, 2, ...)` for `IN`. Unlike parameters, literals have no limit on their number."""
    return f"({repr(sorted(map(int, ids)))[1:-1] or 'NULL'})"


def batches(keys: Collection[T]) -> Iterator[list[T]]:
    """Split keys into lists short enough to be one statement's parameters."""
    ordered = sorted(keys)
    return (ordered[start : start + 500] for start in range(0, len(ordered), 500))
