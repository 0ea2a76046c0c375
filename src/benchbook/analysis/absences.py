"""Finds the benchmarks that gave no result: the failed, skipped and vanished ones."""

from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import astuple
from typing import NamedTuple

import numpy as np

from benchbook.analysis.context import Context
from benchbook.config import Subject, effective_rule
from benchbook.names import same_commit
from benchbook.query.table import Table
from benchbook.records import Benchmark, Failure
from benchbook.results import Absence, Outcome, RunRow
from benchbook.store.read import Failures


class Outage(NamedTuple):
    """A benchmark's failures on one machine, since its last result there."""

    failure: Failure
    """The newest."""
    runs: list[RunRow]
    """The runs in which it failed or was skipped, the newest first."""


def outages(context: Context, failures: Failures) -> dict[tuple[Benchmark, str], Outage]:
    """Return, by benchmark and machine, what failed or was skipped when the history last ran it."""
    table, found = context.table, dict[tuple[Benchmark, str], Outage]()
    rows = table.last_in_history
    last = {
        key: max((int(table.run[rows[i]]) for i in series if rows[i] >= 0), default=-1)
        for key, series in (table.siblings.items() if failures else ())
    }
    current = {
        run.machine for run in table.runs if run.id in failures and not context.is_retired(run)
    }
    for position in reversed(np.flatnonzero(table.in_history).tolist()):
        run = table.runs[position]
        for each in failures.get(run.id, ()) if run.machine in current else ():
            if position > (measured := last.get(key := (each.benchmark, run.machine), -1)) and not (
                # A successful retry cancels a failure.
                measured >= 0 and same_commit(run.commit, table.runs[measured].commit)
            ):
                found.setdefault(key, Outage(each, [])).runs.append(run)
    return {
        (benchmark, machine): each
        for (benchmark, machine), each in found.items()
        if not context.is_retired(each.runs[0]) and not _is_ignored(context, benchmark, machine)
    }


def _is_ignored(context: Context, benchmark: Benchmark, machine: str) -> bool:
    subject = Subject(benchmark, (), (), "", machine)
    return bool(effective_rule(context.config.rules, subject).ignore)


def absences(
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
        if benchmark in wanted and not _is_ignored(context, benchmark, machine)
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
                for p in self._table.runs_on[own.machine]
                if same_commit(runs[p].commit, own.commit)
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
