"""Keeps the book's commit graph up to date with a repository, and reports what that changes."""

from collections.abc import Collection, Iterator, Mapping
from difflib import SequenceMatcher

from benchbook.config import Config
from benchbook.git.graph import WHOLE, Graph, is_hash
from benchbook.git.repository import Refs, Repository
from benchbook.ingest.ci import Job
from benchbook.names import same_commit, short_hash
from benchbook.query.branches import Branches, BranchNames
from benchbook.records import Problem
from benchbook.store import commits, read, state
from benchbook.store.write import Writer
from benchbook.units import counted

_USUAL_DEFAULTS = ("main", "master", "trunk", "develop")


class GraphUpdater:
    """Holds the graph during one command. With no repository, it only learns CI's branch."""

    def __init__(self, writer: Writer, config: Config, repo: Repository | None, job: Job) -> None:
        self._writer, self._config, self._repo, self._job = writer, config, repo, job
        with writer.reading() as connection:
            self.graph = commits.load_graph(connection) if repo else Graph({}, {})
            self._default = state.default_branch(connection)
        self._is_shallow = bool(repo and repo.is_shallow())
        self._refs: Refs | None = None

    @property
    def names(self) -> BranchNames:
        return BranchNames(self._config, self._default, self.graph)

    def refresh(self) -> dict[int, str]:
        """Store what has changed in the repository. Return how that moves each run that moves."""
        old, old_default, repo = self.graph, self._default, self._repo
        if not repo and self._job.default_branch in (None, old_default):
            return {}
        with self._writer.reading() as connection:
            runs = read.runs(connection, with_failures=False)
            old = old if repo else commits.load_graph(connection)
        # A measured commit may be on no branch any more, after a rebase.
        measured = {run.commit for run in runs if run.commit}
        unknown = {name for name in measured if is_hash(name) and not old.find(name)}
        is_due = unknown or not self._refs
        self._refs = refs = self._refs or (repo.refs() if repo else Refs({}, {}, {}, None))
        self._default = self._default_branch(refs)
        if repo and is_due:
            self.graph = self._read_graph(repo, refs, unknown)
        new = self.graph if repo else old
        added = {name: each for name, each in new.commits.items() if name not in old.commits}
        moved_refs = {
            name: new.refs.get(name)
            for name in {*old.refs, *new.refs}
            if old.refs.get(name) != new.refs.get(name)
        }
        undescribed = {
            run.id: new.commits[commit]
            for run in runs
            if (commit := new.find(run.commit))
            and not (run.commit_date and ("message" in run.meta or not new.commits[commit].subject))
        }
        if not (added or moved_refs or undescribed or self._default != old_default):
            return {}
        is_saved = False
        with self._writer.optional_transaction():
            commits.save_graph(self._writer.connection, added, moved_refs)
            commits.describe_runs(self._writer.connection, undescribed)
            if self._default and self._default != old_default:
                state.set_default_branch(self._writer.connection, self._default)
            is_saved = True
        before = Branches(runs, old, self._config, old_default)
        return _moves(before, Branches(runs, new, self._config, self._default)) if is_saved else {}

    def _read_graph(self, repo: Repository, refs: Refs, unknown: Collection[str]) -> Graph:
        """Return the stored graph with the repository's refs, and their commits and these."""
        old, head = self.graph, repo.resolve("HEAD")
        present = repo.existing({*unknown, *old.refs.values()})
        tips = {*refs.local.values(), *refs.remote.values(), *refs.tags.values(), *present.values()}
        known = [] if old.has_gaps else [each for each in old.refs.values() if each in present]
        found = repo.commits(sorted({*tips, *filter(None, [head])}), known)
        graph = Graph({**old.commits, **found}, {})
        new = {f"tags/{name}": commit for name, commit in refs.tags.items()}
        new |= {f"heads/{name}": tip for name, tip in self._tips(graph, refs, head).items()}
        # CI's clones are partial views, and often old ones. Elsewhere, a ref that is gone or has
        # moved back was changed on purpose, provided that the repository has its commit.
        trusted = set() if self._job.trigger_commit or self._is_shallow else set(present)
        for name, tip in old.refs.items():
            is_branch = name.startswith("heads/")
            if name not in new:
                if tip not in trusted or (is_branch and self.names.is_long_lived(name[6:])):
                    new[name] = tip
            elif is_branch and tip not in trusted and self._is_behind(graph, new[name], tip):
                new[name] = tip
        new = {name: tip for name, tip in new.items() if not name.startswith(WHOLE)}
        new |= self._last_whole_tips(graph, new) | ({"HEAD": head} if head else {})
        return Graph(graph.commits, {n: c for n, c in sorted(new.items()) if c in graph.commits})

    def _last_whole_tips(self, graph: Graph, refs: Mapping[str, str]) -> dict[str, str]:
        """Return refs that remember each long-lived branch's line from before it had a gap."""
        found, old = {}, self.graph.refs
        for branch in filter(
            self.names.is_long_lived,
            self.graph.branches if self._is_shallow or self.graph.has_gaps else (),
        ):
            tip, earlier = (
                refs.get(f"heads/{branch}"),
                old.get(WHOLE + branch, old[f"heads/{branch}"]),
            )
            if tip and not graph.line(tip).is_complete and graph.line(earlier).is_complete:
                found[WHOLE + branch] = earlier
        return found

    def _tips(self, graph: Graph, refs: Refs, head: str | None) -> dict[str, str]:
        """Return each branch's tip: origin's, unless the local branch is simply ahead of it."""
        job, proposed = self._job, self._job.pull_request
        if proposed:
            is_default_checkout = same_commit(head, job.trigger_commit)
            # A local `main` may be the proposed one.
            tips = {**refs.local, **refs.remote}
            parents = graph.commits[head].parents if head else ()
            if is_default_checkout and proposed.base and parents[1:] == (proposed.head,):
                tips.setdefault(proposed.base, parents[0])  # HEAD is a trial merge.
            if proposed.from_fork and not is_default_checkout:
                # The branches may be the fork's, so they only stand in for a base that is unknown.
                is_unknown = f"heads/{proposed.base}" not in self.graph.refs
                tips = {
                    name: tip for name, tip in tips.items() if is_unknown and name == proposed.base
                }
            own = proposed.head or (head if job.commit or not is_default_checkout else None)
            return {
                name: tip
                for name, tip in tips.items()
                if not (own and self.names.is_long_lived(name) and graph.contains(tip, own))
            }
        tips = {job.branch: head} if job.branch and head and same_commit(head, job.commit) else {}
        tips |= refs.remote
        for name, tip in refs.local.items():
            if name not in refs.remote or graph.contains(tip, refs.remote[name]):
                tips[name] = tip
        return tips

    def _is_behind(self, graph: Graph, tip: str, stored: str) -> bool:
        """True if the repository's tip of a branch is older than the stored one."""
        if not {tip, stored} <= graph.commits.keys() or graph.contains(tip, stored):
            return False
        is_older = graph.commits[tip].timestamp < graph.commits[stored].timestamp
        return graph.contains(stored, tip) or (self._is_shallow and is_older)

    def _default_branch(self, refs: Refs) -> str | None:
        """Return the default branch: CI's, else the stored one while it exists, else git's."""
        names, job = {*refs.local, *refs.remote}, self._job
        is_partial = job.trigger_commit or self._is_shallow
        if job.default_branch or (self._default and (self._default in names or is_partial)):
            return job.default_branch or self._default
        # A clone of one branch points origin/HEAD at it, whichever it is.
        is_single = is_partial and len(refs.remote) == 1
        if refs.remote_default in names and not is_single:
            return refs.remote_default
        usual = next((name for name in _USUAL_DEFAULTS if name in names), None)
        if usual in ("main", "master") or not (refs.remote or is_partial or self._default):
            return usual or (min(names) if len(names) == 1 else None)
        return self._default

    def warnings(self, new_runs: Collection[int]) -> Iterator[Problem]:
        """Yield a warning if the graph cannot place some runs, with what to fetch."""
        if not self._repo:
            return
        with self._writer.reading() as connection:
            runs = read.runs(connection, with_failures=False)
        branches, file = (
            Branches(runs, self.graph, self._config, self._default),
            str(self._repo.path),
        )
        unplaced = [run for run in runs if run.commit and not branches.is_placed(run)]
        missing = [run for run in runs if run.commit and not self.graph.find(run.commit)]
        line = branches.line(branches.main)
        if self._is_shallow and (unplaced or not (line and line.is_complete)):
            cause = (
                f"the clone is shallow and lacks part of {branches.main}, "
                "so some runs are placed by their dates and their branch labels"
            )
            remedy = (
                "run `git fetch --unshallow --tags origin`, or check out with "
                "`fetch-depth: 0` on GitHub or `GIT_DEPTH: 0` on GitLab"
            )
            yield Problem(cause, remedy, file=file)
        elif not line and unplaced:
            cause = f"it has no branch {branches.main!r}, so runs are placed by their branch labels"
            yield Problem(cause, "fetch that branch, or set main_branch in the config", file=file)
        elif any(run.id in new_runs or run in unplaced[-1:] for run in missing):
            cause = (
                f"it lacks the commit of {counted(len(missing), 'run')}, "
                f"such as {short_hash(missing[-1].commit)}"
            )
            yield Problem(
                cause, "run `git fetch`, or check that this is the right repository", file=file
            )


def _moves(before: Branches, after: Branches) -> dict[int, str]:
    """Describe each run that left, entered or moved within the main branch's history."""
    old, new = before.history(before.main), after.history(after.main)
    moves = dict.fromkeys(old - new, f"left {before.main}")
    moves |= dict.fromkeys(new - old, f"entered {after.main}")
    a, b = (
        [run.id for run in each.ordered if run.id in old and run.id in new]
        for each in (before, after)
    )
    blocks = SequenceMatcher(None, a, b, autojunk=False).get_matching_blocks()
    in_place = {id for start, _, size in blocks for id in a[start : start + size]}
    moves |= {id: f"moved within {after.main}" for id in a if id not in in_place}
    return dict(sorted(moves.items()))
