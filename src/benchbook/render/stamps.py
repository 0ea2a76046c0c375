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
from benchbook.render.assets import own_files, program_files
from benchbook.store import notes, reads, renames
from benchbook.store.reads import SourceFile
from benchbook.verdicts import Step


class Stamps(NamedTuple):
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


def stamps(view: View, config: Config) -> Stamps:
    connection = view.connection
    revisions, sources = reads.revisions(connection), reads.source_files(connection)
    newest: dict[str, str] = {}
    runs = {}
    for run in sorted(view.runs, key=lambda run: run.order):
        labels = (run.identity, run.name, run.machine, run.commit, run.branch, *run.order)
        facts = (run.meta, run.failed, run.skipped, revisions[run.id], sources.get(run.id))
        runs[run.id] = newest[run.machine] = digest(newest.get(run.machine), labels, facts)
    settings = (config.title, config.introduction, config.main_branches, config.devices)
    shared = digest(
        program_files(),
        own_files(config),
        (*settings, config.rules, config.site, view.all_definitions),
        sorted(map(digest, view.reference.statements)),
        sorted(map(digest, view.stored_counters.values())),
        notes.notes(connection),
        renames.redirects(connection),
    )
    whole = digest(shared, newest, sorted(map(digest, view.benchmarks.values())))
    # A user's template may show anything on any page.
    return Stamps(whole, whole if config.site.templates else shared, runs, sources)
