"""Finds the runs that a bare `check` judges: all those of the commit that was just ingested."""

from collections.abc import Sequence

from benchbook.errors import NotFoundError
from benchbook.names import commit_bucket, same_commit, short_hash
from benchbook.query.view import View
from benchbook.results import RunRow
from benchbook.store import read, state


def just_ingested(view: View, ci_commits: Sequence[str]) -> set[int]:
    """Return the ids of those runs, or raise rather than return another commit's.

    `ci_commits` are those of the CI job that asks, if any.
    """
    last = state.last_ingest(view.connection)
    ids, commit = (
        (set(last.runs), last.commit) if last else (read.latest_ingest(view.connection), None)
    )
    runs = view.in_order(ids)
    # Outside CI, or in a container that lacks its variables, only the runs tell whose they are.
    stated = [last.ci_commit] if last and last.ci_commit else [run.commit for run in runs]
    is_this_jobs = any(not a or same_commit(a, b) for a in stated for b in ci_commits)
    if ci_commits and stated and not is_this_jobs:
        runs, commit = [], ci_commits[0]
    of_commit = [run for run in runs or view.runs if same_commit(run.commit, commit)]
    if not (runs := of_commit or _newest_commits(view, runs)) and view.runs:
        what = (
            f"no run of the commit {short_hash(commit)} is stored"
            if commit
            else "the last ingest stored no run"
        )
        raise NotFoundError(f"{what}; ingest its results, or name a run, as in `check latest`")
    # Earlier steps of the job may have stored more runs of the same commits.
    wanted: dict[tuple[str | None, str], list[RunRow]] = {}
    for run in runs:
        wanted.setdefault((view.branches.label(run), commit_bucket(run.commit or "")), []).append(
            run
        )
    buckets = {bucket for _, bucket in wanted}
    return {run.id for run in runs} | {
        run.id
        for run in view.runs
        if run.commit and (bucket := commit_bucket(run.commit)) in buckets
        if any(
            same_commit(run.commit, each.commit)
            for each in wanted.get((view.branches.label(run), bucket), ())
        )
    }


def _newest_commits(view: View, runs: Sequence[RunRow]) -> list[RunRow]:
    """Of runs in history order, keep those of each machine's and branch's newest commit."""
    newest = {(run.machine, view.branches.group(run)): run for run in runs}
    return [
        run
        for run in runs
        if not (run.commit and (last := newest[run.machine, view.branches.group(run)].commit))
        or same_commit(run.commit, last)
    ]
