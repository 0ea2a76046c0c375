"""A run's page and its data. These are most of a site, so each is made only when it is due."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from benchbook.judging.evidence import ABOUT_THE_COMMIT
from benchbook.listings import RunRow
from benchbook.query.table import Rows
from benchbook.query.view import View
from benchbook.render import data, urls
from benchbook.render.folder import Job
from benchbook.render.model import SHOWN_VERDICTS, Site, grouped
from benchbook.render.reference import ReferenceModel
from benchbook.render.renderer import Renderer
from benchbook.render.results import ROWS_IN_HTML, Particulars, Results
from benchbook.render.stamps import Stamps, digest, step_inputs


def run_jobs(
    view: View, site: Site, reference: ReferenceModel, pages: Renderer, stamps: Stamps
) -> Iterator[Job]:
    table, badge = site.table, pages.macros["verdict"].badge
    results = Results(view, site, reference, [word and str(badge(word)) for word in SHOWN_VERDICTS])
    remarked = grouped(sorted(site.survey.readings), lambda row: table.run_of(row).id)

    def job(run: RunRow, before: RunRow | None, after: RunRow | None, recent: bool) -> Job:
        rows, page = table.of_run(table.place[run.id]), urls.run(run)
        layout, findings = results.layout(rows), remarked.get(run.id, [])
        sampled = recent and bool(table.sampled[rows].any())
        reads_book = sampled or bool(table.detailed[rows].any())
        inputs = digest(
            (stamps.shared, stamps.runs[run.id], after and stamps.runs[after.id]),
            (layout.address, site.colours[run.machine], sampled, site.survey.codes[rows].tobytes()),
            rows.searchsorted(findings).tolist() if findings else (),
            list(map(step_inputs, site.steps_in.get(run.id, ()))),
        )

        def files() -> Iterator[bytes]:
            # Found again, since every job is held until the end.
            rows = table.of_run(table.place[run.id])
            particulars = results.particulars(run, rows, sampled) if reads_book else Particulars()
            html, content = results.files(rows, layout, particulars)
            # Between these two, other runs take their turns at the same step.
            yield data.script(urls.script(page), content)
            yield pages.render(
                page,
                "run",
                before=before,
                after=after,
                profilers=layout.profilers,
                sources=stamps.sources.get(run.id, ()),
                findings=site.judgements(findings),
                results=html,
                **_context(site, run, rows),
            )

        return Job([urls.script(page), page], files, inputs, reads_book)

    for runs in site.machines.values():
        first_sampled = len(runs) - site.config.site.distributions
        neighbours = zip(runs, [None, *runs], [*runs[1:], None], strict=False)
        yield from (job(*each, number >= first_sampled) for number, each in enumerate(neighbours))
    for address, content in dict(each[:2] for each in results.layouts.values()).items():
        yield Job([address], partial(map, data.script, [address], [content]), "-")


def _context(site: Site, run: RunRow, rows: Rows) -> dict[str, Any]:
    # Where a nightly is several files, the machine's last run may have measured other things.
    previous = site.previous[rows]
    place = site.table.run[previous[previous >= 0]].max(initial=-1)
    earlier = site.runs[place] if place >= 0 else None
    return {
        "run": run,
        "earlier": earlier,
        "facts": list(_facts(run, earlier)),
        "notes": [
            each.note for each in site.study.notes if site.table.place[run.id] in each.places
        ],
        "failures": site.failures.get(run.id, ()),
        "steps": [each for each in site.steps_in.get(run.id, ()) if each.leads],
        "size": len(rows),
        "shown": ROWS_IN_HTML,
    }


def _facts(run: RunRow, earlier: RunRow | None) -> Iterator[tuple[str, str, str | None]]:
    """Each key with its value, and with the earlier run's if that differs."""
    old = earlier.meta if earlier else run.meta
    for key in sorted((run.meta.keys() | old.keys()).difference(ABOUT_THE_COMMIT)):
        value, was = run.meta.get(key, "(none)"), old.get(key, "(none)")
        yield key, value, was if was != value else None
