"""Runs the real tshark with the built plugin.

SPDX-License-Identifier: GPL-2.0-or-later
"""

from __future__ import annotations

import atexit
import json
import os
import socket
import subprocess
import sys
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any, Union

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("RDMASHARK_BUILD", ROOT / "build")).resolve()
CAPTURES = ROOT / "captures"
ANSWERS = CAPTURES / "answers"
TSHARK = BUILD / "tshark"
RDMADUMP = BUILD / "rdmadump"
RDMASHARK = BUILD / "rdmashark"
FORK_TSHARK = BUILD / "tests" / "fork-tshark.so"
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


class ForkingTshark:
    """A tshark that has started, and forks for each run. See fork_tshark.c."""

    def __init__(self, program: Argument) -> None:
        self.program = program
        self.outputs = [os.memfd_create(name) for name in ("stdout", "stderr")]
        self.socket, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        # Each run would read Wireshark's lists of vendors and services, which we do not use.
        variables = {"LD_PRELOAD": str(FORK_TSHARK), "WIRESHARK_DATA_DIR": "/nonexistent"}
        with theirs:
            self.process = subprocess.Popen(
                [*CAPS, program],
                env=TSHARK_ENVIRONMENT | variables,
                stdin=theirs,
                stdout=self.outputs[0],
                stderr=self.outputs[1],
            )
        atexit.register(self.close)

    def close(self) -> None:
        self.socket.close()
        self.process.wait()

    def run(self, *arguments: Argument) -> subprocess.CompletedProcess:
        command = [self.program, *arguments]
        self.socket.send(b"".join(os.fsencode(word) + b"\0" for word in command))
        status = self.socket.recv(4)
        stdout, stderr = map(bytes.decode, [take_contents(output) for output in self.outputs])
        assert status, f"tshark ended without forking\n{stderr}"
        code = os.waitstatus_to_exitcode(int.from_bytes(status, sys.byteorder))
        return subprocess.CompletedProcess(command, code, stdout, stderr)


def take_contents(descriptor: int) -> bytes:
    """Leaves the file empty."""
    with open(descriptor, "r+b", buffering=0, closefd=False) as file:
        file.seek(0)
        contents = file.readall()
        file.seek(0)
        file.truncate()
    return contents


@cache
def forking_tshark(program: Argument) -> ForkingTshark:
    return ForkingTshark(program)


def run_tshark(*arguments: Argument, program: Argument = TSHARK) -> subprocess.CompletedProcess:
    """Runs tshark, whatever its exit status. A build without the tests' programs cannot fork it."""
    if FORK_TSHARK.exists():
        return forking_tshark(program).run(*arguments)
    return start_tshark(*arguments, program=program)


def start_tshark(*arguments: Argument, program: Argument = TSHARK) -> subprocess.CompletedProcess:
    """Runs tshark from its start to its end, as a user does."""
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
