"""What a stream's events and results say of its requests."""

import json

import pytest
from builders import MODEL, Transcript, costreplay, ingest, query
from hazards import write_lines

pytestmark = pytest.mark.slow

TOTALS = "select count(*) filter (purpose != 'remainder'), round(sum(cost_usd), 6) from requests"


def tokens(fresh=0, read=0, write=0, output=0, **more):
    names = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens", "output_tokens")
    return dict(zip(names, (fresh, read, write, output), strict=True)) | more


def said(kind, **fields):
    return {"type": kind, "session_id": "s", **fields}


def spoken(name, call=None, stop_reason=None, **counts):
    content = [{"type": "tool_use", "id": call, "name": "Read", "input": {}}] if call else []
    message = {"id": name, "model": MODEL, "content": content, "stop_reason": stop_reason, "usage": tokens(**counts)}
    return said("assistant", message=message)


def started(name, **counts):
    return said("stream_event", event={"type": "message_start", "message": spoken(name, **counts)["message"]})


def ended(usage, **delta):
    event = {"type": "message_delta", "delta": {"stop_reason": "end_turn"} | delta, "usage": usage}
    return said("stream_event", event=event)


def result(model=MODEL, others=None, **counts):
    names = ("inputTokens", "cacheReadInputTokens", "cacheCreationInputTokens", "outputTokens")
    usages = {model: tokens(**counts)} | (others or {})
    listed = {name: dict(zip(names, usage.values(), strict=True)) for name, usage in usages.items()}
    return said("result", subtype="success", usage=usages[model], modelUsage=listed)


def totals_of(store, path, *stages):
    for lines in stages:
        write_lines(path, lines)
        ingest(store, path)
        found = query(store, TOTALS)
    return found[0]


PASSES = [
    tokens(write=20_000, type="message"),
    tokens(40_000, output=1000, type="advisor_message", model="claude-opus-5"),
    tokens(read=20_000, type="message"),
]
ATTEMPTS = [tokens(write=20_000, output=1000, type="message"), {"type": "fallback_message", "model": "claude-opus-4-8"}]
# Each follows a start with 20,000 written, which cost $0.075. 1,000 output tokens cost $0.015.
ENDINGS = {
    "output alone": (ended({"output_tokens": 1000}), (1, 0.09)),
    "no cache counts": (ended({"input_tokens": 1000, "output_tokens": 1000}), (1, 0.093)),
    "nulls": (ended(tokens(1000, None, None, 1000)), (1, 0.093)),
    "zeros": (ended(tokens(output=1000)), (1, 0.09)),
    "other counts": (ended(tokens(read=20_000, output=1000)), (1, 0.021)),
    "searches": (ended(tokens(output=1000, server_tool_use={"web_search_requests": 3})), (1, 0.12)),
    "free refusal": (ended(tokens(), stop_reason="refusal", stop_details={"category": "cyber"}), (1, 0)),
    "billed refusal": (ended(tokens(), stop_reason="refusal", stop_details={"category": "bio"}), (1, 0.075)),
    "advisor": (ended(tokens(read=20_000, write=20_000, output=1000, iterations=PASSES)), (2, 0.096 + 0.225)),
    "fallback": (ended(tokens(20_000, output=1000, iterations=ATTEMPTS)), (2, 0.09 + 0.125)),
}


@pytest.mark.parametrize("name", ENDINGS)
def test_the_last_event_changes_what_it_names_even_if_it_comes_later(store, tmp_path, name):
    ending, expected = ENDINGS[name]
    opening = [started("m", write=20_000), spoken("m", write=20_000)]
    assert totals_of(store, tmp_path / "run.jsonl", opening, [*opening, ending]) == pytest.approx(expected)


def test_an_advisor_counts_once_beside_the_transcript_and_in_a_bundle(store, projects, tmp_path):
    ending, expected = ENDINGS["advisor"]
    totals_of(store, tmp_path / "run.jsonl", [started("m", write=20_000), ending])
    costreplay("export", tmp_path / "out", "--redact")
    costreplay("merge", tmp_path / "out", "--store", tmp_path / "team")
    session = Transcript("s").prompt("Go")
    session.reply(id="m", read=20_000, write=20_000, output=1000, usage={"iterations": PASSES})
    ingest(store, session.save(projects))
    assert query(store, TOTALS) == query(tmp_path / "team", TOTALS) == [pytest.approx(expected)]


@pytest.mark.parametrize("names", ["mn", "mm"])
def test_an_array_of_partial_messages_comes_to_its_result(store, tmp_path, names):
    """All of it is one line, so no event is known to follow a response."""
    lines = [started(names[0]), ended(tokens(write=20_000, output=1000))]
    lines += [started(names[1]), ended(tokens(read=20_000, output=1000))]
    (tmp_path / "run.json").write_text(json.dumps([*lines, result(read=20_000, write=20_000, output=2000)]))
    ingest(store, tmp_path / "run.json")
    assert query(store, TOTALS) == [(len(set(names)), 0.111)]


@pytest.mark.parametrize("cut", range(1, 7))
def test_responses_that_all_open_with_one_id_and_zeros_stay_apart(store, tmp_path, cut):
    lines = [started("m"), spoken("m", "a"), ended(tokens(write=20_000, output=1000))]
    lines += [started("m"), ended(tokens(read=20_000, output=1000)), spoken("m", "b")]
    assert totals_of(store, tmp_path / "run.jsonl", lines[:cut], lines) == (2, 0.111)
    by_call = "select cost_usd from requests join (select tool_call_id, request_id from tool_calls) using (request_id)"
    assert query(store, by_call + " order by tool_call_id") == [(0.09,), (0.021,)]


@pytest.mark.parametrize("stop_reason", [None, "end_turn"])
@pytest.mark.parametrize(("haiku_input", "expected"), [(0, 0.096024), (60_000, 0.156024)])
def test_a_result_replaces_a_streams_estimates(store, tmp_path, stop_reason, haiku_input, expected):
    lines = [spoken("m1", None, stop_reason, fresh=21_000), spoken("m2", None, stop_reason, fresh=25_000)]
    lines.append(result(others={"claude-haiku-4-5": tokens(haiku_input)}, fresh=8, read=20_000, write=24_000))
    assert totals_of(store, tmp_path / "run.jsonl", lines) == (2, expected)


@pytest.mark.parametrize(("region", "factor"), [("us", 1.1), ("global", 1)])
def test_answers_take_the_price_of_the_profile_that_the_client_names(store, projects, tmp_path, region, factor):
    profile, counts = f"{region}.anthropic.{MODEL}", {"write": 20_000, "output": 1000}
    write_lines(tmp_path / "runs" / "ended.jsonl", [spoken("m1", write=20_000), result(profile, **counts)])
    killed = [said("system", subtype="init", model=profile), spoken("m2", **counts)]
    write_lines(tmp_path / "runs" / "killed.jsonl", [line | {"session_id": "killed"} for line in killed])
    Transcript("typed").prompt("Go").reply(**counts).line("cost-state", modelUsage={profile: {}}).save(projects)
    Transcript("direct").prompt("Go").reply(**counts).save(projects)
    ingest(store, tmp_path / "runs", projects)
    expected = dict.fromkeys(["s", "killed", "typed"], 0.09 * factor) | {"direct": 0.09}
    assert dict(query(store, "select session_id, cost_usd from sessions")) == pytest.approx(expected)


@pytest.mark.parametrize(("second", "expected"), [("m2", (2, 0.18)), ("m1", (1, 0.09))])
def test_a_run_with_the_same_total_counts_if_it_made_requests_of_its_own(store, tmp_path, second, expected):
    lines = []
    for number, name in enumerate(["m1", second]):
        lines += [said("system", subtype="init", model=MODEL), spoken(name, write=20_000)]
        lines += [result(write=20_000, output=1000) | {"uuid": f"{number}{again}"} for again in "ab"]
    assert totals_of(store, tmp_path / "log.jsonl", lines) == expected


@pytest.mark.parametrize(("second_total", "output"), [({"write": 24_000}, 3000), ({"write": 44_000}, 2000)])
def test_two_results_in_one_file_add_up_unless_the_lines_show_one_counter(store, tmp_path, second_total, output):
    first = [spoken("m1", write=20_000), result(write=20_000, output=1000)]
    write_lines(tmp_path / "log.jsonl", [*first, spoken("m2", write=24_000), result(output=2000, **second_total)])
    ingest(store, tmp_path / "log.jsonl")
    assert query(store, "select sum(cache_write_5m_tokens), sum(output_tokens) from requests") == [(44_000, output)]


def test_a_streams_estimates_and_the_transcript_are_the_same_requests(store, projects, tmp_path):
    session = Transcript("s").prompt("Go").reply(id="m", write=20_000, output=1000, calls=[("c", "Read", {})])
    ingest(store, session.result("c").reply(id="m", read=20_000, output=1000).save(projects))
    lines = [spoken("m", "c", fresh=21_000), said("user"), spoken("m", fresh=25_000)]
    assert totals_of(store, tmp_path / "run.jsonl", lines) == (2, 0.111)
    assert query(store, "select count(*) from tool_calls") == [(1,)]
