"""Each check of hosts where it fires, and beside it the look-alike where it must not.

SPDX-License-Identifier: GPL-2.0-or-later
"""

import errno
from pathlib import Path
from typing import Any

import pytest
from built_hosts import DOWN, GIDS, INIT, ROCE_V1, ROCE_V2, Host

import call_script as verbs
from harness import json_report
from records import Kind, Record, write_pcap

PORT_ACTIVE, PORT_ERR = 9, 10
SIGKILL, SIGSEGV, SIGTERM = 9, 11, 15


def judge(folder: Path, records: list[Record]) -> list[dict[str, Any]]:
    return json_report(write_pcap(folder / "hosts.pcap", records), "rdma,json")["findings"]


def kinds(folder: Path, records: list[Record]) -> list[tuple[str, str]]:
    return [(found["kind"], found["severity"]) for found in judge(folder, records)]


def job(*changes: dict[str, Any]) -> list[Record]:
    hosts = [Host(f"node{number}", change) for number, change in enumerate(changes)]
    return [record for host in hosts for record in host.start() + host.process()]


def with_qp(folder: Path, host: str) -> list[Record]:
    script = verbs.Script(folder)
    script.host = host
    script.create_qp(1, verbs.RC, qpn=0x11)
    script.modify_qp(1, verbs.INIT, verbs.TO_INIT)
    script.modify_qp(1, verbs.RTR, verbs.TO_RTR, grh=True, dgid="10.9.9.9", gid_index=3)
    return script.records


@pytest.mark.parametrize(
    ("change", "setting", "value", "usual", "severity"),
    [
        ({"firmware": "28.36.1010"}, "firmware", "28.36.1010", "28.39.1002", "note"),
        ({"kernel": "5.15.0"}, "kernel", "5.15.0", "6.8.0", "note"),
        ({"rdma_core": "39.0"}, "rdma_core", "39.0", "50.0", "note"),
        ({"active_mtu": 3}, "mtu", "1024", "4096", "warning"),
        (
            {"gids": [*GIDS[:2], ("fe80::2", ROCE_V1), ("fe80::2", ROCE_V2), *GIDS[2:]]},
            "gid_index",
            "5",
            "3",
            "note",
        ),
        ({"memlock": 65536}, "memlock", "64 KiB", "unlimited", "warning"),
        ({"pcie_width": 8}, "pcie_width", "8", "16", "warning"),
        ({"pcie_speed": 8000}, "pcie_speed", "8000", "32000", "warning"),
        ({"pfc_enabled": 0}, "pfc", "none", "3", "warning"),
        ({"dscp_map": "none"}, "trust", "PCP", "DSCP", "warning"),
        (
            {"rate": "100 Gb/sec (1X NDR)"},
            "rate",
            "100 Gb/sec (1X NDR)",
            "400 Gb/sec (4X NDR)",
            "warning",
        ),
    ],
)
def test_the_odd_host_out(tmp_path, change, setting, value, usual, severity):
    (found,) = judge(tmp_path, job(change, {}, {}, {}))
    assert (found["kind"], found["severity"]) == ("host_differs", severity)
    assert found["values"] == {
        "setting": setting,
        "value": value,
        "usual": usual,
        "agreeing": 3,
        "hosts": 4,
    }
    assert [place["host"] for place in found["where"]] == ["node0"]


def test_hosts_that_are_alike_or_not_comparable(tmp_path):
    other_model = {"board_id": "MT_2", "firmware": "22.1.1", "active_mtu": 3}
    assert judge(tmp_path, job({}, {}, other_model, {"memlock": 65536, "cap_ipc_lock": 1})) == []


def test_without_a_majority_or_when_better_it_is_a_note(tmp_path):
    small = {"active_mtu": 3}
    for changes, odd in [((small, {}), "node0"), ((small, small, {}), "node2")]:
        (found,) = judge(tmp_path, job(*changes))
        assert (found["severity"], found["where"][0]["host"]) == ("note", odd)


def test_many_odd_hosts_and_adapters_are_one_finding(tmp_path):
    hosts = [Host(f"node{n}", {"active_mtu": 3} if n % 10 == 0 else {}) for n in range(300)]
    (found,) = judge(tmp_path, [r for host in hosts for r in host.start() + host.adapter("mlx5_1")])
    assert (found["count"], len(found["where"])) == (60, 60)


def test_one_index_that_is_another_kind_of_gid_on_one_host(tmp_path):
    shifted = {"gids": [*GIDS[:2], ("fe80::2", ROCE_V1), ("fe80::2", ROCE_V2), *GIDS[2:]]}
    records = job(shifted, {}, {}) + [r for n in range(3) for r in with_qp(tmp_path, f"node{n}")]
    (found,) = (f for f in judge(tmp_path, records) if f["severity"] != "note")
    assert (found["values"]["value"], found["values"]["usual"]) == (
        "RoCE v2 link-local",
        "RoCE v2 IPv4",
    )


def test_a_port_that_is_down(tmp_path):
    host = Host("node1")
    spare = host.start() + host.adapter("mlx5_1", state=DOWN)
    assert kinds(tmp_path, spare) == []
    used = (
        Host("node1", {"state": DOWN}).start() + host.adapter("mlx5_1") + with_qp(tmp_path, "node1")
    )
    assert kinds(tmp_path, used) == [("port_down", "error")]
    (found,) = judge(tmp_path, Host("node1", {"state": INIT, "moment": "snapshot"}).start())
    assert (found["severity"], "no subnet manager" in found["text"]) == ("error", True)
    brought_up = [*Host("node1", {"state": INIT}).start(), host.port()]
    assert kinds(tmp_path, brought_up) == []


def test_a_port_that_is_down_on_one_host_alone_is_one_finding(tmp_path):
    assert kinds(tmp_path, job({"state": DOWN}, {}, {})) == [("port_down", "warning")]
    spares = [Host(f"node{n}").adapter("mlx5_1", state=4 if n else DOWN) for n in range(3)]
    (found,) = judge(tmp_path, job({}, {}, {}) + [record for spare in spares for record in spare])
    assert (found["values"]["setting"], found["where"][0]["device"]) == ("port_state", "mlx5_1")


def test_a_port_that_goes_down_and_comes_back(tmp_path):
    host = Host("node1")
    flap = [host.record(Kind.PORT_EVENT, {"type": t, "port": 1}) for t in (PORT_ERR, PORT_ACTIVE)]
    assert kinds(tmp_path, [*host.start(), *flap, host.port()]) == [("port_down", "note")]
    used = [*host.start(), *with_qp(tmp_path, "node1"), *flap, host.port()]
    assert kinds(tmp_path, used) == [("port_down", "warning")]


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({"pcie_width": 8}, [("pcie_degraded", "warning")]),
        ({"pcie_width": 8, "rate": "200 Gb/sec (4X HDR)"}, [("pcie_degraded", "note")]),
        ({"pcie_width": None}, []),
        ({"pcie_width": 8, "pcie_max_width": 8}, []),
    ],
)
def test_a_pcie_link(tmp_path, change, expected):
    assert kinds(tmp_path, job(change)) == expected


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"node_error": errno.ENOENT}, "container"),
        ({"node_error": errno.EPERM}, "EPERM"),
        ({"node": None, "node_error": None}, "ib_uverbs"),
        ({}, "provider"),
    ],
)
def test_no_adapter_can_be_opened(tmp_path, change, words):
    host = Host("node1", {"open_error": errno.ENODEV} | change)
    (found,) = judge(tmp_path, host.start() + host.process(process=0, status=1, command=1))
    assert (found["kind"], found["severity"], words in found["text"]) == (
        "no_usable_adapter",
        "error",
        True,
    )


def test_an_adapter_that_the_program_did_without(tmp_path):
    host = Host("node1", {"open_error": errno.ENODEV, "node_error": errno.ENOENT})
    over_tcp = host.process(process=0, status=0, command=1)
    assert kinds(tmp_path, host.start() + over_tcp) == [("no_usable_adapter", "warning")]
    assert kinds(tmp_path, host.start() + Host("node1").adapter("mlx5_1") + over_tcp) == []


def test_of_many_that_failed_the_crash_is_named(tmp_path):
    host = Host("node1")
    records = host.start() + host.process(101, signal=SIGTERM) + host.process(102, status=1)
    records += host.process(103, signal=SIGSEGV) + host.process(
        104, process=0, status=139, command=1
    )
    (found,) = judge(tmp_path, records)
    assert (found["kind"], found["severity"], found["count"]) == ("program_failed", "warning", 4)
    assert (found["where"][0]["rank"], found["values"]["signal"]) == (3, SIGSEGV)


def test_a_server_that_its_script_stops(tmp_path):
    host = Host("node1")
    script = host.process(102, process=0, status=0, command=1)
    assert kinds(tmp_path, host.process(101, signal=SIGTERM) + script) == [
        ("program_failed", "note")
    ]
    assert kinds(tmp_path, host.process(101, signal=SIGKILL) + script) == [
        ("program_failed", "warning")
    ]
    assert kinds(tmp_path, host.process(signal=SIGTERM, command=1)) == [
        ("program_failed", "warning")
    ]


def test_only_a_finding_that_can_account_for_a_failure_takes_its_place(tmp_path):
    host = Host("node1", {"pcie_width": 8})
    assert {kind for kind, _ in kinds(tmp_path, host.start() + host.process(status=1))} == {
        "pcie_degraded",
        "program_failed",
    }
    host = Host("node1", {"state": DOWN})
    assert kinds(tmp_path, host.start() + host.process(status=1)) == [("port_down", "error")]
