"""The five capabilities by every route, and query_device at every length.

SPDX-License-Identifier: GPL-2.0-or-later
"""

import built_samples as built
import pytest
import uapi
from shown import decode, read_calls

from calls import EXTENDED, QUERY_DEVICE, Host
from harness import fields, frames, sample
from records import read_records, write_pcap

SRQ_RECV = "uverbs.device.rc_odp_caps.srq_recv == 1"
COMPRESSION = "uverbs.mlx5.cqe_comp_caps.max_num > 0"
DC_ODP = "uverbs.mlx5.dc_odp_caps"
VECTOR_CALC = "uverbs.mlx5.vector_calc == 1"
PROPOSED_VECTOR_CALC = "uverbs.device.device_cap_flags2.vector_calc == 1"
NDR = 'uverbs.link.speed == "NDR"'


def test_filters_pick_the_stand_ins_capable_adapter():
    capture = sample("standin-mlx5")

    def calls(verb, device="mlx5_0", text=""):
        found = frames(capture, f'uverbs.verb == "{verb}" && uverbs.device_name ~ "{device}"{text}')
        assert found
        return found

    devx = "mlx5_devx_general_cmd"
    assert frames(capture, SRQ_RECV) == frames(capture, COMPRESSION) == calls("query_device")
    assert frames(capture, NDR) == calls("query_port")
    assert frames(capture, VECTOR_CALC) == calls(devx, text=" && uverbs.mlx5.devx.op_mod == 1")
    assert frames(capture, DC_ODP) == calls(devx, "mlx5_", " && uverbs.mlx5.devx.op_mod == 5")
    assert frames(capture, "uverbs.device.device_cap_flags2 || uverbs.layout_inferred") == []


def test_filters_pick_nothing_on_soft_roce():
    anything = " || ".join([SRQ_RECV, COMPRESSION, DC_ODP, VECTOR_CALC, PROPOSED_VECTOR_CALC, NDR])
    assert frames(sample("rxe-devinfo"), anything) == []


@pytest.mark.parametrize("name", ["proposed_layouts", "kernel_versions"])
def test_built_samples_are_current_and_read_alike_in_both_byte_orders(tmp_path, name):
    make, capture = getattr(built, name), sample("built-" + name.replace("_", "-"))
    assert [r.pack() for r in read_records(capture)] == [r.pack() for r in built.in_order(make())]
    little, big = read_calls(capture), decode(tmp_path, *make(">"))
    assert [call.values() for call in little] == [call.values() for call in big]
    assert all(call.values() for call in big)


def test_proposed_layouts_and_their_lookalikes():
    capture = sample("built-proposed-layouts")
    calls = read_calls(capture)

    def values(name):
        return {frame: call[name] for frame, call in enumerate(calls, 1) if name in call}

    assert frames(capture, PROPOSED_VECTOR_CALC) == [1]
    assert frames(capture, DC_ODP) == [6, 10]
    assert values("device.device_cap_flags2.vector_calc") == {1: "1", 2: "0"}
    assert list(values("sign_extension")) == [3]
    assert values("device.device_cap_flags_ex.resize_max_wr") == {4: "1", 5: "1"}
    assert values("device.device_cap_flags_ex.sg_gaps_reg") == {4: "0", 5: "1"}
    assert list(values("layout_inferred")) == [1, 2, 3, 6]
    assert values("mlx5.context.comp_mask.ece") == {7: "1"}
    assert values("mlx5.dc_odp_caps") == {6: "0x00000035", 10: "0x00000000"}
    assert values("mlx5.max.dc_odp_caps") == {8: "0x0000003f"}
    assert (calls[8].number("mlx5.devx.status"), calls[8].number("mlx5.devx.syndrome")) == (3, 0x42)
    assert values("mlx5.memory_scheme.dc_odp_caps") == {10: "0x00000035"}
    assert values("mlx5.max.vector_calc") == {11: "1"}
    assert values("mlx5.vector_calc") == {}


def test_no_mainline_answer_passes_for_a_proposal(tmp_path):
    host = Host()
    odp = built.BASE_FLAGS | built.ON_DEMAND_PAGING
    records = [built.query_device(host, built.device(host, n, 1)) for n in (233, 248, 304)]
    records += [built.query_device(host, built.device(host, 232, odp | 0xFFFFFFFF << 32, odp))]
    records += [built.context(host, 75, 0b100), built.context(host, 80, 0b011)]
    records += [built.context(host, 80, 0b111111)]  # a later kernel with a longer response
    capture = write_pcap(tmp_path / "mainline.pcap", records)
    assert (
        frames(capture, f"uverbs.device.device_cap_flags2 || {DC_ODP} || uverbs.layout_inferred")
        == []
    )


@pytest.mark.parametrize("transport", ["rc", "uc", "ud", "xrc"])
def test_each_odp_bit(tmp_path, transport):
    names = ["send", "recv", "write", "read", "atomic", "srq_recv", "flush", "atomic_write"]
    member = f"{transport}_odp_caps"
    path = member if transport == "xrc" else f"odp_caps.per_transport_caps.{member}"
    answers = [
        uapi.pack("ib_uverbs_ex_query_device_resp", {"response_length": 304, path: 1 << bit})
        for bit in range(9)
    ]
    calls = decode(
        tmp_path, *(Host().invoke(EXTENDED | QUERY_DEVICE, bytes(8), a) for a in answers)
    )
    found = [[name for name in names if call[f"device.{member}.{name}"] == "1"] for call in calls]
    assert found == [[name] for name in names] + [[]]
    assert calls[8].number(f"device.{member}.unknown") == 0x100


@pytest.mark.parametrize("form", [Host.write, Host.invoke])
def test_nothing_shows_beyond_response_length(tmp_path, form):
    """At each length, exactly the fields of a full answer that end within it."""
    host = Host()
    lengths = [(core, 112) for core in range(184, 305, 2)] + [
        (304, part) for part in range(8, 113, 2)
    ]
    records = [
        form(
            host,
            EXTENDED | QUERY_DEVICE,
            bytes(8),
            built.device(host, core, built.BASE_FLAGS),
            b"",
            built.mlx5_device(host, part),
        )
        for core, part in lengths
    ]
    calls = decode(tmp_path, *records)

    def places(call):
        return {(f.name, f.position + f.size) for f in call.fields if f.in_values and f.value}

    full = places(calls[-1])
    ends = dict(full)
    core_at = ends["uverbs.device.response_length"] - 184
    part_at = ends["uverbs.mlx5.response_length"] - 8
    for (core, part), call in zip(lengths, calls, strict=True):
        assert places(call) == {
            (name, end)
            for name, end in full
            if end <= (part_at + part if ".mlx5." in name else core_at + core)
        }
        assert "malformed" not in call


def test_a_driver_part_that_the_kernel_left_alone_shows_nothing(tmp_path):
    host = Host()
    (call,) = decode(tmp_path, built.query_device(host, built.device(host, 304, 0), bytes(112)))
    assert "device.max_qp" in call
    assert [field.name for field in call.fields if ".mlx5." in field.name] == []


def test_no_compression_reads_unsupported():
    where = 'uverbs.verb == "query_device" && uverbs.device_name == "mlx5_1"'
    call = read_calls(sample("standin-mlx5"), where)[0]
    assert call.label("mlx5.cqe_comp_caps.max_num").endswith("0 (unsupported)")
    assert call["mlx5.cqe_comp_caps.supported_format.csum"] == "1"


def test_link_speeds(tmp_path):
    cases = [
        ((1, 0, 1), "SDR 1 2.5 0"),
        ((2, 0, 2), "DDR 4 20 0"),
        ((4, 0, 4), "QDR 8 80 0"),
        ((8, 0, 8), "FDR10 12 120 0"),
        ((16, None, 2), "FDR 4 56 0"),
        ((32, 32, 2), "EDR 4 100 0"),
        ((64, 0, 16), "HDR 2 100 0"),
        ((128, 0, 2), "NDR 4 400 0"),
        ((128, None, 2), "NDR 4 400 1"),
        ((128, 256, 2), "XDR 4 800 0"),
        ((128, 512, 2), "unknown (512) 4  0"),
        ((128, 128, 3), "NDR   0"),
        ((128, 128, 2, 1), "   "),
    ]
    capture = write_pcap(tmp_path / "ports.pcap", [built.port(Host(), *port) for port, _ in cases])
    rows = fields(
        capture, *(f"uverbs.link.{name}" for name in ("speed", "width", "rate", "assumed"))
    )
    assert [" ".join(row.values()) for row in rows] == [link for _, link in cases]
