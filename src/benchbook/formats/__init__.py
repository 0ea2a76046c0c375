"""The readers, which parse a file's bytes into records and problems.

Each module here, and each one named by a `benchbook.formats` entry point, lists its readers in
`FORMATS`.
"""

import json
import pkgutil
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial
from importlib import import_module
from importlib.metadata import entry_points

from benchbook.errors import NotFoundError, ReadError
from benchbook.names import nearest
from benchbook.readers import File, Format
from benchbook.readers.documents import broken_json, whole_json
from benchbook.readers.screening import screened
from benchbook.records import Problem

_NOT_TEXT = re.compile("[\x01-\x08\x0e-\x1f\N{REPLACEMENT CHARACTER}]")


@cache
def known_formats() -> dict[str, Format]:
    """Return the built-in and the plug-in formats by name, in the order in which they are tried."""
    return {each.name: each for each in _in_order()}


def _in_order() -> Iterator[Format]:
    """Yield the formats. Importing them all is slow, so a module loads only when it is reached."""
    fallbacks = []
    for each in _listed():
        if each.fallback:
            fallbacks.append(each)
        else:
            yield each
    yield from fallbacks


def _listed() -> Iterator[Format]:
    """Yield the built-in formats or the plug-ins that replace them, then the other plug-ins."""
    plug_ins = {each.name: each for each in _load_plug_ins()[0]}
    for module in _modules():
        yield from (plug_ins.pop(each.name, each) for each in _formats_of(module))
    yield from plug_ins.values()


@cache
def _modules() -> list[str]:
    # Many tools write tables, so the reader of any table comes after theirs.
    return sorted((each.name for each in pkgutil.iter_modules(__path__)), key="table".__eq__)


@cache
def _formats_of(module: str) -> list[Format]:
    return list(map(_screened, import_module(f"{__name__}.{module}").FORMATS))


def _screened(format: Format) -> Format:
    former = format.former and partial(screened, format.former)
    return replace(format, read=partial(screened, format.read), former=former)


def broken_plug_ins() -> list[Problem]:
    """Return a warning for each plug-in that failed to load."""
    return _load_plug_ins()[1]


@cache
def _load_plug_ins() -> tuple[list[Format], list[Problem]]:
    formats: list[Format] = []
    warnings = []
    for entry in entry_points(group=__name__):
        try:
            # This raises for anything that is not a Format.
            formats += list(map(_screened, entry.load().FORMATS))
        except Exception as error:
            cause = f"the plug-in reader {entry.name!r} failed to load ({error!r}) and was skipped"
            package = entry.dist.name if entry.dist else entry.value
            warnings.append(Problem(cause, f"repair or uninstall {package}", file=entry.value))
    return formats, warnings


def format_named(name: str) -> Format:
    if name not in known_formats():
        names = nearest(name, known_formats()) or sorted(known_formats())
        advice = [f"use one of {', '.join(names)}", *(each.cause for each in broken_plug_ins())]
        raise NotFoundError(f"there is no format {name!r}; {'; '.join(advice)}")
    return known_formats()[name]


def recognise(file: File) -> Format | None:
    return next((format for format in _in_order() if format.recognises(file)), None)


def is_companion(file: File) -> bool:
    """True if a tool wrote this file beside its results, with none or with the same ones."""
    return any(format.accompanies(file) for format in known_formats().values())


def is_table(file: File) -> bool:
    """True for any header above a column of numbers, whatever they measure."""
    from benchbook.formats.table import has_numbers

    return has_numbers(file)


def damage(file: File) -> ReadError | None:
    """Return the error for an unrecognised file that is empty, binary or broken JSON, else None."""
    if not file.text.strip():
        return ReadError("the file is empty", "check that the benchmark ran")
    if len(_NOT_TEXT.findall(start := file.text[:1024])) > len(start) / 10:
        return ReadError("the file is binary", "give a tool's text output; unpack archives first")
    if file.name.endswith(".json") or file.begins_as_json:
        try:
            whole_json(file.text)
        except json.JSONDecodeError as error:
            return None if error.msg == "Extra data" else broken_json(error)
        except ReadError as error:
            return error
    return None
