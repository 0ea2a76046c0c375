"""Labelling runs that are read again, when git, CI and that day's config are no longer there."""

from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from benchbook.ingest.options import first_wins
from benchbook.matching import same_commit
from benchbook.records import Labels


def relabelled(stored: Labels, said: Sequence[Labels]) -> Labels:
    """The files' word, and for the rest what the run was given at the time."""
    labels = first_wins(*said, stored)
    if labels.commit and stored.commit and same_commit(labels.commit, stored.commit):
        # Git may have made a short hash whole.
        labels = replace(labels, commit=stored.commit)
    return replace(labels, date=min(filter(None, (each.date or stored.date for each in said))))


def labelled_like(said: Labels, others: Iterable[tuple[Labels, Labels]]) -> Labels | None:
    """For a newly found run, given the stored and the said labels of its file's other runs.

    None if none of them shows what it would have been given.
    """
    for stored, theirs in others:
        if said.run or theirs.run or said.machine != theirs.machine:
            continue
        if (said.commit, said.branch) == (theirs.commit, theirs.branch):
            meta = {key: value for key, value in stored.meta.items() if key not in theirs.meta}
            return replace(relabelled(replace(stored, meta=meta), [said]), machine=stored.machine)
        if _place(stored) == _place(theirs):
            return replace(said, machine=stored.machine, date=said.date or stored.date)
    return None


def _place(labels: Labels) -> object:
    return labels.commit, labels.commit_date, labels.branch
