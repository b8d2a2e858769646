"""Stops the whole suite when tshark did not load the plugin under test.

SPDX-License-Identifier: GPL-2.0-or-later
"""

import pytest

from harness import BUILD, run_tshark


def pytest_sessionstart() -> None:
    done = run_tshark("-G", "plugins")
    loaded = [line for line in done.stdout.splitlines() if line.startswith("rdmashark.so")]
    if not any(str(BUILD) in line for line in loaded):
        pytest.exit(f"tshark did not load the plugin from {BUILD}\n{done.stderr}", returncode=1)
