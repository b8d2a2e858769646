"""A sweep that cannot start says why, and leaves the file as it was. The adapters are made up.

SPDX-License-Identifier: GPL-2.0-or-later
"""

import errno
import grp
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from harness import BUILD, RDMADUMP

PORT_FILES = {
    "lid_mask_count": "0", "sm_lid": "0x1", "sm_sl": "0", "lid": "0x2", "state": "4: ACTIVE",
    "phys_state": "5: LinkUp", "rate": "200 Gb/sec (4X HDR)", "pkeys/0": "0xffff",
    "gids/0": "fe80:0000:0000:0000:0002:c903:0000:0011",
}  # fmt: skip
DEVICE = "dev/infiniband/umad0"


def write(root: Path, files: dict[str, str]) -> None:
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text + "\n")


def add_adapter(
    root: Path, name: str, number: int = 0, link_layer: str = "InfiniBand", mask: int = 0xA751E848
) -> None:
    adapter, guid = root / "sys/class/infiniband" / name, "0002:c903:0000:0010"
    write(adapter, {"node_type": "1: CA", "node_guid": guid, "sys_image_guid": guid})
    write(adapter / "ports/1", PORT_FILES | {"link_layer": link_layer, "cap_mask": hex(mask)})
    umad = {"abi_version": "5", f"umad{number}/ibdev": name, f"umad{number}/port": "1"}
    write(root / "sys/class/infiniband_mad", umad)
    write(root, {f"dev/infiniband/umad{number}": ""})


def refusal(root: Path, *options: str, error: int = errno.EACCES, program: Path = RDMADUMP) -> str:
    environment = {
        "LD_PRELOAD": str(BUILD / "tests/sweep/fake_adapters.so"),
        "FAKE_ROOT": str(root),
        "FAKE_ERRNO": str(error),
    }
    (root / "out.pcap").write_text("yesterday")
    command = [program, "-w", root / "out.pcap", *options]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=120)
    assert done.returncode == 125, done.stderr
    assert (root / "out.pcap").read_text() == "yesterday"
    return done.stderr


def test_the_missing_permission_is_named(tmp_path):
    add_adapter(tmp_path, "mlx5_0")
    (tmp_path / DEVICE).chmod(0o600)
    (line,) = refusal(tmp_path, "--sweep").splitlines()
    assert f"permission to read and write /{DEVICE}" in line
    assert line.endswith("mode 600). Run it with sudo")

    (tmp_path / DEVICE).chmod(0o660)
    assert f"join the group {grp.getgrgid(os.getgid()).gr_name}" in refusal(tmp_path, "--sweep")


def test_other_reasons_for_a_port_that_will_not_open(tmp_path):
    add_adapter(tmp_path, "mlx5_0")
    assert "container, job or network namespace" in refusal(tmp_path, "--sweep", error=errno.EPERM)
    assert "Too many open files" in refusal(tmp_path, "--sweep", error=errno.EMFILE)
    (tmp_path / DEVICE).unlink()
    assert "a container must be given" in refusal(tmp_path, "--sweep", error=errno.ENOENT)
    shutil.rmtree(tmp_path / "sys/class/infiniband_mad")
    assert "modprobe ib_umad" in refusal(tmp_path, "--sweep")


def test_a_host_without_infiniband(tmp_path):
    assert "no InfiniBand port" in refusal(tmp_path, "--sweep")
    add_adapter(tmp_path, "mlx5_0", link_layer="Ethernet")
    assert "RoCE has no subnet" in refusal(tmp_path, "--sweep")


def test_the_adapter_and_port_can_be_chosen(tmp_path):
    add_adapter(tmp_path, "mlx5_0")
    add_adapter(tmp_path, "mlx5_1", 1)
    assert "umad1" in refusal(tmp_path, "--sweep", "--ca", "mlx5_1", "--port", "1")
    assert "mlx5_9 is no InfiniBand adapter" in refusal(tmp_path, "--sweep", "--ca", "mlx5_9")
    assert "mlx5_1 port 2 is no" in refusal(tmp_path, "--sweep", "--ca", "mlx5_1", "--port", "2")


def test_smps_go_through_the_device_that_takes_them(tmp_path):
    is_sm_disabled = 1 << 10
    add_adapter(tmp_path, "mlx5_0", mask=0xA751E848 | is_sm_disabled)
    add_adapter(tmp_path, "smi0", 1)
    assert "umad1" in refusal(tmp_path, "--sweep", "--ca", "mlx5_0")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--sweep --readings 0", "--readings needs a number from 1 to 10000, not '0'"),
        ("--sweep --interval soon", "--interval needs seconds"),
        ("--sweep --interval nan", "--interval needs seconds"),
        ("--sweep --port 255", "--port needs a number from 1 to 254"),
        ("--sweep --in-flight 65", "--in-flight needs a number from 1 to 64"),
        ("--sweep --m-key 0x12secret", "the M_Key must be a 64-bit number"),
        ("--sweep -- true", "--sweep takes no command"),
        ("--lanes -- true", "need --sweep"),
    ],
)
def test_a_wrong_option(options, message, tmp_path):
    said = refusal(tmp_path, *options.split())
    assert message in said
    assert "secret" not in said


def test_only_the_sweep_needs_the_libraries_of_rdma_core(tmp_path):
    needed = subprocess.run(["ldd", RDMADUMP], capture_output=True, text=True, check=True).stdout
    assert "libpcap" in needed
    assert not any(name in needed for name in ("libibnetdisc", "libibmad", "libibumad"))
    alone = Path(shutil.copy(RDMADUMP, tmp_path))
    assert "libibnetdisc" in refusal(tmp_path, "--sweep", program=alone)
