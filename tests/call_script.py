"""Builds captures verb by verb, for what soft-RoCE cannot be made to do. calls.Host frames each
call; the structures are those of rdma/ib_user_verbs.h and rdma/rdma_user_cm.h.

SPDX-License-Identifier: GPL-2.0-or-later
"""

import ipaddress
import struct
from pathlib import Path
from typing import Any

from calls import MLX5, Attr, Host
from harness import json_report
from records import UNFINISHED, Kind, Record, Section, Tag, write_pcap

RC, UC, UD, XRC_SEND, XRC_RECV, DRIVER = 2, 3, 4, 9, 10, 255
RESET, INIT, RTR, RTS, SQD, SQE, ERR = range(7)
STATE, ACCESS_FLAGS, PKEY_INDEX, PORT, QKEY, AV, PATH_MTU = 1, 8, 16, 32, 64, 128, 256
TIMEOUT, RETRY_CNT, RNR_RETRY, RQ_PSN, RD_ATOMIC, ALT_PATH = (1 << bit for bit in range(9, 15))
MIN_RNR_TIMER, SQ_PSN, DEST_RD_ATOMIC, DEST_QPN = 1 << 15, 1 << 16, 1 << 17, 1 << 20
TO_INIT = STATE | PKEY_INDEX | PORT | ACCESS_FLAGS
TO_RTR = STATE | AV | PATH_MTU | RQ_PSN | MIN_RNR_TIMER | DEST_RD_ATOMIC | DEST_QPN
TO_RTS = STATE | TIMEOUT | RETRY_CNT | RNR_RETRY | SQ_PSN | RD_ATOMIC
INFINIBAND, ETHERNET = 1, 2
DOWN, ACTIVE = 1, 4
GID_IB, ROCE_V1, ROCE_V2 = range(3)
UNLIMITED = 2**64 - 1

# struct ib_uverbs_modify_qp, from the end of its addresses: offset, format and default.
QP_ATTRIBUTES = {
    "qkey": (72, "I", 0),
    "rq_psn": (76, "I", 0),
    "sq_psn": (80, "I", 0),
    "dest_qpn": (84, "I", 0),
    "access": (88, "I", 0),
    "pkey_index": (92, "H", 0),
    "mtu": (98, "B", 3),
    "rd_atomic": (101, "B", 0),
    "dest_rd_atomic": (102, "B", 0),
    "min_rnr_timer": (103, "B", 12),
    "port": (104, "B", 1),
    "timeout": (105, "B", 14),
    "retry_cnt": (106, "B", 7),
    "rnr_retry": (107, "B", 7),
}


def memlock(limit: int, pinned: int = 0, capable: bool = False) -> Section:
    return Section(Tag.MEMLOCK, struct.pack("<QQII", limit, pinned, capable, 4096))


def facts(tag: int, index: int = 0, /, **values: Any) -> Section:
    return Section(
        tag, "".join(f"{name} {value}\n" for name, value in values.items()).encode(), index
    )


def gid(text: str) -> bytes:
    """An IPv4 address becomes ::ffff:a.b.c.d."""
    return ipaddress.ip_address(text if ":" in text else f"::ffff:{text}").packed


class Script:
    """Each call returns its frame number. `host`, `device` and `defaults` apply to the calls that
    follow. Keywords that a call does not name go to Record, and `more` are further sections."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / "script.pcap"
        self.records: list[Record] = []
        self.host = "node1"
        self.device = "mlx5_0"
        self.defaults: dict[str, int] = {"driver": MLX5}

    def here(self, device: str = "") -> Host:
        return Host(driver=self.defaults["driver"], name=self.host, device=device or self.device)

    def append(self, record: Record, *more: Section, **header: int) -> int:
        """Numbers and times any record, and drops the answer of a call that gave none."""
        number = len(self.records) + 1
        header = {"call": number, "start": 10**18 + number * 10**6, **self.defaults, **header}
        for name, value in header.items():
            assert hasattr(record, name), name
            setattr(record, name, value)
        if record.kind in (Kind.WRITE, Kind.CM) and (record.error or record.flags & UNFINISHED):
            record.sections = [s for s in record.sections if s.tag != Tag.OUTPUT]
        record.sections += more
        self.records.append(record)
        return number

    def add(self, kind: int, *sections: Section, **header: int) -> int:
        return self.append(self.here().record(kind, list(sections)), **header)

    def write(
        self, command: int, body: bytes, answer: bytes = b"", *more: Section, **header: int
    ) -> int:
        return self.append(self.here().write(command, body, answer), *more, **header)

    def ioctl(
        self, obj: int, method: int, *attrs: Attr, more: tuple[Section, ...] = (), **header: int
    ) -> int:
        return self.append(self.here().ioctl(obj, method, *attrs), *more, **header)

    def cm(self, command: int, body: bytes, answer: bytes = b"", **header: int) -> int:
        record = self.here("rdma_cm").cm(command, body, answer)
        return self.append(record, **{"driver": 0, "context": 9, **header})

    def lose(self, count: int) -> int:
        return self.add(Kind.LOST, result=count)

    def close(self, **header: int) -> int:
        return self.add(Kind.CLOSE, **header)

    def async_event(self, event: int, element: int, **header: int) -> int:
        """`element` is a port's number, or the handle of an object that a script made."""
        event_bytes = Section(Tag.OUTPUT, struct.pack("<QI4x", element, event))
        return self.add(Kind.ASYNC_EVENT, event_bytes, **header)

    def get_context(self, driver_part: bytes = b"", **header: int) -> int:
        return self.write(0, bytes(8), struct.pack("<II", 4, 1) + driver_part, **header)

    def query_device(
        self, max_cqe: int = 1000, max_qp_wr: int = 100, ports: int = 1, driver_part: bytes = b""
    ) -> int:
        answer = bytearray(176)
        struct.pack_into("<Q16xQ", answer, 0, 1 << 32, UNLIMITED)
        struct.pack_into("<I4xI8xI", answer, 56, max_qp_wr, 4, max_cqe)
        answer[171] = ports
        return self.write(1, bytes(8), bytes(answer) + driver_part)

    def query_port(
        self,
        link_layer: int,
        active_mtu: int = 3,
        flags: int = 0,
        state: int = ACTIVE,
        lid: int = 0,
    ) -> int:
        answer = struct.pack("<16xI2xH2xBBB8xBBx", 8, lid, state, 5, active_mtu, link_layer, flags)
        return self.write(2, struct.pack("<8xB7x", 1), answer)

    def query_gid(self, index: int, address: str, gid_type: int = ROCE_V2, **header: int) -> int:
        entry = struct.pack("<16sIII4x", gid(address), index, 1, gid_type)
        port, slot = Attr(0, struct.pack("<Q", 1)), Attr(1, struct.pack("<Q", index))
        return self.ioctl(0, 6, port, slot, Attr(3, output=entry), **header)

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
        pd: int = 0,
        key: int = 0,
        **header: int,
    ) -> int:
        body = struct.pack("<8xQQQII", address, length, address, pd, access)
        return self.write(9, body, struct.pack("<III", handle, key, key), *more, **header)

    def rereg_mr(self, handle: int, flags: int, length: int = 0, pd: int = 0) -> int:
        body = struct.pack("<8xIIQQQII", handle, flags, 0x10000, length, 0x10000, pd, 1)
        return self.write(11, body, bytes(8))

    def dereg_mr(self, handle: int, **header: int) -> int:
        return self.write(13, struct.pack("<I", handle), **header)

    def create_cq(self, handle: int, cqe: int = 16, *more: Section, **header: int) -> int:
        body = struct.pack("<8xQIIi4x", handle, cqe, 0, -1)
        return self.write(18, body, struct.pack("<II", handle, cqe), *more, **header)

    def create_qp(
        self,
        handle: int,
        qp_type: int = RC,
        inline: int = 0,
        recv_wr: int = 1,
        srq: int | None = None,
        qpn: int | None = None,
        pd: int = 0,
        cq: int = 1,
        send_sge: int = 1,
        **header: int,
    ) -> int:
        """Unless `qpn` says otherwise, its number is 100 above its handle."""
        sizes = (1, recv_wr, send_sge, 1, inline)
        handles = (handle, pd, cq, cq, srq or 0)
        body = struct.pack("<8xQ4I5IxBBx", *handles, *sizes, qp_type, srq is not None)
        answer = struct.pack("<II5I4x", handle, handle + 100 if qpn is None else qpn, *sizes)
        return self.write(24, body, answer, **header)

    def modify_qp(
        self,
        handle: int,
        state: int,
        mask: int,
        grh: bool = True,
        gid_index: int = 0,
        dgid: str = "192.0.2.9",
        dlid: int = 0,
        **keywords: int,
    ) -> int:
        """Takes the names in QP_ATTRIBUTES too."""
        port = keywords.get("port", 1)
        body = bytearray(112)
        struct.pack_into("<16s4xH2xB5xBB", body, 0, gid(dgid), dlid, gid_index, grh, port)
        struct.pack_into("<II24xB", body, 64, handle, mask, state)
        for name, (offset, layout, default) in QP_ATTRIBUTES.items():
            struct.pack_into("<" + layout, body, offset, keywords.pop(name, default))
        return self.write(26, bytes(body), **keywords)

    def destroy_qp(self, handle: int, **header: int) -> int:
        return self.write(27, struct.pack("<8xI4x", handle), bytes(4), **header)

    def post_send(self, handle: int, **header: int) -> int:
        """With no requests, as librxe rings its doorbell."""
        return self.write(28, struct.pack("<8xI12x", handle), bytes(4), **header)

    def cm_bind(self, address: str, port: int, **header: int) -> int:
        socket = struct.pack("<H", 2) + struct.pack(">H", port) + gid(address)[12:]
        return self.cm(20, struct.pack("<IH2x128s", 0, 16, socket), **header)

    def cm_event(self, event: int, status: int, **header: int) -> int:
        return self.cm(12, bytes(8), struct.pack("<8xIIi324x", 0, event, status), **header)

    def save(self) -> Path:
        return write_pcap(self.path, self.records)

    def json(self) -> Any:
        return json_report(self.save(), "uverbs,json")

    def verdict(self) -> Any:
        return json_report(self.save(), "rdma,json")

    def findings(self) -> dict[int, dict[str, str]]:
        """For each frame in the errors report, the text of each kind of finding."""
        return {
            error["frame"]: {finding["kind"]: finding["text"] for finding in error["findings"]}
            for error in self.json()["errors"]
        }
