"""What the plugin says about the samples does not change by accident, or with Wireshark's version.

Each sample has a file with its reports and Info lines. Each lab has one with a frame of every
shape, as the details pane labels it. These files prove no value right; the oracles in the other
folders do. `tests/run --refresh` rewrites them.

SPDX-License-Identifier: GPL-2.0-or-later
"""

import re

import pytest

from decoded import decode, first_of_each_shape
from harness import CAPTURES, ROOT, SAMPLES, report, tshark

GOLDEN = ROOT / "tests" / "golden"
LABS = sorted(table.parent for table in (ROOT / "tests" / "labs").glob("*/samples.tsv"))
REPORTS = {
    "ibmad": ("links", "nodes", "health", "srt"),
    "uverbs": ("devices", "calls", "errors", "objects"),
}
PROTOCOLS_AND_INFO = (
    "-o",
    'gui.column.format:"No","%m","Layers","%Cus:frame.protocols","Info","%i"',
)


def sample_path(sample):
    return GOLDEN / (sample.name.split(".")[0] + ".txt")


def lab_path(lab):
    return GOLDEN / f"frames-{lab.name}.txt"


def describe_sample(sample):
    """Of Info lines that differ only in their numbers, the first stands for all."""
    # After our mark on a packet, the stock dissector's words depend on its version.
    printed = re.sub(r"(?<=\] )[\w ]+(QP=\w+).*", r"\1", tshark(sample, *PROTOCOLS_AND_INFO))
    rows = [line.split(maxsplit=2) for line in printed.splitlines()]
    layers = {layer for _, layers, *_ in rows for layer in layers.split(":")}
    lines = ["== -z rdma,verdict", report(sample, "rdma,verdict")]
    for protocol, reports in REPORTS.items():
        for name in reports if protocol in layers else ():
            lines += [f"== -z {protocol},{name}", report(sample, f"{protocol},{name}")]
    shapes = {}
    for number, _, *info in rows:
        shape = re.sub(r"0x[0-9a-f]+|\d+(,\d+)*", "", "".join(info))
        shapes.setdefault(shape, " ".join([number, *info]).rstrip())
    return "\n".join([*lines, "== Info", *shapes.values(), ""])


def describe_frames(lab):
    """A line that an earlier frame showed, word for word, is left out."""
    names = sorted(row.split("\t")[0] for row in (lab / "samples.tsv").read_text().splitlines())
    decoded = [
        (f"== {name}, frame {number}", items)
        for name in names
        for number, items in enumerate(decode(CAPTURES / name), 1)
    ]
    lines, seen = [], set()
    for index in first_of_each_shape([items for _, items in decoded]):
        heading, items = decoded[index]
        shown = [f"{item.name}  {item.label}".rstrip() for item in items]
        lines += [heading, *(line for line in shown if line not in seen), ""]
        seen.update(shown)
    return "\n".join(lines)


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda path: path.name)
def test_a_sample_s_reports_and_info_are_as_before(sample, expect_file):
    expect_file(sample_path(sample), describe_sample(sample))


@pytest.mark.parametrize("lab", LABS, ids=lambda path: path.name)
def test_each_shape_of_frame_is_labelled_as_before(lab, expect_file):
    expect_file(lab_path(lab), describe_frames(lab))


def test_each_golden_file_has_a_source():
    assert SAMPLES
    assert set(GOLDEN.glob("*.txt")) <= {*map(sample_path, SAMPLES), *map(lab_path, LABS)}
