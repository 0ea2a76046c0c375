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
from benchbook.query.selection import Filters, select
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
    view: View, config: Config, min_size: float | None, filters: Filters
) -> Listing[Change]:
    """Return the main branch's changes, oldest first.

    Steps are always detected in the whole history. Filters on runs only choose which are listed.
    """
    branch = filters.get("branch")
    selection = select(view, filters | {"branch": None} if config.is_main(branch) else filters)
    if branch and selection.runs and not any(config.is_main(r.branch) for r in selection.runs):
        raise Error(f"changes are found only on the main branch; use `check` for {branch!r}")
    context = Context.with_siblings(view, config, selection.series)
    found = steps(context, sorted(context.index[each.key] for each in selection.series), min_size)
    ids = {run.id for run in selection.runs}
    return Listing(
        Change, group_into_changes(context, (step for _, step in found if step.run in ids))
    )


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
        message = run.meta.get("message", "")
        yield Change(id, run.order[0], run.commit, message, status, tuple(members), notes)
