"""Reads labels from GitHub Actions and GitLab CI, and detects their runners' one-off host names."""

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

_MIN_ONE_OFF_HOSTS = 3
# Matches fv-az1210-458, 3f2a9c1b7d4e and runnervmf4ws1, but not pi5 or board-12.
_GENERATED_HOST = re.compile(r"\d\D*\d\D*\d|[a-z]\d+[a-z]|^(?:runnervm|pkrvm)", re.IGNORECASE)


def ci_labels(environ: Mapping[str, str], main_branches: Sequence[str]) -> Labels:
    """Return the commit and branch labels from CI's environment variables, if any."""
    get = environ.get

    def branch(pr_branch: str | None, number: str | None, pushed: str | None) -> str | None:
        # A pull request from a fork's `main` must not count as our main branch.
        return f"pr/{number}" if pr_branch in main_branches else pr_branch or pushed

    if get("GITHUB_ACTIONS"):
        ref = get("GITHUB_REF_NAME", "") if get("GITHUB_REF_TYPE") != "tag" else ""
        name = branch(get("GITHUB_HEAD_REF"), ref.partition("/")[0], ref or None)
        return Labels(commit=get("GITHUB_SHA"), branch=name)
    if get("GITLAB_CI"):
        date, pr_branch = get("CI_COMMIT_TIMESTAMP"), get("CI_MERGE_REQUEST_SOURCE_BRANCH_NAME")
        return Labels(
            commit=get("CI_COMMIT_SHA"),
            commit_date=parse_date(date) if date else None,
            branch=branch(pr_branch, get("CI_MERGE_REQUEST_IID"), get("CI_COMMIT_BRANCH")),
        )
    return Labels()


def pull_request_head(environ: Mapping[str, str]) -> str:
    """Return the hash of the pull request's head commit, or an empty string.

    The job checks out a merge commit, but its results are often labelled with this hash.
    """
    try:
        event = json.loads(Path(environ["GITHUB_EVENT_PATH"]).read_bytes())
        return str(event["pull_request"]["head"]["sha"])
    except (KeyError, OSError, TypeError, ValueError):
        return environ.get("CI_MERGE_REQUEST_SOURCE_BRANCH_SHA", "")


def hosted_runner(environ: Mapping[str, str]) -> str | None:
    """Return `os-arch` on a CI service's own short-lived runner, or else None."""
    if environ.get("RUNNER_ENVIRONMENT") == "github-hosted":
        return f"{environ.get('RUNNER_OS')}-{environ.get('RUNNER_ARCH')}".lower()
    if "runners-manager.gitlab.com" in environ.get("CI_RUNNER_DESCRIPTION", ""):
        return environ.get("CI_RUNNER_EXECUTABLE_ARCH", "").replace("/", "-") or None
    return None


def split_history_warnings(
    connection: Connection, runs: Collection[RunRow], book: str
) -> Iterator[Problem]:
    """Yield a warning if a new run is on one of several similar hosts that were each used once.

    Boards in a farm have similar names too, but they are reused, and measure the same commits.
    """
    if not (new := {host for run in runs if _GENERATED_HOST.search(host := host_of(run.machine))}):
        return
    commits = defaultdict(set)
    for machine, commit in read.machine_commits(connection):
        commits[host_of(machine)].add(commit)
    groups = defaultdict(list)
    for host, host_commits in sorted(commits.items()):
        if len(host_commits) == 1 and _GENERATED_HOST.search(host):
            groups[_host_group(host)].append(host)
    for hosts in groups.values():
        all_differ = len(set().union(*(commits[host] for host in hosts))) >= max(
            _MIN_ONE_OFF_HOSTS, len(hosts)
        )
        if all_differ and new.intersection(hosts):
            cause = (
                f"{len(hosts)} machines such as {hosts[0]} and {hosts[1]} were each used once; "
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
