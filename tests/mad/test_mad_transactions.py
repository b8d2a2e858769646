"""Requests and responses, retries, timeouts, and RMPP.

SPDX-License-Identifier: GPL-2.0-or-later
"""

import random
import struct
from dataclasses import replace

from harness import fields, frames, report, sample, tshark
from labs.fabric import mads
from labs.fabric.mads import as_record
from records import write_pcap

TWO_PASSES = ("-2",)


def links(capture, *names):
    rows = fields(capture, *(f"ibmad.{name}" for name in names), options=TWO_PASSES)
    return [" ".join(value or "-" for value in row.values()) for row in rows]


def test_reused_tids_and_retries(tmp_path):
    query, other = (
        mads.request(mads.SMP, mads.NODE_INFO, 7),
        mads.request(mads.SMP, mads.NODE_INFO, 7, 3),
    )
    capture = mads.write_wire(
        tmp_path / "a.pcap",
        [query, other, query, query.answer(), query, other.answer(), query.answer(), query],
    )
    assert links(capture, "transaction", "retry_of", "response_in", "response_to", "time") == [
        "1 - 4 - -",
        "2 - 6 - -",
        "1 1 4 - -",
        "1 - - 3 0.000020000",
        "5 - 7 - -",
        "2 - - 2 0.000080000",
        "5 - - 5 0.000040000",
        "8 - - - -",
    ]
    assert frames(capture, "ibmad.no_response", TWO_PASSES) == [8]
    assert frames(capture, "ibmad.no_response") == []
    row = report(capture, "ibmad,srt").splitlines()[1].split()
    assert " ".join(row) == "wire SMP NodeInfo Get 3 0 1 1 0.020 0.047 0.080"


def test_many_requests_in_flight_with_colliding_tids(tmp_path):
    queries = [mads.request(mads.SMP, mads.NODE_INFO, n << 16) for n in range(500)]
    order = random.Random(1).sample(range(500), 500)
    capture = mads.write_wire(tmp_path / "a.pcap", queries + [queries[n].answer() for n in order])
    assert links(capture, "response_to")[500:] == [str(n + 1) for n in order]


def test_what_expects_no_answer_is_never_unanswered(tmp_path):
    connect = mads.request(mads.CM, 0x10, 1, method=mads.SEND)
    trap = mads.request(mads.SMP, mads.NOTICE, 2, method=mads.TRAP)
    segment = mads.segments(mads.table(mads.request(mads.SA, 0x20, 3, method=mads.GET_TABLE), []))[
        0
    ]
    capture = mads.write_wire(tmp_path / "a.pcap", [connect, trap, mads.acknowledgement(segment)])
    assert frames(capture, "ibmad && !ibmad.no_response", TWO_PASSES) == [1, 2, 3]
    assert len(frames(sample("built-traps"), "ibmad.response_to")) == 14


def test_an_error_status_is_put_in_words(tmp_path):
    statuses = [(mads.SMP, 0x0C), (mads.SMP, 0x1D), (mads.SA, 0x0300), (mads.PERF, 0x0300)]
    answers = [mads.request(c, 0x12, 1).answer(status=status) for c, status in statuses]
    rows = fields(
        mads.write_wire(tmp_path / "a.pcap", answers),
        "_ws.expert.message",
        where="ibmad.bad_status",
    )
    assert [row.popitem()[1] for row in rows] == [
        "Status 0x000c: attribute not supported with this method",
        "Status 0x001d: busy, invalid value in the attribute or its modifier",
        "Status 0x0300: no records",
        "Status 0x0300: unknown class-specific code 3",
    ]


def test_recorded_mads_match_on_the_lower_tid_within_their_process(tmp_path):
    query = mads.directed([1], mads.NODE_INFO, 5)
    rewritten = query.patched(8, b"\xaa\xbb\xcc\xdd")
    records = [
        as_record(query),
        as_record(query, process=2),
        as_record(query, host="node2"),
        as_record(rewritten.answer(), process=2),
        as_record(rewritten, status=mads.TIMED_OUT),
        as_record(rewritten.answer(), host="node2"),
        replace(as_record(mads.directed([1], mads.NODE_INFO, 6)), error=22),
    ]
    capture = write_pcap(tmp_path / "a.pcap", records)
    assert links(capture, "response_to", "timeout_of")[3:6] == ["2 -", "- 1", "3 -"]
    assert frames(capture, "ibmad.no_response") == [5]
    assert frames(capture, "ibmad.no_response", TWO_PASSES) == [1, 5]
    assert frames(capture, "ibmad.cut_short || ibmad.malformed") == []


def test_requests_that_the_recorded_program_serves_are_kept_apart_by_lid(tmp_path):
    first, second = (replace(mads.request(mads.SA, 0x35, 9), source=lid) for lid in (5, 6))
    order = [first, second, first.answer(), second.answer()]
    capture = write_pcap(tmp_path / "a.pcap", [as_record(mad, served=True) for mad in order])
    assert links(capture, "response_to") == ["-", "-", "1", "2"]


def test_a_tap_with_an_interface_for_each_direction(tmp_path):
    query = mads.request(mads.SMP, mads.NODE_INFO, 1)
    both = [
        mads.erf(mads.packet(mad), n, interface=n) for n, mad in enumerate([query, query.answer()])
    ]
    assert links(write_pcap(tmp_path / "a.pcap", both, mads.ERF), "response_in") == ["2", "-"]


def link_table(count, tid=1):
    query = mads.request(mads.SA, 0x20, tid, method=mads.GET_TABLE)
    records = [struct.pack(">HBBH2x", n % 40000 + 1, 1, 1, 1) for n in range(count)]
    return query, mads.table(query, records)


def from_lids(capture):
    rows = fields(capture, "ibmad.linkrecord.from_lid", where="ibmad.sa.records")
    return [[int(lid) for lid in row.popitem()[1].split(",") if lid] for row in rows]


def test_tables_of_every_size_on_the_wire_and_whole(tmp_path):
    sizes = [0, 1, 24, 25, 26, 50, 300]
    tables = [link_table(size) for size in sizes]
    wire = [mad for query, answer in tables for mad in (query, *mads.segments(answer))]
    # The kernel passes on the first segment's RMPP header.
    whole = [as_record(t.patched(24, mads.segments(t)[0].data[24:36])) for _, t in tables]
    for capture in (
        mads.write_wire(tmp_path / "a.pcap", wire),
        write_pcap(tmp_path / "b.pcap", whole),
    ):
        assert from_lids(capture) == [list(range(1, size + 1)) for size in sizes]
        assert frames(capture, "_ws.expert", TWO_PASSES) == []


def test_missing_and_repeated_segments_are_marked(tmp_path):
    query, answer = link_table(100)
    one, two, three, four = mads.segments(answer)
    lost, _ = link_table(100, tid=2)
    parts = mads.segments(link_table(100, tid=2)[1])
    capture = mads.write_wire(
        tmp_path / "a.pcap", [query, one, one, three, four, two, four, lost, *parts[1:3]]
    )
    assert frames(capture, "ibmad.rmpp.repeated") == [3, 7]
    assert frames(capture, "ibmad.rmpp.missing") == [4, 9]
    assert frames(capture, "ibmad.rmpp.incomplete", TWO_PASSES) == [10]
    assert frames(capture, "ibmad.rmpp.reassembled_in == 6", TWO_PASSES) == [2, 3, 4, 5]
    assert frames(capture, "ibmad.transaction == 1") == [1, 2, 3, 4, 5, 6, 7]
    assert frames(capture, "ibmad.no_response", TWO_PASSES) == []
    assert from_lids(capture) == [list(range(1, 101))]


def test_segments_in_any_order(tmp_path):
    parts = mads.segments(link_table(1000)[1])
    random.Random(3).shuffle(parts)
    assert from_lids(mads.write_wire(tmp_path / "a.pcap", parts)) == [list(range(1, 1001))]


def test_wrong_lengths_are_malformed_and_the_next_frame_decodes(tmp_path):
    good = mads.segments(link_table(2)[1])[0]
    bad = [
        good.patched(32, (19).to_bytes(4)),
        good.patched(32, (221).to_bytes(4)),
        good.patched(28, (2).to_bytes(4)),
        good.patched(44, bytes(2)),
        good.patched(16, b"\x00\x11"),
    ]
    capture = mads.write_wire(tmp_path / "a.pcap", [*bad, good])
    assert frames(capture, "ibmad.malformed") == [1, 2, 3, 4, 5]
    assert from_lids(capture) == [[1, 2]]


def test_limits_are_marked(tmp_path):
    first, second = mads.segments(link_table(30)[1])
    over = [
        first.patched(32, b"\xff" * 4),
        second.patched(28, (400_000).to_bytes(4)),
        mads.directed([1], mads.NODE_INFO, 1).patched(7, b"\x40"),
        mads.directed([1] * 63, mads.NODE_INFO, 2),
    ]
    capture = mads.write_wire(tmp_path / "a.pcap", over)
    assert frames(capture, "ibmad.over_limit") == [1, 2, 3]
    assert frames(capture, "ibmad.dr.path") == [4]


def test_nodes_without_a_guid_are_limited(tmp_path):
    """Each route differs at its first two hops, and so adds 62 or 63 nodes."""
    routes = [[1 + n % 200, 1 + n // 200, *[1] * 61] for n in range(2200)]
    answers = [
        mads.directed(r, mads.NODE_DESCRIPTION, n).answer(b"x") for n, r in enumerate(routes)
    ]
    marked = frames(mads.write_wire(tmp_path / "a.pcap", answers), "ibmad.over_limit")
    assert marked == list(range((131072 - 201) // 62 + 1, 2201))


def test_a_table_too_long_for_the_tree_is_marked(tmp_path):
    """Wireshark reports a dissector bug at a million items."""
    for attribute, size, count in ((0x12, 72, 9000), (0x38, 56, 31000)):
        query = mads.request(mads.SA, attribute, 1, method=mads.GET_TABLE)
        parts = mads.segments(mads.table(query, [b"\xff" * size] * count))
        capture = mads.write_wire(tmp_path / "a.pcap", parts)
        where = f"ibmad.over_limit && ibmad.sa.records == {count}"
        assert "Dissector bug" not in tshark(capture, "-Y", where)
        assert frames(capture, where) == [len(parts)]
