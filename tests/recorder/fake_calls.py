"""For scripts that run under rdmadump: makes calls whose answers the stand-in kernel plays back.

SPDX-License-Identifier: GPL-2.0-or-later
"""

import ctypes
import struct

libc = ctypes.CDLL(None, use_errno=True)

RDMA_VERBS_IOCTL = 0xC0181B01
ENABLE_PKEY = 0x1B03
EXTENDED = 0x80000000
# What an output buffer holds before the call.
JUNK = b"\xdb"

Store = tuple[int, bytes]
_kept: list[ctypes.Array] = []


def place(data: bytes) -> int:
    """The address of a copy that is never freed."""
    _kept.append(ctypes.create_string_buffer(data))
    return ctypes.addressof(_kept[-1])


def open_device(name: str = "uverbs0") -> int:
    return libc.open(f"/dev/infiniband/{name}".encode(), 2)


def perform(
    function: str, arguments: tuple[int, ...], result: int, stores: list[Store], delay: int = 0
) -> None:
    """Makes a call that must come back as planned: with `result`, or -errno."""
    plan = struct.pack("llN", result, delay, len(stores))
    plan += b"".join(struct.pack("PPN", to, place(data), len(data)) for to, data in stores)
    libc.fake_arm(ctypes.c_void_p(place(plan)))
    returned = libc[function](*map(ctypes.c_long, arguments))
    assert result == (returned if returned >= 0 else -ctypes.get_errno())


class Out:
    """An output attribute of `size` bytes, to which the kernel writes `data` if there is any."""

    def __init__(self, size: int, data: bytes | None = None) -> None:
        self.size, self.data = size, data


class New:
    """An attribute in which the kernel returns a handle or a descriptor."""

    def __init__(self, value: int) -> None:
        self.value = value


def method(
    fd: int,
    ids: tuple[int, int],
    attributes: dict[int, bytes | Out | New],
    *,
    error: int = 0,
    driver: int = 14,
    delay: int = 0,
) -> None:
    size = 24 + 16 * len(attributes)
    address = place(bytes(size))
    request = struct.pack("HHHHQII", size, *ids, len(attributes), 0, driver, 0)
    stores: list[Store] = []
    for number, value in attributes.items():
        here = address + len(request)
        if isinstance(value, New):
            length, data = 0, 0
            stores += [(here + 8, struct.pack("Q", value.value))]
        elif isinstance(value, Out):
            length, data = value.size, place(JUNK * value.size)
            stores += [(data, value.data), (here + 4, struct.pack("H", 3))] if value.data else []
        elif (length := len(value)) > 8:
            data = place(value)
        else:
            (data,) = struct.unpack("Q", value.ljust(8, b"\0"))
        request += struct.pack("HHHHQ", number, length, 1, 0, data)
    ctypes.memmove(address, request, size)
    perform("ioctl", (fd, RDMA_VERBS_IOCTL, address), -error, stores, delay)


def invoke(fd: int, command: int, request: bytes, answer: Out | None = None, **how: int) -> None:
    attributes = {2: struct.pack("Q", command), 0: request} | ({1: answer} if answer else {})
    method(fd, (0, 0), attributes, **how)


def send(
    fd: int, data: bytes, stores: list[Store] | None = None, error: int = 0, delay: int = 0
) -> None:
    perform("write", (fd, place(data), len(data)), -error or len(data), stores or [], delay)


def receive(fd: int, data: bytes, error: int = 0) -> None:
    room = len(data) + 64
    buffer = place(JUNK * room)
    perform("read", (fd, buffer, room), -error or len(data), [(buffer, data)])


def legacy(fd: int, command: int, body: bytes, answer: bytes, error: int = 0) -> None:
    """A write() command that has a response; `body` follows the response's address."""
    response = place(JUNK * len(answer))
    head = struct.pack("IHHQ", command, (16 + len(body)) // 4, len(answer) // 4, response)
    send(fd, head + body, [] if error else [(response, answer)], error)


def cm(fd: int, command: int, body: bytes, answer: Out, *, at: int = 0, **how: int) -> None:
    """An rdma_cm command, with the response's address put into `body` at offset `at`."""
    response = place(JUNK * answer.size)
    body = body[:at] + struct.pack("Q", response) + body[at:]
    head = struct.pack("IHH", command, len(body), answer.size)
    send(fd, head + body, [(response, answer.data)] if answer.data else [], **how)


def open_umad() -> int:
    fd = open_device("umad0")
    perform("ioctl", (fd, ENABLE_PKEY, 0), 0, [])
    return fd
