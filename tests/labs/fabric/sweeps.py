"""Runs `rdmadump --sweep` on a simulated fabric.

SPDX-License-Identifier: GPL-2.0-or-later
"""

import subprocess
from pathlib import Path
from typing import NamedTuple

from harness import BUILD, RDMADUMP
from labs.fabric import mads
from labs.fabric.simulator import Simulator


class Edit(NamedTuple):
    """Sets one byte of a run of answers: see tests/sweep/edit_answers.c."""

    mgmt_class: int
    attribute: int
    offset: int
    byte: int
    first: int = 0
    last: int = 1 << 30


# ibsim says that every port supports every width. This leaves 1x and 4x, which it enables.
REAL_WIDTHS = Edit(mads.DIRECTED, mads.PORT_INFO, 64 + 30, 0x03)


def sweep_environment(simulator: Simulator, node: str = "") -> dict[str, str]:
    """A program with this environment finds the simulator's adapter, and none of the machine's."""
    nodes = simulator.fabric.nodes
    host = nodes[node] if node else next(iter(nodes.values()))
    return simulator.environment | {"LD_PRELOAD": simulator.shim, "SIM_HOST": f"N{host.lid}"}


def run_sweep(
    simulator: Simulator, capture: Path, *options: str, environment: dict[str, str] | None = None
) -> subprocess.CompletedProcess:
    """Whatever its exit status."""
    return subprocess.run(
        [RDMADUMP, "--sweep", "--host", "sweeper", "--max-stall", "60000", "-w", capture, *options],
        env=environment or sweep_environment(simulator),
        cwd=simulator.folder,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=1200,
        check=False,
    )


def sweep(simulator: Simulator, *options: str, node: str = "") -> Path:
    """The capture of a sweep, which must succeed."""
    simulator.captures += 1
    capture = simulator.folder / f"sweep{simulator.captures}.pcap"
    done = run_sweep(simulator, capture, *options, environment=sweep_environment(simulator, node))
    assert done.returncode == 0, done.stderr
    return capture


def edited_sweep(simulator: Simulator, edits: list[Edit], *options: str) -> tuple[Path, str]:
    """The capture of a sweep that is given edited answers, and what it printed."""
    environment = sweep_environment(simulator)
    environment["LD_PRELOAD"] = f"{BUILD / 'tests/sweep/edit_answers.so'} {simulator.shim}"
    environment["EDIT_ANSWERS"] = " ".join(
        f"{e.mgmt_class} {e.attribute} {e.first} {e.last} {e.offset} {e.byte}" for e in edits
    )
    simulator.captures += 1
    capture = simulator.folder / f"sweep{simulator.captures}.pcap"
    done = run_sweep(simulator, capture, *options, environment=environment)
    assert done.returncode == 0, done.stderr
    return capture, done.stderr
