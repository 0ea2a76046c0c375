"""Replays a book's runs through the gate, a machine at a time, on every branch."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from benchbook.analysis.context import MIN_CHANGE, Context
from benchbook.analysis.machine_gate import MachineReplay
from benchbook.analysis.pairs import judge_comparison, pairs_of
from benchbook.analysis.readings import OUTCOMES, UNJUDGED, Reading, Readings, unpack
from benchbook.analysis.repeats import ODD
from benchbook.parallel import parallel_map, worker_count
from benchbook.query.table import RowIndices, Table
from benchbook.results import SEVERITY, Outcome
from benchbook.stats.segments import distinct

_RECENT_ROWS = 20
"""How many rows before a streak show the level that it left."""
_NEAR_ROWS = 100
"""How many rows before a reading are searched first for its streak and that level."""
_RUNS_A_TASK = 2
"""Replaying this many runs is one small task to `worker_count`."""


class Replay(NamedTuple):
    """The gate's results for a table."""

    codes: NDArray[np.uint8]
    """Each row's verdict code."""
    shared: NDArray[np.float32]
    """The part of each row's figure that common moves account for."""
    readings: Readings
    """Those that are flagged, and all those of the runs that were asked for."""

    def reading(self, row: int) -> Reading:
        """Return a row's reading. One that was not kept has only its verdict."""
        code = self.codes.item(row)
        verdict = Outcome.NO_DIRECTION if code == UNJUDGED else OUTCOMES[code]
        return self.readings.get(row) or Reading(row, verdict)

    def replace(self, reading: Reading) -> None:
        self.readings.replace(reading)
        self.codes[reading.row] = SEVERITY[reading.verdict]


def replay(
    context: Context,
    indices: Iterable[int],
    run_positions: Iterable[int],
    kept: Collection[int] = (),
) -> Replay:
    """Judge these series in these runs. Every reading of the runs in `kept` is returned."""
    table, size = context.table, len(context.table.value)
    codes, shared, packed = np.full(size, UNJUDGED, np.uint8), np.zeros(size, np.float32), []
    indices = [each for each in indices if context.better(each) != "unknown"]
    is_judged = np.isin(np.arange(len(table.all_series)), indices)[table.series] & ~table.failed
    has_rows, by_machine = np.zeros(len(table.runs), bool), defaultdict(list)
    has_rows[table.run[is_judged]] = True
    for position in filter(has_rows.__getitem__, run_positions):
        by_machine[table.runs[position].machine].append(position)
    machines = [MachineReplay(context, each, is_judged, kept) for each in by_machine.values()]
    machines.sort(key=lambda each: -each.work)
    workers = worker_count(sum(each.work for each in machines[1:]) // _RUNS_A_TASK)
    with parallel_map(MachineReplay.judge, machines, workers) as results:
        for machine, (verdicts, states) in zip(machines, results, strict=True):
            for key, state in states.items():
                context.cache.put(key, state)
            for piece in machine.pieces:
                if piece.key not in machine.stored:
                    context.cache.put(piece.key, verdicts[piece.key].without_unflagged())
                own = verdicts.pop(piece.key, None) or machine.stored.pop(piece.key)
                rows = machine.rows(piece.run_positions)
                codes[rows], shared[rows], details = own.arrays(rows)
                packed.append(details)
    found = Replay(codes, shared, Readings(packed))
    for details in packed if context.has_scopes or context.has_acceptances else ():
        for each in _exceptions(context, unpack(details)):
            found.replace(each)
    for runs in by_machine.values():
        for each in _paired_readings(context, indices, runs):
            found.replace(each)
    return found


def replay_history(context: Context) -> Replay:
    """Judge every gated series in the whole history of the context's branch."""
    return replay(context, context.gated, np.flatnonzero(context.table.in_history).tolist())


def _paired_readings(
    context: Context, indices: Collection[int], run_positions: Collection[int]
) -> Iterator[Reading]:
    """Yield readings for the runs of `measure --against`, which their pairs judge, not history."""
    for pairs in pairs_of(context.table, run_positions):
        judged = list(judge_comparison(context, indices, pairs))
        shares = context.joint_shares(
            {
                int(e.head[-1]): e.result.after - e.result.before
                for e in judged
                if e.result.outcome in ODD
            }
        )
        for _, base, head, (verdict, before, after, _, sensitivity) in judged:
            if shares.get(int(head[-1]), 1) < MIN_CHANGE:
                verdict = Outcome.SAME
            elif verdict in ODD and context.is_accepted(int(base[-1]), head):
                verdict = Outcome.ACCEPTED
            for row in head.tolist():
                yield Reading(
                    row, verdict, before, sensitivity=sensitivity, sides=(base, head), value=after
                )


def _exceptions(context: Context, found: Iterable[Reading]) -> Iterator[Reading]:
    """Yield the moves that pass, since they are a tiny share of their benchmark, or accepted."""
    table = context.table
    flagged = [each for each in found if each.verdict in ODD]
    moves = ((e.row, table.value[e.row] - (e.level or 0)) for e in flagged if context.has_scopes)
    shares = context.joint_shares(dict(moves))
    for each in flagged:
        if shares.get(each.row, 1) < MIN_CHANGE:
            yield each._replace(verdict=Outcome.SAME, streak=0)
        elif each.verdict == Outcome.REGRESSION and context.has_acceptances:
            before, after = streak_rows(context, each)
            is_history = table.in_history[table.run[each.row]]
            if is_history and context.is_accepted(int(before[-1]), after):
                yield each._replace(verdict=Outcome.ACCEPTED)


def streak_rows(context: Context, reading: Reading) -> tuple[RowIndices, RowIndices]:
    """Return the history's newest rows before a reading's streak, and the rows of the streak."""
    table, row = context.table, reading.row
    if table.in_history[table.run[row]]:
        # Usually they are all near, and a long history need not be read.
        near = np.arange(max(row - _NEAR_ROWS, 0), row + 1)
        near = near[(table.series[near] == table.series[row]) & ~table.failed[near]]
        before, streak = _streak_among(table, reading, near)
        if len(before) >= _RECENT_ROWS:
            return before, streak
    return _streak_among(table, reading, table.valid_rows(int(table.series[row])))


def _streak_among(
    table: Table, reading: Reading, rows: RowIndices
) -> tuple[RowIndices, RowIndices]:
    row = reading.row
    rows = rows[table.version[rows] == table.version[row]]
    runs = table.run[rows]
    own = rows[(table.groups[runs] == table.groups[table.run[row]]) & (rows <= row)]
    streak = own[-max(reading.streak, 1) :]
    if not table.in_history[table.run[row]]:
        # A commit that was rebased away still confirms, but is not blamed.
        streak = streak[
            [table.branches.descends_from(table.run_of(row), table.run_of(e)) for e in streak]
        ]
    end = table.baseline_end[table.run[streak[0] if table.in_history[table.run[row]] else row]]
    return rows[table.in_history[runs] & (runs < end)][-_RECENT_ROWS:], streak


def by_run(context: Context, rows: Sequence[RowIndices]) -> list[RowIndices]:
    """Regroup rows by their runs, in order."""
    joined = distinct(np.concatenate(rows))
    joined = joined[np.argsort(context.table.run[joined], kind="stable")]
    starts = np.flatnonzero(np.diff(context.table.run[joined])) + 1
    return np.split(joined, starts) if len(joined) else []
