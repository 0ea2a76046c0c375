"""The config: `benchbook.toml`, or `[tool.benchbook]` in `pyproject.toml`."""

import json
import re
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec

from benchbook.errors import ConfigError
from benchbook.matching import use_instead
from benchbook.patterns import PathPattern
from benchbook.records import Better, Hints, Labels
from benchbook.rules import Rule, parse_budget, parse_percentage

SITE_MANIFEST = ".benchbook-site"
"""The file that marks a folder as a built site, and lists what the builder wrote there."""


_Web = Annotated[str, msgspec.Meta(pattern="^https?://")]


class _Source(msgspec.Struct, forbid_unknown_fields=True):
    path: str
    format: str | None = None
    machine: str | None = None
    branch: str | None = None
    suite: str | None = None
    benchmark: str | None = None
    meta: dict[str, str] = {}
    events: tuple[str, ...] = ()
    device: str | None = None
    classes: tuple[str, ...] = ()
    date_order: Literal["dmy", "mdy"] | None = None
    decimal: Literal["point", "comma"] | None = None


class _Machine(msgspec.Struct, forbid_unknown_fields=True):
    devices: list[str] = []


class SiteSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The `[site]` table. Its paths are relative to the config."""

    version: str = ""
    logo: str | None = None
    css: tuple[str, ...] = ()
    templates: str | None = None
    url: _Web | None = None
    """Where the site is published, for the feed's links."""
    repository: _Web | None = None
    """A repository's address, or that of a commit with `{commit}` in it."""
    distributions: Annotated[int, msgspec.Meta(ge=0)] = 100
    """How many of each machine's newest runs show their samples."""
    list_sources: bool = False
    retire_after: Annotated[int, msgspec.Meta(ge=1)] = 30
    """Days that a benchmark may lag behind the newest run."""


class _Rule(msgspec.Struct, forbid_unknown_fields=True):
    suite: str | None = None
    benchmark: str | None = None
    scope: str | None = None
    counter: str | None = None
    machine: str | None = None
    threshold: str | float | None = None
    budget: str | float | None = None
    better: Better | None = None
    ignore: bool | None = None


class _Settings(msgspec.Struct, forbid_unknown_fields=True):
    title: str = "benchbook"
    introduction: str = ""
    main_branch: str | None = None
    machine: str | None = None
    suite: str | None = None
    all_definitions: bool = False
    machines: dict[str, _Machine] = {}
    sources: list[_Source] = []
    rules: list[_Rule] = []
    site: SiteSettings = SiteSettings()


@dataclass(frozen=True, slots=True)
class Source:
    """One `[[sources]]` entry: where result files lie, and what to say of them."""

    path: str
    pattern: PathPattern
    format: str | None
    labels: Labels
    hints: Hints


@dataclass(frozen=True, slots=True)
class Config:
    folder: Path
    """What paths are relative to: the config's folder, or else the current one."""
    title: str
    introduction: str
    main_branches: tuple[str, ...]
    defaults: Labels
    all_definitions: bool
    devices: Mapping[str, Sequence[str]]
    """By a glob for the machines that have them."""
    sources: tuple[Source, ...]
    rules: tuple[Rule, ...]
    site: SiteSettings

    def is_main(self, branch: str | None) -> bool:
        """Whether a run on this branch belongs to history."""
        return branch is None or branch in self.main_branches


def load_config(path: Path | None) -> Config:
    """Read `path`, or else the current folder's config. No config at all is fine."""
    usual = (Path("benchbook.toml"), Path("pyproject.toml"))
    path = path or next(filter(Path.is_file, usual), None)
    settings = _read_settings(path) if path else _Settings()
    folder = (path.parent if path else Path()).resolve()
    return Config(
        folder=folder,
        title=settings.title,
        introduction=settings.introduction,
        main_branches=(settings.main_branch,) if settings.main_branch else ("main", "master"),
        defaults=Labels(machine=settings.machine, suite=settings.suite),
        all_definitions=settings.all_definitions,
        devices={glob: machine.devices for glob, machine in settings.machines.items()},
        sources=tuple(_source(entry, folder, path) for entry in settings.sources),
        rules=tuple(_rule(entry, path) for entry in settings.rules),
        site=settings.site,
    )


def _read_settings(path: Path) -> _Settings:
    try:
        data = path.read_bytes()
        table: Any = tomllib.loads(data.decode(json.detect_encoding(data)))
    except OSError as error:
        raise ConfigError(f"{path}: {error.strerror}; check the config's path") from None
    except ValueError as error:
        raise ConfigError(f"{path}: not valid TOML: {error}") from None
    if path.name == "pyproject.toml":
        table = table.get("tool", {}).get("benchbook", {})
    try:
        return msgspec.convert(table, _Settings)
    except msgspec.ValidationError as error:
        raise ConfigError(f"{path}: {error}{_suggest_key(str(error))}") from None


def _suggest_key(message: str) -> str:
    if not (unknown := re.search(r"unknown field `(.*?)`", message)):
        return ""
    tables = {"sources": _Source, "machines": _Machine, "rules": _Rule, "site": SiteSettings}
    table: Any = next((kind for name, kind in tables.items() if f"$.{name}" in message), _Settings)
    return f"; {use_instead(unknown[1], table.__struct_fields__)}"


def _rule(entry: _Rule, path: Path | None) -> Rule:
    fields = msgspec.structs.asdict(entry)
    try:
        for key, parse in (("threshold", parse_percentage), ("budget", parse_budget)):
            fields[key] = None if fields[key] is None else parse(fields[key])
    except ValueError as error:
        raise ConfigError(f"{path}: in [[rules]], the {key} {error}") from None
    return Rule(**fields)


def _source(entry: _Source, folder: Path, path: Path | None) -> Source:
    try:
        pattern = PathPattern.parse(entry.path, folder)
    except ValueError as error:
        raise ConfigError(
            f"{path}: in the source {entry.path!r}, {error}; write fields like {{machine}}"
        ) from None
    labels = Labels(
        machine=entry.machine,
        branch=entry.branch,
        suite=entry.suite,
        benchmark=entry.benchmark,
        meta=entry.meta,
    )
    hints = msgspec.convert(entry, Hints, from_attributes=True)
    return Source(entry.path, pattern, entry.format, labels, hints)
