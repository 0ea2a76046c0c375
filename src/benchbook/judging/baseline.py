"""`check --baseline`: holding readings against chosen runs, in place of the main branch's."""

from collections.abc import Iterator, Sequence

import numpy as np
from msgspec.structs import replace

from benchbook.analysis.comparison import compare
from benchbook.analysis.gate import LEARNING, Tolerance
from benchbook.errors import Error
from benchbook.judging.comparing import newest, sides
from benchbook.judging.replay import Reading, Replay, beside, replay, tolerance, with_budget
from benchbook.judging.study import Study
from benchbook.listings import RunRow
from benchbook.query.table import Rows
from benchbook.query.view import View
from benchbook.records import median
from benchbook.verdicts import Finding


def against(
    view: View, study: Study, lines: Sequence[Rows], baseline: Sequence[RunRow]
) -> Iterator[Reading]:
    """The baseline sets the level, and history the noise. Without history, samples decide."""
    table = study.table
    judged = {place for line in lines for place in table.run[line].tolist()}
    if not (places := sorted({table.place[run.id] for run in baseline} - judged)):
        raise Error("the baseline is what is being judged; give --baseline another run")
    machines = {table.runs[place].machine for place in places}
    # One machine stands in for others only if it is not being judged itself.
    is_foreign = len(machines) == 1 and machines.isdisjoint(table.runs[p].machine for p in judged)
    by_samples = []
    for line in lines:
        base = _baseline_rows(study, line, places, min(machines) if is_foreign else None)
        allowed = tolerance(study, int(table.series[line[0]]))
        if not (allowed and len(base)):
            verdict: Finding = "too little history" if allowed else "no direction"
            yield with_budget(study, Reading(int(line[-1]), verdict))
        elif reading := _by_history(study, base, line, allowed):
            yield with_budget(study, reading)
        else:
            by_samples.append((newest(table, base), line, allowed))
    yield from (with_budget(study, each) for each in _by_samples(view, study, by_samples))


def _baseline_rows(study: Study, line: Rows, places: Sequence[int], machine: str | None) -> Rows:
    table = study.table
    series = table.all_series[table.series[line[0]]]
    series = series._replace(machine=machine or series.machine)
    if series.key not in study.index:
        return line[:0]
    rows = table.within(study.index[series.key], places)
    rows = rows[table.version[rows] == table.version[line[-1]]]
    earlier: Rows = rows[table.run[rows] < table.run[line[0]]]
    return earlier if len(earlier) else rows


def _by_history(study: Study, base: Rows, line: Rows, allowed: Tolerance) -> Reading | None:
    table, history = study.table, base
    if len(base) < LEARNING:
        history = table.history(int(table.series[base[0]]))
        history = history[table.version[history] == table.version[base[0]]]
        history = history[table.run[history] < max(table.run[line[0]], table.run[base[-1]] + 1)]
    if not (bar := replay(study, history[~np.isin(history, line)], allowed).bars[-1]):
        return None
    if len(base) < LEARNING:
        level = median(table.value[newest(table, base)].tolist())
        if bar.relative and level <= 0:
            return None
        bar = replace(bar, level=level)
    rows = _leading_to(study, base, line)
    steady = Replay(base, table.value[base].tolist(), bars=[bar] * (len(base) + 1))
    *_, last = beside(study, steady, rows, [len(base)] * len(rows))
    # The main branch's earlier runs may confirm it, but only these have failed.
    return last._replace(after=line) if table.on_main[table.run[line[0]]] else last


def _leading_to(study: Study, base: Rows, line: Rows) -> list[int]:
    """The readings since the baseline that may confirm a suspect, or that a note accepts."""
    table = study.table
    rows = table.sound(int(table.series[line[0]]))
    rows = rows[(rows < line[0]) & (table.version[rows] == table.version[line[0]])]
    on_main = table.on_main[table.run[rows]]
    since = rows[on_main & (table.run[rows] > table.run[base[-1]])].tolist()
    if table.on_main[table.run[line[0]]]:
        return [*since, *line.tolist()]
    branch = table.run_of(line[0]).branch
    own = (row for row in rows.tolist() if table.run_of(row).branch == branch)
    return [*filter(study.accepts, since), *own, *line.tolist()]


def _by_samples(
    view: View, study: Study, cases: Sequence[tuple[Rows, Rows, Tolerance]]
) -> Iterator[Reading]:
    pairs = sides(view, study.table, [(base, line) for base, line, _ in cases])
    results = compare(pairs, [allowed.threshold for *_, allowed in cases])
    for (base, line, allowed), (a, b), result in zip(cases, pairs, results, strict=True):
        verdict: Finding = "same" if result.outcome == "same" else "too little history"
        if result.outcome == "differs":
            verdict = "better" if allowed.sign * (b.value - a.value) < 0 else "regression"
        if verdict == "regression" and any(map(study.accepts, line.tolist())):
            verdict = "accepted"
        yield Reading(int(line[-1]), verdict, a.value, base, line)
