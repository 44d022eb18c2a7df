"""Gateways' spellings, regional profiles, and a user's multiplier."""

import json

import pytest
from builders import MODEL, Transcript, costreplay, ingest, query
from hazards import write_lines

from costreplay.pricing.table import PriceBook, Used

pytestmark = pytest.mark.slow

MILLION_OUT = Used(output=10**6)


@pytest.mark.parametrize(
    ("name", "usd"),
    [
        ("claude-sonnet-4.6", 15),
        ("anthropic/claude-4.5-sonnet-20250929", 15),
        ("databricks-claude-sonnet-4-5", 15),
        ("claude-4-sonnet-20250514", 15),
        ("claude-opus-4-0", 75),
        ("claude-opus-4.5@default", 25),
        ("anthropic/claude-3.5-haiku", 4),
        ("claude-3-5-haiku-latest", 4),
        ("claude-3-opus-20240229", 75),
        ("claude-3-haiku@20240307", 1.25),
        ("us.anthropic.claude-sonnet-4-5-20250929-v1:0", 16.5),
        ("arn:aws:bedrock:eu-west-1:1:inference-profile/eu.anthropic.claude-opus-4-6-v1", 27.5),
        ("global.anthropic.claude-sonnet-4-5-20250929-v1:0", 15),
        ("anthropic.claude-sonnet-4-6", 15),
        ("us.anthropic.claude-opus-4-1-20250805-v1:0", 75),
        *((name, None) for name in ("claude-opus-4-9", "claude-opus-4.10", "claude-sonnet-4-5-mini", "claude-sonnet")),
        *((name, None) for name in ("not-claude-opus-4", "claude-4-sonnet-4", "claude-sonnet-4-5:free")),
    ],
)
def test_spellings(name, usd):
    assert PriceBook().cost(name, MILLION_OUT) == (usd and pytest.approx(usd))


def test_a_users_row_for_one_spelling_leaves_the_others_alone():
    book = PriceBook('prices = [{ model = "claude-sonnet-4.6", input = 1, output = 2 }]')
    assert [book.cost(name, MILLION_OUT) for name in ("claude-sonnet-4.6", MODEL)] == [2, 15]


def test_a_regional_price_survives_redaction(projects, tmp_path):
    arn = "arn:aws:bedrock:us-east-1:123456789012:inference-profile/us.anthropic.claude-sonnet-4-6"
    Transcript().prompt("Go").reply(model=arn, output=100_000).save(projects)
    costreplay("export", tmp_path / "out")
    costreplay("merge", tmp_path / "out", "--store", tmp_path / "team")
    assert query(tmp_path / "team", "select model, cost_usd from requests") == [(f"us.anthropic.{MODEL}", 1.65)]


def test_a_multiplier_scales_everything_and_no_output_says_list_prices(projects, tmp_path):
    searched = {"server_tool_use": {"web_search_requests": 50}}
    Transcript().prompt("Go").reply(output=100_000, usage=searched).save(projects)
    for text in ("multiplier = 0.8", 'prices = [{ model = "other", input = 1, output = 1 }]'):
        (tmp_path / "prices.toml").write_text(text)
        costreplay("prices", tmp_path / "prices.toml")
    assert json.loads(costreplay("daily", "--json").stdout)["totals"]["totalCost"] == 1.6
    costreplay("report", "-o", tmp_path / "r.md")
    outputs = [costreplay(command).stdout for command in ("daily", "tools", "cache", "ingest", "prices")]
    for text in [*outputs, (tmp_path / "r.md").read_text()]:
        assert "list price" not in " ".join(text.replace("-", " ").lower().split())


@pytest.mark.parametrize(
    ("reported", "explanation"), [(1.275, "scaled-totals"), (1.65, "scaled-totals"), (1.2345678, "unexplained")]
)
def test_a_client_that_scales_its_totals_is_recognised(projects, store, reported, explanation):
    listed = {MODEL: {"outputTokens": 100_000, "costUSD": reported}}
    session = Transcript().prompt("Go").reply(output=100_000)
    write_lines(
        session.save(projects),
        [*session.records, {"type": "cost-state", "sessionId": "s1", "totalCostUSD": reported, "modelUsage": listed}],
    )
    ingest(store, projects)
    assert query(store, "select explanation from reconciliations") == [(explanation,)]
    assert query(store, "select is_lower_bound from sessions") == [(False,)]
