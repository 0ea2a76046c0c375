"""From blocks of rows to runs of measurements."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import timedelta
from math import isclose, sqrt

from msgspec.structs import replace

from benchbook.formats.perf_stat.blocks import Block, Row, Timing
from benchbook.formats.perf_stat.events import event_name, event_unit, parse_count
from benchbook.readers import numbered
from benchbook.records import (
    Benchmark,
    Counter,
    Labels,
    Measurement,
    Problem,
    Profiler,
    Run,
    Scope,
    measure,
    median,
)
from benchbook.units import Unit

PERF_STAT = Profiler("Linux perf", "perf stat")

# `--append` serves both a loop of repeats and a file that grows every night.
_LONGEST_PAUSE = timedelta(hours=1)


def runs(blocks: Sequence[Block]) -> Iterator[Run | Problem]:
    for sitting in _sittings(blocks):
        by_series: dict[tuple[Benchmark, Scope, Counter], list[Measurement]] = defaultdict(list)
        for block in sitting:
            for each in _measurements(block):
                by_series[each.benchmark, each.scope, each.counter].append(each)
        counted = {counter.name for _, _, counter in by_series}
        asked = dict.fromkeys(event_name(row.event) for block in sitting for row in block.rows)
        if missing := [name for name in asked if name not in counted]:
            cause = f"perf gave no count for {', '.join(missing)}"
            yield Problem(cause, "`perf list` shows what the machine can count")
        if not all(map(_is_one_count, sitting)):
            cause = "counts that follow the intervals are not their totals, and were left out"
            yield Problem(cause, "give each perf stat a file of its own, or use -o with --append")
        measurements = tuple(map(_as_samples, by_series.values()))
        content = "\n".join(line for block in sitting for line in _content(block))
        yield Run(content, measurements, Labels(date=sitting[0].date))


def _sittings(blocks: Iterable[Block]) -> list[list[Block]]:
    """The blocks, divided where a long pause lies between two."""
    found: list[list[Block]] = []
    last = None
    for block in blocks:
        if not found or (last and block.date and abs(block.date - last) > _LONGEST_PAUSE):
            found.append([])
        found[-1].append(block)
        last = block.date or last
    return found


def _is_one_count(block: Block) -> bool:
    """Rows with no time after intervals are their summary, unless they are another command's."""
    intervals, summary = (
        sum(parse_count(row.count) or 0 for row in block.rows if (row.time is None) == untimed)
        for untimed in (False, True)
    )
    return not (intervals and summary) or isclose(intervals, summary, rel_tol=0.01)


def _content(block: Block) -> Iterator[str]:
    yield f"{block.date} {block.title and block.title.command}"
    yield from (f"{row.event} {row.count}" for row in block.rows)
    yield from (f"{timing.name} {timing.seconds}" for timing in block.timings)


def _measurements(block: Block) -> Iterator[Measurement]:
    command, repeats = (block.title.command, block.title.repeats) if block.title else ("", 1)
    benchmark = Benchmark(command, command)
    for timing in block.timings:
        yield from _timed(benchmark, timing, repeats)
    threads = _thread_names(block.rows)
    by_event: dict[tuple[str, Scope], list[tuple[Row, float]]] = defaultdict(list)
    for row in block.rows:
        if (count := parse_count(row.count)) is not None:
            scope = tuple(filter(None, (row.cgroup, row.place, threads.get(row.thread))))
            by_event[event_name(row.event), scope].append((row, count))
    for (event, scope), counts in by_event.items():
        yield from _counted(benchmark, event, scope, counts)


def _timed(benchmark: Benchmark, timing: Timing, repeats: int) -> list[Measurement]:
    counter, seconds = Counter(PERF_STAT, timing.name, "s"), Unit("s")
    if repeats <= 1:
        return measure(benchmark, counter, seconds, samples=[timing.seconds])
    deviation = None if timing.error is None else timing.error * sqrt(repeats)
    stated = {"mean": timing.seconds, "stddev": deviation, "count": repeats}
    return measure(benchmark, counter, seconds, samples=timing.samples, stated=stated)


def _counted(
    benchmark: Benchmark, event: str, scope: Scope, counts: Sequence[tuple[Row, float]]
) -> list[Measurement]:
    """An event that `-M` lists once for each group was counted several times over: never a sum."""
    by_time: dict[float | None, list[float]] = defaultdict(list)
    for row, count in counts:
        by_time[row.time].append(count)
    # Beside intervals, the rows without a time are the summary, which only totals them.
    whole = by_time.pop(None, [])
    rows = [row for row, _ in counts]
    unit = event_unit(event, rows[0].unit, [count for _, count in counts])
    return measure(
        benchmark,
        Counter(PERF_STAT, event, unit.base),
        unit,
        samples=[median(each) for each in by_time.values()] or whole,
        scope=scope,
        details=_details(rows),
        intervals=bool(by_time),
    )


def _details(rows: Sequence[Row]) -> dict[str, str]:
    details = {}
    running = min((row.running for row in rows if row.running is not None), default=100)
    if running < 100:
        details["running"] = f"{running:.2f}%"
    if rows[0].error is not None:
        details["standard error"] = f"{rows[0].error:.2f}%"
    return details


def _thread_names(rows: Iterable[Row]) -> dict[str, str]:
    """Names that last from run to run: `worker-4711` becomes `worker`, the next `worker #2`."""
    threads = sorted({row.thread for row in rows if row.thread}, key=lambda each: (len(each), each))
    names = [thread.rpartition("-")[0] or thread for thread in threads]
    return {
        thread: name + suffix
        for thread, name, suffix in zip(threads, names, numbered(names), strict=True)
    }


def _as_samples(repeats: Sequence[Measurement]) -> Measurement:
    """One series' measurements from several blocks, as one with a sample from each."""
    if len(repeats) == 1:
        return repeats[0]
    samples = tuple(sum(each.samples) if each.intervals else each.value for each in repeats)
    return replace(repeats[-1], value=median(samples), samples=samples, stated={}, intervals=False)
