"""The commands that write the site."""

import sys
from typing import Any

import click

import benchbook
from benchbook.cli.ingesting import summarise, with_bar
from benchbook.cli.options import all_definitions_option, book_options, ingest_options


@click.command()
@click.argument("paths", metavar="[PATH]...", nargs=-1)
@click.option("--out", metavar="DIR", default="site/html", show_default=True, help="The site.")
@all_definitions_option
@ingest_options
@book_options
def build(
    paths: tuple[str, ...],
    out: str,
    all_definitions: bool,
    db: str,
    config: str | None,
    **options: Any,
) -> None:
    """Ingest each PATH and the config's sources, then write the site.

    The options that label runs apply to each PATH, and never to the config's sources.
    """
    labelling = [name for name, value in options.items() if value and name != "repo"]
    if labelling and not paths:
        raise click.UsageError("options that label runs need a PATH to apply to")
    with benchbook.open(db, config=config) as book:
        reports = [book.ingest(paths, progress=with_bar, **options)] if paths else []
        if book.config.sources:
            reports.append(book.ingest(progress=with_bar, repo=options["repo"]))
        for report in reports:
            summarise(report, "Stored")
        click.echo(book.build(out, all_definitions=all_definitions).resolve().as_uri())
    sys.exit(2 if any(report.errors for report in reports) else 0)


COMMANDS = (build,)
