"""The JSON and CSV result files of JMH, the Java Microbenchmark Harness."""

from collections.abc import Iterator

from benchbook.formats.jmh import csv_file, json_file
from benchbook.readers import File, Format
from benchbook.records import Problem, Run


def recognises(file: File) -> bool:
    return json_file.recognises(file) or csv_file.recognises(file)


def read(file: File) -> Iterator[Run | Problem]:
    return csv_file.read(file) if csv_file.recognises(file) else json_file.read(file)


FORMATS = (Format("jmh", recognises, read),)
