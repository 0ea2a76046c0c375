"""The Bencher Metric Format: `{benchmark: {measure: {"value": ...}}}`, and nothing else."""

import re
from collections.abc import Iterator

from msgspec import Struct

from benchbook.readers import File, Format, documents, numbered, shaped, slashed_benchmark
from benchbook.records import Benchmark, Counter, Measurement, Problem, Profiler, Run, measure
from benchbook.units import parse_unit, usual_direction

_BMF = Profiler("Bencher", "BMF")
# The file has no units. These are the units of every Bencher project's default measures.
_UNITS = {"latency": "ns", "throughput": "ops/s", "build-time": "s", "file-size": "B"}
# This suffix mutes a benchmark's alerts and is not part of its name.
_IGNORE = re.compile(r"(?<=.)(?:-bencher-ignore|_bencher_ignore|BencherIgnore)$")

_OPENING = r'\s*+"(?:[^"\\\n]|\\.)++"\s*+:\s*+\{'
_FIGURE = r'\s*+"(?:lower_|upper_)?value"\s*+:\s*+(?:[-+.\deE]++|null|NaN|Infinity)\s*+,?'


class _Metric(Struct):
    value: float | None
    lower_value: float | None = None
    upper_value: float | None = None


def recognises(file: File) -> bool:
    return file.has(rf"(?:\A\s*+|^)\{{{_OPENING}{_OPENING}(?:{_FIGURE}){{1,3}}\}}")


def read(file: File) -> Iterator[Run | Problem]:
    for document in documents(file.text):
        names = [_IGNORE.sub("", key) for key in document.value]
        measurements = []
        for name, suffix, entry in zip(
            names, numbered(names), document.value.values(), strict=True
        ):
            benchmark = slashed_benchmark(name + suffix)
            for key, metric in shaped(entry, dict[str, _Metric], repr(name)).items():
                found = _measurement(benchmark, key, metric)
                measurements += found
                if not found:
                    yield Problem(f"{key!r} of {name!r} has no value and was left out")
        yield Run(document.text, tuple(measurements))


def _measurement(benchmark: Benchmark, key: str, metric: _Metric) -> list[Measurement]:
    slug = key.lower().replace(" ", "-")
    unit = parse_unit(_UNITS.get(slug, ""))
    name = slug if slug in _UNITS else key or "value"
    counter = Counter(_BMF, name, unit.base, better=usual_direction(unit.base))
    # The bounds can mean anything the author chose, so they are not stored as `min` and `max`.
    bounds = {"lower_value": metric.lower_value, "upper_value": metric.upper_value}
    return measure(benchmark, counter, unit, stated=bounds, figure=metric.value)


FORMATS = (Format("bencher-bmf", recognises, read, fallback=True),)
