"""Each finding about routes, its healthy look-alike, and tables that cannot be judged.

Faults are planted by opensm, by the simulator's console, or by editing a sweep's capture.

SPDX-License-Identifier: GPL-2.0-or-later
"""

import random
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import pytest

from harness import fields, frames, report
from labs.fabric import mads, topology
from labs.fabric.mads import DIRECTED, Mad
from labs.fabric.routes_shown import Shown, path_rows, shown, table
from labs.fabric.routing import dumped_tables, load_tables, ring, route
from labs.fabric.simulator import Simulator, simulated_speeds
from labs.fabric.sweeps import Edit, edited_sweep, sweep
from labs.fabric.topology import Fabric
from records import Kind, Record, Tag, read_records, write_pcap

pytestmark = pytest.mark.xdist_group("routes_findings")

SWITCH_INFO, SL_TO_VL, LINEAR_TABLE, NO_ROUTE = 0x12, 0x17, 0x19, 255
# Hosts have LIDs 1 to 12, four on each leaf. A leaf's ports 5 and 6 lead to the spines, and its
# port 7 is empty. A spine's port n leads to leaf n.
PATHS = {"leaf01": (1,), "spine01": (1, 5), "spine02": (1, 6), "leaf02": (1, 5, 2)}
# Between switches, which run as fast as the simulator can.
TRUNK = simulated_speeds()[-1]
Entries = dict[tuple[str, int], int]


def tree() -> Fabric:
    return topology.two_tiers(1, ["HDR"] * 12)


@pytest.fixture(scope="module")
def routed(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Simulator]:
    with Simulator(tree(), tmp_path_factory.mktemp("routed")) as simulator:
        route(simulator)
        yield simulator


@pytest.fixture(scope="module")
def healthy(routed: Simulator) -> list[Record]:
    return read_records(sweep(routed))


@pytest.fixture
def judge(tmp_path: Path) -> Callable[[list[Record]], Shown]:
    return lambda records: shown(write_pcap(tmp_path / "edited.pcap", records))


def answer_in(record: Record) -> Mad | None:
    data = record.find(Tag.MAD)
    return Mad(data) if data and record.kind == Kind.UMAD_RECV else None


def edited(
    records: list[Record], attribute: int, edit: Callable[[Mad], Mad | None]
) -> list[Record]:
    """With each SMP answer of this attribute edited, or for None left out."""
    result = []
    for record in records:
        mad = answer_in(record)
        if not mad or (mad.mgmt_class, mad.attribute) != (DIRECTED, attribute):
            result.append(record)
        elif mad := edit(mad):
            sections = [
                replace(s, data=mad.data) if s.tag == Tag.MAD else s for s in record.sections
            ]
            result.append(replace(record, sections=sections))
    return result


def with_entries(records: list[Record], entries: Entries) -> list[Record]:
    fabric = tree()

    def edit(mad: Mad) -> Mad:
        for (name, lid), port in entries.items():
            if fabric.follow(mad.path)[0].name == name:
                mad = mad.patched(64 + lid, bytes([port]))
        return mad

    return edited(records, LINEAR_TABLE, edit)


def a_day_later(records: list[Record]) -> list[Record]:
    day = 86400 * 10**9
    return [replace(r, start=r.start + day, process=r.process + 1, pid=r.pid + 1) for r in records]


def places(found: dict) -> list[tuple]:
    return [(place["name"], place["port"]) for place in found["where"]]


def test_a_healthy_tree_is_judged_and_summed_up(healthy, judge):
    routes = judge(healthy)
    assert (routes.judged, routes.kinds) == (True, [])
    assert routes.text.startswith("132 routes between 12 adapter ports over 5 switches: 132 arrive")
    assert "adaptive routing" in routes.text
    up = {"HDR": ["400", "2.00:1"], "NDR": ["800", "1.00:1"]}[TRUNK]
    assert table(routes.text, "Leaves") == [["3", "leaf01", "4", "800", "2", *up, "4"]]
    assert table(routes.text, "Switches crossed") == [["1", "36"], ["3", "96"]]


@pytest.mark.parametrize(
    ("port", "where", "words"),
    [
        (NO_ROUTE, None, "leaf02 has no entry for it"),
        (7, 7, "port 7, which has no Active link"),
        (99, 99, "port 99, which has no Active link"),
        (0, 0, "leaf02 takes it for its own"),
        (2, 2, "by port 2 to node06 mlx5_0"),
    ],
)
def test_a_hole_names_its_switch_its_lid_and_its_frame(
    port, where, words, healthy, judge, tmp_path
):
    (found,) = judge(with_entries(healthy, {("leaf02", 9): port})).findings
    assert (found["kind"], found["severity"]) == ("route_hole", "error")
    assert places(found) == [("leaf02", where)]
    assert words in found["text"]
    assert (
        found["values"].items() >= {"lid": 9, "routes": 4, "destination": "node09 mlx5_0"}.items()
    )
    proof = f'ibmad.node.name == "leaf02" && ibmad.lft.entry.port == {port}'
    assert set(found["frames"]) <= set(frames(tmp_path / "edited.pcap", proof))


def test_entries_that_no_route_between_adapters_uses_are_no_holes(healthy, judge):
    fabric = tree()
    to_switches = {("leaf02", node.lid): NO_ROUTE for node in fabric.nodes.values() if node.switch}
    by_one_spine = {(leaf, 9): 5 for leaf in ("leaf01", "leaf02")} | {("spine02", 9): NO_ROUTE}
    routes = judge(with_entries(healthy, to_switches | by_one_spine))
    assert (routes.judged, routes.kinds) == (True, [])


@pytest.mark.parametrize(
    ("entries", "count"),
    [
        ({("leaf02", lid): NO_ROUTE for lid in range(1, 13)}, 1),
        ({(f"leaf0{n}", 9): NO_ROUTE for n in (1, 2, 3)}, 1),
        ({("leaf01", 9): 7, ("leaf02", 1): 7}, 1),
        ({("leaf01", 9): NO_ROUTE, ("leaf02", 1): NO_ROUTE}, 2),
    ],
)
def test_holes_with_one_cause_are_one_finding(entries, count, healthy, judge):
    routes = judge(with_entries(healthy, entries))
    assert routes.kinds == ["route_hole"] * count
    assert sum(f["values"]["lids"] for f in routes.findings) == len({lid for _, lid in entries})


def test_lids_above_the_top_of_a_table_are_a_hole(healthy, judge):
    def lower(mad):
        return mad.patched(64 + 6, (10).to_bytes(2)) if mad.path == PATHS["leaf01"] else mad

    (found,) = judge(edited(healthy, SWITCH_INFO, lower)).findings
    assert found["values"].items() >= {"linear_fdb_top": 10, "lids": 2, "routes": 8}.items()


def test_a_loop_lists_its_ports(healthy, judge):
    entries = {("leaf01", 9): 5, ("spine01", 9): 2, ("leaf02", 9): 6, ("spine02", 9): 1}
    (found,) = judge(with_entries(healthy, entries)).findings
    assert found["kind"] == "route_loop"
    assert places(found) == [("leaf01", 5), ("spine01", 2), ("leaf02", 6), ("spine02", 1)]
    assert found["values"].items() >= {"lid": 9, "loop_length": 4, "routes": 8}.items()


def test_routes_that_crowd_one_uplink(healthy, judge):
    (found,) = judge(with_entries(healthy, {("leaf01", n): 6 for n in range(5, 13)})).findings
    assert (found["kind"], found["severity"]) == ("route_imbalance", "warning")
    assert places(found) == [("leaf01", 6)]
    assert found["values"].items() >= {"lids": 8, "fewest": 0, "share": 4}.items()

    nearly_even = {("leaf01", n): 6 if n < 10 else 5 for n in range(5, 13)}
    assert judge(with_entries(healthy, nearly_even)).kinds == []


def test_links_that_lead_to_different_places_need_not_be_even(tmp_path):
    fabric = topology.two_tiers(1, ["HDR"] * 24)
    storage = fabric.add("storage-leaf", 2, True)
    fabric.link(fabric.add("disk"), storage)
    fabric.link(storage, fabric.nodes["leaf01"])
    with Simulator(fabric, tmp_path) as simulator:
        routes = shown(route(simulator))
    assert (routes.judged, routes.kinds) == (True, [])


def test_every_lid_of_a_port_is_followed(tmp_path):
    with Simulator(tree(), tmp_path) as simulator:
        route(simulator, "--lmc 2 -r")
        assert shown(sweep(simulator)).text.startswith(f"{4 * 132} routes between 12 adapter")
        tables = dumped_tables(simulator)
        leaf = tables[simulator.fabric.nodes["leaf01"].guid]
        last = max(lid for lid, port in leaf.items() if port == 2)
        del leaf[last]
        load_tables(simulator, tables, "--lmc 2")
        (found,) = shown(sweep(simulator)).findings
    assert last % 4 == 3
    assert found["values"].items() >= {"lid": last, "destination": "node02 mlx5_0"}.items()


def test_aggregation_nodes_need_no_routes_between_them(tmp_path):
    fabric = tree()
    spines = [fabric.nodes[name] for name in ("spine01", "spine02")]
    for spine in spines:
        node = fabric.add(f"in {spine.name}")
        node.name = "Mellanox Technologies Aggregation Node"
        fabric.link(node, spine)
    with Simulator(fabric, tmp_path) as simulator:
        route(simulator)
        tables = dumped_tables(simulator)
        del tables[spines[0].guid][node.lid]
        load_tables(simulator, tables)
        capture, said = edited_sweep(simulator, [])
    assert "once more" not in said
    assert (shown(capture).judged, shown(capture).kinds) == (True, [])


@pytest.fixture(scope="module")
def ringed(tmp_path_factory: pytest.TempPathFactory) -> list[Record]:
    with Simulator(ring(2), tmp_path_factory.mktemp("ring")) as simulator:
        route(simulator)
        return read_records(sweep(simulator, "--lanes"))


@pytest.mark.parametrize(
    ("attribute", "edit", "severity", "words"),
    [
        (SL_TO_VL, lambda mad: None, "warning", "does not show the lanes in use"),
        (SL_TO_VL, lambda mad: mad.patched(64, b"\x01" * 8), "warning", "each route's SL"),
        (SL_TO_VL, lambda mad: mad.patched(64, b"\x0f" * 8), "error", "one data lane"),
        (SL_TO_VL, lambda mad: mad.patched(64, mad.data[22:23] * 8), "note", "by input port"),
        (mads.PORT_INFO, lambda mad: mad.patched(64 + 43, b"\x10"), "error", "one data lane"),
    ],
)
def test_a_credit_loop_is_as_sure_as_its_lanes(attribute, edit, severity, words, ringed, judge):
    (found,) = judge(edited(ringed, attribute, edit)).findings
    assert (found["kind"], found["severity"]) == ("credit_loop", severity)
    assert words in found["text"]
    nodes, cycle = ring(2).nodes, places(found)
    reached = [nodes[name].ports[port].peer.node.name for name, port in cycle]
    assert len(cycle) == 5
    assert reached == [name for name, _ in cycle[1:] + cycle[:1]]


def assert_not_judged(routes: Shown, words: str) -> None:
    assert (routes.judged, routes.kinds) == (False, [])
    assert routes.text.startswith("Not judged:")
    assert words in routes.text


def test_partial_tables_are_not_judged(routed, healthy, judge):
    without = edited(healthy, LINEAR_TABLE, lambda m: None if m.path == PATHS["spine01"] else m)
    assert_not_judged(
        judge(without), "lacks forwarding entries for 48 of 132 routes, first at spine01"
    )
    assert_not_judged(
        judge(edited(healthy, LINEAR_TABLE, lambda mad: None)), "no forwarding tables"
    )
    assert_not_judged(shown(routed.record("ibtracert 1 9")[0]), "The capture")
    assert_not_judged(shown(routed.record("ibroute 13")[0]), "The capture")


def test_no_part_of_a_healthy_sweep_has_a_finding(healthy, judge):
    rng = random.Random(1)
    for share in (0.5, 0.8, 0.9, 0.95, 0.98):
        assert judge([record for record in healthy if rng.random() < share]).kinds == []
        assert judge(healthy[: int(share * len(healthy) / 2)]).kinds == []


def test_tables_that_change_during_the_sweep_are_not_judged(routed):
    # Each reading has two blocks of each of the five switches.
    during_both = Edit(DIRECTED, LINEAR_TABLE, 64 + 9, NO_ROUTE, first=0, last=14)
    assert_not_judged(shown(edited_sweep(routed, [during_both])[0]), "tables changed")


def test_tables_that_have_settled_by_the_second_reading_are_judged(routed):
    at_first = Edit(DIRECTED, LINEAR_TABLE, 64 + 9, NO_ROUTE, first=0, last=4)
    routes = shown(edited_sweep(routed, [at_first])[0])
    assert (routes.judged, routes.kinds) == (True, [])


def test_a_later_sweep_replaces_an_earlier_one(healthy, judge):
    broken = with_entries(healthy, {("leaf02", 9): NO_ROUTE})
    assert judge(healthy + a_day_later(broken)).kinds == ["route_hole"]
    mended = judge(broken + a_day_later(healthy))
    assert (mended.judged, mended.kinds) == (True, [])

    one_table = edited(broken, LINEAR_TABLE, lambda m: m if m.path == PATHS["leaf02"] else None)
    assert_not_judged(judge(healthy + a_day_later(one_table)), "tables changed")


def test_routes_into_a_dead_link_are_a_hole_only_if_read_after_it_died(tmp_path, judge):
    with Simulator(tree(), tmp_path) as simulator:
        route(simulator)
        before = read_records(sweep(simulator))
        simulator.console(f'Unlink "N{simulator.fabric.nodes["leaf02"].lid}"[5]')
        links = read_records(simulator.record("ibnetdiscover")[0])
        after = read_records(sweep(simulator))
    assert_not_judged(judge(before + links), "A link or a LID changed")
    for records in (after, before + after):
        (found,) = judge(records).findings
        assert sorted(places(found)) == [("leaf02", 5), ("spine01", 2)]


def test_a_manager_that_is_still_writing_is_not_judged(tmp_path, judge):
    with Simulator(tree(), tmp_path) as simulator:
        records = read_records(route(simulator))
    last = max(
        i for i, r in enumerate(records) if (m := answer_in(r)) and m.attribute == LINEAR_TABLE
    )
    tid = answer_in(records[last]).data[12:16]
    pair = [r for r in records if (r.find(Tag.MAD) or b"")[12:16] == tid]
    now = records[-1].start
    again = edited(pair, LINEAR_TABLE, lambda mad: mad.patched(64, bytes([NO_ROUTE] * 64)))
    again = [replace(record, start=now) for record in again]
    assert_not_judged(judge(records + again), "still changing")
    much_later = replace(records[-1], start=now + 60 * 10**9)
    assert judge([*records, *again, much_later]).kinds == ["route_hole"]


def test_a_sweep_on_the_wire_gives_the_same(healthy, tmp_path):
    broken = with_entries(healthy, {("leaf02", 9): NO_ROUTE})
    wire = mads.write_wire(tmp_path / "wire.pcap", mads.from_records(broken))
    assert shown(wire).kinds == ["route_hole"]


@pytest.mark.parametrize("passes", [(), ("-2",)])
def test_an_entry_shows_its_lid_and_node_as_ibroute_does(passes, routed, healthy, tmp_path):
    pattern = r"^(0x\w+) (\d+) : \(.*'(.*)'\)"
    printed = re.findall(pattern, routed.run("ibroute 14"), re.M)
    names = [f"ibmad.lft.entry.{name}" for name in ("lid", "port", "node")]
    capture = write_pcap(tmp_path / "sweep.pcap", healthy)
    row = fields(
        capture, *names, where=f'{names[0]} && ibmad.node.name == "leaf02"', options=passes
    )[0]
    assert len(printed) == 17
    assert list(zip(*(row[name].split(",") for name in names), strict=True)) == [
        (str(int(lid, 16)), str(int(port)), name) for lid, port, name in printed
    ]


def test_a_switch_that_has_gone_since_the_last_sweep_is_left_out(tmp_path, judge):
    with Simulator(tree(), tmp_path) as simulator:
        route(simulator)
        before = read_records(sweep(simulator))
        for port in (5, 6):
            simulator.console(f'Unlink "N{simulator.fabric.nodes["leaf03"].lid}"[{port}]')
        route(simulator)
        routes = judge(before + read_records(sweep(simulator)))
    assert (routes.judged, routes.kinds) == (True, [])
    assert routes.text.startswith("56 routes between 8 adapter ports over 4 switches")


def test_a_path_has_the_speed_errors_and_waiting_of_each_hop(tmp_path):
    fabric = topology.two_tiers(1, ["HDR", "EDR"], leaves=2, spines=1)
    fabric.nodes["leaf02"].name = "MF0;leaf02:MQM8700/U1"
    with Simulator(fabric, tmp_path) as simulator:
        route(simulator)
        for counter in ("SymbolErrorCounter=40", "PortRcvErrors=2", "PortXmitWait=900"):
            simulator.console(f'PerformanceSet "N3"[2] PortCounters.{counter}')
        capture = sweep(simulator)
    text = report(capture, "ibmad,path,node01,NODE02 mlx5_0")
    there, back = path_rows(text)
    assert [hop[4:7] for hop in there] == [
        ["4x HDR", "0", "0"],
        [f"4x {TRUNK}", "42", "900"],
        [f"4x {TRUNK}", "0", "0"],
        ["4x EDR", "0", "0"],
    ]
    assert back[2][:7] == ["spine01", "1", "leaf01", "2", f"4x {TRUNK}", "42", "0"]
    assert "leaf01 port 2: SymbolErrorCounter 40, PortRcvErrors 2." in text
    guid = fabric.nodes["node01 mlx5_0"].guid
    for start in (f"{guid:#x}", f"{guid + 1:#x}", "1"):
        assert path_rows(report(capture, f"ibmad,path,{start},leaf02"))[0] == there[:3]


@pytest.mark.parametrize(
    ("entries", "words"),
    [
        ({("leaf01", 9): 5, ("spine01", 9): NO_ROUTE}, "At spine01: a hole. It has no entry"),
        ({("leaf01", 9): 5, ("spine01", 9): 1}, "At leaf01: a loop"),
    ],
)
def test_a_path_that_does_not_arrive_says_where_it_ends(entries, words, healthy, tmp_path):
    capture = write_pcap(tmp_path / "broken.pcap", with_entries(healthy, entries))
    text = report(capture, "ibmad,path,node01,node09")
    assert words in text
    assert path_rows(text)[1][-1][2] == "node01 mlx5_0"


def test_the_ends_of_a_path_must_be_clear(healthy, tmp_path):
    def one_host(mad):
        return mad.patched(64, b"twin00") if mad.path in ((1, 2), (1, 3)) else mad

    capture = write_pcap(tmp_path / "twins.pcap", edited(healthy, mads.NODE_DESCRIPTION, one_host))
    text = report(capture, "ibmad,path,twin00,nobody")
    assert "stands for 2 ports" in text
    assert "LID 3: twin00 mlx5_0 port 1" in text
    assert 'No port with a LID is known by "nobody"' in text
    assert "Name the two ends" in report(capture, "ibmad,path")
    assert "crosses no link" in report(capture, "ibmad,path,1,node01")
