"""The program is unchanged and its calls are accounted for, whatever it or its surroundings do.

SPDX-License-Identifier: GPL-2.0-or-later
"""

import contextlib
import os
import re
import resource
import signal
import subprocess
from pathlib import Path

import pytest
from recording import (
    CALLER,
    FAKE_KERNEL,
    command_line,
    eventually,
    flood,
    is_running,
    mark,
    record,
    record_script,
    records_so_far,
    run,
    start,
    steps,
)

from harness import fields
from records import UNFINISHED, Kind, Tag, read_records


def lost_on_stderr(text):
    return int(re.search(r"(\d+) records? lost", text)[1])


def account(calls):
    """How many calls are there, and how many are counted as lost."""
    lost = sum(call.result for call in calls if call.kind == Kind.LOST)
    return len(steps([call for call in calls if not call.flags & UNFINISHED])), lost


def writer_of(launcher):
    """The launcher's child that did not become the command."""
    processes = {}
    for entry in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError):
            processes[int(entry.parent.name)] = entry.read_text()
    pattern = rf"\(rdmadump(-writer)?\) . {launcher.pid} "
    (pid,) = (pid for pid, status in processes.items() if re.search(pattern, status))
    return pid


def test_many_threads_then_kill(tmp_path):
    result = flood(tmp_path, 32, 100_000)
    assert result.made >= 100_000
    assert (result.lost, result.torn) == (0, 0)


def test_fork_exec_and_spawn_even_with_a_cleared_environment(tmp_path):
    calls = record(tmp_path, CALLER, "family", FAKE_KERNEL)
    assert steps(calls) == [0, 1, 2, 3, 4, 5]
    parent, forked, executed, cloned, parent_again, _ = calls
    assert parent.process == parent_again.process
    assert len({call.process for call in calls}) == 5
    assert parent.pid != forked.pid == executed.pid != cloned.pid != parent.pid
    assert parent.context == forked.context == cloned.context != executed.context
    assert all(call.tid == call.pid for call in calls)


def test_a_child_of_vfork_leaves_its_parent_alone(tmp_path):
    calls = record(tmp_path, CALLER, "vfork")
    assert [call.kind for call in calls] == [Kind.WRITE] * 2
    assert steps(calls) == [0, 1]


def test_descriptors_are_followed(tmp_path):
    calls = record(tmp_path, CALLER, "descriptors")
    assert [call.kind for call in calls] == [Kind.WRITE] * 4 + [Kind.CLOSE, Kind.WRITE]
    assert steps(calls) == [0, 1, 2, 3, 4]
    assert [call.context == calls[0].context for call in calls] == [True] * 5 + [False]
    assert b"secret" not in (tmp_path / "run.pcap").read_bytes()


@pytest.mark.parametrize("scenario", ["coroutine", "sandbox"])
def test_buffers_off_the_thread_stack(tmp_path, scenario):
    assert steps(record(tmp_path, CALLER, scenario)) == [0, 1]


def test_bad_pointers_are_marked(tmp_path):
    script = """
        fd = open_device()
        perform("ioctl", (fd, RDMA_VERBS_IOCTL, 8), -14, [])
        perform("write", (fd, 8, 24), -14, [])
        perform("write", (open_umad(), 8, 320), -22, [])
        send(fd, struct.pack("IHHQQ", 2, 6, 10, 8, 0))
    """
    calls = record_script(tmp_path, script)
    assert [call.error for call in calls] == [14, 14, 22, 0]
    for call, tag in zip(calls, (Tag.REQUEST, Tag.REQUEST, Tag.MAD, Tag.OUTPUT), strict=True):
        assert [(s.flags, s.data) for s in call.sections if s.tag == tag] == [(1, b"")]


def test_calls_from_a_signal_handler(tmp_path):
    done = run(*command_line(tmp_path / "run.pcap", CALLER, "signals", "200"))
    assert done.returncode == 0, done.stderr
    marks = [mark(call) for call in read_records(tmp_path / "run.pcap")]
    for who, count in enumerate(map(int, done.stdout.split())):
        assert [number for by, number in marks if by == who] == list(range(count))


def test_a_cancelled_call_is_unfinished(tmp_path):
    calls = record(tmp_path, CALLER, "cancel")
    assert sorted(mark(c) for c in calls if c.flags & UNFINISHED) == [(0, n) for n in range(8)]
    assert account(calls) == (1, 0)


@pytest.mark.parametrize("options", [(), ("--failures",)])
def test_a_slow_call_is_told_twice_under_one_number(tmp_path, options):
    *_, hanging, returned = record(tmp_path, CALLER, "hang", "2000", options=options)
    assert (hanging.flags & UNFINISHED, returned.flags & UNFINISHED) == (UNFINISHED, 0)
    assert (hanging.process, hanging.call) == (returned.process, returned.call)
    assert mark(hanging) == mark(returned)
    assert returned.duration >= 2 * 10**9


def test_a_hanging_call_is_in_the_file_while_it_hangs(tmp_path):
    capture = tmp_path / "run.pcap"
    with start(*command_line(capture, CALLER, "hang", "60000")) as launcher:
        eventually(lambda: len(records_so_far(capture)) == 2)
        launcher.terminate()
    assert launcher.returncode == -signal.SIGTERM
    assert [call.flags for call in read_records(capture)] == [0, UNFINISHED]


def test_killing_the_whole_job_still_completes_the_capture(tmp_path):
    capture = tmp_path / "run.pcap"
    with start(*command_line(capture, CALLER, "hang", "60000"), start_new_session=True) as job:
        eventually(lambda: records_so_far(capture))
        writer = writer_of(job)
        os.killpg(job.pid, signal.SIGKILL)
    eventually(lambda: not is_running(writer))
    assert [call.flags for call in read_records(capture)] == [0, UNFINISHED]


def test_the_program_outlives_the_launcher(tmp_path):
    capture = tmp_path / "run.pcap"
    with start(*command_line(capture, CALLER, "hang", "60000", "100")) as launcher:
        launcher.stdout.readline()
        writer = writer_of(launcher)
        launcher.kill()
        eventually(lambda: not is_running(writer))
    assert account(read_records(capture)) == (101, 0)


def test_the_program_outlives_the_writer(tmp_path):
    script = f"echo; read line; {CALLER} calls 20000; exit 3"
    line = command_line(tmp_path / "run.pcap", "sh", "-c", script)
    with start(*line, stdin=subprocess.PIPE) as launcher:
        launcher.stdout.readline()
        os.kill(writer_of(launcher), signal.SIGKILL)
        _, errors = launcher.communicate(b"\n")
    assert launcher.returncode == 3
    assert b"the capture is incomplete" in errors


def test_a_daemon_is_recorded_after_the_command_has_returned(tmp_path):
    capture, go = tmp_path / "run.pcap", tmp_path / "go"
    done = run(*command_line(capture, CALLER, "daemonise", go))
    assert (done.returncode, steps(read_records(capture))) == (0, [0])
    writer = int(re.search(r"process (\d+) records them", done.stderr)[1])
    go.touch()
    eventually(lambda: not is_running(writer))
    assert steps(read_records(capture)) == [0, 1]


def test_a_child_started_at_the_last_moment_is_recorded(tmp_path):
    for _ in range(10):
        run(*command_line(tmp_path / "run.pcap", "sh", "-c", f"{CALLER} after-exec 1 &"))
        eventually(lambda: steps(records_so_far(tmp_path / "run.pcap")) == [1])


@pytest.mark.parametrize("room", [200, 1000, 300_000])
def test_a_full_disk(tmp_path, room):
    capture = tmp_path / "run.pcap"
    done = run(
        *command_line(capture, CALLER, "calls", "20000"),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
    )
    kept, lost = account(read_records(capture))
    assert (done.returncode, kept + lost, lost) == (0, 20000, lost_on_stderr(done.stderr))
    assert sum(int(row["uverbs.lost"] or 0) for row in fields(capture, "uverbs.lost")) == lost


def test_a_reader_that_goes_away():
    with start(*command_line("-", CALLER, "calls", "20000")) as launcher:
        launcher.stdout.read(24)
        launcher.stdout.close()
        errors = launcher.stderr.read().decode()
    assert launcher.returncode == 0
    assert "the reader went away" in errors
    assert (
        int(re.search(r"(\d+) records? written|$", errors)[1] or 0) + lost_on_stderr(errors)
        == 20000
    )


def test_a_reader_that_stalls(tmp_path):
    line = command_line("-", CALLER, "calls", "20000", options=("--max-stall", "100"))
    with start(*line, bufsize=0) as launcher:
        # The program's last word comes before anything has been read.
        assert launcher.stderr.readline().strip().isdigit()
        stream, errors = launcher.communicate()
    (tmp_path / "run.pcap").write_bytes(stream)
    kept, lost = account(read_records(tmp_path / "run.pcap"))
    assert (launcher.returncode, kept + lost, lost) == (0, 20000, lost_on_stderr(errors.decode()))


def test_rotation_loses_nothing(tmp_path):
    record(tmp_path, CALLER, "calls", "2000", options=("-C", "64K"))
    files = sorted(tmp_path.iterdir())
    assert [file.name for file in files[:2]] == ["run.00001.pcap", "run.00002.pcap"]
    assert all(file.stat().st_size <= 65536 for file in files)
    assert {file.stat().st_mode & 0o777 for file in files} == {0o600}
    assert [mark(c)[1] for file in files for c in read_records(file)] == list(range(2000))


def test_a_cap_keeps_the_newest_files_and_the_hanging_call(tmp_path):
    record(tmp_path, CALLER, "hang", "60000", "350", options=("-C", "8K", "-W", "3"))
    files = sorted(tmp_path.iterdir())
    calls = [call for file in files for call in read_records(file)]
    assert len(files) == 3
    assert (2, 349) in map(mark, calls)
    assert [mark(call) for call in calls if call.flags & UNFINISHED] == [(1, 0)]


def test_slots_of_dead_processes_come_back(tmp_path):
    """Sixteen slots hold the largest records; sixteen processes die holding one."""
    script = """
        import os, resource
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        fd = open_umad()
        for _ in range(16):
            if os.fork() == 0:
                send(fd, bytes(20000), [(8, b"the stand-in crashes on this address")])
            os.wait()
        send(fd, bytes(20000))
    """
    calls = record_script(tmp_path, script, "--max-stall", "30000")
    assert {call.kind for call in calls} == {Kind.UMAD_SEND}
    assert sorted(call.flags for call in calls) == [0] + [UNFINISHED] * 16


def test_nonsense_in_every_form_is_recorded(tmp_path):
    script = """
        import random
        random.seed(1)
        fd, channel, mad = open_device(), open_device("rdma_cm"), open_umad()
        def noise():
            return bytes(random.choices(b"\\0\\1\\3\\x12\\xff", k=random.randrange(400)))
        ids = [*range(15), 0x1000, 0x1001, 0x1002]
        for _ in range(500):
            attributes = {
                number: random.choice([noise(), Out(400, noise())])
                for number in random.sample(ids, 3)}
            method(fd, random.choices(ids, k=2), attributes, driver=1)
            command = struct.pack("I", random.randrange(40) | random.choice([0, EXTENDED]))
            send(fd, (command + noise())[: random.randrange(400)])
            send(channel, struct.pack("I", random.randrange(25)) + noise())
            send(mad, bytes(60) + noise())
    """
    assert len(record_script(tmp_path, script, "--redact-keys", "--data-path")) == 2000


def test_a_program_that_writes_over_the_shared_memory(tmp_path):
    script = """
        import os, random, time
        random.seed(1)
        libc.shmat.restype = ctypes.c_void_p
        ring = libc.shmat(int(os.environ["RDMADUMP_RING"].split(":")[0]), None, 0)
        words = random.choices([0, 1, 2, 3, 4, 16, 96, 208, 1024, 2**32 - 1], k=200_000)
        ctypes.memmove(ring + 4096, struct.pack("200000I", *words), 800_000)
        time.sleep(0.3)
        legacy(open_device(), 2, bytes(8), bytes(40))
    """
    record_script(tmp_path, script, "--redact-keys")
    assert fields(tmp_path / "run.pcap", "uverbs.verb").count({"uverbs.verb": "query_port"}) == 1
