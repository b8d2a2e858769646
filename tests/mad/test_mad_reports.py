"""The reports, their filters, and names from a map.

SPDX-License-Identifier: GPL-2.0-or-later
"""

import re
import subprocess
from xml.etree import ElementTree

import pytest

from harness import (
    fields,
    json_report,
    report,
    run_tshark,
    sample,
    tshark,
)
from labs.fabric import mads, topology
from labs.fabric.built import Asker
from records import write_pcap

FAULTY, NDR = sample("edited-faulty"), sample("built-ndr")
REPORTS = ["links", "nodes", "health", "srt", "json", "dot", "changes"]


def drawn_texts(capture):
    drawing = subprocess.run(
        ["dot", "-Tsvg"],
        input=report(capture, "ibmad,dot"),
        capture_output=True,
        encoding="utf-8",
        check=True,
    )
    assert "rror" not in drawing.stderr
    texts = ElementTree.fromstring(drawing.stdout).iter("{http://www.w3.org/2000/svg}text")
    return {text.text: text.get("fill") for text in texts}


@pytest.mark.parametrize("name", REPORTS)
def test_no_mads_is_said(name, tmp_path):
    capture = write_pcap(tmp_path / "a.pcap", [bytes(60)], mads.ETHERNET)
    assert "No MADs in this capture" in report(capture, f"ibmad,{name}")
    assert "No MADs match the filter" in report(NDR, f"ibmad,{name},frame.number == 0")


def test_links_and_nodes():
    assert [" ".join(line.split()) for line in report(NDR, "ibmad,links").splitlines()[3:]] == [
        "leaf01 1 node01 mlx5_0 1 4x NDR 400 Active",
        "leaf01 2 node02 mlx5_0 1 4x HDR 200 Active",
        "",
        "Up, by speed",
        "Links Width Speed Gb/s",
        "1 4x NDR 400",
        "1 4x HDR 200",
    ]
    assert report(NDR, "ibmad,nodes").splitlines()[3].split() == [
        "0x0002c90306000020", "switch", "2", "2", "2", "leaf01", "-", "-"
    ]  # fmt: skip


def test_health_leads_with_a_verdict_and_lists_the_worst_first():
    lines = report(FAULTY, "ibmad,health").splitlines()
    assert lines[0].startswith("14 findings in 18 links and 17 nodes: ")
    kinds = [match[1] for line in lines if (match := re.match(r"([a-z_]+) +\d+ ", line))]
    assert kinds.index("down") < kinds.index("degraded") < kinds.index("limited")
    assert "Error counters were not read" in report(NDR, "ibmad,health")


def test_a_filter_covers_what_its_frames_showed_with_names_from_the_rest():
    seen = json_report(FAULTY, 'ibmad,json,ibmad.node.name == "node02 mlx5_0"')
    (node,) = seen["nodes"]
    assert node["ports"][0]["peer"]["port"] == 2
    assert [f["kind"] for f in seen["findings"]] == ["degraded", "rising"]

    rows = report(FAULTY, "ibmad,links,ibmad.link.width == 1").splitlines()[3:5]
    assert [" ".join(row.split()) for row in rows] == [
        "leaf02 2 node06 mlx5_0 1 1x NDR 100 Active degraded",
        "",
    ]
    assert report(FAULTY, "ibmad,links,ibmad") == report(FAULTY, "ibmad,links")


def test_two_passes_give_the_same_reports():
    options = [word for name in REPORTS for word in ("-z", f"ibmad,{name}")]
    assert tshark(FAULTY, "-q", *options) == tshark(FAULTY, "-2", "-q", *options)


def test_the_drawing_colours_only_sick_links():
    texts = drawn_texts(FAULTY)
    assert texts["2x NDR degraded"] == "#d62728"
    assert texts["4x HDR limited"] == "#e08a00"
    assert texts["4x NDR"] == "#666666"


def test_a_hostile_description_stays_text(tmp_path):
    fabric = topology.two_tiers(1, ["NDR", "NDR"], 1, 0)
    fabric.nodes["node02 mlx5_0"].name = 'a"];\\N&lt;<b>\x1b[2J\n\xff\xc2\x9b%s\\'
    fabric.nodes["node02 mlx5_0"].ports[1].edits["width_active"] = 1
    capture = mads.write_wire(tmp_path / "a.pcap", Asker(fabric).sweep())
    options = [word for name in REPORTS for word in ("-z", f"ibmad,{name}")]
    text = tshark(capture, "-P", "-O", "ibmad", *options)
    assert all(character.isprintable() or character in "\n\t" for character in text)
    name = json_report(capture, "ibmad,json")["nodes"][1]["name"]
    assert name.startswith('a"];\\N&lt;<b>') and name.endswith("%s\\")
    assert name in drawn_texts(capture)


def with_map(tmp_path, content):
    path = tmp_path / "names"
    path.write_bytes(content)
    return "-o", f"ibmad.node_name_map:{path}"


@pytest.mark.parametrize("ending", [b"\n", b"\r\n", b"\r"])
def test_a_name_map_as_editors_save_it(ending, tmp_path):
    lines = [
        b"\xef\xbb\xbf# racks",
        b"",
        b'  0x0002c90306000020\t"rack 1 #2"  # top',
        b"0x2C90306000010 login1  ",
        b'0x2c90306000010 "ignored, as infiniband-diags does"',
    ]
    option = with_map(tmp_path, ending.join(lines))
    done = run_tshark("-r", NDR, *option, "-q", "-z", "ibmad,links")
    assert "name map" not in done.stderr
    assert re.search(r"rack 1 #2 +1 +login1 +1 ", done.stdout)
    names = fields(NDR, "ibmad.node.name", where="ibmad.nodeinfo.node_guid", options=option)
    assert [row.popitem()[1] for row in names] == ["login1", "rack 1 #2", ""]


def test_bad_lines_in_a_name_map_are_reported_by_number(tmp_path):
    content = b'leaf 0x1\n0x2c90306000020 "good"\n0x3\n0x4 "open\n0x1ffffffffffffffff "big"\n'
    done = run_tshark("-r", NDR, *with_map(tmp_path, content), "-q", "-z", "ibmad,links")
    assert re.findall(r"line (\d+) is ignored", done.stderr) == ["1", "3", "4", "5"]
    assert "good" in done.stdout
    assert "UTF-8" in run_tshark("-r", NDR, *with_map(tmp_path, "0x1 a".encode("utf-16"))).stderr
    assert "/absent" in run_tshark("-r", NDR, "-o", "ibmad.node_name_map:/absent").stderr
