import json
from pathlib import Path

import jsonschema
import pytest

from benchbook.formats.benchbook_json import json_schema

SCHEMA = json.loads((Path(__file__).parents[2] / "docs/results.schema.json").read_text())


def test_the_published_schema_is_current():
    assert json_schema() == SCHEMA, "run `make schema`"


@pytest.mark.parametrize(
    ("figures", "value", "mean"),
    [
        ({"samples": [1, None, 2, 9], "median": 5}, 2, 4),
        ({"median": 5, "mean": 6, "value": 7}, 5, 6),
        ({"mean": 6, "value": 7}, 6, 6),
        ({"value": 0}, 0, None),
    ],
)
def test_the_value_is_the_best_figure_there_is(book, results, one, figures, value, mean):
    path = results({"a": figures})
    jsonschema.validate(json.loads(path.read_text()), SCHEMA)
    book.ingest(path)
    assert (one().value, one().mean) == (value, mean)


@pytest.mark.parametrize(
    "entry", [{"sampels": [1]}, {"value": "fast"}, {"value": 1, "counter": ""}]
)
def test_the_reader_and_the_schema_refuse_alike(book, results, entry):
    path = results({"a": entry})
    assert not jsonschema.Draft202012Validator(SCHEMA).is_valid(json.loads(path.read_text()))
    assert "runs[0].measurements[0]" in book.ingest(path).errors[0].cause


def test_a_missing_figure_is_a_warning_and_never_zero(book, results):
    [warning] = book.ingest(results({"a": {"value": None}, "b": 1})).problems
    assert "'a' has no value" in warning.cause
    assert [m.benchmark for m in book.measurements()] == ["b"]


def test_a_file_defines_its_counters(book, write):
    run = {"measurements": [{"benchmark": "a", "counter": "J", "value": 1}]}
    counters = [{"name": "J", "description": "Energy.", "better": "lower"}]
    content = {"benchbook": 1, "runs": [run], "counters": counters}
    jsonschema.validate(content, SCHEMA)
    book.ingest(write("r.json", content))
    assert [(c.description, c.better) for c in book.counters()] == [("Energy.", "lower")]


def test_a_later_version_asks_for_an_upgrade(book, write):
    assert book.ingest(write("r.json", {"benchbook": 2})).errors[0].remedy == "upgrade benchbook"
