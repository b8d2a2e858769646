"""rdmadump as a command: its status, messages, file names, installation, and Wireshark's use of it.

SPDX-License-Identifier: GPL-2.0-or-later
"""

import fcntl
import os
import re
import shutil
import signal
import sys
import tempfile
import termios

import pytest
from recording import (
    CALLER,
    ENVIRONMENT,
    FAKE_KERNEL,
    PROGRAMS,
    command_line,
    eventually,
    is_running,
    run,
    start,
    steps,
)

from harness import BUILD, RDMADUMP, ROOT, SANITIZED, TSHARK, TSHARK_ENVIRONMENT
from records import UNFINISHED, read_records

SOURCES = ROOT / "plugin" / "rdmadump"


@pytest.mark.parametrize(
    ("script", "status"), [("exit 0", 0), ("exit 42", 42), ("kill -USR1 $$", -signal.SIGUSR1)]
)
def test_the_status_is_the_commands(tmp_path, script, status):
    assert run(*command_line(tmp_path / "run.pcap", "sh", "-c", script)).returncode == status


def test_the_command_finds_its_surroundings_as_they_were(tmp_path):
    def surroundings():
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR2])
        os.close(0)

    for look in (["ls", "/proc/self/fd"], ["grep", "^Sig[BIC]", "/proc/self/status"]):
        recorded = run(*command_line(tmp_path / "run.pcap", *look), preexec_fn=surroundings)
        assert recorded.stdout == run(*look, preexec_fn=surroundings).stdout != ""


def test_it_goes_in_front_of_another_preload(tmp_path):
    done = run(*command_line(tmp_path / "run.pcap", "printenv", "LD_PRELOAD"))
    assert done.stdout.endswith(f":{FAKE_KERNEL}\n")


def test_a_signal_is_passed_on(tmp_path):
    script = "trap 'exit 5' TERM; echo; while :; do sleep 0.05; done"
    with start(*command_line(tmp_path / "run.pcap", "sh", "-c", script)) as launcher:
        launcher.stdout.readline()
        launcher.terminate()
        assert launcher.wait(30) == 5


def test_streaming_keeps_the_programs_output_apart():
    with start(*command_line("-", CALLER, "calls", "3", options=("-q",))) as launcher:
        read = [TSHARK, "-r", "-", "-Y", "uverbs", "-T", "fields", "-e", "uverbs.program"]
        assert run(*read, stdin=launcher.stdout, env=TSHARK_ENVIRONMENT).stdout == "caller\n" * 3
        assert launcher.stderr.read().strip().isdigit()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-w", "missing/run.pcap"], "cannot write missing/run.pcap: No such file"),
        (["-w", "/dev/full"], "No space left"),
        (["-w", "."], "Is a directory"),
        (["-w", "run-%x.pcap"], "no other % code"),
        (["-w", "run-%"], "no other % code"),
        (["-w", "x", "-e", "reg_rm"], "no verb is called 'reg_rm'"),
        (["-w", "x", "-C", "1T"], "--file-size takes a number"),
        (["-w", "x", "-C", "-5"], "--file-size takes a number"),
        (["-w", "x", "-W", "2"], "needs --file-size"),
        (["-w", "-", "-C", "1M"], "needs a file"),
        (["-w", "x", "--host", "h" * 65], "--host"),
        (["--nonsense"], "--help"),
        ([], "-w FILE"),
    ],
)
def test_an_error_comes_before_the_program_starts(tmp_path, arguments, message):
    done = run(RDMADUMP, *arguments, "--", "touch", "ran", cwd=tmp_path, errors="replace")
    assert done.returncode == 125
    assert message in done.stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(("command", "status"), [("no-such-program", 127), ("/etc/passwd", 126)])
def test_a_command_that_cannot_run_spares_the_old_capture(tmp_path, command, status):
    (tmp_path / "run.pcap").write_text("old")
    done = run(*command_line(tmp_path / "run.pcap", command))
    assert (done.returncode, (tmp_path / "run.pcap").read_text()) == (status, "old")
    assert f"cannot run {command}" in done.stderr


def test_the_file_is_private_even_if_it_was_not(tmp_path):
    capture = tmp_path / "run.pcap"
    capture.touch(0o644)
    run(*command_line(capture, "true"))
    assert capture.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["true"], "no RDMA device"),
        ([CALLER, "calls", "0"], "no call was made"),
        (["-e", "reg_mr", CALLER, "calls", "1"], "no call matched"),
    ],
)
def test_nothing_recorded_has_a_cause(tmp_path, arguments, cause):
    done = run(RDMADUMP, "-w", tmp_path / "run.pcap", *arguments)
    assert re.search(f"nothing was recorded: .*{cause}", done.stderr)
    assert read_records(tmp_path / "run.pcap") == []


def test_a_static_program_runs_with_a_warning(tmp_path):
    done = run(*command_line(tmp_path / "run.pcap", PROGRAMS / "static-program"))
    assert done.returncode == 7
    assert "is statically linked" in done.stderr


def test_a_setuid_program_runs_with_a_warning():
    # The launcher must be another user than the program's owner, who is root.
    user = ["setpriv", "--ruid=65534"] if os.getuid() == 0 else []
    line = command_line("/dev/null", "mount", "--version")
    done = run(*user, *line, env={"PATH": ENVIRONMENT["PATH"]})
    assert done.returncode == 0
    assert "mount is setuid" in done.stderr


def test_a_file_for_each_process(tmp_path):
    script = f"for step in 1 2 3; do {CALLER} after-exec $step; done; true"
    options = ("--host", "node1")
    run(*command_line(tmp_path / "%%-%h-%p.pcap", "sh", "-c", script, options=options))
    files = {file.name: read_records(file) for file in tmp_path.iterdir()}
    assert sorted(steps(calls) for calls in files.values()) == [[1], [2], [3]]
    assert all(name == f"%-node1-{call.pid}.pcap" for name, (call,) in files.items())


def test_installed_under_an_awkward_prefix_and_started_through_a_link(tmp_path):
    prefix = tmp_path / "my tools:1"
    # This folder's own script, since cmake --install also writes a manifest into the build tree.
    settings = (f"-DCMAKE_INSTALL_PREFIX={prefix}", "-DCOMPONENT=rdmadump")
    installed = run("cmake", *settings, "-P", BUILD / "plugin/rdmadump/cmake_install.cmake")
    assert installed.returncode == 0, installed.stderr
    (tmp_path / "link").symlink_to(prefix / "bin" / "rdmadump")
    done = run(tmp_path / "link", "-qw", tmp_path / "run.pcap", CALLER, "family", FAKE_KERNEL)
    assert (done.returncode, done.stderr) == (0, "")
    assert steps(read_records(tmp_path / "run.pcap")) == [0, 1, 2, 3, 4, 5]


def test_without_its_library(tmp_path):
    done = run(shutil.copy(RDMADUMP, tmp_path), "-w", tmp_path / "run.pcap", "true")
    assert done.returncode == 125
    assert "cannot find the recording library" in done.stderr


def test_the_library_needs_only_libc():
    needs = run("readelf", "-d", BUILD / "librdmadump-preload.so").stdout
    assert set(re.findall(r"NEEDED.*\[(lib\w+)", needs)) <= {"libc", "libdl", "libpthread"}


def test_every_option_is_in_the_manuals():
    options = set(re.findall(r"--[a-z][a-z-]+", run(RDMADUMP, "--help").stdout))
    assert "--redact-keys" in options
    for text in (SOURCES / "rdmadump.1", ROOT / "docs/recording.md"):
        words = set(re.findall(r"--[a-z-]+", text.read_text().replace("\\-", "-")))
        assert options <= words, text
    assert re.match(r"rdmadump \d+\.\d+", run(RDMADUMP, "--version").stdout)


@pytest.mark.parametrize(
    ("typed", "offered"),
    [("-e reg_mr,modify_q", "reg_mr,modify_qp"), ("-C 1M --max", "--max-stall"), ("--host n", "")],
)
def test_completion(typed, offered):
    script = f"""source {SOURCES}/rdmadump.bash; COMP_WORDS=({RDMADUMP} {typed})
                 COMP_CWORD={len(typed.split())}; _rdmadump; echo "${{COMPREPLY[@]}}" """
    assert run("bash", "-c", script).stdout == f"{offered}\n"


@pytest.mark.parametrize(
    ("command", "status", "told"),
    [
        (["sh", "-c", "exit 127"], 127, "exited 127\n"),
        (["sh", "-c", "kill -9 $$"], -9, "killed 9\n"),
        (["no-such-program"], 127, ""),
    ],
)
def test_the_commands_status_can_be_told_from_ours(tmp_path, command, status, told):
    with (tmp_path / "status").open("w") as file:
        options = ("--status-fd", str(file.fileno()))
        line = command_line(tmp_path / "run.pcap", *command, options=options)
        assert run(*line, pass_fds=[file.fileno()]).returncode == status
    assert (tmp_path / "status").read_text() == told


def test_extcap_describes_itself():
    listing = run(RDMADUMP, "--extcap-interfaces", "--extcap-version=4.0").stdout
    assert "interface {value=rdmadump}" in listing
    chosen = (RDMADUMP, "--extcap-interface", "rdmadump")
    assert "dlt {number=252}" in run(*chosen, "--extcap-dlts").stdout
    assert "{call=--command}" in run(*chosen, "--extcap-config").stdout
    assert run(*chosen, "--extcap-capture-filter", "").stdout == ""
    assert "no capture filter" in run(*chosen, "--extcap-capture-filter", "tcp").stdout


@pytest.mark.parametrize("ending", ["stop", "crash"])
def test_ending_a_live_capture_ends_the_command(tmp_path, ending):
    fifo, log = tmp_path / "fifo", tmp_path / "log"
    os.mkfifo(fifo)
    line = [RDMADUMP, "--capture", "--extcap-interface", "rdmadump", "--fifo", fifo]
    line += ["--command", f"{CALLER} hang 60000; true", "--command-log", log]
    with start(*line) as launcher, fifo.open("rb") as stream:
        eventually(lambda: log.exists() and log.read_text())
        if ending == "stop":
            stream.peek(1)
            launcher.terminate()
            (tmp_path / "run.pcap").write_bytes(stream.read())
            assert read_records(tmp_path / "run.pcap")[0].flags & UNFINISHED == 0
        else:
            stream.close()
        assert launcher.communicate(timeout=30) == (b"", b"")
    assert launcher.returncode == 0
    assert not is_running(int(log.read_text()))


@pytest.mark.skipif(SANITIZED, reason="the sanitized tshark has no extcap interfaces")
def test_tshark_captures_from_the_interface():
    command = f"extcap.rdmadump.command:LD_PRELOAD={FAKE_KERNEL} {CALLER} calls 3"
    line = [TSHARK, "-i", "rdmadump", "-o", command, "-T", "fields", "-e", "uverbs.verb"]
    # Under root, our tshark runs as nobody, who cannot look into pytest's folders.
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        shutil.copy(RDMADUMP, folder)
        os.chmod(shutil.copy(BUILD / "librdmadump-preload.so", folder), 0o644)
        done = run(*line, env=TSHARK_ENVIRONMENT | {"WIRESHARK_EXTCAP_DIR": folder})
    assert (done.returncode, done.stdout.split()) == (0, ["query_port"] * 3), done.stderr


def test_an_interrupt_from_the_terminal_arrives_once(tmp_path):
    script = """import signal
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
print("ready", flush=True)
signal.sigwait([signal.SIGINT])
print("twice" if signal.sigtimedwait([signal.SIGINT], 0.3) else "once")"""
    ours, theirs = os.openpty()
    with start(
        *command_line(tmp_path / "run.pcap", sys.executable, "-c", script),
        stdin=theirs,
        start_new_session=True,
        preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
    ) as launcher:
        launcher.stdout.readline()
        os.write(ours, b"\3")
        assert launcher.communicate(timeout=30)[0] == b"once\n"
    os.close(ours)
    os.close(theirs)
    assert launcher.returncode == 0
