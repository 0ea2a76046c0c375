"""`build`: ingests, then writes the site."""

import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

import benchbook
from benchbook.cli.ingest import summarise, with_progress_bar
from benchbook.cli.options import all_definitions_option, book_options, combine, ingest_options

if TYPE_CHECKING:
    from benchbook.book import Book
    from benchbook.results import IngestReport

site_options = combine(
    click.argument("paths", metavar="[PATH]...", nargs=-1),
    click.option("--out", metavar="DIR", default="site/html", show_default=True, help="The site."),
    all_definitions_option,
    ingest_options,
    book_options,
)


@click.command()
@site_options
def build(out: str, all_definitions: bool, db: str, config: str | None, **options: Any) -> None:
    """Ingest each PATH and the config's sources, then write the site.

    The options that label runs apply to each PATH, and never to the config's sources.
    """
    check_labels(**options)
    with benchbook.open(db, config=config) as book:
        reports = list(ingest_all(book, **options))
        for report in reports:
            summarise(report, "Stored")
        click.echo(book.build(out, all_definitions=all_definitions).resolve().as_uri())
    sys.exit(2 if any(report.errors for report in reports) else 0)


def check_labels(paths: tuple[str, ...], repo: str | None, **labels: Any) -> None:
    """Raise a usage error if options that label runs are given without a PATH."""
    if any(labels.values()) and not paths:
        raise click.UsageError("options that label runs need a PATH to apply to")


def ingest_all(book: "Book", paths: tuple[str, ...], **options: Any) -> Iterator["IngestReport"]:
    """Ingest the paths and then the config's sources, yielding a report for each."""
    if paths:
        yield book.ingest(paths, progress=with_progress_bar, **options)
    if book.config.sources or (not paths and (options["repo"] or book.config.repo)):
        yield book.ingest(progress=with_progress_bar, repo=options["repo"])


COMMANDS = (build,)
