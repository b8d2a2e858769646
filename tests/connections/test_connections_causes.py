"""The causes of failed completions that soft-RoCE cannot produce, or not on one host.

SPDX-License-Identifier: GPL-2.0-or-later
"""

import jobs
import pytest
from jobs import ACCESS, INVALID, MS, RETRIES, SECOND, Job, link, request

import call_script as verbs
from call_script import ROCE_V1, ROCE_V2
from records import Kind


@pytest.fixture
def job(tmp_path):
    return Job(tmp_path)


def has(found, **values):
    return found["values"].items() >= values.items()


@pytest.mark.parametrize(
    ("own", "peer", "words"),
    [
        ([0x8001], [0xFFFF], "not in that partition"),
        ([0x8001], [0xFFFF, 0x8001], "at index 1"),
        ([0x7FFF], [0x7FFF], "both are limited"),
        ([0x7FFF], [0xFFFF], None),
    ],
)
def test_p_keys(job, own, peer, words):
    a, _ = link(job.rank(True, pkeys=own), job.rank(True, pkeys=peer))
    a.fail(RETRIES)
    assert (words or "sweep") in str(job.only("pkey_mismatch" if words else "no_answer"))


def test_roce_versions_that_differ(job):
    a, _ = link(job.rank(), job.rank(gids=[("10.0.0.2", ROCE_V1, 16)]))
    assert job.judged() == []
    a.fail(RETRIES)
    assert has(job.only("gid_mismatch"), gid_type="RoCE v2", peer_gid_type="RoCE v1")


@pytest.mark.parametrize(("address", "version"), [("fe80::", ROCE_V2), ("10.0.0.", ROCE_V1)])
@pytest.mark.parametrize("routable", [True, False])
def test_a_gid_that_no_router_forwards(job, address, version, routable):
    def rank(n):
        gids = [(f"{address}{n}", version, 16)] + [(f"10.0.0.{n}", ROCE_V2, 16)] * routable
        return job.rank(address=f"{address}{n}", gids=gids)

    for qp in link(rank(1), rank(2)):
        qp.fail(RETRIES)
    found = job.only("gid_mismatch" if routable else "no_answer")
    assert found["count"] == 2
    assert has(found, sgid_index=0, routable_index=1) == routable


@pytest.mark.parametrize(("received", "kind"), [(0, "gid_mismatch"), (500, "no_answer")])
def test_different_networks_are_only_a_candidate_when_the_port_hears_others(job, received, kind):
    near = job.rank(counters={"port_rcv_packets": 0})
    a, _ = link(near, job.rank(address="10.7.0.1"))
    a.fail(RETRIES)
    near.port(counters={"port_rcv_packets": received})
    assert "10.0.0.1/16 and the peer's 10.7.0.1 are on different" in job.only(kind)["text"]


def test_a_port_that_went_down_accounts_for_all_its_connections(job):
    hub = job.rank()
    made = [link(hub, job.rank()) for _ in range(5)]
    job.wait(SECOND)
    hub.tell(Kind.PORT_EVENT, type=jobs.PORT_ERR, port=1)
    hub.script().async_event(jobs.PORT_ERR, 1)
    job.wait(SECOND)
    for qp in (qp for both in made for qp in both):
        qp.fail(RETRIES)
    found = job.only("port_down")
    assert found["count"] == 10
    assert has(found, host="node0", port=1)


def test_a_port_that_came_back_before_the_connection_is_not_its_cause(job):
    near = job.rank()
    near.tell(Kind.PORT_EVENT, type=jobs.PORT_ERR, port=1)
    near.tell(Kind.PORT_EVENT, type=jobs.PORT_ACTIVE, port=1)
    link(near, job.rank())[0].fail(RETRIES)
    assert "no_answer" in [found["kind"] for found in job.judged()]


def test_with_no_cause_it_names_the_shared_host_and_the_counters_that_rose(job):
    hub = job.rank()
    for _ in range(4):
        other = job.rank(counters={"local_ack_timeout_err": 1, "out_of_buffer": 9})
        link(other, hub)[0].fail(RETRIES)
        other.port(counters={"local_ack_timeout_err": 9, "out_of_buffer": 9})
    found = job.only("no_answer")
    assert has(found, shared="node0", sharing=4, local_ack_timeout_err=8)
    assert found["values"]["seconds_waited"] == pytest.approx(4.096e-6 * 2**14 * 8)
    assert "out_of_buffer" not in found["text"]


def test_a_peer_that_was_not_recorded_is_a_candidate(job):
    job.pair()[0].fail(RETRIES)
    (found,) = job.judged(without="node1")
    assert found["kind"] == "no_answer"
    assert "at 10.0.0.2, is not in the capture" in found["text"]


def test_counters_that_rise_in_a_run_that_succeeds(job):
    near = job.rank(counters={"rnr_nak_retry_err": 5, "packet_seq_err": 5})
    link(job.rank(), near, min_rnr_timer=0)
    near.port(counters={"rnr_nak_retry_err": 5, "packet_seq_err": 5})
    assert job.judged() == []
    near.port(counters={"rnr_nak_retry_err": 8, "packet_seq_err": 7})
    waits, resends = job.judged()
    assert (waits["kind"], waits["severity"]) == ("receiver_not_ready", "warning")
    assert has(waits, rnr_nak_retry_err=3, rnr_wait=0.65536, seconds_waited=1.96608)
    assert resends["kind"] == "retransmissions"
    assert has(resends, packet_seq_err=2)


def test_a_short_receive_as_adapters_report_it(job):
    a, b = job.pair()
    b.fail(jobs.LOC_LEN)
    a.fail(INVALID)
    assert len(job.only("receive_too_short")["frames"]) == 2


def test_a_qp_that_failed_answers_nothing(job):
    a, b = job.pair()
    b.rank.region(0x100)
    b.fail(jobs.LOC_PROT, request(jobs.SEND, 64, lkey=0x101))
    job.wait(SECOND)
    a.fail(RETRIES)
    assert has(job.only("local_access"), lkey=0x101, registered=0x100)


def test_a_key_that_is_given_out_again_is_judged_as_it_was_then(job):
    a, b = job.pair()
    b.rank.script().dereg_mr(b.rank.region(0x100))
    job.wait(10 * MS)
    a.fail(ACCESS, request(jobs.WRITE, 64, 0x100))
    job.wait(10 * MS)
    b.rank.region(0x100)
    assert "had deregistered the region of rkey 0x100" in job.only("remote_access")["text"]


def test_a_region_that_is_deregistered_afterwards_is_not_the_cause(job):
    a, b = job.pair()
    region = b.rank.region(0x100)
    a.fail(ACCESS, request(jobs.WRITE, 64, 0x100))
    job.wait(10 * MS)
    b.rank.script().dereg_mr(region)
    assert "because" not in job.only("remote_access")["text"]


def test_a_key_is_not_called_unknown_when_records_were_lost(job):
    a, b = job.pair()
    b.rank.region(0x100)
    a.fail(ACCESS, request(jobs.WRITE, 64, 0x200))
    assert "never registered" in job.only("remote_access")["text"]
    b.rank.script().lose(1)
    assert "because" not in job.judged()[0]["text"]


def test_a_program_that_sends_its_own_key(job):
    a, b = job.pair()
    a.rank.region(0x100)
    b.rank.region(0x200)
    a.fail(ACCESS, request(jobs.READ, 64, 0x100))
    assert "the key of its own region" in job.only("remote_access")["text"]


def test_an_atomic_operation_that_is_not_aligned(job):
    job.pair()[0].fail(INVALID, request(jobs.ADD, 8, 0x100, address=0x10004))
    assert has(job.only("remote_error"), address="0x10004")


def test_the_peer_s_event_and_the_completion_are_one_finding(job):
    a, b = job.pair()
    b.rank.region(0x100, jobs.LOCAL_WRITE)
    b.rank.script().async_event(3, b.handle)
    assert "allows remote access" in job.only("remote_access")["text"]
    a.fail(ACCESS)
    assert job.only("remote_access")["frames"][-2:] == [len(job.records) - 1, len(job.records)]


def test_flushes_are_a_fault_only_if_the_program_did_not_ask_for_them(job):
    a, b = job.pair()
    a.move(verbs.ERR)
    a.fail(jobs.FLUSHED)
    assert job.judged() == []
    b.fail(jobs.FLUSHED)
    b.move(verbs.ERR)
    job.only("failed_completion")
    # Another thread may see the flush before the call that caused it has returned.
    job.records[-1].duration = MS
    assert job.judged() == []


def test_a_status_with_no_name_keeps_its_number(job):
    job.pair()[0].fail(77)
    assert has(job.only("failed_completion"), status=77, vendor_err=0x81)


def test_a_completion_without_a_qp_number_is_that_of_its_cq_s_only_qp(job):
    a, b = job.pair(sq_psn=5)
    b.rank.qp()
    for qp, status in ((a, RETRIES), (b, jobs.LOC_PROT)):
        qp.qpn = 2**32 - 1
        qp.fail(status)
    known, unknown = job.judged()
    assert "ran out of retries because its sq_psn" in known["text"]
    assert [place["qpn"] for place in unknown["where"]] == [None]
