"""Fabrics to simulate, and what their ports would say if they were hardware.

SPDX-License-Identifier: GPL-2.0-or-later
"""

import itertools
import random
from collections.abc import Iterable
from dataclasses import dataclass, field

from labs.fabric import mads

SPEEDS = ["SDR", "DDR", "QDR", "FDR10", "FDR", "EDR", "HDR", "NDR", "XDR"]
WIDTH_CODES = {1: 1, 2: 16, 4: 2, 8: 4, 12: 8}
# Published values of an NDR adapter and an NDR switch's port 0.
ADAPTER_MASK, SWITCH_MASK = 0xA751E848, 0xE550D848
ADAPTER_MASK2, SWITCH_MASK2 = 0x0432, 0x043B


@dataclass(eq=False)
class Port:
    node: "Node"
    number: int
    peer: "Port"
    width: int
    speed: str
    # PortInfo fields that differ from those of a healthy port
    edits: dict[str, int] = field(default_factory=dict)


@dataclass(eq=False)
class Node:
    name: str
    guid: int
    lid: int
    switch: bool
    port_count: int
    generation: str
    ports: dict[int, Port] = field(default_factory=dict)
    # Only for MADs that are built by hand
    device: int = 0
    planes: bool = False

    @property
    def masks(self) -> dict[str, int]:
        mask2 = (SWITCH_MASK2 if self.switch else ADAPTER_MASK2) & ~0x0420
        level = SPEEDS.index(self.generation)
        for speed, bits in (("HDR", 0x0020), ("NDR", 0x0400), ("XDR", 0x1800)):
            mask2 |= bits if level >= SPEEDS.index(speed) else 0
        return {"mask": SWITCH_MASK if self.switch else ADAPTER_MASK, "mask2": mask2}


def up_to(speed: str, role: str) -> dict[str, int]:
    """The Enabled or Supported fields for every speed up to this one."""
    count = SPEEDS.index(speed) + 1
    extended = (1 << max(min(count, 8) - 4, 0)) - 1
    return {
        f"speed_{role}": (1 << min(count, 3)) - 1,
        f"ext_{role}": extended,
        f"ext2_{role}": int(speed == "XDR"),
    }


def running_at(width: int, speed: str) -> dict[str, int]:
    level = SPEEDS.index(speed)
    return {
        "width_active": WIDTH_CODES[width],
        "speed_active": 1 << min(level, 2),
        "ext_active": 1 << level - 4 if 4 <= level < 8 else 0,
        "ext2_active": int(speed == "XDR"),
    }


def link_fields(node: Node, number: int) -> dict[str, int]:
    """The masks, speeds and widths that hardware of the node's generation would report."""
    if number == 0:
        return node.masks
    port = node.ports.get(number)
    values = {"mask": 0, "mask2": 0} if node.switch else node.masks
    values |= up_to(node.generation, "enabled") | up_to(node.generation, "supported")
    values |= {"width_enabled": 0x13, "width_supported": 0x13}
    return values | (running_at(port.width, port.speed) | port.edits if port else {})


def port_info(node: Node, number: int, local_port: int) -> bytes:
    """A whole PortInfo, as after a subnet manager's sweep."""
    up = number == 0 or number in node.ports
    values = {"state": 4 if up else 1, "phys_state": 5 if up else 2, "mtu": 5}
    values |= {"lid": 0 if node.switch and number else node.lid, "local_port": local_port}
    return mads.port_info(**values | link_fields(node, number))


class Fabric:
    """Programs run on the first node. Fabrics with different numbers share no GUID."""

    def __init__(self, number: int) -> None:
        self.base = 0x0002C90300000000 | number << 24
        self.nodes: dict[str, Node] = {}

    def add(self, name: str, ports: int = 1, switch: bool = False, generation: str = "NDR") -> Node:
        count = len(self.nodes) + 1
        self.nodes[name] = Node(name, self.base + 16 * count, count, switch, ports, generation)
        return self.nodes[name]

    def link(self, a: Node, b: Node, width: int = 4, speed: str = "") -> None:
        """Joins the first free port of each, by default at the best speed that they share."""
        speed = speed or min(a.generation, b.generation, key=SPEEDS.index)
        near = Port(a, len(a.ports) + 1, None, width, speed)
        far = near.peer = Port(b, len(b.ports) + 1, near, width, speed)
        a.ports[near.number], b.ports[far.number] = near, far

    def ports(self) -> list[Port]:
        return [port for node in self.nodes.values() for port in node.ports.values()]

    def follow(self, path: Iterable[int]) -> tuple[Node, int]:
        """The node at the end of a directed route, and the port that it arrives by."""
        node, entry = next(iter(self.nodes.values())), 1
        for hop in path:
            peer = node.ports[hop].peer
            node, entry = peer.node, peer.number
        return node, entry

    def rows(self) -> set[tuple]:
        """For each end of each link: GUID, port, name, peer's GUID and port, width, speed."""
        return {
            (p.node.guid, p.number, p.node.name, p.peer.node.guid, p.peer.number, p.width, p.speed)
            for p in self.ports()
        }

    def ibsim_text(self, fastest: str) -> str:
        """Links above `fastest` run at that speed."""
        lines = []
        for node in self.nodes.values():
            # ibnetdiscover asks only the devices on its list for FDR10.
            lines += [
                f"devid={'0xc738' if node.switch else '0x1003'}",
                f"{'switchguid' if node.switch else 'caguid'}={node.guid:#x}",
                f'{"Switch" if node.switch else "Ca"} {node.port_count} "N{node.lid}" '
                f'# "{node.name}"' + f" enhanced port 0 lid {node.lid} lmc 0" * node.switch,
            ]
            for port in node.ports.values():
                own = "" if node.switch else f"lid {node.lid} lmc 0 "
                lines.append(
                    f'[{port.number}] "N{port.peer.node.lid}"[{port.peer.number}] # {own}"peer" '
                    f"lid {port.peer.node.lid} {port.width}x"
                    + min(port.speed, fastest, key=SPEEDS.index)
                )
            lines.append("")
        return "\n".join(lines) + "\n"


def two_tiers(number: int, generations: list[str], leaves: int = 3, spines: int = 2) -> Fabric:
    """NDR switches, and a host of each generation given."""
    fabric = Fabric(number)
    hosts = [fabric.add(f"node{n:02} mlx5_0", generation=g) for n, g in enumerate(generations, 1)]
    each = -(-len(hosts) // leaves)
    lower = [fabric.add(f"leaf{n + 1:02}", each + spines + 1, True) for n in range(leaves)]
    upper = [fabric.add(f"spine{n + 1:02}", leaves + 1, True) for n in range(spines)]
    for index, host in enumerate(hosts):
        fabric.link(host, lower[index // each])
    for leaf, spine in itertools.product(lower, upper):
        fabric.link(leaf, spine)
    return fabric


def every_mode(number: int, speeds: list[str]) -> Fabric:
    """A link of each speed at each width."""
    modes = list(itertools.product(speeds, WIDTH_CODES))
    fabric = two_tiers(number, ["NDR"] * (len(modes) - 4), leaves=4, spines=1)
    links = [port for port in fabric.ports() if port.node.lid < port.peer.node.lid]
    for port, (speed, width) in zip(links, modes, strict=True):
        port.speed = port.peer.speed = speed
        port.width = port.peer.width = width
    return fabric


def fat_tree(number: int, radix: int) -> Fabric:
    """Three tiers: radix^3 / 4 hosts and 5 radix^2 / 4 switches."""
    fabric, half = Fabric(number), radix // 2
    hosts = iter([fabric.add(f"node{n:05}", generation="HDR") for n in range(radix * half * half)])
    cores = [fabric.add(f"core{n:03}", radix, True) for n in range(half * half)]
    for pod in range(radix):
        leaves = [fabric.add(f"leaf{pod:02}-{n:02}", radix, True) for n in range(half)]
        spines = [fabric.add(f"spine{pod:02}-{n:02}", radix, True) for n in range(half)]
        for leaf in leaves:
            for other in [*itertools.islice(hosts, half), *spines]:
                fabric.link(leaf, other)
        for index, core in enumerate(cores):
            fabric.link(spines[index // half], core)
    return fabric


def random_fabric(seed: int, speeds: list[str], size: int = 30) -> Fabric:
    """Connected, with loops, parallel cables, empty ports and two-port adapters."""
    rng, fabric = random.Random(seed), Fabric(0x80 + seed % 0x80)
    first = fabric.add("host0")
    switches = [fabric.add(f"sw{n}", rng.randint(6, 24), True) for n in range(max(size // 4, 1))]

    def cable(node: Node, candidates: list[Node]) -> None:
        free = [s for s in candidates if s is not node and len(s.ports) < s.port_count]
        if free and len(node.ports) < node.port_count:
            fabric.link(node, rng.choice(free), rng.choice(list(WIDTH_CODES)), rng.choice(speeds))

    cable(first, switches[:1])
    for index, switch in enumerate(switches):
        cable(switch, switches[:index])
    while len(fabric.nodes) < size and any(len(s.ports) < s.port_count for s in switches):
        host = fabric.add(f"host{len(fabric.nodes)}", 2)
        for _ in range(rng.randint(1, 2)):
            cable(host, switches)
    for switch in switches:
        cable(switch, switches)
    return fabric
