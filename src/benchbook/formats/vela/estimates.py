"""Helpers shared by the three reports. All use the summary CSV's column names for counters."""

from collections.abc import Iterable, Iterator, Mapping
from fnmatch import fnmatchcase

from benchbook.readers import File, Table, as_text, decimal_mark
from benchbook.readers.numbers import DecimalMark
from benchbook.records import (
    Benchmark,
    Counter,
    Failure,
    Labels,
    Measurement,
    Problem,
    Profiler,
    Run,
    Scope,
    measure,
)
from benchbook.units import Unit, parse_unit

ESTIMATOR = Profiler("Vela", "PerformanceEstimator")
TARGET = ("accelerator_configuration", "system_config", "memory_mode")

# The CSV files state no unit.
_UNITS = {
    "cycles_*": Unit("cycles"),
    "*_memory_used": parse_unit("KiB"),
    "*_bytes": Unit("B"),
    "total_*_weights": Unit("B"),
    "inference_time": Unit("s"),
    "inferences_per_second": Unit("inferences/s"),
    "nn_macs": Unit("MACs"),
    "nn_tops": Unit("ops/s", 1e12),
    "Staging Usage": Unit("B"),
    "*%*": Unit("%"),
}


def estimate(
    network: str,
    name: str,
    figure: float | None,
    unit: Unit | None = None,
    scope: Scope = (),
    details: Mapping[str, str] | None = None,
) -> list[Measurement]:
    """Return the measurement for a figure. `unit` defaults to the one the CSV files use."""
    usual = (each for pattern, each in _UNITS.items() if fnmatchcase(name, pattern))
    unit = unit or next(usual, Unit(""))
    benchmark, counter = Benchmark(network, network), Counter(ESTIMATOR, name, unit.base)
    return measure(benchmark, counter, unit, figure=figure, scope=scope, details=details)


def target_labels(settings: Mapping[str, str]) -> Labels:
    """Return labels with the target as the machine, so that targets are not compared over time."""
    machine = "/".join(filter(None, map(settings.get, TARGET)))
    return Labels(machine=machine or None, meta=as_text(settings))


def nothing_on_the_npu(
    network: str, content: str, labels: Labels, kept: Iterable[Measurement] = ()
) -> Iterator[Run | Problem]:
    """Yield a warning and a skipped run. Vela prints zeros, which would look like a speed-up."""
    cause = "no operator runs on the NPU, so there is no estimate"
    yield Problem(cause, "quantize the model; vela --show-cpu-operations lists the CPU operators")
    skipped = Failure(Benchmark(network, network), cause, skipped=True)
    yield Run(content, tuple(kept), labels, (skipped,))


def decimal_mark_of(table: Table, file: File) -> DecimalMark:
    """Return the decimal mark: a point, unless a spreadsheet re-saved the file with semicolons."""
    cells = (cell for _, row in table.rows for cell in row)
    return file.hints.decimal or decimal_mark(cells, "comma" if table.delimiter == ";" else "point")
