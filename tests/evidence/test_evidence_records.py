"""Records of completions, refusals, callers and hosts that no recorder would write.

SPDX-License-Identifier: GPL-2.0-or-later
"""

import errno
import random
import struct

import pytest
from built_hosts import Host, facts

from harness import fields, json_report, run_tshark
from records import Frame, Kind, Record, Section, Tag, origin, write_pcap

NONE = 2**32 - 1


def completion(order: str = "<", qp_num: int = 0x61, *more: Section) -> Record:
    wc = Section(Tag.WC, struct.pack(order + "QIIIII4x", 0xABCDEF0123, 12, 0, 0x81, qp_num, 1))
    return Record(Kind.COMPLETION, [*origin(), wc, *more], result=1, order=order)


def refused(verb: int, error: int = errno.EINVAL) -> Record:
    asked = struct.pack("<12I", verb, NONE, 2, 10, 20, 1, 2, 4000, NONE, 77, 0, 0)
    return Record(Kind.REFUSED_CALL, [*origin(), Section(Tag.ASKED, asked)], error=error, result=-1)


def port(*sections: Section) -> Record:
    return Record(Kind.PORT_STATE, [*origin(), *sections])


def test_either_byte_order_and_a_qp_that_is_not_known(tmp_path):
    capture = write_pcap(
        tmp_path / "a.pcap", [completion("<"), completion(">"), completion("<", NONE)]
    )
    shown = fields(
        capture, *(f"uverbs.wc.{n}" for n in ("status", "vendor_err", "wr_id", "qp_num"))
    )
    values = ["12", "0x00000081", "0x000000abcdef0123"]
    assert [list(row.values()) for row in shown] == [
        [*values, "97"],
        [*values, "97"],
        [*values, ""],
    ]


def test_each_verb_that_a_library_may_refuse(tmp_path):
    capture = write_pcap(tmp_path / "a.pcap", [refused(1), refused(2), refused(3), refused(9)])
    names = ["verb", "qp.max_inline_data", "cq.cqe", "srq.max_wr", "refused_by_library"]
    assert [list(row.values()) for row in fields(capture, *(f"uverbs.{n}" for n in names))] == [
        ["create_qp", "4000", "", "", "1"],
        ["create_cq", "", "77", "", "1"],
        ["create_srq", "", "", "20", "1"],
        ["unknown", "", "", "", "1"],
    ]


def test_a_refusal_that_sets_no_errno_is_still_a_failure(tmp_path):
    capture = write_pcap(tmp_path / "a.pcap", [refused(1, error=0)])
    assert [f["kind"] for f in json_report(capture, "rdma,json")["findings"]] == [
        "refused_by_library"
    ]


@pytest.mark.parametrize(
    "record",
    [
        port(Section(Tag.FACTS, b"number 1")),
        port(Section(Tag.FACTS, b"number\n")),
        port(Section(Tag.FACTS, b"lid 65536\n")),
        port(Section(Tag.FACTS, b"lid -1\n")),
        port(Section(Tag.FACTS, b"rate " + b"x" * 2000 + b"\n")),
        port(Section(Tag.FACTS, b"rate a\0b\n")),
        port(Section(Tag.GID, b"gid 10.0.0.1\n")),
        port(facts(Tag.GID, {"gid": "fe80::1"}, 2), facts(Tag.GID, {"gid": "fe80::1"}, 1)),
        port(Section(Tag.PKEYS, b"first 0xffff\n")),
        Record(Kind.COMPLETION, [*origin(), Section(Tag.WC, bytes(8))]),
        Record(Kind.REFUSED_POST, origin()),
        Record(Kind.REFUSED_CALL, origin()),
    ],
)
def test_what_is_malformed_is_marked_and_the_next_frame_decodes(tmp_path, record):
    capture = write_pcap(tmp_path / "a.pcap", [record, Host("node1").port()])
    first, second = fields(capture, "rdmahost.malformed", "uverbs.malformed", "rdmahost.port.state")
    assert first["rdmahost.malformed"] or first["uverbs.malformed"]
    assert list(second.values()) == ["", "", "4"]


def test_a_newer_recorders_facts_show_as_they_are_and_text_stays_text(tmp_path):
    caller = facts(Tag.CALLER, {"function": "f\x1b[2J", "object": "app", "offset": "0x10"})
    records = [port(facts(Tag.FACTS, {"planes": "4 of 4"})), completion("<", 1, caller)]
    first, second = fields(
        write_pcap(tmp_path / "a.pcap", records),
        "rdmahost.port.unknown",
        "uverbs.caller",
        "rdmahost.malformed",
    )
    assert list(first.values()) == ["planes 4 of 4", "", ""]
    assert "\x1b" not in second["uverbs.caller"]
    assert second["uverbs.caller"].endswith("[2J (app+0x10)")


def test_too_many_counters_are_refused(tmp_path):
    counters = facts(Tag.COUNTERS, {f"c{n}": n for n in range(5000)})
    (row,) = fields(
        write_pcap(tmp_path / "a.pcap", [port(counters)]), "rdmahost.over_limit", "rdmahost.counter"
    )
    assert row["rdmahost.over_limit"]
    assert len(row["rdmahost.counter"].split(",")) == 512


def test_half_a_value_is_never_shown(tmp_path):
    whole = port(facts(Tag.FACTS, {"lid": 12345})).pack()
    cuts = [Frame(whole[:length], length, len(whole)) for length in range(16, len(whole))]
    shown = fields(write_pcap(tmp_path / "a.pcap", cuts), "rdmahost.port.lid")
    assert {row["rdmahost.port.lid"] for row in shown} == {"", "12345"}


def test_damage_anywhere_is_survived(tmp_path):
    request = Section(
        Tag.WORK_REQUEST, struct.pack("<QQQ8IQII", 1, 8, 2, 3, 2, 0, 2, 1, 5, 1, NONE, 7, 8, 9)
    )
    caller = facts(Tag.CALLER, {"function": "f", "file": "a/b.c", "line": 3})
    host = Host("node1")
    whole = [
        *host.start(),
        *host.process(signal=9),
        completion("<", 5, request, caller),
        refused(1),
    ]
    whole += [Record(Kind.REFUSED_POST, [*origin(), request], error=12)]
    whole += [
        host.record(Kind.LIVE_QP, {"qpn": 5, "type": 2, "state": 3, "dest_qp_num": 5, "port": 1})
    ]
    chance, frames = random.Random(11), []
    for _ in range(3000):
        frame = bytearray(chance.choice(whole).pack())
        for _ in range(chance.randrange(1, 4)):
            frame[chance.randrange(24, len(frame))] = chance.choice(b"\0\1\n 09\xff")
        frames.append(bytes(frame))
    done = run_tshark(
        "-2",
        "-r",
        write_pcap(tmp_path / "a.pcap", frames),
        "-z",
        "rdma,json",
        "-Y",
        "_ws.malformed.expert",
    )
    assert (done.returncode, done.stdout.lstrip()[:1]) == (0, "{"), done.stderr
