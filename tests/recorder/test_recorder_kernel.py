"""What needs no kernel of -p and --all: their options, and records that were built by hand.

SPDX-License-Identifier: GPL-2.0-or-later
"""

import errno
import json
import struct
from pathlib import Path

import pytest
from recording import run

from harness import RDMADUMP, ROOT, SANITIZED, fields, tshark
from records import Frame, Record, Section, origin, read_records, write_pcap

ATTACHED, KERNEL_QP, FIRMWARE_FAILURE = 32, 33, 35
QP_CHANGE, FIRMWARE_STATUS = 43, 44
CREATE_MKEY, QUERY_HCA_CAP = 0x200, 0x100
RC, RTR, ERR = 2, 2, 6


def frame(kind: int, section: Section, **header: int) -> Frame:
    data = Record(kind, [*origin(program="nvme_rdma"), section], pid=0, **header).pack()
    return Frame(data.replace(b"uverbs\0\0", b"rdmakern", 1))


def firmware(opcode: int, syndrome: int = 0x123456) -> Frame:
    status = Section(FIRMWARE_STATUS, struct.pack("HHII4x", opcode, 0, 3, syndrome))
    return frame(FIRMWARE_FAILURE, status, error=errno.EINVAL)


def move(state: int, error: int = 0) -> Frame:
    change = struct.pack("IIIIII", 0x61, RC, 1, state, 0, 77).ljust(80, b"\0")
    return frame(KERNEL_QP, Section(QP_CHANGE, change), error=error)


def findings(folder: Path, *frames: Frame) -> list[tuple]:
    judged = json.loads(tshark(write_pcap(folder / "k.pcap", frames), "-q", "-z", "rdma,json"))
    return [(f["kind"], f["severity"], f["count"], f["values"]) for f in judged["findings"]]


def test_failed_firmware_commands(tmp_path):
    values = {"status": 3, "syndrome": 0x123456}
    assert findings(tmp_path, *map(firmware, (CREATE_MKEY, QUERY_HCA_CAP, CREATE_MKEY))) == [
        ("kernel_failure", "warning", 2, values | {"opcode": CREATE_MKEY}),
        ("kernel_failure", "note", 1, values | {"opcode": QUERY_HCA_CAP}),
    ]


def test_a_qp_that_the_kernel_could_not_modify(tmp_path):
    assert findings(tmp_path, move(RTR), move(ERR, errno.EINVAL)) == []
    assert findings(tmp_path, move(RTR, errno.EINVAL)) == [
        ("kernel_failure", "error", 1, {"owner": "nvme_rdma", "errno": "EINVAL"})
    ]


def test_an_attribute_outside_the_mask_is_not_shown(tmp_path):
    names = ("rdmakernel.qp.state", "rdmakernel.qp.rq_psn")
    (row,) = fields(write_pcap(tmp_path / "k.pcap", [move(RTR)]), *names)
    assert list(row.values()) == [str(RTR), ""]


def test_records_cut_anywhere_are_survived(tmp_path):
    whole = (move(RTR, 1), firmware(1), frame(ATTACHED, Section(42, b"x\33" * 9)))
    cut = [Frame(f.data[:n], 0, len(f.data)) for f in whole for n in range(17, len(f.data) + 1)]
    assert "\33" not in tshark(
        write_pcap(tmp_path / "k.pcap", cut), "-2", "-V", "-z", "rdma,verdict"
    )


def test_only_failures_are_kept_under_z(tmp_path):
    write_pcap(tmp_path / "k.pcap", [move(RTR), move(RTR, errno.EINVAL), firmware(CREATE_MKEY)])
    run(RDMADUMP, "-Z", "--redact-keys", "-r", tmp_path / "k.pcap", "-w", tmp_path / "out.pcap")
    assert [r.sections for r in read_records(tmp_path / "out.pcap")] == [
        r.sections for r in read_records(tmp_path / "k.pcap")[1:]
    ]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-p", "app"], "--pid takes a number"),
        (["-p", ""], "was given none"),
        (["-p", "1", "--all"], "leave out -p"),
        (["--all", "true"], "without a command"),
    ],
)
def test_bad_usage(tmp_path, arguments, message):
    done = run(RDMADUMP, "-w", tmp_path / "run.pcap", *arguments)
    assert done.returncode == 125
    assert message in done.stderr


def test_wireshark_is_offered_an_interface_without_a_command():
    assert "{value=rdmadump-host}" in run(RDMADUMP, "--extcap-interfaces").stdout
    settings = run(RDMADUMP, "--extcap-config", "--extcap-interface", "rdmadump-host").stdout
    assert "{call=--pid}" in settings
    assert "required" not in settings


@pytest.mark.skipif(SANITIZED, reason="it makes a build of its own")
def test_a_build_without_libbpf_says_what_is_missing(tmp_path):
    settings = ("-DRDMASHARK_BPF=OFF", "-DRDMASHARK_PLUGIN=OFF", "-DCMAKE_BUILD_TYPE=Debug")
    for step in (("-S", ROOT, "-B", tmp_path, *settings), ("--build", tmp_path)):
        done = run("cmake", *step, timeout=600)
        assert done.returncode == 0, done.stderr
    done = run(tmp_path / "rdmadump", "--all", "-w", tmp_path / "run.pcap")
    assert done.returncode == 125
    assert "install libbpf-dev and clang" in done.stderr
    assert "libbpf" not in run("readelf", "-d", tmp_path / "rdmadump").stdout
