import shutil

import pytest


def result_file(results, **fields):
    return {
        "commit_hash": "abcd1234",
        "date": 1.7e12,
        "params": {"machine": "m"},
        "results": results,
    } | fields


def test_a_version_2_folder(book, ingest, one):
    report = ingest("asv/v2-results")
    [run] = report.runs
    assert (report.problems, report.unrelated) == ([], [])
    assert run.machine == "board1/existing-py_opt_venv_bin_python"
    assert (run.date - run.commit_date).seconds == 10
    assert (list(run.failed), list(run.skipped)) == (
        ["ops.time_broken"],
        ["ops.Conv.time_run(8, 'int8')"],
    )
    row = one("ops.Conv.time_run(64, 'fp32')")
    assert (row.value, len(row.samples), row.stated["q3"]) == (
        pytest.approx(116.405e-6),
        3,
        164.26e-6,
    )
    assert list(row.parameters.values()) == ["64", "'fp32'"]
    assert "param1" not in row.parameters
    assert (one("ops.peakmem_load").unit, one("ops.track_cycles").unit) == ("B", "cycles")


def test_benchmarks_gone_from_the_index_keep_their_series(book, ingest, data, tmp_path):
    ingest("asv/v2-results")
    shutil.copytree(data / "asv/v2-results/board1", "bare/board1")
    ingest(tmp_path / "bare", commit="ffff")
    assert len(book.history("ops.Conv.time_run(64, 'fp32')")) == 2
    assert len(book.history("ops.peakmem_load")) == 2


def test_addresses_are_dropped_and_versions_kept(book, ingest):
    ingest("asv/bug-addresses-and-versions")
    assert book.history("ops.time_apply(<function relu>)").values == [0.0021, 0.0023]
    assert [row.version for row in book.history("ops.time_load")] == ["old", "new"]


def test_each_environment_is_a_machine_and_its_host_names_them_all(book, write):
    for name in ("py3.11", "py3.12"):
        book.ingest(write(f"m/abcd1234-{name}.json", result_file({"time_a": 1})))
    assert sorted(run.machine for run in book.runs(machine="m")) == ["m/py3.11", "m/py3.12"]


def test_results_that_do_not_fit_their_parameters_are_reported(book, write):
    results = {"time_a": {"params": [["1", "2"]], "result": [1]}, "time_b": 2}
    [warning] = book.ingest(write("r.json", result_file(results))).problems
    assert "'time_a' has 1 results for 2" in warning.cause
    assert [m.value for m in book.measurements()] == [2]
