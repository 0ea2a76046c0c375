"""Which proposed cuts are steps, and exactly where."""

import numpy as np

from benchbook.analysis.levels import Batch, Fit, fit_levels
from benchbook.analysis.proposals import SHORTEST, greatest_z, propose_cuts, rank_z
from benchbook.analysis.segments import Floats, Ints, Mask, Segments

_SURE_Z = 4.1
"""Ranks this far apart make a step, however small it is."""
_LIKELY_Z = 3.4
_LARGE_T = 4.6
"""A step this many standard errors high needs ranks only `_LIKELY_Z` apart."""
_LONG = 1000
_NEAR = 16
_NEAR_T = 2.0
"""A step shows in the `_NEAR` points on each side of it, where drift does not."""
_OVER_LINE = 7.0
"""How much better than a straight line a step must fit, in squared standard errors."""

_PATIENT_ROUNDS = 8
"""After these, all failing cuts go at once: a smooth ramp would shed only one a round."""

_REACH = 60
"""How far a cut may move in one round."""
_BINS = 48
_PRIOR_POINTS = 20
_FIXED_POINT = 1024
"""Likelihoods are summed as integers, so that no rounding passes between series."""


def find_cuts(batch: Batch) -> Ints:
    """The index in the batch of every step, in order."""
    cuts = propose_cuts(batch)
    if len(cuts):
        cuts = _likeliest_places(fit_levels(batch, cuts))
    found = [cuts[:0]]
    origins = np.arange(batch.series.size)
    rounds = 0
    while len(cuts):
        fit = fit_levels(batch, cuts)
        cuts = _likeliest_places(fit)
        margins = np.where(_lasting(fit, cuts), _margins(fit), -np.inf)
        rounds += 1
        dropped = _weakest(fit, margins) if rounds <= _PATIENT_ROUNDS else margins < 1
        # A series that lost a cut is fitted again, and the others are done.
        unsettled = np.bincount(fit.owners[dropped], minlength=len(batch.series)) > 0
        found.append(origins[cuts[~unsettled[fit.owners]]])
        kept = origins[cuts[unsettled[fit.owners] & ~dropped]]
        origins, batch = origins[batch.series.spread(unsettled)], batch.only(unsettled)
        cuts = np.searchsorted(origins, kept)
    return np.sort(np.concatenate(found))


def _lasting(fit: Fit, places: Ints) -> Mask:
    """Whether each cut, moved to its place, has a level on both sides."""
    edges = np.append(fit.pieces.starts, fit.pieces.size)
    edges[fit.after] = places
    lasts = np.diff(edges) >= SHORTEST
    return lasts[fit.after - 1] & lasts[fit.after]


def _weakest(fit: Fit, margins: Floats) -> Mask:
    """The failing cuts that are weaker than their neighbours, which may pass once these go."""
    at_edge = np.full(len(fit.pieces) + 1, np.inf)
    at_edge[fit.after] = margins
    return (margins < 1) & (margins <= at_edge[fit.after - 1]) & (margins < at_edge[fit.after + 1])


def _margins(fit: Fit) -> Floats:
    """Each cut's evidence as a share of what is needed, by the test that it does worst in."""
    left, right = fit.pieces.lengths[fit.after - 1], fit.pieces.lengths[fit.after]
    pairs = Segments(left + right)
    ranks = pairs.ranks(fit.batch.grades[pairs.places(fit.cuts - left)])
    z = rank_z(np.cumsum(ranks)[pairs.starts + left - 1], left, pairs.lengths)
    step, line = _step_and_line(fit, left, right)
    near, near_line = _step_and_line(fit, np.minimum(left, _NEAR), np.minimum(right, _NEAR))

    memory = fit.memory[fit.owners]
    # A very long series gives chance more places to look like a step.
    caution = 1 + 0.06 * np.log(np.maximum(pairs.lengths / _LONG, 1))
    sure = z * np.sqrt((1 - memory) / (1 + memory)) / (_SURE_Z * caution)
    # Noise that is known from few points may well be larger than it looks.
    large = np.maximum(step, near) / (_LARGE_T * caution * (1 + 3 / fit.freedom[fit.owners]))
    # The shortest level must lie beyond all of its neighbour. A longer one may hold a spike.
    parted = np.interp(np.minimum(left, right), (SHORTEST, 10), (0.97, 0.7))
    likely = z / np.minimum(_LIKELY_Z, parted * greatest_z(left, pairs.lengths))
    over_line = np.maximum(step**2 - line**2, near**2 - near_line**2)
    abrupt = np.minimum(1 + (near - _NEAR_T) / 4, 1 + (over_line - _OVER_LINE) / 20)
    return np.minimum(np.maximum(sure, np.minimum(large, likely)), abrupt)


def _step_and_line(fit: Fit, left: Ints, right: Ints) -> tuple[Floats, Floats]:
    """The t of a step, and of a straight line, through so many points on each side of each cut.

    Noise with memory is taken out first. That leaves a step its whole height at its first point
    and a part of it afterwards, so a sudden step stands out from a wander of the same size.
    """
    spans = Segments(left + right)
    time = spans.offsets() - spans.spread(left)
    step = (time > 0) * spans.spread(1 - fit.memory[fit.owners]) + (time == 0)
    heights = fit.levels[fit.after] - fit.levels[fit.after - 1]
    values = fit.surprises[time + spans.spread(fit.cuts)] + step * spans.spread(heights)

    def t(shape: Floats) -> Floats:
        shape = spans.centre(shape)
        along = spans.sum(shape * values) / np.sqrt(spans.sum(shape * shape))
        return np.asarray(along * np.sign(heights) / fit.noise[fit.owners])

    return t(step), t(time.astype(np.float64))


def _likeliest_places(fit: Fit) -> Ints:
    """Move each cut to the median of its likelihood, no further than halfway to the next."""
    series, values = fit.batch.series, fit.batch.values
    is_cut = np.zeros(len(fit.pieces) + 1, np.int64)
    is_cut[fit.after] = 1
    room = np.minimum((fit.pieces.lengths - 1) // (is_cut[:-1] + is_cut[1:]).clip(1), _REACH)
    spans = Segments(room[fit.after - 1] + 1 + room[fit.after])
    places = spans.places(fit.cuts - room[fit.after - 1])
    owners = spans.spread(fit.owners)
    old, new = spans.spread(fit.levels[fit.after - 1]), spans.spread(fit.levels[fit.after])

    residuals = values - fit.pieces.spread(fit.levels)
    unclipped = residuals - series.spread(fit.memory) * series.previous(residuals)
    density = _log_densities(series, unclipped / series.spread(fit.noise))
    memory, noise = fit.memory[owners], fit.noise[owners]
    whitened = values[places] - memory * values[places - 1]

    def likelihood(level_before: Floats, level: Floats) -> Ints:
        surprise = (whitened - level + memory * level_before) / noise
        return density.take(owners * _BINS + _bin(surprise))

    as_old = likelihood(old, old)
    scores = spans.running_sum(as_old - likelihood(new, new)) - as_old + likelihood(old, new)
    odds = np.exp(
        (scores - spans.spread(scores[spans.argmax(scores)])).clip(-30_000) / _FIXED_POINT
    )
    mass = spans.running_sum((odds * _FIXED_POINT).astype(np.int64))
    return places[spans.argmax(2 * mass >= spans.spread(mass[spans.ends - 1]))]


def _bin(deviations: Floats) -> Ints:
    """Bins are narrow near 0 and widen without end, so that every spike has one."""
    squeezed = deviations / (np.abs(deviations) + 3)
    return np.asarray(np.minimum((squeezed + 1) * (_BINS / 2), _BINS - 1), np.int64)


def _log_densities(series: Segments, deviations: Floats) -> Ints:
    """Each series' histogram of its own noise, which knows its spikes and its second mode.

    A few points of Student's t stand in for what a short series has not yet shown.
    """
    bins = _bin(deviations) + series.spread(np.arange(len(series)) * _BINS)
    counts = np.bincount(bins, minlength=len(series) * _BINS).reshape(-1, _BINS).astype(np.float64)
    counts[:, 1:-1] = (counts[:, :-2] + 2 * counts[:, 1:-1] + counts[:, 2:]) / 4
    squeezed = (np.arange(_BINS) + 0.5) / (_BINS / 2) - 1
    centres, widths = 3 * squeezed / (1 - np.abs(squeezed)), (1 - np.abs(squeezed)) ** -2
    prior = (1 + centres**2 / 4) ** -2.5 * widths
    density = (counts + _PRIOR_POINTS * prior / prior.sum()) / widths
    return np.asarray(np.log(density) * _FIXED_POINT, np.int64).ravel()
