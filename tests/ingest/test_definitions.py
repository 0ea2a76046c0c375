import tomllib

import pytest

import benchbook

BEATS = '[counters.beats]\ndescription = "Bus beats."\nmultiplier = 8\nunit = "B"\nbetter = "lower"'


@pytest.mark.parametrize("step", [1, -1], ids=["before", "after"])
def test_a_definition_works_before_or_after_the_results(book, write, counts, step):
    book.ingest([write("c.toml", BEATS), counts({"beats": [1, 2, 3]})][::step])
    [counter], [row] = book.counters(), book.measurements()
    assert (counter.description, counter.better) == ("Bus beats.", "lower")
    assert (row.value, row.samples, row.unit) == (16, (8, 16, 24), "B")


def test_a_new_multiplier_reports_the_values_it_affects(book, write, counts):
    book.ingest(write("c.toml", BEATS), counts({"beats": 1, "other": 1}), counts({"beats": 2}))
    [warning] = book.ingest(write("c.toml", BEATS.replace("8", "16"))).problems
    assert warning.cause == "'beats' goes from x8 B to x16 B, which affects 2 stored values"
    assert book.history("b", "beats").values == [16, 32]
    assert book.ingest("c.toml").definitions == 0


def test_an_entry_removed_from_its_file_is_gone(book, write, counts):
    book.ingest(write("c.toml", BEATS), counts({"beats": 1}))
    book.ingest(write("c.toml", '[benchmarks.b]\ndescription = "B."'))
    assert book.history("b").values == [1]


def test_a_unit_scales_a_bare_count_and_leaves_a_stated_unit_right(book, write, counts, results):
    book.ingest(counts({"wait": 5}), results({"a": 2}))
    book.ingest(write("c.toml", '[counters.wait]\nunit = "ms"\n[counters.time]\nunit = "ms"'))
    assert [(m.value, m.unit) for m in book.measurements()] == [(0.005, "s"), (2, "s")]


def test_the_class_decides_whether_interval_readings_add(book, write, results, one):
    book.ingest(results({"a": {"samples": [1, 2, 6], "intervals": True}}))
    assert one().value == 9
    book.ingest(write("c.toml", '[counters.time]\nclass = "absolute"'))
    assert one().value == 2


def test_the_user_overrides_a_built_in_field_and_keeps_the_rest(book, write, ingest):
    ingest("google-benchmark/v1.9.5-mixed.json")
    book.ingest(write("c.toml", '[profilers.State.counters.real_time]\ndescription = "Ours."'))
    [counter] = book.counters(counter="real_time")
    assert (counter.description, counter.better, counter.main) == ("Ours.", "lower", True)
    assert [each.library for each in book.profilers()] == ["Google Benchmark"]


def test_benchmarks_are_described_by_name_family_or_glob(book, write, results):
    entries = {"gemm/8": "Name.", "gemm": "Family.", "*": "Any."}
    text = "".join(f'[benchmarks."{k}"]\ndescription = "{v}"\n' for k, v in entries.items())
    book.ingest(write("c.toml", text), results({"gemm/8": 1, "gemm/9": 1, "sum": 1}))
    assert [each.description for each in book.benchmarks()] == list(entries.values())


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ("[counters.x]\nmultiplier = 0", "[counters.x]: a multiplier must be finite and not zero"),
        (
            '[counters."a b"]\nbetter = "up"',
            "[counters.\"a b\"]: Invalid enum value 'up' at `better`; use one of lower",
        ),
        ('[counters.x]\ndescripton = ""', "unknown field `descripton`; use description"),
        ("[profilers.P.counters.x]\ncode = -1", "[profilers.P.counters.x]: Expected `int` >= 0"),
        ('[[devices]]\nname = "x"', "begin each entry with [devices.NAME]"),
        ("[counters.x]\nunit = B", "broken TOML"),
        ('[counters.x]\nformula = "y + 1"\n[counters.y]\nformula = "2 * X"', "depends on itself"),
    ],
)
def test_a_bad_definition_names_file_entry_and_rule_and_changes_nothing(
    book, write, entry, message
):
    [error] = book.ingest(write("c.toml", f"{BEATS}\n{entry}")).errors
    assert str(error).startswith("c.toml")
    assert message in str(error)
    assert book.counters() == []


def test_a_cycle_across_files_is_refused(book, write):
    book.ingest(write("a.toml", '[counters.a]\nformula = "b"'))
    [error] = book.ingest(write("b.toml", '[counters.b]\nformula = "a"')).errors
    assert error.cause.endswith(("a -> b -> a", "b -> a -> b"))


def test_stubs_filled_in_document_every_counter(cli, book, counts, write):
    book.ingest(counts({'odd "name".x': 1, "größe": 2}))
    text = cli("stubs").stdout
    assert tomllib.loads(text)["profilers"]["custom"]["counters"].keys() == {
        'odd "name".x',
        "größe",
    }
    book.ingest(write("c.toml", text.replace('description = ""', 'description = "Known."')))
    assert [each.description for each in book.counters()] == ["Known."] * 2
    assert cli("stubs").stdout == ""


def test_a_directory_defines_its_backends_counters(book, results):
    directory = benchbook.CounterDirectory()
    directory.register_category("Bus")
    directory.register_device("npu", cores=2)
    directory.backend("EthosN").register_counter(
        0, "Bus", name="reads", description="Bus reads.", multiplier=64, units="B", device="npu"
    )
    book.ingest(results({"a": {"profiler": "EthosN", "counter": "reads", "unit": "", "value": 2}}))
    assert "1 stored value" in book.define(directory)[0].cause
    [counter] = book.counters()
    assert (counter.category, counter.device, counter.unit) == ("Bus", "npu", "B")
    assert book.history("a").values == [128]


def test_emptying_a_file_withdraws_its_definitions_and_says_so(book, write, counts):
    book.ingest(write("c.toml", BEATS), counts({"beats": 1}))
    report = book.ingest(write("c.toml", "# Nothing for now.\n"))
    assert "no longer defines 'beats'" in report.problems[0].cause
    assert book.history("b").values == [1]


def test_between_two_files_the_order_of_edits_decides_nothing(book, write, counts):
    book.ingest(
        write("b.toml", BEATS.replace("8", "2")), write("a.toml", BEATS), counts({"beats": 1})
    )
    assert book.history("b").values == [2]


def test_a_directorys_defaults_do_not_override_a_file(book, write, counts):
    directory = benchbook.CounterDirectory()
    directory.register_category("Bus")
    directory.backend("custom").register_counter(category="Bus", name="beats", description="Beats.")
    book.define(directory)
    book.ingest(write("c.toml", BEATS), counts({"beats": 1}))
    assert book.history("b").values == [8]
