import pytest


def test_rates_margins_and_errors(book, ingest, one):
    [run] = ingest("benchmarkjs/error-and-fastest.txt").runs
    rates = {m.benchmark: m.value for m in book.measurements()}
    assert rates == {"matmul 4 x 4": 1_633_670, "slow#sort": 2.36}
    assert one("slow#sort").stated == pytest.approx({"margin": 2.36 * 0.4873, "count": 5})
    assert run.failed.keys() == {"throws"}


@pytest.mark.parametrize("sign", ["±", "+-", "Â±"])
def test_namesakes_of_two_suites_are_numbered(book, ingest, write, sign):
    lines = (f"Suite:\n  parse x {rate} ops/sec {sign}2.5% (1 run sampled)\n" for rate in (7, 9))
    [run] = ingest(write("bench.txt", "".join(lines))).runs
    assert {m.benchmark: m.value for m in book.measurements()} == {"parse": 7, "parse #2": 9}
    assert not run.failed


def test_a_log_cut_short_keeps_its_whole_results(ingest, write, one):
    path = write("bench.txt", "a x 7 ops/sec ±2.50% (9 runs sampled)\nb x 1,2")
    assert [each.line for each in ingest(path, date="2025-01-01").problems] == [2]
    assert one().benchmark == "a"
