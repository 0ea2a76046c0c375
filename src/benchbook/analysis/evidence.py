"""Finds the evidence for a change: the scopes, other counters and metadata that changed too."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from benchbook.query.series import Series
from benchbook.query.table import RowIndices, Table
from benchbook.records import BASE_BRANCH, TAG, WITHIN, Scope, median
from benchbook.results import Evidence, RunRow
from benchbook.stats.significance import noise

_MAX_SCOPES = 3
_MIN_SHARE = 0.1
_NEARLY_ALL = 0.8
_MIN_MOVE = 0.02
_MAX_STILL_MOVE = 0.05
_MAX_LISTED = 3
_RECENT_RUNS = 20
ABOUT_THE_COMMIT = ("message", "commit_url", BASE_BRANCH, TAG)
"""Metadata keys that describe the commit, not the conditions of the run."""


def evidence(table: Table, before: RowIndices, after: RowIndices) -> tuple[Evidence, ...]:
    """Return the evidence for the change between two sets of a series' rows, strongest first."""
    old, own = (table.all_series[table.series[rows[0]]] for rows in (before, after))
    metadata = _metadata_evidence(table, int(table.run[before[-1]]), int(table.run[after[0]]))
    if old is own and len(table.siblings[own.benchmark, own.machine]) == 1:
        return tuple(metadata)
    whole = _Levels(_level(table, before), _level(table, after))
    pairs = list(_siblings(table, before, after))
    others = [each for each in pairs if each.series.scope == own.scope and each.series is not own]
    return (
        *_scope_evidence(table, own, whole, pairs),
        *_counter_evidence(table, others),
        *metadata,
    )


class _Levels(NamedTuple):
    """A series' level before and after a change. A level is None if it was not measured."""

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
        """True if the difference is neither tiny nor within the noise."""
        return self.size > _MIN_MOVE and abs(self.difference) > 3 * self.noise

    @property
    def still(self) -> bool:
        """True if the series barely changed. A noisy series may be neither moved nor still."""
        return not self.moved and self.size <= _MAX_STILL_MOVE

    def spans(self, whole: "_Levels") -> bool:
        """True if this scope is nearly all of `whole`, both before and after."""
        sides = ((self.before, whole.before), (self.after, whole.after))
        return all(own and total and own / total >= _NEARLY_ALL for own, total in sides)


class _Sibling(NamedTuple):
    """A series of the same benchmark, with its index on each side and the rows being compared."""

    series: Series
    old: int | None
    new: int | None
    before: RowIndices
    after: RowIndices

    def levels(self, table: Table) -> _Levels:
        sides = ((self.old, self.before), (self.new, self.after))
        before, after = (
            None if index is None else _level(table, table.rows_in_runs(index, table.run[rows]))
            for index, rows in sides
        )
        return _Levels(before, after)


def _level(table: Table, rows: RowIndices) -> float | None:
    return median(table.value[rows].tolist()) if len(rows) else None


def _siblings(table: Table, before: RowIndices, after: RowIndices) -> Iterator[_Sibling]:
    """Yield every series of the benchmark. The two sides may be on different machines."""
    old, new = (
        {
            (table.all_series[index].scope, table.all_series[index].counter.key): index
            for index in table.siblings[series.benchmark, series.machine]
        }
        for series in (table.all_series[table.series[rows[0]]] for rows in (before, after))
    )
    for key, index in (old | new).items():
        yield _Sibling(table.all_series[index], old.get(key), new.get(key), before, after)


def _scope_evidence(
    table: Table, own: Series, whole: _Levels, pairs: Sequence[_Sibling]
) -> Iterator[Evidence]:
    """Yield the inner scopes that account for the difference, appeared or vanished."""
    inside = [
        p for p in pairs if p.series.scope != own.scope and _is_within(p.series.scope, own.scope)
    ]
    levels = {p.series.scope: p.levels(table) for p in _comparable_scopes(own, inside)}
    # Rates and percentages do not add up.
    adds_up = whole.difference and not (own.recipe or own.counter.unit.endswith(("/s", "%")))
    # Times exceed the whole if they overlap. Bytes exceed it if it is a peak rather than a sum.
    is_peak = own.counter.unit == "B" and _scopes_exceed(levels, whole)
    shares = dict(_responsible_scopes(whole, levels)) if adds_up and not is_peak else {}
    one_sided = _outermost(
        s for s, each in levels.items() if (each.before is None) != (each.after is None)
    )
    named = [s for s in one_sided if not any(_is_within(other, s) for other in shares)]
    named.sort(key=lambda scope: -abs(levels[scope].difference))
    for scope in [*shares, *named[:_MAX_LISTED]]:
        before, after, _ = levels[scope]
        name, share = _scope_name(scope[len(own.scope) :]), shares.get(scope)
        if before is None or after is None:
            yield Evidence("appeared" if before is None else "vanished", name, before, after, share)
        else:
            yield Evidence("scope", name, before, after, share)


def _comparable_scopes(own: Series, inside: Sequence[_Sibling]) -> list[_Sibling]:
    """Return the scopes of the same counter, or else of the top-ranked counter in the same unit."""
    same_unit = [p.series for p in inside if p.series.counter.unit == own.counter.unit]
    keys = [each.counter.key for each in sorted(same_unit, key=lambda each: each.rank)]
    key = (
        own.counter.key if own.counter.key in keys or not own.counter.main else next(iter(keys), ())
    )
    return [p for p in inside if p.series.counter.key == key]


def _scope_name(scope: Scope) -> str:
    return WITHIN.join(scope)


def _responsible_scopes(
    whole: _Levels, scopes: Mapping[Scope, _Levels]
) -> list[tuple[Scope, float]]:
    """Return the scopes that account for a difference, with their shares, the largest first.

    A scope such as `main`, which spans the whole benchmark and the other scopes, accounts for
    everything and explains nothing. It is returned only if the others account for too little.
    """
    parts = {scope: each for scope, each in scopes.items() if not each.spans(whole)}
    if len(parts) < len(scopes) and _total(parts) >= _extent(whole) / 2:
        found = _largest_shares(whole.difference, parts)
        if sum(share for _, share in found) >= _NEARLY_ALL:
            return found
    return _largest_shares(whole.difference, scopes)


def _scopes_exceed(scopes: Mapping[Scope, _Levels], whole: _Levels) -> bool:
    """True if the scopes sum to far more than the whole, as when the whole is their peak."""
    return _total(scopes) * _NEARLY_ALL > _extent(whole)


def _extent(levels: _Levels) -> float:
    return abs(levels.before or 0) + abs(levels.after or 0)


def _total(scopes: Mapping[Scope, _Levels]) -> float:
    return sum(_extent(scopes[scope]) for scope in _outermost(scopes))


def _largest_shares(
    difference: float, scopes: Mapping[Scope, _Levels]
) -> list[tuple[Scope, float]]:
    """Return the scopes with the largest shares of a difference.

    A scope includes those inside it, so the innermost scope with nearly all its share is chosen.
    """
    shares = {scope: each.difference / difference for scope, each in scopes.items()}
    remaining = {scope: share for scope, share in shares.items() if share >= _MIN_SHARE}
    found: list[tuple[Scope, float]] = []
    while remaining and len(found) < _MAX_SCOPES:
        largest = max(remaining, key=lambda scope: (remaining[scope], -len(scope)))
        inner = (
            s
            for s in remaining
            if _is_within(s, largest) and remaining[s] >= _NEARLY_ALL * remaining[largest]
        )
        chosen = max(inner, key=len)
        found.append((chosen, remaining[chosen]))
        remaining = {
            s: v
            for s, v in remaining.items()
            if not (_is_within(s, chosen) or _is_within(chosen, s))
        }
    return found


def _is_within(scope: Scope, outer: Scope) -> bool:
    return scope[: len(outer)] == outer


def _outermost(scopes: Iterable[Scope]) -> Iterator[Scope]:
    """Yield the scopes that are not inside another of these scopes."""
    given = dict.fromkeys(scopes)
    return (s for s in given if not any(s[:depth] in given for depth in range(1, len(s))))


def _changed_keys(
    before: Mapping[str, str], after: Mapping[str, str], earlier: Sequence[Mapping[str, str]]
) -> list[str]:
    """Return the keys whose values differ, except those that often differ in `earlier` runs."""
    return [
        key
        for key in sorted(before.keys() | after.keys())
        if before.get(key) != after.get(key)
        and sum(a.get(key) != b.get(key) for a, b in pairwise(earlier)) <= max(len(earlier) / 3, 1)
    ]


def _counter_evidence(table: Table, pairs: Sequence[_Sibling]) -> Iterator[Evidence]:
    """Yield the other counters that moved the most, then those that held still."""
    found = []
    for pair in pairs:
        levels = pair.levels(table)
        if pair.old is not None and None not in levels:
            rows = table.history(pair.old)
            earlier = rows[table.run[rows] <= table.run[pair.before[-1]]][-_RECENT_RUNS:]
            found.append((pair.series.counter, levels._replace(noise=noise(table.value[earlier]))))
    moved = sorted((each for each in found if each[1].moved), key=lambda each: -each[1].size)
    for counter, (before, after, _) in moved[:_MAX_LISTED]:
        yield Evidence("moved", counter.name, before, after, counter=counter.key)
    # Skip counters that stayed at zero, which explain little.
    for counter, (before, after, _) in [e for e in found if e[1].still and e[1].before][:2]:
        yield Evidence("still", counter.name, before, after, counter=counter.key)


def _metadata_evidence(table: Table, before: int, after: int) -> Iterator[Evidence]:
    """Yield the metadata that differs between two runs, unless it differs in most runs."""
    old, new = table.runs[before], table.runs[after]
    if old.meta != new.meta:
        keys = _changed_keys(
            old.meta, new.meta, [run.meta for run in _recent_similar_runs(table, before)]
        )
        for key in [key for key in keys if key not in ABOUT_THE_COMMIT][: 2 * _MAX_LISTED]:
            yield Evidence("metadata", key, old.meta.get(key), new.meta.get(key))


def _recent_similar_runs(table: Table, position: int) -> list[RunRow]:
    """Return the latest runs up to this one that have the same machine and metadata keys.

    Runs with other keys come from another tool.
    """
    last, nearby = (
        table.runs[position],
        table.runs[max(position - 10 * _RECENT_RUNS, 0) : position + 1],
    )
    keys = last.meta.keys()
    return [r for r in nearby if r.machine == last.machine and r.meta.keys() == keys][
        -_RECENT_RUNS:
    ]
