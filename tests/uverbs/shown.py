"""The fields that tshark shows for a call, with the bytes that each highlights.

SPDX-License-Identifier: GPL-2.0-or-later
"""

from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

from harness import plain_booleans, tshark
from records import Frame, Record, write_pcap


@dataclass(frozen=True)
class Shown:
    name: str
    value: str
    label: str
    position: int
    size: int
    in_values: bool  # under Request or Response


class Call:
    def __init__(self, packet: ElementTree.Element) -> None:
        self.fields: list[Shown] = []
        self._collect(packet.find("proto[@name='uverbs']"), False)

    def _collect(self, parent: ElementTree.Element, in_values: bool) -> None:
        for element in parent:
            name, value = element.get("name", ""), plain_booleans(element.get("show", ""))
            place = int(element.get("pos", 0)), int(element.get("size", 0))
            label = element.get("showname", value)
            self.fields.append(Shown(name, value, label, *place, in_values))
            self._collect(element, in_values or name in ("uverbs.request", "uverbs.response"))

    def all(self, name: str) -> list[str]:
        return [field.value for field in self.fields if field.name == f"uverbs.{name}"]

    def __contains__(self, name: str) -> bool:
        return bool(self.all(name))

    def __getitem__(self, name: str) -> str:
        (value,) = self.all(name)
        return value

    def number(self, name: str) -> int:
        return int(self[name], 0)

    def label(self, name: str) -> str:
        return next(field.label for field in self.fields if field.name == f"uverbs.{name}")

    def values(self) -> set[tuple[str, str]]:
        """The request's and the response's fields."""
        return {(f.name, f.value) for f in self.fields if f.in_values and f.name and f.value}


def read_calls(capture: Path, where: str = "uverbs") -> list[Call]:
    pdml = ElementTree.fromstring(tshark(capture, "-T", "pdml", "-Y", where))
    return [Call(packet) for packet in pdml.iter("packet")]


def decode(folder: Path, *records: Record | Frame | bytes) -> list[Call]:
    return read_calls(write_pcap(folder / "calls.pcap", records))


def info(capture: Path) -> list[str]:
    columns = 'gui.column.format:"Info","%i"'
    return tshark(capture, "-o", columns).splitlines()
