"""The horizontal axis of every chart of history: one slot a commit, whatever machines ran it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from benchbook.analysis.releases import tag_places
from benchbook.names import commit_bucket, same_commit
from benchbook.query.table import Table
from benchbook.results import RunRow
from benchbook.stats.segments import Floats, Ints, medians_by


class Timeline:
    """Each run's slot. Runs with no commit share one across machines if they share a name."""

    def __init__(self, table: Table) -> None:
        self.table = table
        firsts = list(_first_runs(table.runs))
        order = _sort_keys(table.runs, firsts)
        self.first_runs = sorted(order, key=order.__getitem__)
        """The position of each slot's first run."""
        numbers = {first: slot for slot, first in enumerate(self.first_runs)}
        self.slots = np.array([numbers[first] for first in firsts], np.int64)
        self.tags = [
            (float(self.slots[int(place)] + place % 1), name)
            for place, name in tag_places(table)
            if place % 1 or table.in_history[int(place)]
        ]
        """The slots of the history's tags. That of an unmeasured commit lies between two."""

    def run(self, slot: int) -> RunRow:
        return self.table.runs[self.first_runs[slot]]

    def medians(self, run_positions: Ints, values: Floats) -> tuple[Ints, Floats]:
        """Return these runs' distinct slots in order, and the median of the values in each."""
        return medians_by(self.slots[run_positions], values)


def _first_runs(runs: Sequence[RunRow]) -> Iterator[int]:
    """Yield, for each run, the position of the first run that shares its slot."""
    commits = defaultdict[str, list[int]](list)
    names: dict[str, tuple[int, set[str]]] = {}
    for position, run in enumerate(runs):
        if run.commit:
            known = commits[commit_bucket(run.commit)]
            first = next((p for p in known if same_commit(runs[p].commit, run.commit)), position)
            known += [position] if first == position else []
            yield first
        elif run.name:
            # A name that a machine uses again, such as "nightly", starts a new slot.
            if run.name not in names or run.machine in names[run.name][1]:
                names[run.name] = position, set()
            names[run.name][1].add(run.machine)
            yield names[run.name][0]
        else:
            yield position


def _sort_keys(runs: Sequence[RunRow], firsts: Sequence[int]) -> dict[int, tuple[int, int]]:
    """Order slots by their first runs, but keep the order of a machine that filled gaps later."""
    keys = {first: (first, 0) for first in firsts}
    by_machine = defaultdict[str, dict[int, None]](dict)
    for run, first in zip(runs, firsts, strict=True):
        by_machine[run.machine][first] = None
    for machine, own in by_machine.items():
        for later, first in pairwise(reversed(own)):
            if runs[first].machine == machine and keys[first] > keys[later]:
                keys[first] = keys[later][0], keys[later][1] - 1
    return keys
