"""Replays that are worked out by hand. Sonnet 4.6: $3 in, $15 out, $3.75 and $6 written, $0.30 read."""

import json
import tempfile
from pathlib import Path

import pytest
from builders import Transcript, costreplay, ingest, query, reader_of
from hypothesis import given, settings
from hypothesis import strategies as st

from costreplay.analysis.whatif import SUBJECTS, Replayer
from costreplay.models.changes import Changes
from costreplay.models.filters import EVERYTHING

pytestmark = pytest.mark.slow


def whatif(*flags):
    return json.loads(costreplay("whatif", "--json", *flags).stdout)


def savings(found):
    return [found[f"saving{end}_usd"] * 1e6 for end in ("_low", "", "_high")]


def growing(steps=4, **first):
    """It opens with 20k tokens, and each later request adds 60k."""
    session = Transcript().prompt("Go.").reply(write=20_000, output=0, **first)
    for _ in range(steps):
        session.warm_reply(write=60_000, output=0)
    return session


REQUESTS = st.fixed_dictionaries(
    {
        "model": st.sampled_from(["claude-sonnet-4-5", "claude-haiku-5-5", "claude-opus-4-7", "own-model"]),
        "usage": st.sampled_from(
            [{}, {"speed": "fast"}, {"inference_geo": "us"}, {"server_tool_use": {"web_search_requests": 2}}]
        ),
        **dict.fromkeys(("fresh", "output", "read", "write", "write_1h"), st.integers(0, 120_000)),
    }
)


@settings(max_examples=8)
@given(st.lists(st.tuples(st.booleans(), st.sampled_from([0, 400, 5000]), REQUESTS), min_size=1, max_size=25))
def test_with_nothing_changed_the_replay_is_the_bill_and_no_change_makes_a_cost_negative(requests):
    threads = [Transcript(), Transcript(agent="a1")]
    for is_subagent, pause, request in requests:
        threads[is_subagent].wait(pause).prompt("Go.").reply(**request)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        ingest(folder / "store", *(thread.save(folder / "projects") for thread in threads))
        costs = [cost for (cost,) in query(folder / "store", "select cost_usd from requests") if cost is not None]
        with reader_of(folder / "store", *SUBJECTS) as reader:
            replayer = Replayer(reader, EVERYTHING)
            for changes in (Changes(), Changes(compact_at=10**9, fresh_after_seconds=10**6)):
                assert replayer.what_if(changes).whatif_usd == (pytest.approx(sum(costs), abs=1e-6) if costs else None)
            changed = replayer.what_if(Changes(60_000, lifetime="5m", fresh_after_seconds=300))
            assert not costs or 0 <= changed.cost_usd - changed.saving_high_usd <= changed.whatif_usd + 1e-7


def test_a_compaction_pays_for_its_summary_and_its_rewrite(projects):
    growing().save(projects)

    def saved(kept):
        # The contexts are 20k, 80k, 140k, 200k and 260k. The fourth passes 190k.
        as_run = (140_000 + 200_000) * 0.3 + 120_000 * 3.75
        summary = 140_000 * 0.3 + 60_000 * 3 + 5000 * 15
        return as_run - summary - (15_000 * 0.3 + (5000 + kept) * 3.75) - ((20_000 + kept) * 0.3 + 60_000 * 3.75)

    found = whatif("--compact-at", "190k")
    assert savings(found) == pytest.approx([saved(48_000), saved(24_000), saved(12_000)])
    assert (found["compactions"], found["setting"]) == (1, '"autoCompactWindow": 223000')
    assert found["sessions"][0]["saving_usd"] == pytest.approx(found["cost_usd"] - found["whatif_usd"])


def test_changes_together_count_an_overlap_once(projects):
    growing().save(projects)
    alone, together = whatif("--compact-at", "190k"), whatif("--compact-at", "190k", "--model", "claude-haiku-4-5")
    assert (together["whatif_usd"], together["over_window"]) == (pytest.approx(alone["whatif_usd"] / 3), [])
    (over,) = whatif("--model", "claude-haiku-4-5")["over_window"]
    assert (over["requests"], over["window_tokens"]) == (1, 200_000)


def test_another_model_prices_all_threads_or_only_subagents(projects):
    Transcript().prompt("Go.").reply(write=10_000, output=1000).save(projects)
    Transcript(agent="a1").prompt("Help.").reply(write=20_000, output=1000).save(projects)
    main, agent = 10_000 * 3.75 + 15_000, 20_000 * 3.75 + 15_000
    assert savings(whatif("--model", "claude-haiku-4-5")) == pytest.approx([(main + agent) * 2 / 3] * 3)
    assert savings(whatif("--subagent-model", "haiku-4-5")) == pytest.approx([agent * 2 / 3] * 3)


def test_a_longer_lifetime_and_a_new_session_each_meet_a_pause(projects):
    growing(1).wait(1800).prompt("Next.").reply(write=81_000, output=0).warm_reply(output=0).save(projects)
    longer = 80_000 * (3.75 - 0.3) - (20_000 + 60_000 + 1000 + 1000) * (6 - 3.75)
    assert savings(whatif("--cache-lifetime", "1h")) == pytest.approx([longer] * 3)
    assert savings(whatif("--fresh-after", "20m")) == pytest.approx(
        [n * (3.75 + 0.3) for n in (12_000, 60_000, 60_000)]
    )
    assert savings(whatif("--fresh-after", "1h")) == [0, 0, 0]


def test_a_filter_sums_only_its_requests_but_replays_their_past(projects):
    growing(3).wait(86_400).prompt("Next.").reply(write=201_000, output=0).save(projects)
    found = whatif("--compact-at", "190k", "--since", "2026-06-02")
    assert (found["compactions"], found["whatif_usd"]) == (0, pytest.approx(45_000 * 3.75e-6))


def test_the_users_own_compactions_are_used_where_there_are_ten(projects):
    session = Transcript().prompt("Go.").reply(write=20_000)
    for _ in range(10):
        session.warm_reply(write=50_000).warm_reply(write=50_000).line("system", subtype="compact_boundary")
        session.reply(read=15_000, write=12_000)
    session.save(projects)
    assert "7k tokens of the conversation, as your own 10 did" in " ".join(whatif("--compact-at", "90k")["assumptions"])


def mounted(name, session):
    schema = {"description": "x" * (4000 - len('{"description": ""}'))}
    tools = [{"name": "Bash"}, {"name": f"mcp__{name}__find", "schema": schema}]
    return session.line("attachment", attachment={"type": "prompt_snapshot", "tools": tools}).prompt("Go.")


def test_a_server_is_weighed_by_the_transcript_or_a_probe_and_kept_if_it_was_called(projects, tmp_path):
    mounted("idle", Transcript()).reply(write=20_000).warm_reply().save(projects)
    mounted("busy", Transcript("s2")).reply(write=20_000).use("mcp__busy__find").save(projects)
    Transcript("s3").prompt("Go.").reply(write=20_000).save(projects)
    assert savings(whatif("--without-server", "idle")) == pytest.approx([n * 4.05 for n in (750, 1000, 1250)])
    (tmp_path / "probe.json").write_text('{"servers": [{"name": "idle", "estimated_tokens": 2000}]}')
    probed = whatif("--without-server", "idle", "--probe", tmp_path / "probe.json")
    assert savings(probed) == pytest.approx([1500 * 4.05, 2000 * 7.8, 2500 * 7.8])
    assert "called 1 time" in costreplay("whatif", "--without-server", "busy", status=2).stderr
    assert "--probe" in costreplay("whatif", "--without-server", "other", status=2).stderr


def test_only_what_saves_at_the_low_end_is_recommended(projects):
    session = growing(2)
    for _ in range(8):
        session.warm_reply(write=10, output=0)
    session.save(projects)
    found = whatif()
    assert [option["change"] for option in found["options"]] == ["--model claude-sonnet-5-6"]
    (doubtful,) = found["doubtful"]
    assert (doubtful["change"].split()[0], doubtful["saving_low_usd"] < 0 < doubtful["saving_usd"]) == (
        "--compact-at",
        True,
    )
    assert savings(whatif(*doubtful["change"].split())) == savings(doubtful)


def test_reports_show_the_options_and_a_single_prompt_that_ran_long(projects, tmp_path):
    growing(30).save(projects)
    costreplay("report", "-o", tmp_path / "usage.md")
    text = (tmp_path / "usage.md").read_text()
    assert text.index("autoCompactWindow") < text.index("1 prompt in 1 session came after") < text.index("When was it")
    costreplay("report", "--session", "s1", "--compact-at", "400k", "-o", tmp_path / "session.html")
    assert "main conversation, replayed" in (tmp_path / "session.html").read_text()


@pytest.mark.parametrize(
    "flags", [("--compact-at", "150"), ("--fresh-after", "60"), ("--model", "gpt-9"), ("--probe", __file__)], ids=str
)
def test_a_wrong_value_is_named(projects, flags):
    growing(0).save(projects)
    assert f"error: {flags[0]}" in costreplay("whatif", *flags, status=2).stderr


def test_with_no_request_or_no_price_nothing_is_claimed(projects):
    assert whatif()["options"] == []
    growing(0, model="own-model").save(projects)
    assert (whatif("--model", "sonnet")["saving_usd"], whatif()["options"]) == (None, [])


def test_the_public_transcripts(public_store):
    with reader_of(public_store, *SUBJECTS) as reader:
        replayer = Replayer(reader, EVERYTHING)
        assert round(replayer.what_if(Changes(model="claude-sonnet-5-6")).whatif_usd, 2) == 142.02
        usual, low = (replayer.what_if(Changes(compact_at=size)) for size in (150_000, 80_000))
    assert [usual.saving_low_usd, usual.saving_usd, usual.saving_high_usd] == pytest.approx([126, 143, 153], rel=0.02)
    assert low.saving_low_usd < -500 < 100 < low.saving_usd < usual.saving_usd
