"""The recorder with real libraries: on a real kernel with soft-RoCE, and on a simulated fabric.

SPDX-License-Identifier: GPL-2.0-or-later
"""

import errno
import os
import re
import struct
import subprocess
from pathlib import Path

import pytest
from recording import ENVIRONMENT, command_line, run, start

from harness import ROOT
from records import Kind, Tag, read_records

POST_SEND = 28

pytestmark = [pytest.mark.guest, pytest.mark.xdist_group("recorder_real")]


@pytest.fixture(scope="module")
def guest(tmp_path_factory):
    folder = tmp_path_factory.mktemp("guest")
    script = Path(__file__).with_name("guest.sh")
    done = run(ROOT / "tests/labs/guest/run", script, folder, env=os.environ, timeout=900)
    assert done.returncode == 0, done.stderr
    return folder


def test_bad_calls_fail_as_they_do_unrecorded(guest):
    outcomes = (guest / "bad.recorded").read_text()
    assert outcomes == (guest / "bad.bare").read_text()
    expected = [tuple(map(int, line.split()[1:])) for line in outcomes.splitlines()]
    assert [(call.result, call.error) for call in read_records(guest / "bad.pcap")] == expected
    assert {0, errno.EFAULT, errno.EINVAL, errno.EBADF} <= {error for _, error in expected}


def test_every_call_that_strace_saw_is_there(guest):
    assert (guest / "devinfo.recorded").read_text() == (guest / "devinfo.bare").read_text()
    traced = re.findall(
        r"RDMA_VERBS_IOCTL.*= (?:0|-1 (\w+))", (guest / "devinfo.strace").read_text()
    )
    calls = [call for call in read_records(guest / "devinfo.pcap") if call.kind == Kind.IOCTL]
    assert [errno.errorcode.get(call.error, "") for call in calls] == traced != []
    assert {(call.find(Tag.DEVICE), call.driver) for call in calls} == {(b"rxe0", 14)}


def test_a_library_loaded_with_dlopen(guest):
    query_port = struct.pack("HH", 0, 2)
    requests = [call.find(Tag.REQUEST) for call in read_records(guest / "dlopen.pcap")]
    assert [request[2:6] for request in requests[-5:]] == [query_port] * 5


def test_the_data_path_is_left_out_unless_asked_for(guest):
    def sends(name):
        writes = [call for call in read_records(guest / name) if call.kind == Kind.WRITE]
        return sum(call.find(Tag.REQUEST)[0] == POST_SEND for call in writes)

    assert (sends("control.pcap"), sends("data.pcap")) == (0, 8)


def test_the_locked_memory_limit_of_an_ordinary_user(guest):
    (call,) = (c for c in read_records(guest / "memlock.pcap") if c.error == errno.ENOMEM)
    assert struct.unpack("QQII", call.find(Tag.MEMLOCK)) == (65536, 0, 0, 4096)


def test_a_disk_that_is_really_full(guest):
    calls = read_records(guest / "full.pcap")
    losses = [call.result for call in calls if call.kind == Kind.LOST]
    assert len(calls) - len(losses) + sum(losses) == len(read_records(guest / "devinfo.pcap"))
    assert f"{sum(losses)} records lost: No space left" in (guest / "full.stderr").read_text()


def test_events_are_those_that_the_program_printed(guest):
    printed = re.findall(r"event_type \w+ \((\d+)\)", (guest / "events.out").read_text())
    events = [call for call in read_records(guest / "events.pcap") if call.kind == Kind.ASYNC_EVENT]
    types = [struct.unpack("QII", event.find(Tag.OUTPUT))[1] for event in events]
    assert printed
    assert types[: len(printed)] == list(map(int, printed))


def test_mads_and_timeouts_in_front_of_the_simulator(tmp_path):
    topology = tmp_path / "topology"
    topology.write_text('Switch 2 "leaf"\n[1] "host"[1]\n\nHca 1 "host"\n[1] "leaf"[1]\n')
    (simulator_library,) = Path("/usr/lib").glob("**/libumad2sim.so")
    plain = {"PATH": ENVIRONMENT["PATH"] + ":/usr/sbin", "IBSIM_SOCKNAME": f"recorder{os.getpid()}"}
    client = plain | {"LD_PRELOAD": str(simulator_library)}
    capture = tmp_path / "run.pcap"
    script = "smpquery -D nodedesc 0,1; smpquery -D nodedesc 0,2"
    with start("ibsim", "-s", topology, env=plain, stdin=subprocess.PIPE) as simulator:
        try:
            assert any(b"ready" in line for line in simulator.stdout)
            done = run(*command_line(capture, "sh", "-c", script), env=client, cwd=tmp_path)
        finally:
            simulator.kill()
    assert done.stdout.splitlines()[0].endswith("host")
    *_, timeout = mads = read_records(capture)
    request, answer = [mad for mad in mads if mad.find(Tag.MAD)[16:18] == b"\0\x10"][:2]
    assert (request.kind, answer.kind) == (Kind.UMAD_SEND, Kind.UMAD_RECV)
    assert request.find(Tag.DEVICE) == b"ibsim0"
    assert answer.find(Tag.MAD)[64:69] == b"host\0"
    assert struct.unpack_from("4xI", timeout.find(Tag.OUTPUT)) == (errno.ETIMEDOUT,)
