"""TracePoint's records of `configure` calls, from releases 20.05 to 21.02. They hold no times."""

import re
from collections import defaultdict
from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass, field

from benchbook.formats.compute_library.instruments import LIBRARY
from benchbook.readers import File
from benchbook.records import Benchmark, Counter, Measurement, Problem, Profiler, Run, Scope

_CALLS = Counter(Profiler(LIBRARY, "TracePoint"), "Calls")
_UNNAMED = Benchmark("", "")

_OPENING = re.compile(r"(?P<indent>(?: {4})++)(?P<name>\w++(?:<[^()\n]*>)?)::configure\(")
# A value's brackets need not balance.
_ARGUMENT = re.compile(r"\w[^(\n]*+\(.*\)")
_ADDRESS = re.compile(r"(?<=\*\()0x[0-9a-f]+(?=\)$)")


@dataclass
class _Call:
    scope: Scope
    indent: str
    arguments: list[str] = field(default_factory=list)


def recognises(file: File) -> bool:
    return "::configure(" in file.text and file.has(
        rf"^{_OPENING.pattern} *\n+(?P=indent)(?:  {_ARGUMENT.pattern}|\)) *$"
    )


def read(file: File) -> Iterator[Run | Problem]:
    calls = yield from _calls(file.text)
    if not calls:
        return
    by_scope = defaultdict(list)
    for call in calls:
        by_scope[call.scope].append(call)
    measurements = [Measurement(_UNNAMED, _CALLS, float(len(calls)))]
    measurements += [
        Measurement(_UNNAMED, _CALLS, float(len(group)), scope=scope, details=_details(group))
        for scope, group in by_scope.items()
    ]
    records = (f"{len(each.scope)} {each.scope[-1]} {' '.join(each.arguments)}" for each in calls)
    yield Run("\n".join(records), tuple(measurements))


def _calls(text: str) -> Generator[Problem, None, list[_Call]]:
    """Parse the calls. A record closes before its children open, so nesting comes from indents."""
    calls: list[_Call] = []
    callers: list[_Call] = []
    unclosed: dict[int, int] = {}
    for number, line in enumerate(map(str.rstrip, text.split("\n")), 1):
        if opening := _OPENING.fullmatch(line):
            while callers and len(callers[-1].indent) >= len(opening["indent"]):
                callers.pop()
            caller = callers[-1].scope if callers else ()
            calls.append(_Call((*caller, opening["name"]), opening["indent"]))
            callers.append(calls[-1])
            unclosed[len(calls)] = number
        elif len(calls) in unclosed:
            inside = f"{calls[-1].indent}  "
            if line.strip() == ")":
                del unclosed[len(calls)]
            elif line.startswith(inside) and _ARGUMENT.fullmatch(line, len(inside)):
                # An address differs from run to run.
                calls[-1].arguments.append(_ADDRESS.sub("address", line.strip()))
        elif line.endswith("::configure("):
            yield Problem("other output interrupts this record, so it was left out", line=number)
    for number in unclosed.values():
        yield Problem("this record breaks off, so it may lack arguments", line=number)
    return calls


def _details(calls: Sequence[_Call]) -> dict[str, str]:
    """Return the arguments of each call. Calls with equal arguments share an entry."""
    numbers = defaultdict(list)
    for number, call in enumerate(calls, 1):
        numbers[", ".join(call.arguments)].append(str(number))
    return {
        f"{'calls' if len(group) > 1 else 'call'} {', '.join(group)}": arguments
        for arguments, group in numbers.items()
        if arguments
    }
