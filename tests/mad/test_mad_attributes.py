"""The optional counters, congestion control and the SA's records, against libibmad and opensm.

SPDX-License-Identifier: GPL-2.0-or-later
"""

import ctypes
import random
import re
import subprocess
from pathlib import Path

import pytest

from harness import RDMADUMP, fields, frames, run_tshark, tshark
from labs.fabric import mads, readings

LIBIBMAD = ctypes.CDLL("libibmad.so.5")
IB_TYPES = Path("/usr/include/infiniband/iba/ib_types.h")
CONGESTION = 0x21


def dumped(function: str, payload: bytes) -> list[int]:
    """The values that one of libibmad's mad_dump_ functions prints, in its order."""
    text = ctypes.create_string_buffer(8192)
    getattr(LIBIBMAD, f"mad_dump_{function}")(text, len(text), payload, len(payload))
    values = re.findall(r"(?m)^\w+:\.*(\w+)$", text.value.decode())
    return [int(value, 16 if len(value) == 64 else 0) for value in values]


def numbers(value: str) -> list[int]:
    """The occurrences of a field. The only bytes here are masks of 256 bits."""
    return [int(part, 16 if len(part) == 64 else 0) for part in value.split(",")]


def decoded(folder: Path, mgmt_class: int, attribute: int, payloads, names, offset: int = 64):
    answers = [
        mads.request(mgmt_class, attribute, tid).answer().patched(offset, payload)
        for tid, payload in enumerate(payloads)
    ]
    rows = fields(mads.write_wire(folder / "a.pcap", answers), *(f"ibmad.{n}" for n in names))
    return [list(row.values()) for row in rows]


def random_payloads(size: int = 192) -> list[bytes]:
    rng = random.Random(size)
    return [rng.randbytes(size) for _ in range(20)]


SELECT = "port_select counter_select"
FEC = f"{SELECT} sync_header_error_counter unknown_block_counter"
# The class, the attribute, libibmad's dump, our prefix, and our fields in the dump's order.
DUMPS = [
    (mads.PERF, 0x15, "perfcounters_rcv_err", "rcv_error_details", f"""{SELECT}
        port_local_physical_errors port_malformed_packet_errors port_buffer_overrun_errors
        port_dlid_mapping_errors port_vl_mapping_errors port_looping_errors"""),
    (mads.PERF, 0x16, "perfcounters_xmt_disc", "xmit_discard_details", f"""{SELECT}
        port_inactive_discards port_neighbor_mtu_discards port_sw_lifetime_limit_discards
        port_sw_hoq_lifetime_limit_discards"""),
    (mads.PERF, 0x1C, "perfcounters_port_vl_xmit_wait_counters", "vl_xmit_wait",
        f"{SELECT} port_vl_xmit_wait"),
    (mads.PERF, 0x1F, "port_ext_speeds_counters", "ext_speeds_counters", f"""{FEC}
        error_detection_counter fec_correctable_counter fec_uncorrectable_block_counter"""),
    (mads.PERF, 0x1F, "port_ext_speeds_counters_rsfec_active", "ext_speeds_counters", f"""{FEC}
        fec_correctable_counter port_fec_correctable_block_counter
        port_fec_uncorrectable_block_counter port_fec_corrected_symbol_counter"""),
    (mads.PERF, 0x30, "perfcounters_sw_port_vl_congestion", "sw_port_vl_congestion",
        f"{SELECT} sw_port_vl_congestion"),
    (mads.PERF, 0x31, "perfcounters_rcv_con_ctrl", "rcv_con_ctrl",
        f"{SELECT} port_pkt_rcv_fecn port_pkt_rcv_becn"),
    (mads.PERF, 0x32, "perfcounters_sl_rcv_fecn", "sl_rcv_fecn", f"{SELECT} port_sl_rcv_fecn"),
    (mads.PERF, 0x33, "perfcounters_sl_rcv_becn", "sl_rcv_becn", f"{SELECT} port_sl_rcv_becn"),
    (mads.PERF, 0x34, "perfcounters_xmit_con_ctrl", "xmit_con_ctrl",
        f"{SELECT} port_xmit_time_cong"),
    (mads.PERF, 0x35, "perfcounters_vl_xmit_time_cong", "vl_xmit_time_cong",
        f"{SELECT} port_vl_xmit_time_cong"),
    (mads.PERF, 0x36, "perfcounters_xmt_sl", "xmit_data_sl", f"{SELECT} port_xmit_data_sl"),
    (mads.PERF, 0x37, "perfcounters_rcv_sl", "rcv_data_sl", f"{SELECT} port_rcv_data_sl"),
    (CONGESTION, 0x11, "cc_congestioninfo", "cc.info", "congestion_info control_table_cap"),
    (CONGESTION, 0x12, "cc_congestionkeyinfo", "cc.key_info",
        "cc_key cc_key_protect_bit cc_key_lease_period cc_key_violations"),
    (CONGESTION, 0x14, "cc_switchcongestionsetting", "cc.switch", """control_map victim_mask
        credit_mask threshold packet_size cs_threshold cs_return_delay marking_rate"""),
    (CONGESTION, 0x16, "cc_cacongestionsetting", "cc.ca", "port_control control_map"),
    (CONGESTION, 0x17, "cc_congestioncontroltable", "cc.table", "ccti_limit"),
    (CONGESTION, 0x18, "cc_timestamp", "cc", "timestamp"),
]  # fmt: skip


def test_random_attributes_agree_with_libibmads_dumps(tmp_path):
    payloads = random_payloads()
    answers = [
        mads.request(mgmt_class, attribute, 1).answer(payload)
        for mgmt_class, attribute, *_ in DUMPS
        for payload in payloads
    ]
    names = [[f"ibmad.{prefix}.{name}" for name in listed.split()] for *_, prefix, listed in DUMPS]
    capture = mads.write_wire(tmp_path / "a.pcap", answers)
    rows = iter(fields(capture, *{name for some in names for name in some}))
    for (_, _, dump, *_), ours in zip(DUMPS, names, strict=True):
        for payload, row in zip(payloads, rows, strict=False):
            assert [n for name in ours for n in numbers(row[name])] == dumped(dump, payload), dump


# Where ccquery finds each entry: the attribute, its first bytes, then the entries' start, size
# and number.
@pytest.mark.parametrize(
    ("attribute", "head", "start", "size", "count", "dump", "prefix", "names"),
    [
        (0x13, b"\1", 40, 12, 15, "congestionlogentryswitch", "log.event",
            "slid dlid sl timestamp"),
        (0x13, b"\2", 12, 16, 13, "congestionlogentryca", "log.event",
            "local_qp sl service_type remote_qp local_lid remote_lid timestamp"),
        (0x15, b"", 0, 4, 32, "switchportcongestionsettingelement", "switch.port",
            "valid control_type threshold packet_size cong_parm"),
        (0x16, b"", 4, 8, 16, "cacongestionentry", "ca.entry",
            "ccti_timer ccti_increase trigger_threshold ccti_min"),
        (0x17, b"", 4, 2, 64, "congestioncontroltableentry", "table", "cct_shift cct_multiplier"),
    ],
)  # fmt: skip
def test_congestion_entries_agree_with_libibmad(
    attribute, head, start, size, count, dump, prefix, names, tmp_path
):
    offset = 32 if head else 64
    payload = head + random_payloads(256 - offset)[0][len(head) :]
    names = [f"cc.{prefix}.{name}" for name in names.split()]
    (row,) = decoded(tmp_path, CONGESTION, attribute, [payload], names, offset)
    assert [list(entry) for entry in zip(*map(numbers, row), strict=True)] == [
        dumped(f"cc_{dump}", payload[start + i * size :]) for i in range(count)
    ]


def test_an_arrays_items_say_what_they_count(tmp_path):
    answer = mads.request(mads.PERF, 0x1C, 1).answer(bytes(10) + b"\0\7")
    tree = tshark(mads.write_wire(tmp_path / "a.pcap", [answer]), "-O", "ibmad")
    assert "PortVLXmitWait: 7 (VL 3)" in tree


# For each record: its attribute, opensm's structure, and our fields as its members.
RECORDS = [
    (0x18, "ib_sminfo_record_t", {"sminforecord.lid": "lid", "sminfo.guid": "sm_info.guid",
        "sminfo.sm_key": "sm_info.sm_key", "sminfo.act_count": "sm_info.act_count"}),
    (0x33, "ib_pkey_table_record_t", {"pkeytablerecord.lid": "lid",
        "pkeytablerecord.block_num": "block_num", "pkeytablerecord.port_num": "port_num",
        "pkeytable.p_key": "pkey_tbl"}),
    (0x31, "ib_service_record_t", {f"servicerecord.{ours}": theirs for ours, theirs in {
        "service_id": "service_id", "service_gid": "service_gid", "service_p_key": "service_pkey",
        "service_lease": "service_lease", "service_key": "service_key",
        "service_name": "service_name"}.items()}),
    (0xF3, "ib_inform_info_record_t", {"informinforecord.subscriber_gid": "subscriber_gid",
        "informinforecord.enum": "subscriber_enum"} | {
        f"informinfo.{ours}": f"inform_info.{theirs}" for ours, theirs in {
            "gid": "gid", "lid_range_begin": "lid_range_begin", "lid_range_end": "lid_range_end",
            "is_generic": "is_generic", "subscribe": "subscribe", "type": "trap_type",
            "trap_number": "g_or_v.generic.trap_num"}.items()}),
]  # fmt: skip


def test_records_lie_where_opensms_structures_have_them(tmp_path):
    answers = [mads.request(mads.SA, attribute, 1).answer() for attribute, *_ in RECORDS]
    pdml = tshark(mads.write_wire(tmp_path / "a.pcap", answers), "-T", "pdml", "-J", "ibmad")
    source = ["#include <stddef.h>", "#include <iba/ib_types.h>"]
    for packet, (_, structure, members) in zip(pdml.split("<packet>")[1:], RECORDS, strict=True):
        start = int(re.search(r'<proto name="ibmad".*? pos="(\d+)"', packet)[1]) + 56
        for ours, member in members.items():
            places = re.findall(rf'name="ibmad.{ours}".*? size="(\d+)" pos="(\d+)"', packet)
            offset, size = int(places[0][1]) - start, sum(int(size) for size, _ in places)
            source.append(
                f"_Static_assert(offsetof({structure}, {member}) == {offset} && "
                f'sizeof((({structure} *)0)->{member}) == {size}, "{ours}");'
            )
    compile_only = ["cc", "-fsyntax-only", f"-I{IB_TYPES.parents[1]}", "-xc", "-"]
    subprocess.run(compile_only, input="\n".join(source), text=True, check=True)


def test_components_have_opensms_bits():
    records = {"noderecord": "NR", "portinforecord": "PIR", "sminforecord": "SMIR",
               "linkrecord": "LR", "servicerecord": "SR", "pkeytablerecord": "PKEY",
               "pathrecord": "PR", "mcmemberrecord": "MCR"}  # fmt: skip
    # Theirs are abbreviations of ours, but for these.
    spellings = {("PIR", "lid"): "baselid", ("NR", "localportnum"): "portnum"}
    theirs = {
        (record, int(bit)): name.lower().replace("_", "")
        for record, name, bit in re.findall(
            r"IB_(\w+?)_COMPMASK_(\w+)\s+\(CL_HTON64\(\(\(uint64_t\)1\)<<(\d+)",
            IB_TYPES.read_text(),
        )
    }
    compared = 0
    for columns in (line.split("\t") for line in run_tshark("-G", "fields").stdout.splitlines()):
        named = re.fullmatch(r"ibmad\.(\w+)\.components\.(\w+)", columns[2])
        if named and named[2] != "unknown":
            record, ours = records[named[1]], named[2].replace("_", "")
            name = theirs[record, int(columns[6], 16).bit_length() - 1]
            assert re.search(".*".join(name), spellings.get((record, ours), ours)), columns[2]
            compared += 1
    assert compared >= 80


def test_a_request_shows_what_it_asks_by(tmp_path):
    asked = mads.request(mads.SA, 0x35, 1).patched(48, (1 << 2 | 1 << 13).to_bytes(8))
    names = [f"ibmad.pathrecord.components.{name}" for name in ("dgid", "sgid", "p_key")]
    (row,) = fields(mads.write_wire(tmp_path / "a.pcap", [asked]), *names)
    assert list(row.values()) == ["1", "0", "1"]


def test_what_redaction_blanks_is_not_shown_as_zeros(tmp_path):
    join = readings.member(readings.BROADCAST, bytes(16), q_key=7)
    traffic = [*readings.optional_attributes(), mads.request(mads.SA, 0x38, 1).answer(join)]
    plain, redacted = readings.record(tmp_path / "a.pcap", traffic), tmp_path / "b.pcap"
    subprocess.run([RDMADUMP, "-q", "-r", plain, "--redact-keys", "-w", redacted], check=True)
    shown = "ibmad.cc.timestamp || ibmad.register.id || ibmad.mcmemberrecord.q_key"
    assert len(frames(plain, shown)) > 8
    assert frames(redacted, f'{shown} || ibmad.generalinfo.fw_version == "0.0.0"') == []
