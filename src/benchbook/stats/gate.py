"""The gate: whether a run's readings are regressions, judged by the earlier runs alone.

Values are judged as figures: logarithms, turned so that up is worse. A move is a figure's distance
from its level. The median move of a run's timed series is the run's common move, which is judged
like one more series. Each series is judged by its own move: what the common move leaves over.
"""

from collections.abc import Iterator, Sequence
from math import ulp
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from benchbook.results import SEVERITY, Outcome
from benchbook.stats.segments import Floats, Ints, Mask
from benchbook.stats.tracks import BLIP, LEARNING, NOISE_READINGS, Tracks, quick_median

DEFAULT_THRESHOLD = 0.05
"""The smallest regression that fails the gate, as a fraction, unless a rule sets another."""

OUTVOTED = Outcome.SKIPPED
"""The outcome of one or two good readings after three or more of the same commit. It is no gain."""

_HOLD = 0.7  # The share of the odd bar that continues a streak, so one lucky run does not end it.
CONFIRM = 3  # This many odd readings in a row are a step. Slow runs often come in pairs.
_PATIENCE = 10  # A streak this long becomes the level even if its values are no worse.
QUORUM = 8  # The median of fewer series would follow a change in two or three benchmarks.
_SLACK = 0.15  # Bars widen by this share of the common move, as no two runners differ evenly.
_SPREAD = 0.05  # A common move of about this size is needed to learn anything of the loadings.
_TINY = ulp(0)  # Stands in for zero in a logarithm or a divisor.

_REGRESSION, _SUSPECT = SEVERITY[Outcome.REGRESSION], SEVERITY[Outcome.SUSPECT]
_BETTER, _SAME = SEVERITY[Outcome.BETTER], SEVERITY[Outcome.SAME]
_FAILURE = np.dtype(
    {"names": ["commit", "start", "bar", "level", "streak", "common"], "formats": list("qdddq?")}
)
"""A regression: the figure it started from, the move that is still bad, and its verdict."""


class Tolerance(NamedTuple):
    """How one series is judged."""

    sign: int
    """1 if a rise is worse, and -1 if a fall is."""
    threshold: float
    exact_threshold: float
    """The threshold for a series that repeats itself exactly."""
    timed: bool
    """True for a time or a rate, which takes part in the common move."""
    is_time: bool
    """True if zero is a fault."""
    votes: bool = True
    """False for a timed series that follows the common move, but echoes another in finding it."""
    floor: float | None = None
    """For a nearly exact count, which the machine cannot disturb: the amount that is no move."""


class Judged(NamedTuple):
    """The verdicts on one run. The arrays follow the order of the run's series."""

    outcome: NDArray[np.uint8]
    """Each outcome's rank in `SEVERITY`."""
    level: Floats
    """The baseline as measured, in the series' units. NaN while the series is learning."""
    streak: Ints
    """How many consecutive readings, this one included, belong to the move."""
    common: Mask
    """True if the outcome is due to the run's common move."""
    luck: Floats
    """Each series' part of the run's common move, as a ratio that is above 1 if worse."""
    sensitivity: Floats
    """The smallest step that confirming could show, as a fraction. NaN while learning."""
    shared: Floats
    """The part of each figure that all the common moves so far account for."""


class State(NamedTuple):
    """All that a gate has learned of its first `size` series, and of their groups."""

    size: int
    groups: int
    commit: int
    spikes: list[float]
    arrays: list[bytes]


class _Moves(NamedTuple):
    """One run's moves. If there is a `common` move, `rows`, `own` and `bars` end with it."""

    series: Ints
    figures: Floats
    expected: Floats
    rows: Ints
    own: Floats
    bars: Floats
    common: float | None


class Gate:
    """Judges one machine's runs of the main branch, oldest first, and learns from each."""

    def __init__(self, tolerances: Sequence[Tolerance]) -> None:
        self._size = size = len(tolerances)
        table = np.array(tolerances, float).reshape(size, len(Tolerance._fields))
        self._sign, self._timed, self._is_time = table[:, 0], table[:, 3] > 0, table[:, 4] > 0
        self._votes, self._floor = table[:, 5] > 0, table[:, 6]
        # Series that run together are a group, whose common move has a row after the series' rows.
        # Row `size` stays empty, and is the group of a series that has none.
        self._tracks = Tracks(size + 1 + size // QUORUM)
        self._tracks.thresholds[:size] = np.log1p(table[:, 1:3])
        self._tracks.is_steady[:size] = ~np.isnan(self._floor)
        self._group, self._last_group = np.full(size, size), size
        # A figure's common part is its offset plus its loading times its group's figure.
        self._offset, self._loading = np.zeros(size), self._timed.astype(float)
        self._evidence = np.zeros(size)  # The weight of the runs that the loading rests on.
        self._failures = np.zeros(size, _FAILURE)  # Each series' latest. None if `streak` is 0.
        self._commit = -1  # That of the last run.

    def see(self, series: Ints, values: Floats, commit: int, is_edited: bool = False) -> Judged:
        """Judge a run and add it to the history. Runs with an equal `commit` are retries.

        A run `is_edited` if it had uncommitted changes, and so may be of other code.
        """
        if not (valid := self._is_valid(series, values)).all():
            part = self.see(series[valid], values[valid], commit, is_edited)
            return self._with_faults(series, valid, part)
        self._rescale(series, values)
        moves = self._split(series, self._figures(series, values), self._expected(series))
        tracks, rows = self._tracks, moves.rows
        judged, streak, failed = self._judge(
            moves, tracks.measured[series], tracks.streak[rows], tracks.last[rows], False
        )
        self._excuse_small(series, values, judged)
        if commit == self._commit and not is_edited:
            self._outvote(rows, streak, judged)
        else:
            self._commit, tracks.seen_before[:] = commit, tracks.seen
            tracks.is_outvoted[rows] = False
        self._keep_red(moves, judged, commit)
        self._learn(moves, values, judged.shared, streak, failed)
        return judged

    def state(self, size: int) -> State:
        """Return the state of a gate that has seen none but its first `size` series."""
        groups = self._last_group - self._size
        arrays = [each[rows].tobytes() for each, rows in self._learned(size, groups)]
        arrays.append((self._group[:size] - self._size).tobytes())
        return State(size, groups, self._commit, list(map(float, self._tracks.spikes)), arrays)

    def restore(self, state: State) -> None:
        """Go on from a later state of the same history. That gate may have had fewer series."""
        *arrays, groups = state.arrays
        for (own, rows), data in zip(self._learned(state.size, state.groups), arrays, strict=True):
            own[rows] = np.frombuffer(data, own.dtype).reshape(own[rows].shape)
        self._group[: state.size] = np.frombuffer(groups, self._group.dtype) + self._size
        self._last_group, self._commit = self._size + state.groups, state.commit
        self._tracks.spikes.clear()
        self._tracks.spikes.extend(state.spikes)

    def _learned(self, size: int, groups: int) -> Iterator[tuple[NDArray[Any], slice]]:
        """Yield each array that runs change, with the rows of so many series and groups."""
        for each in vars(self._tracks).values():
            if isinstance(each, np.ndarray):
                yield each, slice(size)
                yield each, slice(self._size, self._size + groups + 1)
        for each in self._timed, self._offset, self._loading, self._evidence, self._failures:
            yield each, slice(size)

    def _fraction(self, series: Ints, bar: Floats) -> Floats:
        """Convert bars to fractions of the level. NaN while a series is learning."""
        tracks = self._tracks
        slope = np.where(tracks.unit[series], np.abs(np.tanh(tracks.level[series])), 1)
        with np.errstate(over="ignore"):
            fraction = np.expm1(bar / np.maximum(slope, _TINY))
        return np.where(tracks.seen[series] >= LEARNING, fraction, np.nan)

    def _is_valid(self, series: Ints, values: Floats) -> Mask:
        """Return False for a time of zero, and for a value that is not finite."""
        valid: Mask = np.isfinite(values) & ~(self._is_time[series] & (values == 0))
        return valid

    def _with_faults(self, series: Ints, valid: Mask, part: Judged) -> Judged:
        """Extend the verdicts on a run's valid readings to the whole run."""
        outcome = np.full(len(series), SEVERITY[Outcome.FAILED], np.uint8)
        streak, common = np.zeros(len(series), np.int64), np.zeros(len(series), bool)
        sensitivity = self._fraction(series, self._tracks.bars[series, 0])
        level = np.where(np.isnan(sensitivity), np.nan, self._tracks.measured[series])
        luck, shared = np.ones(len(series)), np.zeros(len(series))
        outcome[valid], level[valid], streak[valid], common[valid] = part[:4]
        luck[valid], sensitivity[valid], shared[valid] = part[4:]
        return Judged(outcome, level, streak, common, luck, sensitivity, shared)

    def _figures(self, series: Ints, values: Floats) -> Floats:
        """Convert values to the scale on which moves are measured."""
        figures: Floats = np.log(np.maximum(values, _TINY))
        if (unit := self._tracks.unit[series]).any():
            with np.errstate(over="ignore"):
                units = np.clip(values / np.maximum(unit, _TINY), -1e308, 1e308)
            figures = np.where(unit, np.arcsinh(units), figures)
        figures *= self._sign[series]
        return figures

    def _rescale(self, series: Ints, values: Floats) -> None:
        """Move series that reach zero or below from logarithms to `arcsinh(value / unit)`.

        That is linear around zero and logarithmic far from it. The unit is the series' size so
        far, or else its first value that is not zero.
        """
        tracks, unit = self._tracks, self._tracks.unit[series]
        if not (due := np.where(unit, (unit == _TINY) & (values != 0), values <= 0)).any():
            return
        rows, values = series[due], values[due]
        tracks.unit[rows] = np.maximum(np.maximum(tracks.measured[rows], np.abs(values)), _TINY)
        tracks.figures[rows] = self._figures(rows[:, None], tracks.values[rows])
        tracks.level[rows] = self._figures(rows, tracks.measured[rows])
        tracks.old_level[rows], self._failures[rows] = np.nan, 0
        self._timed[rows], self._loading[rows], self._offset[rows] = False, 0, 0

    def _expected(self, series: Ints) -> Floats:
        """Return each series' figure in a run with no common move."""
        level = self._tracks.level
        expected: Floats = level[series] + self._offset[series]
        expected += self._loading[series] * level[self._group[series]]
        return expected

    def _base_levels(self, series: Ints) -> tuple[Floats, Floats]:
        """Return the levels and expected figures for a branch, which count a clear fix at once."""
        tracks = self._tracks
        streak, last, (odd, _, sure) = (
            tracks.streak[series],
            tracks.last[series],
            tracks.bars[series].T,
        )
        is_back = tracks.figures[series, 0] - tracks.old_level[series] <= np.minimum(odd, -last)
        fixed = is_back & ~tracks.is_outvoted[series] & (streak <= np.where(-last > sure, -1, -2))
        level = np.where(fixed, tracks.values[series, 0], tracks.measured[series])
        return level, self._expected(series) + fixed * last

    def _split(self, series: Ints, figures: Floats, expected: Floats) -> _Moves:
        """Split a run's moves into the common move and each series' own."""
        tracks, loading, groups = self._tracks, self._loading[series], self._group[series]
        whole = np.where(tracks.seen[series], figures - expected, 0)
        timed, bars = self._timed[series], tracks.bars[series]
        voters = np.flatnonzero(timed & self._votes[series] & (groups > self._size))
        if len(voters) < QUORUM:
            # The common move is unknown, so it counts as noise.
            bars = np.maximum(bars, np.abs(loading)[:, None] * tracks.bars[groups])
            return _Moves(series, figures, expected, series, whole, bars, None)
        group = np.sort(groups[voters])[len(voters) // 2]
        common = quick_median(whole[voters])
        own, slack = whole - loading * common, _SLACK * abs(common) * timed
        if abs(common) > tracks.bars[group, 0]:
            # The loadings describe runners, and this may be a commit. So a series may take any
            # share of an odd common move, from none to all, without that being its own move.
            beyond = np.where(own > 0, whole - max(common, 0), min(common, 0) - whole)
            slack += timed * (np.abs(own) - np.clip(beyond, 0, np.abs(own)))
        bars = np.concatenate([bars + slack[:, None], tracks.bars[group, None]])
        rows, own = np.append(series, group), np.append(own, common)
        return _Moves(series, figures, expected, rows, own, bars, common)

    def _judge(
        self, moves: _Moves, level: Floats, streak: Ints, last: Floats, was_red: Mask | bool
    ) -> tuple[Judged, Ints, Mask]:
        """Return the verdicts, then each row's new streak and whether the row has failed."""
        series, figures = moves.series, moves.figures
        n, own, (odd, twice, sure) = len(series), moves.own, moves.bars.T
        least, known = self._tracks.least[moves.rows], self._tracks.seen[moves.rows] >= LEARNING
        side = np.sign(own).astype(np.int64)
        goes_on = streak * side > 0
        bar = np.where(goes_on | was_red, np.maximum(_HOLD * odd, least), odd)
        streak = (streak * goes_on + side) * (known & (np.abs(own) > bar))
        failed = (own > sure) | (streak >= CONFIRM) | (goes_on & (np.minimum(own, last) > twice))
        # A value that is no worse than its baseline does not fail, however fast the others ran.
        measured = figures - self._figures(series, level)
        failed[:n] &= measured > 0
        failed = (failed | was_red) & (streak > 0)
        outcomes = np.where(streak > 0, _SUSPECT, np.where(streak < 0, _BETTER, _SAME))
        outcomes = np.where(failed, _REGRESSION, outcomes).astype(np.uint8)
        outcome, length, common = outcomes[:n], np.abs(streak[:n]), np.zeros(n, bool)
        outcome[(outcome == _BETTER) & (measured >= 0)] = _SAME
        luck = np.ones(n)
        if moves.common is not None and known[-1]:
            luck = np.exp(np.clip(self._loading[series] * moves.common, -80, 80))  # Fits a float32.
            if streak[-1]:
                along = measured * side[-1] > np.maximum(least[:n], abs(moves.common) / 2)
                common = along & self._timed[series] & known[:n] & (outcome > outcomes[-1])
                outcome[common], length[common] = outcomes[-1], abs(streak[-1])
        length[outcome == _SAME] = 0
        outcome[~known[:n]] = SEVERITY[Outcome.TOO_LITTLE_HISTORY]
        level, sensitivity = np.where(known[:n], level, np.nan), self._fraction(series, odd[:n])
        index = self._tracks.level[self._group[series]] + (moves.common or 0)
        shared = self._offset[series] + self._loading[series] * index
        return Judged(outcome, level, length, common, luck, sensitivity, shared), streak, failed

    def _excuse_small(self, series: Ints, values: Floats, judged: Judged) -> None:
        """Call a move the same if it is within its series' floor."""
        with np.errstate(over="ignore"):
            small = np.abs(values - judged.level) <= self._floor[series]
        judged.outcome[small], judged.streak[small] = _SAME, 0

    def _outvote(self, rows: Ints, streak: Ints, judged: Judged) -> None:
        """Mark the gains that more of their commit's readings, at the present level, deny."""
        tracks = self._tracks
        earlier = np.minimum(tracks.seen[rows] - tracks.seen_before[rows], tracks.count[rows])
        found = (streak < 0) & (streak > -CONFIRM) & (earlier + 1 + streak >= CONFIRM)
        tracks.is_outvoted[rows] = found
        found = np.where(judged.common, found[-1:], found[: len(judged.common)])
        found &= judged.outcome == _BETTER
        judged.outcome[found], judged.streak[found] = SEVERITY[OUTVOTED], 0

    def _keep_red(self, moves: _Moves, judged: Judged, commit: int) -> None:
        """Repeat this commit's earlier regressions if they are still bad, and record new ones."""
        series, failures = moves.series, self._failures
        is_new = judged.outcome == _REGRESSION
        retried = (failures["commit"][series] == commit) & (failures["streak"][series] > 0)
        if len(again := np.flatnonzero(retried)):
            failures["streak"][series[again]] += 1
            earlier = failures[series[again]]
            whole, common = moves.figures[again] - earlier["start"], earlier["common"]
            move = whole - self._loading[series[again]] * (moves.common or 0)
            if common.any():
                move[common] = quick_median(whole[common])
            # A retry that is back at the old level is no gain over its own commit.
            is_gain = judged.outcome[again] == _BETTER
            judged.level[again[is_gain]] = earlier["level"][is_gain]
            back = again[is_gain & (move >= -self._tracks.bars[series[again], 0])]
            judged.outcome[back], judged.streak[back] = _SAME, 0
            red, earlier = again[move > earlier["bar"]], earlier[move > earlier["bar"]]
            judged.outcome[red], is_new[red] = _REGRESSION, False
            for name in "level", "streak", "common":
                getattr(judged, name)[red] = earlier[name]
        if len(new := np.flatnonzero(is_new)):
            cause = np.where(judged.common[new], -1, new)
            failures["commit"][series[new]] = commit
            failures["start"][series[new]] = moves.expected[new]
            failures["bar"][series[new]] = np.minimum(moves.bars[cause, 0], moves.own[cause] / 2)
            for name in "level", "streak", "common":
                failures[name][series[new]] = getattr(judged, name)[new]

    def _learn(
        self, moves: _Moves, values: Floats, shared: Floats, streak: Ints, failed: Mask
    ) -> None:
        """Add a judged run to the levels, the noise and the loadings."""
        tracks, (series, figures, _, rows, own, bars, common) = self._tracks, moves
        odd, figures = bars[:, 0], figures - shared
        if common is not None:
            self._join(series[self._timed[series]], int(rows[-1]))
            values = np.append(values, 0)
            figures = np.append(figures, tracks.level[rows[-1]] + common)
        errors, change = np.abs(own), np.abs(own - tracks.last[rows])
        # Readings that agree with each other, away from the level, are a small step and not noise.
        # That is not so for the common move, where they are one kind of runner drawn twice.
        may_be_step = (streak == 0) & (errors > odd / 2) & (rows < self._size)
        errors = np.where(may_be_step, np.minimum(errors, change), errors)
        # An error that the common move partly excused counts for less.
        errors *= np.divide(tracks.bars[rows, 0], odd, out=np.ones(len(rows)), where=odd > 0)
        tracks.add(rows, values, figures, errors)
        tracks.streak[rows], tracks.last[rows] = streak, own
        if streak.any():
            self._move_levels(moves, figures, failed, change)
        # The level and bars stand still during a streak, so that its readings cannot excuse it.
        settled = rows[tracks.streak[rows] == 0]
        tracks.refresh(settled, settled < self._size)
        if common is not None:
            calm = (streak[:-1] == 0) & (tracks.count[series] > max(1, abs(streak[-1])))
            self._fit_loadings(moves, calm & self._timed[series])
        else:
            self._start_group(series[self._timed[series] & (self._group[series] == self._size)])

    def _move_levels(self, moves: _Moves, figures: Floats, failed: Mask, change: Floats) -> None:
        """Make confirmed streaks the new levels, and undo regressions that were only blips."""
        tracks, (*_, rows, own, bars, common) = self._tracks, moves
        streak, (odd, twice, sure) = tracks.streak[rows] * ~tracks.is_outvoted[rows], bars.T
        steady = tracks.is_steady[rows]  # Its quick returns are fixes, and not blips.
        young = (tracks.count[rows] <= BLIP + 1) & ~np.isnan(tracks.old_level[rows]) & ~steady
        back = young & (streak < 0) & (figures - tracks.old_level[rows] <= np.minimum(odd, -own))
        # A lucky run or two must not raise the bar, but an exact counter has no luck.
        gained = streak <= np.where((sure > 0) & ~(steady & (-own > sure)), -CONFIRM, -1)
        steps, lengths = failed | gained | (streak >= _PATIENCE), np.abs(streak)
        kept, worse = np.where((own > sure) & (change > twice), 1, lengths), streak > 0
        if common is not None:
            timed = np.append(self._timed[rows[:-1]], False) & (tracks.seen[rows] > LEARNING)
            if back[-1]:
                back |= timed & young & (tracks.count[rows] == tracks.count[rows[-1]])
            elif steps[-1]:
                along = timed & ~steps & (tracks.count[rows] > lengths[-1])
                steps |= along
                lengths[along], kept[along], worse[along] = lengths[-1], kept[-1], worse[-1]
        if (steps := steps & ~back).any():
            tracks.step(rows[steps], lengths[steps], kept[steps], worse[steps])
        if back.any():
            tracks.undo(rows[back])

    def _start_group(self, series: Ints) -> None:
        """Give these series a common move of their own, if there are enough of them."""
        if len(series) >= QUORUM:
            self._last_group += 1
            self._group[series] = group = self._last_group
            self._tracks.thresholds[group] = self._tracks.thresholds[series, 0].min()
            self._tracks.add(np.array([group]), np.zeros(1), np.zeros(1), np.zeros(1))

    def _join(self, series: Ints, group: int) -> None:
        """Move series to a group, and keep their expected figures as they are."""
        level = self._tracks.level
        self._offset[series] += self._loading[series] * (level[self._group[series]] - level[group])
        self._group[series] = group

    def _fit_loadings(self, moves: _Moves, usable: Mask) -> None:
        """Update each series' share of the common move by recursive least squares."""
        common, own, series = moves.own[-1], moves.own[:-1][usable], moves.series[usable]
        # An odd run may be the work of a commit, so no run weighs more than a barely odd one.
        weight = 1 / (1 + (common / max(moves.bars[-1, 0], _SPREAD)) ** 2)
        evidence = self._evidence[series] * (1 - 1 / NOISE_READINGS) + weight * common**2
        change = weight * common * own / (evidence + _SPREAD**2)
        self._evidence[series] = evidence
        self._loading[series] += change
        self._offset[series] -= change * self._tracks.level[moves.rows[-1]]


class Branch:
    """Judges a side branch's runs. Only the branch's own readings confirm its suspects."""

    def __init__(self) -> None:
        self._past: dict[int, tuple[int, float, bool]] = {}  # Streak, last move, and if it failed.
        self._allowed: dict[int, tuple[float, float]] = {}  # A value, and the runner's part in it.

    def see(
        self, gate: Gate, series: Ints, values: Floats, accepted: Mask, levels: Floats | None = None
    ) -> Judged:
        """Judge a run by the gate as it stands, without changing the gate.

        An odd reading that is `accepted` sets a level that the branch is allowed from then on.
        `levels` replace the gate's levels, except where they are NaN.
        """
        levels = np.full(len(series), np.nan) if levels is None else levels
        if not (valid := gate._is_valid(series, values)).all():
            part = self.see(gate, series[valid], values[valid], accepted[valid], levels[valid])
            return gate._with_faults(series, valid, part)
        figures, given = gate._figures(series, values), gate._is_valid(series, levels)
        level, expected = gate._base_levels(series)
        level = np.where(given, levels, level)
        expected = np.where(given, gate._figures(series, level), expected)
        if self._allowed and len(series):
            value, luck = np.array([self._allowed.get(s, (np.nan, 0)) for s in series.tolist()]).T
            allowed = gate._figures(series, value) - luck
            applies = ~np.isnan(value) & (allowed > expected)
            level, expected = np.where(applies, value, level), np.where(applies, allowed, expected)
        moves = gate._split(series, figures, expected)
        rows = moves.rows.tolist()
        streak, last, red = np.reshape([self._past.get(r, (0, 0, 0)) for r in rows], (-1, 3)).T
        judged, streak, failed = gate._judge(moves, level, streak.astype(np.int64), last, red > 0)
        gate._excuse_small(series, values, judged)
        if not given.any():
            # The base's own suspect is not the fault of a branch that repeats it.
            tracks = gate._tracks
            is_same = moves.own - tracks.last[moves.rows] <= moves.bars[:, 0]
            inherited = (tracks.streak[moves.rows] > 0) & is_same
            inherited = np.where(judged.common, inherited[-1:], inherited[: len(series)])
            judged.outcome[inherited & (judged.outcome == _REGRESSION)] = _SUSPECT
        runner = 0 if moves.common is None or streak[-1] else moves.common
        for i in np.flatnonzero(accepted & (judged.outcome <= _SUSPECT)):
            self._allowed[rows[i]] = values[i], gate._loading[rows[i]] * runner
            judged.outcome[i], streak[i] = SEVERITY[Outcome.ACCEPTED], 0
        red = judged.outcome == _REGRESSION
        failed[: len(series)] = red & ~judged.common
        failed[len(series) :] &= red.any()
        now = zip(streak.tolist(), moves.own.tolist(), failed.tolist(), strict=True)
        self._past.update(zip(rows, now, strict=True))
        return judged
