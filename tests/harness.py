"""Runs the real tshark with the built plugin.

SPDX-License-Identifier: GPL-2.0-or-later
"""

from __future__ import annotations

import json
import os
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Union

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("RDMASHARK_BUILD", ROOT / "build")).resolve()
CAPTURES = ROOT / "captures"
ANSWERS = CAPTURES / "answers"
TSHARK = BUILD / "tshark"
RDMADUMP = BUILD / "rdmadump"
RDMASHARK = BUILD / "rdmashark"
SAMPLES = sorted(CAPTURES.glob("*.pcap*"))

# No personal preferences or plugins, and a fault in a dissector is a crash.
TSHARK_ENVIRONMENT = {
    "PATH": os.environ["PATH"],
    "HOME": "/nonexistent",
    "LC_ALL": "C.UTF-8",
    "TZ": "UTC",
    "WIRESHARK_ABORT_ON_DISSECTOR_BUG": "1",
}

# Every run is capped, those on hostile input among them. ASan reserves terabytes, so it has only
# the cap on time.
SANITIZED = TSHARK.exists() and "libasan" in TSHARK.read_text()
CAPS = ["prlimit", "--cpu=300"] if SANITIZED else ["prlimit", "--cpu=60", f"--data={1 << 30}"]

# The golden tests also run on Debian 11, whose Python 3.9 cannot evaluate `str | Path`.
Argument = Union[str, Path]  # noqa: UP007


def sample(name: str) -> Path:
    """The sample called NAME.pcap or NAME.pcap.gz."""
    (path,) = CAPTURES.glob(f"{name}.pcap*")
    return path


def run_tshark(*arguments: Argument, program: Argument = TSHARK) -> subprocess.CompletedProcess:
    """Runs tshark, whatever its exit status."""
    return subprocess.run(
        [*CAPS, program, *arguments],
        env=TSHARK_ENVIRONMENT,
        capture_output=True,
        encoding="utf-8",
        timeout=600,
        check=False,
    )


def rdmashark(
    *arguments: Argument,
    program: Argument = RDMASHARK,
    before: Sequence[Argument] = (),
    env: dict[str, str] | None = None,
    **options: Any,
) -> subprocess.CompletedProcess:
    """Runs the command, whatever its exit status. `before` is a command that wraps it."""
    return subprocess.run(
        [*before, program, *arguments],
        env=TSHARK_ENVIRONMENT | (env or {}),
        capture_output=True,
        encoding="utf-8",
        timeout=600,
        check=False,
        **options,
    )


def tshark(capture: Path, *arguments: Argument, program: Argument = TSHARK) -> str:
    """What tshark prints for a capture. It must succeed."""
    done = run_tshark("-n", "-r", capture, *arguments, program=program)
    assert done.returncode == 0, done.stderr
    return done.stdout


def fields(
    capture: Path, *names: str, where: str = "", options: tuple[Argument, ...] = ()
) -> list[dict[str, str]]:
    """The named fields of each frame: "" when absent, and booleans as 1 or 0 on any version."""
    arguments = [*options, "-T", "fields", *(f"-e{name}" for name in names)]
    if where:
        arguments += ["-Y", where]
    return [
        dict(zip(names, map(plain_booleans, line.split("\t")), strict=True))
        for line in tshark(capture, *arguments).split("\n")[:-1]
    ]


def plain_booleans(value: str) -> str:
    """Wireshark 4.0 prints 1 and 0 where later versions print True and False."""
    return ",".join({"True": "1", "False": "0"}.get(part, part) for part in value.split(","))


def frames(capture: Path, where: str, options: tuple[Argument, ...] = ()) -> list[int]:
    """The numbers of the frames that a display filter picks."""
    rows = fields(capture, "frame.number", where=where, options=options)
    return [int(row["frame.number"]) for row in rows]


def report(capture: Path, name: str, *options: Argument) -> str:
    """The text of a -z report, such as "ibmad,links"."""
    return tshark(capture, *options, "-q", "-z", name)


def json_report(capture: Path, name: str, *options: Argument) -> Any:
    return json.loads(report(capture, name, *options))
