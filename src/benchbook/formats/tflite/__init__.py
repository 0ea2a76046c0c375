"""The log of TensorFlow Lite's `benchmark_model`."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from benchbook.formats.tflite.operators import operators
from benchbook.formats.tflite.parameters import PARAMETER, benchmark_of, echoed_in
from benchbook.formats.tflite.summary import SUMMARY, ends_at_a_figure, summary
from benchbook.readers import File, Format, cut_figure
from benchbook.records import Benchmark, Failure, Measurement, Problem, Run

# Android's logcat in its two usual layouts, and then the tool's own severity.
_PREFIX = re.compile(
    r"(?:(?:[-\d:. ]*+[VDIWEF] tflite *+|[-\d:. ]*+[VDIWEF]/tflite *+\( *\d+\)): ?)?(?:INFO: ?)?"
)
_FAILED = "Benchmarking failed"


@dataclass
class _Execution:
    first_line: int
    lines: list[str] = field(default_factory=list)
    is_finished: bool = False


@dataclass
class _Results:
    lines: list[str] = field(default_factory=list)
    benchmarks: set[Benchmark] = field(default_factory=set)
    measurements: list[Measurement] = field(default_factory=list)
    failures: list[Failure] = field(default_factory=list)


def recognises(file: File) -> bool:
    return file.has(SUMMARY.pattern) or file.has(r"STARTING! *$", r"Graph: \[")


def read(file: File) -> Iterator[Run | Problem]:
    """Yield one run, plus another each time a model is measured again with the same settings."""
    runs = [_Results()]
    graphs: dict[Benchmark, str] = {}
    for execution in _executions(file.text):
        lines, echoed = execution.lines, echoed_in(execution.lines)
        benchmark, graph = benchmark_of(echoed), echoed.get("graph", "")
        if not execution.is_finished:
            cause = f"the log ends before the timings of {benchmark.name or 'a model'}"
            yield Problem(cause, "let benchmark_model finish", execution.first_line)
            continue
        if graphs.setdefault(benchmark, graph) != graph:
            cause = f"{graphs[benchmark]} and {graph} are both kept as {benchmark.name!r}"
            yield Problem(cause, "give benchmark_model a --benchmark_name", execution.first_line)
        if benchmark in runs[-1].benchmarks:
            runs.append(_Results())
        run = runs[-1]
        run.benchmarks.add(benchmark)
        run.lines += filter(_is_result, lines)
        if measurements := summary(benchmark, lines):
            run.measurements += measurements
            run.measurements += yield from operators(benchmark, lines, execution.first_line)
        else:
            run.failures.append(Failure(benchmark, _first_error(lines)))
    if ends_at_a_figure(file.text.rpartition("\n")[2]):
        yield cut_figure(file.text.count("\n") + 1)
    for run in runs:
        yield Run("\n".join(run.lines), tuple(run.measurements), failures=tuple(run.failures))


def _executions(text: str) -> list[_Execution]:
    found: list[_Execution] = []
    for number, printed in enumerate(text.split("\n"), 1):
        line = _PREFIX.sub("", printed.strip(), count=1).strip()
        is_last = bool(SUMMARY.search(line)) or _FAILED in line
        # An excerpt, or a sweep over options, has no banner before its parameters.
        can_start = is_last or line.startswith("count=") or PARAMETER.fullmatch(line)
        if line.endswith("STARTING!") or (can_start and (not found or found[-1].is_finished)):
            found.append(_Execution(number))
        if found:
            found[-1].lines.append(line)
            found[-1].is_finished |= is_last
    return found


def _is_result(line: str) -> bool:
    return line.startswith(("Graph:", "count=")) or bool(SUMMARY.search(line)) or _FAILED in line


def _first_error(lines: Sequence[str]) -> str:
    errors = (line for line in lines if line.startswith(("ERROR: ", "Failed ")))
    return next(errors, _FAILED).removeprefix("ERROR: ")


FORMATS = (Format("tflite", recognises, read),)
