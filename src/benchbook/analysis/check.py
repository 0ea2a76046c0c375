"""`check`: chooses the runs to judge, and judges them by what was known at the time."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from benchbook.analysis.absences import absences
from benchbook.analysis.baseline import judge_by_baseline
from benchbook.analysis.compare import newest_commit_rows, select_runs
from benchbook.analysis.context import Context, subject
from benchbook.analysis.findings import findings_of_run, group_into_changes, in_order
from benchbook.analysis.judgements import judgement, open_steps, with_blame, with_budget
from benchbook.analysis.pairs import comparison_of, pairs_of
from benchbook.analysis.repeats import commit_reading
from benchbook.analysis.replay import replay
from benchbook.analysis.steps import SeriesStep, find_steps
from benchbook.analysis.together import reconcile
from benchbook.config import Config
from benchbook.errors import Error
from benchbook.names import not_found, same_commit, short_hash
from benchbook.query.last_ingest import just_ingested
from benchbook.query.run_names import RunName
from benchbook.query.selection import Filters, select
from benchbook.query.table import RowIndices, Table
from benchbook.query.view import View
from benchbook.results import (
    SEVERITY,
    Absence,
    Baseline,
    Finding,
    Judgement,
    Listing,
    Outcome,
    Step,
    Verdict,
)

_CAN_FAIL = (Outcome.FAILED, Outcome.VANISHED, Outcome.SKIPPED, Outcome.SUSPECT, Outcome.OPEN)


def check(
    view: View,
    config: Config,
    run: RunName | None,
    filters: Filters,
    *,
    baseline: RunName | None = None,
    base: str | None = None,
    strict: bool = False,
    fail_on: str | Iterable[str] = (),
    ci_commits: Sequence[str] = (),
) -> Verdict:
    """Judge a run, or else the commit just ingested, against a baseline or its base's history."""
    selection, branches = select(view, filters | {"run": run}), view.branches
    fail_on = _parse_fail_on(fail_on)
    runs = selection.runs
    if run is None:
        latest = just_ingested(view, ci_commits)
        runs = [each for each in runs if each.id in latest]
    base = base and _resolve_base(view, base)
    baseline_runs = [] if baseline is None else select_runs(view, baseline, {}).runs
    machines = {each.machine for each in (*runs, *baseline_runs)}
    whole = Context.of_machines(view, config, machines)
    chosen = {whole.index[s.key] for s in selection.series if s.key in whole.index}
    named = (each for each in chosen if whole.is_gated(each, "scope" in selection.filtered))
    gated = {*whole.gated, *named}
    by_base: dict[str, list[int]] = {}
    for each in view.in_order({each.id for each in runs}):
        by_base.setdefault(base or branches.base(each), []).append(branches.position[each.id])
    results: list[Judgement] = []
    absent: list[Absence] = []
    baselines: list[Baseline] = []
    findings: list[Finding] = []
    for branch, run_positions in by_base.items():
        context = whole.for_branch(branch)
        table, row_groups = context.table, list(_rows_to_judge(context.table, run_positions))
        if baseline is None:
            found, grouped = _judge_by_history(context, gated, chosen, row_groups)
            baselines += _baselines(table, run_positions)
        else:
            row_groups = [each for each in row_groups if table.series[each[0]] in gated]
            readings = sorted(judge_by_baseline(view, context, row_groups, baseline_runs))
            own = (each for each in readings if table.series[each.row] in chosen)
            repeats = {row: rows for rows in row_groups for row in rows.tolist()}
            found = [judgement(context, with_budget(context, e, repeats[e.row])) for e in own]
            grouped = findings_of_run(context, found)
        results += found
        findings += grouped
        absent += absences(context, view.failures, run_positions, set(selection.benchmarks))
    judged = {each.run for each in results}
    warnings = [
        f"rule {number} of the config matches no series; check its patterns and its unit"
        for number, rule in enumerate(config.rules, 1)
        if not any(rule.applies_to(subject(each)) for each in view.all_series)
    ]
    warnings += [] if view.runs else [f"{view.address} is empty"]
    warnings += _idle_trailers(whole, {branches.position[each.id] for each in runs})
    is_proposal = not any(map(branches.home, runs))
    if is_proposal and branches.graph.commits and any(each.commit for each in runs):
        warnings += (
            f"the book lacks the merge base with {each.branch}, so the baseline was chosen by date;"
            " run `git fetch --unshallow`, and ingest again with --repo"
            for each in baselines[:1]
            if not (each.merge_base or each.pairs)
        )
    return Verdict(
        [each for each in runs if each.id in judged] or runs,
        Listing(Judgement, sorted(results, key=_severity)),
        Listing(Absence, absent),
        strict,
        warnings,
        baselines,
        in_order(findings),
        fail_on,
        is_proposal,
        any(branches.commit_of(e) and not branches.is_long_lived(e.branch) for e in runs),
    )


def _idle_trailers(context: Context, run_positions: Collection[int]) -> Iterator[str]:
    """Yield a warning for each trailer on these runs that names no benchmark."""
    for each in context.trailers:
        if not each.run_positions.isdisjoint(run_positions) and not any(
            map(each.is_about, context.table.all_series)
        ):
            yield (
                f"the trailer of {short_hash(each.note.commit)} accepts {each.note.benchmark!r},"
                " which matches no benchmark; begin it with a name, a family or a glob"
            )


def _parse_fail_on(given: str | Iterable[str]) -> tuple[str, ...]:
    kinds = given.split(",") if isinstance(given, str) else given
    kinds = tuple(filter(None, map(str.strip, kinds)))
    if unknown := [each for each in kinds if each not in _CAN_FAIL]:
        raise Error(f"check cannot fail on {unknown[0]!r}; choose from {', '.join(_CAN_FAIL)}")
    return kinds


def _rows_to_judge(table: Table, run_positions: Sequence[int]) -> Iterator[RowIndices]:
    """Yield the rows of the newest commit, for each series and branch among these runs."""
    rows = np.sort(np.concatenate(list(map(table.rows_of_run, run_positions))))
    rows, lines = rows[~table.failed[rows]], defaultdict(list)
    keys = zip(table.series[rows].tolist(), table.groups[table.run[rows]].tolist(), strict=True)
    for key, row in zip(keys, rows.tolist(), strict=True):
        lines[key].append(row)
    for key, own in lines.items():
        # A commit that was paired with itself has runs on both sides.
        lines[key] = [row for row in own if comparison_of(table.run_of(row))] or own
    return (newest_commit_rows(table, np.array(own)) for own in lines.values())


def _judge_by_history(
    context: Context, gated: Collection[int], chosen: Collection[int], groups: Sequence[RowIndices]
) -> tuple[list[Judgement], list[Finding]]:
    """Return a judgement for each chosen series' rows of one commit, and their findings."""
    table, ends = context.table, defaultdict[int, int](int)
    rows = [int(each[-1]) for each in groups]
    for index, position in zip(table.series[rows].tolist(), table.run[rows].tolist(), strict=True):
        ends[index] = max(ends[index], table.baseline_end[position] + table.in_history[position])
    judged, positions = set(table.run[rows].tolist()), np.arange(len(table.runs))
    is_history = table.in_history & (positions < max(ends.values(), default=0))
    is_own = np.isin(table.groups, table.groups[list(judged)]) & (
        positions <= max(judged, default=0)
    )
    gate = replay(context, gated, np.flatnonzero(is_history | is_own).tolist(), judged)
    steps: dict[int, list[SeriesStep]] = defaultdict(list)
    for each in reconcile(context, find_steps(context, gate, sorted(ends), ends=ends)):
        steps[each.series].append(each)
    results, unexplained, failing = [], [], set()
    listed: dict[int, Step] = {}
    for repeats in (each for each in groups if table.series[each[0]] in chosen):
        index = int(table.series[repeats[0]])
        # A step that fails a repeat has weighed them all.
        blamed = [e.fails_at for e in steps[index] if e.fails_at and e.fails_at in repeats]
        reading = commit_reading(context, list(map(gate.reading, blamed[:1] or repeats.tolist())))
        own = open_steps(context, row := reading.row, steps[index])
        # Closed steps too, since they help to place a finding. A branch may have fixed open ones.
        listed |= {e.row: e.step for e in steps[index] if e.step.status != "open"}
        listed |= {each.row: each.step for each in own}
        # A scope that only explains its benchmark is listed if it has an open step of its own.
        if index in gated or own:
            reading = with_budget(context, with_blame(reading, own), repeats)
            results.append(result := judgement(context, reading, steps[index]))
            fresh = [each.step for each in own if each.fails_at == row]
            if fresh and result.verdict == Outcome.REGRESSION:
                failing.add((result.series_key, fresh[0].run))
            else:
                unexplained.append(result)
                # A move that broke a budget is listed there, and is not from earlier runs.
                if fresh and result.verdict == Outcome.OVER_BUDGET:
                    del listed[next(each.row for each in own if each.fails_at == row)]
    # These are the findings that `changes` lists. Those that this run confirms are regressions.
    changes = group_into_changes(context, (listed[row] for row in sorted(listed)))
    findings = [
        replace(each, status=Outcome.REGRESSION.value)
        if any((move.series_key, move.run) in failing for move in each.moves)
        else each
        for change in changes
        for each in change.findings
        if each.status == "open"
    ]
    return results, findings + findings_of_run(context, unexplained)


def _resolve_base(view: View, name: str) -> str:
    """Return the branch, or else the commit, that `--base` names."""
    branches, branch = view.branches, name.removeprefix("refs/heads/").removeprefix("origin/")
    known = {*branches.graph.branches, *(run.branch for run in view.runs if run.branch)}
    if branches.is_main(branch):
        return branches.main
    if branch in known:
        return branch
    if (commit := view.run_names.resolve(name)) and commit in branches.graph.commits:
        return commit
    raise not_found("base", name, known)


def _baselines(table: Table, run_positions: Sequence[int]) -> Iterator[Baseline]:
    """Yield the newest run of the baseline, for each machine and branch among these runs."""
    branches, runs = table.branches, table.runs
    paired_last = sorted(run_positions, key=lambda p: comparison_of(runs[p]) is not None)
    newest = {(runs[p].machine, branches.group(runs[p])): p for p in paired_last}
    for position in newest.values():
        own, is_history = runs[position], table.in_history[position]
        if pairs := next(iter(pairs_of(table, [position])), None):
            base, name = runs[pairs[-1][0]], short_hash(table.branch)
            age = own.date - base.date
            yield Baseline(
                name, base.machine, base.id, base.commit, base.date, age, None, None, len(pairs)
            )
            continue
        earlier = (
            runs[p]
            for p in reversed(range(table.baseline_end[position]))
            if table.in_history[p] and runs[p].machine == own.machine
            if not (is_history and same_commit(runs[p].commit, own.commit))
        )
        if not (run := next(earlier, None)):
            continue
        merge_base = None if is_history else branches.merge_base(own, table.branch)
        behind = branches.commits_between(branches.commit_of(run), merge_base, table.branch)
        name, age = short_hash(table.branch), own.date - run.date
        yield Baseline(name, run.machine, run.id, run.commit, run.date, age, merge_base, behind)


def _severity(result: Judgement) -> tuple[int, float]:
    """Return a sort key that puts the most severe verdict first, then the largest change."""
    return SEVERITY[result.verdict], -result.magnitude
