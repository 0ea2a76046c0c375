"""Every step, and the gate's verdict on every measurement, as the site shows them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import partial, reduce
from itertools import chain
from operator import itemgetter
from typing import NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from benchbook.analysis.changes import steps
from benchbook.analysis.context import Context
from benchbook.analysis.replay import (
    EXPLAINED,
    Reading,
    Replay,
    over_budget,
    replays,
    tolerance,
    with_budget,
)
from benchbook.parallel import parallel_map, split_evenly, worker_count
from benchbook.results import Outcome, Step

_NOT_OF_THE_GATE = (
    "worse",
    "different",
    "added",
    "removed",
    "too few samples",
    "failed",
    "skipped",
    "vanished",
)
WORDS = tuple(outcome for outcome in Outcome if outcome not in _NOT_OF_THE_GATE)
"""The gate's verdicts. A verdict's code is its position here, so the most severe is the lowest."""
_CODES = {outcome: code for code, outcome in enumerate(WORDS)}
UNJUDGED = len(WORDS)

_SHARES_A_CORE = 4
_LEAST_SHARE = 25_000
_OPEN, _ACCEPTED = _CODES[Outcome.OPEN], _CODES[Outcome.ACCEPTED]


class AllVerdicts(NamedTuple):
    """The gate's verdicts and the detector's steps for a whole table."""

    codes: NDArray[np.uint8]
    """The verdict code of each row of the table."""
    readings: dict[int, bytes]
    """The readings that need evidence, by row. Of consecutive open readings, only the newest does.
    They are packed with msgpack, since a large book has hundreds of thousands."""
    steps: list[tuple[int, Step]]
    """(series index, step) pairs."""

    def reading(self, row: int) -> Reading:
        """Unpack the reading of a row that is in `readings`."""
        verdict, level, before, after, *marks = msgspec.msgpack.decode(self.readings[row])
        return Reading(
            row,
            Outcome(verdict),
            level,
            np.array(before, np.intp),
            np.array(after, np.intp),
            *marks,
        )


def all_verdicts(context: Context) -> AllVerdicts:
    """Judge every measurement by its own base branch, and find each long-lived branch's steps."""
    table, branches = context.table, context.table.branches
    found = _judge_in_parallel(context, range(len(table.all_series)))
    for branch in sorted(set(table.bases) - {branches.main}):
        own = np.array([base == branch for base in table.bases])[table.run]
        other = _judge_in_parallel(context.for_branch(branch), set(table.series[own].tolist()))
        found.codes[own] = other.codes[own]
        readings = {row: each for row, each in found.readings.items() if not own[row]}
        readings |= {row: each for row, each in other.readings.items() if own[row]}
        own_steps = [
            (index, step)
            for index, step in other.steps
            if branches.home(table.runs[table.run_position[step.run]]) == branch
        ]
        found = AllVerdicts(found.codes, readings, found.steps + own_steps)
    return found


def _judge_in_parallel(context: Context, indices: Iterable[int]) -> AllVerdicts:
    table = context.table
    count = worker_count(len(table.value) // 100)
    # More shares than cores balance the load, but each share costs the detector a batch.
    turns = count * min(len(table.value) // (count * _LEAST_SHARE) + 1, _SHARES_A_CORE)
    # `steps` needs a benchmark together with its scopes, so a benchmark stays in one share.
    by_benchmark = defaultdict(list)
    for index in sorted(indices):
        by_benchmark[table.all_series[index].benchmark].append(index)
    shares = [sorted(chain(*each)) for each in split_evenly([*by_benchmark.values()], turns)]
    with parallel_map(partial(_judge_series, context), shares or [[]], count) as parts:
        return reduce(_joined, parts)


def _joined(a: AllVerdicts, b: AllVerdicts) -> AllVerdicts:
    found = sorted(a.steps + b.steps, key=itemgetter(0))
    return AllVerdicts(np.minimum(a.codes, b.codes), a.readings | b.readings, found)


def _judge_series(context: Context, indices: Sequence[int]) -> AllVerdicts:
    table = context.table
    found = AllVerdicts(np.full(len(table.value), UNJUDGED, np.uint8), {}, steps(context, indices))
    for index in filter(context.is_gated, indices):
        rows, readings = table.valid_rows(index), {}
        if allowed := tolerance(context, index):
            for main, others in replays(context, rows, allowed):
                found.codes[main.history] = codes = _codes(main)
                news = (codes <= _ACCEPTED) & (codes != _OPEN)
                news[-1:] |= codes[-1:] == _OPEN
                for each in (*map(main.reading, np.flatnonzero(news).tolist()), *others):
                    readings[each.row] = each
        if context.rules[index].budget and len(rows):
            for row in rows[over_budget(context, rows)].tolist():
                readings[row] = with_budget(context, readings.get(row, Reading(row, Outcome.SAME)))
        for row, each in readings.items():
            found.codes[row] = _CODES[each.verdict]
            if each.verdict in EXPLAINED:
                found.readings[row] = _packed(each)
    return found


def _packed(reading: Reading) -> bytes:
    _, verdict, level, before, after, *marks = reading
    rows: list[object] = [[] if each is None else each.tolist() for each in (before, after)]
    return msgspec.msgpack.encode([verdict, level, *rows, *marks])


def _codes(main: Replay) -> NDArray[np.uint8]:
    codes = np.array([_CODES[outcome] for outcome in main.outcomes], np.uint8)
    for each in main.regressions:
        stretch = codes[each.confirmed + 1 : each.closed]
        np.minimum(stretch, _OPEN, out=stretch)
    return codes
