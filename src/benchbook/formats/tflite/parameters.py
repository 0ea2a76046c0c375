"""The echoed parameters, which name the model and say how it was run."""

import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import PureWindowsPath

from benchbook.records import Benchmark

PARAMETER = re.compile(r"(?P<label>[#A-Z][^:\[\]]*+): \[(?P<value>.*)\]")

_SWITCHES = ("coreml", "fp16", "gpu", "hexagon", "nnapi", "xnnpack")
_CHOICES = {
    "gpu backend": "backend",
    "input shapes": "shapes",
    "nnapi accelerator name": "accelerator",
    "signature to run": "signature",
}


def echoed_in(lines: Iterable[str]) -> dict[str, str]:
    matches = filter(None, map(PARAMETER.fullmatch, lines))
    return {found["label"].strip().lower(): found["value"] for found in matches}


def benchmark_of(echoed: Mapping[str, str]) -> Benchmark:
    """Return the benchmark: the model and its non-default settings, `mobilenet/threads:4/gpu:1`."""
    model = echoed.get("benchmark name") or _stem(echoed.get("graph", ""))
    if not model:
        return Benchmark("", "")
    parameters = tuple(sorted(_settings(echoed)))
    name = "/".join([model, *(f"{key}:{value}" for key, value in parameters)])
    return Benchmark(name, model, parameters)


def _settings(echoed: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    threads = echoed.get("num threads") or echoed.get("#threads used for cpu inference")
    if threads not in (None, "", "-1", "1"):
        yield "threads", str(threads)
    if delegate := _stem(echoed.get("external delegate path", "")):
        yield "delegate", delegate
        if options := echoed.get("external delegate options"):
            yield "options", options
    for label, key in _CHOICES.items():
        if value := echoed.get(label):
            yield key, value
    for label, value in echoed.items():
        verb, _, feature = label.partition(" ")
        if verb in ("use", "allow") and value == "1" and feature in _SWITCHES:
            yield feature, value
    # XNNPACK is now on by default. Old builds echo every flag, set or not.
    if echoed.get("use xnnpack") == "0" and echoed.get("log parameter values verbosely") == "0":
        yield "xnnpack", "0"


def _stem(path: str) -> str:
    # PureWindowsPath accepts both kinds of slash.
    return PureWindowsPath(path).stem
