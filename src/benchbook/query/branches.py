"""Places runs in history: their order, the branches that contain them, and their baselines.

A branch's history is the runs of the commits on its first-parent line. Branch labels and dates
decide only for the runs that the commit graph cannot place.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from datetime import datetime
from functools import cached_property
from operator import itemgetter

from benchbook.config import Config
from benchbook.git.graph import WHOLE, Graph, Line, is_hash
from benchbook.names import glob_matches, natural_key
from benchbook.records import BASE_BRANCH, PAIR, TAG
from benchbook.results import RunRow

_USUAL_MAIN = ("main", "master")
_UNPLACED = 2**62
"""The generation of a run that is ordered by its date. It follows commits of the same second."""


def _has_undated_commit(run: RunRow) -> bool:
    """True if a run has a commit but not its date. A paired run is no part of a history."""
    return bool(run.commit) and not run.commit_date and PAIR not in run.meta


class BranchNames:
    """Which names mean the main branch, and which the other long-lived branches."""

    def __init__(self, config: Config, default: str | None, graph: Graph) -> None:
        usual = next((name for name in _USUAL_MAIN if f"heads/{name}" in graph.refs), "main")
        self.main = config.main_branch or default or usual
        is_usual = not config.main_branch and self.main in _USUAL_MAIN
        self._main_names = _USUAL_MAIN if is_usual else (self.main,)
        self._globs = config.branches

    def is_main(self, branch: str | None) -> bool:
        """True for the main branch's name, and for no name."""
        return branch is None or branch in self._main_names

    def is_long_lived(self, branch: str | None) -> bool:
        return self.is_main(branch) or any(glob_matches(branch or "", g) for g in self._globs)


class Branches(BranchNames):
    """A book's runs, placed by its commit graph."""

    def __init__(
        self, runs: Sequence[RunRow], graph: Graph, config: Config, default: str | None
    ) -> None:
        super().__init__(config, default, graph)
        self.graph = graph
        self._commits = {run.id: commit for run in runs if (commit := graph.find(run.commit))}
        hashes = sum(is_hash(run.commit or "") for run in runs) if graph.commits else 0
        # Otherwise the graph is another project's, such as that of the benchmarks themselves.
        self._covers_runs = 2 * len(self._commits) > hashes
        self._first_dates: dict[tuple[str | None, str | None], datetime] = {}
        for run in filter(_has_undated_commit, runs):
            key = run.commit, run.branch
            self._first_dates[key] = min(run.date, self._first_dates.get(key, run.date))
        keyed = sorted(((self._sort_key(run), run) for run in runs), key=itemgetter(0))
        self._keys = [key[:3] for key, _ in keyed]
        self.ordered = [run for _, run in keyed]
        """Every run, in an order that agrees with every branch's history."""
        self.position = {run.id: position for position, run in enumerate(self.ordered)}
        self._histories: dict[str, frozenset[int]] = {}
        self._lines: dict[str, Line | None] = {}

    def _sort_key(self, run: RunRow) -> tuple[float, int, str, datetime, str]:
        if commit := self._commits.get(run.id):
            return *self.graph.rank(commit), commit, run.date, run.identity
        # Measuring a commit again does not make it newer than the commits that followed it.
        is_undated = _has_undated_commit(run)
        date = self._first_dates[run.commit, run.branch] if is_undated else run.order[0]
        return date.timestamp(), _UNPLACED, "", run.date, run.identity

    def commit_of(self, run: RunRow) -> str | None:
        """Return the full hash of a run's commit, if the graph has it."""
        return self._commits.get(run.id)

    @cached_property
    def long_lived(self) -> list[str]:
        """The main branch, then the config's `branches` that exist or have runs."""
        names = {*self.graph.branches, *(run.branch for run in self.ordered if run.branch)}
        others = (name for name in names if self.is_long_lived(name) and not self.is_main(name))
        return [self.main, *sorted(others, key=natural_key)]

    def line(self, branch: str) -> Line | None:
        """Return the first-parent line of a branch or a revision, if the graph has it."""
        if branch not in self._lines:
            name = self.main if self.is_main(branch) else branch
            tip = self.graph.refs.get(f"heads/{name}") or self.graph.resolve(name)
            self._lines[branch] = (
                self.graph.line(tip) if tip and tip in self.graph.commits else None
            )
        return self._lines[branch]

    def history(self, branch: str) -> frozenset[int]:
        """Return the ids of the runs in a branch's history."""
        branch = self.main if self.is_main(branch) else branch
        if branch not in self._histories:
            line = self.line(branch)
            # Runs that took turns are comparable with each other, and not with another day's.
            unpaired = (run for run in self.ordered if PAIR not in run.meta)
            placed = ((run, self._is_on(run, branch, line)) for run in unpaired)
            self._histories[branch] = frozenset(
                run.id
                for run, is_on in placed
                if (self._is_labelled(run, branch) if is_on is None else is_on)
            )
        return self._histories[branch]

    def is_placed(self, run: RunRow) -> bool:
        """True if the graph shows whether the main branch contains the run."""
        return self._is_on(run, self.main, self.line(self.main)) is not None

    def _is_on(self, run: RunRow, branch: str, line: Line | None) -> bool | None:
        """Return whether a run is on a branch's line, or None if the graph cannot tell."""
        if not (line and run.commit):
            return None
        if commit := self._commits.get(run.id):
            if commit in line.index:
                return run.branch == branch or not self._is_experiment(run)
            if line.is_complete or line.merge_base(commit) is not None:
                return False
            # A gap does not undo what was known of the commits before it.
            if not (tip := self.graph.refs.get(WHOLE + branch)):
                return None
            whole = self.graph.line(tip)
            is_known = commit == tip or whole.merge_base(commit) not in (None, whole.index[tip])
            return self._is_on(run, branch, whole) if is_known else None
        # The branch has moved on without this commit. A newer one may only be unfetched.
        is_passed = run.order[0].timestamp() <= self.graph.commits[line.commits[-1]].timestamp
        is_known = line.is_complete and self._covers_runs and is_hash(run.commit)
        return False if is_known and is_passed else None

    def _is_experiment(self, run: RunRow) -> bool:
        """True if a run names a short-lived branch, but a commit that was already merged.

        Such a run measured other code than its commit's: edits, or a pull request under the hash
        of its target. The runs of a branch that was fast-forwarded later are not experiments.
        """
        if self.is_long_lived(run.branch):
            return False
        first = self._first_long_lived_run.get(self._commits[run.id])
        return run.is_edited or (first is not None and first < run.date)

    @cached_property
    def _first_long_lived_run(self) -> dict[str, datetime]:
        """When each commit was first measured with no label of a short-lived branch."""
        placed = (run for run in reversed(self.ordered) if run.id in self._commits)
        return {self._commits[run.id]: run.date for run in placed if self.is_long_lived(run.branch)}

    def _is_labelled(self, run: RunRow, branch: str) -> bool:
        """True if a run's labels and date put it in a branch's history."""
        if branch != self.main:
            inherited = run.id in self.history(self.main)
            return run.branch == branch or (
                inherited and self.position[run.id] < self._start(branch)
            )
        if run.branch is None and TAG in run.meta and self._main_commits:
            # The tag may be a maintenance branch's. A project that measures only tags has no other.
            return run.commit in self._main_commits
        return self.is_main(run.branch)

    @cached_property
    def _main_commits(self) -> set[str | None]:
        return {run.commit for run in self.ordered if run.branch and self.is_main(run.branch)}

    def _start(self, branch: str) -> int:
        """Return the position at which a branch leaves the main branch."""
        own, main = self.line(branch), self.line(self.main)
        if own and main and (fork := main.merge_base(own.commits[-1])) is not None:
            return self._position_after(main.commits[fork])
        return self._first_labelled.get(branch, len(self.ordered))

    @cached_property
    def _first_labelled(self) -> dict[str | None, int]:
        return {run.branch: self.position[run.id] for run in reversed(self.ordered)}

    def positions_of(self, commit: str) -> tuple[int, int]:
        """Return where a commit's runs begin and end among the runs, or where they would."""
        key = (*self.graph.rank(commit), commit)
        return bisect_left(self._keys, key), bisect_right(self._keys, key)

    def _position_after(self, commit: str) -> int:
        return self.positions_of(commit)[1]

    def home(self, run: RunRow) -> str | None:
        """Return the long-lived branch whose history has the run, preferring the main branch."""
        return self._homes.get(run.id)

    @cached_property
    def _homes(self) -> dict[int, str]:
        return {id: name for name in reversed(self.long_lived) for id in self.history(name)}

    def label(self, run: RunRow) -> str | None:
        """Return None for a run in the main branch's history, or else the name to show it under."""
        if home := self.home(run):
            return None if home == self.main else home
        stray = "paired" if PAIR in run.meta else run.meta.get(TAG, "unmerged")
        return stray if self.is_long_lived(run.branch) else run.branch

    def group(self, run: RunRow) -> tuple[str | None, ...]:
        """Return a key that is shared by the runs of one line of work, which confirm each other."""
        return (self.label(run), run.commit) if self.is_stray(run) else (self.label(run),)

    def is_stray(self, run: RunRow) -> bool:
        """True if a run is in no history, though it is not labelled with a short-lived branch."""
        return self.is_long_lived(run.branch) and not self.home(run)

    def descends_from(self, run: RunRow, other: RunRow) -> bool:
        """False if the graph shows that a run's commit lacks another's, as after a rebase."""
        tip, commit = self._commits.get(run.id), self._commits.get(other.id)
        return not (tip and commit) or self._has_gaps or self.graph.contains(tip, commit)

    @cached_property
    def _has_gaps(self) -> bool:
        return self.graph.has_gaps

    def base(self, run: RunRow) -> str:
        """Return the branch that a run is judged by: its own, its target, or else the nearest."""
        if home := self.home(run):
            return home
        if target := run.meta.get(BASE_BRANCH):
            return self.main if self.is_main(target) else target

        def nearness(branch: str) -> int:
            merge_base = self.merge_base(run, branch)
            return self.graph.rank(merge_base)[1] if merge_base else 0

        return max(self.long_lived, key=nearness)

    def merge_base(self, run: RunRow, branch: str) -> str | None:
        """Return the newest commit of a branch's line that a run's commit is or descends from."""
        commit, whole = self._commits.get(run.id), self.graph.refs.get(WHOLE + branch)
        for line in (self.line(branch), self.graph.line(whole) if whole else None):
            if line and commit and (index := line.merge_base(commit)) is not None:
                return line.commits[index]
        return None

    def baseline_end(self, run: RunRow, branch: str) -> int:
        """Return the position before which the branch's runs are this run's baseline."""
        if run.id not in self.history(branch) and (merge_base := self.merge_base(run, branch)):
            return self._position_after(merge_base)
        return self.position[run.id]

    def commits_between(self, before: str | None, after: str | None, branch: str) -> int | None:
        """Return how many of a branch's commits follow one, up to another, if it has both."""
        line = self.line(branch)
        if line and before and after and before in line.index and after in line.index:
            return line.index[after] - line.index[before]
        return None

    @cached_property
    def tags(self) -> list[tuple[float, str]]:
        """Each tag's position among the runs. An unmeasured one of the main branch lies between."""
        first = {self._commits.get(run.id): self.position[run.id] for run in reversed(self.ordered)}
        line, found = self.line(self.main), []
        for commit, names in self.graph.tags.items():
            if commit in first:
                found.append((float(first[commit]), ", ".join(names)))
            elif (
                line
                and commit in line.index
                and 0 < self._position_after(commit) < len(self.ordered)
            ):
                found.append((self._position_after(commit) - 0.5, ", ".join(names)))
        return sorted(found)
