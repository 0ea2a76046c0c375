"""Each execution is stored once: the same bytes at a new commit count, and old lines do not."""

import json
import random
from functools import partial
from pathlib import Path

import pytest

import benchbook


def test_the_same_bytes_at_a_new_commit_are_a_new_run(repo, measure, book):
    commits = []
    for size in (100, 100, 120, 100):
        commits.append(repo.commit())
        assert [len(measure(size).runs) for _ in range(2)] == [1, 0]
    history = book.history("size")
    assert (history.commits, history.values) == (commits, [100, 100, 120, 100])
    assert not book.reingest().runs
    assert book.verify() == []


def test_sweeping_the_sources_at_a_later_commit_adds_nothing(repo, configured, write):
    book = configured('repo = "repo"\n[[sources]]\npath = "out/*.json"')
    write("out/a.json", [{"name": "a", "unit": "ms", "value": 1}])
    added = []
    for _ in range(2):
        repo.commit()
        added.append(len(book.ingest().runs))
    assert added == [1, 0]


def test_check_judges_every_step_of_the_commit(repo, measure, book):
    for size in [100] * 6 + [150]:
        repo.commit()
        measure(size, "first")
        measure(100, "second")
    verdict = book.check()
    assert [each.benchmark for each in verdict.regressions] == ["first"]
    assert {run.commit for run in verdict.runs} == {repo.git("rev-parse", "HEAD")}


def perf_report(number):
    return (
        f"# started on Mon Mar  3 10:00:{number:02} 2025\n\n\n"
        " Performance counter stats for './infer':\n\n"
        f"         {1000 + number}      cycles\n\n"
        f"       0.{100 + number} seconds time elapsed\n\n"
    )


def csv_log(count):
    rows = (f"2025-03-{n + 1:02},infer,{10 + n}\n" for n in range(count))
    return "date,benchmark,time (ms)\n" + "".join(rows)


def action_history(count, benchmarks=200):
    def entry(number):
        rng = random.Random(number)
        benches = [
            {"name": f"b{n}", "value": rng.random(), "unit": "ms"} for n in range(benchmarks)
        ]
        commit = {"id": f"{number:040x}", "timestamp": f"2025-03-{number + 1:02}T10:00:00Z"}
        date = 1740823200000 + number * 86400000
        return {"commit": commit, "date": date, "tool": "customSmallerIsBetter", "benches": benches}

    entries = list(map(entry, range(count)))
    history = {"lastUpdate": entries[-1]["date"], "repoUrl": "", "entries": {"S": entries}}
    return f"window.BENCHMARK_DATA = {json.dumps(history, indent=2)}"


def asv_file(count):
    return {
        "commit_hash": "a" * 40,
        "date": 1740823200000,
        "env_name": "py",
        "params": {"machine": "lab"},
        "version": 2,
        "result_columns": ["result", "params", "version", "started_at"],
        "results": {f"m.time_{n}": [[n + 1.0], [], "v", 1740823200000 + n] for n in range(count)},
    }


GROWING = {
    "perf": lambda count: "".join(map(perf_report, range(count))),
    "csv": csv_log,
    "data.js": partial(action_history, benchmarks=20),
    "asv": asv_file,
}


def samples(book):
    rows = book.measurements()
    return sorted((r.benchmark, r.counter, each) for r in rows for each in r.samples or [r.value])


@pytest.mark.parametrize("kind", GROWING)
def test_a_growing_file_ends_as_if_it_was_ingested_once(kind, book, write):
    for count in (2, 3, 3, 5):
        assert not book.ingest(write("log", GROWING[kind](count)), machine="lab").errors
    with benchbook.open("once.db") as once, benchbook.open("merged.db") as merged:
        once.ingest("log", machine="lab")
        assert samples(book) == samples(once)
        assert book.verify() == []
        assert not book.reingest().runs
        merged.ingest(book.backup("copy.db"))
        assert not merged.ingest("log", machine="lab").runs
        assert (samples(merged), merged.verify()) == (samples(once), [])


@pytest.mark.parametrize("kind", GROWING)
def test_a_growing_file_adds_only_its_new_part_after_a_rename(kind, book, write):
    book.ingest(write("log", GROWING[kind](2)), machine="lab")
    book.rename("machine", "lab", "farm")
    book.ingest(write("log", GROWING[kind](3)), machine="farm")
    with benchbook.open("once.db") as once:
        once.ingest("log")
        assert samples(book) == samples(once)


def test_a_removed_run_stays_out_of_a_file_that_grows(book, write):
    for count in (2, 3):
        book.ingest(write("log", csv_log(count)))
    book.remove(1)
    book.ingest(write("log", csv_log(4)))
    assert book.history("infer").values == [0.011, 0.012, 0.013]
    assert book.verify() == []


@pytest.mark.sqlite_only
def test_the_book_grows_by_about_the_new_part(book, write):
    for count in range(6, 13):
        book.ingest(write("data.js", action_history(count)), format="gab-history")
    with benchbook.open("once.db") as once:
        once.ingest("data.js")
        whole = once.backup("once-copy.db").stat().st_size
    assert book.backup("copy.db").stat().st_size < 1.3 * whole


def test_merging_keeps_two_machines_equal_files_apart(book, write, repo, measure):
    repo.commit()
    for name in ("left", "right"):
        write("benchbook.toml", f'machine = "{name}"')
        with benchbook.open(f"{name}.db") as board:
            measure(100, into=board)
    Path("benchbook.toml").unlink()
    for _ in range(2):
        book.ingest("left.db", "right.db")
        assert not book.reingest().runs
        assert sorted(run.machine for run in book.runs()) == ["left", "right"]


@pytest.mark.parametrize("date", ["", "2025-03-01,"])
def test_a_log_that_gains_a_row_for_each_commit(date, repo, book, write):
    text = f"{date and 'date,'}benchmark,size (B)\n"
    for size in (sizes := [100, 100, 100, 100, 100, 100, 150]):
        repo.commit()
        text += f"{date}fw,{size}\n"
        for _ in range(2):
            book.ingest(write("log.csv", text), repo=repo.path)
    assert book.history("fw").values == sizes
    assert book.check().failed
    assert (book.reingest().runs, book.verify()) == ([], [])


@pytest.mark.parametrize("kind", ["perf", "csv"])
def test_a_log_that_is_moved_and_then_grows(kind, book, write):
    book.ingest(write("log", GROWING[kind](2)), benchmark="infer")
    Path("log").unlink()
    book.ingest(write("moved", GROWING[kind](3)), benchmark="infer")
    assert not book.reingest().runs
    with benchbook.open("once.db") as once:
        once.ingest("moved", benchmark="infer")
        assert samples(book) == samples(once)


def test_removing_a_run_with_no_commit_blocks_no_later_commit(repo, measure, book):
    measure(100, repo=None)
    book.remove(1)
    repo.commit()
    assert len(measure(100).runs) == 1


def test_a_file_that_is_written_again_at_its_commit_is_no_new_run(repo, measure):
    repo.commit()
    assert [len(measure(100, branch="given").runs) for _ in range(2)] == [1, 0]
