"""Builds and edits MADs, and wraps them as wire frames or as records.

SPDX-License-Identifier: GPL-2.0-or-later
"""

import struct
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from records import Frame, Kind, Record, Section, Tag, origin, write_pcap

ERF, ETHERNET, RAW_INFINIBAND = 197, 1, 247
SMP, SA, PERF, CM, DIRECTED = 0x01, 0x03, 0x04, 0x07, 0x81
GET, SET, SEND, TRAP, REPORT, REPRESS, GET_TABLE, RESPONSE = 1, 2, 3, 5, 6, 7, 0x12, 0x80
NOTICE, NODE_DESCRIPTION, NODE_INFO, PORT_INFO, P_KEYS, SM_INFO = 2, 0x10, 0x11, 0x15, 0x16, 0x20
MLNX_PORT_INFO, COUNTERS, EXTENDED_COUNTERS = 0xFF90, 0x12, 0x1D
PERMISSIVE = 0xFFFF
TIMED_OUT = 110
MELLANOX = 0x0002C9
START = 1_700_000_000 * 10**9

# Offset and width in bits.
PORT_FIELDS = {
    "master_lid": (144, 16), "p_key_violations": (368, 16),
    "lid": (128, 16), "mask": (160, 32), "local_port": (224, 8),
    "width_enabled": (232, 8), "width_supported": (240, 8), "width_active": (248, 8),
    "speed_supported": (256, 4), "state": (260, 4), "phys_state": (264, 4), "lmc": (277, 3),
    "speed_active": (280, 4), "speed_enabled": (284, 4), "mtu": (288, 4),
    "ext2_active": (449, 2), "ext2_supported": (451, 2), "ext2_enabled": (453, 3),
    "mask2": (480, 16), "ext_active": (496, 4), "ext_supported": (500, 4), "ext_enabled": (507, 5),
}  # fmt: skip


def with_bits(data: bytes, offset: int, width: int, value: int) -> bytes:
    shift = len(data) * 8 - offset - width
    number = int.from_bytes(data) & ~((1 << width) - 1 << shift) | value << shift
    return number.to_bytes(len(data))


def port_info(base: bytes = bytes(64), **values: int) -> bytes:
    for name, value in values.items():
        base = with_bits(base, *PORT_FIELDS[name], value)
    return base


def node_info(
    guid: int, switch: bool, ports: int, local_port: int, device: int = 0, planes: bool = False
) -> bytes:
    """The planes of a port share its GUID."""
    port_guid = guid if switch or planes else guid + local_port
    head = struct.pack(
        ">4B3Q2xH4xB", 1, 1, 2 if switch else 1, ports, guid, guid, port_guid, device, local_port
    )
    return head + (MELLANOX if device else 0).to_bytes(3)


@dataclass
class Mad:
    """A MAD with the LIDs that it travels between."""

    data: bytes
    source: int = PERMISSIVE
    destination: int = PERMISSIVE
    time: int | None = None  # nanoseconds; by default, just after the one before

    @property
    def mgmt_class(self) -> int:
        return self.data[1]

    @property
    def is_response(self) -> bool:
        return bool(self.data[3] & RESPONSE) or self.data[3] == REPRESS

    @property
    def attribute(self) -> int:
        return int.from_bytes(self.data[16:18])

    @property
    def modifier(self) -> int:
        return int.from_bytes(self.data[20:24])

    @property
    def path(self) -> tuple[int, ...]:
        return tuple(self.data[129 : 129 + self.data[7]])

    @property
    def payload(self) -> bytes:
        return self.data[64:128]

    def patched(self, offset: int, data: bytes) -> "Mad":
        return replace(self, data=self.data[:offset] + data + self.data[offset + len(data) :])

    def answer(self, payload: bytes = b"", status: int = 0) -> "Mad":
        method = {SET: GET | RESPONSE, TRAP: REPRESS}.get(self.data[3], self.data[3] | RESPONSE)
        status |= 0x8000 if self.mgmt_class == DIRECTED else 0
        mad = self.patched(3, bytes([method]) + status.to_bytes(2))
        mad = mad.patched(56 if self.mgmt_class == SA else 64, payload)
        return Mad(mad.data, self.destination, self.source)


def request(
    mgmt_class: int,
    attribute: int,
    tid: int,
    lid: int = 2,
    modifier: int = 0,
    method: int = GET,
    payload: bytes = b"",
) -> Mad:
    """A LID-routed request from LID 1."""
    version = 2 if mgmt_class in (SA, CM) else 1
    head = struct.pack(">4B4xQH2xI", 1, mgmt_class, version, method, tid, attribute, modifier)
    return Mad(head.ljust(256, b"\0"), 1, lid).patched(56 if mgmt_class == SA else 64, payload)


def directed(
    path: Iterable[int],
    attribute: int,
    tid: int,
    modifier: int = 0,
    method: int = GET,
    payload: bytes = b"",
) -> Mad:
    """`path` leaves out the leading 0."""
    hops = bytes(path)
    mad = request(DIRECTED, attribute, tid, 0, modifier, method, payload)
    return Mad(mad.patched(7, bytes([len(hops)])).patched(32, b"\xff" * 4).patched(129, hops).data)


def segments(answer: Mad) -> list[Mad]:
    """An SA answer of any length as RMPP segments, as the kernel cuts them."""
    body = answer.data[56:]
    parts = [body[at : at + 200] for at in range(0, len(body), 200)] or [b""]
    result = []
    for number, part in enumerate(parts, 1):
        first, last = number == 1, number == len(parts)
        length = 20 + len(part) if last else len(body) + 20 * len(parts) if first else 0
        rmpp = struct.pack(">4BII", 1, 1, 0xF9 | first << 1 | last << 2, 0, number, length)
        data = answer.data[:24] + rmpp + answer.data[36:56] + part.ljust(200, b"\0")
        result.append(replace(answer, data=data))
    return result


def acknowledgement(segment: Mad) -> Mad:
    number = int.from_bytes(segment.data[28:32])
    head = segment.patched(3, bytes([segment.data[3] ^ RESPONSE]))
    head = head.patched(24, struct.pack(">4BII", 1, 2, 1, 0, number, number + 64))
    return Mad(head.data[:56] + bytes(200), segment.destination, segment.source, segment.time)


def table(query: Mad, records: list[bytes]) -> Mad:
    """The whole answer to a GetTable."""
    words = len(records[0]) // 8 if records else 0
    answer = query.answer().patched(26, b"\x01").patched(44, words.to_bytes(2))
    return replace(answer, data=answer.data[:56] + b"".join(records))


def transport(mad: Mad) -> bytes:
    """BTH, DETH, the MAD and an ICRC of zeros."""
    qp = int(mad.mgmt_class not in (SMP, DIRECTED))
    return struct.pack(">BxH4I", 0x64, 0xFFFF, qp, 0, 0x80010000 * qp, qp) + mad.data + bytes(4)


def gid(lid: int) -> bytes:
    return b"\xfe\x80" + lid.to_bytes(14)


def grh(mad: Mad) -> bytes:
    return struct.pack(">IHBB", 6 << 28, 280, 0x1B, 1) + gid(mad.source) + gid(mad.destination)


def packet(mad: Mad, with_grh: bool = False) -> bytes:
    """From the LRH to the VCRC."""
    body = (grh(mad) if with_grh else b"") + transport(mad)
    lane = 0xF0 if mad.mgmt_class in (SMP, DIRECTED) else 0
    lrh = struct.pack(">BB3H", lane, 2 + with_grh, mad.destination, 2 + len(body) // 4, mad.source)
    return lrh + body + bytes(2)


def erf(data: bytes, time: int, interface: int = 0) -> Frame:
    """As ibdump writes it."""
    seconds, nanoseconds = divmod(time, 10**9)
    stamp = struct.pack("<Q", seconds << 32 | (nanoseconds << 32) // 10**9)
    head = struct.pack(">BB3H", 21, 4 | interface, 16 + len(data), 0, len(data))
    return Frame(stamp + head + data, time)


def timed(mads: Iterable[Mad], start: int = START) -> Iterator[Mad]:
    time = start
    for mad in mads:
        time = time + 20_000 if mad.time is None else mad.time
        yield replace(mad, time=time)


def write_wire(path: Path, mads: Iterable[Mad], with_grh: bool = False) -> Path:
    return write_pcap(path, (erf(packet(mad, with_grh), mad.time) for mad in timed(mads)), ERF)


def as_record(
    mad: Mad, host: str = "node1", process: int = 1, status: int = 0, served: bool = False
) -> Record:
    """What the requester's host records, or with `served` the responder's."""
    sent = not status and mad.is_response == served
    lid = mad.destination if sent or status else mad.source
    header = struct.pack("<5I", 0, status, 1000, 3, 0) + struct.pack(">8xH34x", lid)
    sections = [
        *origin(host),
        Section(Tag.PORT, struct.pack("<I", 1)),
        Section(Tag.REQUEST if sent else Tag.OUTPUT, header),
        Section(Tag.MAD, mad.data[:24] if status else mad.data),
    ]
    kind = Kind.UMAD_SEND if sent else Kind.UMAD_RECV
    return Record(kind, sections, start=mad.time or START, process=process)


def from_records(records: Iterable[Record], own_lid: int = 1, agent: int = 0x1000) -> Iterator[Mad]:
    """What the wire would have carried. The kernel's part is added: the upper half of each TID,
    retries, and RMPP."""
    agents: dict[int, int] = {}
    asked: dict[bytes, tuple[Mad, int]] = {}
    for record in records:
        sent, data = record.kind == Kind.UMAD_SEND, record.find(Tag.MAD)
        if not data:
            continue
        header = record.find(Tag.REQUEST if sent else Tag.OUTPUT)
        status, retries = struct.unpack_from(record.order + "4xI4xI", header)
        ends = (own_lid, int.from_bytes(header[28:30]))
        ends = (PERMISSIVE, PERMISSIVE) if data[1] == DIRECTED else ends if sent else ends[::-1]
        # ibsim carries 224 bytes of a MAD, and leaves the rest of the buffer as it was.
        mad = Mad(data if sent else data[:224], *ends, record.start)
        if status or mad.is_response != sent:
            number = agents.setdefault(record.process, agent + len(agents))
            mad = mad.patched(8, number.to_bytes(4))
        if status == TIMED_OUT and not sent:
            again, retries = asked.pop(mad.data[8:16])
            yield from [replace(again, time=record.start)] * retries
        elif sent and mad.mgmt_class == SA and mad.data[26] & 1:
            for number, segment in enumerate(parts := segments(mad), 1):
                yield segment
                if number in (1, len(parts)):
                    yield acknowledgement(segment)
        else:
            mad.data = mad.data.ljust(256, b"\0")
            if sent:
                asked[mad.data[8:16]] = mad, retries
            else:
                asked.pop(mad.data[8:16], None)
            yield mad
