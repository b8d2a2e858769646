"""Cuts the samples into short runs of frames, in the form that fuzzer.c reads.

SPDX-License-Identifier: GPL-2.0-or-later
"""

import struct
import sys
from collections import defaultdict
from pathlib import Path

from harness import SAMPLES
from records import UPPER_PDU, read_pcap

ERF, ERF_HEADER_LENGTH, PDU_TAGS_LENGTH = 197, 16, 16
FRAMES_PER_SEED = (4, 48)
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


def write_seeds(folder: Path, name: str, frames: list[bytes]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for size in FRAMES_PER_SEED:
        for start in range(0, len(frames), max(size, len(frames) // SEEDS_PER_SIZE)):
            run = frames[start : start + size]
            packed = b"".join(struct.pack("<HBB", len(data), 0, 1) + data for data in run)
            (folder / f"{name}-{size}-{start}").write_bytes(bytes([start // size % 2]) + packed)


def main() -> None:
    for sample in SAMPLES:
        for target, frames in frames_by_target(sample).items():
            write_seeds(Path(sys.argv[1]) / target, sample.name, frames)


if __name__ == "__main__":
    main()
