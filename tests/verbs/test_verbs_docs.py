"""The commands in docs/verbs-errors.md print what the page shows.

SPDX-License-Identifier: GPL-2.0-or-later
"""

import re
import subprocess

import pytest

from harness import ROOT, TSHARK, TSHARK_ENVIRONMENT, run_tshark

PAGE = (ROOT / "docs/verbs-errors.md").read_text(encoding="utf-8")
EXAMPLES = re.findall(r"^\$ (.*)\n((?:(?!\$ |```).*\n)*)", PAGE, re.MULTILINE)


@pytest.mark.parametrize(("command", "shown"), EXAMPLES, ids=range(len(EXAMPLES)))
def test_an_example_prints_what_the_page_shows(command, shown):
    done = subprocess.run(
        ["sh", "-c", command.replace("tshark", '"$0"', 1), TSHARK],
        cwd=ROOT,
        env=TSHARK_ENVIRONMENT,
        timeout=120,
        capture_output=True,
        encoding="utf-8",
        check=True,
    )
    assert shown
    assert [line.rstrip() for line in done.stdout.splitlines()] == shown.splitlines()


def test_the_page_lists_every_explanation():
    names = set(re.findall(r"\tuverbs\.why\.(\w+)\tFT_NONE", run_tshark("-G", "fields").stdout))
    assert len(names) > 20
    assert [name for name in names if f"{name}`" not in PAGE] == []
