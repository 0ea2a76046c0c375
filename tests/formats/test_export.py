import csv
import dataclasses
import io
import json

import pytest

import benchbook

FORMATS = ("csv", "jsonl", "json")
SAMPLES = (
    "acl-json/v24.11-faults.json",
    "acl-json/v24.11-lenet-scheduler.json",
    "asv",
    "gab-history",
    "google-benchmark",
    "hyperfine",
    "lnt",
    "pyperf",
    "pytest-benchmark",
    "table",
)


def rows(book):
    """The measurements, with each run's number replaced by its size, in a fixed order."""
    found = book.measurements()
    sizes = {run.id: sum(row.run == run.id for row in found) for run in book.runs()}
    fields = (dataclasses.asdict(row) | {"run": sizes[row.run]} for row in found)
    return sorted(json.dumps(each, default=str, sort_keys=True) for each in fields)


@pytest.fixture
def round_trip(cli, write):
    def round_trip(format, edit=str):
        path = write("export.txt", edit(cli("export", "--format", format).stdout))
        with benchbook.open(f"{format}.db") as other:
            assert not other.ingest(path).problems
            assert not other.ingest(path).runs
            return rows(other)

    return round_trip


def test_other_formats_come_back_the_same(book, data, round_trip):
    book.ingest(*(data / sample for sample in SAMPLES))
    before = rows(book)
    assert len(before) > 200
    for format in FORMATS:
        assert round_trip(format) == before


@pytest.mark.parametrize("format", FORMATS)
def test_awkward_names_and_many_samples(book, results, round_trip, format):
    names = ["=1+1", "-O2", "@home", "\tx", "'quoted'", " padded ", 'a,"b"\nc', "007", "größe"]
    entry = {"samples": [1.5], "scope": ["a/b", "=c"], "details": {"k": "v"}, "version": "+1"}
    many = {"many": {"samples": [n / 7 for n in range(10_000)]}}
    book.ingest(results(dict.fromkeys(names, entry) | many, suite="+s", commit="0123", branch="-b"))
    assert round_trip(format) == rows(book)


def test_an_export_saved_by_a_spreadsheet(book, ingest, round_trip):
    def saved(text):
        table = list(csv.reader(io.StringIO(text)))
        for row in table:
            row[table[0].index("value")] = row[table[0].index("value")].replace(".", ",")
        csv.writer(out := io.StringIO(), delimiter=";").writerows([*row, "new"] for row in table)
        return "\ufeff" + out.getvalue().replace("False", "FALSE")

    ingest("hyperfine/v1.15-failing-command.json")
    assert round_trip("csv", saved) == rows(book)


def line(**fields):
    row = {"run": 1, "date": "2025-01-01", "benchmark": "a", "profiler": "p", "counter": "c"}
    return json.dumps(row | {"value": 1, "samples": []} | fields) + "\n"


@pytest.mark.parametrize("value", [2, 9, 5])
def test_the_value_is_kept_whether_median_total_or_neither(ingest, one, write, value):
    ingest(write("a.jsonl", line(value=value, samples=[1, 2, 6])).absolute())
    assert (one().value, one().samples) == (value, (1, 2, 6))


def test_families_derived_rows_and_unknown_columns(book, ingest, write):
    fields = {"family": "f", "parameters": {"n": "1"}, "derived": True, "colour": "red"}
    ingest(write("a.jsonl", line(**fields)).absolute())
    [benchmark] = book.benchmarks()
    assert (benchmark.family, benchmark.parameters) == ("f", {"n": "1"})


def test_a_cut_line_is_a_warning_and_a_bad_one_an_error(book, write):
    [warning] = book.ingest(write("a.jsonl", line() + line(counter="d")[:-9])).problems
    assert (warning.severity, warning.line) == ("warning", 2)
    [error] = book.ingest(write("b.jsonl", line() + line(value="fast"))).problems
    assert (error.severity, error.line) == ("error", 2)


@pytest.mark.parametrize("defined", [True, False])
def test_a_multiplier_is_applied_once(cli, book, counts, write, defined):
    definition = write("c.toml", '[counters.beats]\nmultiplier = 8\nunit = "kB"')
    book.ingest(definition, counts({"beats": 2, "'=odd": 1}))
    with benchbook.open("other.db") as other:
        other.ingest(write("all.csv", cli("export").stdout), [definition] if defined else [])
        found = {m.counter: (m.value, m.unit) for m in other.measurements()}
    assert found == {"beats": (16000, "B"), "'=odd": (1, "")}
