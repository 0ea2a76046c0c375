"""`reingest`: parses the stored sources again, so that old runs benefit from improved readers.

It rewrites each run, keeping its id and the labels that came from git or CI. A reingest of the
whole book also adds runs that older readers missed, and updates series and definitions.
"""

from collections import defaultdict
from collections.abc import Container, Iterable, Mapping, Sequence
from itertools import islice
from typing import TypeVar

from msgspec.structs import replace
from sqlalchemy import Connection

from benchbook.config import Config
from benchbook.definitions import Definition, Origin
from benchbook.ingest.definitions import define, holder_of
from benchbook.ingest.labels import explicit_labels
from benchbook.ingest.options import Progress, first_wins
from benchbook.ingest.report import ReportBuilder
from benchbook.ingest.reread import Rereader
from benchbook.names import same_commit
from benchbook.query.run_names import RunName
from benchbook.records import Benchmark, Better, Counter, Labels, Problem, Scope
from benchbook.results import IngestReport, RunRow
from benchbook.store import contents, exchanged, file_cache, read, removals, sources, state
from benchbook.store.copy import labels_of
from benchbook.store.database import Database
from benchbook.store.measurements import PackedRun
from benchbook.store.renames import ResultMover, key_of
from benchbook.store.sources import StoredSource
from benchbook.store.write import Writer
from benchbook.units import counted
from benchbook.upkeep.remove import named_ids
from benchbook.upkeep.replay import RenameReplayer

_RUNS_PER_TRANSACTION = 20

T = TypeVar("T")


def reingest(
    database: Database,
    config: Config,
    names: Sequence[RunName],
    dry_run: bool,
    progress: Progress,
) -> IngestReport:
    """Parse the named runs' sources again, or all sources, and store what changed."""
    with Writer.open(database, dry_run=dry_run) as writer, Rereader.of(config.folder) as rereader:
        with writer.reading() as connection:
            runs, parts = read.runs(connection), sources.parts(connection)
            stored, dropped = sources.stored_sources(connection), contents.dropped(connection)
            benchmarks, counters = read.benchmarks(connection), read.counters(connection)
            ids = named_ids(connection, config, names, runs) if names else {run.id for run in runs}
        gone = {id for id, each in stored.items() if each.digest in dropped}
        job = _Reingester(writer, rereader, stored, parts)
        if skipped := {id for id in ids if not gone.isdisjoint(parts.get(id, {}).values())}:
            cause = f"the files of {counted(len(skipped), 'run')} were not kept, and are not read"
            job.report.add_problems(
                database.name, [Problem(cause, "[retention] sets what is kept")]
            )
            ids -= skipped
        job.rewrite_runs(
            progress(sorted((run for run in runs if run.id in ids), key=lambda r: r.id))
        )
        if not names:
            job.add_missed_runs()
            job.correct_series()
            job.reload_definitions(config, gone)
        with writer.transaction():
            _record_replaced(writer.connection, benchmarks.values(), counters.values())
        job.report.problems[:] = dict.fromkeys(job.report.problems)
        with writer.reading() as connection:
            return job.report.build(connection)


def _record_replaced(
    connection: Connection, benchmarks: Iterable[Benchmark], counters: Iterable[Counter]
) -> None:
    """Record those of the book's former benchmarks and counters whose pages are gone."""
    families = {(each.suite, each.family) for each in read.benchmarks(connection).values()}
    keys = set(map(key_of, read.counters(connection).values()))
    state.add_replaced(
        connection,
        (each for each in benchmarks if (each.suite, each.family) not in families),
        (each for each in counters if key_of(each) not in keys),
    )


class _Reingester:
    def __init__(
        self,
        writer: Writer,
        rereader: Rereader,
        stored_sources: Mapping[int, StoredSource],
        parts: Mapping[int, Mapping[str, int]],
    ) -> None:
        self.report = ReportBuilder()
        self._writer = writer
        self._rereader = rereader
        self._sources = stored_sources
        self._parts = parts
        self._definitions: dict[int, list[Definition]] = {}
        self._parsed_parts: dict[int, list[str]] = {}
        """The parts that the readers find in each source."""
        self._corrector = _SeriesCorrector()

    def rewrite_runs(self, rows: Iterable[RunRow]) -> None:
        """Parse these runs' sources again and rewrite the runs, one batch per transaction."""
        rows = iter(rows)
        while batch := list(islice(rows, _RUNS_PER_TRANSACTION)):
            self._rewrite_batch(batch)
        with self._writer.transaction():
            # Even if nothing changed now: an earlier attempt may have been interrupted before this.
            removals.prune(self._writer.connection)

    def _rewrite_batch(self, rows: Sequence[RunRow]) -> None:
        files_by_run: dict[int, list[tuple[StoredSource, PackedRun]]] = {}
        with self._writer.reading() as connection:
            for row in rows:
                files = [
                    self._read(connection, *each) for each in self._parts.get(row.id, {}).items()
                ]
                if files and all(files):
                    files_by_run[row.id] = list(filter(None, files))
        with self._writer.transaction():
            replayer = RenameReplayer(self._writer.renames)
            for row in rows:
                # Another process may have removed the run since, or joined a file to it.
                if row.id in files_by_run and self._writer.parts_of(row.id) == set(
                    self._parts[row.id]
                ):
                    self._rewrite(row, files_by_run[row.id], replayer)

    def _read(
        self, connection: Connection, part: str, id: int
    ) -> tuple[StoredSource, PackedRun] | None:
        """Return the source and the part parsed from it, or report the error and return None."""
        source = self._sources[id]
        with self.report.catching(source.path):
            reread = self._rereader.read(connection, source)
            if id not in self._definitions:
                self._definitions[id] = reread.contents.definitions
                self._parsed_parts[id] = list(reread.contents.runs)
            return source, reread.run(part)
        return None

    def _rewrite(
        self, row: RunRow, files: Sequence[tuple[StoredSource, PackedRun]], replayer: RenameReplayer
    ) -> None:
        first, _ = files[0]
        explicit = [explicit_labels(run.labels, source.labels) for source, run in files]
        run = replace(replayer.run(files), labels=_updated_labels(labels_of(row), explicit))
        with self.report.catching(first.path):
            with self._writer.savepoint():
                self._writer.add_builtin(run)
                changed = self._writer.rewrite(row.id, run)
            self._corrector.record(run, row.machine)
            if changed:
                exchanged.forget(self._writer.connection, "part", self._parts[row.id])
                self._report_run(row.id, run)

    def _report_run(self, id: int, run: PackedRun) -> None:
        self.report.run_ids.add(id)
        self.report.measurements += len(run.series)

    def add_missed_runs(self) -> None:
        """Add the runs that the current readers find in the sources but the book lacks."""
        with self._writer.transaction():
            existing = self._writer.find_parts(
                {part for run_parts in self._parsed_parts.values() for part in run_parts}
            )
        for id, parts in self._parsed_parts.items():
            if any(part not in existing for part in parts):
                with self.report.catching(self._sources[id].path), self._writer.transaction():
                    self._add_runs_from(id)
                    file_cache.forget_all(self._writer.connection)

    def _add_runs_from(self, id: int) -> None:
        writer, source = self._writer, self._sources[id]
        reread, replayer = (
            self._rereader.read(writer.connection, source),
            RenameReplayer(writer.renames),
        )
        stored = {
            run: part
            for run, run_parts in self._parts.items()
            for part in run_parts
            if run_parts[part] == id
        }
        # This raises if a stored run is no longer found, since a "new" run might be its duplicate.
        others = [
            (labels_of(row), explicit_labels(reread.run(stored[row.id]).labels, source.labels))
            for row in read.runs(writer.connection, stored)
        ]
        existing = writer.find_parts(reread.contents.runs)
        for part in (part for part in reread.contents.runs if part not in existing):
            run = reread.run(part)
            if labels := _infer_labels(explicit_labels(run.labels, source.labels), others):
                run = replace(replayer.run([(source, run)]), labels=labels)
                writer.add_builtin(run)
                self._report_run(writer.add_run(run, part, {part: id}), run)
            else:
                cause = "the current reader finds new runs in it that need labels from git or CI"
                self.report.add_problems(
                    source.path, [Problem(cause, "ingest the file again, by name")]
                )

    def correct_series(self) -> None:
        """Update benchmark families and series directions to match the current readers."""
        with self._writer.transaction():
            self.report.run_ids |= self._corrector.correct(self._writer.connection)

    def reload_definitions(self, config: Config, gone: Container[int]) -> None:
        """Store definitions again: from each file's last version, then from results in order."""
        run_source_ids = {id for run_parts in self._parts.values() for id in run_parts.values()}
        last = {
            holder_of("user", each): id
            for id, each in self._sources.items()
            if id not in run_source_ids
        }
        last.pop("", None)
        for id in (each for each in last.values() if each not in gone):
            source = self._sources[id]
            with self.report.catching(source.path):
                with self._writer.reading() as connection:
                    reread = self._rereader.read(connection, source)
                origin, definitions = reread.format.origin, reread.contents.definitions
                if origin == "result":
                    self._definitions[id] = definitions
                else:
                    self._define(
                        config, source.path, origin, holder_of(origin, source), definitions
                    )
        if definitions := [
            each for _, group in sorted(self._definitions.items()) for each in group
        ]:
            with self.report.catching("<results>"):
                self._define(config, "<results>", "result", "", definitions)

    def _define(
        self,
        config: Config,
        path: str,
        origin: Origin,
        holder: str,
        definitions: Sequence[Definition],
    ) -> None:
        warnings: list[Problem] = []
        with self._writer.transaction(), self._writer.savepoint():
            changed = define(self._writer.connection, config, origin, holder, definitions, warnings)
        self.report.definitions += changed
        self.report.add_problems(path, warnings)


class _SeriesCorrector:
    """Corrects stored families, parameters and directions that no parsed run has any more."""

    def __init__(self) -> None:
        self._benchmarks: dict[Benchmark, None] = {}
        self._series: dict[tuple[str, Benchmark, Scope, Counter], None] = {}

    def record(self, run: PackedRun, machine: str) -> None:
        """Record the benchmarks and series of a newly parsed run."""
        self._series |= dict.fromkeys((machine, *each) for each in run.series)
        self._benchmarks |= dict.fromkeys(run.benchmarks)

    def correct(self, connection: Connection) -> set[int]:
        """Apply the corrections, and return the ids of the runs that changed."""
        mover = ResultMover(connection)
        benchmarks, counters = read.benchmarks(connection), read.counters(connection)
        families = _grouped((key_of(each), each) for each in self._benchmarks)
        for id, stored in benchmarks.items():
            parsed = families[key_of(stored)]
            if parsed and _family_and_parameters(stored) not in map(_family_and_parameters, parsed):
                mover.move(id, parsed[0])
        directions: dict[object, list[Better]] = _grouped(
            ((machine, key_of((benchmark, scope, counter))), counter.better)
            for machine, benchmark, scope, counter in self._series
        )
        for each in read.series(connection, benchmarks):
            key = key_of((benchmarks[each.benchmark_id], each.scope, counters[each.counter_id]))
            if (
                parsed_directions := directions[each.machine, key]
            ) and each.better not in parsed_directions:
                mover.set_direction(each.id, parsed_directions[0])
        return mover.revise_runs()


def _grouped(pairs: Iterable[tuple[object, T]]) -> dict[object, list[T]]:
    groups = defaultdict(list)
    for key, thing in pairs:
        groups[key].append(thing)
    return groups


def _family_and_parameters(benchmark: Benchmark) -> object:
    return benchmark.family, dict(benchmark.parameters)


def _updated_labels(stored: Labels, explicit: Sequence[Labels]) -> Labels:
    """Return the files' explicit labels, with gaps filled from the run's stored labels."""
    labels = first_wins(*explicit, stored)
    if labels.commit and stored.commit and same_commit(labels.commit, stored.commit):
        # Keep the stored hash, which git may have expanded from a short one.
        labels = replace(labels, commit=stored.commit)
    return replace(labels, date=min(filter(None, (each.date or stored.date for each in explicit))))


def _infer_labels(explicit: Labels, others: Iterable[tuple[Labels, Labels]]) -> Labels | None:
    """Return labels for a newly found run, inferred from its file's other runs, or None.

    `others` has the stored and the explicit labels of each of those runs. None means that none of
    them shows which labels the original ingest would have added.
    """
    for stored, other_explicit in others:
        if explicit.run or other_explicit.run or explicit.machine != other_explicit.machine:
            continue
        if (explicit.commit, explicit.branch) == (other_explicit.commit, other_explicit.branch):
            meta = {
                key: value for key, value in stored.meta.items() if key not in other_explicit.meta
            }
            return replace(
                _updated_labels(replace(stored, meta=meta), [explicit]), machine=stored.machine
            )
        if _commit_and_branch(stored) == _commit_and_branch(other_explicit):
            return replace(explicit, machine=stored.machine, date=explicit.date or stored.date)
    return None


def _commit_and_branch(labels: Labels) -> object:
    return labels.commit, labels.commit_date, labels.branch
