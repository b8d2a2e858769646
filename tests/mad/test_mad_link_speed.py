"""The rules that turn PortInfo into a speed and a width.

SPDX-License-Identifier: GPL-2.0-or-later
"""

from harness import ANSWERS, fields, frames, sample, tshark
from labs.fabric import mads, topology
from labs.fabric.built import Asker
from labs.fabric.simulator import discovered_rows

LINK = [f"ibmad.link.{name}" for name in ("speed", "width", "rate", "assumed")]
DENIED = "ibmad.link.speed_not_advertised"
UP = {"state": 4, "phys_state": 5, "width_active": 2, "speed_active": 4, "mask": 0xC000}

# The fields, then speed, width, rate and assumed, and whether the masks deny what is reported.
RULES = [
    ({"speed_active": 1, "width_active": 1}, "SDR 1 2.5 0", False),
    ({"speed_active": 2, "width_active": 8}, "DDR 12 60 0", False),
    ({"width_active": 4}, "QDR 8 80 0", False),
    ({"ext_active": 1}, "FDR 4 56 0", False),
    ({"ext_active": 2, "width_active": 16}, "EDR 2 50 0", False),
    ({"ext_active": 2, "mask": 0x8000}, "QDR 4 40 0", True),
    ({"ext_active": 4, "mask2": 0x20}, "HDR 4 200 0", False),
    ({"ext_active": 4, "mask2": 0x400}, "QDR 4 40 0", True),
    ({"ext_active": 8, "mask2": 0x400}, "NDR 4 400 0", False),
    ({"ext_active": 8, "mask2": 0x400, "mask": 0x4000}, "QDR 4 40 0", True),
    ({"ext_active": 8, "mask2": 0x20, "speed_active": 0}, "unknown 4  0", True),
    ({"ext_active": 8, "ext2_active": 1, "mask2": 0x1C00}, "XDR 4 800 0", False),
    ({"ext_active": 8, "ext2_active": 1, "mask2": 0x1400}, "NDR 4 400 0", True),
    ({"ext_active": 8, "ext2_active": 1, "mask2": 0x0C00}, "NDR 4 400 0", True),
    ({"ext2_active": 2, "mask2": 0x1C00}, "unknown 4  0", False),
    ({"ext_active": 6}, "unknown 4  0", False),
    ({"speed_active": 3}, "unknown 4  0", False),
    ({"width_active": 3}, "QDR   0", False),
    ({"ext_active": 8, "mask": 0}, "NDR 4 400 1", False),
    ({"state": 1, "phys_state": 2}, "   ", False),
]


def links(capture, where="ibmad.link.speed"):
    return [" ".join(row.values()) for row in fields(capture, *LINK, where=where)]


def test_each_rule(tmp_path):
    answers = [
        mads.request(mads.SMP, mads.PORT_INFO, lid, lid, 1).answer(mads.port_info(**UP | values))
        for lid, (values, _, _) in enumerate(RULES, 2)
    ]
    capture = mads.write_wire(tmp_path / "a.pcap", answers)
    assert links(capture, "") == [expected for _, expected, _ in RULES]
    assert frames(capture, DENIED) == [n for n, rule in enumerate(RULES, 1) if rule[2]]


def test_only_a_good_answer_describes_a_link(tmp_path):
    reading = mads.port_info(**UP)
    query = mads.directed([], mads.PORT_INFO, 1, 1, payload=reading)
    change = mads.directed([], mads.PORT_INFO, 2, 1, mads.SET, reading)
    capture = mads.write_wire(
        tmp_path / "a.pcap", [query, query.answer(reading, 0x1C), change, change.answer(reading)]
    )
    assert frames(capture, "ibmad.link.speed") == [4]
    assert frames(capture, "ibmad.portinfo.lid") == [3, 4]
    assert frames(capture, "ibmad.status == 0x1c && ibmad.dr.direction == 1") == [2]


def test_a_switch_port_follows_its_own_switchs_masks_by_any_route(tmp_path):
    fabric = topology.two_tiers(1, ["NDR", "NDR"], leaves=2)
    old = fabric.nodes["leaf02"]
    old.generation = "HDR"
    asker = Asker(fabric)
    sweep = asker.sweep()
    later = asker.port_info((1, 3, 2), 1) + asker.port_info((1,), 1)
    later += asker.by_lid(
        mads.SMP, mads.PORT_INFO, old.lid, topology.port_info(old, 1, 2), 1 << 31 | 1
    )
    capture = mads.write_wire(tmp_path / "a.pcap", sweep + later)
    rows = fields(capture, "ibmad.node.name", "ibmad.port", LINK[0], DENIED, where=LINK[0])[-3:]
    assert [(*list(row.values())[:3], bool(row[DENIED])) for row in rows] == [
        ("leaf02", "1", "QDR", True), ("leaf01", "1", "NDR", False), ("leaf02", "1", "QDR", True)
    ]  # fmt: skip
    assert not frames(capture, "ibmad.port == 0 && ibmad.link.speed")


def test_port_0_of_an_adapter_is_the_port_arrived_by(tmp_path):
    asker = Asker(topology.two_tiers(1, ["NDR"], 1, 0))
    reading = mads.port_info(**UP, local_port=1)
    frames_ = asker.node_info(()) + asker.ask((), mads.PORT_INFO, reading)
    capture = mads.write_wire(tmp_path / "a.pcap", frames_)
    assert frames(capture, "ibmad.port == 1 && ibmad.link.rate == 40") == [4]


def test_published_ndr_values_and_xdr():
    ndr, xdr = sample("built-ndr"), sample("built-xdr")
    assert links(ndr) == ["NDR 4 400 0", "NDR 4 400 0", "HDR 4 200 0", "HDR 4 200 0"]
    assert links(xdr) == ["XDR 4 800 0"] * 3
    capable = fields(
        ndr,
        "ibmad.node.name",
        "ibmad.port",
        where="ibmad.portinfo.capability_mask2.link_speed_ndr == 1",
    )
    assert [tuple(row.values()) for row in capable] == [("node01 mlx5_0", "1"), ("leaf01", "0")]
    assert "leaf01 port 1: 4x NDR 400 Gb/s, Active" in tshark(ndr)


def test_the_last_frame_about_each_port_agrees_with_ibnetdiscover():
    for name in ("sim-opensm", "sim-ibnetdiscover"):
        printed = discovered_rows((ANSWERS / f"{name}.txt").read_text())
        rows = fields(
            sample(name), "ibmad.node.guid", "ibmad.port", LINK[1], LINK[0], where=LINK[0]
        )
        last = {(int(g, 16), int(p)): (int(w), s) for g, p, w, s in map(dict.values, rows)}
        assert last == {row[:2]: row[5:] for row in printed}
        assert len(set(last.values())) == 40


def test_unknown_codes_show_their_numbers(tmp_path):
    odd = mads.port_info(**UP | {"mask2": 0x8000, "width_supported": 0x22})
    answers = [
        mads.request(mads.SMP, mads.PORT_INFO, 1, modifier=1).answer(odd),
        mads.request(mads.SMP, 0x77, 2).answer(b"\xab"),
        mads.request(0x55, 0x10, 3, method=0x44),
        mads.request(mads.SMP, mads.PORT_INFO, 4).answer(odd).patched(0, b"\x80"),
    ]
    capture = mads.write_wire(tmp_path / "a.pcap", answers)
    text = tshark(capture, "-P", "-V")
    for words in ("unknown bit 15", "4x, unknown 0x20", "unknown attribute 0x0077", "method 0x44"):
        assert words in text
    assert frames(capture, "ibmad.data[0] == ab") == [2]
    assert frames(capture, "ibmad.unknown_version && !ibmad.portinfo.lid") == [4]
