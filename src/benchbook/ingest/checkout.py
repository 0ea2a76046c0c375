"""Labels for the commit that is being measured, from `--repo` and CI."""

from collections.abc import Collection, Iterator
from functools import cached_property
from pathlib import PurePath

from msgspec.structs import replace

from benchbook.errors import Error
from benchbook.git.graph import Graph
from benchbook.git.repository import Repository
from benchbook.ingest.ci import Job
from benchbook.names import same_commit, short_hash
from benchbook.query.branches import BranchNames
from benchbook.records import BASE_BRANCH, TAG, UNCOMMITTED, Labels, Problem
from benchbook.store.state import LastIngest


def resolve_commit(repo: Repository | None, given: Labels) -> Labels:
    """Replace a revision such as `--commit HEAD` by its hash, which identity needs."""
    if not (repo and given.commit):
        return given
    if not (commit := repo.resolve(given.commit)):
        raise Error(f"{repo.path} has no commit {given.commit}; fetch it, or leave --repo out")
    return given if same_commit(commit, given.commit) else replace(given, commit=commit)


class Checkout:
    """What is checked out, and on which branch. `graph` already holds the repository's commits."""

    def __init__(
        self, repo: Repository | None, job: Job, graph: Graph, names: BranchNames, given: Labels
    ) -> None:
        self.job = job
        self._repo = repo
        self._graph = graph if repo else Graph({}, {})
        self._names = names
        self._given_commit, self._given_branch = given.commit, given.branch
        self.current = self._current_labels()
        """The labels for a run that states no commit."""

    def labels(self, commit: str | None) -> Labels:
        """Return the labels for a run of `commit`. Only the branch's own commits get its name."""
        full, proposed = self._graph.find(commit), self.job.pull_request
        if commit is None or same_commit(self.current.commit, full or commit):
            return self.current
        known = self._describe(full) if full else Labels()
        if (proposed and same_commit(proposed.head, commit)) or full in self._unmerged:
            base = {key: value for key, value in self.current.meta.items() if key == BASE_BRANCH}
            return replace(known, branch=self.current.branch, meta={**known.meta, **base})
        return known

    def ingest_of(self, run_ids: Collection[int]) -> LastIngest:
        """Return the record of this command, for a bare `check`."""
        commit = self._given_commit or self.current.commit
        return LastIngest(tuple(sorted(run_ids)), commit, self.job.trigger_commit)

    def warnings(self, ingested: Collection[str]) -> Iterator[Problem]:
        """Yield a warning if what was measured may not be the commit that new runs were given."""
        repo, head, commit = self._repo, self._graph.refs.get("HEAD"), self.current.commit
        if not (repo and head) or self._given_commit:
            return
        if not same_commit(head, commit):
            cause = (
                f"{short_hash(head)} is checked out, but the job is about {short_hash(commit)}, "
                "and the results are taken to be that commit's"
            )
            yield Problem(
                cause, "check out the commit to measure, or give --commit", file=str(repo.path)
            )
        elif not self.job.trigger_commit and self._names.is_long_lived(
            self._given_branch or self.current.branch
        ):
            names = {PurePath(each).name for each in ingested}
            if edited := [each for each in repo.edited_files() if PurePath(each).name not in names]:
                cause = (
                    f"{edited[0]} has uncommitted edits, but the run counts as {short_hash(head)}'s"
                )
                remedy = (
                    "if it was an experiment, remove the run, and make such edits on a new branch"
                )
                yield Problem(cause, remedy, file=str(repo.path))

    def _current_labels(self) -> Labels:
        job, proposed = self.job, self.job.pull_request
        head = self._graph.refs.get("HEAD")
        # After some events, the default checkout is not what the job is about.
        is_jobs_commit = (
            not head or same_commit(head, job.trigger_commit) or same_commit(head, job.commit)
        )
        commit = (
            head
            if head and not (is_jobs_commit and job.commit != job.trigger_commit)
            else job.commit
        )
        checked_out = self._repo.branch() if self._repo and commit == head else None
        meta = {}
        if proposed:
            # A pull request from a fork's `main`, or from a release branch, is not that branch.
            is_own_name = job.branch and not self._names.is_long_lived(job.branch)
            branch = job.branch if is_own_name else f"pr/{proposed.number}"
            meta = {BASE_BRANCH: proposed.base} if proposed.base else {}
        else:
            branch = checked_out or (job.branch if is_jobs_commit else None)
            meta = {TAG: job.tag} if job.tag and is_jobs_commit else {}
        if self._repo and checked_out and self._is_experiment(self._repo, branch):
            meta |= UNCOMMITTED
        known = self._describe(commit) if commit and commit in self._graph.commits else Labels()
        return Labels(
            commit=commit,
            commit_date=known.commit_date or (job.commit_date if is_jobs_commit else None),
            branch=branch,
            meta={**known.meta, **meta},
        )

    def _is_experiment(self, repo: Repository, branch: str | None) -> bool:
        """True for edits on a new branch, whose commit is still one of a long-lived branch's."""
        is_new = not (self._names.is_long_lived(branch) or self._unmerged)
        return is_new and bool(repo.edited_files())

    def _describe(self, commit: str) -> Labels:
        found = self._graph.commits[commit]
        meta = {"message": found.subject} if found.subject else {}
        return Labels(commit=commit, commit_date=found.date, meta=meta)

    @cached_property
    def _unmerged(self) -> set[str]:
        """The commits that HEAD has and the main branch lacks."""
        graph = self._graph
        if not (
            (head := graph.refs.get("HEAD"))
            and (main := graph.refs.get(f"heads/{self._names.main}"))
        ):
            return set()
        return graph.ancestors([head]) - graph.ancestors([main])
