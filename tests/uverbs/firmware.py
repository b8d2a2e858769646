"""mlx5's firmware structures, read from the kernel's own mlx5_ifc.h.

SPDX-License-Identifier: GPL-2.0-or-later
"""

import functools
import math
import re
from pathlib import Path


@functools.cache
def kernel_header(name: str) -> str:
    """A header from the installed linux-headers package, such as "rdma/ib_verbs.h"."""
    paths = sorted(Path("/usr/src").glob(f"linux-headers-*/include/{name}"))
    assert paths, "the kernel's headers are missing; see tests/packages/uverbs.txt"
    return paths[-1].read_text()


@functools.cache
def members(struct: str) -> dict[str, tuple[int, int]]:
    """The first bit and the width of each member, as "qpc.mtu", and of the whole, as "".
    Unions are left out: in these structures they come last."""
    header = kernel_header("linux/mlx5/mlx5_ifc.h")
    body = re.search(rf"struct mlx5_ifc_{struct}_bits {{(.*?)\n}};", header, re.S)[1]
    places, at = {}, 0
    for inner, name, counts in re.findall(
        r"(?:u8|struct\s+mlx5_ifc_(\w+)_bits)\s+(\w+)((?:\[\w*\])*);", body
    ):
        parts = members(inner) if inner else {"": (0, 1)}
        repeats = math.prod(int(count or "0", 0) for count in re.findall(r"\[(\w*)\]", counts))
        places |= {f"{name}.{part}": (at + bit, width) for part, (bit, width) in parts.items()}
        places[name] = (at, parts[""][1] * repeats)
        at += places[name][1]
    return places | {"": (0, at)}


def pack(struct: str, values: dict[str, int]) -> bytes:
    """The structure, zero but for the members that are named."""
    places = members(struct)
    size, number = places[""][1], 0
    for name, value in values.items():
        bit, width = places[name]
        assert value < 1 << width, name
        number |= value << size - bit - width
    return number.to_bytes(size // 8, "big")


def opcode(name: str) -> int:
    header = kernel_header("linux/mlx5/mlx5_ifc.h")
    return int(re.search(rf"MLX5_CMD_OP_{name}\s*= (\w+)", header)[1], 0)
