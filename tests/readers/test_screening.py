import json
import re
from pathlib import Path

import pytest

ADDRESS = "ann.example@example.com"
SIGNED = (
    f"Tune it, as {ADDRESS} asks\n\nSigned-off-by: A <{ADDRESS}>\nCo-authored-by: B <{ADDRESS}>"
)
PERSON = {"name": "A", "email": ADDRESS}
CONTACT = {"author": f"A <{ADDRESS}>"}
FIGURE = {"name": "a", "value": 1, "unit": "s", "extra": SIGNED}
COMMIT = {"id": "abc1234", "message": SIGNED, "author": PERSON, "committer": PERSON}
ENTRY = {"commit": COMMIT, "date": 1e12, "tool": "customSmallerIsBetter", "benches": [FIGURE]}
WITH_ADDRESSES = {
    "gab-history": {"lastUpdate": 1, "entries": {"CI": [ENTRY]}},
    "gab-custom": [FIGURE],
    "pytest-benchmark": {
        "machine_info": {"node": "m", "release": ADDRESS},
        "commit_info": {"id": "abc1234"} | CONTACT,
        "benchmarks": [{"fullname": "a", "stats": {"mean": 1}, "extra_info": CONTACT}],
    },
    "asv": {"commit_hash": "abc1234", "params": CONTACT, "results": {"time_a": 1}},
    "lnt": {
        "machine": {"name": "m"} | CONTACT,
        "run": {"by": ADDRESS, ADDRESS: "yes"},
        "tests": [{"name": "a", "score": 1} | CONTACT],
    },
    "bencher-bmf": {"a": {"latency": {"value": 1}, "size": {"value": 1} | CONTACT}},
    "pyperf": {
        "version": "1.0",
        "metadata": {"name": "a", "description": f"By {ADDRESS}", "python_compiler": ADDRESS},
        "benchmarks": [{"runs": [{"values": [1]}]}],
    },
    "google-benchmark": {
        "context": CONTACT,
        "benchmarks": [{"name": "a", "real_time": 1, "label": ADDRESS}],
    },
    "benchbook": {
        "benchbook": 1,
        "runs": [
            {
                "meta": {"by": "1+dependabot[bot]@users.example.com"},
                "failed": {"b": f"ask {ADDRESS}"},
                "measurements": [{"benchmark": "a", "value": 1, "details": CONTACT}],
            }
        ],
    },
    "table": f"benchmark,cycles,notes,build\na,1,by {ADDRESS},{ADDRESS}\n",
    "go-bench": f"author: {ADDRESS}\nBenchmarkA 1 2 ns/op\n",
    "doxygen": f"""<doxygen version="1"><compounddef kind="class"><compoundname>A</compoundname>
        <briefdescription><para><ulink url="mailto:{ADDRESS}">{ADDRESS}</ulink></para>
        </briefdescription><sectiondef><memberdef kind="function"><name>f</name>
        <briefdescription><para>By {ADDRESS}</para></briefdescription></memberdef></sectiondef>
        <includes refid="a_8h"/><location file="a.h"/></compounddef></doxygen>""",
}
LISTING = f"""<doxygen version="1"><compounddef kind="file"><location file="a.h"/><programlisting>
    <codeline>// Copyright {ADDRESS}</codeline></programlisting></compounddef></doxygen>"""


def test_no_address_reaches_the_book_or_the_site(book, write):
    write("a_8h.xml", LISTING)
    for format, content in WITH_ADDRESSES.items():
        report = book.ingest(write(format, content), format=format, suite=format)
        assert not report.errors
        assert report.runs or report.definitions
    book.build("out")

    site = "".join(path.read_text(errors="replace") for path in Path("out").rglob("*.*"))
    rows = repr([*book.runs(), *book.measurements(), *book.profilers()])
    assert "Tune it, as (address) asks" in rows
    assert "Copyright (address)" in rows
    assert "(address)" in site
    assert not re.search(r"ann\.example|dependabot|@(users\.)?example\.com", site + rows)


def test_a_name_keeps_an_address_that_is_its_data(book, results, one):
    book.ingest(results({"test_parse[a@example.com]": 1}))
    assert one().benchmark == "test_parse[a@example.com]"


@pytest.mark.parametrize(
    ("text", "place", "kept"),
    [
        ("BenchmarkA 1 2 ns/op NaN hits/op\n", "'hits/op' of 'BenchmarkA'", (2e-9,)),
        ("BenchmarkA 1 2 ns/op\nBenchmarkA 1 +Inf ns/op\n", "'ns/op' of 'BenchmarkA'", (2e-9,)),
        (
            '{"context": {}, "benchmarks": [{"name": "a", "real_time": 2, "x": NaN, "y": NaN}]}',
            "'x' of 'a' and 1 other",
            (2e-9,),
        ),
    ],
)
def test_a_figure_that_is_not_finite_is_a_warning(book, one, text, place, kept):
    [problem] = book.ingest(text.encode(), date="2025-01-01").problems
    assert problem.cause == f"figures that are NaN or infinite were left out, in {place}"
    assert one().samples == kept


def test_half_a_surrogate_pair_in_a_message_loses_no_run(book):
    entry = ENTRY | {"commit": {"id": "abc1234", "message": "Faster \ud83d"}}
    [run] = book.ingest(json.dumps({"lastUpdate": 1, "entries": {"CI": [entry]}}).encode()).runs
    assert run.meta["message"] == "Faster ?"


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        (f"by {ADDRESS}: slow", "by (address): slow"),
        ("https://me:token@example.com:8443/a", "https://me:(address):8443/a"),
        ("git@github.com:me/project.git", None),
        ("ssh://git@github.com/me/project", None),
        ("deploy@build.example.com:/srv/results", None),
        ("logo@2x.png", None),
    ],
)
def test_only_addresses_are_masked_however_json_spells_them(book, results, text, shown):
    path = results({"a": 1}, meta={"key": text})
    path.write_text(path.read_text().replace("@", "\\u0040"))
    assert book.ingest(path).runs[0].meta == {"key": shown or text}
