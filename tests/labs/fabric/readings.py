"""Counters, managers' states, P_Keys and SA requests made by hand, for the checks that judge them.

SPDX-License-Identifier: GPL-2.0-or-later
"""

import ipaddress
import struct
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from harness import json_report
from labs.fabric import mads
from labs.fabric.built import Asker, notice
from labs.fabric.mads import Mad
from labs.fabric.topology import Node
from records import write_pcap

# PortCounters: offset and width in bits, and the offset in PortCountersExtended.
COUNTERS = {
    "symbol": (32, 16, 576), "recoveries": (48, 8, 640), "downed": (56, 8, 704),
    "received": (64, 16, 768), "relay": (96, 16, 896), "discards": (112, 16, 960),
    "vl15": (176, 16, 1280), "wait": (320, 32, 1344),
}  # fmt: skip
PATH_RECORD, MEMBER_RECORD = 0x35, 0x38
BROADCAST = "ff12:401b:ffff::ffff:ffff"


def at(seconds: float, *parts: list[Mad]) -> list[Mad]:
    return list(mads.timed(sum(parts, []), mads.START + int(seconds * 10**9)))


def port_gid(node: Node) -> bytes:
    return b"\xfe\x80" + (node.guid + 1).to_bytes(14)


def path_query(tid: int, source: Node, destination: Node, p_key: int = 0) -> Mad:
    record = bytes(8) + port_gid(destination) + port_gid(source) + struct.pack(">10xH", p_key)
    query = mads.request(mads.SA, PATH_RECORD, tid, 1, payload=record)
    mask = 0b1100 | bool(p_key) << 13
    return Mad(query.patched(48, mask.to_bytes(8)).data, source.lid, 1)


def member(
    group: str, gid: bytes, q_key: int = 0, mtu: int = 0, rate: int = 0, state: int = 1
) -> bytes:
    mgid = ipaddress.ip_address(group).packed
    return mgid + gid + struct.pack(">I2xBx2sB5xB", q_key, mtu, mgid[4:6], rate, state)


def join_query(tid: int, node: Node, group: str, q_key: int = 0, state: int = 1) -> Mad:
    record = member(group, port_gid(node), q_key, state=state)
    query = mads.request(mads.SA, MEMBER_RECORD, tid, 1, method=mads.SET, payload=record)
    mask = 0x10083 | bool(q_key) << 2
    return Mad(query.patched(48, mask.to_bytes(8)).data, node.lid, 1)


class Reader(Asker):
    def support(self, lid: int, wide: bool) -> list[Mad]:
        query = mads.request(mads.PERF, 1, next(self.tids), lid)
        return [query, query.answer(struct.pack(">2xHI", 0x1300, wide << 6))]

    def read(self, lid: int, port: int, wide: bool = False, **values: int) -> list[Mad]:
        data = bytes([0, port]).ljust(192, b"\0")
        for name, value in values.items():
            offset, width, wide_offset = COUNTERS[name]
            data = mads.with_bits(data, *((wide_offset, 64) if wide else (offset, width)), value)
        return self.by_lid(mads.PERF, mads.EXTENDED_COUNTERS if wide else mads.COUNTERS, lid, data)

    def clear(self, lid: int, port: int) -> list[Mad]:
        select = struct.pack(">xBH", port, 0xFFF)
        query = mads.request(mads.PERF, mads.COUNTERS, next(self.tids), lid, 0, mads.SET, select)
        return [query, query.answer()]

    def fec(self, lid: int, port: int, lanes: Iterable[int] = (), lost: int = 0) -> list[Mad]:
        corrected = b"".join(count.to_bytes(4) for count in lanes)
        return self.by_lid(mads.PERF, 0x1F, lid, struct.pack(">xB42x100sI", port, corrected, lost))

    def discard_details(self, lid: int, port: int, inactive: int = 0, queue: int = 0) -> list[Mad]:
        return self.by_lid(mads.PERF, 0x16, lid, struct.pack(">xB2xH4xH", port, inactive, queue))

    def manager(
        self, node: Node, state: int = 3, priority: int = 0, activity: int = 0
    ) -> list[Mad]:
        info = struct.pack(">Q8xIB", node.guid + 1, activity, priority << 4 | state)
        return self.by_lid(mads.SMP, mads.SM_INFO, node.lid, info)

    def p_keys(self, node: Node, *keys: int, block: int = 0) -> list[Mad]:
        table = b"".join(key.to_bytes(2) for key in keys)
        return self.by_lid(mads.SMP, mads.P_KEYS, node.lid, table, block)

    def trap(self, number: int, details: bytes) -> list[Mad]:
        body = notice(number, details)
        sent = mads.request(mads.SMP, mads.NOTICE, next(self.tids), 1, 0, mads.TRAP, body)
        return [sent := Mad(sent.data, 9, 1), sent.answer()]

    def group(self, name: str, q_key: int = 0xB1B, mtu: int = 4, rate: int = 3) -> list[Mad]:
        query = mads.request(mads.SA, MEMBER_RECORD, next(self.tids), 1)
        return [query, query.answer(member(name, bytes(16), q_key, mtu, rate))]


def optional_attributes() -> list[Mad]:
    """An answer of each layout that the simulator lacks. Bytes count upwards from each's start."""
    filler = bytes(range(1, 225))
    others = {
        mads.PERF: (0x15, 0x16, 0x1C, 0x1F, *range(0x30, 0x38)),
        mads.SA: (0x03, 0x31, 0x33, 0xF3),
        0x21: (0x11, 0x12, *range(0x14, 0x19)),
    }
    answers = [(kind, attribute, 0, 56 if kind == mads.SA else 64, filler[:192])
               for kind, attributes in others.items() for attribute in attributes]  # fmt: skip
    answers += [(0x21, 0x13, 0, 32, filler), (0x21, 0x13, 0, 32, b"\2" + filler[1:])]
    answers += [(0x0A, 0x17, 0, 32, filler[:48] + b"MT_0000000223".ljust(20, b"\0"))]
    cable = bytes(20) + b"Example".ljust(16) + b"AOC-30".ljust(24) + b"SN0123456789".ljust(16)
    pages = [(0x5004, 0, 0, filler), (0x5008, 0x12, 0, filler), (0x5031, 0, 0, filler)]
    pages += [(0x5008, 0x16, 0, bytes(98) + b"\7\3\0\0\x0d\2"), (0x5031, 0, 3, cable)]
    pages += [(0x5031, 0, 1, bytes(7) + b"\x0f" + bytes(4) + b"Bad signal integrity")]
    answers += [(0x0A, 0x51, register, 36, struct.pack(">xBxB3xB", 1, group, page) + data[:212])
                for register, group, page, data in pages]  # fmt: skip
    tlvs = struct.pack(">H2xHBB8xH2x", 0x804, 0x5031, 0x81, 1, 0x180C)
    answers += [(mads.SMP, 0xFF52, 0, 64, tlvs + struct.pack(">xB5xB7xB", 1, 6, 23))]
    result = []
    for tid, (kind, attribute, modifier, offset, data) in enumerate(answers, 0x22 << 32):
        query = mads.request(kind, attribute, tid, 2, modifier)
        result += [query, query.answer().patched(offset, data)]
    return result


def timed_out(query: Mad) -> list[Mad]:
    """For record(): a request, and the kernel's word that nothing answered it."""
    return [query, Mad(query.data + b"timeout", query.source, query.destination)]


def record(path: Path, traffic: Iterable[Mad]) -> Path:
    """As rdmadump would have recorded it on the first host."""
    return write_pcap(
        path,
        [
            mads.as_record(mad, status=mads.TIMED_OUT * mad.data.endswith(b"timeout"))
            for mad in mads.timed(traffic)
        ],
    )


class Verdict:
    """What `-z rdma,json` says of counters, managers and partitions."""

    def __init__(self, capture: Path, *options: str) -> None:
        self.capture = capture
        self.whole = json_report(capture, "rdma,json", *options)
        self.findings = [
            found
            for found in self.whole["findings"]
            if found["topic"] in ("counters", "managers", "partitions")
        ]
        self.kinds = [f"{found['severity']} {found['kind']}" for found in self.findings]

    def only(self, kind: str) -> dict[str, Any]:
        assert self.kinds == [kind], self.findings
        return self.findings[0]


def places(found: dict[str, Any]) -> list[tuple[str, int | None]]:
    return [(place.get("name"), place.get("port")) for place in found["where"]]
