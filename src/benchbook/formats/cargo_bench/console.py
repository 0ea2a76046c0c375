"""The lines that libtest and Criterion print."""

import re
from collections.abc import Iterator

from benchbook.formats.cargo_bench.results import Reading, Result, counter_in
from benchbook.readers import NUMBER, File, incomplete_result, slashed_benchmark
from benchbook.records import Failure, Problem

_GROUPED = r"\d[\d,]*+(?:\.\d++)?"
_TEST = re.compile(r"\s*test (?P<name>.+?) \.\.\.(?: |$)")
_BENCH = re.compile(
    rf"bench: +(?P<median>{_GROUPED}) (?P<unit>\S+) \(\+/- +(?P<spread>{_GROUPED})\)"
    rf"(?: = (?P<rate>{_GROUPED}) MB/s|(?! =))"
)
_AMOUNT = rf" *({NUMBER}) +([^\s\]%]+)"
_ESTIMATE = re.compile(rf"(?P<kind>time|thrpt): +\[{_AMOUNT} {_AMOUNT} {_AMOUNT} *\]")
# The brackets after `change:` hold percentages.
_PARTIAL_RESULT = re.compile(r"\bbench:(?: +\d|\s*$)|\b(?:time|thrpt): +\[[^%\[]*+$")


def recognises(file: File) -> bool:
    return file.has(_BENCH.pattern) or file.has(_ESTIMATE.pattern)


def items(text: str) -> list[Result | Failure | Problem]:
    items: list[Result | Failure | Problem] = []
    test = above = ""
    estimated: Result | None = None
    for number, line in enumerate(text.split("\n"), 1):
        # With --nocapture, a benchmark's output comes between its name and its figures.
        if started := _TEST.match(line):
            test = started["name"].strip()
        if test and (bench := _BENCH.search(line)):
            items.append(Result(test, list(_bench(bench))))
            test = ""
        elif test and line[started.end() if started else 0 :].strip() == "FAILED":
            items.append(Failure(slashed_benchmark(test)))
            test = ""
        elif (found := _ESTIMATE.search(line)) and found["kind"] == "time":
            # A long name is printed alone on the line above.
            estimated = Result(line[: found.start()].strip() or above, [_estimate(found)])
            items.append(estimated)
        elif found and estimated:
            estimated.readings.append(_estimate(found))
        elif _PARTIAL_RESULT.search(line):
            estimated = None
            items.append(incomplete_result(number))
        above = line.strip() or above
    return items


def _bench(found: re.Match[str]) -> Iterator[Reading]:
    """Yield the time and any rate from a `bench:` line.

    `spread` is a range from libtest and a deviation from Criterion; their lines look the same.
    """
    yield Reading(
        found["unit"], stated={key: _parse_grouped(found[key]) for key in ("median", "spread")}
    )
    if found["rate"]:
        yield Reading("MB/s", _parse_grouped(found["rate"]))


def _parse_grouped(grouped: str) -> float:
    return float(grouped.replace(",", ""))


def _estimate(found: re.Match[str]) -> Reading:
    """Parse Criterion's `[low middle high]`, in which each number has its own unit."""
    numbers, spellings = found.groups()[1::2], found.groups()[2::2]
    units = [counter_in(spelling)[1] for spelling in spellings]
    low, middle, high = (u.to_base(float(n)) for u, n in zip(units, numbers, strict=True))
    return Reading(units[1].base, middle, {"ci_low": low, "ci_high": high})
