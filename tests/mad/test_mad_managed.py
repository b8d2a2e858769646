"""Counters, managers and partitions with the real opensm and diagnostics on the simulator.

SPDX-License-Identifier: GPL-2.0-or-later
"""

import re
import subprocess

import pytest

from harness import report
from labs.fabric import topology
from labs.fabric.readings import BROADCAST, Verdict, places
from labs.fabric.simulator import Simulator
from labs.fabric.sweeps import sweep
from labs.fabric.tenants import TENANT, join, partitioned

pytestmark = pytest.mark.xdist_group("managed")


def merged(*captures):
    whole = captures[-1].with_suffix(".pcapng")
    subprocess.run(["mergecap", "-w", whole, *captures], check=True)
    return whole


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    with partitioned(tmp_path_factory.mktemp("managed")) as simulator:
        simulator.swept = sweep(simulator)
        yield simulator


def test_partitions_agree_with_smpquery_and_with_opensms_file(lab):
    listed = {
        (int(key, 16), int(index), name)
        for key, index, name in re.findall(
            r"(?m)^(0x\w+) +(?:full|limited) +(\d+) +(\w+)", report(lab.swept, "ibmad,partitions")
        )
    }
    printed = {
        (int(key, 16), index, f"node0{lid}")
        for lid in range(1, 5)
        for index, key in enumerate(re.findall(r"0x\w+", lab.run(f"smpquery pkeys {lid}")))
        if int(key, 16)
    }
    assert listed == printed
    assert {name for key, _, name in listed if key & 0x7FFF == 0x12} == {"node02", "node03"}
    found = Verdict(lab.swept).only("warning no_common_partition")
    assert (places(found), found["values"]["reaches"]) == ([("node04 mlx5_0", 1)], "node01 mlx5_0")


def test_the_manager_agrees_with_sminfo(lab):
    guid, priority = re.search(r"guid (\w+),.* priority (\d+)", lab.run("sminfo")).groups()
    row = rf"node01 mlx5_0 +{int(guid, 16):#018x} +1 +Master +{priority} "
    assert priority == "7"
    assert re.search(row, report(lab.swept, "ibmad,managers"))
    assert re.search(
        row, report(merged(lab.swept, lab.record("saquery SMIR")[0]), "ibmad,managers")
    )


def refusals(lab, *captures):
    seen = Verdict(merged(lab.swept, *captures))
    return [found for found in seen.findings if found["topic"] == "managers"]


@pytest.mark.parametrize(
    ("node", "group", "q_key", "reason"),
    [
        ("node02", TENANT, 0, None),
        ("node04", BROADCAST, 0, None),
        ("node04", TENANT, 0, "not a member of the partition 0x0012"),
        ("node02", TENANT, 7, "Q_Key 0x7, and the group has 0xb1b"),
        ("node02", "ff12:401b:ffff::99", 0, "does not exist"),
    ],
)
def test_joins_are_refused_when_opensm_refuses_them(lab, node, group, q_key, reason):
    capture, status = join(lab, f"{node} mlx5_0", group, q_key)
    found = refusals(lab, capture, lab.record("saquery -g", "node02 mlx5_0")[0])
    assert bool(status) == bool(reason) == bool(found)
    assert not reason or (found[0]["kind"] == "join_refused" and reason in found[0]["text"])


@pytest.mark.parametrize(("ends", "has_path"), [("2:3", True), ("4:1", True), ("4:2", False)])
def test_paths_are_refused_when_opensm_has_none(lab, ends, has_path):
    capture, text = lab.record(f"saquery --src-to-dst {ends}")
    found = refusals(lab, capture)
    assert ("PathRecord" in text) == has_path == (not found)
    assert has_path or "share no partition" in found[0]["text"]


def test_errors_agree_with_what_was_planted(tmp_path):
    def plant(counter, value):
        simulator.console(f'PerformanceSet "N3"[2] PortCounters.{counter}={value}')

    with Simulator(topology.two_tiers(1, ["HDR"] * 2, 1, 1), tmp_path) as simulator:
        with simulator.manager():
            clean = sweep(simulator, "--readings", "2", "--interval", "0")
            plant("SymbolErrorCounter", 40000)
            first = sweep(simulator)
            cleared = simulator.record("ibqueryerrors -k")[0]
            plant("SymbolErrorCounter", 40000)
            again = simulator.record("ibqueryerrors")[0]
        dead = sweep(simulator)
    assert (Verdict(clean).whole["status"], Verdict(clean).kinds) == ("ok", [])
    found = Verdict(first).only("warning errors_high")
    assert places(found) == [("leaf01", 2), ("node02 mlx5_0", 1)]
    assert found["values"] == {"SymbolErrorCounter": 40000}
    found = Verdict(merged(cleared, again)).only("warning rising")
    assert (places(found)[0], found["values"]["SymbolErrorCounter"]) == (("leaf01", 2), 40000)
    assert Verdict(dead).kinds == ["error no_manager", "warning errors_high"]


def test_a_fabric_that_never_had_a_manager(tmp_path):
    with Simulator(topology.two_tiers(1, ["HDR"] * 4, 2, 1), tmp_path) as simulator:
        for capture in (sweep(simulator), simulator.record("ibnetdiscover")[0]):
            findings = Verdict(capture).whole["findings"]
            assert [found["kind"] for found in findings if found["severity"] != "note"] == [
                "no_manager"
            ]
