"""Fabrics and sniffers as hardware makes them raise no false alarm, and hide no fault.

SPDX-License-Identifier: GPL-2.0-or-later
"""

import random
import struct
from dataclasses import replace

import pytest

from harness import fields, frames, json_report, rdmashark, report, sample
from labs.fabric import mads, topology
from labs.fabric.built import Asker
from labs.fabric.judged import after, both, kinds, link_findings, unplug
from labs.fabric.topology import running_at
from records import Kind, Record, Tag, origin, read_pcap, write_pcap

TO_NODE2 = (1, 2)
CONNECTX_6, CONNECTX_7, IS_SM = 0x101B, 0x1021, 2


@pytest.fixture
def fabric():
    return topology.two_tiers(1, ["NDR"] * 4, leaves=2)


def test_the_samples_exit_statuses():
    assert rdmashark(sample("edited-healthy")).returncode == 0
    faulty = rdmashark(sample("edited-faulty"))
    assert faulty.returncode == 2
    assert "error: down" in faulty.stdout


def test_one_fault_among_5000_nodes_fits_one_screen(capture):
    fabric = topology.fat_tree(1, 26)
    assert len(fabric.nodes) > 5000
    both(fabric.nodes["node01234"].ports[1], width_active=1)
    lines = rdmashark(mads.write_wire(capture, Asker(fabric).sweep())).stdout.splitlines()
    assert lines[0].startswith("WARNING: 1 warning in 5239 nodes and 13182 links")
    assert len(lines) <= 24 and max(map(len, lines)) <= 100


@pytest.mark.parametrize(("planes", "expected"), [(True, []), (False, ["error duplicate_lid"])])
def test_only_planes_may_share_a_lid(judge, planes, expected):
    fabric = topology.Fabric(1)
    first, leaf = fabric.add("node01"), fabric.add("leaf01", 3, True)
    host = fabric.add("node02", 2)
    host.planes = planes
    for node in (first, host, host):
        fabric.link(node, leaf)
    assert kinds(judge(Asker(fabric).sweep())) == expected


def on_device(mad, device, process):
    record = mads.as_record(mad, process=process)
    for section in record.sections:
        if section.tag == Tag.DEVICE:
            section.data = device.encode()
    return record


@pytest.mark.parametrize(("reader", "named"), [(1, True), (2, False)])
def test_one_program_sweeps_on_one_device_and_asks_on_another(asker, capture, reader, named):
    """Another program's LIDs on the second device may be of another fabric."""
    records = [on_device(mad, "smi0", 1) for mad in asker.sweep()]
    records += [on_device(mad, "mlx5_0", reader) for mad in asker.counters(2, 1, 0)]
    rows = fields(write_pcap(capture, records), "ibmad.node.name", where="ibmad.mgmt_class == 4")
    assert rows[-1]["ibmad.node.name"] == ("node02 mlx5_0" if named else "")


def test_a_node_that_ignores_one_class_is_not_unresponsive(asker, judge):
    assert judge(asker.sweep() + asker.counters(2, 1, 0)[:1] * 4) == []


def test_silence_at_a_lid_is_the_nodes_only_if_no_directed_route_answers(asker, judge):
    sweep = asker.sweep()
    query, answer = asker.by_lid(mads.SMP, mads.PORT_INFO, 2, b"", 1)
    silence = after(600, [query] * 3)
    assert kinds(judge(sweep + silence)) == ["error unresponsive"]
    assert kinds(judge(sweep + silence + asker.node_info(TO_NODE2))) == ["warning lid_unreachable"]
    assert judge(sweep + silence + [query.answer(status=0x1C)]) == []


def test_a_node_that_answers_again_is_only_a_warning(asker, judge):
    sweep = asker.sweep() + asker.node_info(TO_NODE2)[:1] * 3
    assert kinds(judge(sweep)) == ["error unresponsive"]
    assert kinds(judge(sweep + asker.sweep())) == ["warning unresponsive"]


def test_a_late_answer_after_a_retry_that_is_cut_short(asker, capture):
    query, answer = asker.port_info((), 1)
    records = [mads.as_record(mad) for mad in asker.sweep()]
    records += [mads.as_record(query), mads.as_record(query, status=mads.TIMED_OUT)]
    records += [mads.as_record(replace(query, data=query.data[:24])), mads.as_record(answer)]
    assert link_findings(write_pcap(capture, records)) == []


def test_getmulti_is_answered_under_another_attribute(capture):
    query = mads.request(mads.SA, 0x3A, 7, method=0x14)
    mads.write_wire(capture, [query, query.answer().patched(16, b"\0\x35")])
    assert frames(capture, "ibmad.response_to == 1") == [2]
    (row,) = report(capture, "ibmad,srt").splitlines()[1:]
    assert row.split()[2:8] == ["MultiPathRecord", "GetMulti", "1", "0", "0", "0"]


def test_a_redirect_is_decoded_and_followed(asker, capture):
    query = asker.counters(2, 1, 0)[0]
    redirect = query.answer(struct.pack(">28xH", 3), status=2)
    sweep = [*asker.sweep(), query, redirect, *asker.counters(3, 1, 0)]
    sweep += asker.counters(4, 1, 0) + asker.counters(3, 1, 0)
    rows = fields(
        mads.write_wire(capture, sweep),
        "ibmad.classportinfo.redirect_lid",
        "ibmad.node.name",
        where="ibmad.mgmt_class == 4 && ibmad.method == 0x81",
    )
    assert [tuple(row.values()) for row in rows] == [
        ("3", "node02 mlx5_0"),
        ("", "node02 mlx5_0"),
        ("", "node04 mlx5_0"),
        ("", "node03 mlx5_0"),
    ]


@pytest.mark.parametrize("times", [2, 3])
def test_a_mirror_ports_copies_change_nothing(times, capture):
    def told(findings):
        return [(f["kind"], f["where"]) for f in findings if f["kind"] != "duplicates"]

    link_type, whole = read_pcap(sample("edited-faulty"))
    write_pcap(capture, [frame for frame in whole for _ in range(times)], link_type)
    findings = json_report(capture, "rdma,json")["findings"]
    assert told(findings) == told(json_report(sample("edited-faulty"), "rdma,json")["findings"])
    assert "note duplicates" in kinds(findings)
    assert len(frames(capture, "ibmad.duplicate_of")) > 0.95 * (times - 1) * len(whole)


def test_half_rate_is_a_note_only_when_every_adapter_of_the_model_has_it(fabric, judge, capture):
    hosts = [fabric.nodes[f"node0{n} mlx5_0"] for n in range(1, 5)]
    for host, device in zip(hosts, [CONNECTX_7, CONNECTX_6, CONNECTX_6, CONNECTX_6], strict=True):
        host.device = device
    both(hosts[1].ports[1], **running_at(2, "NDR"))
    both(hosts[2].ports[1], **running_at(4, "HDR"))
    findings = judge(Asker(fabric).sweep())
    assert kinds(findings) == ["warning degraded"] * 2
    for finding in findings:
        assert "half-rate adapter or a slower cable" in finding["text"]
        assert finding["advice"].index("Reset") < finding["advice"].index("cable")

    both(hosts[3].ports[1], **running_at(2, "NDR"))
    (note,) = judge(Asker(fabric).sweep())
    assert (note["severity"], note["count"], note["values"]["model"]) == ("note", 3, "ConnectX-6")
    assert json_report(capture, "ibmad,json")["findings"] == []

    both(hosts[3].ports[1], **running_at(1, "NDR"))
    assert kinds(judge(Asker(fabric).sweep())) == ["warning degraded"] * 3


def test_reading_p_keys_after_a_sweep_does_not_hide_a_stuck_port(asker, link, judge):
    both(link, state=2)
    sweep = asker.sweep() + asker.ask((1,), mads.P_KEYS, b"") + asker.sweep()
    assert kinds(judge(sweep)) == ["warning stuck"]


def test_sweeping_from_the_managers_host_does_not_hide_a_stuck_port(fabric, asker, judge):
    own = fabric.nodes["node01 mlx5_0"].ports[1]
    both(own, state=2)
    own.edits["mask"] = topology.ADAPTER_MASK | IS_SM
    assert kinds(judge(asker.sweep())) == ["warning stuck"]


def test_a_slow_sweep_finds_duplicates_and_a_later_reading_does_not(fabric, asker, link, judge):
    first = asker.sweep()
    link.edits["lid"] = 1
    sweep = asker.sweep()
    assert kinds(judge(sweep[:6] + after(600, sweep[6:]))) == ["error duplicate_lid"]
    assert judge(first + after(600, asker.port_info(TO_NODE2, 1))) == []


@pytest.mark.parametrize(("path", "cause"), [((), "M_Key"), ((2,), "does not leave by the port")])
def test_a_refused_send(asker, capture, path, cause):
    refused = replace(mads.as_record(mads.directed(path, mads.NODE_INFO, 1)), error=22)
    (finding,) = link_findings(write_pcap(capture, [refused, refused]))
    assert (finding["kind"], finding["severity"], finding["count"]) == ("send_refused", "error", 2)
    assert finding["values"]["errno"] == "EINVAL" and cause in finding["text"]
    assert "send_refused" in report(capture, "ibmad,health")
    write_pcap(capture, [refused, *map(mads.as_record, asker.sweep())])
    assert kinds(link_findings(capture)) == ["warning send_refused"]


def test_every_report_says_that_records_were_lost(asker, capture):
    records = [mads.as_record(mad) for mad in asker.sweep() + asker.node_info(TO_NODE2)[:1]]
    assert frames(write_pcap(capture, records), "ibmad.no_response", ("-2",)) == [len(records)]
    write_pcap(capture, [*records, Record(Kind.LOST, origin("node1"), result=9)])
    for name in ("links", "nodes", "health", "srt", "json", "dot", "changes"):
        text = report(capture, f"ibmad,{name}")
        assert "lost 9 records" in text and "Healthy" not in text and "no response" not in text
    assert frames(capture, "ibmad.no_response", ("-2",)) == []


@pytest.mark.parametrize("length", [50, 120])
def test_a_snap_length_is_named(asker, capture, length):
    link_type, whole = read_pcap(mads.write_wire(capture, asker.sweep()))
    write_pcap(capture, [cut(frame, length) for frame in whole], link_type)
    health = report(capture, "ibmad,health")
    assert "No MADs" not in health and "Healthy" not in health
    assert "snap length" in health or "cut short" in health
    assert kinds(json_report(capture, "rdma,json")["findings"]) == ["warning records_lost"]


def test_a_new_cable_does_not_inherit_the_old_ones_fault(fabric, asker, link, capture):
    first = asker.sweep()
    unplug(link)
    second = asker.sweep()
    leaf_port = link.peer
    leaf_port.edits = {}
    fabric.nodes["node02 mlx5_0"].guid += 0x1000
    link.edits = {}
    mads.write_wire(capture, first + second + asker.sweep())
    rows = [line for line in report(capture, "ibmad,links").splitlines() if "Active" in line]
    assert len(rows) == 8 and not any("down" in row for row in rows)


def test_factory_names_are_told_apart(fabric, asker, link, capture):
    both(link, width_active=1)
    for node in fabric.nodes.values():
        node.name = node.name if node.switch else "MT4129 ConnectX7 Mellanox Technologies"
    (finding,) = link_findings(mads.write_wire(capture, asker.sweep()))
    assert (f"{link.node.guid:#018x}", 2) in [(p["guid"], p["lid"]) for p in finding["where"]]
    for name in ("health", "links"):
        assert f"Technologies ({link.node.guid:#018x}, LID 2)" in report(capture, f"ibmad,{name}")


def test_a_trap_is_not_unanswered(capture):
    trap = mads.request(mads.SMP, mads.NOTICE, 1, method=mads.TRAP)
    (row,) = report(mads.write_wire(capture, [trap]), "ibmad,srt").splitlines()[1:]
    assert row.split()[3:8] == ["Trap", "0", "0", "0", "0"]


def cut(frame, length):
    return replace(frame, data=frame.data[:length], wire_length=len(frame.data))


def damaged(whole, rng):
    """Frames dropped, alone or in a run; repeated; cut short; and the capture's ends cut off."""
    drop, repeat, slice_ = (rng.choice([0, 0.05, 0.3]) for _ in range(3))
    if rng.random() < 0.5:
        start, end = sorted(rng.sample(range(len(whole)), 2))
        whole = whole[start:end] if rng.random() < 0.5 else whole[:start] + whole[end:]
    return [
        cut(frame, rng.randrange(16, len(frame.data))) if rng.random() < slice_ else frame
        for frame in whole
        if rng.random() >= drop
        for _ in range(rng.choice([2, 3]) if rng.random() < repeat else 1)
    ]


@pytest.mark.parametrize("name", ["edited-healthy", "sim-opensm"])
@pytest.mark.parametrize("seed", range(8))
def test_damage_to_a_healthy_capture_never_yields_an_error(name, seed, capture):
    link_type, whole = read_pcap(sample(name))
    write_pcap(capture, damaged(whole, random.Random(seed)), link_type)
    assert [
        f for f in json_report(capture, "rdma,json")["findings"] if f["severity"] == "error"
    ] == []
