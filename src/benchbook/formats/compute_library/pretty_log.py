"""The default, pretty log: as written, or as pasted with prompts and pieces missing."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from benchbook.formats.compute_library import framework
from benchbook.formats.compute_library.instruments import INSTRUMENTS, Entry, is_per_iteration
from benchbook.readers import NUMBER, File, cut_line
from benchbook.records import Problem, Run

_RUNNING = re.compile(r"Running \[\d+\] '(.*)'")
_FIGURES = re.compile(r":\s+(?=(?:AVG|MEDIAN)=)")
_ID = re.compile(rf"(?:Iteration-\d+\s+)?(?:{'|'.join(INSTRUMENTS)})/.*")
_FIELD = re.compile(rf"(AVG|STDDEV|MIN|MAX|MEDIAN)=({NUMBER})([^,]*)")
_HEADER = re.compile(
    r"\b(Version|CommandLine|Seed|CL_DEVICE_VERSION|cpu_has_\w+|CPU\d+|Iterations|Threads"
    r"|Dataset mode) = ?(.*)"
)
_STATISTICS = {"AVG": "mean", "MIN": "min", "MAX": "max", "MEDIAN": "median"}
# The sets of statistics that a complete line has, depending on the release.
_COMPLETE_KEYS = (
    {"AVG"},
    {"AVG", "MIN", "MAX"},
    {"MEDIAN", "AVG", "STDDEV"},
    {*_STATISTICS, "STDDEV"},
)
_TIME_UNITS = {"ns", "us", "ms", "s"}


@dataclass
class _Execution:
    header: dict[str, str] = field(default_factory=dict)
    tests: list[framework.Test] = field(default_factory=list)
    lines: list[str] = field(default_factory=list)
    finished: bool = False

    def is_ended_by(self, line: str) -> bool:
        """True if the line belongs to a later execution."""
        if entry := _HEADER.match(line):
            return self.finished or (entry[1] in ("Version", "Seed") and bool(self.tests))
        return self.finished and bool(_RUNNING.search(line))


def recognises(file: File) -> bool:
    return file.has(_RUNNING.pattern) or file.has(_FIGURES.pattern, _ID.pattern)


def read(file: File) -> Iterator[Run | Problem]:
    executions = [_Execution()]
    lines = file.text.split("\n")
    for number, line in enumerate(map(str.strip, lines), 1):
        if executions[-1].is_ended_by(line):
            executions.append(_Execution())
        if number == len(lines) and _may_be_cut(line, executions[-1]):
            yield cut_line(number)
        elif cause := _add_line(line, executions[-1]):
            yield Problem(*cause, line=number)
    for execution in executions:
        if execution.tests and not (execution.finished or _has_outcome(execution.tests[-1])):
            name = execution.tests[-1].name
            yield Problem(f"the log breaks off in {name!r}; the results up to there were kept")
        content = "\n".join(execution.lines)
        yield from framework.read_tests(content, execution.header, execution.tests)


def _has_outcome(test: framework.Test) -> bool:
    # A log file has no closing line, so only its last test shows whether it is complete.
    return bool(test.entries or test.errors or test.infos)


def _may_be_cut(line: str, execution: _Execution) -> bool:
    """True if an unterminated last line may be truncated. Only a final time unit rules it out."""
    if not (fields := _FIELD.findall(line)):
        return False
    lacks_statistics = len(fields) == 1 and (framework.sample_count(execution.header) or 1) > 1
    return lacks_statistics or fields[-1][2].strip() not in (*_TIME_UNITS, "%")


def _add_line(line: str, execution: _Execution) -> tuple[str, str] | None:
    """Add a line to the execution. Return (cause, remedy) if the line is rejected."""
    tests = execution.tests
    if running := _RUNNING.search(line):
        tests.append(framework.Test(running[1]))
    elif figures := _FIGURES.search(line):
        id = line[: figures.start()]
        fields = _FIELD.findall(line, figures.end())
        units = {unit.strip() for key, _, unit in fields if key != "STDDEV"}
        stated = {key: float(figure) for key, figure, _ in fields}
        if len(units) > 1 or stated.keys() not in _COMPLETE_KEYS or _lacks_unit(id, units):
            return _rejection(id, units)
        if not tests:
            tests.append(framework.Test(""))
        known = _ID.search(id)
        tests[-1].entries.append(_entry(known[0] if known else id, units.pop(), stated, execution))
    elif _ID.match(line):
        return _rejection(line, set())
    elif not tests and (entry := _HEADER.search(line)):
        execution.header[entry[1]] = entry[2]
    else:
        _add_message(line, execution)
        return None
    execution.lines.append(line)
    return None


def _add_message(line: str, execution: _Execution) -> None:
    if re.search(r"Executed \d+ test\(s\)", line):
        execution.finished = True
    elif execution.tests and not execution.finished:
        test = execution.tests[-1]
        if line.startswith("ERROR:"):
            test.errors.append(re.sub(r"^(ERROR: *)+", "", line))
        elif line.startswith("INFO:"):
            test.infos.append(line.removeprefix("INFO:").strip())
        elif test.name.startswith("Examples/") and not test.entries:
            execution.header |= framework.printed_settings(line)


def _lacks_unit(id: str, units: set[str]) -> bool:
    return bool(re.search("Wall clock|Time", id)) and not units <= _TIME_UNITS


def _rejection(id: str, units: set[str]) -> tuple[str, str]:
    if len(units - {""}) > 1:
        return (
            f"the figures of {id!r} mix units, which makes them meaningless, and were left out",
            "choose one scale in --instruments, or write a --json-file",
        )
    return f"the line of {id!r} is incomplete and was left out", ""


def _entry(id: str, unit: str, printed: dict[str, float], execution: _Execution) -> Entry:
    if printed.keys() == {"AVG"}:
        # Only a single sample is printed without further statistics.
        return Entry(id, unit, [printed["AVG"]])
    stated = {name: printed[key] for key, name in _STATISTICS.items() if key in printed}
    if "STDDEV" in printed:
        stated["stddev"] = printed["STDDEV"] / 100 * printed["AVG"]
    if is_per_iteration(id) and (count := framework.sample_count(execution.header)):
        # 17.09 and 17.10, which print no deviation, have no warm-up either.
        stated["count"] = count if "STDDEV" in printed else int(execution.header["Iterations"])
    return Entry(id, unit, stated=stated)
