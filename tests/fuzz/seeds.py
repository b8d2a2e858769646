"""Writes the fuzzers' seeds: short runs of the samples' frames, and calls that no sample makes.

Usage: seeds.py FOLDER [CAPTURES]

CAPTURES is a folder to search for more captures. Each gives one seed, from its first frames.

SPDX-License-Identifier: GPL-2.0-or-later
"""

import hashlib
import struct
import sys
import zlib
from collections.abc import Iterator
from contextlib import suppress
from enum import IntEnum
from pathlib import Path
from typing import NamedTuple

from calls import EXTENDED, Attr, Host
from harness import SAMPLES
from labs.fabric import mads, routing, topology
from labs.fabric.built import Asker
from records import UPPER_PDU, Frame, Record, Section, origin, read_pcap

ERF_HEADER_LENGTH, PDU_TAGS_LENGTH = 16, 16
FRAMES_PER_SEED = (2, 8, 40)
SEEDS_PER_SIZE = 12
FRAMES_OF_FOUND_CAPTURE, LARGEST_FOUND_CAPTURE = 100, 200_000
# Analysis needs a packet's headers, and not its payload.
SNAP_LENGTH = 340
SWITCH_INFO, SL_TO_VL, LINEAR_TABLE = 0x12, 0x17, 0x19

# As input.h has them.
Kind = IntEnum("Kind", "INFINIBAND ETHERNET UMAD UVERBS NAME_MAP CABLING", start=0)


class Piece(NamedTuple):
    kind: Kind
    data: bytes
    delay: int = 10**6  # nanoseconds since the last frame


def piece_of(link_type: int, frame: Frame, delay: int) -> Piece:
    if link_type == mads.ERF:
        return Piece(Kind.INFINIBAND, frame.data[ERF_HEADER_LENGTH:], delay)
    if link_type == UPPER_PDU:
        kind = Kind.UMAD if b"umad" in frame.data[:12] else Kind.UVERBS
        return Piece(kind, frame.data[PDU_TAGS_LENGTH:], delay)
    return Piece(Kind.ETHERNET, frame.data, delay)


def pieces_of(capture: Path) -> list[Piece]:
    link_type, frames = read_pcap(capture)
    return [
        piece_of(link_type, frame, max(frame.time - last.time, 0))
        for last, frame in zip(frames[:1] + frames, frames, strict=False)
    ]


def target_of(piece: Piece) -> str:
    kind, data, _ = piece
    if kind == Kind.UVERBS:
        return "calls"
    is_mad = kind == Kind.UMAD or (kind == Kind.INFINIBAND and data[8:9] == b"\x64")
    return "fabric" if is_mad else "wire"


def with_side_files() -> Iterator[list[Piece]]:
    """A name map or a cabling file in each of its forms, with more or less of a small sweep."""
    fabric = topology.two_tiers(1, ["NDR"], leaves=1, spines=1)
    sweep = [Piece(Kind.INFINIBAND, mads.packet(mad)) for mad in Asker(fabric).sweep()]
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
        for frames in (sweep[:2], sweep[:10], sweep):
            yield [Piece(kind, text.encode()), *frames]


def routed_ring() -> list[Piece]:
    """Three switches that all forward the same way round, which makes a credit loop."""
    fabric = routing.ring(1, 3)
    asker = Asker(fabric)
    asked = asker.sweep()
    for path, onward in (((1,), 2), ((1, 2), 3), ((1, 3), 3)):
        switch = fabric.follow(path)[0]
        ports = {switch.lid: 0, switch.ports[1].peer.node.lid: 1}
        asked += asker.ask(path, SWITCH_INFO, struct.pack(">H4xH", 64, len(fabric.nodes)))
        asked += asker.ask(path, LINEAR_TABLE, bytes(ports.get(lid, onward) for lid in range(64)))
        asked += asker.ask(path, SL_TO_VL, bytes(8), 0x30000)
    return [Piece(Kind.INFINIBAND, mads.packet(mad)) for mad in asked]


def every_call() -> Iterator[Record]:
    """Each command, method and kernel record, filled with small counts so that lists are walked."""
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
    # The records of rdmadump -p and --all, each with every section that any of them has.
    for kind in range(32, 36):
        sections = [Section(tag, filler[:80]) for tag in range(40, 45)]
        yield Record(kind, [*origin(), *sections], error=kind % 2)


def pack(piece: Piece) -> bytes:
    data = piece.data[: SNAP_LENGTH if piece.kind <= Kind.ETHERNET else 0xFFFF]
    cut_off = min(len(piece.data) - len(data), 255)
    seconds, milliseconds = divmod(piece.delay // 10**6, 1000)
    delay = min(seconds, 15) << 4 | min(milliseconds, 15)
    return struct.pack("<H3B", len(data), piece.kind, cut_off, delay) + data


def usual_seeds() -> Iterator[tuple[str, list[Piece]]]:
    for capture in SAMPLES:
        pieces = pieces_of(capture)
        for size in FRAMES_PER_SEED:
            for start in range(0, len(pieces), max(size, len(pieces) // SEEDS_PER_SIZE)):
                yield target_of(pieces[start]), pieces[start : start + size]
    for record in every_call():
        yield "calls", [Piece(Kind.UVERBS, record.pack()[PDU_TAGS_LENGTH:])]
    yield "fabric", routed_ring()
    for pieces in with_side_files():
        yield "files", pieces


def found_seeds(folder: Path) -> Iterator[tuple[str, list[Piece]]]:
    """Leaves out what is empty, damaged or no pcap file, as much that the tests make is."""
    for capture in folder.rglob("*.pcap*"):
        with suppress(AssertionError, EOFError, IndexError, OSError, struct.error, zlib.error):
            if capture.is_file() and capture.stat().st_size <= LARGEST_FOUND_CAPTURE:
                pieces = pieces_of(capture)[:FRAMES_OF_FOUND_CAPTURE]
                yield target_of(pieces[0]), pieces


def main() -> None:
    found = found_seeds(Path(sys.argv[2])) if sys.argv[2:] else ()
    for target, pieces in (*usual_seeds(), *found):
        packed = b"".join(map(pack, pieces))
        digest = hashlib.sha256(packed).digest()
        folder = Path(sys.argv[1]) / target
        folder.mkdir(parents=True, exist_ok=True)
        # The byte of options differs from seed to seed, so that each report gets its turn.
        (folder / digest[:8].hex()).write_bytes(digest[:1] + packed)


if __name__ == "__main__":
    main()
