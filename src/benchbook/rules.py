"""The config's rules: thresholds, budgets, directions and ignores, by pattern."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from typing import NamedTuple

from benchbook.records import Benchmark, Better, Scope
from benchbook.units import parse_unit

_QUANTITY = re.compile(r"\s*(-?[\d_]*\.?\d+(?:[eE][-+]?\d{1,2})?)\s*(.*)")


class Budget(NamedTuple):
    """The worst value allowed, in base units. With a unit, it holds for counters in that unit."""

    value: float
    unit: str | None


class Subject(NamedTuple):
    """What patterns see of a series."""

    benchmark: Benchmark
    scope: Scope
    counter_names: tuple[str, ...]
    unit: str
    machine: str

    def is_named(self, benchmark: str | None, counter: str | None, machine: str | None) -> bool:
        return (
            _fits(benchmark, self.benchmark.name, self.benchmark.family)
            and _fits(counter, *self.counter_names)
            and _fits(machine, self.machine, self.machine.partition("/")[0])
        )


@dataclass(frozen=True, slots=True)
class Rule:
    """One `[[rules]]` entry. None leaves a pattern open, and a setting to other rules."""

    suite: str | None = None
    benchmark: str | None = None
    scope: str | None = None
    counter: str | None = None
    machine: str | None = None
    threshold: float | None = None
    budget: Budget | None = None
    better: Better | None = None
    ignore: bool | None = None

    def applies_to(self, subject: Subject) -> bool:
        return (
            subject.is_named(self.benchmark, self.counter, self.machine)
            and _fits(self.suite, subject.benchmark.suite)
            and _fits(self.scope, "/".join(subject.scope))
            and (not self.budget or self.budget.unit in (None, subject.unit))
        )


def ruling(rules: Iterable[Rule], subject: Subject) -> Rule:
    """All that the rules say of a series. Where they differ, the last wins."""
    found = Rule()
    for rule in rules:
        if rule.applies_to(subject):
            keys = ("scope", "threshold", "budget", "better", "ignore")
            said = {key: value for key in keys if (value := getattr(rule, key)) is not None}
            found = replace(found, **said)
    return found


def _fits(pattern: str | None, *names: str) -> bool:
    # Brackets are common in names (`test[64]`), so they are text here.
    return pattern is None or any(fnmatchcase(name, pattern.replace("[", "[[]")) for name in names)


def parse_percentage(given: str | float) -> float:
    match = _QUANTITY.fullmatch(str(given))
    if not match or match[2].strip() != "%" or float(match[1]) < 0:
        raise ValueError(f'{given!r} is no percentage; write it as "5%"')
    return float(match[1]) / 100


def parse_budget(given: str | float) -> Budget:
    if not (match := _QUANTITY.fullmatch(str(given))) or match[2][:1] in (",", "."):
        raise ValueError(f'{given!r} is no quantity; write it as "2.5 ms" or 1200')
    unit = parse_unit(match[2])
    return Budget(unit.to_base(float(match[1])), unit.base if match[2] else None)
