"""What a record holds, for each kind of call, and which calls get one.

SPDX-License-Identifier: GPL-2.0-or-later
"""

import errno
import os
import struct
import time

import pytest
from recording import CALLER, record, record_script

from harness import fields, json_report
from records import CONTINUED, FILTERED, Kind, Tag, read_pcap, write_pcap

JUNK = b"\xdb" * 4


def leaks(tmp_path):
    return JUNK in (tmp_path / "run.pcap").read_bytes()


def test_a_record_stands_alone(tmp_path):
    before = time.time_ns()
    (call,) = record(tmp_path, CALLER, "calls", "1")
    assert call.find(Tag.HOST) == os.uname().nodename.encode()
    assert (call.find(Tag.DEVICE), call.find(Tag.PROGRAM)) == (b"uverbs0", b"caller")
    assert (call.kind, call.flags, call.fd, call.error, call.result) == (Kind.IOCTL, 0, 3, 0, 0)
    assert call.pid == call.tid
    assert before < call.start < call.start + call.duration < time.time_ns()
    assert read_pcap(tmp_path / "run.pcap")[0] == 252
    assert fields(tmp_path / "run.pcap", "uverbs.pid", where="uverbs") == [
        {"uverbs.pid": str(call.pid)}
    ]


def test_host_option(tmp_path):
    (call,) = record(tmp_path, CALLER, "calls", "1", options=("--host", "node7"))
    assert call.find(Tag.HOST) == b"node7"


def test_a_method_keeps_inputs_from_before_and_outputs_from_after(tmp_path):
    script = """
        method(open_device(), (4, 0), {
            0: New(17), 8: b"twelve bytes", 9: b"inline",
            13: Out(20, b"c" * 20), 14: Out(4, b"qpn!")})
    """
    (call,) = record_script(tmp_path, script)
    assert call.driver == 14
    assert struct.unpack_from("Q", call.find(Tag.REQUEST), 32) == (0,)
    assert struct.unpack_from("Q", call.find(Tag.REQUEST_AFTER), 32) == (17,)
    buffers = [(s.tag, s.index, s.data) for s in call.sections if s.tag in (Tag.INPUT, Tag.OUTPUT)]
    assert buffers == [
        (Tag.INPUT, 1, b"twelve bytes"),
        (Tag.OUTPUT, 3, b"c" * 20),
        (Tag.OUTPUT, 4, b"qpn!"),
    ]


def test_both_forms_of_write(tmp_path):
    script = """
        fd = open_device()
        legacy(fd, 2, b"request!", b"a" * 40)
        response = place(JUNK * 64)
        head = struct.pack("IHHQHHI", EXTENDED | 1, 1, 3, response, 1, 2, 0)
        send(fd, head + b"core....driver..", [(response, b"c" * 24 + b"d" * 16)])
    """
    old, new = record_script(tmp_path, script)
    assert (old.kind, old.result, old.find(Tag.OUTPUT)) == (Kind.WRITE, 24, b"a" * 40)
    assert old.find(Tag.REQUEST).endswith(b"request!")
    assert new.find(Tag.REQUEST).endswith(b"core....driver..")
    assert new.find(Tag.OUTPUT) == b"c" * 24 + b"d" * 16


def test_what_the_kernel_did_not_write_stays_out(tmp_path):
    script = """
        fd, channel = open_device(), open_device("rdma_cm")
        method(fd, (0, 0), {2: bytes(8), 0: bytes(16), 1: Out(64), 0x1001: Out(64)}, error=22)
        method(fd, (0, 6), {3: Out(32)}, error=61)
        method(fd, (0x1000, 0x1000), {0x1000: bytes(16), 0x1001: Out(4096)}, error=22, driver=1)
        legacy(fd, 2, bytes(8), bytes(40), error=22)
        cm(channel, 11, bytes(8), Out(144), error=22)
        method(fd, (0, 5), {
            0: struct.pack("Q", 32), 2: Out(320, b"g" * 64), 3: Out(8, struct.pack("Q", 2))})
        cm(channel, 19, struct.pack("II", 0, 1), Out(440, struct.pack("II", 1, 0) + b"p" * 72))
        invoke(fd, 21, bytes(16), Out(8 + 48 * 4, struct.pack("II", 1, 0) + b"w" * 48))
    """
    *_, gids, path, poll = record_script(tmp_path, script, "--data-path")
    assert not leaks(tmp_path)
    assert gids.find(Tag.OUTPUT, 1) == b"g" * 64
    assert path.find(Tag.OUTPUT).endswith(b"p" * 72)
    assert poll.find(Tag.OUTPUT, 2).endswith(b"w" * 48)


def test_a_firmware_failure_keeps_its_output(tmp_path):
    script = """method(open_device(), (0x1000, 0x1000),
                      {0x1000: bytes(16), 0x1001: Out(16, b"s" * 16)}, error=121, driver=1)"""
    (call,) = record_script(tmp_path, script)
    assert (call.error, call.find(Tag.OUTPUT, 1)) == (errno.EREMOTEIO, b"s" * 16)


def test_a_call_too_large_for_a_frame_is_cut_and_says_so(tmp_path):
    script = """
        inputs = {0x1002 + i: b"i" * 65535 for i in range(6)}
        method(open_device(), (3, 0), inputs | {6: Out(4, b"done")})
    """
    (call,) = record_script(tmp_path, script)
    inputs = [s for s in call.sections if s.tag == Tag.INPUT]
    assert [s.full_length for s in inputs] == [65535] * 6
    assert (len(inputs[0].data), len(inputs[-1].data)) == (65535, 0)
    assert call.find(Tag.OUTPUT, 6) == b"done"


def test_memlock_is_read_when_the_call_fails(tmp_path):
    script = """
        import resource
        fd = open_device()
        resource.setrlimit(resource.RLIMIT_MEMLOCK, (12288, 12288))
        invoke(fd, 9, bytes(40), Out(12), error=12)
        invoke(fd, 9, bytes(40), Out(12, bytes(12)))
    """
    failed, succeeded = record_script(tmp_path, script)
    limit, pinned, _, page = struct.unpack("QQII", failed.find(Tag.MEMLOCK))
    assert (limit, pinned, page) == (12288, 0, os.sysconf("SC_PAGESIZE"))
    assert succeeded.find(Tag.MEMLOCK) is None


def test_rdma_cm(tmp_path):
    script = """
        fd = open_device("rdma_cm")
        cm(fd, 0, bytes(16), Out(4, b"id07"), at=8)
        send(fd, struct.pack("IHHQIIII", 14, 24, 0, place(b"T"), 7, 0, 0, 1))
        cm(fd, 12, b"", Out(336), error=11)
        cm(fd, 12, b"", Out(336, b"e" * 336))
        libc.close(fd)
    """
    create, option, event, close = record_script(tmp_path, script)
    assert (create.kind, create.find(Tag.OUTPUT)) == (Kind.CM, b"id07")
    assert option.find(Tag.INPUT) == b"T"
    assert event.find(Tag.OUTPUT) == b"e" * 336
    assert (close.kind, close.context) == (Kind.CLOSE, create.context)


@pytest.mark.parametrize(
    "making",
    [
        "method(fd, (16, 0), {0: New(events)})",
        "invoke(fd, 0, bytes(8), Out(8, struct.pack('II', events, 1)))",
        "legacy(fd, 0, b'', struct.pack('II', events, 1))",
    ],
)
def test_asynchronous_events_belong_to_their_context(tmp_path, making):
    script = f"""
        fd, events = open_device(), libc.open(b"/dev/zero", 0)
        {making}
        receive(events, b"", error=11)
        receive(events, b"sixteen bytes...")
    """
    made, event = record_script(tmp_path, script)
    assert (event.kind, event.context) == (Kind.ASYNC_EVENT, made.context)
    assert event.find(Tag.OUTPUT) == b"sixteen bytes..."


def test_mads_short_long_and_too_long(tmp_path):
    script = """
        fd = open_umad()
        send(fd, b"h" * 64 + b"q" * 256)
        receive(fd, b"", error=28)
        receive(fd, b"H" * 64 + b"a" * 100_000)
        receive(fd, b"H" * 64 + b"b" * 300_000)
        receive(open_device("umad1"), b"O" * 56 + b"o" * 256)
    """
    sent, long, too_long, old = record_script(tmp_path, script)
    assert (sent.find(Tag.REQUEST), sent.find(Tag.MAD)) == (b"h" * 64, b"q" * 256)
    assert (long.find(Tag.OUTPUT), long.find(Tag.MAD)) == (b"H" * 64, b"a" * 100_000)
    assert too_long.sections[-1].full_length == 300_000
    assert len(too_long.pack()) == 262144
    assert (old.find(Tag.OUTPUT), old.find(Tag.MAD)) == (b"O" * 56, b"o" * 256)
    assert not leaks(tmp_path)


@pytest.mark.parametrize("call", ["send", "receive"])
def test_a_table_longer_than_a_frame_is_whole_in_several(tmp_path, call):
    script = f"""
        head = struct.pack(">4B12xH6x3B17xH10x", 1, 3, 2, 0x92, 0x11, 1, 1, 7, 14)
        nodes = (struct.pack(">H14xQ88x", n + 1, 0x1000 + n) for n in range(10_000))
        {call}(open_umad(), bytes(64) + head + b"".join(nodes))
    """
    records = record_script(tmp_path, script)
    assert [record.flags for record in records] == [0] + [CONTINUED] * 4

    capture = write_pcap(tmp_path / "table.pcap", records)
    rows = fields(capture, "ibmad.nodeinfo.node_guid", "_ws.expert.message")
    guids = [int(guid, 16) for row in rows for guid in row["ibmad.nodeinfo.node_guid"].split(",")]
    assert guids == list(range(0x1000, 0x1000 + 10_000))
    assert not any(row["_ws.expert.message"] for row in rows)
    assert len(json_report(capture, "ibmad,json")["nodes"]) == 10_000


def test_a_device_that_cannot_be_opened(tmp_path):
    (call,) = record_script(tmp_path, "assert open_device('uverbs99') == -1")
    assert (call.kind, call.error, call.find(Tag.DEVICE)) == (Kind.OPEN, errno.ENOENT, b"uverbs99")


@pytest.mark.parametrize(
    ("slow", "fast"),
    [
        ("send(mad, bytes(320), delay=60)", "receive(mad, bytes(320))"),
        ("invoke(fd, 4, bytes(4), delay=60)", "invoke(fd, 3, bytes(8), Out(4, bytes(4)))"),
    ],
    ids=["a request before its answer", "a handle destroyed before it is made again"],
)
def test_a_cause_comes_first_even_if_it_returns_last(tmp_path, slow, fast):
    script = f"""
        import threading, time
        fd, mad = open_device(), open_umad()
        thread = threading.Thread(target=lambda: {slow})
        thread.start()
        time.sleep(0.03)
        {fast}
        thread.join()
    """
    first, second = record_script(tmp_path, script)
    assert first.start < second.start


MIXED = """
    fd, mad = open_device(), open_umad()
    method(fd, (0, 0), {2: struct.pack("Q", 1)}, error=28)       # 1: the opening probe
    method(fd, (0, 6), {3: Out(32)}, error=61)                   # 2: an empty GID slot
    invoke(fd, 9, bytes(40), Out(12), error=12)                  # 3: reg_mr
    method(fd, (4, 0), {0: New(1)})                              # 4: create_qp
    invoke(fd, 26, bytes(112), error=22)                         # 5: modify_qp
    legacy(fd, 28, bytes(16), bytes(4))                          # 6: post_send
    receive(mad, bytes(320))                                     # 7
    receive(mad, struct.pack("II", 0, 110) + bytes(320))         # 8: a timeout
"""


@pytest.mark.parametrize(
    ("options", "expected", "filtered"),
    [
        ((), "1234578", False),
        (("--data-path",), "12345678", False),
        (("--failures",), "358", True),
        (("--verbs", "reg_mr,*_qp"), "345", True),
        (("--verbs", "post_send"), "6", True),
        (("--verbs", "post_*,reg_mr"), "3", True),
        (("--exclude", "probe,query_*,umad_*"), "345", True),
        (("-Z", "-e", "*_qp"), "5", True),
    ],
)
def test_choosing(tmp_path, options, expected, filtered):
    def shape(call):
        return (
            call.kind,
            call.error,
            [len(s.data) for s in call.sections],
            call.sections[-1].data[:8],
        )

    everything = [shape(call) for call in record_script(tmp_path, MIXED, "--data-path")]
    chosen = record_script(tmp_path, MIXED, *options)
    assert "".join(str(everything.index(shape(call)) + 1) for call in chosen) == expected
    assert {call.flags for call in chosen} == {FILTERED if filtered else 0}
