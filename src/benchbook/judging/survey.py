"""The gate's verdict on every measurement at once, as the site shows them."""

from typing import NamedTuple, get_args

import numpy as np
from numpy.typing import NDArray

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
from benchbook.verdicts import Finding

WORDS: tuple[Finding, ...] = get_args(Finding)
"""A verdict's code is its position here, so the gravest is the least."""
UNJUDGED = len(WORDS)

_OF_OUTCOME = np.array([WORDS.index(FINDINGS[each]) for each in sorted(FINDINGS)], np.uint8)
_OPEN, _ACCEPTED = WORDS.index("open"), WORDS.index("accepted")


class Survey(NamedTuple):
    codes: NDArray[np.uint8]
    """For each row of the table."""
    readings: dict[int, Reading]
    """By row, those that call for evidence. Of a stretch that is open, only the newest does."""


def survey(study: Study) -> Survey:
    table = study.table
    found = Survey(np.full(len(table.value), UNJUDGED, np.uint8), {})
    for index in filter(study.is_gated, range(len(table.all_series))):
        rows, readings = table.sound(index), {}
        if allowed := tolerance(study, index):
            for main, others in replays(study, rows, allowed):
                found.codes[main.history] = codes = _codes(main)
                news = (codes <= _ACCEPTED) & (codes != _OPEN)
                news[-1:] = True
                for each in (*map(main.reading, np.flatnonzero(news).tolist()), *others):
                    readings[each.row] = each
        if study.rules[index].budget and len(rows):
            for row in rows[over_budget(study, rows)].tolist():
                readings[row] = with_budget(study, readings.get(row, Reading(row, "same")))
        for row, each in readings.items():
            found.codes[row] = WORDS.index(each.verdict)
            if each.verdict in EXPLAINED:
                found.readings[row] = each
    return found


def _codes(main: Replay) -> NDArray[np.uint8]:
    codes: NDArray[np.uint8] = _OF_OUTCOME[np.frombuffer(bytes(main.outcomes), np.uint8)]
    for each in main.regressions:
        stretch = codes[each.confirmed + 1 : each.closed]
        np.minimum(stretch, _OPEN, out=stretch)
    return codes
