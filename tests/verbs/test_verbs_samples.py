"""The committed captures from a real kernel.

SPDX-License-Identifier: GPL-2.0-or-later
"""

import re

import pytest
from verbs_checks import CASES, HEALTHY, check_four_hosts, check_healthy, check_mistakes

from harness import ANSWERS, ROOT, fields, frames, json_report, report, run_tshark, sample
from records import read_pcap, write_pcap

MISTAKES = sample("rxe-mistakes")


@pytest.fixture(scope="module")
def errors():
    return {error["program"]: error for error in json_report(MISTAKES, "uverbs,json")["errors"]}


@pytest.mark.parametrize("name", HEALTHY)
def test_a_healthy_program_decodes_without_remark(name):
    check_healthy(sample(f"rxe-{name}"))


def test_each_mistake_gets_its_explanation():
    check_mistakes(MISTAKES, ANSWERS / "rxe-mistakes.tsv")


def test_twelve_kinds_of_mistake_come_from_public_reports():
    assert len({kind for _, kind, source in CASES if source.startswith("https://")}) >= 12


def test_four_hosts_stay_apart():
    check_four_hosts(sample("rxe-four-hosts"))


# The values come from the programs' source, and the limits from ibv_devinfo.
@pytest.mark.parametrize(
    ("program", "quoted"),
    [
        ("memlock", "needs 32 KiB pinned, .* limit is 64 KiB, of which 48 KiB is pinned"),
        ("read_only", "The 4 KiB at 0x.* for writing"),
        ("big_cq", "cqe is 65536, and rxe0 reports max_cqe {max_cqe}"),
        ("many_sge", "max_send_sge is 64, and rxe0 reports max_sge {max_sge}"),
        ("big_srq", "max_wr is 16777216, and rxe0 reports max_srq_wr {max_srq_wr}"),
        ("many_reads", "max_rd_atomic is 255, .* max_qp_init_rd_atom {max_qp_init_rd_atom}"),
        ("big_inline", "max_inline_data 4096"),
        ("skip_init", "from RESET to RTR; from RESET it can move to INIT"),
        ("reconnect", "from RTS to INIT; from RTS it can move to SQD, ERR or RESET"),
        ("missing_attr", "INIT to RTR, RC QP .* needs IBV_QP_MIN_RNR_TIMER in"),
        ("rc_mask_on_uc", r"UC QP .* have IBV_QP_MIN_RNR_TIMER \| IBV_QP_MAX_DEST_RD_ATOMIC in"),
        ("empty_gid", r"sgid_index is 3, .* 1 \(::ffff:192.0.2.1\)"),
        ("no_route", r"to 2001:db8::7 from GID index 0 \(fe80::"),
        ("big_mtu", "path MTU is 4096, .* active MTU of {active_mtu}"),
        ("pd_busy", r"^PD \d+ is still used by MR \d+ \(4 KiB\),"),
        ("cq_busy", r"^CQ \d+ is still used by RC QP 0x\w+ and UD QP 0x\w+,"),
        ("still_attached", "multicast group ff0e::1:2"),
        ("cq_overrun", r"^CQ \d+ is in error"),
        ("no_listener", "192.0.2.1:7471 was rejected, with reason 8: "),
        ("peer_rejects", "with reason 28: "),
        ("not_rdma", "203.0.113.1:7471 did not resolve, with ENODEV"),
    ],
)
def test_an_explanation_quotes_its_evidence(errors, program, quoted):
    limits = dict(re.findall(r"(\w+):\s+(\d+)", (ANSWERS / "rxe-devinfo.txt").read_text()))
    assert re.search(quoted.format(**limits), errors[program]["findings"][0]["text"])


def test_evidence_links_lead_to_the_calls_that_show_it(errors):
    rows = fields(MISTAKES, "uverbs.program", "uverbs.verb")
    for program, verbs in {
        "big_cq": ["query_device"],
        "no_grh": ["query_port"],
        "reconnect": ["modify_qp"],
        "cq_busy": ["create_qp", "create_qp"],
    }.items():
        evidence = errors[program]["findings"][0]["evidence"]
        assert [tuple(rows[n - 1].values()) for n in evidence] == [(program, v) for v in verbs]


def test_a_late_capture_explains_only_what_the_failed_call_itself_shows(errors, tmp_path):
    whole = read_pcap(MISTAKES)[1]
    late = write_pcap(tmp_path / "late.pcap", [whole[e["frame"] - 1] for e in errors.values()])
    found = {
        error["program"]: [finding["kind"] for finding in error["findings"]]
        for error in json_report(late, "uverbs,json")["errors"]
    }
    needs_history = {
        *("no_odp", "above_limit", "inline_size", "no_grh", "gid_family", "in_use"),
        *("illegal_transition", "missing_attributes", "forbidden_attributes"),
    }
    for name, kind, _ in CASES:
        if kind in needs_history:
            assert set(found[name]) == {"not_in_capture"}, name
        else:
            assert found.get(name) == (None if name == "big_mtu" else [kind]), name
    assert frames(late, "uverbs.life.created_in") == []
    assert frames(late, "uverbs.life.qp && !uverbs.life.not_in_capture") == []


def test_one_filter_shows_a_qp_s_whole_life():
    rows = fields(sample("rxe-rc-pingpong"), "uverbs.verb", "uverbs.pid", where="uverbs.life.qp==2")
    assert len({row["uverbs.pid"] for row in rows}) == 1
    assert [row["uverbs.verb"] for row in rows] == (
        ["create_qp", "query_qp", "modify_qp", "modify_qp", "modify_qp", "destroy_qp"]
    )


def test_a_qp_s_life_includes_its_connection_and_events():
    rows = fields(MISTAKES, "uverbs.life.cm_id", where="uverbs.why.rejected && uverbs.life.qp")
    assert len(rows) == 2
    assert all(row["uverbs.life.cm_id"] for row in rows)
    assert len(frames(MISTAKES, "uverbs.why.error_event && uverbs.life.cq")) == 1


def test_the_device_report_agrees_with_ibv_devinfo():
    printed = (ANSWERS / "rxe-devinfo.txt").read_text()
    values = dict(re.findall(r"(\w+):\t+(\S+)", printed))
    (device,) = json_report(sample("rxe-devinfo"), "uverbs,json")["devices"]
    (port,) = device["ports"]
    ours = {name: str(value) for name, value in {**device, **port}.items() if name in values}
    numbers = [name for name in ours if re.fullmatch(r"\d+|0x\w+", values[name])]
    assert len(numbers) >= 28
    assert {n: int(ours[n], 0) for n in numbers} == {n: int(values[n], 0) for n in numbers}
    assert ours["fw_ver"] == values["fw_ver"]
    assert ours["node_guid"] == "0x" + values["node_guid"].replace(":", "")
    assert (ours["link_layer"], ours["active_width"]) == (values["link_layer"], "1x")
    assert [(str(gid["index"]), gid["gid"], gid["type"]) for gid in port["gids"]] == re.findall(
        r"GID\[ *(\d+)\]:\s+(\S+), (.*)", printed
    )


def test_empty_gid_slots_and_the_probe_are_routine():
    calls = json_report(sample("rxe-devinfo"), "uverbs,json")["calls"]
    assert sum(row["errors"] for row in calls) == 0
    assert sum(row["routine"] for row in calls) == len(
        frames(sample("rxe-devinfo"), "uverbs.errno != 0")
    )


def test_a_wait_for_an_answer_that_never_came_is_an_error():
    (error,) = json_report(sample("rxe-hang"), "uverbs,json")["errors"]
    assert (error["program"], error["result"]) == ("rping", "unfinished")
    assert "192.0.2.2:7174 had no answer" in error["findings"][0]["text"]
    assert "No return was recorded" in report(sample("rxe-hang"), "uverbs,errors")


def test_libmlx5_s_probes_of_an_old_kernel_are_routine():
    assert frames(sample("standin-mlx5-write"), "uverbs.routine")
    assert json_report(sample("standin-mlx5-write"), "uverbs,json")["errors"] == []


def test_the_odp_matrix_shows_the_decoded_masks():
    capture = sample("standin-mlx5")
    text = report(capture, "uverbs,devices")
    matrix = text.split("On-demand paging of standin mlx5_0\n")[1].split("\n\n")[0]
    rows = {name: cells for name, *cells in map(str.split, matrix.splitlines()[1:])}
    assert list(rows) == ["rc", "uc", "ud", "xrc", "dc"]
    for name, cells in rows.items():
        field = "uverbs.mlx5.dc_odp_caps" if name == "dc" else f"uverbs.device.{name}_odp_caps"
        decoded = fields(capture, field, where=f'{field} && uverbs.device_name == "mlx5_0"')
        mask = int(decoded[-1][field], 0)
        assert cells == ["yes" if mask >> bit & 1 else "no" for bit in range(8)]
    assert re.search(r"^cqe_compression +unsupported +standin mlx5_1$", text, re.MULTILINE)


def test_the_manual_lists_every_explanation():
    page = (ROOT / "docs/verbs-errors.md").read_text(encoding="utf-8")
    names = set(re.findall(r"\tuverbs\.why\.(\w+)\tFT_NONE", run_tshark("-G", "fields").stdout))
    assert len(names) > 20
    assert [name for name in names if f"{name}`" not in page] == []
