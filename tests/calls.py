"""Builds the records of uverbs calls, in each form and either byte order.

SPDX-License-Identifier: GPL-2.0-or-later
"""

import errno
import struct
from dataclasses import dataclass
from typing import Any

from records import Kind, Record, Section, Tag, origin

MLX5, MLX4, BNXT_RE, IRDMA, RXE, EFA, SIW = 1, 2, 6, 9, 14, 17, 18
EXTENDED = 0x80000000
GET_CONTEXT, QUERY_DEVICE, QUERY_PORT = 0, 1, 2
UHW_IN, UHW_OUT = 0x1000, 0x1001
MANDATORY, VALID_OUTPUT = 1, 2
ADDRESS = 0x7F0000001000


@dataclass
class Attr:
    """An ioctl's attribute. An output that is not `written` holds the program's own bytes."""

    id: int
    input: bytes | None = None
    output: bytes | None = None
    handle: int | None = None
    new: int | None = None
    written: bool = True

    def pack(self, order: str, after: bool) -> bytes:
        buffer = self.input or self.output or b""
        flags = MANDATORY | (VALID_OUTPUT if after and self.output and self.written else 0)
        head = struct.pack(order + "HHHH", self.id, len(buffer), flags, 0)
        if self.input and len(self.input) <= 8:
            return head + self.input.ljust(8, b"\0")
        value = self.new if after and self.new is not None else self.handle or 0
        return head + struct.pack(order + "q", ADDRESS if buffer else value)


@dataclass
class Host:
    """Where calls are made. Keyword arguments of its methods go to the Record."""

    order: str = "<"
    driver: int = MLX5
    name: str = "node1"
    device: str = "mlx5_0"
    context: int = 1

    def pack(self, layout: str, *values: int | bytes) -> bytes:
        return struct.pack(self.order + layout, *values)

    def place(self, size: int, *members: tuple[int, str, int]) -> bytes:
        """A structure of zeros but for the (offset, format, value) members that fit."""
        data = bytearray(max(size, 512))
        for offset, layout, value in members:
            struct.pack_into(self.order + layout, data, offset, value)
        return bytes(data[:size])

    def record(self, kind: Kind, sections: list[Section], **header: Any) -> Record:
        header = {"result": -1 if header.get("error") else 0, "driver": self.driver, **header}
        header |= {"order": self.order, "context": self.context, "process": self.context}
        return Record(kind, origin(self.name, self.device) + sections, **header)

    def ioctl(self, obj: int, method: int, *attrs: Attr, **header: Any) -> Record:
        head = self.pack("HHHH8xI4x", 24 + 16 * len(attrs), obj, method, len(attrs), self.driver)
        before, after = (
            b"".join(a.pack(self.order, when) for a in attrs) for when in (False, True)
        )
        sections = [Section(Tag.REQUEST, head + before)]
        sections += [
            Section(Tag.INPUT, a.input, i)
            for i, a in enumerate(attrs)
            if a.input and len(a.input) > 8
        ]
        sections += [Section(Tag.REQUEST_AFTER, head + after)]
        sections += [Section(Tag.OUTPUT, a.output, i) for i, a in enumerate(attrs) if a.output]
        return self.record(Kind.IOCTL, sections, **header)

    def invoke(
        self,
        command: int,
        request: bytes,
        response: bytes = b"",
        driver_request: bytes = b"",
        driver_response: bytes = b"",
        **header: Any,
    ) -> Record:
        attrs = [
            Attr(2, self.pack("Q", command)),
            Attr(0, request),
            Attr(1, output=response),
            Attr(UHW_IN, driver_request),
            Attr(UHW_OUT, output=driver_response),
        ]
        return self.ioctl(0, 0, *(a for a in attrs if a.input or a.output), **header)

    def write(
        self,
        command: int,
        request: bytes,
        response: bytes = b"",
        driver_request: bytes = b"",
        driver_response: bytes = b"",
        **header: Any,
    ) -> Record:
        given, answer = request + driver_request, response + driver_response
        if command & EXTENDED:
            words = [
                len(part) // 8 for part in (request, response, driver_request, driver_response)
            ]
            head = self.pack("IHHQHH4x", command, *words[:2], ADDRESS, *words[2:])
        else:
            head = self.pack("IHH", command, (8 + len(given)) // 4, len(answer) // 4)
        return self._written(Kind.WRITE, head + given, answer, header)

    def cm(self, command: int, request: bytes, response: bytes = b"", **header: Any) -> Record:
        head = self.pack("IHH", command, len(request), len(response))
        return self._written(Kind.CM, head + request, response, {"driver": 0, **header})

    def _written(
        self, kind: Kind, request: bytes, response: bytes, header: dict[str, Any]
    ) -> Record:
        sections = [Section(Tag.REQUEST, request)] + [Section(Tag.OUTPUT, response)] * bool(
            response
        )
        return self.record(kind, sections, **header)

    def devx(self, opcode: int, op_mod: int, answer: bytes, **header: Any) -> Record:
        """DEVX_OTHER, which fails as the kernel makes it when the firmware's status is not 0."""
        request = struct.pack(">H4xH8x", opcode, op_mod)
        header = {"error": errno.EREMOTEIO if answer[0] else 0, **header}
        return self.ioctl(
            0x1000, 0x1000, Attr(0x1000, request), Attr(0x1001, output=answer), **header
        )
