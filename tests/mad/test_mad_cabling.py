"""Cables that moved, came or went: between sweeps, and against the user's file.

SPDX-License-Identifier: GPL-2.0-or-later
"""

import json
import random
import re

import pytest

from harness import json_report, rdmashark, report
from labs.fabric import topology
from labs.fabric.built import Asker
from labs.fabric.judged import kinds, link_findings, places, swap, unplug, write_runs
from labs.fabric.simulator import Simulator


def rails():
    """Four hosts, each with an adapter on each of three leaves, and two spines."""
    fabric = topology.Fabric(1)
    adapters = [[fabric.add(f"gpu{n} mlx5_{rail}") for n in range(4)] for rail in range(3)]
    leaves = [fabric.add(f"MF0;leaf{rail}:MQM9700/U1", 8, True) for rail in range(3)]
    spines = [fabric.add(f"spine{n}", 4, True) for n in range(2)]
    for leaf, own in zip(leaves, adapters, strict=True):
        for other in own + spines:
            fabric.link(leaf, other)
    return fabric


@pytest.fixture
def fabric():
    return rails()


def port(fabric, name, number=1):
    return fabric.nodes[leaf(name[-1]) if name.startswith("leaf") else name].ports[number]


def leaf(rail):
    return f"MF0;leaf{rail}:MQM9700/U1"


def switch_off(node):
    for each in node.ports.values():
        unplug(each)


def table(fabric):
    return [
        [p.node.name, str(p.number), p.peer.node.name, str(p.peer.number)]
        for p in fabric.ports()
        if p.node.lid > p.peer.node.lid
    ]


def as_csv(rows):
    return "".join(",".join(row) + "\n" for row in [["node", "port", "peer", "peer port"], *rows])


@pytest.fixture
def capture(tmp_path):
    return tmp_path / "a.pcap"


@pytest.fixture
def expect(tmp_path):
    def option(content):
        path = tmp_path / "cabling"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return "-o", f"ibmad.expect:{path}"

    return option


@pytest.fixture(params=["an earlier run", "a table"])
def changes(request, fabric, capture, expect):
    """The findings on the fabric as the test has left it, against what it was at first."""
    before, rows = Asker(fabric).sweep(), table(fabric)

    def judge():
        if request.param == "a table":
            return link_findings(write_runs(capture, Asker(fabric).sweep()), *expect(as_csv(rows)))
        return link_findings(write_runs(capture, before, Asker(fabric).sweep()))

    return judge


def test_nothing_changed(changes):
    assert changes() == []


def test_a_missing_cable(fabric, changes):
    unplug(port(fabric, "leaf1", 5))
    (finding,) = changes()
    assert (finding["kind"], places(finding)) == ("link_missing", {(leaf(1), 5), ("spine0", 2)})


def test_one_adapter_unplugged_is_not_its_host_off(fabric, changes):
    unplug(port(fabric, "gpu2 mlx5_1"))
    assert kinds(changes()) == ["error link_missing"]


def test_swapped_rails_are_one_finding(fabric, changes):
    swap(port(fabric, "gpu1 mlx5_1"), port(fabric, "gpu1 mlx5_2"))
    (finding,) = changes()
    assert kinds([finding]) == ["warning link_moved"]
    assert places(finding) == {("gpu1 mlx5_1", 1), ("gpu1 mlx5_2", 1), (leaf(1), 2), (leaf(2), 2)}


def test_two_uplinks_joined_to_each_other_are_one_finding(fabric, changes):
    swap(port(fabric, "leaf1", 5), port(fabric, "spine0", 3))
    unplug(port(fabric, "spine0", 2))
    (finding,) = changes()
    assert finding["kind"] == "link_moved" and len(places(finding)) == 4


def test_a_host_that_is_off_is_one_finding(fabric, changes):
    for rail in range(3):
        unplug(port(fabric, f"gpu3 mlx5_{rail}"))
    (finding,) = changes()
    assert (finding["kind"], finding["values"]["host"]) == ("cut_off", "gpu3")
    assert finding["values"]["cables"] == 3


def test_a_lost_switch_is_one_finding_with_the_adapters_behind_it(fabric, changes):
    switch_off(fabric.nodes[leaf(2)])
    (finding,) = changes()
    assert (finding["kind"], finding["where"][0]["name"]) == ("cut_off", leaf(2))
    assert (finding["values"]["switches"], finding["values"]["adapters"]) == (1, 4)
    assert {(f"gpu{n} mlx5_2", None) for n in range(4)} <= places(finding)


def test_what_is_cut_off_is_no_longer_shown_as_active(fabric, capture):
    before = Asker(fabric).sweep()
    switch_off(fabric.nodes[leaf(2)])
    write_runs(capture, before, Asker(fabric).sweep())
    rows = [row for row in report(capture, "ibmad,links").splitlines() if "mlx5_" in row]
    assert all(("Active" in row) != ("mlx5_2" in row and "cut_off" in row) for row in rows)
    states = {
        n["name"]: n["ports"][0]["state"] for n in json_report(capture, "ibmad,json")["nodes"]
    }
    assert (states["gpu0 mlx5_2"], states["gpu0 mlx5_1"]) == (None, "Active")
    listed = report(capture, "ibmad,changes")
    assert listed.startswith("1 change from the 18 cables")
    assert len(re.findall(r"cut_off +before +spine|cut_off +before +MF0", listed)) == 2


def test_a_switch_that_was_not_asked_again_is_not_lost(fabric, capture):
    asker = Asker(fabric)
    before = asker.sweep()
    unplug(port(fabric, "leaf2", 5))
    write_runs(capture, before, asker.node_info(()) + asker.port_info((1, 5), 3))
    assert kinds(link_findings(capture)) == ["error link_missing"]


def test_a_replaced_switch_is_one_finding(fabric, capture):
    before = Asker(fabric).sweep()
    fabric.nodes[leaf(2)].guid += 0x1000
    (finding,) = link_findings(write_runs(capture, before, Asker(fabric).sweep()))
    assert (finding["kind"], finding["values"]["cables"]) == ("link_moved", 6)


def test_a_new_host_is_a_note_unless_it_is_not_expected(fabric, capture, expect):
    before, rows = Asker(fabric).sweep(), table(fabric)
    for rail in range(2):
        fabric.link(fabric.add(f"gpu9 mlx5_{rail}"), fabric.nodes[leaf(rail)])
    write_runs(capture, before, Asker(fabric).sweep())
    assert kinds(link_findings(capture)) == ["note link_added"]
    (finding,) = link_findings(capture, *expect(as_csv(rows)))
    assert (finding["severity"], finding["values"]["cables"]) == ("warning", 2)


def test_with_no_baseline_the_odd_leaf_is_named(fabric, capture):
    assert "uplink" not in report(write_runs(capture, Asker(fabric).sweep()), "rdma,verdict")
    unplug(port(fabric, "leaf1", 5))
    text = " ".join(report(write_runs(capture, Asker(fabric).sweep()), "rdma,verdict").split())
    assert "10 of 32 switch ports are down" in text
    assert f"{leaf(1)} (LID 14) has 1 uplink, where 2 of 3 leaves have 2." in text


@pytest.mark.parametrize("seed", range(4))
def test_every_changed_cable_is_listed_once(seed, capture):
    rng, fabric = random.Random(seed), topology.random_fabric(seed, ["NDR"], 40)

    def cables(sweep):
        nodes = json_report(write_runs(capture, sweep), "ibmad,json")["nodes"]
        ends = [(n["guid"], p) for n in nodes for p in n["ports"] if p["peer"]]
        return {
            frozenset({(g, p["port"]), (p["peer"]["guid"], p["peer"]["port"])}) for g, p in ends
        }

    for node in fabric.nodes.values():
        for each in node.ports.values():
            each.edits["lid"] = 0
    before = Asker(fabric).sweep()
    movable = [p for p in fabric.ports() if not p.node.switch and p.node.lid > 1]
    for _ in range(4):
        swap(*rng.sample(movable, 2))
    unplug(rng.choice(movable))
    now = Asker(fabric).sweep()
    old, new = cables(before), cables(now)
    rows = re.findall(
        r"(before|now) .*?\((0x\w+)\) +(\d+) .*?\((0x\w+)\) +(\d+)",
        report(write_runs(capture, before, now), "ibmad,changes"),
    )
    listed = [(when, frozenset({(a, int(m)), (b, int(n))})) for when, a, m, b, n in rows]
    assert len(listed) == len(set(listed))
    assert set(listed) == {("before", c) for c in old - new} | {("now", c) for c in new - old}


def spreadsheets(fabric):
    rows = table(fabric)
    guids = {node.name: node.guid for node in fabric.nodes.values()}
    quoted = "".join(";".join(f'"{cell}"' for cell in row) + "\r\n;;;\r\n" for row in rows)
    reordered = "".join(f"{d}\t{c}\track, 7\t{a}\t{b}.0\n\n" for a, b, c, d in rows)
    short = [[re.sub("MF0;(.*):.*", r"\1", cell) for cell in row] for row in rows]
    return [
        '\ufeffRack 7, as built\r\n\r\n"Node";"Port";"Peer";"Peer Port"\r\n' + quoted,
        ("PEER_PORT\tPeer\tnote\tNODE\tport\n" + reordered).encode("utf-16"),
        as_csv(short).upper().replace("\n", "\r").replace(",", " , "),
        as_csv([f"{guids[a]:#x}", b, f"{guids[c]:016X}", d] for a, b, c, d in rows).rstrip(),
        as_csv(rows + [row[2:] + row[:2] for row in rows] + [["spine0", "4", "", ""]]),
    ]


def test_a_table_as_spreadsheets_save_it(fabric, capture, expect):
    saved = spreadsheets(fabric)
    swap(port(fabric, "gpu1 mlx5_1"), port(fabric, "gpu1 mlx5_2"))
    write_runs(capture, Asker(fabric).sweep())
    (clean,) = link_findings(capture, *expect(as_csv(table(rails()))))
    for content in saved:
        (finding,) = link_findings(capture, *expect(content))
        assert (finding["kind"], finding["where"]) == (clean["kind"], clean["where"])


def test_bad_lines_are_reported_by_number_and_the_rest_is_used(fabric, capture, expect):
    rows = table(fabric)
    rows[0][2] = "gpu0 mlx5_9"
    rows[1][2] = "gpu1"
    rows += [rows[2], ["spine0", "x", "leaf0", "8"], ["spine0", "9", "leaf0", "8"]]
    rows += [["a\x1b[2J", "1", "b", "1"], ['"spine1', "4", "leaf0", "7"]]
    write_runs(capture, Asker(fabric).sweep())
    option = expect(as_csv(rows))
    assert kinds(link_findings(capture, *option)) == ["warning bad_cabling_file"]
    listed = report(capture, "ibmad,changes", *option)
    assert "\x1b" not in listed
    faults = dict(re.findall(r"(?m)^ *(\d+)  (.*)", listed))
    expected = {
        "2": 'no node has the name "gpu0 mlx5_9"',
        "3": '3 nodes have the name "gpu1"',
        "20": "is listed on line 4 too",
        "21": '"x" is not a port number',
        "22": "spine0 has no port 9",
        "23": "matches no node",
        "24": "a quote is never closed",
    }
    assert faults.keys() == expected.keys()
    assert all(expected[line] in fault for line, fault in faults.items())


@pytest.mark.parametrize(
    ("content", "fault"),
    [(b"", "neither"), (b"PK\3\4\0\0", "not text"), (as_csv([]), "lists no cable")],
)
def test_a_file_that_is_no_cabling(fabric, capture, expect, content, fault):
    (finding,) = link_findings(write_runs(capture, Asker(fabric).sweep()), *expect(content))
    assert finding["kind"] == "bad_cabling_file" and fault in finding["text"]


@pytest.mark.parametrize(("path", "fault"), [("absent", "No such file"), (".", "directory")])
def test_a_file_that_cannot_be_read(fabric, capture, tmp_path, path, fault):
    write_runs(capture, Asker(fabric).sweep())
    (finding,) = link_findings(capture, "-o", f"ibmad.expect:{tmp_path / path}")
    assert fault in finding["text"]


def test_ibnetdiscovers_own_file_as_the_baseline(fabric, tmp_path):
    def judged(capture):
        done = rdmashark("--json", "--expect", tmp_path / "fabric.topo", capture)
        findings = json.loads(done.stdout)["findings"]
        return [f for f in findings if f["kind"].startswith(("link_", "cut_", "bad_"))]

    with Simulator(fabric, tmp_path) as simulator:
        before, printed = simulator.record("ibnetdiscover")
        (tmp_path / "fabric.topo").write_text(printed)
        simulator.console(f'Unlink "N{fabric.nodes[leaf(2)].lid}"')
        simulator.console(f'Unlink "N{fabric.nodes[leaf(1)].lid}"[5]')
        now, _ = simulator.record("ibnetdiscover")
    assert judged(before) == []
    lost, missing = judged(now)
    assert (lost["kind"], lost["where"][0]["name"]) == ("cut_off", leaf(2))
    assert lost["where"][0]["guid"] == f"{fabric.nodes[leaf(2)].guid:#018x}"
    assert lost["values"]["adapters"] == 4
    assert (missing["kind"], places(missing)) == ("link_missing", {(leaf(1), 5), ("spine0", 2)})
