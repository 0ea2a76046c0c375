"""What things mean: the counters, profilers and descriptions that the site has pages for."""

from benchbook.counters.descriptions import benchmark_description, of_kind
from benchbook.counters.reference import device_key
from benchbook.definitions import BenchmarkDefinition, ProfilerDefinition
from benchbook.listings import CounterRow, ProfilerRow
from benchbook.matching import natural
from benchbook.query import rows
from benchbook.query.view import View
from benchbook.render.model import Site, grouped
from benchbook.render.relations import Formulas, Group, groups


class ReferenceModel:
    def __init__(self, view: View, site: Site) -> None:
        measured = view.counters(site.table.all_series)
        unmeasured = view.unmeasured(measured)
        statements = view.reference.statements
        self.counters = [*measured, *(row for row, heir in unmeasured.items() if not heir)]
        self.counters.sort(key=lambda each: (natural(each.name), each.key))
        self.moved = {row: heir for row, heir in unmeasured.items() if heir}
        """Counters that had a page as a bare definition, and now have one with their data."""
        self.profilers = {(p.library, p.name): p for p in rows.profilers(view, self.counters)}
        bare = {each.name for each in of_kind(statements, ProfilerDefinition) if not each.library}
        shown = {name for _, name in self.profilers}
        self.bare_profilers = sorted(n for n in bare & shown if ("", n) not in self.profilers)
        """Likewise, the names of profilers that were defined without their library."""
        self.formulas = Formulas(self.counters, {each.key for each in measured})
        self.groups = list(groups(self.counters, statements))
        self.devices = {name: view.reference.devices_of([name]) for name in site.machines}
        about = of_kind(statements, BenchmarkDefinition)
        self.descriptions = {b: benchmark_description(b, about) for b in view.benchmarks.values()}
        self.lines_of = grouped(site.lines, lambda line: line.series.counter.key)

    @property
    def undocumented(self) -> list[CounterRow]:
        return [each for each in self.counters if each.key in self.lines_of and not each.documented]

    def devices_of(self, machine: str) -> list[Group]:
        devices = (each for each in self.groups if each.kind == "device")
        return [each for each in devices if device_key(each.name) in self.devices[machine]]

    def profiler_of(self, counter: CounterRow) -> ProfilerRow | None:
        return self.profilers.get((counter.library, counter.profiler))
