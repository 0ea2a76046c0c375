"""The config: `benchbook.toml`, or `[tool.benchbook]` in `pyproject.toml`."""

import json
import re
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import msgspec

from benchbook.errors import ConfigError
from benchbook.matching import use_instead
from benchbook.patterns import PathPattern
from benchbook.records import Hints, Labels

SITE_MANIFEST = ".benchbook-site"
"""The file that marks a folder as a built site, and lists what the builder wrote there."""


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


class _Settings(msgspec.Struct, forbid_unknown_fields=True):
    title: str = "benchbook"
    introduction: str = ""
    main_branch: str | None = None
    machine: str | None = None
    suite: str | None = None
    all_definitions: bool = False
    machines: dict[str, _Machine] = {}
    sources: list[_Source] = []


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
    keys = (
        _Source if "$.sources" in message else _Machine if "$.machines" in message else _Settings
    ).__struct_fields__
    return f"; {use_instead(unknown[1], keys)}"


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
