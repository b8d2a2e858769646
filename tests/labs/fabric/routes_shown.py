"""Reads what the plugin says of routes.

SPDX-License-Identifier: GPL-2.0-or-later
"""

import json
import re
from dataclasses import dataclass
from pathlib import Path

from harness import tshark
from labs.fabric.routing import Checked


def table(text: str, title: str) -> list[list[str]]:
    """The cells of the table whose header starts with `title`."""
    found = re.search(rf"^ *{title}.*\n((?:.+\n)*)", text, re.M)
    return [re.split(r"\s{2,}", row.strip()) for row in found[1].splitlines()] if found else []


@dataclass
class Shown:
    verdict: dict
    text: str  # of -z ibmad,routes

    @property
    def judged(self) -> bool:
        return "routes" in self.verdict["judged"]

    @property
    def findings(self) -> list[dict]:
        return [found for found in self.verdict["findings"] if found["topic"] == "routes"]

    @property
    def kinds(self) -> list[str]:
        return sorted(found["kind"] for found in self.findings)

    def lost(self, kind: str) -> int:
        return sum(found["values"]["routes"] for found in self.findings if found["kind"] == kind)

    def assert_agrees_with(self, checked: Checked) -> None:
        assert self.judged, self.text
        assert int(self.text.split()[0]) == checked.routes
        assert self.lost("route_loop") == checked.loops
        assert self.lost("route_hole") == checked.missing - checked.loops
        if checked.missing:
            return  # ibdmchk stops here, and its histograms include the broken routes
        assert ("credit_loop" in self.kinds) == checked.credit_loop
        assert {int(a): int(b) for a, b in table(self.text, "Switches crossed")} == checked.lengths
        busy = [row for row in table(self.text, "LIDs  Ports") if row[0] != "0"]
        for lids, ports in busy:
            low, high = int(lids.split("-")[0]), int(lids.split("-")[-1])
            assert int(ports) == sum(checked.loads[n] for n in range(low, high + 1))
        assert sum(int(ports) for _, ports in busy) == checked.loads.total() - checked.loads[0]


def shown(capture: Path) -> Shown:
    """Both reports from one run. tshark prints them in reverse order."""
    printed = tshark(capture, "-q", "-z", "ibmad,routes", "-z", "rdma,json")
    verdict, end = json.JSONDecoder().raw_decode(printed)
    return Shown(verdict, printed[end:].lstrip())


def path_rows(text: str) -> list[list[list[str]]]:
    """The cells of each hop in each table of -z ibmad,path."""
    hop = r"(.+?) +(\d+)  (.+?) +(\d+)  (\d+x \w+|-) +(\S+) +(\S+) +(\d+)"
    tables = re.split(r"^From +Port.*\n", text, flags=re.M)[1:]
    return [[list(m.groups()) for m in re.finditer(f"^{hop}$", part, re.M)] for part in tables]


def traced(capture: Path, pairs: list[tuple[int, int]]) -> list[list[tuple[int, str, int]]]:
    """The paths there and back for each pair of LIDs, in the form of ibtracert()."""
    options = [part for a, b in reversed(pairs) for part in ("-z", f"ibmad,path,{a},{b}")]
    paths = path_rows(tshark(capture, "-q", *options))
    return [[(int(hop[1]), hop[2], int(hop[3])) for hop in path] for path in paths]
