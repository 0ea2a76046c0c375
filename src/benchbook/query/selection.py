"""Filters and run names: which runs and series a query is about."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, time
from typing import TypedDict

from benchbook.counters.recipes import spellings
from benchbook.dates import parse_date
from benchbook.errors import AmbiguousError, Error, NotFoundError
from benchbook.names import find, glob_matches, host_of, is_glob, not_found, same_commit, short_hash
from benchbook.query.series import Series
from benchbook.query.view import View
from benchbook.records import Benchmark, Scope
from benchbook.results import CounterRow, RunRow

RunName = int | str | RunRow


def is_of_commit(run: RunRow, text: str) -> bool:
    return run.commit is not None and (
        glob_matches(run.commit, text) or same_commit(run.commit, text)
    )


def _is(name: str | None, text: str) -> bool:
    return name is not None and glob_matches(name, text)


_KINDS: dict[str, Callable[[RunRow, str], bool]] = {
    "id": lambda run, text: str(run.id) == text,
    "name": lambda run, text: _is(run.name, text),
    "commit": is_of_commit,
    "change": lambda run, text: len(text) >= 8 and run.identity.startswith(text),
    "branch": lambda run, text: _is(run.branch, text),
    "machine": lambda run, text: _is(run.machine, text),
}


def named_runs(runs: Sequence[RunRow], name: int | str) -> list[RunRow]:
    """Those of `runs` that go by this name."""
    kind, _, text = (f"id:{name}" if isinstance(name, int) else name).partition(":")
    kinds, text = ([kind], text) if kind in _KINDS and text else (list(_KINDS), str(name))
    # A change goes by its commit, or else by its run's identity.
    kinds += ["commit"] if kinds == ["change"] else []
    found = {f"{kind}:{text}": [run for run in runs if _KINDS[kind](run, text)] for kind in kinds}
    found = {spelling: matched for spelling, matched in found.items() if matched}
    if not found:
        labels = ((run.name, short_hash(run.commit), run.branch) for run in runs)
        raise not_found("run", str(name), (label for each in labels for label in each if label))
    first, *others = found.values()
    if any(other != first for other in others):
        raise AmbiguousError(f"{name!r} names different runs; say which you mean:", list(found))
    if f"commit:{text}" in found:
        check_one_commit(first, text)
    return first


def check_one_commit(runs: Sequence[RunRow], prefix: str) -> None:
    commits = sorted({str(run.commit).lower() for run in runs}, key=lambda each: (len(each), each))
    if not is_glob(prefix) and not all(map(commits[-1].startswith, commits)):
        raise AmbiguousError(f"{prefix!r} begins several commits; give more of it:", commits)


class _Narrowing(TypedDict, total=False):
    """Names take globs, and None is the same as leaving a filter out."""

    suite: str | None
    scope: str | Scope | None
    profiler: str | None
    unit: str | None
    machine: str | None
    branch: str | None


class HistoryFilters(_Narrowing, total=False):
    commit: str | None
    run: RunName | None
    since: str | date | None
    until: str | date | None


class SeriesFilters(_Narrowing, total=False):
    benchmark: str | None
    counter: str | None


class Filters(HistoryFilters, SeriesFilters, total=False):
    """The keywords of every listing."""


_OF_RUNS = ("machine", "branch", "commit", "run", "since", "until")


@dataclass(frozen=True, slots=True)
class Selection:
    runs: list[RunRow]
    benchmarks: list[Benchmark]
    series: list[Series]
    filtered: frozenset[str]

    @property
    def narrows_runs(self) -> bool:
        return not self.filtered.isdisjoint(_OF_RUNS)

    @property
    def narrows_series(self) -> bool:
        return bool(self.filtered.difference(_OF_RUNS))


def select(view: View, filters: Filters) -> Selection:
    """Apply the filters. A name that matches nothing in the book is an error."""
    if unknown := filters.keys() - Filters.__optional_keys__:
        choices = ", ".join(Filters.__annotations__)
        raise TypeError(f"unknown filter {min(unknown)!r}; the filters are {choices}")
    known, ids = view.benchmarks, list(view.benchmarks)
    if (suite := filters.get("suite")) is not None:
        ids = find("suite", suite, ids, lambda id: known[id].suite)
    if (name := filters.get("benchmark")) is not None:
        ids = find("benchmark", name, ids, lambda id: known[id].name, lambda id: known[id].family)
    named = {id: known[id] for id in ids}
    series = view.series(named)
    latest = filters.get("run") == "latest"
    runs = _runs(view.runs, filters | {"run": None} if latest else filters)
    machines = {run.machine for run in runs}
    series = _of_counters(view, [each for each in series if each.machine in machines], filters)
    filtered = frozenset(name for name, value in filters.items() if value is not None)
    selection = Selection(
        runs, [*named.values()], _in_scope(series, filters.get("scope")), filtered
    )
    # The last run that has what was asked for: a nightly is often a run for each suite.
    return replace(selection, runs=measured_runs(view, selection)[-1:]) if latest else selection


def measured_runs(view: View, selection: Selection) -> list[RunRow]:
    """The selection's runs, less those that have none of the series that its filters ask for."""
    if not selection.narrows_series:
        return selection.runs
    run_ids, _ = view.measured(selection.runs, selection.series)
    return [run for run in selection.runs if run.id in run_ids]


def named_counters(counters: Sequence[CounterRow], filters: Filters) -> list[CounterRow]:
    found = list(counters)
    if (profiler := filters.get("profiler")) is not None:
        found = find("profiler", profiler, found, lambda c: c.profiler, lambda c: c.library)
    if (name := filters.get("counter")) is not None:
        found = find(
            "counter", name, found, lambda c: c.name, lambda c: {*c.aliases, *spellings(c)}
        )
    if (unit := filters.get("unit")) is not None:
        found = find("unit", unit, found, lambda c: c.unit)
    return found


def _of_counters(view: View, series: list[Series], filters: Filters) -> list[Series]:
    try:
        counters = set(named_counters(list({each.counter for each in series}), filters))
    except NotFoundError:
        # The name is no mistake if the book has it elsewhere.
        measured = view.counters_with_data()
        named_counters([*measured, *view.unmeasured(measured)], filters)
        return []
    return [each for each in series if each.counter in counters]


def _in_scope(series: list[Series], scope: str | Scope | None) -> list[Series]:
    if scope is None:
        return series
    if not isinstance(scope, str):
        exact = [each for each in series if each.scope == tuple(scope)]
        if exact or not scope:
            return exact
        scope = "/".join(scope)
    # A layer's name stands for all its kernels.
    return find(
        "scope",
        scope,
        series,
        lambda each: "/".join(each.scope),
        lambda each: "".join(each.scope[:1]),
    )


def _runs(everything: list[RunRow], filters: Filters) -> list[RunRow]:
    """Each name is looked up among all runs, so two good names with no run in common give none."""
    if all(filters.get(name) is None for name in _OF_RUNS):
        return everything
    kept = {run.id for run in everything}

    def keep(runs: list[RunRow]) -> None:
        kept.intersection_update(run.id for run in runs)

    if (machine := filters.get("machine")) is not None:
        # An asv machine's name stands for all its environments.
        names = (lambda run: run.machine, lambda run: host_of(run.machine))
        keep(find("machine", machine, everything, *names))
    if (branch := filters.get("branch")) is not None:
        keep(find("branch", branch, everything, lambda run: run.branch or ""))
    if (commit := filters.get("commit")) is not None:
        if not (runs := [run for run in everything if is_of_commit(run, commit)]):
            raise not_found("commit", commit, (short_hash(run.commit) for run in everything))
        check_one_commit(runs, commit)
        keep(runs)
    if (since := filters.get("since")) is not None:
        start = _moment(since, time.min)
        keep([run for run in everything if run.date >= start])
    if (until := filters.get("until")) is not None:
        end = _moment(until, time.max)
        keep([run for run in everything if run.date <= end])
    if (name := filters.get("run")) is not None:
        keep(named_runs(everything, name.id if isinstance(name, RunRow) else name))
    return [run for run in everything if run.id in kept]


def _moment(value: str | date, time_of_day: time) -> datetime:
    """A bare day lasts from its first moment to its last."""
    try:
        moment = parse_date(value)
    except ValueError as error:
        raise Error(f"{error}; write it as 2025-04-03") from None
    has_time = isinstance(value, datetime) or ":" in str(value) or moment.time() != time.min
    return moment if has_time else datetime.combine(moment, time_of_day, moment.tzinfo)
