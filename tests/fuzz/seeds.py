"""Writes the fuzzers' seeds: short runs of the samples' frames, and calls that no sample makes.

Usage: seeds.py FOLDER [CAPTURE...]

SPDX-License-Identifier: GPL-2.0-or-later
"""

import struct
import sys
from collections.abc import Iterator
from enum import IntEnum
from pathlib import Path

from calls import EXTENDED, Attr, Host
from harness import SAMPLES
from labs.fabric import mads, topology
from labs.fabric.built import Asker
from records import UPPER_PDU, Record, read_pcap

ERF_HEADER_LENGTH, PDU_TAGS_LENGTH = 16, 16
FRAMES_PER_SEED = (2, 8, 40)
SEEDS_PER_SIZE = 12
# Analysis needs a packet's headers, and not its payload.
SNAP_LENGTH = 340

# As input.h has them.
Kind = IntEnum("Kind", "INFINIBAND ETHERNET UMAD UVERBS NAME_MAP CABLING", start=0)
Piece = tuple[Kind, bytes]


def pieces_of(capture: Path) -> list[Piece]:
    link_type, frames = read_pcap(capture)
    if link_type == mads.ERF:
        return [(Kind.INFINIBAND, frame.data[ERF_HEADER_LENGTH:]) for frame in frames]
    if link_type == mads.ETHERNET:
        return [(Kind.ETHERNET, frame.data) for frame in frames]
    return [
        (Kind.UMAD if b"umad" in frame.data[:12] else Kind.UVERBS, frame.data[PDU_TAGS_LENGTH:])
        for frame in frames
        if link_type == UPPER_PDU
    ]


def target_of(piece: Piece) -> str:
    kind, data = piece
    if kind == Kind.UVERBS:
        return "calls"
    is_mad = kind == Kind.UMAD or (kind == Kind.INFINIBAND and data[8:9] == b"\x64")
    return "fabric" if is_mad else "wire"


def with_side_files() -> Iterator[list[Piece]]:
    """A sweep of three nodes, with a name map or a cabling file in each of its forms."""
    fabric = topology.two_tiers(1, ["NDR"])
    sweep = [(Kind.INFINIBAND, mads.packet(mad)) for mad in Asker(fabric).sweep()]
    host, switch = fabric.follow(())[0], fabric.follow((1,))[0]
    for kind, text in (
        (Kind.NAME_MAP, f'# names\r\n0x{switch.guid:016x} "top"\n\n{host.guid:#x} "a b"\n'),
        (Kind.CABLING, f"node,port,peer,peer port\n{switch.name},1,{host.name},1\n"),
        (Kind.CABLING, f'\ufeffPlan\r\nNode;Port;Peer;Peer Port\r\n"{switch.guid:#x}";2;x;1\r\n'),
        (
            Kind.CABLING,
            f'switchguid={switch.guid:#x}\nSwitch\t8 "S-{switch.guid:016x}"\t# "top" lid 3\n'
            f'[1]\t"H-{host.guid:016x}"[1]({host.guid + 1:x}) \t# "a" lid 1 4xNDR\n',
        ),
    ):
        yield [(kind, text.encode()), *sweep]


def every_call() -> Iterator[Record]:
    """Each command and method number, filled with small counts so that lists are walked."""
    host = Host()
    filler = struct.pack("<4I", 1, 2, 2, 1) * 16
    for command in range(58):
        yield host.write(command, filler, filler)
        yield host.invoke(command | EXTENDED, filler, filler, filler[:64], filler[:64])
    for command in range(25):
        yield host.cm(command, filler * 2, filler * 2)
    for kind in range(20):
        for method in range(9 if kind == 0 else 6):
            for size in (4, 32):
                attributes = (Attr(n, filler[:size], filler[:size]) for n in range(12))
                yield host.ioctl(kind, method, *attributes)
    for spec in (0x20, 0x30, 0x31, 0x34, 0x40, 0x50, 0x51, 0x60, 0x1000, 0x1002, 0x1003):
        flow = struct.pack("<3IHHB2xBI", 0, 1, 0, 96, 0, 2, 1, 0)
        yield host.write(50 | EXTENDED, flow + (struct.pack("<IH2x", spec, 48) + filler[:40]) * 2)
    for command in (28, 29, 36):
        yield host.write(command, struct.pack("<Q4I", 0, 1, 2, 2, 56) + filler[:144], filler[:4])


def pack(pieces: list[Piece], options: int) -> bytes:
    packed = [bytes([options % 256])]
    for kind, whole in pieces:
        data = whole[: SNAP_LENGTH if kind <= Kind.ETHERNET else 0xFFFF]
        packed += [struct.pack("<H3B", len(data), kind, min(len(whole) - len(data), 255), 1), data]
    return b"".join(packed)


def seeds(captures: list[Path]) -> Iterator[tuple[str, list[Piece]]]:
    for capture in captures:
        pieces = pieces_of(capture)
        for size in FRAMES_PER_SEED:
            for start in range(0, len(pieces), max(size, len(pieces) // SEEDS_PER_SIZE)):
                yield target_of(pieces[start]), pieces[start : start + size]
    for record in every_call():
        yield "calls", [(Kind.UVERBS, record.pack()[PDU_TAGS_LENGTH:])]
    for pieces in with_side_files():
        yield "files", pieces


def main() -> None:
    captures = [*SAMPLES, *map(Path, sys.argv[2:])]
    for number, (target, pieces) in enumerate(seeds(captures)):
        folder = Path(sys.argv[1]) / target
        folder.mkdir(parents=True, exist_ok=True)
        (folder / str(number)).write_bytes(pack(pieces, number))


if __name__ == "__main__":
    main()
