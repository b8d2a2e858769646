"""What the tests of a built fabric share. Each file brings its own `fabric`.

SPDX-License-Identifier: GPL-2.0-or-later
"""

from collections.abc import Callable
from pathlib import Path

import pytest

from labs.fabric import mads
from labs.fabric.built import Asker
from labs.fabric.judged import link_findings
from labs.fabric.topology import Fabric, Port


@pytest.fixture
def asker(fabric: Fabric) -> Asker:
    return Asker(fabric)


@pytest.fixture
def link(fabric: Fabric) -> Port:
    """node02's port."""
    return fabric.nodes["node02 mlx5_0"].ports[1]


@pytest.fixture
def capture(tmp_path: Path) -> Path:
    return tmp_path / "a.pcap"


@pytest.fixture
def judge(capture: Path) -> Callable[[list[mads.Mad]], list[dict]]:
    return lambda sweep: link_findings(mads.write_wire(capture, sweep))
