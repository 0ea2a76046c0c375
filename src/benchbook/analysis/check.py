"""`check`: judges runs against history or a baseline, and lists benchmarks with no result."""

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
from benchbook.names import not_found, same_commit, short_hash
from benchbook.query.last_ingest import just_ingested
from benchbook.query.run_names import RunName
from benchbook.query.selection import Filters, select
from benchbook.query.table import RowIndices, Table
from benchbook.query.view import View
from benchbook.records import Benchmark, Failure, median
from benchbook.results import (
    SEVERITY,
    Absence,
    Baseline,
    Judgement,
    Listing,
    Outcome,
    RunRow,
    Verdict,
)
from benchbook.stats.gate import LEARNING, Tolerance
from benchbook.stats.significance import compare
from benchbook.store import read

Failures = Mapping[int, Sequence[Failure]]
"""Each run's failures, by the run's id."""


def check(
    view: View,
    config: Config,
    run: RunName | None,
    filters: Filters,
    *,
    baseline: RunName | None = None,
    base: str | None = None,
    strict: bool = False,
    ci_commit: str | None = None,
) -> Verdict:
    """Judge a run, or else the commit just ingested, against a baseline or its base's history."""
    selection, branches = select(view, filters | {"run": run}), view.branches
    runs = selection.runs
    if run is None:
        latest = just_ingested(view, ci_commit)
        runs = [each for each in runs if each.id in latest]
    base = base and _resolve_base(view, base)
    baseline_runs = [] if baseline is None else select_runs(view, baseline, {}).runs
    machines = {each.machine for each in (*runs, *baseline_runs)}
    all_series = view.series(view.benchmarks)
    whole = Context.of(view, config, (each for each in all_series if each.machine in machines))
    indices = sorted(whole.index[s.key] for s in selection.series if s.key in whole.index)
    gated = [index for index in indices if whole.is_gated(index, "scope" in selection.filtered)]
    by_base: dict[str, list[int]] = {}
    for each in view.in_order({each.id for each in runs}):
        by_base.setdefault(base or branches.base(each), []).append(branches.position[each.id])
    results: list[Judgement] = []
    absent: list[Absence] = []
    baselines: list[Baseline] = []
    failures = read.failures(view.connection)
    for branch, run_positions in by_base.items():
        context = whole.for_branch(branch)
        row_groups = list(_rows_to_judge(context, gated, run_positions))
        if baseline is None:
            found = [_judge_by_history(context, judged_rows) for judged_rows in row_groups]
            baselines += _baselines(context.table, run_positions)
        else:
            found = list(_judge_by_baseline(view, context, row_groups, baseline_runs))
        results += (judgement(context, each) for each in found)
        absent += _absences(context, failures, run_positions, set(selection.benchmarks))
    judged = {each.run for each in results}
    warnings = [
        f"rule {number} of the config matches no series; check its patterns and its unit"
        for number, rule in enumerate(config.rules, 1)
        if not any(rule.applies_to(subject(each)) for each in all_series)
    ]
    if branches.graph.commits:
        warnings += (
            f"the book lacks the merge base with {each.branch}, so the baseline was chosen by date;"
            " run `git fetch --unshallow`, and ingest again with --repo"
            for each in baselines[:1]
            if not each.merge_base and any(not branches.home(run) for run in runs)
        )
    return Verdict(
        [each for each in runs if each.id in judged] or runs,
        Listing(Judgement, sorted(results, key=severity)),
        Listing(Absence, absent),
        strict,
        warnings,
        baselines,
    )


def _resolve_base(view: View, name: str) -> str:
    """Return the branch, or else the commit, that `--base` names."""
    branches, branch = view.branches, name.removeprefix("refs/heads/").removeprefix("origin/")
    known = {*branches.graph.branches, *(run.branch for run in view.runs if run.branch)}
    if branches.is_main(branch):
        return branches.main
    if branch in known:
        return branch
    if (commit := view.run_names.resolve(name)) and commit in branches.graph.commits:
        return commit
    raise not_found("base", name, known)


def _baselines(table: Table, run_positions: Sequence[int]) -> Iterator[Baseline]:
    """Yield the newest run of the baseline, for each machine and branch among these runs."""
    branches, runs = table.branches, table.runs
    newest = {(runs[p].machine, branches.group(runs[p])): p for p in run_positions}
    for position in newest.values():
        own, is_history = runs[position], table.in_history[position]
        earlier = (
            runs[p] for p in reversed(range(table.baseline_end[position])) if table.in_history[p]
        )
        for run in earlier:
            if run.machine == own.machine and not (
                is_history and same_commit(run.commit, own.commit)
            ):
                merge_base = None if is_history else branches.merge_base(own, table.branch)
                line, commit = branches.line(table.branch), branches.commit_of(run)
                is_known = line and merge_base and commit in line.index
                behind = (
                    line.index[merge_base] - line.index[commit]
                    if line and merge_base and commit and is_known
                    else None
                )
                yield Baseline(
                    short_hash(table.branch),
                    run.machine,
                    run.id,
                    run.commit,
                    run.date,
                    own.date - run.date,
                    merge_base,
                    behind,
                )
                break


def severity(result: Judgement) -> tuple[int, float]:
    """Return a sort key that puts the most severe verdict first, then the largest change."""
    return SEVERITY[result.verdict], -result.magnitude


def _rows_to_judge(
    context: Context, indices: Iterable[int], run_positions: Sequence[int]
) -> Iterator[RowIndices]:
    """Yield the rows of the newest commit, for each series and branch among these runs."""
    for index in indices:
        branches: dict[object, list[int]] = {}
        for row in context.table.rows_in_runs(index, run_positions).tolist():
            branches.setdefault(context.table.branches.group(context.table.run_of(row)), []).append(
                row
            )
        yield from (newest_commit_rows(context.table, np.array(own)) for own in branches.values())


def _judge_by_history(context: Context, judged_rows: RowIndices) -> Reading:
    """Return the reading that represents one commit's rows of a series: usually the last."""
    found = readings(context, int(context.table.series[judged_rows[0]]), judged_rows)
    *earlier, last = sorted(found, key=lambda each: each.row)
    # A commit that is measured three times confirms its regression before its last run.
    confirming = [each for each in earlier if each.verdict == Outcome.REGRESSION and each.lasts]
    return confirming[0] if confirming and last.verdict in (Outcome.OPEN, Outcome.SUSPECT) else last


def _judge_by_baseline(
    view: View, context: Context, row_groups: Sequence[RowIndices], baseline: Sequence[RunRow]
) -> Iterator[Reading]:
    """Yield a reading for each group of rows, judged against the baseline's level.

    The noise is estimated from history. Without enough history, the samples are compared instead.
    """
    table = context.table
    judged = {
        position for judged_rows in row_groups for position in table.run[judged_rows].tolist()
    }
    if not (run_positions := sorted({table.run_position[run.id] for run in baseline} - judged)):
        raise Error("the baseline is the run being checked; give --baseline another run")
    machines = {table.runs[position].machine for position in run_positions}
    # A baseline from machine A is used for machine B only when the check includes no run from A.
    is_other_machine = len(machines) == 1 and machines.isdisjoint(
        table.runs[p].machine for p in judged
    )
    by_samples = []
    for judged_rows in row_groups:
        base = _baseline_rows(
            context, judged_rows, run_positions, min(machines) if is_other_machine else None
        )
        allowed = tolerance(context, int(table.series[judged_rows[0]]))
        if not (allowed and len(base)):
            verdict: Outcome = Outcome.TOO_LITTLE_HISTORY if allowed else Outcome.NO_DIRECTION
            yield with_budget(context, Reading(int(judged_rows[-1]), verdict))
        elif reading := _by_history(context, base, judged_rows, allowed):
            yield with_budget(context, reading)
        else:
            by_samples.append((newest_commit_rows(table, base), judged_rows, allowed))
    yield from (with_budget(context, each) for each in _by_samples(view, context, by_samples))


def _baseline_rows(
    context: Context, judged_rows: RowIndices, run_positions: Sequence[int], machine: str | None
) -> RowIndices:
    """Return the baseline's rows of the same series and version, preferring earlier runs."""
    table = context.table
    series = table.all_series[table.series[judged_rows[0]]]
    series = series._replace(machine=machine or series.machine)
    if series.key not in context.index:
        return judged_rows[:0]
    rows = table.rows_in_runs(context.index[series.key], run_positions)
    rows = rows[table.version[rows] == table.version[judged_rows[-1]]]
    earlier: RowIndices = rows[table.run[rows] < table.run[judged_rows[0]]]
    return earlier if len(earlier) else rows


def _by_history(
    context: Context, base: RowIndices, judged_rows: RowIndices, allowed: Tolerance
) -> Reading | None:
    """Judge rows by the baseline's level and history's noise. Return None if that is impossible."""
    table, history = context.table, base
    if len(base) < LEARNING:
        history = table.history(int(table.series[base[0]]))
        history = history[table.version[history] == table.version[base[0]]]
        history = history[
            table.run[history] < max(table.run[judged_rows[0]], table.run[base[-1]] + 1)
        ]
    if not (bar := replay(context, history[~np.isin(history, judged_rows)], allowed).bars[-1]):
        return None
    if len(base) < LEARNING:
        level = median(table.value[newest_commit_rows(table, base)].tolist())
        if bar.relative and level <= 0:
            return None
        bar = replace(bar, level=level)
    rows = _rows_since_baseline(context, base, judged_rows)
    steady = Replay(base, table.value[base].tolist(), bars=[bar] * (len(base) + 1))
    *_, last = judge_beside(context, steady, rows, [len(base)] * len(rows))
    # Earlier runs of the main branch may confirm a regression, but only these rows are blamed.
    return last._replace(after=judged_rows) if table.in_history[table.run[judged_rows[0]]] else last


def _rows_since_baseline(context: Context, base: RowIndices, judged_rows: RowIndices) -> list[int]:
    """Return the judged rows, after earlier rows that may confirm a suspect or are accepted."""
    table = context.table
    rows = table.valid_rows(int(table.series[judged_rows[0]]))
    rows = rows[(rows < judged_rows[0]) & (table.version[rows] == table.version[judged_rows[0]])]
    on_main = table.in_history[table.run[rows]]
    since = rows[on_main & (table.run[rows] > table.run[base[-1]])].tolist()
    if table.in_history[table.run[judged_rows[0]]]:
        return [*since, *judged_rows.tolist()]
    branch = table.run_of(judged_rows[0]).branch
    own = (row for row in rows.tolist() if table.run_of(row).branch == branch)
    return [*filter(context.accepts, since), *own, *judged_rows.tolist()]


def _by_samples(
    view: View, context: Context, cases: Sequence[tuple[RowIndices, RowIndices, Tolerance]]
) -> Iterator[Reading]:
    """Yield a reading for each (baseline rows, judged rows, tolerance), by a significance test."""
    pairs = load_sides(view, context.table, [(base, judged_rows) for base, judged_rows, _ in cases])
    results = compare(pairs, [allowed.threshold for *_, allowed in cases])
    for (base, judged_rows, allowed), (a, b), result in zip(cases, pairs, results, strict=True):
        verdict: Outcome = (
            Outcome.SAME if result.outcome == Outcome.SAME else Outcome.TOO_LITTLE_HISTORY
        )
        if result.outcome == Outcome.DIFFERENT:
            verdict = (
                Outcome.BETTER if allowed.sign * (b.value - a.value) < 0 else Outcome.REGRESSION
            )
        if verdict == Outcome.REGRESSION and any(map(context.accepts, judged_rows.tolist())):
            verdict = Outcome.ACCEPTED
        yield Reading(int(judged_rows[-1]), verdict, a.value, base, judged_rows)


def _absences(
    context: Context, failures: Failures, run_positions: Sequence[int], wanted: Container[Benchmark]
) -> list[Absence]:
    """Return the failed, skipped and vanished benchmarks of these runs and of their commits."""
    presence, runs = _BenchmarkPresence(context.table, failures), context.table.runs
    newest = {
        (runs[p].machine, each.suite, context.table.branches.group(runs[p])): p
        for p in run_positions
        for each in presence.reported(p)
    }
    found = {
        Absence(suite, benchmark.name, machine, verdict.value, message)
        for (machine, suite, _), position in newest.items()
        for benchmark, verdict, message in presence.missing(position, suite)
        if benchmark in wanted
        and not effective_rule(context.config.rules, Subject(benchmark, (), (), "", machine)).ignore
    }
    return sorted(found, key=lambda each: (each.verdict, *astuple(each)))


class _BenchmarkPresence:
    """Finds which benchmarks each run has or lacks. Runs are named by their table position."""

    def __init__(self, table: Table, failures: Failures) -> None:
        self._table = table
        self._failures = failures

    def missing(self, position: int, suite: str) -> Iterator[tuple[Benchmark, Outcome, str]]:
        """Yield (benchmark, verdict, message) for each benchmark that a run's group lacks."""
        group = self.run_group(position, suite)
        # A successful retry cancels a failure.
        measured = {benchmark for p in group for benchmark in self.measured(p)}
        for each in (f for p in group for f in self._failures.get(self._table.runs[p].id, ())):
            if each.benchmark.suite == suite and each.benchmark not in measured:
                yield (
                    each.benchmark,
                    Outcome.SKIPPED if each.skipped else Outcome.FAILED,
                    each.message,
                )
        yield from ((benchmark, Outcome.VANISHED, "") for benchmark in self.vanished(group, suite))

    def measured(self, position: int) -> set[Benchmark]:
        """Return the benchmarks that have a valid measurement in a run."""
        table, rows = self._table, self._table.rows_of_run(position)
        return {table.all_series[i].benchmark for i in table.series[rows[~table.failed[rows]]]}

    def reported(self, position: int, suite: str | None = None) -> set[Benchmark]:
        """Return the benchmarks that a run measured, failed or skipped."""
        failed = (each.benchmark for each in self._failures.get(self._table.runs[position].id, ()))
        return {each for each in (*self.measured(position), *failed) if suite in (None, each.suite)}

    def run_group(self, position: int, suite: str) -> list[int]:
        """Return the runs of the same commit and machine as this run.

        For a run with no commit, return it and the adjacent runs that repeat no benchmark.
        """
        runs, own = self._table.runs, self._table.runs[position]
        if own.commit:
            return [
                p
                for p, r in enumerate(runs)
                if r.machine == own.machine
                and same_commit(r.commit, own.commit)
                and self._table.in_history[p] == self._table.in_history[position]
            ]
        group, seen = [position], self.reported(position, suite)
        for direction in (range(position + 1, len(runs)), range(position - 1, -1, -1)):
            for other in self._comparable_runs(position, direction, suite):
                benchmarks = self.reported(other, suite)
                if runs[other].commit or runs[other].branch != own.branch or benchmarks & seen:
                    break
                group.append(other)
                seen |= benchmarks
        return sorted(group)

    def vanished(self, group: Sequence[int], suite: str) -> set[Benchmark]:
        """Return the benchmarks of the main branch's previous group that this group lacks."""
        earlier = self._comparable_runs(
            group[0], reversed(range(self._table.baseline_end[group[0]])), suite
        )
        if (last := next((p for p in earlier if self._table.in_history[p]), None)) is None:
            return set()
        before = {each for p in self.run_group(last, suite) for each in self.reported(p, suite)}
        return before - {each for p in group for each in self.reported(p, suite)}

    def _comparable_runs(self, position: int, others: Iterable[int], suite: str) -> Iterator[int]:
        runs = self._table.runs
        return (
            p
            for p in others
            if runs[p].machine == runs[position].machine and self.reported(p, suite)
        )
