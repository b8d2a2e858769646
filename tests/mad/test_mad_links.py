"""Links that flap or never train, nodes that differ from their fellows, and large drawings.

SPDX-License-Identifier: GPL-2.0-or-later
"""

import json
import struct
import subprocess

import pytest

from harness import json_report, report
from labs.fabric import mads, topology
from labs.fabric.built import Asker, notice
from labs.fabric.judged import after, both, kinds, places, unplug

TRAINING, CONNECTX_7 = 4, 0x1021


@pytest.fixture
def fabric():
    return topology.two_tiers(1, ["NDR"] * 5, leaves=1)


def trap(asker, lid):
    body = notice(128, struct.pack(">H", lid))
    query = mads.request(mads.SMP, mads.NOTICE, next(asker.tids), 1, 0, mads.TRAP, body)
    return [mads.Mad(query.data, lid, 1)]


def flaps(asker, link, times, **down):
    sweep = asker.sweep()
    for flap in range(1, times + 1):
        both(link, **down)
        sweep += after(10 * flap, trap(asker, 6)) + after(10 * flap + 2, asker.sweep())
        both(link, state=4, phys_state=5)
        sweep += asker.sweep()
    return sweep


@pytest.mark.parametrize("down", [{"state": 1, "phys_state": 2}, {"state": 2}])
def test_flaps_are_counted_once_each_and_timed_by_their_traps(asker, link, judge, down):
    (finding,) = judge(flaps(asker, link, 3, **down))
    assert (finding["kind"], finding["count"]) == ("flapping", 3)
    assert "22:13:30, 22:13:40 and 22:13:50. It is up now" in finding["text"]
    assert places(finding) == {("leaf01", 2), ("node02 mlx5_0", 1)}


def test_a_host_that_restarts_does_not_flap(asker, link, judge):
    (finding,) = judge(flaps(asker, link, 2, state=1, phys_state=2))
    assert finding["kind"] == "down" and "Active again" in finding["text"]


@pytest.mark.parametrize(("downed", "expected"), [(1, []), (5, ["error flapping"])])
def test_flaps_by_the_counter(asker, judge, downed, expected):
    def reading(count):
        return asker.by_lid(mads.PERF, mads.COUNTERS, 6, struct.pack(">xB5xB", 2, count))

    assert kinds(judge(asker.sweep() + reading(7) + after(60, reading(7 + downed)))) == expected


@pytest.mark.parametrize(("traps", "expected"), [(2, []), (8, ["note flapping"])])
def test_traps_alone_name_no_port(asker, judge, traps, expected):
    assert kinds(judge(asker.sweep() + [trap(asker, 6)[0] for _ in range(traps)])) == expected


def test_a_port_that_never_trains(asker, link, judge):
    both(link, state=1, phys_state=TRAINING)
    first = asker.sweep()
    assert judge(first + after(5, asker.sweep())) == []
    second = after(60, asker.sweep())
    (finding,) = judge(first + second)
    assert (finding["kind"], places(finding)) == ("never_trains", {("leaf01", 2)})
    both(link, state=4, phys_state=5)
    assert kinds(judge(first + second + asker.sweep())) == ["note link_added"]


@pytest.mark.parametrize(("slow", "expected"), [(1, ["note slower_than_peers"]), (2, [])])
def test_a_host_that_is_slower_than_most(judge, slow, expected):
    fabric = topology.two_tiers(1, ["NDR"] * (5 - slow) + ["EDR"] * slow, leaves=1)
    findings = judge(Asker(fabric).sweep())
    assert kinds(findings) == expected
    for finding in findings:
        assert finding["values"] == {"rate": 100, "usual_rate": 400}
        assert places(finding) == {("node05 mlx5_0", 1)}


def general_info(asker, lid, build, psid):
    body = struct.pack(">2xH44x16s4x3I", CONNECTX_7, psid.encode(), 28, 39, build)
    query = mads.request(0x0A, 0x17, next(asker.tids), lid)
    return [query, query.answer().patched(32, body)]


def test_firmware_differs_only_within_one_board(fabric, asker, judge, capture):
    def sweep(*boards):
        infos = [general_info(asker, lid, *board) for lid, board in enumerate(boards, 1)]
        return asker.sweep() + sum(infos, [])

    for node in fabric.nodes.values():
        node.device = 0 if node.switch else CONNECTX_7
    assert judge(sweep((1002, "MT_1"), (1002, "MT_1"), (2048, "MT_2"))) == []
    (finding,) = judge(sweep((1002, "MT_1"), (2048, "MT_1"), (1002, "MT_1")))
    assert (finding["kind"], places(finding)) == ("firmware_differs", {("node02 mlx5_0", None)})
    assert finding["values"]["usual_firmware"] == "28.39.1002"

    totals = report(capture, "ibmad,nodes").split("By model\n")[1].splitlines()[1:]
    assert [line.split() for line in totals] == [
        ["2", "ConnectX-7", "-", "-"],
        ["2", "ConnectX-7", "MT_1", "28.39.1002"],
        ["1", "ConnectX-7", "MT_1", "28.39.2048"],
    ]
    node = json_report(capture, "ibmad,json")["nodes"][-4]
    assert (node["model"], node["firmware"]) == ("ConnectX-7", "28.39.2048")


def test_a_large_drawing_keeps_every_fault_and_fits_a_page(capture):
    fabric = topology.fat_tree(1, 12)
    asker = Asker(fabric)
    both(fabric.nodes["node00100"].ports[1], width_active=1)
    both(fabric.nodes["core007"].ports[9], width_active=1)
    sweep = asker.sweep()
    for port in fabric.nodes["leaf05-02"].ports.values():
        unplug(port)
    mads.write_wire(capture, sweep + asker.sweep())
    done = subprocess.run(
        ["dot", "-Tjson"],
        input=report(capture, "ibmad,dot"),
        capture_output=True,
        text=True,
        check=True,
    )
    drawn = json.loads(done.stdout)
    labels = [box["label"] for box in drawn["objects"]]
    assert any(
        label.startswith("leaf05-02") and "6 adapters\\ncut_off" in label for label in labels
    )
    folded = sum(
        int(part.split()[0]) for label in labels for part in label.split("\\n") if "adapter" in part
    )
    assert folded == 432 - 1
    sick = {edge["label"] for edge in drawn["edges"] if "degraded" in edge["label"]}
    assert sick == {"1x HDR degraded\\nports 5 and 1", "1x NDR degraded\\nports 9 and 8"}
    assert any("7 8 9 10 11 12" in edge["label"] for edge in drawn["edges"])
    width, height = map(float, drawn["bb"].split(",")[2:])
    assert 842 / width > 0.8 and 595 / height > 0.8, "on A4, its 10-point text stays above 8"
