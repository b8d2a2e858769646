"""Routes simulated fabrics with opensm, and asks ibdmchk and ibtracert what they make of them.

SPDX-License-Identifier: GPL-2.0-or-later
"""

import re
import subprocess
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from labs.fabric.simulator import Simulator
from labs.fabric.topology import Fabric

# For each switch's GUID, the port for each LID.
Tables = dict[int, dict[int, int]]


def ring(number: int, size: int = 5) -> Fabric:
    """Switches in a circle, with a host on each."""
    fabric = Fabric(number)
    hosts = [fabric.add(f"node{n}", generation="HDR") for n in range(size)]
    switches = [fabric.add(f"sw{n}", 4, True, "HDR") for n in range(size)]
    for host, switch in zip(hosts, switches, strict=True):
        fabric.link(host, switch)
    for index, switch in enumerate(switches):
        fabric.link(switch, switches[(index + 1) % size])
    return fabric


def route(simulator: Simulator, options: str = "") -> Path:
    """opensm's capture. It leaves the files that ibdmchk reads."""
    return simulator.bring_up(f"-D 0x43 --dump_files_dir {simulator.folder} {options}")


def dumped_tables(simulator: Simulator) -> Tables:
    tables: Tables = {}
    for line in (simulator.folder / "opensm-lfts.dump").read_text().splitlines():
        if switch := re.match(r"Unicast lids .* guid (0x\w+)", line):
            table = tables[int(switch[1], 16)] = {}
        elif entry := re.match(r"(0x\w+) (\d+)", line):
            table[int(entry[1], 16)] = int(entry[2])
    return tables


def load_tables(simulator: Simulator, tables: Tables, options: str = "") -> Path:
    """Has opensm write these tables to the switches. Returns its capture."""
    lines = []
    for guid, table in tables.items():
        lines.append(f"Unicast lids [0-{max(table)}] of switch Lid 0 guid {guid:#018x} (''):")
        lines += [f"{lid:#06x} {port:03}" for lid, port in sorted(table.items())]
    (simulator.folder / "planted.lfts").write_text("\n".join(lines) + "\n")
    return route(simulator, f"-R file,no_fallback -U planted.lfts {options}")


@dataclass
class Checked:
    """What ibdmchk found among the routes between adapters."""

    routes: int
    missing: int  # holes and loops
    loops: int
    credit_loop: bool
    lengths: dict[int, int]  # routes, by the switches that they cross
    loads: Counter  # ports between switches, by their LIDs


def histogram(text: str, title: str) -> dict[int, int]:
    rows = text[text.index(title) :].split("\n-----")[0]
    return {int(key): int(count) for key, count in re.findall(r"^ *(\d+) +(\d+)$", rows, re.M)}


def ibdmchk_command(folder: Path) -> list[str | Path]:
    """It crashes as it exits, so its output must not wait in a buffer, and its status is void."""
    files = {"-s": "opensm-subnet.lst", "-f": "opensm.fdbs", "-m": "opensm.mcfdbs"}
    options = [part for option, name in files.items() for part in (option, folder / name)]
    return ["prlimit", "--core=0", "stdbuf", "-oL", "ibdmchk", *options]


def ibdmchk(folder: Path) -> Checked:
    text = subprocess.run(
        ibdmchk_command(folder), cwd=folder, capture_output=True, text=True, timeout=1200
    ).stdout
    total = re.search(r"Found (\d+) missing paths out of:(\d+)|Scanned:(\d+) CA to CA", text)
    assert total, text
    assert total[1] or re.search("no credit loops found|Found credit loop", text), text
    return Checked(
        routes=int(total[2] or total[3]),
        missing=int(total[1] or 0),
        loops=text.count("loop in LFT?"),
        credit_loop="Found credit loop" in text,
        lengths={hops - 1: n for hops, n in histogram(text, "LFT ROUTE HOP HISTOGRAM").items()},
        loads=Counter(histogram(text, "NUM DLIDS HISTOGRAM")),
    )


def ibtracert(simulator: Simulator, source: int, destination: int) -> list[tuple[int, str, int]]:
    """For each link between two LIDs: the port left by, the node reached and the port entered."""
    text = simulator.run(f"ibtracert {source} {destination}")
    hops = re.findall(r'^\[(\d+)\] -> .*\}\[(\d+)\] lid \S+ "(.*)"', text, re.M)
    return [(int(left), name, int(entered)) for left, entered, name in hops]
