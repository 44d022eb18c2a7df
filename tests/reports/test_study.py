import base64
import re
import shutil
from pathlib import Path
from urllib.parse import unquote

import pytest
from browser import PHONE, browser  # noqa: F401
from builders import costreplay
from study_builders import SESSIONS, opening, working, write_sessions

import costreplay as package

pytestmark = pytest.mark.slow

DEMO = Path(package.__file__).parent / "fixtures" / "demo"
HOSTILE = "</script><img src=x onerror=alert(1)>"


def report(manifest, output, *flags):
    costreplay("report", manifest, "-o", output, *flags)
    return output.read_text()


def with_downloads(page):
    links = re.findall(r'href="data:([^,"]*),([^"]*)"', page)
    assert len(links) >= 2
    return page + "".join(
        base64.b64decode(data).decode() if "base64" in kind else unquote(data) for kind, data in links
    )


def test_the_demo_is_marked_as_simulated_tells_its_story_and_touches_no_store(tmp_path, store, browser):  # noqa: F811
    costreplay("demo", cwd=tmp_path)
    visit = browser.open(tmp_path / "demo.html", width=PHONE)
    visit.open_folds()
    text = visit.text()
    assert "simulated" in text
    assert (
        "Without pauses, the order reverses: $1.10 and $1.31. If each task had run alone, they cost about the same"
        in text
    )
    assert "ran 8 forbidden calls" in text
    assert (visit.requests, visit.overflowing(), visit.broken_links()) == ([], [], [])
    assert "simulated" in (tmp_path / "demo-usage.html").read_text()
    assert not store.exists()


@pytest.mark.parametrize("suffix", [".html", ".md"])
def test_the_same_inputs_give_the_same_bytes_in_another_folder_and_store(tmp_path, suffix, monkeypatch):
    first = report(DEMO / "study.toml", tmp_path / f"a{suffix}")
    monkeypatch.setenv("TZ", "Asia/Kolkata")
    copy = shutil.copytree(DEMO, tmp_path / "copy")
    assert report(copy / "study.toml", tmp_path / f"b{suffix}", "--store", tmp_path / "other") == first
    order = [
        "verdict",
        "could change",
        "a post",
        "each task",
        "Which tools",
        "cache warm",
        "go wrong",
        "versions and settings",
        "discarded",
        "limits",
        "made from",
    ]
    headings = re.findall(r"(?:^## |<h2[^>]*>)([^<\n]+)", first, re.MULTILINE)
    assert [next(word for word in order if word in heading) for heading in headings] == order


def hostile_study(folder, text):
    session = opening("index", "T1", prompt=f"Do task T1. {text}", cwd=f"/{text}").use("Bash", f"grep '{text}' a")
    control = opening("base", "T1", rules=f"Use the index server. {text}")
    write_sessions(
        folder, index_T1=working(session.use(f"mcp__{text}__x"), "T1", text, model=text), base_T1=working(control, "T1")
    )


def test_text_from_transcripts_and_the_manifest_stays_text(tmp_path, browser):  # noqa: F811
    hostile_study(tmp_path, HOSTILE)
    (tmp_path / "study.toml").write_text(
        f"title = '{HOSTILE}'\nnotes.limits = '{HOSTILE}'\n{SESSIONS}label = '{HOSTILE}'"
    )
    report(tmp_path / "study.toml", tmp_path / "report.html")
    visit = browser.open(tmp_path / "report.html", bypass_csp=True)
    visit.open_folds()
    assert visit.text().count(HOSTILE) > 10
    assert (visit.requests, visit.dialogs, visit.page.locator("img, script").count()) == ([], [], 0)


def test_redaction_leaves_nothing_from_the_transcripts(tmp_path):
    hostile_study(tmp_path, "SECRET")
    (tmp_path / "study.toml").write_text(SESSIONS)
    assert "SECRET" in report(tmp_path / "study.toml", tmp_path / "plain.html")
    page = with_downloads(report(tmp_path / "study.toml", tmp_path / "redacted.html", "--redact"))
    assert [
        word
        for word in ("SECRET", "Do task", "CLAUDE.md", "work-shop", "index-T1", "grep", str(tmp_path))
        if word in page.replace("git grep", "")
    ] == []
    assert "forbidden call" in page
