"""Arm NN's counter stream and its printed directory."""

import struct

import pytest

BACKEND = "armnn-capture/backend-counters-23.08.bin"
PRINTED = "armnn-capture/backend-counters-23.08-directory.txt"
DIRECTORY_BODY = 198


@pytest.fixture
def stream(data):
    return (data / BACKEND).read_bytes()


@pytest.fixture
def capture(book, write):
    def capture(content):
        return book.ingest(write("npu.bin", content), benchmark="npu", date="2025-01-01")

    return capture


def counter(book, name):
    [row] = (each for each in book.counters() if each.name == name)
    return row


def test_deltas_add_up(ingest, one):
    [run] = ingest("armnn-capture/periodic-23.08.bin").runs
    row = one(counter="Inferences run")
    assert (row.profiler, row.unit, row.value) == ("ProfilingService", "inferences", 12)
    assert row.samples == (0, 0, 3, 2, 3, 3, 1, 0, 0, 0)
    assert run.meta["Capture period"] == "100000 us"


def test_multipliers_scale_and_levels_do_not_add(ingest, one):
    ingest(BACKEND)
    assert (one(counter="Bus read").value, one(counter="Bus read").unit) == (15360, "B")
    assert one(counter="Rail voltage").value == pytest.approx(0.803)


def test_cores_are_scopes(book, ingest):
    ingest(BACKEND)
    firsts = {row.scope: row.samples[0] for row in book.measurements(counter="Active cycles")}
    assert firsts == {(f"core {core}",): 1001 + 1000 * core for core in range(4)}


@pytest.mark.parametrize("sample", [BACKEND, PRINTED])
def test_the_directory_defines_counters(book, ingest, sample):
    ingest(sample)
    row = counter(book, "Bus read")
    assert (row.description, row.unit, row.multiplier) == ("Read beats of 16 bytes", "B", 16)
    assert (row.category, row.counter_set) == ("DemoNpu", "npu_pmu")
    assert (row.class_, row.interpolation) == ("delta", "step")
    row = counter(book, "Rail voltage")
    assert (row.class_, row.device, row.multiplier) == ("absolute", "Demo PMIC", 0.001)


def test_a_capture_without_readings_makes_no_run(book, ingest):
    report = ingest("armnn-capture/directory-only-23.08.bin")
    assert not book.runs()
    assert "no readings" in report.problems[0].cause


def test_a_scaled_unit_joins_the_multiplier(capture, one, stream):
    capture(stream.replace(b"\2\0\0\0B\0\0\0", b"\3\0\0\0kB\0\0"))
    assert (one(counter="Bus read").value, one(counter="Bus read").unit) == (15360e3, "B")


def test_one_name_in_two_categories_is_two_counters(book, capture, stream):
    capture(stream.replace(b"Rail voltage", b"Queue depth\0"))
    names = {row.counter for row in book.measurements(counter="*Queue depth")}
    assert names == {"DemoPower/Queue depth", "DemoNpu/Queue depth"}


def test_ethos_n_levels_are_not_deltas(book, capture, data):
    capture((data / PRINTED).read_text().replace("Bus read", "DriverLibraryNumLiveBuffers"))
    assert counter(book, "DriverLibraryNumLiveBuffers").class_ == "absolute"


def test_a_multiplier_too_small_to_print_is_reported(capture, data):
    [warning] = capture((data / PRINTED).read_text().replace("0.001000", "0.000000")).problems
    assert "'Rail voltage' is too small" in warning.cause


def test_timeline_and_unknown_packets_are_stepped_over(capture, one, stream):
    others = struct.pack("<2I3x2Ix", 0x04010000, 0x01000003, 0x7C000000, 1)
    assert not capture(stream[:-58] + others + stream[-58:]).problems
    assert len(one(counter="Bus read").samples) == 5


def test_a_capture_cut_short_keeps_its_whole_packets(capture, one, stream):
    [warning] = capture(stream[:-5]).problems
    assert "breaks off" in warning.cause
    assert len(one(counter="Bus read").samples) == 4


def test_readings_of_an_undefined_uid_are_reported(capture, stream):
    [warning] = capture(stream + struct.pack("<2IQHI", 0x0C000000, 14, 0, 99, 1)).problems
    assert "1 uid from 99" in warning.cause


@pytest.mark.parametrize(("offset", "cause"), [(0, "20.02 or earlier"), (9999, "damaged")])
def test_a_directory_in_another_layout_is_refused(book, capture, stream, offset, cause):
    at = DIRECTORY_BODY + 4
    [error] = capture(stream[:at] + struct.pack("<I", offset) + stream[at + 4 :]).errors
    assert cause in error.cause
    assert not book.measurements()


def test_the_incoming_capture_is_refused(book, data):
    [error] = book.ingest(data / "armnn-capture/incoming-23.08.bin").errors
    assert "-j" in error.remedy
