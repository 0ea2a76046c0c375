"""`check`: which readings to judge, and against what."""

from collections.abc import Iterable, Iterator, Sequence
from typing import get_args

import numpy as np

from benchbook.config import Config
from benchbook.judging.absences import absences
from benchbook.judging.baseline import against
from benchbook.judging.comparing import newest, select_side
from benchbook.judging.replay import Reading, judgement, readings
from benchbook.judging.study import Study, subject
from benchbook.listings import Listing
from benchbook.query.runs import RunName
from benchbook.query.selection import Filters, select
from benchbook.query.table import Rows
from benchbook.query.view import View
from benchbook.store import reads
from benchbook.verdicts import Absence, Finding, Judgement, Verdict

_GRAVITY = {finding: rank for rank, finding in enumerate(get_args(Finding))}


def check(
    view: View,
    config: Config,
    run: RunName | None,
    baseline: RunName | None,
    strict: bool,
    filters: Filters,
) -> Verdict:
    selection = select(view, filters | {"run": run})
    runs = selection.runs
    if run is None:
        latest = reads.latest_ingest(view.connection)
        runs = [each for each in runs if each.id in latest]
    base = [] if baseline is None else select_side(view, config, baseline, {}).runs
    machines = {each.machine for each in (*runs, *base)}
    everything = view.series(view.benchmarks)
    study = Study.of(view, config, (each for each in everything if each.machine in machines))
    places = sorted(study.table.place[each.id] for each in runs)
    indices = sorted(study.index[s.key] for s in selection.series if s.key in study.index)
    gated = (index for index in indices if study.is_gated(index, "scope" in selection.filtered))
    lines = list(newest_lines(study, gated, places))
    if baseline is None:
        found = [newest_reading(study, line) for line in lines]
    else:
        found = list(against(view, study, lines, base))
    results = sorted((judgement(study, each) for each in found), key=gravity)
    absent = absences(study, reads.failures(view.connection), places, set(selection.benchmarks))
    judged = {each.run for each in results}
    return Verdict(
        [each for each in runs if each.id in judged] or runs,
        Listing(Judgement, results),
        Listing(Absence, absent),
        strict,
        [
            f"rule {number} of the config matches no series; check its patterns and its unit"
            for number, rule in enumerate(config.rules, 1)
            if not any(rule.applies_to(subject(each)) for each in everything)
        ],
    )


def gravity(result: Judgement) -> tuple[int, float]:
    return _GRAVITY[result.verdict], -result.magnitude


def newest_lines(study: Study, indices: Iterable[int], places: Sequence[int]) -> Iterator[Rows]:
    """For each series and branch among these runs, the rows of its newest commit."""
    for index in indices:
        branches: dict[str | None, list[int]] = {}
        for row in study.table.within(index, places).tolist():
            branch = study.table.run_of(row).branch
            branches.setdefault(None if study.config.is_main(branch) else branch, []).append(row)
        yield from (newest(study.table, np.array(own)) for own in branches.values())


def newest_reading(study: Study, line: Rows) -> Reading:
    found = readings(study, int(study.table.series[line[0]]), line)
    *earlier, last = sorted(found, key=lambda each: each.row)
    # A commit that is measured three times confirms its regression before its last run.
    confirming = [each for each in earlier if each.verdict == "regression" and each.lasts]
    return confirming[0] if confirming and last.verdict in ("open", "suspect") else last
