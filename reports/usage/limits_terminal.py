"""An account's limits and the month's budget in the terminal."""

from collections.abc import Sequence
from datetime import datetime

from ...analysis.budget import Budget
from ...analysis.limits import Limits, Week, WindowUse
from ...analysis.spend import Cost
from ...models.clients import CLAUDE_CODE
from ...models.formats import UNKNOWN, counted, duration, id_start, percent, price_note, usd
from ...models.periods import Zone
from ..doubts import cost_cells, in_words, print_costed_table, print_notes
from ..page.terminal import print_table, say
from .limits_notes import NO_FORECAST, limits_notes, no_readings

WINDOW_HEADERS = ["Window", "Used", "Resets", "Last reading"]
_MOST_SESSIONS = 5
_NO_PACE = {
    "full": "is full",
    "unknown-time": "has no forecast, since the time of its reading or its reset is unknown",
    "stale": "has no forecast",
    "too-early": "has not been in use for long enough to have a forecast",
}


def print_limits(limits: Limits, budget: Budget | None, now: datetime, zone: Zone) -> None:
    if limits.windows:
        rows = [window_row(window, now, zone) for window in limits.windows]
        print_table(WINDOW_HEADERS, rows, (0, 2, 3))
        say()
        for window in limits.windows:
            say(window_outlook(window, now, zone))
        for window in limits.windows:
            _print_sessions(window, zone)
        _print_weeks(limits.weeks, zone)
        if budget:
            say()
    elif not budget:
        say(no_readings(limits))
    notes = list(limits_notes(limits))
    if budget:
        say(_budget_outlook(budget, zone))
        print_notes(budget.bill, [*notes, None if limits.windows else no_readings(limits)])
    elif notes:
        for note in ["", *notes, *([price_note(limits.has_own_prices)] if limits.windows else [])]:
            say(note)


def window_row(window: WindowUse, now: datetime, zone: Zone) -> list[str]:
    resets, has_reset = zone.clock(window.resets_at), window.state == "reset"
    if window.resets_at:
        resets += " (past)" if has_reset else f" (in {_between(now, window.resets_at)})"
    age = f"{_between(window.read_at, now)} ago" if window.read_at else "time unknown"
    used = UNKNOWN if has_reset else _percentage(window.used_percentage)
    return [window.name, used, resets, f"{age} (old)" if window.state == "stale" else age]


def window_outlook(window: WindowUse, now: datetime, zone: Zone) -> str:
    name, pace = f"The {window.name} window", window.pace
    if window.state == "reset":
        return f"{name} has reset since its last reading, of {_percentage(window.used_percentage)}."
    if pace is None:
        outlook = f"{name} {_NO_PACE[window.no_pace or 'too-early']}."
    else:
        is_slow = window.length is not None and window.length.days > 0
        rate = f"{pace.percent_per_hour * 24:.1f}% a day" if is_slow else f"{pace.percent_per_hour:.1f}% an hour"
        if pace.fills_at is None:
            end = f"will not fill: it will be at about {_percentage(pace.percentage_at_reset)} when it resets"
        elif pace.fills_at > now:
            end = f"will fill in {_between(now, pace.fills_at)}, at {zone.clock(pace.fills_at)}"
        else:
            end = f"would have filled at {zone.clock(pace.fills_at)}"
        outlook = f"At its pace since {zone.clock(pace.since)}, {rate}, the {window.name} window {end}."
    is_open_to_doubt = window.state == "stale" and window.no_pace != "full"
    return f"{outlook} The last reading is old, so more may be used by now." if is_open_to_doubt else outlook


def _print_sessions(window: WindowUse, zone: Zone) -> None:
    if not window.sessions or window.state == "reset":
        return
    shown = window.sessions[:_MOST_SESSIONS] if len(window.sessions) > _MOST_SESSIONS + 1 else window.sessions
    lines = [(one.title or "(no title)", id_start(one.session_id), one.cost) for one in shown]
    if rest := window.sessions[len(shown) :]:
        lines.append((counted(len(rest), "other"), "", Cost.total(one.cost for one in rest)))
    total = window.cost
    rows = [
        [title, name, percent(cost.usd / total.usd) if cost.usd is not None and total.usd else "", *cost_cells(cost)]
        for title, name, cost in lines
    ]
    say()
    say(f"Which sessions used the {window.name} window, since {zone.clock(window.started_at)}?")
    print_costed_table(["Session", "Id", "Share", "Cost"], rows, (0, 1), ["Total", "", "", *cost_cells(total)])


def _print_weeks(weeks: Sequence[Week], zone: Zone) -> None:
    rows = [
        [
            zone.clock(week.resets_at) + ("" if week.client == CLAUDE_CODE else f" ({week.client} {week.kind})"),
            f"{_percentage(week.from_percentage)} to {_percentage(week.to_percentage)}",
            cost_cells(week.cost)[0],
            *cost_cells(week.per_percent),
        ]
        for week in weeks
    ]
    if rows:
        say()
        say("What is 1% of a week worth?")
        print_costed_table(["Week ending", "Use went from", "Cost", "Cost per 1%"], rows)


def _budget_outlook(budget: Budget, zone: Zone) -> str:
    spent, forecast = f"{budget.month} has cost {in_words(budget.bill.cost)} so far", budget.forecast
    limit = f"the budget of {usd(budget.budget_usd)}"
    spent += f", which is already over {limit}." if budget.is_spent else "." if forecast else f", against {limit}."
    if forecast is None:
        return f"{spent} {NO_FORECAST}"
    verdict = "" if budget.is_spent else f", which is {'over' if budget.is_over else 'within'} {limit}"
    pace = f"At the pace since {zone.clock(forecast.since)[:10]}, {usd(forecast.usd_per_day)} a day"
    return f"{spent} {pace}, the forecast for the month is {in_words(forecast.cost)}{verdict}."


def _percentage(used: float) -> str:
    return f"{round(used, 1):g}%"


def _between(earlier: datetime, later: datetime) -> str:
    seconds = max((later - earlier).total_seconds(), 0)
    return duration(round(seconds) if seconds < 120 else round(seconds / 60) * 60)
