"""What must hold of the soft-RoCE samples, whether committed or just recorded.

SPDX-License-Identifier: GPL-2.0-or-later
"""

import re
from pathlib import Path

from harness import ROOT, fields, frames, json_report, report, tshark

HEALTHY = ["devinfo", "rc-pingpong", "ud-pingpong", "srq-pingpong", "rping", "write-bw"]


def read_tsv(path: Path) -> list[list[str]]:
    return [line.split("\t") for line in path.read_text().splitlines()]


# The name of each mistake, the explanation that it should get, and the report that it comes from.
CASES = read_tsv(ROOT / "tests/labs/guest/mistakes/cases.tsv")


def check_healthy(capture: Path) -> None:
    assert frames(capture, "_ws.expert.severity >= note || _ws.malformed") == []
    assert frames(capture, '!(uverbs.verb || rdmahost) || uverbs.verb contains "unknown"') == []
    assert re.findall(r".*\bunknown\b.*", tshark(capture, "-V"), re.IGNORECASE) == []
    assert re.fullmatch(
        r"No errors in \d+ calls by .*\nNot judged .*\n", report(capture, "uverbs,errors")
    )


def check_mistakes(capture: Path, answers: Path) -> None:
    """Each program gets its own explanation and no other, with the errno that it saw."""
    seen = {name: int(number) for name, number in read_tsv(answers)}
    # -1 is a mistake that this kernel's adapter cannot show.
    expected = {name: [kind] for name, kind, _ in CASES if seen[name] != -1}
    errors = json_report(capture, "uverbs,json")["errors"]
    assert [(e["program"], [f["kind"] for f in e["findings"]]) for e in errors] == list(
        expected.items()
    )
    for error in errors:
        # libibverbs hides why it could not open the device.
        assert error["errno"] == seen[error["program"]] or error["program"] == "no_access"

    kinds = sorted({kind for _, kind, _ in CASES})
    rows = fields(
        capture, "uverbs.program", *(f"uverbs.why.{kind}" for kind in kinds), where="uverbs.why"
    )
    assert expected == {
        row["uverbs.program"]: [kind for kind in kinds if row[f"uverbs.why.{kind}"]] for row in rows
    }


def check_four_hosts(capture: Path) -> None:
    hosts = ["node1", "node2", "node3", "node4"]
    whole = json_report(capture, "uverbs,json")
    assert [host["host"] for host in whole["hosts"]] == hosts
    assert [device["host"] for device in whole["devices"]] == hosts
    assert len({row["pid"] for row in whole["calls"]}) == 1, "the hosts should share a pid"
    assert [
        (row["host"], row["created"], row["destroyed"], row["peak"])
        for row in whole["objects"]
        if row["type"] == "qp"
    ] == [(host, 1, 1, 1) for host in hosts]
    assert [
        (row["host"], row["calls"]) for row in whole["calls"] if row["verb"] == "modify_qp"
    ] == [(host, 3) for host in hosts]
    for name in "devices", "calls", "objects":
        text = report(capture, f"uverbs,{name}")
        assert sorted(set(re.findall(r"^node\d", text, re.MULTILINE))) == hosts
    assert " by 4 processes on 4 hosts.\n" in report(capture, "uverbs,errors")

    order = [row["uverbs.host"] for row in fields(capture, "uverbs.host")]
    assert order != sorted(order, key=order.index), "the hosts' calls should interleave"
