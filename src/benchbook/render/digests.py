"""Digests of what pages are made from, by which a build knows what it can leave alone.

They hang on content and never on row ids, because the manifest that keeps them is in the site.
"""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import msgspec

from benchbook.config import Config
from benchbook.query.view import View
from benchbook.render.assets import program_digest, project_files
from benchbook.results import Step
from benchbook.store import notes, read, renames
from benchbook.store.read import SourceFile


class Digests(NamedTuple):
    whole: str
    shared: str
    """Of what any page may depend on: the program, the config, definitions, notes and renames."""
    runs: Mapping[int, str]
    """By id, of a run and all before it on its machine, which is all that the gate looks at."""
    sources: Mapping[int, Sequence[SourceFile]]


def digest(*things: object) -> str:
    encoded = msgspec.msgpack.encode(things, enc_hook=repr, order="deterministic")
    return hashlib.blake2b(encoded, digest_size=8).hexdigest()


def step_inputs(step: Step) -> Step:
    return replace(step, run=0, previous_run=0)


def compute_digests(view: View, config: Config) -> Digests:
    connection = view.connection
    revisions, sources = read.revisions(connection), read.source_files(connection)
    newest: dict[str, str] = {}
    runs = {}
    for run in sorted(view.runs, key=lambda run: run.order):
        labels = (run.identity, run.name, run.machine, run.commit, run.branch, *run.order)
        facts = (run.meta, run.failed, run.skipped, revisions[run.id], sources.get(run.id))
        runs[run.id] = newest[run.machine] = digest(newest.get(run.machine), labels, facts)
    settings = (config.title, config.introduction, config.main_branches, config.devices)
    shared = digest(
        program_digest(),
        project_files(config),
        (*settings, config.rules, config.site, view.all_definitions),
        sorted(map(digest, view.reference.statements)),
        sorted(map(digest, view.stored_counters.values())),
        notes.notes(connection),
        renames.redirects(connection),
    )
    whole = digest(shared, newest, sorted(map(digest, view.benchmarks.values())))
    # A user's template may show anything on any page.
    return Digests(whole, whole if config.site.templates else shared, runs, sources)
