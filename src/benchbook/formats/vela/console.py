"""What Vela prints: the table of layers if it was asked for, then a summary in rounded figures."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from benchbook.formats.vela.estimates import estimate, incomplete, nothing_on_the_npu, target_labels
from benchbook.formats.vela.layers import FIRST_TITLES, Layer, cpu_warning, measure_layers
from benchbook.reading import NUMBER, File
from benchbook.records import Measurement, Problem, Run
from benchbook.units import parse_unit

_HEADING = re.compile(r"Network summary for (.+)")
_TABLE = re.compile(rf"(?:{FIRST_TITLES[0]}) {FIRST_TITLES[1]} .*")
_TITLE = re.compile(r"\S+(?: (?:Operator|Usage|Cycles|AC|Count|\(\w+\)))?")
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
    (re.compile(shape), name, parse_unit(unit) if unit else None)
    for shape, name, unit in (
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
_ROUNDED_TO_NOTHING = ("inference_time", "inferences_per_second", "nn_tops")


@dataclass(slots=True)
class _Compilation:
    network: str = ""
    layers: list[Layer] = field(default_factory=list)
    settings: dict[str, str] = field(default_factory=dict)
    figures: dict[str, Measurement] = field(default_factory=dict)
    lines: list[str] = field(default_factory=list)


def recognises(file: File) -> bool:
    return file.has(_HEADING.pattern, r"Accelerator configuration\s+Ethos") or file.has(
        r"Performance for NPU ", r"NNG Operator +(?:Target|SRAM Usage)"
    )


def read(file: File) -> Iterator[Run | Problem]:
    compilations = [_Compilation()]
    titles: list[str] = []
    for number, padded in enumerate(file.text.split("\n"), 1):
        line = " ".join(padded.split())
        table, heading = _TABLE.search(line), _HEADING.search(line)
        if (table or heading) and compilations[-1].network:
            compilations.append(_Compilation())
        current = compilations[-1]
        if table:
            titles = _TITLE.findall(table[0])
        elif heading:
            current.network, titles = heading[1], []
        elif current.network:
            _read_summary_line(line, current)
        elif titles and _ROW.search(line):
            if layer := Layer.parse(titles, line.split(maxsplit=len(titles) - 1), "point"):
                current.layers.append(layer)
                current.lines.append(line)
            else:
                yield incomplete(number)
    for compilation in compilations:
        yield from _run(compilation)
    # Traffic comes in hundredths of an "MB": 10^6 bytes in some releases, and 2^20 in others.
    if file.has("MB/batch"):
        cause = "these figures are rounded, and memory traffic is too coarse to keep"
        yield Problem(cause, "ingest Vela's CSV files instead")


def _read_summary_line(line: str, compilation: _Compilation) -> None:
    for name, pattern in _SETTINGS.items():
        if found := pattern.search(line):
            compilation.settings[name] = found[1]
            compilation.lines.append(line)
    for pattern, template, unit in _FIGURES:
        if found := pattern.search(line):
            area = re.sub("[- ]", "_", found.groupdict().get("area", "").lower())
            name, figure = template.format(area=area), float(found["figure"])
            if figure or name not in _ROUNDED_TO_NOTHING:
                for measurement in estimate(compilation.network, name, figure, unit):
                    compilation.figures[name] = measurement
            compilation.lines.append(line)


def _run(compilation: _Compilation) -> Iterator[Run | Problem]:
    network, figures = compilation.network, compilation.figures
    content, labels = "\n".join([network, *compilation.lines]), target_labels(compilation.settings)
    operators = {name: each for name, each in figures.items() if name.endswith(" operators")}
    if any(
        name in figures and not figures[name].value for name in ("NPU operators", "cycles_total")
    ):
        yield from nothing_on_the_npu(network, content, labels, operators.values())
        return
    if compilation.lines and "nn_macs" not in figures:
        yield Problem("the report is cut short", "ingest Vela's CSV files instead")
    if on_cpu := operators.get("CPU operators"):
        yield from cpu_warning(int(on_cpu.value))
    yield Run(content, (*figures.values(), *measure_layers(network, compilation.layers)), labels)
