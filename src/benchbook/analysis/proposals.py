"""Where a series might step: too many cuts, by binary segmentation of ranks."""

import numpy as np

from benchbook.analysis.segments import Floats, Ints, Segments

SHORTEST = 3
"""The fewest points that make a level. One or two odd readings are a spike."""
_SPLIT_Z = 2.8
_WINDOW_Z = 3.7
_WINDOWS = (4, 7, 12, 24)
_MOST_ROUNDS = 100


def propose_cuts(series: Segments, grades: Ints) -> Ints:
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
    return np.unique(np.concatenate(cuts))


def rank_z(rank_sum: Ints, some: Ints | int, among: Ints) -> Floats:
    """The Mann-Whitney z of `some` points against the rest, from their `Segments.ranks`.

    It has no correction for ties, which would make a short run of a timer's rarer value look sure.
    """
    return np.abs(rank_sum) / np.sqrt(some * np.maximum(among - some, 1) * (among + 1) / 3)


def within_reach(z: float, some: Ints | int, among: Ints) -> Floats:
    """Lower a bar that so few points could not pass, to what all but parts them from the rest."""
    return np.minimum(z, 0.9 * rank_z(some * np.maximum(among - some, 1), some, among))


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
    strength = z / within_reach(_SPLIT_Z, first, parts.lengths)

    for width in _WINDOWS:
        inside = np.zeros_like(sums)
        np.subtract(sums[width:], sums[:-width], out=inside[:-width])
        inside = np.abs(inside) * (allowed & (beyond >= width + SHORTEST))
        best = parts.argmax(inside)
        z = rank_z(inside[best], width, parts.lengths)
        rival = z / within_reach(_WINDOW_Z, width, parts.lengths)
        wins = rival > strength
        strength = np.where(wins, rival, strength)
        first, last = (
            np.where(wins, before[best], first),
            np.where(wins, before[best] + width, last),
        )
    return strength, first, last
