"""Arm's telemetry specifications: the events and metrics of one CPU."""

from collections.abc import Iterator, Mapping

from msgspec import Struct

from benchbook.definitions import (
    CategoryDefinition,
    CounterDefinition,
    Definition,
    DeviceDefinition,
    Name,
)
from benchbook.errors import ReadError
from benchbook.formats.catalogues.entries import PMU, described, event_code, pmu, worded_unit
from benchbook.readers import File, Format, documents, shaped

_LIBRARY = "Arm telemetry"


class _Product(Struct):
    product_name: Name
    architecture: str = ""
    major_revision: str | int = ""
    minor_revision: str | int = ""


class _Event(Struct):
    code: str | int | None = None
    title: str = ""
    description: str = ""


class _Metric(Struct):
    formula: Name
    title: str = ""
    description: str = ""
    units: str = ""


class _Group(Struct):
    description: str = ""
    events: list[str] = []
    metrics: list[str] = []


class _Specification(Struct):
    product_configuration: _Product
    events: dict[Name, _Event]
    metrics: dict[Name, _Metric] = {}
    groups: dict[str, dict[Name, _Group]] = {}


def recognises(file: File) -> bool:
    return file.has(r'"product_configuration"\s*:', r'"product_name"\s*:\s*"', r'"events"\s*:')


def read(file: File) -> Iterator[Definition]:
    for document in documents(file.text):
        if "components" in document.value:
            cause = "the specification describes an interconnect, and only those of CPUs are read"
            raise ReadError(cause, "take the interconnect's events from `perf list --json`")
        specification = shaped(document.value, _Specification)
        product = specification.product_configuration
        device = file.hints.device or product.product_name
        yield pmu(_LIBRARY, "Arm's telemetry specifications define")
        yield DeviceDefinition(name=device, description=_device_description(product))
        yield from _counters(specification, device)


def _device_description(product: _Product) -> str:
    name = product.product_name
    if product.major_revision != "":
        name += f" r{product.major_revision}p{product.minor_revision or 0}"
    return described(", ".join(filter(None, [name, product.architecture])))


def _counters(specification: _Specification, device: str) -> Iterator[Definition]:
    groups = [each for kind in specification.groups.values() for each in kind.items()]
    # A counter can be in several groups; the first is its category.
    event_categories = {member: name for name, group in reversed(groups) for member in group.events}
    metric_categories = {
        member: name for name, group in reversed(groups) for member in group.metrics
    }
    yield from _categories(dict(groups), {*event_categories.values(), *metric_categories.values()})
    for name, event in specification.events.items():
        yield CounterDefinition(
            name=name,
            profiler=PMU,
            library=_LIBRARY,
            device=device,
            description=described(event.title, event.description) or None,
            category=event_categories.get(name),
            code=None if event.code is None else event_code(event.code, name),
        )
    for name, metric in specification.metrics.items():
        unit = worded_unit(metric.units)
        yield CounterDefinition(
            name=name,
            profiler=PMU,
            library=_LIBRARY,
            device=device,
            description=described(metric.title, metric.description) or None,
            category=metric_categories.get(name),
            formula=metric.formula,
            unit=unit.base,
            multiplier=unit.to_base(1.0),
        )


def _categories(groups: Mapping[str, _Group], used: set[str]) -> Iterator[CategoryDefinition]:
    for name in sorted(used):
        yield CategoryDefinition(name=name, description=described(groups[name].description) or None)


FORMATS = (Format("catalogue-arm-telemetry", recognises, read, origin="catalogue"),)
