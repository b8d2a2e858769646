"""The linter's check of the layers can fail.

SPDX-License-Identifier: GPL-2.0-or-later
"""

import subprocess

import pytest

from harness import ROOT


@pytest.mark.parametrize(
    ("source", "header", "allowed"),
    [
        ("checks/a.c", "model/b.h", True),
        ("model/a.c", "checks/b.h", False),
        ("model/a.c", "dissect/b_summary.h", True),
        ("model/a.c", "dissect/b.h", False),
        ("rdmadump/a.c", "abi/b.h", True),
        ("rdmadump/a.c", "base/b.h", False),
        ("model/b.h", "base/b.h", False),
    ],
)
def test_the_linter_knows_which_way_includes_run(source, header, allowed, tmp_path):
    for name, text in ((source, f'#include "{header}"\n'), (header, "")):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    assert (subprocess.run([ROOT / ".ci/layers", tmp_path]).returncode == 0) == allowed
