"""Replay histories through the gate: `python -m benchmarks.gate FACTOR PATH`.

It prints how often runs fail and readings are flagged, and how often a reading would be flagged
if it were FACTOR times worse.
"""

import sys
from copy import deepcopy

import benchbook
from benchbook.results import Outcome
from benchbook.stats.gate import DEFAULT_THRESHOLD, Tolerance, Watch


def main(factor: float, path: str) -> None:
    series: dict[tuple[object, ...], list[float]] = {}
    with benchbook.open(":memory:") as book:
        runs = book.ingest(path).runs
        verdicts = [book.check(run) for run in runs]
        for row in book.measurements():
            key = (row.suite, row.benchmark, row.profiler, row.counter, row.machine, row.version)
            series.setdefault(key, []).append(row.value)
    flagged = sum(len(each.regressions) + len(each.suspects) for each in verdicts)
    print(f"runs that fail:   {sum(each.failed for each in verdicts) / len(runs):.1%}")
    print(f"readings flagged: {flagged / sum(each.judged for each in verdicts):.1%}")
    caught = [found for values in series.values() if (found := _caught(values, factor))]
    print(
        f"x{factor:g} flagged, at any reading: {sum(map(sum, caught)) / sum(map(len, caught)):.1%}"
    )
    print(
        f"x{factor:g} flagged, at the last:    {sum(each[-1] for each in caught) / len(caught):.1%}"
    )


def _caught(values: list[float], factor: float) -> list[bool]:
    watch, found = Watch(Tolerance(1, DEFAULT_THRESHOLD, DEFAULT_THRESHOLD)), []
    for value in values:
        if watch.bar:
            found.append(
                deepcopy(watch).see(value * factor) in (Outcome.SUSPECT, Outcome.REGRESSION)
            )
        watch.see(value)
    return found


if __name__ == "__main__":
    main(float(sys.argv[1]), sys.argv[2])
