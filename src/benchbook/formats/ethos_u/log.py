"""A whole log: its reports, from any application, and the NPU that it ran on."""

import re
from collections.abc import Iterator, Sequence

from benchbook.formats.ethos_u import kit, runners, slots
from benchbook.formats.ethos_u.events import DEVICES
from benchbook.formats.ethos_u.reports import Report, fold
from benchbook.readers import File, as_text, cut_figure
from benchbook.records import Labels, Measurement, Problem, Run

_KEYWORDS = ("NPU", "PMU", "ethosu_", "Profile for", "ycle counter", " cycles", "arena_used")
_SIMULATOR = r"telnetterminal\d: Listening|Ethos-U rev \w|Info: /OSCI/SystemC"
_PRODUCT = re.compile(r"Ethos-U (?:config\. product=|NPU 0x\w++: product )([0-2])\b")
_SIMULATED = re.compile(r"Creating (Ethos-U[568]5)")
_MACS = re.compile(r"(?:MACs/cc: ++|with config [HYZ])(\d++)")
# The line about the "Optimizer config" is what the model was compiled for, not what it ran on.
_LOG2_MACS = re.compile(r"(?:Ethos-U config.{0,60}macs_per_cc[=:] ?|macs_per_cc:)(\d\d?)\b")


def recognises(file: File) -> bool:
    # Most files have none of the keywords, which are much faster to search for than the patterns.
    has_keyword = any(word in file.text for word in _KEYWORDS)
    return has_keyword and (kit.recognises(file) or runners.recognises(file))


def read(file: File) -> Iterator[Run | Problem]:
    lines = file.text.split("\n")
    printed = [*kit.reports(lines), *runners.reports(lines)]
    reports = [item for item in printed if isinstance(item, Report)]
    yield from (item for item in printed if isinstance(item, Problem))
    device = _device(file)
    yield from slots.resolve(reports, file, device)
    yield from _warn_if_truncated(reports, lines)
    folded = list(fold(reports))
    yield from (item for item in folded if isinstance(item, Problem))
    measurements = tuple(item for item in folded if isinstance(item, Measurement))
    if not measurements:
        yield Problem("the log holds no counters", "build the application with profiling on")
    labels = Labels(
        # A simulator's figures must not continue a board's history.
        machine="simulator" if file.has(_SIMULATOR) else None,
        meta=as_text({"device": device, "macs_per_cycle": _macs_per_cycle(file.text)}),
    )
    yield Run(file.text, measurements, labels)


def _warn_if_truncated(reports: Sequence[Report], lines: Sequence[str]) -> Iterator[Problem]:
    """Warn if the log ends in a figure with no line break.

    The figure is kept, because pasted logs often lack the last line break.
    """
    numbers = (reading.line for report in reports for reading in report.readings.values())
    if lines[-1][-1:].isdigit() and len(lines) in numbers:
        yield cut_figure(len(lines))


def _device(file: File) -> str | None:
    if product := _PRODUCT.search(file.text):
        return DEVICES[int(product[1])]
    if simulated := _SIMULATED.search(file.text):
        return simulated[1]
    given = (file.hints.device or "").casefold()
    return next((device for device in DEVICES if device.casefold() == given), None)


def _macs_per_cycle(text: str) -> str | None:
    if plain := _MACS.search(text):
        return plain[1]
    exponent = _LOG2_MACS.search(text)
    return str(2 ** int(exponent[1])) if exponent else None
