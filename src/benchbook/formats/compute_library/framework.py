"""The header and tests that both log formats hold, and their conversion to a run."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from msgspec.structs import replace

from benchbook.formats.compute_library.instruments import Entry, Layers, read_entries
from benchbook.readers import as_text, numbered
from benchbook.records import Benchmark, Failure, Labels, Measurement, Problem, Run

_VERSION = re.compile(
    r"arm_compute_version=(?P<Version>\S+)(?: Build options: (?P<options>\{.*\}))?"
    r"(?: Git hash=(?:b')?(?P<hash>[0-9a-f]{40}))?"
)
# These arguments only locate an example's files, so they stay out of its name.
_PATH_ARGUMENTS = re.compile(r"data|image|labels|validation-path|.*-file")
_PRINTED = re.compile(r"^[ \t]*([A-Z][\w ?]*?) : +(\S.*)$", re.MULTILINE)


@dataclass
class Test:
    name: str
    entries: list[Entry] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    infos: list[str] = field(default_factory=list)
    layers: Layers = field(default_factory=dict)


def sample_count(header: Mapping[str, str]) -> int | None:
    """Return the number of measured iterations. From 17.12 the first of several is a warm-up."""
    iterations = header.get("Iterations", "")
    return max(int(iterations) - 1, 1) if re.fullmatch(r"\d{1,18}", iterations) else None


def printed_settings(text: str) -> dict[str, str]:
    """Parse the `Target : Neon` lines that a graph example prints."""
    return dict(_PRINTED.findall(text))


def read_tests(
    content: str, header: Mapping[str, str], tests: Sequence[Test]
) -> Iterator[Run | Problem]:
    # A single iteration includes one-off work such as reshaping weights.
    version = "cold" if header.get("Iterations") == "1" else None
    measurements: list[Measurement] = []
    failures = []
    for test, suffix in zip(tests, numbered(test.name for test in tests), strict=True):
        benchmark = _benchmark(test.name, suffix, header.get("CommandLine", ""))
        if test.errors:
            failures.append(Failure(benchmark, test.errors[0]))
        elif test.infos and not test.entries:
            failures.append(Failure(benchmark, test.infos[0], skipped=True))
        for item in read_entries(benchmark, test.entries, test.layers):
            if isinstance(item, Problem):
                yield item
            else:
                measurements.append(replace(item, version=version, failed=bool(test.errors)))
    yield Run(content, tuple(measurements), Labels(meta=_meta(header)), tuple(failures))


def _benchmark(name: str, suffix: str, command: str) -> Benchmark:
    if name.startswith("Examples/") and (arguments := _example_arguments(command)):
        name = f"{name}@{arguments}"
    family, _, rest = name.partition("@")
    pairs = (pair.partition("=") for pair in re.split(r"(?<!:):(?!:)", rest) if pair)
    return Benchmark(name + suffix, family, tuple((key, value) for key, _, value in pairs))


def _example_arguments(command: str) -> str:
    """Return an example's arguments as `key=value:...`. Only they tell a CPU run from a GPU run."""
    arguments = {}
    for group in re.findall(r"--example_args=(\S+)", command):
        for argument in group.strip("\"'").split(",--"):
            key, _, value = argument.removeprefix("--").partition("=")
            if key and not _PATH_ARGUMENTS.fullmatch(key):
                arguments[key] = value.upper() if key in ("target", "type", "layout") else value
    return ":".join(f"{key}={value or 'true'}" for key, value in sorted(arguments.items()))


def _meta(header: Mapping[str, str]) -> dict[str, str]:
    """Return the header as metadata. The Git hash is the library's, so not the run's commit."""
    meta: dict[str, object] = dict(header)
    if version := _VERSION.match(header.get("Version", "")):
        meta["Version"] = version["Version"]
        meta["Build options"] = version["options"]
        meta["Git hash"] = version["hash"]
    return as_text(meta)
