def test_each_dimension_is_a_counter(book, ingest, one):
    ingest("gab-custom/figures.json")
    assert {(m.benchmark, m.counter): m.value for m in book.measurements()} == {
        ("start-up", "time"): 0.0125,
        ("start-up", "memory"): 150e6,
        ("404", "req/s"): 70,
    }
    assert one(counter="time").details == {"range": "± 2", "extra": "cold cache"}


def test_repeats_are_samples_and_a_missing_value_is_not_zero(ingest, write, one):
    figures = [("a", 1, "s"), ("a", 3000, "ms"), ("b", None, "s")]
    benches = [{"name": name, "value": value, "unit": unit} for name, value, unit in figures]
    [problem] = ingest(write("custom.json", benches), date="2025-01-01").problems
    assert "'b' has no value" in problem.cause
    assert one().samples == (1, 3)


def test_a_value_that_is_no_number_is_refused(book, write):
    [error] = book.ingest(write("custom.json", [{"name": "a", "unit": "s", "value": "x"}])).errors
    assert "'x' of 'a'" in error.cause
