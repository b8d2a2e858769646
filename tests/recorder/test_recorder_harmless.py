"""A program behaves the same when it is recorded, and what is not recorded is told.

SPDX-License-Identifier: GPL-2.0-or-later
"""

import errno
import os
import re
import signal
import struct
import sys
from pathlib import Path

import pytest
from recording import (
    CALLER,
    ENVIRONMENT,
    PROGRAMS,
    command_line,
    eventually,
    record,
    records_so_far,
    run,
    start,
    steps,
)

from harness import BUILD
from records import UNFINISHED, Kind, Tag, read_records

CATCHABLE = sorted(signal.valid_signals() - {signal.SIGKILL, signal.SIGSTOP})
PLAIN = {"PATH": ENVIRONMENT["PATH"]}


def family_of(pid: int) -> list[int]:
    return [pid, *map(int, Path(f"/proc/{pid}/task/{pid}/children").read_text().split())]


@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_every_signal_arrives_once(tmp_path, send):
    line = command_line(tmp_path / "run.pcap", CALLER, "count-signals")
    with start(*line, stdin=-1, start_new_session=True, bufsize=0) as launcher:
        assert launcher.stdout.read(1) == b"\0"
        for number in CATCHABLE:
            send(launcher.pid, number)
            assert launcher.stdout.read(1) == bytes([number])
            # Each pending signal is dealt with before this one, whose number is the highest.
            os.kill(launcher.pid, signal.SIGRTMAX)
            assert launcher.stdout.read(1) == bytes([signal.SIGRTMAX])
        assert launcher.communicate(timeout=30)[0] == b""
    assert launcher.returncode == 3


def test_a_signal_to_each_process_of_the_job_arrives_once(tmp_path):
    line = command_line(tmp_path / "run.pcap", CALLER, "count-signals")
    with start(*line, stdin=-1, bufsize=0) as launcher:
        launcher.stdout.read(1)
        for pid in reversed(family_of(launcher.pid)):
            os.kill(pid, signal.SIGTERM)
        assert launcher.stdout.read(1) == bytes([signal.SIGTERM])
        os.kill(launcher.pid, signal.SIGRTMAX)
        assert launcher.stdout.read(1) == bytes([signal.SIGRTMAX])
        launcher.communicate(timeout=30)


@pytest.mark.parametrize("send", [os.kill, os.killpg])
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGXCPU, signal.SIGRTMIN + 3])
def test_a_fatal_signal_gives_the_status_that_it_would_have(tmp_path, send, number):
    line = command_line(tmp_path / "run.pcap", "env", "--default-signal", CALLER, "hang", "60000")
    with start(*line, start_new_session=True, cwd=tmp_path) as launcher:
        launcher.stdout.readline()
        send(launcher.pid, number)
        assert launcher.wait(30) == -number


def test_the_library_loads_with_the_glibc_of_rhel_8():
    symbols = run("objdump", "-T", BUILD / "librdmadump-preload.so").stdout
    wanted = re.findall(r"\*UND\*.*?(?:GLIBC_2\.(\d+)\S*|Base) +(\w+)$", symbols, re.MULTILINE)
    assert len(wanted) > 20
    assert [name for minor, name in wanted if minor and int(minor) > 28] == []
    # These kept their old versions when they moved into libc, where an old glibc lacks them.
    in_libc = {
        "pthread_setcancelstate",
        "pthread_self",
        "pthread_mutex_lock",
        "pthread_mutex_unlock",
    }
    assert {name for _, name in wanted if name.startswith("pthread_")} <= in_libc
    assert "GLIBC_ABI" not in run("readelf", "-V", BUILD / "librdmadump-preload.so").stdout


@pytest.mark.parametrize("launcher", [[], ["env", "-i"], ["env", "ASAN_OPTIONS=verbosity=0"]])
def test_a_program_with_its_own_sanitizer_settings(tmp_path, launcher):
    line = command_line(tmp_path / "run.pcap", *launcher, PROGRAMS / "sanitized-program")
    assert run(*line, env=PLAIN).returncode == 7


def test_an_unreadable_page_of_the_stack(tmp_path):
    (call,) = record(tmp_path, CALLER, "guarded-stack")
    assert (call.error, call.find(Tag.REQUEST)) == (errno.EFAULT, b"")


def test_a_second_recorder_on_one_file_is_refused(tmp_path):
    capture = tmp_path / "run.pcap"
    with start(*command_line(capture, CALLER, "hang", "60000")) as first:
        first.stdout.readline()
        second = run(*command_line(capture, "touch", tmp_path / "ran"))
        first.terminate()
    assert second.returncode == 125
    assert "another rdmadump is writing" in second.stderr
    assert not (tmp_path / "ran").exists()
    assert steps(read_records(capture))[0] == 0


def test_a_child_in_its_own_ipc_namespace_is_reported(tmp_path):
    isolate = ["unshare", "--map-root-user", "--ipc"]
    if run(*isolate, "true").returncode:
        pytest.skip("this user may not make namespaces")
    done = run(*command_line(tmp_path / "run.pcap", *isolate, CALLER, "calls", "1"))
    assert done.returncode == 0
    assert "not recorded: 1 program started in another IPC namespace" in done.stderr


@pytest.mark.parametrize("binding", ["RTLD_LAZY", "RTLD_NOW"])
def test_a_library_that_is_bound_deeply(tmp_path, binding):
    script = f"""import ctypes, os
libc = ctypes.CDLL(None)
libc.dlopen.restype = ctypes.c_void_p
handle = libc.dlopen(b"{PROGRAMS}/libbound-deeply.so", os.{binding} | os.RTLD_DEEPBIND)
ctypes.CDLL("", handle=handle).call_device(0)"""
    line = command_line(tmp_path / "run.pcap", sys.executable, "-S", "-c", script)
    assert run(*line, env=PLAIN, input="").returncode == 0
    (call,) = read_records(tmp_path / "run.pcap")
    assert (call.kind, call.error) == (Kind.IOCTL, errno.ENOTTY)


def test_rotation_clears_away_an_earlier_run_and_nothing_else(tmp_path):
    def rotate(calls):
        run(*command_line(tmp_path / "run.pcap", CALLER, "calls", calls, options=("-C", "8K")))
        return {file.name for file in tmp_path.iterdir()}

    assert "run.00005.pcap" in rotate("200")
    (tmp_path / "run.00099.pcap").write_text("somebody else's")
    assert rotate("1") == {"run.pcap", "run.00099.pcap"}


def test_more_threads_wait_for_events_than_the_ring_has_slots(tmp_path):
    calls = record(tmp_path, CALLER, "waiters", "4200")
    assert Kind.LOST not in {call.kind for call in calls}
    assert len(steps(calls)) == 100


def test_pinned_memory_is_found_behind_many_groups(tmp_path):
    if os.getuid() != 0:
        pytest.skip("only root can join groups")
    script = "from fake_calls import *; invoke(open_device(), 9, bytes(40), error=12)"
    groups = ",".join(str(1_000_000_000 + number) for number in range(500))
    (call,) = record(tmp_path, "setpriv", f"--groups={groups}", sys.executable, "-S", "-c", script)
    assert struct.unpack("8xQ8x", call.find(Tag.MEMLOCK)) == (0,)


def test_the_closing_line_counts_failures_and_not_slow_calls(tmp_path):
    script = f"""from fake_calls import *
fd = open_device()
invoke(fd, 9, bytes(40), error=22)
method(fd, (0, 6), {{}}, error={errno.ENODATA})
invoke(fd, 3, bytes(16), delay=1500)"""
    done = run(*command_line(tmp_path / "run.pcap", sys.executable, "-S", "-c", script))
    assert "(1 failed) written" in done.stderr


def test_the_closing_line_counts_a_call_that_never_returned(tmp_path):
    capture = tmp_path / "run.pcap"
    with start(*command_line(capture, CALLER, "hang", "60000")) as launcher:
        eventually(lambda: any(call.flags & UNFINISHED for call in records_so_far(capture)))
        launcher.terminate()
        assert b"(1 unfinished) written" in launcher.communicate(timeout=30)[1]


def test_a_capture_that_others_can_read_gets_a_warning(tmp_path):
    def complaints(*options):
        with (tmp_path / "run.pcap").open("wb") as file:
            os.fchmod(file.fileno(), 0o644)
            line = command_line("-", "true", options=options)
            return run(*line, capture_output=False, stdout=file, stderr=-1).stderr

    assert "other users can read" in complaints()
    assert "other users can read" not in complaints("--redact-keys")
