"""Every command, method, attribute, driver, flag and code in the uAPI headers has its name.

SPDX-License-Identifier: GPL-2.0-or-later
"""

import ctypes
import errno
import functools
import re
from pathlib import Path

import firmware
import pytest
import uapi
from shown import decode, read_calls

import call_script
from calls import BNXT_RE, EFA, EXTENDED, MLX5, RXE, Attr, Host
from harness import fields, run_tshark
from records import write_pcap

# The driver, then the prefix of its objects, methods and attributes.
NAMESPACES = {RXE: "UVERBS_", MLX5: "MLX5_IB_", EFA: "EFA_IB_", BNXT_RE: "BNXT_RE_"}
SOME_IDS = [*range(32), *range(0x1000, 0x1020)]


def names_of(tmp_path, records, field):
    return [row[field] for row in fields(write_pcap(tmp_path / "calls.pcap", records), field)]


@pytest.mark.parametrize("form", [Host.write, Host.invoke])
def test_every_command_has_its_name(tmp_path, form):
    legacy, extended = uapi.constants("IB_USER_VERBS_CMD_"), uapi.constants("IB_USER_VERBS_EX_CMD_")
    commands = [*legacy.items(), *((name, EXTENDED | value) for name, value in extended.items())]
    records = [form(Host(), number, bytes(8), error=22) for _, number in commands]
    assert len(commands) >= 53
    assert names_of(tmp_path, records, "uverbs.command_name") == [name for name, _ in commands]


def test_every_rdma_cm_command_has_its_name(tmp_path):
    commands = uapi.constants("RDMA_USER_CM_CMD_")
    records = [Host().cm(number, bytes(8), error=22) for number in commands.values()]
    assert len(commands) >= 23
    assert names_of(tmp_path, records, "uverbs.cm.command_name") == list(commands)


def test_every_driver_has_its_name(tmp_path):
    drivers = uapi.constants("RDMA_DRIVER_")
    del drivers["UNKNOWN"], drivers["I40IW"]  # irdma took over i40iw's number
    assert len(drivers) >= 19
    assert codes()["uverbs.driver"].items() >= {n: k.lower() for k, n in drivers.items()}.items()


@pytest.fixture(scope="module", params=NAMESPACES, ids=NAMESPACES.values())
def namespace(request, tmp_path_factory):
    """A prefix, then each method that the plugin knows for its driver, with its attributes."""
    host, folder = Host(driver=request.param), tmp_path_factory.mktemp("names")
    places = [(obj, method) for obj in SOME_IDS for method in SOME_IDS]
    bare = write_pcap(folder / "bare.pcap", [host.ioctl(*place, error=22) for place in places])
    rows = fields(bare, "uverbs.object_name", "uverbs.method_name")
    objects = {(row["uverbs.object_name"], obj) for row, (obj, _) in zip(rows, places, strict=True)}
    methods = {
        p: name for row, p in zip(rows, places, strict=True) if (name := row["uverbs.method_name"])
    }

    asked = [(place, attr) for place in methods for attr in SOME_IDS]
    records = [host.ioctl(*place, Attr(attr), error=22) for place, attr in asked]
    attributes = {place: set() for place in methods}
    for (place, attr), name in zip(
        asked, names_of(folder, records, "uverbs.attr.name"), strict=True
    ):
        attributes[place].add((name, attr))
    return NAMESPACES[request.param], objects, methods, attributes


def test_every_object_has_its_name(namespace):
    prefix, objects, _, _ = namespace
    assert set(uapi.constants(prefix + "OBJECT_").items()) - objects == set()


def test_every_method_has_its_name(namespace):
    prefix, _, methods, _ = namespace
    known = {(name, method) for (_, method), name in methods.items()}
    assert len(known) >= 30
    assert set(uapi.constants(prefix + "METHOD_").items()) - known == set()


def test_every_attribute_has_its_name_within_one_method(namespace):
    prefix, _, _, attributes = namespace
    missing = []
    for tag, enum in uapi.enums():
        # bnxt_re marks its attributes only in the enum's tag.
        full = prefix if prefix == "BNXT_RE_" and tag.endswith("_attrs") else prefix + "ATTR_"
        wanted = {(name.removeprefix(full), v) for name, v in enum.items() if name.startswith(full)}
        wanted = {
            (name, value) for name, value in wanted if not re.match("F_|CREATE_FLOW_FLAGS_", name)
        }
        if not any(wanted <= known for known in attributes.values()):
            missing.append(wanted)
    assert missing == []


def glossary(kind):
    lines = run_tshark("-G", kind).stdout.splitlines()
    return [line.split("\t") for line in lines if "\tuverbs." in line]


@functools.cache
def codes():
    names = {}
    for kind, field, *rest in glossary("values"):
        if kind == "V":
            names.setdefault(field, {})[int(rest[0], 0)] = rest[1]
    return names


@functools.cache
def bits():
    return {row[2]: int(row[6], 16) for row in glossary("fields") if row[0] == "F"}


FLAGS = {
    "device.device_cap_flags_ex": "IB_UVERBS_DEVICE_",
    "device.raw_packet_caps": "IB_UVERBS_RAW_PACKET_CAP_",
    "device.core_support": "IB_UVERBS_CORE_SUPPORT_",
    "port.port_cap_flags": "IB_UVERBS_PCF_",
    "port.flags": "IB_UVERBS_QPF_",
    "mr.access_flags": "IB_UVERBS_ACCESS_",
    "cq.flags": "IB_UVERBS_CQ_FLAGS_",
    "qp.create_flags": "IB_UVERBS_QP_CREATE_",
    "wq.flags": "IB_UVERBS_WQ_FLAGS_",
    "mlx5.cqe_comp_caps.supported_format": "MLX5_IB_CQE_RES_FORMAT_",
    "mlx5.context.comp_mask": "MLX5_IB_ALLOC_UCONTEXT_RESP_MASK_",
    "mlx5.context.flow_action_flags": "MLX5_USER_ALLOC_UCONTEXT_FLOW_ACTION_FLAGS_",
    "mlx5.flags": "MLX5_IB_QUERY_DEV_RESP_FLAGS_",
    "mlx5.tunnel_offloads_caps": "MLX5_IB_TUNNELED_OFFLOADS_",
    "mlx5.cq.flags": "MLX5_IB_CREATE_CQ_FLAGS_",
    "mlx5.qp.flags": "MLX5_QP_FLAG_",
    "mlx5.qp.granted.comp_mask": "MLX5_IB_CREATE_QP_RESP_MASK_",
    "mlx5.port.flags": "MLX5_IB_UAPI_QUERY_PORT_",
    "mlx4.rss_caps.rx_hash_fields_mask": "MLX4_IB_RX_HASH_",
    "efa.device_caps": "EFA_QUERY_DEVICE_CAPS_",
}
CODES = {
    "qp.qp_type": "IB_UVERBS_QPT_",
    "srq.srq_type": "IB_UVERBS_SRQT_",
    "mr.advice": "IB_UVERBS_ADVISE_MR_ADVICE_",
    "wr.opcode": "IB_UVERBS_WR_",
    "wc.opcode": "IB_UVERBS_WC_",
    "cm.ps": "RDMA_PS_",
    "cm.option": "RDMA_USER_CM_QUERY_",
    "cm.optname": "RDMA_OPTION_ID_",
    "mlx5.flow.ft_type": "MLX5_IB_UAPI_FLOW_TABLE_TYPE_",
    "mlx5.dm.type": "MLX5_IB_UAPI_DM_TYPE_",
}


def test_flags_have_the_headers_bits():
    for field, prefix in FLAGS.items():
        wanted = uapi.constants(prefix)
        wanted = {
            k.lower(): v for k, v in wanted.items() if k not in ("OPTIONAL_RANGE", "FUNC_TOEPLITZ")
        }
        assert wanted, prefix
        assert {name: bits().get(f"uverbs.{field}.{name}") for name in wanted} == wanted


def test_codes_have_the_headers_names():
    for field, prefix in CODES.items():
        wanted = {value: name for name, value in uapi.constants(prefix).items()}
        assert wanted, prefix
        assert {value: codes()[f"uverbs.{field}"].get(value) for value in wanted} == wanted


@pytest.mark.parametrize(
    ("header", "prefix", "field"),
    [
        ("infiniband/verbs.h", "IBV_EVENT_", "async.event_type"),
        ("rdma/rdma_cma.h", "RDMA_CM_EVENT_", "cm.event"),
    ],
)
def test_events_have_the_libraries_names(header, prefix, field):
    """The uAPI leaves these out. The libraries number them from 0, as the kernel does."""
    names = re.findall(rf"^\t{prefix}(\w+),?$", Path("/usr/include", header).read_text(), re.M)
    assert len(names) >= 16
    assert codes()[f"uverbs.{field}"].items() >= dict(enumerate(names)).items()


def fields_ending(suffix):
    """Every table of a kind, so that one which drifts from the rest is caught."""
    tables = {field: names for field, names in codes().items() if field.endswith(suffix)}
    assert tables, suffix
    return tables.values()


def test_rates_are_named_as_libibverbs_and_the_kernel_name_them():
    """libibverbs gives the signalling rate, which the name rounds down by up to an eighth."""
    to_mbps = ctypes.CDLL("libibverbs.so.1").ibv_rate_to_mbps
    header = firmware.kernel_header("rdma/ib_verbs.h")
    named = re.findall(r"IB_RATE_(\w+)_GBPS\s*= (\d+)", header)
    assert len(named) >= 21
    for names in fields_ending((".static_rate", ".rate")):
        assert names.items() >= {int(n): f"{g.replace('_', '.')} Gb/s" for g, n in named}.items()
        for code, name in names.items():
            if to_mbps(code) > 0:
                assert 1 <= to_mbps(code) / (1000 * float(name.split()[0])) <= 1.125, name
        assert names[25] == "1600 Gb/s"


def test_mtus_and_states_have_libibverbs_s_names():
    header = Path("/usr/include/infiniband/verbs.h").read_text()
    mtus = {int(code): size for size, code in re.findall(r"IBV_MTU_(\d+)\s*= (\d)", header)}
    assert len(mtus) == 5
    assert all(names == mtus for names in fields_ending(("_mtu", ".mtu")))

    ports = re.findall(r"\tIBV_PORT_(\w+)\s*= (\d),?\n", header)[:6]
    assert {code: name.upper() for code, name in codes()["uverbs.port.state"].items()} == {
        int(code): name.replace("_", "") for name, code in ports
    }
    states = dict(enumerate(re.findall(r"\tIBV_QPS_(\w+),", header)))
    assert all(names == states for names in fields_ending("qp_state"))
    statuses = re.findall(r"IBV_WC_(\w+)", header.partition("enum ibv_wc_status {")[2])[:22]
    assert codes()["uverbs.wc.status"].items() >= dict(enumerate(statuses)).items()


def test_physical_states_have_libibmad_s_names():
    """libibverbs has no function that names them."""
    dump = ctypes.CDLL("libibmad.so.5").mad_dump_physportstate
    text = ctypes.create_string_buffer(64)
    for code in range(1, 8):
        dump(text, len(text), ctypes.byref(ctypes.c_int(code)), 4)
        assert codes()["uverbs.port.phys_state"][code] == text.value.decode()


def test_errnos_have_the_c_library_s_names():
    names = codes()["uverbs.errno"]
    known = {number: name for number, name in names.items() if hasattr(errno, name)}
    assert known.keys() >= errno.errorcode.keys()
    assert all(getattr(errno, name) == number for number, name in known.items())


def test_timers_show_their_real_lengths(tmp_path):
    """The kernel's enum spells each RNR timer. An ACK timeout is 4.096 µs times a power of two."""
    waits = re.findall(
        r"IB_RNR_TIMER_(\d+)_(\d+) = +(\d+)", firmware.kernel_header("rdma/ib_verbs.h")
    )
    assert len(waits) == 32
    script = call_script.Script(tmp_path)
    for _, _, code in waits:
        mask = call_script.MIN_RNR_TIMER | call_script.TIMEOUT
        script.modify_qp(1, 0, mask, min_rnr_timer=int(code), timeout=int(code))
    for (whole, hundredths, code), call in zip(waits, read_calls(script.save()), strict=True):
        assert f"({int(whole)}.{hundredths} ms)" in call.label("qp.min_rnr_timer")
        timeout = f"{0.004096 * 2 ** int(code):.3f} ms" if int(code) else "infinite"
        assert f"({timeout})" in call.label("qp.timeout")


def test_efa_s_firmware_is_in_its_frame(tmp_path):
    """libefa prints the version's bytes from the lowest up."""
    host = Host(driver=EFA)
    (call,) = decode(tmp_path, host.write(1, bytes(8), host.place(176, (0, "Q", 0x04030201))))
    assert call["device.firmware"] == "1.2.3.4"
