"""The usage report says true things."""

import re
from datetime import UTC, date

import pytest
from builders import START, Transcript, costreplay, ingest, reader_of

from costreplay.analysis.overview import SUBJECTS, overview
from costreplay.models.filters import Filters
from costreplay.models.periods import Zone
from costreplay.reports.page.blocks import Chart, Fold, Note, Table, spans
from costreplay.reports.page.markdown import to_markdown
from costreplay.reports.usage.page import usage_page

pytestmark = pytest.mark.slow

DAY = 86400


@pytest.fixture
def page_of(store, projects):
    def build(*transcripts, filters=None):
        for transcript in transcripts:
            transcript.save(projects)
        ingest(store, projects)
        with reader_of(store, *SUBJECTS) as reader:
            return usage_page(overview(reader, filters or Filters()), False)

    return build


def words(text):
    return "".join(span if isinstance(span, str) else span.text for span in spans(text))


def blocks(page, kind, anchor=None):
    return [
        b
        for section in page.sections
        if anchor in (None, section.anchor)
        for b in section.blocks
        if isinstance(b, kind)
    ]


def findings(page):
    return {note.title: note for note in blocks(page, Note, "change")}


def dollars(cell):
    return float(re.search(r"[\d.]+", words(cell).replace(",", ""))[0])


def test_the_public_transcripts(public_store):
    with reader_of(public_store, *SUBJECTS) as reader:
        page = usage_page(overview(reader, Filters()), False)
    assert "cost at least $496.58" in words(page.headline)
    assert "list-price" in words(page.caveat)
    assert findings(page)["Pauses let the cache expire"].size == "cost $36.75"
    summed = [table for table in [*blocks(page, Table), blocks(page, Chart)[0].table] if table.total]
    assert len(summed) >= 10
    for table in summed:
        parts = sum(dollars(row[1]) for row in table.rows)
        assert parts == pytest.approx(dollars(table.total[1]), abs=0.01 * len(table.rows)), table.headers


def test_a_clean_session_has_only_a_cheaper_model_to_try(page_of):
    page = page_of(Transcript().prompt("hi").reply(write=10_000, output=1000))
    assert words(page.headline) == "1 session on 1 Jun 2026 cost $0.05."
    assert [note.title for note in blocks(page, Note)] == ["Using claude-sonnet-5-6"]


def test_a_pause_is_priced_beside_the_lifetime_that_covers_it(page_of):
    session = Transcript().prompt("a").reply(write=50_000).wait(600).prompt("b").reply(write=50_000)
    found = findings(page_of(session))
    assert found["Pauses let the cache expire"].size == "cost $0.17"  # 50,000 at $3.75 less $0.30
    assert found["A one-hour cache"].size == "saves $0.06"


def test_an_hour_that_nothing_needed(page_of):
    found = findings(page_of(Transcript().prompt("a").reply(write_1h=40_000)))
    assert found["A five-minute cache"].size == "saves $0.09"


def test_carried_context_counts_only_earlier_conversation_and_ends_at_a_compaction(page_of):
    session = Transcript().prompt("a").reply(write=10_000).warm_reply(write=100_000).prompt("b")
    for _ in range(10):
        session.warm_reply(write=0)
    session.line("system", subtype="compact_boundary").reply(read=10_000, write=50_000).warm_reply()
    note = findings(page_of(session))["Long sessions kept paying for earlier conversation"]
    assert note.size == "cost $0.30"  # ten reads of 100,000 at $0.30
    assert note.evidence.startswith("2 prompts in 1 session")


def test_a_large_result_is_named_and_never_shown(page_of):
    session = Transcript().prompt("a").use("Bash", "cat big.log", "PRIVATE " * 10_000).warm_reply(write=20_000)
    page = page_of(session)
    assert "Large tool results stayed in the context" in findings(page)
    assert "cat big.log" in to_markdown(page)
    assert "PRIVATE" not in to_markdown(page)


def test_only_a_server_that_no_session_called_is_named(page_of):
    mounted = {"type": "deferred_tools_delta", "addedNames": ["mcp__idle__a", "mcp__claude_ai_Busy__a"]}
    connected = {"type": "mcp_instructions_delta", "addedNames": ["claude.ai Busy"]}
    first = Transcript().line("attachment", attachment=mounted).line("attachment", attachment=connected)
    page = page_of(first.prompt("a").reply(), Transcript("s2").prompt("b").use("mcp__claude_ai_Busy__a"))
    note = findings(page)["1 MCP server was turned on and never called"]
    assert note.blocks[0].blocks[0].rows == [["idle", "1", "1", "deferred"]]


@pytest.mark.parametrize(("days", "unit", "bars"), [(4, "day", 5), (140, "week", 21), (800, "month", 27)])
def test_empty_periods_are_drawn(page_of, days, unit, bars):
    (chart,) = blocks(page_of(Transcript().prompt("a").reply().wait(days * DAY).prompt("b").reply()), Chart)
    assert f"per {unit}" in chart.title
    assert len(chart.data["spend"]) == bars


def test_a_chart_by_week_still_has_its_days(page_of):
    session = Transcript().prompt("a").reply(output=10_000).wait(DAY).reply(output=20_000).wait(140 * DAY).reply()
    (fold,) = blocks(page_of(session, filters=Filters(zone=Zone(UTC))), Fold, "when")
    assert [row[:2] for row in fold.blocks[0].rows[:2]] == [["2026-06-01", "$0.15"], ["2026-06-02", "$0.30"]]


def test_the_systems_zone_is_named_for_a_reader_elsewhere(projects, tmp_path):
    Transcript().prompt("a").reply().save(projects)
    costreplay("report", "-o", tmp_path / "u.md")
    assert "times are in PST/PDT" in (tmp_path / "u.md").read_text()


def test_a_call_to_a_missing_tool_did_not_run_and_fail(page_of):
    session = Transcript().prompt("a").use("Teleport", {}, "No such tool available: Teleport", is_error=True)
    table = blocks(page_of(session), Table, "shares")[-1]
    row = dict(zip(table.headers, table.total, strict=True))
    assert (row["Failed"], row["No result"]) == ("–", "1")


def test_unpriced_is_never_zero(page_of):
    page = page_of(Transcript().prompt("a").reply(model="mystery", write=5000))
    assert "unknown" in words(page.headline)
    assert not re.search(r"\$0\.00.*\|", to_markdown(page))
    page = page_of(Transcript("s2").prompt("b").reply(output=10_000))
    assert "at least $0.15" in words(page.headline)
    assert "leaves out 1 unpriced request" in words(page.caveat)
    assert all(table.total[1] == "$0.15 + unpriced" for table in blocks(page, Table) if table.total)


def test_placeholder_output_is_a_lower_bound(page_of):
    page = page_of(Transcript().prompt("a").reply(output=10_000, stop_reason=None))
    assert "at least $0.15" in words(page.headline)
    assert blocks(page, Table, "models")[0].total[1] == "≥\xa0$0.15"
    page = page_of(Transcript("s2").prompt("b").reply(output=0, write=100_000))
    (lifetimes,) = blocks(page, Fold, "cache")
    assert lifetimes.blocks[0].rows[0][3] == "≥\xa0$0.75"  # and 100,000 written at $6


def test_an_unexplained_gap_reaches_the_headline(page_of):
    session = Transcript().prompt("a").reply(output=10_000)
    session.records.append({"type": "cost-state", "sessionId": "s1", "totalCostUSD": 5.15})
    assert "differs by an unexplained $5.00" in words(page_of(session).caveat)


def test_a_line_that_was_not_read_reaches_the_headline(page_of, projects):
    path = Transcript().prompt("a").use("Bash", "ls").save(projects)
    path.write_text(path.read_text() + '{"type": "assistant", "mess\n')
    page = page_of()
    assert "1 line that may record a request could not be read" in words(page.caveat)
    assert page.figures[2].value == "≥\xa01"


def test_filters_narrow_every_table(page_of):
    session = Transcript().prompt("early").reply(output=10_000).wait(3 * DAY).prompt("late").reply(output=20_000)
    page = page_of(session, filters=Filters(since=date(2026, 6, 3)))
    tables = [table for table in blocks(page, Table) if table.total and table not in blocks(page, Table, "before")]
    assert {table.total[1] for table in tables} == {"$0.30"}
    assert "No requests match" in words(page_of(filters=Filters(until=START.date(), branch="other")).headline)


def test_the_command_refreshes_unless_told_not_to(projects, tmp_path):
    Transcript().prompt("a").reply(output=10_000).save(projects)
    costreplay("report", "--no-refresh", "-o", tmp_path / "u.md")
    assert "holds no requests" in (tmp_path / "u.md").read_text()
    costreplay("report", cwd=tmp_path)
    assert "$0.15" in (tmp_path / "usage.html").read_text()


def test_two_stores_of_the_same_files_give_the_same_bytes(shared_data, public_store, tmp_path):
    ingest(tmp_path / "other", shared_data / "transcripts")
    for name, store in (("a.html", public_store), ("b.html", tmp_path / "other")):
        costreplay("report", "--no-refresh", "--store", store, "-o", tmp_path / name)
    assert (tmp_path / "a.html").read_bytes() == (tmp_path / "b.html").read_bytes()


@pytest.mark.parametrize(
    "arguments",
    [
        ["-o", "u.pdf"],
        ["-o", "missing/u.html"],
        ["study.toml", "--since", "20260101", "-o", "u.md"],
        ["study.toml", "--session", "a", "-o", "u.md"],
        ["--session", "a", "--branch", "main", "-o", "u.md"],
    ],
)
def test_wrong_usage_is_refused_before_any_work(store, tmp_path, arguments):
    costreplay("report", *arguments, status=2, cwd=tmp_path)
    assert not store.exists()
