"""Split benchmark names into family and parameters, and make repeated names unique."""

import re
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import takewhile
from sys import intern

from msgspec.structs import replace

from benchbook.records import Benchmark

_PARAMETER = re.compile(
    r"(?P<key>[^:=]+)[:=](?P<value>[^:]+)|-?\d[\d.x]*[kMG]?|(?P<clock>real|process|manual)_time"
)


# Cached, because successive files name the same benchmarks.
@lru_cache(maxsize=4096)
def slashed_benchmark(name: str, suite: str = "") -> Benchmark:
    """Parse a name such as `Fixture/gemm/64/threads:2`, whose last parts are parameters."""
    parameters = _parameters(name.partition("/")[2])
    return Benchmark(name, intern(name.rsplit("/", len(parameters))[0]), parameters, suite)


@lru_cache(maxsize=1024)
def _parameters(path: str) -> tuple[tuple[str, str], ...]:
    """Return the parameters at the end of a path, one for each of its last parts."""
    backwards = takewhile(bool, map(_PARAMETER.fullmatch, reversed(path.split("/"))))
    matches = [match for match in backwards if match][::-1]
    return tuple(
        (match["key"], match["value"])
        if match["key"]
        else (match[0], "true")
        if match["clock"]
        else (f"arg{position}", match[0])
        for position, match in enumerate(matches, 1)
    )


def usual_counter(base: str, otherwise: str = "value") -> str:
    """Return the default counter name for a base unit, for files that state only the unit."""
    return {"s": "time", "B": "memory"}.get(base, otherwise)


def numbered(keys: Iterable[Hashable]) -> Iterator[str]:
    """Yield a suffix for each key that makes repeats unique: "", then " #2", " #3" and so on."""
    seen: Counter[Hashable] = Counter()
    for key in keys:
        seen[key] += 1
        yield f" #{seen[key]}" if seen[key] > 1 else ""


def in_order(benchmarks: Sequence[Benchmark]) -> list[Benchmark]:
    """Return the benchmarks with " #2", " #3" and so on added to names repeated within a suite."""
    suffixes = numbered((each.suite, each.name) for each in benchmarks)
    return [
        replace(each, name=each.name + suffix)
        for each, suffix in zip(benchmarks, suffixes, strict=True)
    ]


def across_suites(benchmarks: Iterable[Benchmark]) -> dict[Benchmark, Benchmark]:
    """Map each benchmark to one with its suite in its name, if several suites share the name.

    This stops `--suite` from merging them.
    """
    distinct = set(benchmarks)
    suites = Counter(name for name, _ in {(each.name, each.suite) for each in distinct})
    return {
        each: replace(each, name=f"{each.name} ({each.suite})")
        if each.suite and suites[each.name] > 1
        else each
        for each in distinct
    }
