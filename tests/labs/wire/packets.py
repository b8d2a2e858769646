"""Builds packets by hand, for what soft-RoCE never sends and for every way of carrying them.

SPDX-License-Identifier: GPL-2.0-or-later
"""

import struct
import zlib
from collections.abc import Iterable
from dataclasses import dataclass, replace
from ipaddress import ip_address
from pathlib import Path

from labs.fabric import mads
from records import Frame, write_pcap

FIRST, MIDDLE, LAST, SEND = 0x00, 0x01, 0x02, 0x04
WRITE, READ, ACK = 0x0A, 0x0C, 0x11
READ_FIRST, READ_MIDDLE, READ_LAST, READ_ONLY = 0x0D, 0x0E, 0x0F, 0x10
FLUSH, ATOMIC_WRITE, DATAGRAM, CNP = 0x1C, 0x1D, 0x64, 0x81
UC, XRC = 0x20, 0xA0
GOOD, RNR, SEQUENCE_ERROR, INVALID_REQUEST, ACCESS_ERROR = 0x1F, 0x20, 0x60, 0x61, 0x62
REQ, MRA, REJ, REP, RTU, DREQ, DREP, SIDR_REQ, SIDR_REP = range(0x10, 0x19)
CE, FECN, BECN = 3, 0x80, 0x40
PSNS = 1 << 24
START = 1_766_000_000 * 10**9
MICROSECOND, MILLISECOND, SECOND = 10**3, 10**6, 10**9
CARRIERS = ("ipv4", "ipv6", "v1", "ib", "ib-grh")


def address(host: int, carrier: str = "ipv4") -> str:
    """As the plugin shows it."""
    if carrier.startswith("ib"):
        return f"LID {host}"
    return str(ip_address("198.18.0.0" if carrier == "ipv4" else "2001:db8::") + host)


def mac(host: int) -> bytes:
    return b"\x02" + host.to_bytes(5)


@dataclass(frozen=True)
class Packet:
    source: int  # hosts are numbers
    destination: int
    opcode: int
    qpn: int
    psn: int
    body: bytes = b""  # all between the BTH and the ICRC
    time: int | None = None
    ip_id: int = 0
    traffic_class: int = 0
    port: int = 0xC000
    notification: int = 0  # FECN and BECN
    damaged: bool = False

    def transport(self, invariant: bool) -> bytes:
        pad = -len(self.body) % 4
        word = (0xFF if invariant else self.notification) << 24 | self.qpn
        bth = struct.pack(">BBHII", self.opcode, pad << 4, 0xFFFF, word, self.psn % PSNS)
        return bth + self.body + bytes(pad)

    def network(self, carrier: str, invariant: bool) -> bytes:
        """From the LRH, GRH or IP header up to the BTH. The invariant form is the ICRC's."""
        ones = -1 if invariant else 0
        length = len(self.transport(False)) + 4
        udp = struct.pack(">4H", self.port, 4791, length + 8, ones & 0xFFFF)
        traffic_class, hops = (self.traffic_class | ones) & 0xFF, (64 | ones) & 0xFF
        ends = b"".join(
            ip_address(address(host, "ipv4" if carrier == "ipv4" else "ipv6")).packed
            for host in (self.source, self.destination)
        )
        if carrier == "ipv4":
            fixed = (0x45, traffic_class, length + 28, self.ip_id, 0x4000, hops, 17, ones & 0xFFFF)
            return struct.pack(">BBHHHBBH", *fixed) + ends + udp

        first = 6 << 28 | traffic_class << 20 | ones & 0xFFFFF
        if carrier == "ipv6":
            return struct.pack(">IHBB", first, length + 8, 17, hops) + ends + udp
        grh = b"" if carrier == "ib" else struct.pack(">IHBB", first, length, 0x1B, hops) + ends
        if carrier == "v1" or invariant and grh:
            return grh
        words = (8 + len(grh) + length) // 4
        next_header = 3 if grh else 2
        lrh = struct.pack(">BB3H", ones & 0xF0, next_header, self.destination, words, self.source)
        return lrh + grh

    def pack(self, carrier: str = "ipv4") -> bytes:
        """An Ethernet frame, or an InfiniBand packet."""
        covered = self.network(carrier, True) + self.transport(True)
        icrc = zlib.crc32(covered if carrier == "ib" else b"\xff" * 8 + covered) ^ self.damaged
        data = self.network(carrier, False) + self.transport(False) + struct.pack("<I", icrc)
        if carrier.startswith("ib"):
            return data + bytes(2)
        ether_type = {"ipv4": 0x0800, "ipv6": 0x86DD, "v1": 0x8915}[carrier]
        return mac(self.destination) + mac(self.source) + ether_type.to_bytes(2) + data


def reth(length: int, key: int = 0x1234, virtual_address: int = 0x7000) -> bytes:
    return struct.pack(">QII", virtual_address, key, length)


def aeth(syndrome: int = GOOD) -> bytes:
    return bytes([syndrome, 0, 0, 1])


def pause(sender: int, quanta: dict[int, int]) -> bytes:
    """A PFC frame, with a time for each of some priorities."""
    times = [quanta.get(priority, 0) for priority in range(8)]
    body = struct.pack(">11H", 0x8808, 0x0101, sum(1 << priority for priority in quanta), *times)
    return (bytes.fromhex("0180c2000001") + mac(sender) + body).ljust(60, b"\0")


@dataclass(frozen=True)
class Connection:
    """Requests go from the first host to the second."""

    requester: int = 1
    responder: int = 2
    requester_qpn: int = 0x11
    responder_qpn: int = 0x22

    def request(self, psn: int, opcode: int = SEND, body: bytes = bytes(64), **rest: int) -> Packet:
        return Packet(self.requester, self.responder, opcode, self.responder_qpn, psn, body, **rest)

    def response(self, psn: int, opcode: int, body: bytes, **rest: int) -> Packet:
        return Packet(self.responder, self.requester, opcode, self.requester_qpn, psn, body, **rest)

    def ack(self, psn: int, syndrome: int = GOOD, **rest: int) -> Packet:
        return self.response(psn, ACK, aeth(syndrome), **rest)

    def exchanges(self, psns: Iterable[int], **rest: int) -> list[Packet]:
        return [packet for psn in psns for packet in (self.request(psn, **rest), self.ack(psn))]

    def cm(self, message: int, from_client: bool = True, **rest: int) -> Packet:
        """A CM MAD, for rdma_cm's port `service`, with the REJ's or SIDR_REP's `reason`."""
        service, reason = rest.pop("service", 7471), rest.pop("reason", 0)
        nvme_status = rest.pop("nvme_status", 0)
        ids = [0xA0000000 | self.requester_qpn, 0xB0000000 | self.responder_qpn]
        body = bytearray(232)
        struct.pack_into(">II", body, 0, *(ids if from_client else reversed(ids)))
        ips = [ip_address(address(host)).packed for host in (self.requester, self.responder)]
        header = struct.pack(">BBH12x4s12x4s", 0, 0x40, 40000, *ips)
        if message == REQ:
            struct.pack_into(">IQ16xI", body, 4, 0, 0x1060000 | service, self.requester_qpn << 8)
            body[50] = 3 << 4  # an MTU of 1,024
            body[56:88] = b"".join(bytes(10) + b"\xff\xff" + ip for ip in ips)
            body[140:176] = header
        elif message == REP:
            struct.pack_into(">I", body, 12, self.responder_qpn << 8)
        elif message == REJ:
            struct.pack_into(">H", body, 10, reason)
            struct.pack_into("<HH", body, 84, 0, nvme_status)
        elif message == SIDR_REQ:
            struct.pack_into(">IQ36s", body, 4, 0xFFFF0000, 0x1110000 | service, header)
        elif message == SIDR_REP:
            struct.pack_into(">IB3x", body, 0, ids[0], reason)
        mad = struct.pack(">4B4xQH6x", 1, 7, 2, 3, ids[0], message) + body
        hosts = (self.requester, self.responder)[:: 1 if from_client else -1]
        return Packet(*hosts, DATAGRAM, 1, 0, struct.pack(">II", 0x80010000, 1) + mad, **rest)

    def handshake(self) -> list[Packet]:
        return [self.cm(REQ), self.cm(REP, False), self.cm(RTU)]


def timed(packets: Iterable[Packet], step: int = 10 * MICROSECOND) -> list[Packet]:
    """Gives each packet that has no time one step more than the packet before."""
    result, time = [], 0
    for packet in packets:
        time = time + step if packet.time is None else packet.time
        result.append(replace(packet, time=time))
    return result


def frames_of(packets: Iterable[Packet], carrier: str = "ipv4", offset: int = 0) -> list[Frame]:
    wrap = mads.erf if carrier.startswith("ib") else Frame
    return [wrap(packet.pack(carrier), START + offset + packet.time) for packet in timed(packets)]


def write(path: Path, packets: Iterable[Packet], carrier: str = "ipv4", offset: int = 0) -> Path:
    link_type = mads.ERF if carrier.startswith("ib") else mads.ETHERNET
    return write_pcap(path, frames_of(packets, carrier, offset), link_type)


def congested_frames() -> list[Frame]:
    """Two senders to one receiver: CE, CNPs and PFC, over XRC and the two newest operations."""
    packets = []
    for psn in range(12):
        for way, service in ((Connection(1, 3), XRC), (Connection(2, 3, 0x12, 0x23), 0)):
            opcode, body = WRITE, reth(256) + bytes(256)
            if psn == 10:
                opcode, body = ATOMIC_WRITE, reth(8) + bytes(8)
            elif psn == 11:
                opcode, body = FLUSH, b"\0\0\0\2" + reth(256)
            body = b"\0\0\0\x33" + body if service else body
            marked = psn % 4 == 1
            traffic_class = 26 << 2 | (CE if marked else 2)
            packets.append(way.request(psn, service | opcode, body, traffic_class=traffic_class))
            if marked:
                packets.append(way.response(0, CNP, bytes(16), notification=BECN))
            if psn >= 9:
                packets.append(way.response(psn, service | (ACK, READ_ONLY)[psn > 9], aeth()))
    pauses = [Frame(pause(3, {3: 2000}), START + n * 30 * MICROSECOND) for n in range(1, 12)]
    return sorted(frames_of(packets) + pauses, key=lambda frame: frame.time)
