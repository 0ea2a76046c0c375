"""Helpers shared by all catalogues, for descriptions, codes and units."""

import re

from benchbook.definitions import ProfilerDefinition
from benchbook.errors import ReadError
from benchbook.readers.prose import as_markdown
from benchbook.units import Unit, parse_unit

PMU = "PMU"

_INTEGER = re.compile(r"0[xX]([0-9a-fA-F]{1,16})|([0-9]{1,19})")


def pmu(library: str, source: str) -> ProfilerDefinition:
    """Return the profiler under which a catalogue lists a CPU's events and metrics."""
    description = (
        "A CPU's performance monitoring unit, which counts hardware events. "
        f"Its counters here are those that {source}."
    )
    return ProfilerDefinition(name=PMU, library=library, description=description)


def described(brief: str, full: str = "") -> str:
    """Join a summary and a full description as Markdown, without repeating the summary."""
    brief, full = as_markdown(brief), as_markdown(full)
    if full.casefold().startswith(brief.casefold().removesuffix(".")):
        brief, full = full, ""
    stop = "." if brief and not brief.endswith((".", "!", "?")) else ""
    return f"{brief}{stop}\n\n{full}".strip()


def integer(text: str | int, entry: str) -> int:
    """Parse a decimal or hexadecimal integer."""
    if not (digits := _INTEGER.fullmatch(str(text).strip())):
        cause = f"in {entry!r}, {text!r} is not a decimal or hexadecimal number"
        raise ReadError(cause, "correct that entry")
    return int(digits[1], 16) if digits[1] else int(digits[2])


def event_code(text: str | int, entry: str) -> int:
    if (code := integer(text, entry)) >= 2**63:
        raise ReadError(f"the code of {entry!r} does not fit 63 bits", "correct that entry")
    return code


def worded_unit(text: str) -> Unit:
    """Parse a free-form unit such as `percent of slots`, `bytes/second` or `MPKI`."""
    return Unit("%") if text.strip().casefold().startswith(("percent", "%")) else parse_unit(text)
