"""The benchmarks that gave no result: failed, skipped, or gone since the commit before."""

from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import astuple

from benchbook.judging.study import Study
from benchbook.query.runs import share_commit
from benchbook.query.table import Table
from benchbook.records import Benchmark, Failure
from benchbook.rules import Subject, ruling
from benchbook.verdicts import Absence, Gone

Failures = Mapping[int, Sequence[Failure]]
"""By the id of their run."""


def absences(
    study: Study, failures: Failures, places: Sequence[int], wanted: Container[Benchmark]
) -> list[Absence]:
    """For the runs at these places, and the other runs of their commits."""
    attendance, runs = _Attendance(study.table, failures), study.table.runs
    newest = {
        (runs[p].machine, each.suite, study.table.on_main[p] or runs[p].branch): p
        for p in places
        for each in attendance.of(p)
    }
    found = {
        Absence(suite, benchmark.name, machine, verdict, message)
        for (machine, suite, _), place in newest.items()
        for benchmark, verdict, message in attendance.missing(place, suite)
        if benchmark in wanted
        and not ruling(study.config.rules, Subject(benchmark, (), (), "", machine)).ignore
    }
    return sorted(found, key=lambda each: (each.verdict, *astuple(each)))


class _Attendance:
    def __init__(self, table: Table, failures: Failures) -> None:
        self._table = table
        self._failures = failures

    def missing(self, place: int, suite: str) -> Iterator[tuple[Benchmark, Gone, str]]:
        together = self.round(place, suite)
        # A retry that worked outweighs a failure.
        measured = {benchmark for p in together for benchmark in self.measured(p)}
        for each in (f for p in together for f in self._failures.get(self._table.runs[p].id, ())):
            if each.benchmark.suite == suite and each.benchmark not in measured:
                yield each.benchmark, "skipped" if each.skipped else "failed", each.message
        yield from ((benchmark, "vanished", "") for benchmark in self.vanished(together, suite))

    def measured(self, place: int) -> set[Benchmark]:
        table, rows = self._table, self._table.of_run(place)
        return {table.all_series[i].benchmark for i in table.series[rows[~table.failed[rows]]]}

    def of(self, place: int, suite: str | None = None) -> set[Benchmark]:
        failed = (each.benchmark for each in self._failures.get(self._table.runs[place].id, ()))
        return {each for each in (*self.measured(place), *failed) if suite in (None, each.suite)}

    def round(self, place: int, suite: str) -> list[int]:
        """A commit's runs on a machine. With no commit, neighbours that repeat no benchmark."""
        runs, own = self._table.runs, self._table.runs[place]
        if own.commit:
            return [
                p for p, r in enumerate(runs) if r.machine == own.machine and share_commit(r, own)
            ]
        together, seen = [place], self.of(place, suite)
        for direction in (range(place + 1, len(runs)), range(place - 1, -1, -1)):
            for other in self._beside(place, direction, suite):
                benchmarks = self.of(other, suite)
                if runs[other].commit or runs[other].branch != own.branch or benchmarks & seen:
                    break
                together.append(other)
                seen |= benchmarks
        return sorted(together)

    def vanished(self, together: Sequence[int], suite: str) -> set[Benchmark]:
        earlier = self._beside(together[0], range(together[0] - 1, -1, -1), suite)
        if (last := next((p for p in earlier if self._table.on_main[p]), None)) is None:
            return set()
        before = {each for p in self.round(last, suite) for each in self.of(p, suite)}
        return before - {each for p in together for each in self.of(p, suite)}

    def _beside(self, place: int, others: Iterable[int], suite: str) -> Iterator[int]:
        runs = self._table.runs
        return (p for p in others if runs[p].machine == runs[place].machine and self.of(p, suite))
