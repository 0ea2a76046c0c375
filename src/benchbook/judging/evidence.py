"""Gathering the evidence for a move: its scopes, the other counters, and the runs' metadata."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from benchbook.analysis.comparison import noise
from benchbook.analysis.explanation import (
    Levels,
    accounting,
    changed_facts,
    exceed,
    is_within,
    outermost,
)
from benchbook.listings import RunRow
from benchbook.query.series import Series
from benchbook.query.table import Rows, Table
from benchbook.records import WITHIN, Scope, median
from benchbook.verdicts import Evidence

_MOST = 3
_RECENT = 20
ABOUT_THE_COMMIT = ("message", "commit_url")
"""Metadata that says which commit ran, and nothing of how."""


def evidence(table: Table, before: Rows, after: Rows) -> tuple[Evidence, ...]:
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
    before: Rows
    after: Rows

    def levels(self, table: Table) -> Levels:
        sides = ((self.old, self.before), (self.new, self.after))
        before, after = (
            None if index is None else _level(table, table.within(index, table.run[rows]))
            for index, rows in sides
        )
        return Levels(before, after)


def _level(table: Table, rows: Rows) -> float | None:
    return median(table.value[rows].tolist()) if len(rows) else None


def _siblings(table: Table, before: Rows, after: Rows) -> Iterator[_Pair]:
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
    """The facts that differ between the runs at two places, and do not differ all the time."""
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
