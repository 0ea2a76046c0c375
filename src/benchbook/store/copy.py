"""Operations on a whole book: detect one, copy its file, and read its runs for merging."""

import os
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

from msgspec.structs import replace
from sqlalchemy import Connection, event, func, select
from sqlalchemy.engine import ExceptionContext

from benchbook.errors import DatabaseError, ReadError
from benchbook.records import Labels
from benchbook.results import RunRow
from benchbook.store import measurements, read
from benchbook.store import tables as t
from benchbook.store.database import Database
from benchbook.store.measurements import PackedRun


def is_book(path: Path) -> bool:
    """True if the file is a benchbook SQLite database, or is a database that is locked.

    Only SQLite may open the file: closing a plain handle would drop this process's locks on it.
    """
    # Without `immutable`, SQLite leaves a WAL file that it cannot delete beside a read-only book.
    writable = os.access(path, os.W_OK) and os.access(path.parent, os.W_OK)
    address = f"{path.absolute().as_uri()}?{'mode=rw' if writable else 'immutable=1'}"
    tables = "SELECT count(*) FROM sqlite_master WHERE name IN ('series', 'measurements')"
    try:
        with closing(sqlite3.connect(address, uri=True)) as raw:
            return bool(raw.execute(tables).fetchone()[0] == 2)
    except sqlite3.Error as error:
        return error.sqlite_errorname.startswith("SQLITE_BUSY")


@contextmanager
def open_other_book(location: str) -> Iterator[Connection]:
    """Open a read-only snapshot of another book. Its database errors become `ReadError`s."""

    def raise_read_error(context: ExceptionContext) -> None:
        cause = str(context.original_exception).partition("\n")[0]
        raise ReadError(f"the book cannot be read ({cause})", "run `benchbook verify` on it")

    stack = ExitStack()
    try:
        try:
            other = stack.enter_context(closing(Database(location, readonly=True, create=False)))
            connection = stack.enter_context(other.reading())
        except DatabaseError as error:
            raise ReadError(str(error)) from None
        event.listen(connection.engine, "handle_error", raise_read_error)
        yield connection
    finally:
        # Not a `with` block: the other book would report our book's exceptions as its own.
        stack.close()


def is_own_file(connection: Connection, path: str) -> bool:
    """True if `path` is the SQLite file that the connection has open."""
    if connection.dialect.name != "sqlite":
        return False
    own = connection.exec_driver_sql("PRAGMA database_list").all()[0].file
    with suppress(OSError, ValueError):
        return bool(own) and Path(own).samefile(path)
    return False


def copy_file(connection: Connection, path: Path) -> bool:
    """Copy a snapshot of the book to `path`, page by page. Return False if it is not SQLite."""
    raw = connection.connection.driver_connection
    if not isinstance(raw, sqlite3.Connection):
        return False
    with closing(sqlite3.connect(path)) as copy:
        raw.backup(copy)
    return True


def never_had_runs(connection: Connection) -> bool:
    """True if the book has no runs, and no removed runs either."""
    keys = (t.runs.c.identity, t.removals.c.identity)
    return not any(connection.scalar(select(key).limit(1)) for key in keys)


def reset_run_id_sequence(connection: Connection) -> None:
    """Make PostgreSQL continue from the highest run id. SQLite does so by itself."""
    if connection.dialect.name == "postgresql":
        sequence = func.pg_get_serial_sequence("runs", "id")
        connection.execute(select(func.setval(sequence, func.max(t.runs.c.id))))


def packed_runs(connection: Connection, runs: Sequence[RunRow]) -> Iterator[PackedRun]:
    """Yield each stored run as a `PackedRun`, ready to be written to another book."""
    benchmarks, counters = read.benchmarks(connection), read.counters(connection)
    series = {
        each.id: (
            benchmarks[each.benchmark_id],
            each.scope,
            replace(counters[each.counter_id], better=each.better),
        )
        for each in read.series(connection, benchmarks)
    }
    failures = read.failures(connection)
    for run in runs:
        rows = measurements.load_rows(connection, [run.id], series)
        names = [series[each.series_id] for each in rows]
        yield PackedRun(names, rows, labels_of(run), failures.get(run.id, ()))


def labels_of(run: RunRow) -> Labels:
    """Return a stored run's labels."""
    names = ("machine", "date", "commit", "commit_date", "branch", "meta")
    return Labels(run=run.name, **{name: getattr(run, name) for name in names})
