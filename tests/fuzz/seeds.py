"""Writes the fuzzers' seeds: short runs of the samples' frames, and calls that no sample makes.

SPDX-License-Identifier: GPL-2.0-or-later
"""

import struct
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from harness import SAMPLES
from records import UPPER_PDU, Record, read_pcap
from uverbs.calls import EXTENDED, Attr, Host

ERF, ERF_HEADER_LENGTH, PDU_TAGS_LENGTH = 197, 16, 16
FRAMES_PER_SEED = (2, 32)
SEEDS_PER_SIZE = 24


def frames_by_target(sample: Path) -> dict[str, list[bytes]]:
    link_type, frames = read_pcap(sample)
    found = defaultdict(list)
    for frame in frames:
        if link_type == ERF:
            found["mad"].append(frame.data[ERF_HEADER_LENGTH:])
        elif link_type == UPPER_PDU:
            target = frame.data[4:12].rstrip(b"\0").decode()
            found[target].append(frame.data[PDU_TAGS_LENGTH:][:0xFFFF])
    return found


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


def pack_frames(frames: list[bytes], options: int) -> bytes:
    return bytes([options]) + b"".join(struct.pack("<HBB", len(f), 0, 1) + f for f in frames)


def write_seeds(folder: Path, name: str, frames: list[bytes]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for size in FRAMES_PER_SEED:
        for start in range(0, len(frames), max(size, len(frames) // SEEDS_PER_SIZE)):
            seed = pack_frames(frames[start : start + size], start // size % 2)
            (folder / f"{name}-{size}-{start}").write_bytes(seed)


def main() -> None:
    for sample in SAMPLES:
        for target, frames in frames_by_target(sample).items():
            write_seeds(Path(sys.argv[1]) / target, sample.name, frames)
    for number, record in enumerate(every_call()):
        seed = pack_frames([record.pack()[PDU_TAGS_LENGTH:]], 0)
        (Path(sys.argv[1]) / "uverbs" / f"built-{number}").write_bytes(seed)


if __name__ == "__main__":
    main()
