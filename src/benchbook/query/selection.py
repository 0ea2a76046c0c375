"""Turns a query's filters and run names into the runs, benchmarks and series that they select."""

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

_RUN_FILTERS = ("machine", "branch", "commit", "run", "since", "until")
_RUN_MATCHERS: dict[str, Callable[[RunRow, str], bool]] = {
    "id": lambda run, text: str(run.id) == text,
    "name": lambda run, text: _matches(run.name, text),
    "commit": lambda run, text: is_of_commit(run, text),
    "change": lambda run, text: len(text) >= 8 and run.identity.startswith(text),
    "branch": lambda run, text: _matches(run.branch, text),
    "machine": lambda run, text: _matches(run.machine, text),
}


class _CommonFilters(TypedDict, total=False):
    """Filters that every query takes. Names may be globs, and None means no filter."""

    suite: str | None
    scope: str | Scope | None
    profiler: str | None
    unit: str | None
    machine: str | None
    branch: str | None


class HistoryFilters(_CommonFilters, total=False):
    """The common filters, plus those that select runs."""

    commit: str | None
    run: RunName | None
    since: str | date | None
    until: str | date | None


class SeriesFilters(_CommonFilters, total=False):
    """The common filters, plus those that select series."""

    benchmark: str | None
    counter: str | None


class Filters(HistoryFilters, SeriesFilters, total=False):
    """All filters, as every listing takes them."""


@dataclass(frozen=True, slots=True)
class Selection:
    """What the filters selected. `filtered` has the names of the filters that were set."""

    runs: list[RunRow]
    benchmarks: list[Benchmark]
    series: list[Series]
    filtered: frozenset[str]

    @property
    def narrows_runs(self) -> bool:
        return not self.filtered.isdisjoint(_RUN_FILTERS)

    @property
    def narrows_series(self) -> bool:
        return bool(self.filtered.difference(_RUN_FILTERS))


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
    runs = _filter_runs(view.runs, filters | {"run": None} if latest else filters)
    machines = {run.machine for run in runs}
    series = _filter_by_counter(
        view, [each for each in series if each.machine in machines], filters
    )
    filtered = frozenset(name for name, value in filters.items() if value is not None)
    selection = Selection(
        runs, [*named.values()], _filter_by_scope(series, filters.get("scope")), filtered
    )
    # `latest` is the last run with a selected series, since a nightly often has one run per suite.
    return replace(selection, runs=measured_runs(view, selection)[-1:]) if latest else selection


def measured_runs(view: View, selection: Selection) -> list[RunRow]:
    """Return the selection's runs, without those that have none of the series filtered for."""
    if not selection.narrows_series:
        return selection.runs
    run_ids, _ = view.measured(selection.runs, selection.series)
    return [run for run in selection.runs if run.id in run_ids]


def named_runs(runs: Sequence[RunRow], name: int | str) -> list[RunRow]:
    """Return the runs that `name` refers to. A prefix such as `id:` picks the kind of name."""
    kind, _, text = (f"id:{name}" if isinstance(name, int) else name).partition(":")
    kinds, text = (
        ([kind], text) if kind in _RUN_MATCHERS and text else (list(_RUN_MATCHERS), str(name))
    )
    # A change is named by its commit, or else by its run's identity.
    kinds += ["commit"] if kinds == ["change"] else []
    found = {
        f"{kind}:{text}": [run for run in runs if _RUN_MATCHERS[kind](run, text)] for kind in kinds
    }
    found = {spelling: matched for spelling, matched in found.items() if matched}
    if not found:
        labels = ((run.name, short_hash(run.commit), run.branch) for run in runs)
        raise not_found("run", str(name), (label for each in labels for label in each if label))
    first, *others = found.values()
    if any(other != first for other in others):
        raise AmbiguousError(f"{name!r} matches different runs; say which you mean:", list(found))
    if f"commit:{text}" in found:
        _check_one_commit(first, text)
    return first


def named_counters(counters: Sequence[CounterRow], filters: Filters) -> list[CounterRow]:
    """Return the counters that match the profiler, counter and unit filters."""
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


def is_of_commit(run: RunRow, text: str) -> bool:
    """True if the run's commit matches `text`: a hash, a short hash or a glob."""
    return run.commit is not None and (
        glob_matches(run.commit, text) or same_commit(run.commit, text)
    )


def _check_one_commit(runs: Sequence[RunRow], prefix: str) -> None:
    """Raise if a hash prefix, other than a glob, matches more than one commit."""
    commits = sorted({str(run.commit).lower() for run in runs}, key=lambda each: (len(each), each))
    if not is_glob(prefix) and not all(map(commits[-1].startswith, commits)):
        raise AmbiguousError(
            f"{prefix!r} is a prefix of several commits; give more of it:", commits
        )


def _filter_by_counter(view: View, series: list[Series], filters: Filters) -> list[Series]:
    try:
        counters = set(named_counters(list({each.counter for each in series}), filters))
    except NotFoundError:
        # Raise only if no counter in the whole book matches.
        measured = view.counters_with_data()
        named_counters([*measured, *view.unmeasured(measured)], filters)
        return []
    return [each for each in series if each.counter in counters]


def _filter_by_scope(series: list[Series], scope: str | Scope | None) -> list[Series]:
    if scope is None:
        return series
    if not isinstance(scope, str):
        exact = [each for each in series if each.scope == tuple(scope)]
        if exact or not scope:
            return exact
        scope = "/".join(scope)
    # A scope's first part matches too, so a layer's name selects all its kernels.
    return find(
        "scope",
        scope,
        series,
        lambda each: "/".join(each.scope),
        lambda each: "".join(each.scope[:1]),
    )


def _filter_runs(all_runs: list[RunRow], filters: Filters) -> list[RunRow]:
    """Return the runs that match every run filter.

    Each name is looked up among all runs, so valid names with no run in common are not an error.
    """
    if all(filters.get(name) is None for name in _RUN_FILTERS):
        return all_runs
    ids = {run.id for run in all_runs}

    def keep(runs: list[RunRow]) -> None:
        ids.intersection_update(run.id for run in runs)

    if (machine := filters.get("machine")) is not None:
        # An asv host's name selects all its environments.
        names = (lambda run: run.machine, lambda run: host_of(run.machine))
        keep(find("machine", machine, all_runs, *names))
    if (branch := filters.get("branch")) is not None:
        keep(find("branch", branch, all_runs, lambda run: run.branch or ""))
    if (commit := filters.get("commit")) is not None:
        if not (runs := [run for run in all_runs if is_of_commit(run, commit)]):
            raise not_found("commit", commit, (short_hash(run.commit) for run in all_runs))
        _check_one_commit(runs, commit)
        keep(runs)
    if (since := filters.get("since")) is not None:
        start = _parse_bound(since, time.min)
        keep([run for run in all_runs if run.date >= start])
    if (until := filters.get("until")) is not None:
        end = _parse_bound(until, time.max)
        keep([run for run in all_runs if run.date <= end])
    if (name := filters.get("run")) is not None:
        keep(named_runs(all_runs, name.id if isinstance(name, RunRow) else name))
    return [run for run in all_runs if run.id in ids]


def _parse_bound(value: str | date, time_of_day: time) -> datetime:
    """Parse `since` or `until`. A date with no time gets `time_of_day`."""
    try:
        moment = parse_date(value)
    except ValueError as error:
        raise Error(f"{error}; write it as 2025-04-03") from None
    has_time = isinstance(value, datetime) or ":" in str(value) or moment.time() != time.min
    return moment if has_time else datetime.combine(moment, time_of_day, moment.tzinfo)


def _matches(name: str | None, text: str) -> bool:
    return name is not None and glob_matches(name, text)
