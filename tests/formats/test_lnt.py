OLD = "lnt/v1-status-and-repeats.json"


def test_repeated_names_add_samples(ingest, one):
    [run] = ingest(OLD).runs
    assert (run.machine, run.commit, run.meta["hardware"]) == ("board1", "296500", "aarch64")
    row = one("suite/fft.v2", "execution_time")
    assert (row.unit, row.samples) == ("s", (1.25, 1.31))


def test_a_failed_test_has_no_zero(book, ingest):
    [run] = ingest(OLD).runs
    assert run.failed == {"suite/crash": "execution_status is 1"}
    assert {row.benchmark for row in book.measurements()} == {"suite/fft.v2"}


def test_both_versions_make_one_series(book, ingest):
    ingest(OLD)
    ingest("lnt/v2.json")
    history = book.history("suite/fft.v2", counter="execution_time")
    assert history.commits == ["296500", "296600"]


def test_hashes_profiles_and_statuses_are_no_counters(book, ingest, one):
    [run] = ingest("lnt/v2.json").runs
    units = {row.counter: row.unit for row in book.measurements()}
    assert units == {"execution_time": "s", "compile_time": "s", "text_size": ""}
    assert one(counter="text_size").details == {"hash": "12345"}
    assert one("suite/wrong").failed
    assert run.skipped == {"suite/known": "expected failure"}


def test_the_compile_suite(book, ingest, write):
    figures = {"wall": 20.5, "size": 4096, "wall.status": 0}
    tests = [{"Name": f"compile.App-1.5(j=1).{key}", "Data": [x]} for key, x in figures.items()]
    report = {"Machine": {"Name": "m"}, "Run": {"Info": {"tag": "compile"}}, "Tests": tests}
    ingest(write("a.json", report).absolute())
    assert {(m.benchmark, m.counter, m.value, m.unit) for m in book.measurements()} == {
        ("App-1.5(j=1)", "wall_time", 20.5, "s"),
        ("App-1.5(j=1)", "size_bytes", 4096, "B"),
    }
