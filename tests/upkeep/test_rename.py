import pytest

import benchbook
from benchbook.store.renames import redirects


def histories(book):
    found = {}
    for row in sorted(book.measurements(), key=lambda row: row.date):
        found.setdefault(row.benchmark, []).append(row.value)
    return found


def redirected(book):
    with book._database.reading() as connection:
        pairs = redirects(connection)
    return {getattr(old, "name", old): getattr(new, "name", new) for old, new in pairs}


def test_a_merge_continues_history_and_later_files_join_it(book, results, column):
    book.ingest(results({"old": 1}), results({"new": 2}), results({"other": 0}))
    identities = [run.identity for run in book.runs()]
    done = book.rename("benchmark", "old", "new")
    assert (done.names, done.merged, done.runs, done.left) == ({"old": "new"}, 1, 1, 0)
    assert column(book, "SELECT revision FROM runs ORDER BY id") == [1, 0, 0]
    assert [run.identity for run in book.runs()] == identities
    assert len(book.ingest("results", results({"old": 3}, failed={"old": "slow"})).runs) == 1
    assert histories(book) == {"new": [1, 2, 3], "other": [0]}
    assert book.runs()[-1].failed == {"new": "slow"}
    assert (book.reingest().runs, book.verify()) == ([], [])


def test_a_family_keeps_its_parameters(book, results):
    book.ingest(results({"gemm/64": 1, "gemm/128": 2, "gemmish": 3}, failed={"gemm/256": "OOM"}))
    book.rename("benchmark", "gemm", "matmul")
    book.ingest(results({"gemm/512": 4}))
    assert {
        b.name: (b.family, dict(b.parameters)) for b in book.benchmarks(benchmark="matmul")
    } == {f"matmul/{n}": ("matmul", {"arg1": str(n)}) for n in (64, 128, 256, 512)}
    assert book.history("gemmish").values == [3]


def test_chains_and_renaming_back(book, results):
    book.ingest(results({"a": 1}))
    book.rename("benchmark", "a", "b")
    book.rename("benchmark", "b", "c")
    book.ingest(results({"a": 2}), results({"b": 3}))
    assert (histories(book), redirected(book)) == ({"c": [1, 2, 3]}, {"a": "c", "b": "c"})
    book.rename("benchmark", "c", "a")
    book.ingest(results({"a": 4}), results({"b": 5}), results({"c": 6}))
    assert (histories(book), redirected(book)) == ({"a": [1, 2, 3, 4, 5, 6]}, {"b": "a", "c": "a"})
    assert book.reingest().runs == []


def test_a_name_that_passes_to_another_means_that_one_in_later_files(book, results):
    book.ingest(results({"sort": 1, "sort_v2": 10}))
    book.rename("benchmark", "sort", "sort_v1")
    book.rename("benchmark", "sort_v2", "sort")
    book.ingest(results({"sort_v1": 2, "sort": 20}))
    assert book.reingest().runs == []
    assert histories(book) == {"sort_v1": [1, 2], "sort": [10, 20]}


def test_a_run_with_both_names_keeps_both(book, results):
    bare = {"value": 2}
    book.ingest(results({"old": 1}), results({"old": bare, "new": 3}))
    assert book.rename("benchmark", "old", "new").left == 1
    assert not book.ingest(results({"old": {"value": 4}, "new": 5})).problems
    assert book.reingest().runs == []
    assert (histories(book), redirected(book)) == ({"new": [1, 3, 5], "old": [2, 4]}, {})


def test_a_suite_can_be_given_and_changed(book, results):
    book.ingest(results({"a": 1}), results({"a": 2}, suite="cpu"), results({"a": 9}, suite="gpu"))
    book.rename("suite", "", "cpu")
    with pytest.raises(benchbook.AmbiguousError) as raised:
        book.rename("benchmark", "a", "b")
    assert raised.value.choices == ["'cpu'", "'gpu'"]
    book.rename("benchmark", "a", "b", suite="cpu")
    book.ingest(results({"a": 3}))
    assert (book.history("b", suite="cpu").values, book.history("a").values) == ([1, 2, 3], [9])


def test_a_counter_takes_its_definition_along_and_formulas_still_find_it(book, counts, write):
    definitions = '[counters.beats]\nmultiplier = 8\ndescription = "Bus beats."\n'
    definitions += '[counters.double]\nformula = "2 * beats"'
    assert not book.ingest(counts({"beats": 1}), write("c.toml", definitions)).errors
    book.rename("counter", "beats", "traffic")
    book.ingest(counts({"beats": 2}), counts({"traffic": 3}))
    assert book.history("b", "traffic").values == [8, 16, 24]
    assert book.history("b", "double").values == [16, 32, 48]
    assert book.counters(counter="traffic")[0].description == "Bus beats."
    assert redirected(book) == {"beats": "traffic"}


def test_a_counter_of_several_profilers_must_be_told_apart(book, results):
    book.ingest(results({"a": [{"value": 1, "profiler": "P"}, {"value": 2, "profiler": "Q"}]}))
    with pytest.raises(benchbook.AmbiguousError, match="--profiler"):
        book.rename("counter", "time", "wall")
    book.rename("counter", "time", "wall", profiler="Q")
    assert {(m.profiler, m.counter) for m in book.measurements()} == {("P", "time"), ("Q", "wall")}


def test_machines_merge_by_a_glob_which_later_hosts_follow(book, results):
    hosts = ("fv-az12-3", "fv-az45-6/py3.12", "pi5")
    book.ingest([results({"a": n}, machine=host) for n, host in enumerate(hosts)])
    book.rename("machine", "fv-az*", "ci")
    book.ingest(results({"a": 3}, machine="fv-az78-9"))
    assert [run.machine for run in book.runs()] == ["ci", "ci/py3.12", "pi5", "ci"]
    assert [m.value for m in book.measurements() if m.machine == "ci"] == [0, 3]
    assert redirected(book) == {"fv-az12-3": "ci", "fv-az45-6/py3.12": "ci/py3.12"}
    assert book.verify() == []


def test_a_named_run_can_be_joined_under_either_name_of_its_machine(book, results):
    [run] = book.ingest(results({"a": 1}), run="night", machine="old").runs
    book.rename("machine", "old", "new")
    for name, machine in (("b", "old"), ("c", "new"), ("d", None)):
        assert not book.ingest(results({name: 1}), run="night", machine=machine).problems
    assert [(each.identity, each.machine) for each in book.runs()] == [(run.identity, "new")]
    assert len(book.measurements()) == 4


def test_notes_that_name_it_exactly_follow(book, results, write):
    book.ingest(results({"old": 1}, commit="abcd"))
    book.note("abcd", "exact", benchmark="old")
    book.note("abcd", "glob", benchmark="ol*")
    exported = write("notes.toml", book.notes_toml())
    assert book.rename("benchmark", "old", "new").notes == 1
    book.ingest(exported)
    assert {(n.text, n.benchmark) for n in book.notes()} == {("exact", "new"), ("glob", "ol*")}


def test_a_dry_run_and_a_refusal_change_nothing(book, results):
    book.ingest(results({"gemm": 1}))
    assert book.rename("benchmark", "gemm", "x", dry_run=True).runs == 1
    with pytest.raises(benchbook.NotFoundError, match="did you mean 'gemm'"):
        book.rename("benchmark", "gem", "x")
    with pytest.raises(benchbook.Error, match="not empty"):
        book.rename("benchmark", "gemm", "")
    book.ingest(results({"gemm": 2}))
    assert histories(book) == {"gemm": [1, 2]}
