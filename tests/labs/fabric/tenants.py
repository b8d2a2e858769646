"""A simulated fabric whose opensm keeps its hosts in partitions.

SPDX-License-Identifier: GPL-2.0-or-later
"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from labs.fabric import topology
from labs.fabric.readings import join_query
from labs.fabric.simulator import Simulator

TENANT = "ff12:401b:8012::ffff:ffff"


@contextmanager
def partitioned(folder: Path, capture: Path | None = None) -> Iterator[Simulator]:
    """node01 runs opensm, which `capture` records. Only node02 and node03 are in partition 0x12. In
    the default partition, all but the manager are limited members."""
    fabric = topology.two_tiers(0x21, ["HDR"] * 4, leaves=2, spines=1)
    second, third = (fabric.nodes[f"node0{n} mlx5_0"].guid + 1 for n in (2, 3))
    (folder / "partitions.conf").write_text(
        "Default=0x7fff, ipoib : ALL=limited, SELF=full;\n"
        f"Tenant=0x12, ipoib : {second:#x}=full, {third:#x}=limited;\n"
    )
    with (
        Simulator(fabric, folder) as simulator,
        simulator.manager(capture, "-P partitions.conf -p 7"),
    ):
        yield simulator


def join(simulator: Simulator, node: str, group: str, q_key: int = 0) -> tuple[Path, int]:
    """The recording of a join on that node, and the status that it got."""
    query = join_query(1, simulator.fabric.nodes[node], group, q_key).data.hex()
    capture, status = simulator.record(f"{Path(__file__).with_name('send-mad')} 1 {query}", node)
    return capture, int(status)
