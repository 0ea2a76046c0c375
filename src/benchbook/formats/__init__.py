"""The readers: bytes in, records and problems out.

A module here, or one named by a `benchbook.formats` entry point, lists its readers in `FORMATS`.
"""

import json
import pkgutil
import re
from dataclasses import replace
from functools import cache, partial
from importlib import import_module
from importlib.metadata import entry_points

from benchbook.errors import NotFoundError, ReadError
from benchbook.matching import nearest
from benchbook.reading import File, Format
from benchbook.reading.documents import broken_json, whole_json
from benchbook.reading.screening import screened

_NOT_TEXT = re.compile("[\x01-\x08\x0e-\x1f\N{REPLACEMENT CHARACTER}]")


@cache
def known_formats() -> dict[str, Format]:
    modules = [import_module(f"{__name__}.{info.name}") for info in pkgutil.iter_modules(__path__)]
    modules += [entry.load() for entry in entry_points(group=__name__)]
    listed = (format for module in modules for format in module.FORMATS)
    found = [replace(format, read=partial(screened, format.read)) for format in listed]
    return {format.name: format for format in sorted(found, key=lambda each: each.fallback)}


def format_named(name: str) -> Format:
    if name not in known_formats():
        names = nearest(name, known_formats()) or sorted(known_formats())
        raise NotFoundError(f"there is no format {name!r}; use one of {', '.join(names)}")
    return known_formats()[name]


def recognise(file: File) -> Format | None:
    return next((format for format in known_formats().values() if format.recognises(file)), None)


def is_companion(file: File) -> bool:
    return any(format.accompanies(file) for format in known_formats().values())


def damage(file: File) -> ReadError | None:
    """What is wrong with a file that no reader recognises, if it is damaged and not just alien."""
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
