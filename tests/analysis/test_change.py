"""`diff`, and the usage report's comparison with the period before."""

import json
import re
from datetime import UTC, date, datetime, timedelta
from math import fsum
from random import Random

import pytest
from builders import MODEL, START, Transcript, costreplay, ingest, reader_of
from hypothesis import given
from hypothesis import strategies as st

from costreplay.analysis.change import change_between
from costreplay.analysis.change_parts import Basket, Purchase, split_change
from costreplay.analysis.spend import bill_of
from costreplay.models.filters import EVERYTHING, Filters
from costreplay.models.periods import Days, Zone, parse_days

pytestmark = pytest.mark.slow

HAIKU = "claude-haiku-4-5"
DAYS = ("2026-06-01", "2026-06-02")
NOTHING = {"requests": 0, "context": 0, "models-and-prices": 0, "cache-misses": 0, "output": 0}


def session(name, day, *, opening=100_000, growth=10_000, output=1000, model=MODEL, pause=0, lifetime="write", **place):
    """As it stands: 110k written ($0.4125), 100k read ($0.03) and 2k of output ($0.03), or $0.4725."""
    transcript = Transcript(name, start=START + timedelta(day), **place).prompt(f"About {name}")
    transcript.reply(output=output, model=model, **{lifetime: opening}).wait(pause)
    read = 0 if pause else opening
    return transcript.reply(read=read, output=output, model=model, **{lifetime: opening + growth - read})


@pytest.fixture
def change_of(store, projects):
    def between(*transcripts, **filters):
        for transcript in transcripts:
            transcript.save(projects)
        ingest(store, projects)
        with reader_of(store, "change") as reader:
            return change_between(reader, Filters(**filters), *(parse_days(day, "", Zone()) for day in DAYS))

    return between


def parts(change):
    return {part.cause: part.usd for part in change.parts}


def diff(*arguments):
    return json.loads(costreplay("diff", *arguments, "--json").stdout)


@pytest.mark.parametrize(
    ("changes", "cause", "usd"),
    [
        # 100k more written at $3.75 a million, and read once at $0.30.
        ({"opening": 200_000}, "context", 0.405),
        ({"growth": 30_000}, "context", 0.075),
        # Every price is a third.
        ({"model": HAIKU}, "models-and-prices", -0.315),
        # 110k written at $6 in place of $3.75.
        ({"lifetime": "write_1h"}, "models-and-prices", 0.2475),
        # 100k written again at $3.75 in place of being read at $0.30.
        ({"pause": 600}, "cache-misses", 0.345),
        # 4k more at $15.
        ({"output": 3000}, "output", 0.06),
    ],
)
def test_when_one_thing_changes_it_has_the_whole_change(change_of, changes, cause, usd):
    change = change_of(session("a", 0), session("b", 1, **changes))
    assert change.usd == pytest.approx(usd)
    assert parts(change) == pytest.approx(NOTHING | {cause: usd})


def test_more_of_the_same_is_more_requests(change_of):
    change = change_of(session("a", 0), *(session(name, 1) for name in "bcd"))
    assert parts(change) == pytest.approx(NOTHING | {"requests": 2 * 0.4725})


def test_a_context_that_is_no_longer_cached_is_no_larger(change_of):
    cached = Transcript("a").reply(read=100_000)
    uncached = Transcript("b", start=START + timedelta(1)).reply(fresh=100_000)
    assert parts(change_of(cached, uncached)) == pytest.approx(NOTHING | {"cache-misses": 0.3 - 0.03})


def test_two_changes_share_their_joint_effect(change_of):
    later = Transcript("b", start=START + timedelta(1)).reply(output=400_000).reply(output=400_000)
    change = change_of(Transcript("a").reply(output=200_000), later)
    assert parts(change) == pytest.approx(NOTHING | {"requests": 4.5, "output": 4.5})


def test_against_nothing_it_is_all_requests(change_of):
    assert parts(change_of(session("b", 1, pause=600))) == pytest.approx(NOTHING | {"requests": 0.8175})


def test_an_unpriced_period_is_unknown_and_not_a_saving(change_of):
    change = change_of(session("a", 0), session("b", 1, model="mystery"))
    assert (change.usd, change.parts, change.per_prompt.after_usd) == (None, [], None)
    assert "is unknown" in costreplay("diff", *DAYS).stdout


def test_a_prompt_that_is_partly_unpriced_does_not_look_cheap(change_of):
    partly = Transcript("c", start=START + timedelta(1)).prompt("Go").reply(output=1).reply(model="mystery")
    found = change_of(session("a", 0), session("b", 1), partly).per_prompt
    assert (found.ratio, found.after_sessions) == (pytest.approx(1), 1)


@st.composite
def baskets(draw):
    kinds = draw(st.sets(st.sampled_from(["input", "read", "write", "lost", "output", "search"])))
    bought = {kind: (draw(st.integers(1, 10**9)), draw(st.floats(0, 1e-4))) for kind in sorted(kinds)}
    bought |= {"request": (draw(st.integers(0, 10**5)), 0)} if kinds else {}
    return Basket({kind: Purchase(kind, amount, amount * price) for kind, (amount, price) in bought.items()})


@given(baskets(), baskets())
def test_the_parts_sum_to_the_change_and_swap_signs_with_the_periods(before, after):
    old, new = (fsum(each.usd for each in basket.purchases.values()) for basket in (before, after))
    forward = list(split_change(before, after).values())
    noise = 1e-7 + 1e-13 * max(map(abs, forward))
    assert fsum(forward) == pytest.approx(new - old, abs=noise)
    assert [-usd for usd in split_change(after, before).values()] == pytest.approx(forward, abs=noise)


@pytest.mark.parametrize("seed", range(3))
def test_what_random_sessions_bought_sums_to_their_bill(store, projects, seed):
    random = Random(seed)
    for number in range(12):
        transcript = Transcript(f"s{number}").prompt("Go")
        for _ in range(random.randint(1, 8)):
            counts = ("fresh", "output", "read", "write", "write_1h")
            transcript.wait(random.choice([0, 400, 4000])).reply(
                **{name: random.choice([0, random.randrange(150_000)]) for name in counts},
                model=random.choice([MODEL, HAIKU, "claude-sonnet-4-5", "claude-opus-4-6", "mystery"]),
                usage={"server_tool_use": {"web_search_requests": random.randrange(3)}},
            )
        transcript.save(projects)
    ingest(store, projects)
    with reader_of(store, "change") as reader:
        bought = {row.kind: row for row in reader.rows(Purchase, "change/purchases")}
        bill = bill_of(reader, EVERYTHING)
    assert len(bought) == 7
    assert fsum(split_change(Basket({}), Basket(bought)).values()) == pytest.approx(bill.cost.usd, abs=1e-7)


def test_projects_and_sessions_are_named_and_sum_to_the_change(change_of):
    many = [session(f"m{number}", 1, cwd="/work/blog") for number in range(10)]
    change = change_of(session("a", 0, pause=600), session("b", 1, opening=200_000), *many)
    assert [(row.project, row.usd) for row in change.projects] == [("/work/blog", 4.725), ("/work/shop", 0.06)]
    assert [(row.session_id, row.usd) for row in change.sessions[:2]] == [("b", 0.8775), ("a", -0.8175)]
    assert change.sessions[-1].others == 4
    assert fsum(row.usd for row in change.sessions) == pytest.approx(change.usd)
    assert change_of(project="shop").usd == pytest.approx(0.06)


def test_the_session_is_the_unit_of_noise(change_of):
    def chat(name, day, output, prompts):
        transcript = Transcript(name, start=START + timedelta(day))
        for _ in range(prompts):
            transcript.prompt("Go").reply(output=output)
        return transcript

    assert change_of(chat("a", 0, 1000, 40), chat("b", 1, 3000, 40)).per_prompt.verdict == "too-few-sessions"
    more = [chat(f"s{day}{n}", day, (1000 + 2000 * day) + 50 * n, 30) for day in (0, 1) for n in (-2, -1, 1, 2)]
    found = change_of(*more).per_prompt
    assert (found.verdict, found.before_usd, found.after_usd) == ("higher", pytest.approx(0.015), pytest.approx(0.045))
    printed = " ".join(costreplay("diff", *DAYS).stdout.split())
    assert "more than chance explains" in printed
    assert "what changed, not why" in printed


def test_real_months_split_to_the_cent(public_store):
    place = ["--store", public_store, "--no-refresh"]
    months = {
        row["month"]: row["totalCost"] for row in json.loads(costreplay("monthly", "-j", *place).stdout)["monthly"]
    }
    found = diff("2026-04", "2026-05", *place)
    assert fsum(part["usd"] for part in found["parts"]) == pytest.approx(
        months["2026-05"] - months["2026-04"], abs=1e-9
    )
    table = costreplay("diff", "2026-04", "2026-05", *place).stdout.split("\n\n")[2]
    *cents, total = (round(100 * float(sign + figure)) for sign, figure in re.findall(r"([+-])\$([\d.]+)", table))
    assert (len(cents), sum(cents)) == (5, total)


def test_unlike_and_unfinished_periods_are_called_so(projects):
    session("a", 0).save(projects)
    session("b", 2, output=3000).save(projects)
    assert not any("length" in note or "not over" in note for note in diff(*DAYS)["notes"])
    notes = diff("2026-06-01..2026-06-02", "2026-06-03")["notes"]
    assert notes[:2] == [
        "The periods differ in length: 2 days, then 1.",
        "The average day cost $0.24 over 2 days, then $0.53 over 1 day.",
    ]
    found = diff("--at", "2026-06-03", "-z", "UTC")
    assert (found["after"]["is_unfinished"], found["before"]["is_unfinished"]) == (True, False)
    assert (found["before"]["until"], found["before"]["days"]) == ("2026-06-02", found["after"]["days"])
    assert (datetime.now(UTC).date() - date.fromisoformat(found["after"]["until"])).days in (0, 1)
    assert "is not over yet" in found["notes"][0]
    assert found["notes"][1] == "The store has nothing from before 1 Jun 2026."
    assert diff("--at", "2026-06-03", "--until", "2026-06-04")["before"]["since"] == "2026-06-01"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("2026-06", "two periods"),
        ("2026-05 2026-06 --at 2026-06-01", "two periods"),
        ("2026-06 2026-06-03", "share days"),
        ("2026-06-03..2026-06-01 2026-07", "ends before it starts"),
        ("june july", "is not a date"),
        ("2026-05 2026-06 --since 2026-05-03", "only with --at"),
        ("--at 2999-01-01", "is after today"),
        ("--at 2026-06-01 --since 2026-06-01", "no day before"),
    ],
)
def test_periods_that_cannot_be_compared_are_refused(arguments, message):
    assert message in costreplay("diff", *arguments.split(), status=2).stderr


@pytest.mark.parametrize(
    ("period", "previous"),
    [
        ("2026-03", "2026-02"),
        ("2026-01..2026-03", "2025-10..2025-12"),
        ("2026-03-01..2026-03-07", "2026-02-22..2026-02-28"),
    ],
)
def test_the_period_before(period, previous):
    assert parse_days(period, "", Zone()).previous == parse_days(previous, "", Zone())
    assert Days(date.min, date.max).previous.first == date.min


def test_a_report_on_a_period_compares_it_and_names_nothing_from_before(projects, tmp_path):
    session("PAST", 0, cwd="/work/PAST").save(projects)
    session("SECRET", 1, opening=201_000, cwd="/work/SECRET").save(projects)

    def written(*flags):
        costreplay("report", *flags, "-o", tmp_path / "r.md")
        return (tmp_path / "r.md").read_text().replace("\\", "")

    text = written("--since", DAYS[1])
    assert "rose by $0.41**, from $0.47 (1 Jun 2026) to $0.88 (2 Jun 2026)" in text
    assert "| Context size (tokens per request) | +$0.41 | 105.0k | 206.0k |" in text
    assert "PAST" not in text
    assert "SECRET" not in written("--since", DAYS[1], "--model", "*[SECRET]*", "--redact")
    assert "no requests to compare with in May 2026" in written("--since", "2026-06", "--until", "2026-06")
    assert "period before" not in written()
