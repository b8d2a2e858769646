"""What the plugin says about each sample does not change by accident, or with Wireshark's version.

These files prove no value right; the oracles in the other folders do. `tests/run --refresh`
rewrites them.

SPDX-License-Identifier: GPL-2.0-or-later
"""

import hashlib

import pytest

from decoded import decode, first_of_each_shape
from harness import ROOT, SAMPLES, report, tshark

GOLDEN = ROOT / "tests" / "golden"
REPORTS = {
    "ibmad": ("links", "nodes", "health", "srt"),
    "uverbs": ("devices", "calls", "errors", "objects"),
}
INFO_ONLY = ("-o", 'gui.column.format:"No","%m","Info","%i"')
MAX_INFO_LINES = 200


def golden_path(sample):
    return GOLDEN / (sample.name.split(".")[0] + ".txt")


def describe(sample):
    """Reports, Info lines and one frame of each kind in full; a digest stands for the rest."""
    frames = decode(sample)
    info = [line.strip() for line in tshark(sample, *INFO_ONLY).splitlines()]
    names = {item.name for items in frames for item in items}
    lines = []
    for protocol, reports in REPORTS.items():
        for name in reports if any(name.startswith(protocol) for name in names) else ():
            lines += [f"== -z {protocol},{name}", report(sample, f"{protocol},{name}")]
    lines += ["== Info", *info[:MAX_INFO_LINES], ""]
    for index in first_of_each_shape(frames):
        lines.append(f"== Frame {index + 1}")
        lines += [f"{item.name} {item.value}".rstrip() for item in frames[index]]
    everything = repr((info, [[item[:2] for item in items] for items in frames]))
    lines += ["== Digest of every frame", hashlib.sha256(everything.encode()).hexdigest(), ""]
    return "\n".join(lines)


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda path: path.name)
def test_sample_decodes_as_before(sample, expect_file):
    expect_file(golden_path(sample), describe(sample))


def test_each_golden_file_has_a_sample():
    assert SAMPLES
    assert set(GOLDEN.glob("*.txt")) <= {golden_path(sample) for sample in SAMPLES}
