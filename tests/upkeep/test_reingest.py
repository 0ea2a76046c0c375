import dataclasses
import shutil

import pytest
from msgspec.structs import replace

import benchbook
from benchbook.formats import known_formats
from benchbook.records import Benchmark, Run


@pytest.fixture
def reader(monkeypatch):
    """Have today's reader of benchbook's format pass each run through a function."""

    def reader(change, patch=monkeypatch):
        format = known_formats()["benchbook"]

        def read(file):
            return [change(item) if isinstance(item, Run) else item for item in format.read(file)]

        changed = dataclasses.replace(format, read=read)
        patch.setitem(known_formats(), "benchbook", changed)
        patch.setattr("benchbook.formats.recognise", lambda file: changed)

    return reader


def doubled(run):
    measurements = [replace(m, value=2 * m.value, samples=()) for m in run.measurements]
    return replace(run, measurements=tuple(measurements))


def test_the_kept_files_and_their_companions_are_all_that_it_needs(book, data):
    for name in ("asv/v2-results", "vela/5.2.0-split", "cargo-bench/criterion", "doxygen"):
        shutil.copytree(data / name, f"results/{name}")
    book.ingest("results", suite="")
    book.ingest((data / "acl-pretty/v17.09-sum.txt").read_bytes(), benchmark="named")
    before = book.measurements(), book.runs(), book.profilers()
    shutil.rmtree("results")
    report = book.reingest()
    assert (report.runs, report.problems, report.definitions) == ([], [], 0)
    assert (book.measurements(), book.runs(), book.profilers()) == before
    assert {"asv", "Vela"} <= {row.library for row in before[0]}


def test_a_better_reader_changes_results_and_no_label_of_ci_or_the_config(
    configured, results, reader, monkeypatch, column
):
    book = configured('machine = "lab"\nsuite = "then"')
    with monkeypatch.context() as job:
        job.setenv("GITHUB_ACTIONS", "true")
        job.setenv("GITHUB_SHA", "abcd1234")
        job.setenv("GITHUB_REF_NAME", "main")
        runs = book.ingest(results({"a": 1}, commit="abcd"), results({"a": 2}, date=None)).runs
    book = configured('machine = "other"\nsuite = "now"')
    reader(doubled)
    assert len(book.reingest(dry_run=True).runs) == 2
    assert book.history("a").values == [1, 2]
    assert [run.id for run in book.reingest(2).runs] == [2]
    assert [run.id for run in book.reingest().runs] == [1]
    assert (book.history("a", suite="then").values, book.runs()) == ([2, 4], runs)
    assert column(book, "SELECT revision FROM runs") == [1, 1]


def test_what_a_better_reader_no_longer_gives_is_gone_and_what_it_adds_is_there(
    book, results, reader
):
    book.ingest(results({"a": 1, "noise": 2}, meta={"os": "linux"}), meta={"cc": "gcc"})
    reader(
        lambda run: replace(
            run, measurements=run.measurements[:1], labels=replace(run.labels, branch="dev")
        )
    )
    [run] = book.reingest().runs
    assert (run.branch, run.meta) == ("dev", {"os": "linux", "cc": "gcc"})
    assert [each.name for each in book.benchmarks()] == ["a"]


def test_a_joined_run_is_pooled_again_and_a_removed_one_stays_away(book, results, one):
    book.ingest(results({"a": 1}), results({"a": 3}, date="2025-01-01T02:00"), run="night")
    book.remove(book.ingest(results({"b": 1})).runs[0].id)
    report = book.reingest()
    assert (report.runs, report.problems, one().samples) == ([], [], (1, 3))


def test_a_run_whose_source_is_now_refused_stays_as_it_was(book, results, reader):
    book.ingest(results({"a": 1}), results({"a": 2}))

    def choosy(run):
        if run.measurements[0].value == 1:
            raise benchbook.ReadError("too odd", "make it even")
        return doubled(run)

    reader(choosy)
    [error] = book.reingest().errors
    assert (error.file, error.cause) == ("results/1.json", "too odd")
    assert book.history("a").values == [1, 4]


def test_only_the_last_version_of_a_definitions_file_counts(book, counts, write):
    book.ingest(counts({"beats": 1}))
    for multiplier in (4, 8):
        book.ingest(write("c.toml", f"[counters.beats]\nmultiplier = {multiplier}"))
    assert (book.reingest().definitions, book.history("b").values) == (0, [8])


@pytest.mark.sqlite_only
def test_a_run_that_was_joined_across_a_rename_stays_joined(book, results):
    book.ingest(results({"a": 1, "x": 1}, commit="abcd"), run="night")
    book.rename("benchmark", "a", "b")
    book.ingest(results({"b": 2, "y": 2}, commit="abcd"), run="night")
    book.rename("benchmark", "x", "y")
    assert book.reingest().runs == []
    samples = {row.benchmark: row.samples for row in book.measurements()}
    assert samples == {"b": (1, 2), "x": (1,), "y": (2,)}


@pytest.mark.sqlite_only
def test_a_better_reader_corrects_a_family_and_a_direction(
    book, results, reader, one, column, site_of
):
    book.ingest(results({"fft64": 1}), results({"b": 1}, machine="pi5"))
    site_of(book, "site")

    def sized(run):
        [old] = run.measurements
        if old.benchmark.name == "b":
            new = replace(old, counter=replace(old.counter, better="higher"))
        else:
            new = replace(old, benchmark=Benchmark("fft64", "fft", (("n", "64"),)))
        return replace(run, measurements=(new,))

    reader(sized)
    assert [len(book.reingest().runs) for _ in range(2)] == [2, 0]
    assert (one("fft64").family, one("fft64").parameters) == ("fft", {"n": "64"})
    assert column(book, "SELECT better FROM series ORDER BY id")[1] == "higher"
    assert site_of(book, "site") == site_of(book, "clean")


@pytest.fixture
def half_read(book, write, reader, monkeypatch):
    """Ingest in CI a file of two runs, with a reader that misses the second."""

    def half_read(first, second):
        runs = [
            {"date": f"2025-01-0{n}", "measurements": [{"benchmark": "a", "value": n}]} | labels
            for n, labels in ((1, first), (2, second))
        ]
        with monkeypatch.context() as job:
            for name, value in {"ACTIONS": "true", "SHA": "abcd1234", "REF_NAME": "main"}.items():
                job.setenv(f"GITHUB_{name}", value)
            reader(lambda run: run if run.labels.date.day == 1 else Run("", ()), job)
            book.ingest(write("both.json", {"benchbook": 1, "runs": runs}), machine="pi4")

    return half_read


@pytest.mark.parametrize(
    ("first", "second", "place"),
    [
        ({"meta": {"only": "first"}}, {}, ("abcd1234", "main")),
        ({"commit": "aaaa"}, {"commit": "bbbb"}, ("bbbb", None)),
    ],
)
def test_a_run_that_a_reader_missed_is_added_once(book, half_read, first, second, place):
    half_read(first, second)
    book.rename("machine", "pi4", "pi5")
    book.rename("benchmark", "a", "b")
    [run] = book.reingest().runs
    assert (run.machine, run.commit, run.branch, "only" in run.meta) == ("pi5", *place, False)
    assert book.reingest().runs == book.ingest("both.json", machine="pi4").runs == []
    assert [(m.benchmark, m.value) for m in book.measurements()] == [("b", 1), ("b", 2)]


@pytest.mark.sqlite_only
def test_a_missed_run_whose_labels_cannot_be_known_is_left_to_ingest(book, half_read):
    half_read({}, {"commit": "bbbb"})
    report = book.reingest()
    assert (report.runs, report.problems[0].remedy) == ([], "ingest the file again, by name")
    assert len(book.ingest("both.json", machine="pi4").runs) == 1


@pytest.mark.sqlite_only
def test_a_reader_that_no_longer_knows_a_run_does_not_double_it(book, results, reader):
    book.ingest(results({"a": 1}))
    reader(lambda run: replace(run, content="otherwise"))
    assert (len(book.reingest().errors), len(book.runs())) == (1, 1)


def test_pages_that_a_better_reader_replaces_redirect(book, results, reader, tmp_path):
    def renamed(run):
        measurements = (
            replace(
                m, benchmark=replace(m.benchmark, suite="s"), counter=replace(m.counter, name="new")
            )
            for m in run.measurements
        )
        return replace(run, measurements=tuple(measurements))

    book.ingest(results({"a": 1}))
    site = book.build(tmp_path / "site").parent
    before = set(site.rglob("*.html"))
    reader(renamed)
    book.reingest()
    book.build(site)
    [family] = set(site.glob("benchmarks/*.html")) - before
    moved = "".join(page.read_text() for page in before if "has moved" in page.read_text())
    assert f"url=../benchmarks/{family.name}" in moved
    assert "url=../counters/index.html" in moved
