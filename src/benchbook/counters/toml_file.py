"""Definitions as TOML: reading them, and writing stubs for people to fill in."""

import json
import re
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, TypeVar, get_args

import msgspec

from benchbook import limits
from benchbook.definitions import (
    BenchmarkDefinition,
    CategoryDefinition,
    CounterDefinition,
    CounterSetDefinition,
    Definition,
    DeviceDefinition,
    ProfilerDefinition,
)
from benchbook.errors import ReadError
from benchbook.names import suggest_key
from benchbook.readers.problems import too_deep, too_many_digits
from benchbook.results import CounterRow

D = TypeVar("D", bound=Definition)
Entry = tuple[str, ...]
"""The keys that lead to a table."""

_PLAIN: dict[str, type[Definition]] = {
    "benchmarks": BenchmarkDefinition,
    "categories": CategoryDefinition,
    "devices": DeviceDefinition,
    "counter_sets": CounterSetDefinition,
}
SECTIONS = ("profilers", "counters", *_PLAIN)

# tomllib's time and memory grow with the square of the parts of a dotted key.
_KEY_PART = r"""\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+"""
_DEEP_KEY = re.compile(rf"{_KEY_PART}(?:{_KEY_PART}){{{limits.NESTING - 1}}}")


def toml_document(text: str) -> dict[str, Any]:
    if _DEEP_KEY.search(text):
        raise too_deep()
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        line = re.search(r"at line (\d+)", str(error))
        raise ReadError(f"broken TOML: {error}", "mend it there", line and int(line[1])) from None
    except RecursionError:
        raise too_deep() from None
    except ValueError:
        raise too_many_digits() from None


def parse_definitions(text: str) -> tuple[Definition, ...]:
    document = toml_document(text)
    if unknown := sorted(document.keys() - {"library", *SECTIONS}):
        raise ReadError(
            f"unknown key {unknown[0]!r}", suggest_key(unknown[0], ("library", *SECTIONS))
        )
    return tuple(_definitions(document))


def _definitions(document: dict[str, Any]) -> Iterator[Definition]:
    library = {"library": document.get("library", "")}
    for entry, fields in _entries(document, ("profilers",)):
        counters = list(_entries(fields, (*entry, "counters")))
        profiler = _convert(ProfilerDefinition, entry, library | fields)
        yield profiler
        yield from _counters(counters, {"library": profiler.library, "profiler": profiler.name})
    yield from _counters(_entries(document, ("counters",)), library)
    for section, kind in _PLAIN.items():
        for entry, fields in _entries(document, (section,)):
            yield _convert(kind, entry, fields)


def _counters(
    entries: Iterable[tuple[Entry, dict[str, Any]]], owner: Mapping[str, Any]
) -> Iterator[CounterDefinition]:
    for entry, fields in entries:
        by_device = list(_entries(fields, (*entry, "devices")))
        counter = _convert(CounterDefinition, entry, {**owner, **fields})
        yield counter
        same = {"name": counter.name, "library": counter.library, "profiler": counter.profiler}
        for place, differences in by_device:
            yield _convert(CounterDefinition, place, same | {"device": place[-1]} | differences)


def _entries(parent: dict[str, Any], place: Entry) -> Iterator[tuple[Entry, dict[str, Any]]]:
    """Take a table of tables out of its parent."""
    tables = parent.pop(place[-1], {})
    if not isinstance(tables, dict) or not all(isinstance(t, dict) for t in tables.values()):
        remedy = f"begin each entry with [{_dotted((*place, 'NAME'))}]"
        raise ReadError(f"[{_dotted(place)}] must hold a table for each name", remedy)
    return (((*place, name), fields) for name, fields in tables.items())


def _convert(kind: type[D], entry: Entry, fields: Mapping[str, Any]) -> D:
    try:
        return msgspec.convert({"name": entry[-1], **fields}, kind)
    except msgspec.ValidationError as error:
        rule = str(error).replace(" - at `$.", " at `")
        raise ReadError(f"in [{_dotted(entry)}]: {rule}", _remedy(kind, rule)) from None


def _remedy(kind: type[msgspec.Struct], rule: str) -> str:
    types = {field.encode_name: field.type for field in msgspec.structs.fields(kind)}
    if unknown := re.search(r"unknown field `(.*?)`$", rule):
        return suggest_key(unknown[1], [name for name in types if name != "name"])
    if at := re.search(r"enum value .* at `(\w+)`$", rule):
        choices = (word for option in get_args(types.get(at[1])) for word in get_args(option))
        return f"use one of {', '.join(choices)}"
    return "correct that entry"


def quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False).replace("\x7f", "\\u007f")


def _dotted(entry: Entry) -> str:
    return ".".join(key if re.fullmatch(r"[A-Za-z0-9_-]+", key) else quoted(key) for key in entry)


def stubs(counters: Iterable[CounterRow]) -> str:
    """A definitions file with an entry to complete for each counter."""
    entries: dict[Entry, str] = {}
    for counter in counters:
        entry = ("profilers", counter.profiler, "counters") if counter.profiler else ("counters",)
        unit = "" if counter.dimension else '# unit = "cycles"\n'
        entries[*entry, counter.name] = (
            f'description = ""  # What is counted, and what a rise suggests.\n{unit}'
            '# better = "lower"\n'
        )
    return "\n".join(f"[{_dotted(entry)}]\n{body}" for entry, body in entries.items())
