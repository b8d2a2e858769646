"""The rdmashark command, as a user or a script meets it.

SPDX-License-Identifier: GPL-2.0-or-later
"""

import bz2
import gzip
import json
import lzma
import os
import pty
import re
import shutil
import signal
import subprocess
import sys
from dataclasses import replace

import pytest

from harness import BUILD, RDMASHARK, ROOT, TSHARK_ENVIRONMENT, json_report, rdmashark, sample
from records import Frame, Kind, Record, origin, read_pcap, write_pcap

ERF_HEADER, RAW_INFINIBAND, ETHERNET = 16, 247, 1
STAND_IN = ROOT / "tests/labs/mlx5/run"
FAULTY, HEALTHY = sample("edited-faulty"), sample("edited-healthy")


def verdict(*arguments, **options):
    done = rdmashark("--json", *arguments, **options)
    result = json.loads(done.stdout)
    assert done.returncode == ["ok", "warning", "error"].index(result["status"])
    return result


def kinds(result):
    return [found["kind"] for found in result["findings"]]


def expect_no_verdict(done, cause):
    assert (done.returncode, done.stdout) == (3, "")
    assert len(done.stderr.splitlines()) == 1
    assert cause in done.stderr


@pytest.fixture(scope="module")
def faulty():
    return json_report(FAULTY, "rdma,json")


@pytest.fixture
def plain(tmp_path):
    (tmp_path / "plain.pcap").write_bytes(gzip.decompress(FAULTY.read_bytes()))
    return tmp_path / "plain.pcap"


def test_a_healthy_sweep_gives_0_and_says_what_was_not_judged():
    done = rdmashark(HEALTHY)
    assert (done.returncode, done.stderr) == (0, "")
    unjudged = " ".join(re.findall(r"Not judged: ([\w, ]+)\.", done.stdout))
    assert "routes" in unjudged
    assert "partitions" in unjudged
    assert "links" not in unjudged


def test_a_faulty_sweep_gives_2_and_tshark_s_verdict(faulty):
    assert rdmashark(FAULTY).returncode == 2
    assert verdict(FAULTY) == faulty


def test_ignored_kinds_leave_the_status_and_are_counted(faulty):
    errors = [found["kind"] for found in faulty["findings"] if found["severity"] == "error"]
    result = verdict(FAULTY, "--ignore", ",".join(errors[1:]), f"--ignore={errors[0]}")
    assert result["status"] == "warning"
    assert result["ignored"] == len(errors)


@pytest.mark.parametrize("packer", ["xz", "bzip2", "zstd", "lz4"])
def test_any_compression(packer, plain, faulty):
    data = plain.read_bytes()
    if packer in ("xz", "bzip2"):
        packed = (lzma if packer == "xz" else bz2).compress(data)
    else:
        packed = subprocess.run([packer, "-c"], input=data, capture_output=True, check=True).stdout
    plain.write_bytes(packed)
    assert verdict(plain) == faulty


def test_a_pipe(faulty):
    with subprocess.Popen(["cat", FAULTY], stdout=subprocess.PIPE) as feeder:
        assert verdict("-", stdin=feeder.stdout) == faulty


@pytest.mark.parametrize("name", ["raw.pcap", "raw.pcap.gz"])
def test_raw_infiniband(name, faulty, tmp_path):
    frames = [Frame(frame.data[ERF_HEADER:], frame.time) for frame in read_pcap(FAULTY)[1]]
    raw = write_pcap(tmp_path / name, frames, RAW_INFINIBAND)
    kept = tmp_path / "kept.pcapng"

    def evidence(result):
        return [
            (f["kind"], f["frames"], f["text"], round(f["time"], 5)) for f in result["findings"]
        ]

    assert evidence(verdict(raw, "-w", kept)) == evidence(faulty)
    assert evidence(json_report(kept, "rdma,json")) == evidence(faulty)


@pytest.mark.parametrize(
    "arguments", [["a b.pcap"], ["-w.pcap"], ["--json.pcap"], ["--", "-w.pcap"], ["$(x);%h.pcap"]]
)
def test_odd_file_names(arguments, plain):
    plain.rename(plain.with_name(arguments[-1]))
    assert rdmashark(*arguments, cwd=plain.parent).returncode == 2


def test_files_of_different_kinds_are_judged_together(faulty, tmp_path):
    calls, kept = sample("rxe-mistakes"), tmp_path / "kept.pcapng"
    result = verdict(calls, FAULTY, "-w", kept)
    assert sorted(kinds(result)) == sorted(kinds(faulty) + kinds(json_report(calls, "rdma,json")))
    assert json_report(kept, "rdma,json") == result
    assert {round(f["time"], 5) for f in faulty["findings"]} < {
        round(f["time"], 5) for f in result["findings"]
    }


def test_more_files_than_the_soft_limit_on_descriptors(tmp_path):
    opened = Record(Kind.OPEN, origin())
    files = [
        write_pcap(tmp_path / f"{rank}.pcap", [replace(opened, pid=rank, process=rank)])
        for rank in range(1, 101)
    ]
    assert rdmashark(*files, before=["prlimit", "--nofile=32:1024"]).returncode == 0


@pytest.mark.parametrize("packing", [bytes, gzip.compress, lzma.compress])
@pytest.mark.parametrize("others", [[], [sample("rxe-mistakes")]], ids=["alone", "merged"])
def test_a_file_cut_short_is_judged_as_far_as_it_goes(packing, others, plain):
    packed = packing(plain.read_bytes())
    plain.write_bytes(packed[: len(packed) * 9 // 10])
    result = verdict(plain, *others)
    (lost,) = (found for found in result["findings"] if found["kind"] == "records_lost")
    assert lost["values"]["file"] == str(plain)
    assert "degraded" in kinds(result)
    assert ("memlock" in kinds(result)) == bool(others)


def test_a_healthy_file_cut_short_is_not_clean(tmp_path):
    (tmp_path / "cut.pcap").write_bytes(sample("built-ndr").read_bytes()[:-5])
    assert rdmashark(sample("built-ndr")).returncode == 0
    assert kinds(verdict(tmp_path / "cut.pcap")) == ["records_lost"]


@pytest.mark.parametrize("others", [[], [HEALTHY]], ids=["alone", "merged"])
@pytest.mark.parametrize(
    ("content", "cause"),
    [(None, "No such file"), (b"", "bad.pcap is empty"), (b"\1\2\3" * 99, "bad.pcap isn't a capt")],
)
def test_a_file_that_is_no_capture(content, cause, others, tmp_path):
    if content is not None:
        (tmp_path / "bad.pcap").write_bytes(content)
    expect_no_verdict(rdmashark(*others, tmp_path / "bad.pcap"), cause)


def test_a_file_that_may_not_be_read(plain):
    plain.chmod(0)
    without_privilege = ["setpriv", "--bounding-set=-all"] if os.geteuid() == 0 else []
    expect_no_verdict(rdmashark(plain, before=without_privilege), "Permission denied")


@pytest.mark.parametrize("frames", [[], [bytes(60)]])
def test_a_capture_without_rdma(frames, tmp_path):
    capture = write_pcap(tmp_path / "other.pcap", frames, ETHERNET)
    expect_no_verdict(rdmashark("--json", capture), "no RDMA in")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "give a FILE"),
        (["--frobnicate"], "--frobnicate"),
        ([ROOT], "is a folder"),
        ([FAULTY, "--ignore", "degarded"], "degarded"),
        ([FAULTY, "--lanes"], "--lanes is for recording"),
        ([FAULTY, "-o", "no.such:1"], "no.such"),
        (["--", "no-such-program"], "no-such-program"),
        (["-w", "/nonexistent/run.pcap", "--", "true"], "/nonexistent/run.pcap"),
    ],
)
def test_bad_usage(arguments, cause):
    expect_no_verdict(rdmashark(*arguments), cause)


def test_an_input_is_never_overwritten(plain):
    before = plain.read_bytes()
    expect_no_verdict(rdmashark(plain, HEALTHY, "-w", plain), "would overwrite")
    assert plain.read_bytes() == before


def test_a_missing_tshark_is_named(tmp_path):
    alone = shutil.copy(RDMASHARK, tmp_path)
    done = rdmashark(FAULTY, program=alone, env={"PATH": str(tmp_path)})
    expect_no_verdict(done, "tshark is missing; run: sudo apt install tshark")


def test_a_missing_plugin_is_named_before_the_job_runs(tmp_path):
    for name in ("rdmashark", "tshark", "rdmadump"):
        shutil.copy(BUILD / name, tmp_path)
    for arguments in ([FAULTY], ["--", "touch", tmp_path / "ran"]):
        done = rdmashark(*arguments, program=tmp_path / "rdmashark")
        expect_no_verdict(done, "does not load the plugin")
        assert "cmake --install" in done.stderr
    assert not (tmp_path / "ran").exists()


def on_a_terminal(program, *arguments, **variables):
    ours, theirs = pty.openpty()
    environment = TSHARK_ENVIRONMENT | variables
    with subprocess.Popen([program, *arguments], stdout=theirs, stderr=theirs, env=environment):
        os.close(theirs)
        text = b""
        with open(ours, "rb", buffering=0) as terminal, pytest.raises(OSError, match="output"):
            while True:
                text += terminal.read(4096)
    return text.decode()


def test_colour_only_on_a_terminal():
    assert "\033[1;31mERROR\033[0m" in on_a_terminal(RDMASHARK, FAULTY)
    assert "\033[1;31m" not in on_a_terminal(RDMASHARK, FAULTY, NO_COLOR="1")
    assert "\033" not in rdmashark(FAULTY).stdout


def test_progress_on_a_long_file(tmp_path):
    """A stand-in for tshark reads half of the file, and takes its time."""
    (tmp_path / "tshark").write_text("#!/bin/sh\nhead -c 500 >/dev/null; sleep 3; echo OK\n")
    (tmp_path / "tshark").chmod(0o755)
    (tmp_path / "long.pcap").write_bytes(bytes(1000))
    shown = on_a_terminal(shutil.copy(RDMASHARK, tmp_path), tmp_path / "long.pcap")
    assert "long.pcap: 50%\r\033[KOK" in shown


def test_a_command_is_recorded_and_judged(tmp_path):
    done = rdmashark("--", "ibv_devinfo", before=[STAND_IN], env={"TMPDIR": str(tmp_path)})
    (capture,) = tmp_path.glob("rdmashark-*.pcap")
    assert done.returncode == 0
    assert done.stdout.index("hca_id") < done.stdout.index("OK: ")
    assert "ibv_devinfo exited with status 0" in done.stderr
    assert f"the capture is {capture}" in done.stderr


@pytest.mark.parametrize(
    ("ending", "told"), [("exit 125", "exited with status 125"), ("kill -9 $$", "by signal 9")]
)
def test_a_failed_program_never_gives_0(ending, told, tmp_path):
    kept = tmp_path / "100%h.pcap"
    arguments = ["--json", "--ignore=program_failed", "-w", kept, "--", "sh", "-c"]
    done = rdmashark(*arguments, f"ibv_devinfo; {ending}", before=[STAND_IN])
    assert done.returncode == 1
    assert "calls" in json.loads(done.stdout)["judged"]
    assert "hca_id" in done.stderr
    assert told in done.stderr
    assert kept.exists()


def test_around_a_launcher_it_says_that_one_host_was_recorded(tmp_path):
    (tmp_path / "srun").symlink_to(shutil.which("env"))
    done = rdmashark("-w", tmp_path / "run.pcap", "--", tmp_path / "srun", "true")
    assert "only this host was recorded" in done.stderr
    assert "srun [OPTION]... rdmadump -w 'run-%h-%p.pcap' --" in done.stderr


COUNTS_SIGNALS = """
import signal
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
print("ready", flush=True)
signal.sigwait([signal.SIGINT])
raise SystemExit(9 if signal.sigtimedwait([signal.SIGINT], 1) else 7)
"""


@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_an_interrupt_reaches_the_program_once_and_the_verdict_follows(send, tmp_path):
    command = [RDMASHARK, "-w", tmp_path / "run.pcap", "--", sys.executable, "-c", COUNTS_SIGNALS]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, env=TSHARK_ENVIRONMENT, start_new_session=True, **pipes) as run:
        assert run.stdout.readline() == "ready\n"
        send(run.pid, signal.SIGINT)
        assert "exited with status 7" in run.communicate(timeout=120)[1]


def test_the_man_page_and_completion_know_every_option():
    options = set(re.findall(r"--[a-z-]+", rdmashark("--help").stdout))
    page = (ROOT / "plugin/command/rdmashark.1").read_text().replace("\\-", "-")
    assert options == set(re.findall(r"--[a-z-]+", page))

    def complete(*words):
        script = (
            'source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _rdmashark; '
            'echo "${COMPREPLY[@]}"'
        )
        command = ["bash", "-c", script, ROOT / "plugin/command/rdmashark.bash", RDMASHARK, *words]
        return set(subprocess.run(command, capture_output=True, text=True).stdout.split())

    assert complete("--") >= options
    assert complete("--ignore", "down,degr") == {"down,degraded"}


@pytest.mark.guest
def test_a_mistake_on_the_real_kernel_gets_its_cause():
    script = 'ln -s "$(command -v mistakes)" no_grh; rdmashark -- ./no_grh'
    done = subprocess.run(
        [ROOT / "tests/labs/guest/run", "-"], input=script, capture_output=True, text=True
    )
    assert done.returncode == 2, done.stderr
    assert "error: no_grh" in done.stdout
    assert "no_grh exited with status 0" in done.stderr
