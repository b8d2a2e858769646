"""CM's MADs and handshakes.

SPDX-License-Identifier: GPL-2.0-or-later
"""

import random
from dataclasses import replace

import pytest
from wire_results import findings, kinds, merge

from harness import fields, frames, sample, tshark
from labs.fabric import mads
from labs.wire import packets as p
from labs.wire.packets import DREP, DREQ, MRA, REJ, REP, REQ, RTU, SECOND, Connection
from records import write_pcap

ONE = Connection()

# Our fields, and the stock dissector's for the same bits. It misplaces the packet rate.
STOCK_NAMES = {
    REQ: "local_comm_id=req service_id=req.serviceid local_ca_guid=req.localcaguid "
    "qkey=req.localqkey local_qpn=req.localqpn responder_resources=req.responderres "
    "initiator_depth=req.initdepth remote_cm_response_timeout=req.remoteresptout "
    "transport=req.transpsvctype flow_control=req.e2eflowctrl starting_psn=req.startpsn "
    "local_cm_response_timeout=req.localresptout retry_count=req.retrcount pkey=req.pkey "
    "mtu=req.pppmtu rnr_retry_count=req.rnrretrcount max_cm_retries=req.maxcmretr srq=req.srq "
    "extended_transport=req.ext_transport primary.local_lid=req.prim_locallid "
    "primary.remote_lid=req.prim_remotelid "
    "primary.traffic_class=req.prim_tfcclass primary.hop_limit=req.prim_hoplim "
    "primary.sl=req.prim_sl primary.local_ack_timeout=req.prim_localacktout "
    "alternate.local_lid=req.alt_locallid alternate.hop_limit=req.alt_hoplim",
    REP: "local_comm_id=rep remote_comm_id=rep.remotecommid qkey=rep.localqkey "
    "local_qpn=rep.localqpn starting_psn=rep.startpsn responder_resources=rep.respres "
    "initiator_depth=rep.initdepth target_ack_delay=rep.tgtackdelay "
    "failover_accepted=rep.failoveracc rnr_retry_count=rep.rnrretrcount srq=rep.srq "
    "local_ca_guid=rep.localcaguid",
    REJ: "remote_comm_id=rej.remotecommid reason=rej.reason",
}


@pytest.fixture
def judge(tmp_path):
    return lambda packets: findings(p.write(tmp_path / "a.pcap", packets))


def again(packet, count):
    return [replace(packet, time=attempt * SECOND) for attempt in range(count + 1)]


@pytest.mark.parametrize("message", STOCK_NAMES)
def test_random_messages_read_as_stock_wireshark_reads_them(message, tmp_path):
    seeded, packet = random.Random(message), ONE.cm(message)
    packets = [replace(packet, body=packet.body[:32] + seeded.randbytes(232)) for _ in range(8)]
    pairs = [pair.split("=") for pair in STOCK_NAMES[message].split()]
    pairs = [(f"ibmad.cm.{ours}", f"infiniband.cm.{stock}") for ours, stock in pairs]
    rows = fields(
        p.write(tmp_path / "a.pcap", packets, "ib"), *(name for pair in pairs for name in pair)
    )

    assert [
        ours for row in rows for ours, stock in pairs if int(row[ours], 0) != int(row[stock], 0)
    ] == []


def test_a_real_handshake():
    capture = sample("wire-rping")
    names = ("ibmad.attribute", "ibmad.cm.response_to", "ibmad.cm.server", "ibmad.cm.ip.source")
    rows = [list(row.values()) for row in fields(capture, *names, where="ibmad")]
    (disconnect,) = frames(capture, 'ibmad.attribute == "DREQ"')
    server = "198.51.100.2:7471"

    assert rows == [
        ["REQ", "", server, "198.51.100.1"],
        ["REP", "1", server, ""],
        ["RTU", "2", server, ""],
        ["DREQ", "", server, ""],
        ["DREP", str(disconnect), server, ""],
    ]
    assert frames(capture, "ibmad.cm.connect_time == frame.time_relative") == [3]
    assert frames(capture, "!(rdma.stream == 0)") == []


def test_a_request_whose_addresses_stock_wireshark_rewrites(tmp_path):
    """An adapter's REQ on RoCE has the permissive LID, which becomes the frame's address."""
    packet = ONE.cm(REQ)
    packet = replace(packet, body=packet.body[:84] + b"\xff" * 4 + packet.body[88:], ip_id=0x5FF8)
    capture = p.write(tmp_path / "a.pcap", [packet])
    assert "ConnectRequest to 198.18.0.2:7471, QP 0x11" in tshark(capture)


def test_a_rejection_has_its_reason_in_words(judge):
    clients = [Connection(host, 9, host) for host in (1, 2, 3)]
    (found,) = judge(one for way in clients for one in (way.cm(REQ), way.cm(REJ, False, reason=8)))
    assert (found["kind"], found["count"], found["values"]["reason"]) == ("rejected", 3, 8)
    assert "nothing listens" in found["text"]

    (nvme,) = judge([ONE.cm(REQ, service=4420), ONE.cm(REJ, False, reason=28, nvme_status=4)])
    assert "invalid host SQ size" in nvme["text"]
    (unknown,) = judge([ONE.cm(REQ), ONE.cm(REJ, False, reason=999)])
    assert "reason 999: unknown" in unknown["text"]


def test_a_rejection_that_the_client_gets_past_is_a_note(judge):
    second_try, opposite = replace(ONE, requester_qpn=0x12), Connection(2, 1, 0x33, 0x44)
    early = [ONE.cm(REQ), ONE.cm(REJ, False, reason=8), *second_try.handshake()]
    crossed = [*opposite.handshake(), ONE.cm(REQ), ONE.cm(REJ, False, reason=28)]

    assert kinds(judge(early)) == kinds(judge(crossed)) == ["note rejected"]
    assert judge([ONE.cm(REQ), ONE.cm(REJ, False, reason=24)]) == [], "a redirect"


def test_a_message_that_nobody_answers(judge, tmp_path):
    (found,) = judge([*again(ONE.cm(REQ), 3), ONE.cm(REJ, reason=4)])
    assert (found["kind"], found["values"]["retries"], found["values"]["waited"]) == (
        "no_answer",
        3,
        3,
    )
    assert frames(tmp_path / "a.pcap", "ibmad.cm.retry && ibmad.cm.retry_of == 1") == [2, 3, 4]
    assert (
        "reply got no answer"
        in judge([ONE.cm(REQ, time=0), *again(ONE.cm(REP, False), 2)])[0]["text"]
    )


@pytest.mark.parametrize(
    "packets",
    [
        [ONE.cm(REQ)],
        [ONE.cm(REQ), ONE.cm(REQ)],
        [*again(ONE.cm(REQ), 1), ONE.cm(MRA, False)],
        [*again(ONE.cm(REQ), 1), ONE.cm(RTU)],
        [*ONE.handshake(), *again(ONE.cm(DREQ, False), 3), ONE.cm(DREP)],
    ],
    ids=["just sent", "a copy", "asked to wait", "one direction", "a slow parting"],
)
def test_what_only_looks_unanswered(judge, packets):
    assert judge(packets) == []


def test_a_second_tap_with_another_clock_shows_no_retry(tmp_path):
    taps = [
        p.write(tmp_path / f"{n}.pcap", ONE.handshake(), offset=n * 60 * SECOND) for n in (0, 1)
    ]
    assert frames(merge(tmp_path / "a.pcapng", *taps), "rdma.stream == 0 && !ibmad.cm.retry") == [
        1,
        2,
        3,
        4,
        5,
        6,
    ]


def test_look_ups(judge):
    assert judge([ONE.cm(p.SIDR_REQ), ONE.cm(p.SIDR_REP, False)]) == []
    (found,) = judge([ONE.cm(p.SIDR_REQ), ONE.cm(p.SIDR_REP, False, reason=1)])
    assert (found["kind"], found["values"]["peer"]) == ("rejected", "198.18.0.2:7471")
    assert kinds(judge(again(ONE.cm(p.SIDR_REQ), 2))) == ["error no_answer"]


def test_recorded_mads_are_judged_too(tmp_path):
    exchange = [ONE.cm(REQ), ONE.cm(REJ, False, reason=8)]
    records = [mads.as_record(mads.Mad(one.body[8:], 0, 0, n)) for n, one in enumerate(exchange)]
    (found,) = findings(write_pcap(tmp_path / "a.pcap", records))
    assert (found["kind"], found["values"]["from"]) == ("rejected", "198.18.0.1")


def test_a_rejection_on_the_wire_and_in_the_program_is_one_finding(tmp_path):
    """The sample has two rejections at 192.0.2.1, for reasons 8 and 28."""
    request = ONE.cm(REQ)
    body = request.body.replace(bytes([198, 18, 0, 2]), bytes([192, 0, 2, 1]))
    wire = p.write(tmp_path / "a.pcap", [replace(request, body=body), ONE.cm(REJ, False, reason=8)])
    found = findings(merge(tmp_path / "a.pcapng", wire, sample("rxe-mistakes")))
    rejections = {one["values"]["reason"]: one for one in found if one["kind"] == "rejected"}

    assert [one["kind"] for one in found].count("rejected") == 2
    assert "by the server" in rejections[8]["text"]
    assert any(place.get("pid") for place in rejections[8]["where"])
