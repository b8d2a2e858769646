"""What rdmadump --all costs in the soft-RoCE guest, beside an unrecorded run and strace.

SPDX-License-Identifier: GPL-2.0-or-later
"""

import os
import re
import statistics

from recorder import TESTS, Row, added_time, run

CALLS = 300_000
GUEST_SCRIPT = f"""
caller=/run/build/tests/recorder/caller
cd "$TMPDIR"
attach() {{
    rm -f messages
    rdmadump --all -w "$1" 2>messages &
    until grep -qs Ctrl-C messages; do sleep 0.2; done
}}
other_work() {{
    begun=$(date +%s%N)
    dd if=/dev/zero of=/dev/null bs=4096 count=100000 2>/dev/null
    for _ in $(seq 30); do /bin/true; done
    echo $(($(date +%s%N) - begun))
}}
other_work >/dev/null
for round in 1 2 3 4 5; do
    echo bare "$("$caller" verbs-library 20000)"
    echo strace "$(strace -f -o trace "$caller" verbs-library 3000)"
    echo other-bare "$(other_work)"
    attach run.pcap
    echo other-recorded "$(other_work)"
    echo recorded "$("$caller" verbs-library 20000)"
    kill $!
    wait
done

# Four processes flood a recorder that gets little of the CPU.
attach /dev/null
renice 19 $! >/dev/null
recorder=$! callers=
for _ in 1 2 3 4; do
    "$caller" verbs-library {CALLS // 4} >/dev/null &
    callers="$callers $!"
done
wait $callers
kill $recorder
wait
cat messages >&2
rdmadump -w /dev/null -- "$caller" verbs-library 1 2>&1 >/dev/null |
    awk '{{ print "opening", $2 - 1 }}'
"""


def measure() -> list[Row]:
    """Rows of measure, against, target and result."""
    environment = os.environ | {"GUEST_TIMEOUT": "1500", "GUEST_CPUS": "2"}
    done = run(TESTS / "labs/guest/run", "-", input=GUEST_SCRIPT, env=environment, timeout=1600)
    assert done.returncode == 0, done.stderr
    results: dict[str, list[float]] = {}
    for name, value in map(str.split, done.stdout.splitlines()):
        results.setdefault(name, []).append(float(value))
    middle = {name: statistics.median(values) for name, values in results.items()}
    other = middle["other-bare"]
    low, high = (pick(results["other-bare"]) / other for pick in (min, max))
    written, lost = (
        sum(map(int, re.findall(rf"(\d+) records {word}", done.stderr)))
        for word in ("written", "lost")
    )
    return [
        added_time(
            "`--all`, soft-RoCE guest", middle["bare"], middle["recorded"], middle["strace"]
        ),
        (
            "I/O and process starts with no RDMA, under `--all`",
            "unrecorded",
            "within noise",
            f"{middle['other-recorded'] / other:.2f} times (unrecorded runs: "
            f"{low:.2f} to {high:.2f})",
        ),
        (
            "`--all` under overload",
            "the calls made",
            "written plus lost is equal",
            f"{written:,} written and {lost:,} lost of {CALLS + 4 * int(middle['opening']):,}",
        ),
    ]


if __name__ == "__main__":
    for row in measure():
        print(" | ".join(row))
