"""`reingest`: reads the stored sources again, so that old runs gain from a better reader."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from typing import TypeVar

from msgspec.structs import replace
from sqlalchemy import Connection

from benchbook.config import Config
from benchbook.definitions import Definition, Origin
from benchbook.ingest.definitions import define, holder_of
from benchbook.ingest.labels import explicit_labels
from benchbook.ingest.options import first_wins
from benchbook.ingest.pipeline import Progress
from benchbook.ingest.report import ReportBuilder
from benchbook.names import same_commit
from benchbook.query.selection import RunName
from benchbook.records import Benchmark, Better, Counter, Labels, Problem, Scope
from benchbook.results import IngestReport, RunRow
from benchbook.store import file_cache, read, removals, sources
from benchbook.store.copy import labels_of
from benchbook.store.database import Database
from benchbook.store.measurements import PackedRun
from benchbook.store.renames import ResultMover, key_of
from benchbook.store.sources import StoredSource
from benchbook.store.write import Writer
from benchbook.upkeep.remove import named_ids
from benchbook.upkeep.reread import Replay, Rereader

_RUNS_A_TURN = 20


def reingest(
    database: Database,
    config: Config,
    names: Sequence[RunName],
    dry_run: bool,
    progress: Progress,
) -> IngestReport:
    with Writer.open(database, dry_run=dry_run) as writer, Rereader.of(config.folder) as rereader:
        with writer.reading() as connection:
            runs = read.runs(connection)
            job = _Reingester(
                writer, rereader, sources.stored_sources(connection), sources.parts(connection)
            )
        ids = named_ids(runs, names, runs) if names else {run.id for run in runs}
        job.revise(progress(sorted((run for run in runs if run.id in ids), key=lambda r: r.id)))
        if not names:
            job.add_missed_runs()
            job.redescribe()
            job.redefine(config)
        job.report.problems[:] = dict.fromkeys(job.report.problems)
        with writer.reading() as connection:
            return job.report.build(connection)


class _Reingester:
    def __init__(
        self,
        writer: Writer,
        rereader: Rereader,
        kept: Mapping[int, StoredSource],
        parts: Mapping[int, Mapping[str, int]],
    ) -> None:
        self.report = ReportBuilder()
        self._writer = writer
        self._rereader = rereader
        self._kept = kept
        self._parts = parts
        self._defined: dict[int, list[Definition]] = {}
        self._found: dict[int, list[str]] = {}
        """The parts that the readers find in each source."""
        self._descriptions = Descriptions()

    def revise(self, rows: Iterable[RunRow]) -> None:
        rows = iter(rows)
        while batch := list(islice(rows, _RUNS_A_TURN)):
            self._revise(batch)
        with self._writer.transaction():
            # Even if nothing changed now: an earlier attempt may have been cut short before this.
            removals.prune(self._writer.connection)

    def _revise(self, rows: Sequence[RunRow]) -> None:
        files_by_run: dict[int, list[tuple[StoredSource, PackedRun]]] = {}
        with self._writer.reading() as connection:
            for row in rows:
                files = [
                    self._read(connection, *each) for each in self._parts.get(row.id, {}).items()
                ]
                if files and all(files):
                    files_by_run[row.id] = list(filter(None, files))
        with self._writer.transaction():
            replay = Replay(self._writer.renames)
            for row in rows:
                # Another process may have removed the run since, or joined a file to it.
                if row.id in files_by_run and self._writer.parts_of(row.id) == set(
                    self._parts[row.id]
                ):
                    self._rewrite(row, files_by_run[row.id], replay)

    def _read(
        self, connection: Connection, part: str, id: int
    ) -> tuple[StoredSource, PackedRun] | None:
        source = self._kept[id]
        with self.report.catching(source.path):
            reread = self._rereader.read(connection, source)
            if id not in self._defined:
                self._defined[id] = reread.contents.definitions
                self._found[id] = list(reread.contents.runs)
            return source, reread.run(part)
        return None

    def _rewrite(
        self, row: RunRow, files: Sequence[tuple[StoredSource, PackedRun]], replay: Replay
    ) -> None:
        first, _ = files[0]
        said = [explicit_labels(run.labels, source.labels) for source, run in files]
        run = replace(replay.run(files), labels=relabelled(labels_of(row), said))
        with self.report.catching(first.path):
            with self._writer.savepoint():
                self._writer.add_builtin(run)
                changed = self._writer.rewrite(row.id, run)
            self._descriptions.hear(run, row.machine)
            if changed:
                self._count(row.id, run)

    def _count(self, id: int, run: PackedRun) -> None:
        self.report.run_ids.add(id)
        self.report.measurements += len(run.series)

    def add_missed_runs(self) -> None:
        with self._writer.transaction():
            had = self._writer.find_parts({part for its in self._found.values() for part in its})
        for id, parts in self._found.items():
            if any(part not in had for part in parts):
                with self.report.catching(self._kept[id].path), self._writer.transaction():
                    self._add_from(id)
                    file_cache.forget_all(self._writer.connection)

    def _add_from(self, id: int) -> None:
        writer, source = self._writer, self._kept[id]
        reread, replay = self._rereader.read(writer.connection, source), Replay(writer.renames)
        stored = {run: part for run, its in self._parts.items() for part in its if its[part] == id}
        # This refuses a source that has lost a stored run, which a new one may only repeat.
        others = [
            (labels_of(row), explicit_labels(reread.run(stored[row.id]).labels, source.labels))
            for row in read.runs(writer.connection, stored)
        ]
        had = writer.find_parts(reread.contents.runs)
        for part in (part for part in reread.contents.runs if part not in had):
            run = reread.run(part)
            if labels := labelled_like(explicit_labels(run.labels, source.labels), others):
                run = replace(replay.run([(source, run)]), labels=labels)
                writer.add_builtin(run)
                self._count(writer.add_run(run, part, {part: id}), run)
            else:
                cause = "today's reader finds runs in it that need their labels from git or CI"
                self.report.add_problems(
                    source.path, [Problem(cause, "ingest the file again, by name")]
                )

    def redescribe(self) -> None:
        with self._writer.transaction():
            self.report.run_ids |= self._descriptions.correct(self._writer.connection)

    def redefine(self, config: Config) -> None:
        """From the last version of each file of definitions, and from the results in order."""
        of_runs = {id for its in self._parts.values() for id in its.values()}
        last = {holder_of("user", each): id for id, each in self._kept.items() if id not in of_runs}
        last.pop("", None)
        for id in last.values():
            source = self._kept[id]
            with self.report.catching(source.path):
                with self._writer.reading() as connection:
                    reread = self._rereader.read(connection, source)
                origin, said = reread.format.origin, reread.contents.definitions
                if origin == "result":
                    self._defined[id] = said
                else:
                    self._define(config, source.path, origin, holder_of(origin, source), said)
        if said := [each for _, its in sorted(self._defined.items()) for each in its]:
            with self.report.catching("<results>"):
                self._define(config, "<results>", "result", "", said)

    def _define(
        self, config: Config, path: str, origin: Origin, holder: str, said: Sequence[Definition]
    ) -> None:
        warnings: list[Problem] = []
        with self._writer.transaction(), self._writer.savepoint():
            changed = define(self._writer.connection, config, origin, holder, said, warnings)
        self.report.definitions += changed
        self.report.add_problems(path, warnings)


T = TypeVar("T")


class Descriptions:
    """Hears what today's readers say, and corrects what none of them says any longer."""

    def __init__(self) -> None:
        self._benchmarks: dict[Benchmark, None] = {}
        self._series: dict[tuple[str, Benchmark, Scope, Counter], None] = {}

    def hear(self, run: PackedRun, machine: str) -> None:
        self._series |= dict.fromkeys((machine, *each) for each in run.series)
        self._benchmarks |= dict.fromkeys(run.benchmarks)

    def correct(self, connection: Connection) -> set[int]:
        """Gives the ids of the runs that this changes."""
        mover = ResultMover(connection)
        benchmarks, counters = read.benchmarks(connection), read.counters(connection)
        families = _grouped((key_of(each), each) for each in self._benchmarks)
        for id, stored in benchmarks.items():
            said = families[key_of(stored)]
            if said and _placing(stored) not in map(_placing, said):
                mover.move(id, said[0])
        directions: dict[object, list[Better]] = _grouped(
            ((machine, key_of((benchmark, scope, counter))), counter.better)
            for machine, benchmark, scope, counter in self._series
        )
        for each in read.series(connection, benchmarks):
            key = key_of((benchmarks[each.benchmark_id], each.scope, counters[each.counter_id]))
            if (ways := directions[each.machine, key]) and each.better not in ways:
                mover.set_direction(each.id, ways[0])
        return mover.revise_runs()


def _grouped(pairs: Iterable[tuple[object, T]]) -> dict[object, list[T]]:
    groups = defaultdict(list)
    for key, thing in pairs:
        groups[key].append(thing)
    return groups


def _placing(benchmark: Benchmark) -> object:
    return benchmark.family, dict(benchmark.parameters)


def relabelled(stored: Labels, said: Sequence[Labels]) -> Labels:
    """The files' word, and for the rest what the run was given at the time."""
    labels = first_wins(*said, stored)
    if labels.commit and stored.commit and same_commit(labels.commit, stored.commit):
        # Git may have made a short hash whole.
        labels = replace(labels, commit=stored.commit)
    return replace(labels, date=min(filter(None, (each.date or stored.date for each in said))))


def labelled_like(said: Labels, others: Iterable[tuple[Labels, Labels]]) -> Labels | None:
    """For a newly found run, given the stored and the said labels of its file's other runs.

    None if none of them shows what it would have been given.
    """
    for stored, theirs in others:
        if said.run or theirs.run or said.machine != theirs.machine:
            continue
        if (said.commit, said.branch) == (theirs.commit, theirs.branch):
            meta = {key: value for key, value in stored.meta.items() if key not in theirs.meta}
            return replace(relabelled(replace(stored, meta=meta), [said]), machine=stored.machine)
        if _place(stored) == _place(theirs):
            return replace(said, machine=stored.machine, date=said.date or stored.date)
    return None


def _place(labels: Labels) -> object:
    return labels.commit, labels.commit_date, labels.branch
