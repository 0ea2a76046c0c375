"""Change detection: find lasting steps in series of measurements.

In an exact series, every move is a step. A noisy series is modelled as constant levels between
cuts, plus noise that may be autocorrelated. `propose_cuts` proposes too many cuts, `fit_levels`
fits the model, and `find_cuts` decides which cuts are steps and exactly where they are.

docs/detection.md gives the method and its accuracy. It calls the autocorrelation "memory".
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from numbers import Number
from typing import Self

import numpy as np
from numpy.typing import NDArray

from benchbook.errors import Error
from benchbook.stats.segments import Floats, Ints, Mask, Segments, distinct, grade

_CLIP = 2.5
"""Points are clipped to this many deviations from their level, so that a spike weighs little."""
_MIN_NOISE = 1e-12
_MAX_AUTOCORRELATION = 0.9

MIN_LEVEL_POINTS = 3
"""The fewest points that make a level. One or two odd readings are a spike."""
_JUMP_FACTOR = 2.0
_SPLIT_Z = 2.8
_WINDOW_Z = 3.7
_MAX_Z_SHARE = 0.9
_WINDOWS = (4, 7, 12, 24)
_MAX_SPLIT_ROUNDS = 100

_SURE_Z = 4.1
"""A rank z this high makes a step, however small the step is."""
_LIKELY_Z = 3.4
_LARGE_T = 4.6
"""A step this many standard errors high needs a rank z of only `_LIKELY_Z`."""
_LONG_SERIES = 1000
_NEAR_POINTS = 16
_NEAR_T = 2.0
"""The t needed within `_NEAR_POINTS` on each side of a cut. A step reaches it; drift does not."""
_OVER_LINE = 7.0
"""How much better than a straight line a step must fit, in squared standard errors."""

_GRADUAL_ROUNDS = 8
"""After this many rounds, drop all failing cuts at once: a ramp would lose only one per round."""

_MAX_SHIFT = 60
"""How far a cut may move in one round."""
_BINS = 48
_PRIOR_POINTS = 20
_FIXED_POINT = 1024
"""Likelihoods are summed as integers, so that rounding in one series cannot affect another."""

_BATCH_POINTS = 30_000
"""Points per batch: enough to amortise NumPy's call overhead, and few enough to fit in cache."""
_OVERLAP = 1_000
_ADVICE = "give a list of series, each a list of numbers, such as [[1.0, 1.1, None, 1.3]]"


def detect_changes(
    series: Iterable[Sequence[float | None] | NDArray[np.float64]],
) -> list[list[int]]:
    """Return, for each series, the first index of each new level.

    None, NaN and infinities are gaps, and still count in the indices. A spike is not a change, but
    any move of an exact series is. The result for a series does not depend on the other series.
    """
    if isinstance(series, str | bytes | Mapping) or not np.iterable(series):
        raise Error(f"cannot find changes in a {type(series).__name__}; {_ADVICE}")
    results: list[list[int]] = []
    pending: list[_Chunk] = []
    points = 0
    for number, each in enumerate(series):
        values = _as_array(each, number)
        indices = np.isfinite(values).nonzero()[0]
        values = values[indices] if len(indices) < len(values) else values
        if _repeats_exactly(values):
            results.append(indices[1:][values[1:] != values[:-1]].tolist())
            continue
        results.append([])
        for chunk in _chunks(values, indices, results[-1]):
            pending.append(chunk)
            points += len(chunk.values)
            if points >= _BATCH_POINTS:
                _detect_batch(pending)
                pending, points = [], 0
    if pending:
        _detect_batch(pending)
    return results


def is_exact(values: NDArray[np.float64]) -> bool:
    """True if a series repeats exactly, as a simulator's cycles do, so that any move is a change.

    A coarse timer repeats too, but it keeps flickering back to earlier values.
    """
    return _repeats_exactly(values[np.isfinite(values)])


def _repeats_exactly(values: Floats) -> bool:
    moved = values[1:] != values[:-1]
    moves = np.count_nonzero(moved)
    stays = len(moved) - moves
    if stays < 2 or 2 * stays < moves:
        return False
    if not moves:
        return True
    levels = Segments.starting_at(np.append(0, moved.nonzero()[0] + 1), len(values))
    is_return = np.ones(len(levels), np.bool_)
    is_return[np.unique(values[levels.starts], return_index=True)[1]] = False
    is_brief = levels.lengths <= MIN_LEVEL_POINTS
    flickers = np.count_nonzero(is_return[1:] & (is_brief[:-1] | is_brief[1:]))
    # Changes get reverted, so a few quick returns are allowed once there is some history.
    allowed_flickers = (len(values) >= 10) + np.count_nonzero(~is_return) // 5
    # A counter that stayed at zero and then began to vary is noisy, however long it was zero.
    most_moves_in_a_row = np.diff(np.append(~moved, True).nonzero()[0], prepend=-1).max() - 1
    return bool(
        levels.lengths.max() >= MIN_LEVEL_POINTS
        and flickers <= allowed_flickers
        and most_moves_in_a_row <= max(10, np.sqrt(len(values)))
    )


def _as_array(given: object, number: int) -> Floats:
    try:
        array = np.asarray(given)
        if array.ndim == 1 and _holds_numbers(array):
            return array.astype(np.float64, copy=False)
    except (TypeError, ValueError, OverflowError):
        pass
    raise Error(f"series {number} is not a list of numbers; {_ADVICE}")


def _holds_numbers(array: NDArray[np.generic]) -> bool:
    """True if the array has only numbers and None. `astype` would accept text and dates too."""
    if array.dtype.kind != "O":
        return array.dtype.kind in "biuf"
    return all(issubclass(kind, Number | None) for kind in set(map(type, array)))


@dataclass(frozen=True, slots=True)
class _Chunk:
    """A noisy series without its gaps, or a part of a very long one."""

    values: Floats
    indices: Ints
    """Each value's index in the original series."""
    reported: range
    """The offsets at which steps are reported. The rest overlap other chunks, as context."""
    changes: list[int]
    """The series' result list, to which this chunk's steps are appended."""


def _chunks(values: Floats, indices: Ints, changes: list[int]) -> Iterator[_Chunk]:
    """Yield a series as overlapping chunks, or nothing if it is too short to have a step."""
    if len(values) < 2 * MIN_LEVEL_POINTS:
        return
    for start in range(0, len(values), _BATCH_POINTS):
        context = min(start, _OVERLAP)
        part = slice(start - context, start + _BATCH_POINTS + _OVERLAP)
        yield _Chunk(values[part], indices[part], range(context, context + _BATCH_POINTS), changes)


def _detect_batch(chunks: list[_Chunk]) -> None:
    """Find the steps in these chunks, and append them to each chunk's `changes`."""
    batch = Batch.of([each.values for each in chunks])
    cuts = find_cuts(batch)
    owners = batch.series.owners(cuts)
    offsets = cuts - batch.series.starts[owners]
    for owner, offset in zip(owners.tolist(), offsets.tolist(), strict=True):
        chunk = chunks[owner]
        if offset in chunk.reported:
            chunk.changes.append(int(chunk.indices[offset]))


@dataclass(frozen=True, slots=True)
class Batch:
    """Several series without gaps, concatenated."""

    series: Segments
    values: Floats
    grades: Ints
    ticks: Floats
    """Each series' smallest move: the resolution of its timer, if that is coarse."""

    @classmethod
    def of(cls, arrays: list[Floats]) -> Self:
        """Return a batch of these series, normalised and ranked."""
        series = Segments(np.array([len(each) for each in arrays], np.int64))
        values = _normalised(series, np.concatenate(arrays))
        moves = series.moves(values)
        ticks = np.minimum.reduceat(np.where(moves > 0, moves, np.inf), series.starts)
        return cls(series, values, grade(values), np.where(np.isfinite(ticks), ticks, 0))

    def only(self, wanted: Mask) -> "Batch":
        """Return a batch of just the series that `wanted` selects."""
        points = self.series.spread(wanted)
        series = Segments(self.series.lengths[wanted])
        return Batch(series, self.values[points], self.grades[points], self.ticks[wanted])


def _normalised(series: Segments, values: Floats) -> Floats:
    """Return logarithms, since noise grows with the level.

    A series with a zero or negative value is scaled to within [-1, 1] instead.
    """
    positive = series.spread(np.minimum.reduceat(values, series.starts) > 0)
    largest = np.maximum.reduceat(np.abs(values), series.starts)
    scaled = values / series.spread(np.where(largest > 0, largest, 1))
    return np.where(positive, np.log(np.where(positive, values, 1)), scaled)


@dataclass(frozen=True, slots=True)
class Fit:
    """The levels and noise of a batch, fitted for given cuts."""

    batch: Batch
    cuts: Ints
    owners: Ints
    """The index of each cut's series."""
    after: Ints
    """The index of the piece that starts at each cut."""
    pieces: Segments
    levels: Floats
    """Each piece's level."""
    innovations: Floats
    """Each point's clipped residual, minus the part predicted by the previous point."""
    noise: Floats
    """Each series' standard deviation of innovations."""
    autocorrelation: Floats
    """The lag-1 autocorrelation of each series' noise."""
    dof: Ints
    """Each series' degrees of freedom: its points minus its pieces."""


def find_cuts(batch: Batch) -> Ints:
    """Return the index in the batch of every step, in order."""
    cuts = propose_cuts(batch)
    if len(cuts):
        cuts = _refine_cuts(fit_levels(batch, cuts))
    found = [cuts[:0]]
    origins = np.arange(batch.series.size)
    rounds = 0
    while len(cuts):
        fit = fit_levels(batch, cuts)
        cuts = _refine_cuts(fit)
        margins = np.where(_has_long_levels(fit, cuts), _margins(fit), -np.inf)
        rounds += 1
        dropped = _weakest(fit, margins) if rounds <= _GRADUAL_ROUNDS else margins < 1
        # A series that lost a cut is fitted again, and the others are done.
        unsettled = np.bincount(fit.owners[dropped], minlength=len(batch.series)) > 0
        found.append(origins[cuts[~unsettled[fit.owners]]])
        kept = origins[cuts[unsettled[fit.owners] & ~dropped]]
        origins, batch = origins[batch.series.spread(unsettled)], batch.only(unsettled)
        cuts = np.searchsorted(origins, kept)
    return np.sort(np.concatenate(found))


def fit_levels(batch: Batch, cuts: Ints) -> Fit:
    """Fit a level to each piece between cuts, and estimate each series' noise."""
    series = batch.series
    pieces = series.cut_at(cuts)
    owners = series.owners(cuts)
    counts = np.bincount(owners, minlength=len(series)) + 1
    dof = np.maximum(series.lengths - counts, 1)

    medians = pieces.median(batch.values, batch.grades)
    residuals = batch.values - pieces.spread(medians)
    deviation = robust_deviation(series, residuals) * series.lengths / dof
    limit = series.spread(_CLIP * np.maximum(deviation, batch.ticks))
    clipped = np.clip(residuals, -limit, limit)
    shifts = pieces.mean(clipped)
    clipped -= pieces.spread(shifts)

    previous = series.previous(clipped)
    squares = np.maximum(series.sum(clipped * clipped), _MIN_NOISE**2)
    observed = series.sum(clipped * previous) / squares
    noise = np.sqrt(squares * (1 - observed**2).clip(0) / dof)
    # Each fitted level biases the correlation down, and more so when the correlation is strong.
    bias = 1.5 * (1 + 2 * observed) * counts / series.lengths
    autocorrelation = np.where(observed > 0, np.minimum(observed + bias, _MAX_AUTOCORRELATION), 0)
    return Fit(
        batch=batch,
        cuts=cuts,
        owners=owners,
        after=pieces.owners(cuts),
        pieces=pieces,
        levels=medians + shifts,
        innovations=clipped - series.spread(autocorrelation) * previous,
        noise=np.maximum(noise, np.maximum(batch.ticks / 2, _MIN_NOISE)),
        autocorrelation=autocorrelation,
        dof=dof,
    )


def robust_deviation(series: Segments, residuals: Floats) -> Floats:
    """Estimate each series' standard deviation. Spikes raise the estimate only slightly."""
    distances = np.abs(residuals)
    deviation = series.mean(distances)
    for _ in range(2):
        deviation = 1.28 * series.mean(np.minimum(distances, series.spread(_CLIP * deviation)))
    return deviation


def propose_cuts(batch: Batch) -> Ints:
    """Return candidate cuts: large jumps first, since ranks ignore size, then splits between."""
    jumps = _jumps(batch.series, batch.values)
    return distinct(np.append(jumps, _splits(batch.series.cut_at(jumps), batch.grades)))


def _jumps(series: Segments, values: Floats) -> Ints:
    """Return the cuts where the next few points clear the last few by well over the usual move."""
    shifted = [
        values[shift : shift + len(values) - MIN_LEVEL_POINTS + 1]
        for shift in range(MIN_LEVEL_POINTS)
    ]
    low, high = np.minimum.reduce(shifted), np.maximum.reduce(shifted)
    gaps = np.maximum(
        low[MIN_LEVEL_POINTS:] - high[:-MIN_LEVEL_POINTS],
        low[:-MIN_LEVEL_POINTS] - high[MIN_LEVEL_POINTS:],
    )
    usual = robust_deviation(series, series.moves(values))
    cuts = np.flatnonzero(gaps > 0) + MIN_LEVEL_POINTS
    owners = series.owners(cuts)
    inside = (
        np.minimum(cuts - series.starts[owners], series.ends[owners] - cuts) >= MIN_LEVEL_POINTS
    )
    return cuts.compress(inside & (gaps[cuts - MIN_LEVEL_POINTS] > _JUMP_FACTOR * usual[owners]))


def _splits(series: Segments, grades: Ints) -> Ints:
    """Return the cuts from splitting each series recursively while a split looks likely."""
    cuts = [np.empty(0, np.int64)]
    starts, lengths = series.starts, series.lengths
    for _ in range(_MAX_SPLIT_ROUNDS):
        long_enough = lengths >= 2 * MIN_LEVEL_POINTS
        if not long_enough.any():
            break
        starts, parts = starts[long_enough], Segments(lengths[long_enough])
        strength, first, last = _best_splits(parts, grades[parts.places(starts)])
        edges = (starts + np.stack([0 * first, first, last, parts.lengths]))[:, strength > 1]
        cuts += [edges[1], edges[2]]
        starts, lengths = edges[:-1].ravel(), np.diff(edges, axis=0).ravel()
    return distinct(np.concatenate(cuts))


def rank_z(rank_sum: Ints, count: Ints | int, total: Ints) -> Floats:
    """Return the Mann-Whitney z of `count` points against the rest, from their `Segments.ranks`.

    There is no tie correction, which would make a short run of a timer's rarer value look
    significant.
    """
    variance: Floats = count * np.maximum(total - count, 1) * (total + 1) / 3
    return np.abs(rank_sum) / np.sqrt(variance)


def max_z(count: Ints | int, total: Ints) -> Floats:
    """Return the highest z that `count` of `total` points can reach.

    Thresholds are capped by this, since a few points cannot reach a fixed threshold.
    """
    return rank_z(count * np.maximum(total - count, 1), count, total)


def _best_splits(parts: Segments, grades: Ints) -> tuple[Floats, Ints, Ints]:
    """Return each part's best split: its z divided by the threshold, and its two cuts' offsets.

    The offsets are equal for a step, and differ for a window (a step that was soon reverted).
    """
    sums = np.cumsum(parts.ranks(grades))
    before = parts.offsets() + 1
    beyond = parts.spread(parts.lengths) - before
    allowed = before >= MIN_LEVEL_POINTS

    contrast = np.square(sums, dtype=np.float64) / np.maximum(before * beyond, 1)
    best = parts.argmax(np.where(allowed & (beyond >= MIN_LEVEL_POINTS), contrast, -1))
    first = last = before[best]
    z = rank_z(sums[best], first, parts.lengths)
    strength = z / np.minimum(_SPLIT_Z, _MAX_Z_SHARE * max_z(first, parts.lengths))

    for width in _WINDOWS:
        inside = np.zeros_like(sums)
        np.subtract(sums[width:], sums[:-width], out=inside[:-width])
        inside = np.abs(inside) * (allowed & (beyond >= width + MIN_LEVEL_POINTS))
        best = parts.argmax(inside)
        z = rank_z(inside[best], width, parts.lengths)
        window_strength = z / np.minimum(_WINDOW_Z, _MAX_Z_SHARE * max_z(width, parts.lengths))
        wins = window_strength > strength
        strength = np.where(wins, window_strength, strength)
        first, last = (
            np.where(wins, before[best], first),
            np.where(wins, before[best] + width, last),
        )
    return strength, first, last


def _has_long_levels(fit: Fit, places: Ints) -> Mask:
    """True for each cut that, moved to `places`, has a long enough level on both sides."""
    edges = np.append(fit.pieces.starts, fit.pieces.size)
    edges[fit.after] = places
    lasts = np.diff(edges) >= MIN_LEVEL_POINTS
    return lasts[fit.after - 1] & lasts[fit.after]


def _weakest(fit: Fit, margins: Floats) -> Mask:
    """True for each failing cut that is weaker than its neighbours, which may pass without it."""
    at_edge = np.full(len(fit.pieces) + 1, np.inf)
    at_edge[fit.after] = margins
    return (margins < 1) & (margins <= at_edge[fit.after - 1]) & (margins < at_edge[fit.after + 1])


def _margins(fit: Fit) -> Floats:
    """Return each cut's evidence divided by the threshold, in its worst test. 1 or more passes."""
    left, right = fit.pieces.lengths[fit.after - 1], fit.pieces.lengths[fit.after]
    pairs = Segments(left + right)
    ranks = pairs.ranks(fit.batch.grades[pairs.places(fit.cuts - left)])
    z = rank_z(np.cumsum(ranks)[pairs.starts + left - 1], left, pairs.lengths)
    step, line = _step_and_line(fit, left, right)
    near, near_line = _step_and_line(
        fit, np.minimum(left, _NEAR_POINTS), np.minimum(right, _NEAR_POINTS)
    )

    autocorrelation = fit.autocorrelation[fit.owners]
    # A very long series has more places where noise can look like a step.
    length_penalty = 1 + 0.06 * np.log(np.maximum(pairs.lengths / _LONG_SERIES, 1))
    sure = z * np.sqrt((1 - autocorrelation) / (1 + autocorrelation)) / (_SURE_Z * length_penalty)
    # Noise estimated from few points may be underestimated.
    large = np.maximum(step, near) / (_LARGE_T * length_penalty * (1 + 3 / fit.dof[fit.owners]))
    # The shortest level must not overlap its neighbour's values. A longer one may have a spike.
    separation = np.interp(np.minimum(left, right), (MIN_LEVEL_POINTS, 10), (0.97, 0.7))
    likely = z / np.minimum(_LIKELY_Z, separation * max_z(left, pairs.lengths))
    over_line = np.maximum(step**2 - line**2, near**2 - near_line**2)
    abrupt = np.minimum(1 + (near - _NEAR_T) / 4, 1 + (over_line - _OVER_LINE) / 20)
    return np.minimum(np.maximum(sure, np.minimum(large, likely)), abrupt)


def _step_and_line(fit: Fit, left: Ints, right: Ints) -> tuple[Floats, Floats]:
    """Return the t of a step and of a straight line, fitted to `left` and `right` points at cuts.

    Autocorrelation is filtered out first. A step then keeps its full height at its first point and
    a fraction afterwards, so a sudden step stands out from a drift of the same size.
    """
    spans = Segments(left + right)
    time = spans.offsets() - spans.spread(left)
    step = (time > 0) * spans.spread(1 - fit.autocorrelation[fit.owners]) + (time == 0)
    heights = fit.levels[fit.after] - fit.levels[fit.after - 1]
    values = fit.innovations[time + spans.spread(fit.cuts)] + step * spans.spread(heights)

    def t(shape: Floats) -> Floats:
        shape = spans.centre(shape)
        along = spans.sum(shape * values) / np.sqrt(spans.sum(shape * shape))
        return np.asarray(along * np.sign(heights) / fit.noise[fit.owners])

    return t(step), t(time.astype(np.float64))


def _refine_cuts(fit: Fit) -> Ints:
    """Return each cut moved to the median of its likelihood, at most halfway to the next cut."""
    series, values = fit.batch.series, fit.batch.values
    is_cut = np.zeros(len(fit.pieces) + 1, np.int64)
    is_cut[fit.after] = 1
    room = np.minimum((fit.pieces.lengths - 1) // (is_cut[:-1] + is_cut[1:]).clip(1), _MAX_SHIFT)
    spans = Segments(room[fit.after - 1] + 1 + room[fit.after])
    places = spans.places(fit.cuts - room[fit.after - 1])
    owners = spans.spread(fit.owners)
    old, new = spans.spread(fit.levels[fit.after - 1]), spans.spread(fit.levels[fit.after])

    residuals = values - fit.pieces.spread(fit.levels)
    unclipped = residuals - series.spread(fit.autocorrelation) * series.previous(residuals)
    density = _log_densities(series, unclipped / series.spread(fit.noise))
    autocorrelation, noise = fit.autocorrelation[owners], fit.noise[owners]
    whitened = values[places] - autocorrelation * values[places - 1]

    def likelihood(level_before: Floats, level: Floats) -> Ints:
        innovation = (whitened - level + autocorrelation * level_before) / noise
        return density.take(owners * _BINS + _bin(innovation))

    as_old = likelihood(old, old)
    scores = spans.running_sum(as_old - likelihood(new, new)) - as_old + likelihood(old, new)
    odds = np.exp(
        (scores - spans.spread(scores[spans.argmax(scores)])).clip(-30_000) / _FIXED_POINT
    )
    mass = spans.running_sum((odds * _FIXED_POINT).astype(np.int64))
    return places[spans.argmax(2 * mass >= spans.spread(mass[spans.ends - 1]))]


def _bin(deviations: Floats) -> Ints:
    """Return each deviation's histogram bin. Bins widen away from 0, so every spike has one."""
    squeezed = deviations / (np.abs(deviations) + 3)
    return np.asarray(np.minimum((squeezed + 1) * (_BINS / 2), _BINS - 1), np.int64)


def _log_densities(series: Segments, deviations: Floats) -> Ints:
    """Return a log histogram of each series' noise, which captures spikes and a second mode.

    A Student's t prior, worth a few points, covers values that a short series has not yet shown.
    """
    bins = _bin(deviations) + series.spread(np.arange(len(series)) * _BINS)
    counts = np.bincount(bins, minlength=len(series) * _BINS).reshape(-1, _BINS).astype(np.float64)
    counts[:, 1:-1] = (counts[:, :-2] + 2 * counts[:, 1:-1] + counts[:, 2:]) / 4
    squeezed = (np.arange(_BINS) + 0.5) / (_BINS / 2) - 1
    centres, widths = 3 * squeezed / (1 - np.abs(squeezed)), (1 - np.abs(squeezed)) ** -2
    prior = (1 + centres**2 / 4) ** -2.5 * widths
    density = (counts + _PRIOR_POINTS * prior / prior.sum()) / widths
    return np.asarray(np.log(density) * _FIXED_POINT, np.int64).ravel()
