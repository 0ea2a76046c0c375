"""Verdicts and comparisons for people: in a terminal, or as Markdown for a pull request."""

import shlex
from collections import Counter
from collections.abc import Sequence
from operator import attrgetter
from textwrap import shorten
from typing import TYPE_CHECKING, Any

import click

from benchbook.cli.output import Columns, markdown_text, print_listing
from benchbook.dates import format_date
from benchbook.listings import Listing, RunRow
from benchbook.units import counted, format_change
from benchbook.verdicts import Comparison, Judgement, Move, Verdict

if TYPE_CHECKING:
    from benchbook.verdicts import Finding

# GitHub takes 65,536 characters in a comment.
_ROWS_IN_MARKDOWN = 25
_WHY_IN_MARKDOWN = 240

_SECTIONS: "dict[Finding, str]" = {
    "regression": "Regressions",
    "over budget": "Over budget",
    "suspect": "Suspects, which a second reading would confirm",
    "open": "Open regressions, from earlier runs",
    "accepted": "Accepted",
    "better": "Better",
    "too little history": "Too little history",
}


def series_columns(rows: Sequence[Move]) -> Columns:
    """Those that tell these rows apart."""
    suites, machines = {row.suite for row in rows}, {row.machine for row in rows}
    return {
        "suite": lambda row: row.suite if len(suites) > 1 else None,
        "benchmark": lambda row: row.name,
        "counter": lambda row: row.counter,
        "machine": lambda row: row.machine if len(machines) > 1 else None,
    }


def print_verdict(verdict: Verdict, format: str) -> None:
    report = _Report(format)
    outcome = "failed" if verdict.failed else "passed" if verdict.judged else "judged nothing"
    report.heading(f"Benchmark check {outcome}", 2)
    counts = ", ".join(f"{number:,} {word}" for word, number in verdict.counts.items())
    report.line(f"{_named(verdict.runs)}: {counts or 'no series to judge'}.")
    columns: Columns = {
        **series_columns(verdict.results),
        "baseline>": lambda row: row.readable(row.before),
        "value>": lambda row: row.readable(row.after),
        "change>": lambda row: row.size,
        "budget>": lambda row: row.readable(row.budget),
        "since": lambda row: row.since,
        "what moved with it": report.why,
    }
    for finding, title in _SECTIONS.items():
        folded = finding in ("better", "too little history")
        report.section(title, verdict.having(finding), columns, folded)
    absent: Columns = {name: attrgetter(name) for name in verdict.absences.columns}
    report.section("No result", verdict.absences, absent)
    if starts := sorted({r.since for r in verdict.results if _fails(r, verdict) and r.since}):
        report.line("")
        report.line("If that was meant, accept it:")
        report.code(
            [f"benchbook note {shlex.quote(start)} --accept REASON" for start in starts[:5]]
        )


def _fails(row: Judgement, verdict: Verdict) -> bool:
    return row.verdict == "regression" or (verdict.strict and row.verdict == "open")


def print_comparison(comparison: Comparison, format: str) -> None:
    report = _Report(format)
    report.line(f"A is {_named(comparison.a)}. B is {_named(comparison.b)}.")
    columns: Columns = {
        **series_columns(comparison),
        "A>": lambda row: row.readable(row.before),
        "B>": lambda row: row.readable(row.after),
        "change>": lambda row: row.size,
        "95% interval>": lambda row: (
            f"{format_change(1, row.low)} to {format_change(1, row.high)}" if row.low else None
        ),
        "verdict": lambda row: row.verdict,
        "by": lambda row: row.method,
        "what moved with it": report.why,
    }
    click.echo()
    print_listing(comparison, format, columns)
    click.echo()
    counts = Counter(row.verdict for row in comparison)
    report.line(", ".join(f"{number:,} {word}" for word, number in counts.items()) + ".")
    means = [
        f"{name} {format_change(1, mean)}" for name, mean in comparison.geometric_means.items()
    ]
    if means:
        report.line(f"Geometric mean: {', '.join(means)}.")


def _named(runs: Sequence[RunRow]) -> str:
    if not runs:
        return "no run"
    last, machines = runs[-1], {run.machine for run in runs}
    commits = {run.commit for run in runs}
    words = [
        counted(len(runs), "run") if runs[1:] else f"run {last.id}",
        f"of {last.commit[:10]}" if last.commit and len(commits) == 1 else None,
        f"({last.branch})" if last.branch and len({run.branch for run in runs}) == 1 else None,
        f"on {last.machine if len(machines) == 1 else counted(len(machines), 'machine')}",
        None if last.commit else f"at {format_date(last.date)}",
    ]
    return " ".join(filter(None, words))


class _Report:
    def __init__(self, format: str) -> None:
        self._format = format
        self._markdown = format == "markdown"

    def line(self, text: str) -> None:
        click.echo(f"{markdown_text(text)}\n" if self._markdown else _printable(text))

    def heading(self, text: str, level: int) -> None:
        click.echo(f"{'#' * level} {text}\n" if self._markdown else text)

    def code(self, lines: Sequence[str]) -> None:
        click.echo("\n".join(f"    {_printable(line)}" for line in lines))

    def why(self, row: Move) -> str:
        return shorten(row.explanation, _WHY_IN_MARKDOWN) if self._markdown else row.explanation

    def section(
        self, title: str, rows: Listing[Any], columns: Columns, folded: bool = False
    ) -> None:
        if not rows:
            return
        most = 10 if folded else _ROWS_IN_MARKDOWN if self._markdown else len(rows)
        folded = folded and self._markdown
        click.echo()
        if folded:
            click.echo(f"<details><summary>{title} ({len(rows):,})</summary>\n")
        else:
            self.heading(title, 3)
        print_listing(Listing(type(rows[0]), rows[:most]), self._format, columns)
        if rows[most:]:
            click.echo(f"\nand {len(rows) - most:,} more, which --format json lists")
        if folded:
            click.echo("\n</details>")


def _printable(text: str) -> str:
    return "".join(each if each.isprintable() else repr(each)[1:-1] for each in text)
