"""Narrowing a selection to one series, or saying what there is to choose from."""

from collections.abc import Callable, Sequence

from benchbook.config import Config
from benchbook.errors import AmbiguousError, Error, NotFoundError
from benchbook.names import is_glob, natural_key
from benchbook.query.rows import measurement_row
from benchbook.query.selection import Filters, Selection, select
from benchbook.query.series import Series
from benchbook.query.view import View
from benchbook.results import History, MeasurementRow, RunRow

# In the order in which they are asked about. Each key is the filter that settles it.
_CHOICES: dict[str, Callable[[Series], str]] = {
    "benchmark": lambda series: series.benchmark.name,
    "suite": lambda series: series.benchmark.suite,
    "machine": lambda series: series.machine,
    "counter": lambda series: series.counter.name,
    "profiler": lambda series: series.counter.profiler,
    "unit": lambda series: series.counter.unit,
    "scope": lambda series: "/".join(series.scope),
}


def history(view: View, config: Config, filters: Filters) -> History:
    name, branch = filters.get("benchmark"), filters.get("branch")
    pinned = branch is None and bool(filters.get("run") or filters.get("commit"))
    on_main = config.is_main(branch) and not pinned
    selection = select(view, filters | {"branch": None} if on_main else filters)
    runs = [run for run in selection.runs if not on_main or config.is_main(run.branch)]
    series = selection.series
    if series[1:]:
        _, measured = view.measured(runs, series)
        series = [each for each in series if each.id in measured]
    series = series and list(_one_series(series, filters))
    if not (found := view.measurements(runs, series)):
        raise _why_none(view, selection, str(name))
    # The series differ only in their machines, so no run has two.
    if not (sound := {each.run_id: each for each in found if not each.failed}):
        raise NotFoundError(f"{name!r} failed in every run; `export` lists its figures")
    runs = view.in_order(sound)
    branches = {run.branch for run in runs} if pinned else set()
    if len({None if config.is_main(each) else each for each in branches}) > 1:
        choices = sorted({each or config.main_branches[0] for each in branches})
        raise AmbiguousError(f"{name!r} ran on several branches; choose a branch:", choices)
    by_id = {each.id: each for each in series}

    def row(run: RunRow) -> MeasurementRow:
        return measurement_row(run, by_id[sound[run.id].series_id], sound[run.id])

    return History(runs, [sound[run.id].value for run in runs], row)


def _why_none(view: View, selection: Selection, name: str) -> Error:
    elsewhere, _ = view.measured(selection.runs, selection.series)
    if branches := sorted({str(run.branch) for run in selection.runs if run.id in elsewhere}):
        question = f"{name!r} has no run on the main branch; set main_branch, or give a branch:"
        return AmbiguousError(question, branches)
    names = {each.name for each in selection.benchmarks}
    if any(names & {*run.failed, *run.skipped} for run in selection.runs):
        return NotFoundError(f"{name!r} failed or was skipped, with no figures; see `runs`")
    return NotFoundError(f"{name!r} has no measurement that passes these filters; try fewer")


def _one_series(series: Sequence[Series], filters: Filters) -> Sequence[Series]:
    for word, choice in _CHOICES.items():
        if word == "counter":
            series = _main_counter(series, filters)
        # A glob asks for several machines. A plain name that has several environments does not.
        if word == "machine" and is_glob(filters.get("machine") or ""):
            continue
        if len(choices := sorted(set(map(choice, series)), key=natural_key)) > 1:
            question = f"{filters.get('benchmark')!r} has several series; choose a {word}:"
            raise AmbiguousError(question, [each or "''" for each in choices])
    return series


def _main_counter(series: Sequence[Series], filters: Filters) -> Sequence[Series]:
    if filters.get("scope") is None:
        series = [each for each in series if not each.scope] or series
    if filters.get("counter") is None:
        main = min(series, key=lambda each: each.rank).counter
        series = [each for each in series if each.counter.key[:3] == main.key[:3]]
    return series
