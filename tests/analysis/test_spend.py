import csv
import io
import json
import subprocess
import sys
from datetime import UTC, datetime

import msgspec
import pytest
from builders import MODEL, Transcript, costreplay, ingest

from costreplay.store.archive.pieces import Archive, decode
from costreplay.store.opening import open_writer

pytestmark = pytest.mark.slow

# At $15 a million.
THREE_DOLLARS = 200_000
HAIKU = "claude-haiku-4-5-20251001"


def spend(projects, session, *times, output=THREE_DOLLARS, model=MODEL, **place):
    """One request at each UTC time."""
    transcript = Transcript(session, **place).prompt(f"About {session}")
    for time in times:
        transcript.now = datetime.fromisoformat(time).replace(tzinfo=UTC)
        transcript.wait(-1).reply(output=output, model=model)
    transcript.save(projects)


def report(*arguments):
    return json.loads(costreplay(*arguments, "--json").stdout)


def costs(command, key, *arguments):
    rows = report(command, *arguments)["sessions" if command == "session" else command]
    return [(row[key], row["totalCost"]) for row in rows]


def csv_rows(*arguments):
    return list(csv.DictReader(io.StringIO(costreplay(*arguments, "--csv").stdout)))


def test_a_day_has_ccusages_keys(projects):
    Transcript().prompt("Hi").reply(fresh=1000, output=2000, write=4000, write_1h=5000, read=10_000).save(projects)
    tokens = {"inputTokens": 1000, "outputTokens": 2000, "cacheCreationTokens": 9000, "cacheReadTokens": 10_000}
    doubts = {"unpricedRequests": 0, "isLowerBound": False}
    # 0.003 + 0.03 + 0.015 + 0.03 + 0.003
    totals = tokens | doubts | {"totalTokens": 22_000, "totalCost": 0.081}
    models = {"modelsUsed": [MODEL], "modelBreakdowns": [tokens | doubts | {"modelName": MODEL, "cost": 0.081}]}
    daily = report("claude", "daily", "--offline")
    assert daily["daily"] == [{"date": "2026-06-01"} | totals | models]
    assert daily["totals"] == totals
    assert "list-price" in daily["notes"][-1]


def test_days_follow_the_system_zone_across_daylight_saving(projects):
    # Los Angeles's 1 November has 25 hours.
    spend(projects, "s1", "2026-11-01T06:59:59", "2026-11-01T07:00:00", "2026-11-02T07:59:59", "2026-11-02T08:00:00")
    assert costs("daily", "date") == [("2026-10-31", 3), ("2026-11-01", 6), ("2026-11-02", 3)]
    assert costs("daily", "date", "-s", "20261101", "-u", "2026/11/1") == [("2026-11-01", 6)]
    assert costs("daily", "date", "-z", "UTC", "-o", "desc") == [("2026-11-02", 6), ("2026-11-01", 6)]


def test_a_day_can_begin_at_a_quarter_past(projects):
    spend(projects, "s1", "2026-06-01T18:14:59", "2026-06-01T18:15:00")
    assert costs("daily", "date", "-z", "Asia/Kathmandu") == [("2026-06-01", 3), ("2026-06-02", 3)]


def test_weeks_start_on_sunday_unless_told_otherwise(projects):
    spend(projects, "s1", "2026-05-30T20:00", "2026-05-31T20:00", "2026-06-01T20:00")
    assert costs("weekly", "week") == [("2026-05-24", 3), ("2026-05-31", 6)]
    assert costs("weekly", "week", "-w", "monday") == [("2026-05-25", 6), ("2026-06-01", 3)]
    assert costs("monthly", "month") == [("2026-05", 6), ("2026-06", 3)]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["daily", "--since", "last week"], "is not a date; write it as"),
        (["daily", "--until", "20260230"], "--until '20260230' is not a date"),
        (["daily", "-s", "20260602", "-u", "20260601"], "--since 2026-06-02 is after --until 2026-06-01"),
        (["daily", "-z", "Tokyo"], "Asia/Tokyo"),
        (["daily", "--json", "--csv"], "not both"),
        (["weekly", "-w", "someday"], "is not one of monday"),
    ],
)
def test_bad_arguments_are_explained_before_the_store_is_touched(store, arguments, message):
    assert message in costreplay(*arguments, status=2).stderr
    assert not store.exists()


def test_filters_choose_requests_or_name_what_exists(projects):
    spend(projects, "s1", "2026-06-01T20:00")
    spend(projects, "s2", "2026-06-02T20:00", cwd="/work/blog", branch="draft")
    assert costs("daily", "date", "-p", "/work/blog/") == [("2026-06-02", 3)]
    assert costs("daily", "date", "--branch", "main") == [("2026-06-01", 3)]
    for arguments, message in [
        (["-p", "shpo"], "No requests match --project shpo. The store has these projects: blog and shop."),
        (["-p", "blog", "--branch", "main"], "With --project blog, the store has these branches: draft."),
        (["--label", "ana"], "The store has no labels."),
        (["-s", "20270101"], "there are requests from 2026-06-01 to 2026-06-02"),
    ]:
        done = costreplay("daily", *arguments)
        assert (done.stdout, message in done.stderr) == ("", True), done.stderr


@pytest.mark.parametrize("command", ["daily", "session", "blocks", "tools", "cache"])
def test_an_empty_store_says_so_and_still_gives_json(command):
    done = costreplay(command, "--json")
    assert "The store holds no requests" in done.stderr
    assert [] in json.loads(done.stdout).values()


def test_no_refresh_reads_no_new_file(projects):
    spend(projects, "s1", "2026-06-01T20:00")
    assert costs("daily", "date", "--no-refresh") == []


def test_a_request_with_no_time_is_unknown_not_dropped(projects):
    spend(projects, "s1", "2026-06-01T20:00")
    untimed = Transcript("s2").prompt("When?").reply(output=THREE_DOLLARS)
    for record in untimed.records:
        del record["timestamp"]
    untimed.save(projects)
    assert costs("daily", "date") == [("2026-06-01", 3), ("unknown", 3)]
    assert [(block["startTime"], block["costUSD"]) for block in report("blocks")["blocks"]][-1] == (None, 3)
    assert "unknown" in costreplay("session").stdout
    assert "leave out 1 request of unknown time" in costreplay("daily", "-s", "20260101").stdout


def test_an_unpriced_model_is_never_free(projects):
    spend(projects, "s1", "2026-06-01T20:00")
    spend(projects, "s2", "2026-06-01T21:00", "2026-06-02T21:00", model="claude-new-9")
    table = costreplay("daily", "-b").stdout
    cells = [line.split()[-2:] for line in table.splitlines() if line.startswith(("2026", "Total"))]
    assert cells == [["$3.00", "*"], ["unpriced", "*"], ["$3.00", "*"]]
    assert "2 unpriced requests to claude-new-9" in table
    assert "$0" not in table
    daily = report("daily")
    assert [(day["totalCost"], day["unpricedRequests"]) for day in daily["daily"]] == [(3, 1), (None, 1)]
    assert daily["totals"]["unpricedRequests"] == 2
    assert "claude-new-9" in daily["notes"][0]
    assert [(day["totalCost"], day["unpricedRequests"]) for day in csv_rows("daily")] == [("3.0", "1"), ("", "1")]


def test_a_placeholder_output_count_makes_a_lower_bound(projects):
    Transcript().prompt("Hi").reply(output=THREE_DOLLARS, stop_reason=None).save(projects)
    assert "≥$3.00" in costreplay("monthly").stdout
    assert report("monthly")["totals"]["isLowerBound"]


def test_csv_breakdown_has_a_row_for_each_model_and_no_totals(projects):
    spend(projects, "s1", "2026-06-01T20:00", model=HAIKU)
    spend(projects, "s2", "2026-06-01T21:00")
    assert [(row["modelName"], row["totalCost"]) for row in csv_rows("daily", "-b")] == [(MODEL, "3.0"), (HAIKU, "1.0")]


def test_sessions_come_dearest_first_with_their_subagents(projects):
    spend(projects, "abc1", "2026-06-01T20:00")
    spend(projects, "abd2", "2026-06-01T19:00")
    spend(projects, "abd2", "2026-06-01T19:30", agent="helper")
    assert costs("session", "sessionId") == [("abd2", 6), ("abc1", 3)]
    assert costs("session", "title", "-o", "asc") == [("About abc1", 3), ("About abd2", 6)]
    one = report("session", "--id", "abd")
    assert (one["sessionId"], one["totalCost"]) == ("abd2", 6)
    assert [entry["timestamp"] for entry in one["entries"]] == ["2026-06-01T19:00:00.000Z", "2026-06-01T19:30:00.000Z"]
    assert "several" in costreplay("session", "--id", "ab", status=2).stderr
    assert "abd2 and abc1" in costreplay("session", "--id", "zz", status=2).stderr


def test_transcript_text_stays_text(projects):
    Transcript().prompt("=cmd() \x1b[2J").reply(model="evil\x1b[31m").save(projects)
    done = costreplay("session", "-b")
    assert "\x1b" not in done.stdout + done.stderr
    assert csv_rows("session")[0]["title"].startswith("'=cmd()")


def test_instances_group_days_by_project(projects):
    spend(projects, "s1", "2026-06-01T20:00")
    assert [day["totalCost"] for day in report("daily", "-i")["projects"]["-work-shop"]] == [3]


def test_merged_spend_is_grouped_and_filtered_by_label(projects, store, tmp_path):
    spend(projects, "mine", "2026-06-01T20:00")
    spend(tmp_path / "ana", "hers", "2026-06-01T21:00", "2026-06-01T22:00")
    ingest(tmp_path / "her-store", tmp_path / "ana")
    ingest(store, projects)
    with open_writer(store) as writer:
        for file in (tmp_path / "her-store").rglob("*.zst"):
            piece, content = decode(io.BytesIO(file.read_bytes()))
            Archive(writer.folder.archive).write(msgspec.structs.replace(piece, label="ana"), content)
        writer.adopt_pieces()
    assert costs("daily", "label", "--by-label") == [(None, 3), ("ana", 6)]
    assert costs("session", "label", "--by-label") == [(None, 3), ("ana", 6)]
    assert costs("monthly", "month", "--label", "ana") == [("2026-06", 6)]
    assert "(this store)" in costreplay("weekly", "--by-label").stdout
    starts = [(block["label"], block["startTime"][11:16]) for block in report("blocks", "--by-label")["blocks"]]
    assert starts == [(None, "20:00"), ("ana", "21:00")]


@pytest.mark.parametrize(
    "arguments", [["daily", "-b", "-i"], ["session", "-b"], ["blocks", "-b"], ["tools"], ["cache"]]
)
def test_tables_fit_eighty_columns(projects, arguments):
    transcript = Transcript().prompt("A very long prompt. " * 20)
    billions = {"fresh": 900_000_000, "output": 900_000_000, "write": 900_000_000}
    for model in [MODEL, "us.anthropic.a-model-with-a-very-long-name-and-no-price-v1:0"] * 60:
        transcript.use("mcp__a-server-with-a-long-name__and_a_tool_with_a_longer_one", model=model, **billions)
        transcript.wait(400).reply(model=model, stop_reason=None, **billions)
    transcript.save(projects)
    table = costreplay(*arguments).stdout
    assert "Total" in table
    assert max(map(len, table.splitlines())) <= 80


def test_daily_with_nothing_new_does_little(projects, store):
    spend(projects, "s1", "2026-06-01T20:00")
    costreplay("daily")
    done = subprocess.run(
        [sys.executable, "-P", "-X", "importtime", "-m", "costreplay", "daily"],
        capture_output=True,
        text=True,
        check=True,
    )
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert not imported & {"polars", "scipy", "tree_sitter", "pydantic", "costreplay.ingest.clients.claude_code.client"}
    with open_writer(store) as writer:
        built = {row["model"] for row in writer.database.rows("select model from built")}
    assert not built & {"labels", "counted_calls", "placed_requests"}


@pytest.mark.parametrize(("command", "rows"), [("daily", 87), ("weekly", 36), ("monthly", 13), ("session", 171)])
def test_public_transcripts_sum_to_one_bill(public_store, command, rows):
    found = report(command, "--store", public_store, "--no-refresh", "-z", "UTC")
    listed = found.get(command) or found["sessions"]
    assert len(listed) == rows
    assert round(sum(row["totalCost"] for row in listed), 2) == round(found["totals"]["totalCost"], 2) == 496.58
    assert found["totals"]["outputTokens"] == 2_006_537
