"""Arm NN's event profiler and log lines."""

import json

import pytest

WALL = "Wall clock time"
CONVOLUTION = ("Execute", "NeonConvolution2dWorkload_Execute")


def event(times, kernels=None, start=(1e9,), stop=(2e9,), **children):
    readings = {**(kernels or {}), WALL: times, f"{WALL} (Start)": start, f"{WALL} (Stop)": stop}
    if len(start) == len(stop) == 1:
        readings |= {f"{WALL} (Start)": start * len(times), f"{WALL} (Stop)": stop * len(times)}
    measured = {
        f"{label}_#1": {"type": "Measurement", "raw": raw, "unit": "us"}
        for label, raw in readings.items()
    }
    return {"type": "Event", **measured, **{f"{key}_#2": each for key, each in children.items()}}


def profile(times, **children):
    phases = {"inference_measurements_#1": event(times, **children)}
    return json.dumps({"ArmNN": phases}, indent="\t") + "\n"


def causes(report):
    return " ".join(problem.cause for problem in report.problems)


@pytest.fixture
def log(book, write):
    def log(text):
        return book.ingest(write("net.log", text), benchmark="net", date="2025-01-01")

    return log


def test_the_inference_is_the_whole_and_equal_layers_are_numbered(ingest, one):
    ingest("armnn-json/cpuref-20.08.json", benchmark="cnn")
    whole = one("cnn", WALL, scope=())
    assert (whole.library, whole.profiler, whole.unit) == ("Arm NN", "WallClockTimer", "s")
    assert whole.samples[:2] == pytest.approx([0.072859521, 0.068749094])
    second = one(scope=("Execute", "RefConvolution2dWorkload_Execute #2"))
    assert second.samples[0] == pytest.approx(0.033389717)


def test_set_up_has_counters_of_its_own_and_instants_have_none(book, ingest, one):
    ingest("armnn-json/cpuref-23.08-graph-details.json")
    counters = {row.counter for row in book.measurements()}
    assert counters == {WALL, f"{WALL} (Optimizer)", f"{WALL} (LoadedNetwork)"}
    assert one(counter=f"{WALL} (Optimizer)", scope=()).value == pytest.approx(695.622e-6)


def test_layer_details_join_their_workloads(ingest, one):
    ingest("armnn-json/cpuref-23.08-graph-details.json")
    details = one(scope=("Execute", "conv1_RefConvolution2dWorkload_Execute")).details
    assert (details["Input 1"], details["Stride(X,Y)"]) == ("Float32 [8,3,3,8]", "(1,1)")


@pytest.mark.parametrize(
    ("details", "kept"),
    [
        ('"Graph":[{"GUID": "7", "Stride" : "(1,1)",\n},],', {"Stride": "(1,1)"}),
        ('"Name": "conv" {\n"GUID": "7",\n},', {}),
    ],
)
def test_invalid_layer_details_do_not_cost_the_times(log, one, details, kept):
    text = profile([9], conv={"GUID": "7", **event([4])})
    report = log(text.replace('"ArmNN": {', f'"ArmNN": {{\n{details}'))
    assert (one(scope=("conv",)).value, one(scope=("conv",)).details) == (4e-6, kept)
    assert ("layer details" in causes(report)) == (not kept)


def test_the_oldest_shape_repeats_keys_and_garbles_names(ingest, one):
    ingest("armnn-json/legacy-19.05-duplicate-keys.json")
    assert one(scope=CONVOLUTION).samples == (5.2e-3, 5e-3)
    assert one(scope=("Execute", f"{CONVOLUTION[1]} #2")).samples == (3.2e-3, 3.05e-3)
    assert one(scope=(*CONVOLUTION, "unnamed kernel")).samples == (2.9e-3, 2.8e-3)


def test_padding_is_no_sample(ingest, one):
    ingest("armnn-json/neon-23.08-first-run-kernel.json")
    row = one(scope=(*CONVOLUTION, "CpuWeightsReshapeKernel"))
    assert (row.profiler, row.counter, row.samples) == ("NeonTimer", "Kernel time", (95e-6,))


def test_samples_filed_under_the_wrong_key_are_put_back(log, one):
    kernels = {"NeonKernelTimer/0: Reshape": [50, 11, 12], "NeonKernelTimer/1: Gemm": [10, 21, 22]}
    log(profile([90, 30, 31], conv=event([70, 1e9, 1e9], kernels, start=(1e9, 2e9, 2e9))))
    assert one(scope=("conv",)).samples == (70e-6, 21e-6, 22e-6)
    assert one(scope=("conv", "Gemm")).samples == (10e-6, 11e-6, 12e-6)
    assert one(scope=("conv", "Reshape")).samples == (50e-6,)


def test_samples_that_cannot_be_put_back_are_left_out(log, one):
    kernels = {"NeonKernelTimer/0: Gemm": [10, 21, 11]}
    conv = event([70, 1e9, 22], kernels, start=(1e9, 2e9, 1e9), stop=(2e9, 2e9))
    assert "only the first" in causes(log(profile([90, 30, 31], conv=conv)))
    assert one(scope=("conv",)).samples == (70e-6,)


def test_a_gpu_workload_costs_the_sum_of_its_kernels(log, one):
    kernels = {
        "OpenClKernelTimer/0: gemm GWS[8,4,1] LWS[2,2,1]": [600, 500],
        "OpenClKernelTimer/1: gemm GWS[4,4,1]": [300, 200],
    }
    log(profile([990, 800], conv=event([9, 8], kernels)))
    assert one(counter="Kernel time", scope=("conv",)).samples == pytest.approx([900e-6, 700e-6])
    assert one(scope=("conv", "gemm")).details == {"GWS": "[8,4,1]", "LWS": "[2,2,1]"}
    assert one(scope=("conv", "gemm #2")).samples == (300e-6, 200e-6)


def test_gpu_times_of_zero_are_missing(book, log):
    report = log(profile([99], conv=event([9], {"OpenClKernelTimer/0: gemm GWS[8,4,1]": [0]})))
    assert "GPU kernel times read 0" in causes(report)
    assert {row.counter for row in book.measurements()} == {WALL}


def test_prints_are_cumulative_for_each_network(log, one):
    report = log(profile([1]) + profile([7]) + profile([1, 2]) + profile([7, 8]))
    assert one(scope=()).samples == (1e-6, 2e-6)
    assert one(scope=("network 2",)).samples == (7e-6, 8e-6)
    assert "2 networks" in causes(report)


def test_a_last_print_cut_short_leaves_the_one_before(log, one):
    report = log(profile([1, 2]) + profile([1, 2, 3])[:-40])
    assert one().samples == (1e-6, 2e-6)
    assert "cut short" in causes(report)


def test_an_only_print_cut_short_is_refused(book, log):
    text = "Info: ArmNN v33.0.0\nInfo: Execution time: 1.00 ms.\n" + profile([1, 2])[:-40]
    [error] = log(text).errors
    assert ("cut short" in error.cause, error.line) == (True, text.count("\n") + 1)
    assert not book.measurements()


def test_unescaped_names_and_log_lines_inside_the_json(log, one):
    text = profile([9], conv=event([4])).replace("conv", 'the "first" conv')
    log(text.replace('"Event",\n', '"Event",\nWarning: from another thread\n', 1))
    assert one(scope=('the "first" conv',)).value == 4e-6


def test_a_profile_of_nothing_is_refused(log):
    [error] = log('{"ArmNN": {"inference_measurements_#1": {"type": "Event"}}}').errors
    assert "no times" in error.cause


def test_log_lines_around_the_json_are_results_too(ingest, one):
    [run] = ingest("armnn-json/cpuref-23.08-with-log.txt").runs
    assert run.meta == {"Arm NN version": "33.0.0", "Arm NN release": "23.08"}
    assert one(counter="Execution time").samples == pytest.approx([0.02273, 0.03371, 0.02121])
    assert len(one(counter=WALL, scope=()).samples) == 3


def test_only_whole_labels_count(book, ingest, one):
    ingest("armnn-text/written-executenetwork.txt")
    assert one(counter="Inference time").samples == (0.03025, 0.0205)
    assert one(counter="Overall Inference time").value == 0.051
    assert len(book.measurements()) == 6


def test_each_runtime_is_a_run(book, log):
    log("".join(f"ArmNN v20190200\nInference time: {time} ms\n" for time in (2, 3)))
    assert sorted(row.value for row in book.measurements()) == [2e-3, 3e-3]
    assert {run.meta["Arm NN release"] for run in book.runs()} == {"19.02"}


def test_a_timing_cut_short_is_left_out(log, one):
    report = log("Info: ArmNN v33.0.0\nInfo: Inference time: 25.5 ms\nInfo: Inference time: 2")
    assert one().samples == (0.0255,)
    assert [problem.line for problem in report.problems] == [3]


def test_another_tools_inference_time_is_not_ours(log):
    assert "format is unknown" in causes(log("Inference time: 25.5 ms\n"))


def test_tables_and_json_make_the_same_series(book, ingest):
    ingest("armnn-json/cpuref-20.08.json", benchmark="cnn")
    ingest("armnn-text/analyze-20.08.txt", benchmark="cnn")
    first, second = ({m.scope: m.samples for m in book.measurements(run=id)} for id in (1, 2))
    assert first == second
    assert len(first) == 16


def test_tables_beside_json_add_no_samples(data, log, one):
    samples = "armnn-json/cpuref-20.08.json", "armnn-text/analyze-20.08.txt"
    assert not log("".join((data / sample).read_text() for sample in samples)).problems
    assert len(one(scope=()).samples) == 5


def test_instants_that_fill_their_columns(log, one):
    rows = [("EnqueueWorkload", 50, 2e12, "Unknown"), ("Sync buffers", 20, 2e12 + 5, "CpuAcc")]
    report = log(
        "Event Sequence - Name | Duration (ms) | Start (ms) | Stop (ms) | Device\n"
        + "".join(f"{n:>50} {d:20f}{at:20f}{at + d:20f}{on:>20}\n" for n, d, at, on in rows)
    )
    row = one(scope=("Sync buffers",))
    assert (row.value, row.details) == (20e-6, {"Backend": "CpuAcc"})
    assert "may be cut short" in causes(report)


def test_statistics_alone(log, one):
    header = "Event Stats - Name | Avg (ms) | Min (ms) | Max (ms) | Total (ms) | Count"
    log(f"{header}\n\t  EnqueueWorkload   1.2e+06     1e+06   1.4e+06   2.4e+06         2\n")
    assert (one().value, one().stated) == (1.2, {"mean": 1.2, "min": 1, "max": 1.4, "count": 2})


def test_every_counter_is_documented(book, ingest):
    ingest("armnn-json")
    ingest("armnn-text")
    assert all(counter.documented for counter in book.counters())


def test_a_killed_run_does_not_spoil_the_later_ones(book, ingest, write, data):
    text = (data / "armnn-json/cpuref-23.08-with-log.txt").read_text()
    report = ingest(write("all.log", f"{text[: len(text) // 2]}\n{text}"))
    assert len(report.runs) == 1
    assert any("this run was left out" in problem.cause for problem in report.problems)


def test_timings_behind_a_console_s_stamps(ingest, write, one):
    lines = ["Info: ArmNN v22.0.0", "Info: ", "Inference time: 7.00 ms"]
    ingest(write("a.log", "".join(f"[12:00:01] {line}\n" for line in lines)))
    assert one().value == 0.007
