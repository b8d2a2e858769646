"""The Conversation Filter menu.

SPDX-License-Identifier: GPL-2.0-or-later
"""

import shutil

from harness import BUILD, TSHARK, fields, frames, sample, tshark


def test_the_menu_offers_a_frames_node_and_its_transaction(tmp_path):
    shutil.copytree(BUILD / "plugins", tmp_path / "plugins")
    shutil.copy(BUILD / "tests/mad/menu_probe.so", next(tmp_path.glob("plugins/*/epan")))
    capture = sample("built-ndr")
    printed = tshark(capture, "-q", program=shutil.copy(TSHARK, tmp_path))
    menu = {
        (int(n), entry): text for n, entry, text in (x.split("\t") for x in printed.splitlines())
    }

    assert (1, "InfiniBand node") not in menu
    assert frames(capture, menu[4, "MAD transaction"]) == [3, 4]
    assert menu[4, "InfiniBand node"] == "ibmad.node.guid == 0x0002c90306000010"
    rows = fields(capture, "ibmad.dr.path", where=menu[10, "InfiniBand node"])
    assert [row["ibmad.dr.path"] for row in rows] == ["0,1"] * 9
