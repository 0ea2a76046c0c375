"""Statements straight to the driver, for those that run once a file or once a measurement.

SQLAlchemy spends ten times as long on a small statement as SQLite does.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from operator import call
from typing import Any, TypeVar

from sqlalchemy import Connection, Table
from sqlalchemy.exc import DBAPIError

T = TypeVar("T", int, str)
Rows = list[tuple[Any, ...]]

_CONSTANTS = {None: "NULL", False: "FALSE"}


class Driver:
    """Use it only within a transaction of the connection. Parameters are written `?`."""

    def __init__(self, connection: Connection) -> None:
        self._dialect = connection.dialect
        self._raw: Any = connection.connection.dbapi_connection
        self._mark = _mark(connection)
        self._plan = cache(self._make_plan)

    def rows(self, sql: str, *parameters: object) -> Rows:
        return self._run(sql, parameters)

    def insert(self, table: Table, returning: str = "", **row: object) -> Any:
        """Add one row of Python values, and give the column that `returning` names."""
        sql, encoders = self._plan(table, tuple(row), returning)
        found = self._run(sql, [*map(call, encoders, row.values())])
        return found[0][0] if found else None

    def insert_all(self, table: Table, rows: Rows) -> None:
        """Add rows that have every column in order, with JSON as text."""
        if not rows:
            return
        columns = dict(zip(columns_of(table), zip(*rows, strict=True), strict=True))
        # sqlite3 is slow to bind these, and most columns are all one or the other.
        marks = tuple(
            _CONSTANTS[first]
            if ((first := values[0]) is None or first is False) and values.count(first) == len(rows)
            else "?"
            for values in columns.values()
        )
        bound = (each for each, mark in zip(columns.values(), marks, strict=True) if mark == "?")
        sql = _insertion(table, tuple(columns), marks)
        self._run(sql, list(zip(*bound, strict=True)), many=True)

    @contextmanager
    def savepoint(self) -> Iterator[None]:
        self.rows("SAVEPOINT whole")
        try:
            yield
        except DBAPIError:
            raise  # The transaction is lost, and the savepoint with it.
        except Exception:
            self.rows("ROLLBACK TO whole")
            self.rows("RELEASE whole")
            raise
        self.rows("RELEASE whole")

    def _make_plan(
        self, table: Table, columns: tuple[str, ...], returning: str
    ) -> tuple[str, list[Callable[[Any], Any]]]:
        kinds = (table.columns[name].type.dialect_impl(self._dialect) for name in columns)
        return (
            _insertion(table, columns) + (returning and f" RETURNING {returning}"),
            [kind.bind_processor(self._dialect) or (lambda value: value) for kind in kinds],
        )

    def _run(self, sql: str, parameters: Sequence[Any], many: bool = False) -> Rows:
        cursor = self._raw.cursor()
        try:
            (cursor.executemany if many else cursor.execute)(
                sql.replace("?", self._mark), parameters
            )
            return cursor.fetchall() if cursor.description else []
        except self._dialect.loaded_dbapi.Error as error:
            raise DBAPIError(sql, None, error) from error
        finally:
            cursor.close()


def fetch(connection: Connection, sql: str, *parameters: object) -> Rows:
    """A query's rows as the driver gives them, several times as fast as SQLAlchemy's."""
    with connection.exec_driver_sql(sql.replace("?", _mark(connection)), parameters) as result:
        return list(result.cursor.fetchall())


def _mark(connection: Connection) -> str:
    return "?" if connection.dialect.paramstyle == "qmark" else "%s"


def listed(ids: Collection[int]) -> str:
    """For `IN`. Integers written into a statement escape the limit on its parameters."""
    return f"({repr(sorted(map(int, ids)))[1:-1] or 'NULL'})"


def batches(things: Collection[T]) -> Iterator[list[T]]:
    """Few enough at a time to be one statement's parameters."""
    ordered = sorted(things)
    return (ordered[start : start + 500] for start in range(0, len(ordered), 500))


@cache
def columns_of(table: Table) -> tuple[str, ...]:
    return tuple(table.columns.keys())


@cache
def _insertion(table: Table, columns: tuple[str, ...], marks: tuple[str, ...] = ()) -> str:
    values = ", ".join(marks or "?" * len(columns))
    return f"INSERT INTO {table.name} ({', '.join(columns)}) VALUES ({values})"
