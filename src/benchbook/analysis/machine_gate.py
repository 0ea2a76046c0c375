"""Puts one machine's runs through the gate, and redoes only what the cache lacks.

The history is cut into blocks, whose verdicts are stored, with the gate's state at their ends.
The verdicts on a side branch are stored as one. Each key covers all that the gate read up to there.
"""

from collections import defaultdict
from collections.abc import Collection, Container, Iterable, Sequence
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from benchbook.analysis.context import Context
from benchbook.analysis.readings import PACKED, pack
from benchbook.names import same_commit
from benchbook.query.table import RowIndices
from benchbook.results import SEVERITY, Outcome, RunRow
from benchbook.stats.gate import Branch, Gate, Judged, State, Tolerance
from benchbook.stats.segments import Floats, Ints, Mask
from benchbook.store.analysis_cache import Key

_BLOCK_RUNS = 64
_STATE_EVERY = 8
"""A state is large, so of the blocks that are long past, only one in so many keeps its own."""
_FLAGGED = SEVERITY[Outcome.ACCEPTED]


class MachineGate:
    """The gate for some rows of a table. Each version of a series has a track of its own."""

    def __init__(self, context: Context) -> None:
        self._context, self._table = context, context.table
        self._numbers: dict[int, int] = {}
        self._series: list[int] = []

    def add(self, rows: RowIndices) -> tuple[Ints, list[Tolerance]]:
        """Return these rows' tracks, numbered as they first come, and the tracks' tolerances."""
        keys, first, inverse = np.unique(self._key(rows), return_index=True, return_inverse=True)
        series = self._table.series[rows[first]].tolist()
        for key, index in zip(keys.tolist(), series, strict=True):
            if key not in self._numbers:
                self._numbers[key] = len(self._series)
                self._series.append(index)
        numbers = np.array([self._numbers[key] for key in keys.tolist()], np.int64)
        return numbers[inverse], list(map(self._context.tolerance, series))

    def __len__(self) -> int:
        return len(self._series)

    @cached_property
    def gate(self) -> Gate:
        """The gate itself. No rows can be added once it is in use."""
        return Gate(list(map(self._context.tolerance, self._series)))

    @cached_property
    def _sorted_keys(self) -> tuple[Ints, Ints]:
        keys = np.array(list(self._numbers), np.int64)
        return np.sort(keys), keys.argsort()

    def _key(self, rows: RowIndices) -> Ints:
        table = self._table
        workloads = self._context.workloads[table.series[rows]]
        return np.asarray(workloads * len(table.versions) + table.version[rows], np.int64)

    def _inputs(self, rows: RowIndices) -> tuple[Ints, Floats]:
        keys, numbers = self._sorted_keys
        return numbers[keys.searchsorted(self._key(rows))], self._table.value[rows]

    def see(self, rows: RowIndices, commit: int) -> Judged:
        """Judge one run's rows, and add them to the history. `commit` is from `commit_numbers`."""
        return self.gate.see(*self._inputs(rows), commit, self._table.run_of(rows[0]).is_edited)

    def see_branch(self, branch: Branch, rows: RowIndices, levels: Floats | None = None) -> Judged:
        """Judge one run's rows by the history so far, without adding them to it."""
        return branch.see(self.gate, *self._inputs(rows), self.accepted(rows), levels)

    def accepted(self, rows: RowIndices) -> Mask:
        return np.array(list(map(self._context.accepts, rows.tolist())), bool)


def commit_numbers(runs: Iterable[RunRow]) -> list[int]:
    """Return a number for each run, which it shares with the one before if it is a retry."""
    commits = pairwise([None, *(run.commit for run in runs)])
    return list(accumulate(int(not same_commit(*each)) for each in commits))


class Verdicts(NamedTuple):
    """The verdicts on the rows of some runs, in their order."""

    codes: bytes
    shared: bytes
    details: bytes
    """For the rows that are flagged or were asked for."""

    @classmethod
    def of(cls, runs: Sequence[tuple[Judged, bool]]) -> "Verdicts":
        """Pack runs' verdicts. Each comes with whether all its details are wanted."""
        whole = Judged(*map(np.concatenate, zip(*(each for each, _ in runs), strict=True)))
        is_kept = np.repeat([kept for _, kept in runs], [len(each.outcome) for each, _ in runs])
        rows = np.flatnonzero(is_kept | (whole.outcome <= _FLAGGED))
        details = pack(rows, (each[rows] for each in whole[:6]))
        shared = whole.shared.astype(np.float32)
        return cls(whole.outcome.tobytes(), shared.tobytes(), details.tobytes())

    def without_unflagged(self) -> "Verdicts":
        """Return the verdicts as if no run's details had been asked for."""
        details = np.frombuffer(self.details, PACKED)
        return self._replace(details=details[details["outcome"] <= _FLAGGED].tobytes())

    def arrays(
        self, rows: RowIndices
    ) -> tuple[NDArray[np.uint8], NDArray[np.float32], NDArray[Any]]:
        """Return the three fields as arrays, given the table's rows that were judged."""
        details = np.frombuffer(self.details, PACKED).copy()
        details["row"] = rows[details["row"]]
        return np.frombuffer(self.codes, np.uint8), np.frombuffer(self.shared, np.float32), details


class Piece(NamedTuple):
    """A block of the history, or a side branch."""

    key: Key
    run_positions: Sequence[int]
    blocks: Collection[int]
    """The blocks that must be replayed to judge it."""


class MachineReplay:
    """One machine's runs in pieces. Making it reads the cache, and `judge` does not."""

    def __init__(
        self, context: Context, run_positions: Sequence[int], is_judged: Mask, kept: Container[int]
    ) -> None:
        self._context, self._is_judged, self._kept = context, is_judged, kept
        self._gate, table = MachineGate(context), context.table
        self._name = table.runs[run_positions[0]].machine, context.cached_branch
        history = sorted(p for p in run_positions if table.in_history[p])
        numbers = commit_numbers(table.runs[p] for p in history)
        self._commits = dict(zip(history, numbers, strict=True))
        # A run of another branch is judged when the history has reached its merge base.
        turns = sorted((table.baseline_end[p], p in self._commits, p) for p in run_positions)
        self._order = defaultdict[int, list[int]](list)
        sides, seen = defaultdict[int, dict[int, int]](dict), 0
        for _, is_history, p in turns:
            seen += is_history
            self._order[_block_of(seen)].append(p)
            if not is_history:
                sides[table.groups[p]][p] = seen
        self._blocks: list[Piece] = []
        self._sizes: list[int] = []
        for start in range(0, len(history), _BLOCK_RUNS):
            self._blocks.append(self._block(history[start : start + _BLOCK_RUNS]))
            self._sizes.append(len(self._gate))
        self.pieces = [*self._blocks, *map(self._side_branch, sides.values())]
        self.stored = context.cache.load((each.key for each in self.pieces), Verdicts)
        self._due = [e for e in self.pieces if e.key not in self.stored or self._is_asked_for(e)]
        self._starts = self._load_starts({n for each in self._due for n in each.blocks})

    def rows(self, run_positions: Sequence[int]) -> RowIndices:
        """Return the rows of these runs that are judged."""
        rows = np.concatenate(list(map(self._context.table.rows_of_run, run_positions)))
        judged: RowIndices = rows[self._is_judged[rows]]
        return judged

    def _is_asked_for(self, piece: Piece) -> bool:
        return any(each in self._kept for each in piece.run_positions)

    def _inputs(self, rows: RowIndices) -> tuple[object, ...]:
        table = self._context.table
        tracks, tolerances = self._gate.add(rows)
        edges = np.flatnonzero(np.diff(table.run[rows]))
        return tolerances, *(each.tobytes() for each in (tracks, table.value[rows], edges))

    def _block(self, run_positions: Sequence[int]) -> Piece:
        number, commits = len(self._blocks), [self._commits[p] for p in run_positions]
        earlier = self._blocks[-1].key if number else np.__version__
        edited = [self._context.table.runs[p].is_edited for p in run_positions]
        inputs = earlier, commits, edited, self._inputs(self.rows(run_positions))
        return Piece(Key.of(("gate", self._name, number), inputs), run_positions, [number])

    def _side_branch(self, baselines: dict[int, int]) -> Piece:
        """Return the piece for some runs, given how many runs of the history each is judged by."""
        table, run_positions = self._context.table, list(baselines)
        rows, blocks = self.rows(run_positions), set(map(_block_of, baselines.values()))
        history = self._blocks[max(blocks)].key if self._blocks else np.__version__
        accepted = self._context.has_acceptances and self._gate.accepted(rows).tobytes()
        slot = "side", self._name, table.branches.group(table.runs[run_positions[0]])
        key = Key.of(slot, history, list(baselines.values()), accepted, self._inputs(rows))
        return Piece(key, run_positions, blocks)

    def _state_key(self, block: int) -> Key:
        return Key.of(("state", self._name, block), self._blocks[block].key)

    def _load_starts(self, blocks: set[int]) -> dict[int, State | None]:
        """Return the blocks to replay, each with its state if it does not follow another."""
        starts: dict[int, State | None] = {}
        while blocks:
            blocks.remove(number := max(blocks))
            starts[number] = None
            if number and number - 1 not in blocks:
                key = self._state_key(number - 1)
                starts[number] = self._context.cache.load([key], State).get(key)
                blocks |= set() if starts[number] else {number - 1}
        return starts

    @property
    def work(self) -> int:
        """How many runs `judge` will replay."""
        return sum(len(self._order[number]) for number in self._starts)

    def judge(self) -> tuple[dict[Key, Verdicts], dict[Key, State]]:
        """Return the verdicts on the pieces that are due, and the states that are worth storing."""
        table, branches = self._context.table, defaultdict[int, Branch](Branch)
        piece_of = {p: each for each in self._due for p in each.run_positions}
        judged, verdicts, states = defaultdict(list), {}, {}
        for number, state in sorted(self._starts.items()):
            if state:
                self._gate.gate.restore(state)
            for p in self._order[number]:
                if p in self._commits:
                    found = self._gate.see(self.rows([p]), self._commits[p])
                elif p in piece_of:
                    found = self._gate.see_branch(branches[table.groups[p]], self.rows([p]))
                if piece := piece_of.get(p):
                    judged[piece.key].append((found, p in self._kept))
                    if p == piece.run_positions[-1]:
                        verdicts[piece.key] = Verdicts.of(judged.pop(piece.key))
            is_worthy = number + 3 >= len(self._blocks) or (number + 1) % _STATE_EVERY == 0
            is_whole = (number + 1) * _BLOCK_RUNS <= len(self._commits)
            if self._context.cache and is_worthy and is_whole:
                states[self._state_key(number)] = self._gate.gate.state(self._sizes[number])
        return verdicts, states


def _block_of(seen: int) -> int:
    """Return the block that the gate is in when it has seen so many runs of the history."""
    return max(seen - 1, 0) // _BLOCK_RUNS
