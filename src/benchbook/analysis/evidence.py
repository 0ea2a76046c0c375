"""Gathering the evidence for a move: its scopes, the other counters, and the runs' metadata."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from benchbook.query.series import Series
from benchbook.query.table import RowIndices, Table
from benchbook.records import WITHIN, Scope, median
from benchbook.results import Evidence, RunRow
from benchbook.stats.significance import noise

_MOST_SCOPES = 3
_LEAST_SHARE = 0.1
_NEARLY_ALL = 0.8
_LEAST_MOVE = 0.02
_STILL = 0.05


class Levels(NamedTuple):
    """A series before and after. None is where it was not measured."""

    before: float | None
    after: float | None
    noise: float = 0

    @property
    def difference(self) -> float:
        return (self.after or 0) - (self.before or 0)

    @property
    def size(self) -> float:
        """The difference as a fraction of the smaller level."""
        smaller = min(abs(self.before or 0), abs(self.after or 0))
        return abs(self.difference) / smaller if smaller else self.difference and float("inf")

    @property
    def moved(self) -> bool:
        return self.size > _LEAST_MOVE and abs(self.difference) > 3 * self.noise

    @property
    def still(self) -> bool:
        """A noisy counter may have done neither."""
        return not self.moved and self.size <= _STILL

    def spans(self, whole: "Levels") -> bool:
        sides = ((self.before, whole.before), (self.after, whole.after))
        return all(own and total and own / total >= _NEARLY_ALL for own, total in sides)


def accounting(whole: Levels, scopes: Mapping[Scope, Levels]) -> list[tuple[Scope, float]]:
    """The scopes behind a difference with their shares of it, the largest first.

    A scope such as `main`, which spans the whole and the other scopes with it, accounts for
    everything and says nothing. It is named only if the others fall short.
    """
    parts = {scope: each for scope, each in scopes.items() if not each.spans(whole)}
    if len(parts) < len(scopes) and _total(parts) >= _extent(whole) / 2:
        found = _largest_shares(whole.difference, parts)
        if sum(share for _, share in found) >= _NEARLY_ALL:
            return found
    return _largest_shares(whole.difference, scopes)


def exceed(scopes: Mapping[Scope, Levels], whole: Levels) -> bool:
    """Whether the scopes sum to far more than their whole, as they do if that is their peak."""
    return _total(scopes) * _NEARLY_ALL > _extent(whole)


def _extent(levels: Levels) -> float:
    return abs(levels.before or 0) + abs(levels.after or 0)


def _total(scopes: Mapping[Scope, Levels]) -> float:
    return sum(_extent(scopes[scope]) for scope in outermost(scopes))


def _largest_shares(difference: float, scopes: Mapping[Scope, Levels]) -> list[tuple[Scope, float]]:
    """A scope includes those inside it, so the innermost with nearly all its share is named."""
    shares = {scope: each.difference / difference for scope, each in scopes.items()}
    left = {scope: share for scope, share in shares.items() if share >= _LEAST_SHARE}
    found: list[tuple[Scope, float]] = []
    while left and len(found) < _MOST_SCOPES:
        largest = max(left, key=lambda scope: (left[scope], -len(scope)))
        inner = (
            s for s in left if is_within(s, largest) and left[s] >= _NEARLY_ALL * left[largest]
        )
        chosen = max(inner, key=len)
        found.append((chosen, left[chosen]))
        left = {s: v for s, v in left.items() if not (is_within(s, chosen) or is_within(chosen, s))}
    return found


def is_within(scope: Scope, outer: Scope) -> bool:
    return scope[: len(outer)] == outer


def outermost(scopes: Iterable[Scope]) -> Iterator[Scope]:
    given = dict.fromkeys(scopes)
    return (s for s in given if not any(s[:depth] in given for depth in range(1, len(s))))


def changed_facts(
    before: Mapping[str, str], after: Mapping[str, str], earlier: Sequence[Mapping[str, str]]
) -> list[str]:
    """The keys that differ, less those that `earlier` runs show to differ most of the time."""
    return [
        key
        for key in sorted(before.keys() | after.keys())
        if before.get(key) != after.get(key)
        and sum(a.get(key) != b.get(key) for a, b in pairwise(earlier)) <= max(len(earlier) / 3, 1)
    ]


_MOST = 3
_RECENT = 20
ABOUT_THE_COMMIT = ("message", "commit_url")
"""Metadata that says which commit ran, and nothing of how."""


def evidence(table: Table, before: RowIndices, after: RowIndices) -> tuple[Evidence, ...]:
    """For the move between two sets of one series' measurements, the strongest first."""
    old, own = (table.all_series[table.series[rows[0]]] for rows in (before, after))
    facts = metadata(table, int(table.run[before[-1]]), int(table.run[after[0]]))
    if old is own and len(table.siblings[own.benchmark, own.machine]) == 1:
        return tuple(facts)
    whole = Levels(_level(table, before), _level(table, after))
    pairs = list(_siblings(table, before, after))
    others = [each for each in pairs if each.series.scope == own.scope and each.series is not own]
    return (*_scopes(table, own, whole, pairs), *_counters(table, others), *facts)


class _Pair(NamedTuple):
    series: Series
    old: int | None
    new: int | None
    before: RowIndices
    after: RowIndices

    def levels(self, table: Table) -> Levels:
        sides = ((self.old, self.before), (self.new, self.after))
        before, after = (
            None if index is None else _level(table, table.rows_in_runs(index, table.run[rows]))
            for index, rows in sides
        )
        return Levels(before, after)


def _level(table: Table, rows: RowIndices) -> float | None:
    return median(table.value[rows].tolist()) if len(rows) else None


def _siblings(table: Table, before: RowIndices, after: RowIndices) -> Iterator[_Pair]:
    """The benchmark's series on each side, which may be on two machines."""
    old, new = (
        {
            (table.all_series[index].scope, table.all_series[index].counter.key): index
            for index in table.siblings[series.benchmark, series.machine]
        }
        for series in (table.all_series[table.series[rows[0]]] for rows in (before, after))
    )
    for key, index in (old | new).items():
        yield _Pair(table.all_series[index], old.get(key), new.get(key), before, after)


def _scopes(table: Table, own: Series, whole: Levels, pairs: Sequence[_Pair]) -> Iterator[Evidence]:
    inside = [
        p for p in pairs if p.series.scope != own.scope and is_within(p.series.scope, own.scope)
    ]
    levels = {p.series.scope: p.levels(table) for p in _parts(own, inside)}
    # Rates and percentages do not add up.
    adds_up = whole.difference and not (own.recipe or own.counter.unit.endswith(("/s", "%")))
    # Times exceed their whole where they overlap. Bytes do where it is a peak, and no sum.
    is_peak = own.counter.unit == "B" and exceed(levels, whole)
    shares = dict(accounting(whole, levels)) if adds_up and not is_peak else {}
    lone = outermost(
        s for s, each in levels.items() if (each.before is None) != (each.after is None)
    )
    named = [s for s in lone if not any(is_within(other, s) for other in shares)]
    named.sort(key=lambda scope: -abs(levels[scope].difference))
    for scope in [*shares, *named[:_MOST]]:
        before, after, _ = levels[scope]
        name, share = _name(scope[len(own.scope) :]), shares.get(scope)
        if before is None or after is None:
            yield Evidence("appeared" if before is None else "vanished", name, before, after, share)
        else:
            yield Evidence("scope", name, before, after, share)


def _parts(own: Series, inside: Sequence[_Pair]) -> list[_Pair]:
    """The scopes under the same counter, or else under the foremost one in the same unit."""
    alike = [p.series for p in inside if p.series.counter.unit == own.counter.unit]
    keys = [each.counter.key for each in sorted(alike, key=lambda each: each.rank)]
    key = (
        own.counter.key if own.counter.key in keys or not own.counter.main else next(iter(keys), ())
    )
    return [p for p in inside if p.series.counter.key == key]


def _name(scope: Scope) -> str:
    return WITHIN.join(scope)


def _counters(table: Table, pairs: Sequence[_Pair]) -> Iterator[Evidence]:
    found = []
    for pair in pairs:
        levels = pair.levels(table)
        if pair.old is not None and None not in levels:
            rows = table.history(pair.old)
            earlier = rows[table.run[rows] <= table.run[pair.before[-1]]][-_RECENT:]
            found.append((pair.series.counter, levels._replace(noise=noise(table.value[earlier]))))
    moved = sorted((each for each in found if each[1].moved), key=lambda each: -each[1].size)
    for counter, (before, after, _) in moved[:_MOST]:
        yield Evidence("moved", counter.name, before, after, counter=counter.key)
    # That a count stayed at zero says little.
    for counter, (before, after, _) in [e for e in found if e[1].still and e[1].before][:2]:
        yield Evidence("still", counter.name, before, after, counter=counter.key)


def metadata(table: Table, before: int, after: int) -> Iterator[Evidence]:
    """Yield the metadata that differs between two runs, unless it differs in most runs."""
    old, new = table.runs[before], table.runs[after]
    if old.meta != new.meta:
        keys = changed_facts(old.meta, new.meta, [run.meta for run in _up_to(table, before)])
        for key in [key for key in keys if key not in ABOUT_THE_COMMIT][: 2 * _MOST]:
            yield Evidence("metadata", key, old.meta.get(key), new.meta.get(key))


def _up_to(table: Table, place: int) -> list[RunRow]:
    """The latest runs of its machine and kind: another tool's files state other facts."""
    last, nearby = table.runs[place], table.runs[max(place - 10 * _RECENT, 0) : place + 1]
    facts = last.meta.keys()
    return [r for r in nearby if r.machine == last.machine and r.meta.keys() == facts][-_RECENT:]
