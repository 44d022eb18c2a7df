"""A report is safe to open, and with `--redact` safe to pass on."""

import base64
import re

import pytest
from browser import PHONE, browser  # noqa: F401
from builders import Transcript, costreplay

pytestmark = pytest.mark.slow

ATTACK = '</script></title></svg><img src="http://x.invalid/a.png" onerror="alert(1)">'
REPORTS = {"usage": [], "session": ["--session", "s1"]}


def plant(projects, mark, session="s1"):
    """A session with `mark` in everything that a person or a gateway can name, and in every kind of finding."""
    place = {"cwd": f"/home/{mark}-folder", "branch": f"{mark}-branch", "version": f"2.1.{mark}"}
    main = Transcript(session, **place)
    main.line("attachment", attachment={"type": "deferred_tools_delta", "addedNames": [f"mcp__{mark}-idle__find"]})
    main.prompt(f"{mark}-prompt " + "x" * 300).reply(write=10_000)
    main.use("Bash", f"'{mark}-program' --flag", "TOOL-OUTPUT " * 5000).use(f"{mark}-tool", write=120_000)
    main.use(f"mcp__{mark}-server__find").use("Read", {"file_path": f"/{mark}-path"}).use("Bash", "awk 1 f")
    for agent in (f"{mark}-id", f"{mark}-lost"):
        given = {"subagent_type": f"{mark}-agent", "description": f"{mark}-task", "prompt": f"{mark}-brief"}
        main.warm_reply(calls=[(agent, "Agent", given)]).result(agent, toolUseResult={"agentId": agent})
    helper = Transcript(session, agent=f"{mark}-id", start=main.now, **place).reply(write=3000)
    main.wait(4000).prompt(f"{mark}-again").reply(write=140_000).warm_reply()
    main.reply(write=140_000, model=f"arn:aws:bedrock:{mark}/anthropic.claude-opus-4-6").reply(model=f"{mark}-model")
    main.line("custom-title", customTitle=f"{mark}-title")
    folder = projects / "SECRET-files"
    folder.mkdir(parents=True)
    (folder / "SECRET.jsonl").write_text(main.text() + '{"type": "SECRET-damage\n')
    (folder / "agent-SECRET.jsonl").write_text(helper.text())


def with_downloads(path):
    text = path.read_text()
    return text + "".join(base64.b64decode(data).decode() for data in re.findall(r'base64,([^"]*)"', text))


@pytest.mark.parametrize("report", REPORTS)
def test_hostile_text_stays_text(browser, projects, tmp_path, report):  # noqa: F811
    plant(projects, ATTACK)
    costreplay("report", *REPORTS[report], "-o", tmp_path / "r.html")
    # Without the page's own policy, so that the escaping is what is tested.
    visit = browser.open(tmp_path / "r.html", width=PHONE, bypass_csp=True)
    visit.open_folds()
    assert visit.text().count(ATTACK[:30]) >= 5
    assert visit.page.locator("img, script").count() == 0
    assert (visit.requests, visit.dialogs, visit.errors) == ([], [], [])
    assert visit.overflowing() == []


@pytest.mark.parametrize("report", [[], ["--session", "3ee1ca7a"], ["--session", "fe5e1c67"]])
def test_real_reports_fit_a_phone_and_need_nothing(browser, public_store, tmp_path, report):  # noqa: F811
    costreplay("report", *report, "--no-refresh", "--store", public_store, "-o", tmp_path / "r.html")
    visit = browser.open(tmp_path / "r.html", width=PHONE, is_dark=True)
    visit.open_folds()
    assert visit.page.locator("svg:visible").count() == 1
    assert (visit.requests, visit.errors, visit.overflowing(), visit.broken_links()) == ([], [], [], [])
    with visit.page.expect_download() as download:
        visit.page.locator("a[download]").first.click()
    assert "cost_usd" in download.value.path().read_text()


@pytest.mark.parametrize("suffix", [".html", ".md"])
@pytest.mark.parametrize("report", [["--project", "SECRET-folder"], ["--session", "SECRET"]])
def test_redaction_leaves_no_name(projects, tmp_path, report, suffix):
    plant(projects, "SECRET", "SECRET-session")
    rules, path = tmp_path / "SECRET-rules.toml", tmp_path / f"r{suffix}"
    rules.write_text('[[rules]]\nname = "SECRET-rule"\nbucket = "SECRET-bucket"\nprogram = "awk"\n')
    costreplay("reclassify", "--rules", rules)

    costreplay("report", *report, "-o", path)
    shown = set(re.findall(r"SECRET-(\w+)", with_downloads(path)))
    assert shown >= {"folder", "branch", "prompt", "title", "program", "tool", "server", "agent", "rules", "bucket"}
    assert "TOOL-OUTPUT" not in with_downloads(path)

    costreplay("report", *report, "--redact", "-o", path)
    assert re.findall(r".{0,40}secret.{0,40}", with_downloads(path), re.IGNORECASE) == []
    assert "project 1" in path.read_text()


def test_a_redacted_empty_report_names_nothing(projects, tmp_path):
    plant(projects, "SECRET")
    costreplay("report", "--branch", "SECRET-typo", "--redact", "-o", tmp_path / "r.md")
    assert "SECRET" not in (tmp_path / "r.md").read_text()


def test_merged_labels_get_a_table_and_stand_ins(projects, tmp_path):
    Transcript().prompt("a").reply(output=10_000).save(projects)
    costreplay("ingest")
    costreplay("export", tmp_path / "out", "--label", "SECRET-label")
    team = ["--store", tmp_path / "team"]
    costreplay("merge", tmp_path / "out", *team)
    for flags, name in (([], "SECRET-label"), (["--redact"], "label 1")):
        costreplay("report", *team, *flags, "--no-refresh", "-o", tmp_path / "r.md")
        assert rf"| {name} | \$0.15 |" in (tmp_path / "r.md").read_text()
    assert "SECRET" not in (tmp_path / "r.md").read_text()
