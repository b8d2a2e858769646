#!/usr/bin/python3
"""What the plugin costs on a large sweep, and on traffic that is not its own.

The sweeps are opensm's, of fat trees in ibsim, with link headers added. They are made once and
kept in the build folder. CPU time is user plus system, the least of three runs taken in turn.
With --huge it measures only 15 million MADs, once: the large sweep, again and again.

SPDX-License-Identifier: GPL-2.0-or-later
"""

import json
import os
import re
import shutil
import struct
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from harness import BUILD, TSHARK, TSHARK_ENVIRONMENT, json_report
from labs.fabric import mads, topology
from labs.fabric.simulator import (
    Simulator,
    by_name,
    discovered_rows,
    linkinfo_rows,
    reported_rows,
)
from records import Record, write_pcap

FOLDER = BUILD / "bench"
SMALL, LARGE = 16, 34  # ports on a switch
ROUNDS = 3
NO_TREE = ("-q", "-z", "rtsp,tree")
LINKS = ("-q", "-z", "ibmad,links")
VERDICT = ("-q", "-z", "rdma,verdict")
HUGE = 15_000_000  # MADs
ONE_FIELD = ("-T", "fields", "-e", "infiniband.portinfo.linkspeedactive")
# build/tshark's plugin folder replaces Wireshark's own, so a fair peer is a copy of it with none.
STOCK = FOLDER / "tshark"
FIXED_SEEDS = BUILD / "fixed-seeds.so"


@dataclass
class Sweep:
    capture: Path
    frames: int
    nodes: int
    ports: int
    agrees: bool


@dataclass
class Cost:
    seconds: float
    memory: int


def stream_records(path: Path) -> Iterator[Record]:
    with open(path, "rb") as file:
        file.read(24)
        while head := file.read(16):
            yield Record.unpack(file.read(int.from_bytes(head[8:12], "little")))


def stream_to_wire(path: Path, sweep: Iterable[mads.Mad]) -> int:
    count = 0
    with open(write_pcap(path, [], mads.ERF), "ab") as file:
        for mad in sweep:
            data = mads.erf(mads.packet(mad), mad.time).data
            file.write(struct.pack("<4I", *divmod(mad.time, 10**9), len(data), len(data)) + data)
            count += 1
    return count


def make_sweep(radix: int) -> Sweep:
    capture, facts = FOLDER / f"sweep-{radix}.pcap", FOLDER / f"sweep-{radix}.json"
    discovery = FOLDER / f"discovery-{radix}.pcap"
    if not facts.exists():
        fabric = topology.fat_tree(0x70, radix)
        with tempfile.TemporaryDirectory(dir=FOLDER) as scratch:
            with Simulator(fabric, Path(scratch)) as simulator:
                recorded = simulator.bring_up("-R ftree")
                rows = discovered_rows(simulator.run("ibnetdiscover", discovery))
                assert linkinfo_rows(simulator.run("iblinkinfo -l")) == by_name(rows)
            frames = stream_to_wire(capture, mads.from_records(stream_records(recorded)))
        facts.write_text(json.dumps([frames, len(fabric.nodes), sorted(rows)]))
    frames, nodes, rows = json.loads(facts.read_text())
    agrees = all(
        reported_rows(json_report(path, "ibmad,json")) == set(map(tuple, rows))
        for path in (capture, discovery)
    )
    return Sweep(capture, frames, nodes, len(rows), agrees)


def run(program: Path, capture: Path, options: tuple[str, ...]) -> Cost:
    # GNU time, because a child of this process would start with this process's peak memory.
    done = subprocess.run(
        ["time", "-f", "%U %S %M", program, "-n", "-r", capture, *options],
        env=TSHARK_ENVIRONMENT,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        check=True,
    )
    user, system, kilobytes = map(float, done.stderr.splitlines()[-1].split())
    return Cost(user + system, int(kilobytes) * 1024)


def side_by_side(capture: Path, count: int = ROUNDS) -> list[Cost]:
    """Stock with no tree, the plugin with no tree, the link report and the verdict."""
    commands = [(STOCK, NO_TREE), (TSHARK, NO_TREE), (TSHARK, LINKS), (TSHARK, VERDICT)]
    rounds = [[run(p, capture, options) for p, options in commands] for _ in range(count)]
    return [min(costs, key=lambda cost: cost.seconds) for costs in zip(*rounds, strict=True)]


def instructions(program: Path, capture: Path, options: tuple[str, ...] = NO_TREE) -> int:
    assert FIXED_SEEDS.exists(), "build with -DRDMASHARK_TESTS=ON"
    # The wrapper's own steps are traced too; the last count is tshark's.
    done = subprocess.run(
        ["valgrind", "--tool=cachegrind", "--cache-sim=no", "--trace-children=yes"]
        + [f"--cachegrind-out-file={os.devnull}", program, "-n", "-r", capture, *options],
        env=TSHARK_ENVIRONMENT | {"LD_PRELOAD": str(FIXED_SEEDS)},
        capture_output=True,
        text=True,
        check=True,
    )
    return int(re.findall(r"I\s+refs:\s+([\d,]+)", done.stderr)[-1].replace(",", ""))


def tcp_frame(number: int) -> bytes:
    ip = struct.pack(">2BH4x2B2x8B", 0x45, 0, 140, 64, 6, 192, 0, 2, 1, 192, 0, 2, 2)
    tcp = struct.pack(">2H2I2B3H", 40000, 40001, 100 * number, 1, 0x50, 0x10, 65535, 0, 0)
    return bytes(12) + b"\x08\x00" + ip + tcp + bytes(100)


def foreign_traffic(name: str, frames: list, link_type: int) -> float:
    """The ratio of instructions for each frame, with start-up taken off."""
    few = write_pcap(FOLDER / f"{name}-few.pcap", frames[:1000], link_type)
    many = write_pcap(FOLDER / f"{name}.pcap", frames, link_type)
    ours, stock = (instructions(p, many) - instructions(p, few) for p in (TSHARK, STOCK))
    return ours / stock


def copy_stock() -> None:
    (FOLDER / "plugins").mkdir(parents=True, exist_ok=True)
    shutil.copy(TSHARK, STOCK)


def repeated(capture: Path, times: int, path: Path) -> Path:
    """The capture `times` over, each an hour after the one before, in pcap's time and ERF's."""
    with open(capture, "rb") as source, open(path, "wb") as out:
        out.write(source.read(24))
        for hour in range(times):
            source.seek(24)
            while head := source.read(16):
                frame = bytearray(head + source.read(int.from_bytes(head[8:12], "little")))
                for offset in (0, 20):
                    seconds = int.from_bytes(frame[offset : offset + 4], "little")
                    struct.pack_into("<I", frame, offset, seconds + 3600 * hour)
                out.write(frame)
    return path


def measure_huge(radix: int = LARGE, size: int = HUGE) -> list[tuple[str, str, str, str]]:
    """It needs 5 GB of disk while it runs."""
    copy_stock()
    large = make_sweep(radix)
    times = -(-size // large.frames)
    with tempfile.TemporaryDirectory(dir=FOLDER) as scratch:
        capture = repeated(large.capture, times, Path(scratch) / "huge.pcap")
        stock, ours, _, verdict = side_by_side(capture, 1)
    what = f"{times} sweeps, {times * large.frames:,} MADs"
    return [
        (
            f"CPU for {what}, {name}",
            "stock tshark, no tree",
            f"at most {target} times",
            f"{cost.seconds / stock.seconds:.2f} ({cost.seconds:.1f} s to {stock.seconds:.1f} s, "
            f"{(cost.memory - stock.memory) / 1e6:.0f} MB more)",
        )
        for name, cost, target in (("no tree", ours, 1.2), ("the verdict", verdict, 1.5))
    ]


def count_instructions(sweep: Sweep) -> list[tuple[str, str, str, str]]:
    """Unlike CPU time, these do not vary with the machine's other work. They leave out the wait
    for memory, which grows with the fabric."""
    empty = write_pcap(FOLDER / "empty.pcap", [], mads.ERF)
    stock, ours, verdict = (
        instructions(program, sweep.capture, options) - instructions(program, empty, options)
        for program, options in ((STOCK, NO_TREE), (TSHARK, NO_TREE), (TSHARK, VERDICT))
    )
    return [
        (
            f"Instructions for a sweep of {sweep.frames:,} MADs, {name}",
            "stock tshark, no tree",
            f"at most {target} times",
            f"{count / stock:.3f}",
        )
        for name, count, target in (("no tree", ours, 1.2), ("the verdict", verdict, 1.5))
    ]


def measure() -> list[tuple[str, str, str, str]]:
    """Rows of measure, against, target and result."""
    copy_stock()
    count = range(50_000)
    tcp = foreign_traffic("tcp", [tcp_frame(n) for n in count], mads.ETHERNET)

    small, large = make_sweep(SMALL), make_sweep(LARGE)
    empty = side_by_side(write_pcap(FOLDER / "empty.pcap", [], mads.ERF))
    tenth, (stock, ours, links, verdict) = side_by_side(small.capture), side_by_side(large.capture)
    one_field = run(STOCK, large.capture, ONE_FIELD)

    added = links.memory - stock.memory
    allowed = 100 * large.frames + 1024 * large.ports
    cpu_growth = (links.seconds - empty[2].seconds) / (tenth[2].seconds - empty[2].seconds)
    memory_growth = added / (tenth[2].memory - tenth[0].memory)
    size = f"{large.frames:,} MADs"
    return [
        ("Instructions for each TCP frame", "stock tshark", "at most 1.02 times", f"{tcp:.3f}"),
        *count_instructions(small),
        (
            f"CPU for a sweep of {size}, no tree",
            "stock tshark",
            "at most 1.2 times",
            f"{ours.seconds / stock.seconds:.2f} ({ours.seconds:.1f} s to {stock.seconds:.1f} s)",
        ),
        (
            "CPU for its link report",
            "stock tshark, no tree",
            "at most 1.5 times",
            f"{links.seconds / stock.seconds:.2f}",
        ),
        (
            "CPU for its verdict",
            "stock tshark, no tree",
            "at most 1.5 times",
            f"{verdict.seconds / stock.seconds:.2f}",
        ),
        (
            "Speed of its link report",
            "stock -T fields for one PortInfo field",
            "at least 5 times",
            f"{one_field.seconds / links.seconds:.1f}",
        ),
        (
            "Memory that the plugin adds to it",
            "100 bytes a frame and 1 KB a port",
            f"at most {allowed / 1e6:.0f} MB",
            f"{added / 1e6:.0f} MB",
        ),
        (
            "Growth of the link report's cost",
            f"a sweep of {small.frames:,} MADs",
            f"about {large.frames / small.frames:.1f} times",
            f"CPU {cpu_growth:.1f}, memory {memory_growth:.1f}",
        ),
        (
            f"Links of {small.nodes:,} and {large.nodes:,} nodes, by opensm and ibnetdiscover",
            "ibnetdiscover and iblinkinfo",
            "equal",
            "equal" if small.agrees and large.agrees else "DIFFERENT",
        ),
    ]


if __name__ == "__main__":
    for row in measure_huge() if "--huge" in sys.argv else measure():
        print(" | ".join(row))
