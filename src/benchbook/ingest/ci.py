"""CI providers: the labels in their variables, and the throwaway names of their hosted runners."""

import json
import re
import shlex
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from os.path import commonprefix
from pathlib import Path

from sqlalchemy import Connection

from benchbook.dates import parse_date
from benchbook.names import host_of
from benchbook.records import Labels, Problem
from benchbook.results import RunRow
from benchbook.store import read

_ENOUGH = 3
# fv-az1210-458, 3f2a9c1b7d4e and runnervmf4ws1, but not pi5 or board-12.
_GENERATED = re.compile(r"\d\D*\d\D*\d|[a-z]\d+[a-z]|^(?:runnervm|pkrvm)", re.IGNORECASE)


def split_history_warnings(
    connection: Connection, runs: Collection[RunRow], book: str
) -> Iterator[Problem]:
    """Warn if one of these new runs is on one of several like-named hosts that came and went.

    A farm's boards are alike too, but they return, and measure the same commits.
    """
    if not (new := {host for run in runs if _GENERATED.search(host := host_of(run.machine))}):
        return
    occasions = defaultdict(set)
    for machine, occasion in read.machine_commits(connection):
        occasions[host_of(machine)].add(occasion)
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


def _kind(host: str) -> str:
    """A container's name is all hash. The others begin alike."""
    return "hash" if re.fullmatch(r"[0-9a-f]{12}", host) else host[:3]


def _glob(hosts: list[str]) -> str:
    if _kind(hosts[0]) == "hash":
        return "?" * len(hosts[0])
    start = commonprefix(hosts)  # noqa: RUF071 - These are no paths.
    return f"{re.split(r'[0-9]', start)[0] or start}*"


def ci_labels(environ: Mapping[str, str], main_branches: Sequence[str]) -> Labels:
    get = environ.get

    def branch(proposed: str | None, number: str | None, pushed: str | None) -> str | None:
        # A fork's own `main` is not ours.
        return f"pr/{number}" if proposed in main_branches else proposed or pushed

    if get("GITHUB_ACTIONS"):
        ref = get("GITHUB_REF_NAME", "") if get("GITHUB_REF_TYPE") != "tag" else ""
        name = branch(get("GITHUB_HEAD_REF"), ref.partition("/")[0], ref or None)
        return Labels(commit=get("GITHUB_SHA"), branch=name)
    if get("GITLAB_CI"):
        date, proposed = get("CI_COMMIT_TIMESTAMP"), get("CI_MERGE_REQUEST_SOURCE_BRANCH_NAME")
        return Labels(
            commit=get("CI_COMMIT_SHA"),
            commit_date=parse_date(date) if date else None,
            branch=branch(proposed, get("CI_MERGE_REQUEST_IID"), get("CI_COMMIT_BRANCH")),
        )
    return Labels()


def pull_request_head(environ: Mapping[str, str]) -> str:
    """A pull request's job checks out a merge, but is often told the proposed commit's hash."""
    try:
        event = json.loads(Path(environ["GITHUB_EVENT_PATH"]).read_bytes())
        return str(event["pull_request"]["head"]["sha"])
    except (KeyError, OSError, TypeError, ValueError):
        return environ.get("CI_MERGE_REQUEST_SOURCE_BRANCH_SHA", "")


def hosted_runner(environ: Mapping[str, str]) -> str | None:
    """The OS and architecture, if this is one of a CI service's own short-lived machines."""
    if environ.get("RUNNER_ENVIRONMENT") == "github-hosted":
        return f"{environ.get('RUNNER_OS')}-{environ.get('RUNNER_ARCH')}".lower()
    if "runners-manager.gitlab.com" in environ.get("CI_RUNNER_DESCRIPTION", ""):
        return environ.get("CI_RUNNER_EXECUTABLE_ARCH", "").replace("/", "-") or None
    return None
