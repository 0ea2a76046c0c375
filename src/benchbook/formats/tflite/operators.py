"""The tables of `--enable_op_profiling`."""

import re
from collections import defaultdict
from collections.abc import Generator, Sequence

from benchbook.formats.tflite.summary import BENCHMARK_MODEL
from benchbook.readers import incomplete_row, numbered
from benchbook.records import Benchmark, Counter, Measurement, Problem, Scope, measure
from benchbook.units import Unit, parse_unit

_TITLE = re.compile(r"=++ (.+?) =")
# Types and names can hold spaces, so the numbers between them anchor a row. Whether or not
# `[start]` is there, the average is the last number before the percentages.
_OPERATOR = re.compile(
    r"(?<=\s)(?:\d++\.\d++\s++){1,2}(?P<ms>\d++\.\d++)\s++(?:\S+%\s++){2}"
    r"-?\d++\.\d++\s++(?P<calls>\d++)\s++(?P<name>\S.*)"
)
_TYPE = re.compile(r"(?<=\s)\d++\s++(?P<ms>\d++\.\d++)\s++(?:\S+%\s++){2}\S++\s++\d++$")
_NODE_INDEX = re.compile(r"[:/]\d+$")
_MILLISECONDS = parse_unit("ms")


def operators(
    benchmark: Benchmark, lines: Sequence[str], first_line: int
) -> Generator[Problem, None, list[Measurement]]:
    """Return measurements with a scope per operator type and, under it, one per operator."""
    rows: list[tuple[str, Scope, float, float]] = []
    types: dict[tuple[str, str], float] = defaultdict(float)
    phase, table = "Inference", ""
    last_line = first_line + len(lines) - 1
    for number, line in enumerate(lines, first_line):
        if "Profiling Info for" in line:
            phase = "Init" if "Initialization" in line else "Inference"
        elif title := _TITLE.match(line):
            table = title[1]
        elif line.startswith("Timings ("):
            table = ""
        elif number == last_line:
            break  # The last line has no line break, so its name may be truncated.
        elif table == "Run Order" and (row := _OPERATOR.search(line)):
            scope = (line[: row.start()].strip(), _name(row["name"]))
            rows.append((phase, scope, float(row["ms"]), float(row["calls"])))
        elif table == "Summary by node type" and (row := _TYPE.search(line)):
            types[phase, line[: row.start()].strip()] += float(row["ms"])
        elif table in ("Run Order", "Summary by node type") and re.search(r"\d\.\d", line):
            yield incomplete_row(number)
    if table:
        yield Problem("the tables of operators are cut short, so some may be missing")
    measurements = []
    for (phase, kind), total in types.items():
        measurements += _time(benchmark, phase, (kind,), total)
    suffixes = numbered(scope for _, scope, _, _ in rows)
    for (phase, (kind, name), each, calls), suffix in zip(rows, suffixes, strict=True):
        scope = (kind, name + suffix)
        measurements += _time(benchmark, phase, scope, each * calls)
        counter = Counter(BENCHMARK_MODEL, "Times called")
        measurements += measure(benchmark, counter, Unit(""), figure=calls, scope=scope)
    return measurements


def _name(printed: str) -> str:
    """Turn `[conv/Relu6]:3` into `conv/Relu6`. The index shifts when the graph changes."""
    name = _NODE_INDEX.sub("", printed)
    return name[1:-1] if name.startswith("[") and name.endswith("]") else name


def _time(benchmark: Benchmark, phase: str, scope: Scope, ms: float) -> list[Measurement]:
    counter = Counter(BENCHMARK_MODEL, phase, "s")
    return measure(benchmark, counter, _MILLISECONDS, stated={"mean": ms}, scope=scope)
