import csv
import random
import re
from datetime import UTC, datetime, time, timedelta

import pytest
from builders import Transcript, costreplay, ingest, query

from costreplay.models.errors import InputError
from costreplay.pricing.lifetimes import lifetime_seconds
from costreplay.pricing.names import bare_name
from costreplay.pricing.table import PriceBook, Used

pytestmark = pytest.mark.slow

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


@pytest.mark.parametrize(("day", "expected"), [(6, 0.2), (7, 0.1)])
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
    rates = [rate for rate in PriceBook().rates if rate.model.startswith("claude")]
    assert [(*rate[:2], str(rate.before or ""), *rate[3:-1]) for rate in rates][:-2] == published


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


def test_a_second_price_file_adds_to_the_first_and_says_what_it_changes(projects, store, tmp_path):
    Transcript().prompt("Go").reply(model="one", output=10**6).reply(model="two", output=10**6).save(projects)
    ingest(store, projects)

    def give(text):
        (tmp_path / "mine.toml").write_text(text)
        said = costreplay("prices", tmp_path / "mine.toml").stdout
        return said, query(store, "select cost_usd from requests order by model")

    assert give('prices = [{ model = "one", input = 1, output = 2 }]')[1] == [(2,), (None,)]
    said, costs = give('aliases = { two = "one" }')
    assert ("replaces" in said, costs) == (False, [(2,), (2,)])
    said, costs = give('prices = [{ model = "two", input = 1, output = 7 }, { model = "one", input = 1, output = 5 }]')
    assert ("replaces what you gave before for two and one" in said, costs) == (True, [(5,), (7,)])


def test_python_and_sql_price_alike_and_agree_on_lifetimes(projects, store):
    chance, book, session, expected = random.Random(7), PriceBook(), Transcript().prompt("Go"), {}
    for number in range(400):
        model = chance.choice(book.rates).model
        used = Used(*(chance.choice([0, chance.randrange(120_000)]) for _ in range(5)), chance.randrange(3))
        is_fast, is_us_only = chance.random() < 0.3, chance.random() < 0.3
        session.now = chance.choice([rate.before for rate in book.rates if rate.before])
        session.now = datetime.combine(session.now, time(), UTC) + timedelta(seconds=chance.choice([-2, -1, 10**6]))
        usage = {"server_tool_use": {"web_search_requests": used.web_searches}}
        usage |= {"speed": "fast" if is_fast else None, "inference_geo": "us" if is_us_only else None}
        tokens = dict(zip(("fresh", "output", "read", "write", "write_1h"), used, strict=False))
        session.reply(**tokens, model=model, usage=usage, id=f"m{number}")
        context = used.input + used.read + used.write_5m + used.write_1h
        cost = book.cost(
            model, used, session.now.date(), context_tokens=context, is_fast=is_fast, is_us_only=is_us_only
        )
        expected[f"m{number}"] = (pytest.approx(cost, abs=1e-9), lifetime_seconds(used.write_5m, used.write_1h))
    ingest(store, session.save(projects))
    lifetime = "internal.lifetime_seconds(cache_write_5m_tokens, cache_write_1h_tokens)"
    rows = query(store, f"select split_part(request_id, ':', 1), cost_usd, {lifetime} from requests")
    assert {name: tuple(rest) for name, *rest in rows} == expected
