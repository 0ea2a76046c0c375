"""Statements straight to the driver, for those that run once a file or once a measurement.

SQLAlchemy spends ten times as long on a small statement as SQLite does.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any

from sqlalchemy import Connection
from sqlalchemy.exc import DBAPIError

from benchbook.store.tables import Base

Table = type[Base]
Rows = list[tuple[Any, ...]]

_CONSTANTS = {None: "NULL", False: "FALSE"}


class Driver:
    """Use it only within a transaction of the connection. Parameters are written `?`."""

    def __init__(self, connection: Connection) -> None:
        self._dialect = connection.dialect
        self._raw: Any = connection.connection.dbapi_connection
        self._mark = "?" if self._dialect.paramstyle == "qmark" else "%s"
        self._encoder = cache(self._find_encoder)

    def rows(self, sql: str, *parameters: object) -> Rows:
        return self._run(sql, parameters)

    def insert(self, table: Table, returning: str = "", **row: object) -> Any:
        """Add one row of Python values, and give the column that `returning` names."""
        sql = _insertion(table, tuple(row)) + (returning and f" RETURNING {returning}")
        found = self.rows(sql, *[self._encoder(table, name)(value) for name, value in row.items()])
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

    def _find_encoder(self, table: Table, column: str) -> Callable[[Any], Any]:
        kind = table.__table__.columns[column].type.dialect_impl(self._dialect)
        return kind.bind_processor(self._dialect) or (lambda value: value)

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


@cache
def columns_of(table: Table) -> tuple[str, ...]:
    return tuple(table.__table__.columns.keys())


@cache
def _insertion(table: Table, columns: tuple[str, ...], marks: tuple[str, ...] = ()) -> str:
    values = ", ".join(marks or "?" * len(columns))
    return f"INSERT INTO {table.__tablename__} ({', '.join(columns)}) VALUES ({values})"
