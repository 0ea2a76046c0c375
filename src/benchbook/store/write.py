"""Writes runs and their sources. Each file is stored whole or not at all."""

import sqlite3
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from datetime import timedelta
from functools import partial
from typing import Any, Self

from msgspec.structs import asdict
from sqlalchemy import Connection, Row, delete, select, update
from sqlalchemy.exc import DBAPIError

from benchbook.counters.builtins import builtin_definitions
from benchbook.dates import format_date
from benchbook.errors import ReadError
from benchbook.names import same_commit
from benchbook.records import Failure, Labels
from benchbook.store import renames
from benchbook.store import tables as t
from benchbook.store.contents import Content
from benchbook.store.database import Database
from benchbook.store.definitions import define
from benchbook.store.measurements import (
    PackedRun,
    StoredRow,
    as_columns,
    insert_rows,
    load_rows,
    pool,
    replace_rows,
)
from benchbook.store.renames import Rename
from benchbook.store.series import SeriesIds
from benchbook.store.sources import StoredSource
from benchbook.store.sql import batches, bulk_insert, fetch, insert_row, marks

_DRIVER_ERRORS = (DBAPIError, sqlite3.Error)
_LONGEST_RUN = timedelta(hours=12)
_USE_ANOTHER_NAME = "give each execution a --run name of its own"


class Writer:
    """Writes the files of one command. A dry run does the same work, but never commits."""

    def __init__(self, database: Database, connection: Connection, dry_run: bool) -> None:
        self._database = database
        self.connection = connection
        self.renames: Sequence[Rename] = ()
        self._dry_run = dry_run
        self._generation: object = None
        self._clear_caches()
        if dry_run:
            connection.begin()

    @classmethod
    @contextmanager
    def open(cls, database: Database, *, dry_run: bool = False) -> Iterator[Self]:
        with database.writing() as connection:
            yield cls(database, connection, dry_run)

    def reading(self) -> AbstractContextManager[Connection]:
        """Open a connection that sees what was written so far, and blocks no other writer."""
        return nullcontext(self.connection) if self._dry_run else self._database.reading()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Hold the write lock, and commit at the end."""
        with self._clearing_on_error(), nullcontext() if self._dry_run else self.connection.begin():
            self.refresh()
            yield

    @contextmanager
    def savepoint(self) -> Iterator[None]:
        """Within a transaction, undo this block alone if it raises."""
        # Plain SQL: `begin_nested` compiles two statements anew for every file.
        execute = partial(fetch, self.connection)
        with self._clearing_on_error():
            execute("SAVEPOINT file")
            try:
                yield
            except _DRIVER_ERRORS:
                raise  # The transaction is lost, and the savepoint with it.
            except Exception:
                execute("ROLLBACK TO file")
                execute("RELEASE file")
                raise
            execute("RELEASE file")

    @contextmanager
    def optional_transaction(self) -> Iterator[None]:
        """Like `transaction`, but a failure to write, as to a read-only book, is ignored."""
        with suppress(*_DRIVER_ERRORS), self.transaction():
            yield

    def refresh(self) -> None:
        """Reload the cached ids and renames if upkeep, perhaps in another process, has run."""
        generation = fetch(self.connection, "SELECT max(id) FROM generations")
        if generation != self._generation:
            self._clear_caches()
            self._generation, self.renames = generation, list(renames.log(self.connection))

    @contextmanager
    def _clearing_on_error(self) -> Iterator[None]:
        try:
            yield
        except BaseException:
            self._clear_caches()
            self._generation = None
            raise

    def _clear_caches(self) -> None:
        self._ids = SeriesIds(self.connection)
        self._libraries: set[str] = set()

    def find_parts(self, parts: Collection[str], restore: bool = False) -> dict[str, int | None]:
        """Return the run id of each of these parts that is stored, or None if it was removed.

        With `restore`, removed parts are first made unknown again.
        """
        found: dict[str, int | None] = {}
        for batch in batches(parts):
            if restore:
                self.connection.execute(delete(t.removals).where(t.removals.c.identity.in_(batch)))
            where = f"WHERE identity IN {marks(len(batch))}"
            sql = (
                f"SELECT identity, run_id FROM parts {where}"
                f" UNION ALL SELECT identity, NULL FROM removals {where}"
            )
            found.update(fetch(self.connection, sql, *batch, *batch))
        return {part: found[part] for part in parts if part in found}

    def has_source(self, digest: str) -> bool:
        """True if a file with these bytes is stored."""
        return bool(
            fetch(self.connection, "SELECT 1 FROM sources WHERE digest = ? LIMIT 1", digest)
        )

    def runs_named(self, name: str) -> dict[str, str]:
        """Return the machine of each run with this name, by the run's identity, oldest first."""
        query = select(t.runs.c.identity, t.machines.c.name).join(t.machines)
        rows = self.connection.execute(query.where(t.runs.c.name == name).order_by(t.runs.c.id))
        return {row.identity: row.name for row in rows}

    def parts_of(self, run_id: int) -> set[str]:
        """Return the identities of a run's parts."""
        return set(self.connection.scalars(select(t.parts.c.identity).filter_by(run_id=run_id)))

    def add_source(self, source: StoredSource, content: Callable[[str], Content]) -> int:
        """Store a source and return its id. `content` returns the row for a digest that is new."""
        digests = source.digests
        while digests:
            sql = f"SELECT digest FROM contents WHERE digest IN {marks(len(digests))}"
            digests -= {digest for (digest,) in fetch(self.connection, sql, *digests)}
            rows = [(digest, *content(digest)) for digest in sorted(digests)]
            bulk_insert(self.connection, t.contents, rows)
            digests = {base for _, _, base, _ in rows if base}
        return insert_row(self.connection, t.sources, asdict(source))

    def add_builtin(self, run: PackedRun) -> None:
        """Copy in the built-in definitions of the run's libraries, for users of plain SQL."""
        for library in {counter.profiler.library for _, _, counter in run.series} - self._libraries:
            if builtin := builtin_definitions(library):
                define(self.connection, "builtin", library, builtin)
            self._libraries.add(library)

    def add_run(
        self,
        run: PackedRun,
        identity: str,
        parts: Mapping[str, int],
        join: int | None = None,
        **columns: int,
    ) -> int:
        """Store a run, or join it to the run `join` or to that of its name. Return the run's id.

        `parts` maps each part to its source's id. `columns` are carried over from another book.
        """
        key = {"id": join} if join else {"identity": identity} if run.labels.run else None
        if key and (stored := self.connection.execute(select(t.runs).filter_by(**key)).first()):
            run_id = stored.id
            self._join(stored, run)
        else:
            machine_id = self._ids.machine(str(run.labels.machine))
            row = {"identity": identity, "name": run.labels.run, "machine_id": machine_id}
            row |= _label_columns(run.labels) | columns
            run_id = insert_row(self.connection, t.runs, row)
            insert_rows(
                self.connection, run_id, _pooled(run, self._ids.series(run.series, machine_id))
            )
            bulk_insert(self.connection, t.failures, self._failure_rows(run_id, run.failures))
        self.add_parts(run_id, parts)
        return int(run_id)

    def _join(self, stored: Row[Any], run: PackedRun) -> None:
        """Add a file's results to a stored run, pooling the series that both have."""
        self._update_run(stored.id, _joined_labels(stored, run.labels))
        ids = self._ids.series(run.series, stored.machine_id)
        repeated = load_rows(self.connection, [stored.id], set(ids))
        rows = _pooled(run, ids, repeated)
        if repeated:
            _check_same_execution(stored, run.labels)
        replace_rows(self.connection, stored.id, rows)
        failed = {row[1] for row in self._stored_failures(stored.id)}
        failures = self._failure_rows(stored.id, run.failures)
        bulk_insert(self.connection, t.failures, [row for row in failures if row[1] not in failed])

    def rewrite(self, run_id: int, run: PackedRun) -> bool:
        """Replace a run's results and labels, but for its machine. Return whether they differed."""
        stored = self.connection.execute(select(t.runs).filter_by(id=run_id)).one()
        rows = _pooled(run, self._ids.series(run.series, stored.machine_id))
        old_rows = {row.series_id: row for row in load_rows(self.connection, [run_id])}
        failures, labels = self._failure_rows(run_id, run.failures), _label_columns(run.labels)
        if (
            all(getattr(stored, name) == value for name, value in labels.items())
            and as_columns(run_id, old_rows) == as_columns(run_id, rows)
            and self._stored_failures(run_id) == failures
        ):
            return False
        self._update_run(run_id, labels)
        for table in (t.measurements, t.failures):
            self.connection.execute(delete(table).filter_by(run_id=run_id))
        insert_rows(self.connection, run_id, rows)
        bulk_insert(self.connection, t.failures, failures)
        return True

    def revise(self, run_id: int, rows: Mapping[int, StoredRow]) -> None:
        """Replace some of a run's rows, which are keyed by series id."""
        replace_rows(self.connection, run_id, rows)
        self._update_run(run_id, {})

    def set_meta(self, run_id: int, meta: Mapping[str, str]) -> None:
        self._update_run(run_id, {"meta": meta})

    def add_parts(self, run_id: int, parts: Mapping[str, int]) -> None:
        """Record that these parts, each with its source's id, are in a run."""
        bulk_insert(self.connection, t.parts, [(part, run_id, id) for part, id in parts.items()])

    def _update_run(self, run_id: int, columns: Mapping[str, Any]) -> None:
        revised = update(t.runs).filter_by(id=run_id).values(revision=t.runs.c.revision + 1)
        self.connection.execute(revised.values(columns))

    def _stored_failures(self, run_id: int) -> list[tuple[Any, ...]]:
        query = select(t.failures).filter_by(run_id=run_id).order_by(t.failures.c.benchmark_id)
        return list(map(tuple, self.connection.execute(query)))

    def _failure_rows(self, run_id: int, failures: Sequence[Failure]) -> list[tuple[Any, ...]]:
        ids = self._ids.benchmarks(failure.benchmark for failure in failures)
        by_id = dict(zip(ids, failures, strict=True))
        return [(run_id, id, each.skipped, each.message) for id, each in sorted(by_id.items())]


def _pooled(
    run: PackedRun, ids: Sequence[int], stored: Sequence[StoredRow] = ()
) -> dict[int, StoredRow]:
    """Return one row for each series id, pooling repeats within the run and with `stored`."""
    rows = dict(zip(ids, run.rows, strict=True))
    if stored or len(rows) < len(ids):
        repeats = defaultdict(list, {row.series_id: [row] for row in stored})
        for id, row in zip(ids, run.rows, strict=True):
            repeats[id].append(row)
        names = dict(zip(ids, run.series, strict=True))
        rows |= {id: pool(names[id], group) for id, group in repeats.items() if len(group) > 1}
    return rows


def _label_columns(labels: Labels) -> dict[str, Any]:
    return {
        "date": labels.date,
        "commit_hash": labels.commit,
        "commit_date": labels.commit_date,
        "branch": labels.branch,
        "meta": labels.meta,
    }


def _check_same_execution(stored: Row[Any], labels: Labels) -> None:
    """Refuse to pool last night's run with tonight's merely because they share a name."""
    apart = abs(stored.date - (labels.date or stored.date))
    if apart > _LONGEST_RUN and not (stored.commit_hash and labels.commit):
        cause = f"the run {labels.run!r} measured the same things on {format_date(stored.date)}"
        raise ReadError(cause, _USE_ANOTHER_NAME)


def _joined_labels(stored: Row[Any], labels: Labels) -> dict[str, Any]:
    """Return a run's label columns after a file joins it. Another commit or branch is refused."""
    for word, old, new, same in (
        ("commit", stored.commit_hash, labels.commit, same_commit),
        ("branch", stored.branch, labels.branch, str.__eq__),
    ):
        if old and new and not same(old, new):
            cause = f"the run {labels.run!r} is of {word} {old}, and this file is of {new}"
            raise ReadError(cause, _USE_ANOTHER_NAME)
    return {
        "date": min(stored.date, labels.date or stored.date),
        "commit_hash": stored.commit_hash or labels.commit,
        "commit_date": stored.commit_date or labels.commit_date,
        "branch": stored.branch or labels.branch,
        "meta": {**labels.meta, **stored.meta},
    }
