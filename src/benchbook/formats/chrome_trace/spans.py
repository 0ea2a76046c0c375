"""Spans of time: pairing their ends, dividing them among repeats, and adding them up."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Generator, Hashable, Iterable
from dataclasses import dataclass
from math import inf

from benchbook.formats.chrome_trace.events import Event
from benchbook.records import Problem
from benchbook.units import counted


@dataclass(frozen=True, slots=True)
class Span:
    event: Event
    """The event that begins it."""
    duration: float

    @property
    def start(self) -> float:
        return self.event.ts

    @property
    def end(self) -> float:
        return self.event.ts + self.duration


def spans(events: Iterable[Event]) -> Generator[Problem, None, list[Span]]:
    """The spans of events that are in order of time: by start, and a parent before its child."""
    found = []
    begun: dict[Hashable, list[Event]] = defaultdict(list)
    unpaired = 0
    for event in events:
        if event.ph == "X" and event.dur is not None and event.dur >= 0:
            found.append(Span(event, event.dur))
        elif event.ph in ("B", "b"):
            begun[_track(event)].append(event)
        elif event.ph in ("E", "e") and (stack := begun[_track(event)]):
            begin = stack.pop()
            found.append(Span(begin, event.ts - begin.ts))
        elif event.ph in ("X", "E", "e"):
            unpaired += 1
    if unpaired := unpaired + sum(map(len, begun.values())):
        yield Problem(f"left out {counted(unpaired, 'span')} with no beginning or no end")
    return sorted(found, key=lambda span: (span.start, -span.duration))


def _track(event: Event) -> Hashable:
    """Where spans nest: on a thread, or for asynchronous ones under a name and an id."""
    if event.ph in ("b", "e"):
        return event.pid, event.cat, event.name, event.identity
    return _thread(event)


def _thread(event: Event) -> Hashable:
    return event.pid, event.tid


def total_time(spans: Iterable[Span]) -> float:
    """The sum over all threads. A span inside another of these adds nothing."""
    total = 0.0
    reached: dict[Hashable, float] = {}
    for span in spans:
        track = _track(span.event)
        if span.end > (covered := reached.get(track, -inf)):
            total += span.duration - max(0, covered - span.start)
            reached[track] = span.end
    return total


class Repeats:
    """The repeats that a trace marks, such as inferences or training steps."""

    def __init__(self, marks: Iterable[tuple[Span, str]]) -> None:
        """Each mark has a label, which it shares with other threads' marks of the same repeat."""
        self._by_thread: dict[Hashable, list[tuple[float, str]]] = defaultdict(list)
        first: dict[str, float] = {}
        for span, label in marks:
            self._by_thread[_thread(span.event)].append((span.start, label))
            first.setdefault(label, span.start)
        self._overall = [(start, label) for label, start in first.items()]

    def divide(self, spans: Iterable[Span]) -> list[list[Span]]:
        """A group for each repeat that has any of the spans, and one for those before the first."""
        groups: dict[str, list[Span]] = defaultdict(list)
        for span in spans:
            # A GPU lags behind the CPU, so a thread's own marks come first.
            marks = self._by_thread.get(_thread(span.event), self._overall)
            begun = bisect_right(marks, span.start, key=lambda mark: mark[0])
            groups[marks[begun - 1][1] if begun else ""].append(span)
        return list(groups.values())
