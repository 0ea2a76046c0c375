"""`serve`: serves the site on loopback, and rebuilds it when anything changes."""

import gc
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

import benchbook
from benchbook.cli.build import check_labels, ingest_all, site_options
from benchbook.cli.ingest import summarise
from benchbook.cli.output import say
from benchbook.errors import Error


@click.command()
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=8000,
    show_default=True,
    help="On loopback. 0 takes any that is free.",
)
@site_options
def serve(
    port: int, out: str, all_definitions: bool, db: str, config: str | None, **options: Any
) -> None:
    """Build the site, serve it on loopback, and build it again when anything changes.

    It watches each PATH, the config with its sources and templates, and the database.
    """
    from benchbook.cli.server import served

    told: set[str] = set()

    def rebuild() -> None:
        with benchbook.open(db, config=config) as book:
            for report in ingest_all(book, **options):
                problems = set(map(str, report.problems))
                if report.runs or report.definitions or report.notes or problems - told:
                    summarise(replace(report, skipped={}), "Stored")
                told.update(problems)
            book.build(out, all_definitions=all_definitions)

    check_labels(**options)
    rebuild()
    with served(Path(out), port) as address, suppress(KeyboardInterrupt):
        click.echo(address)
        say("Ctrl-C stops it.")
        _rebuild_forever(rebuild)


def _rebuild_forever(rebuild: Callable[[], None]) -> None:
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


COMMANDS = (serve,)
