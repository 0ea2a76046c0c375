"""Whether two sides differ: by their samples if those are enough, and else by their history."""

from collections.abc import Sequence
from math import exp, isfinite, log, sqrt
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
from benchbook.analysis.steps import is_exact

_NEAR = log(1.05)
_FEWEST_FOR_T = 3
_SPIKE = 0.8
"""The part of a difference that an earlier spike must reach to cast doubt on it."""
_WEAK = ("t test", "repeats")


class Side(NamedTuple):
    value: float
    samples: Sample
    runs: Sample
    """The value of each run that the samples come from."""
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
            unsure = max(-low, high) > near if method in _WEAK else max(low, -high) > near
            results.append(Result("too few samples" if unsure else "same", method, p, interval))
    return results


def _test(a: Side, b: Side, needed: float) -> tuple[str, Test | None, bool]:
    relative = all(min(each.runs.min(), each.samples.min()) > 0 for each in (a, b))
    if relative:
        a, b = _logarithms(a), _logarithms(b)
    method, test = _choose(a, b, needed)
    if not (test and all(map(isfinite, test))):
        return "", None, relative
    shift = b.value - a.value
    return method, Test(test.p, min(test.low, shift), max(test.high, shift)), relative


def _choose(a: Side, b: Side, needed: float) -> tuple[str, Test | None]:
    by_history = _by_history(a, b)
    # Samples of one run share its luck, so they cannot show how much runs differ.
    by_repeats = None if by_history else _by_repeats(a, b)
    if by_repeats and len(a.samples) + len(b.samples) > len(a.runs) + len(b.runs):
        return "repeats", by_repeats
    if min(len(a.samples), len(b.samples)) > 1:
        by_ranks, least = mann_whitney(a.samples, b.samples)
        if least <= needed:
            p, low, high = zip(by_ranks, by_history or by_ranks, strict=True)
            return "U test", Test(max(p), min(low), max(high))
    if by_history:
        return "history" if by_history.low < by_history.high else "exact", by_history
    if (first := _mean(a)) and (second := _mean(b)):
        return "t test", welch(first, second)
    return "repeats", by_repeats


def _logarithms(side: Side) -> Side:
    stated = side.stated and (side.stated[0] / side.value, side.stated[1])
    history = np.log(side.history[side.history > 0])
    return Side(log(side.value), np.log(side.samples), np.log(side.runs), history, stated)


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
    first, second = (_deviation(each.history) / sqrt(len(each.runs)) for each in (a, b))
    # A quantile of differences knows less of the noise than a variance would.
    test = t_test(b.value - a.value, float(np.hypot(first, second)), max(known / 2, 4))
    if test.low == test.high or min(len(a.runs), len(b.runs)) > 1:
        return test
    # Noise is seldom normal, and a lone reading may be one of the series' spikes.
    spikes = max(_share_of_spikes(each.history, abs(b.value - a.value)) for each in (a, b))
    return test._replace(p=max(test.p, spikes))


def _share_of_spikes(history: Sample, size: float) -> float:
    """Of the moves between neighbours, those into or out of a reading that left both by `size`."""
    into, out = np.diff(history[:-1]), np.diff(history[1:])
    is_spike = (into * out < 0) & (np.minimum(abs(into), abs(out)) >= _SPIKE * size)
    return min(2 * float(is_spike.mean()), 1)


def _deviation(history: Sample) -> float:
    if (usual := noise(history)) or is_exact(history):
        return usual
    # A coarse timer or a rare event mostly repeats itself, but it flickers.
    return float(np.sqrt(np.mean(np.diff(history) ** 2) / 2))


def _by_repeats(a: Side, b: Side) -> Test | None:
    """Student's t on the runs' values. They are few, so the sides pool their variance."""
    n, m = len(a.runs), len(b.runs)
    if (freedom := n + m - 2) < 2:
        return None
    variance = float(n * a.runs.var() + m * b.runs.var()) / freedom
    return t_test(float(b.runs.mean() - a.runs.mean()), sqrt(variance * (1 / n + 1 / m)), freedom)


@np.errstate(over="ignore")
def noise(values: Sample) -> float:
    """A series' deviation from run to run. Its differences hardly notice a few steps or spikes."""
    moves = np.sort(np.abs(np.diff(values)))
    if not len(moves):
        return 0
    # For normal noise, four in five differences are below 1.28 of their deviations.
    return float(moves[int(0.8 * len(moves) - 0.3)]) / (1.28 * sqrt(2))
