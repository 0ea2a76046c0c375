"""Compute Library's TracePoint logs."""

import pytest

CNN = "acl-trace/v20.08-neon-cnn.txt"


def record(name, *arguments, depth=1):
    lines = [f"{name}::configure(", *(f"  {argument}" for argument in arguments), ")"]
    return "".join(f"{'    ' * depth}{line}\n" for line in lines)


@pytest.fixture
def trace(book, write):
    def trace(text):
        return book.ingest(write("trace.log", text), benchmark="net", date="2025-01-01")

    return trace


def test_calls_are_counted_under_their_callers(ingest, one):
    ingest(CNN)
    whole = one(scope=())
    assert (whole.profiler, whole.counter, whole.value) == ("TracePoint", "Calls", 44)
    assert one(scope=("NEActivationLayer", "NEActivationLayer")).value == 3
    assert one(scope=("NEPoolingLayer", "NEFillBorderKernel")).value == 2
    assert one(scope=("NESoftmaxLayerGeneric<IS_LOG>", "NEFillBorderKernel")).value == 1


def test_arguments_are_details(trace, one):
    first = record("NEGEMM", "float*(0x7ffc10)", "GEMMInfo({a=0,)")
    trace(first + record("NEGEMM", "ITensor( nullptr )") + first.replace("7ffc10", "7ffd20"))
    assert one(scope=("NEGEMM",)).details == {
        "calls 1, 3": "float*(address), GEMMInfo({a=0,)",
        "call 2": "ITensor( nullptr )",
    }


def test_the_programs_own_output_is_no_argument(trace, one):
    text = record("NEGEMM", "bool(true)").replace("(\n", "(\nloading (weights)\n")
    assert not trace(text + record("Fallback<A, B>", depth=3)).problems
    assert one(scope=("NEGEMM",)).details == {"call 1": "bool(true)"}
    assert one(scope=("NEGEMM", "Fallback<A, B>")).value == 1


def test_a_record_cut_short_counts_with_a_warning(trace, one):
    [warning] = trace(record("NEGEMM", "bool(true)") + record("NEGEMM", "bool(true)")[:-9]).problems
    assert (warning.line, one(scope=("NEGEMM",)).value) == (4, 2)


def test_source_code_is_no_trace(trace):
    [error] = trace("    NEGEMM::configure(\n        a, b);\n").errors
    assert "format is unknown" in error.cause
