"""The names of codes in MADs, against libibmad's and libibverbs' own.

SPDX-License-Identifier: GPL-2.0-or-later
"""

import ctypes
import re
from collections import defaultdict
from pathlib import Path

import pytest

from harness import run_tshark, tshark
from labs.fabric import mads

LIBIBMAD = ctypes.CDLL("libibmad.so.5")
INCLUDE = Path("/usr/include/infiniband")


@pytest.fixture(scope="module")
def names() -> dict[str, dict[int, str]]:
    found: dict[str, dict[int, str]] = defaultdict(dict)
    for field, value, name in re.findall(
        r"(?m)^V\tibmad\.(\S+)\t(\w+)\t(.*)$", run_tshark("-G", "values").stdout
    ):
        found[field][int(value, 0)] = name
    return found


def libibmad_name(function: str, value: int) -> str:
    text = ctypes.create_string_buffer(256)
    getattr(LIBIBMAD, f"mad_dump_{function}")(text, 256, ctypes.byref(ctypes.c_int(value)), 4)
    return text.value.decode()


def letters(name: str) -> str:
    return re.sub(r"[^a-z0-9]", "", name.lower())


@pytest.mark.parametrize("record", ["pathrecord", "mcmemberrecord"])
def test_rates_have_libibverbs_names(names, record):
    """libibmad has no names for these. The verbs use the same codes."""
    theirs = {
        int(code): f"{rate.replace('_', '.')} Gb/s"
        for rate, code in re.findall(
            r"IBV_RATE_(\w+)_GBPS\s*= (\d+)", (INCLUDE / "verbs.h").read_text()
        )
    }
    assert len(theirs) > 20
    assert {code: names[f"{record}.rate"].get(code) for code in theirs} == theirs


@pytest.mark.parametrize(
    ("field", "function", "codes"),
    [
        ("portinfo.port_state", "portstate", range(1, 5)),
        ("portinfo.port_physical_state", "physportstate", range(1, 8)),
        ("portinfo.link_down_default_state", "linkdowndefstate", range(3)),
        ("portinfo.link_width_active", "linkwidth", (1, 2, 4, 8, 16)),
        ("portinfo.vl_cap", "vlcap", range(1, 6)),
        ("portinfo.operational_vls", "opervls", range(6)),
        ("portinfo.neighbor_mtu", "mtu", range(1, 6)),
        ("portinfo.mtu_cap", "mtu", range(1, 6)),
        ("pathrecord.mtu", "mtu", range(1, 6)),
        ("mcmemberrecord.mtu", "mtu", range(1, 6)),
        ("nodeinfo.node_type", "node_type", range(1, 4)),
    ],
)
def test_codes_have_libibmads_names(names, field, function, codes):
    for code in codes:
        ours = letters(names[field][code]).removesuffix("bytes")
        assert letters(libibmad_name(function, code)) in (ours, ours + "ialize"), code


def test_speeds_are_named_for_libibmads_signalling_rates(names):
    generations = {"2.5": "SDR", "5.0": "DDR", "10.0": "QDR", "14.0625": "FDR", "25.78125": "EDR",
                   "53.125": "HDR", "106.25": "NDR"}  # fmt: skip
    for field, function, codes in (
        ("portinfo.link_speed_active", "linkspeed", (1, 2, 4)),
        ("portinfo.link_speed_ext_active", "linkspeedext", (1, 2, 4, 8)),
    ):
        for code in codes:
            assert names[field][code] == generations[libibmad_name(function, code).split()[0]]


def test_methods_have_libibumads_names(names):
    library = ctypes.CDLL("libibumad.so.3")
    library.umad_method_str.restype = ctypes.c_char_p
    theirs = {code: library.umad_method_str(mads.SA, code).decode() for code in names["method"]}
    known = {code: name for code, name in theirs.items() if "unknown" not in name.lower()}
    assert len(known) >= 13
    assert {code: names["method"][code] for code in known} == known


@pytest.mark.parametrize("mgmt_class", [mads.SMP, mads.SA])
def test_attributes_have_libibumads_names(mgmt_class, tmp_path):
    library = ctypes.CDLL("libibumad.so.3")
    library.umad_attribute_str.restype = ctypes.c_char_p
    capture = mads.write_wire(
        tmp_path / "a.pcap", [mads.request(mgmt_class, code, code) for code in range(256)]
    )
    compared = 0
    for code, ours in enumerate(tshark(capture, "-Tfields", "-eibmad.attribute").splitlines()):
        # It takes the attribute in network order.
        theirs = library.umad_attribute_str(mgmt_class, code << 8).decode()
        if ours and "unknown" not in theirs:
            assert re.fullmatch(".*".join(letters(theirs)) + ".*", letters(ours)), code
            compared += 1
    assert compared >= 18
