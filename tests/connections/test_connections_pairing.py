"""Which QPs are taken for a pair, and which of their attributes are found not to fit.

SPDX-License-Identifier: GPL-2.0-or-later
"""

import random
import socket
import struct

import pytest
from jobs import LOCAL_WRITE, MS, RETRIES, SECOND, Job, link

import call_script as verbs
from calls import SIW
from harness import fields, json_report, report, sample
from records import Kind

CONNECT, ACCEPT = 6, 8


@pytest.fixture
def job(tmp_path):
    return Job(tmp_path)


def pairs(capture):
    connections = json_report(capture, "rdma,json")["connections"]
    return [{(end["host"], end["qpn"]) for end in c["ends"]} for c in connections]


def swapped(number):
    return int.from_bytes(number.to_bytes(4, "little"), "big")


@pytest.mark.parametrize("infiniband", [False, True])
def test_a_mesh_is_paired_whatever_the_clocks_say(job, infiniband):
    chance = random.Random(1)
    job.skews = {f"node{n}": chance.randrange(-100 * SECOND, 100 * SECOND) for n in range(12)}
    ranks = [job.rank(infiniband) for _ in range(12)]
    made = [link(*chance.sample(ranks, 2)) for _ in range(100)]
    for qp in (qp for both in made for qp in both):
        qp.destroy()

    expected = [{(qp.rank.host, qp.qpn) for qp in both} for both in made]
    assert sorted(map(sorted, pairs(job.save()))) == sorted(map(sorted, expected))
    assert job.judged() == []


@pytest.mark.parametrize("skew", [0, 5 * SECOND, -5 * SECOND])
def test_qps_that_reconnect_are_a_new_connection_each_time(job, skew):
    job.skews = {"node1": skew}
    a, b = job.rank().qp(psn=1), job.rank().qp(psn=2)
    for _ in range(3):
        a.connect(b)
        b.connect(a)
        for qp in (a, b):
            qp.move(verbs.RESET)
            qp.init()
            qp.psn += 10
    assert pairs(job.save()) == [{("node0", a.qpn), ("node1", b.qpn)}] * 3
    assert job.judged() == []


def test_an_end_that_was_not_recorded_is_no_fault(job):
    # The other pair's QPs have the same numbers and PSNs, and so look like the missing peer.
    job.pair()
    job.pair()
    job.records = [r for r in job.records if r.pid in (1000, 1002)]
    verdict = job.verdict()
    assert job.judged() == []
    assert [c["ends"][1]["host"] for c in verdict["connections"]] == [None, None]
    assert "connections" not in verdict["judged"]


def test_a_qp_that_is_connected_to_itself_is_no_fault(job):
    qp = job.rank().qp()
    qp.connect(qp)
    assert pairs(job.save()) == [{("node0", qp.qpn)}]
    assert job.judged() == []


def test_one_mistake_on_many_ranks_is_one_finding(job):
    for _ in range(20):
        a, b = job.rank().qp(), job.rank().qp(qpn=0x60)
        a.connect(b, dest_qpn=0xC4)
        b.connect(a)
    found = job.only("wrong_dest_qpn")
    assert (found["count"], len(found["where"])) == (20, 40)
    assert found["values"] == {"qpn": a.qpn, "dest_qp_num": 0xC4, "expected": 0x60}


def test_both_ends_may_have_swapped_the_bytes(job):
    a, b = job.rank().qp(qpn=0x1234), job.rank().qp(qpn=0x60)
    a.connect(b, dest_qpn=swapped(b.qpn))
    b.connect(a, dest_qpn=swapped(a.qpn))
    found = job.only("wrong_dest_qpn")
    assert found["count"] == 2
    assert "bytes swapped" in found["text"]


def test_psns_tell_the_peer_when_both_numbers_are_wrong(job):
    a, b = job.rank().qp(qpn=0x50, psn=111), job.rank().qp(qpn=0x60, psn=222)
    a.connect(b, dest_qpn=a.qpn)
    b.connect(a, dest_qpn=b.qpn)
    assert (
        "0x50 and the peer's QP is 0x60, so it names its own" in job.only("wrong_dest_qpn")["text"]
    )


def test_the_end_that_points_at_another_pair_is_the_one_blamed(job):
    innocent, _ = job.pair()
    a, b = job.rank().qp(), job.rank().qp()
    a.connect(innocent)
    b.connect(a)
    found = job.only("gid_mismatch")
    assert [place["rank"] for place in found["where"]] == [2, 3]
    assert found["values"]["expected"] == b.rank.address


def test_a_qp_that_names_one_that_is_taken(job):
    taken, _ = job.pair()
    job.rank().qp().connect(taken)
    assert job.only("wrong_dest_qpn")["values"]["peer_rank"] == 0


def test_a_number_that_was_given_up_may_be_a_stranger_s(job):
    old, _ = job.pair()
    old.destroy()
    job.wait(SECOND)
    job.rank().qp().connect(old)
    assert job.judged() == []


def test_a_wrong_lid(job):
    job.pair(infiniband=True, dlid=77)
    assert job.only("gid_mismatch")["values"].items() >= {"destination": 77, "expected": 2}.items()


def test_another_gid_of_the_peer_s_port_is_a_note_until_a_request_fails(job):
    gids = [("10.0.0.2", verbs.ROCE_V2, 16), ("10.0.9.9", verbs.ROCE_V2, 16)]
    a, _ = link(job.rank(), job.rank(gids=gids), dgid="10.0.9.9")
    job.only("gid_mismatch", "note")
    a.fail(RETRIES)
    job.only("gid_mismatch")


def test_psns_count_by_their_low_24_bits_and_not_at_all_on_uc(job):
    job.pair(sq_psn=0xAB000000)
    a, b = job.rank().qp(verbs.UC), job.rank().qp(verbs.UC)
    a.connect(b, sq_psn=5)
    b.connect(a)
    assert job.judged() == []
    job.pair(sq_psn=5)
    assert job.only("psn_mismatch")["values"].items() >= {"sq_psn": 5, "rq_psn": 0}.items()


def test_the_two_kinds_of_xrc_qp_fit_each_other_and_not_rc(job):
    for peer_type, kinds in ((verbs.XRC_RECV, []), (verbs.RC, ["type_mismatch"])):
        a, b = job.rank().qp(verbs.XRC_SEND), job.rank().qp(peer_type)
        a.connect(b)
        b.connect(a, to_rts=False)
        assert [found["kind"] for found in job.judged()] == kinds


def test_a_qp_without_remote_access_is_noted_only_if_its_memory_has_some(job):
    a, b = job.rank().qp(), job.rank().qp(access=0)
    a.connect(b)
    b.connect(a)
    b.rank.region(0x100, LOCAL_WRITE)
    assert job.judged() == []
    b.rank.region(0x200)
    job.only("qp_access", "note")


def test_a_peer_is_not_called_unready_when_its_records_were_lost(job):
    a, b = job.rank().qp(), job.rank().qp()
    a.connect(b)
    job.only("peer_not_ready", "note")
    b.rank.script().lose(2)
    assert [found["kind"] for found in job.judged()] == ["records_lost"]


def listed(rank, qpn, dest_qpn, state=verbs.RTS, **more):
    rank.tell(
        Kind.LIVE_QP, qpn=qpn, port=1, type=verbs.RC, state=state, dest_qp_num=dest_qpn, **more
    )


def test_a_snapshot_s_qps_are_paired_only_on_a_unique_mutual_match(job):
    ranks = [job.rank() for _ in range(4)]
    listed(ranks[0], 0x20, 0x21, sq_psn=5, rq_psn=6)
    listed(ranks[1], 0x21, 0x20, sq_psn=7, rq_psn=8)
    for rank in ranks:
        listed(rank, 0x30, 0x30)
    for own, peer in (ranks[2:], ranks[:1:-1]):
        ends = {"source": f"::ffff:{own.address}", "destination": f"::ffff:{peer.address}"}
        listed(own, 0x40, 0x40, **ends)

    whole = [ends for ends in pairs(job.save()) if all(host for host, _ in ends)]
    assert whole == [{("node0", 0x20), ("node1", 0x21)}, {("node2", 0x40), ("node3", 0x40)}]
    assert job.judged() == []
    listed(ranks[0], 0x20, 0x21, verbs.ERR)
    job.only("failed_completion", "warning")


def test_iwarp_qps_are_paired_by_their_sockets(job):
    def address(rank, port):
        return struct.pack("<H", 2) + struct.pack(">H4s120x", port, socket.inet_aton(rank.address))

    def attach(rank, command, own, peer):
        script = rank.script()
        script.defaults["driver"] = SIW
        handle = rank.handles = rank.handles + 1
        script.create_qp(handle)
        header = {"context": 100 + rank.number, "driver": 0}
        script.cm(
            19,
            struct.pack("<8xII", handle, 0),
            struct.pack("<12xHH", 16, 16) + own + peer,
            **header,
        )
        parameters = struct.pack("<I267xBI4x", handle + 100, 1, handle)
        script.cm(command, bytes(8 * (command == ACCEPT)) + parameters, **header)
        return rank.host, handle + 100

    client, server = job.rank(), job.rank()
    ports = [5000, 5001]
    near = {p: attach(client, CONNECT, address(client, p), address(server, 7)) for p in ports}
    far = {p: attach(server, ACCEPT, address(server, 7), address(client, p)) for p in ports[::-1]}
    assert pairs(job.save()) == [{near[port], far[port]} for port in ports]
    assert job.judged() == []


def test_a_later_pass_shows_a_miswired_pair_as_one_stream(job):
    job.pair(dest_qpn=0x999)
    job.wait(MS)
    job.pair()
    where = 'uverbs.verb == "create_qp" || uverbs.verb == "modify_qp"'
    rows = fields(job.save(), "uverbs.pid", "rdma.stream", where=where, options=("-2",))
    streams = {"1000": "0", "1001": "0", "1002": "2", "1003": "2"}
    assert [row["rdma.stream"] for row in rows] == [streams[row["uverbs.pid"]] for row in rows]
    assert [c["stream"] for c in job.verdict()["connections"]] == [0, 2]


def test_the_report_has_a_row_for_each_pair_that_passes_its_filter(job):
    job.pair()
    a, b = job.pair(mtu=5)
    a.fail(RETRIES)
    b.rank.exit(status=3)
    _, titles, row = report(job.save(), "rdma,connections,uverbs.pid == 1002").splitlines()
    cells = dict(
        zip(*([c.strip() for c in t.split("  ") if c] for t in (titles, row)), strict=True)
    )
    assert cells == {
        "Stream": "1",
        "Type": "RC",
        "Process A": "node2 rank 2",
        "Address A": "10.0.0.3",
        "QP A": hex(a.qpn),
        "Process B": "node3 rank 3",
        "Address B": "10.0.0.4",
        "QP B": hex(b.qpn),
        "MTU": "4096/1024",
        "Timeout": "14",
        "Retries": "7",
        "RNR retries": "7",
        "State": "ERR/RTS",
        "End": "RETRY_EXC_ERR/exited with status 3",
    }


def test_the_calls_of_rdma_cm_are_in_their_qp_s_stream():
    capture = sample("rxe-rping")
    verbs_of_a_connection = '{"rdma_resolve_route", "rdma_connect", "rdma_accept", "modify_qp"}'
    where = f"uverbs.verb in {verbs_of_a_connection}"
    rows = fields(capture, "rdma.stream", where=where, options=("-2",))
    assert len(rows) > 10
    assert {row["rdma.stream"] for row in rows} == {"0"}
    ((a, b),) = (c["ends"] for c in json_report(capture, "rdma,json")["connections"])
    assert (a["dest_qpn"], b["dest_qpn"]) == (b["qpn"], a["qpn"])
    assert a["end"] == b["end"] == "disconnected"
