"""Builds the recordings of a job's ranks, for what one guest with soft-RoCE cannot show:
InfiniBand, many hosts, and clocks that differ.

SPDX-License-Identifier: GPL-2.0-or-later
"""

import struct
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import call_script as verbs
from calls import MLX5
from harness import json_report
from records import Kind, Record, Section, Tag, write_pcap

MS, SECOND = 10**6, 10**9
LOC_LEN, LOC_PROT, FLUSHED, INVALID, ACCESS, OPERATION, RETRIES, RNR = 1, 4, 5, 9, 10, 11, 12, 13
WRITE, SEND, READ, ADD = 0, 2, 4, 6
LOCAL_WRITE, REMOTE_WRITE, REMOTE_READ, ANY_ACCESS = 1, 2, 4, 15
SIGKILL, SIGTERM = 9, 15
PORT_ACTIVE, PORT_ERR = 9, 10


def facts(tag: int, values: dict[Any, Any], index: int = 0) -> Section:
    return Section(tag, "".join(f"{k} {v}\n" for k, v in values.items()).encode(), index)


@dataclass
class Qp:
    rank: "Rank"
    handle: int
    qpn: int
    psn: int

    def connect(self, peer: "Qp", to_rts: bool = True, **wrong: Any) -> None:
        """`wrong` replaces attributes, under the names of Script.modify_qp."""
        attributes = {"dest_qpn": peer.qpn, "rq_psn": peer.psn, "sq_psn": self.psn}
        attributes |= {"dgid": peer.rank.address, "dlid": peer.rank.lid, "grh": not peer.rank.lid}
        script = self.rank.script()
        script.modify_qp(self.handle, verbs.RTR, verbs.TO_RTR, **attributes | wrong)
        if to_rts:
            script.modify_qp(self.handle, verbs.RTS, verbs.TO_RTS, **attributes | wrong)

    def init(self, access: int = ANY_ACCESS, pkey_index: int = 0) -> None:
        self.rank.script().modify_qp(
            self.handle, verbs.INIT, verbs.TO_INIT, access=access, pkey_index=pkey_index
        )

    def move(self, state: int) -> None:
        self.rank.script().modify_qp(self.handle, state, verbs.STATE)

    def destroy(self) -> None:
        self.rank.script().destroy_qp(self.handle)

    def fail(self, status: int, *request: Section) -> None:
        completion = Section(Tag.WC, struct.pack("<QIIIII4x", 1, status, 0, 0x81, self.qpn, 1))
        self.rank.script().add(Kind.COMPLETION, completion, *request, result=1)


def request(
    opcode: int | None, length: int, rkey: int = 0, address: int = 0x10000, lkey: int = 0
) -> Section:
    """What --data-path keeps. Without an opcode it is a receive."""
    flags = 2 | (opcode is None)
    head = struct.pack("<QQQ8I", 1, length, address, rkey, flags, opcode or 0, 0, 1, 0, 0, 0)
    return Section(Tag.WORK_REQUEST, head + struct.pack("<QII", address, length, lkey))


@dataclass
class Rank:
    job: "Job"
    number: int
    host: str
    address: str
    lid: int = 0
    handles: int = 10

    def script(self) -> verbs.Script:
        """The job's script, set to make its next calls as this rank."""
        identity = self.number + 1
        self.job.host = self.host
        self.job.defaults = {"driver": MLX5, "pid": 1000 + self.number}
        self.job.defaults |= {"process": identity, "context": identity}
        return self.job

    def qp(self, qp_type: int = verbs.RC, psn: int = 0, qpn: int = 0, **init: int) -> Qp:
        """As on real hosts, every rank's QPs get the same numbers."""
        self.handles += 1
        made = Qp(self, self.handles, qpn or 0x100 + self.handles, psn)
        self.script().create_qp(made.handle, qp_type, qpn=made.qpn)
        self.job.records[-1].sections.append(Section(Tag.WATCHED, struct.pack("<I", 1)))
        made.init(**init)
        return made

    def region(self, key: int, access: int = ANY_ACCESS, pd: int = 0) -> int:
        self.handles += 1
        self.script().reg_mr(self.handles, 4096, access=access, key=key, pd=pd)
        return self.handles

    def tell(self, kind: Kind, *more: Section, **values: Any) -> None:
        self.script().add(kind, facts(Tag.FACTS, values), *more)

    def port(
        self,
        gids: list[tuple[str, int, int]] | None = None,
        pkeys: list[int] | None = None,
        counters: dict[str, int] | None = None,
        state: int = verbs.ACTIVE,
    ) -> None:
        """A reading of the port. A GID is an address, a type and the length of its prefix."""
        entries = [
            {"gid": where if ":" in where else f"::ffff:{where}", "type": t, "prefix_length": bits}
            for where, t, bits in gids or [(self.address, verbs.ROCE_V2, 16)]
        ]
        self.tell(
            Kind.PORT_STATE,
            *(facts(Tag.GID, entry, index) for index, entry in enumerate(entries)),
            facts(Tag.PKEYS, dict(enumerate(pkeys or [0xFFFF]))),
            facts(Tag.COUNTERS, counters or {}, 1),
            number=1,
            state=state,
            link_layer=verbs.INFINIBAND if self.lid else verbs.ETHERNET,
            lid=self.lid,
            gids_whole=1,
            pkeys_whole=1,
        )

    def exit(self, **how: int) -> None:
        self.tell(Kind.EXIT, **how)


@dataclass
class Job(verbs.Script):
    """Each record comes `step` after the one before, and bears the time of its host's clock."""

    folder: Path
    skews: dict[str, int] = field(default_factory=dict)
    now: int = 10**18
    step: int = 10_000

    def __post_init__(self) -> None:
        super().__init__(self.folder)
        self.ranks: list[Rank] = []

    def append(self, record: Record, *more: Section, **header: int) -> int:
        self.now += self.step
        return super().append(
            record, *more, start=self.now + self.skews.get(self.host, 0), **header
        )

    def wait(self, nanoseconds: int) -> None:
        self.now += nanoseconds

    def rank(
        self, infiniband: bool = False, host: str = "", address: str = "", **port: Any
    ) -> Rank:
        number = len(self.ranks)
        address = address or f"10.0.{number // 250}.{number % 250 + 1}"
        made = Rank(self, number, host or f"node{number}", address, (number + 1) * infiniband)
        self.ranks.append(made)
        made.port(**port)
        made.tell(Kind.PROCESS, rank=number)
        made.script().alloc_pd(0)
        return made

    def pair(self, infiniband: bool = False, **wrong: Any) -> tuple[Qp, Qp]:
        """Two new ranks, connected. `wrong` goes to the first one's QP."""
        return link(self.rank(infiniband), self.rank(infiniband), **wrong)

    def save(self, without: str = "") -> Path:
        """Merged by time, as mergecap would, and without the recording of one host."""
        kept = (r for r in self.records if not without or r.find(Tag.HOST) != without.encode())
        return write_pcap(self.path, sorted(kept, key=lambda record: record.start))

    def judged(self, without: str = "") -> list[dict[str, Any]]:
        """The findings, but for those about the hosts themselves."""
        found = json_report(self.save(without), "rdma,json")["findings"]
        return [f for f in found if f["topic"] != "hosts" and f["kind"] != "program_failed"]

    def only(self, kind: str, severity: str = "error") -> dict[str, Any]:
        found = self.judged()
        assert [(f["kind"], f["severity"]) for f in found] == [(kind, severity)], found
        return found[0]


def link(a: Rank, b: Rank, **wrong: Any) -> tuple[Qp, Qp]:
    near, far = a.qp(), b.qp()
    near.connect(far, **wrong)
    far.connect(near)
    return near, far
