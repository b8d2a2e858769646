"""A virtual screen with the real Wireshark on it, driven by keyboard and mouse.

SPDX-License-Identifier: GPL-2.0-or-later
"""

import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TypeVar

from harness import BUILD, Argument

SCREEN = "1500x950x24"
PATIENCE = 60

# Root's Wireshark would ignore the per-user install. See plugin/packaging/with-plugin.in.
AS_NOBODY = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
WITH_FILE_ACCESS = ["--inh-caps=+dac_override", "--ambient-caps=+dac_override"]
AS_USER = AS_NOBODY + WITH_FILE_ACCESS if os.geteuid() == 0 else []

T = TypeVar("T")


def wait_for(what: str, probe: Callable[[], T]) -> T:
    deadline = time.monotonic() + PATIENCE
    while not (found := probe()):
        assert time.monotonic() < deadline, f"timed out waiting for {what}"
        time.sleep(0.1)
    return found


@contextmanager
def running(command: list[Argument], **options: object) -> Iterator[subprocess.Popen]:
    with subprocess.Popen(command, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


@contextmanager
def empty_home() -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as home:
        if AS_USER:
            shutil.chown(home, 65534, 65534)
        yield Path(home)


def install_in(home: Path) -> None:
    environment = {"HOME": str(home), "PATH": os.environ["PATH"]}
    for component in ("rdmadump", "rdmashark"):
        options = ["--install", BUILD, "--prefix", home / ".local", "--component", component]
        subprocess.run([*AS_USER, "cmake", *options], env=environment, check=True)


class Desktop:
    """An X server, a window manager, and a copy of a home folder with rdmashark installed in it."""

    def __init__(self, stack: ExitStack, installed: Path, pictures: Path) -> None:
        self.home, self.pictures = stack.enter_context(empty_home()), pictures
        quiet = {"stderr": subprocess.DEVNULL}
        server = stack.enter_context(
            running(
                ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-noreset", "-screen", "0", SCREEN],
                stdout=subprocess.PIPE,
                **quiet,
            )
        )
        self.environment = {
            "DISPLAY": ":" + server.stdout.readline().decode().strip(),
            "HOME": str(self.home),
            "XDG_RUNTIME_DIR": str(self.home),
            "PATH": os.environ["PATH"],
            "LC_ALL": "C.UTF-8",
            "WIRESHARK_ABORT_ON_DISSECTOR_BUG": "1",
        }
        stack.enter_context(
            running(["openbox"], env=self.environment, stdout=subprocess.DEVNULL, **quiet)
        )
        self.run("cp", "--archive", "--no-target-directory", installed, self.home)

    def run(self, *command: Argument, check: bool = True) -> str:
        done = subprocess.run(
            command, env=self.environment, capture_output=True, text=True, timeout=PATIENCE
        )
        assert done.returncode == 0 or not check, done.stderr
        return done.stdout

    @contextmanager
    def wireshark(self, *arguments: Argument) -> Iterator[subprocess.Popen]:
        """Wireshark with the RDMA profile. It must still be running at the end."""
        command = [*AS_USER, "wireshark", "-C", "RDMA", *arguments]
        # Wireshark starts every extcap program, though only a live capture needs one.
        extcap = {} if "-i" in arguments else {"WIRESHARK_EXTCAP_DIR": "/nonexistent"}
        with running(command, env=self.environment | extcap) as process:
            try:
                yield process
            except AssertionError:
                self.screenshot("failure")
                raise
            assert process.poll() is None, f"Wireshark ended with status {process.returncode}"

    def window(self, title: str) -> str:
        """Waits for a window whose title matches, and gives it the keyboard."""
        search = ("xdotool", "search", "--onlyvisible", "--name", title)
        found = wait_for(title, lambda: self.run(*search, check=False)).split()[-1]
        self.run("xdotool", "windowactivate", "--sync", found)
        return found

    def resize(self, window: str, width: int, height: int) -> None:
        """Wireshark learns of the new size before it gets any later key or click."""
        size = (str(width), str(height))
        self.run("xdotool", "windowmove", window, "0", "0", "windowsize", window, *size)
        geometry = ("xdotool", "getwindowgeometry", window)
        wait_for("the new size", lambda: "x".join(size) in self.run(*geometry))

    def keys(self, *keys: str) -> None:
        self.run("xdotool", "key", "--delay", "120", *keys)

    def type(self, text: str) -> None:
        self.run("xdotool", "type", "--delay", "10", text)

    def click(self, window: str, x: int, y: int, times: int = 1) -> None:
        self.run("xdotool", "mousemove", "--window", window, str(x), str(y),
                 "click", "--repeat", str(times), "1")  # fmt: skip

    def copied(self, action: Callable[[], None], wanted: str) -> str:
        """Repeats an action that copies until the clipboard holds `wanted`."""

        def attempt() -> str:
            action()
            text = self.run("xclip", "-out", "-selection", "clipboard", check=False)
            return text if wanted in text else ""

        return wait_for(f"{wanted!r} on the clipboard", attempt)

    def expect_no_dialog(self) -> None:
        self.run("sleep", "1")
        shown = self.run("xdotool", "search", "--onlyvisible", "--class", "wireshark")
        assert len(shown.split()) == 1

    def screenshot(self, name: str, window: str = "root") -> None:
        self.pictures.mkdir(parents=True, exist_ok=True)
        self.run("import", "-window", window, "-strip", f"PNG8:{self.pictures / name}.png")
