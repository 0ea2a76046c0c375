"""Different benchmarks that a file gives one name."""

from collections import Counter
from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from benchbook.reading.names import numbered
from benchbook.records import Benchmark


def in_order(benchmarks: Sequence[Benchmark]) -> list[Benchmark]:
    """Number the second and later namesakes, where only their order tells them apart."""
    suffixes = numbered((each.suite, each.name) for each in benchmarks)
    return [
        replace(each, name=each.name + suffix)
        for each, suffix in zip(benchmarks, suffixes, strict=True)
    ]


def across_suites(benchmarks: Iterable[Benchmark]) -> dict[Benchmark, Benchmark]:
    """Add the suite to each name that several have, so that `--suite` cannot merge them."""
    distinct = set(benchmarks)
    suites = Counter(name for name, _ in {(each.name, each.suite) for each in distinct})
    return {
        each: replace(each, name=f"{each.name} ({each.suite})")
        if each.suite and suites[each.name] > 1
        else each
        for each in distinct
    }
