"""Digests of the inputs of pages, which let a build skip the pages that are unchanged.

Digests depend on content and never on row ids, because their manifest is stored in the site.
"""

from collections.abc import Mapping, Sequence
from dataclasses import fields
from operator import attrgetter
from typing import NamedTuple

from benchbook.config import Config
from benchbook.digests import digest
from benchbook.query.view import View
from benchbook.render.assets import program_digest, project_files
from benchbook.results import Step
from benchbook.store import notes, read, renames, state
from benchbook.store.read import SourceFile


class Digests(NamedTuple):
    whole: str
    """The digest of everything that the site is built from."""
    shared: str
    """The digest of every page's inputs: the program, config, definitions and renames."""
    runs: Mapping[int, str]
    """By run id, the digest of the run and its machine's earlier runs: all that the gate reads."""
    sources: Mapping[int, Sequence[SourceFile]]


step_inputs = attrgetter(*(e.name for e in fields(Step) if e.name not in ("run", "previous_run")))
"""Returns a step's fields without its row ids, for use in a digest."""


def compute_digests(view: View, config: Config) -> Digests:
    connection = view.connection
    revisions, sources = read.revisions(connection), read.source_files(connection)
    newest: dict[str, str] = {}
    runs = {}
    branches = view.branches
    for run in branches.ordered:
        base = branches.base(run)
        tags = branches.graph.tags.get(branches.commit_of(run) or "")
        place = (branches.label(run), base, branches.merge_base(run, base), tags)
        labels = (run.identity, run.name, run.machine, run.commit, run.branch, *run.order)
        facts = (run.meta, run.failed, run.skipped, revisions[run.id], sources.get(run.id))
        runs[run.id] = newest[run.machine] = digest(newest.get(run.machine), labels, place, facts)
    settings = (
        config.title,
        config.introduction,
        config.main_branch,
        config.branches,
        config.devices,
    )
    shared = digest(
        program_digest(),
        project_files(config),
        (*settings, config.rules, config.site, sorted(view.libraries)),
        sorted(map(digest, view.reference.statements)),
        sorted(map(digest, view.stored_counters.values())),
        renames.redirects(connection),
    )
    # A deeper fetch can change the size of a range, and nothing else.
    lengths = [line and line.is_complete for line in map(branches.line, branches.long_lived)]
    whole = digest(
        shared,
        newest,
        notes.notes(connection),
        state.replaced(connection),
        {name: each.accepts for name, each in branches.graph.commits.items() if each.accepts},
        branches.tags,
        branches.long_lived,
        lengths,
        sorted(map(digest, view.benchmarks.values())),
    )
    # A user's template may show anything on any page.
    return Digests(whole, whole if config.site.templates else shared, runs, sources)
