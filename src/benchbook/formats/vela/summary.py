"""`<network>_summary_<system>.csv`: a row of settings and of estimates for the whole network."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import isclose

from benchbook.formats.vela.estimates import (
    TARGET,
    decimal_mark_of,
    estimate,
    nothing_on_the_npu,
    target_labels,
)
from benchbook.readers import File, header_pattern, incomplete_row, parse_number, table_at
from benchbook.records import Labels, Problem, Run

_HEADER = header_pattern("experiment", "network", "accelerator_configuration")
_SETTINGS = (*TARGET, "core_clock", "_size", "_bandwidth", "_storage_area")
"""The suffixes of the columns that are settings."""
_NO_FIGURES = ("experiment", "network", "passes_before_fusing", "passes_after_fusing")


@dataclass(frozen=True, slots=True)
class Summary:
    network: str
    labels: Labels
    figures: dict[str, float]
    text: str


def recognises(file: File) -> bool:
    return bool(_HEADER.search(file.text))


def read(file: File) -> Iterator[Run | Problem]:
    for each in summaries(file):
        if isinstance(each, Problem):
            yield each
        elif each.figures.get("cycles_total") == 0:
            yield from nothing_on_the_npu(each.network, each.text, each.labels)
        else:
            found = (estimate(each.network, *figure) for figure in each.figures.items())
            yield Run(
                each.text,
                tuple(measurement for measurements in found for measurement in measurements),
                each.labels,
            )


def summaries(file: File) -> Iterator[Summary | Problem]:
    """Yield a summary per row. Vela writes one row, but people concatenate the files."""
    if not (header := _HEADER.search(file.text)):
        return
    table = table_at(file.text, header)
    decimal = decimal_mark_of(table, file)
    columns = [title.lower() for title in table.columns if title]
    for line, row in table.rows:
        if row[0].lower() == "experiment":
            columns = [title.lower() for title in row if title]
            continue
        # A spreadsheet's row of totals names no accelerator.
        if len(row) < len(columns) or not row[2]:
            yield incomplete_row(line)
            continue
        cells = dict(zip(columns, row, strict=False))
        settings = {name: cell for name, cell in cells.items() if name.endswith(_SETTINGS)}
        figures = {}
        for name, cell in cells.items():
            if name in settings or name in _NO_FIGURES:
                continue
            if (figure := parse_number(cell, decimal)) is None:
                yield Problem(f"{name} is not a number, and was left out", line=line)
            else:
                figures[name] = figure
        clock = parse_number(settings.get("core_clock", ""), decimal)
        if _is_cut(figures, clock) and not file.text.endswith("\n") and line == table.rows[-1][0]:
            yield incomplete_row(line)
        else:
            yield Summary(cells.get("network", ""), target_labels(settings), figures, ",".join(row))


def _is_cut(figures: dict[str, float], clock: float | None) -> bool:
    """True if the last column, total cycles, disagrees with the time, so is probably truncated."""
    cycles, time = figures.get("cycles_total"), figures.get("inference_time")
    return bool(clock and time and not isclose(cycles or 0, time * clock, rel_tol=0.5))
