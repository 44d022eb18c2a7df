import csv
import re
from datetime import UTC, datetime

import pytest
from builders import Transcript, costreplay, ingest, query

from costreplay.ledger.prices import PriceBook, bare_name
from costreplay.models.errors import InputError

MILLION = 1_000_000
ARN = "arn:aws:bedrock:us-east-1:123456789012:application-inference-profile/abc123"


def cost_of(projects, store, start=datetime(2026, 12, 1, tzinfo=UTC), **reply):
    ingest(store, Transcript(start=start).reply(**{"output": 0} | reply).save(projects))
    return query(store, "select cost_usd from requests")[0][0]


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ({"write": 100_000, "write_1h": 100_000}, 0.375 + 0.6),
        ({"write_1h": 100_000, "usage": {"cache_creation": None}}, 0.375),
        ({"fresh": 100_000, "read": 100_000, "model": "claude-sonnet-4-5"}, 0.33),
        ({"fresh": 100_001, "read": 100_000, "output": 1000, "model": "claude-sonnet-4-5"}, 0.600006 + 0.06 + 0.0225),
        ({"output": 100_000, "model": "claude-opus-4-6", "usage": {"speed": "fast"}}, 15),
        ({"output": MILLION, "usage": {"inference_geo": "us", "server_tool_use": {"web_search_requests": 3}}}, 16.53),
        ({"output": MILLION, "model": "claude-sonnet-4-6-turbo"}, None),
    ],
)
def test_rates(projects, store, reply, expected):
    assert cost_of(projects, store, **reply) == pytest.approx(expected)


@pytest.mark.parametrize(("day", "expected"), [(7, 0.2), (8, 0.1)])
def test_a_request_has_the_price_of_its_day(projects, store, day, expected):
    start = datetime(2026, 10, day, 1, tzinfo=UTC)
    assert cost_of(projects, store, start, read=MILLION, model="claude-sonnet-5-5") == expected


@pytest.mark.parametrize(
    "name",
    [
        "claude-sonnet-4-5-20250929",
        "claude-sonnet-4-5[1m]",
        "claude-sonnet-4-5@20250929",
        "anthropic/claude-sonnet-4-5",
        "us.anthropic.claude-sonnet-4-5-20250929-v1:0",
        "global.anthropic.claude-sonnet-4-5-20250929-v1:0[1m]",
        "arn:aws:bedrock:eu-west-1:1:inference-profile/eu.anthropic.claude-sonnet-4-5-20250929-v1:0",
        "publishers/anthropic/models/claude-sonnet-4-5-v2@20250929",
    ],
)
def test_a_providers_wrapping_is_removed(name):
    assert bare_name(name) == "claude-sonnet-4-5"


def test_a_users_file_reprices_history_and_a_mistake_in_it_changes_nothing(projects, store, tmp_path):
    session = (
        Transcript()
        .reply(output=MILLION, model=ARN)
        .reply(output=MILLION, read=MILLION, model="local")
        .reply(output=MILLION)
    )
    ingest(store, path := session.save(projects))
    path.unlink()
    costs = "select cost_usd from requests order by requested_at"
    assert query(store, costs) == [(None,), (None,), (15,)]
    (file := tmp_path / "mine.toml").write_text(
        f"""aliases = {{ "{ARN}" = "claude-opus-4-6" }}
        prices = [{{ model = "local", input = 10, output = 2 }},
                  {{ model = "claude-sonnet-4-6", input = 1, output = 7 }}]"""
    )
    costreplay("prices", file)
    assert query(store, costs) == [(25,), (3,), (7,)]
    file.write_text('[[prices]]\nmodel = "local"\ninput = 1\nouput = 2')
    assert "did you mean 'output'" in costreplay("prices", file, status=2).stderr
    costreplay("replay")
    assert query(store, costs) == [(25,), (3,), (7,)]
    costreplay("prices", "--reset")
    assert query(store, costs) == [(None,), (None,), (15,)]


def test_a_session_of_only_unpriced_requests_is_unknown_and_not_free(projects, store):
    Transcript().prompt("go").reply(model="mystery").save(projects)
    assert "mystery" in costreplay("ingest").stderr
    assert query(store, "select cost_usd, unpriced_requests from sessions") == [(None, 1)]


def test_the_bundled_table_has_the_published_rates(shared_data):
    with (shared_data.parent / "prices.tsv").open() as file:
        published = [
            (row["model"], int(row["prompt_over"]), row["before"], *map(float, list(row.values())[3:]))
            for row in csv.DictReader(file, delimiter="\t")
        ]
    assert [(*rate[:2], str(rate.before or ""), *rate[3:]) for rate in PriceBook().rates] == published


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[prices]\nmodel = "m"', "prices: expected a list; start each entry with [[prices]]"),
        ('aliases = { us.gateway = "claude-opus-4-6" }', "aliases.us: expected a string, not a table; a key that"),
        ('prices = [{ model = "m", input = 3e-6, output = 15 }]', "give it per million tokens: 3"),
        ('prices = [{ model = "m", input = 3, output = 15, before = 86400 }]', "prices[1].before: expected a date"),
        ('prices = [{ model = "m", input = 3, output = 15, before = "86400" }]', "prices[1].before: expected a date"),
        ('prices = [{ model = "m", input = 3, output = 15, prompt_over = "2e5" }]', "prices[1].prompt_over: "),
    ],
)
def test_a_mistake_in_a_price_file_says_what_to_write(text, message):
    with pytest.raises(InputError, match=re.escape(message)):
        PriceBook(text).check()


def test_the_table_shows_every_tier_and_alias_within_80_columns(tmp_path):
    (file := tmp_path / "mine.toml").write_text(
        """aliases = { gateway = "claude-opus-4-6" }
        prices = [{ model = "local", input = 1, output = 2, prompt_over = 128000, before = 2026-02-01 }]"""
    )
    costreplay("prices", file)
    table = costreplay("prices").stdout
    assert max(map(len, table.splitlines())) <= 80
    assert "…" not in table
    assert re.search(r"^local\n  over 128k, before 2026-02-01 +1 +2 +1.25 +2 +0.1 +1x$", table, re.MULTILINE)
    assert re.search(r"^claude-opus-4-6 +gateway$", table, re.MULTILINE)
