"""The model behind a step: levels between cuts, and noise that may remember its last value."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from benchbook.analysis.segments import Floats, Ints, Mask, Segments, grade

_CLIP = 2.5
"""A point counts as at most this many deviations from its level, so that a spike weighs little."""
_LEAST_NOISE = 1e-12
_MOST_MEMORY = 0.9


@dataclass(frozen=True, slots=True)
class Batch:
    """Series without gaps, laid end to end."""

    series: Segments
    values: Floats
    grades: Ints
    ticks: Floats
    """Each series' smallest move: the resolution of its timer, if that is coarse."""

    @classmethod
    def of(cls, arrays: list[Floats]) -> Self:
        series = Segments(np.array([len(each) for each in arrays], np.int64))
        values = _comparable(series, np.concatenate(arrays))
        moves = series.moves(values)
        ticks = np.minimum.reduceat(np.where(moves > 0, moves, np.inf), series.starts)
        return cls(series, values, grade(values), np.where(np.isfinite(ticks), ticks, 0))

    def only(self, wanted: Mask) -> "Batch":
        points = self.series.spread(wanted)
        series = Segments(self.series.lengths[wanted])
        return Batch(series, self.values[points], self.grades[points], self.ticks[wanted])


@dataclass(frozen=True, slots=True)
class Fit:
    """What remains of a batch when it is cut into levels."""

    batch: Batch
    cuts: Ints
    owners: Ints
    """Each cut's series."""
    after: Ints
    """The piece that each cut begins."""
    pieces: Segments
    levels: Floats
    """Each piece's level."""
    surprises: Floats
    """Each point's clipped distance from its level, less what the point before foretold."""
    noise: Floats
    """Each series' standard deviation of surprises."""
    memory: Floats
    """Each series' correlation between one point's noise and the next's."""
    freedom: Ints
    """Each series' degrees of freedom: its points less its pieces."""


def fit_levels(batch: Batch, cuts: Ints) -> Fit:
    series = batch.series
    pieces = series.cut_at(cuts)
    owners = series.owners(cuts)
    counts = np.bincount(owners, minlength=len(series)) + 1
    freedom = np.maximum(series.lengths - counts, 1)

    medians = pieces.median(batch.values, batch.grades)
    residuals = batch.values - pieces.spread(medians)
    deviation = robust_deviation(series, residuals) * series.lengths / freedom
    limit = series.spread(_CLIP * np.maximum(deviation, batch.ticks))
    clipped = np.clip(residuals, -limit, limit)
    shifts = pieces.mean(clipped)
    clipped -= pieces.spread(shifts)

    previous = series.previous(clipped)
    squares = np.maximum(series.sum(clipped * clipped), _LEAST_NOISE**2)
    seen = series.sum(clipped * previous) / squares
    noise = np.sqrt(squares * (1 - seen**2).clip(0) / freedom)
    # Every level that is fitted soaks up some of the correlation, the more the stronger it is.
    hidden = 1.5 * (1 + 2 * seen) * counts / series.lengths
    memory = np.where(seen > 0, np.minimum(seen + hidden, _MOST_MEMORY), 0)
    return Fit(
        batch=batch,
        cuts=cuts,
        owners=owners,
        after=pieces.owners(cuts),
        pieces=pieces,
        levels=medians + shifts,
        surprises=clipped - series.spread(memory) * previous,
        noise=np.maximum(noise, np.maximum(batch.ticks / 2, _LEAST_NOISE)),
        memory=memory,
        freedom=freedom,
    )


def _comparable(series: Segments, values: Floats) -> Floats:
    """Logarithms, since noise grows with the level; for a series that has none, values up to 1."""
    positive = series.spread(np.minimum.reduceat(values, series.starts) > 0)
    largest = np.maximum.reduceat(np.abs(values), series.starts)
    scaled = values / series.spread(np.where(largest > 0, largest, 1))
    return np.where(positive, np.log(np.where(positive, values, 1)), scaled)


def robust_deviation(series: Segments, residuals: Floats) -> Floats:
    """The standard deviation if the noise is normal, and little more if there are spikes."""
    distances = np.abs(residuals)
    deviation = series.mean(distances)
    for _ in range(2):
        deviation = 1.28 * series.mean(np.minimum(distances, series.spread(_CLIP * deviation)))
    return deviation
