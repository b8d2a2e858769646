"""Explanations at their edges, and their silence without evidence, on captures built by hand.

SPDX-License-Identifier: GPL-2.0-or-later
"""

from errno import EBUSY, EFAULT, EINVAL, ENOMEM, EPROTONOSUPPORT, ETIMEDOUT

import pytest

import call_script as v
from calls import RXE, SIW
from records import FILTERED, Section, Tag

KIB = 1024


@pytest.fixture
def script(tmp_path):
    return v.Script(tmp_path)


def kinds(script):
    return {frame: list(found) for frame, found in script.findings().items()}


def qp_in_init(script, handle=2, qp_type=v.RC):
    script.create_qp(handle, qp_type)
    script.modify_qp(handle, v.INIT, v.TO_INIT)


def test_the_locked_memory_limit_counts_whole_pages(script):
    def fail(length, limit, **more):
        return script.reg_mr(2, length, limit, error=ENOMEM, **more)

    limit = v.memlock(64 * KIB, pinned=32 * KIB)
    expected = {
        fail(32 * KIB, limit): [],
        fail(32 * KIB + 1, limit): ["memlock"],
        fail(32 * KIB, limit, address=0x10001): ["memlock"],
        fail(128 * KIB, v.memlock(64 * KIB, capable=True)): [],
        fail(1 << 40, v.memlock(v.UNLIMITED)): [],
        fail(256 * KIB, limit, access=1 | 64): [],  # on demand: nothing is pinned
        script.reg_mr(2, 512 * KIB, error=ENOMEM): ["not_in_capture"],
    }
    assert kinds(script) == expected


def test_the_limit_is_suspected_for_queues_only_where_it_is_near_and_they_are_pinned(script):
    low, high = v.memlock(64 * KIB), v.memlock(1 << 30)
    script.query_device(max_cqe=1 << 22)
    near = script.create_cq(1, 4096, low, error=ENOMEM)
    far = script.create_cq(1, 4097, high, error=ENOMEM)
    soft = script.create_cq(1, 4098, low, error=ENOMEM, driver=RXE, context=2)
    assert kinds(script) == {near: ["memlock"], far: [], soft: []}
    assert "Probably" in script.findings()[near]["memlock"]


def test_a_size_at_the_limit_is_not_blamed(script):
    script.query_device(max_cqe=1000, max_qp_wr=100)
    expected = {
        script.create_cq(1, 1000, error=EINVAL): [],
        script.create_cq(1, 1001, error=EINVAL): ["above_limit"],
        script.create_qp(2, recv_wr=101, error=ENOMEM): ["above_limit"],
        script.create_qp(2, recv_wr=102, srq=7, error=EINVAL): [],
        script.create_qp(2, recv_wr=103, inline=999, error=EINVAL): ["above_limit"],
    }
    assert kinds(script) == expected


def test_limits_come_from_any_process_of_the_same_host_only(script):
    script.query_device(max_cqe=1000)
    here = script.create_cq(1, 2000, error=EINVAL, process=2, pid=200, context=2)
    script.host = "node2"
    there = script.create_cq(1, 2000, error=EINVAL)
    assert kinds(script) == {here: ["above_limit"], there: ["not_in_capture"]}


def test_an_inline_size_that_worked_is_no_suspect(script):
    script.defaults = {"driver": RXE}
    script.query_device()
    script.create_qp(2, inline=256)
    worked = script.create_qp(3, inline=256, error=EINVAL)
    larger = script.create_qp(3, inline=257, error=EINVAL)
    assert kinds(script) == {worked: [], larger: ["inline_size"]}


@pytest.mark.parametrize(
    ("link_layer", "flags", "expected"),
    [(v.INFINIBAND, 0, []), (v.INFINIBAND, 1, ["no_grh"]), (v.ETHERNET, 0, ["no_grh"])],
)
def test_only_some_ports_need_a_grh(script, link_layer, flags, expected):
    script.query_port(link_layer, flags=flags)
    qp_in_init(script)
    failed = script.modify_qp(2, v.RTR, v.TO_RTR, grh=False, error=EINVAL)
    assert kinds(script) == {failed: expected}


def test_addresses_and_mtus(script):
    script.query_device(ports=2)
    script.query_port(v.ETHERNET, active_mtu=3)
    qp_in_init(script)

    def fail(error=EINVAL, **attributes):
        return script.modify_qp(2, v.RTR, v.TO_RTR, error=error, **attributes)

    expected = {
        fail(): [],
        fail(port=2): ["bad_port"],
        fail(port=3): ["bad_port"],
        fail(gid_index=8): ["empty_gid"],
        fail(ETIMEDOUT): ["no_route"],
        fail(mtu=4): [],  # mlx5 does not compare it with the port's
        fail(mtu=0): ["path_mtu"],
    }
    assert kinds(script) == expected


def test_qps_with_rules_of_their_own_are_not_judged(script):
    script.create_qp(2, v.DRIVER)
    dc = script.modify_qp(2, v.RTS, v.STATE, error=EINVAL)
    script.defaults = {"driver": SIW, "context": 2}
    script.create_qp(3)
    iwarp = script.modify_qp(3, v.RTS, v.STATE, error=EINVAL)
    assert kinds(script) == {dc: [], iwarp: []}


def test_an_xrc_sender_may_be_given_a_responder_s_attributes(script):
    qp_in_init(script, qp_type=v.XRC_SEND)
    failed = script.modify_qp(2, v.RTR, v.TO_RTR, error=EINVAL)
    assert kinds(script) == {failed: []}


def test_lost_records_silence_what_rests_on_history(script):
    script.alloc_pd(0)
    script.create_qp(2)
    script.lose(3)
    move = script.modify_qp(2, v.RTR, v.STATE, error=EINVAL)
    busy = script.dealloc_pd(0, error=EBUSY)
    script.modify_qp(2, v.RESET, v.STATE)
    again = script.modify_qp(2, v.RTR, v.STATE, error=EINVAL)
    lacking = ["not_in_capture"]
    assert kinds(script) == {move: lacking, busy: lacking, again: ["illegal_transition"]}


def test_a_loss_on_another_host_silences_nothing(script):
    script.create_qp(2)
    script.host = "node2"
    script.lose(3)
    script.host = "node1"
    move = script.modify_qp(2, v.RTR, v.STATE, error=EINVAL)
    assert kinds(script) == {move: ["illegal_transition"]}


def test_a_recorder_s_filter_silences_what_rests_on_history(script):
    script.create_qp(2, flags=FILTERED)
    move = script.modify_qp(2, v.RTR, v.STATE, error=EINVAL, flags=FILTERED)
    assert kinds(script) == {move: ["not_in_capture"]}


def test_only_users_that_remain_are_named(script):
    script.alloc_pd(0)
    script.alloc_pd(1)
    for handle in range(2, 10):
        script.reg_mr(handle, handle * KIB)
    script.dereg_mr(2)
    script.rereg_mr(4, flags=2, pd=1)
    first, second = script.dealloc_pd(0, error=EBUSY), script.dealloc_pd(1, error=EBUSY)
    found = script.findings()
    assert (
        "MR 3 (3 KiB), MR 5 (5 KiB), MR 6 (6 KiB), MR 7 (7 KiB) and 2 more,"
        in (found[first]["in_use"])
    )
    assert "PD 1 is still used by MR 4 (4 KiB)," in found[second]["in_use"]


def test_mistakes_that_one_call_shows(script):
    script.alloc_pd(5)
    script.dealloc_pd(5)
    unreadable = Section(Tag.OUTPUT, b"", flags=1, full_length=12)
    expected = {
        script.dealloc_pd(5, error=EINVAL): ["destroyed"],
        script.reg_mr(2, KIB, unreadable, error=EFAULT): ["bad_pointer"],
        script.reg_mr(2, 0, error=EINVAL): ["bad_range"],
        script.reg_mr(2, v.UNLIMITED, error=EINVAL): ["bad_range"],
    }
    script.create_cq(1, error=EPROTONOSUPPORT)  # the library tries the older way next
    assert kinds(script) == expected


def test_connection_errors_give_their_reason_or_its_number(script):
    silent, strange = script.cm_event(7, -ETIMEDOUT), script.cm_event(8, 999)
    script.cm_event(9, 0)
    found = script.findings()
    assert list(found) == [silent, strange]
    assert "ETIMEDOUT: the peer's connection manager never" in found[silent]["unreachable"]
    assert found[strange]["rejected"].endswith("was rejected, with reason 999.")
