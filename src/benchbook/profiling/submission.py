"""Build a run as benchbook's JSON, and store it in a book or a file.

The run includes the machine's metadata and the definitions of its instruments and counters.
"""

from __future__ import annotations

import datetime
import inspect
import json
import os
import platform
import re
import socket
from abc import ABC
from collections.abc import Iterable, Iterator, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypedDict

import msgspec

from benchbook.dates import parse_date
from benchbook.errors import without_passwords
from benchbook.profiling.instrument import LIBRARY, Counter, Instrument, ProfilerError, warn
from benchbook.profiling.samples import Entry
from benchbook.records import Problem

if TYPE_CHECKING:
    from benchbook.book import Book
    from benchbook.results import RunRow


class RunLabels(TypedDict, total=False):
    """The run labels that `Book.ingest` accepts."""

    run: str | None
    machine: str | None
    date: str | datetime.date | None
    commit: str | None
    commit_date: str | datetime.date | None
    branch: str | None
    suite: str | None
    meta: Mapping[str, object] | None
    repo: str | PathLike[str] | None


def run_document(
    entries: Sequence[Entry],
    failed: Mapping[str, str],
    instruments: Sequence[Instrument],
    labels: RunLabels,
) -> dict[str, Any]:
    """Return one run as a document in benchbook's JSON format."""
    if unknown := sorted(labels.keys() - RunLabels.__annotations__.keys()):
        raise ProfilerError(f"a run has no {unknown[0]!r}; put it in meta={{...}}")
    now = _unique_now().isoformat()
    # The timestamp stops a run with identical values from being skipped as a duplicate.
    submitted = {"submitted": now} if labels.get("date") else {}
    meta = {**machine_facts(), **submitted, **(labels.get("meta") or {})}
    run = {
        "name": labels.get("run"),
        "machine": labels.get("machine") or socket.gethostname(),
        "date": _iso_date(labels.get("date")) or now,
        "commit": labels.get("commit"),
        "commit_date": _iso_date(labels.get("commit_date")),
        "branch": labels.get("branch"),
        "suite": labels.get("suite"),
        "meta": {key: str(value) for key, value in meta.items() if value is not None},
        "failed": failed,
    }
    stated = {key: value for key, value in run.items() if value} | {"measurements": entries}
    return {"benchbook": 1, "counters": _counter_definitions(instruments), "runs": [stated]}


def _unique_now() -> datetime.datetime:
    """Return a time later than any returned before, even if the clock ticks at only 64 Hz."""
    last = datetime.datetime.now(datetime.UTC)
    while (now := datetime.datetime.now(datetime.UTC)) == last:
        pass
    return now


def _iso_date(date: str | datetime.date | None) -> str | None:
    try:
        return parse_date(date).isoformat() if date else None
    except ValueError as error:
        raise ProfilerError(f"{error}; write it as 2025-04-03 or 2025-04-03T12:00:00Z") from None


def store(
    book: Book, results: dict[str, Any], instruments: Sequence[Instrument], labels: RunLabels
) -> RunRow:
    """Ingest the run and its instruments' definitions into a book, and return the stored run."""
    reports = []
    if definitions := _class_definitions(instruments):
        reports.append(book.ingest(definitions.encode(), format="definitions"))
    report = book.ingest(
        json.dumps(results).encode(),
        format="benchbook",
        # The configured default machine takes priority over the hostname.
        machine=labels.get("machine") or book.config.defaults.machine,
        commit=labels.get("commit"),
        repo=labels.get("repo"),
    )
    if report.errors:
        raise ProfilerError(f"nothing was stored: {_problem_text(report.errors[0])}")
    for problem in (problem for each in (*reports, report) for problem in each.problems):
        warn(_problem_text(problem))
    return report.runs[0]


def _problem_text(problem: Problem) -> str:
    return "; ".join(filter(None, [problem.cause, problem.remedy]))


def write(
    path: Path, results: dict[str, Any], instruments: Sequence[Instrument], labels: RunLabels
) -> None:
    """Append the run to a JSON file. Users' instrument classes go in a TOML file beside it."""
    if path.suffix != ".json":
        cause = f"{without_passwords(str(path))} does not end in .json"
        raise ProfilerError(f"{cause}; for a database, give benchbook.open()")
    if labels.get("repo"):
        raise ProfilerError("repo needs a book; give commit, or ingest the file with --repo")
    try:
        text = json.dumps(_merge_with_file(path, results), separators=(",", ":"))
        path.parent.mkdir(parents=True, exist_ok=True)
        if definitions := _class_definitions(instruments):
            path.with_suffix(".instruments.toml").write_text(definitions, encoding="utf-8")
        # Write and rename, so that the earlier runs survive a full disk.
        temporary = path.with_name(f".{path.name}.new")
        temporary.write_text(text + "\n")
        temporary.replace(path)
    except OSError as error:
        cause = f"cannot write {path}: {str(error.strerror).lower()}"
        raise ProfilerError(f"{cause}; submit again to another path") from None


def _merge_with_file(path: Path, results: dict[str, Any]) -> dict[str, Any]:
    """Return `results` appended to the runs and counters already in the file, if any."""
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


def machine_facts() -> dict[str, str]:
    """Return metadata about this machine that could explain a step in a history."""
    facts = {
        "os": f"{platform.system()} {platform.release()}",
        "architecture": platform.machine(),
        "cpu": _cpu_name(),
        "cores": str(os.cpu_count() or ""),
        "board": _read_text("/proc/device-tree/model"),
        "governor": _read_text("/sys/devices/system/cpu/cpu0/cpufreq/scaling_governor"),
    }
    return {name: fact for name, fact in facts.items() if fact}


def python_facts() -> dict[str, str]:
    """Return the Python implementation and version as run metadata."""
    return {"python": f"{platform.python_implementation()} {platform.python_version()}"}


def _cpu_name() -> str:
    """Return the CPU's model name, or part numbers on 64-bit Arm, whose kernels report no name."""
    if not (text := _read_text("/proc/cpuinfo")):
        return platform.processor()
    names = re.findall(r"(?m)^model name\s*: (.+)", text)
    parts = [f"part {part}" for part in re.findall(r"(?m)^CPU part\s*: (.+)", text)]
    return ", ".join(dict.fromkeys(names or parts))


def _read_text(path: str) -> str:
    try:
        return Path(path).read_text(errors="replace").strip("\0\n ")
    except OSError:
        return ""


def _counter_definitions(instruments: Iterable[Instrument]) -> list[dict[str, Any]]:
    """Return the counters' definitions as JSON, skipping those with only a name and a unit."""
    owned = ((type(each).__name__, counter) for each in instruments for counter in each.counters)
    return [
        {key: value for key, value in msgspec.to_builtins(counter).items() if key != "kind"}
        | {"library": LIBRARY, "profiler": profiler}
        for profiler, counter in owned
        if counter != Counter(counter.name, unit=counter.unit)
    ]


def _class_definitions(instruments: Iterable[Instrument]) -> str:
    """Return TOML definitions of users' instrument classes and their bases, for reference pages.

    benchbook's own classes are skipped, since their definitions are built in.
    """
    classes = dict.fromkeys(cls for each in instruments for cls in type(each).__mro__)
    return "\n".join(_class_table(cls) for cls in classes if _is_user_class(cls))


def _is_user_class(cls: type) -> bool:
    return cls.__module__.partition(".")[0] not in ("benchbook", "builtins", "abc", "typing")


def _class_table(cls: type) -> str:
    """Return the `[profilers.NAME]` TOML table for a class."""
    fields = {
        "library": LIBRARY,
        "description": inspect.cleandoc(cls.__doc__ or ""),
        "bases": [base.__name__ for base in cls.__bases__ if base not in (object, ABC)],
        "members": list(_members(cls)),
    }
    lines = (f"{key} = {_toml(value)}\n" for key, value in fields.items())
    return f"[profilers.{_toml(cls.__name__)}]\n{''.join(lines)}"


def _members(cls: type) -> Iterator[dict[str, object]]:
    """Yield a definition of `__init__` and of each public member that the class itself declares."""
    for name, raw in vars(cls).items():
        if name.startswith("_") and name != "__init__":
            continue
        member = getattr(cls, name)
        is_method = inspect.isroutine(member) and callable(member)
        marks = {
            "static": isinstance(raw, staticmethod | classmethod),
            "pure": getattr(raw, "__isabstractmethod__", False),
            "override": name != "__init__" and any(hasattr(base, name) for base in cls.__bases__),
        }
        # A plain value's docstring is that of its type.
        has_own_doc = hasattr(raw, "__get__") and (name != "__init__" or raw.__doc__)
        yield {
            "name": name,
            "kind": "method" if is_method else "type" if inspect.isclass(member) else "field",
            "signature": name + _signature(member) if is_method else name,
            "description": (has_own_doc and inspect.getdoc(member)) or "",
            "marks": [mark for mark, applies in marks.items() if applies],
        }


def _signature(method: Any) -> str:
    try:
        return str(inspect.signature(method))
    except ValueError:
        return "(...)"


def _toml(value: object) -> str:
    if isinstance(value, dict):
        return f"{{ {', '.join(f'{key} = {_toml(each)}' for key, each in value.items())} }}"
    if isinstance(value, list):
        return f"[{', '.join(map(_toml, value))}]"
    return json.dumps(value, ensure_ascii=False)
