"""A study adds nothing to the user's totals, and gives what a fresh store gives, or says why not."""

import json

import pytest
from builders import Transcript, costreplay, ingest, query
from study_builders import SESSIONS, TABLE, opening, results, working, write_sessions, write_table

pytestmark = pytest.mark.slow


def test_a_studys_transcripts_stay_out_of_the_store_until_asked_for(store, projects, tmp_path):
    Transcript().prompt("Mine").reply(output=100_000).save(projects)
    write_sessions(tmp_path)
    costreplay("study", "init", tmp_path / "projects", "-o", tmp_path / "draft.toml")
    results(tmp_path, SESSIONS)
    assert json.loads(costreplay("daily", "--json").stdout)["totals"]["totalCost"] == 1.5
    costreplay("replay")
    assert query(store, "select count(*) from runs union all select count(*) from sessions order by 1") == [(1,), (16,)]
    ingest(store, tmp_path / "projects")
    assert query(store, "select count(*) from sessions") == [(17,)]


def test_a_run_that_is_deleted_or_rewritten_leaves_the_study(store, tmp_path, monkeypatch):
    write_sessions(tmp_path)
    ingest(store, tmp_path / "projects")
    results(tmp_path, SESSIONS)
    (tmp_path / "projects" / "-work-shop" / "index-T1.jsonl").unlink()
    working(opening("index", "T2"), "T8").save(tmp_path / "projects")
    used = results(tmp_path, SESSIONS)
    monkeypatch.setenv("COSTREPLAY_STORE", str(tmp_path / "fresh"))
    assert used == results(tmp_path, SESSIONS)
    assert len(used["runs"]) == 15


def test_the_users_own_sessions_are_archived_and_named_once_claude_code_deletes_them(store, projects):
    write_sessions(projects.parent)
    Transcript("other", branch="base").prompt("Other work").reply().save(projects)
    before = results(projects.parent, SESSIONS)
    assert query(store, "select count(*) from sessions") == [(17,)]
    (projects / "-work-shop" / "index-T1.jsonl").unlink()
    manifest = projects.parent / "study.toml"
    done = costreplay("compare", manifest, "--json")
    after = json.loads(done.stdout)
    assert after["comparisons"] == before["comparisons"]
    assert [(run["arm"], run["task"]) for run in after["runs"] if run["is_archived"]] == [("index", "T1")]
    assert "read from the archive: index on T1" in done.stderr
    costreplay("report", manifest, "--redact", "-o", manifest.with_suffix(".md"))
    assert "read from the store's archive: index on T1" in manifest.with_suffix(".md").read_text()


def test_a_forgotten_session_does_not_come_back_through_a_study(store, tmp_path):
    write_sessions(tmp_path)
    ingest(store, tmp_path / "projects")
    (tmp_path / "study.toml").write_text(SESSIONS)
    costreplay("forget", "--session", "index-T1", "--yes")
    done = costreplay("compare", tmp_path / "study.toml", "--json")
    assert (len(json.loads(done.stdout)["runs"]), "told to forget" in done.stderr) == (15, True)


def test_a_run_with_a_cut_off_response_is_a_lower_bound(tmp_path):
    write_sessions(tmp_path)
    path = tmp_path / "projects" / "-work-shop" / "index-T1.jsonl"
    path.write_text(path.read_text()[:-100])
    runs = results(tmp_path, SESSIONS)["runs"]
    assert [(run["arm"], run["task"]) for run in runs if run["is_lower_bound"]] == [("index", "T1")]


def test_a_dated_price_gives_a_table_the_dollars_of_requests(store, projects, tmp_path):
    rows = [
        '{ model = "own", input = 1, output = 10 }',
        '{ model = "own", input = 1, output = 1, before = 2026-07-01 }',
    ]
    (tmp_path / "prices.toml").write_text(f"prices = [{', '.join(rows)}]")
    costreplay("prices", tmp_path / "prices.toml")
    session = Transcript().prompt("Go").reply(model="own", output=10**6)
    ingest(store, session.wait(60 * 86400).reply(model="own", output=10**6).save(projects))
    requests = query(store, "select requested_at, cost_usd from requests order by 1")
    tokens = {"model": "own", "input_tokens": 0, "output_tokens": 10**6}
    write_table(tmp_path, [{"arm": "base", "task": n, "started_at": at} | tokens for n, (at, _) in enumerate(requests)])
    assert [run["cost_usd"] for run in results(tmp_path, TABLE)["runs"]] == pytest.approx([1, 10])
    assert [cost for _, cost in requests] == [1, 10]
