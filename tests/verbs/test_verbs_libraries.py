"""What the real libmlx5 and libirdma refuse, over the stand-in for their kernel drivers.

SPDX-License-Identifier: GPL-2.0-or-later
"""

import errno
import os
import subprocess

import pytest

from harness import RDMADUMP, ROOT, json_report

# The arguments of ask-for-qp, with {} for the size that is too large.
MLX5 = [
    ("max_inline_data", "rc 16 1 1 {}"),
    ("max_inline_data", "ud 16 1 1 {}"),
    ("max_send_sge", "rc 16 {} 1 0"),
    ("max_recv_sge", "rc 16 1 {} 0"),
    ("max_send_wr", "rc {} 1 1 0"),
    ("max_send_wr", "rc {} 1 1 64"),
]
IRDMA = [("max_inline_data", "rc 16 1 1 {}")]
TOO_LARGE = 30000


def over_stand_in(commands: list[str], environment: dict[str, str]) -> list[int]:
    command = [ROOT / "tests/labs/mlx5/run", "sh", "-ec", "\n".join(commands)]
    output = subprocess.check_output(command, env=os.environ | environment, timeout=300)
    return [int(line) for line in output.split()]


@pytest.mark.parametrize(
    ("cases", "environment"), [(MLX5, {}), (IRDMA, {"STANDIN_IRDMA": "1"})], ids=["mlx5", "irdma"]
)
def test_the_limit_in_the_verdict_is_the_library_s_own(tmp_path, cases, environment):
    environment |= {"RDMADUMP": str(RDMADUMP), "FOLDER": str(tmp_path)}
    recordings = [
        f'"$RDMADUMP" -q -w "$FOLDER/{n}.pcap" -- ask-for-qp {sizes.format(TOO_LARGE)}'
        for n, (_, sizes) in enumerate(cases)
    ]
    assert over_stand_in(recordings, environment) == [errno.EINVAL] * len(cases)

    trials = []
    for n, (name, sizes) in enumerate(cases):
        (finding,) = json_report(tmp_path / f"{n}.pcap", "rdma,json")["findings"]
        values = finding["values"]
        assert (finding["kind"], values["size"]) == ("refused_by_library", name)
        assert values["asked"] == TOO_LARGE
        trials += [f"ask-for-qp {sizes.format(values['limit'] + more)}" for more in (0, 1)]
    assert over_stand_in(trials, environment) == [0, errno.EINVAL] * len(cases)
