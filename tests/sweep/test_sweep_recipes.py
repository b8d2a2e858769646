"""The scripts in docs/sweep.md, run as they stand on a simulated fabric.

SPDX-License-Identifier: GPL-2.0-or-later
"""

import re
import subprocess
from pathlib import Path

from prometheus_client.parser import text_string_to_metric_families

from harness import BUILD, ROOT
from labs.fabric import topology
from labs.fabric.simulator import Simulator
from labs.fabric.sweeps import sweep_environment


def run_script(name: str, simulator: Simulator, *options: str) -> subprocess.CompletedProcess:
    page = (ROOT / "docs/sweep.md").read_text()
    (script,) = re.findall(rf"(?s)```sh\n(#!/bin/sh\n# {name} .*?)```", page)
    environment = sweep_environment(simulator, "node02 mlx5_0")
    environment |= {"PATH": f"{BUILD}:{environment['PATH']}", "HOME": "/nonexistent"}
    command = ["sh", "-c", script, name, simulator.folder, *options]
    return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=600)


def metrics(folder: Path) -> dict[str, list]:
    families = text_string_to_metric_families((folder / "fabric.prom").read_text())
    return {family.name: [(s.labels, s.value) for s in family.samples] for family in families}


def test_the_nightly_check_is_silent_until_a_cable_goes(tmp_path):
    with Simulator(topology.two_tiers(1, ["HDR"] * 6), tmp_path) as simulator:
        with simulator.manager():
            quiet = [run_script("fabric-nightly", simulator) for _ in range(2)]
        simulator.console('Unlink "N8"[3]')
        with simulator.manager():
            loud = run_script("fabric-nightly", simulator)
        failed = run_script("fabric-nightly", simulator, "--ca", "mlx5_9")
    assert [(done.returncode, done.stdout, done.stderr) for done in quiet] == [(0, "", "")] * 2
    assert loud.returncode in (1, 2)
    assert "leaf02 port 3" in loud.stdout
    assert failed.returncode == 3
    assert "mlx5_9" in failed.stderr


def test_the_metrics_are_what_prometheus_reads(tmp_path):
    fabric = topology.two_tiers(1, ["HDR"] * 6)
    with Simulator(fabric, tmp_path) as simulator, simulator.manager():
        run_script("fabric-metrics", simulator)
        sound = metrics(tmp_path)
        simulator.console('PerformanceSet "N8"[3] PortCounters.SymbolErrorCounter=40000')
        run_script("fabric-metrics", simulator)
        sick = metrics(tmp_path)
        run_script("fabric-metrics", simulator, "--ca", "mlx5_9")
    assert sound["rdmashark_status"] == [({}, 0)]
    assert ({"topic": "routes"}, 1) in sound["rdmashark_judged"]
    assert sick["rdmashark_status"][0][1] in (1, 2)
    (labels,) = [labels for labels, _ in sick["rdmashark_findings"] if labels["severity"] != "note"]
    assert labels.items() >= {"kind": "errors_high", "node": "leaf02", "port": "3"}.items()
    assert metrics(tmp_path) == {"rdmashark_status": [({}, 3)]}
