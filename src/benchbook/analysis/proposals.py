"""Where a series might step: too many cuts, for `cuts.py` to weed out."""

import numpy as np

from benchbook.analysis.levels import Batch, robust_deviation
from benchbook.analysis.segments import Floats, Ints, Segments, distinct

SHORTEST = 3
"""The fewest points that make a level. One or two odd readings are a spike."""
_LEAP = 2.0
_SPLIT_Z = 2.8
_WINDOW_Z = 3.7
_NEARLY = 0.9
_WINDOWS = (4, 7, 12, 24)
_MOST_ROUNDS = 100


def propose_cuts(batch: Batch) -> Ints:
    """Leaps first, since ranks are blind to size, and then splits of what lies between them."""
    leaps = _leaps(batch.series, batch.values)
    return distinct(np.append(leaps, _splits(batch.series.cut_at(leaps), batch.grades)))


def _leaps(series: Segments, values: Floats) -> Ints:
    """Where the next few points all clear the last few, by far more than the usual move."""
    shifted = [values[shift : shift + len(values) - SHORTEST + 1] for shift in range(SHORTEST)]
    low, high = np.minimum.reduce(shifted), np.maximum.reduce(shifted)
    gaps = np.maximum(low[SHORTEST:] - high[:-SHORTEST], low[:-SHORTEST] - high[SHORTEST:])
    usual = robust_deviation(series, series.moves(values))
    cuts = np.flatnonzero(gaps > 0) + SHORTEST
    owners = series.owners(cuts)
    inside = np.minimum(cuts - series.starts[owners], series.ends[owners] - cuts) >= SHORTEST
    return cuts.compress(inside & (gaps[cuts - SHORTEST] > _LEAP * usual[owners]))


def _splits(series: Segments, grades: Ints) -> Ints:
    """Split every series, then every part, for as long as a split looks likely."""
    cuts = [np.empty(0, np.int64)]
    starts, lengths = series.starts, series.lengths
    for _ in range(_MOST_ROUNDS):
        long_enough = lengths >= 2 * SHORTEST
        if not long_enough.any():
            break
        starts, parts = starts[long_enough], Segments(lengths[long_enough])
        strength, first, last = _best_splits(parts, grades[parts.places(starts)])
        edges = (starts + np.stack([0 * first, first, last, parts.lengths]))[:, strength > 1]
        cuts += [edges[1], edges[2]]
        starts, lengths = edges[:-1].ravel(), np.diff(edges, axis=0).ravel()
    return distinct(np.concatenate(cuts))


def rank_z(rank_sum: Ints, some: Ints | int, among: Ints) -> Floats:
    """The Mann-Whitney z of `some` points against the rest, from their `Segments.ranks`.

    It has no correction for ties, which would make a short run of a timer's rarer value look sure.
    """
    variance: Floats = some * np.maximum(among - some, 1) * (among + 1) / 3
    return np.abs(rank_sum) / np.sqrt(variance)


def greatest_z(some: Ints | int, among: Ints) -> Floats:
    """The z of `some` points that all lie beyond the rest: few points cannot reach a fixed bar."""
    return rank_z(some * np.maximum(among - some, 1), some, among)


def _best_splits(parts: Segments, grades: Ints) -> tuple[Floats, Ints, Ints]:
    """Each part's likeliest split: its z as a share of the bar, and the offsets of its two cuts.

    The two are equal for a step, and apart for a window: a step that was soon reverted.
    """
    sums = np.cumsum(parts.ranks(grades))
    before = parts.offsets() + 1
    beyond = parts.spread(parts.lengths) - before
    allowed = before >= SHORTEST

    contrast = np.square(sums, dtype=np.float64) / np.maximum(before * beyond, 1)
    best = parts.argmax(np.where(allowed & (beyond >= SHORTEST), contrast, -1))
    first = last = before[best]
    z = rank_z(sums[best], first, parts.lengths)
    strength = z / np.minimum(_SPLIT_Z, _NEARLY * greatest_z(first, parts.lengths))

    for width in _WINDOWS:
        inside = np.zeros_like(sums)
        np.subtract(sums[width:], sums[:-width], out=inside[:-width])
        inside = np.abs(inside) * (allowed & (beyond >= width + SHORTEST))
        best = parts.argmax(inside)
        z = rank_z(inside[best], width, parts.lengths)
        rival = z / np.minimum(_WINDOW_Z, _NEARLY * greatest_z(width, parts.lengths))
        wins = rival > strength
        strength = np.where(wins, rival, strength)
        first, last = (
            np.where(wins, before[best], first),
            np.where(wins, before[best] + width, last),
        )
    return strength, first, last
