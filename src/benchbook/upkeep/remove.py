"""Choosing runs to remove."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from datetime import UTC, date, datetime, timedelta

from benchbook.dates import parse_date
from benchbook.errors import Error, NotFoundError
from benchbook.names import find, host_of, is_glob
from benchbook.query.selection import RunName, named_runs
from benchbook.results import Listing, RunRow
from benchbook.store import read, removals
from benchbook.store.database import Database

_AGE = re.compile(r"(\d{1,5}) ?([hdwy])")
_HOURS = {"h": 1, "d": 24, "w": 7 * 24, "y": 365 * 24}


def remove(
    database: Database,
    names: Sequence[RunName],
    branch: str | None,
    machine: str | None,
    before: str | date | timedelta | None,
    dry_run: bool,
) -> Listing[RunRow]:
    if not names and (branch, machine, before) == (None, None, None):
        raise Error("say which runs to remove: name them, or give a branch, a machine or an age")
    # An unset shell variable must not widen what goes.
    if "" in (*names, branch, machine, before):
        raise Error("a condition for the runs to remove is empty; give it a value, or leave it out")
    limit = None if before is None else _moment(before)
    if dry_run:
        with database.reading() as connection:
            return _chosen(read.runs(connection), names, branch, machine, limit)
    with database.writing() as connection, connection.begin():
        if runs := _chosen(read.runs(connection), names, branch, machine, limit):
            removals.remove(connection, [run.id for run in runs])
    return runs


def _chosen(
    everything: list[RunRow],
    names: Sequence[RunName],
    branch: str | None,
    machine: str | None,
    limit: datetime | None,
) -> Listing[RunRow]:
    """Each name is looked up among all runs, so that a mistyped one is an error."""
    conditions: list[Iterable[RunRow]] = []
    if branch is not None:
        conditions.append(_matching("branch", branch, everything, lambda run: run.branch or ()))
    if machine is not None:
        ways = (lambda run: run.machine, lambda run: host_of(run.machine))
        conditions.append(_matching("machine", machine, everything, *ways))
    if limit:
        conditions.append(run for run in everything if run.date < limit)
    ids = {run.id for run in everything}.intersection(
        *({run.id for run in runs} for runs in conditions)
    )
    if names:
        ids &= named_ids(everything, names, [run for run in everything if run.id in ids])
    return Listing(RunRow, (run for run in everything if run.id in ids))


def _matching(
    kind: str, pattern: str, runs: list[RunRow], *ways: Callable[[RunRow], str | Collection[str]]
) -> list[RunRow]:
    try:
        return find(kind, pattern, runs, *ways)
    except NotFoundError:
        # A nightly job that clears `pr/*` away must not fail once it has.
        if is_glob(pattern):
            return []
        raise


def named_ids(
    everything: Sequence[RunRow], names: Iterable[RunName], candidates: Sequence[RunRow]
) -> set[int]:
    """`latest` is the last of the candidates."""
    return {
        run.id
        for name in (each.id if isinstance(each, RunRow) else each for each in names)
        for run in (candidates[-1:] if name == "latest" else named_runs(everything, name))
    }


def _moment(before: str | date | timedelta) -> datetime:
    try:
        if isinstance(before, str) and (age := _AGE.fullmatch(before.strip())):
            before = timedelta(hours=int(age[1]) * _HOURS[age[2]])
        return datetime.now(UTC) - before if isinstance(before, timedelta) else parse_date(before)
    except (ValueError, OverflowError) as error:
        raise Error(f"{error}; write a date as 2025-04-03, or an age as 90d, 12w or 2y") from None
