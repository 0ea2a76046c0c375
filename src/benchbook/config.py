"""The config: `benchbook.toml`, or `[tool.benchbook]` in `pyproject.toml`.

Each table is one struct, which msgspec fills and checks. Its fields are the table's keys.
"""

import os
import re
import tomllib
from collections.abc import Iterable
from functools import cached_property, partial
from itertools import takewhile
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

import msgspec
from msgspec.structs import replace

from benchbook.errors import ConfigError
from benchbook.names import glob_matches, host_of, suggest_key
from benchbook.records import DATA_BRANCH, Benchmark, Better, Hints, Labels, Scope
from benchbook.text import decode
from benchbook.units import parse_unit

SITE_MANIFEST = ".benchbook-site"
"""The file that marks a folder as a built site, and lists what the builder wrote there."""

_WebAddress = Annotated[str, msgspec.Meta(pattern="^https?://")]
_QUANTITY = re.compile(r"\s*(-?[\d_]*\.?\d+(?:[eE][-+]?\d{1,2})?)\s*(.*)")
_SECONDS = {"": 1, "s": 1, "m": 60, "min": 60, "h": 3600}

_TOKEN = re.compile(r"(\{[^{}/]*\}|\*\*/|\*+|\?)")
_WILDCARDS = {"**/": r"(?:[^/]+/)*", "?": r"[^/]"}
_CLOCK = r"[T_ -]\d\d[-:]?\d\d(?:[-:]?\d\d)?(?:Z|\+\d\d:?\d\d|-\d\d:\d\d)?"
_FIELDS = dict.fromkeys(("date", "commit_date"), rf"\d{{4}}[-.]?\d\d[-.]?\d\d(?:{_CLOCK})?")


class PathPattern:
    """A pattern such as `results/{machine}/*.json`. One that matches a folder covers its files."""

    def __init__(self, text: str, folder: Path) -> None:
        parts = Path(text).parts
        fixed = list(takewhile(lambda part: not re.search(r"[{}*?]", part), parts))
        self.text = text
        self.root = folder.joinpath(*fixed).resolve()
        """The deepest path that the pattern spells out in full."""
        rest = "".join(f"/{part}" for part in parts[len(fixed) :])
        self._rest = re.compile(f"{_to_regex(rest)}(?:/.*)?")

    def match(self, path: str | Path) -> dict[str, str] | None:
        """Return the fields in an absolute path, or None if the pattern does not cover it."""
        # As text, since pathlib would take most of the time of an ingest with nothing new.
        path, root = os.fspath(path), os.fspath(self.root).rstrip(os.sep)
        if not os.path.normcase(path).startswith(os.path.normcase(root)):
            return None
        rest = path[len(root) :].replace(os.sep, "/")
        # A file that was compressed later is still the same file.
        found = self._rest.fullmatch(rest.removesuffix(".gz")) if rest != ".gz" else None
        found = found or self._rest.fullmatch(rest)
        return found.groupdict() if found else None


def _to_regex(pattern: str) -> str:
    pieces, seen = [], set()
    for index, token in enumerate(_TOKEN.split(pattern)):
        if index % 2 == 0:
            if "{" in token or "}" in token:
                raise ValueError("a brace is not paired")
            pieces.append(re.escape(token))
        elif not token.startswith("{"):
            pieces.append(_WILDCARDS.get(token, r"[^/]*"))
        elif not (name := token[1:-1]).isidentifier():
            raise ValueError(f"{token} is not a field's name")
        elif name in seen:
            pieces.append(f"(?P={name})")
        else:
            seen.add(name)
            pieces.append(f"(?P<{name}>{_FIELDS.get(name, '[^/]+')})")
    return "".join(pieces)


class SourceConfig(Hints, frozen=True, kw_only=True, forbid_unknown_fields=True, dict=True):
    """One `[[sources]]` entry: where result files are, and how to label and read them."""

    path: PathPattern
    format: str | None = None
    machine: str | None = None
    branch: str | None = None
    suite: str | None = None
    benchmark: str | None = None
    meta: dict[str, str] = msgspec.field(default_factory=dict)

    @cached_property
    def labels(self) -> Labels:
        return msgspec.convert(self, Labels, from_attributes=True)

    @cached_property
    def hints(self) -> Hints:
        return Hints(**{name: getattr(self, name) for name in Hints.__struct_fields__})


class MachineConfig(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """One `[machines.GLOB]` table."""

    devices: list[str] = []


class SiteConfig(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The `[site]` table. Its paths are relative to the config."""

    version: str = ""
    logo: str | None = None
    css: tuple[str, ...] = ()
    templates: str | None = None
    url: _WebAddress | None = None
    """Where the site is published, for the feed's links."""
    repository: _WebAddress | None = None
    """A repository's address, or that of a commit with `{commit}` in it."""
    distributions: Annotated[int, msgspec.Meta(ge=0)] = 100
    """How many of each machine's newest runs show their samples."""
    list_sources: bool = False
    pages: str | tuple[str, ...] = ()
    """Globs for the project's own Markdown pages."""
    retire_after: Annotated[int, msgspec.Meta(ge=1)] = 30
    """Days that a benchmark may lag behind the newest run."""
    libraries: tuple[str, ...] = ()
    """The libraries whose reference pages are shown, with or without data."""


class Duration(float):
    """Seconds, written as a number or as `"90s"`, `"30m"` or `"2h"`."""

    def __new__(cls, given: str | float) -> "Duration":
        match = _QUANTITY.fullmatch(str(given))
        if not match or match[2] not in _SECONDS or float(match[1]) <= 0:
            raise ValueError(f'{given!r} is not a duration; write it as "90s", "30m" or "2h"')
        return super().__new__(cls, float(match[1]) * _SECONDS[match[2]])


class MeasureConfig(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The `[measure]` table: shell commands that build a commit and run its benchmarks."""

    command: str = ""
    setup: str = ""
    timeout: Duration | None = None
    """How long each of them may take."""


class RetentionConfig(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The `[retention]` table: what `push` sends and `compact` keeps."""

    samples: Annotated[int, msgspec.Meta(ge=2)] | Literal["all"] = 200
    sources: bool = False


class Percentage(float):
    """A fraction that is written as `"5%"`."""

    def __new__(cls, given: str) -> "Percentage":
        match = _QUANTITY.fullmatch(str(given))
        if not match or match[2].strip() != "%" or float(match[1]) < 0:
            raise ValueError(f'{given!r} is not a percentage; write it as "5%"')
        return super().__new__(cls, float(match[1]) / 100)


class Budget:
    """The worst value allowed, in base units. One with a unit applies to counters in that unit."""

    def __init__(self, given: str | float) -> None:
        if not (match := _QUANTITY.fullmatch(str(given))) or match[2][:1] in (",", "."):
            raise ValueError(f'{given!r} is not a quantity; write it as "2.5 ms" or 1200')
        unit = parse_unit(match[2])
        self.value = unit.to_base(float(match[1]))
        self.unit = unit.base if match[2] else None

    def __repr__(self) -> str:
        return f"Budget({self.value!r}, {self.unit!r})"


class Subject(NamedTuple):
    """The names of a series that rules and notes match against."""

    benchmark: Benchmark
    scope: Scope
    counter_names: tuple[str, ...]
    unit: str
    machine: str

    def matches(self, benchmark: str | None, counter: str | None, machine: str | None) -> bool:
        """True if the series matches all three globs. None matches anything."""
        return (
            _any_matches(benchmark, self.benchmark.name, self.benchmark.family)
            and _any_matches(counter, *self.counter_names)
            and _any_matches(machine, self.machine, host_of(self.machine))
        )


def _any_matches(pattern: str | None, *names: str) -> bool:
    return pattern is None or any(glob_matches(name, pattern, sets=False) for name in names)


class Rule(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """One `[[rules]]` entry: five globs that choose series, and four settings for them."""

    suite: str | None = None
    benchmark: str | None = None
    scope: str | None = None
    counter: str | None = None
    machine: str | None = None
    threshold: Percentage | None = None
    budget: Budget | None = None
    better: Better | None = None
    ignore: bool | None = None

    def matches(self, subject: Subject) -> bool:
        """True if the series matches all five globs."""
        return (
            subject.matches(self.benchmark, self.counter, self.machine)
            and _any_matches(self.suite, subject.benchmark.suite)
            and _any_matches(self.scope, "/".join(subject.scope))
        )

    def applies_to(self, subject: Subject) -> bool:
        """True if the whole rule applies: the series matches, and any budget fits its unit."""
        fits = not self.budget or self.budget.unit in (None, subject.unit)
        return fits and self.matches(subject)


_NO_RULE = Rule()


def effective_rule(rules: Iterable[Rule], subject: Subject) -> Rule:
    """Merge the settings of the rules that match a series. Where they differ, the last wins.

    A budget in another unit is dropped, and the rest of its rule is kept.
    """
    merged = _NO_RULE
    for rule in (each for each in rules if each.matches(subject)):
        keys = ("threshold", "budget", "better", "ignore")
        settings = {key: value for key in keys if (value := getattr(rule, key)) is not None}
        if rule.budget and not rule.applies_to(subject):
            del settings["budget"]
            if not settings:
                continue
        scope = merged.scope if rule.scope is None else rule.scope
        merged = replace(merged, scope=scope, **settings)
    return merged


class Config(msgspec.Struct, forbid_unknown_fields=True, dict=True):
    """The top-level keys."""

    title: str = "benchbook"
    introduction: str = ""
    repo: str | None = None
    """The repository that gives the commit graph. It labels no run."""
    main_branch: str | None = None
    branches: tuple[str, ...] = ()
    """Globs for the long-lived branches, each of which has a history of its own."""
    data_branch: Annotated[str, msgspec.Meta(pattern=rf"^{DATA_BRANCH}(-[\w-]+)?$")] = DATA_BRANCH
    """Projects that share a repository each need their own."""
    machine: str | None = None
    suite: str | None = None
    all_definitions: bool = False
    machines: dict[str, MachineConfig] = {}
    sources: tuple[SourceConfig, ...] = ()
    rules: tuple[Rule, ...] = ()
    site: SiteConfig = SiteConfig()
    measure: MeasureConfig = MeasureConfig()
    retention: RetentionConfig = RetentionConfig()

    @cached_property
    def folder(self) -> Path:
        """The folder that paths are relative to. `load_config` sets it to the config file's."""
        return Path().resolve()

    @property
    def defaults(self) -> Labels:
        """The labels for files that state none."""
        return Labels(machine=self.machine, suite=self.suite)

    @property
    def devices(self) -> dict[str, list[str]]:
        """The devices of each glob of machines."""
        return {glob: machine.devices for glob, machine in self.machines.items()}


def load_config(path: Path | None) -> Config:
    """Read `path`, or else the current folder's config. Without one, return the defaults."""
    usual = (Path("benchbook.toml"), Path("pyproject.toml"))
    path = path or next(filter(Path.is_file, usual), None)
    folder = (path.parent if path else Path()).resolve()
    table = _read_table(path) if path else {}
    try:
        config = msgspec.convert(table, Config, dec_hook=partial(_parse_value, folder))
    except msgspec.ValidationError as error:
        raise ConfigError(f"{path}: {error}{_key_advice(str(error))}") from None
    config.folder = folder
    return config


def _read_table(path: Path) -> Any:
    try:
        table = tomllib.loads(decode(path.read_bytes()))
    except OSError as error:
        raise ConfigError(f"{path}: {error.strerror}; check the config's path") from None
    except ValueError as error:
        raise ConfigError(f"{path}: not valid TOML: {error}") from None
    return table.get("tool", {}).get("benchbook", {}) if path.name == "pyproject.toml" else table


def _parse_value(folder: Path, kind: type, given: Any) -> object:
    """Build a value whose type msgspec does not know."""
    if kind is not PathPattern:
        return kind(given)
    try:
        return PathPattern(given, folder)
    except ValueError as error:
        raise ValueError(
            f"in the source {given!r}, {error}; write fields like {{machine}}"
        ) from None


def _key_advice(message: str) -> str:
    if not (unknown := re.search(r"unknown field `(.*?)`", message)):
        return ""
    tables = {"sources": SourceConfig, "machines": MachineConfig, "rules": Rule, "site": SiteConfig}
    tables |= {"measure": MeasureConfig, "retention": RetentionConfig}
    table: Any = next((kind for name, kind in tables.items() if f"$.{name}" in message), Config)
    return f"; {suggest_key(unknown[1], table.__struct_fields__)}"
