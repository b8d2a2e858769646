"""What a sweep asks of a simulated fabric, read from its capture without the plugin.

SPDX-License-Identifier: GPL-2.0-or-later
"""

import contextlib
import os
import pty
import subprocess
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import pytest

from harness import RDMADUMP
from labs.fabric import mads, topology
from labs.fabric.mads import DIRECTED, PERF, Mad
from labs.fabric.simulator import Simulator
from labs.fabric.sweeps import Edit, edited_sweep, run_sweep, sweep, sweep_environment
from records import Kind, Tag, read_records

pytestmark = pytest.mark.xdist_group("sweep_requests")

CLASS_INFO, SL_TO_VL, LINEAR_TABLE, PORT_INFO_EXTENDED = 0x01, 0x17, 0x19, 0x33
RCV_DETAILS, DISCARD_DETAILS, FEC_COUNTERS = 0x15, 0x16, 0x1F
MELLANOX, GENERAL_INFO = 0x0A, 0x17
UMAD_STATUS = -60
MADE_BY_MELLANOX = [
    Edit(DIRECTED, mads.NODE_INFO, 64 + 38, 0x02),
    Edit(DIRECTED, mads.NODE_INFO, 64 + 39, 0xC9),
    Edit(DIRECTED, mads.PORT_INFO, 64 + 21, 0x10),  # has a vendor class
]
HOSTS, SWITCHES, LINKS = 36, 5, 36 + 3 * 2


@pytest.fixture(scope="module")
def routed(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Simulator]:
    fabric = topology.two_tiers(1, ["HDR"] * HOSTS)
    with Simulator(fabric, tmp_path_factory.mktemp("routed")) as simulator:
        simulator.bring_up()
        yield simulator


def requests(capture: Path) -> list[Mad]:
    sent = (r for r in read_records(capture) if r.kind == Kind.UMAD_SEND)
    return list(mads.from_records(sent))


def asked(capture: Path) -> Counter:
    return Counter((mad.mgmt_class, mad.attribute) for mad in requests(capture))


def test_it_reads_everything_once_and_sends_only_gets(routed):
    capture = sweep(routed)
    assert {mad.data[3] for mad in requests(capture)} == {mads.GET}
    counts = asked(capture)
    ports = sum(node.port_count for node in routed.fabric.nodes.values())
    assert counts[DIRECTED, mads.NODE_DESCRIPTION] == HOSTS + SWITCHES
    assert counts[PERF, CLASS_INFO] == HOSTS + SWITCHES
    assert counts[PERF, mads.COUNTERS] == ports
    assert counts[PERF, mads.EXTENDED_COUNTERS] == 2 * LINKS
    assert counts[DIRECTED, mads.P_KEYS] == 2 * HOSTS  # ibsim's tables have two blocks
    assert counts[DIRECTED, LINEAR_TABLE] == 2 * SWITCHES  # the one block, and again as a sample
    assert counts[DIRECTED, mads.SM_INFO] == 1  # where opensm was, though it has gone
    unasked = [(DIRECTED, SL_TO_VL), (MELLANOX, GENERAL_INFO)]
    unasked += [(PERF, attribute) for attribute in (FEC_COUNTERS, RCV_DETAILS, DISCARD_DETAILS)]
    assert not any(counts[key] for key in unasked)


@pytest.mark.parametrize(("options", "most"), [([], 4), (["--in-flight", "1"], 1)])
def test_few_mads_are_in_flight(routed, options, most):
    waiting, peak = 0, 0
    for record in read_records(sweep(routed, *options)):
        if record.find(Tag.MAD):
            waiting += 1 if record.kind == Kind.UMAD_SEND else -1
            peak = max(peak, waiting)
    assert (peak, waiting) == (most, 0)


def test_what_hardware_advertises_is_asked_for(routed):
    edits = [
        *MADE_BY_MELLANOX,
        Edit(DIRECTED, mads.PORT_INFO, 64 + 61, 0x32),  # has PortInfoExtended
        Edit(PERF, CLASS_INFO, 64 + 2, 0x53),  # has RS-FEC counters
    ]
    counts = asked(edited_sweep(routed, edits)[0])
    assert counts[PERF, FEC_COUNTERS] == 2 * LINKS
    # ibsim answers neither of these, so the sweep stops asking before the end.
    assert counts[DIRECTED, PORT_INFO_EXTENDED] >= HOSTS + SWITCHES
    assert counts[MELLANOX, GENERAL_INFO] >= 32


def test_what_a_node_does_not_advertise_is_not_asked_for(routed):
    counts = asked(edited_sweep(routed, [Edit(PERF, CLASS_INFO, 64 + 2, 0x11)])[0])
    assert counts[PERF, mads.COUNTERS]
    assert not counts[PERF, mads.EXTENDED_COUNTERS]


def test_details_are_read_where_there_are_errors_and_nothing_is_cleared(routed):
    leaf = routed.fabric.nodes["leaf02"].lid
    routed.console(f'PerformanceSet "N{leaf}"[3] PortCounters.PortXmitDiscards=77')
    try:
        details = [m for m in requests(sweep(routed)) if m.mgmt_class == PERF]
        details = [m for m in details if m.attribute in (RCV_DETAILS, DISCARD_DETAILS)]
        assert [(m.attribute, m.destination, m.payload[1]) for m in details] == [
            (DISCARD_DETAILS, leaf, 3)
        ]
        assert "PortXmitDiscards:................77" in routed.run(f"perfquery {leaf} 3")
    finally:
        routed.console(f'PerformanceSet "N{leaf}"[3] PortCounters.PortXmitDiscards=0')


def test_a_redirect_is_followed(routed):
    edits = [Edit(PERF, CLASS_INFO, 5, 0x02, first=3, last=3)]
    assert asked(edited_sweep(routed, edits)[0])[PERF, CLASS_INFO] == HOSTS + SWITCHES + 1


def test_a_class_that_nobody_answers_is_given_up(routed):
    edits = [Edit(PERF, CLASS_INFO, UMAD_STATUS, mads.TIMED_OUT, first=1)]
    capture, said = edited_sweep(routed, edits)
    assert "no other node answers MADs of class 0x04" in said
    assert asked(capture)[PERF, CLASS_INFO] < HOSTS + SWITCHES


def test_a_request_that_never_comes_back_does_not_stop_the_sweep(routed):
    another_tid = Edit(PERF, CLASS_INFO, 12, 0xEE, first=3, last=3)
    counts = asked(edited_sweep(routed, [another_tid])[0])
    assert counts[PERF, CLASS_INFO] == HOSTS + SWITCHES
    assert counts[PERF, mads.COUNTERS]


def test_a_node_that_no_route_reaches_is_not_asked_by_lid(routed):
    lids = {node.lid for node in routed.fabric.nodes.values()}
    spine = routed.fabric.nodes["spine02"].lid
    no_route = Edit(DIRECTED, LINEAR_TABLE, 64 + spine, 255)
    capture, _ = edited_sweep(routed, [no_route], "--readings", "2", "--interval", "0")
    assert {m.destination for m in requests(capture) if m.mgmt_class == PERF} == lids - {spine}


def test_tables_that_change_are_read_again(routed):
    other_uplink = Edit(DIRECTED, LINEAR_TABLE, 64 + 63, 1, first=0, last=0)
    capture, said = edited_sweep(routed, [other_uplink])
    assert "read once more" in said
    assert asked(capture)[DIRECTED, LINEAR_TABLE] == 4 * SWITCHES


def test_lanes_are_read_for_each_pair_of_linked_ports(routed):
    pairs = sum(len(n.ports) * (len(n.ports) - 1) for n in routed.fabric.nodes.values())
    assert asked(sweep(routed, "--lanes"))[DIRECTED, SL_TO_VL] == pairs + HOSTS


def test_later_readings_are_of_ports_and_counters_only(routed):
    once, thrice = asked(sweep(routed)), asked(sweep(routed, "--readings", "3", "--interval", "0"))
    for key in ((PERF, mads.COUNTERS), (DIRECTED, mads.PORT_INFO)):
        assert thrice[key] == 3 * once[key]
    assert thrice[DIRECTED, LINEAR_TABLE] == once[DIRECTED, LINEAR_TABLE]


def test_an_interval_makes_two_readings_that_far_apart(routed):
    readings = requests(sweep(routed, "--interval", "0.5"))
    tables = [mad.time for mad in readings if mad.attribute == LINEAR_TABLE]
    firsts = [m.time for m in readings if (m.attribute, m.destination) == (CLASS_INFO, 1)]
    assert len(firsts) == 2
    assert firsts[1] - max(tables) >= 0.5e9


def test_the_m_key_is_in_every_smp_and_can_be_kept_out_of_the_capture(routed):
    key = 0x1122334455667788
    smps = [m for m in requests(sweep(routed, "--m-key", hex(key))) if m.mgmt_class == DIRECTED]
    assert {mad.data[24:32] for mad in smps} == {key.to_bytes(8)}

    capture = routed.folder / "variable.pcap"
    run_sweep(routed, capture, environment=sweep_environment(routed) | {"RDMADUMP_M_KEY": hex(key)})
    assert requests(capture)[0].data[24:32] == key.to_bytes(8)

    redacted = sweep(routed, "--m-key", hex(key), "--redact-keys")
    assert not any(key.to_bytes(8) in mad.data for mad in requests(redacted))
    assert f"{key:x}".encode() not in redacted.read_bytes()


def test_progress_is_a_line_for_each_step_or_one_line_on_a_terminal(routed):
    capture = routed.folder / "progress.pcap"
    said = run_sweep(routed, capture).stderr
    assert "rdmadump: reading the forwarding tables of 5 switches\n" in said
    assert "\r" not in said
    assert run_sweep(routed, capture, "-q").stderr == ""

    terminal, line = pty.openpty()
    command = [RDMADUMP, "--sweep", "-w", capture]
    environment = sweep_environment(routed)
    shown = b""
    with subprocess.Popen(command, env=environment, cwd=routed.folder, stderr=line):
        os.close(line)
        with contextlib.suppress(OSError):  # how a terminal says that its last writer has gone
            while part := os.read(terminal, 65536):
                shown += part
    os.close(terminal)
    assert b"\r\033[Krdmadump: reading P_Keys, 48% " in shown
    assert shown.count(b"\n") <= 1


def test_a_subnet_manager_is_asked_for_its_state_and_not_for_firmware(tmp_path):
    with Simulator(topology.two_tiers(1, ["HDR"] * 3), tmp_path) as simulator, simulator.manager():
        capture, _ = edited_sweep(simulator, MADE_BY_MELLANOX)
        assert "SMINFO_MASTER" in simulator.run("sminfo")
    assert asked(capture)[DIRECTED, mads.SM_INFO] == 1
    firmware = {mad.destination for mad in requests(capture) if mad.mgmt_class == MELLANOX}
    assert firmware == {node.lid for node in simulator.fabric.nodes.values()} - {1}


def test_it_works_with_no_subnet_manager(tmp_path):
    with Simulator(topology.two_tiers(1, ["HDR"] * 3), tmp_path) as simulator:
        capture, said = edited_sweep(simulator, [])
    assert "this port is not Active" in said
    assert asked(capture)[DIRECTED, mads.NODE_DESCRIPTION] == 3 + SWITCHES
    assert {mad.mgmt_class for mad in requests(capture)} == {DIRECTED}
