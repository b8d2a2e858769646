"""A name copied from Wireshark's uverbs.verb selects the same calls in rdmadump --verbs.

SPDX-License-Identifier: GPL-2.0-or-later
"""

from recording import record_script, run

from harness import RDMADUMP, fields

EVERY_CALL = """
    fd, channel = open_device(), open_device("rdma_cm")
    method(fd, (0, 0), {2: struct.pack("Q", 1)}, error=28, driver=1)
    for command in range(64):
        invoke(fd, command, bytes(16), error=22, driver=1)
        invoke(fd, EXTENDED | command, bytes(16), error=22, driver=1)
        send(channel, struct.pack("IHH", command, 0, 0), error=22)
    for kind in [*range(24), *range(0x1000, 0x1010)]:
        for number in [*range(kind == 0, 12), *range(0x1000, 0x1008)]:
            method(fd, (kind, number), {}, error=22, driver=1)
    events = libc.open(b"/dev/zero", 0)
    method(fd, (16, 0), {0: New(events)}, driver=1)
    receive(events, bytes(16))
    open_device("uverbs99")
    libc.close(fd)
"""


def decoded(folder, *options):
    record_script(folder, EVERY_CALL, "--data-path", *options)
    return [
        row["uverbs.verb"]
        for row in fields(folder / "run.pcap", "uverbs.verb")
        if row["uverbs.verb"]
    ]


def test_the_names_are_the_plugins(tmp_path):
    everything = decoded(tmp_path)
    names = sorted(set(everything))
    not_verbs = ("host_", "kernel_", "attached", "firmware_failure")
    listed = {
        n for n in run(RDMADUMP, "--list-verbs").stdout.split() if not n.startswith(not_verbs)
    }
    assert listed == {*names, "umad_send", "umad_recv", "flushed"}
    # Any two names are parted by one of these halvings.
    for bit in range(len(names).bit_length()):
        half = [name for number, name in enumerate(names) if number >> bit & 1]
        assert decoded(tmp_path, "-e", ",".join(half)) == [n for n in everything if n in half]
