"""The counter directory as `PrintCounterDirectory` prints it, in tables."""

import re
from collections.abc import Iterator

from benchbook.definitions import CounterSetDefinition, DeviceDefinition
from benchbook.formats.armnn.directory import Directory, Entry
from benchbook.readers import File, Item, incomplete_row
from benchbook.records import Problem

_TITLE = re.compile(r"DEVICES|COUNTER SETS|CATEGORY|EVENTS IN CATEGORY: *(?P<category>\w+)")
_HEADER = re.compile(r"(?:Device name|Counter set name|Counter Name) *\| *(?:UID|Description) *\|")


def recognises(file: File) -> bool:
    return file.has(r"EVENTS IN CATEGORY: *\w", r"Counter Name *\| *Description *\| *Units")


def read(file: File) -> Iterator[Item]:
    directory = Directory()
    title = None
    for number, line in enumerate(map(str.strip, file.text.split("\n")), 1):
        if found := _TITLE.fullmatch(line):
            title = found
        elif "UID's" in line:
            title = None
            cause = "printed readings were left out, since their uids may not match the directory's"
            yield Problem(cause, "ingest the binary capture")
        elif title and "|" in line and not _HEADER.match(line):
            try:
                _add_row(directory, title, line)
            except ValueError:
                yield incomplete_row(number)
    for entry in directory.entries.values():
        if entry.multiplier is None:
            cause = f"the multiplier of {entry.name!r} is too small to print, and was left out"
            yield Problem(cause, "ingest the binary capture")
    yield from directory.definitions()


def _add_row(directory: Directory, title: re.Match[str], line: str) -> None:
    if title["category"]:
        # A counter's row is repeated for each of its cores.
        entry = _entry(title["category"], line)
        directory.entries[entry.uids.start] = entry
    elif title[0] == "DEVICES":
        name, uid, cores = _parse_named(line)
        directory.devices[uid] = DeviceDefinition(name=name, cores=cores)
    elif title[0] == "COUNTER SETS":
        name, uid, count = _parse_named(line)
        directory.counter_sets[uid] = CounterSetDefinition(name=name, count=count)


def _parse_named(line: str) -> tuple[str, int, int]:
    """Parse a device or counter set row into name, uid and size."""
    name, uid, size = map(str.strip, line.rsplit("|", 2))
    if not name:
        raise ValueError(line)
    return name, _u16(uid), _u16(size)


def _entry(category: str, line: str) -> Entry:
    # Nothing is escaped, so any extra `|` is treated as part of the description.
    name, rest = map(str.strip, line.split("|", 1))
    description, units, *numbers, multiplier, counter_set, device = rest.rsplit("|", 8)
    first, last, class_, interpolation = map(_u16, numbers)
    return Entry(
        category=category,
        name=name,
        description=description.strip(),
        units=units.strip(),
        uids=range(first, last + 1),
        class_=class_,
        interpolation=interpolation,
        multiplier=float(multiplier) or None,
        device=_u16(device),
        counter_set=_u16(counter_set),
    )


def _u16(cell: str) -> int:
    if not 0 <= (number := int(cell)) <= 0xFFFF:
        raise ValueError(cell)
    return number
