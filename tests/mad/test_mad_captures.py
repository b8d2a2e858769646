"""The same sweep in each of the wrappings that users have.

SPDX-License-Identifier: GPL-2.0-or-later
"""

import struct
import subprocess

import pytest

from harness import fields, frames, json_report, sample
from labs.fabric import mads, topology
from labs.fabric.built import Asker
from labs.fabric.simulator import reported_rows
from records import REDACTED, Frame, read_pcap, write_pcap

FABRIC = topology.two_tiers(1, ["NDR", "HDR", "EDR"])
SWEEP = list(mads.timed(Asker(FABRIC).sweep()))
USER0_IS_INFINIBAND = 'uat:user_dlts:"User 0 (DLT=147)","infiniband","0","","0",""'


def rows(capture, *options):
    return reported_rows(json_report(capture, "ibmad,json", *options))


@pytest.mark.parametrize("with_grh", [False, True])
def test_erf_in_pcap_as_ibdump_writes_it_in_pcapng_and_by_itself(with_grh, tmp_path):
    capture = mads.write_wire(tmp_path / "a.pcap.gz", SWEEP, with_grh)
    subprocess.run(["editcap", "-F", "pcapng", capture, tmp_path / "a.pcapng"], check=True)
    (tmp_path / "a.erf").write_bytes(b"".join(frame.data for frame in read_pcap(capture)[1]))
    for name in ("a.pcap.gz", "a.pcapng", "a.erf"):
        assert rows(tmp_path / name) == FABRIC.rows()


def test_raw_infiniband_by_way_of_a_user_link_type(tmp_path):
    raw = write_pcap(tmp_path / "a.pcap", map(mads.packet, SWEEP), mads.RAW_INFINIBAND)
    with open(raw, "r+b") as file:
        file.seek(20)
        file.write(b"\x93")
    assert rows(raw, "-o", USER0_IS_INFINIBAND) == FABRIC.rows()


def test_a_snap_length_that_keeps_the_route_loses_nothing(tmp_path):
    whole = [mads.erf(mads.packet(mad), mad.time).data for mad in SWEEP]
    cut = [Frame(data[:192], n, len(data)) for n, data in enumerate(whole)]
    capture = write_pcap(tmp_path / "a.pcap", cut, mads.ERF)
    assert rows(capture) == FABRIC.rows()
    assert len(frames(capture, "ibmad.cut_short")) == len(SWEEP)


def test_a_cut_mad_decodes_as_far_as_it_goes(tmp_path):
    answer = Asker(FABRIC).port_info((), 1)[1]
    data = mads.erf(mads.packet(answer), 0).data
    cuts = [Frame(data[: 44 + n], n, len(data)) for n in range(257)]
    capture = write_pcap(tmp_path / "a.pcap", cuts, mads.ERF)
    needs = {"tid": 16, "portinfo.lid": 82, "link.speed": 128, "dr.path": 129}
    decoded = fields(capture, "ibmad.cut_short", *(f"ibmad.{name}" for name in needs))
    for length, row in enumerate(decoded):
        assert bool(row["ibmad.cut_short"]) == (length < 256)
        for name, end in needs.items():
            assert row[f"ibmad.{name}"] == (decoded[-1][f"ibmad.{name}"] if length >= end else "")


def roce(mad, network, tags):
    def address(lid, size):
        return (b"\xc0\x00\x02" if size == 4 else b"\x20\x01\x0d\xb8").ljust(
            size - 1, b"\0"
        ) + bytes([lid])

    udp = struct.pack(">4H", 0xC064, 4791, 288, 0) + mads.transport(mad)
    ether_type, body = {
        "v1": (0x8915, mads.grh(mad) + mads.transport(mad)),
        "ipv4": (
            0x0800,
            struct.pack(">2BH4x2B2x", 0x45, 0, 308, 0x64, 17)
            + address(mad.source, 4)
            + address(mad.destination, 4)
            + udp,
        ),
        "ipv6": (
            0x86DD,
            struct.pack(">IH2B", 6 << 28, 288, 17, 0x64)
            + address(mad.source, 16)
            + address(mad.destination, 16)
            + udp,
        ),
    }[network]
    return b"\x02\x64\0\0\0\1" * 2 + b"\x81\x00\x00\x64" * tags + ether_type.to_bytes(2) + body


@pytest.mark.parametrize("network", ["v1", "ipv4", "ipv6"])
def test_roce_with_and_without_vlan_tags(network, tmp_path):
    asker = Asker(FABRIC)
    (query, answer), other = (
        asker.counters(2, 1, 42),
        mads.request(mads.PERF, mads.COUNTERS, 0x1000, 3),
    )
    connect = mads.request(mads.CM, 0x14, 0x64, method=mads.SEND)
    packets = [
        roce(mad, network, tags) for tags in range(3) for mad in (query, other, answer, connect)
    ]
    capture = write_pcap(tmp_path / "a.pcap", packets, mads.ETHERNET)
    names = ("ibmad.attribute", "ibmad.portcounters.symbol_error_counter", "ibmad.response_to")
    assert [" ".join(row.values()).strip() for row in fields(capture, *names)] == [
        line
        for start in (1, 5, 9)
        for line in ("PortCounters", "PortCounters", f"PortCounters 42 {start}", "RTU")
    ]


def test_other_infiniband_traffic_is_left_alone(tmp_path):
    data = mads.packet(mads.request(mads.PERF, mads.COUNTERS, 1))
    datagram = data[:13] + b"\0\0\x48" + data[16:25] + b"\0\0\x49" + data[28:]
    reliable = data[:8] + b"\x04" + data[9:]
    capture = write_pcap(
        tmp_path / "a.pcap", [mads.erf(d, 0) for d in (datagram, reliable)], mads.ERF
    )
    assert frames(capture, "infiniband && !ibmad") == [1, 2]


def test_records_in_either_byte_order_and_redacted(tmp_path):
    records = [mads.as_record(mad) for mad in SWEEP]
    for record in records:
        record.order, record.flags = ">", REDACTED
        port, header, mad = record.sections[-3:]
        port.data = port.data[::-1]
        header.data = struct.pack(">5I", *struct.unpack_from("<5I", header.data)) + header.data[20:]
        mad.flags = 2
    capture = write_pcap(tmp_path / "a.pcap", records)
    assert rows(capture) == FABRIC.rows()
    assert len(frames(capture, "umad.retries == 3 && umad.port == 1 && umad.lid == 65535")) == len(
        SWEEP
    )
    assert frames(capture, "ibmad.m_key || ibmad.portinfo.m_key") == []


def test_two_passes_only_add_to_what_one_pass_shows():
    names = [f"ibmad.{name}" for name in ("node.guid", "node.name", "port", "link.speed", "time")]
    once, twice = (fields(sample("sim-opensm"), *names, options=o) for o in ((), ("-2",)))
    for early, late in zip(once, twice, strict=True):
        assert late == early | {
            "ibmad.node.name": early["ibmad.node.name"] or late["ibmad.node.name"]
        }
        assert bool(late["ibmad.node.name"]) == bool(late["ibmad.node.guid"])
