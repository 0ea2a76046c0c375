"""Taking in another book: all that this one lacks, and nothing twice."""

from collections.abc import Callable, Iterator, Mapping
from functools import cache, partial

from msgspec.structs import replace
from sqlalchemy import Connection

from benchbook.config import Config
from benchbook.definitions import Definition
from benchbook.errors import ReadError
from benchbook.ingest.definitions import check_effects, holder_of
from benchbook.ingest.discover import STDIN
from benchbook.ingest.options import Options
from benchbook.ingest.report import ReportBuilder
from benchbook.records import Hints, Labels, Problem
from benchbook.results import RunRow
from benchbook.store import copy, definitions, notes, read, removals, renames, sources
from benchbook.store.file_cache import FileStatus
from benchbook.store.measurements import PackedRun
from benchbook.store.renames import Rename, Renames
from benchbook.store.write import Writer
from benchbook.units import counted
from benchbook.upkeep.reread import Rereader, joined


def merge(
    writer: Writer, config: Config, location: str, options: Options
) -> tuple[ReportBuilder, FileStatus]:
    if (options.labels, options.hints, options.format) != (Labels(), Hints(), None):
        raise ReadError("a book's runs keep their own labels", "merge it without such options")
    with writer.reading() as connection:
        if copy.is_own_file(connection, location.removeprefix("sqlite:///")):
            raise ReadError("this is the book itself", "give --db another book to merge it into")
    with copy.open_other_book(location) as other:
        return merge_from(writer, config, other, restore=options.restore)


def merge_from(
    writer: Writer, config: Config, other: Connection, *, restore: bool
) -> tuple[ReportBuilder, FileStatus]:
    """In one transaction, so that a book, like any file, is stored whole or not at all."""
    with writer.transaction(), writer.savepoint():
        merger = _Merger(writer, config, other)
        merger.take_renames()
        # Before the runs, whose values they would otherwise seem to rescale.
        merger.take_definitions()
        outcome = merger.take_runs(restore)
        merger.take_removals()
        merger.take_notes()
    return merger.stored, outcome


class _Merger:
    def __init__(self, writer: Writer, config: Config, other: Connection) -> None:
        self.stored = ReportBuilder()
        self._writer = writer
        self._config = config
        self._ours, self._theirs = writer.connection, other
        self._sources = sources.stored_sources(other)
        self._their_log = renames.log(other)
        self._unknown_there = [each for each in writer.renames if each not in self._their_log]

    def take_renames(self) -> None:
        """Its renames apply to what is here, as those made here will to its runs."""
        for rename, took in self._their_log.items():
            if rename not in self._writer.renames:
                self.stored.problems += _told(rename, renames.apply(self._ours, rename, took))
        self._writer.refresh()

    def take_runs(self, restore: bool) -> FileStatus:
        # A book that moves keeps the ids that people know its runs by.
        keeps_ids = copy.never_had_runs(self._ours)
        parts = sources.parts(self._theirs)
        had = self._writer.find_parts([part for its in parts.values() for part in its], restore)
        missing = {
            id: new
            for id, its in parts.items()
            if (new := {part: source for part, source in its.items() if part not in had})
        }
        source_ids = self._take_sources(parts, missing)
        revisions = read.revisions(self._theirs)
        rows = sorted(read.runs(self._theirs, missing), key=lambda row: row.id)
        for row, run in zip(rows, self._runs(rows, parts, missing), strict=True):
            its = {part: source_ids[source] for part, source in missing[row.id].items()}
            columns = {"revision": revisions[row.id]} | ({"id": row.id} if keeps_ids else {})
            id = self._writer.add_run(run, row.identity, its, **columns)
            self.stored.run_ids.add(id)
            self.stored.measurements += len(run.series)
        if keeps_ids and rows:
            copy.reset_run_id_sequence(self._ours)
        removed = sum(any(had.get(part, 0) is None for part in its) for its in parts.values())
        return FileStatus(tuple(sorted({id for id in had.values() if id})), removed)

    def _take_sources(
        self, parts: Mapping[int, Mapping[str, int]], missing: Mapping[int, Mapping[str, int]]
    ) -> dict[int, int]:
        """Those of the new runs, and new files of definitions. Gives their ids here."""
        needed = {source for its in missing.values() for source in its.values()}
        of_runs = {source for its in parts.values() for source in its.values()}
        here = set(map(_place, sources.stored_sources(self._ours).values()))
        return {
            id: self._writer.add_source(source, partial(sources.compressed, self._theirs))
            for id, source in self._sources.items()
            if id in needed or (id not in of_runs and _place(source) not in here)
        }

    def _runs(
        self,
        rows: list[RunRow],
        parts: Mapping[int, Mapping[str, int]],
        missing: Mapping[int, Mapping[str, int]],
    ) -> Iterator[PackedRun]:
        renames_at: Callable[..., Renames] = cache(partial(Renames, self._unknown_there))
        for row, run in zip(rows, copy.packed_runs(self._theirs, rows), strict=True):
            its = missing[row.id]
            names = renames_at(self._sources[min(its.values())].ingested)
            run = names.run(run) if its == parts[row.id] else self._read_again(its)
            machine = names.machine(row.machine)
            yield replace(run, labels=replace(copy.labels_of(row), machine=machine))

    def _read_again(self, parts: Mapping[str, int]) -> PackedRun:
        """Some files of a joined run are here already. Only the others' bytes tell their share."""
        runs = []
        with Rereader.of(self._config.folder) as rereader:
            for part, id in parts.items():
                source = self._sources[id]
                names = Renames(self._writer.renames, source.ingested)
                runs.append(names.run(rereader.read(self._theirs, source).run(part)))
        return joined(runs)

    def take_removals(self) -> None:
        if ids := sorted(removals.copy_from(self._ours, self._theirs)):
            cause = f"it has removed {counted(len(ids), 'run')} that this book has and keeps"
            command = " ".join(["benchbook remove", *(f"id:{id}" for id in ids)])
            self.stored.problems.append(Problem(cause, f"`{command}` removes them here"))

    def take_definitions(self) -> None:
        """Where both books define a thing, or have a file of one name, this one's word stands."""
        before, here = definitions.statements(self._ours), definitions.by_holder(self._ours)
        taken: list[Definition] = []
        differing: list[str] = []
        for (origin, holder), theirs in definitions.by_holder(self._theirs).items():
            ours = {definitions.key_of(each): each for each in here.get((origin, holder), ())}
            new = [each for each in theirs if definitions.key_of(each) not in ours]
            new = [] if holder and ours else new
            if new:
                definitions.define(self._ours, origin, holder, new)
            taken += new if origin != "builtin" else []
            if origin == "user":
                differing += (each.name for each in set(theirs) - {*ours.values(), *new})
        self.stored.definitions = len(taken)
        if taken:
            check_effects(self._ours, self._config, before, taken, self.stored.problems)
        if differing:
            cause = f"its definitions of {', '.join(map(repr, sorted(differing)))} were not taken"
            self.stored.problems.append(Problem(cause, "ingest its definitions file to take them"))

    def take_notes(self) -> None:
        here = set(notes.holders(self._ours))
        for note, holder in notes.holders(self._theirs).items():
            for rename in self._unknown_there:
                note = rename.note(note)
            if note not in here:
                here.add(note)
                notes.add_one(self._ours, note, holder)
                self.stored.notes += 1


def _place(source: sources.StoredSource) -> str:
    return source.digest if source.path == STDIN else holder_of("user", source)


def _told(rename: Rename, moved: renames.RenameEffect) -> Iterator[Problem]:
    if moved.run_ids:
        cause = f"it renames the {rename.kind} {rename.old!r} to {rename.new!r}"
        yield Problem(f"{cause}, which changes {counted(len(moved.run_ids), 'run')} here")
