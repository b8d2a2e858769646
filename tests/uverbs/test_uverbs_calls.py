"""Whole calls: the same fields in every form, the Info column, rdma_cm, and blanked keys.

SPDX-License-Identifier: GPL-2.0-or-later
"""

import errno
import re
import socket
import struct
import subprocess
from pathlib import Path

import pytest
import uapi
from shown import decode, info, read_calls

from calls import EXTENDED, RXE, Attr, Host
from harness import RDMADUMP, ROOT, frames, sample
from records import UNFINISHED, Kind, Section, Tag, write_pcap

PROGRAMS = ["rc-pingpong", "ud-pingpong", "srq-pingpong", "rping", "write-bw", "devinfo"]
CAPS = {
    "max_send_wr": 16,
    "max_recv_wr": 500,
    "max_send_sge": 2,
    "max_recv_sge": 3,
    "max_inline_data": 64,
}
REDACTED = 2


@pytest.mark.parametrize("program", PROGRAMS)
def test_real_programs_decode_with_nothing_unknown_and_no_warning(program):
    capture = sample(f"rxe-{program}")
    unknown = "uverbs.unknown_call || uverbs.unknown_attribute || uverbs.unknown_driver"
    assert frames(capture, f'{unknown} || !uverbs.verb || _ws.expert.severity >= "Warning"') == []
    assert frames(capture, "uverbs.data && !uverbs.request.driver && !uverbs.response.driver") == []


def make_qp(host):
    """One create_qp as an ioctl, then as a command."""

    def pack(name, values):
        return uapi.pack(f"ib_uverbs_{name}", values, host.order)

    attrs = [Attr(0, new=4), Attr(2, handle=1), Attr(4, handle=2), Attr(5, handle=3)]
    attrs += [
        Attr(7, host.pack("Q", 0xABC)),
        Attr(8, pack("qp_cap", CAPS)),
        Attr(9, host.pack("Q", 2)),
    ]
    attrs += [Attr(13, output=pack("qp_cap", CAPS)), Attr(14, output=host.pack("I", 17))]
    handles = {"user_handle": 0xABC, "pd_handle": 1, "send_cq_handle": 2, "recv_cq_handle": 3}
    request = pack("create_qp", {**handles, **CAPS, "qp_type": 2, "srq_handle": 99})
    return host.ioctl(4, 0, *attrs), (
        24,
        request,
        pack("create_qp_resp", {"qp_handle": 4, "qpn": 17, **CAPS}),
    )


def same_verbs(host):
    def pack(name, **values):
        return uapi.pack(f"ib_uverbs_{name}", values, host.order)

    def u32(attr, value):
        return Attr(attr, host.pack("I", value))

    def u64(attr, value):
        return Attr(attr, host.pack("Q", value))

    def out(attr, value):
        return Attr(attr, output=host.pack("I", value))

    yield make_qp(host)
    yield (
        host.ioctl(
            3, 0, Attr(0, new=2), u32(1, 500), u64(2, 7), Attr(3, handle=5), u32(4, 1), out(6, 511)
        ),
        (
            18,
            pack("create_cq", user_handle=7, cqe=500, comp_vector=1, comp_channel=5),
            pack("create_cq_resp", cq_handle=2, cqe=511),
        ),
    )
    yield (
        host.ioctl(
            7,
            5,
            Attr(0, new=6),
            Attr(1, handle=1),
            u64(3, 64),
            u64(4, 4096),
            u64(5, 100),
            u32(6, 7),
            out(9, 11),
            out(10, 12),
        ),
        (
            9,
            pack("reg_mr", start=4096, length=100, hca_va=64, pd_handle=1, access_flags=7),
            pack("reg_mr_resp", mr_handle=6, lkey=11, rkey=12),
        ),
    )
    yield (
        host.ioctl(
            5,
            0,
            Attr(0, new=8),
            Attr(1, handle=1),
            u64(4, 7),
            u32(5, 10),
            u32(6, 2),
            u32(7, 3),
            u64(9, 0),
            out(11, 15),
            out(12, 4),
        ),
        (
            39,
            pack("create_xsrq", user_handle=7, pd_handle=1, max_wr=10, max_sge=2, srq_limit=3),
            pack("create_srq_resp", srq_handle=8, max_wr=15, max_sge=4),
        ),
    )
    yield (
        host.ioctl(4, 1, Attr(0, handle=4), out(1, 3)),
        (27, pack("destroy_qp", qp_handle=4), host.pack("I", 3)),
    )
    yield host.ioctl(1, 0, Attr(0, handle=1)), (4, pack("dealloc_pd", pd_handle=1))


@pytest.mark.parametrize("order", "<>")
def test_a_verb_has_the_same_fields_in_all_three_forms(tmp_path, order):
    host = Host(order, RXE)
    records = [
        r for ioctl, old in same_verbs(host) for r in (ioctl, host.invoke(*old), host.write(*old))
    ]
    calls = decode(tmp_path, *records)
    for ioctl, invoked, written in zip(calls[::3], calls[1::3], calls[2::3], strict=True):
        assert ioctl["verb"] == invoked["verb"] == written["verb"]
        assert invoked.values() == written.values()
        assert ioctl.values() == written.values() - {("uverbs.qp.is_srq", "0")}
        assert ioctl.values()


def modify_qp(host, error=0, **values):
    return host.invoke(
        26, uapi.pack("ib_uverbs_modify_qp", {"qp_handle": 4, **values}), error=error
    )


def test_the_info_column_reads_like_a_call(tmp_path):
    host = Host(driver=RXE)
    to_rtr = {"attr_mask": 1 | 1 << 8 | 1 << 20, "qp_state": 2, "path_mtu": 5, "dest_qp_num": 0x12}
    records = [
        modify_qp(host, **to_rtr),
        make_qp(host)[0],
        modify_qp(host, attr_mask=1, qp_state=1, path_mtu=3),
        modify_qp(host, errno.EINVAL, **to_rtr),
        host.write(4, host.pack("I", 1), flags=UNFINISHED),
        host.record(Kind.ASYNC_EVENT, [Section(Tag.OUTPUT, host.pack("QI4x", 2, 10))]),
    ]
    assert info(write_pcap(tmp_path / "calls.pcap", records)) == [
        "modify_qp qp_handle=4 →RTR mtu=4096 dest_qpn=0x12 = OK",
        "create_qp pd=1 cq=2 recv_cq=3 type=RC send_wr=16 recv_wr=500 send_sge=2 recv_sge=3"
        " inline=64 = OK (qp=0x11)",
        "modify_qp qp=0x11 RESET→INIT = OK",
        "modify_qp qp=0x11 INIT→RTR mtu=4096 dest_qpn=0x12 = EINVAL",
        "dealloc_pd pd=1 = ? (unfinished)",
        "get_async_event = OK (PORT_ERR port=2)",
    ]


def test_modify_qp_shows_only_the_attributes_in_its_mask(tmp_path):
    header = Path("/usr/include/infiniband/verbs.h").read_text()
    bits = {
        name: int(bit)
        for name, bit in re.findall(
            r"\tIBV_QP_(\w+)\s*= 1 <<\s+(\d+),",
            header[header.index("enum ibv_qp_attr_mask") :].partition("}")[0],
        )
    }
    fields = {
        "STATE": "qp_state",
        "CUR_STATE": "cur_qp_state",
        "ACCESS_FLAGS": "qp_access_flags",
        "PORT": "port_num",
        "AV": "dest",
        "ALT_PATH": "alt_dest alt_pkey_index alt_port_num alt_timeout",
        "MAX_QP_RD_ATOMIC": "max_rd_atomic",
        "DEST_QPN": "dest_qp_num",
        "CAP": "",
        "RATE_LIMIT": "",
    }
    calls = decode(tmp_path, *(modify_qp(Host(), attr_mask=1 << bit) for bit in bits.values()))
    assert len(bits) >= 21
    for name, call in zip(bits, calls, strict=True):
        shown = {field.split(".")[2] for field, _ in call.values()} - {"handle", "attr_mask"}
        assert shown == set(fields.get(name, name.lower()).split())
        assert call[f"qp.attr_mask.{name.lower()}"] == "1"


def test_mlx5_queues_show_what_the_probe_asked_libmlx5_for():
    capture = sample("standin-mlx5")
    (cq,) = read_calls(capture, 'uverbs.verb == "create_cq"')
    target, initiator = read_calls(capture, 'uverbs.verb == "create_qp"')
    (refused,) = read_calls(capture, "uverbs.mlx5.devx.status != 0")
    assert (cq["mlx5.cq.cqe_comp_en"], cq["mlx5.cq.cqe_comp_res_format.csum"]) == ("1", "1")
    assert (target["mlx5.qp.flags.type_dct"], target.number("mlx5.qp.access_key")) == (
        "1",
        0x1234ABCD,
    )
    assert initiator["mlx5.qp.flags.type_dci"] == "1"
    assert "mlx5.qp.access_key" not in initiator
    assert "QUERY_VPORT_COUNTER" in refused.label("mlx5.devx.opcode")
    assert refused.number("mlx5.devx.syndrome") == 0x5EED01


def test_rping_connects_the_queue_pairs_that_it_made():
    calls = read_calls(sample("rxe-rping"))

    def first(verb, field):
        return next(call for call in calls if call["verb"] == verb and field in call)

    connect = first("rdma_connect", "cm.qp_num")
    request = first("rdma_get_cm_event", "cm.qp_num")
    made = [call for call in calls if "qp.qpn" in call and call["pid"] == connect["pid"]]
    assert connect["cm.qp_num"] == request["cm.qp_num"] == made[0]["qp.qpn"]
    assert "CONNECT_REQUEST" in request.label("cm.event")
    resolve = first("rdma_resolve_addr", "cm.dst.ipv4")
    assert (resolve["cm.dst.ipv4"], resolve["cm.dst.port"]) == ("192.0.2.1", "7174")
    path = first("rdma_query", "cm.path.dgid")
    assert path["cm.path.dgid"] == "::ffff:192.0.2.1"
    assert path["cm.path.mtu"] == first("rdma_init_qp_attr", "cm.qp.path_mtu")["cm.qp.path_mtu"]


@pytest.mark.parametrize("order", "<>")
def test_socket_addresses_and_private_data(tmp_path, order):
    host = Host(order)
    inet6 = (
        host.pack("H", 10)
        + struct.pack(">H4x", 7174)
        + socket.inet_pton(socket.AF_INET6, "2001:db8::1")
        + host.pack("I", 3)
    )
    infiniband = host.pack("H", 27) + struct.pack(
        ">H4x16sQQ", 0x8001, b"\xfe\x80", 0x1061C06, 2**64 - 1
    )
    reject = host.pack("IBB2x", 1, 3, 28) + b"abc".ljust(256, b"x")
    resolve, bind, rejected = decode(
        tmp_path,
        host.cm(3, bytes(28) + inet6 + host.pack("II", 1, 2000)),
        host.cm(20, host.pack("IH2x", 1, 48) + infiniband.ljust(128, b"\0")),
        host.cm(9, reject),
    )
    assert [resolve[f"cm.dst.{name}"] for name in ("ipv6", "port", "scope_id")] == [
        "2001:db8::1",
        "7174",
        "3",
    ]
    assert (bind["cm.src.gid"], bind.number("cm.src.pkey"), bind.number("cm.src.sid")) == (
        "fe80::",
        0x8001,
        0x1061C06,
    )
    assert rejected["cm.private_data"] == "61:62:63"


def test_lists_end_where_the_kernel_stopped_writing(tmp_path):
    host = Host()
    entries = b"".join(uapi.pack("ib_uverbs_gid_entry", {"gid_index": i}) for i in (0, 5, 9))
    gids, polled, handles, table = decode(
        tmp_path,
        host.ioctl(
            0,
            5,
            Attr(2, output=entries),
            Attr(0, host.pack("Q", 32)),
            Attr(3, output=host.pack("Q", 2)),
        ),
        host.write(21, bytes(16), host.pack("I4x", 1) + bytes(48 * 3)),
        host.ioctl(
            0, 1, Attr(2, output=host.pack("III", 7, 8, 9)), Attr(1, output=host.pack("I", 2))
        ),
        host.write(EXTENDED | 55, host.pack("6I", 0, 1, 3, 4, 5, 6), error=errno.EINVAL),
    )
    assert gids.all("gid.entry.gid_index") == ["0", "5"]
    assert len(polled.all("wc.status")) == 1
    assert handles.all("info.handle") == ["7", "8"]
    assert table.all("wq.handle") == ["3", "4"]


def test_a_blanked_key_is_not_a_zero(tmp_path):
    host = Host(driver=RXE)
    post = uapi.pack("ib_uverbs_post_send", {"wr_count": 1, "sge_count": 1, "wqe_size": 56})
    connect = uapi.pack(
        "rdma_ucm_connect", {"conn_param.valid": 1, "conn_param.private_data_len": 8}
    )
    cases = [
        (host.invoke(9, bytes(40), bytes(12)), "mr.lkey mr.rkey"),
        (host.ioctl(7, 4, Attr(7, output=bytes(4)), Attr(8, output=bytes(4))), "mr.lkey mr.rkey"),
        (host.write(14, bytes(16), bytes(8)), "mw.rkey"),
        (modify_qp(host, attr_mask=1 << 6), "qp.qkey"),
        (host.write(28, post + bytes(56 + 16), bytes(4)), "wr.opcode wr.rkey sge.lkey"),
        (host.cm(6, connect), "cm.qkey cm.private_data"),
    ]
    plain = decode(tmp_path, *(record for record, _ in cases))
    for record, _ in cases:
        for section in record.sections:
            section.flags = REDACTED * (section.tag >= Tag.REQUEST)
    blanked = decode(tmp_path, *(record for record, _ in cases))
    for (_, keys), before, after in zip(cases, plain, blanked, strict=True):
        assert all(key in before and key not in after for key in keys.split()), keys
        assert any(field.label.endswith(": redacted") for field in after.fields)
    assert not any("key=" in line for line in info(tmp_path / "calls.pcap"))


def test_redaction_changes_no_value_that_still_shows(tmp_path):
    def record(name, *options):
        command = [RDMADUMP, "-q", *options, "-w", tmp_path / name, "--", "mlx5-probe", "queues"]
        subprocess.run([ROOT / "tests/labs/mlx5/run", *command], check=True, capture_output=True)
        moving = re.compile(r"_addr$|user_handle|\.data$|\.fd$")
        calls = read_calls(tmp_path / name)
        return [{pair for pair in call.values() if not moving.search(pair[0])} for call in calls]

    plain, redacted = record("plain.pcap"), record("redacted.pcap", "--redact-keys")
    assert (
        set().union(*(after - before for before, after in zip(plain, redacted, strict=True)))
        == set()
    )
    assert {name for name, _ in set().union(*plain) - set().union(*redacted)} == {
        "uverbs.mlx5.qp.access_key"
    }
