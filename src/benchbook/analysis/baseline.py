"""`check --baseline`: judges runs against a level that the user names."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from benchbook.analysis.compare import load_sides, newest_commit_rows
from benchbook.analysis.context import Context
from benchbook.analysis.machine_gate import MachineGate, commit_numbers
from benchbook.analysis.readings import Reading, pack, unpack
from benchbook.analysis.repeats import commit_reading
from benchbook.analysis.replay import by_run
from benchbook.errors import Error
from benchbook.query.table import RowIndices
from benchbook.query.view import View
from benchbook.records import median
from benchbook.results import Outcome, RunRow
from benchbook.stats.gate import Branch
from benchbook.stats.significance import compare
from benchbook.stats.tracks import LEARNING

_Case = tuple[RowIndices, RowIndices]
"""One series' rows in the baseline, and those being judged."""


def judge_by_baseline(
    view: View, context: Context, row_groups: Sequence[RowIndices], baseline: Sequence[RunRow]
) -> Iterator[Reading]:
    """Yield a reading for each group of rows, judged against the baseline's level.

    The noise is estimated from history. Without enough history, the samples are compared instead.
    """
    table = context.table
    judged = {position for rows in row_groups for position in table.run[rows].tolist()}
    if not (run_positions := sorted({table.run_position[run.id] for run in baseline} - judged)):
        raise Error("the baseline is the run being checked; give --baseline another run")
    machines = {table.runs[position].machine for position in run_positions}
    # A baseline from machine A is used for machine B only when the check includes no run from A.
    stands_in = len(machines) == 1 and machines.isdisjoint(table.runs[p].machine for p in judged)
    together = defaultdict(list)
    for rows in row_groups:
        base = _baseline_rows(context, rows, run_positions, min(machines) if stands_in else None)
        if context.better(int(table.series[rows[0]])) == "unknown":
            yield Reading(int(rows[-1]), Outcome.NO_DIRECTION)
        elif not len(base):
            yield Reading(int(rows[-1]), Outcome.TOO_LITTLE_HISTORY)
        else:
            line = table.run_of(rows[0]).machine, table.groups[table.run[rows[0]]]
            together[line].append((base, rows))
    by_samples = []
    for cases in together.values():
        for (base, rows), reading in zip(cases, _by_history(context, cases), strict=True):
            if reading.verdict == Outcome.TOO_LITTLE_HISTORY:
                by_samples.append((newest_commit_rows(table, base), rows))
            else:
                yield reading
    yield from _by_samples(view, context, by_samples)


def _by_history(context: Context, cases: Sequence[_Case]) -> Iterator[Reading]:
    """Yield a reading for each case, by the baseline's level and the history's noise."""
    table, levels = context.table, np.full(len(context.table.all_series), np.nan)
    histories, since = [], []
    for base, rows in cases:
        history = base
        if len(base) < LEARNING:
            history = table.history(int(table.series[base[0]]))
            end = max(table.run[rows[0]], table.run[base[-1]] + 1)
            is_earlier = (table.run[history] < end) & ~np.isin(history, rows)
            history = history[is_earlier & (table.version[history] == table.version[base[0]])]
            level_rows = newest_commit_rows(table, base)
            levels[table.series[rows[0]]] = median(table.value[level_rows].tolist())
        histories.append(history)
        since.append(np.array(_rows_since_baseline(context, base, rows)))
    gate, branch, runs = MachineGate(context), Branch(), by_run(context, histories)
    gate.add(np.concatenate([*histories, *since]))
    for rows, commit in zip(runs, commit_numbers(table.run_of(e[0]) for e in runs), strict=True):
        gate.see(rows, commit)
    found = {
        each.row: each
        for rows in by_run(context, since)
        for each in unpack(
            pack(rows, gate.see_branch(branch, rows, levels[table.series[rows]])[:6])
        )
    }
    for (base, rows), own in zip(cases, since, strict=True):
        reading = commit_reading(context, [found[row] for row in rows.tolist()])
        # Earlier runs of the history may confirm a regression, but only these rows are blamed.
        rows, own = rows[rows <= reading.row], own[: own.tolist().index(reading.row) + 1]
        blamed = rows if table.in_history[table.run[rows[0]]] else own[-max(reading.streak, 1) :]
        yield reading._replace(sides=(base[-LEARNING:], blamed))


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


def _rows_since_baseline(context: Context, base: RowIndices, judged_rows: RowIndices) -> list[int]:
    """Return the judged rows, after earlier rows that may confirm a suspect or are accepted."""
    table = context.table
    rows = table.valid_rows(int(table.series[judged_rows[0]]))
    rows = rows[(rows < judged_rows[0]) & (table.version[rows] == table.version[judged_rows[0]])]
    on_main = table.in_history[table.run[rows]]
    since = rows[on_main & (table.run[rows] > table.run[base[-1]])].tolist()
    if table.in_history[table.run[judged_rows[0]]]:
        return [*since, *judged_rows.tolist()]
    own = rows[table.groups[table.run[rows]] == table.groups[table.run[judged_rows[0]]]].tolist()
    return [*filter(context.accepts, since), *own, *judged_rows.tolist()]


def _by_samples(view: View, context: Context, cases: Sequence[_Case]) -> Iterator[Reading]:
    """Yield a reading for each case, by a significance test."""
    pairs = load_sides(view, context.table, cases)
    tolerances = [context.tolerance(context.table.series[rows[0]]) for _, rows in cases]
    floors = [each.floor for each in tolerances]
    results = compare(pairs, [each.threshold for each in tolerances], floors=floors)
    for (base, judged_rows), allowed, (a, b), result in zip(
        cases, tolerances, pairs, results, strict=True
    ):
        verdict: Outcome = (
            Outcome.SAME if result.outcome == Outcome.SAME else Outcome.TOO_LITTLE_HISTORY
        )
        if result.outcome == Outcome.DIFFERENT:
            verdict = (
                Outcome.BETTER if allowed.sign * (b.value - a.value) < 0 else Outcome.REGRESSION
            )
        if verdict == Outcome.REGRESSION and any(map(context.accepts, judged_rows.tolist())):
            verdict = Outcome.ACCEPTED
        yield Reading(int(judged_rows[-1]), verdict, a.value, sides=(base, judged_rows))
