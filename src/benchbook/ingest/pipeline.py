"""One file after another: read it, label its runs, and store those that are new."""

import dataclasses
import os
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from msgspec.structs import replace

from benchbook import formats
from benchbook.config import Config
from benchbook.errors import ReadError
from benchbook.ingest.defining import define, holder_of
from benchbook.ingest.finding import STDIN, Found, find_files
from benchbook.ingest.identity import joined_identity, part_identities
from benchbook.ingest.labelling import name_benchmarks, settle_labels
from benchbook.ingest.opening import choose_format, other_tools, read
from benchbook.ingest.options import Options, over
from benchbook.ingest.surroundings import Surroundings
from benchbook.listings import IngestReport, Listing, RunRow
from benchbook.reading import File, Format
from benchbook.records import IdentifiedRun, Labels, Problem, Run, Source
from benchbook.store import reads, sources
from benchbook.store.database import Database
from benchbook.store.notes import add as add_notes
from benchbook.store.writes import Writer

Progress = Callable[[Sequence[Found]], Iterable[Found]]


def ingest(
    database: Database,
    config: Config,
    paths: Sequence[str | bytes] | None,
    options: Options,
    progress: Progress,
) -> IngestReport:
    for name in filter(None, [options.format, *(source.format for source in config.sources)]):
        formats.format_named(name)
    surroundings = Surroundings(options.repo, os.environ, config.main_branches)
    options = dataclasses.replace(options, labels=surroundings.with_hash(options.labels))
    found = list(find_files(paths, config))
    files = list(
        {each.data or each.places[0]: each for each in found if isinstance(each, Found)}.values()
    )
    with database.writing() as connection:
        writer = Writer(connection, dry_run=options.dry_run)
        sweeping = paths is None and options.labels == Labels()
        batch = _Batch(writer, config, options, surroundings, sweeping)
        batch.problems += (each for each in found if isinstance(each, Problem))
        batch.add_all(progress(files))
        runs = Listing(RunRow, reads.runs(connection, batch.run_ids))
    return IngestReport(
        runs,
        batch.measurements,
        batch.definitions,
        batch.notes,
        batch.problems,
        batch.skipped,
        batch.unrelated,
    )


@dataclass
class _Batch:
    writer: Writer
    config: Config
    options: Options
    surroundings: Surroundings
    sweeping: bool
    """Only catching up with the config's sources, whose files may have been stored with options."""
    run_ids: set[int] = field(default_factory=set)
    measurements: int = 0
    definitions: int = 0
    notes: int = 0
    problems: list[Problem] = field(default_factory=list)
    skipped: dict[str, tuple[int, ...]] = field(default_factory=dict)
    unrelated: list[str] = field(default_factory=list)
    _waiting: list[Found] = field(default_factory=list)
    """Files of a named run that state no machine, and go last so that another file can."""

    def add_all(self, files: Iterable[Found]) -> None:
        for found in files:
            self._report(found, self._add(found, may_wait=found.path != STDIN))
        for found in self._waiting:
            self._report(found, self._add(found, may_wait=False))

    def _report(self, found: Found, adding: Iterator[Problem]) -> None:
        """Note a file's warnings, or else its one error."""
        try:
            problems = list(dict.fromkeys(adding))
        except ReadError as error:
            problems = [Problem(error.cause, error.remedy, error.line, "error")]
        except UnicodeEncodeError:
            problems = [Problem("a name is not valid Unicode", "correct it", severity="error")]
        self.problems += (replace(each, file=found.shown) for each in problems)

    def _add(self, found: Found, may_wait: bool) -> Iterator[Problem]:
        options = self._options(found)
        given, file = options.labels, found.load(options.hints)
        path = found.relative_to(self.config.folder)
        if self.sweeping and (ids := self._stored_before(path, file)):
            self.skipped[found.shown] = ids
        elif not (format := choose_format(file, found, options.format)):
            self.unrelated += [] if formats.is_companion(file) else [found.shown]
        else:
            source = Source(path, format.name, file.data, file.companions, given, options.hints)
            yield from self._store(found, file, format, source, may_wait)

    def _options(self, found: Found) -> Options:
        source, fields = found.source_in(self.config)
        try:
            return over(self.options, source, fields) if source else self.options
        except ValueError as error:
            raise ReadError(f"in its path, {error}", "rename it, year first") from None

    def _stored_before(self, path: str, file: File) -> tuple[int, ...]:
        with self.writer.transaction():
            return sources.runs_from(self.writer.connection, path, file.data, file.hints)

    def _store(
        self, found: Found, file: File, format: Format, source: Source, may_wait: bool
    ) -> Iterator[Problem]:
        runs, definitions, notes, warnings = read(format, file)
        given, connection = source.options, self.writer.connection
        if given.run and len(runs) > 1:
            raise ReadError(f"the file holds {len(runs)} runs", "ingest it without --run")
        if may_wait and given.run and runs and not (given.machine or runs[0].labels.machine):
            self._waiting.append(found)
            return
        by_part = dict(zip(part_identities(runs, source), runs, strict=True))
        with self.writer.transaction():
            stored = self.writer.stored_as(list(by_part))
            unseen = {part: run for part, run in by_part.items() if part not in stored}
            new = yield from self._identified(unseen, source, found)
            if new and not (self.options.format or stored):
                warnings += other_tools(format, file, runs)
            defined = noted = 0
            # An old result file must not take back what a newer one has defined.
            if new or not runs:
                holder = holder_of(format.origin, source)
                defined, effects = define(
                    connection, self.config, format.origin, holder, definitions
                )
                warnings += effects
                noted = add_notes(connection, notes, holder) if holder or notes else 0
            run_ids = self.writer.add(source, new) if new or defined else []
        if not (new or defined or noted):
            self.skipped[found.shown] = tuple(stored.values())
            return
        self.run_ids.update(run_ids)
        self.measurements += sum(len(each.run.measurements) for each in new)
        self.definitions += defined
        self.notes += noted
        yield from warnings

    def _identified(
        self, by_part: Mapping[str, Run], source: Source, found: Found
    ) -> Generator[Problem, None, list[IdentifiedRun]]:
        given, connection, new = source.options, self.writer.connection, []
        if any(run.labels.date for run in by_part.values()) and sources.has(
            connection, source.data
        ):
            cause = (
                "this file is already stored under other labels, so its runs are now there twice"
            )
            yield Problem(cause, "give a file the same options each time")
        for part, run in by_part.items():
            name = given.run or run.labels.run
            machines = sources.machines_of(connection, name) if name else []
            defaults = self.config.defaults
            if len(machines) == 1 and not defaults.machine:
                defaults = replace(defaults, machine=machines[0])
            labels = yield from settle_labels(
                run.labels, given, defaults, self.surroundings, found.modified
            )
            if (
                machines
                and labels.machine not in machines
                and not (given.machine or run.labels.run)
            ):
                cause = (
                    f"the run {name!r} is on {machines[0]}, and this file is from {labels.machine}"
                )
                yield Problem(f"{cause}, so it is another run", "give --machine to join them")
            run = yield from name_benchmarks(run, given, defaults, source.path)
            identity = joined_identity(name, str(labels.machine)) if name else part
            new.append(IdentifiedRun(replace(run, labels=labels), identity, part))
        return new
