"""`costreplay limits`: windows from the status line's readings, and the month's budget."""

import json
from datetime import UTC, datetime, timedelta

import pytest
from builders import Transcript, costreplay, ingest, reader_of

from costreplay.analysis.budget import budget_of
from costreplay.analysis.limits import limits_of
from costreplay.models.periods import utc_now, zone_named

pytestmark = pytest.mark.slow

RESET = "01T14:00"


def at(time):
    return datetime.fromisoformat(f"2026-06-{time}") if isinstance(time, str) else time


def seconds(time):
    return at(time).replace(tzinfo=UTC).timestamp()


def reading(time, used, *, session="s1", resets=RESET, window="five_hour", total=None):
    return {
        "session_id": session,
        "tap_time": time and seconds(time),
        "cost": {"total_cost_usd": used / 10 if total is None else total},
        "rate_limits": {window: {"used_percentage": used, "resets_at": resets and seconds(resets)}},
    }


def weekly(time, used, resets="08T00:00", **more):
    return reading(time, used, resets=resets, window="seven_day", **more)


def spend(projects, *times, session="s1", **changes):
    """$3 at each time."""
    transcript = Transcript(session, start=at(times[0]).replace(tzinfo=UTC) - timedelta(seconds=2)).prompt(session)
    for time in times:
        transcript.now = at(time).replace(tzinfo=UTC)
        transcript.wait(-1).reply(output=200_000, **changes)
    transcript.save(projects)


def save(projects, readings):
    projects.mkdir(parents=True, exist_ok=True)
    (projects / "status.jsonl").write_text("".join(f"{json.dumps(each)}\n" for each in readings))
    return projects


@pytest.fixture
def limits(store, projects):
    def found(now, *readings):
        ingest(store, save(projects, readings))
        with reader_of(store, "limits") as reader:
            return limits_of(reader, at(now))

    return found


def test_a_window_fills_at_the_pace_of_its_last_hour(limits, projects):
    spend(projects, "01T08:59", "01T09:30")
    spend(projects, "01T10:00", "01T10:30", session="s2")
    (window,) = limits("01T11:05", reading("01T09:30", 5), reading("01T10:00", 10), reading("01T11:00", 55)).windows
    assert (window.state, window.used_percentage, window.resets_at) == ("current", 55, at(RESET))
    assert (window.pace.percent_per_hour, window.pace.fills_at) == (45, at("01T12:00"))
    assert [(one.session_id, one.cost.usd) for one in window.sessions] == [("s2", 6), ("s1", 3)]


def test_readings_seconds_apart_give_the_pace_since_the_start(limits):
    (window,) = limits("01T11:00", reading("01T10:59:55", 20), reading("01T11:00", 24)).windows
    assert window.pace == (at("01T09:00"), 12, None, 60)


@pytest.mark.parametrize(
    ("now", "readings", "state", "no_pace"),
    [
        ("01T09:02", [reading("01T09:01", 2), reading("01T09:02", 9)], "current", "too-early"),
        ("01T09:00", [weekly("01T01:00", 2), weekly("01T09:00", 30)], "current", "too-early"),
        ("01T11:00", [reading("01T11:00", 100)], "current", "full"),
        ("01T11:00", [reading("01T11:00", 30, resets=None)], "current", "unknown-time"),
        ("01T11:00", [reading(None, 30)], "stale", "unknown-time"),
        ("01T12:00", [reading("01T11:00", 30)], "stale", "stale"),
        ("01T14:00", [reading("01T13:59", 30)], "reset", "reset"),
        ("01T17:00", [reading("01T11:00", 30, resets=None)], "reset", "reset"),
    ],
)
def test_what_has_no_pace(limits, now, readings, state, no_pace):
    (window,) = limits(now, *readings).windows
    assert (window.state, window.pace, window.no_pace) == (state, None, no_pace)


def test_an_idle_session_makes_a_reading_neither_lower_nor_newer(limits):
    idle = [
        reading("01T11:58", 20, session="s2"),
        reading("01T11:59", 40),
        reading("01T12:00", 40, session="s3", total=0),
    ]
    (window,) = limits("01T12:00", reading("01T11:00", 40), *idle).windows
    assert (window.used_percentage, window.read_at, window.state) == (40, at("01T11:00"), "stale")


def test_a_fall_that_one_session_saw_is_real(limits):
    (window,) = limits("01T11:00", reading("01T10:00", 80), reading("01T11:00", 16, total=9)).windows
    assert (window.used_percentage, window.pace) == (16, None)


def test_bare_json_is_dated_by_its_cache(limits):
    cache = {"ttl": "1h", "expires_at": seconds("01T12:00")}
    (window,) = limits("01T11:10", reading(None, 30) | {"prompt_cache": cache}).windows
    assert (window.read_at, window.state) == (at("01T11:00"), "current")


def test_two_accounts_are_kept_apart_and_a_second_of_difference_is_not_one(limits, projects):
    spend(projects, "01T10:40")
    spend(projects, "01T10:40", "01T10:41", session="s2")
    first = [reading("01T10:00", 5), reading("01T11:00", 9, resets="01T14:00:01")]
    windows = limits("01T11:00", *first, reading("01T10:50", 70, session="s2", resets="01T15:30")).windows
    assert [(window.used_percentage, window.cost.usd) for window in windows] == [(9, 3), (70, 6)]


def test_a_window_that_was_reset_early_gives_way(limits):
    windows = limits("03T10:00", weekly("02T10:00", 60), weekly("03T10:00", 1, "10T09:00")).windows
    assert [window.used_percentage for window in windows] == [1]


def test_dollars_per_percent_week_by_week(limits, projects):
    spend(projects, "01T10:00", "02T10:00", "03T10:00", "04T10:00", "09T10:00", "16T10:00")
    spend(projects, "01T10:00", session="s2")
    first = [
        weekly("01T10:00", 4, session="s2", total=3),
        weekly("03T10:00", 16),
        weekly("09T09:00", 16, session="idle"),
    ]
    weeks = limits("16T11:00", *first, weekly("09T10:00", 10, "15T00:00"), weekly("16T10:00", 1, "22T00:00")).weeks
    assert not any(week.cost.is_lower_bound for week in weeks)
    assert [(week.cost.usd, week.per_percent.usd) for week in weeks] == [(6, 0.5), (3, 0.3), (3, None)]


def test_a_session_with_no_transcript_is_known_by_its_totals(limits):
    (week,) = limits("02T11:00", weekly("01T10:00", 10, total=50), weekly("02T10:00", 30, total=60)).weeks
    assert (week.per_percent.usd, week.per_percent.is_lower_bound) == (0.5, True)


def shown(*flags):
    windows = json.loads(costreplay("limits", "--json", *flags).stdout)["windows"]
    return [(window["used_percentage"], window["cost_usd"]) for window in windows]


def live_session(folder, session, used):
    now = utc_now()
    spend(folder, now - timedelta(minutes=5), session=session)
    return save(folder, [reading(now, used, session=session, resets=now + timedelta(hours=3))])


def test_readings_survive_replay_and_go_with_their_session(projects):
    live_session(projects, "mine", 50)
    assert "the five-hour window will fill in" in " ".join(costreplay("limits").stdout.split())
    costreplay("replay")
    assert shown("--no-refresh") == [(50, 3)]
    costreplay("forget", "--session", "mine", "--yes")
    assert shown() == []


@pytest.mark.parametrize("form", [[], ["--redact"], ["--with-text"]])
def test_a_teammates_windows_are_not_yours(projects, tmp_path, form):
    ingest(tmp_path / "ana", live_session(tmp_path / "theirs", "hers", 90))
    costreplay("export", tmp_path / "bundle", "--label", "ana", "--store", tmp_path / "ana", *form)
    live_session(projects, "mine", 20)
    costreplay("ingest")
    costreplay("merge", tmp_path / "bundle")
    assert (shown(), shown("--label", "ana")) == ([(20, 3)], [(90, 3)])


def test_a_window_that_has_reset_is_said_to_have(projects):
    save(projects, [reading("01T11:00", 30)])
    assert "has reset since its last reading, of 30%" in costreplay("limits").stdout
    assert shown() == [(None, None)]


def test_with_no_readings_it_says_how_to_get_them():
    assert "run `costreplay setup`" in costreplay("limits").stdout


@pytest.mark.parametrize(
    ("times", "now", "spent", "forecast"),
    [
        ([datetime.fromisoformat("2026-05-02"), "02T00:00", "09T00:00"], "11T00:00", 6, 18),
        # The days before the first request do not thin the pace.
        (["09T00:00", "10T00:00"], "11T00:00", 6, 66),
        # $6 in the last seven days, with 29.75 to go.
        ([datetime.fromisoformat(f"2026-05-{day}") for day in ("02", "30")] + ["01T05:00"], "01T06:00", 3, 28.5),
        (["01T05:00:00", "01T05:00:05", "01T05:00:09"], "01T06:00", 9, None),
    ],
)
def test_the_months_forecast(store, projects, times, now, spent, forecast):
    spend(projects, *times)
    ingest(store, projects)
    with reader_of(store) as reader:
        budget = budget_of(reader, 20, at(now), zone_named("UTC"))
    assert (budget.bill.cost.usd, budget.forecast and budget.forecast.cost.usd) == (spent, pytest.approx(forecast))
    assert budget.is_over == ((forecast or spent) > 20)


def test_strict_fails_only_over_the_budget(projects):
    spend(projects, utc_now())
    assert "already over the budget of $2.00" in costreplay("limits", "--budget", 2).stdout
    assert json.loads(costreplay("limits", "--budget", 2, "--strict", "--json", status=1).stdout)["budget"]["is_over"]
    costreplay("limits", "--budget", 3, "--strict")


@pytest.mark.parametrize("flags", ["--strict", "--budget nan", "--budget -1", "--budget 5 --label typo"])
def test_bad_flags_are_refused(projects, flags):
    spend(projects, "01T10:00")
    costreplay("limits", *flags.split(), status=2)


def test_without_readings_a_codex_user_is_not_sent_to_setup():
    assert costreplay("limits", "--client", "codex").stdout == "Codex's rollouts hold no readings of your limits.\n"
