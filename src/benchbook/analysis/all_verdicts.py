"""Every step, and the verdict on every measurement, for the site."""

from collections import defaultdict
from collections.abc import Collection
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from benchbook.analysis.context import Context
from benchbook.analysis.judgements import as_over_budget, settled, with_blame
from benchbook.analysis.readings import OUTCOMES, UNJUDGED, Reading, Readings
from benchbook.analysis.replay import replay
from benchbook.analysis.steps import SeriesStep, find_steps
from benchbook.analysis.together import reconcile
from benchbook.results import SEVERITY, Outcome


class AllVerdicts(NamedTuple):
    """The verdicts and steps of a whole table."""

    codes: NDArray[np.uint8]
    """Each row's verdict as the gate gave it then. Only a series' newest row can be open."""
    readings: dict[str, Readings]
    """The flagged readings by each branch's history. A row's own are those of its run's base."""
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
        steps = [each for each in other.steps if branches.home(table.run_of(each.row)) == branch]
        found = AllVerdicts(found.codes, found.readings | other.readings, found.steps + steps)
    return found


def _judge(context: Context, run_positions: Collection[int]) -> AllVerdicts:
    """Judge these runs by the context's branch, and find its steps on their machines."""
    table = context.table
    machines = {table.runs[position].machine for position in run_positions}
    needed = (
        position
        for position, run in enumerate(table.runs)
        if position in run_positions or (table.in_history[position] and run.machine in machines)
    )
    gate = replay(context, context.gated, needed)
    indices = [index for index, each in enumerate(table.all_series) if each.machine in machines]
    found = sorted(find_steps(context, gate, indices), key=lambda each: each.row)
    steps = reconcile(context, found)
    by_series = defaultdict(list)
    for each in steps:
        by_series[each.series].append(each)
    for index, own in by_series.items():
        row = int(table.history(index)[-1])
        verdict = Outcome.SAME if gate.codes[row] == UNJUDGED else OUTCOMES[gate.codes[row]]
        gate.codes[row] = SEVERITY[settled(context, with_blame(Reading(row, verdict), own), own)]
    for index in context.gated:
        if context.rules[index].budget and len(rows := table.valid_rows(index)):
            for row in rows[context.over_budget(rows)].tolist():
                gate.replace(as_over_budget(gate.readings.get(row, Reading(row, Outcome.SAME))))
    return AllVerdicts(gate.codes, {table.branch: gate.readings}, steps)
