"""Two processes with one mistake each time, on a real kernel with soft-RoCE.

SPDX-License-Identifier: GPL-2.0-or-later
"""

import json
import os
import re
import subprocess

import pytest

from harness import ROOT, rdmashark

pytestmark = [pytest.mark.guest, pytest.mark.xdist_group("two_ends")]

FLUSHED = "5"  # the status that the program printed
HEALTHY = ["send", "write", "reconnect", "command", "same_mtu"]
NOTES = {"unused_qp_access": "qp_access", "unused_reads": "read_depth"}
# The kind of the only finding, and words of its text.
CAUSES = {
    "wrong_qpn": ("wrong_dest_qpn", "ran out of retries because dest_qp_num"),
    "swapped_qpn": ("wrong_dest_qpn", "bytes swapped"),
    "wrong_psn": ("psn_mismatch", "sq_psn is 0x1500 and the peer's rq_psn is 0x1000"),
    "wrong_gid": ("gid_mismatch", "dgid is 192.0.2.77 and the peer's address is 192.0.2.1"),
    "larger_mtu": ("path_mtu_mismatch", "path_mtu is 1024 and the peer's is 512"),
    "other_mtu": ("path_mtu_mismatch", "path_mtu is 1024 and the peer's is 512"),
    "peer_is_uc": ("type_mismatch", "is UC"),
    "peer_in_init": ("peer_not_ready", "never left INIT"),
    "peer_late": ("peer_not_ready", "reached RTR only"),
    "no_qp_access": ("qp_access", "lack REMOTE_WRITE;"),
    "no_reads": ("read_depth", "max_dest_rd_atomic is 0"),
    "peer_exits": ("peer_gone", "exited with status 3"),
    "peer_killed": ("peer_gone", "was killed by SIGKILL"),
    "peer_destroys_qp": ("peer_gone", "destroyed its QP"),
    "no_receive": ("receiver_not_ready", "rnr_retry 2 and the peer's min_rnr_timer 12"),
    "short_receive": ("receive_too_short", "4096 bytes, is longer than the peer's receive, of 100"),
    "read_only_receive": ("local_access", "the peer's receive names lkey"),
    "unknown_rkey": ("remote_access", "never registered"),
    "swapped_rkey": ("remote_access", "the bytes are swapped"),
    "deregistered_rkey": ("remote_access", "had deregistered"),
    "other_pd_rkey": ("remote_access", "another PD"),
    "beyond_remote": ("remote_access", "that region has 8192 bytes"),
    "no_remote_write": ("remote_access", "lacks REMOTE_WRITE"),
    "unknown_lkey": ("local_access", "never registered"),
    "other_pd_lkey": ("local_access", "another PD"),
    "beyond_local": ("local_access", "that region has 8192 bytes"),
    "no_local_write": ("local_access", "lacks LOCAL_WRITE"),
    # Without --data-path
    "plain_wrong_qpn": ("wrong_dest_qpn", "ran out of retries because dest_qp_num"),
    "plain_no_qp_access": ("qp_access", "most likely because"),
    "plain_no_reads": ("read_depth", "most likely because"),
    "plain_other_pd_rkey": ("remote_access", "has no memory region"),
    "plain_deregistered_rkey": ("remote_access", "had deregistered the only region"),
    "plain_beyond_remote": ("remote_access", "may lie outside the region"),
    # Between two devices, the first three with their packets
    "wire_swapped_rkey": ("remote_access", "the bytes are swapped"),
    "wire_wrong_qpn": ("wrong_dest_qpn", "ran out of retries because dest_qp_num"),
    "wire_no_receive": ("receiver_not_ready", "ran out of RNR retries"),
    "wire_cut": ("no_answer", "attributes fit together"),
    "networks": ("gid_mismatch", "on different networks"),
    "link_local": ("gid_mismatch", "is link-local"),
    "port_down": ("port_down", "the peer's port went down"),
}


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("two_ends")
    script = ROOT / "tests/connections/two_ends.sh"
    subprocess.run(
        [ROOT / "tests/labs/guest/run", script, folder],
        env={"GUEST_TIMEOUT": "900"} | os.environ,
        check=True,
    )
    return folder


def judge(runs, name):
    """The exit status, and the verdict without what it says of the guest itself."""
    done = rdmashark("--json", *runs.glob(f"{name}.pcap"), *runs.glob(f"{name}-*.pcap"))
    verdict = json.loads(done.stdout)
    verdict["findings"] = [
        found
        for found in verdict["findings"]
        if found["topic"] != "hosts" or found["severity"] != "note"
    ]
    return done.returncode, verdict


@pytest.mark.parametrize("name", [*HEALTHY, *NOTES])
def test_a_run_that_works_has_no_warning(runs, name):
    status, verdict = judge(runs, name)
    notes = [(NOTES[name], "note")] if name in NOTES else []
    assert [(found["kind"], found["severity"]) for found in verdict["findings"]] == notes
    assert status == 0
    assert {"connections", "completions"} <= set(verdict["judged"])
    assert len(verdict["connections"]) == 1 + (name == "reconnect")


@pytest.mark.parametrize("name", CAUSES)
def test_each_mistake_is_the_only_finding(runs, name):
    status, verdict = judge(runs, name)
    kind, words = CAUSES[name]
    if kind == "local_access" and (runs / f"{name}.txt").read_text().split()[-1] == FLUSHED:
        kind, words = "failed_completion", "only as flushed"
    assert [found["kind"] for found in verdict["findings"]] == [kind]
    assert words in verdict["findings"][0]["text"]
    assert status == 2
    assert len(verdict["connections"]) == 1


def test_the_finding_has_the_program_s_own_numbers_and_line(runs):
    qpn, peer_qpn, status = map(int, (runs / "plain_wrong_qpn.txt").read_text().split())
    (found,) = judge(runs, "plain_wrong_qpn")[1]["findings"]
    expected = {"qpn": qpn, "dest_qp_num": peer_qpn + 100, "expected": peer_qpn, "status": status}
    assert found["values"].items() >= expected.items()

    line = int(re.search(r"; set at endpoint\.c:(\d+)\.$", found["text"])[1])
    source = (ROOT / "tests/labs/guest/two_ends/endpoint.c").read_text().splitlines()
    assert "ibv_modify_qp" in source[line - 1]
    assert '"to RTR"' in "".join(source[line - 1 : line + 4])


def test_a_run_that_waited_for_a_receive_is_told_what_that_cost(runs):
    status, verdict = judge(runs, "late_receive")
    (found,) = verdict["findings"]
    assert (status, found["kind"]) == (1, "receiver_not_ready")
    assert found["values"]["rnr_wait"] == 0.65536


@pytest.mark.parametrize("name", ["wire_swapped_rkey", "wire_wrong_qpn", "wire_no_receive"])
def test_the_packets_are_counted_in_the_connection_of_the_calls(runs, name):
    (connection,) = judge(runs, name)[1]["connections"]
    assert all(end["pid"] for end in connection["ends"])
    assert sum(end["sent"]["packets"] for end in connection["ends"]) > 1
