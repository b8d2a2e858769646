"""The recording library on aarch64, with pages of 4 and of 64 KiB, under qemu-user.

The launcher and the writer are this machine's, and share their ring with the emulated program.
Every file of the launcher is also compiled for aarch64, but libpcap for it is not at hand to link.

SPDX-License-Identifier: GPL-2.0-or-later
"""

import errno
import os
import platform
import shlex
from pathlib import Path

import pytest
from recording import ENVIRONMENT, command_line, mark, run, steps

from harness import BUILD, ROOT, SANITIZED
from records import Tag, read_records

SOURCES = ROOT / "plugin" / "rdmadump"
HERE = Path(__file__).parent

pytestmark = [
    pytest.mark.xdist_group("arm"),
    pytest.mark.skipif(platform.machine() == "aarch64", reason="every test is on aarch64 here"),
    pytest.mark.skipif(SANITIZED, reason="the library has no sanitized form"),
]


def compile_for_arm(*arguments: str | Path) -> None:
    flags = ["-std=gnu11", "-O1", "-Wall", "-Wextra", "-Werror", "-D_GNU_SOURCE"]
    flags += ["-U_FORTIFY_SOURCE", f"-I{ROOT / 'plugin'}", "-idirafter", "/usr/include"]
    done = run("aarch64-linux-gnu-gcc", *flags, *arguments, env=os.environ, timeout=600)
    assert done.returncode == 0, done.stderr


@pytest.fixture(scope="module")
def arm(tmp_path_factory):
    folder = tmp_path_factory.mktemp("arm")
    shared = ["-shared", "-fPIC", "-o"]
    library = [*SOURCES.glob("preload/*.c"), "-fvisibility=hidden", "-Wl,-z,now,-z,defs"]
    compile_for_arm(*library, *shared, folder / "recorder.so")
    compile_for_arm(HERE / "fake_kernel.c", *shared, folder / "kernel.so")
    compile_for_arm(*HERE.glob("caller*.c"), "-pthread", "-o", folder / "caller")
    return folder


def record_emulated(arm: Path, page_size: int, *scenario: str) -> list:
    emulator = ["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu"]
    if page_size != 4096:
        if "set the host page size" not in run(*emulator, "-h").stdout:
            pytest.skip("this QEMU has only the host's page size")
        # QEMU takes the end of the loader's last page for unmapped. A long path makes the loader
        # allocate elsewhere.
        emulator += ["-p", str(page_size), "-E", "LD_LIBRARY_PATH=/none" + "/" * page_size]
    emulator += ["-E", f"LD_PRELOAD={arm}/recorder.so:{arm}/kernel.so", f"{arm}/caller"]
    script = shlex.join([*emulator, *scenario])
    line = command_line(arm / "run.pcap", "sh", "-c", script)
    done = run(*line, env={"PATH": ENVIRONMENT["PATH"]})
    assert done.returncode == 0, done.stderr
    return read_records(arm / "run.pcap")


def test_the_launcher_compiles():
    names = ['-DRDMASHARK_VERSION=""', '-DLIBRARY_NAME=""', '-DLIBRARY_FROM_BINARY=""']
    compile_for_arm("-fsyntax-only", *names, f"-I{BUILD}/plugin/rdmadump", *SOURCES.glob("*.c"))


@pytest.mark.parametrize("page_size", [4096, 65536])
def test_calls(arm, page_size):
    calls = record_emulated(arm, page_size, "calls", "5000")
    assert [mark(call) for call in calls] == [(0, number) for number in range(5000)]


@pytest.mark.parametrize("page_size", [4096, 65536])
def test_an_unreadable_page(arm, page_size):
    (call,) = record_emulated(arm, page_size, "guarded-stack")
    assert (call.error, call.find(Tag.REQUEST)) == (errno.EFAULT, b"")


def test_another_stack(arm):
    assert steps(record_emulated(arm, 4096, "coroutine")) == [0, 1]


def test_calls_from_signal_handlers(arm):
    assert steps(record_emulated(arm, 4096, "signals", "20")).count(1) >= 20
