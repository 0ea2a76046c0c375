"""Reading the kept sources again, so that old runs gain from a better reader."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, partial
from itertools import islice

from msgspec.structs import replace
from sqlalchemy import Connection

from benchbook.config import Config
from benchbook.definitions import Definition, Origin
from benchbook.ingest.defining import define, holder_of
from benchbook.ingest.labelling import said_of
from benchbook.ingest.options import first_wins
from benchbook.ingest.pipeline import Progress
from benchbook.ingest.rereading import Rereader, joined
from benchbook.ingest.tally import Tally
from benchbook.listings import IngestReport, RunRow
from benchbook.matching import same_commit
from benchbook.records import Labels, Problem, Run
from benchbook.store import copying, reads, removals, sightings, sources
from benchbook.store.database import Database
from benchbook.store.naming import Renames
from benchbook.store.sources import Kept
from benchbook.store.writes import Writer
from benchbook.upkeep.removing import named_ids

_RUNS_A_TURN = 20


def read_again(
    database: Database,
    config: Config,
    names: Sequence[int | str],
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
            job.redefine(config)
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
        self._found: dict[str, str] = {}
        """The path of each part that the readers found."""

    def revise(self, rows: Iterable[RunRow]) -> None:
        rows = iter(rows)
        while batch := list(islice(rows, _RUNS_A_TURN)):
            self._revise(batch)
        with self._writer.transaction():
            # Even if nothing changed now: an earlier attempt may have been cut short before this.
            removals.prune(self._writer.connection)
        self._tell_of_new_runs()
        self.tally.problems[:] = dict.fromkeys(self.tally.problems)

    def _revise(self, rows: Sequence[RunRow]) -> None:
        read: dict[int, list[tuple[Kept, Run]]] = {}
        with self._writer.reading() as connection:
            for row in rows:
                files = [
                    self._read(connection, *each) for each in self._parts.get(row.id, {}).items()
                ]
                if files and all(files):
                    read[row.id] = list(filter(None, files))
        with self._writer.transaction():
            renames_at: Callable[..., Renames] = cache(partial(Renames, self._writer.renames))
            for row in rows:
                # Another process may have removed the run since, or joined a file to it.
                if row.id in read and self._writer.parts_of(row.id) == set(self._parts[row.id]):
                    self._rewrite(row, read[row.id], renames_at)

    def _read(self, connection: Connection, part: str, id: int) -> tuple[Kept, Run] | None:
        source = self._kept[id]
        with self.tally.refusing(source.path):
            reread = self._rereader.read(connection, source)
            if id not in self._defined:
                self._defined[id] = reread.contents.definitions
                self._found |= dict.fromkeys(reread.by_part, source.path)
            return source, reread.run(part)
        return None

    def _rewrite(
        self, row: RunRow, files: Sequence[tuple[Kept, Run]], renames_at: Callable[..., Renames]
    ) -> None:
        first, _ = files[0]
        labels = _relabelled(row, [said_of(run.labels, source.labels) for source, run in files])
        run = renames_at(first.ingested).run(joined([run for _, run in files]))
        with self.tally.refusing(first.path):
            with self._writer.whole():
                self._writer.add_builtin(run)
                changed = self._writer.rewrite(row.id, replace(run, labels=labels))
            if changed:
                self.tally.run_ids.add(row.id)
                self.tally.measurements += len(run.measurements)

    def _tell_of_new_runs(self) -> None:
        """Git and CI are no longer there to label them, so they are for `ingest` to add."""
        with self._writer.transaction():
            new = self._found.keys() - self._writer.stored_as(self._found).keys()
        for path in sorted({self._found[part] for part in new}):
            cause = "today's reader finds runs in it that the book lacks"
            self.tally.warn(path, [Problem(cause, "ingest the file again, by name")])
        if new:
            with self._writer.transaction():
                sightings.forget_all(self._writer.connection)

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


def _relabelled(row: RunRow, said: Sequence[Labels]) -> Labels:
    """The files' word, and for the rest what git, CI or the config said at the time."""
    stored = copying.labels_of(row)
    labels = first_wins(*said, stored)
    if labels.commit and row.commit and same_commit(labels.commit, row.commit):
        # Git may have made a short hash whole.
        labels = replace(labels, commit=row.commit)
    return replace(labels, date=min(each.date or row.date for each in said))
