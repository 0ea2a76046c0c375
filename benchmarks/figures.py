"""What a case measures, and how it is printed."""

from collections.abc import Iterable
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Self


class SkippedError(Exception):
    """A case, or the rest of one, cannot run here. The message says what it needs."""


def require(package: str) -> None:
    if not find_spec(package):
        raise SkippedError(f"{package} is not installed; install the `bench` extra")


@dataclass(frozen=True, slots=True)
class Figure:
    label: str
    text: str
    target: str = ""
    holds: bool | None = None
    """None for a figure that has no target."""

    @classmethod
    def under(cls, label: str, value: float, limit: float, unit: str) -> Self:
        return cls(label, f"{value:,.1f} {unit}", f"under {limit:,g} {unit}", value < limit)

    @classmethod
    def ratio(cls, value: float, reference: float, limit: float) -> Self:
        ratio = value / reference
        return cls("ratio", f"{ratio:.3f}", f"at most {limit:.3g}", ratio <= limit)

    def __str__(self) -> str:
        verdict = {None: "", True: f"holds: {self.target}", False: f"MISSED: {self.target}"}
        return f"  {self.label:<30}{self.text:<38}{verdict[self.holds]}".rstrip()


def show(figures: Iterable[Figure]) -> None:
    """Print each figure as soon as it is measured."""
    try:
        for figure in figures:
            print(figure, flush=True)
    except SkippedError as reason:
        print(f"  skipped: {reason}")
