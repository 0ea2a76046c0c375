"""Noticing that CI's host names, which differ in every job, are splitting a history."""

import re
import shlex
from collections import defaultdict
from collections.abc import Collection, Iterator
from os.path import commonprefix

from sqlalchemy import Connection

from benchbook.listings import RunRow
from benchbook.records import Problem
from benchbook.store import machines

_ENOUGH = 3
# fv-az1210-458, 3f2a9c1b7d4e and runnervmf4ws1, but not pi5 or board-12.
_GENERATED = re.compile(r"\d\D*\d\D*\d|[a-z]\d+[a-z]|^(?:runnervm|pkrvm)", re.IGNORECASE)


def split_history(connection: Connection, runs: Collection[RunRow], book: str) -> Iterator[Problem]:
    """Warn if one of these new runs is on one of several like-named hosts that came and went.

    A farm's boards are alike too, but they return, and measure the same commits.
    """
    if not (new := {host for run in runs if _GENERATED.search(host := _host(run.machine))}):
        return
    occasions = defaultdict(set)
    for machine, occasion in machines.occasions(connection):
        occasions[_host(machine)].add(occasion)
    kinds = defaultdict(list)
    for host, its in sorted(occasions.items()):
        if len(its) == 1 and _GENERATED.search(host):
            kinds[_kind(host)].append(host)
    for hosts in kinds.values():
        apart = len(set().union(*(occasions[host] for host in hosts))) >= max(_ENOUGH, len(hosts))
        if apart and new.intersection(hosts):
            cause = (
                f"{len(hosts)} machines such as {hosts[0]} and {hosts[1]} were each used once; "
                "if they are CI's hosts, their names are splitting one history"
            )
            command = f"benchbook rename machine {shlex.quote(_glob(hosts))} ci"
            yield Problem(cause, f"join them with `{command}`, and give --machine ci", file=book)


def _host(machine: str) -> str:
    return machine.partition("/")[0]


def _kind(host: str) -> str:
    """A container's name is all hash. The others begin alike."""
    return "hash" if re.fullmatch(r"[0-9a-f]{12}", host) else host[:3]


def _glob(hosts: list[str]) -> str:
    if _kind(hosts[0]) == "hash":
        return "?" * len(hosts[0])
    start = commonprefix(hosts)  # noqa: RUF071 - These are no paths.
    return f"{re.split(r'[0-9]', start)[0] or start}*"
