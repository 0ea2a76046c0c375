"""`changes`: finds each series' lasting steps, and groups them into changes by commit."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple, get_args

from benchbook.analysis.context import MIN_CHANGE, Context, change_id, direction, note_row
from benchbook.analysis.evidence import evidence
from benchbook.analysis.replay import replay, tolerance
from benchbook.config import Config
from benchbook.errors import Error
from benchbook.names import commit_bucket, same_commit
from benchbook.query.selection import Filters, date_range, select
from benchbook.query.table import RowIndices, Table
from benchbook.query.view import View
from benchbook.records import median
from benchbook.results import Change, Listing, Outcome, RunRow, Status, Step
from benchbook.stats.detector import detect_changes, is_exact

_WINDOW = 10
_URGENCY = get_args(Status)


class _Boundary(NamedTuple):
    """The readings nearest to a step on each side, and their medians."""

    before: RowIndices
    after: RowIndices
    old: float
    new: float
    is_large: bool
    """True if the step is large enough to list. Smaller steps can still add up to a revert."""


def changes(
    view: View, config: Config, revisions: str | None, min_size: float | None, filters: Filters
) -> Listing[Change]:
    """Return a long-lived branch's changes, oldest first.

    Steps are always detected in the whole history. Filters on runs only choose which are listed.
    """
    branches, (since, until) = view.branches, date_range(filters)
    span = _parse_range(view, revisions, filters.get("branch"))
    selection = select(view, filters | {"branch": None, "since": None, "until": None})
    context = Context.with_siblings(view, config, selection.series).for_branch(span.branch)
    found = steps(context, sorted(context.index[each.key] for each in selection.series), min_size)
    ids = {run.id for run in selection.runs}
    listed = (
        step
        for _, step in found
        if step.run in ids
        and since <= step.date <= until
        # The step's own range overlaps the one that was asked for.
        and branches.position[step.run] >= span.start
        and branches.position[step.previous_run] < span.end
    )
    return Listing(Change, group_into_changes(context, listed))


class _Span(NamedTuple):
    """A stretch of one branch's history, as positions among the runs."""

    branch: str
    start: int
    """The first position after the runs of the range's first commit."""
    end: int
    """The position of the first run of the range's last commit, or else of a later one."""


def _parse_range(view: View, revisions: str | None, branch: str | None) -> _Span:
    """Return the stretch that `A..B` names. Either end may be left out."""
    branches = view.branches
    if branch and not (branches.is_main(branch) or branch in branches.long_lived):
        if not branches.is_long_lived(branch):
            select(view, {"branch": branch})  # A name that matches nothing gets suggestions.
        raise Error(
            f"changes are found only on the main branch and the config's `branches`; "
            f"add {branch!r} to those, or use `check`"
        )
    first, dots, last = (revisions or "..").partition("..")
    if not dots or last.startswith("."):
        raise Error(f"{revisions!r} is not a range; write it as A..B, such as v1.0..v1.1")
    _, start, _ = _locate(view, first) if first else (0, 0, None)
    end, _, home = _locate(view, last) if last else (len(view.runs), 0, None)
    return _Span(branch or home or branches.main, start, end)


def _locate(view: View, name: str) -> tuple[int, int, str | None]:
    """Return the positions where a revision's runs begin and end, and its long-lived branch."""
    branches = view.branches
    if (commit := view.run_names.resolve(name)) and commit in branches.graph.commits:
        lines = ((each, branches.line(each)) for each in branches.long_lived)
        home = next((each for each, line in lines if line and commit in line.index), commit)
        return *branches.positions_of(commit), home
    runs = view.in_order({run.id for run in view.run_names.runs(name)})
    own = [
        branches.position[run.id]
        for run in runs
        if run is runs[-1] or same_commit(run.commit, runs[-1].commit)
    ]
    return own[0], own[-1] + 1, branches.home(runs[-1])


def steps(
    context: Context, indices: Iterable[int], min_size: float | None = None
) -> list[tuple[int, Step]]:
    """Return (series index, step) for each step of these series.

    A scope's step is skipped if the whole benchmark steps in the same run. It is evidence instead.
    """
    table = context.table
    found = list(_detect(context, [i for i in indices if not context.rules[i].ignore], min_size))
    benchmark_steps = {
        (series.benchmark, int(table.run[boundary.after[0]]))
        for index, _, boundaries in found
        if not (series := table.all_series[index]).scope
        for boundary in boundaries
        if boundary.is_large
    }
    return [
        (index, _step(context, rows, boundary, boundaries[position + 1 :]))
        for index, rows, boundaries in found
        for position, boundary in enumerate(boundaries)
        if boundary.is_large
        if not (series := table.all_series[index]).scope
        or (series.benchmark, table.run[boundary.after[0]]) not in benchmark_steps
    ]


def _detect(
    context: Context, indices: Sequence[int], min_size: float | None
) -> Iterator[tuple[int, RowIndices, list[_Boundary]]]:
    """Yield (series index, rows, boundaries) for each version of a series that has steps."""
    table = context.table
    # Work in batches to limit memory.
    size = max(500_000 // max(len(table.runs), 1), 1)
    for first in range(0, len(indices), size):
        histories = [
            (i, r)
            for i in indices[first : first + size]
            for r in table.by_version(table.history(i))
        ]
        found = detect_changes(table.value[rows] for _, rows in histories)
        for (index, rows), starts in zip(histories, found, strict=True):
            if starts:
                threshold = context.rules[index].threshold if min_size is None else min_size
                yield index, rows, _boundaries(table, rows, starts, threshold)


def _boundaries(
    table: Table, rows: RowIndices, starts: Sequence[int], min_size: float | None
) -> list[_Boundary]:
    window, default = (1, 0) if is_exact(table.value[rows]) else (_WINDOW, MIN_CHANGE)
    levels = [rows[start:end] for start, end in pairwise([0, *starts, len(rows)])]
    min_size = default if min_size is None else min_size
    boundaries = []
    for earlier, later in pairwise(levels):
        before, after = earlier[-window:], later[:window]
        old, new = (median(table.value[each].tolist()) for each in (before, after))
        boundaries.append(_Boundary(before, after, old, new, abs(new - old) > min_size * abs(old)))
    return boundaries


def _step(
    context: Context, rows: RowIndices, boundary: _Boundary, later: Sequence[_Boundary]
) -> Step:
    """Return the step at a boundary. A `later` boundary may revert it."""
    table = context.table
    index = int(table.series[rows[0]])
    previous, run = table.run_of(boundary.before[-1]), table.run_of(boundary.after[0])
    verdict = direction(context.better(index), boundary.old, boundary.new)
    revert = next(
        (
            each
            for each in later
            if (each.new - boundary.old) / (boundary.new - boundary.old) < 0.25
        ),
        None,
    )
    status: Status = "open" if verdict == Outcome.WORSE else "lasting"
    if revert:
        status = "reverted"
    elif verdict == Outcome.WORSE and _is_accepted(context, rows, boundary):
        status = "accepted"
    return Step(
        **context.move_fields(
            index, boundary.old, boundary.new, evidence(table, boundary.before, boundary.after)
        ),
        change=change_id(run),
        date=run.order[0],
        run=run.id,
        commit=run.commit,
        previous_run=previous.id,
        previous_commit=previous.commit,
        verdict=verdict.value,
        status=status,
        reverted_by=change_id(table.run_of(revert.after[0])) if revert else None,
        commits=(commits := table.branches.commits_between(previous, run, table.branch)),
        unmeasured=commits and commits - 1,
    )


def _is_accepted(context: Context, rows: RowIndices, boundary: _Boundary) -> bool:
    """True if a note accepts the step, at its first run or up to the run that failed the gate."""
    if context.is_accepted(int(boundary.before[-1]), boundary.after[:1]):
        return True
    allowed = tolerance(context, int(context.table.series[rows[0]]))
    if not (allowed and any(each.note.accept for each in context.notes)):
        return False
    accepted = replay(context, rows, allowed).accepted
    return any(rows[each.start] <= boundary.after[0] <= rows[each.confirmed] for each in accepted)


def group_into_changes(context: Context, found: Iterable[Step]) -> Iterator[Change]:
    """Yield one change for each commit that has steps, oldest first."""
    table = context.table
    grouped: dict[str, list[Step]] = {}
    first_runs: dict[str, list[RunRow]] = {}
    seen = set()
    for step in sorted(found, key=lambda each: table.run_position[each.run]):
        # Series are sorted with the main counter first, so its step leads.
        key = (step.run, step.suite, step.benchmark, step.verdict)
        id, run = step.change, table.runs[table.run_position[step.run]]
        if id not in grouped:
            # Another machine may have abbreviated the commit's hash to another length.
            bucket = first_runs.setdefault(commit_bucket(id), [])
            bucket.append(
                next((each for each in bucket if same_commit(each.commit, run.commit)), run)
            )
            id = change_id(bucket[-1])
        grouped.setdefault(id, []).append(replace(step, change=id, leads=key not in seen))
        seen.add(key)
    for id, members in grouped.items():
        run = table.runs[table.run_position[members[0].run]]
        run_positions = {table.run_position[each.run] for each in members}
        notes = tuple(
            note_row(each, table.runs)
            for each in context.notes
            if each.run_positions & run_positions
        )
        members.sort(key=lambda s: (not s.leads, _URGENCY.index(s.status), -s.magnitude))
        status = min((each.status for each in members), key=_URGENCY.index)
        widest = min(members, key=lambda each: table.run_position[each.previous_run])
        span = widest.previous_commit, widest.commits, widest.unmeasured
        # One commit's subject would blame it for a whole range.
        message = run.meta.get("message", "") if (widest.commits or 1) == 1 else ""
        yield Change(id, run.order[0], run.commit, message, status, tuple(members), notes, *span)
