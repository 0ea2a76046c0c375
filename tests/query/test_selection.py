import pytest

import benchbook


@pytest.fixture(autouse=True)
def _three_runs(book, results):
    book.ingest(
        results({"gemm/128": 1, "gemm/64": 1}, machine="pi4", commit="abcd1111"),
        results({"test[64]": 1, "test6": 1}, machine="pi5", commit="abcd2222", name="pi4"),
        results({"gemm/64": 1}, machine="pi5", commit="abcd1111", date="2025-01-03T12:00"),
    )


@pytest.mark.parametrize(
    ("pattern", "names"),
    [
        ("gemm/*", ["gemm/64", "gemm/128"]),
        ("gemm", ["gemm/64", "gemm/128"]),
        ("test[64]", ["test[64]"]),
        ("t*[64]", ["test[64]"]),
        ("test[0-9]", ["test6"]),
    ],
)
def test_names_families_and_globs(book, pattern, names):
    assert [each.name for each in book.benchmarks(benchmark=pattern)] == names


@pytest.mark.parametrize(
    ("filters", "ids"),
    [
        ({"run": 2}, [2]),
        ({"run": "2"}, [2]),
        ({"run": "abcd1"}, [1, 3]),
        ({"run": "latest"}, [3]),
        ({"run": "latest", "machine": "pi4"}, [1]),
        ({"run": "name:pi4"}, [2]),
        ({"run": "machine:pi4"}, [1]),
        ({"commit": "abcd2222ffff"}, [2]),
        ({"benchmark": "gemm/64"}, [1, 3]),
        ({"since": "2025-01-02", "until": "2025-01-03"}, [2, 3]),
        ({"machine": "pi4", "benchmark": "test6"}, []),
    ],
)
def test_ways_to_choose_runs(book, filters, ids):
    assert [run.id for run in book.runs(**filters)] == ids


@pytest.mark.parametrize(("name", "choice"), [("pi4", "machine:pi4"), ("abcd", "abcd2222")])
def test_an_ambiguous_run_lists_the_choices(book, name, choice):
    with pytest.raises(benchbook.AmbiguousError) as raised:
        book.runs(run=name)
    assert choice in raised.value.choices


@pytest.mark.parametrize(
    ("word", "typed", "meant"),
    [("benchmark", "gem/64", "gemm/64"), ("counter", "tiem", "time"), ("machine", "PI5", "pi5")],
)
def test_a_name_that_matches_nothing_suggests_the_nearest(book, word, typed, meant):
    with pytest.raises(benchbook.NotFoundError, match=f"did you mean '{meant}'"):
        book.measurements(**{word: typed})


def test_a_misspelt_filter_is_not_ignored(book):
    with pytest.raises(TypeError, match="machin"):
        book.runs(machin="pi5")


def test_an_empty_listing_still_has_its_columns(book):
    assert "commit" in book.runs(machine="pi4", benchmark="test6").to_pandas().columns


@pytest.mark.parametrize("commits", [("v1.1", "v1.10"), ("1000", "10001")])
def test_a_tag_or_a_revision_number_is_no_prefix(book, results, commits):
    book.ingest([results({"a": 1}, commit=each) for each in commits])
    assert [run.commit for run in book.runs(commit=commits[0])] == [commits[0]]
