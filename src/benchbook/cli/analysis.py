"""The analysis commands: `compare`, `rank`, `report`, `changes`, `check`, `note` and `notes`."""

import json
import sys
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import click
import msgspec

from benchbook.cli.document import Document
from benchbook.cli.options import (
    benchmark_filter,
    book_options,
    combine,
    existing_book,
    format_option,
    listing_options,
    parameter_filter,
)
from benchbook.cli.output import print_listing, say, stdout_to
from benchbook.cli.reports import (
    print_changes,
    print_comparison,
    print_ranking,
    print_verdict,
    tabulate_changes,
)
from benchbook.config import Percentage
from benchbook.errors import Error
from benchbook.names import short_hash
from benchbook.results import Listing, NoteRow, Step, Verdict
from benchbook.results.columns import main_columns
from benchbook.results.moves import RETIRED
from benchbook.units import counted

_TEXT_FORMATS = ("table", "markdown")

_note_filters = combine(
    benchmark_filter,
    click.option("--counter", metavar="GLOB", help="Only this counter."),
    click.option("--machine", metavar="GLOB", help="Only this machine."),
)
_series_filters = combine(
    _note_filters,
    parameter_filter,
    click.option("--suite", metavar="GLOB", help="Only this suite."),
    click.option("--scope", metavar="GLOB", help="Only this scope, as layer/kernel."),
)
_series_options = combine(_series_filters, format_option(), book_options)


@click.command()
@click.argument("a")
@click.argument("b")
@_series_options
def compare(a: str, b: str, db: str, config: str | None, format: str, **filters: Any) -> None:
    """Compare two runs, commits, branches, machines, hosts or dates, series by series."""
    with existing_book(db, config) as book:
        comparison = book.compare(a, b, **filters)
    if format in _TEXT_FORMATS:
        print_comparison(comparison, format)
    else:
        print_listing(comparison, format, {})


@click.command()
@click.argument("sides", metavar="[SIDE]...", nargs=-1)
@click.option("--by", metavar="PARAMETER", help="The sides are this parameter's values.")
@_series_options
def rank(sides: tuple[str, ...], db: str, config: str | None, format: str, **options: Any) -> None:
    """Compare any number of sides, or else all the machines, and say which is best at what."""
    with existing_book(db, config) as book:
        ranking = book.rank(*sides, **options)
    if format in _TEXT_FORMATS:
        print_ranking(ranking, format)
    else:
        print_listing(ranking, format, {})


@click.command()
@click.argument("a")
@click.argument("b")
@click.option("--out", metavar="FILE", help="The file: Markdown if it ends in .md, or else HTML.")
@_series_filters
@book_options
def report(a: str, b: str, out: str | None, db: str, config: str | None, **filters: Any) -> None:
    """Write one page about B against A: the index, and gains and regressions with their reasons.

    The sides are those of `compare`. With no --out, it prints Markdown.
    """
    suffix = Path(out or "").suffix.lower()
    is_html = suffix in (".html", ".htm")
    if out and not is_html and suffix not in (".md", ".markdown"):
        raise click.UsageError(f"a report is HTML or Markdown; end {out} in .html or .md")
    with existing_book(db, config) as book:
        text = book.report(a, b, format="html" if is_html else "markdown", **filters)
    with stdout_to(Path(out)) if out else nullcontext():
        sys.stdout.write(text)
    say(*([f"Wrote {out}."] if out else []))


def _percentage(_: click.Context, __: click.Parameter, given: str | None) -> float | None:
    try:
        return None if given is None else Percentage(given)
    except ValueError as error:
        raise click.BadParameter(str(error)) from None


@click.command()
@click.argument("revisions", metavar="[A..B]", required=False)
@click.option("--min-size", metavar="N%", callback=_percentage, help="Only larger steps.")
@click.option("--open", "only_open", is_flag=True, help="Only regressions that are still open.")
@click.option("--all-steps", is_flag=True, help="Show every step, not just each finding's lead.")
@benchmark_filter
@listing_options()
def changes(
    only_open: bool, all_steps: bool, db: str, config: str | None, format: str, **filters: Any
) -> None:
    """List a branch's lasting steps, grouped by commit, with what moved with each.

    A..B narrows them to a range of commits or tags, such as v1.0..v1.1.
    """
    with existing_book(db, config) as book:
        found = book.changes(**filters)
    steps = (s for each in found for s in each.steps if s.status == "open" or not only_open)
    if format not in _TEXT_FORMATS:
        print_listing(Listing(Step, steps), format, {})
    elif format == "table" and not any(steps):
        say(f"No {'open ' * only_open}change was found{found._why_empty}.")
    elif format == "table" and not all_steps:
        print_changes(found, only_open)
    else:
        tabulate_changes(found, only_open, format, all_steps)
    retired = sum(e.status != "open" and any(s.excuse == RETIRED for s in e.steps) for e in found)
    if retired and format == "table":
        say(
            f"{counted(retired, 'change')} for the worse {'is' if retired == 1 else 'are'} not open"
            " only because the series are retired: see retire_after in the config's [site]."
        )


@click.command()
@click.argument("run", required=False)
@click.option("--baseline", metavar="RUN", help="Judge against this run, commit or branch.")
@click.option("--base", metavar="REF", help="The branch to judge against, at the merge base.")
@click.option("--strict", is_flag=True, help="Also fail on earlier regressions that are open.")
@click.option(
    "--fail-on", metavar="KINDS", default="", help="Also fail on these, as in vanished,failed."
)
@click.option("--allow-new", is_flag=True, help="Pass even if nothing could be judged.")
@_series_options
def check(allow_new: bool, db: str, config: str | None, format: str, **options: Any) -> None:
    """Judge RUN, or else the commit just ingested, and exit with 1 on a regression.

    Each reading is compared with its base branch's earlier runs on its machine. A move far outside
    the noise fails at once. A smaller one is a suspect until a rerun confirms it.
    """
    with existing_book(db, config) as book:
        verdict = book.check(**options)
    say(*(f"warning: {warning}" for warning in verdict.warnings))
    try:
        _print_check(verdict, format)
        sys.stdout.flush()
    finally:
        # Exit with 1 even if the pipe was closed, as by `head`.
        if verdict.failed:
            sys.exit(1)
    if not (verdict.judged or allow_new):
        raise Error(
            f"nothing could be judged: {_why_nothing_judged(verdict)}; --allow-new lets that pass"
        )


def _print_check(verdict: Verdict, format: str) -> None:
    if format in _TEXT_FORMATS:
        print_verdict(verdict, format)
    elif format == "json":
        summary = {"failed": verdict.failed, "judged": verdict.judged, "counts": verdict.counts}
        lists = {
            "results": list(verdict.results),
            "absences": list(verdict.absences),
            "baselines": list(verdict.baselines),
            "findings": [
                {
                    "title": e.title,
                    "status": e.status,
                    "change": e.change,
                    "lead": e.lead,
                    "echoes": len(e.echoes),
                }
                for e in verdict.findings
            ],
        }
        click.echo(json.dumps(msgspec.to_builtins(summary | lists), ensure_ascii=False, indent=1))
    else:
        print_listing(verdict.results, format, {})
        say(*(f"warning: {each.benchmark} {each.verdict}" for each in verdict.absences))


def _why_nothing_judged(verdict: Verdict) -> str:
    if verdict.having("too little history"):
        return (
            "a series needs five earlier readings on the main branch and its own machine, "
            "or a --baseline with enough samples"
        )
    if verdict.having("too few samples"):
        return "a comparison needs three pairs of runs"
    if verdict.having("failed"):
        return "each time is zero"
    if verdict.results:
        return "no counter has a better direction (set `better` in the config's [[rules]])"
    return "there is no measurement to judge"


@click.command()
@click.argument("target", metavar="RUN")
@click.argument("text", default="")
@click.option("--accept", is_flag=True, help="Close the regression there as intended.")
@_note_filters
@book_options
def note(target: str, text: str, db: str, config: str | None, **options: Any) -> None:
    """Attach TEXT to a run, commit or change, or accept the change."""
    with existing_book(db, config) as book:
        row = book.note(target, text, **options)
    location = f"commit {short_hash(row.commit)}" if row.commit else f"run {row.runs[0]}"
    say(f"Note {row.id} {'accepts the change at' if row.accept else 'is on'} {location}.")


@click.command()
@click.option("--remove", metavar="ID", help="Remove this note.")
@click.option(
    "--format",
    type=click.Choice(["table", "json", "jsonl", "csv", "markdown", "toml"]),
    default="table",
    show_default=True,
    help="How to print. `ingest` reads the TOML back.",
)
@book_options
def notes(remove: str | None, db: str, config: str | None, format: str) -> None:
    """List the notes, export them as TOML, or remove one."""
    with existing_book(db, config) as book:
        if remove:
            book.remove_note(remove)
            say(f"Removed note {remove}.")
        elif format == "toml":
            click.echo(book.notes_toml(), nl=False)
        elif format == "markdown":
            Document(format).table(book.notes(), main_columns(NoteRow, ()))
        else:
            print_listing(book.notes(), format, main_columns(NoteRow, ()))


COMMANDS = (compare, rank, report, changes, check, note, notes)
