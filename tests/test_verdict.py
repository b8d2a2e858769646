"""What must hold of every verdict, whatever its findings are about.

SPDX-License-Identifier: GPL-2.0-or-later
"""

import re
from collections import defaultdict

import pytest

from harness import SAMPLES, fields, json_report, report, run_tshark, sample
from records import Frame, Kind, Record, origin, read_pcap, write_pcap

each_sample = pytest.mark.parametrize("capture", SAMPLES, ids=lambda path: path.name)
SEVERITIES = ["error", "warning", "note"]
FAULTY = sample("edited-faulty")


def numbers_in(text):
    """Not those that are part of a name, of a reference to a frame, or of an address."""
    text = re.sub(r"[Ff]rames? \d+((, | and | to )\d+)*", "", text)
    found = re.findall(r"(?<![\w.:-])(0x[0-9a-f]+|\d+(?:,\d{3})*(?:\.\d+)?)(?![\w:]|\.\d)", text)
    return [number.replace(",", "") for number in found]


@each_sample
def test_the_json_and_the_frames_agree(capture):
    verdict = json_report(capture, "rdma,json")
    rows = fields(
        capture,
        "frame.number",
        "rdma.finding",
        "rdma.verdict",
        where="rdma.finding",
        options=("-2",),
    )
    marked = defaultdict(set)
    for row in rows:
        for kind in row["rdma.finding"].split(","):
            marked[kind].add(int(row["frame.number"]))

    cited = {int(row["frame.number"]) for row in rows if row["rdma.verdict"]}
    assert cited == {found["frame"] for found in verdict["findings"]}
    severities = [found["severity"] for found in verdict["findings"]]
    assert severities == sorted(severities, key=SEVERITIES.index)
    assert verdict["status"] == next((s for s in severities if s != "note"), "ok")
    assert not set(verdict["judged"]) & {entry["topic"] for entry in verdict["not_judged"]}
    assert all(entry["how"] for entry in verdict["not_judged"])
    for found in verdict["findings"]:
        assert found["frame"] in found["frames"], found
        assert set(found["frames"]) <= marked[found["kind"]], found
        assert found["time"] > 0
        assert found["where"] or found["topic"] == "capture", found
        assert found["values"] or not numbers_in(found["text"]), found


def test_advice_is_printed_once():
    degraded = [f for f in json_report(FAULTY, "rdma,json")["findings"] if f["kind"] == "degraded"]
    text = " ".join(report(FAULTY, "rdma,verdict").split())
    assert text.count("warning: degraded") == len(degraded) > 1
    assert all(text.count(found["advice"]) == 1 for found in degraded)


def test_a_filter_keeps_the_findings_of_its_frames():
    whole = json_report(FAULTY, "rdma,json")["findings"]
    frame = whole[-1]["frame"]
    kept = json_report(FAULTY, f"rdma,json,frame.number == {frame}")["findings"]
    assert kept == [found for found in whole if frame in found["frames"]]
    assert f"Left out by the filter: {len(whole) - len(kept)} " in report(
        FAULTY, f"rdma,verdict,frame.number == {frame}"
    )


def test_an_unknown_kind_to_ignore_is_reported():
    done = run_tshark("-r", FAULTY, "-o", "rdma.ignore:down,degarded", "-q", "-z", "rdma,verdict")
    assert 'no kind of finding called "degarded"' in done.stderr
    assert "error: down" not in done.stdout


@pytest.mark.parametrize("name", ["rxe-rc-pingpong", "sim-ibnetdiscover"])
def test_a_verdict_is_never_clean_when_records_were_lost(name, tmp_path):
    frames = read_pcap(sample(name))[1]
    lost = Record(Kind.LOST, origin(), result=7, start=frames[-1].time)
    cut = Frame(frames[5].data[:-8], frames[-1].time, len(frames[5].data))
    assert json_report(sample(name), "rdma,json")["status"] == "ok"
    for damage, values in ((lost, {"records": 7}), (cut, {"cut_short": 1})):
        verdict = json_report(write_pcap(tmp_path / "a.pcap", [*frames, damage]), "rdma,json")
        assert verdict["status"] == "warning"
        assert (verdict["findings"][0]["kind"], verdict["findings"][0]["values"]) == (
            "records_lost",
            values,
        )
