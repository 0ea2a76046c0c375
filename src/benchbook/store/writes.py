"""Storing a file's runs: whole, once, or not at all."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from typing import Any

import msgspec
from msgspec.structs import replace
from sqlalchemy import Connection, Row, delete, insert, select, update

from benchbook.counters.builtins import builtin_definitions
from benchbook.dates import format_date
from benchbook.errors import ReadError
from benchbook.matching import same_commit
from benchbook.records import Failure, IdentifiedRun, Labels, Measurement, Source, pool
from benchbook.store import sources
from benchbook.store import tables as t
from benchbook.store.definitions import define
from benchbook.store.packing import pack_samples, unpack_samples
from benchbook.store.series import SeriesIds

_LONGEST_RUN = timedelta(hours=12)
_OWN_NAME = "give each execution a --run name of its own"


class Writer:
    """Writes the files of one command. A dry run does all the same, but never commits."""

    def __init__(self, connection: Connection, *, dry_run: bool = False) -> None:
        self.connection = connection
        self._begin = connection.begin_nested if dry_run else connection.begin
        self._ids = SeriesIds(connection)
        self._libraries: set[str] = set()
        self._now = datetime.now(UTC)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        try:
            with self._begin():
                yield
        except BaseException:
            self._ids = SeriesIds(self.connection)
            self._libraries.clear()
            raise

    def stored_as(self, parts: Sequence[str]) -> dict[str, int]:
        """The run's id for each of these parts that the book already has."""
        query = select(t.Part.identity, t.Part.run_id)
        batches = (parts[start : start + 500] for start in range(0, len(parts), 500))
        return {
            row.identity: row.run_id
            for batch in batches
            for row in self.connection.execute(query.where(t.Part.identity.in_(batch)))
        }

    def add(self, source: Source, runs: Sequence[IdentifiedRun]) -> list[int]:
        source_id = sources.add(self.connection, source, self._now)
        for library in {m.counter.profiler.library for each in runs for m in each.run.measurements}:
            self._add_builtin(library)
        return [self._add_run(run, source_id) for run in runs]

    def _add_builtin(self, library: str) -> None:
        """The book keeps its own copy, so that it explains itself to any reader of SQL."""
        if library not in self._libraries and (builtin := builtin_definitions(library)):
            define(self.connection, "builtin", library, builtin)
        self._libraries.add(library)

    def _insert(self, table: type[t.Base], **values: Any) -> Any:
        key = self.connection.execute(insert(table), values).inserted_primary_key
        return key and key[0]

    def _add_run(self, identified: IdentifiedRun, source_id: int) -> int:
        run, labels = identified.run, identified.run.labels
        machine_id = self._ids.machine(str(labels.machine))
        same = select(t.Run).where(t.Run.identity == identified.identity)
        earlier = self.connection.execute(same).first() if labels.run else None
        if earlier:
            run_id: int = earlier.id
            joined = _joined(earlier, labels)
            self.connection.execute(update(t.Run).where(t.Run.id == run_id).values(joined))
        else:
            run_id = self._insert(
                t.Run,
                identity=identified.identity,
                name=labels.run,
                machine_id=machine_id,
                date=labels.date,
                commit_hash=labels.commit,
                commit_date=labels.commit_date,
                branch=labels.branch,
                meta=labels.meta,
            )
        self._insert(t.Part, identity=identified.part, run_id=run_id, source_id=source_id)
        by_series: dict[int, Measurement] = {}
        series_ids = self._ids.series(run.measurements, machine_id)
        for id, each in zip(series_ids, run.measurements, strict=True):
            by_series[id] = pool(by_series[id], each) if id in by_series else each
        if earlier:
            if pooled := self._take_to_pool(run_id, by_series):
                _check_one_execution(earlier, labels)
            by_series |= pooled
        self._add_measurements(run_id, by_series)
        self._add_failures(run_id, run.failures)
        return run_id

    def _take_to_pool(self, run_id: int, new: dict[int, Measurement]) -> dict[int, Measurement]:
        """Remove the measurements that a joining file repeats, and give the pooled ones."""
        table, pooled = t.Measurement, {}
        stored = select(table.series_id, table.samples, table.failed).where(table.run_id == run_id)
        for id, samples, failed in self.connection.execute(stored).all():
            if id in new:
                earlier = replace(new[id], samples=unpack_samples(samples), failed=failed)
                pooled[id] = pool(earlier, new[id])
                self.connection.execute(delete(table).filter_by(run_id=run_id, series_id=id))
        return pooled

    def _add_measurements(self, run_id: int, by_series: dict[int, Measurement]) -> None:
        # Tuples straight to the driver are several times faster than dicts through Core.
        rows = [
            (
                run_id,
                series_id,
                each.value,
                pack_samples(each.samples),
                msgspec.json.encode(each.stated).decode() if each.stated else None,
                msgspec.json.encode(each.details).decode() if each.details else None,
                each.version,
                each.failed,
                each.intervals,
                each.scaled_by,
            )
            for series_id, each in sorted(by_series.items())
        ]
        columns = t.Measurement.__table__.columns.keys()
        marks = ["?" if self.connection.dialect.paramstyle == "qmark" else "%s"] * len(columns)
        statement = f"INSERT INTO measurements ({', '.join(columns)}) VALUES ({', '.join(marks)})"
        if rows:
            self.connection.exec_driver_sql(statement, rows)

    def _add_failures(self, run_id: int, failures: Sequence[Failure]) -> None:
        if not failures:
            return
        noted = set(
            self.connection.scalars(select(t.Failure.benchmark_id).filter_by(run_id=run_id))
        )
        ids = self._ids.benchmarks(failure.benchmark for failure in failures)
        for id, failure in dict(zip(ids, failures, strict=True)).items():
            if id not in noted:
                fields = {"skipped": failure.skipped, "message": failure.message}
                self._insert(t.Failure, run_id=run_id, benchmark_id=id, **fields)


def _check_one_execution(earlier: Row[Any], labels: Labels) -> None:
    """Last night's run and tonight's, under one name, are not repeats of each other."""
    apart = abs(earlier.date - (labels.date or earlier.date))
    if apart > _LONGEST_RUN and not (earlier.commit_hash and labels.commit):
        when = format_date(earlier.date)
        raise ReadError(f"the run {labels.run!r} measured the same things on {when}", _OWN_NAME)


def _joined(earlier: Row[Any], labels: Labels) -> dict[str, Any]:
    for word, old, new, same in (
        ("commit", earlier.commit_hash, labels.commit, same_commit),
        ("branch", earlier.branch, labels.branch, str.__eq__),
    ):
        if old and new and not same(old, new):
            cause = f"the run {labels.run!r} is of {word} {old}, and this file is of {new}"
            raise ReadError(cause, _OWN_NAME)
    return {
        "date": min(earlier.date, labels.date or earlier.date),
        "commit_hash": earlier.commit_hash or labels.commit,
        "commit_date": earlier.commit_date or labels.commit_date,
        "branch": earlier.branch or labels.branch,
        "meta": {**labels.meta, **earlier.meta},
    }
