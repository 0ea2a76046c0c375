"""Data for the site's scripts. It ships as scripts too, since `file://` allows no fetching."""

from base64 import b64encode
from typing import Any

import msgspec
import numpy as np
from numpy.typing import ArrayLike

from benchbook.render import urls, wording
from benchbook.render.model import Site, grouped
from benchbook.render.reference import ReferenceModel

_RUNS_FOR_A_MACHINE = 50


def script(address: str, content: Any) -> bytes:
    return b'benchbook.provide("%s",%s);\n' % (address.encode(), msgspec.json.encode(content))


def packed(figures: ArrayLike, kind: str) -> str:
    """Exact, and far quicker to write and to read than digits. `kind` is NumPy's, such as `f8`."""
    return f"{kind}:{b64encode(np.asarray(figures, f'<{kind}').tobytes()).decode()}"


def runs(site: Site) -> dict[str, Any]:
    """Every run, in the order of the series. A benchmark's data refers to them by position."""
    machines = {name: position for position, name in enumerate(site.machines)}
    lines = grouped(site.lines, lambda line: line.series.machine)
    return {
        "machines": [
            {
                "name": name,
                "colour": site.colours[name],
                "latest": _latest_runs(site, [line.latest for line in lines.get(name, ())]),
            }
            for name in machines
        ],
        "runs": [
            (
                urls.token(urls.run(run)),
                machines[run.machine],
                int(run.order[0].timestamp()),
                int(run.date.timestamp()),
                run.commit,
                None if site.config.is_main(run.branch) else run.branch,
                run.name,
                wording.subject(run),
            )
            for run in site.runs
        ],
    }


def _latest_runs(site: Site, rows: list[int]) -> list[int]:
    """The runs that between them hold a machine's current values. A nightly is often several."""
    run_positions = sorted(set(site.table.run[rows].tolist()))
    main = [place for place in run_positions if site.table.on_main[place]] or run_positions
    current = [place for place in main if not site.is_retired(site.runs[place])] or main[-1:]
    return current[-_RUNS_FOR_A_MACHINE:]


def contents(site: Site, reference: ReferenceModel) -> dict[str, Any]:
    """For the navigation tree and search. An entry is a name, an address, a remark and children."""
    return {
        "benchmarks": [
            (
                family.name,
                urls.family(family.benchmarks[0]),
                "retired" if family.retired else family.suite,
                [(b.name, urls.anchor(b)) for b in family.benchmarks if b.name != family.name],
            )
            for family in sorted(site.families, key=lambda each: each.retired)
        ],
        "machines": [(name, urls.machine(name), "", ()) for name in site.machines],
        "counters": [(c.name, urls.counter(c), c.profiler, ()) for c in reference.counters],
        "profilers": [
            (
                each.name,
                urls.profiler(each),
                each.library,
                [(member.name, f"member-{n}") for n, member in enumerate(each.members, 1)],
            )
            for each in reference.profilers.values()
        ],
    }
