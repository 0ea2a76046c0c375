"""The commands that list what a book holds."""

from itertools import pairwise
from textwrap import shorten
from typing import Any

import click

from benchbook.cli.options import (
    all_definitions_option,
    benchmark_filter,
    book_options,
    existing_book,
    format_option,
    listing_options,
)
from benchbook.cli.output import Columns, print_listing, say
from benchbook.dates import format_date
from benchbook.names import short_hash
from benchbook.results import Listing, MeasurementRow
from benchbook.units import format_change, format_value

LABEL_COLUMNS: Columns = {
    "date": lambda row: format_date(row.date),
    "commit": lambda row: short_hash(row.commit),
    "branch": lambda row: row.branch,
    "machine": lambda row: row.machine,
}
RUN_COLUMNS: Columns = {"id>": lambda run: run.id, "name": lambda run: run.name, **LABEL_COLUMNS}
VALUE_COLUMNS: Columns = {
    "value>": lambda row: format_value(row.value, row.unit),
    "samples>": lambda row: len(row.samples) or None,
}


@click.command()
@benchmark_filter
@listing_options()
def runs(db: str, config: str | None, format: str, **filters: Any) -> None:
    """List runs, oldest first."""
    columns: Columns = {
        **RUN_COLUMNS,
        "failed>": lambda run: len(run.failed) or None,
        "skipped>": lambda run: len(run.skipped) or None,
        "message": lambda run: shorten(run.meta.get("message", ""), 60, placeholder="..."),
    }
    with existing_book(db, config) as book:
        print_listing(book.runs(**filters), format, columns)


@click.command()
@click.argument("glob", required=False)
@benchmark_filter
@listing_options()
def benchmarks(glob: str | None, db: str, config: str | None, format: str, **filters: Any) -> None:
    """List benchmarks, or those that match GLOB."""
    columns: Columns = {
        "suite": lambda row: row.suite,
        "benchmark": lambda row: row.name,
        "counters": lambda row: ", ".join(row.counters),
        "machines": lambda row: ", ".join(row.machines),
    }
    filters["benchmark"] = glob or filters["benchmark"]
    with existing_book(db, config) as book:
        print_listing(book.benchmarks(**filters), format, columns)


@click.command()
@click.argument("glob", required=False)
@benchmark_filter
@all_definitions_option
@listing_options()
def counters(glob: str | None, db: str, config: str | None, format: str, **filters: Any) -> None:
    """List counters with their definitions, or those that match GLOB."""
    columns: Columns = {
        "counter": lambda row: row.name,
        "profiler": lambda row: row.profiler,
        "library": lambda row: row.library,
        "unit": lambda row: row.unit,
        "better": lambda row: row.better,
        "description": lambda row: (
            shorten(row.description, 70, placeholder="...") or "(undocumented)"
        ),
    }
    filters["counter"] = glob or filters["counter"]
    with existing_book(db, config) as book:
        print_listing(book.counters(**filters), format, columns)


@click.command()
@all_definitions_option
@format_option()
@book_options
def profilers(all_definitions: bool, db: str, config: str | None, format: str) -> None:
    """List profiler classes."""
    columns: Columns = {
        "profiler": lambda row: row.name,
        "library": lambda row: row.library,
        "bases": lambda row: ", ".join(row.bases),
        "members>": lambda row: len(row.members) or None,
        "description": lambda row: shorten(row.description, 70, placeholder="..."),
    }
    with existing_book(db, config) as book:
        print_listing(book.profilers(all_definitions=all_definitions), format, columns)


@click.command()
@book_options
def stubs(db: str, config: str | None) -> None:
    """Print a definitions file to fill in, with an entry for each undocumented counter."""
    with existing_book(db, config) as book:
        text = book.stubs()
    click.echo(text, nl=False)
    if not text:
        say("Every counter is documented.")


@click.command()
@click.argument("benchmark")
@listing_options()
def history(benchmark: str, db: str, config: str | None, format: str, **filters: Any) -> None:
    """Print one series of BENCHMARK.

    The default is its main counter on the main branch. Machines and branches are mixed only when a
    glob matches several.
    """
    with existing_book(db, config) as book:
        series = book.history(benchmark, **filters)
    changes = {
        after.run: format_change(before.value, after.value)
        if before.version == after.version
        else "new version"
        for before, after in pairwise(sorted(series, key=lambda row: row.machine))
        if before.machine == after.machine
    }
    if format == "table":
        say(f"{series.counter} of {'/'.join([series.benchmark, *series.scope])}")
    columns = {"run>": lambda row: row.run, **LABEL_COLUMNS, **VALUE_COLUMNS}
    columns["change>"] = lambda row: changes.get(row.run)
    print_listing(Listing(MeasurementRow, series), format, columns)


COMMANDS = (runs, benchmarks, counters, profilers, stubs, history)
