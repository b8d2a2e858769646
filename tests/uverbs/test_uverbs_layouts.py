"""Each structure's fields against offsetof in the uAPI headers, in both byte orders.

A structure is filled with random bytes. Each member must then show as a field of its own name,
place, size and value, and each field must be a member.

SPDX-License-Identifier: GPL-2.0-or-later
"""

import random
import re
from collections.abc import Callable
from dataclasses import dataclass, field

import pytest
import uapi
from shown import decode

from calls import BNXT_RE, EFA, EXTENDED, IRDMA, MLX4, MLX5, RXE, UHW_IN, UHW_OUT, Attr, Host
from records import Kind, Section, Tag

ALL = -1
# Members that are not fields: padding, and pointers that the record has followed.
HIDDEN = re.compile(r"(.*\.)?(reserved\w*|rsvd0|response|optval|hdr\.\w+)$")
# Where a field is not named after its member, since the ioctl has another name or meaning for it.
RENAMED = {
    "hca_va": "iova",
    "async_fd": "fd",
    "comp_channel": "fd",
    "general_caps": "general_odp_caps",
    "mlx5_ib_support_multi_pkt_send_wqes": "support_multi_pkt_send_wqes",
    "qp_attr_mask": "attr_mask",
}


@dataclass
class Case:
    struct: str
    wrap: Callable[[Host, bytes], object]
    # Each is a setting of the members that decide which others count.
    variants: tuple[dict[str, int], ...] = ({},)
    renamed: dict[str, str] = field(default_factory=dict)
    unread: str = "$^"  # members that the kernel does not read or write here, or checked elsewhere
    driver: int = MLX5


def size(name):
    return uapi.structs()[name][0]


def number(command):
    extended = command.startswith("EX_")
    return (
        uapi.constants("IB_USER_VERBS_")[
            ("EX_CMD_" if extended else "CMD_") + command.removeprefix("EX_")
        ]
        | EXTENDED * extended
    )


def request(command, struct, *variants, **rest):
    """The driver's bytes that follow show that the structure's size is right too."""

    def wrap(host, data):
        return host.write(number(command), data, driver_request=b"\xdd" * 8, error=22)

    return Case(f"ib_uverbs_{struct}", wrap, variants or ({},), driver=RXE, **rest)


def response(command, struct, *variants, **rest):
    def wrap(host, data):
        return host.write(number(command), bytes(128), data)

    return Case(f"ib_uverbs_{struct}", wrap, variants or ({},), **rest)


def driver_part(command, direction, struct, *variants, **rest):
    def wrap(host, data):
        part = Attr(UHW_IN, data) if direction == "in" else Attr(UHW_OUT, output=data)
        return host.ioctl(0, 0, Attr(2, host.pack("Q", number(command))), part)

    return Case(struct, wrap, variants or ({},), **rest)


def attribute(obj, method, attr, direction, struct, *variants, before=(), **rest):
    def wrap(host, data):
        given = Attr(attr, data) if direction == "in" else Attr(attr, output=data)
        return host.ioctl(obj, method, *before, given)

    return Case(struct, wrap, variants or ({},), **rest)


def cm_request(command, struct, *variants, **rest):
    def wrap(host, data):
        return host.cm(uapi.constants("RDMA_USER_CM_CMD_")[command], data, error=22)

    return Case(f"rdma_ucm_{struct}", wrap, variants or ({},), **rest)


def cm_response(command, struct, *variants, option=0, **rest):
    def wrap(host, data):
        return host.cm(
            uapi.constants("RDMA_USER_CM_CMD_")[command], host.place(16, (12, "I", option)), data
        )

    return Case(struct, wrap, variants or ({},), **rest)


def flow_spec(struct, kind):
    def wrap(host, data):
        head = uapi.pack("ib_uverbs_create_flow", {"flow_attr.num_of_specs": 1}, host.order)
        return host.invoke(number("EX_CREATE_FLOW"), head + data, error=22)

    name = f"ib_uverbs_flow_spec_{struct}"
    return Case(name, wrap, ({"type": kind, "size": size(name)},))


def work_request(command, struct, *variants, **rest):
    def wrap(host, data):
        head = uapi.pack("ib_uverbs_post_send", {"wr_count": 1, "wqe_size": len(data)}, host.order)
        return host.write(number(command), head + data, error=22)

    return Case(f"ib_uverbs_{struct}", wrap, variants or ({},), **rest)


def completion(host, data):
    return host.write(number("POLL_CQ"), bytes(16), host.pack("I4x", 1) + data)


def event(host, data):
    return host.record(Kind.ASYNC_EVENT, [Section(Tag.OUTPUT, data)])


def path(host, data):
    route = uapi.pack("rdma_ucm_query_route_resp", {"num_paths": 1}, host.order)
    return host.cm(5, bytes(16), route[:8] + data + route[8 + len(data) :])


NO_WORK = {"wr_count": 0, "sge_count": 0}
QP_TYPES = {"qp_type": 2, "is_srq": 1}, {"qp_type": 10}
CASES = [
    response("GET_CONTEXT", "get_context_resp"),
    response("QUERY_DEVICE", "query_device_resp"),
    request("EX_QUERY_DEVICE", "ex_query_device"),
    response("EX_QUERY_DEVICE", "ex_query_device_resp"),
    request("QUERY_PORT", "query_port"),
    response("QUERY_PORT", "query_port_resp"),
    attribute(0, 2, 1, "out", "ib_uverbs_query_port_resp_ex"),
    attribute(0, 6, 3, "out", "ib_uverbs_gid_entry"),
    request("ALLOC_PD", "alloc_pd"),
    response("ALLOC_PD", "alloc_pd_resp"),
    request("DEALLOC_PD", "dealloc_pd"),
    request("OPEN_XRCD", "open_xrcd"),
    response("OPEN_XRCD", "open_xrcd_resp"),
    request("CLOSE_XRCD", "close_xrcd"),
    request("REG_MR", "reg_mr"),
    response("REG_MR", "reg_mr_resp"),
    request("REREG_MR", "rereg_mr", {"flags": 7}, renamed={"flags": "rereg_flags"}),
    response("REREG_MR", "rereg_mr_resp"),
    request("DEREG_MR", "dereg_mr"),
    request("ALLOC_MW", "alloc_mw"),
    response("ALLOC_MW", "alloc_mw_resp"),
    request("DEALLOC_MW", "dealloc_mw"),
    attribute(7, 2, 3, "in", "ib_uverbs_sge"),
    attribute(3, 0, 12, "in", "ib_uverbs_buffer_desc"),
    response("CREATE_COMP_CHANNEL", "create_comp_channel_resp"),
    request("CREATE_CQ", "create_cq"),
    response("CREATE_CQ", "create_cq_resp"),
    request("EX_CREATE_CQ", "ex_create_cq"),
    response("EX_CREATE_CQ", "ex_create_cq_resp"),
    request("RESIZE_CQ", "resize_cq"),
    response("RESIZE_CQ", "resize_cq_resp"),
    request("EX_MODIFY_CQ", "ex_modify_cq", {"attr_mask": 1}),
    request("REQ_NOTIFY_CQ", "req_notify_cq"),
    request("DESTROY_CQ", "destroy_cq"),
    response("DESTROY_CQ", "destroy_cq_resp"),
    request("POLL_CQ", "poll_cq"),
    Case("ib_uverbs_wc", completion, ({"wc_flags": 2}, {"wc_flags": 4})),
    request("CREATE_QP", "create_qp", *QP_TYPES, renamed={"pd_handle": "xrcd.handle"}),
    response("CREATE_QP", "create_qp_resp"),
    request("EX_CREATE_QP", "ex_create_qp", {**QP_TYPES[0], "comp_mask": 1, "create_flags": ALL}),
    response("EX_CREATE_QP", "ex_create_qp_resp"),
    attribute(4, 0, 8, "in", "ib_uverbs_qp_cap"),
    attribute(4, 0, 13, "out", "ib_uverbs_qp_cap"),
    request("OPEN_QP", "open_qp", renamed={"pd_handle": "xrcd.handle", "qpn": "open_qpn"}),
    request("QUERY_QP", "query_qp"),
    response("QUERY_QP", "query_qp_resp"),
    request("MODIFY_QP", "modify_qp", {"attr_mask": ALL}),
    request("EX_MODIFY_QP", "ex_modify_qp", {"base.attr_mask": ALL}),
    response("EX_MODIFY_QP", "ex_modify_qp_resp"),
    request("DESTROY_QP", "destroy_qp"),
    response("DESTROY_QP", "destroy_qp_resp"),
    request("POST_SEND", "post_send", NO_WORK),
    request("POST_RECV", "post_recv", NO_WORK),
    request("POST_SRQ_RECV", "post_srq_recv", NO_WORK),
    response("POST_SEND", "post_send_resp"),
    work_request("POST_SEND", "send_wr", *({"opcode": opcode} for opcode in (1, 2, 5, 9))),
    work_request("POST_RECV", "recv_wr"),
    request("CREATE_AH", "create_ah"),
    response("CREATE_AH", "create_ah_resp"),
    request("DESTROY_AH", "destroy_ah"),
    request("ATTACH_MCAST", "attach_mcast"),
    request("DETACH_MCAST", "detach_mcast"),
    request("CREATE_SRQ", "create_srq"),
    request("CREATE_XSRQ", "create_xsrq", {"srq_type": 1}, {"srq_type": 2}),
    response("CREATE_SRQ", "create_srq_resp"),
    request("MODIFY_SRQ", "modify_srq", {"attr_mask": 3}),
    request("QUERY_SRQ", "query_srq"),
    response("QUERY_SRQ", "query_srq_resp"),
    request("DESTROY_SRQ", "destroy_srq"),
    response("DESTROY_SRQ", "destroy_srq_resp"),
    request("EX_CREATE_WQ", "ex_create_wq"),
    response("EX_CREATE_WQ", "ex_create_wq_resp"),
    request("EX_MODIFY_WQ", "ex_modify_wq", {"attr_mask": 7}),
    request("EX_DESTROY_WQ", "ex_destroy_wq"),
    response("EX_DESTROY_WQ", "ex_destroy_wq_resp"),
    request("EX_CREATE_RWQ_IND_TBL", "ex_create_rwq_ind_table"),
    response("EX_CREATE_RWQ_IND_TBL", "ex_create_rwq_ind_table_resp"),
    request("EX_DESTROY_RWQ_IND_TBL", "ex_destroy_rwq_ind_table"),
    request("EX_CREATE_FLOW", "create_flow", {"flow_attr.num_of_specs": 0}),
    response("EX_CREATE_FLOW", "create_flow_resp"),
    request("EX_DESTROY_FLOW", "destroy_flow"),
    flow_spec("eth", 0x20),
    flow_spec("ipv4", 0x30),
    flow_spec("ipv6", 0x131),
    flow_spec("esp", 0x34),
    flow_spec("tcp_udp", 0x41),
    flow_spec("tunnel", 0x50),
    flow_spec("gre", 0x51),
    flow_spec("mpls", 0x60),
    flow_spec("action_tag", 0x1000),
    flow_spec("action_handle", 0x1002),
    flow_spec("action_count", 0x1003),
    attribute(13, 0, 1, "in", "ib_uverbs_flow_action_esp"),
    attribute(13, 0, 3, "in", "ib_uverbs_flow_action_esp_keymat_aes_gcm"),
    attribute(13, 0, 5, "in", "ib_uverbs_flow_action_esp_encap"),
    Case("ib_uverbs_async_event_desc", event),
    driver_part(
        "GET_CONTEXT", "in", "mlx5_ib_alloc_ucontext_req_v2", renamed={"comp_mask": "req_comp_mask"}
    ),
    driver_part("GET_CONTEXT", "out", "mlx5_ib_alloc_ucontext_resp", {"comp_mask": 7}),
    driver_part("EX_QUERY_DEVICE", "out", "mlx5_ib_query_device_resp"),
    driver_part("ALLOC_PD", "out", "mlx5_ib_alloc_pd_resp"),
    driver_part("CREATE_CQ", "in", "mlx5_ib_create_cq", {"flags": 2}),
    driver_part("CREATE_CQ", "out", "mlx5_ib_create_cq_resp"),
    driver_part("RESIZE_CQ", "in", "mlx5_ib_resize_cq"),
    driver_part("CREATE_SRQ", "in", "mlx5_ib_create_srq"),
    driver_part("CREATE_SRQ", "out", "mlx5_ib_create_srq_resp"),
    driver_part("CREATE_QP", "in", "mlx5_ib_create_qp", {"flags": ALL}, {"flags": 0}),
    driver_part("CREATE_QP", "out", "mlx5_ib_create_qp_resp", {"comp_mask": 0x1F}),
    attribute(4, 0, UHW_IN, "in", "mlx5_ib_create_qp_rss", before=[Attr(6, handle=1)]),
    driver_part("EX_MODIFY_QP", "in", "mlx5_ib_modify_qp"),
    driver_part("EX_MODIFY_QP", "out", "mlx5_ib_modify_qp_resp"),
    driver_part("CREATE_AH", "out", "mlx5_ib_create_ah_resp"),
    attribute(0, 0x1000, 0x1001, "out", "mlx5_ib_uapi_query_port", {"flags": 0x3F}),
    driver_part(
        "EX_QUERY_DEVICE", "out", "mlx4_uverbs_ex_query_device_resp", {"comp_mask": 1}, driver=MLX4
    ),
    driver_part("EX_QUERY_DEVICE", "out", "efa_ibv_ex_query_device_resp", driver=EFA),
    driver_part(
        "GET_CONTEXT",
        "out",
        "efa_ibv_alloc_ucontext_resp",
        driver=EFA,
        unread="comp_mask|cmds_supp",
    ),
    driver_part(
        "GET_CONTEXT",
        "out",
        "irdma_alloc_ucontext_resp",
        driver=IRDMA,
        unread="max_pds|max_qps|wq_size|db_mmap|rsvd|revd|comp_mask|min_hw_wq|max_hw_srq",
    ),
    driver_part("EX_QUERY_DEVICE", "out", "bnxt_re_query_device_ex_resp", driver=BNXT_RE),
    cm_request("CREATE_ID", "create_id"),
    cm_response("CREATE_ID", "rdma_ucm_create_id_resp"),
    cm_request("DESTROY_ID", "destroy_id"),
    cm_response("DESTROY_ID", "rdma_ucm_destroy_id_resp"),
    cm_request("BIND_IP", "bind_ip"),
    cm_request("BIND", "bind"),
    cm_request("RESOLVE_IP", "resolve_ip"),
    cm_request("RESOLVE_ADDR", "resolve_addr"),
    cm_request("RESOLVE_ROUTE", "resolve_route"),
    cm_request("QUERY", "query"),
    cm_response("QUERY_ROUTE", "rdma_ucm_query_route_resp", {"num_paths": 0}, unread="ib_route"),
    cm_response("QUERY", "rdma_ucm_query_addr_resp"),
    Case("ib_user_path_rec", path),
    cm_request("CONNECT", "connect", {"conn_param.valid": 1}),
    cm_request("ACCEPT", "accept", {"conn_param.valid": 1}),
    cm_request("LISTEN", "listen"),
    cm_request("REJECT", "reject"),
    cm_request("DISCONNECT", "disconnect"),
    cm_request("INIT_QP_ATTR", "init_qp_attr"),
    cm_response("INIT_QP_ATTR", "ib_uverbs_qp_attr", {"qp_attr_mask": ALL}, unread="sq_draining"),
    cm_request("NOTIFY", "notify", renamed={"event": "notify_event"}),
    cm_request("JOIN_IP_MCAST", "join_ip_mcast"),
    cm_request("JOIN_MCAST", "join_mcast"),
    cm_request("SET_OPTION", "set_option"),
    cm_request("MIGRATE_ID", "migrate_id"),
    cm_request("RESOLVE_IB_SERVICE", "resolve_ib_service", {"ibs.flags": 3}),
    cm_request("WRITE_CM_EVENT", "write_cm_event", unread=r"param\.(conn|ud)"),
    cm_response(
        "GET_EVENT",
        "rdma_ucm_event_resp",
        {"event": 4, "param.conn.qkey": 0, "param.ud.private_data_len": 0},
        {"event": 9},
        unread=r"param\.(arg32|conn\.valid)",
    ),
]
# The kernel fills these in network order, though the headers do not say so.
NETWORK = re.compile(r"rdma_ucm_query_\w+:(node_guid|pkey)")


def has_name(case, member, shown):
    """uverbs.pd.handle is pd_handle, and uverbs.qp.dest.dlid is dest.dlid."""
    leaf = member.path.rpartition(".")[2]
    flat = "_" + shown.name.replace(".", "_")
    names = (leaf, RENAMED.get(leaf, leaf), case.renamed.get(leaf, leaf).replace(".", "_"))
    return any(flat.endswith("_" + name) for name in names)


def has_value(case, member, shown, data, order):
    raw = data[member.offset : member.offset + member.size]
    if not re.fullmatch(r"-?\d+|0x[0-9a-f]+", shown.value) or member.size > 8:
        return True  # an address or bytes, which Wireshark reads from the place that was checked
    big = member.network or order == ">" or NETWORK.fullmatch(f"{case.struct}:{member.path}")
    value = int.from_bytes(raw, "big" if big else "little")
    is_boolean = shown.label.endswith((": True", ": False"))
    return int(shown.value, 0) % 256**member.size == (bool(value) if is_boolean else value)


def is_whole_array(member, offset, shown):
    """Socket addresses and private data show in pieces, which test_uverbs_calls.py checks."""
    inside = member.offset <= offset and offset + shown.size <= member.offset + member.size
    return inside and re.search(r"(^|_)addr$|private_data$", member.path) and member.size > 16


def filled(case, variant, order):
    length, members = uapi.structs()[case.struct]
    values = {m.path: length for m in members if m.path == "response_length"} | variant
    return uapi.pack(case.struct, values, order, random.Random(case.struct).randbytes(length))


def compare(case, call, record, data, order):
    """The members that showed rightly, and the fields that are no member."""
    length, members = uapi.structs()[case.struct]
    start = record.pack().index(data)
    right, strays = set(), []
    for shown in call.fields:
        offset = shown.position - start
        if not (shown.in_values and shown.name and shown.value and 0 <= offset < length):
            continue
        here = [m for m in members if (m.offset, m.size) == (offset, shown.size)]
        named = [
            m for m in here if has_name(case, m, shown) and has_value(case, m, shown, data, order)
        ]
        right |= {*named, *(m for m in members if is_whole_array(m, offset, shown))}
        around = [m for m in members if m.offset <= offset < m.offset + m.size]
        newer = all(HIDDEN.match(m.path) for m in around) and around
        if shown.name == "uverbs.data" and around and re.match(case.unread, around[0].path):
            continue  # a tail that we do not decode shows as bytes
        if not (
            here or newer or right.intersection(around) or shown.name.startswith("uverbs.link.")
        ):
            strays.append(shown.name)
    return right, strays


@pytest.mark.parametrize("order", "<>")
def test_fields_are_where_the_headers_put_them(tmp_path, order):
    cases = [case for case in CASES if case.struct in uapi.structs()]
    runs = [(case, filled(case, variant, order)) for case in cases for variant in case.variants]
    records = [case.wrap(Host(order, case.driver), data) for case, data in runs]
    right, faults = {id(case): set() for case in cases}, []

    for (case, data), record, call in zip(runs, records, decode(tmp_path, *records), strict=True):
        members, strays = compare(case, call, record, data, order)
        right[id(case)] |= members
        faults += [f"{case.struct}: {name} is not a member" for name in strays]
        if "malformed" in call:
            faults.append(f"{case.struct}: {call.label('malformed')}")
    for case in cases:
        for member in set(uapi.structs()[case.struct][1]) - right[id(case)]:
            if not (HIDDEN.match(member.path) or re.match(case.unread, member.path)):
                faults.append(f"{case.struct}: {member.path} does not show")
    assert len(cases) >= len(CASES) - 5  # older headers lack the newest few
    assert faults == []


def test_a_legacy_command_ends_where_its_structure_does(tmp_path):
    cases = [
        c
        for c in CASES
        if c.driver == RXE and c.struct in uapi.structs() and "post" not in c.struct
    ]
    records = [case.wrap(Host(driver=RXE), filled(case, case.variants[0], "<")) for case in cases]
    for case, record, call in zip(cases, records, decode(tmp_path, *records), strict=True):
        parts = [f for f in call.fields if f.name == "uverbs.request.driver"]
        assert [(f.position, f.size) for f in parts] == [(record.pack().rindex(b"\xdd" * 8), 8)], (
            case
        )
