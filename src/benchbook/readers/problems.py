"""The warnings and refusals that several readers give, worded once."""

from collections.abc import Iterator, Sequence

from benchbook import limits
from benchbook.errors import ReadError
from benchbook.records import Benchmark, Counter, Problem
from benchbook.units import counted

_END_IT = "if it is whole, end it with a line break"


def incomplete_row(line: int, remedy: str = "") -> Problem:
    return Problem("this row is incomplete and was left out", remedy, line)


def cut_line(line: int) -> Problem:
    return Problem("the last line may be cut short, and was left out", _END_IT, line)


def cut_figure(line: int) -> Problem:
    cause = "the file ends at a figure with no line break, so it may be cut short"
    return Problem(cause, _END_IT, line)


def incomplete_result(line: int, remedy: str = "") -> Problem:
    return Problem("this looks like a result, but is incomplete and was left out", remedy, line)


def not_finite(series: Sequence[tuple[Benchmark, Counter]]) -> Iterator[Problem]:
    """One warning for all of a file's series that lost a figure."""
    if series:
        benchmark, counter = series[0]
        place = f"{counter.name!r} of {benchmark.name!r}" if benchmark.name else repr(counter.name)
        others = f" and {counted(len(series) - 1, 'other')}" if series[1:] else ""
        yield Problem(f"figures that are NaN or infinite were left out, in {place}{others}")


def too_deep() -> ReadError:
    cause = f"the file is nested too deeply, beyond {limits.NESTING} levels"
    return ReadError(cause, "check that it is a result")


def too_many_digits() -> ReadError:
    return ReadError("a number has too many digits", "correct that entry")
