#!/usr/bin/python3
"""What it costs to judge a large job, in which one rank is killed and the others fail after it.

The recordings are built, and kept in the build folder. CPU time is user plus system.

SPDX-License-Identifier: GPL-2.0-or-later
"""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "connections"))

from jobs import RETRIES, SECOND, SIGKILL, Job, link

from harness import TSHARK, report
from sweep import FOLDER, ROUNDS, Cost, run

PEERS = 100  # connections for each rank
VERDICT = ("-q", "-z", "rdma,verdict")


def make_job(count: int) -> Path:
    """Each rank is connected to the next hundred. Every QP to a rank that has gone fails."""
    path = FOLDER / f"job-{count}.pcap"
    if path.exists():
        return path
    job = Job(FOLDER, skews={f"node{n}": n * 7919 % 1000 * SECOND // 100 for n in range(count)})
    job.path, job.step = path, 100
    ranks = [job.rank() for _ in range(count)]
    senders: list[list] = [[] for _ in ranks]
    for step in range(1, PEERS + 1):
        for rank in ranks:
            near, far = link(rank, ranks[rank.number - step])
            senders[far.rank.number].append(near)
    ranks[0].exit(signal=SIGKILL)
    for rank, following in zip(ranks, ranks[1:], strict=False):
        job.wait(SECOND)
        for qp in senders[rank.number]:
            if qp.rank.number > rank.number:
                qp.fail(RETRIES)
        following.exit(status=1)
    return job.save()


def least(capture: Path) -> Cost:
    return min((run(TSHARK, capture, VERDICT) for _ in range(ROUNDS)), key=lambda c: c.seconds)


def main() -> None:
    FOLDER.mkdir(exist_ok=True)
    small, large = make_job(250), make_job(1000)
    verdict = report(large, "rdma,verdict")
    assert verdict.startswith("ERROR: 1 error"), verdict
    assert "before: rank 0 (" in " ".join(verdict.split()), verdict

    quarter, whole = least(small), least(large)
    job = "Verdict on 1,000 ranks and 100,000 connections"
    print(f"{job}: CPU | | under 10 s | {whole.seconds:.1f} s")
    print(f"{job}: memory | | under 1 GB | {whole.memory / 1e6:.0f} MB")
    growth = whole.seconds / quarter.seconds
    print(f"{job}: CPU | a job a quarter the size | linear: 4 times | {growth:.1f}")


if __name__ == "__main__":
    main()
