"""rdmadump -p and --all on real kernels, with soft-RoCE. attached.sh makes the captures.

SPDX-License-Identifier: GPL-2.0-or-later
"""

import errno
import json
import os
import re
from collections import Counter
from pathlib import Path

import pytest
from recording import run

from harness import ROOT, fields, tshark
from records import Kind, Tag, read_pcap, read_records

BY_KERNEL = 0x100
SA_CLASS, CM_CLASS = 0x03, 0x07
CALL_KINDS = set(range(Kind.IOCTL, Kind.UMAD_RECV + 1)) - {Kind.LOST}
OWN = 0x10
MISTAKES = ROOT / "tests/labs/guest/mistakes/cases.tsv"
CAUSES = dict(line.split("\t")[:2] for line in MISTAKES.read_text().splitlines())

pytestmark = pytest.mark.guest


@pytest.fixture(
    scope="module",
    params=[
        pytest.param(
            suite, id=suite or "default", marks=pytest.mark.xdist_group(f"attached{suite}")
        )
        for suite in ("", "sid")
    ],
)
def guest(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("attached")
    script = Path(__file__).with_name("attached.sh")
    # A second CPU is costly, so only one kernel runs the probes on two at once.
    machine = {"GUEST_SUITE": request.param, "GUEST_CPUS": "1" if request.param else "2"}
    environment = {"GUEST_TIMEOUT": "900"} | os.environ | machine
    done = run(ROOT / "tests/labs/guest/run", script, folder, env=environment, timeout=1800)
    assert done.returncode == 0, done.stderr
    return folder


def calls_in(capture: Path) -> list:
    """Those that programs made."""
    records = read_records(capture)
    return [r for r in records if r.kind in CALL_KINDS and not r.flags & (BY_KERNEL | OWN)]


def require_whole(capture: Path) -> None:
    """A kernel that preempts a probe skips it meanwhile, which a slow emulator makes likely."""
    if any(record.kind == Kind.LOST for record in read_records(capture)):
        pytest.skip("the kernel skipped a probe, and the capture says so")


def verdict(capture: Path) -> dict:
    return json.loads(tshark(capture, "-q", "-z", "rdma,json"))


def causes(capture: Path, where: str) -> dict[str, str]:
    rows = fields(capture, "uverbs.program", "rdma.finding", where=f"rdma.finding && ({where})")
    return {row["uverbs.program"]: row["rdma.finding"] for row in rows}


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("unprivileged", "need root"),
        ("no-process", "there is no process 99999"),
        ("in-container", "PID namespace"),
        ("no-btf", "need a kernel with BTF"),
    ],
)
def test_bad_input_gets_one_line_and_no_capture(guest, name, message):
    (line,) = (guest / f"{name}.err").read_text().splitlines()
    assert message in line
    assert (guest / f"{name}.out").read_text() == "125\n"
    assert not (guest / f"{name}.pcap").exists()


@pytest.mark.parametrize(
    "missing",
    [
        "programs' MADs (the module ib_umad is not loaded)",
        "rdma_cm calls (this kernel's BTF has no ucma_wrote)",
    ],
)
def test_what_the_kernel_lacks_is_told(guest, missing):
    assert f"not recorded: {missing}" in (guest / "running.err").read_text()
    told = tshark(guest / "running.pcap", "-c", "100", "-q", "-z", "rdma,verdict")
    assert missing in " ".join(told.split())


def test_running_processes_and_their_children_and_no_others(guest):
    programs = {call.find(Tag.PROGRAM) for call in calls_in(guest / "running.pcap")}
    assert programs == {b"caller", b"no_grh"}
    assert causes(guest / "running.pcap", "uverbs") == {"no_grh": CAUSES["no_grh"]}


def test_under_overload_written_plus_lost_is_the_calls_made(guest):
    made = len(calls_in(guest / "few-calls.pcap")) - 1 + 60000
    written = [c for c in calls_in(guest / "running.pcap") if c.find(Tag.PROGRAM) == b"caller"]
    lost = sum(r.result for r in read_records(guest / "running.pcap") if r.kind == Kind.LOST)
    assert lost > 0
    assert len(written) + lost == made
    assert f"{lost} records lost" in (guest / "running.err").read_text()


def test_wiresharks_interface_records_the_host(guest):
    assert b"ibv_devinfo" in (guest / "live.pcap").read_bytes()
    assert (guest / "live.err").read_text() == ""


def test_it_starts_with_the_hosts_state(guest):
    records = read_records(guest / "running.pcap", host_state=True)
    assert records[0].is_host_state


def test_killing_it_leaves_nothing_attached(guest):
    assert int((guest / "during.out").read_text()) > int((guest / "after.out").read_text()) == 0


def test_one_run_recorded_both_ways_has_the_same_calls(guest):
    def by_thread(calls):
        """What the kernel reads and writes, without what only one of the two can know."""
        threads = {}
        for call in calls:
            buffers = [s for s in call.sections if Tag.DEVICE <= s.tag <= Tag.PORT]
            if call.error != errno.EFAULT:
                buffers = [s for s in buffers if s.data]
            threads.setdefault(call.tid, []).append(
                (call.kind, call.fd, call.result, call.error, sorted(map(repr, buffers)))
            )
        return threads

    require_whole(guest / "both.pcap")
    # A closed descriptor and an absurd length are refused before they come to the driver.
    preloaded = by_thread(
        call
        for call in calls_in(guest / "preloaded.pcap")
        if call.fd != 900 and all(s.full_length < 1 << 31 for s in call.sections)
    )
    probed = by_thread(call for call in calls_in(guest / "both.pcap") if call.tid in preloaded)
    assert len(preloaded) >= 11
    assert {call[0] for calls in preloaded.values() for call in calls} == CALL_KINDS - {Kind.OPEN}
    assert probed == preloaded


def test_mistakes_get_the_same_causes_however_the_program_was_started(guest):
    last = int((guest / "last-preloaded.out").read_text())
    preloaded = causes(guest / "preloaded.pcap", 'uverbs.program != "caller"')
    others = causes(guest / "both.pcap", f"uverbs.pid > {last}")
    assert len(preloaded) == 8
    assert others == preloaded | {name: CAUSES[name] for name in ("missing_attr", "big_cq")}


def test_a_container_is_shown_by_its_id_and_the_hosts_pid(guest):
    names = ("uverbs.program", "uverbs.container", "uverbs.pid")
    rows = fields(guest / "both.pcap", *names, where="uverbs.container")
    seen = {row[names[0]]: (row[names[1]], int(row[names[2]])) for row in rows}
    contained = int((guest / "contained.out").read_text())
    assert seen.pop("missing_attr") == (f"{0xC0FFEE:064x}", contained)
    namespace, pid = seen.pop("big_cq")
    assert re.fullmatch(r"pid:\[\d+\]", namespace)
    assert pid > contained
    assert seen == {}


def test_a_programs_mad_is_recorded_once(guest):
    mads = [r for r in read_records(guest / "both.pcap") if r.find(Tag.MAD)]
    ours = [(r.kind, r.find(Tag.PROGRAM)) for r in mads if r.find(Tag.MAD)[1] == SA_CLASS]
    # The table takes two frames.
    kinds = (Kind.UMAD_SEND, Kind.UMAD_RECV, Kind.UMAD_SEND, Kind.UMAD_SEND)
    assert ours[: len(kinds)] == [(kind, b"caller") for kind in kinds]
    # The second MAD may come back after the program has gone, and is then the kernel's.
    assert ours[len(kinds) :] in ([], [(Kind.UMAD_RECV, b"kernel")])


def test_the_kernels_mads_are_those_on_the_wire(guest):
    headers = 14 + 20 + 8 + 12 + 8
    *packets, _the_end = read_pcap(guest / "wire.pcap")[1]
    wire = Counter(frame.data[headers:][:256] for frame in packets)
    mads = [r for r in read_records(guest / "kernel.pcap") if r.find(Tag.MAD)]
    assert {mad[17] for mad in wire if mad[1] == CM_CLASS} >= {0x10, 0x12, 0x13, 0x14, 0x15, 0x16}
    if len(mads) < 2 * wire.total():
        require_whole(guest / "kernel.pcap")
    # Both ends are on this host, so each MAD is sent once and received once.
    for kind, tag in ((Kind.UMAD_SEND, Tag.REQUEST), (Kind.UMAD_RECV, Tag.OUTPUT)):
        assert Counter(r.find(Tag.MAD) for r in mads if r.kind == kind) == wire
        peers = {(r.find(Tag.DEVICE), r.find(tag)[48:52]) for r in mads if r.kind == kind}
        assert peers == {(b"rxeA", bytes([198, 51, 100, 2])), (b"rxeB", bytes([198, 51, 100, 1]))}


def test_an_nvme_connection_is_shown_and_a_refused_one_explained(guest):
    listed = re.findall(r"lqpn (\d+) rqpn (\d+) type RC", (guest / "qps.out").read_text())
    judged = verdict(guest / "kernel.pcap")
    pairs = [[end["qpn"] for end in connection["ends"]] for connection in judged["connections"]]
    assert len(listed) == 4
    assert all(pairs.count([int(own), int(peer)]) == 1 for own, peer in listed)
    report = tshark(guest / "kernel.pcap", "-q", "-z", "rdma,connections")
    assert "[nvme_rdma]" in report
    assert "[nvmet_rdma]" in report
    assert len(judged["connections"]) == 4  # with rping's, and the one that was refused
    (refusal,) = (f for f in judged["findings"] if f["severity"] == "error")
    assert refusal["kind"] == "rejected"
    assert "4421" in refusal["text"]
    assert re.search(r"\[nvme_rdma\].* rejected", report)


def test_a_mad_that_is_sent_and_then_received_is_no_retry(guest):
    assert "Retry" not in tshark(guest / "kernel.pcap", "-Y", "umad.direction == 1")


def test_the_verdict_says_that_completions_are_not_seen(guest):
    assert "completions" not in verdict(guest / "both.pcap")["judged"]
    assert "Completions are not seen" in tshark(guest / "both.pcap", "-q", "-z", "rdma,verdict")
