"""The console reporter's tables, each under the heading of its test case and sections."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from benchbook.formats.catch2.results import Place, Result, run
from benchbook.readers import NUMBER, File, incomplete_result
from benchbook.records import Problem, Run
from benchbook.units import parse_unit

Lines = Sequence[tuple[int, str]]

_HEADER = re.compile(r"benchmark name +(?P<samples>samples) +iterations +(?P<third>\w+)")
_TIME = rf"({NUMBER}) (ns|us|ms|s|m)"
_FIRST_ROW = re.compile(rf"(?<=\s)(\d++) +\d++ +{_TIME}\s*$")
_TIMES_ROW = re.compile(rf"(?<!\S){_TIME} +{_TIME} +{_TIME}\s*$")
_PARTIAL_ROW = re.compile(r" +\d+(?: +\d+(?: +[\d.]+ ?\w?)?)? *")
_FAILED = re.compile(r"Benchmark failed \((.*)")
_ASSERTION = re.compile(r"[\d)]: FAILED:")
_VERSION = re.compile(r" is a Catch2? v(\S+) host application")
_RULE = re.compile(r"-{40,}\s*")
_DOTS = re.compile(r"\.{40,}\s*")


def recognises(file: File) -> bool:
    return file.has(f"^{_HEADER.pattern}")


def read(file: File) -> Iterator[Run | Problem]:
    results, failed = [], set()
    for place, lines in _sections(file.text.split("\n")):
        if any(_ASSERTION.search(line) for _, line in lines):
            failed.add(place)
        for item in _table(place, lines):
            if isinstance(item, Problem):
                yield item
            else:
                results.append(item)
    version = _VERSION.search(file.text)
    yield run(results, failed, version and version[1])


def _sections(lines: list[str]) -> Iterator[tuple[Place, Lines]]:
    """Yield the place and numbered lines of each section.

    A heading is two dashed rules with titles between, then a source location and a row of dots.
    """
    rules: list[int] = []
    place: Place = ()
    start = 0
    for index, line in enumerate(lines):
        if _RULE.fullmatch(line):
            rules.append(index)
        elif _DOTS.fullmatch(line) and len(rules) > 1:
            top, bottom = rules[-2:]
            yield place, list(enumerate(lines[start:top], start + 1))
            place = _titles(lines[top + 1 : bottom], width=len(line.rstrip()))
            start, rules = index + 1, []
    yield place, list(enumerate(lines[start:], start + 1))


def _titles(lines: list[str], width: int) -> Place:
    """Parse a heading's titles. A line is a continuation if its first word did not fit above."""
    titles: list[list[str]] = []
    for above, line in pairwise(["", *filter(None, map(str.rstrip, lines))]):
        if not titles or (line[0] == " " and len(f"{above} {line.split()[0]}") <= width):
            titles.append([])
        titles[-1].append(line.strip())
    return tuple(_unwrap(title, width) for title in titles)


def _table(place: Place, lines: Lines) -> Iterator[Result | Problem]:
    header: re.Match[str] | None = None
    name: list[str] = []
    interrupted = False
    for index, (number, line) in enumerate(lines):
        if not (header := _HEADER.match(line) or header):
            continue
        analysed = header["third"] != "mean"
        # Without analysis the column titles are right-aligned, and end 40 columns after the names.
        column = header.start("samples") if analysed else header.end() - 40
        cell, rest = line[:column], line[column:]
        if found := _FIRST_ROW.search(line) or _FAILED.search(line):
            parts = name if interrupted else [*name, cell[: found.start()]]
            below = [text for _, text in lines[index + 1 : index + 3]]
            result = _result(place, _unwrap(parts, column - 2), found, below, analysed)
            yield result or incomplete_result(number, "use --out to keep other output separate")
            name, interrupted = [], False
        elif _PARTIAL_ROW.fullmatch(rest):
            yield incomplete_result(number)
            name, interrupted = [], False
        elif interrupted:
            continue
        elif line is header.string or not cell.strip() or cell[column - 2 :].strip(" "):
            name = []
        else:
            # A benchmark's own output appears between its name and its figures.
            name.append(cell)
            interrupted = bool(rest[:1].strip())


def _result(
    place: Place, name: str, first: re.Match[str], below: list[str], analysed: bool
) -> Result | None:
    if first.re is _FAILED:
        return Result(place, name, error=first[1].rstrip().removesuffix(")")) if name else None
    count = float(first[1])
    if not analysed:
        return Result(place, name, {"mean": _seconds(first[2], first[3]), "count": count})
    # The first row's time is only an estimate of how long the benchmark will take.
    means, deviations = (_times(line) for line in [*below, "", ""][:2])
    if not (name and means):
        return None
    stated = dict(zip(("mean", "ci_low", "ci_high", "stddev"), means + deviations, strict=False))
    return Result(place, name, stated | {"count": count})


def _times(line: str) -> list[float]:
    cells = found.groups() if (found := _TIMES_ROW.search(line)) else ()
    return list(map(_seconds, cells[::2], cells[1::2]))


def _seconds(number: str, unit: str) -> float:
    return parse_unit("min" if unit == "m" else unit).to_base(float(number))


def _unwrap(lines: list[str], width: int) -> str:
    """Join wrapped lines. Catch2 wraps at a space, at punctuation, or by adding a hyphen."""
    *above, last = (line.strip() for line in lines)
    pieces = []
    for line in above:
        if len(line) == width and re.fullmatch(r"\w+-", line):
            pieces.append(line[:-1])
        else:
            pieces.append(line if re.search(r"(?:\S[-/\\.=*+&]|::)$", line) else f"{line} ")
    return "".join([*pieces, last]).strip()
