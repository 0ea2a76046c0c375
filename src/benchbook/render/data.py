"""Data for the site's scripts. The data is written as scripts too, since `file://` blocks fetch."""

from base64 import b64encode
from typing import Any

import msgspec
import numpy as np
from numpy.typing import ArrayLike

from benchbook.render import urls, wording
from benchbook.render.model import Site, grouped
from benchbook.render.reference import ReferenceModel

_MAX_LATEST_RUNS = 50


def script(address: str, content: Any) -> bytes:
    """Return a script that passes `content` to the page as JSON."""
    return b'benchbook.provide("%s",%s);\n' % (address.encode(), msgspec.json.encode(content))


def packed(numbers: ArrayLike, kind: str) -> str:
    """Encode numbers as base64 of the NumPy type `kind`, such as `f8`.

    This is exact, and far faster to write and to parse than decimal digits.
    """
    return f"{kind}:{b64encode(np.asarray(numbers, f'<{kind}').tobytes()).decode()}"


def runs(site: Site) -> dict[str, Any]:
    """Return the machines, and every run in series order. Other data refers to runs by position."""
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
        "tags": site.branches.tags,
        "runs": [
            (
                urls.token(urls.run(run)),
                machines[run.machine],
                int(run.order[0].timestamp()),
                int(run.date.timestamp()),
                run.commit,
                site.branches.label(run),
                run.name,
                wording.subject(run),
            )
            for run in site.runs
        ],
    }


def _latest_runs(site: Site, rows: list[int]) -> list[int]:
    """Return the runs that hold a machine's current values. A nightly is often several runs."""
    run_positions = sorted(set(site.table.run[rows].tolist()))
    main = [
        position for position in run_positions if site.table.in_history[position]
    ] or run_positions
    current = [
        position for position in main if not site.context.is_retired(site.runs[position])
    ] or main[-1:]
    return current[-_MAX_LATEST_RUNS:]


def contents(site: Site, reference: ReferenceModel) -> dict[str, Any]:
    """Return the entries for the navigation tree and search: (name, address, remark, children)."""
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
