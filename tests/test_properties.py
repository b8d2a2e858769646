"""What must hold for every sample, however it is cut, read, saved or merged.

RDMASHARK_EXHAUSTIVE=1 tries every cut length in place of a seeded few.

SPDX-License-Identifier: GPL-2.0-or-later
"""

import fnmatch
import gzip
import json
import os
import random
import re
import shutil
import subprocess
from collections import Counter
from dataclasses import replace

import pytest

from decoded import OUR_PROTOCOL, decode, first_of_each_shape, registered_fields
from harness import ROOT, SAMPLES, TSHARK, json_report, run_tshark, sample, tshark
from records import Frame, read_pcap, write_pcap

each_sample = pytest.mark.parametrize("capture", SAMPLES, ids=lambda path: path.name)

# The fields that only a later frame can tell. A star stands for any ending.
LOOKAHEAD = re.compile(
    "|".join(
        fnmatch.translate(name)
        for path in (ROOT / "tests" / "lookahead").glob("*")
        for name in path.read_text().split()
    )
)
CUTS_PER_FRAME = 10**6 if os.environ.get("RDMASHARK_EXHAUSTIVE") else 12
# Without the copy from after the call, an attribute shows the flags that it was sent with.
AS_SENT = "uverbs.attr.flags"
JSON_REPORTS = ("ibmad,json", "uverbs,json", "rdma,json")
STOCK = "frame|exported_pdu|erf|eth|vlan|ip|ipv6|udp|infiniband"


def is_mark(item):
    """Expert info and subtrees, which have no value."""
    return item.name.startswith("_ws.") or registered_fields()[item.name].type == "FT_NONE"


@pytest.fixture(scope="module")
def stock(tmp_path_factory):
    """The wrapper loads the plugins beside it, so a copy elsewhere is stock tshark."""
    return shutil.copy(TSHARK, tmp_path_factory.mktemp("stock"))


@each_sample
def test_stock_fields_are_unchanged(capture, stock):
    def stock_fields(program):
        """Every field of every protocol that is not ours, but for the list of protocols."""
        pdml = OUR_PROTOCOL.sub("", tshark(capture, "-c400", "-T", "pdml", program=program))
        return re.findall(rf'<packet>|<field name="(?:{STOCK})\.(?!protocols|exported_pdu).*', pdml)

    alone = stock_fields(stock)
    assert len(alone) > 10 * alone.count("<packet>") > 0
    assert stock_fields(TSHARK) == alone


@each_sample
def test_one_pass_and_two_passes_agree(capture):
    def settled(frames):
        return [
            [item[:4] for item in items if not LOOKAHEAD.fullmatch(item.name)] for items in frames
        ]

    assert settled(decode(capture)) == settled(decode(capture, "-2"))
    for name in JSON_REPORTS:
        assert json_report(capture, name) == json_report(capture, name, "-2")


@each_sample
def test_a_cut_frame_is_marked_and_invents_nothing(capture, tmp_path):
    link_type, frames = read_pcap(capture)
    whole = decode(capture)
    seeded = random.Random(capture.name)
    cuts = [
        (index, length)
        for index in first_of_each_shape(whole)
        for lengths in [range(16, len(frames[index].data))]
        for length in seeded.sample(lengths, min(CUTS_PER_FRAME, len(lengths)))
    ]
    cut_frames = [
        Frame(frames[i].data[:length], frames[i].time, len(frames[i].data)) for i, length in cuts
    ]
    decoded = decode(write_pcap(tmp_path / "cut.pcap", frames + cut_frames, link_type))

    for (index, length), items in zip(cuts, decoded[len(frames) :], strict=True):
        original = {item[:2] for item in whole[index]}
        values = [item for item in items if item.size and not is_mark(item)]
        for item in values:
            if registered_fields()[item.name].type == "FT_BYTES":
                assert item.value in frames[index].data.hex(), (index + 1, length, item)
            elif not item.name.startswith(AS_SENT):
                assert item[:2] in original, (index + 1, length, item)
        lost = {i.name for i in whole[index] if i.size and not is_mark(i)} - {i.name for i in items}
        if values and lost:
            assert any(item.name.endswith(".cut_short") for item in items), (index + 1, length)


@each_sample
def test_a_cut_file_reports_on_its_whole_frames(capture, tmp_path):
    link_type, frames = read_pcap(capture)
    count = random.Random(capture.name).randrange(len(frames))
    shorter = write_pcap(tmp_path / "shorter.pcap", frames[:count], link_type)
    torn = write_pcap(tmp_path / "torn.pcap", frames[: count + 1], link_type)
    os.truncate(torn, torn.stat().st_size - 3)
    reports = [f"-z{name}" for name in JSON_REPORTS]

    done = run_tshark("-r", torn, "-q", *reports)
    assert "cut short in the middle of a packet" in done.stderr
    assert done.stdout == tshark(shorter, "-q", *reports)


@each_sample
def test_compressed_pcapng_gives_the_same_reports(capture, tmp_path):
    saved = subprocess.run(
        ["editcap", "-F", "pcapng", capture, "-"], capture_output=True, check=True
    ).stdout
    (tmp_path / "saved.pcapng.gz").write_bytes(gzip.compress(saved, 1))
    reports = ["-q", *(f"-z{name}" for name in JSON_REPORTS)]
    assert tshark(tmp_path / "saved.pcapng.gz", *reports) == tshark(capture, *reports)


def findings(capture):
    """What the reports blame, without frame numbers, which merging changes."""
    fabric, verbs = (json_report(capture, name) for name in ("ibmad,json", "uverbs,json"))
    found = [json.dumps(entry, sort_keys=True) for entry in fabric["findings"] + verbs["errors"]]
    return Counter(
        re.sub(r'([Ff]rames?|evidence)(": | )(\d+|\[[\d, ]*\])', r"\1", x) for x in found
    )


@pytest.mark.parametrize("interleaved", [False, True])
@pytest.mark.parametrize(
    "names",
    [
        ("edited-faulty", "built-ndr"),
        ("edited-faulty", "rxe-mistakes"),
        ("edited-healthy", "built-xdr"),
        ("sim-queries", "built-traps"),
        ("rxe-mistakes", "rxe-hang"),
        ("rxe-mistakes", "standin-mlx5"),
    ],
    ids="+".join,
)
def test_merging_unrelated_captures_changes_no_finding(names, interleaved, tmp_path):
    parts = []
    for name in names:
        link_type, frames = read_pcap(sample(name))
        from_zero = [replace(frame, time=frame.time - frames[0].time) for frame in frames]
        parts.append(write_pcap(tmp_path / f"{name}.pcap", from_zero, link_type))
    merged = tmp_path / "merged.pcapng"
    order = [] if interleaved else ["-a"]
    subprocess.run(["mergecap", "-I", "none", *order, "-w", merged, *parts], check=True)

    assert findings(merged) == findings(parts[0]) + findings(parts[1])
