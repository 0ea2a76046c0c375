"""What a git repository and the CI environment know. It labels new runs, and is never identity."""

import json
import socket
import subprocess
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path

from msgspec.structs import replace

from benchbook.dates import parse_date
from benchbook.errors import Error
from benchbook.ingest.options import first_wins
from benchbook.matching import same_commit
from benchbook.records import Labels

_REFS = ("heads", "remotes/*")


class Surroundings:
    def __init__(
        self, repo: Path | None, environ: Mapping[str, str], main_branches: Sequence[str]
    ) -> None:
        self._repo = repo
        self._main_branches = main_branches
        self._commits: dict[str, Labels] = {}
        self._current = _ci_labels(environ, main_branches)
        self._proposed = _pull_request_head(environ)
        self.hosted_runner = _hosted_runner(environ)
        if repo:
            head = self.look_up("HEAD")
            if not head.commit:
                raise Error(f"{repo} is not a git repository with a commit; check --repo")
            branch = self._git("symbolic-ref", "--quiet", "--short", "HEAD") or None
            self._current = first_wins(head, Labels(branch=branch), self._current)

    def is_runner(self, machine: str | None) -> bool:
        """Whether this is the name of a hosted runner, which the next job will not have."""
        return self.hosted_runner is not None and machine == socket.gethostname()

    def with_hash(self, given: Labels) -> Labels:
        """`--commit HEAD` states another commit each time, so identity needs the hash."""
        if not (self._repo and given.commit):
            return given
        if not (commit := self.look_up(given.commit).commit):
            raise Error(f"{self._repo} has no commit {given.commit}; fetch it, or leave --repo out")
        return given if same_commit(commit, given.commit) else replace(given, commit=commit)

    def labels(self, commit: str | None) -> Labels:
        """An old commit's run, say in an imported history, is not of the current branch."""
        if commit is None:
            return self._current
        known = self.look_up(commit)
        if same_commit(self._current.commit or "", known.commit or commit):
            return self._current
        if same_commit(self._proposed, commit) or known.commit in self._unmerged:
            return replace(known, branch=self._current.branch)
        return known

    @cached_property
    def _unmerged(self) -> set[str]:
        """The commits that the checked-out branch has and the main branch lacks."""
        patterns = [f"refs/{where}/{name}" for name in self._main_branches for where in _REFS]
        mains = self._git("for-each-ref", "--format=%(refname)", *patterns).split()
        return set(self._git("rev-list", "HEAD", "--not", *mains, "--").split()) if mains else set()

    def look_up(self, commit: str) -> Labels:
        if commit not in self._commits:
            revision = f"{commit}^{{commit}}"
            found = self._git(
                "log", "-1", "--format=%H%n%cI%n%s", "--end-of-options", revision, "--"
            )
            self._commits[commit] = _commit_labels(*found.split("\n")) if found else Labels()
        return self._commits[commit]

    def _git(self, *arguments: str) -> str:
        if not self._repo:
            return ""
        command = ["git", "-c", "log.showSignature=false", "-C", str(self._repo), *arguments]
        try:
            done = subprocess.run(command, capture_output=True, check=False)
        except OSError:
            raise Error("--repo needs git; install it, or give --commit") from None
        return done.stdout.decode(errors="replace").strip() if done.returncode == 0 else ""


def _commit_labels(commit: str, date: str, message: str = "") -> Labels:
    meta = {"message": message} if message else {}
    return Labels(commit=commit, commit_date=parse_date(date), meta=meta)


def _ci_labels(environ: Mapping[str, str], main_branches: Sequence[str]) -> Labels:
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


def _pull_request_head(environ: Mapping[str, str]) -> str:
    """A pull request's job checks out a merge, but is often told the proposed commit's hash."""
    try:
        event = json.loads(Path(environ["GITHUB_EVENT_PATH"]).read_bytes())
        return str(event["pull_request"]["head"]["sha"])
    except (KeyError, OSError, TypeError, ValueError):
        return environ.get("CI_MERGE_REQUEST_SOURCE_BRANCH_SHA", "")


def _hosted_runner(environ: Mapping[str, str]) -> str | None:
    """The OS and architecture, if this is one of a CI service's own short-lived machines."""
    if environ.get("RUNNER_ENVIRONMENT") == "github-hosted":
        return f"{environ.get('RUNNER_OS')}-{environ.get('RUNNER_ARCH')}".lower()
    if "runners-manager.gitlab.com" in environ.get("CI_RUNNER_DESCRIPTION", ""):
        return environ.get("CI_RUNNER_EXECUTABLE_ARCH", "").replace("/", "-") or None
    return None
