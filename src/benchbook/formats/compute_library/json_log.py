"""`--log-format=json` and `--json-file`. Nothing is escaped, so the JSON is often invalid."""

import json
import re
from collections.abc import Generator, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any

from msgspec import Struct

from benchbook.errors import ReadError
from benchbook.formats.compute_library import framework
from benchbook.formats.compute_library.instruments import Entry, is_per_iteration
from benchbook.readers import File, as_text, shaped
from benchbook.readers.decoding import JSON_OBJECT
from benchbook.readers.documents import Decoder
from benchbook.records import Problem, Run
from benchbook.units import parse_unit

Tests = list[tuple[str, Any]]

_FIRST_ENTRY = re.compile(r'\{"(?:Version|Seed|Iterations)" : "')
_TESTS = re.compile(r'"(?:list_)?tests"\s*:\s*\{')
_HEADER_ENTRY = re.compile(r'"([\w ]+)" : "(?:(.*?)"(?=,\s*+(?:"[\w ]+" : |$))|.*)', re.DOTALL)
_TEST = re.compile(r'\s*,?"(?P<name>[^\n]*?)" : \{(?P<empty>\})?')
_MESSAGES = re.compile(
    r'(?P<printed>(?>.*?(?="errors" : \[)))"errors" : \[(?P<errors>(?>.*?(?=\], "expected_)))'
    r'\], "expected_errors" : \[(?>.*?\], "infos" : \[)(?P<infos>.*?)\](?=,"(?:lay|mea)|\}|\n|\Z)',
    re.DOTALL,
)
_MEMBER = re.compile(r',"(layer_data|measurements)" : ')


class _Figures(Struct):
    raw: list[float | list[str]]
    unit: str = ""
    avg: float | None = None
    min: float | None = None
    max: float | None = None


class _Test(Struct):
    errors: list[str] = []
    infos: list[str] = []
    layer_data: dict[str, dict[str, str]] = {}
    measurements: dict[str, _Figures] = {}


class _Object(dict[str, Any]):
    """A JSON object that keeps repeated keys, because test names need not be unique."""

    def __init__(self, pairs: Tests) -> None:
        super().__init__(pairs)
        self.pairs = pairs


_DECODER = Decoder(object_pairs_hook=_Object, strict=False)


def recognises(file: File) -> bool:
    return file.has(_TESTS.pattern, r'"(?:expected_errors|Iterations|measurements)"\s*:\s*[\["{]')


def read(file: File) -> Iterator[Run | Problem]:
    """Yield a run per log. Logs are split first, so a killed one cannot swallow the next."""
    starts = [header.start() for header in _FIRST_ENTRY.finditer(file.text)]
    line = 1
    for start, end in pairwise([0, *starts, len(file.text)]):
        text = file.text[start:end]
        yield from _read_logs(text, line)
        line += text.count("\n")


def _read_logs(text: str, line: int) -> Iterator[Run | Problem]:
    """Parse each log in the text.

    Each is cut before the next log's tests, so a broken log is scanned only to its own end.
    """
    start = 0
    for _, following in pairwise([*_TESTS.finditer(text), None]):
        end = start + (yield from _read_log(text[start : following and following.start()], line))
        start, line = end, line + text.count("\n", start, end)


def _read_log(text: str, first_line: int) -> Generator[Run | Problem, None, int]:
    """Yield one log's run and problems, and return the offset at which the log ends."""
    end, tests_at = 0, _TESTS.search(text)
    while tests_at and end <= tests_at.start() and (opening := JSON_OBJECT.search(text, end)):
        if tests_at[0].startswith('"list_tests'):
            raise ReadError("this is a list of tests", "run them without --list-tests")
        try:
            log, end = _DECODER.raw_decode(text, opening.start())
            tests = log.pop("tests").pairs if isinstance(log.get("tests"), _Object) else []
            header = as_text(log)
        except json.JSONDecodeError:
            header = _salvage_header(text[opening.start() : tests_at.start()])
            tests, end, is_complete = _salvage(text, tests_at.end(), header)
            if not is_complete:
                yield _truncation_warning(tests, first_line + text.count("\n", 0, end))
        count = framework.sample_count(header)
        parsed = [_test(name, body, count) for name, body in tests]
        yield from framework.read_tests(text[opening.start() : end], header, parsed)
    return max(end, tests_at.end() if tests_at else 0)


def _salvage_header(text: str) -> dict[str, str]:
    """Parse the header of invalid JSON.

    An unterminated value consumes the rest of the text, so the text is searched only once.
    """
    return {entry[1]: entry[2] for entry in _HEADER_ENTRY.finditer(text) if entry[2] is not None}


def _salvage(text: str, at: int, header: dict[str, str]) -> tuple[Tests, int, bool]:
    """Parse the tests of invalid JSON by following the writer's fixed layout.

    Return the tests, the offset reached, and whether that is the end of the log.
    """
    tests: Tests = []
    while test := _TEST.match(text, at):
        at = test.end()
        if test["empty"]:
            continue
        if not (messages := _MESSAGES.match(text, at)):
            break
        header |= framework.printed_settings(messages["printed"])
        body = {key: _split_messages(messages[key]) for key in ("errors", "infos")}
        tests.append((test["name"], body))
        at = messages.end()
        try:
            while member := _MEMBER.match(text, at):
                body[member[1]], at = _DECODER.raw_decode(text, member.end())
        except json.JSONDecodeError:
            break
        if not text.startswith("}", at):
            break
        at += 1
    else:
        return tests, at, text[at : at + 80].lstrip().startswith("}")
    return tests, at, False


def _truncation_warning(tests: Tests, line: int) -> Problem:
    if not any("measurements" in body or body["errors"] for _, body in tests):
        return Problem("broken JSON: the log breaks off before any result", "run it again", line)
    cause = f"the log breaks off in or after {tests[-1][0]!r}; the results up to there were kept"
    return Problem(cause, line=line)


def _split_messages(inside: str) -> list[str]:
    return inside[1:-1].split('","') if inside else []


def _test(name: str, body: object, count: int | None) -> framework.Test:
    test = shaped(body, _Test, f"the test {name!r}")
    entries = [
        Entry(
            id,
            figures.unit,
            _first_scale(_samples(figures), count if is_per_iteration(id) else 1, figures.unit),
            _stated({"mean": figures.avg, "min": figures.min, "max": figures.max}),
        )
        for id, figures in test.measurements.items()
    ]
    errors, infos = (
        [message.removesuffix("; ").removeprefix("ERROR: ") for message in messages]
        for messages in (test.errors, test.infos)
    )
    return framework.Test(name, entries, errors, infos, test.layer_data)


def _stated(figures: Mapping[str, float | None]) -> dict[str, float]:
    return {name: figure for name, figure in figures.items() if figure is not None}


def _samples(figures: _Figures) -> list[float]:
    return [x if isinstance(x, float) else _event_time(x, figures.unit) for x in figures.raw]


def _event_time(event: Sequence[str], spelling: str) -> float:
    """Return the duration of an OpenCL sample from 17.12 or 18.01: a list of timestamps in ns."""
    timestamps, unit = dict(pairwise(event)), parse_unit(spelling)
    try:
        return (int(timestamps["end"]) - int(timestamps["start"])) / 1e9 * unit.over / unit.times
    except (KeyError, ValueError):
        raise ReadError(f"the sample {event} has no start and end", "correct it") from None


def _first_scale(samples: list[float], count: int | None, unit: str) -> list[float]:
    """Undo the interleaving of us, ms and s by `--instruments=all`.

    Only the first scale is kept, because the list's unit refers to it.
    """
    if not count or len(samples) % count or not 2 <= (scales := len(samples) // count) <= 4:
        return samples
    # A count has no scale, and is simply repeated.
    interleaved = all(
        finer >= 100 * coarser or (finer == coarser and not unit)
        for finer, coarser in zip(samples[::scales], samples[1::scales], strict=True)
    )
    return samples[::scales] if interleaved else samples
