"""What the verdict makes of calls: causes by driver, probes, loops and leaks. Built by hand.

SPDX-License-Identifier: GPL-2.0-or-later
"""

import struct
from errno import EACCES, EADDRINUSE, EINVAL, ENETUNREACH, ENODATA, ENODEV, ENOENT, ENOMEM, EPERM

import pytest

import call_script as v
from calls import BNXT_RE, EFA, IRDMA, MLX5, RXE
from harness import frames, json_report, report
from records import UNFINISHED

KIB, MIB = 1 << 10, 1 << 20
PORT_ACTIVE, PORT_ERR, GID_CHANGE = 9, 10, 18


@pytest.fixture
def script(tmp_path):
    script = v.Script(tmp_path)
    script.defaults = {"driver": RXE}
    return script


def found(script):
    return [(f["kind"], f["severity"], f["count"]) for f in script.verdict()["findings"]]


def kinds(script):
    return {frame: list(causes) for frame, causes in script.findings().items()}


def qp_in_init(script, handle=2, qp_type=v.RC):
    script.create_qp(handle, qp_type)
    script.modify_qp(handle, v.INIT, v.TO_INIT)


def test_a_failure_with_no_known_cause_is_an_error(script):
    failed = script.alloc_pd(0, error=ENOMEM)
    (finding,) = script.verdict()["findings"]
    assert (finding["kind"], finding["severity"]) == ("failed_call", "error")
    assert (finding["frames"], finding["values"]) == (
        [failed],
        {"verb": "alloc_pd", "errno": "ENOMEM"},
    )
    assert frames(script.path, "uverbs.failed && _ws.expert.severity == warning") == [failed]


def test_one_mistake_is_one_finding_for_all_buffers_and_ranks(script):
    for rank in range(3):
        script.defaults |= {"pid": 100 + rank, "process": rank, "context": rank}
        for n in range(1, 51):
            script.reg_mr(1, n * KIB, address=n * MIB, access=2, error=EINVAL)
    (finding,) = script.verdict()["findings"]
    assert (finding["kind"], finding["count"]) == ("needs_local_write", 150)
    assert [place["pid"] for place in finding["where"]] == [100, 101, 102]
    assert [row["count"] for row in script.json()["errors"]] == [50, 50, 50]


def test_a_call_is_a_fault_only_if_it_never_returns(script):
    script.reg_mr(1, MIB, flags=UNFINISHED, call=7)
    assert found(script) == [("unfinished_call", "warning", 1)]
    script.reg_mr(1, MIB, call=7)
    assert found(script) == []


@pytest.mark.parametrize(
    ("driver", "inline", "expected"),
    [
        (RXE, 600, ["inline_size"]),
        (BNXT_RE, 97, ["inline_size"]),
        (BNXT_RE, 96, []),
        (MLX5, 60, []),
        (EFA, 32, []),
        (IRDMA, 64, []),
    ],
)
def test_the_inline_size_is_suspected_only_where_the_kernel_checks_it(
    script, driver, inline, expected
):
    script.defaults = {"driver": driver}
    script.query_device()
    failed = script.create_qp(2, inline=inline, error=EINVAL)
    assert kinds(script) == {failed: expected}


def test_efa_s_queues_have_limits_of_their_own(script):
    script.defaults = {"driver": EFA}
    script.query_device(max_qp_wr=4096, driver_part=struct.pack("<4xIIHH8x", 4096, 32768, 2, 3))
    expected = {
        script.create_qp(2, v.DRIVER, recv_wr=10922, error=ENOMEM): [],
        script.create_qp(2, v.DRIVER, recv_wr=32768, error=EINVAL): [],
        script.create_qp(2, v.DRIVER, recv_wr=32769, error=EINVAL): ["above_limit"],
    }
    assert kinds(script) == expected


@pytest.mark.parametrize(("driver", "expected"), [(BNXT_RE, ["path_mtu"]), (RXE, []), (IRDMA, [])])
def test_the_path_mtu_is_blamed_only_where_it_is_checked(script, driver, expected):
    script.defaults = {"driver": driver}
    script.query_port(v.ETHERNET, active_mtu=3)
    qp_in_init(script)
    failed = script.modify_qp(2, v.RTR, v.TO_RTR, mtu=5, error=EINVAL)
    assert kinds(script) == {failed: expected}


@pytest.mark.parametrize(("dgid", "severity"), [("192.0.2.9", "warning"), ("192.0.2.1", "note")])
def test_an_mtu_that_was_accepted_matters_only_on_the_link(script, dgid, severity):
    script.query_port(v.ETHERNET, active_mtu=3)
    script.query_gid(0, "192.0.2.1")
    qp_in_init(script)
    script.modify_qp(2, v.RTR, v.TO_RTR, mtu=5, dgid=dgid)
    assert found(script) == [("path_mtu", severity, 1)]


@pytest.mark.parametrize(("gid_type", "expected"), [(v.ROCE_V2, 1), (v.GID_IB, 0)])
def test_irdma_has_the_usual_rules_only_as_roce(script, gid_type, expected):
    script.defaults = {"driver": IRDMA}
    script.query_gid(0, "192.0.2.1", gid_type)
    script.create_qp(2)
    failed = script.modify_qp(2, v.RTS, v.STATE, error=EINVAL)
    assert kinds(script) == {failed: ["illegal_transition"] * expected}


@pytest.mark.parametrize(("link_layer", "expected"), [(v.ETHERNET, 1), (v.INFINIBAND, 0)])
def test_only_roce_forbids_an_alternate_path(script, link_layer, expected):
    script.query_port(link_layer)
    qp_in_init(script)
    failed = script.modify_qp(2, v.RTR, v.TO_RTR | v.ALT_PATH, error=EINVAL)
    assert kinds(script) == {failed: ["forbidden_attributes"] * expected}


def test_the_port_s_latest_state_decides_between_it_and_the_routes(script):
    def fail(handle):
        qp_in_init(script, handle)
        script.defaults["pid"] = handle
        return script.modify_qp(handle, v.RTR, v.TO_RTR, error=ENETUNREACH)

    script.query_port(v.ETHERNET, state=v.DOWN)
    expected = {fail(2): ["port_down"]}
    script.async_event(PORT_ACTIVE, 1)
    expected[fail(3)] = ["no_route"]
    expected[script.async_event(PORT_ERR, 1)] = ["error_event"]
    expected[fail(4)] = ["port_down"]
    assert kinds(script) == expected


def test_an_empty_gid_says_what_it_held(script):
    held = script.query_gid(1, "192.0.2.1")
    changes = [script.async_event(GID_CHANGE, 1) for _ in range(2)]
    script.query_gid(2, "192.0.2.1")
    qp_in_init(script)
    failed = script.modify_qp(2, v.RTR, v.TO_RTR, gid_index=1, error=ENODATA)
    (finding,) = script.verdict()["findings"]
    assert finding["frames"] == [held, *changes, failed]
    assert finding["values"].items() >= {"gid": "::ffff:192.0.2.1", "events": 2}.items()
    assert finding["values"]["in_use"] == "2 (::ffff:192.0.2.1)"


def test_only_a_q_key_with_its_top_bit_needs_privilege(script):
    script.create_qp(2, v.UD)
    expected = {
        script.modify_qp(2, v.INIT, v.QKEY, qkey=1 << 31, error=EPERM): ["needs_privilege"],
        script.modify_qp(2, v.INIT, v.QKEY, qkey=1 << 30, error=EPERM): [],
    }
    assert kinds(script) == expected


@pytest.mark.parametrize(("opened", "expected"), [(True, ["other_context"]), (False, [])])
def test_a_handle_is_foreign_only_if_its_context_is_known_to_lack_it(script, opened, expected):
    if opened:
        script.get_context()
    script.alloc_pd(0)
    script.create_cq(1, context=2)
    failed = script.create_qp(2, error=ENOENT)
    assert kinds(script) == {failed: expected}


def test_only_a_low_port_explains_eacces_otherwise(script):
    expected = {
        script.cm_bind("192.0.2.1", 80, error=EACCES): ["cannot_bind"],
        script.cm_bind("192.0.2.1", 7471, error=EACCES): ["inherited_device"],
    }
    assert kinds(script) == expected


def test_a_send_is_too_early_only_before_rts(script):
    qp_in_init(script)
    script.modify_qp(2, v.RTR, v.TO_RTR)
    early = script.post_send(2, error=EINVAL)
    script.modify_qp(2, v.RTS, v.TO_RTS)
    later = script.post_send(2, error=EINVAL)
    assert kinds(script) == {early: ["posted_too_early"], later: []}


def test_a_size_that_the_program_then_lowers_was_a_probe(script):
    script.query_device(max_cqe=1000)
    probes = [script.create_cq(1, size, error=EINVAL) for size in (4000, 2000)]
    worked = script.create_cq(1, 1000)
    assert found(script) == []
    (calls,) = (row for row in script.json()["calls"] if row["verb"] == "create_cq")
    assert (calls["errors"], calls["routine"]) == (0, 2)
    assert report(script.path, "uverbs,errors").startswith("No errors")
    marked = f"uverbs.routine && uverbs.got_past_in == {worked} && !_ws.expert"
    assert frames(script.path, marked, ("-2",)) == probes


@pytest.mark.parametrize(
    "then",
    [
        pytest.param(lambda s: s.create_cq(1, 1000, tid=101), id="another thread"),
        pytest.param(lambda s: s.create_cq(1, 1000, context=2), id="another context"),
        pytest.param(lambda s: s.create_qp(2), id="another type"),
        pytest.param(lambda s: (qp_in_init(s), s.create_cq(3, 1000)), id="after other work"),
    ],
)
def test_an_unrelated_success_excuses_nothing(script, then):
    script.query_device(max_cqe=1000)
    script.create_cq(1, 2000, error=EINVAL)
    then(script)
    assert found(script) == [("above_limit", "error", 1)]


def test_only_the_same_buffer_gets_past_a_registration(script):
    script.reg_mr(1, KIB, access=2, error=EINVAL)
    script.reg_mr(1, KIB, access=3, address=MIB)
    assert found(script) == [("needs_local_write", "error", 1)]
    script.reg_mr(2, KIB, access=3)
    assert found(script) == [("needs_local_write", "note", 1)]


def test_cleaning_up_does_not_get_past_a_move(script):
    qp_in_init(script)
    script.modify_qp(2, v.RTR, v.TO_RTR, error=ENETUNREACH)
    script.modify_qp(2, v.ERR, v.STATE)
    assert found(script) == [("no_route", "error", 1)]


def test_the_same_call_succeeding_later_leaves_a_warning(script):
    script.reg_mr(1, MIB, v.memlock(MIB, pinned=KIB * 8), error=ENOMEM)
    script.reg_mr(1, MIB)
    assert found(script) == [("memlock", "warning", 1)]


@pytest.mark.parametrize(("sizes", "routine"), [([2, 4, 8], True), ([8], False), ([8, 8], False)])
def test_a_search_for_the_inline_size_may_end_in_failure(script, sizes, routine):
    for size in sizes:
        script.create_qp(2, inline=size)
        script.destroy_qp(2)
    failed = script.create_qp(2, inline=16, error=EINVAL)
    assert frames(script.save(), "uverbs.routine") == [failed] * routine


def test_binding_to_each_interface_is_routine_if_one_has_an_adapter(script):
    script.cm_bind("203.0.113.1", 0, error=ENODEV)
    assert found(script) == [("cannot_bind", "error", 1)]
    script.cm_bind("192.0.2.1", 0)
    script.cm_bind("203.0.113.2", 0, error=ENODEV)
    assert found(script) == []
    script.cm_bind("192.0.2.1", 7471, error=EADDRINUSE)
    assert found(script) == [("cannot_bind", "error", 1)]


def test_a_filter_invents_no_leaks(script):
    script.reg_mr(1, KIB)
    script.reg_mr(2, MIB)
    script.dereg_mr(2)
    whole = json_report(script.save(), 'uverbs,json,uverbs.verb == "reg_mr"')
    (row,) = whole["objects"]
    assert (row["destroyed"], [left["bytes"] for left in row["never_destroyed"]]) == (1, [KIB])
    assert [leak["bytes"] for leak in whole["leaks"]] == [KIB]


@pytest.mark.parametrize(("closer", "peak"), [(100, MIB), (101, 3 * MIB)])
def test_closing_a_context_frees_its_objects_unless_a_child_does_it(script, closer, peak):
    for context in range(3):
        script.reg_mr(1, MIB, context=context)
        script.close(context=context, pid=closer)
    (row,) = script.json()["objects"]
    assert (row["peak_bytes"], len(row["never_destroyed"])) == (peak, 3)


def test_a_leak_is_named_with_the_limit_that_it_reaches(script):
    script.reg_mr(0, MIB)
    for n in range(1, 121):
        script.reg_mr(n, 16 * KIB, address=n * MIB)
    script.dereg_mr(120)
    script.reg_mr(121, 16 * KIB, v.memlock(2 * MIB, pinned=2 * MIB), error=ENOMEM)
    memlock, leak = script.verdict()["findings"]
    assert memlock["values"].items() >= {"regions": 120, "alike": 119, "size": 16 * KIB}.items()
    assert (leak["kind"], leak["values"]["bytes"]) == ("leak", 119 * 16 * KIB)
    assert [(g["size"], g["count"]) for g in script.json()["leaks"]] == [(16 * KIB, 119), (MIB, 1)]


def test_queues_that_are_held_to_the_end_are_no_leak(script):
    for handle in range(120):
        script.create_cq(handle)
    assert found(script) == []
    script.write(20, struct.pack("<8xI4x", 0), bytes(8))
    assert found(script) == [("leak", "note", 119)]
    script.lose(1)
    assert found(script) == [("records_lost", "warning", 1)]


@pytest.mark.parametrize(("step", "expected"), [(0, [100]), (MIB, [])])
def test_a_buffer_that_is_registered_again_and_again(script, step, expected):
    for n in range(100):
        script.reg_mr(1, MIB, address=MIB + n * step, duration=10**6)
        script.dereg_mr(1)
    assert found(script) == [("registered_again", "note", times) for times in expected]
    whole = script.json()
    assert [group["count"] for group in whole["registered_again"]] == expected
    assert [(s["bytes"], s["total_ns"]) for s in whole["sites"]] == [(100 * MIB, 10**8)]


def test_slow_calls_are_grouped_by_size(script):
    for handle, size in enumerate([1 << 30, 1 << 30, MIB]):
        script.reg_mr(handle, size, address=handle << 32, duration=3 * 10**9)
    script.cm_event(9, 0, duration=60 * 10**9)
    (finding,) = script.verdict()["findings"]
    assert finding["values"] == {"size": 1 << 30, "seconds": 6.0, "calls": 2}


def test_the_errors_report_says_what_it_did_not_judge(script):
    script.alloc_pd(0)
    assert "Not judged here: hosts, connections, completions, the wire" in report(
        script.save(), "uverbs,errors"
    )


def test_the_errors_report_is_not_clean_when_a_connection_is_broken(script):
    script.query_port(v.ETHERNET)
    script.query_gid(0, "192.0.2.9")
    for handle, peer in (2, 103), (3, 102):
        qp_in_init(script, handle)
        script.modify_qp(handle, v.RTR, v.TO_RTR, dest_qpn=peer, rq_psn=5)
        script.modify_qp(handle, v.RTS, v.TO_RTS, sq_psn=handle + 3)
    text = report(script.save(), "uverbs,errors")
    assert text.startswith("No call failed") and "error psn_mismatch" in text


def test_filters_that_people_guess(script):
    script.create_qp(2, qpn=0x61)
    script.create_qp(3, qpn=0x62)
    script.modify_qp(3, v.RTR, v.TO_RTR, dest_qpn=0x61)
    script.reg_mr(4, KIB, error=EINVAL)
    script.cm_bind("192.0.2.1", 7471)
    script.cm_event(9, 0)
    capture = script.save()
    assert frames(capture, "uverbs.qpn == 0x61") == [1, 3]
    assert frames(capture, 'uverbs.function == "ibv_reg_mr" && uverbs.errno == "EINVAL"') == [4]
    assert frames(capture, "uverbs.cm.port == 7471") == [5, 6]
