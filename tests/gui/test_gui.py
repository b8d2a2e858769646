"""The real Wireshark, installed for one user, under Xvfb. Screenshots go to build/screenshots.

SPDX-License-Identifier: GPL-2.0-or-later
"""

import re
from contextlib import ExitStack, contextmanager

import pytest
from desktop import AS_USER, Desktop, empty_home, install_in

from harness import BUILD, ROOT, SAMPLES, fields, frames, json_report, report, sample, tshark

pytestmark = [pytest.mark.gui, pytest.mark.xdist_group("gui")]

WIDTH, HEIGHT, REPORT_HEIGHT = 1400, 880, 520
# Places in a window of that size.
FIRST_PACKET = (900, 125)
VERDICT_BUTTON = (WIDTH - 40, 76)
COPY_BUTTON = (WIDTH - 235, REPORT_HEIGHT - 27)
COPY_GRAPHS_BUTTON = (WIDTH - 325, HEIGHT - 25)
APPLY_BUTTON = (WIDTH - 50, REPORT_HEIGHT - 57)

WINDOWS = [
    ("edited-faulty", "ibmad,links", "Links"),
    ("edited-faulty", "ibmad,nodes", "Nodes"),
    ("edited-faulty", "ibmad,srt", "MAD Response Times"),
    ("standin-mlx5", "uverbs,devices", "Devices"),
    ("rxe-rping", "uverbs,calls", "Calls"),
    ("rxe-mistakes", "uverbs,errors", "Errors"),
    ("rxe-mistakes", "uverbs,objects", "Objects"),
]


@pytest.fixture(scope="module")
def installed():
    with empty_home() as home:
        install_in(home)
        yield home


@pytest.fixture
def desktop(installed):
    with ExitStack() as stack:
        yield Desktop(stack, installed, BUILD / "screenshots")


def words(text):
    return set(re.findall(r"[\w.]*\w", text))


def main_window(desktop, title):
    window = desktop.window(f"^{title}")
    desktop.resize(window, WIDTH, HEIGHT)
    return window


def report_rows(desktop, title, wanted, apply=False):
    """What a report window's Copy button gives, once it holds `wanted`."""
    window = desktop.window(f"RDMA {title}")
    desktop.resize(window, WIDTH, REPORT_HEIGHT)

    def copy():
        if apply:
            desktop.click(window, *APPLY_BUTTON)
        desktop.click(window, *COPY_BUTTON)

    rows = desktop.copied(copy, wanted)
    desktop.screenshot(title.lower().replace(" ", "-"), window)
    return rows


def open_from_menu(desktop, title):
    """Our entries are around the fifteenth under Statistics, depending on the version."""
    for steps in range(15, 20):
        desktop.keys("alt+s", *["Down"] * steps, "Return")
        if title in desktop.run("xdotool", "getwindowname", desktop.window("RDMA ")):
            return
        desktop.keys("Escape", "sleep", "1")
    pytest.fail(f"{title} is not in the Statistics menu")


def expect_frame(desktop, number):
    """Waits until the details pane shows that frame."""
    desktop.copied(lambda: desktop.keys("ctrl+alt+shift+a"), f"Frame {number}:")


@contextmanager
def line_selected(desktop, name, frame, text):
    """Wireshark, with the line of that frame's details that holds `text` found and selected."""
    with open(desktop.home / ".config/wireshark/profiles/RDMA/recent", "a") as settings:
        settings.write("gui.search_in: PACKET_DETAILS\ngui.search_type: STRING\n")
        settings.write("gui.byte_view_show: FALSE\n")
    with desktop.wireshark("-r", sample(name), "-g", str(frame - 1)):
        window = main_window(desktop, name)
        expect_frame(desktop, frame - 1)
        desktop.keys("ctrl+f")
        desktop.type(text)
        desktop.keys("Return")
        expect_frame(desktop, frame)
        desktop.keys("Escape")
        yield window


@pytest.mark.parametrize(("name", "option", "title"), WINDOWS)
def test_a_window_holds_the_rows_of_its_report(desktop, name, option, title):
    paragraphs = report(sample(name), option).split("\n\n")
    main_table = next(text for text in paragraphs if "\n" in text)
    with desktop.wireshark("-r", sample(name), "-z", option):
        rows = report_rows(desktop, title, main_table.split()[-1])
    assert words(main_table) <= words(rows)


def test_the_verdict_window_has_a_row_for_each_finding(desktop):
    verdict = json_report(sample("edited-faulty"), "rdma,json")
    with desktop.wireshark("-r", sample("edited-faulty"), "-z", "rdma,verdict"):
        rows = report_rows(desktop, "Verdict", "partitions").splitlines()
    for found in verdict["findings"]:
        cells = (found["severity"], found["kind"], found["frame"], found["where"][0]["name"])
        pattern = ".*".join(re.escape(str(cell)) for cell in (*cells, found["text"]))
        assert sum(bool(re.search(pattern, row)) for row in rows) == 1, found


def test_the_health_window_has_a_row_for_each_finding(desktop):
    lines = report(sample("edited-faulty"), "ibmad,health").split("\n\n")[1].splitlines()[1:]
    with desktop.wireshark("-r", sample("edited-faulty"), "-z", "ibmad,health"):
        rows = report_rows(desktop, "Fabric Health", lines[-1].split()[-1]).splitlines()
    for finding, cause in zip(lines[::2], lines[1::2], strict=True):
        assert any(words(finding) | words(cause) <= words(row) for row in rows), finding


def test_two_clicks_lead_to_the_guilty_frame(desktop):
    """This is the README's picture."""
    capture = sample("edited-faulty")
    cited = [found["frame"] for found in json_report(capture, "rdma,json")["findings"]]
    with desktop.wireshark("-r", capture):
        window = main_window(desktop, capture.name)
        expect_frame(desktop, 1)
        desktop.click(window, *VERDICT_BUTTON)
        desktop.copied(lambda: desktop.keys("ctrl+slash", "ctrl+a", "ctrl+c"), "rdma.verdict")
        desktop.click(window, *FIRST_PACKET)  # or the second, where rows are lower
        details = desktop.copied(lambda: desktop.keys("ctrl+alt+shift+a"), "RDMA analysis")
        assert int(re.search(r"Frame (\d+):", details)[1]) in cited
        desktop.screenshot("wireshark", window)


def test_the_samples_open_in_the_profile(desktop):
    merged = desktop.home / "samples.pcapng"
    desktop.run(*AS_USER, "mergecap", "-a", "-w", merged, *SAMPLES)
    last = frames(merged, "frame")[-1]
    with desktop.wireshark("-r", merged, "-g", str(last)):
        main_window(desktop, merged.name)
        expect_frame(desktop, last)
        desktop.expect_no_dialog()


def test_reload_and_a_new_name_map(desktop):
    capture = sample("edited-faulty")
    name_map = desktop.home / "names"
    name_map.write_text(f'{json_report(capture, "ibmad,json")["nodes"][0]["guid"]} "renamed"\n')

    with desktop.wireshark("-r", capture, "-z", "ibmad,links"):
        before = report_rows(desktop, "Links", "RDMA Links")
        desktop.keys("Escape")
        main_window(desktop, capture.name)
        desktop.keys("ctrl+r")
        expect_frame(desktop, 1)
        open_from_menu(desktop, "RDMA Links")
        assert report_rows(desktop, "Links", "RDMA Links") == before

        main_window(desktop, capture.name)
        desktop.keys("ctrl+shift+p")
        dialog = desktop.window("Preferences")
        desktop.resize(dialog, 900, 600)
        desktop.click(dialog, 80, 400)
        desktop.type("Protocols")
        desktop.keys("Right", "sleep", "1")
        desktop.type("IBMAD")
        desktop.click(dialog, 380, 78)
        desktop.type(f"{name_map}\t")
        desktop.keys("shift+Tab", "Return")
        after = report_rows(desktop, "Links", "renamed", apply=True)
        assert len(after.splitlines()) == len(before.splitlines())


@pytest.mark.parametrize(
    ("name", "where", "link", "line"),
    [
        ("edited-faulty", "ibmad.link.degraded", "ibmad.response_to", "Response to"),
        ("rxe-mistakes", "uverbs.why.no_grh", "uverbs.life.created_in", "Created in"),
    ],
)
def test_a_link_leads_to_its_frame(desktop, name, where, link, line):
    row = fields(sample(name), "frame.number", link, where=f"{where} && {link}")[0]
    with line_selected(desktop, name, int(row["frame.number"]), line):
        desktop.keys("alt+g", "l")
        expect_frame(desktop, row[link].split(",")[0])


def test_a_finding_shows_in_its_frame(desktop):
    frame = frames(sample("edited-faulty"), "ibmad.link.degraded")[0]
    with line_selected(desktop, "edited-faulty", frame, "both ends enable") as window:
        desktop.copied(
            lambda: desktop.keys("ctrl+alt+shift+d"), "2x NDR, but both ends enable 4x NDR"
        )
        desktop.screenshot("finding", window)


@pytest.mark.parametrize(
    ("name", "where", "steps", "field"),
    [
        ("edited-faulty", "ibmad.link.degraded", 0, "ibmad.node.guid"),
        ("edited-faulty", "ibmad.link.degraded", 1, "ibmad.transaction"),
        ("rxe-rc-pingpong", 'uverbs.verb == "modify_qp"', 0, "uverbs.life.qp"),
    ],
)
def test_conversation_filters(desktop, name, where, steps, field):
    frame = frames(sample(name), where)[0]
    with desktop.wireshark("-r", sample(name), "-g", str(frame)):
        main_window(desktop, name)
        expect_frame(desktop, frame)
        desktop.keys("alt+a", *["Down"] * 5, "Right", *["Down"] * steps, "Return")
        chosen = desktop.copied(lambda: desktop.keys("ctrl+slash", "ctrl+a", "ctrl+c"), field)
    picked = frames(sample(name), chosen, options=("-2",))
    assert frame in picked
    assert 1 < len(picked) < len(frames(sample(name), "frame"))


def test_the_wire_s_analysis_is_tshark_s_and_its_graphs_open(desktop):
    """This is the picture in docs/wire.md."""
    capture = sample("wire-loss")
    frame = frames(capture, "rdma.analysis.retry")[0]
    printed = tshark(capture, "-2", "-O", "rdma", "-Y", f"frame.number == {frame}")
    analysis = printed[printed.index("Transport analysis") :]

    with line_selected(desktop, "wire-loss", frame, "goes back to here") as window:
        desktop.screenshot("wire", window)
        desktop.keys("ctrl+Right")
        shown = desktop.copied(lambda: desktop.keys("ctrl+alt+shift+a"), "Relative PSN")
        assert {word for word in words(analysis) if word[0].isdigit()} <= words(shown)

        desktop.keys("alt+s", "i")
        graphs = desktop.window("I/O Graphs")
        desktop.resize(graphs, WIDTH, HEIGHT)
        goodput = fields(capture, "rdma.analysis.new_bytes", where="rdma.analysis.new_bytes")
        total = sum(int(row["rdma.analysis.new_bytes"]) for row in goodput)
        table = desktop.copied(lambda: desktop.click(graphs, *COPY_GRAPHS_BUTTON), f",{total},")
        assert {"Goodput", "Retransmissions", "CNPs"} <= words(table)


def test_live_capture(desktop):
    command = f"{ROOT}/tests/labs/mlx5/run ibv_devinfo; sleep 600"
    arguments = ("-i", "rdmadump", "-o", f"extcap.rdmadump.command:{command}", "-k")
    with desktop.wireshark(*arguments, "-Y", 'uverbs.verb == "query_port"'):
        window = main_window(desktop, "Capturing from")

        def copy_first_packet():
            desktop.click(window, *FIRST_PACKET)
            desktop.keys("ctrl+c")

        desktop.copied(copy_first_packet, "4x NDR 400 Gb/s")
        desktop.screenshot("live", window)
        desktop.keys("ctrl+e")
        desktop.window(r"^\*RDMA calls")
        desktop.expect_no_dialog()
