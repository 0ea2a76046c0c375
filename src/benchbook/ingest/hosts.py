"""Warns when the throwaway host names of CI runners are splitting one history."""

import re
import shlex
from collections import defaultdict
from collections.abc import Collection, Iterator
from os.path import commonprefix

from sqlalchemy import Connection

from benchbook.names import host_of
from benchbook.records import Problem
from benchbook.results import RunRow
from benchbook.store import read

_MIN_ONE_OFF_HOSTS = 3
# Matches fv-az1210-458, 3f2a9c1b7d4e and runnervmf4ws1, but not pi5 or board-12.
_GENERATED_HOST = re.compile(
    r"\d\D*\d\D*\d|[a-z]\d+[a-z]|^(?:runnervm|pkrvm|runner-|fv-az)", re.IGNORECASE
)


# The names of GitHub's and GitLab's hosted runners. A pool reuses them, so they recur.
_HOSTED_RUNNER = re.compile(
    r"fv-az\d+-\d+|(?:runnervm|pkrvm)\w+|runner-.+-concurrent-\d+", re.IGNORECASE
)


def split_history_warnings(
    connection: Connection, runs: Collection[RunRow], book: str
) -> Iterator[Problem]:
    """Yield a warning if a new run is on one of several similar, short-lived hosts.

    Boards in a farm have similar names too, but they are reused, and measure the same commits.
    """
    if not (new := {host for run in runs if _GENERATED_HOST.search(host := host_of(run.machine))}):
        return
    commits = defaultdict(set)
    for machine, commit in read.machine_commits(connection):
        commits[host_of(machine)].add(commit)
    groups = defaultdict(list)
    for host, host_commits in sorted(commits.items()):
        if _HOSTED_RUNNER.fullmatch(host) or (
            len(host_commits) == 1 and _GENERATED_HOST.search(host)
        ):
            groups[_host_group(host)].append(host)
    for hosts in groups.values():
        is_pool = all(map(_HOSTED_RUNNER.fullmatch, hosts))
        all_differ = len(set().union(*(commits[host] for host in hosts))) >= len(hosts)
        if len(hosts) >= _MIN_ONE_OFF_HOSTS and (is_pool or all_differ) and new.intersection(hosts):
            how = "are named like hosted runners" if is_pool else "were each used once"
            cause = (
                f"{len(hosts)} machines such as {hosts[0]} and {hosts[1]} {how}; "
                "if they are CI's hosts, their names are splitting one history"
            )
            command = f"benchbook rename machine {shlex.quote(_glob(hosts))} ci"
            yield Problem(cause, f"join them with `{command}`, and give --machine ci", file=book)


def _host_group(host: str) -> str:
    """Return a key shared by similar hosts: "hash" for containers, or else the name's start."""
    return "hash" if re.fullmatch(r"[0-9a-f]{12}", host) else host[:3]


def _glob(hosts: list[str]) -> str:
    """Return a glob that matches these similar hosts."""
    if _host_group(hosts[0]) == "hash":
        return "?" * len(hosts[0])
    start = commonprefix(hosts)  # noqa: RUF071 - These are not paths.
    return f"{re.split(r'[0-9]', start)[0] or start}*"
