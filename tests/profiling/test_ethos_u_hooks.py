import shutil
import subprocess
from pathlib import Path

import pytest

from benchbook.profiling import ETHOS_U_HOOKS

STRICT = ["-std=c++11", "-Wall", "-Wextra", "-Wconversion", "-Werror", "-fno-exceptions"]
NAMES = [
    '-DETHOSU_PROFILER_MODEL="kws"',
    '-DETHOSU_PROFILER_EVENTS="NPU_ACTIVE","WD_ACTIVE","MAC_ACTIVE","NO_EVENT"',
]


@pytest.mark.skipif(not shutil.which("g++"), reason="needs g++")
def test_the_hooks_print_what_ingest_reads(book):
    sources = [Path(__file__).with_name("firmware.cpp"), *ETHOS_U_HOOKS.glob("*.cpp")]
    subprocess.run(["g++", *STRICT, *NAMES, "-I", ETHOS_U_HOOKS, *sources, "-o", "fw"], check=True)
    log = subprocess.run(["./fw"], capture_output=True, check=True).stdout
    assert book.ingest(log, date="2025-04-03").problems == []
    rows = [row for row in book.measurements() if not row.derived]
    assert {(row.benchmark, row.counter): row.samples for row in rows} == {
        ("kws", "NPU TOTAL"): (10_000_000_001, 9_000_000_000),
        ("kws", "NPU delegations"): (2, 1),
        ("kws", "NPU_ACTIVE"): (8_000_000_000, 100),
        ("kws", "WD_ACTIVE"): (0, 0),
        ("kws", "MAC_ACTIVE"): (14, 7),
        ("asr", "NPU delegations"): (1,),
        ("asr", "NPU_IDLE"): (42,),
        ("asr", "WD_ACTIVE"): (0,),
        ("asr", "MAC_ACTIVE"): (7,),
    }
