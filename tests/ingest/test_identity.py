import gzip
import json
import os

import pytest

import benchbook


@pytest.fixture
def simulated(results):
    """A file with neither date nor commit."""
    return lambda path: results({"a": 1}, path=path, date=None)


def test_ingesting_again_changes_nothing(book, simulated):
    path = simulated("a.json")
    book.ingest(path)
    os.utime(path, (0, 0))
    again = book.ingest(path.absolute())
    assert (again.runs, again.problems, again.skipped) == ([], [], {"a.json": (1,)})


def test_the_same_bytes_are_another_run_with_another_path_or_commit(book, simulated):
    book.ingest(simulated("a.json"), simulated("b.json"))
    book.ingest("a.json", commit="aaaa")
    book.ingest("a.json", commit="bbbb")
    book.ingest("b.json", commit="bbbb")
    assert len(book.runs()) == 4


def test_a_dated_file_is_the_same_run_wherever_it_lies(book, results, write):
    path = results({"a": 1})
    book.ingest(path, write("copy/x.gz", gzip.compress(path.read_bytes())))
    assert len(book.runs()) == 1


def test_compressing_a_file_makes_no_new_run(book, simulated, write):
    path = simulated("a.json")
    book.ingest(path, write("a.json.gz", gzip.compress(path.read_bytes())))
    assert len(book.runs()) == 1


def test_repeating_what_the_file_says_makes_no_new_run(book, results):
    path = results({"a": 1}, machine="pi5", suite="s")
    book.ingest(path)
    assert not book.ingest(path, machine="pi5", suite="s").runs
    assert book.ingest(path, machine="pi4").runs


def test_identity_is_pinned_since_books_and_addresses_depend_on_it(book, ingest):
    [run] = ingest("acl-pretty/v17.09-sum.txt", commit="abcd", meta={"k": "v"}).runs
    assert run.identity == "c90550d83324fbf4509baef3584d5b2f"


def test_paths_count_from_the_config(simulated, write, monkeypatch):
    config = write("project/benchbook.toml", "")
    with benchbook.open("b.db", config=config) as book:
        book.ingest(simulated("project/a.json"))
    monkeypatch.chdir("project")
    with benchbook.open("../b.db") as book:
        assert book.ingest("a.json").skipped


def test_a_name_joins_files_into_one_run_on_each_machine(book, results):
    shards = [results({"a": 1, "both": 3}), results({"b": 2, "both": 5}, date="2025-01-01T01:00")]
    for machine in ("pi4", "pi5", "pi5"):
        book.ingest(shards, run="nightly", machine=machine)
    assert [run.name for run in book.runs()] == ["nightly"] * 2
    assert {m.benchmark: (m.samples, m.value) for m in book.measurements(machine="pi5")} == {
        "a": ((1,), 1),
        "b": ((2,), 2),
        "both": ((3, 5), 4),
    }


def test_a_name_does_not_join_two_commits(book, results):
    book.ingest(results({"a": 1}), run="nightly", commit="aaaa")
    [error] = book.ingest(results({"b": 1}), run="nightly", commit="bbbb").errors
    assert "aaaa" in error.cause
    assert len(book.measurements()) == 1


def test_a_name_does_not_pool_two_nights(book, results):
    [error] = book.ingest(results({"a": 1}), results({"a": 9}), run="nightly").errors
    assert "measured the same things on 2025-01-01" in error.cause
    assert book.history("a").values == [1]


def test_a_file_with_no_machine_joins_the_machine_of_its_run(book, results):
    counters = results({"a": 1}, commit="abcd")
    [run] = book.ingest(
        counters, results({"b": 1}, machine="pi5", commit="abcd1234"), run="both"
    ).runs
    assert (run.machine, len(book.measurements(run=run))) == ("pi5", 2)
    [warning] = book.ingest(results({"c": 1}, machine="pi4"), run="both").problems
    assert warning.remedy == "give --machine to join them"


def test_the_configs_sources_pass_over_a_file_stored_with_options(configured, results):
    book = configured('[[sources]]\npath = "results"')
    book.ingest(results({"a": 1}), commit="abcd")
    assert book.ingest().skipped == {"results/1.json": (1,)}


def test_a_dated_file_under_other_labels_gets_a_warning(book, results):
    book.ingest(path := results({"a": 1}))
    assert "there twice" in book.ingest(path, machine="ci").problems[0].cause


@pytest.mark.parametrize("space", ["\t", "\n  ", "\n"])
def test_the_layout_of_a_file_is_no_part_of_its_identity(book, data, write, space):
    path = min((data / "asv/v2-results").glob("*/*-*.json"))
    fields = json.loads(path.read_text())
    for name, gap in (("a.json", " "), ("b.json", space)):
        book.ingest(write(name, json.dumps(fields, separators=(f",{gap}", f":{gap}"))))
    assert len(book.runs()) == 1
