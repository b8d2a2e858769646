"""What users have written against, or recorded with, a release keeps working.

tests/released.tsv lists every name that has been released. `tests/run --refresh` only adds to it.

SPDX-License-Identifier: GPL-2.0-or-later
"""

import re
import subprocess
from collections import Counter

from decoded import PROTOCOLS, registered_fields
from harness import RDMADUMP, RDMASHARK, ROOT, SAMPLES, fields, frames, json_report, run_tshark

RELEASED = ROOT / "tests" / "released.tsv"
SORTS = ("field", "report", "preference", "flag", "kind", "json")
JSON_TYPES = {bool: "boolean", int: "number", float: "number", str: "string", list: "array"}


def json_keys(path, value):
    """Any value may be null, so null is not a type."""
    if value is not None:
        yield ("json", path, JSON_TYPES.get(type(value), "object"))
    if isinstance(value, dict):
        for key, member in value.items():
            yield from json_keys(f"{path}.{key}", member)
    elif isinstance(value, list):
        for member in value:
            yield from json_keys(f"{path}[]", member)


def current_names():
    ours = "|".join(PROTOCOLS)
    names = {("field", name, field.type) for name, field in registered_fields().items()}
    listed = run_tshark("-z", "help")
    for name in re.findall(rf"^\s*((?:{ours}),\w+)$", listed.stdout + listed.stderr, re.M):
        names.add(("report", name, "-"))
    for name in re.findall(
        rf"^#?((?:{ours})\.\w+):", run_tshark("-G", "defaultprefs").stdout, re.M
    ):
        names.add(("preference", name, "-"))
    for program, prefix in ((RDMADUMP, ""), (RDMASHARK, "rdmashark ")):
        usage = subprocess.run([program, "--help"], capture_output=True, text=True, check=True)
        for flags in re.findall(r"(?m)(?:^ +(-\w), |  )(--\w[\w-]*)", usage.stdout):
            names |= {("flag", prefix + flag, "-") for flag in flags if flag}
    kinds = subprocess.run([RDMASHARK, "--list-kinds"], capture_output=True, text=True, check=True)
    names |= {("kind", name, "-") for name in kinds.stdout.split()}
    for capture in SAMPLES:
        report = "uverbs,json" if frames(capture, "uverbs", ("-c1",)) else "ibmad,json"
        names.update(json_keys(report, json_report(capture, report)))
        names.update(json_keys("rdma,json", json_report(capture, "rdma,json")))
    return names


def test_no_released_name_is_gone_or_has_another_type(expect_file):
    released = {tuple(line.split("\t")) for line in RELEASED.read_text().splitlines()}
    current = current_names()
    assert {kind for kind, _, _ in current} == set(SORTS)
    assert sorted(released - current) == []
    expect_file(RELEASED, "".join("\t".join(name) + "\n" for name in sorted(current)))


def test_a_capture_in_format_1_opens_whole():
    """The file is never made again. See tests/formats/README.md."""
    capture = ROOT / "tests" / "formats" / "version-1.pcap.gz"
    rows = fields(capture, "uverbs.verb", "uverbs.host", "ibmad.attr_id", "ibmad.link.speed")

    assert all(row["uverbs.verb"] or row["ibmad.attr_id"] for row in rows)
    assert Counter(row["uverbs.verb"] for row in rows)["modify_qp"] >= 10
    assert {row["uverbs.host"] for row in rows} == {"", "rxe-guest", "standin"}
    assert "NDR" in {row["ibmad.link.speed"] for row in rows}
    marks = ("malformed", "cut_short", "over_limit", "unknown_version")
    marked = " || ".join(
        f"{protocol}.{mark}" for protocol in ("ibmad", "umad", "uverbs") for mark in marks
    )
    assert frames(capture, f"{marked} || uverbs.unknown_call || _ws.malformed") == []


def test_a_capture_with_hosts_completions_and_the_kernel_opens_whole():
    """The file is never made again. See tests/formats/README.md."""
    capture = ROOT / "tests" / "formats" / "version-1-hosts.pcap.gz"
    rows = fields(capture, "frame.protocols", "uverbs.wc.status", "uverbs.caller")

    layers = Counter(row["frame.protocols"].split(":")[-1] for row in rows)
    assert layers == {"uverbs": 131, "rdmakernel": 36, "umad": 34, "rdmahost": 27}
    assert "12" in {row["uverbs.wc.status"] for row in rows}
    assert any("endpoint.c:126" in row["uverbs.caller"] for row in rows)
    assert frames(capture, '_ws.malformed || _ws.expert.group == "Malformed"') == []
    kinds = {found["kind"] for found in json_report(capture, "rdma,json")["findings"]}
    assert {"wrong_dest_qpn", "rejected"} <= kinds
