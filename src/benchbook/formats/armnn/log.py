"""A program's log: timing lines and any embedded profiles. Each Arm NN runtime is one run."""

import re
from collections import defaultdict
from collections.abc import Generator, Iterator

from benchbook.errors import ReadError
from benchbook.formats.armnn import json_profile, tables
from benchbook.formats.armnn.events import LIBRARY, UNNAMED, Profile, read_profile
from benchbook.readers import NUMBER, File, as_text
from benchbook.records import Counter, Labels, Measurement, Problem, Profiler, Run, measure
from benchbook.units import parse_unit

_PROFILER = Profiler(LIBRARY, "Log timings")
_LABELS = (
    "Inference time",
    "Execution time",
    "Initialization time",
    "Network parsing time",
    "Optimization time",
    "Network loading time",
    "Shutdown time",
    "Parse nodes to ArmNN time",
    "Optimize ArmnnSubgraph time",
    "Load ArmnnSubgraph time",
    "Overall ArmnnSubgraph creation time",
    "Average time per test case",
    "Overall Inference time",
)
# Other labels end like ours, so a message must start its line or follow a log level, tag or
# timestamp.
_MESSAGE = r"(?:^|(?:Info|INFO|armnn) *+:|\d\])[ \t]*+"
_VERSION = re.compile(rf"{_MESSAGE}ArmNN v(\d[\d.]*+)[ \t]*+$", re.MULTILINE)
_TIMING = re.compile(rf"{_MESSAGE}({'|'.join(_LABELS)}):(?: *+({NUMBER}) *+ms\b)?", re.MULTILINE)
# The log prints the ABI version, which went up by one with each of these releases.
_ABIS = "20.05 20.08 20.11 21.02 21.05 21.08 21.11 22.02 22.05 22.08 22.11 23.02 23.08"
_RELEASES = {f"{abi}.0": release for abi, release in enumerate(_ABIS.split(), 21)}


def has_json(file: File) -> bool:
    return "ArmNN" in file.text and file.has(
        rf'{json_profile.OPENING.pattern}\s*+"(?:\w+_measurements|Graph"|Name")'
    )


def has_text(file: File) -> bool:
    has_timings = "ArmNN v" in file.text and file.has(_VERSION.pattern, _TIMING.pattern)
    return has_timings or file.has(tables.HEADER.pattern)


def read(file: File) -> Iterator[Run | Problem]:
    executions = list(_executions(file.text))
    for text, line in executions:
        try:
            yield from _read_execution(text, line)
        except ReadError as error:
            if len(executions) == 1:
                raise
            yield Problem(f"{error.cause}; this run was left out", error.remedy, error.line)


def _executions(text: str) -> Iterator[tuple[str, int]]:
    """Split the text at each runtime's version line, and yield (text, first line number)."""
    starts = [version.start() for version in _VERSION.finditer(text)][1:]
    line = 1
    for start, end in zip([0, *starts], [*starts, None], strict=True):
        yield text[start:end], line
        line += text.count("\n", start, end)


def _read_execution(text: str, line: int) -> Iterator[Run | Problem]:
    profiles = yield from _latest_profiles(text, line)
    timings = yield from _timings(text, line)
    measurements: list[Measurement] = []
    for number, profile in enumerate(profiles, 1):
        for item in read_profile(profile, (f"network {number}",) if number > 1 else ()):
            if isinstance(item, Problem):
                yield item
            else:
                measurements.append(item)
    for label, figures in timings.items():
        counter = Counter(_PROFILER, label, "s")
        measurements += measure(UNNAMED, counter, parse_unit("ms"), samples=map(float, figures))
    content = [profile.text for profile in profiles]
    content += [f"{label}: {' '.join(figures)}" for label, figures in timings.items()]
    yield Run("\n".join(content), tuple(measurements), Labels(meta=_meta(text)))


def _latest_profiles(text: str, line: int) -> Generator[Problem, None, list[Profile]]:
    """Return each network's last profile, which includes everything in its earlier ones.

    JSON wins over tables of the same events, because only JSON has the kernels.
    """
    by_network: dict[float | None, Profile] = {}
    for item in (*tables.profiles(text, line), *json_profile.profiles(text, line)):
        if isinstance(item, Problem):
            yield item
        elif item.roots:
            by_network[item.network] = item
    if len(by_network) > 1:
        yield Problem(
            f"the log has profiles of {len(by_network)} networks, "
            "so those after the first are the scopes 'network 2' and so on",
            "to make them benchmarks, give each a file of its own",
        )
    return list(by_network.values())


def _timings(text: str, first_line: int) -> Generator[Problem, None, dict[str, list[str]]]:
    figures = defaultdict(list)
    for number, line in enumerate(text.split("\n"), first_line):
        if "time" not in line or not (timing := _TIMING.search(line)):
            continue
        if timing[2]:
            figures[timing[1]].append(timing[2])
        else:
            yield Problem(f"this {timing[1]!r} is not a time in ms, and was left out", line=number)
    return figures


def _meta(text: str) -> dict[str, str]:
    version = found[1] if (found := _VERSION.search(text)) else ""
    dated = re.fullmatch(r"20(\d\d)(\d\d)\d\d", version)
    release = f"{dated[1]}.{dated[2]}" if dated else _RELEASES.get(version.rpartition(".")[0])
    return as_text({"Arm NN version": version, "Arm NN release": release})
