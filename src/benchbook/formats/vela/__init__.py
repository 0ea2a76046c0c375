"""The reports of Vela, the compiler for Arm Ethos-U NPUs. Every figure in them is an estimate."""

from collections.abc import Iterator

from benchbook.formats.vela import console, layers, summary
from benchbook.readers import File, Format
from benchbook.records import Problem, Run


def recognises(file: File) -> bool:
    return any(report.recognises(file) for report in (summary, layers, console))


def read(file: File) -> Iterator[Run | Problem]:
    if summary.recognises(file):
        return summary.read(file)
    return layers.read(file) if layers.recognises(file) else console.read(file)


FORMATS = (Format("vela", recognises, read),)
