"""Groups moves into findings, and steps into changes, as a person would count them."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import TypeVar, get_args

from benchbook.analysis.context import Context, change_id, note_row
from benchbook.names import commit_bucket, same_commit
from benchbook.results import SEVERITY, Change, Finding, Judgement, Outcome, RunRow, Status, Step

M = TypeVar("M", Step, Judgement)

_URGENCY = get_args(Status)
_FOUND = (
    Outcome.REGRESSION,
    Outcome.OVER_BUDGET,
    Outcome.SUSPECT,
    Outcome.ACCEPTED,
    Outcome.BETTER,
)


def _subject(move: Step | Judgement) -> tuple[str, ...]:
    """Return what the moves of one finding share: a family, or for a common move, a machine."""
    return (move.machine,) if move.is_common else (move.suite, move.family)


def _finding(
    context: Context, moves: Sequence[M], status: Callable[[M], str], rank: Callable[[str], int]
) -> Finding:
    """Return the finding for moves in series order, which puts main counters first."""
    urgent = sorted(moves, key=lambda each: rank(status(each)))
    main: dict[tuple[str, ...], M] = {}
    for each in (each for each in urgent if status(each) == status(urgent[0])):
        first = main.setdefault(key := (each.suite, each.benchmark, each.machine), each)
        # With no whole, the scope that moved by most speaks for the benchmark.
        if first.scope and first.counter_key == each.counter_key and _amount(each) > _amount(first):
            main[key] = each
    by_size = sorted(main.values(), key=lambda each: -each.magnitude)
    is_common = urgent[0].is_common and len({each.family for each in main.values()}) > 1
    # A common move is described by its typical benchmark, and a family by its worst.
    lead = by_size[len(by_size) // 2 if is_common else 0]
    change = lead.change if isinstance(lead, Step) else lead.since
    echoes = tuple(each for each in urgent if each is not lead)
    name = (
        _common_name(context, lead.run, len({key[:2] for key in main})) if is_common else lead.name
    )
    return Finding(lead, echoes, status(lead), change, is_common, name)


def _amount(move: Step | Judgement) -> float:
    return abs((move.after or 0) - (move.before or 0))


def _common_name(context: Context, run: int, count: int) -> str:
    """Return text such as "all 59 benchmarks", or "50 of 59 benchmarks"."""
    total = context.timed_benchmarks(context.table.run_position[run])
    return f"{count:,} of {total:,} benchmarks" if count < total else f"all {count:,} benchmarks"


def findings_of_run(context: Context, results: Iterable[Judgement]) -> list[Finding]:
    """Return the findings among judgements in series order, other than the open ones."""
    groups = defaultdict(list)
    for each in results:
        if each.verdict in _FOUND:
            # A suspect echoes its family's regression.
            kind = Outcome.REGRESSION if each.verdict == Outcome.SUSPECT else each.verdict
            groups[_subject(each), kind].append(each)
    return in_order(
        _finding(context, g, lambda e: e.verdict, SEVERITY.__getitem__) for g in groups.values()
    )


def in_order(findings: Iterable[Finding]) -> list[Finding]:
    """Sort a run's findings: the most severe first, and then the largest."""
    return sorted(findings, key=lambda each: (SEVERITY[each.status], -each.lead.magnitude))


def group_into_changes(context: Context, steps: Iterable[Step]) -> list[Change]:
    """Return the changes, oldest first, for steps in series order."""
    table = context.table
    ids: dict[str, list[RunRow]] = defaultdict(list)
    grouped: dict[str, list[list[Step]]] = defaultdict(list)
    first_runs = {}
    for run, members in sorted(
        _overlapping(context, steps), key=lambda e: table.run_position[e[0].id]
    ):
        # Another machine may have abbreviated the commit's hash to another length.
        known = ids[commit_bucket(change_id(run))]
        known.append(next((each for each in known if same_commit(each.commit, run.commit)), run))
        first_runs[id := change_id(known[-1])] = known[-1]
        grouped[id].append(list(_with_leads(members, id)))
    return [_change(context, first_runs[id], groups) for id, groups in grouped.items()]


def _overlapping(context: Context, steps: Iterable[Step]) -> Iterator[tuple[RunRow, list[Step]]]:
    """Yield each finding's steps, with the first run that shows it.

    They share a subject and a direction, and one commit lies in all their ranges.
    """
    table, alike = context.table, defaultdict(list)
    for number, each in enumerate(steps):
        alike[_subject(each), each.verdict, each.runs > 1].append((number, each))
    for members in alike.values():
        groups: list[tuple[RunRow, list[tuple[int, Step]]]] = []
        for number, each in sorted(members, key=lambda e: table.run_position[e[1].run]):
            if not (groups and _covers(context, each, groups[-1][0])):
                groups.append((table.runs[table.run_position[each.run]], []))
            groups[-1][1].append((number, each))
        yield from ((run, [step for _, step in sorted(group)]) for run, group in groups)


def _covers(context: Context, step: Step, run: RunRow) -> bool:
    """True if the step's range, which does not end before this run, includes it."""
    if step.run == run.id or same_commit(step.commit, run.commit):
        return True
    position = context.table.run_position
    is_after = position[step.previous_run] < position[run.id]
    return bool(is_after and run.commit) and not same_commit(step.previous_commit, run.commit)


def _with_leads(steps: Iterable[Step], id: str) -> Iterator[Step]:
    seen = set()
    for step in steps:
        key = (step.machine, step.suite, step.benchmark)
        yield replace(step, change=id, leads=key not in seen)
        seen.add(key)


def _change(context: Context, run: RunRow, groups: Sequence[Sequence[Step]]) -> Change:
    position = context.table.run_position

    def rank(step: Step) -> tuple[int, float]:
        return _URGENCY.index(step.status), -step.magnitude

    findings = [
        _finding(context, each, lambda step: step.status, _URGENCY.index) for each in groups
    ]
    findings.sort(key=lambda each: (_URGENCY.index(each.status), -each.lead.magnitude))
    steps = sorted((s for each in groups for s in each), key=lambda s: (not s.leads, *rank(s)))
    runs = {position[each.run] for each in steps}
    notes = tuple(note_row(n, context.table.runs) for n in context.notes if n.run_positions & runs)
    # A creep that ends here has a range of its own, and must not blur that of sudden steps.
    foremost = min(map(rank, steps))[0]
    sudden = [own for own in groups if own[0].runs == 1]
    is_sudden = any(rank(step)[0] == foremost for own in sudden for step in own)
    # Each finding is known as narrowly as its best-measured step, and the change covers them all.
    narrowest = (
        max(
            (s for s in each if s.run == run.id or same_commit(s.commit, run.commit)),
            key=lambda s: position[s.previous_run],
        )
        for each in (sudden if is_sudden else groups)
    )
    widest = min(narrowest, key=lambda each: position[each.previous_run])
    # One commit's subject would blame it for a whole range.
    message = run.meta.get("message", "") if max(widest.commits or 1, widest.runs) == 1 else ""
    return Change(
        change_id(run),
        run.order[0],
        run.commit,
        message,
        min((each.status for each in steps), key=_URGENCY.index),
        tuple(steps),
        notes,
        widest.previous_commit,
        widest.commits,
        widest.unmeasured,
        widest.runs,
        min(each.give_or_take for each in steps),
        tuple(findings),
    )
