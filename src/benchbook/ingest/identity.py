"""What makes a run the same run. Stored books and page addresses depend on it: never change it."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterator, Sequence

from benchbook.records import Run, Source

_LABELS = ("run", "machine", "date", "commit", "commit_date", "branch", "suite", "benchmark")
_OTHER_SPACES = ("  ", *"\t\r\v\f\x1c\x1d\x1e\x1f")


def part_identities(runs: Sequence[Run], source: Source) -> Iterator[str]:
    """For each run of a file, as read."""
    seen: Counter[str] = Counter()
    for run in runs:
        identity = _identity(run, source)
        # A simulator can print the same run twice into one log.
        yield _digest(identity, seen[identity]) if seen[identity] else identity
        seen[identity] += 1


def joined_identity(name: str, machine: str) -> str:
    return _digest("run", name, machine)


def _identity(run: Run, source: Source) -> str:
    stated, given = run.labels, source.options
    # What the file states is in its content, and saying it again makes no other run.
    labels = {
        name: str(value)
        for name in _LABELS
        if (value := getattr(given, name)) not in (None, getattr(stated, name))
    }
    if {given.suite} == {each.benchmark.suite for each in run.measurements}:
        del labels["suite"]
    meta = {key: value for key, value in given.meta.items() if stated.meta.get(key) != value}
    placed = given.commit or given.date or stated.commit or stated.date
    # These change which counters a log is read as, so giving them must not be passed over.
    hints = [*source.hints.events, *filter(None, [source.hints.device])]
    return _digest(_spaced(run.content), labels, meta, hints, None if placed else source.path)


def _spaced(text: str) -> str:
    """With one space between words. Compact JSON has that already, and has very many words."""
    line = text.replace("\n", " ")
    if line.isascii() and not any(each in line for each in _OTHER_SPACES):
        return line.strip()
    return " ".join(text.split())


def _digest(*things: object) -> str:
    return hashlib.sha256(json.dumps(things, sort_keys=True).encode()).hexdigest()[:32]
