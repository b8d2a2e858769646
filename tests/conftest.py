"""What all tests share: the check that tshark loaded the plugin, their order, and --refresh.

SPDX-License-Identifier: GPL-2.0-or-later
"""

from collections.abc import Callable
from pathlib import Path

import pytest

from harness import BUILD, run_tshark


def pytest_sessionstart() -> None:
    done = run_tshark("-G", "plugins")
    loaded = [line for line in done.stdout.splitlines() if line.startswith("rdmashark.so")]
    if not any(str(BUILD) in line for line in loaded):
        pytest.exit(f"tshark did not load the plugin from {BUILD}\n{done.stderr}", returncode=1)


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items: list["pytest.Item"]) -> None:
    """The tests that one worker must run together go first, so that none is left alone at the end.

    The GUI's mostly wait, and a guest can use their core meanwhile.
    """
    marks = ("gui", "guest", "xdist_group")
    items.sort(key=lambda item: [item.get_closest_marker(mark) is None for mark in marks])


def pytest_addoption(parser: "pytest.Parser") -> None:
    parser.addoption("--refresh", action="store_true", help="rewrite the generated files")


@pytest.fixture
def expect_file(request: "pytest.FixtureRequest") -> Callable[[Path, str], None]:
    """Asserts that a generated file is up to date, or with --refresh makes it so."""

    def check(path: Path, text: str) -> None:
        if request.config.getoption("--refresh"):
            path.parent.mkdir(exist_ok=True)
            path.write_text(text, encoding="utf-8")
        expected = path.read_text(encoding="utf-8").splitlines()
        assert text.splitlines() == expected, "if this is meant, run tests/run --refresh"

    return check
