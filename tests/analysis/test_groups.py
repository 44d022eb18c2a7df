"""`--by`, and the filters by model, session, branch pattern and recent date."""

import csv
import io
import json
import zipfile
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from builders import MODEL, Transcript, costreplay, ingest, query, reader_of

from costreplay.analysis.spend import bill_of, usage_by_period
from costreplay.models.filters import Filters
from costreplay.store.archive.pieces import Archive

pytestmark = pytest.mark.slow

HAIKU = "claude-haiku-4-5-20251001"


def pay(transcript, dollars, **more):
    """At the usual model's $15 a million."""
    return transcript.reply(output=dollars * 200_000 // 3, **more)


def link(transcript, number, repository="acme/shop", **changes):
    address = f"https://github.com/{repository}/pull/{number}"
    record = {"type": "pr-link", "sessionId": transcript.session, "timestamp": transcript.wait(1).now.isoformat()}
    transcript.records.append(record | {"prNumber": number, "prUrl": address, "prRepository": repository} | changes)
    return transcript


def on(transcript, branch):
    transcript.branch = branch
    return transcript


def report(*arguments):
    return json.loads(costreplay(*arguments, "--json").stdout)


def groups(by, *arguments):
    return [(row["group"], row["totalCost"]) for row in report("monthly", "--by", by, *arguments)["monthly"]]


@pytest.fixture
def bill(store, projects):
    def of(**filters):
        ingest(store, projects)
        with reader_of(store) as reader:
            return bill_of(reader, Filters(**filters).selection)

    return of


def test_worktrees_fold_into_their_repository_and_a_branch_belongs_to_one(projects):
    pay(Transcript("a"), 3).save(projects)
    pay(Transcript("b", cwd="/work/shop/.claude/worktrees/x", branch="fix"), 6).save(projects)
    pay(Transcript("c", cwd="/work/shop/src"), 9).save(projects)
    pay(Transcript("d", cwd="/other/shop"), 15).save(projects)
    pay(Transcript("e", cwd="/notes", branch=""), 3).save(projects)
    assert groups("repo") == [("/work/shop", 18), ("/other/shop", 15), ("/notes", 3)]
    branches = [("/other/shop:main", 15), ("/work/shop:main", 12), ("/work/shop:fix", 6), ("/notes:(no branch)", 3)]
    assert groups("branch") == branches
    rows = csv.DictReader(io.StringIO(costreplay("weekly", "--by", "branch", "--csv").stdout))
    assert [(row["group"], float(row["totalCost"])) for row in rows] == branches
    table = costreplay("daily", "--by", "branch").stdout
    assert table.startswith("Branch / Date ")
    assert all(f"\n{name} " in table for name in ("other/shop:main", "work/shop:main", "notes:(no branch)"))


def test_by_model_keeps_the_unpriced_apart(projects):
    pay(Transcript(), 3).reply(output=200_000, model=HAIKU).reply(model="mystery").save(projects)
    assert groups("model") == [(MODEL, 3), (HAIKU, 1), ("mystery", None)]
    for other in ("--by-label", "--instances"):
        assert "not both" in costreplay("daily", "--by", "model", other, status=2).stderr


def test_a_session_is_shared_among_its_pull_requests(projects):
    both = pay(Transcript("both"), 3)  # on main, before the first
    link(pay(on(both, "cart"), 6), 1)
    pay(on(both, "main"), 12)  # between them
    # The client repeats the first link on the second's branch.
    link(link(pay(on(both, "tax"), 24), 1), 2)
    pay(on(both, "cart"), 48)
    pay(on(both, "main"), 96).save(projects)
    pay(Transcript("both", agent="a1", start=both.now, branch="cart"), 192).save(projects)
    link(pay(Transcript("other"), 3), 1, "acme/blog").save(projects)
    pay(Transcript("none", branch="cart"), 6).save(projects)
    expected = [("acme/shop#1", 3 + 6 + 48 + 192), ("acme/shop#2", 12 + 24 + 96), ("(no pull request)", 6)]
    assert groups("pr") == [*expected, ("acme/blog#1", 3)]
    assert groups("pr", "--branch", "main", "--session", "bo") == [("acme/shop#2", 108), ("acme/shop#1", 3)]


def test_a_link_needs_only_its_address_or_its_number(projects):
    address = "https://me:password@git.example/acme/shop/-/merge_requests/7?token=x"
    link(pay(Transcript("a"), 9), None, prRepository=None, prUrl=address, timestamp=None).save(projects)
    link(pay(Transcript("b"), 6), "8", prRepository=None, prUrl=None).save(projects)
    link(pay(Transcript("c"), 3), None, prUrl=[]).save(projects)
    assert groups("pr") == [("acme/shop#7", 9), ("/work/shop#8", 6), ("(no pull request)", 3)]


@pytest.mark.parametrize("form", [[], ["--redact"]])
def test_a_bundle_groups_by_pull_request_without_naming_one(projects, tmp_path, form):
    link(pay(Transcript("a"), 6), 987654321, "SECRET/SECRET").save(projects)
    pay(Transcript("b"), 3).save(projects)
    costreplay("export", tmp_path / "out", *form)
    team = tmp_path / "team"
    costreplay("merge", tmp_path / "out", "--store", team)
    (name, cost), rest = groups("pr", "--store", team, "--no-refresh")
    assert (name[0], cost, rest) == ("~", 6, ("(no pull request)", 3))
    archive = Archive(team / "archive")
    held = b"".join(archive.read(piece)[1] for (piece,) in query(team, "select piece_id from internal.pieces"))
    with zipfile.ZipFile(next((tmp_path / "out").glob("*.zip"))) as bundle:
        held += b"".join(map(bundle.read, bundle.namelist()))
    assert b"pull-request" in held
    assert not any(word in held for word in (b"SECRET", b"987654321", b"github"))


@pytest.mark.parametrize("by", ["repo", "branch", "pr", "model"])
def test_the_groups_of_real_transcripts_sum_to_the_bill(public_store, by):
    with reader_of(public_store) as reader:
        spends = [row.usage.spend for row in usage_by_period(reader, Filters(), "week", by=by)]
    assert sum(spend.cost.usd for spend in spends) == pytest.approx(496.58, abs=0.005)
    assert sum(spend.requests for spend in spends) == 4972


def test_a_model_is_chosen_by_family_version_or_pattern(projects, bill):
    names = ["claude-opus-4-20250514", "claude-opus-4-6", "us.anthropic.claude-opus-4-6-v1:0", HAIKU, "our[1m]"]
    transcript = Transcript()
    for place, name in enumerate(names):
        transcript.reply(output=10**place, model=name)
    transcript.save(projects)
    expected = {"opus": 111, "Claude-Opus": 111, "opus-4*": 111, "opus-4": 1, "opus-4-6": 110, "claude-opus-4-6": 110}
    expected |= {HAIKU: 1000, "haiku-4-5": 1000, "our[1m]": 10_000, "op": 0, "%": 0, "[": 0}
    assert {typed: bill(model=typed).spend.output_tokens for typed in expected} == expected
    assert "has these models: " in costreplay("daily", "--model", "sonet").stderr


def test_a_branch_can_be_a_pattern(projects, bill):
    for dollars, branch in ((3, "fix/a"), (6, "fix/b/c"), (12, "prefix/a"), (24, "fix")):
        pay(Transcript(f"s{dollars}", branch=branch), dollars).save(projects)
    expected = {"fix/*": 9, "fix": 24, "fix/?": 3, "*/[ab]": 15, "Fix": 0, "fi_": 0}
    assert {typed: bill(branch=typed).cost.usd for typed in expected} == expected


def test_a_session_is_chosen_by_its_id_or_a_start_that_only_it_has(projects, bill):
    for dollars, session in ((3, "ab"), (6, "abc"), (12, "xyz")):
        pay(Transcript(session), dollars).save(projects)
    assert [bill(session=typed).cost.usd for typed in ("ab", "abc", "x", "yz")] == [3, 6, 12, 0]
    assert report("tools", "--session", "x")["cost_usd"] == report("cache", "--session", "x")["cost_usd"] == 12
    assert "several sessions' ids: ab and abc" in costreplay("daily", "--session", "a", status=2).stderr
    assert "is empty" in costreplay("daily", "--session", "", status=2).stderr


def test_doubts_follow_the_filters(projects, bill):
    lost = Transcript("lost", branch="fix/a").prompt("Go").reply(model=HAIKU).reply(calls=[("c1", "Agent", {})])
    lost.result("c1", toolUseResult={"agentId": "gone"}).save(projects)
    Transcript("whole").prompt("Go").reply(model=HAIKU).save(projects)
    (projects / "-work-shop" / "torn.jsonl").write_text(
        Transcript("torn").prompt("Go").text() + '{"type": "assistant", "message": {"id": "msg_1", "usage": {\n'
    )

    def doubts(**filters):
        found = bill(**filters)
        return found.missing_subagents, found.unread_lines, found.cost.is_lower_bound

    assert doubts() == (1, 1, True)
    assert doubts(session="lo") == doubts(model="sonnet") == doubts(branch="fix/*") == (1, 0, True)
    assert doubts(session="wh") == doubts(model="haiku") == doubts(branch="ma*") == (0, 0, False)
    assert doubts(session="to") == (0, 1, True)


def test_recent_dates_count_from_today_in_the_zone(projects):
    # One whose midnight is hours away, so that the day cannot turn while this runs.
    zone = f"Etc/GMT{datetime.now(UTC).hour - 12:+d}"
    now = datetime.now(ZoneInfo(zone))
    for ago in (0, 1, 7, 8):
        pay(Transcript(f"s{ago}", start=now - timedelta(ago)), 3).save(projects)

    def ages(*flags):
        days = [row["date"] for row in report("daily", "-z", zone, *flags)["daily"]]
        return [(now.date() - datetime.fromisoformat(day).date()).days for day in days]

    assert ages("--since", "7d") == [7, 1, 0]
    assert ages("--since", "yesterday", "--until", "yesterday") == [1]


def test_commands_that_delete_share_or_draft_refuse_filters_that_they_would_not_keep(projects, store, tmp_path):
    pay(Transcript(), 3).reply(model=HAIKU).save(projects)
    costreplay("ingest")
    for command in (
        ["forget", "--yes", "--until", "today", "--model", "haiku"],
        ["forget", "--yes", "--until", "today", "--branch", "x*"],
        ["export", tmp_path / "out", "--model", "haiku"],
        ["export", tmp_path / "out", "--session", "s1"],
        ["study", "init", "--model", "haiku"],
        ["study", "init", "--session", "s1"],
    ):
        assert "No such option" in costreplay(*command, status=2).stderr
    assert query(store, "select count(*) from requests") == [(2,)]
