"""What the wire tests ask of a capture.

SPDX-License-Identifier: GPL-2.0-or-later
"""

import subprocess
from pathlib import Path
from typing import Any

from harness import Argument, fields, json_report

CHECK_ICRC = ("-o", "rdma.check_icrc:TRUE")
FLAGS = ("retransmission", "retry", "timeout", "out_of_order", "unseen", "duplicate")
FLAGS += ("duplicate_request", "nak", "rnr", "ce", "cnp", "bad_icrc", "over_limit")


def verdict(capture: Path, *options: Argument) -> dict[str, Any]:
    return json_report(capture, "rdma,json", *CHECK_ICRC, *options)


def findings(capture: Path, *options: Argument) -> list[dict[str, Any]]:
    return verdict(capture, *options)["findings"]


def kinds(found: list[dict[str, Any]]) -> list[str]:
    return [f"{finding['severity']} {finding['kind']}" for finding in found]


def analysis(
    capture: Path, *names: str, options: tuple[Argument, ...] = ()
) -> list[dict[str, Any]]:
    """For each frame, the set of its "flags", and the other fields that are named. A name without
    a dot is one of rdma.analysis."""
    full = {name: name if "." in name else f"rdma.analysis.{name}" for name in (*FLAGS, *names)}
    return [
        {"flags": {flag for flag in FLAGS if row[full[flag]]}}
        | {name: row[full[name]] for name in names}
        for row in fields(capture, *full.values(), options=(*CHECK_ICRC, *options))
    ]


def flagged(rows: list[dict[str, Any]], flag: str) -> list[int]:
    return [number for number, row in enumerate(rows, 1) if flag in row["flags"]]


def merge(path: Path, *captures: Path, taps: bool = True) -> Path:
    """With `taps`, each capture keeps an interface of its own, as the rdmashark command does it."""
    subprocess.run(
        ["mergecap", *(["-I", "none"] if taps else []), "-w", path, *captures], check=True
    )
    return path
