import json
import math
import random

import pytest

from benchbook.reading import documents
from benchbook.reading.sorted_json import sorted_json


def test_sorted_json_is_the_standard_librarys_since_identities_hang_on_it():
    rng = random.Random(1)
    values = [rng.uniform(-10, 10) * 10.0 ** rng.randint(-25, 25) for _ in range(3000)]
    values += [10.0**power for power in range(-20, 25)]
    values += [0.0, -0.0, 2**70, True, None, math.nan, -math.inf, [], {}, "3e5", "\ud800"]
    values += map(chr, range(300))
    for value in values:
        fields = {"b": [value, 1], "B": {"z": 1.5, "a": value}, "a b": value}
        assert sorted_json(fields) == json.dumps(fields, sort_keys=True)


@pytest.mark.parametrize(
    "text",
    [
        '{"a": [0.1, 1e-7, 3], "a": 12345678901234567890123}\n\n',
        '{"a": Infinity, "b": 1e999}',
        '{"a": "tab\there"}',
        '{"a": 1}\n{"b": 2}',
    ],
)
def test_a_document_reads_the_same_alone_and_in_a_log(text):
    assert list(documents(text)) == list(documents(f"log {text}"))
