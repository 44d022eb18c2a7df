"""What a report never shows and never overwrites, with no flags."""

import base64
import json
import os
import re

import pytest
from builders import Transcript, costreplay
from study_builders import SESSIONS, opening, write_sessions

pytestmark = pytest.mark.slow

KEY = "ghp" + "_Zx81QmVt4KcW7nRb2HsYd9LpFa3EgUj6TiNo"
SECRETS = ("Zx81Q", "hunter2", "s3cr3tpw")


def everything_shown(path):
    text = path.read_text()
    return text + "".join(base64.b64decode(file).decode() for file in re.findall(r"base64,([^\"]+)", text))


def test_no_output_quotes_a_secret_even_where_the_text_is_cut(projects, tmp_path):
    # Each secret lies across a place where some output cuts its text.
    for width in (30, 60, 80, 110, 190, 1490):
        session = Transcript(f"s{width}").prompt(f"{'Deploy now. ' * 200:.{width}} {KEY} to the shop")
        session.use("Bash", f"frobnicate {'a' * (width % 140)} --password hunter2x", "x" * 30_000, write=50_000)
        session.use("Bash", "psql postgres://app:s3cr3tpw@db/shop").wait(900).reply(write=90_000).save(projects)
    shown = [costreplay(*command).stdout for command in (["session", "--json"], ["tools"], ["cache", "--json"])]
    for number, arguments in enumerate(([], ["--session", "s1490"], ["--session", "s60"])):
        costreplay("report", *arguments, "-o", tmp_path / f"{number}.html")
        shown.append(everything_shown(tmp_path / f"{number}.html"))
    assert not [secret for secret in SECRETS for text in shown if secret in text]
    assert "postgres://app:[secret]@db/shop" in shown[-1]
    assert "[secret] to the shop" in shown[-1]


def test_a_studys_outputs_quote_no_secret_and_no_unrelated_session(tmp_path):
    leaking = opening("index", "T1", prompt=f"Do task T1. Use {KEY}").use("Bash", f"TOKEN={KEY} grep x a")
    write_sessions(tmp_path, index_T1=leaking.warm_reply(f"I used {KEY}"))
    (tmp_path / "settings.json").write_text(
        json.dumps({"permissions": {"deny": ["Bash(mysql --password hunter2x:*)"]}})
    )
    (tmp_path / "study.toml").write_text(SESSIONS + 'settings = "settings.json"\n')
    before = json.loads(costreplay("compare", tmp_path / "study.toml", "--json").stdout)
    Transcript("unrelated", branch="base").prompt("UNRELATED work").reply(output=10**6).save(tmp_path / "projects")
    assert json.loads(costreplay("compare", tmp_path / "study.toml", "--json").stdout) == before
    costreplay("report", tmp_path / "study.toml", "-o", tmp_path / "study.html")
    shown = everything_shown(tmp_path / "study.html") + costreplay("compare", tmp_path / "study.toml").stdout
    assert not [word for word in (*SECRETS, "UNRELATED", "unrelated") if word in shown]
    assert "TOKEN=[secret] grep x a" in shown


@pytest.mark.parametrize("project", ["shop", "nowhere"])
def test_a_report_on_one_project_names_no_other(projects, tmp_path, project):
    Transcript().prompt("Go").reply().save(projects)
    other = projects / "-work-merger" / "s2.jsonl"
    other.parent.mkdir()
    other.write_text(Transcript("s2", cwd="/work/merger").prompt("Go").reply().text() + "damaged\n")
    other.with_name("gone.jsonl").symlink_to(other.with_name("nothing.jsonl"))
    errors = costreplay("report", "--project", project, "-o", tmp_path / "r.html").stderr
    assert "merger" not in everything_shown(tmp_path / "r.html") + errors * (project == "shop")


def test_only_our_own_output_of_the_same_kind_is_replaced(projects, tmp_path):
    write_sessions(tmp_path)
    (tmp_path / "study.toml").write_text(SESSIONS)
    commands = {"usage": ["report"], "study": ["report", "study.toml"], "preflight": ["study", "preflight"]}
    (tmp_path / "README.md").write_text("# Mine")
    for name, command in commands.items():
        for _ in range(2):
            costreplay(*command, "-o", f"{name}.md", cwd=tmp_path)
    (tmp_path / "mine-usage.md").write_text("# Mine")
    before = {path: path.read_bytes() for path in tmp_path.glob("*.md")}
    attempts = [
        (command, f"{other}.md")
        for name, command in commands.items()
        for other in ("README", *commands)
        if other != name
    ]
    for command, target in [*attempts, (["demo"], "study.md"), (["demo"], "mine.md")]:
        assert "left alone" in costreplay(*command, "-o", target, cwd=tmp_path, status=2).stderr
    assert {path: path.read_bytes() for path in tmp_path.glob("*.md")} == before


def test_only_a_redacted_report_is_readable_by_others(projects, tmp_path):
    Transcript().prompt("Go").reply().save(projects)
    before = os.umask(0o022)
    try:
        for flags, mode in ((["--redact"], 0o644), ([], 0o600)):
            costreplay("report", *flags, "-o", tmp_path / "r.md")
            assert (tmp_path / "r.md").stat().st_mode & 0o777 == mode
    finally:
        os.umask(before)
