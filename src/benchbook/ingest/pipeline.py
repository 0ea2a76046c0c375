"""`ingest`: discovers files, skips the cached ones, parses the rest in parallel and writes them."""

import dataclasses
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from itertools import chain
from typing import NamedTuple

from sqlalchemy import Connection

from benchbook.config import Config
from benchbook.errors import DatabaseError, Error, ReadError
from benchbook.git.repository import Repository
from benchbook.ingest.cache import FileCache, stamp_of
from benchbook.ingest.checkout import Checkout, resolve_commit
from benchbook.ingest.ci import current_job
from benchbook.ingest.definitions import deleted_classes, unapplied_multipliers
from benchbook.ingest.discover import STDIN, Found, find_files, is_book
from benchbook.ingest.graph import GraphUpdater
from benchbook.ingest.hosts import split_history_warnings
from benchbook.ingest.options import Options, Progress
from benchbook.ingest.parse import Parsed, Parser, Skipped
from benchbook.ingest.report import ReportBuilder
from benchbook.ingest.write import FileWriter
from benchbook.names import same_commit
from benchbook.parallel import parallel_map, worker_count
from benchbook.records import Problem
from benchbook.results import IngestReport
from benchbook.store import copy, location, state
from benchbook.store.database import Database
from benchbook.store.file_cache import CacheEntry, FileStatus
from benchbook.store.write import Writer

Merge = Callable[[Writer, Config, str, Options], tuple[ReportBuilder, FileStatus]]

_BATCH_FILES = 25
_BATCH_BYTES = 500_000
_MAX_WORKER_BYTES = 8_000_000
"""A larger file is parsed by the parent, since several at once would cost too much memory."""
_GZIP_RATIO = 10
_SQLITE_SUFFIXES = ("-wal", "-shm", "-journal")


class _File(NamedTuple):
    """A file, with what is known of it before it is opened."""

    found: Found
    stamp: str | None
    modified: datetime
    size: int
    """About how many bytes it unpacks to. 0 for a pipe or a missing file."""
    cached: CacheEntry | None = None
    """Its entry in the file cache, if its stamp is unchanged."""


def ingest(
    database: Database,
    config: Config,
    paths: Sequence[str | bytes] | None,
    options: Options,
    progress: Progress,
    merge: Merge,
) -> IngestReport:
    """Store what is new at `paths`, or in the config's sources. `merge` takes in other books."""
    if options.format:
        _check_formats(config, options)
    report, job = ReportBuilder(), current_job(os.environ)
    repo = _open_repository(config, options, report)
    labelling_repo = repo if options.repo else None
    options = dataclasses.replace(options, labels=resolve_commit(labelling_repo, options.labels))
    books, files = _discover(paths, config, report)
    with Writer.open(database, dry_run=options.dry_run) as writer:
        for address, shown in books.items():
            with report.catching(shown):
                report.add(shown, *merge(writer, config, address, options))
        updater = GraphUpdater(writer, config, repo, job)
        report.moved = updater.refresh()
        checkout = Checkout(labelling_repo, job, updater.graph, updater.names, options.labels)
        if files:
            with writer.reading() as connection:
                files += deleted_classes(connection, config, files)
            _ingest_files(files, writer, config, options, checkout, paths is None, report, progress)
        if report.run_ids:
            # The new runs may be of commits that are on no branch.
            updater.refresh()
            report.problems += checkout.warnings([each.path for each in files])
        _record_ingest(writer, checkout, files if paths else (), report)
        report.problems += updater.warnings(report.run_ids)
        with writer.reading() as connection:
            built = report.build(connection)
            built.problems.extend(split_history_warnings(connection, built.runs, database.name))
            if report.stored_anything:
                built.problems.extend(unapplied_multipliers(connection))
    return built


def _open_repository(config: Config, options: Options, report: ReportBuilder) -> Repository | None:
    """Return the repository of `--repo`, or else the config's, which a book can do without."""
    if options.repo:
        if not (repo := Repository(options.repo)).resolve("HEAD"):
            raise Error(f"{options.repo} is not a git repository with a commit; check --repo")
        return repo
    if config.repo is None:
        return None
    with suppress(Error):
        if (repo := Repository(config.folder / config.repo)).resolve("HEAD"):
            return repo
    cause = "git finds no commit here, so the stored commit graph was not refreshed"
    report.add_problems(config.repo, [Problem(cause, "check `repo` in the config")])
    return None


def _record_ingest(
    writer: Writer, checkout: Checkout, given: Iterable[Found], report: ReportBuilder
) -> None:
    """Record what a bare `check` should judge. A command that had no results changes nothing."""
    named = [each.shown for each in given if each.named]
    known = {id for path in named for id in report.skipped.get(path, ())}
    errors = (each.file for each in report.problems if each.severity == "error")
    refused = {path for path in errors if not path.endswith(".toml")}
    record = checkout.ingest_of(report.run_ids)
    with writer.reading() as connection:
        last = state.last_ingest(connection)
    if not report.run_ids and record.commit:
        # Its files are old or refused, so only runs of its own commit may be judged.
        had_results = refused or any(report.skipped.values())
        if not had_results or (last and same_commit(last.commit, record.commit)):
            return
    elif not report.run_ids:
        if not (known or refused.intersection(named)) or (last and known and known <= {*last.runs}):
            return
        record = checkout.ingest_of(known)
    if record != last:
        with writer.optional_transaction():
            state.set_last_ingest(writer.connection, record)


def _ingest_files(
    discovered: Sequence[Found],
    writer: Writer,
    config: Config,
    options: Options,
    checkout: Checkout,
    is_sweep: bool,
    report: ReportBuilder,
    progress: Progress,
) -> None:
    with writer.reading() as connection:
        cache = FileCache(connection, config, options, is_sweep)
        files = list(_stat_files(discovered, cache, report, connection))
        cache.load_stored_parts(connection, (file.found for file in files if not file.cached))
    broken = []
    if not all(file.cached or cache.has_entry(file.found) for file in files):
        broken = _check_formats(config, options)
        report.problems += broken
    now = datetime.now(UTC)
    file_writer = FileWriter(writer, config, checkout, cache, report, now)

    def take(file: _File, result: Parsed | Skipped | Problem) -> None:
        found = file.found
        if isinstance(result, Problem):
            report.add_problems(found.shown, [result])
        elif isinstance(result, Skipped):
            report.skip(found.shown, result.entry.status)
            # A broken plug-in may read the file once it is repaired.
            if not (file.cached or broken):
                cache.put(found, file.stamp, result.entry, parsed=result.was_parsed)
        else:
            file_writer.add(found, file.stamp, file.modified, result, found.named and not is_sweep)

    with _parse_all(files, Parser(config, options, cache, now, discovered)) as results:
        for file in progress(files):
            # No variable holds a large file's results while the next is parsed.
            take(file, next(results))
        file_writer.finish()
    if cache.needs_saving:
        with writer.optional_transaction():
            cache.save(writer.connection)


def _discover(
    paths: Sequence[str | bytes] | None, config: Config, report: ReportBuilder
) -> tuple[dict[str, str], list[Found]]:
    """Return the books that were named, with their display names, and each other file once."""
    books: dict[str, str] = {}
    on_disk: list[str | bytes] = []
    for given in paths or ():
        with report.catching("<URL>"):
            if isinstance(given, str) and (shown := _url_name(given)):
                books[given] = shown
            else:
                on_disk.append(given)
    files: dict[str | bytes, Found] = {}
    for each in find_files(None if paths is None else on_disk, config):
        if isinstance(each, Problem):
            report.problems.append(each)
        elif each.named and is_book(each.path):
            books[each.path] = each.shown
        else:
            files[each.data or each.path] = each
    return books, list(files.values())


def _url_name(given: str) -> str | None:
    """Return a database URL without its password, or None if `given` is a path."""
    if not given or os.path.lexists(given):
        return None
    try:
        _, name = location.parse(given)
    except DatabaseError as error:
        raise ReadError(str(error)) from None
    return name if "://" in name else None


def _stat_files(
    files: Iterable[Found], cache: FileCache, report: ReportBuilder, connection: Connection
) -> Iterator[_File]:
    """Look each file up in the cache by its size and times. Books inside folders are left out."""
    for found in files:
        try:
            status = None if found.path == STDIN else os.stat(found.path)  # noqa: PTH116
        except OSError:
            status = None  # Loading the file will say why.
        stamp = stamp_of(status) if status else None
        cached = cache.by_stamp(found, stamp)
        if not status:
            yield _File(found, None, datetime.now(UTC), 0)
        elif cached or found.named or not _skip_book(found, report, connection):
            size = status.st_size * (_GZIP_RATIO if found.path.endswith(".gz") else 1)
            yield _File(found, stamp, datetime.fromtimestamp(status.st_mtime, UTC), size, cached)


def _skip_book(found: Found, report: ReportBuilder, connection: Connection) -> bool:
    """True for a book inside a folder. It is likely a backup or this book, so it is not merged."""
    if found.path.endswith(_SQLITE_SUFFIXES):
        return is_book(found.path.rpartition("-")[0])
    if not is_book(found.path):
        return False
    if not copy.is_own_file(connection, found.path):
        warning = Problem("this book was not merged", "name it to merge it")
        report.add_problems(found.shown, [warning])
    return True


@contextmanager
def _parse_all(
    files: Sequence[_File], parser: Parser
) -> Iterator[Iterator[Parsed | Skipped | Problem]]:
    """Parse the files in order. Workers take the small ones, and the parent the rest."""

    def parse(file: _File) -> Parsed | Skipped | Problem:
        return Skipped(file.cached, was_parsed=False) if file.cached else parser.parse(file.found)

    def parse_batch(batch: Sequence[_File]) -> list[Parsed | Skipped | Problem]:
        return list(map(parse, batch))

    def is_small(file: _File) -> bool:
        return not file.cached and 0 < file.size <= _MAX_WORKER_BYTES

    small = list(filter(is_small, files))
    workers = worker_count(len(small))
    with parallel_map(parse_batch, _batches(small), workers, 4 * workers) as batches:
        parsed = chain.from_iterable(batches)
        yield (next(parsed) if is_small(each) else parse(each) for each in files)


def _batches(files: Iterable[_File]) -> list[list[_File]]:
    batches: list[list[_File]] = []
    room = 0
    for file in files:
        if room <= 0 or len(batches[-1]) == _BATCH_FILES:
            batches.append([])
            room = _BATCH_BYTES
        batches[-1].append(file)
        room -= file.size
    return batches


def _check_formats(config: Config, options: Options) -> list[Problem]:
    """Refuse an unknown format's name, and return the warnings about broken plug-ins."""
    from benchbook import formats

    for name in filter(None, (options.format, *(source.format for source in config.sources))):
        formats.format_named(name)
    return formats.broken_plug_ins()
