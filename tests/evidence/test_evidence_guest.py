"""Completions, callers and the host's state on a real kernel, held against what the program, the
kernel and rdma-core's own tools say.

SPDX-License-Identifier: GPL-2.0-or-later
"""

import errno
import ipaddress
import json
import re
import struct
import subprocess
from pathlib import Path

import pytest

from harness import ROOT, fields, json_report
from records import Kind, Tag, read_records

pytestmark = [pytest.mark.guest, pytest.mark.xdist_group("evidence_guest")]

WAYS = ["plain", "extended"]


@pytest.fixture(scope="module")
def guest(tmp_path_factory):
    folder = tmp_path_factory.mktemp("evidence")
    script = Path(__file__).with_name("evidence.sh")
    subprocess.run([ROOT / "tests/labs/guest/run", script, folder], check=True, timeout=1500)
    return folder


def told(guest: Path, name: str) -> dict[str, int]:
    """What the program printed; of a name that comes twice, the last."""
    lines = (guest / f"{name}.out").read_text().splitlines()
    return {key: int(value) for key, value in map(str.split, lines)}


def rows(guest: Path, name: str, where: str, *names: str) -> list[list[str]]:
    return [list(row.values()) for row in fields(guest / f"{name}.pcap", *names, where=where)]


def numbers(guest: Path, name: str, where: str, *names: str) -> list[list[int]]:
    return [[int(value, 0) for value in row] for row in rows(guest, name, where, *names)]


def findings(guest: Path, name: str) -> list[tuple[str, str]]:
    found = json_report(guest / f"{name}.pcap", "rdma,json")["findings"]
    return [(f["kind"], f["severity"]) for f in found]


@pytest.mark.parametrize("name", [f"{way}-bad-key{how}" for way in WAYS for how in ("", "-dlvsym")])
def test_a_failed_completion_is_what_the_program_polled(guest, name):
    seen = told(guest, name)
    names = ["uverbs.wc.status", "uverbs.wc.wr_id", "uverbs.wc.qp_num", "uverbs.caller"]
    assert rows(guest, name, "uverbs.wc.status && !uverbs.wr.known", *names) == [
        [
            str(seen["status"]),
            f"{seen['wr_id']:#018x}",
            str(seen["qp_num"]),
            f"next_completion (failing.c:{seen['poll_line']})",
        ]
    ]


@pytest.mark.parametrize("way", WAYS)
def test_the_data_path_has_the_request_that_failed_and_not_the_one_before(guest, way):
    seen = told(guest, f"{way}-bad-key-data")
    names = ["wr.rkey", "wr.remote_addr", "wr.length", "sge.addr", "sge.lkey", "wr.known.ambiguous"]
    shown = numbers(
        guest, f"{way}-bad-key-data", "uverbs.wc.status", *(f"uverbs.{n}" for n in names)
    )
    assert shown == [[seen["rkey"], seen["addr"] + 2048, 100, seen["addr"], seen["lkey"], 0]]


def test_a_failed_receive_has_its_request_too(guest):
    names = ["uverbs.wr.known.receive", "uverbs.wr.length"]
    assert sorted(numbers(guest, "short-receive", "uverbs.wc.status", *names)) == [
        [0, 200],
        [1, 10],
    ]


def test_redaction_blanks_a_requests_keys_and_keeps_the_rest(guest):
    (failed,) = (r for r in read_records(guest / "redacted.pcap") if r.kind == Kind.COMPLETION)
    request = struct.unpack("QQQ8IQII", failed.find(Tag.WORK_REQUEST))
    assert (request[1], request[3], request[-1]) == (100, 0, 0)
    assert rows(guest, "redacted", "uverbs.wc.status", "uverbs.wc.status", "uverbs.wr.rkey") == [
        ["10", ""]
    ]
    assert rows(guest, "redacted", "rdmahost.gid.gid == ::ffff:192.0.2.1", "frame.number")


@pytest.mark.parametrize("way", WAYS)
def test_flushes_are_counted_and_are_no_failure(guest, way):
    counts = numbers(guest, f"{way}-flushes", "uverbs.wc.status", "uverbs.count")
    assert sum(count for (count,) in counts) == told(guest, f"{way}-flushes")["flushes"]
    assert len(counts) < 16
    assert "failed" not in (guest / f"{way}-flushes.err").read_text()
    assert findings(guest, f"{way}-flushes") == []


def test_refused_posts(guest):
    seen = told(guest, "full-queue")
    shown = numbers(
        guest, "full-queue", 'uverbs.verb == "post_recv"', "uverbs.errno", "uverbs.count"
    )
    assert shown == [[seen["error"], count] for count in [1, *(2**n for n in range(10))]]
    assert sum(count for _, count in shown) == seen["refused"]
    batch = numbers(guest, "long-inline", "uverbs.wr.known.batch == 1", "uverbs.errno")
    assert batch == [[told(guest, "long-inline")["error"]]]


def test_callers(guest):
    def callers(name: str, verb: str) -> set[str]:
        return {row[0] for row in rows(guest, name, f'uverbs.verb == "{verb}"', "uverbs.caller")}

    seen = told(guest, "stacks")
    assert callers("stacks", "create_qp") == {f"make_qp (failing.c:{seen['create_line']})"}
    assert callers("healthy", "create_qp") == {""}
    assert callers("many-sges", "create_qp") == callers("stacks", "create_qp")
    assert f"move_to_rtr (failing.c:{seen['rtr_line']})" in callers("healthy", "modify_qp")
    ((stack,),) = rows(guest, "plain-bad-key", "uverbs.wc.status", "uverbs.stack.function")
    assert stack.split(",")[:2] == ["next_completion", "bad_key"]


def test_the_programs_own_sizes_are_kept(guest):
    where = 'uverbs.verb == "create_qp"'
    names = ["uverbs.asked.max_send_wr", "uverbs.watched.completions"]
    assert numbers(guest, "healthy", where, *names) == [[16, 1]] * 2


def test_each_part_can_be_left_out(guest):
    def kinds(name: str) -> set[Kind]:
        return {Kind(r.kind) for r in read_records(guest / f"{name}.pcap", host_state=True)}

    assert kinds("unwatched") <= {Kind.IOCTL, Kind.WRITE}
    assert not rows(guest, "unwatched", "uverbs.caller || uverbs.watched", "frame.number")
    assert told(guest, "unwatched")["status"] == 10
    assert rows(guest, "only-named", "", "uverbs.verb") == [["reg_mr"]]
    assert {Kind.COMPLETION, Kind.PORT_STATE, Kind.EXIT} <= kinds("failures")
    assert Kind.IOCTL not in kinds("failures")


def test_the_adapter_is_as_ibv_devinfo_prints_it(guest):
    devinfo = (guest / "devinfo.txt").read_text()
    limits = re.findall(
        r"^\t(max_(?:qp|qp_wr|sge|cq|cqe|mr|pd|srq|mr_size)):\s+(\w+)$", devinfo, re.M
    )
    names = [f"rdmahost.adapter.{name}" for name, _ in limits]
    assert len(limits) == 9
    assert numbers(guest, "healthy", names[0], *names) == [[int(value, 0) for _, value in limits]]

    gids = [
        ipaddress.ip_address(gid) for gid in re.findall(r"GID\[ *\d+\]:\s+(\S+), RoCE v2", devinfo)
    ]
    names = ["gid.gid", "gid.type", "gid.interface", "gid.prefix_length", "port.interface_mtu"]
    first, last = rows(guest, "healthy", "rdmahost.port.number", *(f"rdmahost.{n}" for n in names))
    assert [ipaddress.ip_address(gid) for gid in first[0].split(",")] == gids
    assert first[1:] == last[1:] == ["2,2", "dummy0,dummy0", "64,24", "1500"]
    kernel = (guest / "kernel.txt").read_text().strip()
    names = ["rdmahost.system.moment", "rdmahost.system.kernel"]
    assert rows(guest, "healthy", names[0], *names) == [["start", kernel], ["end", kernel]]


def test_counters_rise_as_in_sysfs(guest):
    def read(moment: str) -> dict[str, int]:
        lines = (guest / f"counters-{moment}.txt").read_text().splitlines()
        return {name[2:]: int(value) for name, value in (line.split(":") for line in lines)}

    before, after = read("before"), read("after")
    names = ["rdmahost.counter.rose", "rdmahost.counter.rise"]
    ((rose, by),) = rows(guest, "no-answer", names[0], *names)
    shown = dict(zip(rose.split(","), map(int, by.split(",")), strict=True))
    assert (
        shown["retry_exceeded_err"]
        == after["retry_exceeded_err"] - before["retry_exceeded_err"]
        == 1
    )


def test_ranks_limits_and_exits(guest):
    started = rows(
        guest, "ranks", "rdmahost.memlock", "rdmahost.program", "rdmahost.rank", "rdmahost.memlock"
    )
    assert [row[:2] for row in started] == [["failing", "4"], ["failing", "5"], ["sh", ""]]
    assert started[1][2] == str(2048 * 1024)
    names = [f"rdmahost.exit.{name}" for name in ("status", "signal", "command")]
    ended = rows(guest, "ranks", f"rdmahost.record.kind == {Kind.EXIT:d}", *names)
    assert ended == [["0", "", ""], ["", "9", ""], ["7", "", "1"]]
    assert b"plain killed" not in (guest / "ranks.pcap").read_bytes()


def test_a_snapshot_lists_what_the_rdma_tool_does(guest):
    listed = json.loads((guest / "qps.json").read_text())
    expected = sorted([qp["lqpn"], qp["rqpn"], qp["pid"]] for qp in listed if qp["type"] == "RC")
    names = ["rdmahost.qp.qpn", "rdmahost.qp.dest_qp_num", "rdmahost.pid"]
    assert sorted(numbers(guest, "snapshot", 'rdmahost.qp.type == "RC"', *names)) == expected
    assert len(expected) == 2
    assert findings(guest, "snapshot") == []


def test_a_snapshot_has_the_addresses_of_rdma_cm(guest):
    names = ["rdmahost.qp.source", "rdmahost.qp.destination", "rdmahost.program"]
    server = rows(guest, "snapshot-cm", "rdmahost.qp.source_port == 7174", *names)
    client = rows(guest, "snapshot-cm", "rdmahost.qp.destination_port == 7174", *names)
    assert server == client == [["::ffff:192.0.2.1", "::ffff:192.0.2.1", "rping"]]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("healthy", []),
        ("many-sges", [("above_limit", "error")]),
        ("no-grh", [("no_grh", "error")]),
        ("ranks", [("program_failed", "warning")]),
        ("no-nodes", [("no_usable_adapter", "error")]),
        ("port-goes-down", [("port_down", "warning")]),
        ("port-is-down", [("port_down", "warning")]),
    ],
)
def test_with_nothing_asked_by_the_program(guest, name, expected):
    assert findings(guest, name) == expected


def test_a_missing_node_and_a_ports_event(guest):
    assert numbers(guest, "no-nodes", "rdmahost.adapter.node", "rdmahost.adapter.node_error") == [
        [errno.ENOENT]
    ]
    assert rows(
        guest, "port-goes-down", 'rdmahost.event.type == "PORT_ERR"', "rdmahost.event.port"
    )[0] == ["1"]
