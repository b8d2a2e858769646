"""Builds the records of hosts' states, for what one guest cannot show.

SPDX-License-Identifier: GPL-2.0-or-later
"""

from dataclasses import dataclass, field
from typing import Any

from records import Kind, Record, Section, Tag, origin

DOWN, INIT, ACTIVE = 1, 2, 4
ROCE_V1, ROCE_V2 = 1, 2
UNLIMITED = 2**64 - 1
GIDS = [
    ("fe80::1", ROCE_V1),
    ("fe80::1", ROCE_V2),
    ("::ffff:10.0.0.1", ROCE_V1),
    ("::ffff:10.0.0.1", ROCE_V2),
]
SYSTEM = {"moment": "start", "kernel": "6.8.0", "rdma_core": "50.0"}
ADAPTER = {"firmware": "28.39.1002", "board_id": "MT_1", "node": "/dev/infiniband/uverbs0"}
ADAPTER |= {"node_error": 0, "max_qp": 1000, "pcie_width": 16, "pcie_max_width": 16}
ADAPTER |= {"pcie_speed": 32000, "pcie_max_speed": 32000}
PORT = {"number": 1, "state": ACTIVE, "link_layer": 2, "active_mtu": 5, "gids_whole": 1}
PORT |= {"rate": "400 Gb/sec (4X NDR)", "pfc_enabled": "0x8", "dscp_map": "26:3"}
PROCESS = {"memlock": UNLIMITED, "cap_ipc_lock": 0}


def facts(tag: int, values: dict[Any, Any], index: int = 0) -> Section:
    """A value of None has no line."""
    lines = (f"{name} {value}\n" for name, value in values.items() if value is not None)
    return Section(tag, "".join(lines).encode(), index)


@dataclass
class Host:
    """A healthy RoCE host, but for `changes`, each of which replaces the fact of that name."""

    name: str
    changes: dict[str, Any] = field(default_factory=dict)

    def record(
        self,
        kind: Kind,
        values: dict[str, Any],
        *more: Section,
        device: str = "mlx5_0",
        **header: int,
    ) -> Record:
        values = {name: self.changes.get(name, value) for name, value in values.items()}
        return Record(kind, [*origin(self.name, device), facts(Tag.FACTS, values), *more], **header)

    def adapter(self, device: str = "mlx5_0", **other: Any) -> list[Record]:
        own = Host(self.name, self.changes | other)
        return [
            own.record(Kind.ADAPTER, ADAPTER | {"open_error": None}, device=device),
            own.port(device),
        ]

    def port(self, device: str = "mlx5_0", **other: Any) -> Record:
        own = Host(self.name, self.changes | other)
        gids = enumerate(own.changes.get("gids", GIDS))
        table = (facts(Tag.GID, {"gid": gid, "type": kind}, index) for index, (gid, kind) in gids)
        return own.record(Kind.PORT_STATE, PORT, *table, device=device)

    def start(self) -> list[Record]:
        return [self.record(Kind.SYSTEM, SYSTEM), *self.adapter()]

    def process(self, pid: int = 100, process: int = 1, **end: int) -> list[Record]:
        """A `process` of 0 is a command that made no call."""
        return [
            self.record(Kind.PROCESS, PROCESS | {"rank": pid - 100}, pid=pid, process=process),
            self.record(Kind.EXIT, end or {"status": 0}, pid=pid, process=process),
        ]
