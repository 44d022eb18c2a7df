"""Asking for Codex, and what the commands say of it."""

import json
from datetime import UTC, datetime, timedelta

import pytest
from builders import Transcript, costreplay
from rollouts import START, Rollout

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def both(scratch_home, projects):
    """Claude Code spent $0.015. Codex spent $0.05, of which $0.0225 went on a miss after a pause."""
    now = datetime.now(UTC).replace(microsecond=0) - timedelta(hours=1)
    Transcript(start=now).prompt("One").reply(fresh=0, output=1000, model="claude-sonnet-4-6").save(projects)
    resets_at = (now + timedelta(days=3)).timestamp()
    limits = {"primary": {"used_percent": 40, "window_minutes": 10080, "resets_at": resets_at}, "secondary": None}
    thread = Rollout(now).prompt("Two").reply(fresh=10_000, output=0).wait(1800).prompt("Three")
    thread.reply(fresh=10_000, output=0, limits=limits).save(scratch_home / ".codex" / "sessions")
    return thread


def as_json(*words):
    return json.loads(costreplay(*words, "--json").stdout)


def test_codex_is_mentioned_once_and_read_from_when_it_is_asked_for():
    first, second = costreplay("daily", "--json"), costreplay("daily", "--json")
    assert ("--client all" in first.stderr, second.stderr) == (True, "")
    assert json.loads(second.stdout)["totals"]["totalCost"] == 0.015
    assert as_json("codex", "daily")["totals"]["costUSD"] == 0.05
    assert as_json("claude", "daily")["totals"]["totalCost"] == 0.015
    assert as_json("daily")["totals"]["totalCost"] == 0.065
    assert {row["group"] for row in as_json("monthly", "--by", "client")["monthly"]} == {"claude-code", "codex"}
    assert [row["agent"] for row in as_json("session")["session"]] == ["codex", "claude"]
    assert [block["costUSD"] for block in as_json("blocks")["blocks"]] == [0.015]


def test_ingest_asks_for_it_too(both, scratch_home):
    costreplay("ingest")
    both.reply(fresh=0, read=4000, output=0).save(scratch_home / ".codex" / "archived_sessions")
    assert as_json("daily")["totals"]["totalCost"] == 0.066


def test_misses_go_by_the_counts_and_lifetimes_are_not_computed(both, tmp_path):
    cache = as_json("cache", "--client", "codex")
    assert [(row["cause"], row["lost_tokens"], row["rebuild_usd"]) for row in cache["causes"]] == [
        ("after-pause", 10_000, 0.0225)
    ]
    assert (cache["lifetimes"], cache["pauses"]) == ([], [])
    replayed = as_json("whatif", "--model", "haiku")
    assert replayed["cost_usd"] == 0.015
    costreplay("report", "-o", tmp_path / "usage.md")
    costreplay("report", "--session", both.id, "-o", tmp_path / "session.md")
    refusal = costreplay("whatif", "--client", "codex", status=2).stderr
    for words in (" ".join(cache["notes"]), " ".join(replayed["notes"]), (tmp_path / "usage.md").read_text(), refusal):
        assert "Not computed for Codex" in words


def test_limits_has_its_windows_with_only_its_spend():
    (window,) = as_json("limits", "--client", "all")["windows"]
    assert [window[key] for key in ("client", "window", "used_percentage", "cost_usd")] == [
        "codex",
        "seven-day",
        40,
        0.05,
    ]


def test_a_week_is_not_measured_from_before_its_first_reading():
    (week,) = as_json("limits", "--client", "codex")["weeks"]
    assert (week["from_percentage"], week["usd_per_percent"]) == (40, None)


def test_one_client_can_be_forgotten():
    assert as_json("daily", "--client", "all")["totals"]["totalCost"] == 0.065
    costreplay("forget", "--client", "all", "--yes", status=2)
    assert "1 session" in costreplay("forget", "--client", "codex", "--yes").stdout
    assert as_json("daily")["totals"]["totalCost"] == 0.015


def test_sessions_of_one_minute_are_told_apart_wherever_they_are_named(scratch_home):
    threads = [Rollout(START + timedelta(seconds=n)).prompt(f"Needle {n}").reply() for n in range(2)]
    for thread in threads:
        thread.save(scratch_home / ".codex" / "sessions")
    assert threads[0].id[:8] == threads[1].id[:8]
    found = costreplay("search", "Needle", "--client", "codex").stdout
    assert [thread.id[:13] in found for thread in threads] == [True, True]
