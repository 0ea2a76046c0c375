"""`check`: chooses the readings to judge and their baseline, and lists absent benchmarks."""

from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import astuple

import numpy as np
from msgspec.structs import replace

from benchbook.analysis.compare import load_sides, newest_commit_rows, select_runs
from benchbook.analysis.context import Context, subject
from benchbook.analysis.replay import (
    Reading,
    Replay,
    judge_beside,
    judgement,
    readings,
    replay,
    tolerance,
    with_budget,
)
from benchbook.config import Config, Subject, effective_rule
from benchbook.errors import Error
from benchbook.names import same_commit
from benchbook.query.selection import Filters, RunName, select
from benchbook.query.table import RowIndices, Table
from benchbook.query.view import View
from benchbook.records import Benchmark, Failure, median
from benchbook.results import SEVERITY, Absence, Judgement, Listing, Outcome, RunRow, Verdict
from benchbook.stats.gate import LEARNING, Tolerance
from benchbook.stats.significance import compare
from benchbook.store import read


def check(
    view: View,
    config: Config,
    run: RunName | None,
    baseline: RunName | None,
    strict: bool,
    filters: Filters,
) -> Verdict:
    selection = select(view, filters | {"run": run})
    runs = selection.runs
    if run is None:
        latest = read.latest_ingest(view.connection)
        runs = [each for each in runs if each.id in latest]
    base = [] if baseline is None else select_runs(view, config, baseline, {}).runs
    machines = {each.machine for each in (*runs, *base)}
    everything = view.series(view.benchmarks)
    context = Context.of(view, config, (each for each in everything if each.machine in machines))
    run_positions = sorted(context.table.run_position[each.id] for each in runs)
    indices = sorted(context.index[s.key] for s in selection.series if s.key in context.index)
    gated = (index for index in indices if context.is_gated(index, "scope" in selection.filtered))
    lines = list(newest_lines(context, gated, run_positions))
    if baseline is None:
        found = [newest_reading(context, line) for line in lines]
    else:
        found = list(against(view, context, lines, base))
    results = sorted((judgement(context, each) for each in found), key=severity)
    absent = absences(
        context, read.failures(view.connection), run_positions, set(selection.benchmarks)
    )
    judged = {each.run for each in results}
    return Verdict(
        [each for each in runs if each.id in judged] or runs,
        Listing(Judgement, results),
        Listing(Absence, absent),
        strict,
        [
            f"rule {number} of the config matches no series; check its patterns and its unit"
            for number, rule in enumerate(config.rules, 1)
            if not any(rule.applies_to(subject(each)) for each in everything)
        ],
    )


def severity(result: Judgement) -> tuple[int, float]:
    return SEVERITY[result.verdict], -result.magnitude


def newest_lines(
    context: Context, indices: Iterable[int], run_positions: Sequence[int]
) -> Iterator[RowIndices]:
    """For each series and branch among these runs, the rows of its newest commit."""
    for index in indices:
        branches: dict[str | None, list[int]] = {}
        for row in context.table.rows_in_runs(index, run_positions).tolist():
            branch = context.table.run_of(row).branch
            branches.setdefault(None if context.config.is_main(branch) else branch, []).append(row)
        yield from (newest_commit_rows(context.table, np.array(own)) for own in branches.values())


def newest_reading(context: Context, line: RowIndices) -> Reading:
    found = readings(context, int(context.table.series[line[0]]), line)
    *earlier, last = sorted(found, key=lambda each: each.row)
    # A commit that is measured three times confirms its regression before its last run.
    confirming = [each for each in earlier if each.verdict == Outcome.REGRESSION and each.lasts]
    return confirming[0] if confirming and last.verdict in (Outcome.OPEN, Outcome.SUSPECT) else last


def against(
    view: View, context: Context, lines: Sequence[RowIndices], baseline: Sequence[RunRow]
) -> Iterator[Reading]:
    """The baseline sets the level, and history the noise. Without history, samples decide."""
    table = context.table
    judged = {place for line in lines for place in table.run[line].tolist()}
    if not (run_positions := sorted({table.run_position[run.id] for run in baseline} - judged)):
        raise Error("the baseline is what is being judged; give --baseline another run")
    machines = {table.runs[place].machine for place in run_positions}
    # One machine stands in for others only if it is not being judged itself.
    is_foreign = len(machines) == 1 and machines.isdisjoint(table.runs[p].machine for p in judged)
    by_samples = []
    for line in lines:
        base = _baseline_rows(context, line, run_positions, min(machines) if is_foreign else None)
        allowed = tolerance(context, int(table.series[line[0]]))
        if not (allowed and len(base)):
            verdict: Outcome = Outcome.TOO_LITTLE_HISTORY if allowed else Outcome.NO_DIRECTION
            yield with_budget(context, Reading(int(line[-1]), verdict))
        elif reading := _by_history(context, base, line, allowed):
            yield with_budget(context, reading)
        else:
            by_samples.append((newest_commit_rows(table, base), line, allowed))
    yield from (with_budget(context, each) for each in _by_samples(view, context, by_samples))


def _baseline_rows(
    context: Context, line: RowIndices, run_positions: Sequence[int], machine: str | None
) -> RowIndices:
    table = context.table
    series = table.all_series[table.series[line[0]]]
    series = series._replace(machine=machine or series.machine)
    if series.key not in context.index:
        return line[:0]
    rows = table.rows_in_runs(context.index[series.key], run_positions)
    rows = rows[table.version[rows] == table.version[line[-1]]]
    earlier: RowIndices = rows[table.run[rows] < table.run[line[0]]]
    return earlier if len(earlier) else rows


def _by_history(
    context: Context, base: RowIndices, line: RowIndices, allowed: Tolerance
) -> Reading | None:
    table, history = context.table, base
    if len(base) < LEARNING:
        history = table.history(int(table.series[base[0]]))
        history = history[table.version[history] == table.version[base[0]]]
        history = history[table.run[history] < max(table.run[line[0]], table.run[base[-1]] + 1)]
    if not (bar := replay(context, history[~np.isin(history, line)], allowed).bars[-1]):
        return None
    if len(base) < LEARNING:
        level = median(table.value[newest_commit_rows(table, base)].tolist())
        if bar.relative and level <= 0:
            return None
        bar = replace(bar, level=level)
    rows = _leading_to(context, base, line)
    steady = Replay(base, table.value[base].tolist(), bars=[bar] * (len(base) + 1))
    *_, last = judge_beside(context, steady, rows, [len(base)] * len(rows))
    # The main branch's earlier runs may confirm it, but only these have failed.
    return last._replace(after=line) if table.on_main[table.run[line[0]]] else last


def _leading_to(context: Context, base: RowIndices, line: RowIndices) -> list[int]:
    """The readings since the baseline that may confirm a suspect, or that a note accepts."""
    table = context.table
    rows = table.valid_rows(int(table.series[line[0]]))
    rows = rows[(rows < line[0]) & (table.version[rows] == table.version[line[0]])]
    on_main = table.on_main[table.run[rows]]
    since = rows[on_main & (table.run[rows] > table.run[base[-1]])].tolist()
    if table.on_main[table.run[line[0]]]:
        return [*since, *line.tolist()]
    branch = table.run_of(line[0]).branch
    own = (row for row in rows.tolist() if table.run_of(row).branch == branch)
    return [*filter(context.accepts, since), *own, *line.tolist()]


def _by_samples(
    view: View, context: Context, cases: Sequence[tuple[RowIndices, RowIndices, Tolerance]]
) -> Iterator[Reading]:
    pairs = load_sides(view, context.table, [(base, line) for base, line, _ in cases])
    results = compare(pairs, [allowed.threshold for *_, allowed in cases])
    for (base, line, allowed), (a, b), result in zip(cases, pairs, results, strict=True):
        verdict: Outcome = (
            Outcome.SAME if result.outcome == Outcome.SAME else Outcome.TOO_LITTLE_HISTORY
        )
        if result.outcome == Outcome.DIFFERENT:
            verdict = (
                Outcome.BETTER if allowed.sign * (b.value - a.value) < 0 else Outcome.REGRESSION
            )
        if verdict == Outcome.REGRESSION and any(map(context.accepts, line.tolist())):
            verdict = Outcome.ACCEPTED
        yield Reading(int(line[-1]), verdict, a.value, base, line)


Failures = Mapping[int, Sequence[Failure]]
"""By the id of their run."""


def absences(
    context: Context, failures: Failures, run_positions: Sequence[int], wanted: Container[Benchmark]
) -> list[Absence]:
    """For the runs at these run_positions, and the other runs of their commits."""
    attendance, runs = _Attendance(context.table, failures), context.table.runs
    newest = {
        (runs[p].machine, each.suite, context.table.on_main[p] or runs[p].branch): p
        for p in run_positions
        for each in attendance.of(p)
    }
    found = {
        Absence(suite, benchmark.name, machine, verdict.value, message)
        for (machine, suite, _), place in newest.items()
        for benchmark, verdict, message in attendance.missing(place, suite)
        if benchmark in wanted
        and not effective_rule(context.config.rules, Subject(benchmark, (), (), "", machine)).ignore
    }
    return sorted(found, key=lambda each: (each.verdict, *astuple(each)))


class _Attendance:
    def __init__(self, table: Table, failures: Failures) -> None:
        self._table = table
        self._failures = failures

    def missing(self, place: int, suite: str) -> Iterator[tuple[Benchmark, Outcome, str]]:
        together = self.round(place, suite)
        # A retry that worked outweighs a failure.
        measured = {benchmark for p in together for benchmark in self.measured(p)}
        for each in (f for p in together for f in self._failures.get(self._table.runs[p].id, ())):
            if each.benchmark.suite == suite and each.benchmark not in measured:
                yield (
                    each.benchmark,
                    Outcome.SKIPPED if each.skipped else Outcome.FAILED,
                    each.message,
                )
        yield from (
            (benchmark, Outcome.VANISHED, "") for benchmark in self.vanished(together, suite)
        )

    def measured(self, place: int) -> set[Benchmark]:
        table, rows = self._table, self._table.rows_of_run(place)
        return {table.all_series[i].benchmark for i in table.series[rows[~table.failed[rows]]]}

    def of(self, place: int, suite: str | None = None) -> set[Benchmark]:
        failed = (each.benchmark for each in self._failures.get(self._table.runs[place].id, ()))
        return {each for each in (*self.measured(place), *failed) if suite in (None, each.suite)}

    def round(self, place: int, suite: str) -> list[int]:
        """A commit's runs on a machine. With no commit, neighbours that repeat no benchmark."""
        runs, own = self._table.runs, self._table.runs[place]
        if own.commit:
            return [
                p
                for p, r in enumerate(runs)
                if r.machine == own.machine and same_commit(r.commit, own.commit)
            ]
        together, seen = [place], self.of(place, suite)
        for direction in (range(place + 1, len(runs)), range(place - 1, -1, -1)):
            for other in self._beside(place, direction, suite):
                benchmarks = self.of(other, suite)
                if runs[other].commit or runs[other].branch != own.branch or benchmarks & seen:
                    break
                together.append(other)
                seen |= benchmarks
        return sorted(together)

    def vanished(self, together: Sequence[int], suite: str) -> set[Benchmark]:
        earlier = self._beside(together[0], range(together[0] - 1, -1, -1), suite)
        if (last := next((p for p in earlier if self._table.on_main[p]), None)) is None:
            return set()
        before = {each for p in self.round(last, suite) for each in self.of(p, suite)}
        return before - {each for p in together for each in self.of(p, suite)}

    def _beside(self, place: int, others: Iterable[int], suite: str) -> Iterator[int]:
        runs = self._table.runs
        return (p for p in others if runs[p].machine == runs[place].machine and self.of(p, suite))
