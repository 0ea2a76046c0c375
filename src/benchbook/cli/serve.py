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
    help="The port on loopback. 0 picks a free one.",
)
@site_options
def serve(
    port: int, out: str, all_definitions: bool, db: str, config: str | None, **options: Any
) -> None:
    """Build the site, serve it on loopback, and build it again when anything changes.

    It watches each PATH, the config with its sources and templates, and the database.
    """
    from benchbook.cli.server import served

    reported: set[str] = set()

    def rebuild() -> None:
        with benchbook.open(db, config=config) as book:
            for report in ingest_all(book, **options):
                problems = set(map(str, report.problems))
                if report.runs or report.definitions or report.notes or problems - reported:
                    summarise(replace(report, skipped={}), "Stored")
                reported.update(problems)
            book.build(out, all_definitions=all_definitions)

    check_labels(**options)
    rebuild()
    with served(Path(out), port) as address, suppress(KeyboardInterrupt):
        click.echo(address)
        say("Ctrl-C stops it.")
        _rebuild_forever(rebuild)


def _rebuild_forever(rebuild: Callable[[], None]) -> None:
    """Poll by rebuilding. A build with nothing new is as cheap as any check for changes."""
    last_error, duration = None, 0.0
    while True:
        time.sleep(min(max(0.5, 4 * duration), 5))
        start = time.monotonic()
        try:
            rebuild()
            last_error = None
        except Error as error:
            # The config may be half edited, for example. Keep serving the last good site.
            if str(error) != last_error:
                say(f"error: {error}")
            last_error = str(error)
        # Commands rarely run the garbage collector, and this one runs for a long time.
        gc.collect()
        duration = time.monotonic() - start


COMMANDS = (serve,)
