"""The built-in definitions of profilers and counters, kept as one TOML file a library."""

import tomllib
from functools import cache
from importlib.resources import files

import msgspec

from benchbook.records import Counter, Definition, Profiler


class ProfilerDefinition(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    description: str = ""
    bases: tuple[str, ...] = ()
    counters: dict[str, Definition] = {}


class _Library(msgspec.Struct, forbid_unknown_fields=True):
    library: str
    profilers: dict[str, ProfilerDefinition]


@cache
def _builtin() -> dict[Profiler, ProfilerDefinition]:
    libraries = (
        msgspec.convert(tomllib.loads(file.read_text(encoding="utf-8")), _Library)
        for file in (files(__name__) / "builtin").iterdir()
    )
    return {
        Profiler(library.library, name): definition
        for library in libraries
        for name, definition in library.profilers.items()
    }


def profiler_definition(profiler: Profiler) -> ProfilerDefinition:
    return _builtin().get(profiler, ProfilerDefinition())


def counter_definition(counter: Counter) -> Definition:
    return profiler_definition(counter.profiler).counters.get(counter.name, Definition())
