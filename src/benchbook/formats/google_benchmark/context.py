"""The context: the facts about a run that Google Benchmark prints before its results."""

import re
from collections.abc import Generator, Iterator, Mapping, Sequence
from dataclasses import dataclass

from benchbook.readers import as_text, stated_date
from benchbook.records import Labels, Problem

_COMMIT_KEYS = ("commit", "commit_hash", "git_commit", "git_hash", "git_sha")
_BRANCH_KEYS = ("branch", "git_branch")
# Older Windows builds print the C locale's date, which is month first.
_WINDOWS_DATE = re.compile(r"^(\d\d)/(\d\d)/(\d\d) ")
_DATE_LINE = re.compile(r"(?:\d{4}-\d\d-\d\d|\d\d/\d\d/\d\d)[T ]\d\d:\d\d:\d\d(?:Z|[-+][\d:]+)?")
_RUN_ON = re.compile(r"Run on \((?P<num_cpus>\d+) X (?P<mhz_per_cpu>[\d.]+) MHz")
_CACHE = re.compile(r"L\d+ (?:Data|Instruction|Unified) \d+")
_CUSTOM = re.compile(r"([\w.-]+): (.*)")


def labels(context: Mapping[str, object]) -> Generator[Problem, None, Labels]:
    meta = as_text({**context, "caches": _caches(context.get("caches"))})
    date = meta.pop("date", None)
    return Labels(
        date=(yield from stated_date(date and _WINDOWS_DATE.sub(r"20\3-\1-\2 ", date))),
        machine=meta.pop("host_name", None),
        commit=next((meta.pop(key) for key in _COMMIT_KEYS if key in meta), None),
        branch=next((meta.pop(key) for key in _BRANCH_KEYS if key in meta), None),
        meta=meta,
    )


def _caches(caches: object) -> object:
    match caches:
        case [*each]:
            return ", ".join(str(_caches(cache)) for cache in each)
        case {"level": level, "type": kind, "size": int(size)}:
            return f"L{level} {kind} {size // 1024} KiB"
    return caches


@dataclass(frozen=True, slots=True)
class Printed:
    """One execution in console or CSV output."""

    context: dict[str, object]
    lines: list[tuple[int, str]]
    """The numbered lines from the first table header on."""


def executions(text: str, header: re.Pattern[str]) -> Iterator[Printed]:
    """Split console or CSV output into executions, at the start of each new context."""
    before: list[str] = []
    lines: list[tuple[int, str]] = []
    for number, line in enumerate(text.split("\n"), 1):
        if lines and (_DATE_LINE.fullmatch(line.strip()) or _RUN_ON.search(line)):
            yield Printed(_printed_context(before), lines)
            before, lines = [], []
        if lines or header.search(line):
            lines.append((number, line))
        else:
            before.append(line.strip())
    if lines:
        yield Printed(_printed_context(before), lines)


def _printed_context(lines: Sequence[str]) -> dict[str, object]:
    context: dict[str, object] = {}
    caches = []
    for line in lines:
        if _DATE_LINE.fullmatch(line):
            context["date"] = line
        elif line.startswith("Running "):
            context["executable"] = line.removeprefix("Running ")
        elif cpus := _RUN_ON.match(line):
            context |= cpus.groupdict()
        elif _CACHE.match(line):
            caches.append(line.partition(" (")[0])
        elif line.startswith("Load Average: "):
            context["load_avg"] = f"[{line.removeprefix('Load Average: ')}]"
        elif "num_cpus" in context and (custom := _CUSTOM.fullmatch(line)):
            context[custom[1]] = custom[2]
    return context | {"caches": caches}
