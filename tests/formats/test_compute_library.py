import json

import pytest

LENET = "Examples/benchmark_graph_lenet"


def log(measurements, iterations=3, name="Demo/Run", **header):
    test = {"errors": [], "expected_errors": [], "infos": [], "measurements": measurements}
    return {"Iterations": str(iterations), **header, "tests": {name: test}}


def test_samples_are_stored_in_seconds_with_the_parameters(book, ingest, one):
    ingest("acl-json/v17.09-stdout-faults.json")
    row = one("Demo/Sum/Run@Size=4096")
    assert (row.profiler, row.counter, row.unit) == ("WallClockTimer", "Wall clock time", "s")
    assert (row.samples, row.value) == ((66e-6, 64e-6, 65e-6), 65e-6)
    [benchmark] = book.benchmarks(benchmark=row.benchmark)
    assert (benchmark.family, benchmark.parameters) == ("Demo/Sum/Run", {"Size": "4096"})


@pytest.mark.parametrize(
    "sample",
    [
        "acl-json/v17.09-stdout-faults.json",
        "acl-json/v24.11-faults.json",
        "acl-pretty/v24.11-faults.txt",
    ],
)
def test_failed_crashed_and_skipped_tests(ingest, one, sample):
    [run] = ingest(sample).runs
    assert run.failed.keys() == {"Demo/Faults/TwoFailedChecks", "Demo/Faults/Throws"}
    assert run.failed["Demo/Faults/Throws"] == "out of memory"
    assert run.skipped.keys() == {"Demo/Faults/MissingAsset"}
    assert one("Demo/Faults/TwoFailedChecks").failed
    assert not one("Demo/Faults/KnownBad").failed


def test_kernels_are_scopes_under_their_layers(ingest, one):
    ingest("acl-json/v24.11-lenet-scheduler.json")
    row = one(scope=("conv1", "CpuGemmAssemblyWrapperKernel/a64_hybrid_fp32_mla_4x24"))
    assert (row.profiler, row.value) == ("SchedulerTimer", pytest.approx(0.293774))
    assert row.details["weights_shape"] == "[1,5,5,20]"


def test_json_and_pretty_logs_make_the_same_series(book, ingest):
    ingest("acl-json/v24.11-lenet-scheduler.json")
    ingest("acl-pretty/v24.11-lenet-scheduler-colour.txt")
    first, second = ({(m.benchmark, m.scope) for m in book.measurements(run=id)} for id in (1, 2))
    assert first == second
    assert len(first) == 12


def test_a_layer_with_slashes_is_told_from_its_kernel(book, ingest):
    ingest("acl-pretty/pasted-mobilenet-v2-scheduler.txt")
    scope = ("Conv+Conv/BatchNorm", "CpuGemmAssemblyWrapperKernel/a64_hybrid_fp32_mla_6x16")
    assert book.history("Examples/*", scope=scope).values == pytest.approx([5.026e-3])


def test_equal_kernels_are_numbered_in_order_of_launch(book, ingest, write):
    launches = {f"SchedulerTimer/a/CpuAddKernel #{n}": {"raw": [n], "unit": "s"} for n in (10, 2)}
    ingest(write("log.json", log(launches)))
    assert {m.scope[1]: m.value for m in book.measurements()} == {
        "CpuAddKernel": 2,
        "CpuAddKernel #2": 10,
    }


def test_an_example_on_the_cpu_and_on_the_gpu_are_two_benchmarks(book, ingest):
    ingest("acl-json/v24.11-lenet-stdout.json")
    ingest("acl-json/written-opencl.json")
    assert [each.name for each in book.benchmarks(benchmark=LENET)] == [
        f"{LENET}@target=CL",
        f"{LENET}@target=NEON",
    ]


def test_a_cold_run_is_a_version_of_its_own(book, ingest):
    ingest("acl-pretty/v24.11-lenet-cold.txt")
    assert {m.version for m in book.measurements()} == {"cold"}


def test_work_sizes_are_details_and_memory_is_bytes(ingest, one):
    ingest("acl-pretty/written-opencl.txt")
    kernel = one(scope="conv1/gemm_mm_floating_point")
    assert kernel.details == {"GWS": "[5,144,4]", "LWS": "[4,1,1]"}
    assert (one(counter="Max memory allocated").value, one(counter="Num buffers").value) == (
        pytest.approx(5645200),
        23,
    )


def test_instants_become_durations(book, ingest, one):
    ingest("acl-json/written-opencl-timestamps.json")
    assert one().samples == (112250e-9, 112250e-9)
    ingest("acl-pretty/v24.11-lenet-timestamps.txt")
    assert one(profiler="WallClockTimestamps").value == 0.248


def test_opencl_events_of_17_12_are_nanoseconds_whatever_the_unit(ingest, one, write):
    event = ["queued", "1000", "submit", "2000", "start", "3000", "end", "8000"]
    ingest(write("log.json", log({"OpenCLTimer/scale #0": {"raw": [event], "unit": "ms"}})))
    assert one().value == pytest.approx(5e-6)


def test_printed_statistics(ingest, one):
    ingest("acl-pretty/v24.11-faults.txt")
    row = one("Demo/Sum/Run@Size=4096")
    assert (row.value, row.mean, row.samples) == (1226e-6, 1041e-6, ())
    assert (row.stated["stddev"], row.stated["count"]) == (pytest.approx(0.1777 * 1041e-6), 2)


def test_a_unit_glued_to_an_exponent(ingest, one):
    ingest("acl-pretty/written-v17.09-exponent.txt")
    row = one(counter="CPU cycles")
    assert (row.value, row.unit, row.stated["count"]) == (2.21043e9, "cycles", 5)


def test_mali_cores_are_scopes_and_its_misread_zero_is_not_kept(book, ingest, one):
    report = ingest("acl-pretty/written-pmu-mali.txt")
    assert one(counter="LS pipe", scope="core 1").value == 689130
    assert one(counter="Fragment core", scope="core 0").value == 0
    assert "GPU active" not in {m.counter for m in book.measurements()}
    assert any("GPU active" in problem.cause for problem in report.problems)


@pytest.mark.parametrize(
    "sample",
    ["acl-json/written-v25.01-per-iteration.json", "acl-pretty/written-v25.01-per-iteration.txt"],
)
def test_figures_per_iteration_merge_in_numeric_order(ingest, one, sample):
    ingest(sample)
    assert [round(x * 1e6) for x in one().samples] == [
        467,
        463,
        470,
        466,
        462,
        469,
        465,
        461,
        468,
        464,
        460,
    ]


def test_interleaved_scales_are_recovered_from_json(ingest, one):
    ingest("acl-json/v24.11-mixed-units.json")
    assert one("*=4096").samples == (1228e-6, 830e-6, 831e-6)


def test_a_slow_first_sample_is_not_taken_for_another_scale(ingest, one, write):
    times = {"Wall clock/Wall clock time": {"raw": [5000, 4], "unit": "s"}}
    ingest(write("log.json", log(times, iterations=3)))
    assert one().samples == (5000, 4)


def test_mixed_scales_in_a_pretty_log_are_refused(book, data):
    [error] = book.ingest(data / "acl-pretty/v24.11-mixed-units.txt").errors
    assert ("mix units" in error.cause, error.line) == (True, 21)
    assert not book.runs()


def test_a_repeated_name_keeps_both_tests(book, ingest):
    ingest("acl-json/v24.11-duplicate-names.json")
    assert [m.samples[0] for m in book.measurements()] == [10062e-6, 5217e-6]


def test_unescaped_quotes_lose_nothing(ingest, one, write, data):
    text = (data / "acl-json/v24.11-faults.json").read_text()
    text = text.replace("out of memory", 'no "C:\\dir"').replace("--filter=Sum", '--filter="Sum"')
    [run] = ingest(write("log.json", text)).runs
    assert run.failed["Demo/Faults/Throws"] == 'no "C:\\dir"'
    assert '--filter="Sum"' in run.meta["CommandLine"]
    assert one("*=1048576").samples == (0.285238, 0.301272)


def test_a_log_cut_short_keeps_its_complete_tests_and_warns(book, ingest):
    report = ingest("acl-json/v24.11-stopped-early.json", date="2025-01-01")
    assert ["breaks off" in problem.cause for problem in report.problems] == [True]
    assert len(book.measurements()) == 3


def test_a_list_of_tests_is_refused(book, write):
    path = write("list.json", json.dumps({"Iterations": "1", "list_tests": {"0": {"name": "A"}}}))
    assert "--list-tests" in book.ingest(path).errors[0].remedy


def test_a_grown_log_adds_only_its_new_execution(book, ingest, write, data):
    text = (data / "acl-pretty/v17.09-sum.txt").read_text()
    ingest(write("all.log", text))
    assert len(ingest(write("all.log", f"{text}$ ./again\n{text}")).runs) == 1
    assert len(book.runs()) == 2


def test_a_headless_log_is_named_after_its_file(book, ingest, write, data):
    text = (data / "acl-pretty/pasted-headless-scheduler.txt").read_text()
    report = ingest(write("mobilenet_2025-03-04_run2.txt", text))
    assert [each.name for each in book.benchmarks()] == ["mobilenet"]
    assert any("'mobilenet' is used" in problem.cause for problem in report.problems)


def json_log(*tests):
    return '{"Version" : "1","Iterations" : "3","tests" : {' + ",".join(tests)


def test_a_killed_log_does_not_take_the_results_of_the_next(book, ingest, write):
    body = (
        '"errors" : [], "expected_errors" : [], "infos" : [],'
        '"measurements" : {"Wall clock/Wall clock time" : {"raw" : [%d,%d],"unit" : "s"}}}'
    )
    killed = json_log('"A" : {' + body % (1, 1), '"B" : {')
    log = json_log('"A" : {') + killed + json_log('"A" : {' + body % (2, 2)) + "}}"
    report = ingest(write("all.json", log), date="2025-01-01")
    assert sorted((row.benchmark, row.value) for row in book.measurements()) == [("A", 1), ("A", 2)]
    assert ["breaks off" in problem.cause for problem in report.problems] == [True, True]


@pytest.mark.parametrize(
    "cut",
    [
        "OpenCLMemoryUsage/Max memory allocated:    AVG=5645.2",
        "OpenCLMemoryUsage/Num buffers allocated per run:    AVG=12 , STDDEV=0.00 %, MIN=12 , "
        "MAX=12 , MEDIAN=1",
        "Wall clock/Wall clock time:    AVG=190.9 us",
        "Wall clock/Wall clock time:    AVG=190.9 us, STDDEV=14\n",
        "Wall clock/Wall clo",
    ],
)
def test_a_pretty_line_that_is_cut_is_left_out_aloud(ingest, write, one, cut):
    log = f"Iterations = 5\nRunning [0] 'A'\n  OpenCLMemoryUsage/Num buffers:    AVG=23 \n  {cut}"
    [problem] = ingest(write("a.log", log), date="2025-01-01").problems
    assert (problem.line, one().value) == (4, 23)


def test_another_tool_s_average_is_not_claimed(book, write):
    [error] = book.ingest(write("ping.log", "round trip: AVG=3 ms\n")).errors
    assert error.cause == "the format is unknown"
