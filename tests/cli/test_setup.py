"""`costreplay setup`, and the commands that it writes, run as Claude Code runs them."""

import json
import os
import stat
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from builders import Transcript, costreplay, query
from filelock import FileLock
from hypothesis import given
from hypothesis import strategies as st
from lab import lab, wait_until  # noqa: F401

from costreplay.ingest.clients.claude_code.settings import Program, with_costreplay, without_costreplay
from costreplay.models.errors import CostreplayError
from costreplay.models.json_file import JsonFile

pytestmark = [pytest.mark.slow, pytest.mark.skipif(os.name == "nt", reason="the commands are run by sh")]

STATUS = json.dumps({"session_id": "s1", "cost": {"total_cost_usd": 1.25}, "note": "it's 100%s \\n $HOME"})
THEIRS = {
    "env": {"API_TOKEN": "not-to-be-shown", "NAME": "Zoë"},
    "hooks": {"SessionEnd": [{"matcher": "clear", "hooks": [{"type": "command", "command": "bye"}]}], "Stop": []},
    "statusLine": {"type": "command", "command": "echo mine", "padding": 2},
    "alwaysThinkingEnabled": True,
}
PROGRAM = Program(Path("/Ada's tools/python"), Path("/my $store"), has_sh=True)


@pytest.fixture
def settings(scratch_home):
    (scratch_home / ".claude").mkdir()
    return scratch_home / ".claude" / "settings.json"


def as_client(command, folder):
    """With neither costreplay on the PATH nor the store in the environment."""
    env = {name: value for name, value in os.environ.items() if name != "COSTREPLAY_STORE"} | {"PATH": "/usr/bin:/bin"}
    options = {"input": STATUS, "capture_output": True, "text": True, "timeout": 60}
    return subprocess.run(command, shell=True, env=env, cwd=folder, check=False, **options)


def hook_in(settings):
    return json.loads(settings.read_text())["hooks"]["SessionEnd"][-1]["hooks"][0]["command"]


def archivers(store):
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.cmdline()[-2:] == ["costreplay.cli.session_end", str(store)]:
                found.append(process)
    return found


def test_nothing_changes_without_a_yes(settings, store):
    assert "session-end" in costreplay("setup", "--dry-run", "--yes").stdout
    for answer in ("", "n\n"):
        assert "--yes" in costreplay("setup", stdin=answer, status=1).stderr
    assert "Nothing to change" in costreplay("setup", "--remove").stdout
    assert not settings.exists()
    assert not store.exists()
    costreplay("setup", stdin="y\n")
    assert list(json.loads(settings.read_text())) == ["statusLine", "hooks"]
    costreplay("setup", "--remove", "--yes")
    assert json.loads(settings.read_text()) == {}


@pytest.mark.parametrize(("start", "indent", "end"), [("", 2, "\n"), ("\ufeff", "\t", "\r\n")])
def test_everything_else_is_kept_and_remove_gives_back_the_same_bytes(settings, tmp_path, start, indent, end):
    real = tmp_path / "dotfiles.json"
    before = (start + json.dumps(THEIRS, indent=indent, ensure_ascii=False) + "\n").replace("\n", end).encode()
    real.write_bytes(before)
    real.chmod(0o640)
    settings.symlink_to(real)
    assert "not-to-be-shown" not in costreplay("setup", "--yes").stdout
    once = real.read_bytes()
    after = json.loads(once)
    assert list(after) == list(THEIRS)
    assert after["hooks"]["SessionEnd"][:-1] == THEIRS["hooks"]["SessionEnd"]
    assert after["statusLine"]["padding"] == 2
    assert "Nothing to change" in costreplay("setup").stdout
    assert real.read_bytes() == once
    costreplay("setup", "--remove", "--yes")
    assert (real.read_bytes(), settings.is_symlink(), stat.S_IMODE(real.stat().st_mode)) == (before, True, 0o640)


@pytest.mark.parametrize(
    "content",
    [
        b'{"a": 1,}',
        b"[]",
        b'{"a": 1, "a": 2}',
        b'{"a": 1e999}',
        b"\xff{}",
        b'{"hooks": []}',
        b'{"hooks": {"SessionEnd": 1}}',
    ],
)
def test_damaged_settings_are_refused_and_left_alone(settings, content):
    settings.write_bytes(content)
    assert str(settings) in costreplay("setup", "--yes", status=2).stderr
    assert settings.read_bytes() == content


def test_a_change_made_while_the_user_was_thinking_is_not_lost(settings):
    file = JsonFile(settings)
    settings.write_text('{"model": "opus"}')
    with pytest.raises(CostreplayError, match="has just changed"):
        file.save({"a": 1})
    assert [path.read_text() for path in settings.parent.iterdir()] == ['{"model": "opus"}']


def test_a_folder_that_cannot_be_a_store_is_refused_at_once(settings, tmp_path):
    (tmp_path / "notes.txt").touch()
    assert "not a store" in costreplay("setup", "--yes", "--store", tmp_path, status=2).stderr
    assert not settings.exists()


@given(st.text(min_size=1))
def test_any_status_line_comes_back_after_costreplay_has_moved(command):
    theirs = {"statusLine": {"type": "command", "command": command}}
    moved = Program(Path("/new/python"), None, has_sh=True)
    again, _ = with_costreplay(with_costreplay(theirs, PROGRAM)[0], moved)
    assert again == with_costreplay(theirs, moved)[0] != theirs
    assert without_costreplay(again) == theirs


def test_a_status_line_that_already_runs_costreplay_is_the_users_own():
    theirs = {"statusLine": {"type": "command", "command": "costreplay statusline"}}
    changed, notes = with_costreplay(theirs, PROGRAM)
    assert changed["statusLine"] == theirs["statusLine"]
    assert "already runs" in notes[0]
    assert without_costreplay(changed) == theirs


def test_both_status_lines_get_the_input_and_ours_is_recorded(settings, store, tmp_path):
    settings.write_text(json.dumps({"statusLine": {"type": "command", "command": "cat; printf 'two'; exit # it's"}}))
    costreplay("setup", "--yes")
    (tmp_path / "json.py").write_text("raise SystemExit('the project was imported')")
    shown = as_client(json.loads(settings.read_text())["statusLine"]["command"], tmp_path).stdout.splitlines()
    assert shown[:2] == [STATUS, "two"]
    assert shown[2].startswith("$1.25")
    assert (store / "spool" / "s1").is_dir()


def test_once_costreplay_is_gone_their_line_works_and_the_hook_succeeds(tmp_path):
    changed, _ = with_costreplay(THEIRS, PROGRAM)
    shown = as_client(changed["statusLine"]["command"], tmp_path)
    assert (shown.returncode, shown.stdout.strip()) == (0, "mine")
    assert as_client(changed["hooks"]["SessionEnd"][-1]["hooks"][0]["command"], tmp_path).returncode == 0


def test_hooks_return_while_the_store_is_locked_and_one_archives_later(settings, projects, tmp_path):
    store = tmp_path / "Ada's $store"
    transcript = Transcript().prompt("keep me").reply(output=10_000).save(projects)
    costreplay("setup", "--yes", "--store", store)
    with FileLock(store / "costreplay.lock"):
        for _ in range(3):
            done = as_client(hook_in(settings), tmp_path)
            assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
        wait_until(lambda: len(archivers(store)) == 1)
        assert os.getsid(archivers(store)[0].pid) != os.getsid(0)
    wait_until(lambda: not archivers(store))
    transcript.unlink()
    assert query(store, "select prompt, cost_usd from turns") == [("keep me", pytest.approx(0.15))]
    costreplay("forget", "--session", "s1", "--yes", "--store", store)


def test_the_hook_says_nothing_of_a_store_that_cannot_be_written(tmp_path):
    (tmp_path / "file").touch()
    for store in (tmp_path / "file" / "store", "~no-such-user/store"):
        done = costreplay("session-end", "--store", store, stdin="not JSON")
        assert done.stdout + done.stderr == ""
    wait_until(lambda: not archivers(tmp_path / "file" / "store"))


def test_the_real_client_has_its_whole_session_archived(lab):  # noqa: F811
    lab.serve({"prompt": "Say hello", "steps": [{"text": "Hello."}]})
    subprocess.run([sys.executable, "-P", "-m", "costreplay", "setup", "--yes"], env=lab.env, check=True)
    user = [] if os.getuid() == 0 else ["-U", "--preserve-credentials"]
    client = ["nsenter", "-t", str(lab._api.pid), "-n", *user, lab.client, "-p", "Say hello"]
    done = subprocess.run(client, env=lab.env, cwd=lab.repo, input="", capture_output=True, text=True, check=True)
    assert (done.stdout, "hook" in done.stderr.lower()) == ("Hello.\n", False)
    store = lab.home / "store"
    wait_until(lambda: not archivers(store))
    assert query(store, "select prompt, requests from turns") == [("Say hello", 1)]
    assert "Nothing new" in costreplay("ingest", lab.home / ".claude" / "projects", "--store", store).stdout
