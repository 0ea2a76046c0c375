from pathlib import Path

import pytest

import benchbook


@pytest.fixture
def regressed(add, noisy):
    """`a` and `b` regress at commit 20, and `b` again at 30."""
    a = noisy(1, 0.005, 20) + noisy(1.3, 0.005, 20)
    b = noisy(1, 0.005, 20) + noisy(1.3, 0.005, 10) + noisy(2, 0.005, 10)
    add(*({"a": x, "b": y} for x, y in zip(a, b, strict=True)))


def still_open(book):
    return sorted((row.benchmark, row.since) for row in book.check().open)


def test_accepting_a_change_closes_it_and_no_other(book, regressed, commit):
    first, _ = book.changes()
    book.note(first.id, "bounds checks", accept=True)
    assert [(c.status, [n.text for n in c.notes]) for c in book.changes()] == [
        ("accepted", ["bounds checks"]),
        ("open", []),
    ]
    assert still_open(book) == [("b", commit(30)[:10])]
    assert not book.check(commit(20)).failed


def test_a_note_can_accept_one_benchmark(book, regressed, commit):
    book.note(commit(20), accept=True, benchmark="a")
    assert still_open(book) == [("b", commit(20)[:10])]


def test_text_alone_accepts_nothing(book, regressed):
    row = book.note(21, "the fan broke")
    assert (row.runs, row.commit, len(still_open(book))) == ((21,), None, 2)


def test_accepting_a_later_run_means_the_change_that_it_inherits(book, regressed, commit):
    book.note(commit(20), accept=True, benchmark="b")
    with pytest.raises(benchbook.AmbiguousError, match="several changes"):
        book.note("latest", accept=True)
    assert book.note("latest", accept=True, benchmark="a").commit == commit(20)
    with pytest.raises(benchbook.Error, match="no regression to accept"):
        book.note(7, accept=True)


def test_accepting_the_run_that_confirmed_it_closes_the_change(book, add, noisy):
    add(*noisy(1, 0.1, 30), *noisy(1.7, 0.02, 10))
    assert book.check(32).failed
    book.note(32, accept=True)
    assert (book.changes()[0].status, book.check().open) == ("accepted", [])


def test_a_commit_that_a_machine_skipped_still_accepts_its_step(book, add, noisy, write):
    add(*noisy(1, 0.005, 20))
    add(1, machine="other", commit="abcdef12")
    add(2, 2)
    assert book.check(strict=True).failed
    book.ingest(write("notes.toml", '[[notes]]\ncommit = "abcdef12"\naccept = true'))
    assert not book.check(22).failed


def test_notes_pass_to_a_rebuilt_book_as_toml(book, results, write):
    files = [results({"b": 1}), results({"b": 2}, commit="abcdef12")]
    book.ingest(files)
    book.note(1, 'a "quoted"\nline \N{SNOWMAN}')
    book.note("abcdef", "second", counter="time")
    path = write("notes.toml", book.notes_toml())
    with benchbook.open("rebuilt.db") as rebuilt:
        assert rebuilt.ingest(path, files[1], files[0]).notes == 2
        assert [(n.id, n.runs) for n in rebuilt.notes()] == [
            (n.id, (3 - n.runs[0],)) for n in book.notes()
        ]
        assert rebuilt.ingest(path).notes == 0
        write(path, Path(path).read_text("utf-8").partition("\n\n")[2])
        rebuilt.ingest(path)
        assert [each.text for each in rebuilt.notes()] == ["second"]


def test_a_note_can_be_removed(book, add):
    book.remove_note(book.note(add(1), "oops").id)
    assert book.notes() == []
    with pytest.raises(benchbook.NotFoundError):
        book.remove_note("0123456789")


@pytest.mark.parametrize(
    ("text", "cause"),
    [('text = "x"', "commit or a run"), ('commit = "abcd"\ntxt = "x"', "use text"), ("=", "TOML")],
)
def test_a_bad_notes_file_is_refused(book, write, text, cause):
    [error] = book.ingest(write("notes.toml", f"[[notes]]\n{text}")).errors
    assert cause in str(error)


def test_a_notes_file_cannot_name_a_run_by_its_id(book, write):
    [error] = book.ingest(write("notes.toml", '[[notes]]\nrun = "7"\naccept = true')).errors
    assert "identity" in str(error)


def test_the_start_that_check_names_can_be_accepted(book, add, noisy):
    add(*noisy(1, 0.1, 30), 1.4, 1.4, 1.4)
    [row] = book.check().regressions
    assert book.check(row.since).counts == {"suspect": 1}
    book.note(row.since, accept=True)
    assert book.check().counts == {"accepted": 1}


def test_a_regression_against_a_baseline_can_be_accepted(book, add, noisy):
    add(noisy(1, 0.01, 10), noisy(2, 0.01, 10))
    book.note(book.check(2, baseline=1).regressions[0].since, accept=True)
    assert book.check(2, baseline=1).counts == {"accepted": 1}


def test_a_suspect_does_not_take_the_note_meant_for_an_open_change(book, add):
    rough = [1, 1.1, 0.9] * 6 + [1.25]
    add(*({"a": x, "b": y} for x, y in zip([1] * 10 + [2] * 9, rough, strict=True)))
    with pytest.raises(benchbook.AmbiguousError, match="suspect"):
        book.note("latest", accept=True)
    assert book.note("latest", accept=True, benchmark="b").runs == (19,)
