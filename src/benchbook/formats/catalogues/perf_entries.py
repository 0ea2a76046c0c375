"""One perf event or metric, from perf's source tree or from `perf list`."""

import re
from collections.abc import Iterator
from math import isfinite

from msgspec import Struct, field

from benchbook.definitions import CounterDefinition
from benchbook.errors import ReadError
from benchbook.formats.catalogues.entries import PMU, described, integer, worded_unit
from benchbook.readers.prose import code_span, escaped, paragraph

_CORE = ("", "cpu", "core", "default_core")
_SCALE = re.compile(r"(?:\d++\.?\d*+|\.\d++)(?:[eE][-+]?\d++)?")
_TERM = re.compile(r"\b(\w++)=(0[xX][0-9a-fA-F]++|[0-9]++)\b")
_REGISTERS = {0x1A6: "offcore_rsp", 0x1A7: "offcore_rsp", 0x3F6: "ldlat", 0x3F7: "frontend"}

Number = str | int


class Entry(Struct, frozen=True, rename="pascal"):
    event_name: str = ""
    event_alias: str = ""
    event_type: str = ""
    metric_name: str = ""
    metric_expr: str = ""
    metric_group: str = ""
    metric_threshold: str = ""
    scale_unit: str = ""
    unit: str = ""
    """The PMU's name, not a unit of measure."""
    topic: str = ""
    brief_description: str = ""
    public_description: str = ""
    deprecated: Number = ""
    errata: str = ""
    encoding: str = ""
    event_code: Number = ""
    eventid_code: Number = ""
    config_code: Number = ""
    u_mask: Number = ""
    counter_mask: Number = ""
    invert: Number = ""
    edge_detect: Number = ""
    any_thread: Number = ""
    port_mask: Number = ""
    fc_mask: Number = field(default="", name="FCMask")
    msr_index: Number = field(default="", name="MSRIndex")
    msr_value: Number = field(default="", name="MSRValue")

    @property
    def name(self) -> str:
        return self.metric_name or self.event_name

    @property
    def profiler(self) -> str:
        return PMU if self.unit in _CORE else self.unit


def definition(entry: Entry, library: str, device: str | None) -> CounterDefinition:
    description = "\n\n".join(filter(None, _paragraphs(entry))) or None
    if entry.metric_name:
        multiplier, unit = _scale(entry)
        groups = [name for name in entry.metric_group.split(";") if name not in ("", "Default")]
        return CounterDefinition(
            name=entry.name,
            profiler=entry.profiler,
            library=library,
            device=device,
            description=description,
            category=groups[0] if groups else None,
            formula=entry.metric_expr or None,
            multiplier=multiplier,
            unit=unit,
        )
    # Ignore an event's ScaleUnit, because perf applies it before printing a count.
    code, encoding = _code_and_encoding(entry)
    return CounterDefinition(
        name=entry.name,
        profiler=entry.profiler,
        library=library,
        device=device,
        description=description,
        category=entry.topic or entry.event_type or None,
        aliases=(entry.event_alias,) if entry.event_alias else None,
        code=code,
        encoding=encoding or None,
    )


def _paragraphs(entry: Entry) -> Iterator[str]:
    yield described(entry.brief_description, entry.public_description)
    if entry.metric_threshold:
        yield f"It deserves attention when {code_span(entry.metric_threshold)}."
    if entry.errata not in ("", "0", "null"):
        yield paragraph(escaped(f"Errata: {entry.errata}."))
    if entry.deprecated not in ("", "0", 0):
        yield "Deprecated."


def _scale(entry: Entry) -> tuple[float, str]:
    """Parse a ScaleUnit such as `100%` or `6.1e-5MiB` into a multiplier and base unit."""
    text = entry.scale_unit.strip()
    number = found[0] if (found := _SCALE.match(text)) else ""
    unit_text = text.removeprefix(number)
    # perf's kilobyte is 1024 bytes: it writes 9.765625e-4KB.
    unit = worded_unit("KiB" if unit_text == "KB" else unit_text)
    multiplier = unit.to_base(float(number or 1))
    if not (multiplier and isfinite(multiplier)):
        cause = f"the ScaleUnit of {entry.name!r} is {entry.scale_unit!r}, which is 0 or infinite"
        raise ReadError(cause, "correct that entry")
    return multiplier, unit.base


def _code_and_encoding(entry: Entry) -> tuple[int | None, str]:
    """Return the event's code and its other selecting terms, in `perf stat -e` syntax."""

    def first(text: Number) -> int:
        return integer(str(text).partition(",")[0] or 0, entry.name)

    register = first(entry.msr_index)
    stated = {
        "event": entry.event_code,
        "eventid": entry.eventid_code,
        "config": entry.config_code,
        "umask": entry.u_mask,
        "cmask": entry.counter_mask,
        "inv": entry.invert,
        "edge": entry.edge_detect,
        "any": entry.any_thread,
        "ch_mask": entry.port_mask,
        "fc_mask": entry.fc_mask,
        _REGISTERS.get(register, "config1"): entry.msr_value if register else "",
    } | dict(_TERM.findall(entry.encoding))
    terms = {term: first(text) for term, text in stated.items() if text != "" and term != "period"}
    # RISC-V's firmware events set bit 63, which a code cannot hold.
    selector = next((t for t in ("event", "eventid", "config") if terms.get(t, 2**63) < 2**63), "")
    code = terms.pop(selector, None)
    return code, ",".join(_format_term(term, value) for term, value in terms.items() if value)


def _format_term(term: str, value: int) -> str:
    return f"{term}={value}" if term in ("cmask", "inv", "edge", "any") else f"{term}={value:#04x}"
