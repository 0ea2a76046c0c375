"""What Vela prints: the table of layers if it was asked for, then a summary in rounded figures."""

import re
from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from benchbook.formats.vela.estimates import estimate, nothing_on_the_npu, target_labels
from benchbook.formats.vela.layers import (
    Layer,
    cpu_warning,
    measure_layers,
    missing_layers,
    unknown_titles,
)
from benchbook.readers import NUMBER, File, incomplete_row
from benchbook.records import Measurement, Problem, Run
from benchbook.units import parse_unit

_HEADING = re.compile(r"Network summary for (.+)")
_TABLE = re.compile(r"Performance for NPU |NNG Operator ")
_TITLE = re.compile(r"\S+(?: (?:Operator|Usage|Cycles|AC|Count|\(\w+\)))?", re.IGNORECASE)
_ROW = re.compile(r" \d++ (?:\d++\.|nan)")
_SETTINGS = {
    "accelerator_configuration": re.compile(r"Accelerator configuration (\S+)"),
    "system_config": re.compile(r"System configuration (\S+)"),
    "memory_mode": re.compile(r"Memory mode (\S+)"),
    "core_clock": re.compile(r"Accelerator clock (\d+ MHz)"),
}
_AREA = r"(?P<area>SRAM|DRAM|O(?:n|ff)-chip Flash)"
_FIGURE = rf"(?P<figure>{NUMBER})"
_FIGURES = [
    (re.compile(regex), name, parse_unit(unit) if unit else None)
    for regex, name, unit in (
        (rf"Total {_AREA} used {_FIGURE} KiB", "{area}_memory_used", ""),
        (rf"CPU operators = {_FIGURE} \(", "CPU operators", ""),
        (rf"NPU operators = {_FIGURE} \(", "NPU operators", ""),
        (rf"Original Weights Size {_FIGURE} KiB", "total_original_weights", "KiB"),
        (rf"NPU Encoded Weights Size {_FIGURE} KiB", "total_npu_encoded_weights", "KiB"),
        (rf"Neural network macs {_FIGURE} MACs", "nn_macs", ""),
        (rf"Network Tops/s {_FIGURE} Tops", "nn_tops", ""),
        (rf"NPU cycles {_FIGURE} cycles", "cycles_npu", ""),
        (rf"{_AREA} Access cycles {_FIGURE} cycles", "cycles_{area}_access", ""),
        (rf"Total cycles {_FIGURE} cycles", "cycles_total", ""),
        (rf"Batch Inference time {_FIGURE} ms", "inference_time", "ms"),
        (rf" ms, {_FIGURE} inferences/s", "inferences_per_second", ""),
    )
]
_MAX_TITLES = 50
_USE_CSV = "ingest Vela's CSV files instead"
_SKIP_IF_ZERO = ("inference_time", "inferences_per_second", "nn_tops")


@dataclass(slots=True)
class _Compilation:
    network: str = ""
    table: list[tuple[int, str]] = field(default_factory=list)
    """The numbered lines from the first table of layers to the summary."""
    settings: dict[str, str] = field(default_factory=dict)
    figures: dict[str, Measurement] = field(default_factory=dict)
    lines: list[str] = field(default_factory=list)


def recognises(file: File) -> bool:
    return file.has(_HEADING.pattern, r"Accelerator configuration\s+Ethos") or file.has(
        r"Performance for NPU ", r"NNG Operator +\w"
    )


def read(file: File) -> Iterator[Run | Problem]:
    compilations = [_Compilation()]
    for number, padded in enumerate(file.text.split("\n"), 1):
        line = " ".join(padded.split())
        heading = _HEADING.search(line)
        if compilations[-1].network and (heading or _TABLE.search(line)):
            compilations.append(_Compilation())
        current = compilations[-1]
        if heading:
            current.network = heading[1]
        elif current.network:
            _read_summary_line(line, current)
        elif current.table or _TABLE.search(line):
            current.table.append((number, line))
    for compilation in compilations:
        yield from _run(compilation)
    # Traffic is printed to 0.01 "MB", which is 10^6 bytes in some releases and 2^20 in others.
    if file.has("MB/batch"):
        cause = "these figures are rounded, and memory traffic is too coarse to keep"
        yield Problem(cause, _USE_CSV)


def _read_summary_line(line: str, compilation: _Compilation) -> None:
    for name, pattern in _SETTINGS.items():
        if found := pattern.search(line):
            compilation.settings[name] = found[1]
            compilation.lines.append(line)
    for pattern, template, unit in _FIGURES:
        if found := pattern.search(line):
            area = re.sub("[- ]", "_", found.groupdict().get("area", "").lower())
            name, figure = template.format(area=area), float(found["figure"])
            if figure or name not in _SKIP_IF_ZERO:
                for measurement in estimate(compilation.network, name, figure, unit):
                    compilation.figures[name] = measurement
            compilation.lines.append(line)


def _layers(
    table: Sequence[tuple[int, str]],
) -> Generator[Problem, None, list[tuple[str, Layer]]]:
    """Return (line, layer) for each row of the table of layers.

    Titles contain spaces, so an unknown one could shift the columns; such a table is skipped.
    """
    layers = []
    titles: list[str] = []
    for (number, line), (_, below) in pairwise([*table, (0, "")]):
        if "NNG Operator " in line:
            titles = _TITLE.findall(line)
            columns = len(below.split()) if below.startswith("--") else len(titles)
            if unknown_titles(titles) or not columns == len(titles) <= _MAX_TITLES:
                titles = []
        elif not _ROW.search(line):
            continue
        elif not titles:
            cause = "the titles of the table of layers are unknown, so its rows were left out"
            yield Problem(cause, _USE_CSV, table[0][0])
        elif layer := Layer.parse(titles, line.split(maxsplit=len(titles) - 1), "point"):
            layers.append((line, layer))
        else:
            yield incomplete_row(number)
    return layers


def _run(compilation: _Compilation) -> Iterator[Run | Problem]:
    network, figures = compilation.network, compilation.figures
    rows = yield from _layers(compilation.table)
    layers = [layer for _, layer in rows]
    content = "\n".join([network, *(row for row, _ in rows), *compilation.lines])
    labels = target_labels(compilation.settings)
    operators = {name: each for name, each in figures.items() if name.endswith(" operators")}
    if any(
        name in figures and not figures[name].value for name in ("NPU operators", "cycles_total")
    ):
        yield from nothing_on_the_npu(network, content, labels, operators.values())
        return
    # A report ends with the MACs, or else with the time that follows its cycles.
    last = "Inference time" if "cycles_npu" in figures else "network macs"
    if (layers or compilation.lines) and last not in content:
        yield Problem("the report is cut short", _USE_CSV)
    if on_cpu := operators.get("CPU operators"):
        yield from cpu_warning(int(on_cpu.value))
    yield from missing_layers(layers)
    yield Run(content, (*figures.values(), *measure_layers(network, layers)), labels)
