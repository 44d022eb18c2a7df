import csv
import io
import json
import re

import pytest
from builders import Transcript, costreplay

pytestmark = pytest.mark.slow


def tools(*arguments):
    return json.loads(costreplay("tools", "--json", *arguments).stdout)


def allotted(use):
    return sum(row["cost_usd"] or 0 for row in use["buckets"] + use["other_shares"])


def opened(**options):
    return Transcript(**options).prompt("Go").reply(write=10_000)


def test_calls_are_counted_by_bucket_tool_and_server(projects):
    transcript = opened().use("Bash", "grep -r x .", "a" * 300).use("Bash", "rg y", "Exit code 1", is_error=True)
    transcript.use("Bash", "grep z f", "Permission to use Bash with command grep z f has been denied.", is_error=True)
    transcript.use("mcp__docs__find").use("Bash", "frobnicate --all now").use("Bash", "frobnicate").warm_reply()
    transcript.save(projects)
    use = tools()
    search = next(row for row in use["buckets"] if row["bucket"] == "bash-search")
    assert [search[key] for key in ("calls", "ran", "ok", "error", "denied")] == [3, 2, 1, 1, 1]
    assert search["result_bytes"] == 300 + 11 + 61
    assert {row["tool"]: row["calls"] for row in use["tools"]} == {"Bash": 5, "mcp__docs__find": 1}
    assert [(row["server"], row["calls"]) for row in use["servers"]] == [("docs", 1)]
    assert use["unknown_commands"] == [{"program": "frobnicate", "calls": 2, "example": "frobnicate"}]
    assert allotted(use) == pytest.approx(use["cost_usd"])
    table = costreplay("tools").stdout
    assert table.startswith("5 tool calls ran, of 6 that were made.")
    assert use["rule_set"] in table
    assert "shares of the bill" in table
    rows = list(csv.DictReader(io.StringIO(costreplay("tools", "--csv").stdout)))
    summed = sum(float(row["cost_usd"]) for row in rows if row["kind"] in ("bucket", "other"))
    assert summed == pytest.approx(use["cost_usd"])


def test_a_result_is_paid_for_when_written_and_at_each_later_read(projects):
    transcript = opened().use("Read", text="a" * 39_600).warm_reply(write=10_000).warm_reply().warm_reply()
    transcript.save(projects)
    # 9,900 of the 10,000 new tokens are the result's: written at $3.75, then read twice at $0.30.
    assert tools()["buckets"][0]["cost_usd"] == pytest.approx(9900 * 4.35e-6)


def test_shares_sum_to_the_bill_when_a_filter_cuts_a_session(projects):
    transcript = opened().use("Read", text="a" * 40_000).warm_reply(write=10_000)
    transcript.wait(86_400).prompt("More").use("Grep").warm_reply().save(projects)
    first, second = tools("--until", "20260601"), tools("--since", "20260602")
    assert [row["tool"] for use in (first, second) for row in use["tools"]] == ["Read", "Grep"]
    # 21,000 tokens written, 21,000 read, 300 of output.
    assert allotted(first) == pytest.approx(0.07875 + 0.0063 + 0.0045)
    assert allotted(second) == pytest.approx(second["cost_usd"])
    assert second["other_shares"][0]["source"] == "carried-in"


def test_unreadable_lines_make_counts_lower_bounds(projects):
    path = opened().use("Read").save(projects)
    path.write_text(path.read_text() + '{"type":"assistant","message":{"id":\n')
    opened(session="s2", cwd="/work/blog").use("Read").save(projects)
    assert "Counts of calls may be too low: 1 line could not be read." in costreplay("tools").stdout
    assert tools("--project", "blog")["unreadable_lines"] == 0


def test_calls_of_an_unpriced_model_have_no_dollars(projects):
    Transcript().prompt("Go").use("Read", model="new-9").warm_reply(model="new-9").save(projects)
    use = tools()
    assert (use["cost_usd"], use["buckets"][0]["cost_usd"], use["buckets"][0]["unpriced_calls"]) == (None, None, 1)
    assert "$" not in costreplay("tools").stdout


def test_a_call_on_a_line_without_usage_is_counted(projects):
    transcript = opened().use("Read")
    del transcript.records[-2]["message"]["usage"]
    transcript.save(projects)
    assert [(row["calls"], row["cost_usd"]) for row in tools()["tools"]] == [(1, None)]


def test_public_transcripts(public_store):
    use = tools("--store", public_store, "--no-refresh")
    assert sum(row["calls"] for row in use["buckets"]) == sum(row["calls"] for row in use["tools"]) == 5291
    assert round(allotted(use), 2) == 496.58
    assert "carried-in" not in [share["source"] for share in use["other_shares"]]
    cut = tools("--store", public_store, "--no-refresh", "-s", "20260520", "-u", "20260520")
    assert allotted(cut) == pytest.approx(cut["cost_usd"])


def test_search_bench_has_eight_searches_and_two_denials(shared_data):
    costreplay("ingest", shared_data / "studies" / "search-bench")
    search = next(row for row in tools("--branch", "bench/vectors")["buckets"] if row["bucket"] == "bash-search")
    assert (search["ran"], search["denied"]) == (8, 2)


def test_long_paths_that_end_alike_are_told_apart(projects):
    transcript = Transcript().prompt("Read")
    for copy in ("otter", "heron"):
        transcript.use("Read", {"file_path": f"/work/{copy}/lib/a_long_folder_name/live/views/session.ex"})
    transcript.warm_reply().save(projects)
    shown = costreplay("tools", "--by", "path").stdout
    key = dict(re.findall(r"^(\[\d\]) /work/(\w+)/", shown, re.MULTILINE))
    assert sorted(key.values()) == ["heron", "otter"]
    assert re.findall(r"^(\[\d\]) …\S+/session.ex ", shown, re.MULTILINE) == list(key)
