"""Prints verdicts, changes and comparisons, for a terminal or as Markdown for a pull request."""

import shlex
from collections.abc import Iterator, Sequence
from datetime import timedelta
from operator import attrgetter
from typing import cast

import click

from benchbook.cli.document import Document
from benchbook.names import short_hash
from benchbook.records import ACCEPT_TRAILER
from benchbook.results import (
    Baseline,
    Change,
    Comparison,
    Difference,
    Finding,
    Judgement,
    Listing,
    Move,
    Ranking,
    Step,
    Verdict,
)
from benchbook.results.columns import main_columns, series_columns
from benchbook.results.verdicts import describe_runs
from benchbook.tabular import Columns
from benchbook.units import counted, format_change

_MAX_BASELINES = 5
_MAX_TRAILERS = 10
_FINDINGS_SHOWN = 5

_SECTIONS: dict[str, str] = {
    "regression": "Regressions",
    "over budget": "Over budget",
    "suspect": "Suspects, which a rerun would settle",
    "open": "Open regressions, from earlier runs",
    "accepted": "Accepted",
    "better": "Better",
}


def print_verdict(verdict: Verdict, format: str) -> None:
    report = Document(format)
    report.heading(f"Benchmark check {verdict.outcome}", 2)
    for line in _summary(verdict):
        report.line(line)
    fails_on_open = verdict.strict or "open" in verdict.fail_on
    names = series_columns(verdict.results)
    for status, title in _SECTIONS.items():
        findings = [each for each in verdict.findings if each.status == status]
        if findings and status == "open" and verdict.is_proposal and not fails_on_open:
            count = counted(len({each.change for each in findings}), "open regression")
            report.line("")
            report.line(f"Its base already has {count}, which `benchbook changes --open` lists.")
        elif findings:
            show = _tabulate_findings if report.is_markdown else _list_findings
            show(report, title, findings, verdict)
    value: Columns = {**names, "value>": lambda row: row.readable(row.value)}
    report.section("A time of zero, which is a fault", verdict.having("failed"), value)
    report.section("Too little history", verdict.having("too little history"), value, True)
    report.section("Too few pairs", verdict.having("too few samples"), value, True)
    step: Columns = {**names, "smallest step>": _smallest_step}
    noisy = sorted(verdict.too_noisy, key=lambda each: -(each.sensitivity or 0))
    report.section("Too noisy to be gated", Listing(Judgement, noisy), step, True)
    absent: Columns = {name: attrgetter(name) for name in verdict.absences.columns}
    report.section("No result", verdict.absences, absent)
    _print_how_to_accept(report, verdict, fails_on_open)


def _print_how_to_accept(report: Document, verdict: Verdict, fails_on_open: bool) -> None:
    """Print the trailers that accept a pull request's regressions, and the notes for others."""
    own = verdict.having("regression")
    changes = {e.change for e in verdict.findings if e.status == "open" and fails_on_open}
    if own and verdict.is_proposal and verdict.takes_trailers:
        families = sorted({each.family for each in own})
        globs = families if len(families) <= _MAX_TRAILERS else ["*"]
        report.line("")
        report.line(
            "If that was meant, add this, with your reason, to a commit message of the branch:"
        )
        report.code([f"{ACCEPT_TRAILER}: {_quoted(each)} REASON" for each in globs])
    else:
        changes |= {each.change for each in verdict.findings if each.status == "regression"}
        # Each machine may have met a regression at another commit.
        changes |= {each.since for each in own}
    if starts := sorted(filter(None, changes)):
        report.line("")
        report.line("If that was meant, accept it:")
        report.code([f"benchbook note {shlex.quote(each)} --accept REASON" for each in starts[:5]])


def _quoted(name: str) -> str:
    """Return a name as a trailer's glob. `?` stands for what cannot be written there."""
    name = "".join(each if each.isprintable() and each != '"' else "?" for each in name)
    return f'"{name}"' if " " in name or name.startswith("'") else name


def _summary(verdict: Verdict) -> Iterator[str]:
    yield verdict.summary
    unjudged = ("too little history", "no direction")
    machines = {each.machine for each in verdict.results if each.verdict not in unjudged}
    baselines = [each for each in verdict.baselines if each.machine in machines]
    for each in baselines[:_MAX_BASELINES]:
        yield _describe_baseline(each, with_machine=len(verdict.baselines) > 1)
    if more := len(baselines[_MAX_BASELINES:]):
        yield f"And {counted(more, 'other baseline')}, which --format json lists."
    known = (each for each in verdict.results if each.sensitivity is not None)
    if ranked := sorted(known, key=attrgetter("sensitivity")):
        typical, worst = map(_smallest_step, (ranked[(len(ranked) - 1) // 2], ranked[-1]))
        sizes = worst if typical == worst else f"{typical} typically, and {worst} at worst"
        yield f"Smallest step that would show: {sizes}."
    if verdict.strict and (count := sum(e.verdict != "regression" for e in verdict.open)):
        yield f"--strict fails on {count:,} series with an open regression."
    if kinds := [each for each in verdict.fail_on if each in verdict.counts]:
        yield f"--fail-on fails on: {', '.join(kinds)}."


def _smallest_step(row: Judgement) -> str:
    if not (size := row.sensitivity):
        return "any"
    return (
        "over \N{MULTIPLICATION SIGN}100"
        if size > 99
        else format_change(1, 1 + size).removeprefix("+")
    )


def _tabulate_findings(
    report: Document, title: str, findings: Sequence[Finding], verdict: Verdict
) -> None:
    """Print a row for each finding. A common move is a line, above the values that it measured."""
    by_lead = {id(each.lead): each for each in findings if not each.is_common}
    common = [each for each in findings if each.is_common]
    rows = [
        *(e.lead for e in by_lead.values()),
        *(m for e in common for m in e.moves),
    ]
    newest = {each.series_key: each for each in verdict.results}

    def since(row: Judgement | Step) -> str | None:
        change = row.change if isinstance(row, Step) else row.since
        return f"{change}; recovered in the last run" if newest[row.series_key].is_back else change

    def now(row: Judgement | Step) -> str | None:
        value = newest[row.series_key].value
        return None if row.readable(value) == row.readable(row.after) else row.readable(value)

    columns: Columns = {
        **series_columns(verdict.results),
        "baseline>": lambda row: row.readable(row.before),
        "value>": lambda row: row.readable(row.after),
        "change>": lambda row: row.size,
        "this run>": now,
        "budget>": lambda row: row.readable(newest[row.series_key].budget),
        "since": since,
        "also": lambda row: by_lead[id(row)].also if id(row) in by_lead else None,
        "what moved with it": lambda row: (
            by_lead[id(row)].explanation if id(row) in by_lead else None
        ),
    }
    lines = [f"{each.title}." for each in common]
    report.section(title, rows, columns, findings[0].status == "better", lines[:_FINDINGS_SHOWN])


def _list_findings(
    report: Document, title: str, findings: Sequence[Finding], verdict: Verdict
) -> None:
    newest = {each.series_key: each for each in verdict.results}
    shown = findings[:_FINDINGS_SHOWN] if findings[0].status == "better" else findings
    report.line("")
    report.heading(title, 3)
    for each in shown:
        result, remarks = (
            newest[each.lead.series_key],
            [f"since {each.change}"] if each.change else [],
        )
        if result.budget is not None:
            remarks.append(f"the budget is {result.readable(result.budget)}")
        if (now := result.readable(result.value)) != result.readable(each.lead.after):
            remarks.append(f"{now} in this run")
        if result.is_back:
            remarks.append("recovered in the last run")
        _print_finding(report, each, verdict.results, remarks)
    if len(findings) > len(shown):
        report.line(f"and {len(findings) - len(shown):,} more, which --format json lists", 2)


def _print_finding(
    report: Document, finding: Finding, among: Sequence[Move], remarks: Sequence[str]
) -> None:
    """Print a finding as a heading, with its evidence and its echoes beneath."""
    lead = finding.lead
    suite = f"{lead.suite}: " if lead.suite and any(e.suite != lead.suite for e in among) else ""
    machine = f" on {lead.machine}" if any(e.machine != lead.machine for e in among) else ""
    levels = " to ".join(filter(None, map(lead.readable, (lead.before, lead.after))))
    values = f"{lead.counter} {levels}"
    if finding.is_common:
        report.heading(f"{finding.title}{machine}", 4, indent=2)
        report.line("; ".join([f"typically {lead.name}, {values}", *remarks]), 6)
        return
    heading = f"{suite}{finding.name} {finding.size}".rstrip()
    report.heading(f"{heading}{machine} ({'; '.join([values, *remarks])})", 4, indent=2)
    for line in filter(None, [finding.explanation, finding.also and f"also {finding.also}"]):
        report.line(line, 6)


def print_changes(changes: Sequence[Change], only_open: bool) -> None:
    """Print each change with its findings, after a line that says what is open."""
    report, steps = Document("table"), [step for each in changes for step in each.steps]
    is_open = [(f, each) for each in changes for f in each.findings if f.status == "open"]
    open_count = sum(each.status == "open" for each in changes)
    count = f"{counted(len(changes), 'change')}, {open_count or 'none'} open."
    if is_open:
        worst, change = max(is_open, key=lambda each: each[0].lead.magnitude)
        lead = cast(Step, worst.lead)
        start = short_hash(lead.previous_commit)
        where = f"{start}..{change.id}" if lead.runs > 1 else _range(change)
        count += f" The largest open one is {worst.name} {worst.size}, at {where}."
    report.line(count)
    for change in changes:
        if not (findings := [e for e in change.findings if e.status == "open" or not only_open]):
            continue
        report.line("")
        report.heading(f"{change.date:%Y-%m-%d}  {change.title}", 3)
        for each in findings[:_FINDINGS_SHOWN]:
            lead = cast(Step, each.lead)
            status = f"reverted by {lead.reverted_by}" if lead.reverted_by else lead.status
            _print_finding(report, each, steps, [f"{lead.verdict}, {status}"])
        if len(findings) > _FINDINGS_SHOWN:
            report.line(f"and {len(findings) - _FINDINGS_SHOWN:,} more, which --all-steps lists", 2)
        for note in change.notes:
            about = " ".join(filter(None, [note.benchmark, note.counter, note.machine]))
            kind = f"{'Accepted' if note.accept else 'Note'}{f' ({about})' if about else ''}"
            report.line(f"{kind}: {note.text or 'no reason'}", 2)


def tabulate_changes(
    changes: Sequence[Change], only_open: bool, format: str, all_steps: bool
) -> None:
    """Print a row for each finding, or for each step."""
    rows: list[tuple[Change | None, Step, Finding | None]] = []
    for change in changes:
        own: list[tuple[Step, Finding | None]] = (
            [(each, None) for each in change.steps]
            if all_steps
            else [(cast(Step, each.lead), each) for each in change.findings]
        )
        own = [each for each in own if each[0].status == "open" or not only_open]
        own = own if all_steps else own[:_FINDINGS_SHOWN]
        rows += ((None if number else change, *each) for number, each in enumerate(own))
    firsts = {id(step): change for change, step, _ in rows if change}
    findings = {id(step): finding for _, step, finding in rows if finding}
    steps = [step for _, step, _ in rows]
    columns: Columns = {
        "change": lambda row: _range(firsts[id(row)]) if id(row) in firsts else None,
        "date": lambda row: f"{row.date:%Y-%m-%d}" if id(row) in firsts else None,
        "steps>": lambda row: len(firsts[id(row)].steps) if id(row) in firsts else None,
        "after": lambda row: short_hash(row.previous_commit),
        "commits": lambda row: (
            f"{row.commits:,}, {row.unmeasured:,} not measured" if row.unmeasured else row.commits
        ),
        **series_columns(steps),
        "benchmark": lambda row: (findings.get(id(row)) or row).name,
        "from>": lambda row: row.readable(row.before),
        "to>": lambda row: row.readable(row.after),
        "size>": lambda row: row.size,
        "verdict": lambda row: row.verdict,
        "status": lambda row: f"reverted by {row.reverted_by}" if row.reverted_by else row.status,
        "also": lambda row: findings[id(row)].also if id(row) in findings else None,
    }
    spare = ("steps", "after", "date", "commits", "from", "to")
    Document(format).table(
        steps, columns, lambda row: findings.get(id(row), row).explanation, spare
    )


def _range(change: Change) -> str:
    """Return a change's id. A range is never named by its last commit alone."""
    is_range = change.unmeasured or change.runs > 1
    return f"{short_hash(change.previous_commit)}..{change.id}" if is_range else change.id


def _describe_baseline(baseline: Baseline, with_machine: bool) -> str:
    """Return a line that names the baseline's branch, commit and age."""
    where = f" on {baseline.machine}" if with_machine else ""
    what = short_hash(baseline.commit) or f"run {baseline.run}"
    if baseline.pairs:
        return (
            f"Baseline{where}: {what}, measured in turn with it, {counted(baseline.pairs, 'time')}."
        )
    if baseline.behind is not None:
        before = f"{counted(baseline.behind, 'commit')} before " if baseline.behind else ""
        what += f" ({before}the merge base)"
    minutes = round(abs(baseline.age.total_seconds()) / 60)
    size, unit = (
        (1440, "day") if minutes >= 1440 else (60, "hour") if minutes >= 60 else (1, "minute")
    )
    age = f"{counted(minutes // size, unit)} {'later' if baseline.age < timedelta() else 'earlier'}"
    return f"Baseline{where}: {baseline.branch} at {what}, measured {age}."


def print_comparison(comparison: Comparison, format: str) -> None:
    report = Document(format)
    report.line(f"A is {describe_runs(comparison.a)}. B is {describe_runs(comparison.b)}.")
    report.line(comparison.summary)
    if means := comparison.geometric_means:
        listed = (f"{name} {format_change(1, mean)}" for name, mean in means.items())
        report.line(f"Geometric mean: {', '.join(listed)}.")
    # In a terminal, a benchmark's other counters would only repeat the first one's evidence.
    first = {(row.suite, row.benchmark, row.machine): row for row in reversed(comparison)}

    def why(row: Difference) -> str:
        is_first = first[row.suite, row.benchmark, row.machine] is row
        return row.explanation if is_first or report.is_markdown else ""

    if not report.is_markdown:
        click.echo()
    report.table(comparison, main_columns(Difference, comparison), why, ("by", "95% interval"))


def print_ranking(ranking: Ranking, format: str) -> None:
    report = Document(format)
    report.line(ranking.summary)
    if not report.is_markdown:
        click.echo()
    report.table(*ranking._table())
