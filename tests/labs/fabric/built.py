"""MADs made by hand, for what the simulator cannot do.

SPDX-License-Identifier: GPL-2.0-or-later
"""

import itertools
import struct
from collections import deque

from labs.fabric import mads, topology
from labs.fabric.mads import Mad
from labs.fabric.topology import Fabric


class Asker:
    """A program on the fabric's first node. Each method returns requests with their answers."""

    def __init__(self, fabric: Fabric, first_tid: int = 0x1000) -> None:
        self.fabric = fabric
        self.tids = itertools.count(first_tid)

    def ask(self, path: tuple, attribute: int, answer: bytes, modifier: int = 0) -> list[Mad]:
        query = mads.directed(path, attribute, next(self.tids), modifier)
        return [query, query.answer(answer)]

    def by_lid(
        self, mgmt_class: int, attribute: int, lid: int, answer: bytes, modifier: int = 0
    ) -> list[Mad]:
        select = answer[:4] if mgmt_class == mads.PERF else b""
        query = mads.request(mgmt_class, attribute, next(self.tids), lid, modifier, payload=select)
        return [query, query.answer(answer)]

    def node_info(self, path: tuple) -> list[Mad]:
        node, entry = self.fabric.follow(path)
        info = mads.node_info(
            node.guid, node.switch, node.port_count, entry, node.device, node.planes
        )
        return self.ask(path, mads.NODE_INFO, info)

    def port_info(self, path: tuple, number: int) -> list[Mad]:
        node, entry = self.fabric.follow(path)
        return self.ask(path, mads.PORT_INFO, topology.port_info(node, number, entry), number)

    def set_port(self, path: tuple, number: int, **values: int) -> list[Mad]:
        node, entry = self.fabric.follow(path)
        node.ports[number].edits |= values
        info = topology.port_info(node, number, entry)
        query = mads.directed(path, mads.PORT_INFO, next(self.tids), number, mads.SET, info)
        return [query, query.answer(info)]

    def counters(self, lid: int, port: int, symbol_errors: int, packets: int = 0) -> list[Mad]:
        reading = struct.pack(">xB2xH26xI", port, symbol_errors, packets)
        return self.by_lid(mads.PERF, mads.COUNTERS, lid, reading)

    def sm_info(self, lid: int, guid: int, state: int = 3) -> list[Mad]:
        return self.by_lid(mads.SMP, mads.SM_INFO, lid, struct.pack(">Q12xB", guid, state))

    def sweep(self) -> list[Mad]:
        """Breadth first, as ibnetdiscover does."""
        result, known, paths = [], set(), deque([()])
        while paths:
            path = paths.popleft()
            node, entry = self.fabric.follow(path)
            result += self.node_info(path)
            if node not in known:
                result += self.ask(path, mads.NODE_DESCRIPTION, node.name.encode("latin-1"))
            if not node.switch:
                result += self.port_info(path, entry)
                paths += [] if path else [(entry,)]
            elif node not in known:
                for number in range(node.port_count + 1):
                    result += self.port_info(path, number)
                paths += [
                    (*path, number)
                    for number, port in node.ports.items()
                    if number != entry and port.edits.get("state") != 1
                ]
            known.add(node)
        return result


def published_ndr() -> list[Mad]:
    """An NDR switch with an NDR and an HDR adapter, as in public bug reports."""
    fabric = Fabric(6)
    ndr, leaf = fabric.add("node01 mlx5_0"), fabric.add("leaf01", 2, True)
    hdr = fabric.add("node02 mlx5_0", generation="HDR")
    fabric.link(ndr, leaf)
    fabric.link(hdr, leaf)
    ndr.ports[1].edits = {"mask": 0xA751E84A, "mask2": 0x0432, "speed_active": 0}
    hdr.ports[1].edits = {"mask": 0xA259E848, "mask2": 0x0032}
    sweep = Asker(fabric, 6 << 32).sweep()
    return [
        mad.patched(64, mads.port_info(mad.payload, state=0, phys_state=0))
        if mad.is_response and (mad.attribute, mad.modifier) == (mads.PORT_INFO, 0)
        else mad
        for mad in sweep
    ]


def xdr() -> list[Mad]:
    """An XDR link, read by directed route and by LID."""
    fabric = Fabric(7)
    host = fabric.add("node01 mlx5_0", generation="XDR")
    leaf = fabric.add("leaf01", 1, True, "XDR")
    fabric.link(host, leaf)
    asker = Asker(fabric, 7 << 32)
    reading = topology.port_info(leaf, 1, 1)
    return asker.sweep() + asker.by_lid(mads.SMP, mads.PORT_INFO, leaf.lid, reading, 1)


def notice(number: int, details: bytes) -> bytes:
    kind, producer = (3, 4) if number < 128 else (2, 1) if number >= 256 else (1, 2)
    return struct.pack(">B2xBHH2x54s", 0x80 | kind, producer, number, 9, details)


def traps() -> list[Mad]:
    """64 to 67 as the administrator reports them, and the rest as nodes send them."""
    packet = struct.pack(">II", 5 << 28 | 0x11, 0x22) + mads.gid(7) + mads.gid(8)
    details = {
        **dict.fromkeys(range(64, 68), bytes(6) + mads.gid(7)),
        128: struct.pack(">H", 9),
        **dict.fromkeys(range(129, 132), struct.pack(">2xHB", 9, 3)),
        144: struct.pack(">2xHxBIHH", 9, 1, topology.ADAPTER_MASK, 0x21, 0x0432),
        145: struct.pack(">2xH2xQ", 9, 0x0002C90308000010),
        256: struct.pack(">2xHHBxHIQxB3s", 7, 0xFFFF, 2, 0x15, 1, 0xBAD, 0x82, b"\0\1\2"),
        257: struct.pack(">2xHHI", 7, 8, 0x8001) + packet,
        258: struct.pack(">2xHHI", 7, 8, 0x1234) + packet,
        259: struct.pack(">4H", 0xFF80, 7, 8, 0x8002) + packet + struct.pack(">HB", 9, 4),
    }
    result = []
    for tid, (number, data) in enumerate(details.items(), 8 << 32):
        body = notice(number, data)
        if number < 128:
            mad = mads.request(mads.SA, mads.NOTICE, tid, 9, 0, mads.REPORT, body + mads.gid(1))
        else:
            mad = Mad(mads.request(mads.SMP, mads.NOTICE, tid, 1, 0, mads.TRAP, body).data, 9, 1)
        result += [mad, mad.answer()]
    return result
