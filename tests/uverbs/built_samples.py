"""The uverbs samples that are built by hand: answers that no kernel within reach gives.

Run it with the folder to write them to.

SPDX-License-Identifier: GPL-2.0-or-later
"""

import sys
from pathlib import Path

from calls import EXTENDED, GET_CONTEXT, MLX4, QUERY_DEVICE, QUERY_PORT, Attr, Host
from records import Record, write_pcap

BASE_FLAGS = 0x00361C37  # odd, so that mainline's bit 0 is set
ON_DEMAND_PAGING = 1 << 31
QUERY_HCA_CAP = 0x100
GENERAL_MAXIMUM, GENERAL_CURRENT, ODP_MAXIMUM, ODP_CURRENT = 0, 1, 4, 5

# Where each kernel's extended response ended, as members were added.
RESPONSE_LENGTHS = (184, 208, 224, 232, 248, 252, 256, 280, 288, 296, 304)


def device(
    host: Host, length: int, flags_ex: int, flags: int = BASE_FLAGS, size: int = 304
) -> bytes:
    """An extended response of `length` bytes, in a buffer whose rest the kernel left alone."""
    members = [(0, "Q", 16 << 32 | 26 << 16 | 1040), (40, "I", 0x2C9), (52, "I", 262144)]
    members += [(60, "I", flags), (171, "B", 1), (180, "I", length), (184, "Q", 1)]
    members += [(192, "I", 0x1F), (200, "I", 0x01), (224, "Q", flags_ex), (296, "I", 0x3D)]
    return host.place(length, *members).ljust(size, b"\xaa")


def query_device(host: Host, core: bytes, driver: bytes = b"") -> Record:
    return host.write(EXTENDED | QUERY_DEVICE, bytes(8), core, b"", driver)


def mlx5_device(host: Host, length: int, max_num: int = 64) -> bytes:
    return host.place(length, (4, "I", length), (32, "I", max_num), (36, "I", 3)).ljust(
        112, b"\xaa"
    )


def context(host: Host, length: int, comp_mask: int) -> Record:
    """mlx5's get_context, with 0x35 where the proposal has dc_odp_caps."""
    part = host.place(80, (32, "H", 1), (36, "I", comp_mask), (40, "I", length), (72, "I", 0x35))
    return host.write(GET_CONTEXT, bytes(8), host.pack("II", 4, 8), bytes(32), part)


def capabilities(host: Host, op_mod: int, values: dict[int, int], status: int = 0) -> Record:
    """QUERY_HCA_CAP, with the bytes of its answer given by offset."""
    answer = bytearray(16 + 256)
    for offset, value in {0: status, 7: 0x42 * bool(status), **values}.items():
        answer[offset] = value
    return host.devx(QUERY_HCA_CAP, op_mod, bytes(answer))


def port(host: Host, speed: int, speed_ex: int | None, width: int = 2, state: int = 4) -> Record:
    """query_port: by write() when there is no `speed_ex`."""
    members = [(26, "B", state), (27, "B", 5), (28, "B", 5), (34, "B", width), (35, "B", speed)]
    members += [(36, "B", 5 if state > 1 else 2), (37, "B", 1), (44, "I", speed_ex or 0)]
    if speed_ex is None:
        return host.write(QUERY_PORT, host.place(16, (8, "B", 1)), host.place(40, *members))
    return host.ioctl(0, 2, Attr(0, host.pack("Q", 1)), Attr(1, output=host.place(48, *members)))


def hosts(prefix: str, count: int, first_context: int, order: str = "<") -> list[Host]:
    return [Host(order, name=f"{prefix}{i + 1}", context=first_context + i) for i in range(count)]


def proposed_layouts(order: str = "<") -> list[Record]:
    """Each proposal, then the mainline answers that are easily mistaken for it."""
    on = hosts("node", 11, 100, order)
    return [
        query_device(on[0], device(on[0], 232, 1)),
        query_device(on[1], device(on[1], 232, 0)),
        query_device(on[2], device(on[2], 232, 0xFFFFFFFF, BASE_FLAGS | ON_DEMAND_PAGING)),
        query_device(on[3], device(on[3], 232, BASE_FLAGS)),
        query_device(on[4], device(on[4], 232, BASE_FLAGS | 1 << 32)),
        context(on[5], 76, 0b100),
        context(on[6], 72, 0b100),
        capabilities(on[7], ODP_MAXIMUM, {48: 0xFC}),
        capabilities(on[8], ODP_CURRENT, {48: 0xFC}, status=3),
        capabilities(on[9], ODP_CURRENT, {208: 0x80, 112: 0xAC}),
        capabilities(on[10], GENERAL_MAXIMUM, {16 + 69: 1}),
    ]


def kernel_versions(order: str = "<") -> list[Record]:
    """query_device as it grew, then query_port up to XDR."""
    on = hosts("host", len(RESPONSE_LENGTHS) + 4, 200, order)
    calls = [on[0].write(QUERY_DEVICE, bytes(8), device(on[0], 176, 0, size=176))]
    for host, length in zip(on[1:], RESPONSE_LENGTHS, strict=False):
        part = mlx5_device(host, 16 if length < 248 else 40 if length < 280 else 104)
        calls.append(query_device(host, device(host, length, BASE_FLAGS), part * (length >= 232)))
    older, ndr, xdr = on[-3:]
    older.driver, older.device = MLX4, "mlx4_0"
    return [*calls, port(older, 16, None), port(ndr, 128, 0), port(xdr, 128, 256)]


def in_order(calls: list[Record]) -> list[Record]:
    for number, call in enumerate(calls):
        call.start += number * 10**6
        call.pid = call.tid = 1000 + number
    return calls


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    write_pcap(folder / "built-proposed-layouts.pcap", in_order(proposed_layouts()))
    write_pcap(folder / "built-kernel-versions.pcap", in_order(kernel_versions()))
