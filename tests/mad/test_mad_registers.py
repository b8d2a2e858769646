"""NVIDIA's attributes and registers, against mstflint's own table of registers.

SPDX-License-Identifier: GPL-2.0-or-later
"""

import html
import os
import random
import re
import struct
from functools import cache
from pathlib import Path

import pytest

from harness import BUILD, ROOT, fields, frames, run_tshark, tshark
from labs.fabric import mads, topology
from labs.fabric.simulator import Simulator

TABLE = Path("/usr/share/mstflint/prm_dbs/switch/ext/register_access_table.adb")
NVIDIA, PTYS, PPCNT, PDDR = 0x0A, 0x5004, 0x5008, 0x5031


@cache
def members(node: str) -> dict[str, dict[str, str]]:
    body = re.search(rf'<node name="{node}(?:_ext)?"(.*?)</node>', TABLE.read_text(), re.S)[1]
    rows = (dict(re.findall(r'(\w+)="([^"]*)"', row)) for row in body.split("<field ")[1:])
    return {row["name"]: row for row in rows}


def place(node: str, name: str) -> tuple[int, int]:
    """Offset and width, from the first byte's top bit. The table counts from a word's lowest."""
    if name not in members(node):
        return place(node, f"{name}_high")[0], 64
    offset, width = (
        int(size or "0", 16) * 8 + int(bits or 0)
        for size, _, bits in (members(node)[name][key].partition(".") for key in ("offset", "size"))
    )
    return (offset if width >= 32 else offset // 32 * 32 + 32 - offset % 32 - width), width


def read(node: str, name: str, data: bytes) -> int:
    offset, width = place(node, name)
    return int.from_bytes(data) >> len(data) * 8 - offset - width & (1 << width) - 1


def planted(node: str, data: bytes = bytes(248), **values: int | bytes) -> bytes:
    for name, value in values.items():
        offset, width = place(node, name)
        if isinstance(value, bytes):
            value = int.from_bytes(value.ljust(width // 8))
        data = mads.with_bits(data, offset, width, value)
    return data


def in_block(register: int, data: bytes, block: int = 0) -> mads.Mad:
    asked = mads.request(NVIDIA, 0x51, 1, modifier=register)
    return asked.answer().patched(32, struct.pack(">H2x", block) + data[:220])


def in_tlv(mgmt_class: int, register: int, data: bytes, status: int = 0) -> mads.Mad:
    start, room = (64, 44) if mgmt_class == mads.SMP else (32, 204)
    data = data[:room]
    operation = struct.pack(">HBxHBBQ", 1 << 11 | 4, status, register, 0x81, 1, 7)
    tlvs = operation + struct.pack(">H2x", 3 << 11 | len(data) // 4 + 1) + data
    return mads.request(mgmt_class, 0xFF52, 1, method=mads.SET).answer().patched(start, tlvs)


def pddr(page: int, data: bytes) -> bytes:
    return planted("pddr_reg", bytes(8), local_port=7, page_select=page) + data


def ppcnt(group: int, data: bytes) -> bytes:
    return planted("ppcnt_reg", bytes(8), local_port=7, grp=group) + data


# The table's node, the register, what comes before the node in it, and the fields. A star marks
# one for each lane.
PAGES = [
    ("ptys_reg", PTYS, b"", """local_port lp_msb proto_mask data_rate_oper ib_link_width_capability
        ib_proto_capability ib_link_width_admin ib_proto_admin ib_link_width_oper ib_proto_oper"""),
    ("pddr_reg", PDDR, b"", "local_port pnat lp_msb module_info_ext page_select"),
    ("ppcnt_reg", PPCNT, b"", "local_port pnat lp_msb grp clr"),
    ("pddr_operation_info_page", PDDR, 0,
        "proto_active phy_mngr_fsm_state link_active fec_mode_active"),
    ("pddr_troubleshooting_page", PDDR, 1, "group_opcode status_opcode"),
    ("pddr_module_info", PDDR, 3, """cable_type cable_length cable_identifier fw_version voltage
        *rx_power *tx_power *tx_bias wavelength"""),
    ("pddr_link_down_info_page", PDDR, 6,
        "down_blame local_reason_opcode remote_reason_opcode e2e_reason_opcode"),
    ("phys_layer_cntrs", PPCNT, 0x12, """time_since_last_clear symbol_errors sync_headers_errors
        rs_fec_corrected_blocks rs_fec_uncorrectable_blocks rs_fec_no_errors_blocks
        rs_fec_corrected_symbols_total"""),
    ("phys_layer_stat_cntrs", PPCNT, 0x16, """time_since_last_clear phy_received_bits
        phy_symbol_errors phy_corrected_bits *phy_raw_errors raw_ber_magnitude raw_ber_coef
        effective_ber_magnitude effective_ber_coef symbol_ber_magnitude phy_effective_errors"""),
]  # fmt: skip


@pytest.mark.parametrize(("node", "register", "page", "names"), PAGES, ids=[p[0] for p in PAGES])
def test_random_registers_agree_with_mstflints_table(node, register, page, names, tmp_path):
    rng = random.Random(node)
    head = page if page == b"" else (pddr if register == PDDR else ppcnt)(page, b"")
    pages = [rng.randbytes(248) for _ in range(10)]
    answers = [in_block(register, head + data) for data in pages]
    answers += [in_tlv(NVIDIA, register, head + data) for data in pages]
    prefix = {PTYS: "ptys", PDDR: "pddr", PPCNT: "ppcnt"}[register]
    ours = [f"ibmad.{prefix}.{name.lstrip('*')}" for name in names.split()]
    rows = fields(mads.write_wire(tmp_path / "a.pcap", answers), *ours)
    for data, row in zip(pages * 2, rows, strict=True):
        assert [[int(part, 0) for part in value.split(",")] for value in row.values()] == [
            [read(node, f"{name[1:]}_lane{lane}", data) for lane in range(8)]
            if name[0] == "*"
            else [read(node, name, data)]
            for name in names.split()
        ]


def test_registers_and_reasons_have_mstflints_names():
    values = run_tshark("-G", "values").stdout
    table = TABLE.read_text()
    registers = re.findall(r"(?m)^V\tibmad.register.id\t(\w+)\t(.*)$", values)
    assert len(registers) >= 20
    for code, name in registers:
        assert f"{name}={int(code, 0):#x}" in table
    reasons = html.unescape(members("pddr_link_down_info_page")["local_reason_opcode"]["descr"])
    theirs = dict(re.findall(r"(\d+): (\w+)", reasons))
    for code, name in re.findall(r"(?m)^V\tibmad.pddr.local_reason_opcode\t(\d+)\t(.*)$", values):
        ours = set(name.lower().replace("high", "hi").split())
        words = set(theirs[code].lower().split("_"))
        assert ours <= words or words <= ours, name  # its versions add and drop words


def test_the_info_column_gives_the_error_rate_the_reason_and_the_cable(tmp_path):
    rates = planted(
        "phys_layer_stat_cntrs",
        raw_ber_coef=3, raw_ber_magnitude=7, effective_ber_coef=15, effective_ber_magnitude=255,
    )  # fmt: skip
    cable = planted(
        "pddr_module_info",
        vendor_name=b"Acme", vendor_pn=b"AOC-30", vendor_sn=b"SN\x1b123", temperature=0xFB00,
    )  # fmt: skip
    reason = planted("pddr_link_down_info_page", local_reason_opcode=23)
    trouble = bytes(12) + b"Bad signal integrity, and more words than an SMP has room for"
    answers = [
        in_block(PPCNT, ppcnt(0x16, rates)),
        in_block(PDDR, pddr(3, cable)),
        in_tlv(mads.SMP, PDDR, pddr(6, reason)),
        in_tlv(mads.SMP, PDDR, pddr(1, trouble)),
        in_tlv(mads.SMP, PDDR, pddr(6, reason), status=4),
        in_block(PDDR, pddr(3, cable), block=1),
        in_block(0x1234, bytes(range(220))),
    ]
    capture = mads.write_wire(tmp_path / "a.pcap", answers)
    assert [line.partition("AccessRegister")[2] for line in tshark(capture).splitlines()] == [
        ": PPCNT local port 7: raw BER 3E-7, effective BER 15E-255",
        ": PDDR local port 7: Acme AOC-30, serial number SN\\033123",
        ": PDDR local port 7: Cable was unplugged",
        ": PDDR local port 7: Bad signal integrity, an",
        ": PDDR local port 7: Register not supported",
        "",
        ": register 0x1234",
    ]
    assert frames(capture, "ibmad.ppcnt.raw_ber > 2.9e-7 && ibmad.ppcnt.raw_ber < 3.1e-7") == [1]
    assert frames(capture, "ibmad.pddr.temperature == -1280") == [2]
    assert frames(capture, "ibmad.data") == [6, 7]


@pytest.fixture(scope="module")
def device(tmp_path_factory):
    """Records a program that asks an adapter, played by nvidia_agent.c."""
    folder = tmp_path_factory.mktemp("device")
    general = struct.pack(
        ">2H24xIx3BI2BH4x16s4I", 0xA0, 0x101B, 77, 20, 39, 0, 5, 0x11, 0x28, 0x2023,
        b"MT_0000000223", 0, 20, 39, 1002,
    )  # fmt: skip
    rates = {"raw_ber_coef": 3, "raw_ber_magnitude": 7, "effective_ber_coef": 2}
    answers = {
        # Connect-IB, the last for which mstflint 4.21 does not look for a PCI device.
        "device-id": struct.pack(">I", 0x1FF),
        # The last word says that registers can be read in blocks.
        "general-info": general.ljust(128, b"\0") + struct.pack(">I", 1 << 20),
        "register-5031-03": bytes(8) + planted(
            "pddr_module_info",
            cable_type=1, vendor_name=b"Acme", vendor_pn=b"AOC-30", vendor_sn=b"SN0123456789",
            temperature=47 * 256,
        ),
        "register-5031-06": bytes(8) + planted("pddr_link_down_info_page", local_reason_opcode=23),
        "register-5008-16": bytes(8) + planted(
            "phys_layer_stat_cntrs", **rates, effective_ber_magnitude=13
        ),
    }  # fmt: skip
    for name, data in answers.items():
        (folder / name).write_bytes(data)
    with Simulator(topology.two_tiers(1, ["HDR"] * 2, 1, 1), folder) as simulator:
        preload = f"LD_PRELOAD={BUILD}/tests/mad/nvidia_agent.so:{simulator.shim}"
        simulator.bring_up()
        yield lambda command: simulator.record(f"env {preload} {command}")


def last_values(capture: Path, *names: str) -> list[str]:
    rows = fields(capture, *(f"ibmad.{name}" for name in names))
    return [[row[name] for row in rows if row[name]][-1] for name in rows[0]]


@pytest.mark.xdist_group("nvidia_agent")
def test_general_info_agrees_with_vendstat(device):
    capture, text = device("vendstat -N 2")
    printed = dict(re.findall(r"(?m)^(\w+): *'?([^'\n]*)", text))
    names = {"fw_version": "fw_version", "psid": "fw_psid", "device_id": "hw_dev_id",
             "hw_revision": "hw_dev_rev"}  # fmt: skip
    ours = last_values(capture, *(f"generalinfo.{name}" for name in names))
    assert ours == [printed[name] for name in names.values()]
    assert ours[0] == "20.39.1002"


@pytest.mark.xdist_group("nvidia_agent")
@pytest.mark.skipif(os.geteuid() != 0, reason="mstflint opens a device only for root")
@pytest.mark.parametrize(
    ("register", "asked", "node", "name", "value"),
    [
        (PDDR, pddr(3, bytes(248)), "pddr_module_info", "temperature", 47 * 256),
        (PDDR, pddr(6, bytes(32)), "pddr_link_down_info_page", "local_reason_opcode", 23),
        (PPCNT, ppcnt(0x16, bytes(248)), "phys_layer_stat_cntrs", "raw_ber_magnitude", 7),
    ],
    ids=["cable", "reason", "rate"],
)
def test_registers_are_framed_as_mstflint_frames_them(device, register, asked, node, name, value):
    program = ROOT / "tests/labs/fabric/read-register"
    capture, text = device(f"{program} 2 {register} {asked.hex()}")
    ours = last_values(capture, f"{'pddr' if register == PDDR else 'ppcnt'}.{name}")
    assert int(ours[0]) == read(node, name, bytes.fromhex(text)[8:]) == value
