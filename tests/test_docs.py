"""The generated pages are current, and the manual's links hold.

SPDX-License-Identifier: GPL-2.0-or-later
"""

import re
import subprocess
from itertools import groupby

import pytest

from decoded import registered_fields
from harness import BUILD, CAPTURES, ROOT, SAMPLES

PAGES = [ROOT / "README.md", CAPTURES / "README.md", *sorted((ROOT / "docs").glob("*.md"))]

FIELDS_INTRODUCTION = """\
# Field reference

Generated from `tshark -G fields` by `tests/run --refresh`. Names and types do not change between
releases. A field of type `none` is a subtree or an expert info: filter on its presence.
"""
FINDINGS_INTRODUCTION = """\
# Findings

Every kind of finding in a [verdict](verdict.md), by topic. Each has its usual severity here; a
check may lower that of one finding, and may give advice that fits it better. To see a kind's
frames, filter on `rdma.finding == "KIND"` in the GUI or with `tshark -2`. Generated from the
table of kinds by `tests/run --refresh`.
"""
CAPTURES_INTRODUCTION = """\
# Sample captures

None of these is from hardware. `answers/` holds what other programs printed in the same run, which
the tests take as the truth. Generated from each lab's `samples.tsv` by `tests/run --refresh`.
"""


def family(name):
    parts = name.split(".")
    has_members = len(parts) > 2 or any(
        other.startswith(f"{name}.") for other in registered_fields()
    )
    return ".".join(parts[: 2 if has_members else 1])


def test_the_field_reference_is_current(expect_file):
    lines = [FIELDS_INTRODUCTION]
    for heading, names in groupby(
        sorted(registered_fields(), key=lambda n: (family(n), n)), family
    ):
        lines += [f"## {heading}", "", "| Field | Type | Meaning |", "|---|---|---|"]
        for name in names:
            field = registered_fields()[name]
            meaning = ". ".join(filter(None, (field.title, field.blurb))).replace("|", "\\|")
            lines.append(f"| `{name}` | {field.type.removeprefix('FT_').lower()} | {meaning} |")
        lines.append("")
    expect_file(ROOT / "docs" / "fields.md", "\n".join(lines))


def test_the_findings_reference_is_current(expect_file):
    listed = subprocess.run([BUILD / "list-kinds"], capture_output=True, text=True, check=True)
    rows = [line.replace("|", "\\|").split("\t") for line in listed.stdout.splitlines()]
    lines = [FINDINGS_INTRODUCTION]
    for topic, kinds in groupby(rows, lambda row: row[0]):
        lines += [f"## {topic}", "", "| Kind | Severity | Rule | Advice |", "|---|---|---|---|"]
        for _, name, severity, summary, rule, advice in kinds:
            assert rule, name
            lines.append(f"| `{name}` | {severity} | **{summary}.** {rule} | {advice} |")
        lines.append("")
    expect_file(ROOT / "docs" / "findings.md", "\n".join(lines))


def test_every_sample_says_how_it_was_made(expect_file):
    lines, described = [CAPTURES_INTRODUCTION], []
    for table in sorted((ROOT / "tests" / "labs").glob("*/samples.tsv")):
        script = table.with_name("make-samples").relative_to(ROOT)
        lines += [
            f"## Made by `{script}`",
            "",
            "| File | What it shows, and its origin |",
            "|---|---|",
        ]
        for row in table.read_text().splitlines():
            name, description = row.split("\t")
            described.append(name)
            lines.append(f"| `{name}` | {description} |")
        lines.append("")
    assert sorted(described) == [capture.name for capture in SAMPLES]
    expect_file(CAPTURES / "README.md", "\n".join(lines))


@pytest.mark.parametrize("page", PAGES, ids=lambda path: str(path.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
