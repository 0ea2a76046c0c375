"""github-action-benchmark's custom format: a list of named figures, for tools it does not know."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from math import isfinite
from typing import Any

from msgspec import Struct

from benchbook.errors import ReadError
from benchbook.readers import (
    File,
    Format,
    arrays,
    as_text,
    shaped,
    slashed_benchmark,
    usual_counter,
)
from benchbook.records import Better, Counter, Measurement, Problem, Profiler, Run, measure
from benchbook.units import Unit, parse_unit, usual_direction

PROFILER = Profiler("github-action-benchmark", "custom")

_FIRST_ITEM = re.compile(r'^[ \t]*\[\s*\{(?:"(?:[^"\\]|\\.)*+"|[^{}\["])*+', re.MULTILINE)


class Bench(Struct):
    """One figure. The action coerces types, so a field's type varies between files."""

    name: str | int | float
    value: float | str | None = None
    unit: str = ""
    range: str | int | float | None = None
    extra: Any = None

    @property
    def title(self) -> str:
        return str(self.name).strip()

    @property
    def figure(self) -> float | None:
        try:
            number = float("nan" if self.value in (None, "") else self.value)
        except ValueError:
            cause = f"the value {self.value!r} of {self.name!r} is not a number"
            raise ReadError(cause, "correct that entry") from None
        return number if isfinite(number) else None


def recognises(file: File) -> bool:
    first = _FIRST_ITEM.search(file.text)
    keys = ("name", "unit", "value")
    return first is not None and all(re.search(rf'"{key}"\s*:', first[0]) for key in keys)


def read(file: File) -> Iterator[Run | Problem]:
    for document in arrays(file.text):
        benches = shaped(document.value, list[Bench])
        yield from lacking_values(benches)
        yield Run(document.text, tuple(measurements(benches)))


def lacking_values(benches: Sequence[Bench]) -> Iterator[Problem]:
    for bench in benches:
        if bench.figure is None:
            yield Problem(f"{bench.name!r} has no value, and was left out")


def measurements(benches: Sequence[Bench], better: Better | None = None) -> Iterator[Measurement]:
    """Yield a measurement per name and dimension. A repeated name adds samples."""
    groups: dict[tuple[str, str], list[Bench]] = defaultdict(list)
    for bench in benches:
        groups[bench.title, parse_unit(bench.unit).base].append(bench)
    for (name, base), group in groups.items():
        values = [
            parse_unit(each.unit).to_base(x) for each in group if (x := each.figure) is not None
        ]
        direction = better or usual_direction(base)
        yield from measure(
            slashed_benchmark(name),
            Counter(PROFILER, usual_counter(base, base or "value"), base, better=direction),
            Unit(base),
            samples=values if len(values) > 1 else (),
            figure=values[0] if values else None,
            # `range` is free text: a deviation, a margin or a span.
            details=as_text({"range": group[0].range, "extra": group[0].extra}),
        )


FORMATS = (Format("gab-custom", recognises, read, fallback=True),)
