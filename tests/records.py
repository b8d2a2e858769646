"""Builds records and reads and writes pcap files, following docs/record-format.md.

SPDX-License-Identifier: GPL-2.0-or-later
"""

import gzip
import struct
from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path

UPPER_PDU = 252
NANOSECOND_MAGIC = 0xA1B23C4D
HEADER_FORMAT = "BBHIHHIIIiiqQQQQQ"
SECTION_FORMAT = "HHIII"
UNFINISHED, REDACTED, FILTERED, CONTINUED = 1, 2, 4, 8

CALL_KINDS = "IOCTL WRITE CM ASYNC_EVENT OPEN CLOSE LOST UMAD_SEND UMAD_RECV"
LIBRARY_KINDS = "COMPLETION REFUSED_POST REFUSED_CALL"
HOST_KINDS = "SYSTEM ADAPTER PORT_STATE PORT_EVENT LIVE_QP PROCESS EXIT"
Kind = IntEnum(
    "Kind",
    {name: number for number, name in enumerate(f"{CALL_KINDS} {LIBRARY_KINDS}".split(), 1)}
    | {name: number for number, name in enumerate(HOST_KINDS.split(), 16)},
)
Tag = IntEnum(
    "Tag",
    "HOST DEVICE PROGRAM REQUEST REQUEST_AFTER INPUT OUTPUT MAD MEMLOCK PORT "
    "WC WORK_REQUEST ASKED WATCHED CALLER FACTS GID PKEYS COUNTERS ADDRESS",
)


@dataclass
class Section:
    tag: int
    data: bytes
    index: int = 0
    flags: int = 0
    full_length: int | None = None

    def pack(self, order: str) -> bytes:
        length = len(self.data)
        full = length if self.full_length is None else self.full_length
        head = struct.pack(order + SECTION_FORMAT, self.tag, self.index, self.flags, length, full)
        return head + self.data + bytes(-length % 8)


@dataclass
class Record:
    kind: int
    sections: list[Section]
    flags: int = 0
    driver: int = 0
    pid: int = 100
    tid: int = 100
    fd: int = 3
    error: int = 0
    result: int = 0
    start: int = 1_700_000_000 * 10**9
    duration: int = 1000
    process: int = 1
    context: int = 1
    call: int = 0
    order: str = "<"
    version: int = 1

    @property
    def is_host_state(self) -> bool:
        return Kind.SYSTEM <= self.kind <= Kind.EXIT

    def pack(self) -> bytes:
        """The whole frame."""
        name = b"umad" if self.kind in (Kind.UMAD_SEND, Kind.UMAD_RECV) else b"uverbs"
        if self.is_host_state:
            name = b"rdmahost"
        body = b"".join(section.pack(self.order) for section in self.sections)
        size = struct.calcsize("<" + HEADER_FORMAT)
        head = struct.pack(
            self.order + HEADER_FORMAT,
            *(self.version, ord("l" if self.order == "<" else "B"), size, size + len(body)),
            *(self.kind, self.flags, self.driver, self.pid, self.tid, self.fd, self.error),
            *(self.result, self.start, self.duration, self.process, self.context, self.call),
        )
        return struct.pack(">HH8sI", 12, 8, name, 0) + head + body

    @staticmethod
    def unpack(frame: bytes) -> "Record":
        frame = frame[16:]
        order = "<" if frame[1] == ord("l") else ">"
        version, _, offset, length, kind, *rest = struct.unpack_from(order + HEADER_FORMAT, frame)
        assert length == len(frame), "a torn record"
        sections = []
        while offset < length:
            tag, index, flags, size, full = struct.unpack_from(
                order + SECTION_FORMAT, frame, offset
            )
            offset += 16
            sections.append(Section(tag, frame[offset : offset + size], index, flags, full))
            offset += size + -size % 8
        return Record(kind, sections, *rest, order=order, version=version)

    def find(self, tag: int, index: int = 0) -> bytes | None:
        return next((s.data for s in self.sections if (s.tag, s.index) == (tag, index)), None)


def origin(host: str = "node1", device: str = "mlx5_0", program: str = "app") -> list[Section]:
    """The sections that say where a record comes from."""
    names = {Tag.HOST: host, Tag.DEVICE: device, Tag.PROGRAM: program}
    return [Section(tag, text.encode()) for tag, text in names.items()]


@dataclass
class Frame:
    data: bytes
    time: int = 0  # nanoseconds
    wire_length: int | None = None  # above len(data) when cut short


def write_pcap(
    path: Path, frames: Iterable[Frame | Record | bytes], link_type: int = UPPER_PDU
) -> Path:
    """Writes a nanosecond pcap, compressed if the name ends in .gz."""
    parts = [struct.pack("<IHHiIII", NANOSECOND_MAGIC, 2, 4, 0, 0, 262144, link_type)]
    for number, frame in enumerate(frames):
        if isinstance(frame, Record):
            frame = Frame(frame.pack(), frame.start)
        elif not isinstance(frame, Frame):
            frame = Frame(frame, number * 1000)
        size = len(frame.data)
        parts += [struct.pack("<IIII", *divmod(frame.time, 10**9), size, frame.wire_length or size)]
        parts += [frame.data]
    data = b"".join(parts)
    path.write_bytes(gzip.compress(data, mtime=0) if path.suffix == ".gz" else data)
    return path


def read_pcap(path: Path) -> tuple[int, list[Frame]]:
    """The link type and frames of a little-endian pcap file."""
    data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    magic, link_type = struct.unpack_from("<I16xI", data)
    tick = 1 if magic == NANOSECOND_MAGIC else 1000
    frames, offset = [], 24
    while offset < len(data):
        seconds, fraction, size, wire = struct.unpack_from("<IIII", data, offset)
        offset += 16 + size
        assert offset <= len(data), "a torn frame"
        frames.append(Frame(data[offset - size : offset], seconds * 10**9 + fraction * tick, wire))
    return link_type, frames


def read_records(path: Path, host_state: bool = False) -> list[Record]:
    """Unless asked for, leaves out the host's state, which depends on the machine."""
    records = [Record.unpack(frame.data) for frame in read_pcap(path)[1]]
    return [r for r in records if host_state or not r.is_host_state]
