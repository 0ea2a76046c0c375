"""One file after another: read it, label its runs, and store those that are new."""

import os
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from msgspec.structs import replace

from benchbook import formats
from benchbook.config import Config
from benchbook.errors import ReadError
from benchbook.ingest.defining import define
from benchbook.ingest.finding import STDIN, Found, find_files
from benchbook.ingest.identity import joined_identity, part_identities
from benchbook.ingest.labelling import name_benchmarks, settle_labels
from benchbook.ingest.opening import choose_format, other_tools, read
from benchbook.ingest.options import Options, over
from benchbook.ingest.surroundings import Surroundings
from benchbook.listings import IngestReport, Listing, RunRow
from benchbook.reading import Format
from benchbook.records import IdentifiedRun, Problem, Run, Source
from benchbook.store import reads
from benchbook.store.database import Database
from benchbook.store.writes import Writer

Progress = Callable[[Sequence[Found]], Iterable[Found]]


def ingest(
    database: Database,
    config: Config,
    paths: Sequence[Path] | None,
    options: Options,
    progress: Progress,
) -> IngestReport:
    for name in filter(None, [options.format, *(source.format for source in config.sources)]):
        formats.format_named(name)
    surroundings = Surroundings(options.repo, os.environ)
    found = list(find_files(paths, config))
    files = list({each.places[0]: each for each in found if isinstance(each, Found)}.values())
    problems = [each for each in found if isinstance(each, Problem)]
    with database.writing() as connection:
        batch = _Batch(Writer(connection, dry_run=options.dry_run), config, options, surroundings)
        for file in progress(files):
            problems += [replace(each, file=file.shown) for each in batch.add(file)]
        runs = Listing(RunRow, reads.runs(connection, batch.run_ids))
    return IngestReport(
        runs, batch.measurements, batch.definitions, problems, batch.skipped, batch.unrelated
    )


@dataclass
class _Batch:
    writer: Writer
    config: Config
    options: Options
    surroundings: Surroundings
    run_ids: set[int] = field(default_factory=set)
    measurements: int = 0
    definitions: int = 0
    skipped: dict[str, tuple[int, ...]] = field(default_factory=dict)
    unrelated: list[str] = field(default_factory=list)

    def add(self, found: Found) -> list[Problem]:
        """Store one file, and give its warnings or else its one error."""
        try:
            return list(dict.fromkeys(self._add(found)))
        except ReadError as error:
            return [Problem(error.cause, error.remedy, error.line, "error")]
        except UnicodeEncodeError:
            return [Problem("a name is not valid Unicode", "correct it", severity="error")]

    def _add(self, found: Found) -> Iterator[Problem]:
        options = self._options(found)
        file = found.load(options.hints)
        format = choose_format(file, found, options.format)
        if not format:
            if not formats.is_companion(file):
                self.unrelated.append(found.shown)
            return
        runs, definitions, warnings = read(format, file)
        if options.labels.run and len(runs) > 1:
            raise ReadError(f"the file holds {len(runs)} runs", "ingest it without --run")
        path = found.relative_to(self.config.folder)
        source = Source(
            path, format.name, file.data, file.companions, options.labels, options.hints
        )
        by_part = dict(zip(part_identities(runs, source), runs, strict=True))
        with self.writer.transaction():
            stored = self.writer.stored_as(list(by_part))
            new = []
            for part, run in by_part.items():
                if part not in stored:
                    new.append((yield from self._identified(run, part, source, found)))
            warnings += other_tools(format, file) if new and not options.format else []
            # An old result file must not take back what a newer one has defined.
            definitions = definitions if new or not runs else []
            defined, effects = define(
                self.writer.connection,
                self.config,
                format.origin,
                _holder(format, source),
                definitions,
            )
            run_ids = self.writer.add(source, new) if new or defined else []
        if not (new or defined):
            self.skipped[found.shown] = tuple(stored.values())
            return
        self.run_ids.update(run_ids)
        self.measurements += sum(len(each.run.measurements) for each in new)
        self.definitions += defined
        yield from (*warnings, *effects)

    def _options(self, found: Found) -> Options:
        source, fields = found.source_in(self.config)
        try:
            return over(self.options, source, fields) if source else self.options
        except ValueError as error:
            raise ReadError(f"in its path, {error}", "rename it, year first") from None

    def _identified(
        self, run: Run, part: str, source: Source, found: Found
    ) -> Generator[Problem, None, IdentifiedRun]:
        given, defaults = source.options, self.config.defaults
        labels = yield from settle_labels(
            run.labels, given, defaults, self.surroundings, found.modified
        )
        run = yield from name_benchmarks(run, given, defaults, source.path)
        identity = joined_identity(labels.run, str(labels.machine)) if labels.run else part
        return IdentifiedRun(replace(run, labels=labels), identity, part)


def _holder(format: Format, source: Source) -> str:
    """An edited definitions file replaces its earlier self. Result files only ever add."""
    if format.origin == "result" or source.path == str(STDIN):
        return ""
    return f"{source.path} {source.hints.device or ''}".strip()
