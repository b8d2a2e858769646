"""query_device and query_port against what ibv_devinfo -v and mlx5dv_query_device printed.

SPDX-License-Identifier: GPL-2.0-or-later
"""

import re
import subprocess
from ipaddress import ip_address

import firmware
import pytest
from built_samples import capabilities
from shown import read_calls

from calls import Host
from harness import ANSWERS, RDMADUMP, ROOT, frames, sample
from records import write_pcap

# ibv_devinfo's labels, where they are not a field of uverbs.device or uverbs.port.
FIELDS = {
    "fw_ver": "device.firmware",
    "completion timestamp_mask": "device.timestamp_mask",
    "max_tso": "mlx5.tso_caps.max_tso",
    "max_rwq_indirection_tables": "device.rss_caps.max_rwq_indirection_tables",
    "max_rwq_indirection_table_size": "device.rss_caps.max_rwq_indirection_table_size",
    "rx_hash_function": "mlx5.rss_caps.rx_hash_function",
    "rx_hash_fields_mask": "mlx5.rss_caps.rx_hash_fields_mask",
    "qp_rate_limit_min": "mlx5.packet_pacing_caps.qp_rate_limit_min",
    "qp_rate_limit_max": "mlx5.packet_pacing_caps.qp_rate_limit_max",
    "max_rndv_hdr_size": "device.tm_caps.max_rndv_hdr_size",
    "max_num_tags": "device.tm_caps.max_num_tags",
    "max_ops": "device.tm_caps.max_ops",
    "max_cq_count": "device.cq_moderation_caps.max_cq_moderation_count",
    "max_cq_period": "device.cq_moderation_caps.max_cq_moderation_period",
    "maximum available device memory": "device.max_dm_size",
    "port": "port.port_num",
    "port_lid": "port.lid",
    "port_lmc": "port.lmc",
}
# The lists of names that ibv_devinfo prints under a heading, and how it spells a flag.
LISTS = {
    "device_cap_flags": "{}",
    "general_odp_caps": "ODP_{}",
    "rc_odp_caps": "SUPPORT_{}",
    "uc_odp_caps": "SUPPORT_{}",
    "ud_odp_caps": "SUPPORT_{}",
    "xrc_odp_caps": "SUPPORT_{}",
}
FROM_SYSFS = ("hca_id", "transport", "board_id", "Unknown flags")


def devices(text):
    """The name and the lines of each device in ibv_devinfo's output."""
    parts = re.split(r"^hca_id:\t(\w+)\n", text, flags=re.M)
    return zip(parts[1::2], parts[2::2], strict=True)


def printed_values(text):
    previous = ""
    for label, value in re.findall(r"^\t+([a-z][\w ]*):\t+(.+)$", text, re.M):
        if label == "max_sge" and previous == "max_ops":
            yield "device.tm_caps.max_sge", value
        elif label not in FROM_SYSFS:
            yield FIELDS.get(label, label), value
        previous = label


def as_number(value):
    """Of "4096 (5)", "0200:0000:00a1:b2c1", "0xA0" or "156250kHZ"."""
    if code := re.search(r"\((\d+)\)$", value):
        return int(code[1])
    if ":" in value:
        return int(value.replace(":", ""), 16)
    return int(re.match(r"0x[0-9a-fA-F]+|\d+", value)[0], 0)


def decoded(capture, device, program):
    """Each field that the calls of one program gave for one device."""
    where = (
        f'uverbs.device_name == "{device}" && uverbs.program == "{program}" && uverbs.errno == 0'
    )
    shown = [field for call in read_calls(capture, where) for field in call.fields]
    return {field.name.removeprefix("uverbs."): field for field in shown if field.in_values}, shown


def check_value(fields, name, value):
    field = fields.get(name) or fields.get(f"device.{name}") or fields.get(f"port.{name}")
    if field is None:
        # The library reports 0 for what the kernel did not send.
        assert name.startswith("mlx5.") or name == "port_cap_flags2", name
        assert as_number(value) == 0, name
    elif name in ("device.firmware", "link_layer"):
        assert value in (field.value, field.label.split()[-2]), name
    else:
        assert int(field.value, 0) == as_number(value), name


def check_devinfo(capture, text):
    checked = 0
    for device, lines in devices(text):
        fields, shown = decoded(capture, device, "ibv_devinfo")
        for name, value in printed_values(lines):
            check_value(fields, name, value)
            checked += 1
        for name, spelling in LISTS.items():
            printed = re.search(rf"^\t{name}:.*\n((\t{{5}}.*\n)*)", lines, re.M)[1].split("\n")
            flags = [f for key, f in fields.items() if key.startswith(f"device.{name}.")]
            ours = {spelling.format(f.name.split(".")[-1].upper()) for f in flags if f.value == "1"}
            theirs = {line.strip().replace("_SRQ", "_SRQ_RECV") for line in printed}
            assert ours == theirs - {"", "NO SUPPORT"}, name
        lanes, lane_rate = re.search(r"active_width:\s+(\d+)X.*\n.*?([\d.]+) Gbps", lines).groups()
        assert fields["link.width"].value == lanes
        assert float(fields["link.rate"].value) == int(lanes) * float(lane_rate)
        gids = {ip_address(f.value) for f in shown if f.name == "uverbs.gid.entry.gid"}
        if gids:
            assert gids == {ip_address(gid) for gid in re.findall(r"GID\[.*\]:\s+([\w:.]+)", lines)}
    return checked


def check_mlx5dv(capture, text):
    lines = re.findall(r"^(mlx5_\d) (\S+) (\d+)$", text, re.M)
    fields = {
        device: decoded(capture, device, "mlx5-probe")[0] for device in {d for d, _, _ in lines}
    }
    for device, member, value in lines:
        check_value(fields[device], f"mlx5.{member}", value)
    return len(lines)


def test_soft_roce():
    assert check_devinfo(sample("rxe-devinfo"), (ANSWERS / "rxe-devinfo.txt").read_text()) >= 65


@pytest.mark.parametrize("name", ["standin-mlx5", "standin-mlx5-write"])
def test_stand_in_sample(name):
    text = (ANSWERS / f"{name}.txt").read_text()
    assert check_devinfo(sample(name), text) >= 150
    assert check_mlx5dv(sample(name), text) == 26


def test_stand_in_with_the_installed_libraries(tmp_path):
    capture = tmp_path / "run.pcap"
    command = [
        RDMADUMP,
        "-q",
        "-w",
        capture,
        "--",
        "sh",
        "-ec",
        "ibv_devinfo -v; mlx5-probe queues",
    ]
    text = subprocess.check_output([ROOT / "tests/labs/mlx5/run", *command], text=True, timeout=120)
    assert check_devinfo(capture, text) >= 150
    assert check_mlx5dv(capture, text) == 26
    assert (
        frames(capture, "uverbs.unknown_call || uverbs.unknown_attribute || uverbs.malformed") == []
    )


def test_firmware_capabilities_against_the_kernels_header(tmp_path):
    """No library call reports vector_calc."""
    offsets = {name: bit for name, (bit, _) in firmware.members("cmd_hca_cap").items()}
    names = ["vector_calc", "dct", "pg", "cqe_compression", "cqe_compression_128"]
    records = [
        capabilities(Host(), 1, {16 + offsets[n] // 8: 0x80 >> offsets[n] % 8}) for n in names
    ]
    capture = write_pcap(tmp_path / "caps.pcap", records)
    assert [frames(capture, f"uverbs.mlx5.{name} == 1") for name in names] == [
        [1],
        [2],
        [3],
        [4],
        [5],
    ]
