"""Each finding when it is there, and silence when it only seems to be.

SPDX-License-Identifier: GPL-2.0-or-later
"""

import json
import random
import subprocess

import pytest

from harness import ANSWERS, fields, frames, json_report, report, sample, tshark
from labs.fabric import mads, topology
from labs.fabric.built import Asker
from labs.fabric.judged import after, both
from labs.fabric.simulator import reported_rows
from labs.fabric.topology import running_at, up_to
from records import read_pcap, write_pcap

TO_NODE2, TO_NODE3 = (1, 2), (1, 3, 2, 1)
EXPERTS = [
    "ibmad.fabric.duplicate_guid",
    "ibmad.fabric.duplicate_lid",
    "ibmad.fabric.multiple_masters",
    "ibmad.node.unresponsive",
    "ibmad.counters.rising",
    "ibmad.counters.saturated",
    "ibmad.link.down",
    "ibmad.link.stuck",
    "ibmad.link.degraded",
    "ibmad.link.mtu_mismatch",
    "ibmad.link.changed",
    "ibmad.link.limited",
    "ibmad.link.speed_not_advertised",
]
# The other kinds need the whole capture.
ON_FRAMES = {name.split(".")[-1] for name in EXPERTS} | {"lid_unreachable"}


@pytest.fixture
def fabric():
    return topology.two_tiers(1, ["NDR", "NDR", "HDR", "EDR"], leaves=2)


@pytest.fixture
def found(tmp_path):
    """The kinds in the report. They must also be the ones on frames in a single pass."""

    def kinds(sweep, passing=()):
        capture = mads.write_wire(tmp_path / "a.pcap", sweep)
        shown, seen = examine(capture)
        reported = sorted(f["kind"] for f in seen["findings"] if f["kind"] in ON_FRAMES)
        assert shown == sorted([*reported, *passing])
        return reported

    return kinds


def examine(capture, *options):
    """The kinds of finding on frames, and the JSON report."""
    text = tshark(capture, *options, "-T", "fields", "-e", "ibmad.finding", "-z", "ibmad,json")
    start = text.index("{")
    return sorted(text[:start].replace(",", " ").split()), json.loads(text[start:])


def test_every_planted_fault_is_found_on_a_frame_and_in_the_report():
    capture = sample("edited-faulty")
    planted = [
        line.split("\t")
        for line in (ANSWERS / "edited-faulty.findings.tsv").read_text().splitlines()
    ]
    findings = json_report(capture, "ibmad,json")["findings"]
    assert sorted(f["kind"] for f in findings) == sorted(kind for kind, _, _ in planted)
    assert len({f["kind"] for f in findings}) == 13
    for kind, _, name in planted:
        assert any(f["kind"] == kind and name in f["text"] and f["peer"] for f in findings)
    rows = fields(capture, *EXPERTS)
    shown = {(n, name.split(".")[-1]) for n, row in enumerate(rows, 1) for name in row if row[name]}
    listed = {(f["frame"], f["kind"]) for f in findings}
    assert listed <= shown
    # The link that recovered, a switch's summed counters, and the denied speed when read again.
    others = sorted(kind for _, kind in shown - listed)
    assert others == ["degraded", "rising", "speed_not_advertised"]


def test_a_healthy_fabric_of_mixed_generations_is_quiet():
    capture = sample("edited-healthy")
    health = report(capture, "ibmad,health")
    assert health.startswith("Healthy: no findings in 18 links and 17 nodes.\n")
    assert "The routes were not judged" in health
    assert frames(capture, "_ws.expert", ("-2",)) == []
    rows = [
        line.split("\t") for line in (ANSWERS / "edited-healthy.links.tsv").read_text().splitlines()
    ]
    assert reported_rows(json_report(capture, "ibmad,json")) == {
        (int(guid, 16), int(port), name, int(peer, 16), int(far), int(width), speed)
        for guid, port, name, peer, far, width, speed in rows
    }


@pytest.mark.parametrize(
    ("active", "setting", "kinds"),
    [
        ((4, "NDR"), {}, []),
        ((2, "NDR"), {}, ["degraded"]),
        ((4, "HDR"), {}, ["degraded"]),
        ((2, "NDR"), {"width_enabled": 0x11}, ["limited"]),
        ((1, "NDR"), {"width_enabled": 0x11}, ["degraded"]),
        ((4, "QDR"), {"ext_enabled": 30}, ["limited"]),
        ((4, "QDR"), {"ext_enabled": 31}, ["degraded"]),
        ((4, "EDR"), up_to("EDR", "enabled") | up_to("EDR", "supported"), []),
    ],
)
def test_degraded_and_limited(asker, link, found, active, setting, kinds):
    both(link, **running_at(*active))
    link.edits |= setting
    assert found(asker.sweep() + asker.sweep()) == kinds


def test_fdr10_is_neither_a_change_nor_slow(asker, link, found):
    both(link, **running_at(4, "QDR"), **up_to("QDR", "enabled"), **up_to("QDR", "supported"))

    def sweep(active):
        fdr10 = bytes(7) + b"\1\0\0\0\1\0\0\0" + bytes([active])
        mlnx = [asker.ask(p, mads.MLNX_PORT_INFO, fdr10, n) for p, n in (((1,), 2), (TO_NODE2, 1))]
        return asker.sweep() + sum(mlnx, [])

    assert found(sweep(1) + sweep(1)) == []
    assert found(sweep(0)) == ["degraded"]


def test_a_link_that_changes_is_reported_once(asker, link, found):
    first = asker.sweep()
    both(link, **running_at(2, "NDR"))
    second = asker.sweep()
    assert found(first + second + asker.sweep()) == ["changed", "degraded"]
    assert found(second + first, passing=["degraded"]) == ["changed"]


def test_a_new_setting_is_not_judged_by_the_other_ends_old_one(asker, link, found):
    first = asker.sweep()
    both(link, **running_at(4, "HDR"))
    link.edits |= up_to("HDR", "enabled")
    assert found(first + asker.sweep()) == ["changed", "limited"]


def test_a_link_that_goes_down_or_restarts(asker, link, found, fabric):
    first = asker.sweep()
    both(link, state=2)
    assert found(first + asker.sweep()) == ["down", "stuck"]
    both(link, state=1, phys_state=2)
    second = asker.sweep()
    assert found(first + second + asker.sweep()) == ["down"]
    assert found(second) == []


def test_stuck_ports(fabric, asker, link, found):
    both(link, state=3)
    assert found(asker.sweep() + asker.sweep()) == ["stuck"]
    for port in fabric.ports():
        port.edits["state"] = 2
    # Both ends of one link are read before they are known to be one link.
    assert found(Asker(fabric).sweep(), passing=["stuck"]) == ["stuck"] * 8


def test_a_port_that_comes_up_was_not_stuck(asker, link, found, tmp_path):
    both(link, state=2)
    first = asker.sweep()
    both(link, state=4)
    assert found(first + asker.sweep(), passing=["stuck"]) == []
    assert examine(tmp_path / "a.pcap", "-2")[0] == []


def test_a_manager_has_time_to_bring_a_port_up(asker, link, found):
    both(link, state=2)
    start = asker.ask((), mads.P_KEYS, b"") + asker.sweep() + asker.set_port((1,), 2, state=3)
    assert found(start) == []
    assert found(start + after(30, asker.sweep())) == ["stuck"]


def test_mtus(asker, link, found):
    first = asker.sweep()
    link.edits["mtu"] = 4
    assert found(asker.sweep()) == ["mtu_mismatch"]
    both(link, mtu=4)
    assert found(first + asker.sweep()) == []


def test_duplicate_lids_with_lmc(asker, link, found):
    link.edits = {"lid": 4}
    assert found(asker.sweep() + asker.sweep()) == ["duplicate_lid"]
    link.edits = {"lid": 2, "lmc": 1}
    assert found(asker.sweep()) == ["duplicate_lid"]


def test_reassigned_lids_are_not_duplicates(fabric, asker, link, found):
    first = asker.sweep()
    swap = asker.set_port(TO_NODE2, 1, lid=3) + asker.set_port(TO_NODE3, 1, lid=2)
    assert found(first + swap + asker.sweep()) == []
    assert found(first + Asker(fabric, 0x9000).sweep()) == []


def test_duplicate_guids(fabric, asker, link, found):
    fabric.nodes["node03 mlx5_0"].guid = link.node.guid
    assert found(asker.sweep() + asker.sweep()) == ["duplicate_guid"]


def test_moved_and_replaced_adapters_are_not_duplicates(fabric, asker, link, found, tmp_path):
    first = asker.sweep()
    other = fabric.nodes["node04 mlx5_0"].ports[1]
    link.peer, other.peer = other.peer, link.peer
    for port in (link, other):
        port.peer.peer, port.peer.speed = port, port.speed
    fabric.nodes["node03 mlx5_0"].guid += 0x1000
    assert set(found(first + asker.sweep())) == {"changed"}
    assert reported_rows(json_report(tmp_path / "a.pcap", "ibmad,json")) == fabric.rows()


def test_masters(asker, found):
    one, two = asker.sm_info(2, 0xA), asker.sm_info(3, 0xB)
    assert found(one + two + one + two) == ["multiple_masters"]
    assert found(one + asker.sm_info(3, 0xB, state=2)) == []
    assert found(one + after(60, two)) == []
    assert found(one + after(60, two) + after(120, one)) == ["multiple_masters"]
    assert found(one + asker.sm_info(2, 0xA, state=2) + two) == []


def test_a_silent_node_is_reported_once_and_hides_those_behind_it(asker, found):
    sweep = asker.sweep()
    spine = (1, 3)
    unanswered = [asker.node_info(path)[0] for path in (spine, spine, (*spine, 2), TO_NODE3)]
    assert found(sweep + [mad for mad in unanswered for _ in range(4)]) == ["unresponsive"]


def test_silence_without_retries(asker, found):
    sweep = asker.sweep()
    for second in range(1, 6):
        sweep += after(second, asker.node_info(TO_NODE2)[:1] + asker.node_info((1,)))
    assert found(sweep) == ["unresponsive"]


def test_one_lost_mad_or_an_ignored_option_is_not_silence(asker, found):
    query, answer = asker.node_info(TO_NODE2)
    optional = asker.ask(TO_NODE2, mads.MLNX_PORT_INFO, b"")[:1]
    assert found(asker.sweep() + [query, query, answer] + optional * 4) == []


def test_a_port_that_is_not_active_is_not_expected_to_answer_by_lid(asker, link, found):
    query = asker.by_lid(mads.SMP, mads.NODE_INFO, 2, b"")[:1]
    assert found(asker.sweep() + query * 3) == ["lid_unreachable"]
    both(link, state=2)
    assert found(asker.sweep() + query * 3) == ["stuck"]


def test_a_node_seen_before_its_guid_is_not_its_own_duplicate(asker, found):
    by_lid = asker.by_lid(mads.SMP, mads.NODE_INFO, 9, asker.node_info(TO_NODE2)[1].payload)
    early = asker.port_info(TO_NODE2, 1) + by_lid + asker.node_info(TO_NODE2)
    assert found(early + asker.port_info(TO_NODE2, 1)) == []


def test_counters(asker, found):
    def readings(*values):
        return [mad for value in values for mad in asker.counters(2, 1, value)]

    sweep = asker.sweep()
    assert found(sweep + readings(5, 5)) == []
    assert found(sweep + readings(5, 0)) == []
    assert found(sweep + readings(5, 9)) == ["rising"]
    assert found(readings(5, 9)) == ["rising"]
    assert found(sweep + readings(65535, 65535)) == ["saturated"]
    assert found(asker.counters(2, 1, 5, packets=900) + asker.counters(2, 1, 9, packets=10)) == []


def test_a_rise_in_a_switchs_sum_is_traced_to_its_port(asker, found, tmp_path):
    sums = asker.sweep() + asker.counters(5, 255, 0) + asker.counters(5, 255, 7)
    assert found(sums) == ["rising"]
    assert found(sums + asker.counters(5, 1, 0) + asker.counters(5, 2, 7), ["rising"]) == ["rising"]
    assert "leaf01 port 2 <-> node02 mlx5_0 port 1" in report(tmp_path / "a.pcap", "ibmad,health")


@pytest.mark.parametrize("name", ["sim-opensm", "edited-healthy"])
def test_part_of_a_capture_gives_no_false_finding(name, tmp_path):
    link_type, whole = read_pcap(sample(name))
    true = json_report(sample(name), "ibmad,json")
    rng = random.Random(name)
    responses = [frame for frame in whole if frame.data[47] & 0x80]
    parts = [responses, [frame for frame in whole if not frame.data[47] & 0x80]]
    parts += [whole[rng.randrange(len(whole) // 3) :] for _ in range(4)]
    parts += [whole[: rng.randrange(len(whole))], responses[len(responses) // 8 :]]
    parts += [[frame for frame in whole if rng.random() > 0.2]]
    allowed = {f["kind"] for f in true["findings"]}
    for part in parts:
        capture = write_pcap(tmp_path / "a.pcap", part, link_type)
        shown, seen = examine(capture)
        assert {f["kind"] for f in seen["findings"]} | set(shown) <= allowed
        cables = {(*row[:2], *row[3:5]) for row in reported_rows(true)}
        assert {(*row[:2], *row[3:5]) for row in reported_rows(seen)} <= cables


def test_one_direction_is_not_a_thousand_warnings(asker, tmp_path):
    capture = mads.write_wire(tmp_path / "a.pcap", asker.sweep()[::2])
    assert frames(capture, "_ws.expert", ("-2",)) == []
    assert "lacks one direction" in report(capture, "ibmad,health")


def two_fabrics(second_tid):
    """They share routes and LIDs. Each has one degraded link."""
    fabrics = [topology.two_tiers(1, ["NDR", "NDR", "HDR"]), topology.two_tiers(2, ["EDR"] * 5, 2)]
    for fabric in fabrics:
        both(fabric.nodes["node02 mlx5_0"].ports[1], width_active=1)
    askers = [Asker(fabrics[0]), Asker(fabrics[1], second_tid)]
    return [asker.sweep() + asker.counters(2, 1, 9 * n) for n, asker in enumerate(askers)]


def interleaved(first, second, lag):
    second = mads.timed(second, mads.START + lag * 20_000 + 1)
    return sorted([*mads.timed(first), *second], key=lambda mad: mad.time)


@pytest.mark.parametrize(
    ("second_tid", "lag"), [(0x1000, 500), (0x1000, 21), (0x77000, 0), (0x77000, 21), (0x1040, 5)]
)
def test_two_fabrics_on_one_interface_are_kept_apart(found, second_tid, lag):
    assert found(interleaved(*two_fabrics(second_tid), lag)) == ["degraded"] * 2


def test_a_third_sweep_is_not_mistaken_for_one_that_has_only_paused(tmp_path):
    """Two programs can share a range of TIDs. With a third, nothing more is believed."""
    first, second = two_fabrics(0x1000)
    fabric = topology.two_tiers(3, ["EDR"] * 2)
    third = Asker(fabric, 0x1000).sweep()
    sweep = first[:20] + second[:2] + first[20:22] + second[2:8] + third[:2] + first[22:]
    capture = mads.write_wire(tmp_path / "a.pcap", sweep)
    assert "cannot be told apart" in report(capture, "ibmad,health")


@pytest.mark.parametrize("lag", [0, 1, 2, 3])
def test_sweeps_that_cannot_be_told_apart_give_no_false_finding(lag, tmp_path):
    capture = mads.write_wire(tmp_path / "a.pcap", interleaved(*two_fabrics(0x1000), lag))
    seen = json_report(capture, "ibmad,json")
    for finding in seen["findings"]:
        assert finding["kind"] == "degraded" and "node02" in finding["text"]
    assert len(seen["findings"]) == 2 or "mergecap -I none" in str(seen["not_covered"])


@pytest.mark.parametrize("lag", [30, 500])
def test_another_fabric_that_starts_mid_sweep(lag, tmp_path):
    first, second = two_fabrics(0x77000)
    capture = mads.write_wire(tmp_path / "a.pcap", interleaved(first, second[26:-2], lag))
    assert {f["kind"] for f in json_report(capture, "ibmad,json")["findings"]} == {"degraded"}


def test_interfaces_and_hosts_keep_identical_sweeps_apart(tmp_path):
    sweeps = two_fabrics(0x1000)
    files = [mads.write_wire(tmp_path / f"{n}.pcap", sweep) for n, sweep in enumerate(sweeps)]
    subprocess.run(["mergecap", "-I", "none", "-w", tmp_path / "wire.pcapng", *files], check=True)
    records = [
        mads.as_record(mad, f"host{n}")
        for n, sweep in enumerate(sweeps)
        for mad in mads.timed(sweep)
    ]
    hosts = write_pcap(tmp_path / "hosts.pcap", sorted(records, key=lambda record: record.start))
    for capture in (tmp_path / "wire.pcapng", hosts):
        seen = json_report(capture, "ibmad,json")
        assert [f["kind"] for f in seen["findings"]] == ["degraded"] * 2
        assert len(seen["nodes"]) == 17
