"""Parse TOML definition files, and write stubs for users to fill in."""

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

_SIMPLE_SECTIONS: dict[str, type[Definition]] = {
    "benchmarks": BenchmarkDefinition,
    "categories": CategoryDefinition,
    "devices": DeviceDefinition,
    "counter_sets": CounterSetDefinition,
}
SECTIONS = ("profilers", "counters", *_SIMPLE_SECTIONS)

# tomllib's time and memory grow with the square of the parts of a dotted key.
_KEY_PART = r"""\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+"""
_DEEP_KEY = re.compile(rf"{_KEY_PART}(?:{_KEY_PART}){{{limits.NESTING - 1}}}")


def toml_document(text: str) -> dict[str, Any]:
    """Parse TOML. Raise `ReadError` if it is broken or exceeds the limits."""
    if _DEEP_KEY.search(text):
        raise too_deep()
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        line = re.search(r"at line (\d+)", str(error))
        raise ReadError(f"broken TOML: {error}", "fix that line", line and int(line[1])) from None
    except RecursionError:
        raise too_deep() from None
    except ValueError:
        raise too_many_digits() from None


def parse_definitions(text: str) -> tuple[Definition, ...]:
    """Return the definitions in a TOML definitions file."""
    document = toml_document(text)
    if unknown := sorted(document.keys() - {"library", *SECTIONS}):
        raise ReadError(
            f"unknown key {unknown[0]!r}", suggest_key(unknown[0], ("library", *SECTIONS))
        )
    return tuple(_definitions(document))


def _definitions(document: dict[str, Any]) -> Iterator[Definition]:
    library = {"library": document.get("library", "")}
    for entry, fields in _pop_tables(document, ("profilers",)):
        counters = list(_pop_tables(fields, (*entry, "counters")))
        profiler = _convert(ProfilerDefinition, entry, library | fields)
        yield profiler
        yield from _counters(counters, {"library": profiler.library, "profiler": profiler.name})
    yield from _counters(_pop_tables(document, ("counters",)), library)
    for section, kind in _SIMPLE_SECTIONS.items():
        for entry, fields in _pop_tables(document, (section,)):
            yield _convert(kind, entry, fields)


def _counters(
    entries: Iterable[tuple[Entry, dict[str, Any]]], owner: Mapping[str, Any]
) -> Iterator[CounterDefinition]:
    """Yield each counter's definition, followed by its per-device overrides."""
    for entry, fields in entries:
        by_device = list(_pop_tables(fields, (*entry, "devices")))
        counter = _convert(CounterDefinition, entry, {**owner, **fields})
        yield counter
        identity = {"name": counter.name, "library": counter.library, "profiler": counter.profiler}
        for device_entry, overrides in by_device:
            yield _convert(
                CounterDefinition, device_entry, identity | {"device": device_entry[-1]} | overrides
            )


def _pop_tables(parent: dict[str, Any], place: Entry) -> Iterator[tuple[Entry, dict[str, Any]]]:
    """Remove a table of tables from `parent`, and return each subtable with its key path."""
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
    """Return advice for a msgspec validation message."""
    types = {field.encode_name: field.type for field in msgspec.structs.fields(kind)}
    if unknown := re.search(r"unknown field `(.*?)`$", rule):
        return suggest_key(unknown[1], [name for name in types if name != "name"])
    if at := re.search(r"enum value .* at `(\w+)`$", rule):
        choices = (word for option in get_args(types.get(at[1])) for word in get_args(option))
        return f"use one of {', '.join(choices)}"
    return "correct that entry"


def quoted(text: str) -> str:
    """Return the text as a TOML string literal."""
    return json.dumps(text, ensure_ascii=False).replace("\x7f", "\\u007f")


def _dotted(entry: Entry) -> str:
    return ".".join(key if re.fullmatch(r"[A-Za-z0-9_-]+", key) else quoted(key) for key in entry)


def stubs(counters: Iterable[CounterRow]) -> str:
    """Return a definitions file with an entry to fill in for each counter."""
    entries: dict[Entry, str] = {}
    for counter in counters:
        entry = ("profilers", counter.profiler, "counters") if counter.profiler else ("counters",)
        unit = "" if counter.dimension else '# unit = "cycles"\n'
        entries[*entry, counter.name] = (
            f'description = ""  # What is counted, and what a rise suggests.\n{unit}'
            '# better = "lower"\n'
        )
    return "\n".join(f"[{_dotted(entry)}]\n{body}" for entry, body in entries.items())
