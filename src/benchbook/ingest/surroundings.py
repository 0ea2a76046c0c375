"""What a git repository and the CI environment know. It labels new runs, and is never identity."""

import socket
import subprocess
from collections.abc import Mapping
from pathlib import Path

from benchbook.dates import parse_date
from benchbook.errors import Error
from benchbook.ingest.options import first_wins
from benchbook.records import Labels


class Surroundings:
    def __init__(self, repo: Path | None, environ: Mapping[str, str]) -> None:
        self._repo = repo
        self._commits: dict[str, Labels] = {}
        self._current = _ci_labels(environ)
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

    def labels(self, commit: str | None) -> Labels:
        """An old commit's run, say in an imported history, is not of the current branch."""
        if commit is None:
            return self._current
        known = self.look_up(commit)
        if (self._current.commit or "").startswith(known.commit or commit):
            return self._current
        return known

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


def _ci_labels(environ: Mapping[str, str]) -> Labels:
    get = environ.get
    if get("GITHUB_ACTIONS"):
        pushed = get("GITHUB_REF_NAME") if get("GITHUB_REF_TYPE") != "tag" else None
        return Labels(commit=get("GITHUB_SHA"), branch=get("GITHUB_HEAD_REF") or pushed)
    if get("GITLAB_CI"):
        date = get("CI_COMMIT_TIMESTAMP")
        return Labels(
            commit=get("CI_COMMIT_SHA"),
            commit_date=parse_date(date) if date else None,
            branch=get("CI_MERGE_REQUEST_SOURCE_BRANCH_NAME") or get("CI_COMMIT_BRANCH"),
        )
    return Labels()


def _hosted_runner(environ: Mapping[str, str]) -> str | None:
    """The OS and architecture, if this is one of a CI service's own short-lived machines."""
    if environ.get("RUNNER_ENVIRONMENT") == "github-hosted":
        return f"{environ.get('RUNNER_OS')}-{environ.get('RUNNER_ARCH')}".lower()
    if "runners-manager.gitlab.com" in environ.get("CI_RUNNER_DESCRIPTION", ""):
        return environ.get("CI_RUNNER_EXECUTABLE_ARCH", "").replace("/", "-") or None
    return None
