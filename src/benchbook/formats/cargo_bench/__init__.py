"""`cargo bench` under libtest or Criterion: console output, JSON lines and result folders."""

from collections.abc import Iterator

from benchbook.formats.cargo_bench import console, directory, messages
from benchbook.formats.cargo_bench.results import Result, run
from benchbook.readers import File, Format
from benchbook.records import Problem, Run


def recognises(file: File) -> bool:
    return directory.recognises(file) or messages.recognises(file) or console.recognises(file)


def read(file: File) -> Iterator[Run | Problem]:
    if directory.is_identity(file):
        return directory.read(file)
    items = list(messages.items(file.text)) if messages.recognises(file) else []
    # cargo-criterion reports on both streams, and only its JSON has the samples.
    known = {item.name for item in items if isinstance(item, Result)}
    printed = console.items(file.text)
    return run(items + [x for x in printed if not (isinstance(x, Result) and x.name in known)])


FORMATS = (Format("cargo-bench", recognises, read, directory.accompanies),)
