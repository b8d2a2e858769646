"""The real opensm and infiniband-diags on simulated fabrics, recorded by rdmadump.

SPDX-License-Identifier: GPL-2.0-or-later
"""

import subprocess

import pytest

from harness import fields, json_report, report
from labs.fabric import mads, topology
from labs.fabric.simulator import (
    Simulator,
    by_name,
    discovered_rows,
    linkinfo_rows,
    reported_rows,
    simulated_speeds,
)
from records import read_records

# These need the whole capture, so one pass does not show them on a frame.
WHOLE_CAPTURE = {"credit_loop", "no_manager", "link_missing"}


def joined(path, *captures):
    subprocess.run(["mergecap", "-w", path, *captures], check=True)
    return path


def kinds(capture):
    """Of the findings in the report or on any frame, but for ibsim's claim to support it all."""
    rows = fields(capture, "ibmad.finding", where="ibmad.finding")
    shown = {kind for row in rows for kind in row["ibmad.finding"].split(",")}
    reported = [f["kind"] for f in json_report(capture, "ibmad,json")["findings"]]
    assert shown == set(reported) - WHOLE_CAPTURE
    return sorted(kind for kind in reported if kind != "limited")


@pytest.mark.parametrize(("seed", "size"), [(1, 10), (2, 30), (3, 60), (4, 300)])
def test_a_random_topology_comes_back_the_same(seed, size, tmp_path):
    fabric = topology.random_fabric(seed, simulated_speeds(), size)
    with Simulator(fabric, tmp_path) as simulator:
        bring_up = simulator.bring_up()
        discovery, printed = simulator.record("ibnetdiscover")
        linkinfo = linkinfo_rows(simulator.run("iblinkinfo -l"))
    assert discovered_rows(printed) == fabric.rows()
    assert linkinfo == by_name(fabric.rows())
    wire = mads.write_wire(tmp_path / "wire.pcap", mads.from_records(read_records(bring_up)))
    for capture in (bring_up, discovery, wire):
        assert reported_rows(json_report(capture, "ibmad,json")) == fabric.rows()
    # opensm's default engine does not avoid credit loops.
    assert set(kinds(joined(tmp_path / "both.pcapng", bring_up, discovery))) <= {"credit_loop"}
    assert set(kinds(wire)) <= {"credit_loop"}


@pytest.fixture
def simulator(tmp_path):
    with Simulator(topology.two_tiers(1, ["HDR"] * 6), tmp_path) as running:
        yield running


def test_no_subnet_manager(simulator):
    assert kinds(simulator.record("ibnetdiscover")[0]) == ["no_manager"] + ["stuck"] * 12


def test_new_lids_for_every_port_are_no_fault(simulator, tmp_path):
    runs = [simulator.bring_up(), simulator.record("ibnetdiscover")[0]]
    runs += [simulator.bring_up("--reassign_lids --lmc 2"), simulator.record("ibnetdiscover")[0]]
    capture = joined(tmp_path / "all.pcapng", *runs)
    assert kinds(capture) == []
    nodes = json_report(capture, "ibmad,json")["nodes"]
    assert all(node["ports"][0]["lid"] % 4 == 0 for node in nodes if node["type"] == "ca")


def test_a_pulled_cable_and_a_dead_node(simulator, tmp_path):
    runs = [simulator.bring_up()]
    simulator.console('Unlink "N2"[1]')
    simulator.console('Error "N5"[1] 100')
    capture, printed = simulator.record("ibnetdiscover")
    assert kinds(capture) == ["unresponsive"]
    both = joined(tmp_path / "all.pcapng", *runs, capture, simulator.record("ibnetdiscover")[0])
    assert kinds(both) == ["down", "link_missing", "unresponsive"]
    still_cabled = reported_rows(json_report(both, "ibmad,json")) - discovered_rows(printed)
    assert {row[2] for row in still_cabled} == {"node05 mlx5_0", "leaf03"}


def test_four_hosts_at_once_are_four_hosts_on_one_fabric(simulator, tmp_path):
    simulator.bring_up()
    hosts = [f"node0{n}" for n in (1, 2, 4, 6)]
    captures = [tmp_path / f"{host}.pcap" for host in hosts]
    running = [
        simulator.start(["ibnetdiscover"], capture, f"{host} mlx5_0")
        for host, capture in zip(hosts, captures, strict=True)
    ]
    printed = [process.communicate(timeout=120)[0] for process in running]
    capture = joined(tmp_path / "all.pcapng", *captures)
    seen = json_report(capture, "ibmad,json")
    assert sorted(host["host"] for host in seen["hosts"]) == hosts
    assert reported_rows(seen) == discovered_rows(printed[0])
    assert kinds(capture) == []
    for name in ("nodes", "health", "srt"):
        starts = {line.split(" ")[0] for line in report(capture, f"ibmad,{name}").splitlines()}
        assert starts >= set(hosts)
