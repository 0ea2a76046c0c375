"""Narrowing a selection to one series, or saying what there is to choose from."""

from collections.abc import Callable, Sequence

from benchbook.config import Config
from benchbook.errors import AmbiguousError, NotFoundError
from benchbook.listings import History
from benchbook.matching import natural
from benchbook.query import rows
from benchbook.query.selection import Filters, select
from benchbook.query.series import Series
from benchbook.query.view import View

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
    on_main = config.is_main(branch) and not (filters.get("run") or filters.get("commit"))
    selection = select(view, filters | {"branch": None} if on_main else filters)
    runs = [run for run in selection.runs if not on_main or config.is_main(run.branch)]
    _, measured = view.measured(runs, selection.series)
    series = [each for each in selection.series if each.id in measured]
    if not series:
        elsewhere, _ = view.measured(selection.runs, selection.series)
        branches = sorted({str(run.branch) for run in selection.runs if run.id in elsewhere})
        if branches:
            question = f"{name!r} has no run on the main branch; set main_branch, or give a branch:"
            raise AmbiguousError(question, branches)
        raise NotFoundError(f"{name!r} has no measurement that passes these filters; try fewer")
    found = rows.measurements(view, runs, _one_series(series, filters))
    sound = [row for row in found if not row.failed]
    if not sound:
        raise NotFoundError(f"{name!r} failed in every run; `export` lists its figures")
    return History(sound)


def _one_series(series: Sequence[Series], filters: Filters) -> Sequence[Series]:
    for word, choice in _CHOICES.items():
        if word == "counter":
            series = _main_counter(series, filters)
        # A glob asks for several machines. A plain name that has several environments does not.
        if word == "machine" and set("*?") & set(filters.get("machine") or ""):
            continue
        if len(choices := sorted(set(map(choice, series)), key=natural)) > 1:
            question = f"{filters.get('benchmark')!r} has several series; choose a {word}:"
            raise AmbiguousError(question, [each or "''" for each in choices])
    return series


def _main_counter(series: Sequence[Series], filters: Filters) -> Sequence[Series]:
    if filters.get("scope") is None:
        series = [each for each in series if not each.scope] or series
    if filters.get("counter") is None:
        main = min(series, key=lambda each: each.rank).counter
        series = [each for each in series if each.counter.key == main.key]
    return series
