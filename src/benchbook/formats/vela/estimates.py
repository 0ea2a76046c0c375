"""What the three reports share. All name a figure as the summary's column does."""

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
    """The measurement for a figure, which without `unit` is in that of the CSV files."""
    usual = (each for pattern, each in _UNITS.items() if fnmatchcase(name, pattern))
    unit = unit or next(usual, Unit(""))
    benchmark, counter = Benchmark(network, network), Counter(ESTIMATOR, name, unit.base)
    return measure(benchmark, counter, unit, figure=figure, scope=scope, details=details)


def target_labels(settings: Mapping[str, str]) -> Labels:
    """Each target is a machine of its own: estimates for another are no later result."""
    machine = "/".join(filter(None, map(settings.get, TARGET)))
    return Labels(machine=machine or None, meta=as_text(settings))


def nothing_on_the_npu(
    network: str, content: str, labels: Labels, kept: Iterable[Measurement] = ()
) -> Iterator[Run | Problem]:
    """Vela then prints zeros, which would pass for a speed-up."""
    cause = "no operator runs on the NPU, so there is no estimate"
    yield Problem(cause, "quantize the model; vela --show-cpu-operations lists what is left")
    skipped = Failure(Benchmark(network, network), cause, skipped=True)
    yield Run(content, tuple(kept), labels, (skipped,))


def decimal_mark_of(table: Table, file: File) -> DecimalMark:
    """Vela writes points. A spreadsheet that saves with semicolons may have made them commas."""
    cells = (cell for _, row in table.rows for cell in row)
    return file.hints.decimal or decimal_mark(cells, "comma" if table.delimiter == ";" else "point")
