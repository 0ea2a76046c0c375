import doctest
import json
import math
import subprocess
import sys
from pathlib import Path

import pytest

import benchbook
from benchbook.counters import directory as module
from benchbook.counters.directory import CounterDirectory, RegistrationError
from benchbook.definitions import (
    CategoryDefinition,
    CounterDefinition,
    CounterSetDefinition,
    DeviceDefinition,
    ProfilerDefinition,
)

# Each result in this file is what Arm NN 23.08 answered.
CASES = Path(__file__).parent / "data" / "counter-registry-cases.json"
SCENARIOS = json.loads(CASES.read_text(encoding="utf-8"))
ARGUMENTS = (
    "uid category class interpolation multiplier name description units cores"
    " device_uid counter_set_uid"
)


def refused(why):
    return {"accepted": False, "why": why}


# Our answers to the steps marked QUIRK, and to the later steps that depend on them.
DIFFERENCES = {
    "numbers": {10: refused("duplicate uid")},
    "unchecked by the directory": {2: refused("duplicate uid"), 3: refused("unknown device")},
    "unchecked by the backend interface": {
        4: {"returns": 6, "uid": 6, "max_uid": 6},
        5: {"returns": 10, "uid": 7, "max_uid": 10},
        6: refused("duplicate uid"),
        7: {"global_uid": 8},
        8: {"backend_uid": 4},
    },
}


class Player:
    """Plays the steps of a scenario, and answers in the terms of the cases."""

    def __init__(self, level, strict):
        self.directory = CounterDirectory(strict=strict)
        self.backend = self.directory.backend("Runtime")
        self.level = level

    def play(self, step):
        before = self.directory.definitions(), dict(self.directory.counters)
        try:
            return {"accepted": True, **self.answer(step)}
        except benchbook.NotFoundError:
            return refused("unknown uid")
        except RegistrationError as error:
            why = error.rule
        assert (self.directory.definitions(), dict(self.directory.counters)) == before
        return refused(why)

    def answer(self, step):
        directory = self.directory
        match step:
            case {"op": "open", "backend": name}:
                self.backend = directory.backend(name)
            case {"op": "category", "name": name}:
                directory.register_category(name)
            case {"op": "device", "name": name, "cores": cores, "parent": parent}:
                return {"uid": directory.register_device(name, cores, parent)}
            case {"op": "counter_set", "name": name, "count": count, "parent": parent}:
                return {"uid": directory.register_counter_set(name, count, parent)}
            case {"op": "global_id", "backend": name, "backend_uid": uid}:
                return {"global_uid": directory.global_uid(name, uid)}
            case {"op": "backend_id", "global_uid": uid}:
                name, own = directory.backend_uid(uid)
                return {"backend": name, "backend_uid": own}
            case _:
                return self.counter(step)
        return {}

    def counter(self, step):
        last = self.backend.register_counter(
            *(step[field] for field in ARGUMENTS.split()),
            global_uid=step["uid"] if self.level == "directory" else None,
        )
        uids, count = self.directory.counters[last].uids, len(self.directory.counters)
        returned = {"returns": last} if self.level == "backend" else {}
        return {"uid": uids[0], "max_uid": uids[-1], "uids_in_directory": count, **returned}


@pytest.fixture
def directory():
    directory = CounterDirectory()
    directory.register_category("Memory")
    return directory


@pytest.fixture
def register(directory):
    def register(**fields):
        usual = {"name": "Reads", "description": "Bursts read.", "category": "Memory"}
        return directory.backend("Npu").register_counter(**usual | fields)

    return register


@pytest.mark.parametrize("scenario", SCENARIOS, ids=lambda each: each["scenario"])
def test_a_strict_directory_answers_as_arm_nn_does_but_for_its_quirks(scenario):
    player = Player(scenario["level"], strict=True)
    differences = DIFFERENCES.get(scenario["scenario"], {})
    for number, step in enumerate(scenario["steps"]):
        assert number in differences or not step.get("remark", "").startswith("QUIRK")
        ours = differences.get(number, {})
        assert player.play(step) == (ours if "why" in ours else step["result"] | ours), step


@pytest.mark.parametrize("scenario", SCENARIOS, ids=lambda each: each["scenario"])
def test_otherwise_only_unicode_and_units_are_treated_differently(scenario):
    strict, lenient = (Player(scenario["level"], strict) for strict in (True, False))
    for step in scenario["steps"]:
        answer = strict.play(step)
        if answer != refused("units") and json.dumps(step, ensure_ascii=False).isascii():
            assert lenient.play(step) == answer, step


@pytest.mark.parametrize("units", ["%", "B/s", "µs", "cache lines"])
def test_unicode_and_any_units_are_accepted(directory, register, units):
    directory.register_category("Mémoire")
    uid = register(name="Durée", description="≥ 10 µs", category="Mémoire", units=units)
    assert directory.counters[uid].definition.unit == units


def test_definitions_hold_each_thing_once(directory, register):
    directory.register_device("npu", cores=2, description="Two engines.")
    slots = directory.register_counter_set("slots", count=4)
    register(
        class_=1,
        interpolation="step",
        multiplier=16,
        units="B",
        device="npu",
        counter_set=slots,
        better="lower",
    )
    assert directory.definitions() == [
        CategoryDefinition(name="Memory"),
        DeviceDefinition(name="npu", cores=2, description="Two engines."),
        CounterSetDefinition(name="slots", count=4),
        ProfilerDefinition(name="Npu"),
        CounterDefinition(
            name="Reads",
            profiler="Npu",
            description="Bursts read.",
            unit="B",
            better="lower",
            class_="absolute",
            interpolation="step",
            multiplier=16.0,
            category="Memory",
            device="npu",
            counter_set="slots",
        ),
    ]


def test_uids_default_to_the_next_free_ones(directory, register):
    register(uid=10, cores=2)
    directory.backend("Gpu").register_counter(0, "Memory", 0, 0, 1, "Tiles", "Tiles drawn.")
    register(name="Writes")
    assert directory.backend("Npu").global_uids == {10: 5, 11: 6, 12: 8}


def test_a_name_that_returns_in_another_category_stays_a_counter_of_its_own(directory, register):
    directory.register_category("Flash")
    register()
    register(category="Flash")
    assert [each.name for each in directory.definitions()[-2:]] == ["Reads", "Flash/Reads"]


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"multiplier": math.nan}, "its multiplier must be a finite number other than 0, not nan"),
        ({"multiplier": "2"}, "its multiplier must be a finite number other than 0, not '2'"),
        ({"class_": "gauge"}, "its class must be 'delta' (0) or 'absolute' (1), not 'gauge'"),
        ({"better": "up"}, "its direction must be 'lower', 'higher' or 'unknown', not 'up'"),
        ({"cores": -1}, "its cores must be a whole number from 0 to 65535, not -1"),
        ({"uid": 1.5}, "its uid must be a whole number from 0 to 65535, not 1.5"),
        ({"device": "gpu"}, "the device 'gpu' must be registered first"),
        ({"description": None}, "its description must be a non-empty string, not None"),
        ({"units": "\udc80"}, r"its units must be valid Unicode, and '\udc80' is not"),
    ],
)
def test_a_refusal_names_the_entry_and_the_rule(register, fields, cause):
    with pytest.raises(benchbook.Error) as caught:
        register(**fields)
    assert str(caught.value) == f"cannot register the counter 'Reads' of 'Npu': {cause}"
    assert register() == 5


def test_the_example_in_the_docstring():
    assert doctest.testmod(module) == (0, 5)


def test_it_does_not_load_the_database_layer():
    code = f"import sys, {module.__name__}; sys.exit('sqlalchemy' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_book_scales_and_describes_results_by_the_directory(
    book, results, one, directory, register
):
    register(units="B", multiplier=64)
    book.define(directory)
    reads = {"profiler": "Npu", "counter": "Reads", "unit": "", "samples": [3]}
    book.ingest(results({"conv": reads}))
    assert (one("conv").value, one("conv").unit) == (192, "B")
    [counter] = book.counters()
    assert (counter.description, counter.category) == ("Bursts read.", "Memory")
