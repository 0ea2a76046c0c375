"""The definitions that ship with benchbook: one TOML file a library, which its first line names."""

import tomllib
from functools import cache
from importlib.resources import files

from benchbook.counters.toml_file import parse_definitions
from benchbook.definitions import Definition


@cache
def _texts() -> dict[str, str]:
    folder = files("benchbook.counters") / "builtin"
    texts = (file.read_text(encoding="utf-8") for file in sorted(folder.iterdir(), key=str))
    return {tomllib.loads(text.partition("\n")[0])["library"]: text for text in texts}


def builtin_libraries() -> list[str]:
    return list(_texts())


@cache
def builtin_definitions(library: str) -> tuple[Definition, ...]:
    return parse_definitions(_texts().get(library, ""))
