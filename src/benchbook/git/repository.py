"""Runs git to read a repository. The number of calls never depends on the number of commits."""

import os
import subprocess
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import NamedTuple

from benchbook.errors import Error
from benchbook.git.graph import Commit

_REF_FORMAT = "%(refname) %(objecttype) %(objectname) %(*objecttype) %(*objectname) %(symref)"
_LOG_FORMAT = "%H%n%P%n%ct%n%s"
# The graph is of the true commits, and reading it must not start a partial clone's downloads.
_ENVIRONMENT = {"GIT_NO_REPLACE_OBJECTS": "1", "GIT_NO_LAZY_FETCH": "1", "GIT_OPTIONAL_LOCKS": "0"}


class Refs(NamedTuple):
    """A repository's branches and tags, each with its commit."""

    local: dict[str, str]
    remote: dict[str, str]
    """The branches of `origin`."""
    tags: dict[str, str]
    remote_default: str | None
    """The branch that `origin/HEAD` points to."""


class Repository:
    """The git repository that holds a folder."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def resolve(self, revision: str) -> str | None:
        """Return a revision's commit, or None if it has none or this is not a repository."""
        options = ("--verify", "--quiet", "--end-of-options")
        return self._git("rev-parse", *options, f"{revision}^{{commit}}").strip() or None

    def branch(self) -> str | None:
        """Return the branch that is checked out, or None if HEAD is detached."""
        return (
            self._git("symbolic-ref", "--quiet", "HEAD").strip().removeprefix("refs/heads/") or None
        )

    def is_shallow(self) -> bool:
        return self._git("rev-parse", "--is-shallow-repository").strip() == "true"

    def edited_files(self) -> list[str]:
        """Return the tracked files that differ from HEAD."""
        return self._git("diff", "--name-only", "-z", "HEAD", "--").split("\0")[:-1]

    def refs(self) -> Refs:
        found: dict[str, dict[str, str]] = {"heads": {}, "remotes/origin": {}, "tags": {}}
        default = None
        listed = self._git("for-each-ref", f"--format={_REF_FORMAT}", *(f"refs/{k}" for k in found))
        for line in filter(None, listed.split("\n")):
            ref, kind, target, peeled_kind, peeled, symbolic = line.split(" ")
            folder = next(each for each in found if ref.startswith(f"refs/{each}"))
            if ref == "refs/remotes/origin/HEAD":
                default = symbolic.removeprefix("refs/remotes/origin/") or None
            elif "commit" in (kind, peeled_kind):
                found[folder][ref.removeprefix(f"refs/{folder}/")] = peeled or target
        return Refs(found["heads"], found["remotes/origin"], found["tags"], default)

    def existing(self, hashes: Collection[str]) -> dict[str, str]:
        """Return the full hash for each of these hashes that is a commit here."""
        names = sorted(hashes)
        lines = self._git("cat-file", "--batch-check", lines=names).split("\n") if names else []
        answers = zip(names, map(str.split, lines), strict=False)
        return {name: words[0] for name, words in answers if words[1:2] == ["commit"]}

    def commits(self, tips: Iterable[str], known: Iterable[str]) -> dict[str, Commit]:
        """Return the ancestors of `tips`, without those of the commits that are `known`."""
        revisions = [*tips, *(f"^{each}" for each in known)]
        options = ("--stdin", "-z", "--encoding=UTF-8", f"--format={_LOG_FORMAT}")
        found = {}
        for record in filter(None, self._git("log", *options, lines=revisions).split("\0")):
            commit, parents, timestamp, subject = record.split("\n", 3)
            found[commit] = Commit(tuple(parents.split()), int(timestamp or 0), subject)
        # A shallow clone shows its oldest commits as roots, but their objects name their parents.
        if roots := [commit for commit, each in found.items() if not each.parents]:
            objects = self._git("rev-list", "--stdin", "--no-walk", "--header", lines=roots)
            for record in filter(None, objects.split("\0")):
                commit, *headers = record.partition("\n\n")[0].split("\n")
                named = (line.split()[1] for line in headers if line.startswith("parent "))
                found[commit] = found[commit]._replace(parents=tuple(named))
        return found

    def _git(self, *arguments: str, lines: Iterable[str] = ()) -> str:
        """Run git with these lines as input. Return its output, or nothing if it fails."""
        command = ["git", "-c", "log.showSignature=false", "-C", str(self.path), *arguments]
        given = "".join(f"{line}\n" for line in lines).encode()
        try:
            done = subprocess.run(
                command, input=given, capture_output=True, env=os.environ | _ENVIRONMENT
            )
        except OSError:
            raise Error("reading a repository needs git; install it, or give --commit") from None
        return done.stdout.decode(errors="replace") if done.returncode == 0 else ""
