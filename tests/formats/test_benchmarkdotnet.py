import pytest

MD5 = "Demo.Hashes.Md5(Size: 64)"


def test_samples_parameters_and_the_run(book, ingest, one):
    [run] = ingest("benchmarkdotnet/full.json").runs
    assert (one(MD5, "time").samples, one(MD5, "time").mean) == ((100e-9, 110e-9, 150e-9), 120e-9)
    [benchmark] = book.benchmarks(benchmark=MD5)
    assert (benchmark.family, benchmark.parameters) == ("Demo.Hashes.Md5", {"Size": "64"})
    assert f"{run.date:%F %T}" == "2025-03-01 10:15:00"
    assert run.failed.keys() == {"Demo.Hashes.Throws"}


def test_jobs_are_told_apart_by_their_settings(book, ingest):
    ingest("benchmarkdotnet/full.json")
    assert {m.benchmark: (m.value, m.samples) for m in book.measurements(benchmark="*Sha*")} == {
        "Demo.Hashes.Sha [Runtime=.NET 8.0]": (200e-9, (200e-9,)),
        "Demo.Hashes.Sha [Runtime=.NET 9.0]": (180e-9, ()),
    }


def test_memory_totals_become_the_metrics_of_a_full_report(ingest, one):
    ingest("benchmarkdotnet/full.json")
    assert (one(MD5, "Allocated Memory").unit, one(MD5, "Allocated Memory").value) == ("B", 80)
    assert one(MD5, "Gen0Collects").value == pytest.approx(0.5)


def test_a_descriptor_defines_its_counter(book, ingest):
    ingest("benchmarkdotnet/full.json")
    [counter] = (each for each in book.counters() if each.name == "HitRate")
    assert counter.better == "higher"
    assert counter.description == "Share of look-ups that the cache answered"


def test_version_0_9_gets_the_name_of_later_versions(ingest, write, one):
    case = {"Namespace": "Demo", "Type": "Hashes", "Method": "Md5", "Parameters": "Size=64"}
    report = {
        "HostEnvironmentInfo": {"ProcessorName": {"IsValueCreated": True, "Value": "i7"}},
        "Benchmarks": [case | {"Statistics": {"Median": 5, "Mean": 6}}],
    }
    [run] = ingest(write("old.json", report)).runs
    assert (one(MD5).value, run.meta) == (5e-9, {"ProcessorName": "i7"})
