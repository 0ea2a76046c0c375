"""Ingest options: the labels and hints from the command line, the config and file paths."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from functools import reduce
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import asdict, replace

from benchbook.config import SourceConfig
from benchbook.dates import parse_date
from benchbook.errors import Error
from benchbook.names import same_commit
from benchbook.readers import as_text
from benchbook.records import Hints, Labels

_NAMES = ("run", "machine", "commit", "branch", "suite", "benchmark")
_DATES = ("date", "commit_date")
_NO_LABELS = Labels()

Progress = Callable[[Sequence[Any]], Iterable[Any]]
"""Wraps a list of files, as `tqdm` does."""


@dataclass(frozen=True, slots=True)
class Options:
    """The options of one ingest command."""

    labels: Labels
    hints: Hints
    format: str | None = None
    repo: Path | None = None
    dry_run: bool = False
    restore: bool = False


def labels_from(fields: Mapping[str, str | date | None], meta: Mapping[str, object]) -> Labels:
    """Build labels from fields. Other fields become metadata. A bad date raises ValueError."""
    # Ignore empty options, which come from unset shell variables. But "" is a valid suite.
    given = {key: value for key, value in fields.items() if value or (key, value) == ("suite", "")}
    labels: dict[str, Any] = {key: str(given.pop(key)) for key in _NAMES if key in given}
    labels |= {key: parse_date(given.pop(key) or "") for key in _DATES if key in given}
    return Labels(**labels, meta=as_text({**given, **meta}))


def hints_from(**given: str | Iterable[str] | None) -> Hints:
    """Build hints from options. A list may also be a comma-separated string."""
    for key in ("events", "classes", "parameters"):
        items = given.get(key) or ()
        items = items.split(",") if isinstance(items, str) else items
        given[key] = [item.strip() for item in items]
    try:
        return msgspec.convert(given, Hints)
    except msgspec.ValidationError as error:
        raise Error(f"{error}; `benchbook ingest --help` lists the choices") from None


def with_source(options: Options, source: SourceConfig, fields: Mapping[str, str]) -> Options:
    """Return the options, with gaps filled from the path's fields and then the config source."""
    hints = {key: value for key, value in asdict(options.hints).items() if value}
    in_path = labels_from(fields, {}) if fields else _NO_LABELS
    return Options(
        first_wins(options.labels, in_path, _fill_fields(source.labels, fields)),
        replace(source.hints, **hints),
        options.format or source.format,
        options.repo,
        options.dry_run,
        options.restore,
    )


def _fill_fields(labels: Labels, fields: Mapping[str, str]) -> Labels:
    """Replace each `{field}` in a source's labels by that field of the path."""

    def fill(text: str) -> str:
        return re.sub(r"\{(\w+)\}", lambda match: fields.get(match[1], match[0]), text)

    names = {key: fill(text) for key in _NAMES if (text := getattr(labels, key))}
    return replace(labels, **names, meta={key: fill(text) for key, text in labels.meta.items()})


def first_wins(*labels: Labels) -> Labels:
    """Merge labels. For each field, the first argument that sets it wins."""
    return reduce(_override, reversed(labels))


def _override(weak: Labels, strong: Labels) -> Labels:
    """Return `weak` with every field that `strong` sets replaced."""
    if strong == _NO_LABELS:
        return weak
    if weak == _NO_LABELS:
        return strong
    # A commit's date does not carry over to another commit.
    if strong.commit and weak.commit is not None and not same_commit(strong.commit, weak.commit):
        weak = replace(weak, commit_date=None)
    stated = {key: value for key, value in asdict(strong).items() if value is not None}
    return replace(weak, **stated | {"meta": {**weak.meta, **strong.meta}})
