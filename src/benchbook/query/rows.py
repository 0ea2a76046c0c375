"""The listings of runs, benchmarks, counters and measurements."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean

from sqlalchemy import Connection

from benchbook.listings import BenchmarkRow, CounterRow, Listing, MeasurementRow, RunRow
from benchbook.matching import natural
from benchbook.query.selection import Selection
from benchbook.store import reads
from benchbook.store.reads import Series, Stored


def runs(connection: Connection, selection: Selection) -> Listing[RunRow]:
    if not selection.narrows_series:
        return Listing(RunRow, selection.runs)
    run_ids, _ = reads.measured(connection, selection.runs, selection.series)
    return Listing(RunRow, (run for run in selection.runs if run.id in run_ids))


def benchmarks(connection: Connection, selection: Selection) -> Listing[BenchmarkRow]:
    series = defaultdict(list)
    for each in sorted(_measured_series(connection, selection), key=lambda each: each.rank):
        series[each.benchmark].append(each)
    # A benchmark that only ever failed has no series, and is listed unless a filter needs one.
    by_name_alone = selection.filtered <= {"benchmark", "suite"}
    rows = (
        BenchmarkRow(
            benchmark.suite,
            benchmark.name,
            benchmark.family,
            dict(benchmark.parameters),
            tuple(dict.fromkeys(each.counter.name for each in series[benchmark])),
            tuple(sorted({each.machine for each in series[benchmark]})),
        )
        for benchmark in selection.benchmarks
        if by_name_alone or benchmark in series
    )
    return Listing(BenchmarkRow, sorted(rows, key=lambda row: (row.suite, natural(row.name))))


def counters(connection: Connection, selection: Selection) -> Listing[CounterRow]:
    rows = set(selection.counters)
    if not selection.filtered <= {"counter", "profiler", "unit"}:
        rows = {each.counter for each in _measured_series(connection, selection)}
    return Listing(
        CounterRow, sorted(rows, key=lambda row: (row.library, row.profiler, row.name, row.unit))
    )


def _measured_series(connection: Connection, selection: Selection) -> list[Series]:
    if not selection.narrows_runs:
        return selection.series
    _, series_ids = reads.measured(connection, selection.runs, selection.series)
    return [each for each in selection.series if each.id in series_ids]


def measurements(
    connection: Connection, runs: Sequence[RunRow], series: Sequence[Series]
) -> Listing[MeasurementRow]:
    """In the order of the series, and within a run by benchmark."""
    runs = sorted(runs, key=lambda run: run.order)
    series = sorted(series, key=lambda s: (s.benchmark.suite, natural(s.benchmark.name), s.rank))
    run_place = {run.id: place for place, run in enumerate(runs)}
    series_place = {each.id: place for place, each in enumerate(series)}
    placed = sorted(
        (run_place[stored.run_id], series_place[stored.series_id], stored)
        for stored in reads.measurements(connection, runs, series)
    )
    return Listing(MeasurementRow, (_row(runs[r], series[s], stored) for r, s, stored in placed))


def _row(run: RunRow, series: Series, stored: Stored) -> MeasurementRow:
    return MeasurementRow(
        run=run.id,
        machine=run.machine,
        date=run.date,
        commit=run.commit,
        commit_date=run.commit_date,
        branch=run.branch,
        suite=series.benchmark.suite,
        benchmark=series.benchmark.name,
        scope=series.scope,
        library=series.counter.library,
        profiler=series.counter.profiler,
        counter=series.counter.name,
        unit=series.counter.unit,
        value=stored.value,
        mean=stored.stated.get("mean", fmean(stored.samples) if stored.samples else None),
        samples=stored.samples,
        stated=stored.stated,
        details=stored.details,
        version=stored.version,
        failed=stored.failed,
    )
