"""--redact-keys blanks the keys of a running program. Offsets in MADs are libibmad's.

SPDX-License-Identifier: GPL-2.0-or-later
"""

import ctypes
import struct

import pytest
from recording import record_script

from records import REDACTED, Tag

# K marks the bytes of a key, and a dot those that must survive.
CALLS = {
    "reg_mr": "invoke(fd, 9, b'.' * 40, Out(12, b'....KKKKKKKK'))",
    "reg_mr by write": "legacy(fd, 9, b'.' * 32, b'....KKKKKKKK')",
    "reg_mr by method": "method(fd, (7, 5), {9: Out(4, b'KKKK'), 10: Out(4, b'KKKK')})",
    "reg_dmabuf_mr": "method(fd, (7, 4), {7: Out(4, b'KKKK'), 8: Out(4, b'KKKK')})",
    "query_mr": "method(fd, (7, 3), {1: Out(4, b'KKKK'), 2: Out(4, b'KKKK'), 3: Out(8, b'.' * 8)})",
    "rereg_mr": "invoke(fd, 11, b'.' * 48, Out(8, b'K' * 8))",
    "alloc_mw": "invoke(fd, 14, b'.' * 16, Out(8, b'....KKKK'))",
    "modify_qp": "invoke(fd, 26, b'.' * 72 + b'KKKK' + b'.' * 36)",
    "post_send": "legacy(fd, 28, b'.' * 16 + b'K' * 72, b'....')",
    "IPsec": "method(fd, (13, 0), {3: b'K' * 56})",
    "DC key": "method(fd, (4, 0), {0x1000: b'.' * 40 + b'K' * 8 + b'.' * 8}, driver=1)",
    "firmware": "method(fd, (0x1001, 0x1000), {0x1001: b'.' * 8 + b'K' * 64}, driver=1)",
    "unknown": "method(fd, (0x1001, 0x1000), {0x1001: b'K' * 64}, driver=5)",
    "connect": "send(channel, struct.pack('IHH', 6, 288, 0) + b'....' + b'K' * 260 + b'.' * 24)",
    "event": "cm(channel, 12, b'', Out(336, b'.' * 24 + b'K' * 260 + b'.' * 8 + bytes(44)))",
    "datagram event": "cm(channel, 12, b'', Out(336, b'.' * 24 + b'K' * 292 + b'.' * 20))",
}


def keys_and_dots(calls):
    """Counted in runs of four, which an address in a request does not hold by chance."""
    data = b"|".join(s.data for call in calls for s in call.sections if s.tag > Tag.PROGRAM)
    return data.count(b"KKKK"), data.count(b"....")


@pytest.mark.parametrize("name", CALLS)
def test_calls(tmp_path, name):
    script = f"fd, channel = open_device(), open_device('rdma_cm')\n{CALLS[name]}"
    keys, dots = keys_and_dots(record_script(tmp_path, script, "--data-path"))
    redacted = record_script(tmp_path, script, "--data-path", "--redact-keys")
    assert keys > 0
    assert keys_and_dots(redacted) == (0, dots)
    assert redacted[0].flags == REDACTED


def test_capabilities_survive(tmp_path):
    script = """method(open_device(), (0x1000, 0x1000),
                      {0x1000: b"\\1\\0" + bytes(14), 0x1001: Out(64, b"." * 64)}, driver=1)"""
    (call,) = record_script(tmp_path, script, "--redact-keys")
    assert call.find(Tag.OUTPUT, 1) == b"." * 64


def place_of(name, size):
    """The bytes that libibmad's field of this name covers."""
    library = ctypes.CDLL("libibmad.so.5")
    library.mad_field_name.restype = ctypes.c_char_p
    field = next(n for n in range(1, 500) if library.mad_field_name(n) == name.encode())
    buffer = ctypes.create_string_buffer(256)
    library.mad_encode_field(buffer, field, b"\xff" * 16)
    covered = [offset for offset, byte in enumerate(buffer.raw) if byte]
    assert len(covered) == size
    return covered


@pytest.mark.parametrize(
    ("mgmt_class", "attribute", "keys", "kept"),
    [
        (0x81, 0x11, [(0, "MadMkey", 8)], [(64, "SystemGuid", 8), (64, "VendorId", 3)]),
        (0x01, 0x15, [(0, "MadMkey", 8), (64, "Mkey", 8)], [(64, "SMLid", 2)]),
        (0x81, 0x20, [(64, "SmInfoKey", 8)], [(64, "SmInfoGuid", 8), (64, "SmState", 1)]),
        (0x03, 0x12, [(0, "SaSMkey", 8), (60, "Mkey", 8), (204, "Mkey", 8)], [(204, "Lid", 2)]),
        (
            0x03,
            0x38,
            [(56, "McastMemQkey", 4), (200, "McastMemQkey", 4)],
            [(200, "McastMemMLid", 2)],
        ),
        (0x04, 0x01, [(64, "RedirectQKey", 4), (64, "TrapQKey", 4)], [(64, "RedirectLID", 2)]),
    ],
)
def test_mads(tmp_path, mgmt_class, attribute, keys, kept):
    mad = bytearray(b"." * 256)
    struct.pack_into(">BBxBH10xH", mad, 0, 1, mgmt_class, 0x81, 0, attribute)
    struct.pack_into(">H", mad, 44, 9)
    script = f"receive(open_umad(), bytes(64) + {bytes(mad)!r})"
    (call,) = record_script(tmp_path, script, "--redact-keys")
    for fields, expected in ((keys, b"\0"), (kept, b".")):
        for base, name, size in fields:
            found = bytes(call.find(Tag.MAD)[base + offset] for offset in place_of(name, size))
            assert found == expected * size, name
