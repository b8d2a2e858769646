"""Findings from counters, and their healthy look-alikes, on captures built by hand.

SPDX-License-Identifier: GPL-2.0-or-later
"""

import struct

import pytest

from harness import report, sample
from labs.fabric import mads, topology
from labs.fabric.readings import Reader, Verdict, at, places, record, timed_out

# LIDs. Each leaf has two hosts on ports 1 and 2, and the spines on 3 and 4.
NODE2, NODE3, NODE4, LEAF1, LEAF2, SPINE1 = 2, 3, 4, 5, 6, 7
SUM = 255
NODE2_LINK = [("leaf01", 2), ("node02 mlx5_0", 1)]
HOUR = 3600


@pytest.fixture
def reader():
    return Reader(topology.two_tiers(1, ["NDR"] * 4, leaves=2))


@pytest.fixture
def judge(reader, tmp_path):
    """The verdict on a recording of a sweep and then these MADs."""

    def verdict(*parts, options=()):
        return Verdict(record(tmp_path / "a.pcap", reader.sweep() + sum(parts, [])), *options)

    return verdict


def test_the_healthy_sample_is_clean_and_does_not_judge_partitions():
    seen = Verdict(sample("edited-healthy")).whole
    assert seen["findings"] == []
    assert {"counters", "managers"} <= set(seen["judged"])
    assert "partitions" in [gap["topic"] for gap in seen["not_judged"]]


def test_counters_are_judged_only_when_read(reader, judge):
    assert "counters" not in judge().whole["judged"]
    text = report(judge(reader.read(NODE2, 1)).capture, "rdma,verdict")
    assert "The counters of 15 ports were not read." in text
    assert "The counters of 1 port were read once" in text


@pytest.mark.parametrize(
    ("values", "kinds"),
    [
        ({"symbol": 999, "downed": 9, "discards": 9999}, []),
        ({"symbol": 1000}, ["warning errors_high"]),
        ({"recoveries": 10}, ["warning errors_high"]),
        ({"downed": 200, "discards": 60000}, ["note errors_high"]),
        ({"wait": 0xFFFFFFFF}, []),
        ({"symbol": 65535, "received": 5000}, ["warning saturated"]),
    ],
)
def test_one_reading(reader, judge, values, kinds):
    assert judge(reader.read(LEAF1, 2, **values)).kinds == kinds


def test_high_errors_name_the_link_once_and_do_not_claim_an_age(reader, judge):
    found = judge(
        reader.read(LEAF1, SUM, symbol=40000),
        reader.read(LEAF1, 2, symbol=40000, downed=4),
        reader.read(NODE2, 1, received=2000),
    ).only("warning errors_high")
    assert places(found) == NODE2_LINK
    assert "unknown age" in found["text"]
    assert found["values"] == {
        "SymbolErrorCounter": 40000, "LinkDownedCounter": 4, "peer_PortRcvErrors": 2000
    }  # fmt: skip


def test_a_high_count_that_stands_still_is_history(reader, judge):
    readings = [at(seconds, reader.read(LEAF1, 2, symbol=40000)) for seconds in (1, 61, HOUR)]
    assert judge(*readings[:2]).kinds == ["warning errors_high"]
    assert judge(*readings).kinds == ["note errors_high"]


@pytest.mark.parametrize(
    ("seconds", "values", "kinds"),
    [
        (1, {"symbol": 9}, ["note rising"]),
        (1, {"symbol": 10}, ["warning rising"]),
        (24 * HOUR, {"symbol": 200}, ["note rising"]),
        (24 * HOUR, {"symbol": 240}, ["warning rising"]),
        (24 * HOUR, {"downed": 1, "discards": 40}, ["note rising"]),
        (24 * HOUR, {"recoveries": 2}, ["warning rising"]),
        (1, {"discards": 100}, ["warning rising"]),
        (1, {"wait": 900_000}, []),
    ],
)
def test_a_stray_error_is_a_note(reader, judge, seconds, values, kinds):
    second = at(1 + seconds, reader.read(LEAF1, 2, **values))
    assert judge(at(1, reader.read(LEAF1, 2)), second).kinds == kinds


def test_preferences_move_the_thresholds(reader, judge):
    rise = at(1, reader.read(LEAF1, 2)) + at(2, reader.read(LEAF1, 2, symbol=3))
    assert judge(rise, options=("-oibmad.rising_bit_errors:3",)).kinds == ["warning rising"]
    once = reader.read(LEAF1, 2, symbol=5000)
    assert judge(once, options=("-oibmad.high_bit_errors:5001",)).kinds == []


def test_the_worst_that_still_rises_comes_first(reader, judge):
    counts = {1: (0, 20, 40), 2: (0, 50000, 50000), 3: (0, 600, 1200)}
    readings = [
        at(1 + 30 * n, *(reader.read(LEAF1, port, symbol=seen[n]) for port, seen in counts.items()))
        for n in range(3)
    ]
    findings = judge(*readings).findings
    assert [places(found)[0][1] for found in findings] == [3, 1, 2]
    assert [found["values"]["still_rising"] for found in findings] == [1, 1, 0]
    assert [found["values"]["per_hour"] for found in findings] == [72000, 2400, 3000000]


def test_errors_at_both_ends_of_a_cable_are_one_finding(reader, judge):
    found = judge(
        reader.read(LEAF1, 2) + reader.read(NODE2, 1),
        reader.read(LEAF1, 2, symbol=500) + reader.read(NODE2, 1, symbol=30),
    ).only("warning rising")
    assert places(found) == NODE2_LINK
    assert found["values"]["peer_SymbolErrorCounter"] == 30


def test_a_counter_that_falls_was_cleared(reader, judge):
    found = judge(reader.read(LEAF1, 2, symbol=5000), reader.read(LEAF1, 2, symbol=4000))
    assert "SymbolErrorCounter at least +4000" in found.only("warning rising")["text"]


@pytest.mark.parametrize("by", ["us", "another"])
def test_a_clear_of_the_whole_switch_hides_no_errors(reader, judge, by):
    """As ibqueryerrors reads a switch: port by port only when the sum shows errors."""

    def errors():
        return reader.read(LEAF1, SUM, symbol=50) + reader.read(LEAF1, 2, symbol=50)

    first = errors()
    cleared = reader.clear(LEAF1, SUM) if by == "us" else reader.read(LEAF1, SUM)
    found = judge(first, cleared, errors()).only("warning rising")
    assert (places(found), found["values"]["SymbolErrorCounter"]) == (NODE2_LINK, 50)


def test_a_port_is_found_though_first_read_after_a_clear(reader, judge):
    found = judge(
        reader.read(LEAF1, SUM, symbol=7) + reader.clear(LEAF1, SUM),
        reader.read(LEAF1, SUM, symbol=50) + reader.read(LEAF1, 2, symbol=50),
    )
    assert places(found.only("warning rising")) == NODE2_LINK


def test_clearing_does_not_hide_a_high_count_or_raise_a_sum(reader, judge):
    found = judge(reader.read(LEAF1, 2, symbol=40000), reader.clear(LEAF1, 2))
    assert "cleared" in found.only("warning errors_high")["text"]
    assert (
        judge(reader.read(LEAF1, SUM, symbol=900), reader.read(LEAF1, SUM, symbol=400)).kinds == []
    )


def test_wide_counters_count_only_where_they_are_advertised(reader, judge):
    def readings():
        return reader.read(NODE2, 1, True, vl15=1 << 60) + reader.read(NODE2, 1, True, vl15=1 << 61)

    assert judge(reader.support(NODE2, False), readings()).kinds == []
    assert judge(reader.read(NODE2, 1), readings()).kinds == []
    assert judge(reader.support(NODE2, True), readings()).kinds == ["warning rising"]


def test_perfquery_alone_shows_a_rise_in_the_wide_counters(reader, tmp_path):
    runs = [reader.support(NODE2, True) + reader.read(NODE2, 1, True, symbol=n) for n in (5, 99)]
    assert Verdict(record(tmp_path / "a.pcap", sum(runs, []))).kinds == ["warning rising"]


def test_a_wide_counter_carries_on_from_a_saturated_one(reader, judge):
    def reading(count):
        return reader.read(LEAF1, 2, symbol=65535) + reader.read(LEAF1, 2, True, symbol=count)

    found = judge(reading(70000), reading(70000)).only("warning errors_high")
    assert found["values"]["SymbolErrorCounter"] == 70000
    found = judge(reading(70000), reading(70500)).only("warning rising")
    assert found["values"]["SymbolErrorCounter"] == 500
    assert judge(reading(0)).kinds == ["warning saturated"]


def test_fec_warns_before_anything_is_lost(reader, judge):
    def over_ten_seconds(**second):
        return judge(at(1, reader.fec(LEAF1, 2)), at(11, reader.fec(LEAF1, 2, **second)))

    # 4x NDR carries 4,000 billion bits in that time. One error in a million is usual there.
    assert over_ten_seconds(lanes=[1_000_000] * 4).kinds == []
    found = over_ten_seconds(lanes=[1_000_000, 1_000_000, 77_000_000, 1_000_000])
    found = found.only("warning rising")
    assert (found["values"]["fec_per_billion"], found["values"]["lane"]) == (20000, 2)
    assert places(found) == NODE2_LINK
    found = over_ten_seconds(lost=25).only("warning rising")
    assert found["values"]["FECUncorrectableBlocks"] == 25


def waiting(reader, ticks):
    """Two readings, a second apart."""
    return [
        at(1 + n, *(reader.read(*port, wait=n * count) for port, count in ticks.items()))
        for n in range(2)
    ]


def test_waiting_is_traced_to_the_node_that_causes_it(reader, judge):
    towards_node4 = {(NODE2, 1): 5 * 10**7, (LEAF1, 3): 4 * 10**7, (SPINE1, 2): 3 * 10**7}
    found = judge(*waiting(reader, towards_node4 | {(LEAF2, 2): 2 * 10**7, (LEAF2, 1): 1000}))
    found = found.only("warning congested")
    assert places(found)[:2] == [("leaf02", 2), ("node04 mlx5_0", 1)]
    assert (found["values"]["ports"], found["values"]["waits_per_second"]) == (4, 5 * 10**7)
    assert "ends at the adapter node04 mlx5_0" in found["text"]


def test_some_waiting_is_a_note_and_a_switchs_sum_is_nothing(reader, judge):
    assert judge(*waiting(reader, {(LEAF2, 2): 2 * 10**6})).kinds == ["note congested"]
    assert judge(*waiting(reader, {(LEAF2, SUM): 10**9})).kinds == []


def test_ports_that_wait_for_each_other_in_a_ring_end(reader, judge):
    ring = dict.fromkeys([(LEAF1, 3), (SPINE1, 2), (LEAF2, 4), (SPINE1 + 1, 1)], 10**8)
    assert judge(*waiting(reader, ring)).only("warning congested")["values"]["ports"] == 4


def test_discards_are_congestion_only_if_they_timed_out(reader, judge):
    def discards(**why):
        first = reader.read(LEAF1, 2) + reader.discard_details(LEAF1, 2)
        second = reader.read(LEAF1, 2, discards=500) + reader.discard_details(LEAF1, 2, **why)
        return judge(first, second)

    assert discards(queue=500).only("warning congested")["values"]["timed_out"] == 500
    assert discards(inactive=500).only("warning rising")["values"]["inactive_discards"] == 500


def test_the_counters_of_a_link_that_went_down_are_no_second_finding(reader, judge):
    first = reader.sweep() + reader.read(LEAF1, 2)
    port = reader.fabric.nodes["leaf01"].ports[2]
    port.edits |= {"state": 1, "phys_state": 2}
    second = reader.sweep() + reader.read(LEAF1, 2, downed=1, discards=300)
    port.edits = {}
    seen = judge(first, second)
    assert seen.kinds == []
    assert len(seen.whole["findings"]) == 1


def unanswered(reader, *lids):
    return [mad for lid in lids for mad in timed_out(reader.read(lid, 1)[0])]


def test_nodes_that_give_no_counters_are_one_finding(reader, judge):
    query = reader.read(NODE4, 1)[0]
    seen = judge(unanswered(reader, NODE2, NODE3, LEAF1), [query, query.answer(status=0xC)])
    found = seen.only("warning counters_refused")
    assert (found["values"], len(found["where"])) == ({"nodes": 4, "refusing": 1}, 4)
    assert len(seen.whole["findings"]) == 1


def test_a_passing_loss_or_an_optional_attribute_is_no_refusal(reader, judge):
    optional = reader.fec(NODE3, 1)[0]
    busy = reader.read(NODE4, 1)[0]
    parts = [timed_out(optional), [busy, busy.answer(status=1)]]
    assert judge(unanswered(reader, NODE2), reader.read(NODE2, 1), *parts).kinds == []
    yesterday, today = at(1, reader.read(NODE2, 1)), at(24 * HOUR, unanswered(reader, NODE2))
    assert judge(yesterday, today).kinds == ["warning counters_refused"]


def test_the_p_keys_say_why_counters_are_refused(reader, judge):
    own, other = (reader.fabric.nodes[f"node0{n} mlx5_0"] for n in (1, 2))
    keys = reader.p_keys(own, 0x7FFF) + reader.p_keys(other, 0x7FFF)
    found = judge(keys, unanswered(reader, NODE2)).findings[0]
    assert (found["kind"], found["values"]["partitioned"]) == ("counters_refused", 1)


def test_an_error_trap_names_its_link(reader, judge, tmp_path):
    def judge_wire(*parts):
        return Verdict(mads.write_wire(tmp_path / "w.pcap", reader.sweep() + sum(parts, [])))

    trap, repress = reader.trap(129, struct.pack(">2xHB", LEAF1, 2))
    found = judge_wire(at(1, [trap]), at(2, [trap, repress])).only("warning error_trap")
    assert (places(found), found["count"], found["values"]) == (NODE2_LINK, 1, {"trap": 129})
    rise = reader.read(LEAF1, 2) + reader.read(LEAF1, 2, symbol=90)
    assert judge_wire(rise, [trap, repress]).only("warning rising")["values"]["trap"] == 129
    assert judge_wire(reader.trap(144, struct.pack(">2xH", LEAF1))).kinds == []
