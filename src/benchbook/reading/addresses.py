"""E-mail addresses, which files carry and a public site must not."""

import re
from collections.abc import Mapping
from itertools import chain
from operator import attrgetter, methodcaller
from typing import TypeVar

from msgspec.structs import replace

from benchbook.definitions import Definition, Member, ProfilerDefinition
from benchbook.records import Run

D = TypeVar("D", bound=Definition | Member)

# GitHub's addresses for programs hold brackets: 49699333+dependabot[bot]@users.noreply.github.com.
_ADDRESS = re.compile(r"(?<![\w.+%-])[\w.+%-]++(?:\[bot\])?@[\w.-]+\.[^\W\d_]{2,}+\b")


def masked(text: str) -> str:
    return _ADDRESS.sub("(address)", text) if "@" in text else text


def masked_run(run: Run) -> Run:
    """Names stay as they are: they tell series apart, and hold a test's data but no author."""
    details = map(attrgetter("details"), run.measurements)
    if "@" in "".join(chain.from_iterable(map(methodcaller("values"), details))):
        measurements = (replace(each, details=_facts(each.details)) for each in run.measurements)
        run = replace(run, measurements=tuple(measurements))
    failures = tuple(replace(each, message=masked(each.message)) for each in run.failures)
    return replace(run, labels=replace(run.labels, meta=_facts(run.labels.meta)), failures=failures)


def _facts(facts: Mapping[str, str]) -> dict[str, str]:
    return {masked(key): masked(text) for key, text in facts.items()}


def masked_definition(definition: Definition) -> Definition:
    if isinstance(definition, ProfilerDefinition):
        members = definition.members and tuple(map(_described, definition.members))
        listing = definition.listing and masked(definition.listing)
        definition = replace(definition, members=members, listing=listing)
    return _described(definition)


def _described(thing: D) -> D:
    return replace(thing, description=thing.description and masked(thing.description))
