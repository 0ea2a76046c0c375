import pickle

import pytest

import benchbook


def test_a_history_is_in_commit_order_without_failures(book, results):
    book.ingest(
        results({"a": 2}, commit="bbbb", commit_date="2020-02-01"),
        results({"a": 9}, commit="cccc", commit_date="2020-03-01", failed={"a": "crash"}),
        results({"a": 1}, commit="aaaa", commit_date="2020-01-01"),
    )
    history = book.history("a")
    assert (history.values, history.commits) == ([1, 2], ["aaaa", "bbbb"])
    assert [date.day for date in history.dates] == [3, 1]
    assert history.to_pandas()["value"].tolist() == [1, 2]


@pytest.mark.parametrize(
    ("sample", "benchmark", "counter"),
    [
        ("google-benchmark/v1.9.5-mixed.json", "BM_counters", "real_time"),
        (
            "acl-json/v24.11-lenet-scheduler.json",
            "Examples/benchmark_graph_lenet",
            "Wall clock time",
        ),
    ],
)
def test_the_main_counter_of_the_whole_is_the_default(book, ingest, sample, benchmark, counter):
    ingest(sample)
    history = book.history(benchmark)
    assert (history.counter, history.scope) == (counter, ())


@pytest.mark.parametrize("word", ["machine", "suite"])
def test_an_ambiguous_history_lists_the_choices(book, results, word):
    book.ingest(results({"a": 1}, **{word: "x"}), results({"a": 2}, **{word: "y"}))
    with pytest.raises(benchbook.AmbiguousError, match=f"choose a {word}") as raised:
        book.history("a")
    assert raised.value.choices == ["x", "y"]
    assert book.history("a", **{word: "y"}).values == [2]


def test_a_history_is_a_sequence_of_rows_that_outlives_its_book(book, results):
    for day, value in enumerate((3, 1, 2), 1):
        book.ingest(results({"b": value}, date=f"2025-01-0{day}", commit=f"c{day}"))
    history, rows = book.history("b"), book.measurements()
    book.remove(1)
    book.close()
    for each in (pickle.loads(pickle.dumps(history)), history):
        assert (each, len(each), each[-1], each[1:]) == (rows, 3, rows[-1], rows[1:])
        assert (each.values, each.commits) == ([3, 1, 2], ["c1", "c2", "c3"])
        assert each.dates == [row.date for row in rows]
        assert (each.columns, list(each.cells())) == (rows.columns, list(rows.cells()))


def test_a_glob_asks_for_several_machines(book, results):
    book.ingest(results({"a": 1}, machine="pi4"), results({"a": 2}, machine="pi5"))
    assert book.history("a", machine="pi*").values == [1, 2]


def test_other_branches_stay_out_unless_asked_for(book, results, configured):
    for value, branch in enumerate([None, "main", "faster", "master"]):
        book.ingest(results({"a": value}, branch=branch))
    assert book.history("a").values == [0, 1, 3]
    assert book.history("a", branch="faster").values == [2]
    assert book.history("a", branch="*").values == [0, 1, 2, 3]
    assert configured('main_branch = "faster"').history("a").values == [0, 2]


def test_a_benchmark_with_no_main_run_names_its_branches(book, results):
    book.ingest(results({"a": 1}, branch="develop"))
    with pytest.raises(benchbook.AmbiguousError, match="develop"):
        book.history("a")


def test_a_commit_measured_on_two_branches_is_ambiguous(book, results):
    book.ingest([results({"a": 1}, commit="abcd", branch=each) for each in ("main", "faster")])
    with pytest.raises(benchbook.AmbiguousError, match="choose a branch"):
        book.history("a", commit="abcd")
    assert len(book.history("a", commit="abcd", branch="main")) == 1


def test_a_counter_in_two_dimensions_is_ambiguous(book, results):
    book.ingest(results({"a": 1}), results({"a": {"value": 1, "unit": "B"}}))
    with pytest.raises(benchbook.AmbiguousError, match="choose a unit"):
        book.history("a")


def test_latest_is_the_last_run_that_has_the_benchmark(book, results):
    book.ingest(results({"a": 1}), results({"a": 2}), results({"b": 3}))
    assert book.history("a", run="latest").values == [2]


def test_a_benchmark_that_only_failed_says_so(book, results):
    book.ingest(results({}, failed={"a": "crash"}))
    with pytest.raises(benchbook.NotFoundError, match="failed"):
        book.history("a")


@pytest.mark.parametrize(
    ("units", "main"),
    [
        ({"compile time": "s", "time": "s"}, "time"),
        ({"arena": "B", "runtime": "cycles"}, "runtime"),
        ({"iterations": "", "throughput": "B/s"}, "throughput"),
    ],
)
def test_with_no_main_counter_the_likeliest_is_taken(book, results, units, main):
    book.ingest(results({"a": [{"counter": k, "unit": v, "value": 1} for k, v in units.items()]}))
    assert book.history("a").counter == main
