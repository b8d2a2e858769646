"""What watching completions, callers and the host's state cost, beside an unrecorded run.

SPDX-License-Identifier: GPL-2.0-or-later
"""

import os
import re
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

TESTS = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(TESTS))

from harness import BUILD  # noqa: E402

Row = tuple[str, str, str, str]

TURNS = 50_000
LOOPS = {
    "plain poll": ("an empty ibv_poll_cq", "at most 20"),
    "extended poll": ("an empty ibv_start_poll", "at most 20"),
    "plain post": ("a send and the poll of its completion", "none"),
}
# Two lengths of each loop, so that all but the loop cancels out.
COUNT_SCRIPT = f"""
for recorder in env 'rdmadump -qw run.pcap --'; do
    for turns in {TURNS} {2 * TURNS}; do
        $recorder valgrind --tool=callgrind --callgrind-out-file=/dev/null planted $0 $turns
    done
done
"""
# The guest's processor is emulated, so the host's state is timed in it as a worst case.
GUEST_SCRIPT = """
latency() {
    "$@" ib_write_lat -x 1 -n 200 -F >/dev/null 2>&1 &
    until "$@" ib_write_lat -x 1 -n 200 -F 127.0.0.1 >"$TMPDIR/out" 2>&1; do sleep 0.5; done
    wait
    # perftest prints inf when its calibration of an emulated clock fails.
    awk '$1 == 2 { print $5 }' "$TMPDIR/out" | grep -v inf || latency "$@"
}
elapsed() {
    begun=$(date +%s%N)
    rdmadump -qw "$TMPDIR/run.pcap" "$@" -- true 2>/dev/null
    echo $(($(date +%s%N) - begun))
}
for round in 1 2 3 4 5; do
    echo bare "$(latency env)"
    echo recorded "$(latency rdmadump -qw "$TMPDIR/%p.pcap" --)"
done
for round in 1 2 3 4 5 6 7; do
    echo none "$(elapsed --no-host-state)"
    echo one "$(elapsed)"
done
for n in 1 2 3 4 5 6 7; do
    ip link add name "dummy$n" up type dummy && rdma link add "rxe$n" type rxe netdev "dummy$n"
done
for round in 1 2 3 4 5 6 7; do
    echo eight "$(elapsed)"
done
"""


def instructions(loop: str) -> Row:
    with tempfile.TemporaryDirectory() as folder:
        done = subprocess.run(
            [TESTS / "labs/mlx5/run", "sh", "-c", COUNT_SCRIPT, loop],
            env=os.environ | {"PATH": f"{BUILD}:{os.environ['PATH']}"},
            cwd=folder,
            capture_output=True,
            text=True,
            check=True,
        )
    counts = [int(count) for count in re.findall(r"Collected : (\d+)", done.stderr)]
    bare, recorded = (round((counts[at + 1] - counts[at]) / TURNS) for at in (0, 2))
    what, target = LOOPS[loop]
    return (
        f"Instructions that watching adds to {what} on libmlx5",
        "unrecorded",
        target,
        f"{recorded - bare} ({bare} to {recorded})",
    )


def in_guest() -> list[Row]:
    done = subprocess.run(
        [TESTS / "labs/guest/run", "-"],
        input=GUEST_SCRIPT,
        env=os.environ | {"GUEST_TIMEOUT": "1200", "GUEST_CPUS": "2"},
        capture_output=True,
        text=True,
        check=True,
    )
    results: dict[str, list[float]] = {}
    for name, value in map(str.split, done.stdout.splitlines()):
        results.setdefault(name, []).append(float(value))
    middle = {name: statistics.median(values) for name, values in results.items()}
    bare = middle["bare"]
    return [
        (
            "ib_write_lat in the soft-RoCE guest",
            "unrecorded",
            "within noise",
            f"{middle['recorded'] / bare:.2f} times the latency (unrecorded runs: "
            f"{min(results['bare']) / bare:.2f} to {max(results['bare']) / bare:.2f})",
        ),
        (
            "Time that the host's state adds for each adapter, in the emulated guest",
            "--no-host-state",
            "at most 50 ms",
            f"{(middle['eight'] - middle['none']) / 8e6:.0f} ms with eight; "
            f"{(middle['one'] - middle['none']) / 1e6:.0f} ms with one, which bears the start",
        ),
    ]


def on_standin() -> Row:
    script = """for option in --no-host-state -q; do
        begun=$(date +%s%N)
        for turn in $(seq 20); do rdmadump -qw run.pcap $option -- true 2>/dev/null; done
        echo $(($(date +%s%N) - begun))
    done"""
    with tempfile.TemporaryDirectory() as folder:
        printed = subprocess.check_output(
            [TESTS / "labs/mlx5/run", "sh", "-c", script],
            env=os.environ | {"PATH": f"{BUILD}:{os.environ['PATH']}"},
            cwd=folder,
        )
    without, with_state = map(int, printed.split())
    return (
        "Time that the host's state adds for each adapter, on libmlx5 over the stand-in",
        "--no-host-state",
        "at most 50 ms",
        f"{(with_state - without) / 20 / 2 / 1e6:.1f} ms",
    )


if __name__ == "__main__":
    for row in [*map(instructions, LOOPS), on_standin(), *in_guest()]:
        print(" | ".join(row))
