"""A million tokens cost $3.75 to write for five minutes, $6 for an hour, and $0.30 to read."""

import json

import pytest
from builders import Transcript, costreplay, ingest, reader_of

from costreplay.analysis.cache import cache_use
from costreplay.analysis.replay.engine import Engine
from costreplay.models.filters import EVERYTHING

pytestmark = pytest.mark.slow

K = 1000


@pytest.fixture
def measure(store, projects):
    def measured(*transcripts):
        for transcript in transcripts:
            transcript.save(projects)
        ingest(store, projects)
        with reader_of(store, "cache", "replay") as reader:
            return cache_use(reader, EVERYTHING, Engine(reader, EVERYTHING))

    return measured


def opened(prompt="Fix the cart", *, session="s1", agent=None, **tokens):
    return Transcript(session, agent=agent).prompt(prompt).reply(output=0, **tokens)


def after(transcript, seconds, **tokens):
    return transcript.wait(seconds).prompt("Next").reply(output=0, **tokens)


def dollars(lifetimes):
    return pytest.approx((lifetimes.cost.usd, lifetimes.five_minute_usd, lifetimes.one_hour_usd))


def test_an_hour_saves_a_miss_after_a_short_pause_but_not_a_long_one(measure):
    transcript = after(opened(write=100 * K), 600, write=110 * K)
    use = measure(after(transcript, 7200, write=120 * K))
    (main,) = use.lifetimes
    # 330k written for five minutes; or 100k + 10k + 120k for an hour, and 100k read.
    assert dollars(main) == (1.2375, 1.2375, 1.38 + 0.03)
    assert (main.misses_avoided_at_one_hour, main.misses_added_at_five_minutes, main.cheaper) == (1, 0, "five-minute")
    assert [(one.cause, one.misses, one.lost_tokens, one.rebuild.usd) for one in use.causes] == [
        ("idle", 2, 210 * K, 0.7245)
    ]
    assert [(miss.title, miss.waited_for, miss.rebuild_usd) for miss in use.dearest_misses] == [
        ("Fix the cart", "person", 0.3795),
        ("Fix the cart", "person", 0.345),
    ]
    assert [(state.cache_state, state.turns) for state in use.turns] == [("expired", 2), ("cold", 1)]
    assert [(pause.over_seconds, pause.pauses, pause.rebuild.usd) for pause in use.pauses] == [
        (300, 1, 0.345),
        (3600, 1, 0.3795),
    ]


def test_five_minutes_adds_a_miss_that_spares_the_shared_prefix(measure):
    transcript = after(opened(read=20 * K, write_1h=80 * K), 600, read=100 * K, write_1h=10 * K)
    (main,) = measure(after(transcript, 60, read=110 * K, write_1h=10 * K)).lifetimes
    # 100k written and 230k read; or 80k + 90k + 10k written, and 20k + 20k + 110k read.
    assert dollars(main) == (0.669, 0.675 + 0.045, 0.669)
    assert (main.misses_added_at_five_minutes, main.cheaper, main.one_hour_share) == (1, "one-hour", 1)


def test_a_fork_can_lose_what_it_inherited(measure):
    parent = opened(write_1h=100 * K)
    fork = Transcript("s2", start=parent.now)
    fork.records = [record | {"sessionId": "s2"} for record in parent.records]
    after(after(fork, 10, read=100 * K, write_1h=10 * K), 600, read=110 * K, write_1h=10 * K)
    # 100k + 10k + 120k written, and 100k read.
    assert measure(parent, fork).lifetimes[0].five_minute_usd == pytest.approx(0.8625 + 0.03)


def test_an_idle_recap_keeps_a_five_minute_cache_warm(measure):
    transcript = opened(write_1h=100 * K).wait(200).line("system", subtype="away_summary", content="Recap")
    (main,) = measure(after(transcript, 200, read=100 * K, write_1h=10 * K)).lifetimes
    assert (main.misses_added_at_five_minutes, main.five_minute_usd) == (0, pytest.approx(0.4125 + 0.03))


def test_other_misses_stay_and_subagents_are_priced_apart(measure):
    switched = after(opened(write=100 * K), 600, write=100 * K, model="claude-sonnet-4-5")
    helper = opened(agent="a1", write_1h=50 * K).reply(output=0, read=50 * K, write_1h=10 * K)
    main, subagents = measure(switched, helper).lifetimes
    assert dollars(main) == (0.75, 0.75, 1.2)
    assert (subagents.thread, dollars(subagents)) == ("subagents", (0.375, 0.24, 0.375))


def test_the_command_gives_the_answer_with_its_assumptions(projects):
    after(opened(write=100 * K), 600, write=100 * K).save(projects)
    text = " ".join(costreplay("cache").stdout.split())
    assert text.startswith("1 cache miss cost $0.3")
    # $0.75 against $0.60 + $0.03.
    assert "a one-hour cache is $0.12 cheaper" in text
    assert "Using only the one-hour one would have saved $0.12." in text
    assert "assumes the same requests" in text
    assert "No requests match --branch other" in costreplay("cache", "--branch", "other").stderr


def test_an_unpriced_miss_costs_an_unknown_sum(projects):
    after(opened(write=100 * K, model="new-9"), 600, write=100 * K, model="new-9").save(projects)
    found = json.loads(costreplay("cache", "--json").stdout)
    assert (found["rebuild_usd"], found["lifetimes"][0]["cheaper"], found["unpriced_requests"]) == (None, None, 2)
    assert "$" not in costreplay("cache").stdout


def test_public_transcripts(public_store):
    found = json.loads(costreplay("cache", "--json", "--store", public_store, "--no-refresh").stdout)
    idle = next(row for row in found["causes"] if (row["cause"], row["thread"]) == ("idle", "main"))
    assert (idle["misses"], round(idle["rebuild_usd"], 2)) == (38, 36.07)
    assert round(sum(row["cost_usd"] for row in found["lifetimes"]), 2) == 496.58
