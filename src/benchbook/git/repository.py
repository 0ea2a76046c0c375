"""Asks a repository about its commits and its checkout."""

import subprocess
from collections.abc import Sequence
from pathlib import Path

from benchbook.dates import parse_date
from benchbook.errors import Error
from benchbook.records import Labels


class Repository:
    """The git repository that holds a folder."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._commits: dict[str, Labels] = {}

    def commit(self, revision: str) -> Labels:
        """Return a revision's hash, date and subject, or empty labels if there is none."""
        if revision not in self._commits:
            options = ("-1", "--format=%H%n%cI%n%s", "--end-of-options")
            found = self._git("log", *options, f"{revision}^{{commit}}", "--")
            self._commits[revision] = _commit_labels(*found.split("\n")) if found else Labels()
        return self._commits[revision]

    def branch(self) -> str | None:
        """Return the branch that is checked out, or None if HEAD is detached."""
        return self._git("symbolic-ref", "--quiet", "--short", "HEAD") or None

    def unmerged(self, branches: Sequence[str]) -> set[str]:
        """Return the commits that HEAD has and these branches lack."""
        patterns = [f"refs/{where}/{name}" for name in branches for where in ("heads", "remotes/*")]
        refs = self._git("for-each-ref", "--format=%(refname)", *patterns).split()
        return set(self._git("rev-list", "HEAD", "--not", *refs, "--").split()) if refs else set()

    def has_uncommitted_changes(self) -> bool:
        return bool(self._git("diff", "--name-only", "HEAD", "--"))

    def _git(self, *arguments: str) -> str:
        """Run git and return its output, or nothing if it fails."""
        command = ["git", "-c", "log.showSignature=false", "-C", str(self.path), *arguments]
        try:
            done = subprocess.run(command, capture_output=True, check=False)
        except OSError:
            raise Error("--repo needs git; install it, or give --commit") from None
        return done.stdout.decode(errors="replace").strip() if done.returncode == 0 else ""


def _commit_labels(commit: str, date: str, message: str = "") -> Labels:
    meta = {"message": message} if message else {}
    return Labels(commit=commit, commit_date=parse_date(date), meta=meta)
