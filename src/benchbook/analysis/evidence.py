"""Finds the evidence for a change: the scopes, other counters and metadata that changed too."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice, pairwise
from math import inf, isnan, log, nan
from typing import Literal, NamedTuple, TypeVar
from weakref import WeakKeyDictionary

from benchbook.analysis.scopes import is_of_session
from benchbook.query.series import Series
from benchbook.query.table import RowIndices, Table
from benchbook.records import AGAINST, BASE_BRANCH, PAIR, TAG, WITHIN, Benchmark, Scope, median
from benchbook.results import Evidence, RunRow
from benchbook.stats.segments import row_medians
from benchbook.stats.significance import noise

_MAX_LISTED = 3
_MAX_MOVED_BACK = 2
_MAX_STILL = 2
_MAX_CANDIDATES = 50
"""How many counters each call looks at, so that its cost does not grow with their number."""
_MIN_SHARE = 0.1
_NEARLY_ALL = 0.8
_MIN_MOVE = 0.02
_MAX_STILL_MOVE = 0.05
_RECENT_RUNS = 20
ABOUT_THE_COMMIT = ("message", "commit_url", BASE_BRANCH, TAG, PAIR, AGAINST)
"""Metadata keys that describe the commit, not the conditions of the run."""

K = TypeVar("K")
_CounterKey = tuple[str, str, str, str]


def evidence(table: Table, before: RowIndices, after: RowIndices) -> tuple[Evidence, ...]:
    """Return the evidence for the change between two sets of a series' rows, strongest first.

    Every figure is a median over the runs of those rows. The sides may be on different machines.
    """
    cache = _CACHES.get(table) or _CACHES.setdefault(table, _Cache())
    old, new = (_Side(table, rows, cache.siblings_of(table, rows)) for rows in (before, after))
    lead = _Move(new.series, *(median(table.value[rows].tolist()) for rows in (before, after)))
    return (
        *_scope_evidence(lead, old, new),
        *_counter_evidence(lead, *cache.counters_of(old, new)),
        *cache.metadata_of(table, int(table.run[before[-1]]), int(table.run[after[0]])),
    )


class _Move(NamedTuple):
    """A series' level before and after a change. A level is None if it was not measured."""

    series: Series
    before: float | None
    after: float | None

    @property
    def unit(self) -> str:
        return self.series.counter.unit

    @property
    def difference(self) -> float:
        return (self.after or 0) - (self.before or 0)

    @property
    def extent(self) -> float:
        return abs(self.before or 0) + abs(self.after or 0)

    @property
    def size(self) -> float:
        """The difference as a fraction of the smaller level."""
        smaller = min(abs(self.before or 0), abs(self.after or 0))
        return abs(self.difference) / smaller if smaller else self.difference and inf

    @property
    def log_ratio(self) -> float:
        """The logarithm of after over before, or NaN unless both are positive."""
        before, after = self.before or 0, self.after or 0
        return log(after) - log(before) if min(before, after) > 0 else nan

    @property
    def is_rate(self) -> bool:
        return self.unit.endswith("/s")

    @property
    def is_timing(self) -> bool:
        """True for a positive time or rate."""
        return (self.unit == "s" or self.is_rate) and min(self.before or 0, self.after or 0) > 0

    @property
    def slowdown(self) -> float:
        """The log ratio, turned for a rate so that it compares with a time's."""
        return -self.log_ratio if self.is_rate else self.log_ratio


class _Siblings:
    """The table indices of one benchmark's series on one machine."""

    def __init__(self, table: Table, indices: Iterable[int]) -> None:
        self.at: dict[Scope, dict[_CounterKey, int]] = {}
        """By scope, then by counter."""
        self.inside: dict[Scope, dict[_CounterKey, dict[Scope, int]]] = {}
        """By each enclosing scope, then by counter, then by the series' own scope."""
        for index in indices:
            scope, key = table.all_series[index].scope, table.all_series[index].counter.key
            self.at.setdefault(scope, {})[key] = index
            for depth in range(len(scope)):
                self.inside.setdefault(scope[:depth], {}).setdefault(key, {})[scope] = index


class _Side:
    """The runs on one side of a change."""

    def __init__(self, table: Table, rows: RowIndices, siblings: _Siblings) -> None:
        self.table = table
        self.series = table.all_series[table.series[rows[0]]]
        self.runs = table.run[rows]
        self.counters = siblings.at[self.series.scope]
        self.inside = siblings.inside.get(self.series.scope, {})

    def levels(self, series: Mapping[K, int]) -> dict[K, float]:
        """Return the median in these runs of each of these series that has a reading in them."""
        if not series:
            return {}
        medians = row_medians(self.table.values_in_runs(list(series.values()), self.runs)).tolist()
        return {key: level for key, level in zip(series, medians, strict=True) if not isnan(level)}

    def noise(self, index: int) -> float:
        """Return a series' deviation from run to run, up to the last of these runs."""
        rows = self.table.history(index)
        return noise(self.table.value[rows[self.table.run[rows] <= self.runs[-1]][-_RECENT_RUNS:]])


@dataclass
class _Cache:
    """What the calls for one table share. It holds no reference to the table."""

    siblings: dict[tuple[Benchmark, str], _Siblings] = field(default_factory=dict)
    counters: dict[object, tuple[list[_Move], list[_Move]]] = field(default_factory=dict)
    metadata: dict[tuple[int, int], list[Evidence]] = field(default_factory=dict)
    similar_runs: dict[object, list[int]] = field(default_factory=dict)

    def siblings_of(self, table: Table, rows: RowIndices) -> _Siblings:
        series = table.all_series[table.series[rows[0]]]
        if (key := (series.benchmark, series.machine)) not in self.siblings:
            self.siblings[key] = _Siblings(table, table.siblings[key])
        return self.siblings[key]

    def counters_of(self, old: _Side, new: _Side) -> tuple[list[_Move], list[_Move]]:
        if len(new.counters) == 1:
            return [], []
        key = new.series.benchmark, new.series.scope, old.runs.tobytes(), new.runs.tobytes()
        if key not in self.counters:
            self.counters[key] = _moved_and_still(old, new)
        return self.counters[key]

    def metadata_of(self, table: Table, before: int, after: int) -> list[Evidence]:
        old, new = table.runs[before], table.runs[after]
        if old.meta == new.meta:
            return []
        if (before, after) not in self.metadata:
            recent = self._recent_runs(table, before)
            self.metadata[before, after] = _metadata_evidence(old, new, recent)
        return self.metadata[before, after]

    def _recent_runs(self, table: Table, position: int) -> list[RunRow]:
        """Return the latest runs up to this one that have the same machine and metadata keys.

        Runs with other keys come from another tool.
        """
        if not self.similar_runs:
            for place, run in enumerate(table.runs):
                self.similar_runs.setdefault((run.machine, frozenset(run.meta)), []).append(place)
        last = table.runs[position]
        places = self.similar_runs[last.machine, frozenset(last.meta)]
        end = bisect_right(places, position)
        return [table.runs[place] for place in places[max(end - _RECENT_RUNS, 0) : end]]


_CACHES: WeakKeyDictionary[Table, _Cache] = WeakKeyDictionary()


def _scope_evidence(lead: _Move, old: _Side, new: _Side) -> Iterator[Evidence]:
    """Yield the inner scopes that account for the difference, moved back, appeared or vanished."""
    scopes = _inner_scopes(lead.series, old, new)
    shares = _shares(lead, scopes) if _adds_up(lead, scopes) else {}
    named = {scope: shares[scope] for scope in _largest(shares, _MIN_SHARE)}
    excess = sum(named.values()) - 1
    # Medians do not add up exactly, so a lone scope that is slightly over is all of it.
    gives_amounts = excess > (0.05 if len(named) == 1 else 0.005)
    if gives_amounts:
        others = {scope: -share for scope, share in shares.items() if not _overlaps(scope, named)}
        moved_back = _largest(others, _MIN_SHARE * excess)[:_MAX_MOVED_BACK]
        named |= {scope: shares[scope] for scope in moved_back}
    one_sided = _outermost(s for s, each in scopes.items() if None in (each.before, each.after))
    unnamed = [scope for scope in one_sided if not any(_is_within(s, scope) for s in named)]
    if tolerance := lead.series.counter.relative_tolerance:
        # A small function may only have crossed the size at which a profile lists it.
        unnamed = [s for s in unnamed if scopes[s].extent > tolerance * abs(lead.before or 0)]
    unnamed.sort(key=lambda scope: -abs(scopes[scope].difference))
    for scope in [*named, *unnamed[:_MAX_LISTED]]:
        _, before, after = scopes[scope]
        yield Evidence(
            "appeared" if before is None else "vanished" if after is None else "scope",
            WITHIN.join(scope[len(lead.series.scope) :]),
            before,
            after,
            named.get(scope),
            unit=lead.unit if gives_amounts else None,
        )


def _inner_scopes(own: Series, old: _Side, new: _Side) -> dict[Scope, _Move]:
    """Return the moves of the scopes inside a series.

    A main counter that has no scopes borrows those of the top-ranked counter in the same unit.
    """
    key, all_series = own.counter.key, new.table.all_series
    if own.counter.main and key not in old.inside and key not in new.inside:
        inner = (all_series[min(each.values())] for each in (old.inside | new.inside).values())
        same_unit = (each for each in inner if each.counter.unit == own.counter.unit)
        key = min(same_unit, key=lambda each: each.rank, default=own).counter.key
    first, second = old.inside.get(key, {}), new.inside.get(key, {})
    before, after = old.levels(first), new.levels(second)
    moves = (
        _Move(all_series[index], before.get(scope), after.get(scope))
        for scope, index in (first | second).items()
        if not is_of_session(all_series[index].counter, scope)
    )
    return {m.series.scope: m for m in moves if m.before is not None or m.after is not None}


def _adds_up(whole: _Move, scopes: Mapping[Scope, _Move]) -> bool:
    """True if scopes can have shares of the difference. Rates, percentages and peaks cannot."""
    if not whole.difference or whole.series.recipe or whole.is_rate or whole.unit.endswith("%"):
        return False
    # Bytes exceed the whole if it is their peak rather than their sum.
    total = sum(scopes[scope].extent for scope in _outermost(scopes))
    return whole.unit != "B" or total * _NEARLY_ALL <= whole.extent


def _shares(whole: _Move, scopes: Mapping[Scope, _Move]) -> dict[Scope, float]:
    """Return each scope's share of the difference.

    A wrapper such as `main` spans the whole, so it accounts for everything and explains nothing.
    It is left out if the other scopes hold half of the whole and half of the difference.
    """
    parts = {scope: each for scope, each in scopes.items() if not _spans(each, whole)}
    outer = [parts[scope] for scope in _outermost(parts)]
    if (
        sum(each.extent for each in outer) >= whole.extent / 2
        and sum(each.difference for each in outer) / whole.difference >= 1 / 2
    ):
        scopes = parts
    return {scope: each.difference / whole.difference for scope, each in scopes.items()}


def _spans(scope: _Move, whole: _Move) -> bool:
    """True if a scope is nearly all of the whole, both before and after."""
    sides = ((scope.before, whole.before), (scope.after, whole.after))
    return all(own and total and own / total >= _NEARLY_ALL for own, total in sides)


def _largest(shares: Mapping[Scope, float], least: float) -> list[Scope]:
    """Return the scopes with the largest shares of at least `least`, none inside another.

    A scope gives way to those inside it if they account for half of its share.
    """
    explained: dict[Scope, float] = defaultdict(float)
    found = []
    for scope in sorted((s for s in shares if shares[s] >= least), key=len, reverse=True):
        if (rest := shares[scope] - explained[scope]) > shares[scope] / 2:
            found.append(scope)
            for depth in range(len(scope)):
                explained[scope[:depth]] += rest
    return sorted(_outermost(found), key=lambda scope: -shares[scope])[:_MAX_LISTED]


def _is_within(scope: Scope, outer: Scope) -> bool:
    return scope[: len(outer)] == outer


def _overlaps(scope: Scope, others: Iterable[Scope]) -> bool:
    return any(_is_within(scope, other) or _is_within(other, scope) for other in others)


def _outermost(scopes: Iterable[Scope]) -> Iterator[Scope]:
    """Yield the scopes that are not inside another of these scopes."""
    given = dict.fromkeys(scopes)
    return (s for s in given if not any(s[:depth] in given for depth in range(1, len(s))))


def _counter_evidence(
    lead: _Move, moved: Sequence[_Move], still: Sequence[_Move]
) -> Iterator[Evidence]:
    """Yield the other counters that moved the most, then those that held still."""

    def listed(kind: Literal["moved", "still"], moves: Iterable[_Move]) -> Iterator[Evidence]:
        for each in moves:
            if not _restates(each, lead):
                counter = each.series.counter
                yield Evidence(kind, counter.name, each.before, each.after, counter=counter.key)

    yield from islice(listed("moved", moved), _MAX_LISTED)
    # Beside a move of 2%, another of 1% is not still.
    yield from islice(listed("still", (m for m in still if m.size <= lead.size / 5)), _MAX_STILL)


def _moved_and_still(old: _Side, new: _Side) -> tuple[list[_Move], list[_Move]]:
    """Return a scope's counters that moved, the largest first, and those that barely did, by rank.

    A noisy counter may be in neither list. One that stayed at zero explains little.
    """
    moved, still, earlier = [], [], old.levels(old.counters)
    for key, after in new.levels(new.counters).items():
        if (before := earlier.get(key)) is None:
            continue
        move = _Move(new.table.all_series[new.counters[key]], before, after)
        floor, size = move.series.counter.absolute_tolerance or 0, move.size
        if size > _MIN_MOVE and abs(after - before) > max(floor, 3 * old.noise(old.counters[key])):
            moved.append(move)
        elif before and size <= _MAX_STILL_MOVE:
            still.append(move)
    moved = sorted(_distinct(moved), key=lambda each: -each.size)
    return moved[:_MAX_CANDIDATES], _distinct(still)[:_MAX_CANDIDATES]


def _distinct(moves: Sequence[_Move]) -> list[_Move]:
    """Return the moves, with only the first of each group of times and rates that moved alike."""
    groups: list[list[int]] = []
    for slowdown, place in sorted((m.slowdown, i) for i, m in enumerate(moves) if m.is_timing):
        if not (groups and _is_alike(slowdown, moves[groups[-1][0]].slowdown)):
            groups.append([])
        groups[-1].append(place)
    firsts = set(map(min, groups))
    return [each for place, each in enumerate(moves) if place in firsts or not each.is_timing]


def _restates(other: _Move, lead: _Move) -> bool:
    """True if a counter's move is only the lead's own move in other terms."""
    own, its = lead.series, other.series
    if its is own or any(each.id == own.id for each in its.inputs.values()):
        return True
    if [each.id for each in own.inputs.values()] == [its.id]:
        return True
    if other.is_timing and (lead.is_timing or lead.unit == "cycles"):
        return _is_alike(other.slowdown, lead.slowdown)
    if other.is_rate:
        return _is_alike(abs(other.log_ratio), abs(lead.log_ratio))
    # The unit does not tell, so only a close match counts: an inverse, or a percentage of the lead.
    # A formula of other counters, such as instructions per cycle, matches for a reason of its own.
    signs = (1, -1) if "%" in (lead.unit, other.unit) else (-1,)
    gap = min(abs(other.log_ratio - sign * lead.log_ratio) for sign in signs)
    return not (own.recipe or its.recipe) and gap < abs(lead.log_ratio) / 100


def _is_alike(one: float, other: float) -> bool:
    """True if two log ratios differ by no more than two clocks of one execution would."""
    return abs(one - other) <= 0.01 + max(abs(one), abs(other)) / 10


def _metadata_evidence(old: RunRow, new: RunRow, recent: Sequence[RunRow]) -> list[Evidence]:
    """Return the metadata that differs between two runs, unless it often does in `recent` runs."""

    def often_differs(key: str) -> bool:
        changes = sum(a.meta.get(key) != b.meta.get(key) for a, b in pairwise(recent))
        return changes > max(len(recent) / 3, 1)

    return [
        Evidence("metadata", key, old.meta.get(key), new.meta.get(key))
        for key in sorted({*old.meta, *new.meta}.difference(ABOUT_THE_COMMIT))
        if old.meta.get(key) != new.meta.get(key) and not often_differs(key)
    ][: 2 * _MAX_LISTED]
