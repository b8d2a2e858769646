"""The forked tshark, which most tests use, behaves as one that a user starts.

SPDX-License-Identifier: GPL-2.0-or-later
"""

import pytest

from harness import run_tshark, sample, start_tshark


@pytest.mark.parametrize(
    ("options", "succeeds"),
    [
        (["-2", "-O", "ibmad,rdma", "-z", "rdma,verdict"], True),
        (["-q", "-o", "rdma.ignore:degarded", "-z", "rdma,json"], True),
        (["-Y", "no.such"], False),
    ],
)
def test_a_forked_run_is_like_a_started_one_whatever_ran_before(options, succeeds):
    capture = sample("edited-faulty")
    run_tshark("-r", capture, "-x", "-o", "rdma.ignore:down", "-z", "ibmad,links")

    forked, started = (run("-r", capture, *options) for run in (run_tshark, start_tshark))
    assert (started.returncode == 0) == succeeds
    assert forked.returncode == started.returncode
    assert (forked.stdout, forked.stderr) == (started.stdout, started.stderr)
