"""What must hold for all readers, tried on every sample."""

import random
import re
from pathlib import Path

import pytest

from benchbook import ReadError, formats
from benchbook.readers import File
from benchbook.records import Run

DATA = Path(__file__).parent / "data"
COMPANIONS = {
    "benchmarks.json",
    "machine.json",
    "estimates.json",
    "sample.json",
    "Mali-ProductInfo.xml",
    "metricgroups.json",
    "index.xml",
    "instruments_8h.xml",
}
SAMPLES = [
    path for path in sorted(DATA.rglob("*")) if path.is_file() and path.name not in COMPANIONS
]

STAMP = "2025-04-03T10:20:30.1234567Z "
SAVED = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "powershell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "colours": lambda text: re.sub(r"(?m)^(.+)$", "\x1b[1;32m\\1\x1b[0m", text).encode(),
    "ci-log": lambda text: "".join(STAMP + line for line in text.splitlines(True)).encode(),
    "noise": lambda text: f"$ make bench\nBuilding...\n{text}\nDone in 3 minutes.\n".encode(),
}
ODD = [b"", b"null", b"-1", b"0", b"NaN", b"1e999", b"[]", b"{}", b'""', b"9" * 400, b"\n", b"\xff"]


def each_of(paths):
    return pytest.mark.parametrize("path", paths, ids=lambda path: str(path.relative_to(DATA)))


def outcome(file):
    """What the file holds, or that it is refused. Anything else that is raised is a fault."""
    try:
        items = list(format.read(file)) if (format := formats.recognise(file)) else []
    except ReadError:
        return "refused"
    return [(run.measurements, run.failures) for run in items if isinstance(run, Run)]


@each_of(SAMPLES)
def test_a_sample_is_claimed_by_the_format_of_its_folder(path):
    assert formats.recognise(File.load(path)).name == path.relative_to(DATA).parts[0]


@each_of([path for path in SAMPLES if path.suffix != ".bin"])
def test_the_way_a_file_was_saved_changes_nothing(path):
    clean = File.load(path)
    expected = outcome(clean)
    for way, save in SAVED.items():
        assert outcome(File(save(clean.text), path)) == expected, way


def mutations(data, rng):
    tokens = [match.span() for match in re.finditer(rb'"[^"\n]*"|[\w.+-]+|[^\s\w]', data)]
    for _ in range(6):
        (start, end), at = rng.choice(tokens), rng.randrange(len(data))
        yield data[:at]
        yield data[:start] + rng.choice(ODD) + data[end:]
        yield data[:at] + rng.randbytes(1) + data[at + 1 :]
        lines = data.split(b"\n")
        lines.insert(rng.randrange(len(lines)), lines.pop(rng.randrange(len(lines))))
        yield b"\n".join(lines[rng.randrange(2) :])


@each_of(SAMPLES)
def test_a_damaged_file_gives_finite_results_or_a_refusal(path):
    for data in mutations(File.load(path).data, random.Random(path.name)):
        if (runs := outcome(File(data, path))) != "refused":
            assert all(abs(each.value) < float("inf") for found, _ in runs for each in found)


@pytest.mark.parametrize(
    "document",
    [
        {"schema_version": 9, "metadata": {"hyperfine_version": "9.0"}},
        {"context": {"json_schema_version": 9}, "benchmarks": []},
        {"version": 9, "metadata": {}, "benchmarks": [{"runs": [{"values": []}]}]},
        {"format_version": "9", "machine": {}, "run": {}, "tests": []},
        {"version": 9, "commit_hash": "a", "results": {}},
        {"benchbook": 9},
    ],
)
def test_an_unknown_version_is_refused_by_name_in_a_folder_too(book, write, document):
    [error] = book.ingest(write("folder/a.json", document).parent).errors
    assert "this is version 9 of" in error.cause
