def test_trials_are_named_by_their_keys(book, ingest):
    ingest("julia/trials.json")
    rows = book.measurements(benchmark='linalg/("mul", 64)')
    assert {m.counter: (m.unit, m.value, len(m.samples)) for m in rows} == {
        "time": ("s", 8190.5e-9, 3),
        "gctime": ("s", 0, 3),
        "memory": ("B", 32816, 0),
        "allocs": ("", 2, 0),
    }


def test_a_trial_outside_any_group_takes_the_given_name(ingest, one):
    ingest("julia/bare-trial.json", benchmark="solve")
    assert one("solve", "time").samples == (1500e-9, 1520e-9, 1610e-9)


def test_estimates_are_kept_and_ratios_are_not(ingest, write, one):
    data = {
        "sum": ["BenchmarkTools.TrialEstimate", {"time": 12, "gctime": None}],
        "ratio": ["BenchmarkTools.TrialRatio", {"time": 1.1}],
    }
    saved = [{"Julia": "0.6.0"}, [["BenchmarkTools.BenchmarkGroup", {"data": data}]]]
    [problem] = ingest(write("saved.json", saved), date="2025-01-01").problems
    assert "TrialRatio" in problem.cause
    assert (one().benchmark, one().value) == ("sum", 12e-9)


def test_an_empty_trial_is_left_out(book, write):
    empty = {"times": [], "memory": 2**63 - 1, "allocs": 2**63 - 1}
    group = {"data": {"a": ["Trial", empty], "b": ["Trial", {"times": [5]}]}}
    path = write("a.json", [{"Julia": "1.10"}, [["BenchmarkGroup", group]]])
    [problem] = book.ingest(path, date="2025-01-01").problems
    assert ("'a'" in problem.cause, [each.name for each in book.benchmarks()]) == (True, ["b"])
