"""Completions, callers and the host's state with the real libmlx5, over the stand-in for the
kernel.

SPDX-License-Identifier: GPL-2.0-or-later
"""

import os
import re
import struct
import subprocess
from collections import defaultdict
from pathlib import Path

import pytest

from harness import BUILD, RDMADUMP, ROOT, fields, json_report
from labs.fabric import topology
from labs.fabric.simulator import Simulator
from records import Kind, Record, Tag, read_records

pytestmark = pytest.mark.xdist_group("evidence_standin")

RETRIES_EXCEEDED, VENDOR_SYNDROME = 12, 0x81


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    folder = tmp_path_factory.mktemp("standin")
    command = [ROOT / "tests/labs/mlx5/run", Path(__file__).with_name("standin.sh"), folder]
    path = f"{BUILD}:{os.environ['PATH']}"
    subprocess.run(command, env=os.environ | {"PATH": path}, check=True, timeout=600)
    return folder


def status(lab: Path, name: str) -> int:
    return int((lab / f"{name}.status").read_text())


def one(capture: Path, where: str, *names: str) -> list[str]:
    (row,) = fields(capture, *names, where=where)
    return list(row.values())


def failures_by_qp(records: list[Record], forks: bool = False) -> dict[int, list[int]]:
    """Each QP's wr_ids. Every failure must be whole, with its own request. It has its caller
    too, unless another thread was in fork."""
    found = defaultdict(list)
    for record in records:
        if record.kind == Kind.COMPLETION:
            wr_id, error, _, vendor, qpn = struct.unpack_from("QIIII", record.find(Tag.WC))
            assert (error, vendor) == (RETRIES_EXCEEDED, VENDOR_SYNDROME)
            assert struct.unpack_from("QQ", record.find(Tag.WORK_REQUEST)) == (wr_id, wr_id + 1)
            caller = record.find(Tag.CALLER)
            assert (forks and not caller) or b"function poll_one\n" in caller
            found[qpn].append(wr_id)
    return found


@pytest.mark.parametrize("way", ["plain", "extended"])
def test_threads_that_fail_and_fork_and_are_killed_lose_nothing(lab, way):
    records = read_records(lab / f"{way}-crash.pcap", host_state=True)
    assert status(lab, f"{way}-crash") == 128 + 9
    assert list(failures_by_qp(records, forks=True).values()) == [list(range(1000))] * 8
    (end,) = (record for record in records if record.kind == Kind.EXIT)
    assert end.find(Tag.FACTS) == b"signal 9\ncommand 1\n"


def test_a_full_disk_leaves_the_program_alone_and_is_counted(lab):
    records = read_records(lab / "full-disk.pcap")
    kept = sum(map(len, failures_by_qp(records).values()))
    lost = sum(record.result for record in records if record.kind == Kind.LOST)
    assert (status(lab, "full-disk"), kept + lost) == (0, 8000)
    assert 0 < lost == int(re.search(r"(\d+) records lost", (lab / "full-disk.err").read_text())[1])
    assert "the reader went away" in (lab / "reader-left.err").read_text()


def test_completions_that_succeed_leave_no_record(lab):
    assert status(lab, "healthy") == 0
    assert {record.kind for record in read_records(lab / "healthy.pcap")} == {Kind.IOCTL}


def test_without_debugging_information_a_caller_is_an_address(lab):
    (symbols,) = one(lab / "symbols.pcap", "uverbs.wc.status", "uverbs.caller")
    (stripped,) = one(lab / "stripped.pcap", "uverbs.wc.status", "uverbs.caller")
    assert re.fullmatch(r"stripped\+0x[0-9a-f]+", stripped)
    assert re.fullmatch(rf"(send_one|fail_many)[.\w]* \({re.escape(stripped)}\)", symbols)
    command = ["addr2line", "-fie", BUILD / "planted", stripped.partition("+")[2]]
    assert "poll_one" in subprocess.run(command, capture_output=True, text=True, check=True).stdout


def test_an_address_that_libmlx5_refuses(lab):
    assert (status(lab, "address"), status(lab, "bad-address")) == (0, 1)
    assert not fields(lab / "address.pcap", "frame.number", where="uverbs.refused_by_library")
    names = ["uverbs.verb", "uverbs.ah.port_num", "uverbs.ah.dlid"]
    assert one(lab / "bad-address.pcap", "uverbs.refused_by_library", *names) == [
        "create_ah",
        "7",
        "5",
    ]
    findings = json_report(lab / "bad-address.pcap", "rdma,json")["findings"]
    assert findings[0]["kind"] == "bad_port"


def test_a_snapshot_asks_its_own_port_for_portinfo(tmp_path):
    with Simulator(topology.two_tiers(1, ["HDR"] * 2), tmp_path) as simulator:
        simulator.run(f"{RDMADUMP} --snapshot -w {tmp_path}/snapshot.pcap")
        printed = simulator.run("smpquery -D portinfo 0 1")
    where = "ibmad.portinfo.link_width_supported"
    answer = fields(tmp_path / "snapshot.pcap", "ibmad.portinfo.capability_mask", where=where)[-1]
    assert int(*answer.values(), 0) == int(re.search(r"CapMask:\.+(\w+)", printed)[1], 0)


def test_what_sysfs_holds(lab):
    names = ["firmware", "board_id", "pcie_width", "pcie_max_width", "pcie_speed", "numa_node"]
    where = 'rdmahost.adapter.node && rdmahost.device_name == "mlx5_0"'
    shown = one(lab / "snapshot.pcap", where, *(f"rdmahost.adapter.{name}" for name in names))
    assert shown == ["28.39.1002", "MT_0000000838", "4", "16", "16000", ""]
    names = ["pkey", "pkey.index", "counter", "counter.value"]
    shown = one(lab / "snapshot.pcap", "rdmahost.pkey", *(f"rdmahost.{name}" for name in names))
    assert shown == ["0xffff,0x0012", "0,2", "symbol_error,out_of_buffer", f"3,{2**64 - 1}"]
    rose = one(
        lab / "counters.pcap",
        "rdmahost.counter.rose",
        "rdmahost.counter.rose",
        "rdmahost.counter.rise",
    )
    assert rose == ["symbol_error", "7"]


def test_a_snapshot_has_the_founding_capabilities(lab):
    told = {
        member: int(value)
        for adapter, member, value in map(str.split, (lab / "probe.txt").read_text().splitlines())
        if adapter == "mlx5_0"
    }

    def last(name: str) -> int:
        where = f'{name} && uverbs.device_name == "mlx5_0" && uverbs.record.flags.own == 1'
        return int(fields(lab / "snapshot.pcap", name, where=where)[-1][name], 0)

    assert last("uverbs.mlx5.dc_odp_caps") == told["dc_odp_caps"] != 0
    assert last("uverbs.mlx5.cqe_comp_caps.max_num") == told["cqe_comp_caps.max_num"] != 0
    assert last("uverbs.device.rc_odp_caps.srq_recv") == 1
    assert last("uverbs.mlx5.vector_calc") == 1
    assert last("uverbs.port.active_speed") == 128


def test_a_snapshot_is_judged_as_a_host_and_not_as_a_program(lab):
    verdict = json_report(lab / "snapshot.pcap", "rdma,json")
    assert [(f["kind"], f["severity"]) for f in verdict["findings"]] == [
        ("pcie_degraded", "warning")
    ]
    assert verdict["findings"][0]["values"]["bus_gbps"] == 63
    assert "hosts" in verdict["judged"]
    assert "calls" not in verdict["judged"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--snapshot"], "no RDMA adapter"),
        (["--snapshot", "true"], "takes no command"),
        (["--snapshot", "--no-host-state"], "contradict"),
        (["-k", "--no-callers", "true"], "contradict"),
    ],
)
def test_what_cannot_be_done_is_refused(tmp_path, arguments, message):
    command = [RDMADUMP, "-w", tmp_path / "run.pcap", *arguments]
    empty = os.environ | {"SYSFS_PATH": str(tmp_path)}
    done = subprocess.run(command, env=empty, capture_output=True, text=True, check=False)
    assert (done.returncode, list(tmp_path.iterdir())) == (125, [])
    assert message in done.stderr
