import json
import shutil
from html import escape
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

import benchbook
from benchbook import ReadError, formats
from benchbook.definitions import CategoryDefinition, CounterDefinition, DeviceDefinition
from benchbook.readers import File
from benchbook.readers.prose import as_markdown
from benchbook.records import Hints, Problem

TELEMETRY = "catalogue-arm-telemetry/kestrel.json"
ARM_DATA = "catalogue-arm-data/wren.json"
LISTING = "catalogue-perf-list/mixed.json"
ARM64 = "catalogue-perf-pmu-events/arm64"
X86 = "catalogue-perf-pmu-events/x86/heron/floating-point.json"
MALI = "catalogue-mali/counterinfo/Mali-CounterInfo-01a-Bus.xml"


class Catalogue:
    """What the reader that recognises a file makes of it."""

    def __init__(self, path, device=None):
        file = File.load(path, Hints(device=device))
        self.format = formats.recognise(file)
        self.items = list(self.format.read(file))
        self.counters = [item for item in self.items if isinstance(item, CounterDefinition)]
        self.warnings = [item.cause for item in self.items if isinstance(item, Problem)]

    def __getitem__(self, name):
        [counter] = [counter for counter in self.counters if counter.name == name]
        return counter


@pytest.fixture
def read(data):
    return lambda path, device=None: Catalogue(
        data / path if isinstance(path, str) else path, device
    )


@pytest.mark.parametrize("sample", [TELEMETRY, ARM_DATA, LISTING, X86, f"{ARM64}/sbsa.json", MALI])
def test_each_is_recognised_by_its_content(read, sample):
    format = read(sample).format
    assert (format.name, format.origin) == (sample.partition("/")[0], "catalogue")


@pytest.mark.parametrize("sample", [TELEMETRY, ARM_DATA, LISTING, X86, f"{ARM64}/sbsa.json"])
def test_the_user_can_name_the_device(read, sample):
    assert {counter.device for counter in read(sample, "board").counters} == {"board"}


def test_a_catalogue_is_stored_whole_and_once(data, ingest):
    for folder in data.glob("catalogue-*"):
        first, second = ingest(folder), ingest(folder)
        assert (bool(first.definitions), first.unrelated, second.definitions) == (True, [], 0)


def test_catalogues_explain_the_counters_of_a_machine_with_their_device(data, write, results):
    write("benchbook.toml", '[machines.board]\ndevices = ["kestrel", "heron"]\n')
    counts = {"r11": 200, "armv8_pmuv3_0/stall_backend/": 50, "divider.idle": 7}
    entries = [{"counter": name, "unit": "", "samples": [n]} for name, n in counts.items()]
    with benchbook.open() as book:
        book.ingest(data / TELEMETRY, data / X86, results({"gemm": entries}, machine="board"))
        assert book.counters(counter="r11")[0].description.startswith("Cycles.")
        assert book.counters(counter="divider.idle")[0].code == 0x14
        assert [(m.value, m.unit) for m in book.measurements(counter="stalled")] == [(25, "%")]


def test_telemetry_events(read):
    catalogue = read(TELEMETRY)
    event = catalogue["L1D_CACHE_REFILL"]
    assert (event.code, event.device, event.category) == (3, "Kestrel", "L1D_Cache")
    assert event.description == (
        "Data cache refill.\n\nLines fetched for \\*any\\* \\<load>.\n\n"
        "Left out:\n\n1. Prefetches\n\n2. Streamed writes"
    )
    assert DeviceDefinition(name="Kestrel", description="Kestrel r1p2, armv9.2.") in catalogue.items
    assert CategoryDefinition(name="General", description="Where to begin.") in catalogue.items


def test_telemetry_metrics_are_already_scaled(read):
    ipc, stalled = read(TELEMETRY)["ipc"], read(TELEMETRY)["stalled"]
    assert (ipc.formula, ipc.category) == ("INST_RETIRED / CPU_CYCLES", "General")
    assert (stalled.unit, stalled.multiplier) == ("%", 1)


def test_an_interconnect_is_refused(read, data, write):
    mesh = json.loads((data / TELEMETRY).read_text()) | {"components": {}}
    with pytest.raises(ReadError, match="interconnect"):
        read(write("mesh.json", mesh))


def test_arm_data_names_an_event_by_its_code_and_reports_those_with_neither(read):
    catalogue = read(ARM_DATA)
    assert {each.name: each.code for each in catalogue.counters} == {
        "SW_INCR": 0,
        "BUS_ACCESS_RD": 96,
        "rc0": 192,
    }
    bus = catalogue["BUS_ACCESS_RD"]
    assert (bus.aliases, bus.device, bus.category) == (("BUS_ACCESS_LD",), "Wren", "BUS")
    assert bus.description == "Reads on the bus. Left out:\n\n- Snoops.\n\n- Retries."
    assert catalogue.warnings == ["left out 1 event with neither a name nor a code"]


def test_lists_for_a_whole_architecture_have_no_device(read, data):
    shutil.copy(data / ARM_DATA, "common_armv8.json")
    for path in (Path("common_armv8.json"), f"{ARM64}/common-and-microarch.json", LISTING):
        assert {counter.device for counter in read(path).counters} == {None}


def test_standard_events_and_metrics_are_inherited_and_overridden(read):
    catalogue = read(f"{ARM64}/acme/kestrel/cache.json")
    event, metric = catalogue["L1D_CACHE_REFILL"], catalogue["unused_slots"]
    assert (event.code, event.device, event.category) == (3, "kestrel", "cache")
    assert event.description == "Data cache refill.\n\nPrefetches count too on this core."
    assert metric.formula == "100 * stall_slot / (5 * cpu_cycles)"
    assert (metric.unit, metric.multiplier, metric.category) == ("%", 1, "TopdownL1")
    assert not catalogue.warnings


def test_a_file_taken_from_its_tree_keeps_its_names_and_warns(read, data, write):
    text = (data / ARM64 / "acme/kestrel/cache.json").read_text()
    catalogue = read(write("a/b/c/kestrel/cache.json", text))
    assert catalogue["l1d_cache_refill"].code is None
    assert catalogue["unused_slots"].formula
    assert "no standard definition for 2 names" in catalogue.warnings[0]


def test_x86_events_keep_their_masks_beside_the_code(read):
    events = [each for each in read(X86).counters if not each.formula]
    assert [(each.profiler, each.name, each.code, each.encoding) for each in events] == [
        ("PMU", "DIVIDER.IDLE", 0x14, "umask=0x01,cmask=1,inv=1"),
        ("PMU", "OFFCORE.READS", 0xB7, "umask=0x01,offcore_rsp=0x10001"),
        ("PMU", "CLOCK.REFERENCE", None, "umask=0x03"),
        ("CBO", "TICKS", 1, None),
        ("iMC", "TICKS", 2, None),
    ]
    assert events[0].description == "Cycles with no divide.\n\nErrata: HRN001.\n\nDeprecated."


def test_a_metric_keeps_its_formula_threshold_and_group(read):
    catalogue = read(X86)
    metric = catalogue["divider_use"]
    assert metric.formula == r"1 - cpu@DIVIDER.IDLE\,cmask\=1@ / cycles"
    assert "`divider_use > 0.2 & cycles > 1e6`" in metric.description
    groups = [item.name for item in catalogue.items if isinstance(item, CategoryDefinition)]
    assert groups == [metric.category] == ["Flops"]


@pytest.mark.parametrize(
    ("scale", "multiplier", "unit"),
    [
        ("100percent of cycles", 100, "%"),
        ("1MPKI", 1, "MPKI"),
        ("1e3per_1k_instr", 1000, "per_1k_instr"),
        ("7.11E-06Bytes", 7.11e-6, "B"),
        ("9.765625e-4KB", 1, "B"),
        ("1MB/s", 1e6, "B/s"),
        ("1events", 1, "events"),
        ("", 1, ""),
    ],
)
def test_scale_units(read, write, scale, multiplier, unit):
    path = write("cpu/metrics.json", [{"MetricName": "m", "MetricExpr": "a", "ScaleUnit": scale}])
    assert (read(path)["m"].multiplier, read(path)["m"].unit) == (multiplier, unit)


@pytest.mark.parametrize(
    "entry",
    [
        {"EventName": "odd", "EventCode": "three"},
        {"EventName": "odd", "EventCode": ["0x3"]},
        {"MetricName": "odd", "MetricExpr": "a", "ScaleUnit": "0%"},
    ],
)
def test_a_bad_entry_is_named(read, write, entry):
    with pytest.raises(ReadError, match="'odd'"):
        read(write("cpu/other.json", [entry]))


def test_a_code_too_wide_to_store_stays_in_the_encoding(read, write):
    path = write("riscv/fw.json", [{"EventName": "FW", "ConfigCode": "0x8000000000000001"}])
    assert (read(path)["FW"].code, read(path)["FW"].encoding) == (None, "config=0x8000000000000001")


def test_a_listing_has_each_event_and_metric_once_and_nothing_else(read):
    catalogue = read(LISTING)
    switches, stalls, energy, share = catalogue.counters
    assert (switches.name, switches.aliases) == ("context-switches", ("cs",))
    assert (stalls.code, stalls.encoding) == (0xE, "umask=0x01,cmask=1")
    assert (energy.profiler, energy.multiplier, energy.unit) == ("power", None, None)
    assert (share.category, share.multiplier, share.unit) == ("Pipeline", 100, "%")
    assert catalogue.warnings == ["left out 1 tracepoint, which perf does not describe"]


def test_mali_counters_are_defined_for_each_gpu_with_its_constants(read):
    older, newer, rate = read(MALI).counters
    assert (older.device, newer.device, rate.device) == ("Mali-X10", "Mali X2", "Mali X2")
    assert older.description == "Beats read.\n\nA beat carries 16 bytes.\n\nSee MaliReadRate."
    assert "carries 32 bytes" in newer.description
    assert (older.aliases, older.better) == (("BUS_READ_BEATS", "RD_BEATS"), "lower")
    assert rate.formula == "MaliReadBeats * MaliBeatSize / MALI_CONFIG_TIME_SPAN"
    assert (rate.unit, rate.better) == ("B/s", "higher")


@pytest.mark.parametrize("device", ["mali-x2", "Immortalis-X2"])
def test_a_device_chooses_one_gpu_by_any_of_its_product_names(read, device):
    assert [(each.name, each.device) for each in read(MALI, device).counters] == [
        ("MaliReadBeats", device),
        ("MaliReadRate", device),
    ]


def test_an_unknown_gpu_is_refused_with_the_choices(read):
    with pytest.raises(ReadError, match="no counters for 'X3'; give one of Mali-X10, Mali X2"):
        read(MALI, "X3")


@pytest.mark.parametrize(
    "text",
    [
        "# of *slots* in `a` and __b__",
        "> 2 * n, <https://example.org> and [this](that)",
        r"&amp; \* ![x](y) L1D_CACHE_ a_*_b",
        "2024) was a year",
        "+ more",
        "---",
        "~~~",
        "[name]: target",
    ],
)
def test_descriptions_show_the_source_text_as_it_is(text):
    rendered = MarkdownIt("commonmark", {"html": False}).render(as_markdown(text))
    assert rendered == f"<p>{escape(text, quote=False)}</p>\n"


def test_control_characters_do_not_reach_a_description():
    assert as_markdown("\x1b[32mCycles\x1b[0m\0") == "Cycles"
