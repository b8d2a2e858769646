"""Finding packets in frames, pairing their ends, and what each packet's fields say.

SPDX-License-Identifier: GPL-2.0-or-later
"""

import random
import struct
from dataclasses import replace

import pytest
from scapy.contrib.roce import BTH, cnp
from scapy.layers.inet import ICMP, IP, UDP
from scapy.layers.l2 import GRE, Dot1Q, Ether
from scapy.layers.vxlan import VXLAN
from wire_results import analysis, findings, flagged, kinds, verdict

from harness import fields, frames, sample, tshark
from labs.fabric.mads import ETHERNET
from labs.wire import packets as p
from labs.wire.packets import Connection, write
from records import Frame, read_pcap, write_pcap

ONE = Connection()
# The second of three requests is lost after the tap, across the wrap.
RECOVERY = p.timed(
    [
        *(ONE.request(psn) for psn in (p.PSNS - 1, 0, 1)),
        ONE.ack(0, p.SEQUENCE_ERROR),
        *(ONE.request(psn) for psn in (0, 1)),
        ONE.ack(1),
    ]
)
RECOVERY_FLAGS = [set()] * 3 + [{"nak"}, {"retransmission", "retry"}, {"retransmission"}, set()]


def streams(capture, *options):
    return [row["rdma.stream"] for row in fields(capture, "rdma.stream", options=options)]


@pytest.mark.parametrize("carrier", p.CARRIERS)
def test_every_carrier(carrier, tmp_path):
    capture = write(tmp_path / "a.pcap", RECOVERY, carrier)
    rows = analysis(capture, "psn", "acks_frame", "good_icrc", "new_bytes", "rdma.stream")

    assert [row["flags"] for row in rows] == RECOVERY_FLAGS
    assert [row["psn"] for row in rows] == ["0", "1", "2", "", "1", "2", ""]
    assert [row["new_bytes"] for row in rows] == ["64"] * 3 + [""] * 4
    assert [row["acks_frame"] for row in rows if row["acks_frame"]] == ["2", "6"]
    assert all(row["good_icrc"] and row["rdma.stream"] == "0" for row in rows)
    values = findings(capture)[0]["values"]
    assert (values["from"], values["to"]) == (p.address(1, carrier), p.address(2, carrier))


def test_tags_tunnels_and_ports_hide_nothing(tmp_path):
    outer = Ether(src="02:00:00:00:01:01", dst="02:00:00:00:01:02")
    carried = outer / IP(src="192.0.2.1", dst="192.0.2.2")
    erspan = bytes.fromhex("1000000100000000")
    wrappings = [
        lambda data: bytes(outer / Dot1Q(vlan=5) / Dot1Q(type=0x0800) / data[14:]),
        lambda data: bytes(carried / UDP(sport=50000, dport=4789) / VXLAN(flags=8) / data),
        lambda data: bytes(carried / GRE(proto=0x88BE, seqnum_present=1) / (erspan + data)),
        lambda data: data,
    ]
    # Wireshark takes the last source port for TFTP.
    ports = [0xC000, 0xC000, 0xC000, 69]
    wrapped = [
        Frame(
            wrap(replace(packet, qpn=packet.qpn + 256 * number, port=ports[number]).pack()),
            number + packet.time,
        )
        for number, wrap in enumerate(wrappings)
        for packet in RECOVERY
    ]
    rows = analysis(write_pcap(tmp_path / "a.pcap", wrapped, ETHERNET))
    assert [row["flags"] for row in rows] == RECOVERY_FLAGS * len(wrappings)


def test_a_packet_that_icmp_quotes_is_not_sent_again(tmp_path):
    data = ONE.request(5).pack()
    error = bytes(
        Ether(data[:14]) / IP(src="192.0.2.9", dst="198.18.0.1") / ICMP(type=3) / data[14:]
    )
    assert frames(write_pcap(tmp_path / "a.pcap", [data, error], ETHERNET), "rdma") == [1]


def test_tcp_carried_over_rc_is_followed(tmp_path):
    segment = b"\x08\0\0\0" + bytes(
        IP(src="192.0.2.1", dst="192.0.2.2", proto=6)
        / bytes.fromhex("1234123500000000000000005002000000000000")
    )
    for carrier in ("ib", "ipv4"):
        capture = write(tmp_path / "a.pcap", ONE.exchanges([7], body=segment), carrier)
        assert frames(capture, "tcp && rdma.stream == 0") == [1]


def test_headers_alone_give_the_same(tmp_path):
    whole = sample("wire-loss")
    cut = [Frame(one.data[:70], one.time, len(one.data)) for one in read_pcap(whole)[1]]
    capture = write_pcap(tmp_path / "a.pcap", cut, ETHERNET)
    names = ("acks_frame", "ack_rtt", "bytes", "in_flight")

    assert analysis(capture, *names) == analysis(whole, *names)
    assert findings(capture) == findings(whole)
    assert "[RC WRITE First]" in tshark(capture, "-c1")


def test_an_acknowledgement_without_its_aeth_is_not_called_good(tmp_path):
    cut = [Frame(one.data[:54], one.time, len(one.data)) for one in p.frames_of(RECOVERY[:4])]
    assert kinds(findings(write_pcap(tmp_path / "a.pcap", cut, ETHERNET))) == [
        "warning records_lost"
    ]


def test_the_icrc_is_scapy_s_and_is_checked_only_when_asked(tmp_path):
    headers = (
        Ether(src="02:00:00:00:00:01", dst="02:00:00:00:00:02")
        / IP(src="192.0.2.1", dst="192.0.2.2", tos=0x6A)
        / UDP(sport=50000, dport=4791)
    )
    good = [bytes(headers / BTH(opcode=p.SEND, dqpn=9) / bytes(range(64))), bytes(headers / cnp(9))]
    routed = good[0][:15] + b"\x6b" + good[0][16:22] + b"\x3f" + good[0][23:]
    flipped = good[0][:-9] + b"\xff" + good[0][-8:]
    capture = write_pcap(tmp_path / "a.pcap", [*good, routed, flipped], ETHERNET)
    rows = analysis(capture, "good_icrc", "rdma.becn")

    assert [bool(row["good_icrc"]) for row in rows] == [True, True, True, False]
    assert (flagged(rows, "bad_icrc"), flagged(rows, "cnp"), rows[1]["rdma.becn"]) == (
        [4],
        [2],
        "1",
    )
    assert frames(capture, "rdma.analysis.bad_icrc || rdma.analysis.good_icrc") == []


def test_round_trips_and_packets_in_flight(tmp_path):
    packets = [*ONE.exchanges([0]), ONE.request(1), ONE.request(2), ONE.ack(2), ONE.request(3)]
    packets += [ONE.request(3, time=p.SECOND), ONE.ack(3)]
    rows = analysis(write(tmp_path / "a.pcap", packets), "ack_rtt", "in_flight", "rto")

    assert [row["in_flight"] for row in rows] == ["", "", "1", "2", "", "1", "1", ""]
    # The last ACK could answer either transmission.
    assert [row["ack_rtt"] for row in rows] == [
        "",
        "0.000010000",
        "",
        "",
        "0.000010000",
        "",
        "",
        "",
    ]
    assert (rows[6]["rto"], flagged(rows, "timeout")) == ("0.999940000", [7])


@pytest.mark.parametrize("mtu", [256, 1024, 4096])
def test_a_read_takes_a_psn_for_each_response(mtu, tmp_path):
    packets = [ONE.request(10, p.READ, p.reth(3 * mtu)), ONE.request(13)]
    packets += [
        ONE.response(10, p.READ_FIRST, p.aeth() + bytes(mtu)),
        ONE.response(11, p.READ_MIDDLE, bytes(mtu)),
        ONE.response(12, p.READ_LAST, p.aeth() + bytes(mtu)),
        ONE.ack(13),
    ]
    rows = analysis(write(tmp_path / "a.pcap", packets), "acks_frame")
    assert [row["acks_frame"] for row in rows] == ["", "", "1", "1", "1", "2"]
    assert not any(row["flags"] for row in rows)


def test_a_reused_qp_number_starts_a_stream(tmp_path):
    other_peer = replace(ONE, requester_qpn=0x12)
    packets = [*ONE.exchanges(range(3)), *other_peer.exchanges([9_000_000])]
    packets += ONE.exchanges([4_000_000, 4_000_001])
    packets += [ONE.request(4_000_000, time=60 * p.SECOND), ONE.ack(4_000_000)]
    packets += [*ONE.handshake(), *ONE.exchanges([4_000_000])]
    capture = write(tmp_path / "a.pcap", packets)

    assert "".join(streams(capture)) == "000000" + "11" + "2222" + "33" + "44444"
    assert findings(capture) == []


def test_two_halves_become_one_stream(tmp_path):
    back = Connection(2, 1, 0x22, 0x11)
    capture = write(
        tmp_path / "a.pcap", [ONE.request(5), back.request(900), ONE.ack(5), back.ack(900)]
    )
    assert (streams(capture), streams(capture, "-2")) == (list("0100"), list("0000"))


@pytest.mark.parametrize("ports", [False, True], ids=["by progress", "by port"])
def test_qps_that_all_start_at_psn_0_are_paired_rightly(ports, tmp_path):
    ways = [Connection(1, 2, 0x100 + number, 0x200 + number) for number in range(4)]

    def port(way):
        return 0xC000 + way.requester_qpn * ports

    packets = [way.request(0, port=port(way)) for way in ways]
    packets += [way.ack(0, port=port(way)) for way in reversed(ways)]
    for way in ways:
        packets += [way.request(1, port=port(way)), way.ack(1, port=port(way))]
    capture = write(tmp_path / "a.pcap", packets)

    assert "".join(streams(capture, "-2")) == "0123" + "3210" + "00112233"
    assert findings(capture) == []


def test_what_stock_wireshark_leaves_unnamed():
    capture = sample("built-congestion")
    names = (
        "rdma.xrc_srq",
        "rdma.remote.key",
        "rdma.remote.length",
        "rdma.flush.placement.persistent",
    )
    rows = fields(capture, *names, where="rdma.opcode in {0xbc, 0x1d}")
    assert [list(row.values()) for row in rows] == [
        ["", "0x00001234", "8", ""],
        ["0x00000033", "0x00001234", "256", "1"],
    ]
    for name in ("XRC WRITE Only", "XRC Acknowledge", "RC ATOMIC WRITE", "RC FLUSH", "CNP", "CE"):
        assert f"[{name}]" in tshark(capture)


def test_ud_and_dc_are_counted_and_not_judged(tmp_path):
    deth = struct.pack(">II", 0x1111, 0x48)
    # Stock Wireshark takes some DC packets for MADs.
    packets = [
        ONE.request(psn, opcode, deth + bytes(256))
        for psn in (5, 5, 1)
        for opcode in (p.DATAGRAM, 0x44)
    ]
    capture = write(tmp_path / "a.pcap", packets)
    judged = verdict(capture)

    assert (judged["findings"], frames(capture, "ibmad || rdma.stream")) == ([], [])
    assert "wire" not in judged["judged"]


def test_past_the_limit_frames_are_marked_and_still_decode(tmp_path):
    packets = [replace(ONE, responder_qpn=qpn).request(0) for qpn in (2, 3, 4, 5, 2)]
    capture = write(tmp_path / "a.pcap", packets)
    limit = ("-o", "rdma.max_streams:3")
    rows = analysis(capture, "rdma.opcode", options=limit)

    assert flagged(rows, "over_limit") == [4] and all(row["rdma.opcode"] for row in rows)
    assert findings(capture, *limit)[0]["values"] == {"over_limit": 1, "max_streams": 3}


@pytest.mark.parametrize("qpns, psns", [(3, 40), (3, 5000), (3, p.PSNS), (p.PSNS, p.PSNS)])
def test_random_headers_are_survived(qpns, psns, tmp_path):
    seeded = random.Random(qpns + psns)
    packets = [
        p.Packet(
            *seeded.sample((1, 2), 2),
            seeded.choice([seeded.randrange(0x20), seeded.randrange(256)]),
            2 + seeded.randrange(qpns - 2),
            seeded.randrange(psns),
            seeded.randbytes(seeded.choice((0, 4, 16, 32))),
            ip_id=seeded.randrange(50),
            damaged=seeded.random() < 0.05,
        )
        for _ in range(4000)
    ]
    capture = write(tmp_path / "a.pcap", [*packets, *Connection(7, 8).exchanges([1])])
    assert frames(capture, "ip.src == 198.18.0.8 && rdma.analysis.acks_frame == 4001") == [4002]
    assert "wire" in verdict(capture)["judged"]
