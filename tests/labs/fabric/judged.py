"""Builds a capture of MADs, and gives the verdict on it.

SPDX-License-Identifier: GPL-2.0-or-later
"""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from harness import Argument, json_report
from labs.fabric import mads
from labs.fabric.mads import Mad
from labs.fabric.topology import Port
from records import write_pcap

SECOND = 10**9


def both(port: Port, **edits: int) -> None:
    port.edits |= edits
    port.peer.edits |= edits


def unplug(port: Port) -> None:
    both(port, state=1, phys_state=2)


def swap(a: Port, b: Port) -> None:
    """Exchanges the cables in two ports."""
    a.peer, b.peer = b.peer, a.peer
    a.peer.peer, b.peer.peer = a, b


def after(seconds: float, sweep: Iterable[Mad]) -> list[Mad]:
    return list(mads.timed(sweep, mads.START + int(seconds * SECOND)))


def write_runs(path: Path, *runs: Iterable[Mad]) -> Path:
    """As rdmadump records them: each run is a process, an hour after the one before."""
    records = [
        mads.as_record(mad, process=number + 1)
        for number, run in enumerate(runs)
        for mad in after(3600 * number, run)
    ]
    return write_pcap(path, records)


def link_findings(capture: Path, *options: Argument) -> list[dict[str, Any]]:
    """The verdict's findings about links, worst first."""
    findings = json_report(capture, "rdma,json", *options)["findings"]
    return [finding for finding in findings if finding["topic"] == "links"]


def kinds(findings: list[dict[str, Any]]) -> list[str]:
    return [f"{finding['severity']} {finding['kind']}" for finding in findings]


def places(finding: dict[str, Any]) -> set[tuple]:
    return {(place.get("name"), place.get("port")) for place in finding["where"]}
