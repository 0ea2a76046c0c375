"""The CSV form (`-x`), which has no header, no quoting and a separator of the user's choice."""

import re
from collections.abc import Iterator

from benchbook.formats.perf_stat.blocks import CPU, CPU_GROUP, Entry, Row, decimal, started
from benchbook.formats.perf_stat.events import MISSING, PMU_AFTER
from benchbook.readers import File, incomplete_result

# Every row has a running time in nanoseconds, and then a percentage.
_RUNNING = re.compile(r'([^\w\n."]{1,2})"?\d++"?\1"?(?:\d{1,3}[.,]\d\d\b|100"?\1)')
_NUMBER = r"\d++(?:[.,]\d++)?"
_TAIL = 100_000


def recognises(file: File) -> bool:
    # There is no marker to look for, so check only the end: perf prints after its command does.
    return _separator(file.text[-_TAIL:]) is not None


def entries(text: str) -> Iterator[Entry]:
    separator = _separator(text) or ","
    pattern = _row_pattern(separator)
    # Rows that hold only a metric have an empty count.
    row_start = re.compile(
        rf"(?:{_NUMBER}|{MISSING}|{CPU}|{CPU_GROUP}|summary){re.escape(separator)}"
    )
    only_metric = separator * 3
    for number, line in enumerate(text.replace('"', "").split("\n"), 1):
        if start := started(line):
            yield start
        elif found := pattern.match(line):
            yield _row(found)
        elif row_start.match(line.lstrip()) and only_metric not in line:
            yield incomplete_result(number)


def _separator(text: str) -> str | None:
    candidates = list(dict.fromkeys(_RUNNING.findall(text)))
    unquoted = text.replace('"', "") if candidates else ""
    return next((each for each in candidates[:8] if _row_pattern(each).search(unquoted)), None)


def _row_pattern(separator: str) -> re.Pattern[str]:
    """Return the regex for a row. Splitting would fail on decimal commas and on event terms."""
    gap = re.escape(separator) + ("" if separator.isspace() else " *+")
    char = rf"[^\s{re.escape(separator)}]"
    time = r"\d++\.\d++" if separator == "," else r"\d++[.,]\d++"
    return re.compile(
        rf"^ *+(?:(?:(?P<time>{time})|summary){gap})?"
        rf"(?:(?P<cpu>{CPU}){gap}|(?P<group>{CPU_GROUP}){gap}\d++{gap}"
        rf"|(?P<thread>.{{1,32}}?-\d++){gap})?"
        rf"(?P<count>{_NUMBER}|{MISSING}){gap}(?P<unit>[A-Za-z']*+){gap}"
        rf"(?P<event>[A-Za-z][\w.-]*+/[^/\s]++/{char}*+|[A-Za-z]{char}*+(?:{PMU_AFTER})?)"
        rf"{gap}(?:(?P<cgroup>(?!\d){char}*+){gap})?(?:(?P<error>{_NUMBER})%{gap})?"
        rf"\d++{gap}(?P<running>\d{{1,3}}(?:[.,]\d\d?)?)(?:{gap}|$)",
        re.MULTILINE,
    )


def _row(found: re.Match[str]) -> Row:
    return Row(
        event=found["event"],
        count=found["count"],
        unit=found["unit"],
        time=decimal(found["time"]) if found["time"] else None,
        place=found["cpu"] or found["group"] or "",
        thread=found["thread"] or "",
        cgroup=found["cgroup"] or "",
        running=decimal(found["running"]),
        error=decimal(found["error"]) if found["error"] else None,
    )
