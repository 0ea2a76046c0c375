"""Judges a commit by most of its repeats, so that one lucky run at the end does not clear it."""

import numpy as np

from benchbook.analysis.context import Context
from benchbook.analysis.readings import Reading
from benchbook.analysis.replay import Replay
from benchbook.names import same_commit
from benchbook.query.table import RowIndices, Table
from benchbook.records import UNCOMMITTED, median
from benchbook.results import SEVERITY, Outcome
from benchbook.stats.gate import CONFIRM
from benchbook.stats.segments import Mask


def outvoted(table: Table, rows: RowIndices, is_bad: Mask) -> int:
    """Return how many good repeats end one commit's rows, or 0 unless most of the rows are bad."""
    # Uncommitted changes may have fixed it between two runs.
    if 2 * is_bad.sum() <= len(rows) or UNCOMMITTED.items() <= table.run_of(rows[-1]).meta.items():
        return 0
    return int(is_bad[::-1].argmax())


def commit_reading(context: Context, gate: Replay, rows: RowIndices) -> Reading:
    """Return the reading that stands for one commit's rows: the last that is not outvoted."""
    table, row = context.table, int(rows[-1])
    if len(rows) == 1:
        return gate.readings.get(row, Reading(row, Outcome.NO_DIRECTION))
    is_odd = _is_odd(gate, rows)
    lucky = outvoted(table, rows, is_odd | context.over_budget(rows))
    rows = rows[: len(rows) - lucky]
    reading = commit_reading(context, gate, rows[-1:])
    if reading.verdict != Outcome.REGRESSION or reading.sides:
        return reading
    verdict = Outcome.SUSPECT if lucky and is_odd.sum() < CONFIRM else reading.verdict
    value = median(table.value[rows[-reading.streak :]].tolist())
    return reading._replace(verdict=verdict, value=value)


def without_outvoted(table: Table, gate: Replay, rows: RowIndices) -> RowIndices:
    """Return one version's history without the lucky repeats that follow a confirmed regression."""
    dropped: list[int] = []
    for at in np.flatnonzero(has_failed(gate, rows[:-1]) & ~_is_odd(gate, rows[1:])).tolist():
        own = rows[repeats_around(table, rows, at)]
        if len(own) > CONFIRM and (is_odd := _is_odd(gate, own)).sum() >= CONFIRM:
            dropped += own[len(own) - outvoted(table, own, is_odd) :].tolist()
    return rows[~np.isin(rows, dropped)] if dropped else rows


def repeats_around(table: Table, rows: RowIndices, at: int) -> slice:
    """Return the neighbours of `rows[at]` that are of its commit, with itself."""
    commit, start, stop = table.run_of(rows[at]).commit, at, at + 1
    while start and same_commit(table.run_of(rows[start - 1]).commit, commit):
        start -= 1
    while stop < len(rows) and same_commit(table.run_of(rows[stop]).commit, commit):
        stop += 1
    return slice(start, stop)


def has_failed(gate: Replay, rows: RowIndices) -> Mask:
    """Return a mask of the rows that the gate found to be regressions, accepted or not."""
    codes = gate.codes[rows]
    found: Mask = (codes == SEVERITY[Outcome.REGRESSION]) | (codes == SEVERITY[Outcome.ACCEPTED])
    return found


def _is_odd(gate: Replay, rows: RowIndices) -> Mask:
    return gate.codes[rows] <= SEVERITY[Outcome.ACCEPTED]
