"""Computes run identities. Stored books and page URLs depend on them: never change the hashes."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterator, Sequence

from benchbook.records import Run, Source

_DIGITS = 32
_LABELS = ("run", "machine", "date", "commit", "commit_date", "branch", "suite", "benchmark")
_OTHER_SPACES = ("  ", *"\t\r\v\f\x1c\x1d\x1e\x1f")


def part_identities(runs: Sequence[Run], source: Source) -> Iterator[str]:
    """Yield an identity for each run parsed from a file."""
    seen: Counter[str] = Counter()
    for run in runs:
        identity = _identity(run, source)
        # A simulator can print the same run twice into one log.
        yield _digest(identity, seen[identity]) if seen[identity] else identity
        seen[identity] += 1


def joined_identity(name: str, machine: str) -> str:
    """Return the identity of a named run, which several files can share."""
    return _digest("run", name, machine)


def content_identity(part: str) -> str:
    """Return the identity that a part's file gives it, which several executions can share."""
    return part[:_DIGITS]


def another_execution(part: str, machine: str | None, commit: str | None) -> str:
    """Return an identity for a part whose results the book has from another machine or commit."""
    return content_identity(part) + _digest(machine, commit)[:16]


def run_identity(part: str) -> str:
    """Return the identity of an unnamed run that begins with this part."""
    return part if len(part) == _DIGITS else _digest(part)


def _identity(run: Run, source: Source) -> str:
    """Hash a run's content and options, plus its path if it has no commit or date."""
    stated, given = run.labels, source.options
    # Skip options that repeat what the file states, so that they do not make a different run.
    labels = {
        name: str(value)
        for name in _LABELS
        if (value := getattr(given, name)) not in (None, getattr(stated, name))
    }
    if {given.suite} == {each.benchmark.suite for each in run.measurements}:
        del labels["suite"]
    meta = {key: value for key, value in given.meta.items() if stated.meta.get(key) != value}
    has_commit_or_date = given.commit or given.date or stated.commit or stated.date
    # These hints change which counters a log is parsed into, so they are part of the identity.
    hints = [*source.hints.events, *filter(None, [source.hints.device])]
    return _digest(
        _collapse_whitespace(run.content),
        labels,
        meta,
        hints,
        None if has_commit_or_date else source.path,
    )


def _collapse_whitespace(text: str) -> str:
    """Return the text with one space between words. Compact JSON skips the slow split."""
    line = text.replace("\n", " ")
    if line.isascii() and not any(each in line for each in _OTHER_SPACES):
        return line.strip()
    return " ".join(text.split())


def _digest(*things: object) -> str:
    return hashlib.sha256(json.dumps(things, sort_keys=True).encode()).hexdigest()[:_DIGITS]
