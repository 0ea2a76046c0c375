"""Judges a commit by most of its repeats, so that a lucky run at the end does not clear it."""

from collections.abc import Sequence

import numpy as np

from benchbook.analysis.context import Context
from benchbook.analysis.readings import Reading
from benchbook.names import same_commit
from benchbook.query.table import RowIndices, Table
from benchbook.results import Outcome
from benchbook.stats.gate import CONFIRM, OUTVOTED
from benchbook.stats.segments import Mask

ODD = (Outcome.REGRESSION, Outcome.SUSPECT, Outcome.ACCEPTED)
"""The gate's verdicts on a reading that has left its level for the worse."""


def last_counted(table: Table, rows: RowIndices, is_bad: Mask) -> int:
    """Return the index of the last of one commit's rows, unless it is good and most are bad."""
    lucky = int(is_bad[::-1].argmax())
    is_outvoted = 2 * is_bad.sum() > len(rows) and lucky < CONFIRM
    return len(rows) - 1 - lucky * bool(is_outvoted and not table.run_of(rows[-1]).is_edited)


def commit_reading(context: Context, readings: Sequence[Reading]) -> Reading:
    """Return the reading that stands for one commit's readings of a series."""
    table, reading = context.table, readings[-1]
    if len(readings) > 1:
        is_odd = np.array([each.verdict in ODD for each in readings])
        reading = readings[last_counted(table, np.array([e.row for e in readings]), is_odd)]
        is_doubtful = reading is not readings[-1] and is_odd.sum() < CONFIRM
        if is_doubtful and reading.verdict == Outcome.REGRESSION:
            reading = reading._replace(verdict=Outcome.SUSPECT)
        if reading.verdict in ODD and not reading.sides:
            return _with_typical_value(context, reading, readings)
    return reading._replace(verdict=Outcome.SAME) if reading.verdict == OUTVOTED else reading


def _with_typical_value(context: Context, reading: Reading, repeats: Sequence[Reading]) -> Reading:
    """Return a bad reading with the middle value of the bad repeats, and that run's luck."""
    table = context.table
    sign = context.tolerance(table.series.item(reading.row)).sign
    moves = (
        (sign * (table.value.item(each.row) - (reading.level or 0)), each.row, each.luck)
        for each in repeats
        if each.verdict in ODD
    )
    # On a fast runner, a bad reading can be better than the level.
    if not (worse := sorted(each for each in moves if each[0] > 0)):
        return reading
    _, row, luck = worse[len(worse) // 2]
    return reading._replace(value=table.value.item(row), luck=luck)


def without_outvoted(table: Table, rows: RowIndices, is_outvoted: Mask) -> RowIndices:
    """Return one version's history without the outvoted repeats that end their commits."""
    dropped = [
        at
        for at in np.flatnonzero(is_outvoted).tolist()
        if is_outvoted[at : repeats_around(table, rows, at).stop].all()
    ]
    return np.delete(rows, dropped) if dropped else rows


def repeats_around(table: Table, rows: RowIndices, at: int) -> slice:
    """Return the neighbours of `rows[at]` that are of its commit, with itself."""
    commit, start, stop = table.run_of(rows[at]).commit, at, at + 1
    while start and same_commit(table.run_of(rows[start - 1]).commit, commit):
        start -= 1
    while stop < len(rows) and same_commit(table.run_of(rows[stop]).commit, commit):
        stop += 1
    return slice(start, stop)
