"""External profiling's outgoing capture file: counter definitions and any periodic readings."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Sequence

from benchbook.errors import ReadError
from benchbook.formats.armnn import packets, printed_directory
from benchbook.formats.armnn.directory import Directory
from benchbook.formats.armnn.events import LIBRARY, UNNAMED
from benchbook.formats.armnn.packets import Packet
from benchbook.readers import File, Item, as_text
from benchbook.records import Counter, Labels, Measurement, Problem, Profiler, Run, measure
from benchbook.units import Unit, counted

# The incoming capture starts with this empty acknowledgement from the peer.
_INCOMING = b"\0\0\1\0\0\0\0\0"


def recognises(file: File) -> bool:
    is_stream = bool(packets.byte_order(file.data)) or file.data.startswith(_INCOMING)
    return is_stream or printed_directory.recognises(file)


def read(file: File) -> Iterator[Item]:
    if order := packets.byte_order(file.data):
        yield from _read_stream(file.data, order)
    elif printed_directory.recognises(file):
        yield from printed_directory.read(file)
    else:
        cause = "this is not Arm NN's outgoing capture; the incoming one holds no counters"
        raise ReadError(cause, "give the file that ExecuteNetwork writes with -j")


def _read_stream(data: bytes, order: str) -> Iterator[Item]:
    connections: list[list[Packet]] = []
    for item in packets.packets(data, order):
        if isinstance(item, Problem):
            yield item
        elif item.type == packets.METADATA and item.body:
            connections.append([item])
        elif connections:
            connections[-1].append(item)
    for connection in connections:
        yield from _read_connection(connection)


def _read_connection(connection: Sequence[Packet]) -> Iterator[Item]:
    meta = packets.metadata(connection[0])
    directory = Directory()
    samples: defaultdict[int, list[int]] = defaultdict(list)
    for packet in connection:
        if packet.type == packets.DIRECTORY:
            directory = packets.directory(packet)
        elif packet.type == packets.SELECTION and (period := packets.period(packet)):
            meta["Capture period"] = f"{period} us"
        elif packet.type == packets.READINGS:
            for uid, value in packets.readings(packet):
                samples[uid].append(value)
    yield from directory.definitions()
    known = {uid for entry in directory.entries.values() for uid in entry.uids}
    if unknown := samples.keys() - known:
        uids = f"{counted(len(unknown), 'uid')} from {min(unknown)}"
        yield Problem(f"the directory does not define {uids}, whose readings were left out")
    if not samples:
        remedy = "Arm NN records them only while a connected peer requests them"
        yield Problem("the capture holds no readings", remedy)
        return
    content = hashlib.sha256(b"".join(packet.body for packet in connection)).hexdigest()
    yield Run(content, tuple(_measurements(directory, samples)), Labels(meta=as_text(meta)))


def _measurements(directory: Directory, samples: dict[int, list[int]]) -> Iterator[Measurement]:
    for entry, definition in directory.counters().items():
        unit = Unit(definition.unit or "")
        counter = Counter(Profiler(LIBRARY, definition.profiler), definition.name, unit.base)
        for core, uid in enumerate(entry.uids):
            scope = (f"core {core}",) if len(entry.uids) > 1 else ()
            readings = samples.get(uid, ())
            yield from measure(
                UNNAMED, counter, unit, samples=readings, scope=scope, intervals=True
            )
