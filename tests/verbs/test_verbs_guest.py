"""Records afresh against the real kernel, in the soft-RoCE guest.

SPDX-License-Identifier: GPL-2.0-or-later
"""

import re
import subprocess

import pytest
from verbs_checks import HEALTHY, check_four_hosts, check_healthy, check_mistakes

from harness import ROOT, fields

pytestmark = pytest.mark.guest

LAB = ROOT / "tests/labs/guest"
CAP = 1 << 19


def test_fresh_samples_are_explained_like_the_committed_ones(tmp_path):
    subprocess.run([LAB / "make-samples", tmp_path], check=True)
    for name in HEALTHY:
        (capture,) = tmp_path.glob(f"rxe-{name}.pcap*")
        check_healthy(capture)
    check_mistakes(tmp_path / "rxe-mistakes.pcap", tmp_path / "answers/rxe-mistakes.tsv")
    check_four_hosts(tmp_path / "rxe-four-hosts.pcap")


def test_the_qp_rules_are_the_kernel_s(tmp_path):
    script = "echo out; echo err >&2; rdmadump -q -w moves.pcap -- qp-moves && exit 7"
    done = subprocess.run(
        [LAB / "run", "-", tmp_path], input=script, capture_output=True, text=True, check=False
    )
    assert (done.returncode, done.stdout, done.stderr[-4:]) == (7, "out\n", "err\n"), done.stderr

    names = ("uverbs.qp.attr_mask", "uverbs.errno", "uverbs.why")
    rows = fields(tmp_path / "moves.pcap", *names, where='uverbs.verb == "modify_qp"')
    calls = [(int(mask, 0), errno, why) for mask, errno, why in map(dict.values, rows)]
    pairs = [(a, b) for a, b in zip(calls, calls[1:], strict=False) if a[0] & CAP]
    assert len(pairs) > 1000
    for (_, _, why_with_cap), (mask, errno, why) in pairs:
        only_cap = re.fullmatch(r"To go from \w+ to \w+, [\w ]+ have IBV_QP_CAP in.*", why_with_cap)
        assert bool(only_cap) == (errno == "0"), (hex(mask), why_with_cap)
        assert bool(why) == (errno != "0"), (hex(mask), why_with_cap)
