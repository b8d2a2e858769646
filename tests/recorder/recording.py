"""Runs programs under rdmadump, in front of the stand-in for the kernel.

SPDX-License-Identifier: GPL-2.0-or-later
"""

import mmap
import os
import struct
import subprocess
import sys
import textwrap
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from harness import BUILD, RDMADUMP, Argument
from records import UNFINISHED, Kind, Record, Tag, read_records

PROGRAMS = BUILD / "tests" / "recorder"
CALLER = PROGRAMS / "caller"
FAKE_KERNEL = PROGRAMS / "libfake-kernel.so"
ENVIRONMENT = {
    "PATH": os.environ["PATH"],
    "LD_PRELOAD": str(FAKE_KERNEL),
    "PYTHONPATH": str(Path(__file__).parent),
    "PYTHONDONTWRITEBYTECODE": "1",
}


def command_line(capture: Argument, *command: Argument, options: tuple[str, ...] = ()) -> list:
    return [RDMADUMP, *options, "-w", capture, "--", *command]


def run(*arguments: Argument, **settings: object) -> subprocess.CompletedProcess:
    defaults = {"env": ENVIRONMENT, "capture_output": True, "text": True, "timeout": 120}
    return subprocess.run(arguments, check=False, **(defaults | settings))


def start(*arguments: Argument, **settings: object) -> subprocess.Popen:
    defaults = {"env": ENVIRONMENT, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(arguments, **(defaults | settings))


def record(folder: Path, *command: Argument, options: tuple[str, ...] = ()) -> list[Record]:
    """The records of a command, which must succeed."""
    capture = folder / "run.pcap"
    done = run(*command_line(capture, *command, options=options))
    assert done.returncode == 0, done.stderr
    return read_records(capture)


def record_script(folder: Path, script: str, *options: str) -> list[Record]:
    """The records of some Python that uses fake_calls."""
    source = "from fake_calls import *\n" + textwrap.dedent(script)
    return record(folder, sys.executable, "-S", "-c", source, options=options)


def mark(call: Record) -> tuple[int, int]:
    """The two numbers of one of caller's marked calls, whose answer must repeat them."""
    if call.kind == Kind.IOCTL:
        numbers, answer = call.find(Tag.INPUT, 1)[:8], call.find(Tag.OUTPUT, 2)
    else:
        numbers, answer = call.find(Tag.REQUEST)[16:], call.find(Tag.OUTPUT)
    assert answer == (None if call.flags & UNFINISHED else numbers * 5)
    return struct.unpack("II", numbers)


def steps(calls: list[Record]) -> list[int]:
    return [mark(call)[0] for call in calls if call.kind in (Kind.IOCTL, Kind.WRITE)]


def eventually(condition: Callable[[], object]) -> None:
    """Waits for something that a process in the background is doing."""
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)


def records_so_far(capture: Path) -> list[Record]:
    """Nothing, if the file is caught in the middle of a write."""
    try:
        return read_records(capture)
    except (AssertionError, OSError, struct.error):
        return []


def is_running(pid: int) -> bool:
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


@dataclass
class Flood:
    made: int  # by the program's own count
    lost: int
    torn: int


def flood(folder: Path, threads: int, calls: int) -> Flood:
    """Has a program kill itself in full flow, and holds the capture against its own counts."""
    capture, counts_file = folder / "flood.pcap", folder / "counts"
    done = run(*command_line(capture, CALLER, "flood", str(threads), str(calls), counts_file))
    assert done.returncode == -9, done.stderr
    counts = struct.unpack(f"{threads}I", counts_file.read_bytes())
    seen, torn = [0] * threads, 0
    with capture.open("rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as data:
        offset = 24
        while offset < len(data):
            size = struct.unpack_from("I", data, offset + 8)[0]
            offset += 16 + size
            try:
                call = Record.unpack(data[offset - size : offset])
                if call.kind < Kind.LOST and not call.flags & UNFINISHED:
                    who, number = mark(call)
                    # In order and without a gap; one more may have returned as the kill came.
                    assert number == seen[who] <= counts[who]
                    seen[who] += 1
            except (AssertionError, IndexError, TypeError, struct.error):
                torn += 1
    lost = sum(max(0, made - found) for made, found in zip(counts, seen, strict=True))
    return Flood(sum(counts), lost, torn)
