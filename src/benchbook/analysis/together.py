"""What a machine's series do together: steps that share a run, and moves of the whole run."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import replace
from math import log
from statistics import median_low

from benchbook.analysis.context import Context
from benchbook.analysis.steps import SeriesStep, range_fields
from benchbook.records import median
from benchbook.stats.gate import QUORUM

_MOST = 0.6
"""A step in this share of a run's timed benchmarks is common to the run."""


def reconcile(context: Context, found: Collection[SeriesStep]) -> list[SeriesStep]:
    """Return the steps, placed where their series agree, and marked if they are a common move."""
    return _mark_common(context, list(_align_creeps(context, list(_align(context, found)))))


def _align(context: Context, found: Collection[SeriesStep]) -> Iterator[SeriesStep]:
    """Move each step whose start is uncertain to the candidate that other steps support most."""
    table, support = context.table, defaultdict[tuple[int, str], float](float)
    for each in found:
        for position in table.run[each.could_be[1:]].tolist():
            is_likeliest = position == table.run[each.row]
            support[position, each.step.verdict] += (1 + is_likeliest / 10) / (
                len(each.could_be) - 1
            )
    taken = {each.row for each in found}
    for each in found:
        rows = each.could_be.tolist()
        scores = [support[table.run[row], each.step.verdict] for row in rows[1:]]
        best = 1 + scores.index(max(scores))
        # Two steps of one series never share a run.
        if len(scores) == 1 or (rows[best] != each.row and rows[best] in taken):
            yield each
        else:
            taken.add(rows[best])
            fields = range_fields(table, each.could_be[best - 1 : best + 1])
            step = replace(each.step, **fields, give_or_take=max(best - 1, len(scores) - best))
            yield each._replace(row=rows[best], step=step)


def _align_creeps(context: Context, found: Collection[SeriesStep]) -> Iterator[SeriesStep]:
    """Give a machine's creeps that mostly overlap one range, since their ends are uncertain."""
    table, groups, group_of = context.table, defaultdict[object, list[list[range]]](list), {}
    for each in (each for each in found if each.step.runs > 1):
        span = range(*(table.run_position[id] for id in (each.step.previous_run, each.step.run)))
        known = groups[each.step.machine, each.step.verdict]
        if not (group := next((g for g in known if _mostly_overlap(g[0], span)), [])):
            known.append(group)
        group.append(span)
        group_of[each.row] = group
    for each in found:
        if len(group := group_of.get(each.row, [])) > 1:
            start, end = median_low(e.start for e in group), median_low(e.stop for e in group)
            rows = table.history(each.series)
            rows = rows[(table.run[rows] >= start) & (table.run[rows] <= end)]
            if len(rows) > 2 and (table.version[rows] == table.version[each.row]).all():
                step = replace(each.step, **range_fields(table, rows))
                each = each._replace(row=int(rows[-1]), step=step)
        yield each


def _mostly_overlap(a: range, b: range) -> bool:
    return min(a.stop, b.stop) - max(a.start, b.start) > _MOST * max(len(a), len(b))


def _mark_common(context: Context, found: Collection[SeriesStep]) -> list[SeriesStep]:
    """Mark the steps that most of a run's timed benchmarks take together, at about one size."""
    table, together = context.table, defaultdict(list)
    for each in found:
        if context.tolerance(each.series).timed and each.step.ratio:
            together[table.run[each.row], each.step.verdict].append(each)
    common = set()
    for (position, _), members in together.items():
        if (count := sum(context.tolerance(each.series).votes for each in members)) < QUORUM:
            continue
        if count >= _MOST * context.timed_benchmarks(position):
            usual = median([log(each.step.magnitude) for each in members])
            common |= {each.row for each in members if log(each.step.magnitude) <= 2.5 * usual}
    return [
        each._replace(step=replace(each.step, is_common=True, beside=None))
        if each.row in common
        else each
        for each in found
    ]
