"""`perf stat`, as text, as CSV (`-x`) and as JSON lines (`-j`)."""

from collections.abc import Iterator

from benchbook.formats.perf_stat import delimited, json_rows, text
from benchbook.formats.perf_stat.blocks import blocks
from benchbook.formats.perf_stat.runs import runs
from benchbook.readers import File, Format
from benchbook.records import Problem, Run


def recognises(file: File) -> bool:
    return text.recognises(file) or json_rows.recognises(file) or delimited.recognises(file)


def read(file: File) -> Iterator[Run | Problem]:
    form = next((form for form in (text, json_rows) if form.recognises(file)), delimited)
    found = yield from blocks(form.entries(file.text))
    yield from runs(found)


FORMATS = (Format("perf-stat", recognises, read),)
