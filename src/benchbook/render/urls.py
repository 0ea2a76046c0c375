"""Page addresses. Each hangs on identity alone, so it is the same in every book and release."""

import hashlib
import json
import re
import unicodedata
from functools import lru_cache
from urllib.parse import urlencode

from benchbook.records import WITHIN, Benchmark, Scope
from benchbook.render.reference import group_key
from benchbook.results import CounterRow, Move, ProfilerRow, RunRow


@lru_cache(maxsize=65536)
def _name(readable: str, *identity: str) -> str:
    """Readable, safe on every file system, and distinct however alike two names are."""
    plain = unicodedata.normalize("NFKD", readable).encode("ascii", "ignore").decode().lower()
    slug = re.sub(r"[^a-z0-9]+", "-", plain)[:60].strip("-")
    digest = hashlib.sha256(json.dumps(identity).encode()).hexdigest()[:10]
    return f"{slug}-{digest}" if slug else digest


def profiler(row: ProfilerRow) -> str:
    return f"profilers/{_name(f'{row.library} {row.name}', row.library, row.name)}.html"


def counter(row: CounterRow) -> str:
    return counter_by_key(*row.key)


def counter_by_key(library: str, profiler: str, name: str, dimension: str) -> str:
    return f"counters/{_name(name, library, profiler, name, dimension)}.html"


def listing(row: ProfilerRow) -> str:
    return profiler(row).replace(".html", "-source.html")


def group(kind: str, name: str) -> str:
    key = group_key(kind, name)
    return f"counters/{_name(' '.join(key), *key)}.html"


def family(member: Benchmark) -> str:
    return f"benchmarks/{_name(member.family, member.suite, member.family)}.html"


def anchor(member: Benchmark) -> str:
    return _name("b", member.name)


def benchmark(member: Benchmark) -> str:
    return f"{family(member)}#{anchor(member)}"


def history(move: Move) -> str:
    """A benchmark's page, with its chart turned to one series."""
    member = Benchmark(move.benchmark, move.family, suite=move.suite)
    return f"{family(member)}?{_view(move.counter_key, move.machine, move.scope)}#{anchor(member)}"


@lru_cache(maxsize=4096)
def _view(counter: tuple[str, str, str, str], machine: str, scope: Scope) -> str:
    view = {"counter": token(counter_by_key(*counter)), "machine": machine}
    return urlencode(view | {"scope": WITHIN.join(scope)} if scope else view)


def token(address: str) -> str:
    """The part of an address that tells it from the others in its folder."""
    return address.rpartition("/")[2].removesuffix(".html")


def script(address: str, part: int = 0) -> str:
    """The data that goes with a page."""
    return f"data/{address.removesuffix('.html')}{f'-{part}' if part else ''}.js"


def badge(member: Benchmark) -> str:
    return f"badges/{token(family(member))}.svg"


def source(digest: str) -> str:
    return f"sources/{digest[:16]}.html"


def run(row: RunRow) -> str:
    return f"runs/{row.identity[:16]}.html"


def machine(name: str) -> str:
    return f"machines/{_name(name, name)}.html"
