"""The XML reporter, whose times are all in nanoseconds."""

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from benchbook.formats.catch2.results import Place, Result, run
from benchbook.readers import File, parse_number, xml_root
from benchbook.records import Problem, Run

_ROOT = "Catch|Catch2TestRun"
# On standard output, a benchmark's own output lands inside its opening tag.
_INTERRUPTED = re.compile(r'(<BenchmarkResults name="[^"<]*")[^<]*?(?= samples="\d+" resamples=)')
_FAILURE_TAGS = ("Failure", "Exception", "FatalErrorCondition")


def recognises(file: File) -> bool:
    return file.has(rf"<(?:{_ROOT})[\s>]", r"<BenchmarkResults\s")


def read(file: File) -> Iterator[Run | Problem]:
    _, *reports = re.split(rf"(?=<(?:{_ROOT})[\s>])", file.text)
    for report in reports:
        root = xml_root(_INTERRUPTED.sub(r"\1", report), _ROOT)
        places = [each for case in root.iter("TestCase") for each in _places(case, ())]
        results = [
            _result(place, each)
            for place, element in places
            for each in element.findall("BenchmarkResults")
        ]
        for result in results:
            if result.error is None and result.stated["mean"] is None:
                yield Problem(f"{result.name!r} has no mean, and was left out")
        failed = {place for place, element in places if any(map(_is_failure, element))}
        yield run(results, failed, root.get("catch2-version"))


def _places(element: Element, parent: Place) -> Iterator[tuple[Place, Element]]:
    place = (*parent, element.get("name", "").strip())
    yield place, element
    for section in element.findall("Section"):
        yield from _places(section, place)


def _is_failure(element: Element) -> bool:
    return element.tag in _FAILURE_TAGS or (element.tag, element.get("success")) == (
        "Expression",
        "false",
    )


def _result(place: Place, element: Element) -> Result:
    name = element.get("name", "").strip()
    if (failure := element.find("failed")) is not None:
        return Result(place, name, error=failure.get("message", ""))
    stated = {
        "mean": _seconds(element, "mean", "value"),
        "ci_low": _seconds(element, "mean", "lowerBound"),
        "ci_high": _seconds(element, "mean", "upperBound"),
        "stddev": _seconds(element, "standardDeviation", "value"),
        "count": parse_number(element.get("samples", "")),
    }
    return Result(place, name, stated)


def _seconds(element: Element, tag: str, attribute: str) -> float | None:
    child = element.find(tag)
    nanoseconds = None if child is None else parse_number(child.get(attribute, ""))
    return None if nanoseconds is None else nanoseconds / 1e9
