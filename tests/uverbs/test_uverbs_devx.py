"""DEVX commands as objects and connections. They are built from the kernel's mlx5_ifc.h, in the
order in which UCX sends them.

SPDX-License-Identifier: GPL-2.0-or-later
"""

import random
import struct
from errno import EBADF, EBUSY, ENOMEM, EREMOTEIO

import firmware
import pytest
from shown import read_calls

import call_script as v
from calls import Attr
from harness import fields, frames, report
from records import REDACTED, Section

OBJECT, UMEM = 0x1001, 0x1002
CREATE, DESTROY, MODIFY, QUERY = range(0x1000, 0x1004)
PATH = "qpc.primary_address_path."
MIB = 1 << 20


class Devx(v.Script):
    def command(
        self,
        method: int,
        handle: int,
        name: str,
        given: dict[str, int],
        answer: dict[str, int] | None = None,
        **header: int,
    ) -> int:
        shape = name.lower().replace("2err_qp", "qp_2err")
        request = firmware.pack(f"{shape}_in", {"opcode": firmware.opcode(name), **given})
        response = firmware.pack(f"{shape}_out", answer or {})
        first = Attr(0x1000, new=handle) if method == CREATE else Attr(0x1000, handle=handle)
        header["error"] = EREMOTEIO if response[0] else 0
        return self.ioctl(
            OBJECT, method, first, Attr(0x1001, request), Attr(0x1002, output=response), **header
        )

    def umem(self, handle: int, length: int, *more: Section, **header: int) -> int:
        numbers = [Attr(0x1001 + i, struct.pack("<Q", n)) for i, n in enumerate([MIB, length])]
        number = Attr(0x1004, output=struct.pack("<I", handle + 50))
        return self.ioctl(
            UMEM, CREATE, Attr(0x1000, new=handle), *numbers, number, more=more, **header
        )

    def qp(self, handle: int, qpn: int) -> None:
        queues = {"qpc.pd": 21, "qpc.cqn_snd": 9, "qpc.cqn_rcv": 9, "qpc.log_sq_size": 8}
        self.command(CREATE, handle, "CREATE_QP", queues, {"qpn": qpn})
        port = {"qpn": qpn, PATH + "vhca_port_num": 1, "qpc.rwe": 1}
        self.command(MODIFY, handle, "RST2INIT_QP", port)

    def connect(self, handle: int, peer: dict[str, int], psn: int = 0) -> None:
        access = {"opt_param_mask": 14, "qpc.rre": 1, "qpc.rwe": 1, "qpc.rae": 1}
        rest = {"qpc.mtu": 3, "qpc.log_rra_max": 2, PATH + "vhca_port_num": 1}
        self.command(MODIFY, handle, "INIT2RTR_QP", access | rest | peer)
        sending = {"qpc.log_sra_max": 2, "qpc.retry_count": 7, "qpc.next_send_psn": psn}
        self.command(MODIFY, handle, "RTR2RTS_QP", sending | {PATH + "ack_timeout": 18})


@pytest.fixture
def script(tmp_path):
    return Devx(tmp_path)


@pytest.mark.parametrize(
    ("method", "name", "least"),
    [
        (CREATE, "CREATE_QP", 8),
        (CREATE, "CREATE_CQ", 1),
        (CREATE, "CREATE_MKEY", 10),
        (MODIFY, "RST2INIT_QP", 6),
        (MODIFY, "INIT2RTR_QP", 20),
        (MODIFY, "RTR2RTS_QP", 10),
    ],
)
def test_members_are_where_the_kernels_header_puts_them(script, method, name, least):
    """Four fillings, so that a flag in the wrong place is unlikely to agree by luck."""
    places = firmware.members(f"{name.lower()}_in")
    leaves = {
        path: width
        for path, (_, width) in places.items()
        if 0 < width <= 64
        and not path.endswith(".")
        and not any(word in path for word in ("reserved", "secondary", "opcode"))
    }
    generator = random.Random(name)
    fillings = [{p: generator.getrandbits(width) for p, width in leaves.items()} for _ in range(4)]
    for filling in fillings:
        script.command(method, 1, name, filling)

    for filling, call in zip(fillings, read_calls(script.save()), strict=True):
        given = {path.rpartition(".")[2]: value for path, value in filling.items()}
        pairs = [
            (field.name, int(field.value, 0), given[last])
            for field in call.fields
            if field.name.startswith("uverbs.mlx5.")
            and (last := field.name.rpartition(".")[2]) in given
            and "devx" not in field.name
            and (method == MODIFY or last != "qpn")
        ]
        assert len(pairs) >= least
        assert [pair for pair in pairs if pair[1] != pair[2]] == []


def test_objects_have_lives_and_hold_each_other(script):
    script.write(3, bytes(8), struct.pack("<II", 0, 21))
    script.umem(1, MIB)
    script.command(CREATE, 2, "CREATE_CQ", {"cq_context.log_cq_size": 12}, {"cqn": 9})
    script.qp(3, 0x12ABCD)
    key = {"memory_key_mkey_entry.mkey_7_0": 0x77, "memory_key_mkey_entry.len": MIB}
    script.command(CREATE, 4, "CREATE_MKEY", key, {"mkey_index": 0x1234})
    script.command(CREATE, 5, "ALLOC_Q_COUNTER", {})
    busy = script.dealloc_pd(0, error=EBUSY)
    for handle in 3, 5:
        script.ioctl(OBJECT, DESTROY, Attr(0x1000, handle=handle))

    assert "PD 0 is still used by RC QP 0x12abcd" in script.findings()[busy]["in_use"]
    assert {
        row["type"]: (row["created"], row["destroyed"], row["peak_bytes"])
        for row in script.json()["objects"]
    } == {
        "pd": (1, 0, 0),
        "umem": (1, 0, MIB),
        "cq": (1, 0, 0),
        "qp": (1, 1, 0),
        "mr": (1, 0, 0),
        "devx": (1, 1, 0),
    }
    assert frames(script.path, "uverbs.life.qp == 1") == [4, 5, 9]
    assert frames(script.path, "uverbs.life.cq == 1") == [3, 4]
    assert frames(script.path, "_ws.malformed || uverbs.malformed") == []
    assert "rkey=0x123477" in report(script.path, "uverbs,errors", "-P")


def two_hosts(script, link_layer, mistake):
    for n in 1, 2:
        script.host = f"node{n}"
        script.query_port(link_layer, lid=n * (link_layer == v.INFINIBAND))
        script.query_gid(0, f"192.0.2.{n}")
        script.qp(3, 0x100 + n)
    for n, other in (1, 2), (2, 1):
        script.host = f"node{n}"
        peer = {"qpc.remote_qpn": 0x100 + other}
        if link_layer == v.ETHERNET:
            peer[PATH + "rgid_rip"] = int.from_bytes(v.gid(f"192.0.2.{other}"), "big")
        else:
            peer[PATH + "rlid"] = other
        script.connect(3, peer | (mistake if n == 1 else {}))


@pytest.mark.parametrize("link_layer", [v.INFINIBAND, v.ETHERNET])
@pytest.mark.parametrize(
    ("mistake", "expected"),
    [
        ({}, []),
        ({"qpc.remote_qpn": 0x999}, ["wrong_dest_qpn"]),
        ({"qpc.next_rcv_psn": 7}, ["psn_mismatch"]),
        ({"qpc.mtu": 2}, ["path_mtu_mismatch"]),
    ],
)
def test_qps_are_paired_and_judged_like_any_others(script, link_layer, mistake, expected):
    two_hosts(script, link_layer, mistake)
    verdict = script.verdict()
    assert [finding["kind"] for finding in verdict["findings"]] == expected
    if not mistake:
        (connection,) = verdict["connections"]
        assert sorted(end["qpn"] for end in connection["ends"]) == [0x101, 0x102]
        assert "2 QPs made with DEVX could not be seen" in report(script.path, "rdma,verdict")


def test_a_query_shows_a_qp_that_failed(script):
    two_hosts(script, v.INFINIBAND, {})
    script.command(QUERY, 3, "QUERY_QP", {"qpn": 0x102}, {"qpc.state": 6})
    assert script.verdict()["status"] == "error"


def test_each_refusal_has_its_status_syndrome_and_qp(script):
    script.qp(3, 0x61)
    refusals = [(3, 0x5EED02), (8, 0x5EED03), (8, 0x5EED03)]
    for status, syndrome in refusals:
        script.command(MODIFY, 3, "INIT2RTR_QP", {}, {"status": status, "syndrome": syndrome})
    assert [
        (f["kind"], f["count"], *map(f["values"].get, ["status", "syndrome", "qpn"]))
        for f in script.verdict()["findings"]
    ] == [("firmware", 1, 3, 0x5EED02, 0x61), ("firmware", 2, 8, 0x5EED03, 0x61)]
    text = report(script.path, "uverbs,errors")
    assert "status 0x3 (Bad parameter) and syndrome 0x5eed02" in text
    assert "status 0x8 (Limits exceeded) and syndrome 0x5eed03" in text


@pytest.mark.parametrize(
    ("limit", "kind"),
    [
        (v.memlock(8 * MIB, pinned=8 * MIB), "memlock"),
        (v.memlock(8 * MIB), "failed_call"),
        (v.memlock(0, capable=True), "failed_call"),
    ],
)
def test_a_umem_counts_against_the_locked_memory_limit(script, limit, kind):
    script.umem(1, MIB, limit, error=ENOMEM)
    (finding,) = script.verdict()["findings"]
    assert finding["kind"] == kind
    assert ("does not account for" in finding["text"]) == (kind == "failed_call")


def test_ucx_s_probes_are_no_warning(script):
    for name in "QUERY_LAG", "QUERY_HCA_CAP":
        script.append(script.here().devx(firmware.opcode(name), 0, bytes([3] + [0] * 15)))
    script.ioctl(7, 4, Attr(5, struct.pack("<i", -1)), error=EBADF)
    script.ioctl(14, 0, Attr(1, struct.pack("<Q", 2048)), error=ENOMEM)
    assert frames(script.save(), "uverbs.routine") == [1, 2, 3]
    (finding,) = script.verdict()["findings"]
    assert (finding["severity"], finding["values"]["verb"]) == ("note", "alloc_dm")


def test_a_blanked_command_is_not_read_as_zeros(script):
    script.qp(3, 0x61)
    script.command(MODIFY, 3, "INIT2RTR_QP", {"qpn": 0x61}, flags=REDACTED)
    for section in script.records[-1].sections:
        section.flags = REDACTED
    rows = fields(script.save(), "uverbs.mlx5.qpn", "uverbs.mlx5.qpc.remote_qpn")
    assert list(rows[-1].values()) == ["0x00000061", ""]
    assert script.verdict()["findings"] == []
