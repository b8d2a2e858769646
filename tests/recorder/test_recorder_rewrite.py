"""rdmadump -r, and through it the redaction of records that no library would make.

SPDX-License-Identifier: GPL-2.0-or-later
"""

import gzip
import json
import random
import struct
from pathlib import Path

import pytest
from recording import run

from harness import RDMADUMP, SAMPLES, sample, tshark
from records import (
    UPPER_PDU,
    Frame,
    Kind,
    Record,
    Section,
    Tag,
    origin,
    read_pcap,
    read_records,
    write_pcap,
)

KEY = b"KKKK"
MLX5, MTHCA, RXE = 1, 5, 14
GET, SET, GET_RESPONSE = 0x01, 0x02, 0x81
KNOWN_CLASSES = (0x01, 0x03, 0x04, 0x07, 0x81)


def redacted(folder: Path, records: list) -> bytes:
    write_pcap(folder / "in.pcap", records)
    done = run(RDMADUMP, "-r", folder / "in.pcap", "--redact-keys", "-w", folder / "out.pcap")
    assert done.returncode == 0, done.stderr
    assert len(read_pcap(folder / "out.pcap")[1]) == len(records)
    return (folder / "out.pcap").read_bytes()


def mad(mgmt_class: int, attribute: int, body: bytes, method: int = SET, **head: int) -> Record:
    common = (head.get("base", 1), mgmt_class, 1, method, head.get("status", 0), 0, 1, attribute)
    data = (struct.pack(">BBBBHHQH6x", *common) + body).ljust(256, b"\0")
    return Record(Kind.UMAD_SEND, [*origin(), Section(Tag.MAD, data)])


def ioctl(ids: tuple[int, int], attributes: dict[int, bytes], driver: int = MLX5) -> Record:
    request = struct.pack("HHHHQII", 24 + 16 * len(attributes), *ids, len(attributes), 0, driver, 0)
    buffers = []
    for index, (number, value) in enumerate(attributes.items()):
        request += struct.pack(
            "HHHH8s", number, len(value), 1, 0, value if len(value) <= 8 else b""
        )
        if len(value) > 8:
            buffers += [Section(Tag.INPUT, value, index), Section(Tag.OUTPUT, value, index)]
    heads = [Section(Tag.REQUEST, request), Section(Tag.REQUEST_AFTER, request)]
    return Record(Kind.IOCTL, [*origin(), *heads, *buffers], driver=driver)


def planted_mads():
    everything, after_header = KEY * 58, KEY * 2
    for mgmt_class in range(256):
        # Most classes have their key where SMPs do. Omni-Path's has the same class as an SMP.
        yield mad(mgmt_class, 0x15, everything, base=0x80)
        if mgmt_class not in KNOWN_CLASSES:
            yield mad(mgmt_class, 0x15, everything[:12] + bytes(4) + everything[16:])
        elif mgmt_class not in (0x03, 0x07):
            yield mad(mgmt_class, 0x11, after_header)
            yield mad(mgmt_class, 0x7777, bytes(40) + KEY * 16)
    yield mad(0x03, 0x7777, bytes(12) + KEY * 2 + bytes(12) + KEY * 50)
    yield mad(0x0A, 0x17, after_header + bytes(80) + KEY * 36, GET_RESPONSE)
    yield mad(0x07, 0x7777, everything)
    # A Get that is sent in the buffer of the PortInfo before it, and a refusal that repeats it.
    yield mad(0x81, 0x11, bytes(40) + KEY * 48, GET)
    yield mad(0x81, 0x11, bytes(40) + KEY * 48, GET_RESPONSE, status=0x800C)
    # Private data of each CM message, and the Q_Keys of REQ, REP and SIDR_REP.
    starts = {0x10: 140, 0x11: 10, 0x12: 84, 0x13: 36, 0x14: 8, 0x15: 12, 0x16: 8, 0x17: 16}
    for attribute, offset in (starts | {0x18: 20, 0x19: 64, 0x1A: 84}).items():
        yield mad(0x07, attribute, bytes(offset) + everything[offset:])
    yield mad(0x07, 0x10, bytes(28) + KEY)
    yield mad(0x07, 0x13, bytes(8) + KEY)
    # The segments of a table of PortInfoRecords, which start in the middle of a record.
    table = (bytes(4) + KEY * 2 + bytes(60)) * 25
    for number in range(9):
        head = struct.pack(">BBBBI4x8xH10x", 1, 1, 1, 0, number + 1, 9)
        yield mad(0x03, 0x12, head + table[200 * number :][:200], 0x92)
    for kind, tag in ((Kind.UMAD_SEND, Tag.REQUEST), (Kind.UMAD_RECV, Tag.OUTPUT)):
        header = bytes(24) + KEY + bytes(5) + b"K" * 23 + bytes(2) + b"K" * 6
        yield Record(kind, [Section(tag, header)])


def planted_calls():
    beyond = bytes(1024) + KEY
    for number in range(64):
        for command in (number, number | 0x80000000):
            # The flow, the table and the device's limits have no fixed length.
            if command in (0x80000001, 0x80000032, 0x80000037):
                continue
            yield ioctl((0, 0), {2: struct.pack("Q", command), 0: beyond, 1: beyond, 9: KEY})
            yield ioctl((0, 0), {2: struct.pack("Q", command), 0x1000: KEY * 4}, MTHCA)
            head = struct.pack("IHH", command, 200, 200)
            parts = [Section(Tag.REQUEST, head + beyond), Section(Tag.OUTPUT, beyond)]
            yield Record(Kind.WRITE, parts, driver=MTHCA)
        if number not in (19, 23):  # a list of paths, and a service's name
            parts = [Section(Tag.REQUEST, struct.pack("I4x", number) + beyond)]
            yield Record(Kind.CM, [*parts, Section(Tag.OUTPUT, beyond)])
    numbers = [*range(24), *range(0x1000, 0x100C)]
    for ids in ((first, second) for first in numbers for second in numbers):
        yield ioctl(ids, {0x40: KEY, 0x41: KEY * 4, 0x1040: KEY * 4})
    for opcode in range(0x100, 0xB10):
        command = struct.pack(">H6x", opcode) + bytes(184) + KEY + bytes(28) + KEY * 2
        if opcode not in (0x100, 0x200, 0x400):
            yield ioctl((0x1001, 0x1000), {0x1001: command + bytes(40) + KEY, 0x1002: beyond})
    # CREATE_MKEY: the key's index is in the answer, and its lowest byte in the command.
    yield ioctl((0x1001, 0x1000), {0x1001: b"\2\0" + bytes(18), 0x1002: bytes(8) + KEY * 2})
    yield Record(999, [Section(Tag.REQUEST, KEY), Section(999, KEY)])
    yield Record(Kind.CLOSE, [Section(Tag.MAD, KEY), Section(63, KEY)])


@pytest.mark.parametrize("planted", [planted_mads, planted_calls])
def test_no_planted_key_is_left(tmp_path, planted):
    records = list(planted())
    assert all(KEY in record.pack() for record in records)
    output = redacted(tmp_path, records)
    assert [r for r in read_records(tmp_path / "out.pcap") if b"KK" in r.pack()] == []
    assert KEY not in output


def test_redaction_takes_only_keys_from_the_samples(tmp_path):
    def decoded(capture):
        lines = tshark(capture, "-T", "ek", "-J", "uverbs umad ibmad").splitlines()
        layers = [json.loads(line)["layers"].values() for line in lines[1::2]]
        return [{k: v for layer in frame for k, v in layer.items()} for frame in layers]

    captures = (read_pcap(path) for path in SAMPLES)
    redacted(tmp_path, [f for link, frames in captures if link == UPPER_PDU for f in frames[-80:]])
    pairs = zip(decoded(tmp_path / "in.pcap"), decoded(tmp_path / "out.pcap"), strict=True)
    changed = {
        name for before, after in pairs for name in before if before[name] != after.get(name)
    }
    # An event's address shares its bytes with another kind's private data, a send buffer's with a
    # DC key, and a GID without a GRH is stale.
    expected = ("key", "private_data", "record_", "cm_ah_attr", "sq_buf_addr", "umad_gid", "text")
    assert "uverbs_uverbs_mr_rkey" in changed
    assert {name for name in changed if not any(word in name for word in expected)} == set()


def test_without_options_the_copy_is_the_same(tmp_path):
    done = run(RDMADUMP, "-r", sample("rxe-hang"), "-w", tmp_path / "out.pcap")
    assert done.returncode == 0
    assert read_pcap(tmp_path / "out.pcap") == read_pcap(sample("rxe-hang"))


def test_filters_apply_to_a_stream(tmp_path):
    data = gzip.decompress(sample("rxe-devinfo").read_bytes())
    line = [RDMADUMP, "-r", "-", "-e", "query_port", "-w", tmp_path / "out.pcap"]
    assert run(*line, input=data, text=False).returncode == 0
    verbs = tshark(tmp_path / "out.pcap", "-T", "fields", "-e", "uverbs.verb").split()
    assert set(verbs) == {"query_port"}


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("missing", "No such file"),
        ("out.pcap", "in place"),
        ("wire.pcap", "was not made by rdmadump"),
        ("packed.pcap.gz", "zcat"),
        ("cut.pcap", "only in part"),
        ("foreign.pcap", "frames left out: 1"),
    ],
)
def test_bad_input(tmp_path, source, message):
    record = mad(0x81, 0x11, b"")
    write_pcap(tmp_path / "out.pcap", [record])
    write_pcap(tmp_path / "wire.pcap", [bytes(60)], 1)
    write_pcap(tmp_path / "packed.pcap.gz", [record])
    write_pcap(tmp_path / "foreign.pcap", [record, KEY * 64])
    (tmp_path / "cut.pcap").write_bytes((tmp_path / "out.pcap").read_bytes()[:-1])
    done = run(RDMADUMP, "-r", source, "--redact-keys", "-w", "out.pcap", cwd=tmp_path)
    assert done.returncode == 125
    assert message in done.stderr
    assert KEY not in (tmp_path / "out.pcap").read_bytes()


def test_damaged_records_do_not_stop_it(tmp_path):
    chance = random.Random(1)
    names = ("rxe-rping", "standin-mlx5", "standin-mlx5-write", "edited-sa-tables", "built-traps")
    frames = [frame.data for name in names for frame in read_pcap(sample(name))[1]]
    damaged = []
    for data in map(bytearray, chance.choices(frames, k=5000)):
        for _ in range(4):
            data[chance.randrange(24, len(data))] = chance.choice(
                (0, 1, 255, chance.randrange(256))
            )
        damaged.append(Frame(bytes(data)))
    write_pcap(tmp_path / "in.pcap", damaged)
    done = run(RDMADUMP, "-r", tmp_path / "in.pcap", "--redact-keys", "-w", tmp_path / "out.pcap")
    assert done.returncode == 125, done.stderr
    assert len(read_records(tmp_path / "out.pcap")) > 2500
