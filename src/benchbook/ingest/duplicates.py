"""Decides which of a file's runs the book has already, so that each execution is stored once.

Run identities settle most of it. Two cases need the book's history of the file: the same bytes at
a new commit are a new execution, and a file that has grown adds only its new part.
"""

from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from msgspec.structs import replace
from sqlalchemy import Connection

from benchbook.errors import ReadError
from benchbook.ingest.growth import Addition, additions, repeats_a_series, same_options
from benchbook.ingest.identity import another_execution, content_identity
from benchbook.ingest.parse import Parsed
from benchbook.ingest.reread import Rereader
from benchbook.names import same_commit
from benchbook.store import contents, sources
from benchbook.store.renames import Renames
from benchbook.store.sources import StoredSource
from benchbook.store.write import Writer


@dataclass
class NewParts:
    """What a file adds to the book."""

    source: StoredSource
    additions: dict[str, Addition]
    """By the part's identity."""
    known: dict[str, int | None]
    """The run of each part that the book has, or None if that run was removed."""
    extended_runs: dict[str, int] = field(default_factory=dict)
    """The stored run that each addition can be joined to."""
    earlier: tuple[str, bytes] | None = None
    """The digest and bytes of an earlier, shorter version of the file."""


def find_new_parts(
    writer: Writer,
    parsed: Parsed,
    commit: str | None,
    modified: datetime,
    renames: Renames,
    project: Path,
) -> NewParts:
    """Return a file's new parts. `commit` is the checkout's, if the file was named."""
    connection, source, given = writer.connection, parsed.source, parsed.options.labels
    runs, unplaced = parsed.contents.runs, not (given.commit or given.date or parsed.is_placed)
    parts = {part: part for part in runs}
    if commit and unplaced and runs:
        source = replace(source, per_commit=True)
        parts |= {
            part: _part_at(connection, part, commit, modified)
            for part, run in runs.items()
            if not (run.labels.commit or run.labels.date)
        }
    restoring = parsed.options.restore and None in writer.find_parts(parts.values()).values()
    known = writer.find_parts(parts.values(), restore=parsed.options.restore)
    unknown = {parts[p]: Addition(run) for p, run in runs.items() if parts[p] not in known}
    new = NewParts(source, unknown, known)
    if not unknown or restoring:
        return new
    versions = {
        id: each
        for id, each in sources.latest_at(connection, source.path).items()
        if same_options(each, source, renames, any_commit=True)
    }
    for id, version in versions.items():
        if version.digest == source.digest and _is_repeat(version, source, renames):
            return NewParts(source, {}, known | sources.parts_from(connection, id))
    # A damaged or unreadable earlier version must not keep the new one out.
    with suppress(ReadError):
        if version_id := next(iter(versions), None):
            _subtract_earlier(
                writer, parsed, new, version_id, versions[version_id], renames, project
            )
    return new


def _part_at(connection: Connection, part: str, commit: str, modified: datetime) -> str:
    """Return the identity of the execution that gave these results at this commit."""
    earlier = sources.executions(connection, part)
    for each in earlier:
        # A run that was stored with no commit has the file's time, which shows it to be the same.
        if same_commit(each.commit, commit) or (not each.commit and each.date in (None, modified)):
            return each.part
    return another_execution(part, None, commit) if earlier else part


def _is_repeat(stored: StoredSource, source: StoredSource, renames: Renames) -> bool:
    """True if the same bytes hold nothing new, though their identities are unknown.

    So it is for a log that has not grown since, and for labels that differ only by a rename.
    """
    is_renamed = stored.options != source.options and same_options(stored, source, renames)
    return bool(stored.grown_from) or (is_renamed and not source.per_commit)


def _subtract_earlier(
    writer: Writer,
    parsed: Parsed,
    new: NewParts,
    earlier_id: int,
    earlier: StoredSource,
    renames: Renames,
    project: Path,
) -> None:
    """If the file has grown from its earlier version, leave only the new part in `new`."""
    connection, source, runs = writer.connection, new.source, parsed.contents.runs
    if len(old_data := contents.load(connection, earlier.digest)) >= parsed.size:
        return
    new.earlier = earlier.digest, old_data
    is_appended = contents.decompress(parsed.compressed[source.digest]).startswith(old_data)
    # A file with no date or commit could equal its earlier version by chance, as sizes do.
    is_same_job = parsed.is_placed and same_options(earlier, source, renames)
    if not (is_appended or is_same_job):
        return
    with Rereader.of(project) as rereader:
        as_stored = rereader.parse(connection, earlier, old_data).contents.runs
        old = as_stored
        if earlier.options != source.options:
            relabelled = replace(earlier, options=source.options)
            old = rereader.parse(connection, relabelled, old_data).contents.runs
    added = additions(runs, old)
    stored_as = writer.find_parts(as_stored) | {
        content_identity(part): id
        for part, id in sources.parts_from(connection, earlier_id).items()
    }
    run_ids = dict(zip(old, map(stored_as.get, as_stored), strict=False))
    is_log = repeats_a_series(added, old)
    is_new_commit = source.per_commit or not same_options(earlier, source, renames)
    if not parsed.is_placed and is_new_commit and not is_log:
        return
    parts = {content_identity(part): part for part in new.additions}
    kept = {parts[part]: each for part, each in added.items() if part in parts}
    if kept == new.additions:
        return
    new.source, new.additions = replace(source, grown_from=earlier.digest), kept
    new.known |= {part: id for part in runs if (id := run_ids.get(part))}
    # Repeats with no date or commit to tie them together are a later execution.
    has_place = parsed.is_placed or source.per_commit or source.labels.commit
    for part, each in kept.items():
        if each.can_pool and (has_place or not is_log) and (id := run_ids.get(each.extends or "")):
            new.extended_runs[part] = id
