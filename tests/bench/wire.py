#!/usr/bin/python3
"""What following RDMA packets costs, beside what Wireshark's TCP sequence analysis costs.

    wire.py [PACKETS...]    by default 500,000 and ten times that

Both captures have 16 connections in turn, 64 bytes in each packet, and an ACK for every fourth.
Each cost is the difference between a run with the analysis and one without. Instructions
are counted on 21,000 packets less 1,000, with the same hash seeds in every run.

SPDX-License-Identifier: GPL-2.0-or-later
"""

import struct
import sys
from collections.abc import Callable
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from harness import TSHARK
from labs.fabric.mads import ETHERNET
from labs.wire.packets import PSNS, Connection
from records import write_pcap
from sweep import FOLDER, NO_TREE, ROUNDS, STOCK, Cost, copy_stock, instructions, run

CONNECTIONS, ACK_EVERY, PAYLOAD = 16, 4, b"Z" * 64
TCP_WITHOUT = ("-o", "tcp.analyze_sequence_numbers:FALSE", *NO_TREE)
WRITE_MIDDLE = 0x07

Builder = Callable[[int, int, bool], bytes]  # the connection, the packet's number, whether an ACK

TEMPLATES = [
    (way.request(0, WRITE_MIDDLE, PAYLOAD).pack(), way.ack(0).pack())
    for way in (Connection(1, 2, 0x100 + n, 0x200 + n) for n in range(CONNECTIONS))
]


def roce(connection: int, number: int, is_ack: bool) -> bytes:
    data = TEMPLATES[connection][is_ack]
    psn = (connection * 1_000_000 + number) % PSNS
    return data[:18] + (number % 65536).to_bytes(2) + data[20:51] + psn.to_bytes(3) + data[54:]


def tcp(connection: int, number: int, is_ack: bool) -> bytes:
    payload, order = (b"", -1) if is_ack else (PAYLOAD, 1)
    hosts = (b"\xc0\0\2\1", b"\xc0\0\2\2")[::order]
    ports = (40000 + connection, 40100)[::order]
    numbers = ((number + is_ack) * len(PAYLOAD), 1)[::order]
    ip = struct.pack(">2BH4x2B2x4s4s", 0x45, 0, 40 + len(payload), 64, 6, *hosts)
    header = struct.pack(">2H2I2B3H", *ports, *numbers, 0x50, 0x10, 65535, 0, 0)
    return bytes(12) + b"\x08\x00" + ip + header + payload


def capture(build: Builder, count: int) -> Path:
    path = write_pcap(FOLDER / f"{build.__name__}-{count}.pcap", [], ETHERNET)
    with open(path, "ab") as file:
        for index in range(count):
            turn, connection = divmod(index, CONNECTIONS)
            group, place = divmod(turn, ACK_EVERY + 1)
            number = group * ACK_EVERY + min(place, ACK_EVERY - 1)
            data = build(connection, number, place == ACK_EVERY)
            file.write(
                struct.pack("<4I", *divmod(1000 * index, 10**9), len(data), len(data)) + data
            )
    return path


def added(path: Path, *commands: tuple[Path, tuple[str, ...]]) -> Cost:
    """What the second command costs beyond the first."""
    rounds = [[run(program, path, options) for program, options in commands] for _ in range(ROUNDS)]
    without, with_it = (min(costs, key=lambda c: c.seconds) for costs in zip(*rounds, strict=True))
    path.unlink()
    return Cost(with_it.seconds - without.seconds, with_it.memory - without.memory)


def instructions_each(build: Builder, program: Path, options: tuple[str, ...] = NO_TREE) -> float:
    few, many = (instructions(program, capture(build, count), options) for count in (1000, 21_000))
    return (many - few) / 20_000


def measure(sizes: list[int]) -> list[tuple[str, str, str, str]]:
    copy_stock()
    peer = "what TCP's sequence analysis adds"
    ours = instructions_each(roce, TSHARK) - instructions_each(roce, STOCK)
    theirs = instructions_each(tcp, STOCK) - instructions_each(tcp, STOCK, TCP_WITHOUT)
    result = f"{ours / theirs:.2f} ({ours:.0f} to {theirs:.0f})"
    rows = [("Instructions that the analysis adds to a packet", peer, "at most half", result)]

    for size in sizes:
        rdma = added(capture(roce, size), (STOCK, NO_TREE), (TSHARK, NO_TREE))
        stock = added(capture(tcp, size), (STOCK, TCP_WITHOUT), (STOCK, NO_TREE))
        cpu = f"{rdma.seconds / stock.seconds:.2f} ({rdma.seconds:.2f} s to {stock.seconds:.2f} s)"
        each = f"{rdma.memory / size:.0f} to {stock.memory / size:.0f} bytes a packet"
        memory = f"{rdma.memory / stock.memory:.2f} ({each})"
        rows.append((f"CPU that it adds to {size:,} packets", peer, "at most half", cpu))
        rows.append((f"Memory that it adds to {size:,} packets", peer, "at most a fifth", memory))
    return rows


if __name__ == "__main__":
    for row in measure(list(map(int, sys.argv[1:])) or [500_000, 5_000_000]):
        print(" | ".join(row))
