"""`note`: from a run's name to the commit or identity that a note hangs on."""

from collections.abc import Sequence

from msgspec.structs import replace

from benchbook.config import Config
from benchbook.errors import AmbiguousError, Error
from benchbook.judging.changes import changes
from benchbook.judging.checking import check
from benchbook.judging.study import attach, change_id, note_row
from benchbook.listings import Listing, RunRow
from benchbook.query.runs import RunName, is_of_commit
from benchbook.query.selection import Filters, select
from benchbook.query.view import View
from benchbook.records import Note
from benchbook.verdicts import NoteRow


def note_for(
    view: View, config: Config, target: RunName, text: str, accept: bool, filters: Filters
) -> Note:
    if not (text.strip() or accept):
        raise Error("the note is empty; give a text, or accept a change")
    if not (runs := select(view, filters | {"run": target}).runs):
        raise Error(f"{target!r} has no run on that machine; check `benchbook runs`")
    if len({change_id(run) for run in runs}) > 1:
        raise Error(f"{target!r} names {len(runs)} runs; name one run, commit or change")
    first = runs[0]
    is_commit = isinstance(target, str) and is_of_commit(first, target.partition(":")[2] or target)
    note = Note(
        commit=first.commit if is_commit or runs[1:] else None,
        run=None if is_commit or runs[1:] else first.identity[:16],
        benchmark=filters.get("benchmark"),
        counter=filters.get("counter"),
        machine=filters.get("machine"),
        text=text.strip(),
        accept=accept,
    )
    if accept and (start := _began_earlier(view, config, target, filters)):
        return replace(note, commit=start.commit, run=None if start.commit else start.identity[:16])
    return note


def _began_earlier(view: View, config: Config, target: RunName, filters: Filters) -> RunRow | None:
    """To accept a run that only inherits a regression is to accept it where it began."""
    verdict = check(view, config, target, None, False, filters)
    if verdict.having("regression", "suspect", "accepted"):
        return None
    began = changes(view, config, None, filters | {"run": target})
    if any(step.verdict == "worse" for change in began for step in change.steps):
        return None
    starts = sorted({each.since for each in verdict.having("open") if each.since})
    if not starts:
        remedy = (
            "raise the budget in the config" if verdict.regressions else "see `benchbook changes`"
        )
        raise Error(f"there is no regression to accept at {target!r}; {remedy}")
    if starts[1:]:
        raise AmbiguousError(f"several changes are open at {target!r}; accept one of:", starts)
    return next(run for run in view.runs if change_id(run) == starts[0])


def note_rows(view: View, notes: Sequence[Note]) -> Listing[NoteRow]:
    """In the order of their runs. Those whose run is not in the book come last."""
    runs = sorted(view.runs, key=lambda run: run.order)
    attached = sorted(attach(notes, runs), key=lambda each: min(each.places, default=len(runs)))
    return Listing(NoteRow, (note_row(each, runs) for each in attached))
