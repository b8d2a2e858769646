"""What the compiler makes of the uAPI headers: constants, and where members lie.

It reads the system's headers, or those in $RDMA_UAPI_INCLUDE (the folder that holds rdma/).

SPDX-License-Identifier: GPL-2.0-or-later
"""

import functools
import os
import re
import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

HEADERS = (
    "rdma/ib_user_verbs.h",
    "rdma/ib_user_ioctl_cmds.h",
    "rdma/ib_user_ioctl_verbs.h",
    "rdma/rdma_user_cm.h",
    "rdma/mlx5-abi.h",
    "rdma/mlx5_user_ioctl_cmds.h",
    "rdma/mlx5_user_ioctl_verbs.h",
    "rdma/mlx4-abi.h",
    "rdma/efa-abi.h",
    "rdma/irdma-abi.h",
    "rdma/bnxt_re-abi.h",
)
INCLUDES = "".join(f"#include <{header}>\n" for header in HEADERS)
FOLDER = os.environ.get("RDMA_UAPI_INCLUDE")
COMPILER = ["cc", "-x", "c", *(["-I", FOLDER] if FOLDER else [])]


@dataclass(frozen=True)
class Member:
    path: str  # "odp_caps.general_caps"
    offset: int
    size: int
    network: bool  # declared big-endian


@functools.cache
def source() -> str:
    done = subprocess.run(
        [*COMPILER, "-E", "-P", "-"], input=INCLUDES, stdout=subprocess.PIPE, text=True, check=True
    )
    return re.sub(r"__attribute__\s*\(\(.*?\)\)+", "", done.stdout)


def evaluate(expressions: list[str]) -> list[int]:
    lines = "".join(f'printf("%llu\\n", (unsigned long long)({e}));\n' for e in expressions)
    program = f"#include <stddef.h>\n#include <stdio.h>\n{INCLUDES}int main(void) {{ {lines} }}"
    with tempfile.TemporaryDirectory() as folder:
        binary = Path(folder, "evaluate")
        subprocess.run([*COMPILER, "-o", binary, "-"], input=program, text=True, check=True)
        return [int(line) for line in subprocess.check_output([binary]).split()]


@functools.cache
def enums() -> list[tuple[str, dict[str, int]]]:
    """Each enum's tag, or "", and its constants."""
    found = re.findall(r"\benum\s*(\w*)\s*\{(.*?)\}", source(), re.S)
    lists = [(tag, re.findall(r"(?:^|,)\s*(\w+)", body)) for tag, body in found]
    values = iter(evaluate([name for _, names in lists for name in names]))
    return [(tag, {name: next(values) for name in names}) for tag, names in lists]


def constants(prefix: str) -> dict[str, int]:
    """The constants that start with the prefix, without it."""
    return {
        name.removeprefix(prefix): value
        for _, enum in enums()
        for name, value in enum.items()
        if name.startswith(prefix)
    }


def declarations(body: str) -> Iterator[str]:
    depth, start = 0, 0
    for at, character in enumerate(body):
        depth += {"{": 1, "}": -1}.get(character, 0)
        if depth < 0:
            return
        if character == ";" and depth == 0:
            yield body[start:at].strip()
            start = at + 1


@functools.cache
def bodies() -> dict[str, str]:
    starts = re.finditer(r"\bstruct\s+(\w+)\s*\{", source())
    return {start[1]: source()[start.end() :] for start in starts}


def leaves(body: str, prefix: str = "") -> Iterator[tuple[str, bool]]:
    """Each member's path, and whether it is big-endian. Arrays and socket addresses are leaves."""
    for declaration in declarations(body):
        if "{" in declaration:
            name = declaration.rpartition("}")[2].strip()
            yield from leaves(declaration.partition("{")[2], prefix + name + "." * bool(name))
            continue
        kind, name, array = re.fullmatch(r"(.*?)(\w+)\s*(\[.*\])?", declaration, re.S).groups()
        inner = re.match(r"struct\s+(\w+)", kind)
        if array in ("[]", "[0]"):
            continue
        if inner and not array and "sockaddr" not in kind:
            yield from leaves(bodies()[inner[1]], f"{prefix}{name}.")
        else:
            yield prefix + name, kind.startswith("__be")


@functools.cache
def structs() -> dict[str, tuple[int, list[Member]]]:
    """The size and members of each RDMA structure."""
    ours = r"ib_uverbs|ib_user|rdma_ucm|mlx|efa|bnxt|irdma_alloc"
    paths = {name: list(leaves(body)) for name, body in bodies().items() if re.match(ours, name)}
    questions = []
    for name, members in paths.items():
        questions.append(f"sizeof(struct {name})")
        for path, _ in members:
            questions += [
                f"offsetof(struct {name}, {path})",
                f"sizeof(((struct {name} *)0)->{path})",
            ]
    answers = iter(evaluate(questions))
    return {
        name: (
            next(answers),
            [Member(path, next(answers), next(answers), be) for path, be in members],
        )
        for name, members in paths.items()
    }


def pack(name: str, values: dict[str, int], order: str = "<", base: bytes | None = None) -> bytes:
    """The structure with the members that are named set, over `base` or zeros."""
    size, members = structs()[name]
    data = bytearray(base or size)
    by_path = {member.path: member for member in members}
    for path, value in values.items():
        member = by_path[path]
        endian = "big" if member.network or order == ">" else "little"
        raw = (value % 256**member.size).to_bytes(member.size, endian)
        data[member.offset : member.offset + member.size] = raw
    return bytes(data)
