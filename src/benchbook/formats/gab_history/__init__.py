"""github-action-benchmark's history: `data.js`, or the same as plain JSON.

Each result is named as its tool's own reader would name it, so that the tool's own files continue
the series.
"""

import json
import re
from collections.abc import Iterator
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from benchbook.formats.gab_custom import Bench, lacking_values
from benchbook.formats.gab_history import tools
from benchbook.readers import File, Format, as_text, documents, shaped, stated_date
from benchbook.records import Labels, Problem, Run


class _Commit(Struct):
    id: str
    message: str = ""
    timestamp: str | None = None
    url: str | None = None


class _Entry(Struct):
    commit: _Commit
    date: float
    tool: str
    benches: list[Bench]


class _History(Struct):
    entries: dict[str, list[dict[str, Any]]]


def recognises(file: File) -> bool:
    return file.has(r'window\.BENCHMARK_DATA\s*=|"lastUpdate"\s*:', r'"entries"\s*:\s*\{')


def read(file: File) -> Iterator[Run | Problem]:
    for document in documents(file.text):
        for suite, entries in shaped(document.value, _History).entries.items():
            for index, fields in enumerate(entries):
                yield from _run(suite, shaped(fields, _Entry, f"entry {index} of {suite!r}"))


def _run(suite: str, entry: _Entry) -> Iterator[Run | Problem]:
    subject = entry.commit.message.partition("\n")[0]
    # The action links a pull request's commit through the pull request.
    pull_request = re.search(r"/pull/(\d+)/commits/", entry.commit.url or "")
    labels = Labels(
        branch=f"pr/{pull_request[1]}" if pull_request else None,
        date=(yield from stated_date(entry.date)),
        commit=entry.commit.id,
        commit_date=(yield from stated_date(entry.commit.timestamp)),
        meta=as_text({"message": subject, "commit_url": entry.commit.url, "tool": entry.tool}),
    )
    # Google Benchmark's BigO and RMS rows never have a value.
    if entry.tool != "googlecpp":
        yield from lacking_values(entry.benches)
    measurements = tuple(
        replace(each, benchmark=replace(each.benchmark, suite=suite))
        for each in tools.measurements(entry.tool, entry.benches)
    )
    # Authors are not part of a run's identity, so scrubbing them does not change the run.
    content = json.dumps([suite, entry.commit.id, entry.date, entry.tool])
    figures = json.dumps([(bench.name, bench.value, bench.unit) for bench in entry.benches])
    yield Run(content + figures, measurements, labels)


FORMATS = (Format("gab-history", recognises, read),)
