"""The demo shows its own data, and touches nothing of the user's."""

import json

import pytest
from builders import Transcript, costreplay
from explorer import serving

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def own_session(projects):
    Transcript().prompt("My own secret plan").reply("Done.").save(projects)


def test_the_explorer_opens_on_the_sample_and_leaves_nothing_behind(tmp_path, monkeypatch, store):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    with serving("demo", "--ui") as explorer:
        sessions = explorer.get("sessions").text
        assert "Who may issue refunds" in sessions
        assert "secret plan" not in sessions
        (study,) = {link for link in explorer.get("studies").links if link.startswith("/study?")}
        assert "No arm clearly cost less" in explorer.follow(study).text
    assert not store.exists()
    assert list(tmp_path.iterdir()) == []


def test_the_kept_sample_answers_the_command_that_is_suggested(tmp_path, store):
    suggested = costreplay("demo", "--keep", "sample", cwd=tmp_path).stderr.partition("Try: costreplay")[2].split()
    sessions = json.loads(costreplay(*suggested, "--json", cwd=tmp_path).stdout)["sessions"]
    assert {one["sessionId"] for one in sessions} == {file.stem for file in tmp_path.glob("sample/projects/*/*.jsonl")}
    assert len(sessions) == 5
    assert [path.name for path in tmp_path.iterdir()] == ["sample"]
    assert not store.exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [("--keep .", "new or empty"), ("--keep study.toml", "new or empty"), ("--port 8765", "add --ui")],
)
def test_a_mistake_changes_nothing(tmp_path, options, message):
    (tmp_path / "study.toml").write_text("mine")
    assert message in costreplay("demo", *options.split(), cwd=tmp_path, status=2).stderr
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
