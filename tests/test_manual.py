"""Every example in the manual prints what the page shows, and every filter in it is sound.

An example is a `$ ` line in a console block that reads captures/. A line of three dots in its
output stands for any lines.

SPDX-License-Identifier: GPL-2.0-or-later
"""

import re
import subprocess

import pytest

from decoded import PROTOCOLS, registered_fields
from harness import BUILD, CAPTURES, ROOT, TSHARK_ENVIRONMENT, sample, start_tshark

GENERATED = ("fields.md", "findings.md")
PAGES = [
    page
    for page in (ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md")))
    if page.name not in GENERATED
]
OURS = "|".join(PROTOCOLS)
NAME = rf"(?<![\w./-])(?:{OURS})(?:\.\w+)+"
COMPARISON = r"==|!=|>=|<=|>|<|in\b|contains\b|matches\b"
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda path: path.name)


def examples():
    for page in PAGES:
        for block in re.findall(r"(?s)```console\n(.*?)```", page.read_text()):
            for example in re.split(r"(?m)^\$ ", block)[1:]:
                command, shown = re.fullmatch(
                    r"(?s)((?:[^\n]*\\\n)*[^\n]*)\n(.*)", example
                ).groups()
                if "captures/" in command:
                    yield pytest.param(command, shown, id=f"{page.stem}:{command[-40:]}")


@pytest.mark.parametrize(("command", "shown"), list(examples()))
def test_an_example_prints_what_the_page_shows(command, shown, tmp_path):
    (tmp_path / "captures").symlink_to(CAPTURES)
    done = subprocess.run(
        ["bash", "-e", "-c", command],
        cwd=tmp_path,
        env=TSHARK_ENVIRONMENT | {"PATH": f"{BUILD}:{TSHARK_ENVIRONMENT['PATH']}"},
        capture_output=True,
        encoding="utf-8",
        timeout=300,
    )
    printed = "".join(line.rstrip() + "\n" for line in done.stdout.splitlines())
    pattern = "".join(
        r"(?:.*\n)*?" if line == "..." else re.escape(line.rstrip()) + "\n"
        for line in shown.splitlines()
    )
    assert done.returncode == 0 or ("rdmashark" in command and done.returncode < 3), done.stderr
    assert re.fullmatch(pattern, printed), printed


def filters(page):
    """Those after -Y, in a -z option, after "filter on", and code that compares or combines."""
    text = page.read_text().replace("\\|", "|")
    found = re.findall(r"-Y '([^']+)'", text) + re.findall(r"-Y ([\w.]+)", text)
    found += re.findall(rf"-z '(?:{OURS}),(?!path)\w+,([^']+)'", text)
    found += re.findall(rf"[Ff]ilter (?:on|with|is) `({NAME})`", text)
    found += re.findall(rf"`(!?\(?{NAME} (?:{COMPARISON}|&&|\|\|) [^`]+)`", text)
    return [re.sub(r"(?<=== )[A-Z]\b", "1", " ".join(text.split())) for text in found]


@each_page
def test_every_filter_compiles(page):
    either = " || ".join(f"({text})" for text in ["frame", *filters(page)])
    done = start_tshark("-r", sample("built-ndr"), "-c1", "-Y", either)
    assert (done.returncode, done.stderr) == (0, "")


@each_page
def test_no_filter_takes_a_boolean_s_presence_for_its_truth(page):
    bare = [
        name
        for text in filters(page)
        for name in re.findall(rf"({NAME})(?![\w.]| *(?:{COMPARISON}))", text)
    ]
    assert [name for name in bare if registered_fields()[name].type == "FT_BOOLEAN"] == []


@pytest.fixture(scope="module")
def preferences():
    return re.findall(rf"(?m)^#?({NAME}):", start_tshark("-G", "defaultprefs").stdout)


@each_page
def test_every_field_that_a_page_names_exists(page, preferences):
    known = [*registered_fields(), *preferences]
    named = set(re.findall(rf"`({NAME})`", page.read_text()))
    assert [n for n in named if not any(f"{k}.".startswith(f"{n}.") for k in known)] == []


def test_the_manual_has_examples_and_filters():
    assert len(list(examples())) > 20
    assert sum(len(filters(page)) for page in PAGES) > 20
