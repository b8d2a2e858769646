"""A plugin that tshark will not load never ends in silence. tests/distros tries real installs.

SPDX-License-Identifier: GPL-2.0-or-later
"""

import os
import shutil
import subprocess

import pytest

from harness import BUILD, ROOT, TSHARK, TSHARK_ENVIRONMENT, sample, start_tshark

(PLUGIN,) = BUILD.glob("plugins/*/epan/rdmashark.so")


def check_loaded(tshark, plugin):
    command = [ROOT / "plugin" / "packaging" / "check-loaded", tshark, plugin]
    return subprocess.run(command, env=TSHARK_ENVIRONMENT, capture_output=True, text=True)


def test_the_built_plugin_loads():
    assert check_loaded(TSHARK, PLUGIN).returncode == 0


def test_a_plugin_for_another_series_is_named(tmp_path):
    done = check_loaded("tshark", tmp_path / "3.6" / "epan" / "rdmashark.so")
    assert done.returncode == 1
    assert "built for Wireshark 3.6" in done.stderr


def test_a_second_copy_is_named(tmp_path):
    shutil.copytree(BUILD / "plugins", tmp_path / "plugins")
    done = check_loaded(TSHARK, tmp_path / PLUGIN.relative_to(BUILD))
    assert done.returncode == 1
    assert f"Another copy wins: {PLUGIN}" in done.stderr


def test_a_folder_that_tshark_ignores_is_named():
    done = check_loaded("tshark", PLUGIN)
    assert done.returncode == 1
    cause = "As root" if os.geteuid() == 0 else "does not look in that folder"
    assert cause in done.stderr or "Another copy wins" in done.stderr


@pytest.mark.parametrize(
    ("option", "message"),
    [("ibmad,linksx", "did you mean -z ibmad,links"), ("uverbs,calls,no.such", "no.such")],
)
def test_a_bad_report_option_is_an_error(option, message):
    done = start_tshark("-r", sample("built-ndr"), "-q", "-z", option)
    assert done.returncode != 0
    assert message in done.stderr


def test_the_profile_uses_only_real_fields():
    profile = ROOT / "plugin" / "profile"
    rules = (profile / "colorfilters").read_text().splitlines()
    buttons = (profile / "dfilter_buttons").read_text().splitlines()
    columns = (profile / "preferences").read_text().split("%Cus:")[1:]
    filters = [rule.split("@")[2] for rule in rules if rule.startswith("@")]
    filters += [button.split('","')[2].replace("\\x22", '"') for button in buttons]
    filters += [column.split(":")[0] for column in columns]
    graphs = [line.split('","') for line in (profile / "io_graphs").read_text().splitlines()[1:]]
    filters += [text for graph in graphs for text in (graph[2], graph[6]) if text]

    done = start_tshark("-r", sample("built-ndr"), "-Y", " || ".join(f"({f})" for f in filters))
    assert (done.returncode, done.stderr) == (0, "")


def test_with_dnf_the_missing_packages_are_named(tmp_path):
    for tool in ("bash", "sed", "xargs", "echo", "sort", "awk", "dirname"):
        (tmp_path / tool).symlink_to(shutil.which(tool))
    for stand_in in ("dnf", "rpm"):
        (tmp_path / stand_in).write_text('#!/bin/sh\n[ "$4" = cmake ]\n')
        (tmp_path / stand_in).chmod(0o755)
    packaging = ROOT / "plugin" / "packaging"
    command = [packaging / "need", packaging / "build-packages.txt"]
    done = subprocess.run(command, env={"PATH": tmp_path}, capture_output=True, text=True)
    named = done.stderr.split("sudo dnf install ")[1].split()
    assert {"wireshark-devel", "wireshark-cli", "gcc"} <= set(named)
    assert [name for name in named if name == "cmake" or name.endswith("-dev")] == []
