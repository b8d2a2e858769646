"""Object links and the reports, on captures built by hand.

SPDX-License-Identifier: GPL-2.0-or-later
"""

import re
from errno import EBUSY, EINVAL

import pytest

import call_script as v
from harness import fields, frames, json_report, report
from records import UNFINISHED, write_pcap

REPORTS = ["devices", "calls", "errors", "objects"]


@pytest.fixture
def script(tmp_path):
    return v.Script(tmp_path)


def pd_links(script):
    names = ("uverbs.life.pd", "uverbs.life.created_in", "uverbs.life.destroyed_in")
    return [tuple(row.values()) for row in fields(script.save(), *names, options=("-2",))]


def test_links_follow_a_handle_through_reuse(script):
    for _ in range(2):
        script.alloc_pd(0)
        script.dealloc_pd(0, error=EBUSY)
        script.dealloc_pd(0)
    assert pd_links(script) == [
        *[("1", "", "3"), ("1", "1", "3"), ("1", "1", "")],
        *[("2", "", "6"), ("2", "4", "6"), ("2", "4", "")],
    ]


def test_hosts_processes_and_contexts_have_their_own_handles(script):
    places = [("node1", 1, 1), ("node2", 1, 1), ("node1", 2, 2), ("node1", 1, 3)]
    for call in script.alloc_pd, script.dealloc_pd:
        for script.host, process, context in places:
            call(0, process=process, context=context)
    assert [made for _, made, _ in pd_links(script)[4:]] == ["1", "2", "3", "4"]


def test_a_child_shares_the_context_that_it_inherits(script):
    script.alloc_pd(0)
    script.dealloc_pd(0, process=2, pid=101)
    assert pd_links(script) == [("1", "", "2"), ("1", "1", "")]
    (row,) = script.json()["objects"]
    assert (row["pid"], row["destroyed"], row["never_destroyed"]) == (100, 1, [])


def test_an_object_from_before_the_capture_still_has_one_life(script):
    script.modify_qp(2, v.ERR, v.STATE)
    script.destroy_qp(2)
    script.create_qp(2)
    capture = script.save()
    assert frames(capture, "uverbs.life.qp == 1 && uverbs.life.not_in_capture") == [1, 2]
    assert frames(capture, "uverbs.life.qp == 2") == [3]


def test_write_commands_link_only_the_handles_that_count(script):
    plain, shared = script.create_qp(2), script.create_qp(3, srq=7)
    target = script.create_qp(4, v.XRC_RECV)
    capture = script.save()
    assert frames(capture, "uverbs.life.srq") == [shared]
    assert frames(capture, "uverbs.life.xrcd") == [target]
    assert frames(capture, "uverbs.life.pd && count(uverbs.life.cq) == 1") == [plain, shared]
    assert frames(capture, "uverbs.life.cq && uverbs.life.xrcd") == []


def test_peaks_bytes_and_leftovers(script):
    script.reg_mr(1, 1000)
    kept = script.reg_mr(2, 200)
    script.reg_mr(3, 30, error=EINVAL)
    script.dereg_mr(1)
    script.rereg_mr(2, flags=1, length=500)
    script.reg_mr(1, 4)
    script.dereg_mr(1)
    (row,) = script.json()["objects"]
    assert (row["created"], row["destroyed"], row["peak"], row["peak_bytes"]) == (3, 2, 2, 1200)
    assert [(left["frame"], left["bytes"]) for left in row["never_destroyed"]] == [(kept, 500)]
    assert re.search(
        r"MR +3 +2 +2 +1 +1200 +500 +from frame 2\n", report(script.path, "uverbs,objects")
    )


def test_calls_are_counted_and_timed_for_each_process(script):
    script.alloc_pd(0, duration=1000)
    script.alloc_pd(1, duration=5000, error=EINVAL)
    script.alloc_pd(0, duration=7000, process=2, context=2)
    names = ("pid", "calls", "errors", "total_ns", "longest_ns")
    assert [[row[name] for name in names] for row in script.json()["calls"]] == [
        [100, 2, 1, 6000, 5000],
        [100, 1, 0, 7000, 7000],
    ]
    assert re.search(
        r"alloc_pd +2 +1 +0 +0 +0.006 +3.0 +5.0\n", report(script.path, "uverbs,calls")
    )


def test_a_slow_call_counts_once_and_a_hung_one_is_an_error(script):
    slow = script.reg_mr(1, 4096, flags=UNFINISHED, call=50)
    hung = script.reg_mr(2, 8192, flags=UNFINISHED, call=51)
    back = script.reg_mr(1, 4096, call=50)
    whole = script.json()
    assert [(row["calls"], row["unfinished"]) for row in whole["calls"]] == [(2, 1)]
    assert [(error["frame"], error["result"]) for error in whole["errors"]] == [
        (hung, "unfinished")
    ]
    assert whole["objects"][0]["created"] == 1
    assert frames(script.path, f"uverbs.returned_in == {back}", ("-2",)) == [slow]
    assert frames(script.path, f"uverbs.started_in == {slow}") == [back]
    assert frames(script.path, "uverbs.unfinished_call") == [slow, hung]


def test_a_retry_loop_is_one_row(script):
    for _ in range(50):
        script.dealloc_pd(0, error=EBUSY)
    assert [(error["frame"], error["count"]) for error in script.json()["errors"]] == [(1, 50)]


@pytest.mark.parametrize("name", REPORTS)
def test_every_report_owns_up_to_lost_records(script, name):
    script.alloc_pd(0)
    script.lose(3)
    script.lose(4)
    assert "The recorder lost 7 records on node1" in report(script.save(), f"uverbs,{name}")


def test_json_owns_up_to_lost_records(script):
    script.alloc_pd(0)
    assert script.json()["complete"]
    script.lose(3)
    whole = script.json()
    assert (whole["complete"], whole["hosts"][0]["lost_records"]) == (False, 3)


@pytest.mark.parametrize("name", REPORTS)
def test_a_capture_without_calls_says_so(tmp_path, name):
    assert report(write_pcap(tmp_path / "empty.pcap", []), f"uverbs,{name}").startswith("No uverbs")


def test_the_odd_adapter_out_is_named(script):
    for number in range(1, 8):
        script.host = f"node{number}"
        script.query_device(max_cqe=500 if number == 6 else 1000)
        if number > 1:
            script.query_port(v.ETHERNET, active_mtu=3 if number == 2 else 5)
    text = report(script.save(), "uverbs,devices")
    table = text.split("Differences\n")[1].split("\n\n")[0].splitlines()[1:]
    assert [re.split("  +", line) for line in table] == [
        ["max_cqe", "1000", "node1 mlx5_0, node2 mlx5_0, node3 mlx5_0, node4 mlx5_0 and 2 more"],
        ["max_cqe", "500", "node6 mlx5_0"],
        ["active_mtu", "1024", "node2 mlx5_0"],
        ["active_mtu", "4096", "node3 mlx5_0, node4 mlx5_0, node5 mlx5_0, node6 mlx5_0 and 1 more"],
    ]
    assert text.count("Capabilities of") == 2


def test_a_report_takes_a_filter(script):
    for script.host in "node1", "node2":
        script.dealloc_pd(0, error=EBUSY)
    errors = json_report(script.save(), 'uverbs,json,uverbs.host == "node2"')["errors"]
    assert [error["frame"] for error in errors] == [2]


def test_a_hostile_host_name_stays_text(script):
    script.host = 'a"\\\x1b[2J\n%s'
    script.query_device()
    script.alloc_pd(0)
    script.dealloc_pd(0, error=EBUSY)
    assert script.json()["errors"][0]["host"].startswith('a"')
    for name in REPORTS:
        text = report(script.path, f"uverbs,{name}")
        assert "%s" in text
        assert "\x1b" not in text
