"""Reading the kept sources again, so that old runs gain from a better reader."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import islice

from msgspec.structs import replace
from sqlalchemy import Connection

from benchbook.config import Config
from benchbook.definitions import Definition, Origin
from benchbook.ingest.defining import define, holder_of
from benchbook.ingest.labelling import said_of
from benchbook.ingest.pipeline import Progress
from benchbook.ingest.rereading import Replay, Rereader
from benchbook.ingest.tally import Tally
from benchbook.listings import IngestReport, RunRow
from benchbook.query.runs import RunName
from benchbook.records import Problem
from benchbook.store import reads, removals, sightings, sources
from benchbook.store.copying import labels_of
from benchbook.store.database import Database
from benchbook.store.packing import PackedRun
from benchbook.store.sources import Kept
from benchbook.store.writes import Writer
from benchbook.upkeep.describing import Descriptions
from benchbook.upkeep.relabelling import labelled_like, relabelled
from benchbook.upkeep.removing import named_ids

_RUNS_A_TURN = 20


def read_again(
    database: Database,
    config: Config,
    names: Sequence[RunName],
    dry_run: bool,
    progress: Progress,
) -> IngestReport:
    with Writer.of(database, dry_run=dry_run) as writer, Rereader.of(config.folder) as rereader:
        with writer.reading() as connection:
            runs = reads.runs(connection)
            job = _Reingester(writer, rereader, sources.kept(connection), sources.parts(connection))
        ids = named_ids(runs, names, runs) if names else {run.id for run in runs}
        job.revise(progress(sorted((run for run in runs if run.id in ids), key=lambda r: r.id)))
        if not names:
            job.add_missed_runs()
            job.redescribe()
            job.redefine(config)
        job.tally.problems[:] = dict.fromkeys(job.tally.problems)
        with writer.reading() as connection:
            return job.tally.report(connection)


class _Reingester:
    def __init__(
        self,
        writer: Writer,
        rereader: Rereader,
        kept: Mapping[int, Kept],
        parts: Mapping[int, Mapping[str, int]],
    ) -> None:
        self.tally = Tally()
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
        read: dict[int, list[tuple[Kept, PackedRun]]] = {}
        with self._writer.reading() as connection:
            for row in rows:
                files = [
                    self._read(connection, *each) for each in self._parts.get(row.id, {}).items()
                ]
                if files and all(files):
                    read[row.id] = list(filter(None, files))
        with self._writer.transaction():
            replay = Replay(self._writer.renames)
            for row in rows:
                # Another process may have removed the run since, or joined a file to it.
                if row.id in read and self._writer.parts_of(row.id) == set(self._parts[row.id]):
                    self._rewrite(row, read[row.id], replay)

    def _read(self, connection: Connection, part: str, id: int) -> tuple[Kept, PackedRun] | None:
        source = self._kept[id]
        with self.tally.refusing(source.path):
            reread = self._rereader.read(connection, source)
            if id not in self._defined:
                self._defined[id] = reread.contents.definitions
                self._found[id] = list(reread.contents.runs)
            return source, reread.run(part)
        return None

    def _rewrite(
        self, row: RunRow, files: Sequence[tuple[Kept, PackedRun]], replay: Replay
    ) -> None:
        first, _ = files[0]
        said = [said_of(run.labels, source.labels) for source, run in files]
        run = replace(replay.run(files), labels=relabelled(labels_of(row), said))
        with self.tally.refusing(first.path):
            with self._writer.whole():
                self._writer.add_builtin(run)
                changed = self._writer.rewrite(row.id, run)
            self._descriptions.hear(run, row.machine)
            if changed:
                self._count(row.id, run)

    def _count(self, id: int, run: PackedRun) -> None:
        self.tally.run_ids.add(id)
        self.tally.measurements += len(run.series)

    def add_missed_runs(self) -> None:
        with self._writer.transaction():
            had = self._writer.stored_as({part for its in self._found.values() for part in its})
        for id, parts in self._found.items():
            if any(part not in had for part in parts):
                with self.tally.refusing(self._kept[id].path), self._writer.transaction():
                    self._add_from(id)
                    sightings.forget_all(self._writer.connection)

    def _add_from(self, id: int) -> None:
        writer, source = self._writer, self._kept[id]
        reread, replay = self._rereader.read(writer.connection, source), Replay(writer.renames)
        stored = {run: part for run, its in self._parts.items() for part in its if its[part] == id}
        # This refuses a source that has lost a stored run, which a new one may only repeat.
        others = [
            (labels_of(row), said_of(reread.run(stored[row.id]).labels, source.labels))
            for row in reads.runs(writer.connection, stored)
        ]
        had = writer.stored_as(reread.contents.runs)
        for part in (part for part in reread.contents.runs if part not in had):
            run = reread.run(part)
            if labels := labelled_like(said_of(run.labels, source.labels), others):
                run = replace(replay.run([(source, run)]), labels=labels)
                writer.add_builtin(run)
                self._count(writer.add_run(run, part, {part: id}), run)
            else:
                cause = "today's reader finds runs in it that need their labels from git or CI"
                self.tally.warn(source.path, [Problem(cause, "ingest the file again, by name")])

    def redescribe(self) -> None:
        with self._writer.transaction():
            self.tally.run_ids |= self._descriptions.correct(self._writer.connection)

    def redefine(self, config: Config) -> None:
        """From the last version of each file of definitions, and from the results in order."""
        of_runs = {id for its in self._parts.values() for id in its.values()}
        last = {holder_of("user", each): id for id, each in self._kept.items() if id not in of_runs}
        last.pop("", None)
        for id in last.values():
            source = self._kept[id]
            with self.tally.refusing(source.path):
                with self._writer.reading() as connection:
                    reread = self._rereader.read(connection, source)
                origin, said = reread.format.origin, reread.contents.definitions
                if origin == "result":
                    self._defined[id] = said
                else:
                    self._define(config, source.path, origin, holder_of(origin, source), said)
        if said := [each for _, its in sorted(self._defined.items()) for each in its]:
            with self.tally.refusing("<results>"):
                self._define(config, "<results>", "result", "", said)

    def _define(
        self, config: Config, path: str, origin: Origin, holder: str, said: Sequence[Definition]
    ) -> None:
        with self._writer.transaction(), self._writer.whole():
            changed, warnings = define(self._writer.connection, config, origin, holder, said)
        self.tally.definitions += changed
        self.tally.warn(path, warnings)
