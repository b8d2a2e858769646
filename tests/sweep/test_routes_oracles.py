"""Routes on seeded random fabrics, as several routing engines make them, against ibdmchk and
ibtracert.

SPDX-License-Identifier: GPL-2.0-or-later
"""

import os
import random

import pytest

from labs.fabric import topology
from labs.fabric.routes_shown import shown, traced
from labs.fabric.routing import Tables, dumped_tables, ibdmchk, ibtracert, load_tables, ring, route
from labs.fabric.simulator import Simulator
from labs.fabric.sweeps import sweep
from labs.fabric.topology import Fabric

# More seeds make a longer search: ROUTE_SEEDS=24.
SEEDS = range(int(os.environ.get("ROUTE_SEEDS", "2")))


def meshed(seed: int) -> Fabric:
    """Switches in a ring with a few chords, where credit loops are as likely as not."""
    rng, fabric = random.Random(seed), Fabric(seed % 0x80)
    hosts = [fabric.add(f"node{n}", generation="HDR") for n in range(rng.randint(8, 70))]
    switches = [fabric.add(f"sw{n}", 40, True, "HDR") for n in range(rng.randint(4, 9))]
    for host in hosts:
        fabric.link(host, rng.choice(switches))
    for index, switch in enumerate(switches):
        fabric.link(switch, switches[index - 1])
    for _ in range(rng.randint(0, 4)):
        fabric.link(*rng.sample(switches, 2))
    return fabric


def engine_options(engine: str, simulator: Simulator) -> str:
    """updn finds no roots by itself in a fabric that is no tree."""
    first = next(node for node in simulator.fabric.nodes.values() if node.switch)
    (simulator.folder / "roots").write_text(f"{first.guid:#x}\n")
    return f"-R {engine},no_fallback" + " -a roots" * (engine == "updn")


def damage(tables: Tables, fabric: Fabric, rng: random.Random) -> None:
    """Takes entries away, and points others at another switch."""
    switches = [node for node in fabric.nodes.values() if node.switch]
    lids = [node.lid for node in fabric.nodes.values() if not node.switch]
    for _ in range(rng.randint(2, 12)):
        switch, lid = rng.choice(switches), rng.choice(lids)
        if rng.random() < 0.3:
            tables[switch.guid].pop(lid, None)
        else:
            trunks = [n for n, port in switch.ports.items() if port.peer.node.switch]
            tables[switch.guid][lid] = rng.choice(trunks)


@pytest.mark.parametrize("engine", ["minhop", "updn", "dfsssp", "dor"])
@pytest.mark.parametrize("seed", SEEDS)
def test_routes_agree_with_ibdmchk_and_ibtracert(seed, engine, tmp_path):
    fabric = meshed(seed) if seed % 2 else topology.random_fabric(seed, ["HDR"], 50)
    with Simulator(fabric, tmp_path) as simulator:
        route(simulator, engine_options(engine, simulator) + " -Q" * (engine == "dfsssp"))
        capture = sweep(simulator)
        tables, rng = dumped_tables(simulator), random.Random(seed)
        # Switches are ends too, where the engine has routes to them from everywhere.
        lids = sorted(set.intersection(*map(set, tables.values())))
        pairs = [tuple(rng.sample(lids, 2)) for _ in range(8)]
        paths = [ibtracert(simulator, *ends) for pair in pairs for ends in (pair, pair[::-1])]
    assert all(paths)
    assert traced(capture, pairs) == paths
    routes = shown(capture)
    routes.assert_agrees_with(ibdmchk(tmp_path))
    assert not {"route_hole", "route_loop"} & set(routes.kinds)
    if engine == "updn":
        assert "credit_loop" not in routes.kinds


@pytest.mark.parametrize("seed", SEEDS)
def test_planted_holes_and_loops_agree_with_ibdmchk(seed, tmp_path):
    fabric = meshed(seed + 100)
    with Simulator(fabric, tmp_path) as simulator:
        route(simulator)
        tables = dumped_tables(simulator)
        damage(tables, fabric, random.Random(seed))
        written = load_tables(simulator, tables)
        captures = written, sweep(simulator), simulator.record("dump_fts")[0]
    checked = ibdmchk(tmp_path)
    for capture in captures:
        shown(capture).assert_agrees_with(checked)


@pytest.mark.parametrize(("engine", "looped"), [("minhop", True), ("updn", False)])
def test_a_ring_has_a_credit_loop_unless_it_is_routed_as_a_tree(engine, looped, tmp_path):
    with Simulator(ring(1), tmp_path) as simulator:
        routes = shown(route(simulator, engine_options(engine, simulator)))
    checked = ibdmchk(tmp_path)
    assert checked.credit_loop == looped
    routes.assert_agrees_with(checked)


@pytest.mark.parametrize("engine", ["ftree", "updn", "minhop"])
def test_a_fat_tree_has_no_finding(engine, tmp_path):
    with Simulator(topology.fat_tree(1, 6), tmp_path) as simulator:
        route(simulator, f"-R {engine},no_fallback")
        routes = shown(sweep(simulator))
    routes.assert_agrees_with(ibdmchk(tmp_path))
    assert routes.kinds == []
