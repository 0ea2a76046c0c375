"""Every step, and the gate's verdict on every measurement, as the site shows them."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial, reduce
from itertools import chain
from operator import itemgetter
from typing import NamedTuple, get_args

import msgspec
import numpy as np
from numpy.typing import NDArray

from benchbook.judging.changes import steps
from benchbook.judging.replay import (
    EXPLAINED,
    FINDINGS,
    Reading,
    Replay,
    over_budget,
    replays,
    tolerance,
    with_budget,
)
from benchbook.judging.study import Study
from benchbook.verdicts import Finding, Step
from benchbook.workers import ahead, cores, dealt

WORDS: tuple[Finding, ...] = get_args(Finding)
"""A verdict's code is its position here, so the gravest is the least."""
UNJUDGED = len(WORDS)

_SHARES_A_CORE = 4
_LEAST_SHARE = 25_000
_OF_OUTCOME = np.array([WORDS.index(FINDINGS[each]) for each in sorted(FINDINGS)], np.uint8)
_OPEN, _ACCEPTED = WORDS.index("open"), WORDS.index("accepted")


class Survey(NamedTuple):
    codes: NDArray[np.uint8]
    """For each row of the table."""
    readings: dict[int, bytes]
    """By row, those that call for evidence. Of a stretch that is open, only the newest does.
    They are packed, since a large book has hundreds of thousands."""
    steps: list[tuple[int, Step]]
    """Each with its series' position."""

    def reading(self, row: int) -> Reading:
        verdict, level, before, after, *marks = msgspec.msgpack.decode(self.readings[row])
        return Reading(
            row, verdict, level, np.array(before, np.intp), np.array(after, np.intp), *marks
        )


def survey(study: Study) -> Survey:
    table = study.table
    count = cores(len(table.value) // 100)
    # More shares than cores even out the work, but each costs the detector a batch.
    turns = count * min(len(table.value) // (count * _LEAST_SHARE) + 1, _SHARES_A_CORE)
    # A step's scopes and its whole are weighed together, so a benchmark stays in one share.
    by_benchmark = defaultdict(list)
    for index, series in enumerate(table.all_series):
        by_benchmark[series.benchmark].append(index)
    shares = [sorted(chain(*each)) for each in dealt([*by_benchmark.values()], turns)] or [[]]
    with ahead(partial(_survey, study), shares, count) as parts:
        return reduce(_joined, parts)


def _joined(a: Survey, b: Survey) -> Survey:
    found = sorted(a.steps + b.steps, key=itemgetter(0))
    return Survey(np.minimum(a.codes, b.codes), a.readings | b.readings, found)


def _survey(study: Study, indices: Sequence[int]) -> Survey:
    table = study.table
    found = Survey(np.full(len(table.value), UNJUDGED, np.uint8), {}, steps(study, indices))
    for index in filter(study.is_gated, indices):
        rows, readings = table.sound(index), {}
        if allowed := tolerance(study, index):
            for main, others in replays(study, rows, allowed):
                found.codes[main.history] = codes = _codes(main)
                news = (codes <= _ACCEPTED) & (codes != _OPEN)
                news[-1:] |= codes[-1:] == _OPEN
                for each in (*map(main.reading, np.flatnonzero(news).tolist()), *others):
                    readings[each.row] = each
        if study.rules[index].budget and len(rows):
            for row in rows[over_budget(study, rows)].tolist():
                readings[row] = with_budget(study, readings.get(row, Reading(row, "same")))
        for row, each in readings.items():
            found.codes[row] = WORDS.index(each.verdict)
            if each.verdict in EXPLAINED:
                found.readings[row] = _packed(each)
    return found


def _packed(reading: Reading) -> bytes:
    _, verdict, level, before, after, *marks = reading
    rows: list[object] = [[] if each is None else each.tolist() for each in (before, after)]
    return msgspec.msgpack.encode([verdict, level, *rows, *marks])


def _codes(main: Replay) -> NDArray[np.uint8]:
    codes: NDArray[np.uint8] = _OF_OUTCOME[np.frombuffer(bytes(main.outcomes), np.uint8)]
    for each in main.regressions:
        stretch = codes[each.confirmed + 1 : each.closed]
        np.minimum(stretch, _OPEN, out=stretch)
    return codes
