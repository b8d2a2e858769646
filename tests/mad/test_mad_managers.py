"""Findings about managers and partitions, and their healthy look-alikes, on captures built by hand.

SPDX-License-Identifier: GPL-2.0-or-later
"""

import struct

import pytest

from harness import report
from labs.fabric import mads, topology
from labs.fabric.readings import (
    BROADCAST,
    Reader,
    Verdict,
    at,
    join_query,
    path_query,
    places,
    record,
    timed_out,
)

STANDBY = 2
IS_SM = topology.ADAPTER_MASK | 2
INVALID, NO_RECORDS, TOO_FEW = 0x200, 0x300, 0x600
TENANT = "ff12:401b:8010::ffff:ffff"


@pytest.fixture
def reader():
    return Reader(topology.two_tiers(1, ["NDR", "NDR", "NDR", "EDR"], leaves=2))


@pytest.fixture
def hosts(reader):
    """By LID, from 1. Every one takes the first for the master."""
    found = {node.lid: node for node in reader.fabric.nodes.values() if not node.switch}
    for node in found.values():
        node.ports[1].edits["master_lid"] = 1
    return found


@pytest.fixture
def judge(reader, tmp_path):
    """The verdict on a recording of a sweep and then these MADs."""
    return lambda *parts: Verdict(record(tmp_path / "a.pcap", reader.sweep() + sum(parts, [])))


@pytest.fixture
def judge_wire(reader, tmp_path):
    """The same as the manager's port sees it, with requests from every LID."""

    def verdict(*parts, options=()):
        capture = mads.write_wire(tmp_path / "w.pcap", reader.sweep() + sum(parts, []))
        return Verdict(capture, *options)

    return verdict


def rows(capture, name):
    return [line.split() for line in report(capture, name).splitlines()]


def test_managers_are_judged_only_when_a_master_has_answered(reader, hosts, judge):
    assert "managers" not in judge().whole["judged"]
    assert "managers" not in judge(reader.manager(hosts[2], STANDBY)).whole["judged"]
    hosts[2].ports[1].edits["mask"] = IS_SM
    seen = judge(reader.manager(hosts[1]))
    assert (seen.kinds, "managers" in seen.whole["judged"]) == ([], True)
    assert "1 subnet manager did not give its state" in report(seen.capture, "rdma,verdict")


@pytest.mark.parametrize("own_mask", [topology.ADAPTER_MASK, IS_SM])
def test_a_fabric_in_init_is_one_finding(reader, hosts, judge, own_mask):
    hosts[1].ports[1].edits["mask"] = own_mask
    for port in reader.fabric.ports():
        port.edits["state"] = 2
    (found,) = judge().whole["findings"]
    assert (found["kind"], found["severity"]) == ("no_manager", "error")
    assert found["values"]["ports"] == len(found["where"]) == 16


def test_one_link_in_init_is_no_missing_manager(hosts, judge):
    for port in (hosts[2].ports[1], hosts[2].ports[1].peer):
        port.edits["state"] = 2
    assert [found["kind"] for found in judge().whole["findings"]] == ["stuck"]


def test_two_adapters_back_to_back_need_a_manager_too(tmp_path):
    fabric = topology.Fabric(2)
    fabric.link(fabric.add("a mlx5_0"), fabric.add("b mlx5_0"))
    for port in fabric.ports():
        port.edits["state"] = 2
    reader = Reader(fabric)
    sweep = reader.node_info(()) + reader.port_info((), 1)
    sweep += reader.node_info((1,)) + reader.port_info((1,), 1)
    assert Verdict(record(tmp_path / "a.pcap", sweep)).kinds == ["error no_manager"]


def test_one_link_is_enough_only_if_it_is_the_whole_fabric(tmp_path):
    fabric = topology.Fabric(2)
    fabric.link(fabric.add("a mlx5_0"), fabric.add("leaf", 2, True))
    for port in fabric.ports():
        port.edits["state"] = 2
    sweep = Reader(fabric).sweep()
    seen = Verdict(record(tmp_path / "a.pcap", sweep))
    assert seen.kinds == ["error no_manager"]
    assert "No port is Active" in report(seen.capture, "rdma,verdict")
    assert Verdict(record(tmp_path / "a.pcap", sweep[:-2])).kinds == []


def test_a_master_that_died_leaves_the_ports_active(reader, hosts, judge):
    def dead():
        return timed_out(reader.manager(hosts[1])[0])

    assert places(judge(dead()).only("error no_manager")) == [("node01 mlx5_0", 1)]
    assert judge(reader.manager(hosts[1]), dead()).kinds == ["error no_manager"]
    assert judge(dead(), reader.manager(hosts[1])).kinds == []
    assert judge(dead(), reader.manager(hosts[2])).kinds == []
    assert judge(timed_out(reader.manager(hosts[3])[0])).kinds == []
    hosts[2].ports[1].edits["mask"] = IS_SM
    assert judge(dead()).kinds == []
    assert judge(dead(), reader.manager(hosts[2], STANDBY)).kinds == ["error no_manager"]


def test_an_administrator_that_stops_answering(hosts, judge):
    queries = [path_query(tid, hosts[1], hosts[2]) for tid in range(3)]
    lost = timed_out(queries[0]) + timed_out(queries[1])
    assert judge(lost).kinds == ["error no_manager"]
    assert judge(lost[:2]).kinds == judge(lost, [queries[2], queries[2].answer()]).kinds == []


def test_a_quick_handover_is_not_two_masters(reader, hosts, judge):
    def master(seconds, lid, **values):
        return at(seconds, reader.manager(hosts[lid], **values))

    seen = judge(master(1, 1, priority=5), master(3, 2, priority=14), master(4, 2, priority=14))
    found = seen.only("warning manager_changed")
    assert places(found) == [("node02 mlx5_0", 1), ("node01 mlx5_0", 1)]
    listed = rows(seen.capture, "ibmad,managers")
    assert ["node02", "mlx5_0", f"{hosts[2].guid + 1:#018x}", "2", "Master", "14"] in [
        row[:6] for row in listed
    ]
    assert ["node01", "mlx5_0", "node02", "mlx5_0", "2", "s"] in [row[:6] for row in listed]

    assert judge(master(1, 1), master(3, 2), master(5, 1)).kinds == ["error multiple_masters"]
    assert judge(master(1, 1), master(1.1, 2)).kinds == ["error multiple_masters"]
    stepped_down = judge(master(1, 1), master(1.1, 2), master(1.2, 1, state=STANDBY))
    assert stepped_down.kinds == ["warning manager_changed"]
    restarted = judge(master(1, 1, activity=9000), master(60, 2), master(120, 1, activity=40))
    assert restarted.only("warning manager_changed")["count"] == 2


def test_a_handover_that_is_seen_is_no_rivalry_however_quick(reader, hosts, judge):
    query, answer = reader.manager(hosts[2])
    handover = [query.patched(3, bytes([mads.SET])).patched(23, b"\1"), answer.patched(23, b"\1")]
    found = judge(reader.manager(hosts[1]), handover).only("warning manager_changed")
    assert "not seen to step down" not in found["text"]


def test_a_takeover_shows_in_the_masters_lid_alone(reader, hosts, judge):
    before = reader.sweep()
    assert judge(before).kinds == []
    for node in hosts.values():
        node.ports[1].edits["master_lid"] = 3
    found = Verdict(record(judge().capture, before + reader.sweep())).only(
        "warning manager_changed"
    )
    assert found["values"] == {"old_lid": 1, "lid": 3}


def asking(hosts, lid, count, seconds):
    queries = [path_query(lid << 32 | n, hosts[lid], hosts[1]) for n in range(count)]
    return [m for n, q in enumerate(queries) for m in at(1 + seconds * n / count, [q, q.answer()])]


def test_a_storm_names_its_client(hosts, judge_wire):
    seen = judge_wire(asking(hosts, 2, 10, 0.1), asking(hosts, 3, 1200, 5))
    found = seen.only("warning sa_storm")
    assert places(found) == [("node03 mlx5_0", 1)]
    assert found["values"]["client_requests"] == 1200
    ranked = [row[:4] for row in rows(seen.capture, "ibmad,managers")][-2:]
    assert ranked == [["node03", "mlx5_0", "3", "1200"], ["node02", "mlx5_0", "2", "10"]]
    assert judge_wire(asking(hosts, 3, 1200, 60)).kinds == []
    few = asking(hosts, 3, 50, 1)
    assert judge_wire(few, options=("-oibmad.sa_requests:50",)).kinds == ["warning sa_storm"]


def refused(query, status):
    return [query, query.answer(status=status)]


def test_a_refused_join_says_what_is_missing_to_tell_why(reader, hosts, judge_wire):
    join = refused(join_query(1, hosts[2], TENANT), INVALID)
    found = judge_wire(join).only("error join_refused")
    assert "lacks the port's P_Key table and the group's record" in found["text"]
    assert (places(found), found["values"]["mgid"]) == ([("node02 mlx5_0", 1)], TENANT)
    found = judge_wire(join, reader.p_keys(hosts[2], 0xFFFF, 0x10)).only("error join_refused")
    assert "lacks the group's record" in found["text"]


@pytest.mark.parametrize(
    ("keys", "group", "q_key", "status", "reason"),
    [
        ((0xFFFF,), None, 0, INVALID, "not a member of the partition 0x0010"),
        ((0x8010,), None, 0, TOO_FEW, "does not exist"),
        ((0x8010,), {}, 7, INVALID, "Q_Key 0x7, and the group has 0xb1b"),
        ((0x8010,), {"mtu": 5}, 0, INVALID, "MTU is 2048, and the group needs 4096"),
        ((0x8010,), {"rate": 17}, 0, INVALID, "runs at 4x EDR, and the group needs 200 Gb/s"),
        ((0x8010,), {"rate": 16}, 0, INVALID, "give no reason"),
    ],
)
def test_the_reason_for_a_refused_join(
    reader, hosts, judge_wire, keys, group, q_key, status, reason
):
    hosts[4].ports[1].edits["mtu"] = hosts[4].ports[1].peer.edits["mtu"] = 4
    known = reader.p_keys(hosts[4], *keys) + (
        [] if group is None else reader.group(TENANT, **group)
    )
    seen = judge_wire(known, refused(join_query(1, hosts[4], TENANT, q_key), status))
    assert reason in seen.only("error join_refused")["text"]


def test_joins_that_are_routine_or_that_succeed_later_are_notes(hosts, judge_wire):
    to_send = join_query(1, hosts[2], "ff12:401b:ffff::16", state=8)
    assert judge_wire(refused(to_send, TOO_FEW)).kinds == ["note join_refused"]
    first, second = (join_query(tid, hosts[2], BROADCAST) for tid in (2, 3))
    assert judge_wire(refused(first, INVALID), refused(second, 0)).kinds == ["note join_refused"]
    assert judge_wire(refused(first, 1), refused(second, 0)).kinds == []


def test_the_same_refusal_on_many_ports_is_one_finding(hosts, judge_wire):
    joins = [refused(join_query(n, hosts[2 + n % 3], TENANT), INVALID) for n in range(30)]
    found = judge_wire(*joins).only("error join_refused")
    assert (found["count"], len(found["where"])) == (30, 3)


@pytest.mark.parametrize(
    ("near", "far", "asked", "reason"),
    [
        (None, None, 0, "lacks the ports' P_Key tables"),
        ((0x7FFF,), (0x7FFF,), 0, "share no partition"),
        (
            (0xFFFF, 0x8010),
            (0xFFFF,),
            0x8010,
            "destination is not a member of the partition 0x0010",
        ),
        ((0xFFFF, 0x10), (0xFFFF, 0x10), 0x10, "Both ports are limited members"),
        ((0xFFFF,), (0x7FFF,), 0, "The ports share a partition"),
    ],
)
def test_the_reason_for_a_refused_path(reader, hosts, judge_wire, near, far, asked, reason):
    keys = reader.p_keys(hosts[2], *near) + reader.p_keys(hosts[3], *far) if near else []
    found = judge_wire(
        keys, refused(path_query(1, hosts[2], hosts[3], asked), NO_RECORDS)
    ).findings[0]
    assert (found["kind"], found["severity"]) == ("path_refused", "error")
    assert reason in found["text"]
    assert places(found) == [("node02 mlx5_0", 1), ("node03 mlx5_0", 1)]


def test_an_empty_table_refuses_only_a_path_that_was_named(hosts, judge_wire):
    named = path_query(1, hosts[2], hosts[3]).patched(3, bytes([mads.GET_TABLE]))
    every = named.patched(48, (1 << 3).to_bytes(8))

    def answered(query, records):
        return [query, *mads.segments(mads.table(query, records))]

    assert judge_wire(answered(named, [])).kinds == ["error path_refused"]
    assert judge_wire(answered(named, [bytes(64)])).kinds == []
    assert judge_wire(answered(every, [])).kinds == []


def with_keys(reader, hosts, *tables):
    return [m for lid, keys in enumerate(tables, 1) for m in reader.p_keys(hosts[lid], *keys)]


def test_an_adapter_that_reaches_only_the_manager(reader, hosts, judge):
    seen = judge(with_keys(reader, hosts, [0xFFFF], [0x7FFF, 0x8012], [0x12, 0x7FFF], [0x7FFF]))
    found = seen.only("warning no_common_partition")
    assert (places(found), found["values"]["reaches"]) == ([("node04 mlx5_0", 1)], "node01 mlx5_0")
    listed = rows(seen.capture, "ibmad,partitions")
    assert [row[:4] for row in listed if row[1:2] in (["full"], ["limited"])] == [
        ["0xffff", "full", "0", "node01"],
        ["0x7fff", "limited", "0", "node02"],
        ["0x7fff", "limited", "1", "node03"],
        ["0x7fff", "limited", "0", "node04"],
        ["0x8012", "full", "1", "node02"],
        ["0x0012", "limited", "0", "node03"],
    ]
    assert "its index differs" in report(seen.capture, "ibmad,partitions")
    only = report(seen.capture, 'ibmad,partitions,ibmad.node.name == "node04 mlx5_0"')
    assert "node04" in only and "node02" not in only


def test_tenants_are_a_note_and_one_partition_is_nothing(reader, hosts, judge):
    tenants = with_keys(reader, hosts, [0xFFFF, 0x8001], [0x7FFF, 0x8001], *[[0x7FFF, 0x8002]] * 2)
    assert judge(tenants).kinds == ["note no_common_partition"]
    seen = judge(with_keys(reader, hosts, *[[0xFFFF]] * 4))
    assert (seen.kinds, "partitions" in seen.whole["judged"]) == ([], True)


def test_a_table_that_was_read_in_part_is_not_judged(reader, hosts, tmp_path):
    sweep = [
        mad.patched(64 + 28, b"\0\x40") if mad.attribute == mads.NODE_INFO else mad
        for mad in reader.sweep()
    ]
    first = sweep + with_keys(reader, hosts, *[[0x7FFF]] * 4)
    seen = Verdict(record(tmp_path / "a.pcap", first))
    assert (seen.kinds, "partitions" in seen.whole["judged"]) == ([], False)
    second = [mad for node in hosts.values() for mad in reader.p_keys(node, 0x8005, block=1)]
    seen = Verdict(record(tmp_path / "a.pcap", first + second))
    assert (seen.kinds, "partitions" in seen.whole["judged"]) == ([], True)


def test_key_violations(reader, hosts, judge):
    def sweep_with(count):
        for lid in (2, 3):
            hosts[lid].ports[1].edits["p_key_violations"] = count
        return reader.sweep()

    five = sweep_with(5)
    assert judge(five).only("note key_violations")["values"]["violations"] == 10
    nine = sweep_with(9)
    sweep_with(0)
    found = judge(five, nine).only("warning key_violations")
    assert found["values"] == {"violations": 18, "ports": 2, "key": "P_Key"}


def test_a_trap_names_the_sender_of_a_bad_key(reader, judge_wire):
    found = judge_wire(reader.trap(257, struct.pack(">2xHHI", 3, 2, 0x8001)))
    values = found.only("warning key_violations")["values"]
    assert (values["sender"], values["p_key"]) == ("node03 mlx5_0", 0x8001)
