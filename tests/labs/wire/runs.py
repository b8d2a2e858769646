"""Runs the wire lab, and reads what the kernel said of each run.

SPDX-License-Identifier: GPL-2.0-or-later
"""

import os
import re
import subprocess
from pathlib import Path

from harness import ROOT
from records import read_pcap, write_pcap


def record(folder: Path, suite: str = "") -> Path:
    """Boots the kernel of a Debian suite, or this machine's, and fills the folder: see `record`.
    The packets of each run go to NAME.a.pcap and NAME.b.pcap."""
    guest = {"GUEST_CPUS": "1", "GUEST_CLOCK": "counted", "GUEST_SUITE": suite}
    subprocess.run(
        [ROOT / "tests/labs/guest/run", "-", folder],
        input=b"bash /run/project/tests/labs/wire/record",
        env={"GUEST_TIMEOUT": "1200", **os.environ, **guest},
        check=True,
    )
    for side in "ab":
        split_runs(folder, side)
    return folder


def split_runs(folder: Path, side: str) -> None:
    link_type, frames = read_pcap(folder / f"{side}.pcap")
    start = 0
    for end, frame in enumerate(frames, 1):
        if last := re.search(rb"the end of (\S+)\n$", frame.data):
            write_pcap(folder / f"{last[1].decode()}.{side}.pcap", frames[start:end], link_type)
            start = end


def counters(folder: Path, run: str, side: str) -> dict[str, int]:
    """By how much the counters of one side's device rose."""
    pattern = re.compile(rf"rxe{side.upper()}/.*/(\w+):(\d+)")
    before, after = (
        dict(pattern.findall((folder / f"{run}.{when}").read_text()))
        for when in ("before", "after")
    )
    return {name: int(after[name]) - int(before[name]) for name in after}


def netem_drops(folder: Path, run: str) -> int:
    """On both ports together."""
    text = (folder / f"{run}.netem").read_text()
    return sum(map(int, re.findall(r"qdisc netem.*\n.*\(dropped (\d+)", text)))
