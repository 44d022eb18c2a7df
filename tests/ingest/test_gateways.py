"""What one request is, when a response's lines disagree."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from builders import Transcript, all_views, costreplay, ingest, query
from gateway import FINAL, OPENINGS, answer, copy_of, released_sessions
from hypothesis import given, settings
from hypothesis import strategies as st

pytestmark = pytest.mark.slow

TOTALS = "select count(*), round(sum(cost_usd), 6), bool_or(is_lower_bound) from requests"


def tokens(fresh=0, read=0, write=0, output=0, **more):
    names = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens", "output_tokens")
    return dict(zip(names, (fresh, read, write, output), strict=True)) | more


@pytest.mark.parametrize("opening", OPENINGS)
@pytest.mark.parametrize("is_id_constant", [False, True])
def test_an_opening_line_is_part_of_its_response(projects, store, opening, is_id_constant):
    session = Transcript().prompt("Go")
    for number in range(3):
        name, call = "m" if is_id_constant else f"m{number}", f"c{number}"
        session.reply(id=name, stop_reason=None, calls=[(call, "Read", {})], **OPENINGS[opening]).result(call)
        session.reply(id=name, fresh=number * 1000, **FINAL)
    ingest(store, session.save(projects))
    assert query(store, TOTALS) == [(3, 0.909, False)]
    by_call = "select input_tokens from tool_calls join requests using (request_id) order by tool_call_id"
    assert query(store, by_call) == [(0,), (1000,), (2000,)]


def test_a_constant_id_still_parts_responses_that_have_no_stop_reason(projects, store):
    session = Transcript().prompt("Go")
    for number in range(4):
        session.use("Read", id="m", stop_reason="end_turn" if number == 3 else None)
    session.prompt("Stop").warm_reply(id="m", stop_reason=None).prompt("Again").warm_reply(id="m")
    ingest(store, session.save(projects))
    assert query(store, "select count(*) from requests") == [(6,)]


@pytest.mark.parametrize("is_in_a_fork", [False, True])
def test_a_zeroed_copy_adds_nothing(projects, store, is_in_a_fork):
    session = Transcript("b").prompt("Go").reply(id="m", write_1h=50_000, output=2000)
    ingest(store, session.save(projects))
    query(store, "from requests")
    copy = Transcript("c", start=session.now) if is_in_a_fork else session
    ingest(store, copy.reply(id="m", write_1h=50_000, usage=tokens()).save(projects))
    assert query(store, "select session_id, cost_usd from requests") == [("b", 0.33)]


def test_a_relayed_opening_and_the_subagents_own_final_line_are_one_request(projects, store):
    agent = answer(Transcript(agent="a1").prompt("Look"), "estimate", "m")
    parent = Transcript().prompt("Go").line("progress", data={"agentId": "a1", "message": agent.records.pop(1)})
    ingest(store, parent.save(projects), agent.save(projects))
    assert query(store, TOTALS) == [(1, 0.3, False)]


@settings(max_examples=8)
@given(st.lists(st.sampled_from(list(OPENINGS)), min_size=1, max_size=3), st.booleans(), st.data())
def test_it_does_not_matter_where_the_file_was_cut(openings, is_id_constant, data):
    session = Transcript().prompt("Go")
    for n, opening in enumerate(openings):
        answer(session, opening, "m" if is_id_constant else f"m{n}", calls=[("c", "Read", {})], fresh=n).result("c")
    lines = session.text().splitlines(keepends=True)
    with tempfile.TemporaryDirectory() as name:
        path = Path(name) / "s1.jsonl"
        for end in (data.draw(st.integers(1, len(lines))), len(lines)):
            path.write_text("".join(lines[:end]))
            ingest(Path(name) / "cut", path)
            cut = all_views(Path(name) / "cut")
        ingest(Path(name) / "whole", path)
        assert cut == all_views(Path(name) / "whole")
        assert len(cut["requests"]) == len(cut["tool_calls"]) == len(openings)


def test_a_sum_of_passes_has_the_context_of_the_last(projects, store):
    """Their sum would be in Sonnet 4.5's tier for over 200,000 tokens."""
    passes = [
        tokens(read=150_000, write=1000, type="message"),
        tokens(1000, type="advisor_message", model="claude-opus-5"),
        tokens(read=151_000, write=1000, type="message"),
    ]
    model = "claude-sonnet-4-5"
    session = Transcript().prompt("Go").reply(write=150_000, model=model)
    session.reply(read=301_000, write=2000, output=0, model=model, usage={"iterations": passes})
    ingest(store, session.reply(read=152_000, write=30_000, model=model).save(projects))
    assert query(store, "select cost_usd from requests where cache_read_tokens = 301000") == [(0.0978,)]
    assert query(store, "from cache_misses") == []
    assert query(store, "select round(sum(cost_usd), 6) from cost_shares") == [(query(store, TOTALS)[0][1],)]


@pytest.mark.parametrize(("declined_output", "expected"), [(600, 0.515), (0, 0.29)])
def test_an_attempt_is_billed_at_its_own_model_if_it_had_output(projects, store, declined_output, expected):
    attempts = [
        tokens(read=70_000, write=10_000, output=declined_output, type="message", model="claude-fable-5"),
        tokens(read=80_000, output=10_000, type="fallback_message", model="claude-opus-4-8"),
    ]
    session = Transcript().prompt("Go").reply(id="m", model="claude-fable-5", read=70_000, stop_reason=None)
    session.reply(id="m", model="claude-fable-5", read=80_000, output=10_000, usage={"iterations": attempts})
    ingest(store, session.save(projects))
    assert query(store, "select round(sum(cost_usd), 6) from cost_shares") == [(expected,)]


@pytest.mark.parametrize(
    ("category", "output", "expected"), [("cyber", 0, 0), (None, 0, 0), ("bio", 0, 0.15), ("cyber", 1000, 0.165)]
)
def test_a_refusal_before_any_output_is_free_in_most_categories(projects, store, category, output, expected):
    refusal = {"stop_reason": "refusal", "stop_details": {"category": category}}
    ingest(store, Transcript().prompt("Go").reply(write=40_000, output=output, **refusal).save(projects))
    assert query(store, "select cost_usd from requests") == [(expected,)]


def numbered_from_zero(name, command, **result):
    session = Transcript(name).prompt("Go")
    session.reply(id="m", output=0, stop_reason=None).reply(
        id="m", fresh=len(command), calls=[("Bash:0", "Bash", {"command": command})]
    )
    return session.result("Bash:0", f"the output of {command}", **result)


def test_a_call_is_a_copy_only_if_its_response_is(projects, store):
    first, second = numbered_from_zero("a", "ls"), numbered_from_zero("b", "make", is_error=True)
    for session in (first, second, copy_of(first, "c")):
        ingest(store, session.save(projects))
        query(store, "from tool_calls")
    calls = query(store, "select session_id, command, outcome = 'ok' from tool_calls order by 1")
    assert calls == [("a", "ls", True), ("b", "make", False)]


def test_forgetting_a_session_spares_another_with_the_same_ids(projects, store):
    first, second = numbered_from_zero("a", "ls"), Transcript("b").wait(60)
    second.records = numbered_from_zero("b", "make").records
    for record in second.records:
        record["timestamp"] = record["timestamp"].replace("T12", "T13")
    for session in (first, second, copy_of(first, "c")):
        session.save(projects)
    costreplay("forget", "--session", "a", "--yes")
    assert query(store, "select session_id, command, outcome from tool_calls") == [("b", "make", "ok")]
    assert query(store, "select count(*) from internal.seen_responses") == [(2,)]
    assert query(store, "select session_id from internal.seen_results") == [("b",)]


@pytest.mark.parametrize("marks", [{"sessionKind": "bg"}, {"forkedFrom": {"sessionId": "b"}}])
def test_a_marked_copy_pays_for_what_it_adds_and_is_forgotten_alone(projects, store, marks):
    original = Transcript("b").prompt("One").reply(output=100_000)
    original.save(projects)
    copy_of(original, "a", **marks).prompt("Two").reply(output=20_000).save(projects)
    costreplay("ingest")
    turns = "select session_id, prompt, cost_usd from turns order by 1"
    assert query(store, turns) == [("a", "Two", 0.3), ("b", "One", 1.5)]
    costreplay("forget", "--session", "a", "--yes")
    assert query(store, turns) == [("b", "One", 1.5)]


def test_a_session_backgrounded_twice_pays_for_its_own_part(projects, store):
    session = Transcript("c").prompt("One").reply(output=100_000)
    session.save(projects)
    for name, output in (("b", 20_000), ("a", 40_000)):
        session = copy_of(session, name).prompt(name).reply(output=output)
        copy_of(session, name, sessionKind="bg").save(projects)
    costreplay("ingest")
    turns = "select session_id, prompt, cost_usd from turns order by 1"
    assert query(store, turns) == [("a", "a", 0.6), ("b", "b", 0.3), ("c", "One", 1.5)]
    costreplay("forget", "--session", "a", "--yes")
    assert query(store, turns) == [("b", "b", 0.3), ("c", "One", 1.5)]


def test_a_bundle_without_the_marks_of_a_copy_does_not_outrank_them(projects, store, tmp_path):
    """The first release's redacted bundles have none."""
    original = Transcript("b").prompt("One").reply(output=100_000).prompt("Unanswered")
    for folder, marks in ((tmp_path / "bare", {}), (projects, {"forkedFrom": {"sessionId": "b"}})):
        original.save(folder)
        copy_of(original, "a", **marks).prompt("Two").reply(output=20_000).save(folder)
    ingest(tmp_path / "other", tmp_path / "bare")
    costreplay("export", tmp_path / "out", "--redact", "--store", tmp_path / "other")
    costreplay("ingest")
    costreplay("merge", tmp_path / "out")
    sessions = "select session_id, turns, cost_usd from sessions order by 1"
    assert query(store, sessions) == [("a", 1, 0.3), ("b", 2, 1.5)]
    costreplay("forget", "--session", "a", "--yes")
    assert query(store, sessions) == [("b", 2, 1.5)]


def test_a_released_store_keeps_what_it_forgot_and_counts_its_bundle_once(store, projects):
    """The first release made it: it forgot `secret`, and merged `shared` as a redacted bundle. Never make it again."""
    shutil.unpack_archive(Path(__file__).parents[2] / "fixtures" / "gateway-store.tar.xz", store.parent)
    assert query(store, TOTALS) == [(2, 0.6, False)]
    for session in released_sessions():
        session.save(projects)
    costreplay("ingest")
    assert query(store, "select session_id, cost_usd from requests order by 1") == [("fork", 0.3), ("shared", 0.3)]
    assert query(store, "select count(*) from tool_calls") == [(1,)]
    assert query(store, "from internal.seen_responses where request_name like 'm1:%'") == []


def test_a_redacted_bundle_joins_the_lines_of_an_id_that_it_hides(projects, store, tmp_path):
    answer(Transcript().prompt("Go"), "estimate", "resp_a+b==").save(projects)
    costreplay("export", tmp_path / "out", "--redact")
    costreplay("merge", tmp_path / "out", "--store", tmp_path / "team")
    assert query(tmp_path / "team", TOTALS) == [(1, 0.3, False)]


def test_every_shared_case(shared_data):
    program = Path(sys.executable).with_name("costreplay")
    checks = sorted((shared_data / "cases").glob("*/check.sh"))
    done = {
        path.parent.name: subprocess.run(["sh", path, program], capture_output=True, check=False) for path in checks
    }
    assert checks
    assert {name: run.stdout + run.stderr for name, run in done.items() if run.returncode} == {}
