"""An account's limits and the month's budget as JSON."""

from datetime import timedelta
from typing import Any

from ...analysis.budget import Budget
from ...analysis.limits import Limits, Week, WindowUse
from ...analysis.spend import Cost
from ...models.formats import price_note
from ...models.periods import instant
from ..doubts import json_notes
from .limits_notes import NO_FORECAST, limits_notes, no_readings

Json = dict[str, Any]


def limits_json(limits: Limits, budget: Budget | None) -> Json:
    notes = [*([] if limits.windows else [no_readings(limits)]), *limits_notes(limits)]
    if budget:
        notes += json_notes(budget.bill, [None if budget.forecast else NO_FORECAST])
    elif limits.windows:
        notes.append(price_note(limits.has_own_prices))
    return {
        "windows": [_window(window) for window in limits.windows],
        "weeks": [_week(week) for week in limits.weeks],
        "budget": budget and _budget(budget),
        "notes": notes,
    }


def _window(window: WindowUse) -> Json:
    pace, sessions = window.pace, window.sessions
    return {
        "client": window.client,
        "window": window.kind,
        "window_minutes": window.length and window.length // timedelta(minutes=1),
        "state": window.state,
        "used_percentage": None if window.state == "reset" else window.used_percentage,
        "last_percentage": window.used_percentage,
        "read_at": instant(window.read_at),
        "started_at": instant(window.started_at),
        "resets_at": instant(window.resets_at),
        "pace_since": pace and instant(pace.since),
        "percent_per_hour": pace and pace.percent_per_hour,
        "fills_at": pace and instant(pace.fills_at),
        "percentage_at_reset": pace and pace.percentage_at_reset,
        "no_pace": window.no_pace,
        **_cost(window.cost),
        "sessions": sessions and [{"session_id": s.session_id, "title": s.title, **_cost(s.cost)} for s in sessions],
    }


def _week(week: Week) -> Json:
    return {
        "client": week.client,
        "window": week.kind,
        "resets_at": instant(week.resets_at),
        "since": instant(week.since),
        "until": instant(week.until),
        "from_percentage": week.from_percentage,
        "to_percentage": week.to_percentage,
        "usd_per_percent": week.per_percent.usd,
        **_cost(week.cost),
    }


def _budget(budget: Budget) -> Json:
    forecast = budget.forecast
    return {
        "month": budget.month,
        "budget_usd": budget.budget_usd,
        **_cost(budget.bill.cost),
        "pace_since": forecast and instant(forecast.since),
        "usd_per_day": forecast and forecast.usd_per_day,
        "forecast_usd": forecast and forecast.cost.usd,
        "is_forecast_short": forecast and bool(forecast.cost.is_lower_bound or forecast.cost.unpriced_requests),
        "is_over": budget.is_over,
    }


def _cost(cost: Cost) -> Json:
    return {"cost_usd": cost.usd, "unpriced_requests": cost.unpriced_requests, "is_lower_bound": cost.is_lower_bound}
