"""Plain SQL for scans and bulk inserts, where SQLAlchemy's work for each row would dominate."""

import sqlite3
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any, TypeVar

from sqlalchemy import Connection, Dialect, Table

T = TypeVar("T", int, str)


def fetch(connection: Connection, sql: str, *parameters: object) -> list[tuple[Any, ...]]:
    """Run a query whose parameters are written `?`, and return the driver's own rows."""
    if raw := _sqlite_writer(connection):
        return raw.execute(sql, parameters).fetchall()
    with connection.exec_driver_sql(_for_driver(connection, sql), parameters) as result:
        return list(result.cursor.fetchall()) if result.returns_rows else []


def bulk_insert(connection: Connection, table: Table, rows: Sequence[tuple[Any, ...]]) -> None:
    """Insert rows that have every column of the table in order, with JSON as text."""
    if not rows:
        return
    if not (raw := _sqlite_writer(connection)):
        connection.exec_driver_sql(_for_driver(connection, _insert_sql(table)), rows)
        return
    # The driver binds None and False many times as slowly as numbers and text.
    columns = list(zip(*rows, strict=True))
    literals = tuple(_literal(each) for each in columns)
    bound = (each for each, literal in zip(columns, literals, strict=True) if literal == "?")
    raw.executemany(_insert_sql(table, literals), zip(*bound, strict=True))


def insert_row(connection: Connection, table: Table, row: Mapping[str, Any]) -> int:
    """Insert one row, and return its id."""
    sql, encoders = _row_insert(table, tuple(row), connection.dialect)
    values = (
        encode(each) if encode else each
        for encode, each in zip(encoders, row.values(), strict=True)
    )
    return int(fetch(connection, sql, *values)[0][0])


@lru_cache(maxsize=16)
def _row_insert(table: Table, names: Sequence[str], dialect: Dialect) -> tuple[str, list[Any]]:
    """Return the statement, and what turns each column's value into the driver's, if anything."""
    sql = f"INSERT INTO {table.name} ({', '.join(names)}) VALUES {marks(len(names))} RETURNING id"
    return sql, [table.c[e].type.dialect_impl(dialect).bind_processor(dialect) for e in names]


def _sqlite_writer(connection: Connection) -> sqlite3.Connection | None:
    """Return SQLite's own connection during a write. A small file is a dozen short statements."""
    raw = connection.connection.driver_connection
    is_writing = connection.in_transaction() and connection.get_execution_options().get("writes")
    return raw if is_writing and isinstance(raw, sqlite3.Connection) else None


def _literal(column: Sequence[object]) -> str:
    """Return the SQL for a column that is all None or all False, and else a parameter."""
    first = column[0]
    if (first is None or first is False) and column.count(first) == len(column):
        return "NULL" if first is None else "0"
    return "?"


@lru_cache(maxsize=256)
def _insert_sql(table: Table, values: Sequence[str] = ()) -> str:
    names, given = ", ".join(table.c.keys()), ", ".join(values or "?" * len(table.c))
    return f"INSERT INTO {table.name} ({names}) VALUES ({given})"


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
