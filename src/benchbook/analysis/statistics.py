"""The few tests and distributions that comparing needs. The tests hold each equal to SciPy's."""

from collections.abc import Sequence
from functools import lru_cache
from math import erfc, exp, lgamma, log, sqrt
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Sample = NDArray[np.float64]

ALPHA = 0.05
_EXACT_UP_TO = 50
_MOST_FOR_INTERVAL = 400


class Test(NamedTuple):
    """A two-sided p, and the 95% interval of the shift from the first sample to the second."""

    p: float
    low: float
    high: float


class Mean(NamedTuple):
    value: float
    variance: float
    """Of the mean, and not of one sample."""
    freedom: float


def mann_whitney(a: Sample, b: Sample) -> tuple[Test, float]:
    """The U test with Hodges and Lehmann's interval, and the least p that these sizes allow."""
    n, m, a = len(a), len(b), np.sort(a)
    u = (np.searchsorted(a, b, "left").sum() + np.searchsorted(a, b, "right").sum()) / 2
    u = min(float(u), n * m - float(u))
    ties = np.unique(np.concatenate([a, b]), return_counts=True)[1].astype(float)
    if max(n, m) <= _EXACT_UP_TO and len(ties) == n + m:
        below = _u_distribution(n, m)
        p, least = 2 * below[int(u)], 2 * below[0]
        outside = int(np.searchsorted(below, ALPHA / 2)) - 1
    else:
        tied = (ties**3 - ties).sum() / ((n + m) * (n + m - 1))
        deviation = sqrt(max(n * m * (n + m + 1 - tied) / 12, 1e-9))
        p, least = (erfc((n * m / 2 - each - 0.5) / deviation / sqrt(2)) for each in (u, 0))
        outside = int(n * m / 2 - 1.96 * deviation - 0.5)
    shifts = np.sort(np.subtract.outer(_thinned(np.sort(b)), _thinned(a)), axis=None)
    edge = max(outside, 0) * len(shifts) // (n * m)
    return Test(min(float(p), 1), float(shifts[edge]), float(shifts[-1 - edge])), float(least)


@lru_cache(maxsize=256)
def _u_distribution(n: int, m: int) -> Sample:
    """The chance of each U or less. The largest of i + j values is in one sample or the other."""
    certain = np.eye(1, n * m + 1)[0]
    chances = [certain] * (m + 1)
    for i in range(1, n + 1):
        for j in range(1, m + 1):
            chances[j] = (i * np.roll(chances[j], j) + j * chances[j - 1]) / (i + j)
    return np.cumsum(chances[m], dtype=np.float64)


def _thinned(ordered: Sample) -> Sample:
    size = min(len(ordered), _MOST_FOR_INTERVAL)
    ranks = (np.arange(size) + 0.5) * len(ordered) / size
    return np.asarray(ordered[ranks.astype(int)])


def mean_of(sample: Sample) -> Mean:
    return Mean(float(sample.mean()), float(sample.var(ddof=1)) / len(sample), len(sample) - 1)


def welch(a: Mean, b: Mean) -> Test:
    if not (variance := a.variance + b.variance):
        return t_test(b.value - a.value, 0, 1)
    freedom = 1 / sum((each.variance / variance) ** 2 / each.freedom for each in (a, b))
    return t_test(b.value - a.value, sqrt(variance), freedom)


def t_test(shift: float, error: float, freedom: float) -> Test:
    if not error:
        return Test(float(not shift), shift, shift)
    margin = error * t_critical(round(freedom, 2))
    return Test(t_tails(shift / error, freedom), shift - margin, shift + margin)


def t_tails(t: float, freedom: float) -> float:
    """The chance that Student's t lies further from zero than this."""
    return _incomplete_beta(freedom / (freedom + t * t), freedom / 2, 0.5)


@lru_cache(maxsize=4096)
def t_critical(freedom: float) -> float:
    low, high = 1.9, 13.0
    while high - low > 1e-6:
        middle = (low + high) / 2
        low, high = (middle, high) if t_tails(middle, freedom) > ALPHA else (low, middle)
    return high


def _incomplete_beta(x: float, a: float, b: float) -> float:
    """Regularised, by its continued fraction (DLMF 8.17.22), summed from the far end."""
    if not 0 < x < 1:
        return float(x >= 1)
    if x > (a + 1) / (a + b + 2):
        return 1 - _incomplete_beta(1 - x, b, a)
    tail = 1.0
    for m in range(30, -1, -1):
        tail = 1 + (m + 1) * (b - m - 1) * x / ((a + 2 * m + 1) * (a + 2 * m + 2)) / tail
        tail = 1 - (a + m) * (a + b + m) * x / ((a + 2 * m) * (a + 2 * m + 1)) / tail
    return exp(a * log(x) + b * log(1 - x) + lgamma(a + b) - lgamma(a) - lgamma(b)) / (a * tail)


def holm(ps: Sequence[float]) -> list[float]:
    """Each p, raised so that the chance of any false finding among them all is what it says."""
    corrected, highest = [1.0] * len(ps), 0.0
    for rank, index in enumerate(sorted(range(len(ps)), key=ps.__getitem__)):
        corrected[index] = highest = min(max(highest, ps[index] * (len(ps) - rank)), 1)
    return corrected
