"""Causes that rest on what rdmadump records beside the calls: the host's state, refused posts and
callers. Built by hand.

SPDX-License-Identifier: GPL-2.0-or-later
"""

import struct
from errno import EINVAL, ENETUNREACH, ENODATA, ENODEV, ENOMEM, ENOSPC

import pytest

import call_script as v
from calls import MLX5, RXE
from harness import report
from records import Kind, Section, Tag

PORT_ACTIVE, PORT_ERR, GID_CHANGE, ADDR_ERROR = 9, 10, 18, 1
INLINE, BATCH, OWN = 8, 8, 16


def caller(line: int) -> Section:
    return v.facts(Tag.CALLER, function="setup", file="app.c", line=line)


class Recording(v.Script):
    def read_port(self, state: int = v.ACTIVE, **header: int) -> int:
        port = {"number": 1, "state": state, "link_layer": v.ETHERNET, "gids_whole": 1}
        entry = v.facts(Tag.GID, 1, gid="::ffff:192.0.2.1", type=v.ROCE_V2)
        return self.add(Kind.PORT_STATE, v.facts(Tag.FACTS, **port), entry, **header)

    def port_event(self, event: int, port: int = 1, **header: int) -> int:
        return self.add(Kind.PORT_EVENT, v.facts(Tag.FACTS, type=event, port=port), **header)

    def connect(self, error: int, **address: int) -> int:
        self.create_qp(2)
        self.modify_qp(2, v.INIT, v.TO_INIT)
        return self.modify_qp(2, v.RTR, v.TO_RTR, error=error, **address)

    def refuse_send(self, error: int, sges: int = 1, length: int = 8, flags: int = 0) -> int:
        known = 0 if sges else BATCH
        request = struct.pack("<8xQ12x7I", length, known, 2, flags, sges, 102, 2, 2**32 - 1)
        section = Section(Tag.WORK_REQUEST, request)
        return self.add(Kind.REFUSED_POST, section, error=error, result=3)

    def only_finding(self) -> dict:
        (finding,) = (f for f in self.verdict()["findings"] if f["topic"] == "calls")
        return finding


@pytest.fixture
def script(tmp_path):
    script = Recording(tmp_path)
    script.defaults = {"driver": RXE}
    return script


def test_limits_come_from_the_host_s_state(script):
    read = script.add(Kind.ADAPTER, v.facts(Tag.FACTS, max_qp_wr=100, max_sge=32))
    script.add(Kind.PROCESS, v.facts(Tag.FACTS, rank=5))
    failed = script.create_qp(2, send_sge=1000, error=EINVAL)
    finding = script.only_finding()
    assert (finding["kind"], finding["frames"]) == ("above_limit", [read, failed])
    assert (finding["values"]["limit"], finding["where"][0]["rank"]) == (32, 5)


def test_the_link_layer_comes_from_the_host_s_state(script):
    read = script.read_port()
    failed = script.connect(EINVAL, grh=False)
    finding = script.only_finding()
    assert (finding["kind"], finding["frames"]) == ("no_grh", [read, failed])


@pytest.mark.parametrize(("came_up", "kind"), [(False, "port_down"), (True, "no_route")])
def test_a_port_that_has_come_up_is_not_blamed(script, came_up, kind):
    script.read_port(v.DOWN)
    if came_up:
        script.port_event(PORT_ACTIVE)
    script.connect(ENETUNREACH, gid_index=1)
    assert script.only_finding()["kind"] == kind


@pytest.mark.parametrize(
    ("error", "port", "milliseconds", "kind"),
    [
        (ENETUNREACH, 1, -1, "port_down"),
        (ENETUNREACH, 1, 900, "port_down"),
        (ENODATA, 1, 5, "port_down"),
        (ENETUNREACH, 1, 1100, "no_route"),
        (ENETUNREACH, 2, 5, "no_route"),
        (EINVAL, 1, 5, "failed_call"),
    ],
)
def test_a_port_that_is_reported_down_after_the_call(script, error, port, milliseconds, kind):
    script.read_port()
    failed = script.connect(error, gid_index=1)
    fell = script.port_event(PORT_ERR, port, start=script.records[-1].start + milliseconds * 10**6)
    (finding,) = (f for f in script.verdict()["findings"] if failed in f["frames"])
    assert (finding["kind"], fell in finding["frames"]) == (kind, kind == "port_down")
    assert ("probably" in finding["text"]) == (kind == "port_down")


def test_calls_before_and_after_the_report_have_one_cause(script):
    script.read_port()
    script.connect(ENETUNREACH, gid_index=1)
    script.port_event(PORT_ERR)
    script.modify_qp(2, v.RTR, v.TO_RTR, error=ENETUNREACH, gid_index=1)
    (finding,) = script.verdict()["findings"]
    assert (finding["kind"], finding["count"]) == ("port_down", 2)


def ahead_of_the_call_before(script: Recording) -> None:
    """Moves the last record up, as the recorder does with an event. It keeps its time."""
    script.records.insert(-1, script.records.pop())


@pytest.mark.parametrize(
    ("state", "event", "kind"),
    [(v.ACTIVE, PORT_ERR, "port_down"), (v.DOWN, PORT_ACTIVE, "no_route")],
)
def test_an_event_outdates_a_query_that_was_written_after_it(script, state, event, kind):
    script.read_port(state)
    script.query_port(v.ETHERNET, state=state)
    script.port_event(event)
    ahead_of_the_call_before(script)
    script.connect(ENETUNREACH, gid_index=1)
    assert script.only_finding()["kind"] == kind


def test_a_gid_change_outdates_a_query_that_was_written_after_it(script):
    script.read_port()
    script.query_gid(1, "::ffff:192.0.2.1")
    script.port_event(GID_CHANGE)
    ahead_of_the_call_before(script)
    script.connect(ENODATA, gid_index=1)
    finding = script.only_finding()
    assert (finding["frames"][:2], finding["values"]["gid"]) == ([2, 3], "::ffff:192.0.2.1")


@pytest.mark.parametrize(("second", "kind"), [(v.DOWN, "port_down"), (v.ACTIVE, "unresolved")])
def test_rdma_cm_blames_the_ports_only_when_all_are_down(script, second, kind):
    script.read_port(v.DOWN)
    script.device = "mlx5_1"
    script.read_port(second)
    script.cm_event(ADDR_ERROR, -ENODEV)
    assert script.only_finding()["kind"] == kind


def test_the_recorder_hears_the_gid_change_that_the_program_missed(script):
    frames = [script.read_port(), script.port_event(GID_CHANGE)]
    frames.append(script.connect(ENODATA, gid_index=1))
    finding = script.only_finding()
    assert (finding["frames"], finding["values"]["gid"]) == (frames, "::ffff:192.0.2.1")


@pytest.mark.parametrize(
    ("driver", "error", "request_", "expected"),
    [
        (RXE, EINVAL, {"sges": 5}, "5 scatter/gather entries, and RC QP 0x66 was made for 4"),
        (MLX5, ENOMEM, {"length": 65, "flags": INLINE}, "65 bytes inline"),
        (MLX5, ENOMEM, {"length": 64, "flags": INLINE}, "send queue of RC QP 0x66 was full."),
        (MLX5, ENOMEM, {"length": 65}, "was full."),
        (RXE, ENOMEM, {"length": 65, "flags": INLINE}, "was full."),
        (RXE, ENOSPC, {"sges": 0}, "was full, or a request had more"),
    ],
)
def test_a_refused_post(script, driver, error, request_, expected):
    script.defaults = {"driver": driver}
    script.create_qp(2, inline=64, send_sge=4)
    script.modify_qp(2, v.RTS, v.STATE)
    script.refuse_send(error, **request_)
    finding = script.only_finding()
    assert expected in finding["text"]
    assert (finding["count"], finding["severity"]) == (
        3,
        "warning" if "full" in expected else "error",
    )


@pytest.mark.parametrize("error", [EINVAL, 0])
def test_a_refusal_that_no_limit_explains_quotes_the_sizes(script, error):
    asked = struct.pack("<12I", 1, 0, v.UC, 16, 17, 1, 2, 64, 2**32 - 1, 0, 0, 0)
    script.add(Kind.REFUSED_CALL, Section(Tag.ASKED, asked), error=error)
    finding = script.only_finding()
    assert (finding["kind"], finding["severity"]) == ("refused_by_library", "error")
    assert finding["values"].items() >= {"max_recv_wr": 17, "max_inline_data": 64}.items()
    assert script.json()["objects"] == []


def test_two_call_sites_are_two_mistakes_and_two_leaks(script):
    for handle, line in enumerate([10, 10, 20]):
        script.reg_mr(handle, 4096, caller(line), address=handle << 20)
    for line in 30, 30, 40:
        script.reg_mr(9, 4096, caller(line), access=2, error=EINVAL)
    assert [(f["where"][0]["caller"], f["count"]) for f in script.verdict()["findings"]] == [
        ("setup (app.c:30)", 2),
        ("setup (app.c:40)", 1),
    ]
    assert [(leak["caller"], leak["bytes"]) for leak in script.json()["leaks"]] == [
        ("setup (app.c:10)", 8192),
        ("setup (app.c:20)", 4096),
    ]
    assert "Called from setup (app.c:30)." in report(script.path, "uverbs,errors")


def test_the_recorder_s_own_calls_are_no_program_s(script):
    script.alloc_pd(0, error=ENOMEM, flags=OWN)
    verdict = script.verdict()
    assert (verdict["findings"], "calls" in verdict["judged"]) == ([], False)
