"""Each finding about packets, and a look-alike that must not raise it.

SPDX-License-Identifier: GPL-2.0-or-later
"""

from dataclasses import replace

import pytest
from wire_results import analysis, findings, flagged, kinds, merge

from harness import sample
from labs.fabric.mads import ETHERNET
from labs.wire import packets as p
from labs.wire.packets import MICROSECOND, MILLISECOND, SECOND, Connection
from records import Frame, write_pcap

ONE = Connection()
A, B = p.address(1), p.address(2)
FULL = bytes(1024)


@pytest.fixture
def judge(tmp_path):
    return lambda packets, carrier="ipv4": findings(p.write(tmp_path / "a.pcap", packets, carrier))


def lose_one(way, **rest):
    first, again = ([way.request(psn, **rest) for psn in psns] for psns in ((0, 1, 2), (1, 2)))
    return [*first, way.ack(1, p.SEQUENCE_ERROR), *again, way.ack(2)]


def retries(packets, count, start=0):
    """The packets again and again, a second apart."""
    return [
        replace(packet, time=(start + attempt) * SECOND + index)
        for attempt in range(1, count + 1)
        for index, packet in enumerate(packets)
    ]


@pytest.mark.parametrize(
    "name, expected",
    [
        ("wire-rping", []),
        ("wire-loss", ["warning packet_loss"]),
        ("wire-rnr", ["warning receiver_not_ready"]),
        ("wire-rejected", ["error rejected"]),
        ("built-congestion", ["warning congestion", "warning pause_storm"]),
    ],
)
def test_the_samples(name, expected):
    assert sorted(kinds(findings(sample(name)))) == expected


def test_a_timeout_s_cost(judge):
    (found,) = judge(
        [
            *ONE.exchanges([0]),
            ONE.request(1, time=SECOND),
            *retries([ONE.request(1)], 1, 2),
            ONE.ack(1),
        ]
    )
    assert (found["kind"], found["values"]["timeouts"], found["values"]["time_lost"]) == (
        "packet_loss",
        1,
        2,
    )
    assert "from" not in found["values"], "either the request or its answer was lost"


def test_a_lost_answer_is_loss_on_the_way_back(judge):
    read = ONE.request(0, p.READ, p.reth(3072))
    first, last = (
        ONE.response(psn, code, p.aeth() + FULL)
        for psn, code in ((0, p.READ_FIRST), (2, p.READ_LAST))
    )
    rest = [ONE.request(1, p.READ, p.reth(2048)), replace(first, psn=1), last]

    (found,) = judge([read, first, last, *rest])
    assert (found["kind"], found["values"]["from"], found["values"]["to"]) == ("packet_loss", B, A)
    assert kinds(judge([read, first, last, *ONE.exchanges([3])])) == ["note capture_gaps"]


@pytest.mark.parametrize(
    "pairs, shared",
    [
        ([(1, 9), (2, 9), (3, 9)], {"to": p.address(9), "peers": 3}),
        ([(9, 1), (9, 2), (9, 3)], {"from": p.address(9), "peers": 3}),
        ([(9, 1), (2, 9), (9, 3)], {"host": p.address(9), "peers": 3}),
        ([(1, 2), (3, 4), (5, 6)], {"hosts": 6}),
    ],
)
def test_many_connections_are_one_finding_that_names_what_they_share(judge, pairs, shared):
    lossy = [one for pair in pairs for one in lose_one(Connection(*pair), traffic_class=26 << 2)]
    (found,) = judge([*lossy, *Connection(7, 8).exchanges(range(3))])
    assert (shared | {"connections": 3, "traffic_class": 26}).items() <= found["values"].items()
    assert len(found["where"]) >= 4


def test_corruption_needs_a_retransmission_and_right_icrcs_beside_it(judge):
    packets = lose_one(ONE)
    damaged = [packets[0], replace(packets[1], damaged=True), *packets[2:]]
    accepted = [*ONE.exchanges([0]), *ONE.exchanges([1], damaged=True), *ONE.exchanges([2])]

    assert kinds(judge(damaged)) == ["warning corruption"]
    assert kinds(judge(accepted)) == ["note capture_gaps"]
    all_wrong = [replace(packet, damaged=True) for packet in packets]
    assert kinds(judge(all_wrong)) == ["warning packet_loss", "note capture_gaps"]


def test_order_that_nobody_minded_is_a_note(judge):
    assert kinds(judge([*map(ONE.request, (0, 2, 1, 3)), ONE.ack(3)])) == ["note reordering"]
    # A sniffer with a queue for each direction may put an ACK before its request.
    assert judge([*ONE.exchanges([0]), ONE.ack(1), ONE.request(1)]) == []


def test_the_very_first_packet_may_be_overtaken(tmp_path):
    packets = [
        ONE.request(1),
        ONE.request(0),
        ONE.ack(0, p.SEQUENCE_ERROR),
        ONE.request(0, time=SECOND),
    ]
    capture = p.write(tmp_path / "a.pcap", [*packets, *ONE.exchanges([1])])
    assert kinds(findings(capture)) == ["warning reordering"]
    assert flagged(analysis(capture), "duplicate_request") == [4]


def test_gaps_in_uc_are_not_blamed_on_the_sniffer_alone(judge):
    (found,) = judge([ONE.request(psn, p.UC | p.SEND) for psn in (0, 1, 5)])
    assert (found["severity"], found["values"]) == ("note", {"unseen_uc": 3})


def test_an_rnr_wait_is_not_loss_and_is_an_error_only_once_given_up(judge, tmp_path):
    attempt = [ONE.request(0), ONE.request(1), ONE.ack(0, p.RNR), ONE.ack(0, p.SEQUENCE_ERROR)]
    later = Connection(1, 3).exchanges([0], time=60 * SECOND)

    (found,) = judge([*retries(attempt, 2), *retries(attempt[:2], 1, 2), ONE.ack(1)])
    assert kinds([found]) == ["warning receiver_not_ready"]
    assert (found["values"]["rnr_naks"], found["values"]["rnr_wait"]) == (2, 0.65536)
    assert found["values"]["time_lost"] == pytest.approx(2)
    assert kinds(judge(retries(attempt, 2))) == ["warning receiver_not_ready"]
    assert kinds(judge([*retries(attempt, 2), *later])) == ["error receiver_not_ready"]


def test_every_rnr_timer(tmp_path):
    """The waits in microseconds are those of the kernel's enum ib_rnr_timeout."""
    waits = "655360 10 20 30 40 60 80 120 160 240 320 480 640 960 1280 1920 2560 3840 5120 7680 "
    waits += "10240 15360 20480 30720 40960 61440 81920 122880 163840 245760 327680 491520"
    capture = p.write(tmp_path / "a.pcap", [ONE.ack(0, p.RNR | code) for code in range(32)])
    shown = [round(float(row["rnr_wait"]) * 1e6) for row in analysis(capture, "rnr_wait")]
    assert shown == list(map(int, waits.split()))


def test_refusals_are_grouped_by_their_cause(judge):
    def refused(client, key, syndrome=p.ACCESS_ERROR):
        way = Connection(client, 9)
        return [way.request(0, p.WRITE, p.reth(8, key) + bytes(8)), way.ack(0, syndrome)]

    found = judge(
        [
            *refused(1, 0x77),
            *refused(2, 0x77),
            *refused(3, 0x88),
            *refused(4, 0x77, 0x61),
            *refused(5, 0, 0x6F),
        ]
    )
    assert sorted((one["kind"], one["values"]["rkey"], one["count"]) for one in found) == [
        ("remote_access", 0x77, 2),
        ("remote_access", 0x88, 1),
        ("remote_error", 0, 1),
        ("remote_error", 0x77, 1),
    ]
    assert any("unknown code 0x6f" in one["text"] for one in found)


def test_no_answer_says_since_when(judge):
    (never,) = judge(retries([ONE.request(0)], 4))
    (since,) = judge([*ONE.exchanges([0]), *retries([ONE.request(1)], 4)])
    (unheard,) = judge(retries(ONE.exchanges([0]), 5))

    assert kinds([never, since, unheard]) == ["error no_answer"] * 3
    assert (never["values"]["retries"], "last_answer" in never["values"]) == (3, False)
    assert since["values"]["last_answer"] == 2
    assert "lost on the way back" in unheard["text"]


def test_a_capture_that_ends_during_a_retry_or_holds_one_direction_is_no_error(judge):
    assert kinds(judge([*ONE.exchanges([0]), *retries([ONE.request(1)], 2)])) == [
        "warning packet_loss"
    ]
    assert kinds(judge(map(ONE.request, range(50)))) == ["note capture_gaps"]
    assert kinds(judge(map(ONE.ack, range(50)))) == ["note capture_gaps"]
    moved_on = judge([*retries([ONE.request(0)], 4), ONE.request(1)])
    assert kinds(moved_on) == ["warning packet_loss", "note capture_gaps"]


def test_one_dead_host_is_one_finding_and_two_are_two(judge):
    def silent(*pairs):
        found = judge(retries([Connection(*pair).request(0) for pair in pairs], 4))
        return [one["count"] for one in found]

    assert silent((1, 9), (2, 9), (3, 9)) == [3]
    assert silent((1, 9), (2, 9), (3, 8)) == [2, 1]


def test_a_black_hole_needs_a_packet_larger_than_any_that_got_through(judge):
    def message(psn):
        return [ONE.request(psn, p.FIRST, FULL), ONE.request(psn + 1, p.LAST)]

    stuck = [*message(2), ONE.ack(2, p.SEQUENCE_ERROR), *message(2), *retries(message(2), 3)]
    assert kinds(judge([*ONE.exchanges([0, 1]), *stuck])) == ["error mtu_black_hole"]
    assert kinds(judge([*message(0), ONE.ack(1), *stuck])) == ["error no_answer"]


@pytest.mark.parametrize(
    "marks, with_cnps, carrier, expected",
    [
        (0, False, "ipv4", []),
        (1, True, "ipv4", ["note congestion"]),
        (20, True, "ipv6", ["warning congestion"]),
        (20, False, "ipv4", ["warning congestion"]),
        (20, False, "ib", ["warning congestion"]),
    ],
)
def test_congestion(judge, marks, with_cnps, carrier, expected):
    mark = {"notification": p.FECN} if carrier == "ib" else {"traffic_class": p.CE}
    packets = [
        *ONE.exchanges(range(marks), **mark),
        *ONE.exchanges(range(marks, 200), traffic_class=2),
    ]
    packets += [ONE.response(0, p.CNP, bytes(16))] * (marks * with_cnps)
    found = judge(packets, carrier)

    assert kinds(found) == expected
    for values in (one["values"] for one in found):
        assert (values["ce"], values["percent"], values.get("cnp", 0)) == (
            marks,
            marks / 2,
            marks * with_cnps,
        )
        assert values.get("sends_no_cnp") == (B if not with_cnps and carrier != "ib" else None)


def test_the_share_of_time_that_each_priority_is_paused(tmp_path):
    """At 100 Gb/s, 10,000 quanta are 51.2 µs."""
    pauses = []
    for time in range(0, MILLISECOND, 100 * MICROSECOND):
        pauses += [Frame(p.pause(7, {3: 10000, 4: 65535}), time), Frame(p.pause(8, {3: 100}), time)]
        pauses += [Frame(p.pause(7, {4: 0}), time + 20 * MICROSECOND)]
    capture = write_pcap(
        tmp_path / "a.pcap", [*pauses, Frame(p.pause(8, {3: 0}), MILLISECOND)], ETHERNET
    )

    (found,) = findings(capture)
    assert (found["kind"], found["where"][0]["address"]) == ("pause_storm", "02:00:00:00:00:07")
    assert (found["values"]["percent_3"], found["values"]["percent_4"]) == (51.2, 20)
    slower = findings(capture, "-o", "rdma.link_speed:25")
    assert (kinds(slower), slower[0]["values"]["percent_3"]) == (
        ["warning pause_storm", "note pause_storm"],
        100,
    )


def test_a_tap_with_an_interface_for_each_direction(tmp_path):
    packets = p.timed(lose_one(ONE))
    halves = [
        p.write(tmp_path / f"{host}.pcap", [one for one in packets if one.source == host])
        for host in (1, 2)
    ]
    whole = p.write(tmp_path / "whole.pcap", packets)
    assert findings(merge(tmp_path / "a.pcapng", *halves)) == findings(whole)


def test_an_adapter_whose_ip_id_follows_the_psn_is_not_taken_for_a_mirror(judge):
    def numbered(packets):
        return [replace(packet, ip_id=100 + packet.psn) for packet in packets]

    (found,) = judge(numbered(lose_one(ONE)))
    assert (found["kind"], found["values"]["resent"]) == ("packet_loss", 2)
    silence = [*ONE.exchanges(range(3)), *retries([ONE.request(3), ONE.request(4)], 4)]
    assert kinds(judge(numbered(silence))) == ["error no_answer"]


def test_two_taps_show_where_the_requests_stop(tmp_path):
    start = ONE.exchanges([0])
    near = p.write(tmp_path / "near.pcap", [*start, *retries([ONE.request(1)], 4)])
    (found,) = findings(merge(tmp_path / "a.pcapng", p.write(tmp_path / "far.pcap", start), near))
    assert (found["kind"], found["values"]["tap"], found["values"]["other_tap"]) == (
        "no_answer",
        1,
        0,
    )
