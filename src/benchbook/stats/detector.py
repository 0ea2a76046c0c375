"""Change detection: finds lasting steps in series. docs/detection.md gives the method."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from numbers import Number
from typing import Self

import numpy as np
from numpy.typing import NDArray

from benchbook.errors import Error
from benchbook.stats.segments import Floats, Ints, Mask, Segments, distinct, grade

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


_BATCH_POINTS = 30_000
"""Enough to spread the cost of NumPy's calls, and few enough to stay in the cache."""
_OVERLAP = 1_000
_ADVICE = "give a list of series, each a list of numbers, such as [[1.0, 1.1, None, 1.3]]"


@dataclass(frozen=True, slots=True)
class _Stretch:
    """A noisy series without its gaps, or a part of a very long one."""

    values: Floats
    indices: Ints
    """Where each value stands in the series."""
    answers_for: range
    """The values whose steps it reports. The rest overlap its neighbours, and are only context."""
    changes: list[int]
    """The series' answer, which it adds to."""


def detect_changes(
    series: Iterable[Sequence[float | None] | NDArray[np.float64]],
) -> list[list[int]]:
    """For each series, the first index of each new level.

    None, NaN and infinities are gaps, which indices count. A spike is not a change, but any move
    of an exact series is. The answer for a series does not depend on the others.
    """
    if isinstance(series, str | bytes | Mapping) or not np.iterable(series):
        raise Error(f"cannot find changes in a {type(series).__name__}; {_ADVICE}")
    answers: list[list[int]] = []
    waiting: list[_Stretch] = []
    points = 0
    for number, each in enumerate(series):
        values = _as_array(each, number)
        indices = np.isfinite(values).nonzero()[0]
        values = values[indices] if len(indices) < len(values) else values
        if _repeats_exactly(values):
            answers.append(indices[1:][values[1:] != values[:-1]].tolist())
            continue
        answers.append([])
        for stretch in _stretches(values, indices, answers[-1]):
            waiting.append(stretch)
            points += len(stretch.values)
            if points >= _BATCH_POINTS:
                _answer(waiting)
                waiting, points = [], 0
    if waiting:
        _answer(waiting)
    return answers


def is_exact(values: NDArray[np.float64]) -> bool:
    """Whether a series repeats exactly, as a simulator's cycles do, so that any move is a change.

    A coarse timer repeats too, but it keeps flickering back to values that it has had.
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
    is_brief = levels.lengths <= SHORTEST
    flickers = np.count_nonzero(is_return[1:] & (is_brief[:-1] | is_brief[1:]))
    # Changes get reverted, so a few quick returns are allowed once there is some history.
    reverts = (len(values) >= 10) + np.count_nonzero(~is_return) // 5
    # A counter that sat at zero and then came alive is noisy, however long it sat.
    restless = np.diff(np.append(~moved, True).nonzero()[0], prepend=-1).max() - 1
    return bool(
        levels.lengths.max() >= SHORTEST
        and flickers <= reverts
        and restless <= max(10, np.sqrt(len(values)))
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
    """NumPy would also convert text and dates."""
    if array.dtype.kind != "O":
        return array.dtype.kind in "biuf"
    return all(issubclass(kind, Number | None) for kind in set(map(type, array)))


def _stretches(values: Floats, indices: Ints, changes: list[int]) -> Iterator[_Stretch]:
    if len(values) < 2 * SHORTEST:
        return
    for start in range(0, len(values), _BATCH_POINTS):
        context = min(start, _OVERLAP)
        part = slice(start - context, start + _BATCH_POINTS + _OVERLAP)
        yield _Stretch(
            values[part], indices[part], range(context, context + _BATCH_POINTS), changes
        )


def _answer(stretches: list[_Stretch]) -> None:
    batch = Batch.of([each.values for each in stretches])
    cuts = find_cuts(batch)
    owners = batch.series.owners(cuts)
    offsets = cuts - batch.series.starts[owners]
    for owner, offset in zip(owners.tolist(), offsets.tolist(), strict=True):
        stretch = stretches[owner]
        if offset in stretch.answers_for:
            stretch.changes.append(int(stretch.indices[offset]))
