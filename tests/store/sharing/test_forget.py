import json
import shutil
import signal
import subprocess
import sys
from datetime import datetime

import pytest
from builders import Transcript, costreplay, ingest, query
from hazards import SAMPLE_SPEND, everything_in, fork_of, pieces_of, run, spend, write_lines, write_sample

from costreplay.models.filters import Selection
from costreplay.store.opening import open_writer
from costreplay.store.sharing.export import export
from costreplay.store.sharing.forget import forget, plan_forgetting
from costreplay.store.sharing.merge import merge
from costreplay.store.status_readings import Reading, archive_readings, keep_reading

pytestmark = pytest.mark.slow


def without(*sessions):
    return {session: figures for session, figures in SAMPLE_SPEND.items() if session not in sessions}


def forget_now(store, *sessions, **selection):
    with open_writer(store) as writer:
        forget(writer, plan_forgetting(writer, list(sessions), Selection(**selection)))


@pytest.fixture
def sample(store, projects):
    write_sample(projects)
    ingest(store, projects)


def test_a_session_is_gone_from_every_byte_and_stays_gone(store, projects, sample, tmp_path):
    def check():
        assert spend(store) == without("parent")
        left = everything_in(store)
        assert not [word for word in (b"PARENTSECRET", b"parent.jsonl", b'"parent"', b"parent/") if word in left]

    with open_writer(store) as writer:
        export(writer, tmp_path / "whole", "ann", "with-text")
        export(writer, tmp_path / "redacted", "bob", "redacted")
    (store / "staging" / "left").write_text("PARENTSECRET")
    keep_reading(store, "parent", Reading(1_780_000_000_000_000, 1.5, 1, 1, "2.1.358"))
    assert b"PARENTSECRET" in everything_in(store)

    shown = costreplay("forget", "--session", "pare", stdin="y\n").stdout
    assert "1 session" in shown
    assert "PARENTSECRET" in shown
    assert not list((store / "spool").iterdir())
    check()

    path = projects / "-work-shop" / "parent.jsonl"
    records = [json.loads(line) for line in path.read_text().splitlines()]
    path.write_text(path.read_text().replace(", ", ",  "))
    write_lines(projects / "copy.jsonl", records)
    write_lines(projects / "late-fork.jsonl", [record | {"sessionId": "late"} for record in records[:-1]])
    shutil.copytree(projects, tmp_path / "elsewhere")
    keep_reading(store, "parent", Reading(1_780_000_001_000_000, 2.5, 2, 2, "2.1.358"))
    with open_writer(store) as writer:
        archive_readings(writer.folder)
        writer.ingest([projects, tmp_path / "elsewhere"])
        merge(writer, [tmp_path / "whole", tmp_path / "redacted"])
        writer.replay()
    check()


def test_forgetting_a_fork_leaves_its_parent_whole(store, projects, sample):
    [piece] = pieces_of(store, "parent.jsonl")
    before = piece.read_bytes()
    forget_now(store, "fork")
    ingest(store, projects)
    assert spend(store) == without("fork")
    assert piece.read_bytes() == before
    assert b"Go on" not in everything_in(store)


def test_a_project_goes_with_its_name(store, projects, sample):
    write_lines(
        projects / "-home-SECRET-blog" / "idle.jsonl", [{"type": "summary", "summary": "blog", "leafUuid": "x"}]
    )
    (projects / "-home-SECRET-blog" / "notes.txt").write_text("Not ours")
    ingest(store, projects)
    forget_now(store, project="blog")
    ingest(store, projects)
    assert spend(store) == without("old")
    assert b"blog" not in everything_in(store)


def test_others_in_the_same_piece_or_line_stay_and_the_file_can_grow(store, projects):
    gone = Transcript("gone").prompt("HUSH").reply().reply("HUSH").prompt("HUSH")
    kept = Transcript("kept").prompt("Hello").reply().reply().reply()
    g, k = (transcript.text().splitlines(keepends=True) for transcript in (gone, kept))
    path = projects / "mixed.jsonl"
    projects.mkdir(parents=True)
    for text in (g[0][:-5], g[0][-5:] + k[0] + k[1] + g[1].strip() + k[2] + g[2][:-40] + "\n"):
        with path.open("a") as file:
            file.write(text)
        ingest(store, path)
    forget_now(store, "gone")
    with path.open("a") as file:
        file.write(g[3] + k[3])
    assert ingest(store, path).new_bytes == 1 + len(k[3])
    assert spend(store) == {"kept": (3, 300)}
    assert b"HUSH" not in everything_in(store)


def test_dates_take_only_their_part_of_a_session(store, projects):
    long = Transcript("long").prompt("First").reply(output=1)
    long.wait(86400).prompt("HUSH").reply("HUSH", output=20)
    long.wait(86400).prompt("Third").reply(output=300)
    fork = fork_of(long, "fork").prompt("Fourth").reply(output=4000)
    long.records.append({"type": "ai-title", "aiTitle": "HUSH", "sessionId": "long"})
    ingest(store, long.save(projects), fork.save(projects))
    costreplay("forget", "--since", "2026-06-02", "--until", "2026-06-02", "--yes")
    ingest(store, long.reply(output=50_000).save(projects))
    assert spend(store) == {"long": (3, 50_301), "fork": (1, 4000)}
    assert b"HUSH" not in everything_in(store)


def test_an_open_end_does_not_reach_into_the_future(store, projects):
    transcript = Transcript().prompt("Hi").reply(output=1)
    ingest(store, transcript.save(projects))
    forget_now(store, since=datetime.fromisoformat("2026-01-01"))
    ingest(store, transcript.wait(100 * 365 * 86400).reply(output=20).save(projects))
    assert spend(store) == {"s1": (1, 20)}


def test_what_was_forgotten_redacted_does_not_come_back_whole(store, sample, tmp_path):
    with open_writer(store) as writer:
        export(writer, tmp_path / "whole", "ann", "with-text")
        export(writer, tmp_path / "redacted", "ann", "redacted")
    team = tmp_path / "team"
    with open_writer(team) as writer:
        merge(writer, [tmp_path / "redacted"])
        forget(writer, plan_forgetting(writer, ["parent"], Selection()))
        merge(writer, [tmp_path / "whole"])
    assert spend(team) == without("parent")
    assert b"Find PARENTSECRET" not in everything_in(team)


def test_a_damaged_piece_of_the_session_goes_too(store, sample):
    [piece] = pieces_of(store, "parent.jsonl")
    piece.write_bytes(b"x" + piece.read_bytes()[1:])
    forget_now(store, "parent")
    assert not piece.exists()


@pytest.mark.parametrize(("step", "part"), [(1, "costreplay.duckdb'"), (2, ".zst"), (2, "pending.json")])
def test_a_killed_forget_is_finished_by_the_next_command(store, sample, step, part):
    assert run(f"kill_at({step}, {part!r})", "forget", "--session", "parent", "--yes")[0] == -signal.SIGKILL
    assert spend(store) == without("parent")
    assert b"PARENTSECRET" not in everything_in(store)


def test_nothing_goes_without_a_yes(store, sample):
    assert "nothing was forgotten" in costreplay("forget", "--session", "parent", stdin="n\n", status=1).stderr
    command = [sys.executable, "-P", "-m", "costreplay", "forget", "--project", "shop"]
    refused = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    assert (refused.returncode, "--yes" in refused.stderr) == (2, True)
    for mistake in ([], ["--project", ""], ["--session", ""], ["--project", "nowhere"]):
        costreplay("forget", "--yes", *mistake, status=2)
    assert spend(store) == SAMPLE_SPEND
    assert not (store / "forgotten").exists()


def test_a_name_that_two_projects_have_forgets_neither(store, projects):
    for name, cwd in {"client": "/clients/acme/api", "own": "/home/me/api", "other": "/home/me/API"}.items():
        Transcript(name, cwd=cwd).prompt("Go").reply().save(projects)
    refusal = costreplay("forget", "--project", "api", "--yes", status=2).stderr
    assert "/clients/acme/api, /home/me/API and /home/me/api" in refusal
    costreplay("forget", "--project", "/home/me/api/", "--yes")
    assert set(spend(store)) == {"client", "other"}


@pytest.mark.parametrize("inputs", ["*", "*.json", "projects"])
@pytest.mark.parametrize("is_fork_later", [False, True])
def test_a_fork_does_not_take_on_its_forgotten_parents_cost(shared_data, store, tmp_path, inputs, is_fork_later):
    folder = shared_data / "recorded" / "e_resume_headless"
    parent, fork = (json.loads((folder / name).read_text())["session_id"] for name in ("1_first.json", "4_fork.json"))
    files = [file for path in folder.glob(inputs) for file in (path.rglob("*.jsonl") if path.is_dir() else [path])]
    ingest(store, *(file for file in files if not (is_fork_later and fork in file.read_text())))
    forget_now(store, parent)
    ingest(store, *files)
    costs = f"select round(cost_usd, 4), is_lower_bound from sessions where session_id = '{fork}'"
    assert query(store, costs) == [(0.0135, False)]
    assert parent.encode() not in b"".join(path.read_bytes() for path in store.rglob("*") if path.is_file())
    with open_writer(store) as writer:
        export(writer, tmp_path / "out", "ann", "figures")
    with open_writer(tmp_path / "team") as writer:
        merge(writer, [tmp_path / "out"])
    assert query(tmp_path / "team", costs) == [(0.0135, False)]
    assert query(store, "select count(*) from snapshots where session_id like '~%'") == [(0,)]
