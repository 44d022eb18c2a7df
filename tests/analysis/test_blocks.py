import json
from datetime import UTC, datetime, timedelta

import pytest
from builders import Transcript, costreplay, ingest, reader_of

from costreplay.analysis.blocks import usage_by_block, with_limit
from costreplay.cli.options import filter_options

pytestmark = pytest.mark.slow


def at(time):
    return datetime.fromisoformat(f"2026-06-{time}")


def spend(projects, *times, session="s1", **place):
    """$3 and 200,000 tokens at each time."""
    transcript = Transcript(session, **place).prompt("Go")
    for time in times:
        transcript.now = time.replace(tzinfo=UTC)
        transcript.wait(-1).reply(output=200_000)
    transcript.save(projects)


def blocks_of(store, projects, now="30T00:00", since=None, project=None):
    ingest(store, projects)
    with reader_of(store) as reader:
        return usage_by_block(reader, filter_options(since, None, "UTC", project, None, None), at(now))


def outline(blocks):
    return [
        (block.started_at, block.ends_at, "gap" if block.is_gap else block.usage.spend.cost.usd) for block in blocks
    ]


def test_a_block_opens_on_the_hour_and_lasts_five(store, projects):
    spend(projects, *map(at, ["01T09:40", "01T14:00:00", "01T14:00:01", "02T01:20"]))
    assert outline(blocks_of(store, projects)) == [
        (at("01T09:00"), at("01T14:00"), 6),
        (at("01T14:00"), at("01T19:00"), 3),
        (at("01T19:00:01"), at("02T01:20"), "gap"),
        (at("02T01:00"), at("02T06:00"), 3),
    ]


def test_filters_do_not_move_a_window(store, projects):
    spend(projects, at("01T22:10"), at("02T04:10"))
    spend(projects, at("02T01:10"), session="s2", cwd="/work/blog")
    assert outline(blocks_of(store, projects, project="blog")) == [(at("01T22:00"), at("02T03:00"), 3)]
    assert outline(blocks_of(store, projects, since="20260602")) == [(at("02T04:00"), at("02T09:00"), 3)]


def test_the_active_block_is_projected_at_its_own_rate(store, projects):
    spend(projects, at("01T09:10"), at("01T09:40"))
    (block,) = blocks_of(store, projects, now="01T12:00")
    assert block.is_active
    # $6 in half an hour, with two hours left.
    assert (block.pace.usd_per_hour, block.pace.remaining_minutes) == (pytest.approx(12), 120)
    assert (block.pace.projected_usd, block.pace.projected_tokens) == (30, 2_000_000)
    assert not blocks_of(store, projects, now="01T14:00")[0].is_active


@pytest.mark.parametrize("now", ["01T09:20", "01T12:00"])
def test_a_burst_is_not_projected(store, projects, now):
    spend(projects, at("01T09:10:00"), at("01T09:10:04"), at("01T09:19:59"))
    blocks = blocks_of(store, projects, now=now)
    assert [(block.is_active, block.pace) for block in blocks] == [(True, None)]
    assert with_limit(blocks, 5_000_000)[0].limit is None
    assert with_limit(blocks, 500_000)[0].limit.status == "exceeds"


@pytest.mark.parametrize(
    ("limit", "tokens", "status"),
    [
        (2_500_000, 2_500_000, "ok"),
        (2_000_000, 2_000_000, "warning"),
        (1_999_999, 1_999_999, "exceeds"),
        ("max", 200_000, "exceeds"),
    ],
)
def test_the_active_block_is_held_against_a_limit(store, projects, limit, tokens, status):
    spend(projects, at("01T02:10"), at("01T09:10"), at("01T09:40"))
    *earlier, active = with_limit(blocks_of(store, projects, now="01T12:00"), limit)
    assert (active.limit.tokens, active.limit.projected_tokens, active.limit.status) == (tokens, 2_000_000, status)
    assert [block.limit for block in earlier] == [None, None]


def test_a_block_can_have_another_length(projects):
    spend(projects, *map(at, ["01T09:40", "01T11:00:00", "01T11:00:01"]))
    blocks = json.loads(costreplay("blocks", "--json", "--session-length", 2).stdout)["blocks"]
    assert [(block["endTime"][11:16], block["costUSD"]) for block in blocks] == [("11:00", 6), ("13:00", 3)]


def test_active_and_recent_choose_by_the_clock(projects):
    now = datetime.now(UTC)
    spend(projects, now - timedelta(days=9))
    assert "No block is active" in costreplay("blocks", "--active").stderr
    spend(projects, *(now - timedelta(minutes=ago) for ago in (1440, 20, 10)), session="s2")

    def chosen(*flags):
        blocks = json.loads(costreplay("blocks", "--json", *flags).stdout)["blocks"]
        return [(block["costUSD"], block["isActive"]) for block in blocks if not block["isGap"]]

    assert chosen("--recent") == [(3, False), (6, True)]
    assert chosen("--active") == [(6, True)]
    text = costreplay("blocks", "-a", "-t", "max").stdout
    assert "At $36.00 an hour" in text
    assert "That would be" in text
    assert "of the limit of 200,000 tokens" in text


@pytest.mark.parametrize(("hours", "needed"), [(5, "10 min"), (24, "48 min")])
def test_a_block_with_no_pace_says_why_and_where_it_stands(projects, hours, needed):
    spend(projects, datetime.now(UTC) - timedelta(minutes=1))
    text = " ".join(costreplay("blocks", "-a", "-t", 100_000, "-n", hours).stdout.split())
    assert f"no forecast until its first and last requests are {needed} apart" in text
    assert "It is already at 200% of the limit of 100,000 tokens" in text
    assert "would" not in text


def test_public_transcripts_fall_into_ccusages_blocks(public_store):
    blocks = json.loads(costreplay("blocks", "--json", "--store", public_store, "--no-refresh").stdout)["blocks"]
    assert len(blocks) == 205
    assert sum(block["entries"] for block in blocks) == 4972
    assert round(sum(block["costUSD"] for block in blocks), 2) == 496.58
    assert (blocks[0]["id"], blocks[0]["entries"], blocks[0]["costUSD"]) == ("2025-06-14T23:00:00.000Z", 34, 0.6982101)
    assert blocks[1]["id"] == "gap-2025-06-15T04:54:55.558Z"
