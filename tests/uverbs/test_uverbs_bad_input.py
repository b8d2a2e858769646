"""Calls that are unknown, wrong, cut short or past a limit, and outputs that were never written.

SPDX-License-Identifier: GPL-2.0-or-later
"""

import errno
import random

import built_samples as built
import pytest
from shown import decode, info

from calls import EXTENDED, RXE, UHW_IN, UHW_OUT, Attr, Host
from harness import fields, frames, sample
from records import UNFINISHED, Frame, Kind, Section, Tag, read_records, write_pcap

HOST = Host()
GOOD = HOST.write(3, bytes(8), HOST.pack("I", 7))
FAULT = 1


def edited(record, tag, change):
    """`change` gets the bytes of each section with the tag; None drops the section."""
    record.sections = [
        s if s.tag != tag else Section(tag, data, s.index)
        for s in record.sections
        if s.tag != tag or (data := change(s.data)) is not None
    ]
    return record


def with_u16(record, offset, value):
    return edited(
        record, Tag.REQUEST, lambda data: data[:offset] + HOST.pack("H", value) + data[offset + 2 :]
    )


def query_port():
    return built.port(HOST, 128, 0)


def device(length):
    return built.query_device(HOST, HOST.place(304, (180, "I", length)))


def flow(size):
    return HOST.invoke(
        EXTENDED | 50, HOST.place(40, (16, "B", 2), (24, "I", 0x40), (28, "H", size)), error=22
    )


MALFORMED = {
    "ioctl length": with_u16(query_port(), 0, 40),
    "attribute count": with_u16(query_port(), 6, 200),
    "ioctl shorter than its attributes": edited(query_port(), Tag.REQUEST, lambda data: data[:-8]),
    "ioctl shorter than its header": edited(query_port(), Tag.REQUEST, lambda data: data[:10]),
    "no request": edited(query_port(), Tag.REQUEST, lambda _: None),
    "no request after the call": edited(query_port(), Tag.REQUEST_AFTER, lambda _: None),
    "no output": edited(query_port(), Tag.OUTPUT, lambda _: None),
    "output longer than its attribute": edited(query_port(), Tag.OUTPUT, lambda data: data * 2),
    "output shorter than its structure": edited(query_port(), Tag.OUTPUT, lambda data: data[:36]),
    "no input": edited(HOST.invoke(26, bytes(112)), Tag.INPUT, lambda _: None),
    "input shorter than its attribute": edited(
        HOST.invoke(EXTENDED | 26, bytes(120)), Tag.INPUT, lambda data: data[:112]
    ),
    "INVOKE_WRITE without a command": HOST.ioctl(0, 0, Attr(0, bytes(8)), error=22),
    "number of three bytes": HOST.ioctl(3, 0, Attr(1, b"abc"), error=22),
    "in_words": with_u16(HOST.write(4, bytes(4)), 4, 100),
    "extended in_words": with_u16(device(304), 4, 100),
    "write shorter than its header": edited(
        HOST.write(4, bytes(4)), Tag.REQUEST, lambda data: data[:3]
    ),
    "request shorter than its structure": HOST.write(26, bytes(64), error=errno.ENOSPC),
    "no response": edited(HOST.write(3, bytes(8), bytes(4)), Tag.OUTPUT, lambda _: None),
    "response_length above the buffer": device(305),
    "response_length below itself": device(100),
    "completion count": HOST.write(21, bytes(16), HOST.pack("I4x", 2**32 - 1) + bytes(48)),
    "request count": HOST.write(28, HOST.place(80, (12, "I", 2**32 - 1), (20, "I", 56)), error=22),
    "request size": HOST.write(28, HOST.place(80, (12, "I", 2**32 - 1)), error=22),
    "GID count": HOST.ioctl(
        0, 5, Attr(0, HOST.pack("Q", 32)), Attr(2, output=bytes(32)), Attr(3, output=b"\xff" * 8)
    ),
    "empty flow specification": flow(0),
    "long flow specification": flow(200),
    "rdma_cm length": with_u16(HOST.cm(7, bytes(8)), 4, 9),
    "short event": HOST.record(Kind.ASYNC_EVENT, [Section(Tag.OUTPUT, bytes(8))]),
}


def test_a_wrong_length_or_count_is_marked_and_the_next_frame_decodes(tmp_path):
    calls = decode(tmp_path, *(record for bad in MALFORMED.values() for record in (bad, GOOD)))
    assert [
        name for name, call in zip(MALFORMED, calls[::2], strict=True) if "malformed" not in call
    ] == []
    assert all(call["pd.handle"] == "7" and "malformed" not in call for call in calls[1::2])
    assert all(line.endswith("[Malformed]") for line in info(tmp_path / "calls.pcap")[::2])


def test_unknown_things_show_their_numbers_and_bytes(tmp_path):
    secret = bytes(range(1, 17))
    text = secret.hex(":")
    method, command, attribute, driver, other, cm, opcode = decode(
        tmp_path,
        HOST.ioctl(77, 3, Attr(0, secret), Attr(1, output=secret)),
        HOST.write(EXTENDED | 99, secret, secret),
        HOST.ioctl(1, 0, Attr(0, handle=3), Attr(0x55, secret)),
        Host(driver=200).invoke(3, bytes(8), bytes(4), secret),
        Host(driver=12).invoke(3, bytes(8), bytes(4), driver_response=secret),
        HOST.cm(99, secret),
        HOST.devx(0x7FFF, 0, bytes(16)),
    )
    assert (method["object"], method["method"], method.all("data")) == ("77", "3", [text, text])
    assert (command["command"], command["extended"], command.all("data")) == (
        "99",
        "1",
        [text, text],
    )
    assert (attribute["pd.handle"], attribute["data"]) == ("3", text)
    assert (driver["driver"], driver["data"], driver["verb"]) == ("200", text, "alloc_pd")
    assert (other.label("driver"), other["data"]) == ("Driver: hns (12)", text)
    assert (cm["cm.command"], cm["data"]) == ("99", text)
    assert opcode.label("mlx5.devx.opcode") == "Opcode: Unknown (0x7fff)"
    capture = tmp_path / "calls.pcap"
    assert frames(capture, "uverbs.unknown_call") == [1, 2, 6]
    assert frames(capture, "uverbs.unknown_attribute") == [3]
    assert frames(capture, "uverbs.unknown_driver") == [4]
    assert info(capture)[:2] == [
        "unknown method 0x3 of object 0x4d = OK",
        "unknown command 0x80000063 = OK",
    ]


def test_another_drivers_method_is_not_read_as_mlx5s(tmp_path):
    (call,) = decode(tmp_path, Host(driver=RXE).devx(0x100, 5, bytes(272)))
    assert "unknown_call" in call
    assert "mlx5.dc_odp_caps" not in call


def test_a_constant_too_wide_for_its_field_is_not_cut_down(tmp_path):
    (call,) = decode(tmp_path, HOST.ioctl(1, 0, Attr(0, handle=2**32 + 5), error=errno.EINVAL))
    assert "pd.handle" not in call
    assert call.number("attr.data") == 2**32 + 5


def test_outputs_that_the_kernel_did_not_write_never_show(tmp_path):
    stale = b"\x11" * 4

    def create_cq(written=True, **header):
        return HOST.ioctl(
            3,
            0,
            Attr(0, new=9),
            Attr(6, output=stale, written=written),
            Attr(UHW_OUT, output=stale * 2, written=written),
            **header,
        )

    *unanswered, unflagged = decode(
        tmp_path,
        create_cq(error=errno.EINVAL),
        create_cq(flags=UNFINISHED),
        HOST.write(3, bytes(8), stale, error=errno.ENOMEM),
        HOST.write(3, bytes(8), stale, flags=UNFINISHED),
        HOST.cm(0, bytes(24), stale, error=errno.EINVAL),
        HOST.devx(0x100, 5, bytes(272), error=errno.EINVAL),
        create_cq(written=False),
    )
    assert ["response" in call for call in unanswered] == [False] * 6
    assert unflagged.values() == {("uverbs.cq.handle", "9")}


def test_a_bad_pointer_is_the_programs_fault_not_the_records(tmp_path):
    header = edited(HOST.ioctl(0, 2, error=errno.EFAULT), Tag.REQUEST, lambda _: b"")
    buffer = edited(
        HOST.invoke(26, bytes(112), error=errno.EFAULT), Tag.INPUT, lambda data: data[:68]
    )
    for record, tag, length in ((header, Tag.REQUEST, 24), (buffer, Tag.INPUT, 112)):
        section = next(section for section in record.sections if section.tag == tag)
        section.flags, section.full_length = FAULT, length
    calls = decode(tmp_path, header, buffer)
    assert [("malformed" in call, call["errno"]) for call in calls] == [(False, "14")] * 2
    assert "qp.handle" in calls[1]
    assert "qp.attr_mask" not in calls[1]


def test_the_limit_on_attributes(tmp_path):
    at_limit, above, far_above = (
        HOST.ioctl(1, 0, *[Attr(0)] * count, error=22) for count in (256, 257, 4094)
    )
    capture = write_pcap(tmp_path / "many.pcap", [at_limit, above, far_above, GOOD])
    rows = fields(capture, "uverbs.attr.id")
    assert [row["uverbs.attr.id"].count("0x") for row in rows] == [256, 256, 256, 0]
    assert frames(capture, "uverbs.over_limit") == [2, 3]
    assert frames(capture, "uverbs.pd.handle == 7") == [4]


def test_the_largest_record_decodes_whole(tmp_path):
    count = (262144 - 512) // 48
    record = HOST.write(21, bytes(16), HOST.pack("I4x", count) + bytes(48 * count))
    (row,) = fields(write_pcap(tmp_path / "large.pcap", [record]), "uverbs.wc.wr_id")
    assert row["uverbs.wc.wr_id"].count("0x") == count


def test_a_cut_frame_shows_only_what_the_whole_one_does(tmp_path):
    """These are the calls whose layout or derived values depend on a late byte."""
    records = [
        *built.proposed_layouts()[:7],
        built.port(HOST, 128, 256),
        HOST.ioctl(
            4, 0, Attr(10, HOST.pack("I", 1 << 12)), Attr(UHW_IN, b"\1" * 152), Attr(6, handle=1)
        ),
    ]
    whole = [record.pack() for record in records]
    cuts = [(i, n) for i, data in enumerate(whole) for n in range(104, len(data), 4)]
    calls = decode(tmp_path, *whole, *(Frame(whole[i][:n], 0, len(whole[i])) for i, n in cuts))
    for (i, _), call in zip(cuts, calls[len(whole) :], strict=True):
        assert {pair for pair in call.values() if pair[0] != "uverbs.data"} <= calls[i].values()
        assert "cut_short" in call
        assert "malformed" not in call


@pytest.mark.parametrize("name", ["standin-mlx5", "standin-mlx5-write", "rxe-rping"])
def test_damaged_calls_never_break_the_dissector(tmp_path, name):
    generator = random.Random(name)
    records = []
    for _ in range(20):
        for record in read_records(sample(name)):
            for section in record.sections[3:]:
                data = bytearray(
                    section.data[: generator.choice([400, 400, 400, generator.randrange(99)])]
                )
                for _ in range(generator.randrange(3) * bool(data)):
                    data[generator.randrange(len(data))] = generator.choice([0, 1, 8, 255])
                section.data = bytes(data)
            records.append(record)
    capture = write_pcap(tmp_path / "damaged.pcap", [*records, GOOD])
    assert frames(capture, "_ws.malformed.expert || _ws.short") == []
    assert frames(capture, "uverbs.pd.handle == 7")[-1] == len(records) + 1
