"""Whose sessions a store takes in by itself, and a store that cannot be written to."""

import json
import os

import pytest
from builders import Transcript, costreplay, ingest, query
from hazards import run

pytestmark = pytest.mark.slow

READ_ONLY = """
import os, sys
def refuse(event, arguments):
    is_writing = event in ("os.rename", "os.remove", "os.mkdir") or (event == "open" and arguments[2] & 3)
    if is_writing and str(arguments[0]).startswith(os.environ["COSTREPLAY_STORE"] + "/"):
        if event != "os.mkdir" or not os.path.exists(arguments[0]):
            raise OSError(30, "Read-only file system")
sys.addaudithook(refuse)
access = os.access
os.access = lambda path, mode: access(path, mode) and not (mode & 2 and str(path) == os.environ["COSTREPLAY_STORE"])
"""


def cost(*arguments):
    return json.loads(costreplay("daily", "--json", *arguments).stdout)["totals"]["totalCost"]


def spend(folder, session, usd):
    return Transcript(session).prompt("Go").reply(output=round(usd / 15e-6)).save(folder)


@pytest.fixture
def bundle(tmp_path):
    ingest(tmp_path / "hers", spend(tmp_path / "ana", "hers", 3))
    costreplay("export", tmp_path / "out", "--label", "ana", "--store", tmp_path / "hers")
    return tmp_path / "out"


def test_a_store_made_by_merge_never_takes_the_readers_sessions(projects, tmp_path, bundle):
    spend(projects, "mine", 1.5)
    team = ("--store", tmp_path / "team")
    costreplay("merge", bundle, *team)
    for command in (
        ["sql", "select 1"],
        ["tools"],
        ["export", tmp_path / "again"],
        ["report", "-o", tmp_path / "r.md"],
    ):
        costreplay(*command, *team)
    assert cost(*team) == 3
    assert "`ingest` into it adds them" in costreplay(*team, "daily").stderr
    costreplay("ingest", *team)
    spend(projects, "later", 6)
    assert cost(*team) == 10.5


def test_the_users_own_store_goes_on_after_a_merge_and_says_what_it_includes(projects, bundle, tmp_path):
    assert cost() == 0
    costreplay("merge", bundle)
    spend(projects, "mine", 1.5)
    assert cost() == 4.5
    for output in (
        costreplay("daily").stdout,
        costreplay("tools", "--json").stdout,
        costreplay("session", "--csv").stderr,
    ):
        assert "This includes $3.00 merged from other stores: ana." in output
    costreplay("report", "-o", tmp_path / "r.md")
    assert "merged from other stores: ana" in (tmp_path / "r.md").read_text().partition("## ")[0]


def test_a_store_of_named_files_gains_nothing_from_a_query(projects, tmp_path):
    spend(projects, "mine", 1.5)
    costreplay("ingest", spend(tmp_path / "runs", "run", 3), "--store", tmp_path / "bench")
    assert (
        costreplay("sql", "select count(*) n from sessions", "--csv", "--store", tmp_path / "bench").stdout == "n\n1\n"
    )


def test_export_and_forget_first_read_what_is_new(projects, store, tmp_path):
    ingest(store, spend(projects, "first", 1.5))
    spend(projects, "second", 3)
    assert "2 sessions" in costreplay("export", tmp_path / "out").stdout
    spend(projects, "third", 6)
    costreplay("forget", "--project", "shop", "--yes")
    assert cost() == 0


@pytest.mark.skipif(os.name != "posix", reason="the stand-in for a read-only disk reads POSIX's flags")
@pytest.mark.parametrize("has_database", [True, False])
def test_a_store_on_a_read_only_disk_is_read_and_not_changed(projects, store, tmp_path, has_database):
    spend(projects, "s1", 1.5)
    costreplay("daily")
    if not has_database:
        (store / "costreplay.duckdb").unlink()
    spend(projects, "s2", 3)
    before = {path: path.stat().st_mtime_ns for path in store.rglob("*")}
    status, errors = run(READ_ONLY, "report", "-o", tmp_path / "r.md")
    assert (status, "read-only, so nothing new was read" in errors) == (0, True)
    assert "cost **\\$1.50**" in (tmp_path / "r.md").read_text()
    assert run(READ_ONLY, "export", tmp_path / "out")[0] == run(READ_ONLY, "sql", "from tool_calls")[0] == 0
    for change in (["ingest"], ["forget", "--session", "s1", "--yes"], ["prices", "--reset"]):
        status, errors = run(READ_ONLY, *change)
        assert (status, "is read-only" in errors) == (1, True)
    assert {path: path.stat().st_mtime_ns for path in store.rglob("*")} == before
    assert query(store, "select count(*) from sessions") == [(1,)]


def test_a_teams_store_stays_one_when_all_in_it_is_forgotten(projects, tmp_path):
    Transcript("mine").prompt("Go").reply().save(projects)
    ingest(tmp_path / "ann", Transcript("hers").prompt("Go").reply().save(tmp_path / "projects"))
    team = ("--store", tmp_path / "team")
    costreplay("export", tmp_path / "out", "--store", tmp_path / "ann")
    costreplay("merge", tmp_path / "out", *team)
    costreplay("forget", "--session", "hers", "--yes", *team)
    costreplay("daily", *team)
    assert query(tmp_path / "team", "from sessions") == []


def test_a_mistyped_store_is_said_to_be_new_once(projects, tmp_path):
    Transcript().prompt("Go").reply().save(projects)
    said = [costreplay("monthly", "--store", "taem", cwd=tmp_path).stderr for _ in range(2)]
    assert said == ["There was no store at taem, so this is a new one of your own sessions.\n", ""]
