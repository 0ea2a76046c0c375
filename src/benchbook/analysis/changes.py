"""`changes`: each series' lasting steps, and the group_into_changes that they make up."""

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

_CONTEXT = 10
_URGENCY = get_args(Status)


class _Cut(NamedTuple):
    """The readings nearest to a step on each side, and their medians."""

    before: RowIndices
    after: RowIndices
    old: float
    new: float
    is_large: bool
    """Smaller steps are not listed, but they can add up to a revert."""


def changes(view: View, config: Config, least: float | None, filters: Filters) -> Listing[Change]:
    """Filters on runs choose among the steps, which are always found in the whole history."""
    branch = filters.get("branch")
    selection = select(view, filters | {"branch": None} if config.is_main(branch) else filters)
    if branch and selection.runs and not any(config.is_main(r.branch) for r in selection.runs):
        raise Error(f"changes are found on the main branch alone; `check` can judge {branch!r}")
    context = Context.with_siblings(view, config, selection.series)
    found = steps(context, sorted(context.index[each.key] for each in selection.series), least)
    ids = {run.id for run in selection.runs}
    return Listing(
        Change, group_into_changes(context, (step for _, step in found if step.run in ids))
    )


def steps(
    context: Context, indices: Iterable[int], least: float | None = None
) -> list[tuple[int, Step]]:
    """Each with its series' position. Where a whole benchmark steps, its scopes are evidence."""
    table = context.table
    found = list(_detected(context, [i for i in indices if not context.rules[i].ignore], least))
    wholes = {
        (series.benchmark, int(table.run[cut.after[0]]))
        for index, _, cuts in found
        if not (series := table.all_series[index]).scope
        for cut in cuts
        if cut.is_large
    }
    return [
        (index, _step(context, rows, cut, cuts[position + 1 :]))
        for index, rows, cuts in found
        for position, cut in enumerate(cuts)
        if cut.is_large
        if not (series := table.all_series[index]).scope
        or (series.benchmark, table.run[cut.after[0]]) not in wholes
    ]


def _detected(
    context: Context, indices: Sequence[int], least: float | None
) -> Iterator[tuple[int, RowIndices, list[_Cut]]]:
    table = context.table
    # Some at a time keep memory flat.
    size = max(500_000 // max(len(table.runs), 1), 1)
    for first in range(0, len(indices), size):
        tracks = [
            (i, r)
            for i in indices[first : first + size]
            for r in table.by_version(table.history(i))
        ]
        found = detect_changes(table.value[rows] for _, rows in tracks)
        for (index, rows), starts in zip(tracks, found, strict=True):
            if starts:
                given = context.rules[index].threshold if least is None else least
                yield index, rows, _cuts(table, rows, starts, given)


def _cuts(table: Table, rows: RowIndices, starts: Sequence[int], least: float | None) -> list[_Cut]:
    context, usual = (1, 0) if is_exact(table.value[rows]) else (_CONTEXT, MIN_CHANGE)
    levels = [rows[start:end] for start, end in pairwise([0, *starts, len(rows)])]
    least = usual if least is None else least
    cuts = []
    for earlier, later in pairwise(levels):
        before, after = earlier[-context:], later[:context]
        old, new = (median(table.value[each].tolist()) for each in (before, after))
        cuts.append(_Cut(before, after, old, new, abs(new - old) > least * abs(old)))
    return cuts


def _step(context: Context, rows: RowIndices, cut: _Cut, later: Sequence[_Cut]) -> Step:
    table = context.table
    index = int(table.series[rows[0]])
    previous, run = table.run_of(cut.before[-1]), table.run_of(cut.after[0])
    verdict = direction(context.better(index), cut.old, cut.new)
    undoing = next(
        (each for each in later if (each.new - cut.old) / (cut.new - cut.old) < 0.25), None
    )
    status: Status = "open" if verdict == Outcome.WORSE else "lasting"
    if undoing:
        status = "reverted"
    elif verdict == Outcome.WORSE and _is_accepted(context, rows, cut):
        status = "accepted"
    return Step(
        **context.move_fields(index, cut.old, cut.new, evidence(table, cut.before, cut.after)),
        change=change_id(run),
        date=run.order[0],
        run=run.id,
        commit=run.commit,
        previous_run=previous.id,
        previous_commit=previous.commit,
        verdict=verdict.value,
        status=status,
        reverted_by=change_id(table.run_of(undoing.after[0])) if undoing else None,
    )


def _is_accepted(context: Context, rows: RowIndices, cut: _Cut) -> bool:
    """A note may also be on the run that confirmed it to the gate, which is the one that failed."""
    if context.is_accepted(int(cut.before[-1]), cut.after[:1]):
        return True
    allowed = tolerance(context, int(context.table.series[rows[0]]))
    if not (allowed and any(each.note.accept for each in context.notes)):
        return False
    accepted = replay(context, rows, allowed).accepted
    return any(rows[each.start] <= cut.after[0] <= rows[each.confirmed] for each in accepted)


def group_into_changes(context: Context, found: Iterable[Step]) -> Iterator[Change]:
    """Oldest first."""
    table = context.table
    grouped: dict[str, list[Step]] = {}
    firsts: dict[str, list[RunRow]] = {}
    led = set()
    for step in sorted(found, key=lambda each: table.run_position[each.run]):
        # Series come with the main counter first.
        key = (step.run, step.suite, step.benchmark, step.verdict)
        id, run = step.change, table.runs[table.run_position[step.run]]
        if id not in grouped:
            # Another machine may have given the commit's hash at another length.
            alike = firsts.setdefault(commit_bucket(id), [])
            alike.append(
                next((each for each in alike if same_commit(each.commit, run.commit)), run)
            )
            id = change_id(alike[-1])
        grouped.setdefault(id, []).append(replace(step, change=id, leads=key not in led))
        led.add(key)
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
