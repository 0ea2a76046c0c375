"""Real processes, whose memory and CPU time the system caps far below what a blow-up needs."""

import gzip
import json
import os
import subprocess
import sys

import pytest

from benchbook import limits

resource = pytest.importorskip("resource")

DEEP = 100_000
LONG = 200_000
ENTITIES = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(12))
CATCH2 = '<Catch2TestRun><TestCase name="{}">{}<BenchmarkResults /></TestCase></Catch2TestRun>'
DEFINED = "[counters.a]\n"


def own_format(**fields):
    entry = {"benchmark": "b", "value": 1} | fields
    return json.dumps({"benchbook": 1, "runs": [{"measurements": [entry]}]})


def capped(*arguments):
    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))
        resource.setrlimit(resource.RLIMIT_CPU, (20, 20))

    # NumPy's BLAS reserves memory for each core.
    env = os.environ | {"OPENBLAS_NUM_THREADS": "1", "COLUMNS": "1000"}
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, preexec_fn=cap, env=env, capture_output=True, text=True)


def beyond_the_limits():
    """Each file, with words of what must be said about it."""
    deep = "nested too deeply"
    yield "bomb.json.gz", gzip.compress(b" " * 2**22) * 2**12, "more than 200 times its size"
    yield "line.log", "a\n" + "x" * (limits.LINE_CHARACTERS + 1), ":2: error: this line is longer"
    yield "name.json", own_format(benchmark="x" * LONG), "is longer than 65,536 characters"
    yield "scope.json", own_format(scope=["x" * LONG]), "is longer than 65,536 characters"
    yield "scopes.json", own_format(scope=["x"] * (limits.NESTING + 1)), deep
    indents = ("    " * depth for depth in range(1, limits.NESTING + 2))
    yield "trace.log", "".join(f"{each}A::configure(\n{each})\n" for each in indents), deep
    yield "deep.json", '{"benchbook": 1, "runs": ' + "[" * DEEP, deep
    yield "alien.json", "[" * DEEP, deep
    yield "digits.json", '{"benchbook": 1, "runs": ' + "9" * LONG, "too many digits"
    yield "deep.toml", f"{DEFINED}aliases = " + "[" * DEEP, deep
    yield "dotted.toml", DEFINED + "a." * DEEP + "b = 1", deep
    yield "deep.xml", CATCH2.format("a", "<Section>" * DEEP + "</Section>" * DEEP), deep
    laughs = f'<!DOCTYPE a [<!ENTITY e0 "ha">{ENTITIES}]>' + CATCH2.format("&e12;", "")
    yield "laughs.xml", laughs, "undefined entity"
    wide = "command,mean,stddev,median,user,system" + ",a" * limits.TABLE_COLUMNS
    yield "wide.csv", wide, "more than 2,000 columns"
    for name, formula, words in [
        ("long", "1" * DEEP + "x", "longer than 20,000 characters"),
        ("brackets", "(" * 9000 + "b" + ")" * 9000, deep),
        ("sum", "b+" * 9000 + "b", "more than 200 operations deep"),
    ]:
        yield f"{name}.toml", f'[counters.{name}]\nformula = "{formula}"', words


def test_past_a_limit_a_file_is_refused_and_the_others_are_stored(book, write):
    expected = {write(name, content): words for name, content, words in beyond_the_limits()}
    with write("huge.json", "").open("r+b") as sparse:
        sparse.truncate(limits.FILE_BYTES + 1)
    expected["huge.json"] = "more than 2 GiB"
    template = "x" * limits.NAME_CHARACTERS
    sound = write("sound.json", own_format(benchmark=template, scope=["x"] * limits.NESTING))

    done = capped("-m", "benchbook", "ingest", *expected, sound, "--date", "2025-01-01")

    assert done.returncode > 0
    assert "Traceback" not in done.stderr
    for path, words in expected.items():
        assert any(x.startswith(f"{path}:") and words in x for x in done.stderr.splitlines()), path
    assert [row.benchmark for row in book.measurements()] == [template]


READ_ALL = """
import pathlib
from benchbook import ReadError, formats
from benchbook.readers import File
for path in sorted(pathlib.Path("inputs").iterdir()):
    print(path.name, flush=True)
    file = File.load(path)
    try:
        format = formats.format_named(path.suffix[1:])
        format.recognises(file)
        format.read(file)
    except ReadError:
        pass
"""


def repetitive():
    """Inputs over which a reader could well take quadratic time."""
    blanks, many = " " * LONG, range(LONG // 10)
    log = '{"Iterations" : "2",\n"tests" : {"t" : {"measurements" : {%s}}}}'
    one = '"%s" : {"raw" : [1, 2, 3, 4, 5, 6, 7, 8], "unit" : "us"}'
    yield "acl-json", log % ",".join(one % f"Iteration-{n} Wall clock/t" for n in many)
    yield "acl-json", log % (one % f"SchedulerTimer/{'a/' * LONG}")
    yield "acl-json", log % (one % f"Iteration-1{blanks}a\\n")
    yield "acl-json", log % (one % ("Timestamps/Now " * (LONG // 5) + "\\n"))
    yield "acl-json", "{" + '"a" : "b' * (LONG // 4) + '"tests" : {'
    yield "acl-json", '{"a": 1}' * (LONG // 8) + '"tests" : {'
    yield "cargo-bench", "time: [" * LONG + "%"
    yield "definitions", DEFINED + f'formula = "{"1" * 19_000}x"'
    yield "doxygen", "<doxygen >" + "<compounddef " + 'kind="class" ' * (LONG // 4)
    yield "gab-custom", json.dumps([{"name": "a", "value": 1, "unit": f"a{blanks}b"}])
    yield "go-bench", "".join(f"key{n}: value\n" for n in range(LONG // 4))
    yield "table", f"date,benchmark,cycles\n2025{blanks}x,a,1\n"
    yield "table", "benchmark,cycles\na" + "\u0301\u0316" * (LONG // 2) + ",1\n"


def test_below_the_limits_no_input_blows_up(write):
    for number, (format, text) in enumerate(repetitive()):
        write(f"inputs/{number:02}.{format}", text)
    done = capped("-c", READ_ALL)
    assert done.returncode == 0, f"in {done.stdout.split()[-1]}: {done.stderr}"
