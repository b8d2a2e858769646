"""Records afresh against the real kernel, in the soft-RoCE guest.

SPDX-License-Identifier: GPL-2.0-or-later
"""

import re
import subprocess
from errno import errorcode
from pathlib import Path

import pytest
from verbs_checks import HEALTHY, check_four_hosts, check_healthy, check_mistakes, read_tsv

from harness import ROOT, fields, frames, json_report, report

pytestmark = pytest.mark.guest

LAB = ROOT / "tests/labs/guest"
CAP = 1 << 19
LIBRARIES = [
    *("ucx_info", "ucx_worker", "fi_info", "fi_pingpong", "send_lat", "read_bw", "write_bw_cm"),
    *("rping", "pyverbs"),
]
# From the programs' source, and for max_sge from ibv_devinfo.
VALUES = {
    "blind_sges": {"asked": 1000, "limit": 32},
    "early_send": {"state": "RTR"},
    "gid_moved": {"gid": "::ffff:192.0.2.1"},
    "leak": {"limit": 400 * 1024, "regions": 100, "size": 4096},
}


def test_fresh_samples_are_explained_like_the_committed_ones(tmp_path):
    subprocess.run([LAB / "make-samples", tmp_path], check=True)
    for name in HEALTHY:
        (capture,) = tmp_path.glob(f"rxe-{name}.pcap*")
        check_healthy(capture)
    check_mistakes(tmp_path / "rxe-mistakes.pcap", tmp_path / "answers/rxe-mistakes.tsv")
    check_four_hosts(tmp_path / "rxe-four-hosts.pcap")


def test_the_qp_rules_are_the_kernel_s(tmp_path):
    script = "echo out; echo err >&2; rdmadump -q -w moves.pcap -- qp-moves && exit 7"
    done = subprocess.run(
        [LAB / "run", "-", tmp_path], input=script, capture_output=True, text=True, check=False
    )
    assert (done.returncode, done.stdout, done.stderr[-4:]) == (7, "out\n", "err\n"), done.stderr

    names = ("uverbs.qp.attr_mask", "uverbs.errno", "uverbs.why")
    rows = fields(tmp_path / "moves.pcap", *names, where='uverbs.verb == "modify_qp"')
    calls = [(int(mask, 0), errno, why) for mask, errno, why in map(dict.values, rows)]
    pairs = [(a, b) for a, b in zip(calls, calls[1:], strict=False) if a[0] & CAP]
    assert len(pairs) > 1000
    for (_, _, why_with_cap), (mask, errno, why) in pairs:
        only_cap = re.fullmatch(r"To go from \w+ to \w+, [\w ]+ have IBV_QP_CAP in.*", why_with_cap)
        assert bool(only_cap) == (errno == "0"), (hex(mask), why_with_cap)
        assert bool(why) == (errno != "0"), (hex(mask), why_with_cap)


@pytest.fixture(scope="module")
def recorded_alone(tmp_path_factory):
    folder = tmp_path_factory.mktemp("alone")
    subprocess.run([LAB / "run", LAB / "mistakes/record-alone", folder], check=True)
    return folder


@pytest.mark.xdist_group("recorded_alone")
@pytest.mark.parametrize("name", LIBRARIES)
def test_a_healthy_library_gets_no_warning(recorded_alone, name):
    if name.startswith("ucx") and not any(Path("/usr/lib").glob("*/ucx/libuct_ib.so*")):
        pytest.skip("this UCX was built without verbs")
    capture = recorded_alone / f"{name}.pcap"
    verdict = json_report(capture, "rdma,json")
    assert [f for f in verdict["findings"] if f["severity"] != "note"] == []
    assert frames(capture, "uverbs.life.cq"), "it should have used the adapter"
    assert (
        frames(capture, "_ws.expert.severity >= warning && !uverbs.unfinished_call", ("-2",)) == []
    )
    assert report(capture, "uverbs,errors").startswith("No errors")


@pytest.mark.xdist_group("recorded_alone")
@pytest.mark.parametrize(("name", "kind"), read_tsv(LAB / "mistakes/lone_cases.tsv"))
def test_a_mistake_is_the_verdict_s_first_finding(recorded_alone, name, kind):
    first = json_report(recorded_alone / f"{name}.pcap", "rdma,json")["findings"][0]
    seen = dict(read_tsv(recorded_alone / "errnos.tsv"))
    assert (first["kind"], first["values"]["errno"]) == (kind, errorcode[int(seen[name])])
    assert first["count"] == (20 if name == "flag_in_loop" else 1)
    assert first["values"].items() >= VALUES.get(name, {}).items()
    assert re.search(r"\((queues|memory|connections)\.c:\d+\)", first["where"][0]["caller"])


@pytest.mark.xdist_group("recorded_alone")
@pytest.mark.parametrize("name", ["port_down", "gid_moved"])
def test_a_port_s_events_stand_ahead_of_the_call_that_they_made_fail(recorded_alone, name):
    capture = recorded_alone / f"{name}.pcap"
    (failed,) = frames(capture, "uverbs.why")
    assert max(frames(capture, "rdmahost.event.type")) < failed


@pytest.mark.xdist_group("recorded_alone")
def test_a_leak_is_traced_to_its_line(recorded_alone):
    (regions, *_) = json_report(recorded_alone / "leak.pcap", "uverbs,json")["leaks"]
    assert (regions["count"], regions["bytes"]) == (100, 400 * 1024)
    assert regions["caller"].startswith("register_pages (memory.c:")
