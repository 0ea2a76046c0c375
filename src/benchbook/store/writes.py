"""Storing a file's runs: whole, once, or not at all."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from typing import Any, Self

from msgspec.structs import asdict
from sqlalchemy import Connection, Row, Table, delete, select, update
from sqlalchemy.exc import DBAPIError

from benchbook.counters.builtins import builtin_definitions
from benchbook.records import Failure, Labels
from benchbook.store import renames
from benchbook.store import tables as t
from benchbook.store.database import Database
from benchbook.store.definitions import define
from benchbook.store.driver import Driver, Rows, batches, columns_of
from benchbook.store.joining import check_one_execution, joined_labels, take_repeated
from benchbook.store.naming import Rename
from benchbook.store.packing import Figures, PackedRun, pool
from benchbook.store.series import SeriesIds
from benchbook.store.sources import Kept


class Writer:
    """Writes the files of one command. A dry run does all the same, but never commits."""

    def __init__(self, database: Database, connection: Connection, dry_run: bool) -> None:
        self._database = database
        self.connection = connection
        self.renames: Sequence[Rename] = ()
        self._driver = Driver(connection)
        self._dry_run = dry_run
        self._generation: object = None
        self._forget()
        if dry_run:
            connection.begin()

    @classmethod
    @contextmanager
    def of(cls, database: Database, *, dry_run: bool = False) -> Iterator[Self]:
        with database.writing() as connection:
            yield cls(database, connection, dry_run)

    def reading(self) -> AbstractContextManager[Connection]:
        """Between transactions, a view of what has been written that holds up no other writer."""
        return nullcontext(self.connection) if self._dry_run else self._database.reading()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """One turn as the only writer."""
        with self._forgetting(), nullcontext() if self._dry_run else self.connection.begin():
            self.catch_up()
            yield

    @contextmanager
    def whole(self) -> Iterator[None]:
        """Within a transaction, work that an error undoes alone."""
        with self._forgetting(), self._driver.savepoint():
            yield

    @contextmanager
    def if_possible(self) -> Iterator[None]:
        """A transaction that a book can do without, as one that is read-only must."""
        with suppress(DBAPIError), self.transaction():
            yield

    def catch_up(self) -> None:
        """Upkeep, perhaps in another process, may have deleted or renamed what is remembered."""
        generation = self._driver.rows("SELECT max(id) FROM generations")
        if generation != self._generation:
            self._forget()
            self._generation, self.renames = generation, list(renames.log(self.connection))

    @contextmanager
    def _forgetting(self) -> Iterator[None]:
        try:
            yield
        except BaseException:
            self._forget()
            self._generation = None
            raise

    def _forget(self) -> None:
        self._ids = SeriesIds(self.connection)
        self._libraries: set[str] = set()

    def stored_as(self, parts: Collection[str], restore: bool = False) -> dict[str, int | None]:
        """For each of these parts that the book has had, its run's id, or None if it is removed.

        `restore` first forgets that any of them was.
        """
        found: dict[str, int | None] = {}
        for batch in batches(parts):
            if restore:
                self.connection.execute(delete(t.removals).where(t.removals.c.identity.in_(batch)))
            among = f"WHERE identity IN ({', '.join('?' * len(batch))})"
            sql = f"SELECT identity, run_id FROM parts {among} UNION ALL "
            found.update(
                self._driver.rows(f"{sql} SELECT identity, NULL FROM removals {among}", *batch * 2)
            )
        return {part: found[part] for part in parts if part in found}

    def has_source(self, digest: str) -> bool:
        return bool(self._driver.rows("SELECT id FROM sources WHERE digest = ? LIMIT 1", digest))

    def named(self, name: str) -> dict[str, str]:
        """The machine of each run of this name, by the run's identity, oldest first."""
        query = (
            select(t.runs.c.identity, t.machines.c.name)
            .join(t.machines)
            .where(t.runs.c.name == name)
        )
        return {
            row.identity: row.name for row in self.connection.execute(query.order_by(t.runs.c.id))
        }

    def parts_of(self, run_id: int) -> set[str]:
        rows = self._driver.rows("SELECT identity FROM parts WHERE run_id = ?", run_id)
        return {identity for (identity,) in rows}

    def add_source(self, source: Kept, compressed: Callable[[str], bytes]) -> int:
        """`compressed` gives the data for a digest that the book lacks."""
        for digest in (source.digest, *source.companions.values()):
            if not self._driver.rows("SELECT 1 FROM contents WHERE digest = ?", digest):
                self._driver.insert(t.contents, digest=digest, data=compressed(digest))
        return int(self._driver.insert(t.sources, "id", **asdict(source)))

    def add_builtin(self, run: PackedRun) -> None:
        """The book keeps its own copy, so that it explains itself to any reader of SQL."""
        for library in {counter.profiler.library for _, _, counter in run.series} - self._libraries:
            if builtin := builtin_definitions(library):
                define(self.connection, "builtin", library, builtin)
            self._libraries.add(library)

    def add_run(
        self, run: PackedRun, identity: str, parts: Mapping[str, int], **columns: int
    ) -> int:
        """Store a run, or join it to the one of its name.

        `parts` has the id of each one's source, and `columns` what a run brings from another book.
        """
        labels = run.labels
        if earlier := self._run(identity=identity) if labels.run else None:
            run_id, machine_id = earlier.id, earlier.machine_id
            self._revise(run_id, joined_labels(earlier, labels))
        else:
            machine_id = self._ids.machine(str(labels.machine))
            row = {"identity": identity, "name": labels.run, "machine_id": machine_id}
            run_id = self._driver.insert(t.runs, "id", **row, **_placed(labels), **columns)
        for part, source_id in parts.items():
            self._driver.insert(t.parts, identity=part, run_id=run_id, source_id=source_id)
        ids, failed = (
            self._ids.series(run.series, machine_id),
            self._failure_rows(run_id, run.failures),
        )
        repeated = take_repeated(self.connection, run_id, set(ids)) if earlier else {}
        measured = _measurement_rows(run_id, run, ids, repeated)
        if earlier:
            if repeated:
                check_one_execution(earlier, labels)
            noted = {row[1] for row in self._stored(t.failures, run_id)}
            failed = [row for row in failed if row[1] not in noted]
        self._driver.insert_all(t.measurements, measured)
        self._driver.insert_all(t.failures, failed)
        return int(run_id)

    def rewrite(self, run_id: int, run: PackedRun) -> bool:
        """Give a run these results and labels, on its own machine. Says whether they differ."""
        stored = self.connection.execute(select(t.runs).filter_by(id=run_id)).one()
        ids = self._ids.series(run.series, stored.machine_id)
        wanted: dict[Table, Rows] = {
            t.measurements: _measurement_rows(run_id, run, ids, {}),
            t.failures: self._failure_rows(run_id, run.failures),
        }
        placed = _placed(run.labels)
        if all(getattr(stored, name) == value for name, value in placed.items()) and all(
            self._stored(table, run_id) == rows for table, rows in wanted.items()
        ):
            return False
        self._revise(run_id, placed)
        for table, rows in wanted.items():
            self.connection.execute(delete(table).filter_by(run_id=run_id))
            self._driver.insert_all(table, rows)
        return True

    def _run(self, **key: object) -> Row[Any] | None:
        return self.connection.execute(select(t.runs).filter_by(**key)).first()

    def _revise(self, run_id: int, columns: Mapping[str, Any]) -> None:
        revised = update(t.runs).filter_by(id=run_id).values(revision=t.runs.c.revision + 1)
        self.connection.execute(revised.values(columns))

    def _stored(self, table: Table, run_id: int) -> Rows:
        """A run's rows in the form that they are written in."""
        columns = (
            f"CAST({name} AS TEXT)" if name in ("stated", "details") else name
            for name in columns_of(table)
        )
        sql = f"SELECT {', '.join(columns)} FROM {table.name} WHERE run_id = ? ORDER BY 2"
        return self._driver.rows(sql, run_id)

    def _failure_rows(self, run_id: int, failures: Sequence[Failure]) -> Rows:
        if not failures:
            return []
        ids = self._ids.benchmarks(failure.benchmark for failure in failures)
        by_id = dict(zip(ids, failures, strict=True))
        return [(run_id, id, each.skipped, each.message) for id, each in sorted(by_id.items())]


def _measurement_rows(
    run_id: int, run: PackedRun, ids: Sequence[int], earlier: Mapping[int, Figures]
) -> Rows:
    """One for each series, with its repeats pooled."""
    by_series = dict(zip(ids, run.figures, strict=True))
    if earlier or len(by_series) < len(ids):
        repeats = defaultdict(list, {id: [figures] for id, figures in earlier.items()})
        for id, figures in zip(ids, run.figures, strict=True):
            repeats[id].append(figures)
        names = dict(zip(ids, run.series, strict=True))
        by_series |= {id: pool(names[id], its) for id, its in repeats.items() if len(its) > 1}
    return [(run_id, id, *by_series[id]) for id in sorted(by_series)]


def _placed(labels: Labels) -> dict[str, Any]:
    return {
        "date": labels.date,
        "commit_hash": labels.commit,
        "commit_date": labels.commit_date,
        "branch": labels.branch,
        "meta": labels.meta,
    }
