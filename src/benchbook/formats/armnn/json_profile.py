"""The JSON from `IProfiler::Print` and `ExecuteNetwork -e`, in every layout since release 18.08."""

import json
import re
from collections.abc import Generator, Iterator, Mapping, Sequence
from typing import Any, Literal

from msgspec import Struct, field

from benchbook.errors import ReadError
from benchbook.formats.armnn.events import (
    INFERENCE,
    KERNEL,
    LOADING,
    OPTIMIZER,
    WALL_CLOCK,
    Event,
    Profile,
)
from benchbook.readers import as_text, numbered, shaped
from benchbook.readers.documents import broken_json
from benchbook.records import Problem
from benchbook.units import parse_unit

Details = Mapping[str, Mapping[str, str]]
Readings = list[tuple[str, Sequence[float]]]

OPENING = re.compile(r'\{\s*+"ArmNN"\s*+:\s*+\{')

_PHASE = re.compile(r'"(?:optimize|loaded_network|inference)_measurements(?:_#\d+)?"\s*:')
_GRAPH = re.compile(r'"Graph"\s*:\s*(?=\[)')
_NUMBERED = re.compile(r"(.*)_#(\d{1,9})", re.DOTALL)
_KEY_LINE = re.compile(r'^([ \t]*+")(.*)(": \{)$', re.MULTILINE)
_LOG_LINE = re.compile(r"^(?:Trace|Debug|Info|Warning|Error): .*", re.MULTILINE)
_STRAY_COMMA = re.compile(r",(?=\s*+[,}\]])")
_CLOCK = (WALL_CLOCK, f"{WALL_CLOCK} (Start)", f"{WALL_CLOCK} (Stop)")
# Map JSON keys to the event names that the tables use, so both produce the same series.
_EVENT_NAMES = {
    "optimize_measurements": OPTIMIZER,
    "loaded_network_measurements": LOADING,
    "inference_measurements": INFERENCE,
    "layer_measurements": "Execute",
}


class _Fields(Struct):
    type: Literal["Event", "Measurement"] | None = None
    raw: list[float] = []
    unit: Literal["ns", "us", "ms"] | None = None
    guid: str | float = field(default="", name="GUID")

    def __post_init__(self) -> None:
        if self.raw and not self.unit:
            raise ValueError("`raw` has no `unit`")


class _Node:
    """A JSON object. Members are kept in a list because keys repeat up to release 19.05."""

    def __init__(self, pairs: list[tuple[str, Any]]) -> None:
        fields = shaped(dict(pairs), _Fields, "the profile")
        self.type, self.guid = fields.type, str(fields.guid)
        self.times = list(map(parse_unit(fields.unit or "").to_base, fields.raw))
        members = [(*_split_key(key), value) for key, value in pairs if isinstance(value, _Node)]
        members.sort(key=lambda member: member[1])
        self.members: list[tuple[str, _Node]] = [(name, node) for name, _, node in members]


_NODES = json.JSONDecoder(object_pairs_hook=_Node, parse_int=float, strict=False)
_PLAIN = json.JSONDecoder(parse_int=float, strict=False)


def profiles(text: str, first_line: int) -> Iterator[Profile | Problem]:
    """Yield each profile in the text. Broken JSON raises in the first and warns in later ones."""
    starts = [opening.start() for opening in OPENING.finditer(text)]
    line, previous = first_line, 0
    for start, end in zip(starts, [*starts[1:], None], strict=False):
        line, previous = line + text.count("\n", previous, start), start
        try:
            yield from _read_document(text[start:end], line)
        except json.JSONDecodeError as error:
            broken = broken_json(error)
            at = line + error.lineno - 1
            if start == starts[0]:
                raise ReadError(broken.cause, broken.remedy, at) from None
            yield Problem(f"{broken.cause}; the other profiles were kept", broken.remedy, at)


def _read_document(text: str, line: int) -> Iterator[Profile | Problem]:
    """Parse one JSON document into a profile.

    The layer details are often invalid while the phases after them are valid, so the two are
    decoded separately.
    """
    if not (phase := _PHASE.search(text)):
        _PLAIN.raw_decode(_STRAY_COMMA.sub("", text))
        remedy = "run with -e, and without --output-network-details-only"
        yield Problem("the profile holds no times", remedy, line)
        return
    head = text[: phase.start()]
    document, content = _decode("{" + "\n" * head.count("\n") + text[phase.start() :])
    details = yield from _layer_details(head, line)
    roots = yield from _events(document.members, details)
    if not any(root.times for root in roots.values()):
        yield Problem("the profile holds no times", "print it after an inference", line)
    else:
        yield Profile(roots, content)


def _decode(text: str) -> tuple[_Node, str]:
    try:
        node, end = _NODES.raw_decode(text)
    except json.JSONDecodeError:
        # Arm NN does not escape names, and other threads log while it prints.
        text = _KEY_LINE.sub(_escape_key, _LOG_LINE.sub("", text))
        node, end = _NODES.raw_decode(text)
    return node, text[:end]


def _escape_key(line: re.Match[str]) -> str:
    return line[1] + json.dumps(line[2])[1:-1] + line[3]


def _layer_details(head: str, line: int) -> Generator[Problem, None, Details]:
    """Return each layer's shapes and parameters, keyed by the GUID that links it to a workload."""
    if '"GUID"' not in head:
        return {}
    graph = _GRAPH.search(head)
    try:
        listed, _ = _PLAIN.raw_decode(_STRAY_COMMA.sub("", head[graph.end() :] if graph else ""))
        layers = shaped(listed, list[dict[str, Any]])
    except (json.JSONDecodeError, ReadError):
        yield Problem("the layer details are broken JSON, and were left out", line=line)
        return {}
    return {str(layer.get("GUID")): _format_layer(layer) for layer in layers}


def _format_layer(layer: Mapping[str, Any]) -> dict[str, str]:
    return as_text(
        {
            key: f"{value.get('DataType', '')} {value.get('Shape', '')}"
            if isinstance(value, dict)
            else value
            for key, value in layer.items()
            if key not in ("Name", "GUID")
        }
    )


def _split_key(key: str) -> tuple[str, int]:
    """Split `name_#N` into name and N. N orders one printout's events but is not a stable id."""
    match = _NUMBERED.fullmatch(key)
    return (match[1], int(match[2])) if match else (key, 0)


def _events(
    members: Sequence[tuple[str, _Node]], details: Details
) -> Generator[Problem, None, dict[str, Event]]:
    nodes = [(_EVENT_NAMES.get(name, name), node) for name, node in members]
    events = {}
    for (name, node), suffix in zip(nodes, numbered(name for name, _ in nodes), strict=True):
        events[name + suffix] = yield from _event(name, node, details)
    return events


def _event(name: str, node: _Node, details: Details) -> Generator[Problem, None, Event]:
    readings: Readings = []
    children = []
    for label, member in node.members:
        if member.type == "Measurement" or (not member.type and KERNEL.fullmatch(label)):
            readings.append((label, member.times))
        else:
            children.append((label, member))
    readings = yield from _realign(name, sorted(readings, key=lambda each: _print_order(each[0])))
    return Event(
        times=node.times or list(dict(readings).get(WALL_CLOCK, ())),
        readings=[(label, times) for label, times in readings if label not in _CLOCK],
        details=details.get(node.guid, {}),
        children=(yield from _events(children, details)),
    )


def _print_order(label: str) -> tuple[int, int]:
    """Return a sort key for the printed order: kernels as launched, and the wall clock last."""
    if kernel := KERNEL.fullmatch(label):
        return 0, int(kernel["index"])
    return (2, _CLOCK.index(label)) if label in _CLOCK else (1, 0)


def _realign(name: str, readings: Readings) -> Generator[Problem, None, Readings]:
    """Return the readings with each sample moved to its correct label.

    Before 22.11, Arm NN assigns samples by position. If some leading kernels run only in the first
    inference, all later samples land that many labels too early and the last lists are short.
    """
    lengths = [len(times) for _, times in readings]
    if not lengths or lengths[-1] == max(lengths):
        return readings
    shift = lengths.count(1)
    if lengths != [lengths[0]] * (len(lengths) - shift) + [1] * shift:
        yield Problem(f"the inferences ran different kernels in {name!r}; only the first was kept")
        return [(label, times[:1]) for label, times in readings]
    later = [()] * shift + [tuple(times[1:]) for _, times in readings[:-shift]]
    return [
        (label, [times[0], *rest]) for (label, times), rest in zip(readings, later, strict=True)
    ]
