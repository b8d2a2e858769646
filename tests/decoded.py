"""Everything that the plugin puts in a frame's tree, spelled the same on every Wireshark version.

SPDX-License-Identifier: GPL-2.0-or-later
"""

import html
import re
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

from harness import Argument, plain_booleans, run_tshark, tshark

PROTOCOLS = ("ibmad", "umad", "uverbs", "rdma", "rdmahost", "rdmakernel")
OURS = "|".join(PROTOCOLS)
FIELD = re.compile(
    rf'<field name="((?:{OURS})\.[^"]*|_ws\.expert\.message)" showname="([^"]*)"'
    r'(?: hide="yes")? size="(\d+)" pos="(\d+)" show="([^"]*)"(?: value="([^"]*)")?'
)
# Up to the first </proto>. Going from tag to tag is three times as fast as `.*?`.
OUR_PROTOCOL = re.compile(rf'<proto name="(?:{OURS})"[^<]*(?:<(?!/proto>)[^<]*)*</proto>')
# The picture of a flag's bits, and each version's mark on a label that it cuts after this length.
DECORATION = re.compile(r"^[.01 ]+ = |^ ?\[…\] | \[(…|truncated)\]")
LABEL_LENGTH = 160


class Item(NamedTuple):
    name: str
    value: str
    position: int
    size: int
    label: str


class Registered(NamedTuple):
    title: str
    type: str
    blurb: str


@cache
def registered_fields() -> dict[str, Registered]:
    """Our rows of `tshark -G fields`."""
    rows = (line.split("\t") for line in run_tshark("-G", "fields").stdout.splitlines())
    return {
        row[2]: Registered(row[1], row[3], row[7] if len(row) > 7 else "")
        for row in rows
        if row[0] == "F" and row[4] in PROTOCOLS
    }


def spell(name: str, shown: str, raw: str) -> str:
    registered = registered_fields().get(name)
    kind = registered and registered.type
    if kind == "FT_BOOLEAN":
        return plain_booleans(shown)
    if kind in ("FT_ABSOLUTE_TIME", "FT_BYTES"):
        return raw
    if kind == "FT_NONE":
        return ""
    return html.unescape(shown)


def spell_label(name: str, label: str) -> str:
    """Each version words times and bytes its own way."""
    registered = registered_fields().get(name)
    if registered and registered.type in ("FT_ABSOLUTE_TIME", "FT_RELATIVE_TIME", "FT_BYTES"):
        return registered.title
    return DECORATION.sub("", html.unescape(label))[:LABEL_LENGTH]


@lru_cache(maxsize=1 << 16)
def parse_item(name: str, label: str, size: str, position: str, shown: str, raw: str) -> Item:
    """Most items of a capture repeat an earlier one."""
    return Item(name, spell(name, shown, raw), int(position), int(size), spell_label(name, label))


def decode(capture: Path, *options: Argument) -> list[list[Item]]:
    """Our fields and expert messages, for each frame."""
    pdml = tshark(capture, *options, "-T", "pdml", "-J", " ".join(PROTOCOLS))
    return [
        [
            parse_item(*attributes)
            for protocol in OUR_PROTOCOL.findall(packet)
            for attributes in FIELD.findall(protocol)
        ]
        for packet in pdml.split("<packet>")[1:]
    ]


def first_of_each_shape(frames: list[list[Item]]) -> list[int]:
    """The indexes of the frames that show a field which no earlier frame did."""
    seen: set[str] = set()
    chosen = []
    for index, items in enumerate(frames):
        names = {item.name for item in items}
        if not names <= seen:
            chosen.append(index)
            seen |= names
    return chosen
