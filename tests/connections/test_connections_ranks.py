"""When one rank dies and takes the others with it, on hosts whose clocks differ.

SPDX-License-Identifier: GPL-2.0-or-later
"""

import errno
import random

import jobs
import pytest
from jobs import MS, RETRIES, SECOND, SIGKILL, Job, link

import call_script as verbs
from records import Kind


@pytest.fixture
def job(tmp_path):
    return Job(tmp_path)


def ring(job, count):
    """For each rank, its QP to the one before it."""
    ranks = [job.rank() for _ in range(count)]
    return [link(rank, ranks[rank.number - 1])[0] for rank in ranks]


def test_five_hundred_failures_are_one_finding_that_names_the_dead_rank(job):
    chance = random.Random(2)
    job.skews = {f"node{n}": chance.randrange(-60 * SECOND, 60 * SECOND) for n in range(501)}
    ranks = [job.rank() for _ in range(501)]
    qps = [link(rank, ranks[7])[0] for rank in ranks if rank.number != 7]
    ranks[7].exit(signal=SIGKILL)
    job.wait(SECOND)
    for qp in qps:
        qp.fail(RETRIES)
        qp.rank.exit(status=1)

    found = job.only("peer_gone")
    assert (found["count"], found["where"][0]["rank"]) == (500, 7)
    assert "before: rank 7 (app[1007] on node7) was killed by SIGKILL" in found["text"]


@pytest.mark.parametrize("seed", range(4))
def test_a_cascade_is_traced_back_to_its_start(job, seed):
    chance = random.Random(seed)
    job.skews = {f"node{n}": chance.randrange(-60 * SECOND, 60 * SECOND) for n in range(20)}
    qps, first = ring(job, 20), chance.randrange(20)
    qps[first].rank.exit(signal=SIGKILL)
    for qp in (qps * 2)[first + 1 : first + 20]:
        job.wait(SECOND)
        qp.fail(RETRIES)
        qp.destroy()
        qp.rank.exit(status=1)
    found = job.only("peer_gone")
    assert (found["count"], found["values"]["peer_rank"]) == (19, first)


def test_a_rank_that_left_after_a_failure_of_its_own_is_not_the_cause(job):
    qps = ring(job, 4)
    qps[1].fail(jobs.LOC_PROT)
    qps[1].rank.exit(status=1)
    job.wait(SECOND)
    qps[2].fail(RETRIES)
    assert job.only("local_access")["count"] == 2


def test_the_first_to_go_may_be_one_that_no_request_missed(job):
    job.skews = {"node0": 30 * SECOND}
    qps = ring(job, 4)
    for rank, how in ((0, {"signal": SIGKILL}), (2, {"status": 1})):
        qps[rank].rank.exit(**how)
        job.wait(SECOND)
    qps[3].fail(RETRIES)
    found = job.only("peer_gone")
    assert found["where"][0]["rank"] == 0
    assert "Before that, rank 0" in found["text"]


def test_two_that_went_at_about_the_same_time_are_both_named(job):
    qps = ring(job, 4)
    qps[0].rank.exit(signal=SIGKILL)
    qps[2].rank.exit(status=1)
    job.wait(SECOND)
    qps[1].fail(RETRIES)
    qps[3].fail(RETRIES)
    values = job.only("peer_gone")["values"]
    assert {values["peer_rank"], values["rival_rank"]} == {0, 2}


@pytest.mark.parametrize("skew", [0, -30 * SECOND])
def test_a_peer_that_the_launcher_killed_afterwards_is_not_the_cause(job, skew):
    job.skews = {"node1": skew}
    a, b = job.pair()
    a.fail(RETRIES)
    job.wait(SECOND)
    b.rank.exit(signal=jobs.SIGTERM)
    assert "gone" not in job.only("no_answer")["text"]


def test_a_peer_that_gave_up_during_the_retries_is_not_their_cause(job):
    a, b = job.pair(timeout=20)
    job.wait(30 * SECOND)
    b.destroy()
    job.wait(4 * SECOND)
    a.fail(RETRIES)
    job.only("no_answer")


@pytest.mark.parametrize(("error", "kind"), [(None, "no_answer"), (20_000, "peer_gone")])
def test_order_counts_only_where_the_gap_is_larger_than_the_skew_can_be(job, error, kind):
    near, far = job.rank(), job.rank()
    for rank in (near, far) if error else ():
        rank.tell(Kind.SYSTEM, moment="start", clock_error=error)
    # A slow exchange of QP numbers says little about the clocks.
    a, b = near.qp(), far.qp()
    job.wait(5 * SECOND)
    a.connect(b)
    b.connect(a)
    far.exit(signal=SIGKILL)
    job.wait(600 * MS)
    a.fail(RETRIES)

    found = job.only(kind)
    assert found["values"]["peer_rank"] == 1
    if not error:
        assert found["values"]["clock_uncertainty"] == pytest.approx(10, abs=0.01)


def test_the_rank_that_went_first_is_linked_to_its_failed_call(job):
    a, b = job.pair()
    b.rank.script().reg_mr(50, 1 << 20, verbs.memlock(4096), error=errno.ENOMEM)
    b.rank.exit(status=1)
    job.wait(SECOND)
    a.fail(RETRIES)
    cause, effect = job.judged()
    assert (cause["kind"], effect["values"]["failed_call"]) == ("memlock", "memlock")


@pytest.mark.parametrize("seed", range(3))
def test_in_any_muddle_every_failed_qp_is_in_a_finding(job, seed):
    chance = random.Random(seed)
    job.skews = {f"node{n}": chance.randrange(-SECOND, SECOND) for n in range(30)}
    ranks = [job.rank(infiniband=n % 3 == 0) for n in range(30)]
    types = [verbs.RC, verbs.RC, verbs.UC, verbs.UD]
    qps = [chance.choice(ranks).qp(chance.choice(types), chance.randrange(3)) for _ in range(400)]
    failed = set()
    for _ in range(1500):
        job.wait(chance.randrange(20 * MS))
        a, b = chance.choices(qps, k=2)
        step = chance.randrange(100)
        if step < 40:
            a.connect(b)
            b.connect(a if step < 30 else chance.choice(qps))
        elif step < 75:
            a.fail(chance.choice([1, 2, 4, 9, 10, 11, 13, *[RETRIES] * 8]))
            failed.add((a.rank.host, a.qpn))
        elif step < 90:
            a.move(chance.choice([verbs.RESET, verbs.ERR]))
        elif step < 99:
            a.rank.region(chance.randrange(4), chance.randrange(16))
        else:
            a.rank.exit(signal=SIGKILL)
    errors = [found for found in job.judged() if found["severity"] == "error"]
    assert failed <= {(place["host"], place["qpn"]) for f in errors for place in f["where"]}
