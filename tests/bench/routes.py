#!/usr/bin/python3
"""What a sweep and its verdict cost on large fat trees, beside the tools that they stand in for.

Each fabric is routed by opensm's ftree in ibsim. A time is the least of three runs, taken in turn.
Arguments choose other sizes: the ports on a switch, for the two fabrics.

SPDX-License-Identifier: GPL-2.0-or-later
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from harness import BUILD, TSHARK_ENVIRONMENT
from labs.fabric import topology
from labs.fabric.routing import ibdmchk_command, route
from labs.fabric.simulator import Simulator
from labs.fabric.sweeps import run_sweep

FOLDER = BUILD / "bench"
RADIXES = 24, 34
ROUNDS = int(os.environ.get("BENCH_ROUNDS", "3"))
PEERS = "ibnetdiscover", "ibqueryerrors", "dump_fts"


@dataclass
class Costs:
    nodes: int
    entries: int  # in all forwarding tables
    sweep: float  # seconds by the clock, as is the next
    peers: float
    sweep_cpu: float  # seconds of CPU, as are the next two
    verdict: float
    ibdmchk: float
    memory: int  # of the verdict, in KiB


def elapsed(action: Callable[[], object]) -> float:
    start = time.monotonic()
    action()
    return time.monotonic() - start


def cpu_of_children() -> float:
    """Of those that have ended, so not the simulator's."""
    return sum(os.times()[2:4])


def cpu_and_memory(command: list, output: Path) -> tuple[float, int]:
    usage = output.with_suffix(".usage")
    with open(output, "w") as file:
        subprocess.run(
            ["time", "-o", usage, "-f", "%U %S %M", *command],
            env=TSHARK_ENVIRONMENT,
            stdout=file,
            stderr=subprocess.DEVNULL,
            check=False,
        )
    user, system, kilobytes = usage.read_text().splitlines()[-1].split()
    return float(user) + float(system), int(kilobytes)


def measure(radix: int, folder: Path, with_peers: bool) -> Costs:
    fabric, capture, output = topology.fat_tree(0x71, radix), folder / "sweep.pcap", folder / "out"
    sweeps, sweep_cpus, peers = [], [], [0.0] * (not with_peers)
    with Simulator(fabric, folder) as simulator:
        if with_peers:
            route(simulator, "-R ftree").unlink()
        else:
            simulator.run(simulator.manager_command("--once -R ftree"))
        for _ in range(ROUNDS):
            before = cpu_of_children()
            sweeps.append(elapsed(lambda: run_sweep(simulator, capture).check_returncode()))
            sweep_cpus.append(cpu_of_children() - before)
            if with_peers:
                peers.append(elapsed(lambda: [simulator.run(command) for command in PEERS]))

    checks, verdicts = [0.0] * (not with_peers), []
    for _ in range(ROUNDS):
        if with_peers:
            checks.append(cpu_and_memory(ibdmchk_command(folder), output)[0])
            assert "no credit loops found" in output.read_text()
        verdicts.append(cpu_and_memory([BUILD / "rdmashark", "--json", capture], output))
        verdict = json.loads(output.read_text())
        assert "routes" in verdict["judged"]
        assert not [found for found in verdict["findings"] if found["topic"] == "routes"]
    nodes = len(fabric.nodes)
    entries = nodes * sum(node.switch for node in fabric.nodes.values())
    seconds, memory = min(verdicts)
    return Costs(
        nodes, entries, min(sweeps), min(peers), min(sweep_cpus), seconds, min(checks), memory
    )


def ratio(ours: float, theirs: float) -> str:
    return f"{ours / theirs:.2f} ({ours:.1f} s to {theirs:.1f} s)"


def rows(small: Costs, large: Costs) -> list[tuple[str, str, str, str]]:
    """Of measure, against, target and result."""
    return [
        (
            f"Time for rdmadump --sweep of {small.nodes:,} simulated nodes",
            "ibnetdiscover, ibqueryerrors and dump_fts",
            "at most 1.25 times",
            ratio(small.sweep, small.peers),
        ),
        (
            "CPU for its whole verdict",
            "ibdmchk",
            "at most 0.5 times",
            ratio(small.verdict, small.ibdmchk),
        ),
        (
            f"Growth to {large.nodes:,} nodes",
            "the forwarding tables",
            f"at most {large.entries / small.entries:.1f} times",
            f"sweep {large.sweep / small.sweep:.1f}, "
            f"its CPU {large.sweep_cpu / small.sweep_cpu:.1f}, "
            f"verdict {large.verdict / small.verdict:.1f}, "
            f"its memory {large.memory / small.memory:.1f} ({large.memory // 1024} MiB)",
        ),
    ]


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    measured = []
    for size in map(int, sys.argv[1:] or RADIXES):
        with tempfile.TemporaryDirectory(dir=FOLDER) as scratch:
            measured.append(measure(size, Path(scratch), with_peers=not measured))
    for row in rows(*measured):
        print(" | ".join(row))
