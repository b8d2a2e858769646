"""What recording costs, beside an unrecorded run and strace in the same minute.

SPDX-License-Identifier: GPL-2.0-or-later
"""

import os
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

TESTS = Path(__file__).resolve().parent.parent
sys.path[:0] = [str(TESTS), str(TESTS / "recorder")]

from recording import CALLER, PROGRAMS, command_line, flood, run  # noqa: E402

Row = tuple[str, str, str, str]

ROUNDS = 7
GUEST_SCRIPT = """
caller=$(dirname "$(command -v rdmadump)")/tests/recorder/caller
capture=$TMPDIR/run.pcap
for round in 1 2 3; do
    echo bare "$("$caller" verbs-library 20000)"
    echo recorded "$(rdmadump -qw "$capture" -- "$caller" verbs-library 20000)"
    echo strace "$(strace -f -o "$TMPDIR/trace" "$caller" verbs-library 3000)"
done
bandwidth() {
    "$@" ib_write_bw -x 1 -n 300 -F >/dev/null 2>&1 &
    until "$@" ib_write_bw -x 1 -n 300 -F 127.0.0.1 >"$TMPDIR/out" 2>&1; do sleep 0.5; done
    wait
    awk '$1 == 65536 { print $4 }' "$TMPDIR/out"
}
for round in 1 2 3 4 5; do
    echo bw-bare "$(bandwidth env)"
    echo bw-recorded "$(bandwidth rdmadump -qw "$TMPDIR/%p.pcap" --)"
    echo bw-recorded "$(bandwidth rdmadump -qw "$TMPDIR/%p.pcap" --)"
    echo bw-bare "$(bandwidth env)"
done
"""


def medians(*trials: Callable[[], float], rounds: int = ROUNDS) -> list[float]:
    """Takes turns, so that a busy moment falls on all alike."""
    results = [[trial() for trial in trials] for _ in range(rounds)]
    return [statistics.median(column) for column in zip(*results, strict=True)]


def added_time(where: str, bare: float, recorded: float, traced: float) -> Row:
    ours, theirs = (recorded - bare) / 1000, (traced - bare) / 1000
    return (
        f"Time that recording adds to a call ({where})",
        "what `strace -f -o FILE` adds",
        "at most a tenth",
        f"{ours / theirs:.3f} ({ours:.2f} µs against {theirs:.1f} µs)",
    )


def time_per_call(folder: Path) -> Row:
    """Calls back to back, so the time includes waiting for the writer."""

    def nanoseconds(*command: str | Path) -> float:
        done = run(*command)
        assert done.returncode == 0, done.stderr
        assert "lost" not in done.stderr
        return float(done.stdout)

    many = (CALLER, "calls", "300000")
    bare, recorded, traced = medians(
        lambda: nanoseconds(*many),
        lambda: nanoseconds(*command_line(folder / "calls.pcap", *many)),
        lambda: nanoseconds("strace", "-f", "-o", folder / "trace", CALLER, "calls", "30000"),
    )
    return added_time("stand-in kernel", bare, recorded, traced)


def heavy_io(folder: Path) -> list[Row]:
    """Whole runs include rdmadump's start and end, but vary by more than is being measured."""
    plain = {"PATH": os.environ["PATH"]}

    def seconds(*command: str | Path) -> float:
        begun = time.perf_counter()
        assert run(*command, env=plain).returncode == 0
        return time.perf_counter() - begun

    copy = ("dd", "if=/dev/zero", "of=/dev/null", "bs=4096", "count=2000000")
    recorded = command_line(folder / "io.pcap", *copy)

    def paired() -> float:
        first, second, third, fourth = (seconds(*c) for c in (copy, recorded, recorded, copy))
        return (second + third) / (first + fourth)

    low, middle, high = statistics.quantiles(paired() for _ in range(2 * ROUNDS))
    turns = float(run(*command_line(folder / "io.pcap", PROGRAMS / "io-cost"), env=plain).stdout)
    results = {
        "each 4 KiB read or write": f"{turns:.3f} times",
        "whole runs of dd": f"{middle:.3f} times (middle half: {low:.3f} to {high:.3f})",
    }
    return [
        (f"A program with heavy I/O and no RDMA ({how})", "unrecorded", "at most 1.02 times", text)
        for how, text in results.items()
    ]


def in_guest() -> list[Row]:
    done = run(
        TESTS / "labs/guest/run",
        "-",
        input=GUEST_SCRIPT,
        env=os.environ | {"GUEST_TIMEOUT": "900", "GUEST_CPUS": "2"},
        timeout=1000,
    )
    assert done.returncode == 0, done.stderr
    results: dict[str, list[float]] = {}
    for name, value in map(str.split, done.stdout.splitlines()):
        results.setdefault(name, []).append(float(value))
    middle = {name: statistics.median(values) for name, values in results.items()}
    bare = middle["bw-bare"]
    return [
        added_time("soft-RoCE guest", middle["bare"], middle["recorded"], middle["strace"]),
        (
            "ib_write_bw in the soft-RoCE guest",
            "unrecorded",
            "within noise",
            (
                f"{middle['bw-recorded'] / bare:.2f} times the bandwidth (unrecorded runs: "
                f"{min(results['bw-bare']) / bare:.2f} to {max(results['bw-bare']) / bare:.2f})"
            ),
        ),
    ]


def killed_in_full_flow(folder: Path) -> Row:
    result = flood(folder, 32, 1_000_000)
    return (
        "32 threads, a million calls, then kill -9",
        "the program's own count",
        "none lost, none torn",
        f"{result.lost} lost and {result.torn} torn of {result.made:,}",
    )


def measure() -> list[Row]:
    """Rows of measure, against, target and result."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        per_call, bandwidth = in_guest()
        return [
            time_per_call(folder),
            per_call,
            *heavy_io(folder),
            bandwidth,
            killed_in_full_flow(folder),
        ]


if __name__ == "__main__":
    for row in measure():
        print(" | ".join(row))
