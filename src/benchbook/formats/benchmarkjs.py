"""The line that Benchmark.js prints for each case, which several other harnesses copy."""

import re
from collections.abc import Iterator

from benchbook.readers import (
    File,
    Format,
    in_order,
    incomplete_result,
    parse_number,
    slashed_benchmark,
)
from benchbook.records import Counter, Failure, Measurement, Problem, Profiler, Run, measure
from benchbook.units import Unit

OPS = Counter(Profiler("Benchmark.js", "Benchmark"), "ops", "ops/s", better="higher")

_RATE = r" x (?P<rate>\d[\d,.]*+) ops/sec"
# Match any few characters for `±`, because consoles garble it.
_RESULT = re.compile(
    rf"{_RATE} +[^\s\d]{{1,4}} ?(?P<margin>\d+(?:\.\d+)?)% \((?P<count>\d+) runs? sampled\)"
)
# An error with no message keeps the space after the colon; a heading has none.
_ERROR = re.compile(r"(?P<name>[^:]+): ++(?P<message>(?:\w*Error\b.*)?)")
_TRUNCATED = re.compile(r" x \d[\d,.]*+(?: ops/sec| ?[ops/ec]*$)")


def recognises(file: File) -> bool:
    return file.has(_RESULT.pattern)


def read(file: File) -> Iterator[Run | Problem]:
    results, failures = [], []
    for number, line in enumerate(file.text.split("\n"), 1):
        if (found := _RESULT.search(line)) and parse_number(found["rate"]) is not None:
            results.append(found)
        elif _TRUNCATED.search(line) and not line.startswith(("Fastest is", "Slowest is")):
            yield incomplete_result(number)
        elif error := _ERROR.fullmatch(line):
            failures.append(Failure(slashed_benchmark(error["name"].strip()), error["message"]))
    content = "\n".join(found.string for found in results)
    yield Run(content, tuple(_measurements(results)), failures=tuple(failures))


def _measurements(results: list[re.Match[str]]) -> Iterator[Measurement]:
    names = (found.string[: found.start()].strip() for found in results)
    for benchmark, found in zip(in_order([*map(slashed_benchmark, names)]), results, strict=True):
        rate = float(found["rate"].replace(",", ""))
        stated = {"margin": rate * float(found["margin"]) / 100, "count": float(found["count"])}
        yield from measure(benchmark, OPS, Unit(OPS.dimension), stated=stated, figure=rate)


FORMATS = (Format("benchmarkjs", recognises, read),)
