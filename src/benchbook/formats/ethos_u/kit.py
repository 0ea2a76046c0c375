"""The `Profile for Inference:` blocks of the ML embedded evaluation kit, from release 21.03 on."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from benchbook.formats.ethos_u.events import PMU, event_counter, event_name
from benchbook.formats.ethos_u.reports import (
    APPLICATION,
    ARENA,
    COUNT,
    TOTAL,
    Reading,
    Report,
    overflowed,
)
from benchbook.readers import NUMBER, File, incomplete_result, numbered
from benchbook.records import Counter, Problem
from benchbook.units import parse_unit

_ACTIVE = Counter(PMU, "NPU_ACTIVE", "cycles")
# The kit computes this as TOTAL - ACTIVE, so it is not the NPU_IDLE event.
_IDLE = Counter(PMU, "NPU IDLE", "cycles")
_CPU_ACTIVE = Counter(APPLICATION, "CPU ACTIVE", "cycles")
_DURATION = Counter(APPLICATION, "DURATION", "s")
_SPELLINGS = {
    "NPU TOTAL": TOTAL,
    "NPU ACTIVE": _ACTIVE,
    "ACTIVE NPU": _ACTIVE,
    "NPU IDLE": _IDLE,
    "IDLE NPU": _IDLE,
    "CPU TOTAL": Counter(APPLICATION, "CPU TOTAL", "cycles"),
    "CPU ACTIVE": _CPU_ACTIVE,
    "ACTIVE CPU": _CPU_ACTIVE,
    "DURATION": _DURATION,
    "TIME IN": _DURATION,
    "TIME": _DURATION,
}

_NAME = rf"\b(?P<name>(?i:{'|'.join(_SPELLINGS)})|NPU [A-Z0-9]++_[A-Z0-9_]++)"
_UNIT = r"(?P<unit>cycles|beats|ms|milliseconds|microseconds)\b"
_FIGURE_PATTERNS = [
    re.compile(pattern)
    for pattern in (
        rf"{_NAME}:\s++(?P<mean>{COUNT}) {_UNIT}",
        rf"{_NAME} {_UNIT}(?: \(approx\))?:\s++(?P<mean>{COUNT})(?!\s*+/)",
        rf"{_NAME} {_UNIT}(?: \(approx\))?:\s++\d++ ?/ (?P<mean>{NUMBER})"
        rf" / (?P<min>\d++) / (?P<max>{COUNT})",
    )
]
_NPU_FIGURE = re.compile(
    r"NPU (?:ACTIVE|IDLE|TOTAL|total|\w{1,40}_BEAT_\w++)(?: cycles| beats)?:"
    r"|(?:Active|Idle) NPU cycles:"
)
_OTHER_FIGURE = re.compile(r"\b(?:[CN]PU [A-Z][A-Z0-9_]++|DURATION)[a-z ()]*+:\s++\d")
_HEADING = re.compile(r"Profile for (?P<region>[^:]{1,200}):\s*$")
_SAMPLES = re.compile(r"(?:Number of samples|\bSamples): (\d++)")
_OVERFLOW = re.compile(rf"[Oo]verflow detected for {_NAME}")
_ARENA = re.compile(rf"tensor arena\) size used: ({COUNT})")
_FILLER = re.compile(r"\W*+(?:INFO\W*+)?$|.*Total / Avg")


@dataclass(slots=True)
class _Block:
    region: str = "Inference"
    samples: float | None = None
    readings: dict[Counter, Reading] = field(default_factory=dict)
    invalid: set[Counter] = field(default_factory=set)


def recognises(file: File) -> bool:
    host_build = r"Profile for .{1,200}:\s*$", r"INFO - Duration(?: microseconds)?: \d"
    return file.has(rf"(?:{_NPU_FIGURE.pattern})[ \t]++\d") or file.has(*host_build)


def reports(lines: Sequence[str]) -> Iterator[Report | Problem]:
    blocks: list[_Block] = []
    yield from _scan(lines, blocks)
    arenas = {
        float(found[1]): number
        for number, line in enumerate(lines, 1)
        if (found := _ARENA.search(line))
    }
    # A block does not name its model, but each model reports its arena size.
    has_several_models = len(arenas) > 1
    if has_several_models:
        cause = f"the log covers {len(arenas)} models, so each profile became a separate scope"
        yield Problem(cause, "to compare repeats, give each model a log of its own")
    for position, (size, number) in enumerate(arenas.items(), 1):
        scope = (f"model {position}",) if has_several_models else ()
        yield Report(readings={(scope, ARENA): Reading(size, number)})
    for block, suffix in zip(blocks, numbered(block.region for block in blocks), strict=True):
        name = block.region + suffix if has_several_models else block.region
        scope = () if name == "Inference" and not has_several_models else (name,)
        valid = (each for each in block.readings.items() if each[0] not in block.invalid)
        yield Report(readings={(scope, counter): reading for counter, reading in valid})


def _scan(lines: Sequence[str], blocks: list[_Block]) -> Iterator[Problem]:
    """Append the log's blocks to `blocks`. An overflow warning applies to the next block."""
    invalid: set[Counter] = set()
    in_block = False
    for number, line in enumerate(lines, 1):
        if heading := _HEADING.search(line):
            blocks.append(_Block(heading["region"].strip(), invalid=invalid))
            invalid, in_block = set(), True
        elif overflow := _OVERFLOW.search(line):
            counter = _counter(overflow["name"])
            invalid |= {counter, _IDLE} if counter in (_ACTIVE, TOTAL) else {counter}
            yield overflowed(counter.name, number)
        elif in_block and (samples := _SAMPLES.search(line)):
            blocks[-1].samples = float(samples[1])
        elif (in_block or _NPU_FIGURE.search(line)) and (found := _figure(line)):
            counter = _counter(found["name"])
            # People leave out the heading when they paste a block.
            if not blocks or counter in blocks[-1].readings:
                blocks.append(_Block(invalid=invalid))
                invalid = set()
            blocks[-1].readings[counter] = _reading(found, number, blocks[-1].samples)
            in_block = True
        elif _NPU_FIGURE.search(line) or (in_block and _OTHER_FIGURE.search(line)):
            yield incomplete_result(number)
        elif not _FILLER.match(line):
            in_block = False


def _figure(line: str) -> re.Match[str] | None:
    return next(filter(None, (pattern.search(line) for pattern in _FIGURE_PATTERNS)), None)


def _counter(name: str) -> Counter:
    return _SPELLINGS.get(name.upper()) or event_counter(event_name(name.removeprefix("NPU ")))


def _reading(found: re.Match[str], line: int, samples: float | None) -> Reading:
    """Parse a figure, which the kit has already divided by the number of inferences."""
    unit = parse_unit(found["unit"])
    figures = {
        name: unit.to_base(float(text))
        for name, text in found.groupdict().items()
        if name in ("mean", "min", "max")
    }
    stated = figures | ({"count": samples} if samples else {}) if "min" in figures else {}
    return Reading(figures["mean"], line, stated)
