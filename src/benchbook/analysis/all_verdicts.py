"""Every step, and the verdict on every measurement, for the site."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from benchbook.analysis.context import Context
from benchbook.analysis.judgements import over_budget, settled
from benchbook.analysis.replay import OUTCOMES, UNJUDGED, Reading, Replay, replay
from benchbook.analysis.steps import SeriesStep, find_steps
from benchbook.analysis.together import reconcile
from benchbook.parallel import parallel_map, split_evenly, worker_count
from benchbook.query.table import RowIndices
from benchbook.results import SEVERITY, Outcome

_SHARES_A_CORE = 4
_LEAST_SHARE = 25_000


class AllVerdicts(NamedTuple):
    """The verdicts and steps of a whole table."""

    codes: NDArray[np.uint8]
    """Each row's verdict as the gate gave it then. Only a series' newest row can be open."""
    readings: dict[int, Reading]
    """The flagged readings, by row."""
    steps: list[SeriesStep]


def all_verdicts(context: Context) -> AllVerdicts:
    """Judge every measurement by its own base branch, and find each long-lived branch's steps."""
    table, branches = context.table, context.table.branches
    found = _judge(context, set(range(len(table.runs))))
    for branch in sorted(set(table.bases) - {branches.main}):
        is_own = np.array([base == branch for base in table.bases])
        other = _judge(context.for_branch(branch), set(np.flatnonzero(is_own).tolist()))
        own = is_own[table.run]
        found.codes[own] = other.codes[own]
        readings = {row: each for row, each in found.readings.items() if not own[row]}
        readings |= {row: each for row, each in other.readings.items() if own[row]}
        steps = [each for each in other.steps if branches.home(table.run_of(each.row)) == branch]
        found = AllVerdicts(found.codes, readings, found.steps + steps)
    return found


def _judge(context: Context, run_positions: Collection[int]) -> AllVerdicts:
    """Judge these runs by the context's branch, and find its steps on their machines."""
    table, by_machine = context.table, defaultdict(list)
    machines = {table.runs[position].machine for position in run_positions}
    for position, run in enumerate(table.runs):
        if position in run_positions or (table.in_history[position] and run.machine in machines):
            by_machine[run.machine].append(position)
    workers = worker_count(len(table.value) // 100)
    gate = _replay_in_parallel(context, sorted(by_machine.values(), key=len)[::-1], workers)
    indices = [index for index, each in enumerate(table.all_series) if each.machine in machines]
    steps = reconcile(context, _steps_in_parallel(context, gate, indices, workers))
    by_series = defaultdict(list)
    for each in steps:
        by_series[each.series].append(each)
    for index, own in by_series.items():
        row = int(table.history(index)[-1])
        verdict = Outcome.SAME if gate.codes[row] == UNJUDGED else OUTCOMES[gate.codes[row]]
        gate.codes[row] = SEVERITY[settled(context, Reading(row, verdict), own)]
    for index in context.gated:
        if context.rules[index].budget and len(rows := table.valid_rows(index)):
            for row in rows[over_budget(context, rows)].tolist():
                reading = gate.readings.get(row, Reading(row, Outcome.SAME))
                gate.readings[row] = reading._replace(verdict=Outcome.OVER_BUDGET)
                gate.codes[row] = SEVERITY[Outcome.OVER_BUDGET]
    return AllVerdicts(gate.codes, gate.readings, steps)


def _replay_in_parallel(
    context: Context, machines: Sequence[Sequence[int]], workers: int
) -> Replay:
    def replay_some(share: Sequence[Sequence[int]]) -> tuple[RowIndices, Replay]:
        codes, shared, readings = replay(context, gated, chain(*share))
        rows = np.flatnonzero(codes != UNJUDGED)
        return rows, Replay(codes[rows], shared[rows], readings)

    gated, gate = context.gated, Replay.empty(len(context.table.value))
    shares = split_evenly(machines, workers * _SHARES_A_CORE)
    with parallel_map(replay_some, shares, min(workers, len(shares))) as parts:
        for rows, part in parts:
            gate.codes[rows], gate.shared[rows] = part.codes, part.shared
            gate.readings.update(part.readings)
    return gate


def _steps_in_parallel(
    context: Context, gate: Replay, indices: Sequence[int], workers: int
) -> list[SeriesStep]:
    table = context.table
    # More shares than cores balance the load, but each share costs the detector a batch.
    count = workers * min(len(table.value) // (workers * _LEAST_SHARE) + 1, _SHARES_A_CORE)
    # A benchmark and its scopes stay in one share.
    by_benchmark = defaultdict(list)
    for index in indices:
        by_benchmark[table.all_series[index].benchmark].append(index)
    shares = [sorted(chain(*each)) for each in split_evenly([*by_benchmark.values()], count)]
    with parallel_map(partial(find_steps, context, gate), shares, workers) as parts:
        return sorted(chain(*parts), key=lambda each: each.row)
