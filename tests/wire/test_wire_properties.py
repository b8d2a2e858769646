"""The analysis against a model of go-back-N. Each capture mixes many seeded connections, half of
which cross the wrap of the PSN. RDMASHARK_EXHAUSTIVE=1 runs twenty times as many.

SPDX-License-Identifier: GPL-2.0-or-later
"""

import os
import random

import pytest
from go_back_n import Damage, Run
from wire_results import analysis, findings, flagged, kinds, merge, verdict

from labs.wire.packets import PSNS, SECOND, Connection, address, write

CONNECTIONS = 240 if os.environ.get("RDMASHARK_EXHAUSTIVE") else 12

# IPv6 has no Identification, which leaves only the order and the times to go by.
each_carrier = pytest.mark.parametrize("carrier", ["ipv4", "ipv6"])
each_tap = pytest.mark.parametrize("tap", ["requester", "responder"])


def play(damage):
    runs = []
    for number in range(CONNECTIONS):
        seeded = random.Random(f"{damage} {number}")
        first_psn = PSNS - seeded.randrange(1, 100) if number % 2 else seeded.randrange(PSNS)
        connection = Connection(2 * number + 1, 2 * number + 2)
        runs.append(Run(connection, damage, seeded, first_psn).play())
    return runs


def capture_at(tap, runs, folder, carrier="ipv4", offset=0):
    seen = sorted((one for run in runs for one in run.taps[tap]), key=lambda one: one.packet.time)
    return write(folder / f"{tap}.pcap", [one.packet for one in seen], carrier, offset), seen


def true_frames(seen, flag):
    return [number for number, one in enumerate(seen, 1) if flag in one.truth]


def total(runs, name):
    return sum(run.counts[name] for run in runs)


@each_carrier
def test_every_mark_at_the_requester_is_the_truth(carrier, tmp_path):
    damage = Damage(loss=0.03, answer_loss=0.03, reordering=0.02)
    capture, seen = capture_at("requester", play(damage), tmp_path, carrier)
    rows = analysis(capture, "acks_frame", "rdma.stream")

    for flag in ("retransmission", "retry", "nak", "out_of_order", "unseen", "duplicate"):
        assert flagged(rows, flag) == true_frames(seen, flag), flag
    assert len(flagged(rows, "retry")) > CONNECTIONS
    assert len({row["rdma.stream"] for row in rows}) == CONNECTIONS
    for row, one in zip(rows, seen, strict=True):
        if row["acks_frame"]:
            request = seen[int(row["acks_frame"]) - 1].packet
            assert (request.psn, request.source) == (one.packet.psn, one.packet.destination)


@each_carrier
def test_the_responder_s_counts(carrier, tmp_path):
    runs = play(Damage(loss=0.03, answer_loss=0.03, reordering=0.02))
    rows = analysis(capture_at("responder", runs, tmp_path, carrier)[0])
    assert len(flagged(rows, "nak")) == total(runs, "nak")
    assert len(flagged(rows, "duplicate_request")) == total(runs, "duplicate_request")


@each_carrier
@each_tap
@pytest.mark.parametrize("sniffer_loss", [0, 0.05])
def test_loss_is_found_where_it_was_and_nowhere_else(carrier, tap, sniffer_loss, tmp_path):
    runs = play(Damage(loss=0.008, sniffer_loss=sniffer_loss))
    found = findings(capture_at(tap, runs, tmp_path, carrier)[0])
    harmed = {address(run.connection.responder, carrier) for run in runs if run.counts["lost"]}
    blamed = {place["address"] for place in found[0]["where"] if place["qpn"] == 0x22}

    assert 0 < len(harmed) < CONNECTIONS
    assert [kind for kind in kinds(found) if "note" not in kind] == ["warning packet_loss"]
    assert blamed <= harmed
    # The loss of the very last packet leaves no trace at the responder.
    assert len(blamed) >= 0.9 * len(harmed)


@each_carrier
def test_reordering_is_not_loss(carrier, tmp_path):
    capture, _ = capture_at("responder", play(Damage(reordering=0.03)), tmp_path, carrier)
    assert kinds(findings(capture)) == ["warning reordering"]


@each_carrier
@each_tap
def test_a_bad_sniffer_makes_only_notes(carrier, tap, tmp_path):
    runs = play(Damage(sniffer_loss=0.3, sniffer_copies=0.3))
    capture, seen = capture_at(tap, runs, tmp_path, carrier)
    rows = analysis(capture)

    assert sorted(kinds(findings(capture))) == ["note capture_gaps", "note duplicates"]
    assert flagged(rows, "duplicate") == true_frames(seen, "duplicate")
    assert flagged(rows, "retransmission") == flagged(rows, "out_of_order") == []


@pytest.mark.parametrize("skew", [0, 3600 * SECOND, -SECOND // 1000])
def test_two_taps_place_the_loss_whatever_their_clocks(skew, tmp_path):
    runs = play(Damage(loss=0.02, answer_loss=0.02))
    near, _ = capture_at("requester", runs, tmp_path)
    far, _ = capture_at("responder", runs, tmp_path, offset=skew)
    judged = verdict(merge(tmp_path / "both.pcapng", near, far))

    assert kinds(judged["findings"]) == ["warning packet_loss"]
    # A connection that lost only ACKs, each covered by the next, came to no harm.
    harmed = [run for run in runs if run.counts["retry"]]
    assert judged["findings"][0]["values"]["between_taps"] == total(harmed, "lost")


@each_carrier
@pytest.mark.parametrize("skew", [0, 100_000, 3600 * SECOND])
def test_two_healthy_taps_merged_into_one_interface_make_only_notes(carrier, skew, tmp_path):
    runs = play(Damage())
    near, _ = capture_at("requester", runs, tmp_path, carrier)
    far, _ = capture_at("responder", runs, tmp_path, carrier, skew)
    assert verdict(merge(tmp_path / "both.pcapng", near, far, taps=False))["status"] == "ok"


def test_one_pass_and_two_agree(tmp_path):
    damage = Damage(0.03, 0.03, 0.02, 0.05, 0.05)
    capture, _ = capture_at("responder", play(damage), tmp_path)
    names = ("acks_frame", "ack_rtt", "in_flight", "psn", "new_bytes", "rto", "rdma.stream")

    assert analysis(capture, *names) == analysis(capture, *names, options=("-2",))
    assert verdict(capture) == verdict(capture, "-2")
