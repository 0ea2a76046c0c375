"""Conversion of measurement ids, such as `SchedulerTimer/conv1/Kernel #3`, to measurements."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from msgspec import Struct
from msgspec.structs import replace

from benchbook import limits
from benchbook.readers import numbered
from benchbook.records import Benchmark, Counter, Measurement, Problem, Profiler, Scope, measure
from benchbook.units import Unit, parse_unit

LIBRARY = "Compute Library"

_CLASSES = {
    "Wall clock": "WallClockTimer",
    "Wall clock timestamps": "WallClockTimestamps",
    "PMU Counter": "PMUCounter",
    "Mali Counter": "MaliCounter",
}
_KERNEL_TIMERS = ("SchedulerTimer", "SchedulerTimestamps", "OpenCLTimer", "OpenCLTimestamps")
INSTRUMENTS = (*_CLASSES, *_KERNEL_TIMERS, "OpenCLMemoryUsage")

_ITERATION = re.compile(r"Iteration-(\d{1,9})\s++(.*)")
_TIMESTAMP = re.compile(r"(?>(.*?[Tt]imestamps/)(?:\[(\w+)\]|Now ))(.*)")
_NUMBERED = re.compile(r"(.*) #(\d{1,9})")
_WORK_SIZE = re.compile(r" ([GL]WS)(\[[\d,]*\])")
_CPU_KERNEL = re.compile(r"Cpu[A-Z]|(?:NE|CPP)[A-Z]\w*[a-z]|\w+Kernel\b")

Layers = Mapping[str, Mapping[str, str]]


class Entry(Struct, frozen=True):
    """The figures logged under one measurement id, in the log's unit."""

    id: str
    unit: str
    samples: Sequence[float] = ()
    stated: Mapping[str, float] = {}


def read_entries(
    benchmark: Benchmark, entries: Sequence[Entry], layers: Layers
) -> Iterator[Measurement | Problem]:
    entries = sorted(_as_durations(_merge_iterations(entries)), key=_launch_number)
    places = [_parse_id(entry.id, layers) for entry in entries]
    siblings = numbered((profiler, name, scope) for profiler, name, scope, _ in places)
    for entry, place, suffix in zip(entries, places, siblings, strict=True):
        profiler, name, scope, details = place
        if _is_placeholder(profiler, name, entry):
            cause = f"{name} reads 0, as it does when {profiler} cannot read it, and was left out"
            yield Problem(cause)
            continue
        if suffix:
            scope = (*scope[:-1], f"{scope[-1]}{suffix}") if scope else (suffix.strip(),)
        unit = _unit(profiler, name, entry.unit)
        yield from measure(
            benchmark,
            Counter(Profiler(LIBRARY, profiler), name, unit.base),
            unit,
            samples=entry.samples,
            stated=entry.stated,
            scope=scope,
            details=details,
        )


def is_per_iteration(id: str) -> bool:
    return not _ITERATION.match(id) and ("MemoryUsage/" not in id or id.endswith(" run"))


def _merge_iterations(entries: Sequence[Entry]) -> list[Entry]:
    """Merge the one-sample entries that `--print_iterations_figures` writes."""
    plain, split = [], []
    for entry in entries:
        if match := _ITERATION.fullmatch(entry.id):
            split.append((int(match[1]), match[2], entry))
        else:
            plain.append(entry)
    by_id: dict[str, list[Entry]] = defaultdict(list)
    for _, id, entry in sorted(split, key=lambda each: each[0]):
        by_id[id].append(entry)
    return plain + [
        Entry(id, group[-1].unit, [sample for each in group for sample in each.samples])
        for id, group in by_id.items()
    ]


def _as_durations(entries: Sequence[Entry]) -> Iterator[Entry]:
    """Yield the entries, with each pair of start and end timestamps replaced by its duration."""
    by_id = {entry.id: entry for entry in entries}
    for entry in entries:
        timestamp = _TIMESTAMP.fullmatch(entry.id)
        if not timestamp:
            yield entry
        elif timestamp[2] == "end" and (start := by_id.get(f"{timestamp[1]}[start]{timestamp[3]}")):
            # The mean is the only statistic that can be subtracted.
            both = "mean" in entry.stated and "mean" in start.stated
            yield replace(
                entry,
                id=timestamp[1] + timestamp[3],
                samples=[b - a for a, b in zip(start.samples, entry.samples, strict=False)],
                stated={"mean": entry.stated["mean"] - start.stated["mean"]} if both else {},
            )


def _launch_number(entry: Entry) -> int:
    match = _NUMBERED.fullmatch(entry.id)
    return int(match[2]) if match else -1


def _parse_id(id: str, layers: Layers) -> tuple[str, str, Scope, dict[str, str]]:
    """Parse an id into profiler, counter name, scope and details."""
    instrument, slash, name = id.partition("/")
    profiler = _CLASSES.get(instrument, instrument)
    match = _NUMBERED.fullmatch(name)
    if profiler in _KERNEL_TIMERS:
        name = match[1] if match else name
        scope = _layer_and_kernel(_WORK_SIZE.sub("", name), layers)
        layer = layers.get(scope[0], {}) if len(scope) > 1 else {}
        return profiler, "Kernel time", scope, {**layer, **dict(_WORK_SIZE.findall(name))}
    if profiler == "MaliCounter" and match:
        return profiler, match[1], (f"core {match[2]}",), {}
    return profiler, name if slash else id, (), {}


def _layer_and_kernel(path: str, layers: Layers) -> Scope:
    """Split `layer/kernel`, where both names can contain slashes.

    Without layer data, the kernel starts at the first part that looks like a kernel class.
    """
    parts = path.split("/", limits.NESTING)
    known = [split_at for split_at in range(1, len(parts)) if "/".join(parts[:split_at]) in layers]
    marked = (split_at for split_at, part in enumerate(parts) if _CPU_KERNEL.match(part))
    split_at = known[-1] if known else next(marked, len(parts) - 1)
    layer, kernel = "/".join(parts[:split_at]), "/".join(parts[split_at:])
    return (layer, kernel) if layer else (kernel,)


def _unit(profiler: str, name: str, spelling: str) -> Unit:
    if profiler == "OpenCLMemoryUsage" and "memory" in name.lower():
        return parse_unit(f"{spelling.strip()}B")
    return parse_unit(spelling)


def _is_placeholder(profiler: str, name: str, entry: Entry) -> bool:
    """True if a PMU counter or `GPU active` is all zeros, which means it could not be read."""
    figures = [*entry.samples, *(x for key, x in entry.stated.items() if key != "count")]
    return (profiler == "PMUCounter" or name == "GPU active") and not any(figures)
