"""The commit graph in memory: first-parent lines, merge bases, order and revision names."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from functools import cached_property
from typing import NamedTuple

from benchbook.names import natural_key

WHOLE = "whole/"
"""The prefix of a ref to a branch's last tip whose first-parent line had no gap."""
_REVISION = re.compile(r"(.+?)((?:[~^]\d{0,9})*)(?:\^\{(?:commit)?\})?")
_HASH = re.compile(r"[0-9a-f]{4,64}", re.IGNORECASE)
_LAST_TIMESTAMP = int(datetime(9999, 1, 1, tzinfo=UTC).timestamp())


class Commit(NamedTuple):
    parents: tuple[str, ...]
    timestamp: int
    subject: str
    accepts: tuple[str, ...] = ()
    """The text of each `Benchbook-Accept` trailer that applies to it."""

    @property
    def date(self) -> datetime:
        return datetime.fromtimestamp(min(self.timestamp, _LAST_TIMESTAMP), UTC)


class Graph:
    """Commits by hash, and refs named `heads/NAME`, `tags/NAME` or `HEAD`.

    A shallow clone leaves gaps: parents that are not among the commits.
    """

    def __init__(self, commits: Mapping[str, Commit], refs: Mapping[str, str]) -> None:
        self.commits = commits
        self.refs = refs
        self._ranks: dict[str, tuple[int, int]] = {}
        self._lines: dict[str, Line] = {}

    @property
    def has_gaps(self) -> bool:
        return any(p not in self.commits for each in self.commits.values() for p in each.parents)

    @property
    def branches(self) -> list[str]:
        return [name.removeprefix("heads/") for name in self.refs if name.startswith("heads/")]

    @cached_property
    def tags(self) -> dict[str, list[str]]:
        """The names of each tagged commit's tags."""
        found: dict[str, list[str]] = {}
        for name in sorted((n for n in self.refs if n.startswith("tags/")), key=natural_key):
            found.setdefault(self.refs[name], []).append(name.removeprefix("tags/"))
        return found

    @cached_property
    def _sorted_hashes(self) -> list[str]:
        return sorted(self.commits)

    def find(self, name: str | None) -> str | None:
        """Return the commit that a hash, a unique prefix of one, or a tag names."""
        if not name or name in self.commits:
            return name or None
        if tagged := self.refs.get(f"tags/{name}"):
            return tagged
        # A short decimal is more likely a build's number than a hash.
        if not (self.commits and is_hash(name)) or (name.isdecimal() and len(name) < 7):
            return None
        start = bisect_left(self._sorted_hashes, prefix := name.lower())
        found = [each for each in self._sorted_hashes[start : start + 2] if each.startswith(prefix)]
        return found[0] if len(found) == 1 else None

    def resolve(self, revision: str) -> str | None:
        """Return the commit of a hash, tag, branch or `HEAD`, followed by any `~N` and `^N`."""
        if not (match := _REVISION.fullmatch(revision)):
            return None
        name = match[1].removeprefix("refs/")
        commit = self.refs.get(name) or self.find(name)
        commit = commit or self.refs.get(f"heads/{name.removeprefix('origin/')}")
        for sign, digits in re.findall(r"([~^])(\d*)", match[2]):
            number = int(digits or 1)
            steps, parent = (number, 0) if sign == "~" else (min(number, 1), number - 1)
            for _ in range(steps):
                parents = self.commits[commit].parents if commit and commit in self.commits else ()
                if parent >= len(parents):
                    return None
                commit = parents[parent]
        return commit

    def line(self, tip: str) -> "Line":
        if tip not in self._lines:
            self._lines[tip] = Line(self, tip)
        return self._lines[tip]

    def rank(self, commit: str) -> tuple[int, int]:
        """Return a sort key under which each commit follows its first parent, whatever its date.

        The key is the latest timestamp on its first-parent line, then its generation: the length
        of the longest path to a root.
        """
        ranks, stack = self._ranks, [commit]
        while commit not in ranks:
            parents, timestamp, *_ = self.commits[stack[-1]]
            if waiting := [p for p in parents if p not in ranks and p in self.commits]:
                stack += waiting
                continue
            if parents and parents[0] in ranks:
                timestamp = max(timestamp, ranks[parents[0]][0])
            generation = 1 + max([ranks[p][1] for p in parents if p in ranks], default=0)
            ranks[stack.pop()] = timestamp, generation
        return ranks[commit]

    def ancestors(self, tips: Iterable[str]) -> set[str]:
        """Return these commits and all that they descend from, including the missing parents."""
        found = set(stack := list(tips))
        while stack:
            if commit := self.commits.get(stack.pop()):
                stack += (new := [each for each in commit.parents if each not in found])
                found.update(new)
        return found

    def contains(self, tip: str, commit: str) -> bool:
        """True if `commit` is `tip` or a known ancestor of it."""
        if tip == commit or not {tip, commit} <= self.commits.keys():
            return tip == commit
        floor, seen, stack = self.rank(commit)[1], set(), [tip]
        while stack and commit not in seen:
            for parent in self.commits[stack.pop()].parents:
                if parent not in seen and parent in self.commits and self.rank(parent)[1] >= floor:
                    seen.add(parent)
                    stack.append(parent)
        return commit in seen


class Line:
    """A tip's first parent, that commit's first parent and so on, as far as they are known."""

    def __init__(self, graph: Graph, tip: str) -> None:
        self._graph = graph
        self.commits: list[str] = []
        """Oldest first."""
        commit: str | None = tip
        while commit and commit in graph.commits:
            self.commits.append(commit)
            commit = next(iter(graph.commits[commit].parents), None)
        self.commits.reverse()
        self.is_complete = commit is None
        """True if the line reaches a root, and so has no gap."""
        self.index = {each: index for index, each in enumerate(self.commits)}
        self._merge_bases = dict(self.index)

    def merge_base(self, commit: str) -> int | None:
        """Return the index of the newest commit of the line that `commit` is or descends from."""
        known, commits, stack = self._merge_bases, self._graph.commits, [commit]
        while commit not in known:
            parents = commits[stack[-1]].parents if stack[-1] in commits else ()
            if waiting := [each for each in parents if each not in known]:
                stack += waiting
            else:
                known[stack.pop()] = max((known[each] for each in parents), default=-1)
        return known[commit] if known[commit] >= 0 else None


def is_hash(name: str) -> bool:
    """True if the name looks like a full or abbreviated commit hash."""
    return bool(_HASH.fullmatch(name))
