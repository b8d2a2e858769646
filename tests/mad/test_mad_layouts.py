"""Each layout against libibmad's own field decoder, and against what the diagnostics printed.

SPDX-License-Identifier: GPL-2.0-or-later
"""

import ctypes
import ipaddress
import random
import re
from pathlib import Path

import pytest

from harness import ANSWERS, fields, run_tshark, sample
from labs.fabric import mads

LIBIBMAD = ctypes.CDLL("libibmad.so.5")
LIBIBMAD.mad_get_field.restype = ctypes.c_uint32
LIBIBMAD.mad_get_field64.restype = ctypes.c_uint64
LIBIBMAD.mad_field_name.restype = ctypes.c_char_p


def field_numbers():
    header = Path("/usr/include/infiniband/mad.h").read_text()
    body = re.search(r"enum MAD_FIELDS \{(.*?)\};", re.sub(r"(?s)/\*.*?\*/", "", header), re.S)[1]
    numbers, number = {}, -1
    for name, alias in re.findall(r"(\w+)(?:\s*=\s*(\w+))?", body):
        number = numbers[name] = numbers[alias] if alias else number + 1
    return numbers


NUMBERS = field_numbers()
ERRORS = """symbol_error_counter link_error_recovery_counter link_downed_counter port_rcv_errors
    port_rcv_remote_physical_errors port_rcv_switch_relay_errors port_xmit_discards
    port_xmit_constraint_errors port_rcv_constraint_errors"""

# For each prefix: the class, the attribute, and runs of libibmad's fields as our names in its
# order. A star marks 64 bits; a dash skips a field.
LAYOUTS = {
    "portinfo": (mads.SMP, 0x15, {
        "IB_PORT_FIRST_F": """*m_key *gid_prefix lid master_sm_lid capability_mask diag_code
            m_key_lease_period local_port_num link_width_enabled link_width_supported
            link_width_active link_speed_supported port_state port_physical_state
            link_down_default_state m_key_protect_bits lmc link_speed_active link_speed_enabled
            neighbor_mtu master_sm_sl vl_cap init_type vl_high_limit vl_arbitration_high_cap
            vl_arbitration_low_cap init_type_reply mtu_cap vl_stall_count hoq_life operational_vls
            partition_enforcement_inbound partition_enforcement_outbound filter_raw_inbound
            filter_raw_outbound m_key_violations p_key_violations q_key_violations guid_cap
            client_reregister multicast_p_key_trap_suppression_enabled subnet_timeout
            resp_time_value local_phy_errors overrun_errors max_credit_hint
            link_round_trip_latency""",
        "IB_PORT_CAPMASK2_F": """capability_mask2 link_speed_ext_active link_speed_ext_supported
            link_speed_ext_enabled""",
        "IB_PORT_LINK_SPEED_EXT_ACTIVE_2_F": """link_speed_ext_active2 link_speed_ext_supported2
            link_speed_ext_enabled2""",
    }),
    "nodeinfo": (mads.SMP, 0x11, {
        "IB_NODE_FIRST_F": """base_version class_version node_type num_ports *system_image_guid
            *node_guid *port_guid partition_cap device_id revision local_port_num vendor_id""",
    }),
    "switchinfo": (mads.SMP, 0x12, {
        "IB_SW_FIRST_F": """linear_fdb_cap random_fdb_cap multicast_fdb_cap linear_fdb_top
            default_port default_multicast_primary_port default_multicast_not_primary_port
            life_time_value port_state_change optimized_sl_to_vl_mapping_programming lids_per_port
            partition_enforcement_cap inbound_enforcement_cap outbound_enforcement_cap
            filter_raw_inbound_cap filter_raw_outbound_cap enhanced_port0 multicast_fdb_top""",
    }),
    "sminfo": (mads.SMP, 0x20, {"IB_SMINFO_GUID_F": "*guid *sm_key act_count priority sm_state"}),
    "mlnx_ext_portinfo": (mads.SMP, 0xFF90, {
        "IB_MLNX_EXT_PORT_STATE_CHG_ENABLE_F": """state_change_enable link_speed_supported
            link_speed_enabled link_speed_active""",
    }),
    "portinfo_ext": (mads.SMP, 0x33, {
        "IB_PORT_EXT_FIRST_F": """capability_mask fec_mode_active fdr_fec_mode_supported
            fdr_fec_mode_enabled edr_fec_mode_supported edr_fec_mode_enabled""",
    }),
    "notice": (mads.SMP, 0x02, {
        "IB_NOTICE_IS_GENERIC_F": "is_generic type - - issuer_lid toggle count",
    }),
    "classportinfo": (mads.PERF, 0x01, {
        "IB_CPI_BASEVER_F": """base_version class_version capability_mask capability_mask2
            resp_time_value - redirect_tc redirect_sl redirect_fl redirect_lid redirect_p_key
            redirect_qp redirect_q_key - trap_tc trap_sl trap_fl trap_lid trap_p_key trap_hl
            trap_qp trap_q_key""",
    }),
    "portcounters": (mads.PERF, 0x12, {
        "IB_PC_FIRST_F": f"""port_select counter_select {ERRORS} counter_select2
            local_link_integrity_errors excessive_buffer_overrun_errors vl15_dropped
            port_xmit_data port_rcv_data port_xmit_pkts port_rcv_pkts port_xmit_wait""",
    }),
    "portcounters_ext": (mads.PERF, 0x1D, {
        "IB_PC_EXT_FIRST_F": """port_select counter_select *port_xmit_data *port_rcv_data
            *port_xmit_pkts *port_rcv_pkts *port_unicast_xmit_pkts *port_unicast_rcv_pkts
            *port_multicast_xmit_pkts *port_multicast_rcv_pkts""",
        "IB_PC_EXT_COUNTER_SELECT2_F": "counter_select2 *" + " *".join(ERRORS.split()) + """
            *local_link_integrity_errors *excessive_buffer_overrun_errors *vl15_dropped
            *port_xmit_wait *qp1_dropped""",
    }),
    "pathrecord": (mads.SA, 0x35, {"IB_SA_PR_DLID_F": "dlid slid numb_path sl"}),
    "mcmemberrecord": (mads.SA, 0x38, {
        "IB_SA_MCM_QKEY_F": "q_key mlid sl mtu rate tclass p_key flow_label join_state proxy_join",
    }),
}  # fmt: skip


def oracle_fields(prefix):
    """Our field, libibmad's number for it, and its reader. An older library lacks XDR."""
    return {
        f"ibmad.{prefix}.{name.lstrip('*')}": (
            number,
            LIBIBMAD.mad_get_field64 if name[0] == "*" else LIBIBMAD.mad_get_field,
        )
        for first, names in LAYOUTS[prefix][2].items()
        if first in NUMBERS or "_2_" not in first
        for number, name in enumerate(names.split(), NUMBERS[first])
        if name != "-"
    }


@pytest.mark.parametrize("prefix", LAYOUTS)
def test_random_attributes_agree_with_libibmad(prefix, tmp_path):
    mgmt_class, attribute, _ = LAYOUTS[prefix]
    rng, known = random.Random(prefix), oracle_fields(prefix)
    payloads = [rng.randbytes(64 if mgmt_class == mads.SMP else 192) for _ in range(200)]
    answers = [
        (
            mads.directed([1, 2], attribute, tid)
            if mgmt_class == mads.SMP and tid % 2
            else mads.request(mgmt_class, attribute, tid)
        ).answer(payload)
        for tid, payload in enumerate(payloads)
    ]
    capture = mads.write_wire(tmp_path / "a.pcap", answers)
    for payload, row in zip(payloads, fields(capture, *known), strict=True):
        expected = {name: read(payload, 0, number) for name, (number, read) in known.items()}
        assert {name: int(value, 0) for name, value in row.items()} == expected


def test_fields_that_libibmad_misplaces_follow_the_structures(tmp_path):
    """libibmad lacks BITSOFFS() on these, and so reads the other half of their word."""
    payload = bytes(range(64))
    fec = [
        f"ibmad.portinfo_ext.{s}_fec_mode_{k}"
        for s in ("hdr", "ndr")
        for k in ("supported", "enabled")
    ]
    answers = [
        mads.request(c, a, 1).answer(payload) for c, a in ((mads.SMP, 0x33), (mads.PERF, 0x12))
    ]
    rows = fields(
        mads.write_wire(tmp_path / "a.pcap", answers), *fec, "ibmad.portcounters.qp1_dropped"
    )
    assert [rows[0][name] for name in fec] == ["0x0e0f", "0x1011", "0x1213", "0x1415"]
    assert rows[1]["ibmad.portcounters.qp1_dropped"] == str(0x1415)


def test_guid_info_agrees_with_libibmad(tmp_path):
    payload = random.Random(1).randbytes(64)
    capture = mads.write_wire(
        tmp_path / "a.pcap", [mads.request(mads.SMP, 0x14, 1).answer(payload)]
    )
    first = NUMBERS["IB_GI_GUID0_F"]
    expected = [f"{LIBIBMAD.mad_get_field64(payload, 0, first + i):#018x}" for i in range(8)]
    assert fields(capture, "ibmad.guidinfo.guid")[0]["ibmad.guidinfo.guid"].split(",") == expected


@pytest.mark.parametrize("mask", ["capability_mask", "capability_mask2"])
def test_capability_bits_have_libibmads_names(mask):
    ours = {
        int(columns[6], 16): columns[1].lower()
        for columns in (line.split("\t") for line in run_tshark("-G", "fields").stdout.splitlines())
        if columns[2].startswith(f"ibmad.portinfo.{mask}.") and columns[3] == "FT_BOOLEAN"
    }
    spellings = {
        "communicaton": "communication",
        "clientregis": "clientreregis",
        "mcast": "multicast",
    }
    dump = LIBIBMAD.mad_dump_portcapmask2 if mask[-1] == "2" else LIBIBMAD.mad_dump_portcapmask
    compared = 0
    for bit in range(32):
        text = ctypes.create_string_buffer(2048)
        dump(text, 2048, ctypes.byref(ctypes.c_uint32(1 << bit)), 4)
        for name in text.value.decode().lower().split()[1:]:
            for theirs, correct in spellings.items():
                name = name.replace(theirs, correct)
            assert ours[1 << bit] == name
            compared += 1
    assert compared >= 6
    assert sorted(ours) == [1 << bit for bit in (range(13) if mask[-1] == "2" else range(1, 32))]


def transcript(name):
    runs = re.split(r"(?m)^\$ (.*)\n", (ANSWERS / f"{name}.txt").read_text())[1:]
    return dict(zip(runs[::2], runs[1::2], strict=True))


def printed_numbers(text):
    """The lines of a dump whose value is a number."""
    pairs = re.findall(r"(?m)^\s*(\w+):?\.+(0x[0-9a-fA-F]+|\d+)$", text)
    return {name: int(value, 0) for name, value in pairs}


def assert_printed(prefix, text, row):
    printed, compared = printed_numbers(text), 0
    for name, (number, _) in oracle_fields(prefix).items():
        label = LIBIBMAD.mad_field_name(number).decode()
        if label in printed:
            value = int(row[name], 0)
            assert (128 << value if "mtu" in name else value) == printed[label], name
            compared += 1
    assert compared >= 4


@pytest.mark.parametrize(
    ("command", "prefix"),
    [
        ("smpquery nodeinfo 3", "nodeinfo"),
        ("smpquery switchinfo 3", "switchinfo"),
        ("smpquery portinfo 3 1", "portinfo"),
        ("smpquery mepi 3 1", "mlnx_ext_portinfo"),
        ("perfquery 3 1", "portcounters"),
        ("perfquery -x 3 1", "portcounters_ext"),
    ],
)
def test_attribute_agrees_with_what_the_query_printed(command, prefix):
    names = list(oracle_fields(prefix))
    where = f"{names[2]} && umad.lid == 3 && umad.direction == 1 && !(ibmad.port == 0)"
    row = fields(sample("sim-queries"), *names, where=where)[0]
    assert_printed(prefix, transcript("sim-queries")[command], row)


def decoded_lists(name):
    rows = fields(sample("sim-queries"), name, where=name)
    return [[int(value, 0) for value in row[name].split(",")] for row in rows]


def test_tables_agree_with_what_the_queries_printed():
    printed = transcript("sim-queries")

    def cells(command, label):
        lines = re.findall(rf"(?m)^{label}.*?: *(\|.*)", printed[command])
        return [[int(cell, 0) for cell in line.split("|")[1:-1]] for line in lines]

    assert decoded_lists("ibmad.sltovl.vl") == cells("smpquery sl2vl 3 1", "ports")
    for name, label in (("vl", "VL "), ("weight", "WEIGHT")):
        decoded = [row[:8] for row in decoded_lists(f"ibmad.vlarb.{name}")]
        assert decoded == cells("smpquery vlarb 3 1", label)
    keys = [int(key, 0) for key in re.findall(r"0x\w+", printed["smpquery pkeys 2"])]
    assert sum(decoded_lists("ibmad.pkeytable.p_key"), []) == keys
    routes = re.findall(r"(?m)^0x(\w+) (\d+)", printed["ibroute -n 3"])
    ports = decoded_lists("ibmad.lft.port")[0]
    assert {lid: port for lid, port in enumerate(ports) if port != 255} == {
        int(lid, 16): int(port) for lid, port in routes
    }
    guid, count, priority, state = re.search(
        r"guid (\w+), activity count (\d+) priority (\d+) state (\d)", printed["sminfo"]
    ).groups()
    for name, value in (
        ("guid", guid),
        ("act_count", count),
        ("priority", priority),
        ("sm_state", state),
    ):
        assert decoded_lists(f"ibmad.sminfo.{name}") == [[int(value, 0)]]


def test_forwarding_blocks_say_where_they_start(tmp_path):
    answers = [
        mads.request(mads.SMP, 0x19, 1, modifier=3).answer(),
        mads.request(mads.SMP, 0x1B, 2, modifier=2 << 28 | 1).answer(b"\x80\x02"),
        mads.request(mads.SMP, 0x1A, 3).answer(b"\x00\x07\xa0\x05"),
    ]
    names = ["lft.first_lid", "mft.first_lid", "mft.first_port", "mft.port_mask"]
    names += ["rft.lid", "rft.valid", "rft.lmc", "rft.port"]
    capture = mads.write_wire(tmp_path / "a.pcap", answers)
    rows = fields(capture, *(f"ibmad.{name}" for name in names), options=("-Eoccurrence=f",))
    assert [[value for value in row.values() if value] for row in rows] == [
        ["192"], ["0xc020", "32", "0x8002"], ["7", "1", "2", "5"]
    ]  # fmt: skip


def table_records(attribute, *names):
    where = f"ibmad.sa.records && ibmad.attr_id == {attribute}"
    (row,) = fields(sample("edited-sa-tables"), *names, where=where)
    columns = [row[name].split(",") for name in names]
    return [dict(zip(names, values, strict=True)) for values in zip(*columns, strict=True)]


def printed_records(kind):
    runs = transcript("edited-sa-tables")
    texts = [text for command, text in runs.items() if command.startswith(f"saquery {kind}")]
    return [record for text in texts for record in re.split(r".*Record dump:\n", text)[1:]]


def test_every_node_and_link_record_agrees_with_saquery():
    nodes = {"noderecord.lid": "lid", "nodeinfo.node_guid": "node_guid",
             "nodeinfo.port_guid": "port_guid", "nodeinfo.num_ports": "num_ports",
             "nodeinfo.local_port_num": "port_num"}  # fmt: skip
    links = {"linkrecord.from_lid": "FromLID", "linkrecord.from_port": "FromPort",
             "linkrecord.to_port": "ToPort", "linkrecord.to_lid": "ToLID"}  # fmt: skip
    for attribute, kind, labels in ((0x11, "NR", nodes), (0x20, "LR", links)):
        decoded = table_records(attribute, *(f"ibmad.{name}" for name in labels))
        printed = map(printed_numbers, printed_records(kind))
        assert len(decoded) >= 6
        assert sorted([int(value, 0) for value in record.values()] for record in decoded) == sorted(
            [record[label] for label in labels.values()] for record in printed
        )
    names = [record.popitem()[1] for record in table_records(0x11, "ibmad.nodedesc.node_string")]
    assert sorted(names) == sorted(
        re.findall(r"NodeDescription\.+(.*)", "".join(printed_records("NR")))
    )


def test_every_linked_port_record_agrees_with_saquery():
    place = ("ibmad.portinforecord.endport_lid", "ibmad.portinforecord.port_num")
    decoded = table_records(0x12, *place, *oracle_fields("portinfo"))
    by_place = {tuple(int(record[name]) for name in place): record for record in decoded}
    printed = printed_records("PIR")
    assert len(printed) == 10
    for text in printed:
        numbers = printed_numbers(text)
        assert_printed("portinfo", text, by_place[numbers["EndPortLid"], numbers["PortNum"]])


@pytest.mark.parametrize(
    ("attribute", "kind", "prefix", "plain", "gids"),
    [
        (
            0x35,
            "PR",
            "pathrecord",
            {"dlid": "dlid", "slid": "slid", "p_key": "pkey", "sl": "sl"},
            {"dgid": "dgid", "sgid": "sgid"},
        ),
        (
            0x38,
            "MCMR",
            "mcmemberrecord",
            {"q_key": "qkey", "mlid": "mlid", "scope": "Scope"},
            {"mgid": "MGID", "port_gid": "PortGid"},
        ),
    ],
)
def test_path_and_member_records_agree_with_saquery(attribute, kind, prefix, plain, gids):
    packed = {"mtu": "mtu", "rate": "rate", "packet_life_time": "pkt_life"}
    names = [*plain, *gids, *packed, *(f"{name}_selector" for name in packed)]
    decoded = []
    for record in table_records(attribute, *(f"ibmad.{prefix}.{name}" for name in names)):
        value = dict(zip(names, record.values(), strict=True))
        decoded.append(
            [int(value[name], 0) for name in plain]
            + [int(value[f"{name}_selector"]) << 6 | int(value[name]) for name in packed]
            + [ipaddress.ip_address(value[name]) for name in gids]
        )
    printed = [
        [printed_numbers(text)[label] for label in [*plain.values(), *packed.values()]]
        + [ipaddress.ip_address(re.search(rf"{label}\.+(.*)", text)[1]) for label in gids.values()]
        for text in printed_records(kind)
    ]
    assert decoded and sorted(decoded) == sorted(printed)


def test_traps_are_put_in_words_with_their_details():
    names = """trap_number gid lid port system_image_guid m_key dr_hop_count lid1 lid2 key p_key sl
        qp1 qp2 gid2 switch_lid capability_mask2.link_speed_ndr change_flags.node_description"""
    rows = fields(
        sample("built-traps"),
        *(f"ibmad.notice.{name}" for name in names.split()),
        where="ibmad.method == 5 || ibmad.method == 6",
    )
    packet = "5 0x00000011 0x00000022 fe80::8"
    assert [" ".join(filter(None, row.values())) for row in rows] == [
        *(f"{number} fe80::7" for number in range(64, 68)),
        "128 9",
        *(f"{number} 9 3" for number in range(129, 132)),
        "144 9 1 1",
        "145 9 0x0002c90308000010",
        "256 7 0x0000000000000bad 2",
        f"257 7 8 0x00008001 {packet}",
        f"258 7 8 0x00001234 {packet}",
        f"259 4 7 8 0x8002 {packet} 9",
    ]
    summary = run_tshark("-r", sample("built-traps")).stdout
    assert "trap 129, Local link integrity threshold reached, LID 9 port 3" in summary
    assert "unknown" not in summary
