"""The definitions that ship with benchbook: one TOML file per library, named on its first line."""

import tomllib
from functools import cache
from importlib.resources import files

from benchbook.counters.toml_file import parse_definitions
from benchbook.definitions import Definition


@cache
def _toml_by_library() -> dict[str, str]:
    folder = files("benchbook.counters") / "builtin"
    texts = (file.read_text(encoding="utf-8") for file in sorted(folder.iterdir(), key=str))
    return {tomllib.loads(text.partition("\n")[0])["library"]: text for text in texts}


def builtin_libraries() -> list[str]:
    return list(_toml_by_library())


@cache
def builtin_definitions(library: str) -> tuple[Definition, ...]:
    return parse_definitions(_toml_by_library().get(library, ""))
