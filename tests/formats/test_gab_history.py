import json

import pytest

PERSON = {"name": "Ann", "email": "ann@example.com"}


def bench(name, value, unit, **more):
    return {"name": name, "value": value, "unit": unit} | more


def entry(tool, *benches, day=1, message="Tune it\n\nSigned-off-by: Ann <ann@example.com>"):
    commit = {
        "id": f"{day:040x}",
        "message": message,
        "timestamp": f"2020-01-{day:02}T01:00:00+01:00",
        "author": PERSON,
        "committer": PERSON,
    }
    date = 1_577_836_800_000 + day * 86_400_000
    return {"commit": commit, "date": date, "tool": tool, "benches": benches}


@pytest.fixture
def history(write, ingest):
    """Ingest a `data.js` with these entries in one suite."""

    def history(*entries):
        data = {"lastUpdate": len(entries), "entries": {"CI": entries}}
        return ingest(write("data.js", f"window.BENCHMARK_DATA = {json.dumps(data)}"), machine="m")

    return history


# By native sample: the tool, what the action stores for it, and the counters that must continue.
CONTINUED = {
    "benchmarkdotnet/full.json": (
        "benchmarkdotnet",
        bench("Demo.Hashes.Md5(Size: 64)", 1, "ns"),
        1,
    ),
    "benchmarkjs/error-and-fastest.txt": ("benchmarkjs", bench("slow#sort", 1, "ops/sec"), 1),
    "cargo-bench/libtest.txt": ("cargo", bench("fft::large", 1, "ns/iter"), 1),
    "cargo-bench/criterion": ("cargo", bench("blur/3x3", 1, "ns/iter"), 1),
    "catch2/v3.txt": ("catch2", bench("max <2> & avg 100", 1, "us"), 1),
    "gab-custom/figures.json": ("customBiggerIsBetter", bench("404", 1, "req/s"), 1),
    "go-bench/test2json.jsonl": (
        "go",
        bench("BenchmarkEncode", 1, "ns/op", extra="9 times\n2 procs"),
        1,
    ),
    "go-bench/two-packages-count3.txt": (
        "go",
        bench(
            "BenchmarkConv/tile-16 (example.com/nn/a)",
            1,
            "ns/op\t 8 B/op",
            extra="9 times\n2 procs",
        ),
        2,
    ),
    "jmh/modes.json": (
        "jmh",
        bench('demo.Codec.encode ( {"size":"64"} )', 1, "ops/s", extra="forks: 1\nthreads: 4"),
        1,
    ),
    "jmh/scores.csv": ("jmh", bench("demo.Codec.reset", 1, "ns/op", extra="threads: 1"), 1),
    "julia/trials.json": (
        "julia",
        bench("linalg/norm", 1, "ns", extra="gctime=0\nmemory=8\nallocs=1\nparams={}"),
        4,
    ),
}


def series(book, run):
    rows = book.measurements(run=run.id)
    return {(m.suite, m.benchmark, m.library, m.profiler, m.counter, m.unit) for m in rows}


@pytest.mark.parametrize("sample", CONTINUED)
def test_a_native_file_continues_the_imported_series(book, history, ingest, sample):
    tool, stored, counters = CONTINUED[sample]
    [old] = history(entry(tool, stored)).runs
    [new] = ingest(sample, suite="CI", machine="m").runs
    assert len(series(book, old)) == counters
    assert series(book, old) <= series(book, new)


def test_google_benchmark_continues(book, history, ingest, write):
    history(entry("googlecpp", bench("gemm/64", 2, "us/iter")))
    row = {"name": "gemm/64", "iterations": 9, "real_time": 3, "cpu_time": 3, "time_unit": "us"}
    ingest(write("new.json", {"context": {}, "benchmarks": [row]}), suite="CI", machine="m")
    assert list(book.history("gemm/64", counter="real_time").values) == [2e-6, 3e-6]


def test_pytest_benchmark_continues(book, history, ingest, write):
    [old] = history(entry("pytest", bench("t.py::test_a[1]", 4, "iter/sec"))).runs
    test = {"fullname": "t.py::test_a[1]", "stats": {"mean": 0.5, "ops": 2}}
    path = write("new.json", {"machine_info": {}, "benchmarks": [test]})
    [new] = ingest(path, suite="CI", machine="m").runs
    assert series(book, old) == series(book, new)


def test_pytest_gives_its_rate_and_the_mean_time(history, one):
    history(entry("pytest", bench("t.py::test_a[1]", 4, "iter/sec", range="stddev: 0.01")))
    assert (one(counter="ops").unit, one(counter="ops").value) == ("iter/s", 4)
    assert one(counter="time").stated == {"mean": 0.25, "stddev": 0.01}


def test_go_namesakes_continue_in_their_own_packages(book, history, ingest):
    names = (f"BenchmarkEncode (example.com/nn/{package})" for package in "ab")
    benches = (bench(name, 1, "ns/op", extra="9 times\n2 procs") for name in names)
    [old] = history(entry("go", *benches)).runs
    [new] = ingest("go-bench/two-packages-count3.txt", suite="CI", machine="m").runs
    assert len(series(book, old) & series(book, new)) == 2


def test_go_metrics_that_are_stored_twice_count_once(book, history):
    whole = bench("BenchmarkA", 5, "ns/op\t 8 B/op")
    split = bench("BenchmarkA - ns/op", 5, "ns/op"), bench("BenchmarkA - B/op", 8, "B/op")
    history(entry("go", whole, *split))
    assert {m.counter: m.samples for m in book.measurements()} == {"ns/op": (5e-9,), "B/op": (8,)}


def test_go_repeats_are_samples_only_when_adjacent(book, history):
    names = "BenchmarkA", "BenchmarkA", "BenchmarkB", "BenchmarkA"
    history(entry("go", *(bench(name, 1, "ns/op") for name in names)))
    counts = {m.benchmark: len(m.samples) for m in book.measurements()}
    assert counts == {"BenchmarkA": 2, "BenchmarkB": 1, "BenchmarkA #2": 1}


def test_other_namesakes_are_not_merged(book, history):
    history(entry("catch2", bench("3x3", 1, "s", range="± 352"), bench("3x3", 2, "s")))
    found = {m.benchmark: (m.value, m.stated) for m in book.measurements()}
    assert found == {"3x3": (1, {}), "3x3 #2": (2, {})}


def test_google_benchmark_aggregates_are_statistics(book, history, one):
    figures = [("a", 1), ("a", 3), ("a_mean", 2), ("a_stddev", 1.5), ("a_cv", 0.7)]
    others = [("running_mean", 5), ("errored", 0), ("a_BigO", None), ("a_RMS", None)]
    report = history(entry("googlecpp", *(bench(*each, "s/iter") for each in figures + others)))
    assert not report.problems
    assert {m.benchmark for m in book.measurements()} == {"a", "running_mean"}
    assert (one("a").samples, one("a").stated) == ((1, 3), {"mean": 2, "stddev": 1.5})


def test_a_grown_and_trimmed_history_adds_only_its_new_runs(book, history):
    first, second, third = (entry("cargo", bench("a", 5, "ns/iter"), day=day) for day in (1, 2, 3))
    history(first, second)
    [added] = history(second, third).runs
    assert (added.commit, len(book.runs())) == (third["commit"]["id"], 3)


def test_a_commit_measured_twice_has_two_runs(history):
    first = entry("cargo", bench("a", 5, "ns/iter"))
    runs = history(first, first | {"date": first["date"] + 1000}).runs
    assert [f"{run.commit_date:%F %T}" for run in runs] == ["2020-01-01 00:00:00"] * 2


def test_a_change_of_unit_keeps_the_series(book, ingest):
    ingest("gab-history/unit-change.json")
    values = book.history("sigmoid", counter="time").values
    assert list(values) == pytest.approx([985e-9, 1.015e-6])


@pytest.mark.parametrize(
    ("tool", "unit", "better"),
    [
        ("go", "MB/s", "higher"),
        ("jmh", "ops/s", "higher"),
        ("jmh", "us/op", "lower"),
        ("benchmarkjs", "ops/sec", "higher"),
        ("customBiggerIsBetter", "Megabytes", "higher"),
        ("customSmallerIsBetter", "req/s", "lower"),
        ("benchmarkluau", "ms", "lower"),
    ],
)
def test_directions(book, history, one, tool, unit, better):
    history(entry(tool, bench("a", 1, unit)))
    row = one()
    key = row.library, row.counter, row.unit
    assert {(c.library, c.name, c.dimension): c.better for c in book.counters()}[key] == better


def test_only_the_subject_of_a_message_is_kept(history):
    message = "Tune it for ann@example.com\n\nIt was slow."
    [run] = history(entry("cargo", bench("a", 5, "ns/iter"), message=message)).runs
    assert run.meta == {"message": "Tune it for (address)", "tool": "cargo"}


def test_a_missing_value_is_a_warning(history, one):
    [problem] = history(entry("cargo", bench("a", 5, "ns"), bench("b", None, "ns"))).problems
    assert "'b' has no value" in problem.cause
    assert one().benchmark == "a"


def test_a_broken_entry_is_named_and_nothing_is_stored(book, write):
    entries = [entry("cargo", bench("a", 5, "ns")), {"tool": "cargo"}]
    [error] = book.ingest(write("data.json", {"lastUpdate": 1, "entries": {"CI": entries}})).errors
    assert "entry 1 of 'CI'" in error.cause
    assert not book.runs()
