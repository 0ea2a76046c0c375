from datetime import UTC, datetime, timedelta

import pytest

import benchbook


def ids(runs):
    return [run.id for run in runs]


@pytest.fixture
def four(book, results):
    book.ingest(
        results({"a": 1}, machine="pi4", branch="main", commit="aaaa"),
        results({"a": 2, "b": {"counter": "size", "value": 7}}, machine="pi5", branch="pr/1"),
        results({"a": 3}, machine="pi4", branch="pr/2", failed={"c": "crashed"}),
        results({"a": 4}, machine="pi4", date=datetime.now(UTC).isoformat()),
    )


@pytest.mark.usefixtures("four")
def test_every_condition_must_hold_and_a_dry_run_keeps_all(book):
    def chosen(*names, **conditions):
        return ids(book.remove(*names, **conditions, dry_run=True))

    assert chosen("aaaa", 3) == [1, 3]
    assert chosen(branch="pr/*") == [2, 3]
    assert chosen(branch="*") == [1, 2, 3]
    assert chosen(branch="pr/*", machine="pi4") == [3]
    assert chosen("latest", branch="pr/*") == [3]
    assert chosen(before="2025-01-02") == [1]
    assert chosen(before="30d") == chosen(before=timedelta(hours=1)) == [1, 2, 3]
    assert chosen(branch="gone/*") == chosen(machine="x?") == []
    assert chosen(*book.runs(machine="pi5")) == [2]
    assert chosen(4, before="1y") == []
    assert len(book.runs()) == 4


@pytest.mark.usefixtures("four")
@pytest.mark.parametrize(
    ("names", "conditions", "message"),
    [
        ((), {}, "say which runs"),
        ((), {"branch": "", "machine": "pi4"}, "empty"),
        ((1, "nightly"), {}, "no run matches"),
        ((), {"branch": "mian"}, "did you mean 'main'"),
        ((), {"before": "last week"}, "90d"),
    ],
)
def test_a_doubtful_request_removes_nothing(book, names, conditions, message):
    with pytest.raises(benchbook.Error, match=message):
        book.remove(*names, **conditions)
    assert len(book.runs()) == 4


@pytest.mark.usefixtures("four")
def test_what_is_left_with_nothing_no_longer_shows(book):
    assert ids(book.remove(branch="pr/*")) == [2, 3]
    assert [(b.name, b.machines) for b in book.benchmarks()] == [("a", ("pi4",))]
    assert [counter.name for counter in book.counters()] == ["time"]
    assert book.history("a").values == [1, 4]
    assert book.verify() == []


def test_a_removed_run_returns_only_when_asked(book, results):
    book.ingest(results({"a": 1}), results({"a": 2}))
    book.remove(2)
    for _ in range(2):
        again = book.ingest("results")
        assert (again.runs, again.removed) == ([], {"results/2.json": 1})
    assert ids(book.ingest("results", restore=True).runs) == [3]
    assert book.ingest("results").removed == {}
    assert book.history("a").values == [1, 2]


def test_the_configs_sources_do_not_bring_back_a_run_stored_with_options(configured, results):
    book = configured('[[sources]]\npath = "results"')
    book.ingest(results({"a": 1}), commit="abcd")
    book.remove("abcd")
    assert (book.ingest().removed, book.runs()) == ({"results/1.json": 1}, [])
    assert len(book.ingest(restore=True).runs) == 1


def test_a_source_is_kept_for_as_long_as_a_run_needs_it(book, ingest, write, rows_of):
    runs = [
        {"date": f"2025-01-0{n}", "measurements": [{"benchmark": "a", "value": n}]} for n in (1, 2)
    ]
    book.ingest(write("both.json", {"benchbook": 1, "runs": runs}))
    ingest("asv/v2-results")
    book.remove(*ids(run for run in book.runs() if run.id != 2))
    assert (rows_of(book, "sources"), rows_of(book, "contents")) == (1, 1)
    assert book.reingest().problems == []
    assert book.ingest("both.json", restore=True).problems == []
    book.remove(before="0d")
    assert [rows_of(book, table) for table in ("contents", "series", "definitions")] == [0, 0, 0]


def test_an_ingest_survives_upkeep_by_another_process(book, location, results, monkeypatch):
    monkeypatch.setattr("benchbook.ingest.write._GROUP_FILES", 25)
    paths = [results({"a": n}, f"{n:03}.json", date=f"{2000 + n}-01-01") for n in range(60)]

    def meddling(files):
        yield from files[:55]
        with benchbook.open(location) as other:
            # The freed ids pass to another benchmark and machine.
            assert len(other.remove(before="2100-01-01")) == 50
            other.ingest(results({"x": 9}, date="2024-01-01", machine="m"))
            other.ingest(results({"a": 7}, date="1999-01-01"))
            other.rename("benchmark", "a", "b")
        yield from files[55:]

    assert not book.ingest(paths, progress=meddling).errors
    assert book.history("b").values == [7, *range(50, 60)]
    assert book.history("x").values == [9]
    assert book.verify() == []
