"""Damages the wire between two soft-RoCE devices, and checks the analysis against the kernel.

WIRE_LAB_RUNS names a folder with an earlier run in default/ and sid/, to use in place of the guest.

SPDX-License-Identifier: GPL-2.0-or-later
"""

import os
from pathlib import Path

import pytest
from wire_results import analysis, findings, flagged, kinds, merge

from harness import frames
from labs.wire.runs import counters, netem_drops, record

pytestmark = pytest.mark.guest

A, B = "198.51.100.1", "198.51.100.2"

# For each run: the side whose capture shows the damage, and the verdict on that.
DAMAGE = {
    "clean": ("a", []),
    "loss": ("b", ["warning packet_loss"]),
    "loss-both-ways": ("a", ["warning packet_loss"]),
    "reorder": ("b", ["warning reordering"]),
    "duplicate": ("b", ["note duplicates"]),
    "corrupt": ("b", ["warning corruption"]),
    "ecn": ("b", ["warning congestion"]),
    "black-hole": ("b", ["error mtu_black_hole"]),
    "rnr": ("a", ["warning receiver_not_ready"]),
    "access": ("a", ["error remote_access"]),
    "too-long": ("a", ["error remote_error"]),
    "dead-peer": ("a", ["error no_answer"]),
    "cm": ("a", []),
    "cm-rejected": ("a", ["error rejected"]),
    "cm-unanswered": ("a", ["error no_answer"]),
}


@pytest.fixture(
    scope="module",
    params=[
        pytest.param(name, marks=pytest.mark.xdist_group(f"wire-{name}"))
        for name in ("default", "sid")
    ],
)
def lab(request, tmp_path_factory):
    if earlier := os.environ.get("WIRE_LAB_RUNS"):
        return Path(earlier) / request.param
    return record(tmp_path_factory.mktemp("wire"), request.param.removeprefix("default"))


@pytest.mark.parametrize("run", DAMAGE)
def test_the_first_finding_is_the_damage_done(lab, run, tmp_path):
    side, expected = DAMAGE[run]
    both = merge(tmp_path / "both.pcapng", lab / f"{run}.a.pcap", lab / f"{run}.b.pcap")

    for capture in (lab / f"{run}.{side}.pcap", both):
        found = kinds(findings(capture))
        assert found[:1] == expected
        # Some flipped bits are in headers, and leave more for the notes to say.
        assert all(run == "corrupt" and kind.startswith("note") for kind in found[1:]), found


def test_the_counts_are_the_kernel_s(lab, tmp_path):
    runs = [run for run in DAMAGE if not run.startswith("cm")]
    for run in runs:
        both = merge(tmp_path / "both.pcapng", lab / f"{run}.a.pcap", lab / f"{run}.b.pcap")
        rows = analysis(both, "frame.interface_id", "nak_code")
        at_a, at_b = ([row for row in rows if row["frame.interface_id"] == tap] for tap in "01")
        requester, responder = counters(lab, run, "a"), counters(lab, run, "b")

        def count(flag, tap):
            return sum(flag in row["flags"] for row in tap)

        assert {
            "out_of_seq_request": sum(row["nak_code"] == "0x60" for row in at_b),
            "send_rnr_err": count("rnr", at_b),
            "duplicate_request": count("duplicate_request", at_b),
        }.items() <= responder.items(), run
        assert count("rnr", at_a) == requester["rcvd_rnr_err"], run
        # rxe keeps no count of the retries that follow an RNR wait, but there is one for each NAK.
        retries = requester["rcvd_rnr_err"] or requester["completer_retry_err"]
        assert count("retry", at_a) == retries, run


def test_the_ce_marks_are_netem_s(lab):
    marked = flagged(analysis(lab / "ecn.b.pcap"), "ce")
    assert marked and marked == frames(lab / "ecn.b.pcap", "ip.dsfield.ecn == 3")
    # Linux 6.1 counts them among the drops. Later kernels do not.
    assert netem_drops(lab, "ecn") in (len(marked), 0)


@pytest.mark.parametrize("run", ["loss", "loss-both-ways"])
def test_two_taps_place_each_packet_that_netem_dropped(lab, run, tmp_path):
    both = merge(tmp_path / "both.pcapng", lab / f"{run}.a.pcap", lab / f"{run}.b.pcap")
    assert findings(both)[0]["values"]["between_taps"] == netem_drops(lab, run)


def test_a_black_hole_shows_at_the_sender_too(lab):
    (found,) = findings(lab / "black-hole.a.pcap")
    assert found["kind"] == "mtu_black_hole"
    assert found["values"] == {"from": A, "to": B, "payload": 1024, "retries": 3}
