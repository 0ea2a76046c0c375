"""`rename`: works out what the old name refers to, and renames it."""

from collections.abc import Collection
from datetime import UTC, datetime
from typing import get_args

from msgspec.structs import asdict, replace
from sqlalchemy import Connection

from benchbook.config import Config
from benchbook.definitions import BenchmarkDefinition, CounterDefinition, Definition, Origin
from benchbook.errors import AmbiguousError, Error
from benchbook.names import find, not_found
from benchbook.records import Benchmark, Counter
from benchbook.results import Renamed
from benchbook.store import definitions, read, renames
from benchbook.store.database import Database
from benchbook.store.renames import Kind, Rename, Thing


def rename(
    database: Database,
    config: Config,
    kind: Kind,
    old: str,
    new: str,
    suite: str | None,
    profiler: str | None,
    dry_run: bool,
) -> Renamed:
    """Rename a benchmark, suite, counter or machine, and return what changed."""
    if kind not in get_args(Kind):
        raise Error(f"{kind!r} cannot be renamed; use one of {', '.join(get_args(Kind))}")
    if old == new or not (new.strip() or kind == "suite"):
        raise Error(f"the {kind} {old!r} needs a new name; give one that differs and is not empty")
    if (suite is not None and kind != "benchmark") or (profiler is not None and kind != "counter"):
        raise Error("--suite is only for renaming a benchmark, and --profiler for a counter")
    with database.writing() as connection, connection.begin() as transaction:
        change = Rename(kind, old, new, datetime.now(UTC))
        change = _resolve(connection, change, suite, profiler)
        _copy_definition(connection, change)
        effect = renames.apply(connection, change)
        if dry_run:
            transaction.rollback()
    names = {_display_name(each): _display_name(change(each)) for each in effect.things}
    return Renamed(names, effect.merged, len(effect.run_ids), effect.left, effect.notes)


def _resolve(
    connection: Connection, change: Rename, suite: str | None, profiler: str | None
) -> Rename:
    """Return the rename with its suite or profiler filled in. Raise unless exactly one fits."""
    kind, old = change.kind, change.old
    candidates: dict[str, Rename] = {}
    things: Collection[Thing]
    if kind == "machine":
        things = known = list(read.machines(connection).values())
    elif kind == "counter":
        things = counters = list(read.counters(connection).values())
        if profiler is not None:
            keys = (lambda c: c.profiler.name, lambda c: c.profiler.library, _profiler_name)
            things = counters = find("profiler", profiler, counters, *keys)
        known = [each.name for each in counters]
        candidates = {
            _profiler_name(each): replace(change, profiler=each.profiler) for each in counters
        }
    else:
        things = benchmarks = list(read.benchmarks(connection).values())
        if suite is not None:
            things = benchmarks = find("suite", suite, benchmarks, lambda each: each.suite)
        known = [each.suite for each in benchmarks]
        if kind == "benchmark":
            candidates = {repr(name): replace(change, suite=name) for name in known}
            known = [name for each in benchmarks for name in (each.name, each.family)]
    matches = {
        title: each
        for title, each in sorted((candidates or {"": change}).items())
        if any(each.covers(thing, old) for thing in things)
    }
    if not matches:
        raise not_found(kind, old, known)
    if len(matches) > 1:
        where = "profiler" if kind == "counter" else "suite"
        question = f"the {kind} {old!r} is in several {where}s; say which with --{where}:"
        raise AmbiguousError(question, list(matches))
    return matches.popitem()[1]


def _profiler_name(counter: Counter) -> str:
    return f"{counter.profiler.library} {counter.profiler.name}".strip()


def _copy_definition(connection: Connection, change: Rename) -> None:
    """Copy the old name's definition to the new name, unless the new name has one.

    The values then keep their meaning. The copy has the origin "result", so a definition that the
    user writes for the new name overrides it.
    """
    statements = definitions.statements(connection)
    if any(_defines(each.definition, change, change.new) for each in statements):
        return
    fields: dict[str, object] = {}
    first: Definition | None = None
    for origin in get_args(Origin):
        for each in statements:
            if each.origin == origin and _defines(each.definition, change, change.old):
                first = first or each.definition
                fields |= {k: v for k, v in asdict(each.definition).items() if v not in (None, "")}
    if first:
        copy = replace(first, **fields | {"name": change.new})
        if isinstance(copy, CounterDefinition) and change.profiler:
            # The alias keeps formulas that use the old name working.
            aliases = tuple(dict.fromkeys([*(copy.aliases or ()), change.old]))
            owner = change.profiler
            copy = replace(copy, aliases=aliases, library=owner.library, profiler=owner.name)
        definitions.define(connection, "result", "", [copy])


def _defines(definition: Definition, change: Rename, name: str) -> bool:
    """True if the definition is for `name`, within the rename's suite or profiler."""
    if isinstance(definition, CounterDefinition) and (owner := change.profiler):
        return (
            name in (definition.name, *(definition.aliases or ()))
            and definition.library in ("", owner.library)
            and definition.profiler.casefold() in ("", owner.name.casefold())
        )
    if isinstance(definition, BenchmarkDefinition) and change.kind == "benchmark":
        return definition.name == name and definition.suite in (None, change.suite)
    return False


def _display_name(thing: Thing) -> str:
    if isinstance(thing, Benchmark):
        return f"{thing.suite}: {thing.name}" if thing.suite else thing.name
    return thing if isinstance(thing, str) else thing.name
