"""The binary layout of the external profiling stream: packets and the records inside them."""

import struct
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from benchbook.definitions import CounterSetDefinition, DeviceDefinition
from benchbook.errors import ReadError
from benchbook.formats.armnn.directory import Directory, Entry
from benchbook.records import Problem

METADATA, DIRECTORY, SELECTION, READINGS = 0x00000000, 0x00020000, 0x00040000, 0x0C000000

_TIMELINE_FAMILY = 1
_BYTE_ORDERS = {b"\0\0\0\0" + b"4TIE": "<", b"\0\0\0\0" + b"EIT4": ">"}


@dataclass(frozen=True, slots=True)
class Packet:
    type: int
    offset: int
    body: bytes
    order: str

    def unpack(self, layout: str, at: int) -> tuple[Any, ...]:
        try:
            return struct.unpack_from(self.order + layout, self.body, at)
        except struct.error:
            raise self.damaged("an offset points outside it") from None

    def string(self, at: int) -> str:
        if (end := self.body.find(b"\0", at)) < 0:
            raise self.damaged("a string has no end")
        return self.body[at:end].decode(errors="replace")

    def text(self, record: int, offset: int) -> str:
        """Return a record's string, skipping its 4-byte length. Offset 0 means no string."""
        return self.string(record + offset + 4).strip() if offset else ""

    def records(self, table: int, count_word: int) -> list[int]:
        """Return the absolute offsets of the records listed in an offset table."""
        count, _ = _halves(count_word)
        return [table + offset for offset in self.unpack(f"{count}I", table)] if count else []

    def damaged(self, fault: str) -> ReadError:
        cause = f"the packet at byte {self.offset} is damaged: {fault}"
        return ReadError(cause, "copy the file again, as binary")


def byte_order(data: bytes) -> str | None:
    """Return the byte order of the first packet's magic number, or None if it is absent."""
    return _BYTE_ORDERS.get(data[:4] + data[8:12])


def packets(data: bytes, order: str) -> Iterator[Packet | Problem]:
    offset = 0
    while offset + 8 <= len(data):
        type, length = struct.unpack_from(f"{order}2I", data, offset)
        if type >> 26 == _TIMELINE_FAMILY:
            length &= 0xFFFFFF
        if (end := offset + 8 + length) > len(data):
            break
        yield Packet(type, offset, data[offset + 8 : end], order)
        offset = end
    if offset < len(data):
        yield Problem(f"the capture breaks off in the packet at byte {offset}, which was left out")


def metadata(packet: Packet) -> dict[str, str]:
    hardware, software, process = map(packet.string, packet.unpack("3I", 20))
    return {"Hardware version": hardware, "Software version": software, "Process": process}


def period(packet: Packet) -> int:
    """Return the microseconds between readings; 0 means readings are off."""
    return int(packet.unpack("I", 0)[0]) if packet.body else 0


def readings(packet: Packet) -> Iterator[tuple[int, int]]:
    """Return (uid, value) pairs. The leading timestamp is skipped: backends disagree on it."""
    if len(packet.body) < 8 or (len(packet.body) - 8) % 6:
        raise packet.damaged("it ends within a reading")
    return struct.iter_unpack(f"{packet.order}HI", packet.body[8:])


def directory(packet: Packet) -> Directory:
    devices, devices_at, sets, sets_at, categories, categories_at = packet.unpack("6I", 0)
    if devices_at == 0:
        cause = "the counter directory has the layout of Arm NN 20.02 or earlier"
        raise ReadError(cause, "capture it with release 20.05 or later")
    found = Directory()
    for record in packet.records(devices_at, devices):
        uid, cores, name = _unpack_named(packet, record)
        found.devices[uid] = DeviceDefinition(name=name, cores=cores)
    for record in packet.records(sets_at, sets):
        uid, count, name = _unpack_named(packet, record)
        found.counter_sets[uid] = CounterSetDefinition(name=name, count=count)
    taken: set[int] = set()
    for record in packet.records(categories_at, categories):
        counters, counters_at, name_at = packet.unpack("3I", record)
        category = packet.text(record, name_at)
        for counter in packet.records(record + counters_at, counters):
            entry = _entry(packet, counter, category)
            if not entry.uids or not taken.isdisjoint(entry.uids):
                raise packet.damaged(f"{entry.name!r} has no uids of its own")
            taken.update(entry.uids)
            found.entries[entry.uids.start] = entry
    return found


def _unpack_named(packet: Packet, record: int) -> tuple[int, int, str]:
    """Return the uid, size and name of a device or counter set."""
    word, name_at = packet.unpack("2I", record)
    if not (name := packet.text(record, name_at)):
        raise packet.damaged("a device or a counter set has no name")
    return *_halves(word), name


def _entry(packet: Packet, record: int, category: str) -> Entry:
    *words, multiplier = packet.unpack("3Id", record)
    (last, first), (device, counter_set), (class_, interpolation) = map(_halves, words)
    name, description, units = (packet.text(record, at) for at in packet.unpack("3I", record + 20))
    return Entry(
        category=category,
        name=name,
        description=description,
        units=units,
        uids=range(first, last + 1),
        class_=class_,
        interpolation=interpolation,
        multiplier=multiplier,
        device=device,
        counter_set=counter_set,
    )


def _halves(word: int) -> tuple[int, int]:
    """Split a 32-bit word into its high and low 16 bits."""
    return divmod(word, 0x10000)
