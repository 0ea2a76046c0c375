"""Catch2's benchmarks, from the console and XML reporters of versions 2 and 3."""

from collections.abc import Iterator

from benchbook.formats.catch2 import console, xml_file
from benchbook.readers import File, Format
from benchbook.records import Problem, Run


def recognises(file: File) -> bool:
    return xml_file.recognises(file) or console.recognises(file)


def read(file: File) -> Iterator[Run | Problem]:
    return xml_file.read(file) if xml_file.recognises(file) else console.read(file)


FORMATS = (Format("catch2", recognises, read),)
