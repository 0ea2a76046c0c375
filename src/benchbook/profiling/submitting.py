"""A run as benchbook's JSON, on its way into a book or a file."""

from __future__ import annotations

import datetime
import json
import socket
from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypedDict

from benchbook.dates import parse_date
from benchbook.errors import without_passwords
from benchbook.profiling.instrument import Instrument, ProfilerError, warn
from benchbook.profiling.machine import machine_facts
from benchbook.profiling.pages import class_definitions, counter_definitions
from benchbook.profiling.samples import Entry
from benchbook.records import Problem

if TYPE_CHECKING:
    from benchbook.book import Book
    from benchbook.results import RunRow


class RunLabels(TypedDict, total=False):
    """What `Book.ingest` can be told about a run."""

    run: str | None
    machine: str | None
    date: str | datetime.date | None
    commit: str | None
    commit_date: str | datetime.date | None
    branch: str | None
    suite: str | None
    meta: Mapping[str, object] | None
    repo: str | PathLike[str] | None


def document(
    entries: Sequence[Entry],
    failed: Mapping[str, str],
    instruments: Sequence[Instrument],
    labels: RunLabels,
) -> dict[str, Any]:
    if unknown := sorted(labels.keys() - RunLabels.__annotations__.keys()):
        raise ProfilerError(f"a run has no {unknown[0]!r}; put it in meta={{...}}")
    now = _new_moment().isoformat()
    # The moment keeps equal figures from being taken for a run that is already stored.
    submitted = {"submitted": now} if labels.get("date") else {}
    meta = {**machine_facts(), **submitted, **(labels.get("meta") or {})}
    run = {
        "name": labels.get("run"),
        "machine": labels.get("machine") or socket.gethostname(),
        "date": _iso(labels.get("date")) or now,
        "commit": labels.get("commit"),
        "commit_date": _iso(labels.get("commit_date")),
        "branch": labels.get("branch"),
        "suite": labels.get("suite"),
        "meta": {key: str(value) for key, value in meta.items() if value is not None},
        "failed": failed,
    }
    stated = {key: value for key, value in run.items() if value} | {"measurements": entries}
    return {"benchbook": 1, "counters": counter_definitions(instruments), "runs": [stated]}


def _new_moment() -> datetime.datetime:
    """Later than any before it, even where the clock ticks only 64 times a second."""
    last = datetime.datetime.now(datetime.UTC)
    while (now := datetime.datetime.now(datetime.UTC)) == last:
        pass
    return now


def _iso(date: str | datetime.date | None) -> str | None:
    try:
        return parse_date(date).isoformat() if date else None
    except ValueError as error:
        raise ProfilerError(f"{error}; write it as 2025-04-03 or 2025-04-03T12:00:00Z") from None


def store(
    book: Book, results: dict[str, Any], instruments: Sequence[Instrument], labels: RunLabels
) -> RunRow:
    reports = []
    if pages := class_definitions(instruments):
        reports.append(book.ingest(pages.encode(), format="definitions"))
    report = book.ingest(
        json.dumps(results).encode(),
        format="benchbook",
        # The host's name is only a last resort.
        machine=labels.get("machine") or book.config.defaults.machine,
        commit=labels.get("commit"),
        repo=labels.get("repo"),
    )
    if report.errors:
        raise ProfilerError(f"nothing was stored: {_said(report.errors[0])}")
    for problem in (problem for each in (*reports, report) for problem in each.problems):
        warn(_said(problem))
    return report.runs[0]


def _said(problem: Problem) -> str:
    return "; ".join(filter(None, [problem.cause, problem.remedy]))


def write(
    path: Path, results: dict[str, Any], instruments: Sequence[Instrument], labels: RunLabels
) -> None:
    """Add the run to those that the file has. Own instruments' pages go in a file beside it."""
    if path.suffix != ".json":
        cause = f"{without_passwords(str(path))} does not end in .json"
        raise ProfilerError(f"{cause}; for a database, give benchbook.open()")
    if labels.get("repo"):
        raise ProfilerError("repo needs a book; give commit, or ingest the file with --repo")
    try:
        text = json.dumps(_after_earlier(path, results), separators=(",", ":"))
        path.parent.mkdir(parents=True, exist_ok=True)
        if pages := class_definitions(instruments):
            path.with_suffix(".instruments.toml").write_text(pages, encoding="utf-8")
        # The earlier runs must survive a full disk.
        draft = path.with_name(f".{path.name}.new")
        draft.write_text(text + "\n")
        draft.replace(path)
    except OSError as error:
        cause = f"cannot write {path}: {str(error.strerror).lower()}"
        raise ProfilerError(f"{cause}; submit again to another path") from None


def _after_earlier(path: Path, results: dict[str, Any]) -> dict[str, Any]:
    if not (path.exists() and path.stat().st_size):
        return results
    try:
        earlier: dict[str, Any] = json.loads(path.read_bytes())
        kept = [each for each in earlier.get("counters", []) if each not in results["counters"]]
        joined = {"counters": kept + results["counters"], "runs": earlier["runs"] + results["runs"]}
        if earlier["benchbook"] == results["benchbook"]:
            return earlier | joined
    except (AttributeError, KeyError, TypeError, ValueError):
        pass
    raise ProfilerError(f"{path} exists, and is not benchbook's JSON; submit to another path")
