"""Runs the real opensm and infiniband-diags against ibsim, and reads what they print.

SPDX-License-Identifier: GPL-2.0-or-later
"""

import fcntl
import os
import re
import subprocess
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from harness import BUILD, RDMADUMP
from labs.fabric.topology import SPEEDS, Fabric

PATH = os.environ["PATH"] + ":/usr/sbin"
SIGNALLING = {"2.5": "SDR", "5.0": "DDR", "10.0": "QDR", "14.0625": "FDR", "25.78125": "EDR",
              "53.125": "HDR", "106.25": "NDR"}  # fmt: skip


def simulated_speeds() -> list[str]:
    """ibsim has NDR from 0.11 on."""
    text = subprocess.run(["ibsim", "-h"], capture_output=True, text=True, check=False)
    version = re.search(r"ibsim (\d+)\.(\d+)", text.stdout + text.stderr)
    fastest = "NDR" if tuple(map(int, version.groups())) > (0, 10) else "HDR"
    return SPEEDS[: SPEEDS.index(fastest) + 1]


def opensm() -> Path:
    """Unpacked, never installed: its package starts a subnet manager on the real fabric."""
    folder = BUILD / "opensm"
    folder.mkdir(exist_ok=True)
    program = folder / "usr/sbin/opensm"
    with open(folder / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not program.exists():
            subprocess.run(["apt-get", "-qq", "download", "opensm"], cwd=folder, check=True)
            subprocess.run(["dpkg-deb", "-x", next(folder.glob("*.deb")), folder], check=True)
    return program


def wait_for(condition: Callable[[], bool], seconds: float = 120) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "the simulated fabric did not get ready"
        time.sleep(0.02)


class Simulator:
    """A context manager. `folder` takes its files and the captures."""

    def __init__(self, fabric: Fabric, folder: Path) -> None:
        self.fabric, self.folder, self.captures = fabric, folder, 0
        # Without this library the programs would talk to the machine's own adapters.
        (shim,) = Path("/usr/lib").glob("*/umad2sim/libumad2sim.so")
        self.shim = str(shim)
        self.environment = {
            "PATH": PATH,
            "IBSIM_SOCKNAME": f"rdmashark-{uuid.uuid4().hex[:12]}",
            "OSM_CACHE_DIR": str(folder),
            "OSM_TMP_DIR": str(folder),
        }

    def __enter__(self) -> "Simulator":
        nodes = self.fabric.nodes.values()
        (self.folder / "fabric.net").write_text(self.fabric.ibsim_text(simulated_speeds()[-1]))
        ports = sum(node.port_count + 1 for node in nodes)
        sizes = ["-N", len(nodes) + 1, "-S", sum(n.switch for n in nodes) + 1, "-P", ports + 1]
        self.log = self.folder / "ibsim.log"
        with open(self.log, "w") as log:
            self.process = subprocess.Popen(
                ["stdbuf", "-o0", "ibsim", "-s", *map(str, sizes), "fabric.net"],
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                cwd=self.folder,
                env=self.environment,
                text=True,
            )
        try:
            wait_for(lambda: self.prompts() > 0)
        except AssertionError:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.communicate()

    def prompts(self) -> int:
        text = self.log.read_text()
        assert self.process.poll() is None, text
        return text.count("sim> ")

    def console(self, command: str) -> None:
        """Nodes are called "N<lid>" here."""
        before = self.prompts()
        print(command, file=self.process.stdin, flush=True)
        wait_for(lambda: self.prompts() > before)

    def start(self, command: list[str], capture: Path | None, node: str = "") -> subprocess.Popen:
        host = self.fabric.nodes[node] if node else next(iter(self.fabric.nodes.values()))
        recorder = [RDMADUMP, "-q", "--host", host.name.split()[0], "--max-stall", "60000"]
        return subprocess.Popen(
            [*([*recorder, "-w", capture, "--"] if capture else []), "env"]
            + [f"LD_PRELOAD={self.shim}", f"SIM_HOST=N{host.lid}", *command],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            cwd=self.folder,
            env=self.environment,
            text=True,
            errors="replace",
        )

    def run(self, command: str, capture: Path | None = None, node: str = "") -> str:
        """What a command prints. ibqueryerrors fails when it finds errors."""
        process = self.start(command.split(), capture, node)
        try:
            output, errors = process.communicate(timeout=1200)
        finally:
            process.kill()
        assert process.returncode == 0 or command.startswith("ibqueryerrors"), output + errors
        return output

    def record(self, command: str, node: str = "") -> tuple[Path, str]:
        self.captures += 1
        capture = self.folder / f"run{self.captures}.pcap"
        return capture, self.run(command, capture, node)

    def manager_command(self, options: str) -> str:
        return f"{opensm()} -F /dev/null -f opensm.log -e -d2 {options}"

    def bring_up(self, options: str = "") -> Path:
        """One sweep by opensm, recorded."""
        return self.record(self.manager_command(f"--once {options}"))[0]

    @contextmanager
    def manager(self, capture: Path | None = None, options: str = "") -> Iterator[None]:
        """opensm, left running."""
        log = self.folder / "opensm.log"
        log.write_text("")
        process = self.start(self.manager_command(f"-s 0 {options}").split(), capture)
        try:
            wait_for(lambda: "SUBNET UP" in log.read_text())
            yield
        finally:
            process.terminate()
            process.communicate(timeout=60)


def discovered_rows(text: str) -> set[tuple]:
    """What `ibnetdiscover` printed, in the form of Fabric.rows()."""
    rows = set()
    for line in text.splitlines():
        if node := re.match(r'(?:Switch|Ca)\s+\d+ "[SH]-(\w+)"\s+# "(.*)"', line):
            guid, name = int(node[1], 16), node[2]
        elif port := re.match(r'\[(\d+)\].*?"[SH]-(\w+)"\[(\d+)\].* (\d+)x(\w+)', line):
            peer = int(port[2], 16), int(port[3])
            rows.add((guid, int(port[1]), name, *peer, int(port[4]), port[5]))
    return rows


def linkinfo_rows(text: str) -> set[tuple]:
    """From `iblinkinfo -l`: name, port, peer's name and port, width, speed."""
    pattern = (
        r'"\s*(.*?)"\s+\d+\s+(\d+)\[.*?==\(\s*(\d+)X\s+([\d.]+) Gbps( \(FDR10\))?.*?'
        r'==>\s+0x\w+\s+\d+\s+(\d+)\[.*?"(.*?)"'
    )
    return {
        (m[1], int(m[2]), m[7], int(m[6]), int(m[3]), "FDR10" if m[5] else SIGNALLING[m[4]])
        for m in re.finditer(pattern, text)
    }


def reported_rows(report: dict) -> set[tuple]:
    """`-z ibmad,json` in the form of Fabric.rows()."""
    return {
        (int(node["guid"], 16), p["port"], node["name"], int(p["peer"]["guid"], 16))
        + (p["peer"]["port"], p["width"], p["speed"])
        for node in report["nodes"]
        for p in node["ports"]
        if p["peer"]
    }


def by_name(rows: set[tuple]) -> set[tuple]:
    """Fabric.rows() in the form of linkinfo_rows()."""
    names = {row[0]: row[2] for row in rows}
    return {(name, port, names[peer], *rest) for _, port, name, peer, *rest in rows}
