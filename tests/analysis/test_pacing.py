"""Cache misses, gaps and the allocation of cost, against values worked out by hand."""

import tempfile
from pathlib import Path

import pytest
from builders import Transcript, ingest, query
from hypothesis import given, settings
from hypothesis import strategies as st

pytestmark = pytest.mark.slow

MISSES = "select cause, lost_tokens, round(rebuild_usd, 6) from cache_misses"


def opened(**written):
    return Transcript().prompt("one").reply(**written or {"write": 100_000})


def test_a_pause_beyond_the_lifetime_is_an_idle_miss_and_the_person_was_waited_for(projects, store):
    ingest(store, opened().wait(600).prompt("two").reply(read=20_000, write=81_000).save(projects))
    assert query(store, MISSES) == [("idle", 80_000, 0.276)]
    gap = "select gap_seconds, waited_for, person_seconds, model_seconds, cache_lifetime_seconds from requests"
    assert query(store, f"{gap} where gap_seconds is not null") == [(602, "person", 601, 1, 300)]
    turns = "select cache_state, idle_seconds, carried_tokens from turns order by turn_number"
    assert query(store, turns) == [("cold", None, 0), ("expired", 602, 1000)]


@pytest.mark.parametrize(
    ("session", "cause"),
    [
        (lambda: opened(write_1h=100_000).wait(600).reply(write=100_000), "unexplained"),
        (lambda: opened(write_1h=100_000).wait(3700).reply(write=100_000), "idle"),
        (
            lambda: opened().wait(200).line("system", subtype="away_summary").wait(200).reply(write=100_000),
            "unexplained",
        ),
        (lambda: opened().wait(600).line("system", subtype="compact_boundary").reply(write=9000), "compaction"),
        (lambda: opened().wait(600).reply(write=100_000, model="claude-opus-4-6"), "model-switch"),
        (
            lambda: opened().reply(write=100_000, diagnostics={"cache_miss_reason": {"type": "tools_changed"}}),
            "prefix-changed",
        ),
        (lambda: opened().wait(600).warm_reply(), None),
        (lambda: opened().reply(read=96_000, write=5000), None),
        (lambda: opened(write=3000).reply(read=1500, write=2000), None),
    ],
)
def test_counts_decide_whether_there_was_a_miss_and_the_clock_only_names_it(projects, store, session, cause):
    ingest(store, session().save(projects))
    assert query(store, "select cause from cache_misses") == ([(cause,)] if cause else [])


def test_busy_subagents_do_not_hide_their_parents_idle_time(projects, store):
    parent = Transcript().prompt("go").reply(write=50_000, calls=[("call", "Agent", {})])
    agent = Transcript(agent="a1", start=parent.now).reply(write=9000)
    for _ in range(8):
        agent.wait(60).warm_reply()
    parent.wait(500).result("call", toolUseResult={"agentId": "a1"}).reply(write=51_000)
    ingest(store, parent.save(projects), agent.save(projects))
    assert query(store, "select agent_id, cause, waited_for from cache_misses") == [(None, "idle", "tool")]


def test_a_result_is_paid_for_when_written_and_at_each_later_read_until_compaction(projects, store):
    session = Transcript().reply(write=10_000, output=0, text="", calls=[("call", "Read", {})])
    session.result("call", "x" * 400_000).warm_reply("", write=100_000, output=0)
    session.warm_reply("", write=0, output=0).warm_reply("", write=0, output=0)
    ingest(
        store,
        session.line("system", subtype="compact_boundary").reply(read=10_000, write=1000, output=0).save(projects),
    )
    shares = dict(query(store, "select source, cost_usd from cost_shares"))
    assert shares["native-read"] == pytest.approx(0.375 + 2 * 0.03, rel=1e-4)
    assert query(store, "select carry_usd from tool_calls") == [(shares["native-read"],)]
    assert shares["prefix"] + shares["summary"] == pytest.approx(0.0375 + 4 * 0.003 + 0.00375)


tokens = st.sampled_from([0, 1, 3000, 40_000, 250_000])
steps = st.tuples(tokens, tokens, tokens, tokens, st.sampled_from(["prompt", "tool", "compact", "pause", "none"]))


@settings(max_examples=8)
@given(st.lists(st.lists(steps, min_size=1, max_size=8), min_size=5, max_size=10))
def test_shares_sum_to_the_bill_and_none_is_negative_whatever_the_counts(sessions):
    with tempfile.TemporaryDirectory() as folder:
        for number, requests in enumerate(sessions):
            session = Transcript(f"s{number}")
            for fresh, read, write, write_1h, after in requests:
                call = session.new_id("call")
                calls = [(call, "Grep", {})] if after == "tool" else []
                session.reply(fresh=fresh, read=read, write=write, write_1h=write_1h, calls=calls)
                {
                    "prompt": lambda s: s.prompt("more"),
                    "tool": lambda s, call=call: s.result(call, "x" * 500),
                    "compact": lambda s: s.line("system", subtype="compact_boundary"),
                    "pause": lambda s: s.wait(4000),
                    "none": lambda s: s,
                }[after](session)
            session.save(Path(folder) / "projects")
        ingest(store := Path(folder) / "store", Path(folder) / "projects")
        rows = query(
            store,
            """select sum(cost_shares.cost_usd), any_value(sessions.cost_usd), min(cost_shares.cost_usd)
            from sessions join cost_shares using (session_id) group by session_id""",
        )
    assert len(rows) == len(sessions)
    for shares, bill, least in rows:
        assert shares == pytest.approx(bill, abs=1e-6)
        assert least >= 0
