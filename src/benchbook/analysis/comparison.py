"""Whether two sides differ: by their samples if those are enough, and else by their history."""

from collections.abc import Sequence
from math import exp, log, sqrt
from typing import Literal, NamedTuple

import numpy as np

from benchbook.analysis.gate import LEARNING
from benchbook.analysis.statistics import (
    ALPHA,
    Mean,
    Sample,
    Test,
    holm,
    mann_whitney,
    mean_of,
    t_test,
    welch,
)

_NEAR = log(1.05)
_FEWEST_FOR_T = 3


class Side(NamedTuple):
    value: float
    samples: Sample
    runs: int
    history: Sample
    """The series' other values about that time, in their order."""
    stated: tuple[float, float] | None = None
    """The deviation and the number of samples, where a file gives those alone."""


class Result(NamedTuple):
    outcome: Literal["differs", "same", "too few samples"]
    method: str = ""
    p: float | None = None
    interval: tuple[float, float] | None = None
    """Of the ratio, if the values are positive."""


def compare(
    pairs: Sequence[tuple[Side, Side]], thresholds: Sequence[float | None], usual: float = 0
) -> list[Result]:
    """A difference counts if it survives the correction and passes its threshold, a fraction.

    Where that is None, it is the `usual` one, or zero for an exact counter.
    """
    with np.errstate(all="ignore"):
        tests = [_test(a, b, ALPHA / len(pairs)) for a, b in pairs]
    corrected = iter(holm([test.p for _, test, _ in tests if test]))
    results = []
    for (a, b), least, (method, test, relative) in zip(pairs, thresholds, tests, strict=True):
        if not test:
            results.append(Result("same" if a.value == b.value else "too few samples"))
            continue
        p, (low, high) = next(corrected), test[1:]
        interval = (exp(min(low, 700)), exp(min(high, 700))) if relative else None
        near = _NEAR * (1 if relative else abs(a.value))
        if p <= ALPHA:
            least = least if least is not None else usual if low < high else 0
            large = abs(b.value - a.value) > least * abs(a.value)
            results.append(Result("differs" if large else "same", method, p, interval))
        else:
            # A weak test that finds nothing is no sign of sameness, unless its interval is narrow.
            unsure = max(-low, high) > near if method == "t test" else max(low, -high) > near
            results.append(Result("too few samples" if unsure else "same", method, p, interval))
    return results


def _test(a: Side, b: Side, needed: float) -> tuple[str, Test | None, bool]:
    relative = all(min(each.value, each.samples.min()) > 0 for each in (a, b))
    if relative:
        a, b = _logarithms(a), _logarithms(b)
    method, test = _choose(a, b, needed)
    shift = b.value - a.value
    return method, test and Test(test.p, min(test.low, shift), max(test.high, shift)), relative


def _choose(a: Side, b: Side, needed: float) -> tuple[str, Test | None]:
    by_history = _by_history(a, b)
    if min(len(a.samples), len(b.samples)) > 1:
        by_ranks, least = mann_whitney(a.samples, b.samples)
        if least <= needed:
            # Samples of one run share its luck, so they cannot show how much runs differ.
            p, low, high = zip(by_ranks, by_history or by_ranks, strict=True)
            return "U test", Test(max(p), min(low), max(high))
    if by_history:
        return "history" if by_history.low < by_history.high else "exact", by_history
    if (first := _mean(a)) and (second := _mean(b)):
        return "t test", welch(first, second)
    return "", None


def _logarithms(side: Side) -> Side:
    stated = side.stated and (side.stated[0] / side.value, side.stated[1])
    history = np.log(side.history[side.history > 0])
    return Side(log(side.value), np.log(side.samples), side.runs, history, stated)


def _mean(side: Side) -> Mean | None:
    if len(side.samples) >= _FEWEST_FOR_T:
        return mean_of(side.samples)
    deviation, count = side.stated or (0, 0)
    if count < _FEWEST_FOR_T:
        return None
    return Mean(side.value, deviation * deviation / count, count - 1)


def _by_history(a: Side, b: Side) -> Test | None:
    if (known := min(len(a.history), len(b.history))) < LEARNING:
        return None
    first, second = (noise(each.history) / sqrt(each.runs) for each in (a, b))
    # A quantile of differences knows less of the noise than a variance would.
    return t_test(b.value - a.value, float(np.hypot(first, second)), max(known / 2, 4))


def noise(values: Sample) -> float:
    """A series' deviation from run to run. Its differences hardly notice a few steps or spikes."""
    moves = np.sort(np.abs(np.diff(values)))
    if not len(moves):
        return 0
    # For normal noise, four in five differences are below 1.28 of their deviations.
    return float(moves[int(0.8 * len(moves) - 0.3)]) / (1.28 * sqrt(2))
