"""Runs the wire lab, and reads what the kernel said of each run.

SPDX-License-Identifier: GPL-2.0-or-later
"""

import os
import re
import subprocess
from pathlib import Path

from harness import ROOT


def record(folder: Path, suite: str = "") -> Path:
    """Boots the kernel of a Debian suite, or this machine's, and fills the folder: see `record`."""
    subprocess.run(
        [ROOT / "tests/labs/guest/run", "-", folder],
        input=b"bash /run/project/tests/labs/wire/record",
        env={"GUEST_TIMEOUT": "1200", **os.environ, "GUEST_CPUS": "1", "GUEST_SUITE": suite},
        check=True,
    )
    return folder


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
