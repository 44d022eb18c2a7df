"""Follows the README, the tutorial and each guide from top to bottom, as a user whose sessions are the sample's."""

import re
import shlex
import shutil
import subprocess
from pathlib import Path
from textwrap import dedent

import pytest
from builders import costreplay
from command_lines import parse
from explorer import serving

import costreplay as package

pytestmark = pytest.mark.slow

ROOT = Path(package.__file__).parent
SAMPLE = ROOT / "fixtures" / "demo"
PAGES = [ROOT / "README.md", ROOT / "docs/getting-started.md", *sorted(ROOT.glob("docs/guides/*.md"))]
# One needs a package registry (.ci/install-check installs the package instead), and the other runs this test.
NOT_RUN = ["pipx install .", "make test"]
# These never end. The tutorial's are started, asked for a page and stopped; the README's copies are parsed.
SERVERS = ["costreplay ui", "costreplay demo --ui"]
# It needs a real client (tests/studies/running has one). The sample's study stands in for its results.
ONLY_PARSED = "costreplay study run study.toml"


def steps(text):
    """Each command with the output that is shown for it, and each file to save with its content."""
    blocks = re.findall(r"^ *```(\w*) ?(\S*)\n(.*?)^ *```", text, re.MULTILINE | re.DOTALL)
    assert 2 * len(blocks) == text.count("```") > 0
    for language, name, body in blocks:
        if name:
            yield ["save", name], dedent(body)
        elif language == "console":
            command, _, shown = body.removeprefix("$ ").partition("\n")
            yield shlex.split(command), shown
        else:
            assert language == "sh", body
            yield from ((shlex.split(line, comments=True), "") for line in body.splitlines())


def check_output(printed, shown):
    """A line of `…` stands for any lines, and all else is exact."""
    pattern = "".join("(?:.*\n)*" if line == "…" else re.escape(line) + "\n" for line in shown.splitlines())
    assert re.fullmatch(pattern, printed), printed


def run(words, shown):
    done = costreplay(*words, stdin="y\n")
    assert "warning:" not in done.stderr
    if shown:
        check_output(done.stdout, shown)
    if "-o" in words:
        assert Path(words[words.index("-o") + 1]).stat().st_size


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_every_command_works_as_written(page, projects, tmp_path, monkeypatch):
    shutil.copytree(SAMPLE / "projects", projects)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "100")
    for git in ("init", "-c user.name=Ada -c user.email=ada@example.com commit --allow-empty -m Start"):
        subprocess.run(["git", *git.split()], check=True, capture_output=True)
    for words, text in steps(page.read_text(encoding="utf-8")):
        line = shlex.join(words)
        if words[0] == "save":
            Path(words[1]).write_text(text)
        elif line in SERVERS and page.name == "README.md":
            parse(words[1:])
        elif line in SERVERS:
            with serving(*words[1:]) as explorer:
                assert "Who may issue refunds" in explorer.get("sessions").text
        elif line == ONLY_PARSED:
            parse(words[1:])
            shutil.copytree(SAMPLE, tmp_path, dirs_exist_ok=True)
        elif line not in NOT_RUN:
            assert words[0] == "costreplay", line
            run(words[1:], text)
