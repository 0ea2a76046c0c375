"""Joining a file to the stored run of the same name."""

from collections.abc import Collection
from datetime import timedelta
from typing import Any

from sqlalchemy import Connection, Row, delete

from benchbook.dates import format_date
from benchbook.errors import ReadError
from benchbook.matching import same_commit
from benchbook.records import Labels
from benchbook.store import tables as t
from benchbook.store.driver import batches
from benchbook.store.measurements import stored
from benchbook.store.packing import Figures

_LONGEST_RUN = timedelta(hours=12)
_OWN_NAME = "give each execution a --run name of its own"


def take_repeated(
    connection: Connection, run_id: int, series_ids: Collection[int]
) -> dict[int, Figures]:
    """Remove the run's measurements of these series, and give them to be pooled."""
    taken = {each.series_id: each.figures for each in stored(connection, [run_id], series_ids)}
    of_run = delete(t.measurements).filter_by(run_id=run_id)
    for batch in batches(taken):
        connection.execute(of_run.where(t.measurements.c.series_id.in_(batch)))
    return taken


def check_one_execution(earlier: Row[Any], labels: Labels) -> None:
    """Last night's run and tonight's, under one name, are not repeats of each other."""
    apart = abs(earlier.date - (labels.date or earlier.date))
    if apart > _LONGEST_RUN and not (earlier.commit_hash and labels.commit):
        when = format_date(earlier.date)
        raise ReadError(f"the run {labels.run!r} measured the same things on {when}", _OWN_NAME)


def joined_labels(earlier: Row[Any], labels: Labels) -> dict[str, Any]:
    """The run's columns once the file has joined it."""
    for word, old, new, same in (
        ("commit", earlier.commit_hash, labels.commit, same_commit),
        ("branch", earlier.branch, labels.branch, str.__eq__),
    ):
        if old and new and not same(old, new):
            cause = f"the run {labels.run!r} is of {word} {old}, and this file is of {new}"
            raise ReadError(cause, _OWN_NAME)
    return {
        "date": min(earlier.date, labels.date or earlier.date),
        "commit_hash": earlier.commit_hash or labels.commit,
        "commit_date": earlier.commit_date or labels.commit_date,
        "branch": earlier.branch or labels.branch,
        "meta": {**labels.meta, **earlier.meta},
    }
