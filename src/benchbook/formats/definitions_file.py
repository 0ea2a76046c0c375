"""The user's definitions of profilers, counters and benchmarks, as TOML."""

from collections.abc import Iterator

from benchbook.counters.formulas import FormulaError, parse
from benchbook.counters.toml_file import SECTIONS, parse_definitions
from benchbook.definitions import CounterDefinition
from benchbook.readers import File, Format, Item
from benchbook.records import Problem

# Also match singular section names: a likely typo that deserves a better error than "unknown
# format".
_SECTION = "|".join([*SECTIONS, "category", *(name.removesuffix("s") for name in SECTIONS)])


def recognises(file: File) -> bool:
    table = rf"^[ \t]*\[\[?(?:{_SECTION})(?:\.[^\n]*)?\][ \t]*(?:#.*)?$"
    is_empty_toml = file.name.endswith(".toml") and not file.has(r"^[ \t]*+[^#\n]")
    return is_empty_toml or file.has(table, r"^[\w.\"' \t-]++=")


def read(file: File) -> Iterator[Item]:
    for definition in parse_definitions(file.text):
        yield definition
        if isinstance(definition, CounterDefinition) and definition.formula:
            try:
                parse(definition.formula)
            except FormulaError as error:
                cause = f"the formula of {definition.name!r} is shown but not computed: {error}"
                yield Problem(cause, "put a name with spaces or signs in `backticks`")


FORMATS = (Format("definitions", recognises, read, origin="user"),)
