"""Sorting out what was found: books to merge, files that are known, and files to read.

The readers take longer to import than a sweep with nothing new takes, so they load when needed.
"""

import dataclasses
import os
from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from typing import Any

from benchbook.config import Config
from benchbook.errors import DatabaseError, ReadError
from benchbook.ingest.finding import Found, find_files
from benchbook.ingest.hosts import split_history
from benchbook.ingest.loading import is_book, unknown
from benchbook.ingest.options import Options
from benchbook.ingest.remembering import Memory
from benchbook.ingest.surroundings import Surroundings
from benchbook.ingest.tally import Tally
from benchbook.listings import IngestReport
from benchbook.records import Labels, Problem
from benchbook.store import location
from benchbook.store.database import Database
from benchbook.store.writes import Writer

Progress = Callable[[Sequence[Any]], Iterable[Any]]


def ingest(
    database: Database,
    config: Config,
    paths: Sequence[str | bytes] | None,
    options: Options,
    progress: Progress,
) -> IngestReport:
    if options.format:
        from benchbook.formats import format_named

        format_named(options.format)
    surroundings = Surroundings(options.repo, os.environ, config.main_branches)
    options = dataclasses.replace(options, labels=surroundings.with_hash(options.labels))
    tally = Tally()
    books, files = _sorted_out(paths, config, tally)
    with Writer.of(database, dry_run=options.dry_run) as writer:
        if books:
            from benchbook.ingest.merging import merge

            for address, shown in books.items():
                with tally.refusing(shown):
                    tally.add(shown, *merge(writer, config, address, options))
        memory = Memory(writer, config, options, paths is None and options.labels == Labels())
        loaded = unknown(progress(files), writer, config, options, memory, tally)
        if first := next(loaded, None):
            from benchbook.ingest.parsing import Parser
            from benchbook.ingest.storing import Storer

            parser = Parser(config, options, memory.neighbours)
            with parser.expecting([each for each in files if not memory.has_seen(each)]):
                storer = Storer(writer, config, surroundings, memory, tally, parser)
                storer.store(chain([first], loaded))
        if memory.is_worth_saving:
            with writer.if_possible():
                memory.save(writer.connection)
        with writer.reading() as connection:
            report = tally.report(connection)
            report.problems.extend(split_history(connection, report.runs, database.name))
    return report


def _sorted_out(
    paths: Sequence[str | bytes] | None, config: Config, tally: Tally
) -> tuple[dict[str, str], list[Found]]:
    """The books that were named, with what to call them, and the other files, each once."""
    books: dict[str, str] = {}
    on_disk: list[str | bytes] = []
    for given in paths or ():
        with tally.refusing("<URL>"):
            if isinstance(given, str) and (shown := _as_url(given)):
                books[given] = shown
            else:
                on_disk.append(given)
    files: dict[str | bytes, Found] = {}
    for each in find_files(None if paths is None else on_disk, config):
        if isinstance(each, Problem):
            tally.problems.append(each)
        elif each.named and is_book(each.path):
            books[each.path] = each.shown
        else:
            files[each.data or each.path] = each
    return books, list(files.values())


def _as_url(given: str) -> str | None:
    """What to call it without its password, if it is meant as a URL."""
    if not given or os.path.lexists(given):
        return None
    try:
        _, name = location.parse(given)
    except DatabaseError as error:
        raise ReadError(str(error)) from None
    return name if "://" in name else None
