"""Builds captures call by call, for what soft-RoCE cannot be made to do. The calls are write()
commands, laid out as in rdma/ib_user_verbs.h.

SPDX-License-Identifier: GPL-2.0-or-later
"""

import ipaddress
import struct
from pathlib import Path
from typing import Any

from harness import json_report
from records import Kind, Record, Section, Tag, origin, write_pcap

MLX5, RXE, SIW = 1, 14, 18
RC, UC, UD, XRC_SEND, XRC_RECV, DRIVER = 2, 3, 4, 9, 10, 255
RESET, INIT, RTR, RTS, SQD, SQE, ERR = range(7)
STATE, ACCESS_FLAGS, PKEY_INDEX, PORT, AV, PATH_MTU = 1, 8, 16, 32, 128, 256
TO_INIT = STATE | PKEY_INDEX | PORT | ACCESS_FLAGS
TO_RTR = STATE | AV | PATH_MTU | 1 << 12 | 1 << 15 | 1 << 17 | 1 << 20
INFINIBAND, ETHERNET = 1, 2
UNLIMITED = 2**64 - 1


def memlock(limit: int, pinned: int = 0, capable: bool = False) -> Section:
    return Section(Tag.MEMLOCK, struct.pack("<QQII", limit, pinned, capable, 4096))


class Script:
    """Each call returns its frame number. Keywords that a call does not name go to Record."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / "script.pcap"
        self.records: list[Record] = []
        self.host = "node1"
        self.defaults: dict[str, int] = {"driver": MLX5}

    def add(self, kind: int, *sections: Section, **header: int) -> int:
        number = len(self.records) + 1
        device = "rdma_cm" if kind == Kind.CM else "mlx5_0"
        header = {"call": number, "start": 10**18 + number * 10**6, **self.defaults, **header}
        self.records.append(Record(kind, [*origin(self.host, device), *sections], **header))
        return number

    def write(
        self, command: int, body: bytes, answer: bytes = b"", *more: Section, **header: int
    ) -> int:
        request = struct.pack("<IHH", command, 2 + len(body) // 4, len(answer) // 4) + body
        sections = [Section(Tag.REQUEST, request), *more]
        if answer and not header.get("error") and not header.get("flags", 0) & 1:
            sections.append(Section(Tag.OUTPUT, answer))
        return self.add(Kind.WRITE, *sections, **header)

    def lose(self, count: int) -> int:
        return self.add(Kind.LOST, result=count)

    def query_device(self, max_cqe: int = 1000, max_qp_wr: int = 100, ports: int = 1) -> int:
        answer = bytearray(176)
        struct.pack_into("<Q16xQ", answer, 0, 1 << 32, UNLIMITED)
        struct.pack_into("<I4xI8xI", answer, 56, max_qp_wr, 4, max_cqe)
        answer[171] = ports
        return self.write(1, bytes(8), bytes(answer))

    def query_port(self, link_layer: int, active_mtu: int = 3, flags: int = 0) -> int:
        answer = struct.pack("<16xI6xBBB8xBBx", 8, 4, 5, active_mtu, link_layer, flags)
        return self.write(2, struct.pack("<8xB7x", 1), answer)

    def alloc_pd(self, handle: int, **header: int) -> int:
        return self.write(3, bytes(8), struct.pack("<I", handle), **header)

    def dealloc_pd(self, handle: int, **header: int) -> int:
        return self.write(4, struct.pack("<I", handle), **header)

    def reg_mr(
        self,
        handle: int,
        length: int,
        *more: Section,
        address: int = 0x10000,
        access: int = 1,
        **header: int,
    ) -> int:
        body = struct.pack("<8xQQQII", address, length, address, 0, access)
        return self.write(9, body, struct.pack("<I8x", handle), *more, **header)

    def rereg_mr(self, handle: int, flags: int, length: int = 0, pd: int = 0) -> int:
        body = struct.pack("<8xIIQQQII", handle, flags, 0x10000, length, 0x10000, pd, 1)
        return self.write(11, body, bytes(8))

    def dereg_mr(self, handle: int, **header: int) -> int:
        return self.write(13, struct.pack("<I", handle), **header)

    def create_cq(self, handle: int, cqe: int = 16, *more: Section, **header: int) -> int:
        body = struct.pack("<16xIIi4x", cqe, 0, -1)
        return self.write(18, body, struct.pack("<II", handle, cqe), *more, **header)

    def create_qp(
        self,
        handle: int,
        qp_type: int = RC,
        inline: int = 0,
        recv_wr: int = 1,
        srq: int | None = None,
        **header: int,
    ) -> int:
        """On PD 0 and CQ 1. Its number is 100 above its handle."""
        sizes = (1, recv_wr, 1, 1, inline)
        body = struct.pack("<16x4I5IxBBx", 0, 1, 1, srq or 0, *sizes, qp_type, srq is not None)
        answer = struct.pack("<II5I4x", handle, handle + 100, *sizes)
        return self.write(24, body, answer, **header)

    def modify_qp(
        self,
        handle: int,
        state: int,
        mask: int,
        grh: bool = True,
        port: int = 1,
        mtu: int = 3,
        gid_index: int = 0,
        **header: int,
    ) -> int:
        dgid = ipaddress.ip_address("::ffff:192.0.2.9").packed
        address = struct.pack("<16s8xB5xBB", dgid, gid_index, grh, port) + bytes(32)
        rest = struct.pack("<II24xBxB5xB7x", handle, mask, state, mtu, port)
        return self.write(26, address + rest, **header)

    def destroy_qp(self, handle: int, **header: int) -> int:
        return self.write(27, struct.pack("<8xI4x", handle), bytes(4), **header)

    def cm_event(self, event: int, status: int, **header: int) -> int:
        request = Section(Tag.REQUEST, struct.pack("<IHH8x", 12, 8, 344))
        answer = Section(Tag.OUTPUT, struct.pack("<8xIIi324x", 0, event, status))
        return self.add(Kind.CM, request, answer, **{"driver": 0, "context": 9, **header})

    def save(self) -> Path:
        return write_pcap(self.path, self.records)

    def json(self) -> Any:
        return json_report(self.save(), "uverbs,json")

    def findings(self) -> dict[int, dict[str, str]]:
        """For each frame in the errors report, the text of each kind of finding."""
        return {
            error["frame"]: {finding["kind"]: finding["text"] for finding in error["findings"]}
            for error in self.json()["errors"]
        }
