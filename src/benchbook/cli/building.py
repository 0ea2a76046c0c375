"""The commands that write the site: `build` once, and `serve` whenever there is something new."""

import gc
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import benchbook
from benchbook.cli.ingesting import summarise, with_bar
from benchbook.cli.options import all_definitions_option, book_options, ingest_options, together
from benchbook.cli.output import say
from benchbook.errors import Error

if TYPE_CHECKING:
    from benchbook.book import Book
    from benchbook.listings import IngestReport

_site_options = together(
    click.argument("paths", metavar="[PATH]...", nargs=-1),
    click.option("--out", metavar="DIR", default="site/html", show_default=True, help="The site."),
    all_definitions_option,
    ingest_options,
    book_options,
)


@click.command()
@_site_options
def build(out: str, all_definitions: bool, db: str, config: str | None, **options: Any) -> None:
    """Ingest each PATH and the config's sources, then write the site.

    The options that label runs apply to each PATH, and never to the config's sources.
    """
    _check_labels(**options)
    with benchbook.open(db, config=config) as book:
        reports = list(_ingest(book, **options))
        for report in reports:
            summarise(report, "Stored")
        click.echo(book.build(out, all_definitions=all_definitions).resolve().as_uri())
    sys.exit(2 if any(report.errors for report in reports) else 0)


@click.command()
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=8000,
    show_default=True,
    help="On loopback. 0 takes any that is free.",
)
@_site_options
def serve(
    port: int, out: str, all_definitions: bool, db: str, config: str | None, **options: Any
) -> None:
    """Build the site, serve it on loopback, and build it again when anything changes.

    It watches each PATH, the config with its sources and templates, and the database.
    """
    from benchbook.serving import served

    told: set[str] = set()

    def rebuild() -> None:
        with benchbook.open(db, config=config) as book:
            for report in _ingest(book, **options):
                problems = set(map(str, report.problems))
                if report.runs or report.definitions or report.notes or problems - told:
                    summarise(replace(report, skipped={}), "Stored")
                told.update(problems)
            book.build(out, all_definitions=all_definitions)

    _check_labels(**options)
    rebuild()
    with served(Path(out), port) as address, suppress(KeyboardInterrupt):
        click.echo(address)
        say("Ctrl-C stops it.")
        _keep_up(rebuild)


def _keep_up(rebuild: Callable[[], None]) -> None:
    """With nothing new, a build is as cheap as any other way of finding that out."""
    fault, took = None, 0.0
    while True:
        time.sleep(min(max(0.5, 4 * took), 5))
        start = time.monotonic()
        try:
            rebuild()
            fault = None
        except Error as error:
            # Someone is halfway through editing the config, say. The last good site stays up.
            if str(error) != fault:
                say(f"error: {error}")
            fault = str(error)
        # Commands seldom collect, and this one lasts.
        gc.collect()
        took = time.monotonic() - start


def _check_labels(paths: tuple[str, ...], repo: str | None, **labels: Any) -> None:
    if any(labels.values()) and not paths:
        raise click.UsageError("options that label runs need a PATH to apply to")


def _ingest(book: "Book", paths: tuple[str, ...], **options: Any) -> Iterator["IngestReport"]:
    if paths:
        yield book.ingest(paths, progress=with_bar, **options)
    if book.config.sources:
        yield book.ingest(progress=with_bar, repo=options["repo"])


COMMANDS = (build, serve)
