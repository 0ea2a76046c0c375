import pytest


def test_the_mean_is_the_value_and_the_forecast_is_not_kept(ingest, one):
    ingest("catch2/v3.txt")
    row = one("max <2> & avg 100")
    assert (row.suite, row.value) == ("Pooling", pytest.approx(13.0469e-6))
    expected = {"ci_low": 12.1173e-6, "ci_high": 15.757e-6, "stddev": 2.6957e-6, "count": 10}
    assert row.stated == pytest.approx(expected | {"mean": row.value})


@pytest.mark.parametrize(("sample", "count"), [("v3", 4), ("v2-faults", 9)])
def test_console_and_xml_make_the_same_series(book, ingest, sample, count):
    for suffix in ("txt", "xml"):
        assert not ingest(f"catch2/{sample}.{suffix}", date="2025-01-01").problems
    console, xml = ({(m.suite, m.benchmark) for m in book.measurements(run=id)} for id in (1, 2))
    assert console == xml
    assert len(xml) == count


@pytest.mark.parametrize("options", [{}, {"suite": "nightly"}])
def test_namesakes_in_two_sections_stay_apart(book, ingest, options):
    ingest("catch2/v3.xml", **options)
    values = sorted(m.value for m in book.measurements(benchmark="3x3*"))
    assert values == pytest.approx([403.087e-9, 4.93026e-3])


@pytest.mark.parametrize("sample", ["v2-faults.txt", "v2-faults.xml", "v2-no-analysis.txt"])
def test_exceptions_and_failed_assertions(book, ingest, sample):
    [run] = ingest(f"catch2/{sample}").runs
    assert "no device" in run.failed.values()
    assert not book.measurements(benchmark="load")
    assert {m.benchmark for m in book.measurements() if m.failed} == {"before", "after"}


def test_without_analysis_the_third_cell_is_the_mean(ingest, one):
    ingest("catch2/v2-no-analysis.txt")
    assert one("sound").value == pytest.approx(600.31e-9)


def test_m_is_minutes(data, ingest, write, one):
    ingest(write("slow.txt", (data / "catch2/v3.txt").read_text().replace("13.0469 us", "1.5 m")))
    assert one("max*").value == 90


@pytest.mark.parametrize("end", ["86 us", "13.0469"])
def test_a_log_cut_short_keeps_its_whole_results(book, data, ingest, write, end):
    text = (data / "catch2/v3.txt").read_text()
    report = ingest(write("cut.txt", text[: text.rindex(end)]), date="2025-01-01")
    assert (len(report.problems), len(book.measurements())) == (1, 3)
