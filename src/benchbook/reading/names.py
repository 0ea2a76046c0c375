"""Benchmarks' families and parameters, and names that repeat."""

import re
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from itertools import takewhile

from benchbook.records import Benchmark

_PARAMETER = re.compile(
    r"(?P<key>[^:=]+)[:=](?P<value>[^:]+)|-?\d[\d.x]*[kMG]?|(?P<clock>real|process|manual)_time"
)


def slashed_benchmark(name: str, suite: str = "") -> Benchmark:
    """Split a name such as `Fixture/gemm/64/threads:2`: its last parts are parameters."""
    parts = name.split("/")
    backwards = takewhile(bool, map(_PARAMETER.fullmatch, reversed(parts[1:])))
    matches = [match for match in backwards if match][::-1]
    parameters = tuple(
        (match["key"], match["value"])
        if match["key"]
        else (match[0], "true")
        if match["clock"]
        else (f"arg{position}", match[0])
        for position, match in enumerate(matches, 1)
    )
    return Benchmark(name, "/".join(parts[: len(parts) - len(matches)]), parameters, suite)


def numbered(keys: Iterable[Hashable]) -> Iterator[str]:
    """A suffix for each key that tells equal ones apart: "", then " #2", " #3" and so on."""
    seen: Counter[Hashable] = Counter()
    for key in keys:
        seen[key] += 1
        yield f" #{seen[key]}" if seen[key] > 1 else ""
