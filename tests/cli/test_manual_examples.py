"""The manual's examples work as written, and its links lead somewhere."""

import re
import textwrap
from pathlib import Path

import pytest
from builders import Transcript, costreplay
from study_builders import block, delegate

import costreplay as package
from costreplay.models.documents import parse_toml
from costreplay.models.manifest import Manifest
from costreplay.pricing.table import PriceBook, Used

pytestmark = pytest.mark.slow

ROOT = Path(package.__file__).parent


def blocks(page):
    """Each fenced block's language, the name of the file that it stands for, and its text."""
    return re.findall(r"^```(\w+) ?(\S*)\n(.*?)^```", (ROOT / "docs" / page).read_text(), re.MULTILINE | re.DOTALL)


def write_paired_session(folder):
    parent = Transcript().prompt("Ask both: Who can issue a refund?")
    delegate(
        folder,
        parent,
        ("eval-with-mcp", lambda agent: agent.use("mcp__index__find").reply(block(tool_calls=1))),
        ("eval-without-mcp", lambda agent: agent.use("Grep").use("Read").reply(block(tool_calls=1))),
    )
    delegate(folder, parent, ("eval-judge", lambda agent: agent.reply(block(verdict="a_wins"))))
    parent.save(folder / "projects")


@pytest.mark.parametrize("example", [text for language, _, text in blocks("study-kinds.md") if language == "console"])
def test_each_kind_of_study_prints_what_the_manual_shows(tmp_path, example):
    for _, name, text in blocks("study-kinds.md"):
        if name:
            (tmp_path / name).write_text(text)
    write_paired_session(tmp_path)
    command, *shown = example.splitlines()
    printed = " ".join(costreplay(*command.split()[2:], cwd=tmp_path).stdout.split())
    assert [line for line in shown if line not in printed] == []
    costreplay("report", command.split()[-1], "-o", "report.html", cwd=tmp_path)
    assert "<table" in (tmp_path / "report.html").read_text()


def test_the_manuals_manifest_and_price_file_are_valid():
    assert parse_toml(blocks("studies.md")[1][2], Manifest, "studies.md").control == "baseline"
    book = PriceBook(blocks("prices.md")[0][2])
    book.check()
    assert book.cost("our-gateway-model", Used(read=1e6)) == pytest.approx(0.3)


def test_the_verdict_that_the_manual_explains_is_the_one_on_the_guides_table(tmp_path):
    guide = (ROOT / "docs/guides/analyse-existing-results.md").read_text()
    (tmp_path / "runs.csv").write_text(textwrap.dedent(re.findall(r"```csv runs.csv\n(.*?) *```", guide, re.DOTALL)[0]))
    printed = " ".join(costreplay("compare", tmp_path / "runs.csv").stdout.split())
    assert " ".join(blocks("verdicts.md")[0][2].split()) in printed


def test_the_manuals_manifest_for_running_is_valid_with_its_judge():
    text = "".join(text for language, _, text in blocks("running.md") if language == "toml")
    manifest = parse_toml(text, Manifest, "running.md")
    assert (list(manifest.arms), manifest.run.judge.model) == (["plain", "index"], "claude-sonnet-4-6")


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_leads_to_a_file_and_heading_and_the_readme_lists_every_page():
    pages, readme = sorted((ROOT / "docs").rglob("*.md")), ROOT / "README.md"
    for page in [readme, *pages]:
        for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / name if name else page
            assert target.exists(), (page.name, name)
            assert not anchor or anchor in anchors(target), (page.name, name, anchor)
    assert [page.name for page in pages if page.relative_to(ROOT).as_posix() not in readme.read_text()] == []
