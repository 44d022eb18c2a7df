"""The usage report's tables of spend: by period, model, token kind, project, branch, subagent, session and prompt."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from datetime import date
from typing import Any

from ..ledger.ledger import Ledger
from ..models.formats import compact, counted, one_line, usd, whole
from ..sql.database import Row
from .page import Block, Chart, Code, Fold, Muted, Paragraph, Swatch, Table, Text, series_colour
from .page_cells import cost, project_name, session_name, share, when
from .periods import Period, Zone, period_of
from .redaction import Redactor
from .usage import PeriodUsage, Spend, add_up

MOST_ROWS = 10

_COLOURED_MODELS = 7
_MOST_MODELS = 20
_MOST_BARS = 120


def spend_by_model(days: Sequence[PeriodUsage]) -> dict[str, Spend]:
    """Dearest first."""
    parts: defaultdict[str, list[Spend]] = defaultdict(list)
    for day in days:
        for model, spend in day.usage.models.items():
            parts[model].append(spend)
    models = [(model, add_up(spends)) for model, spends in parts.items()]
    return dict(sorted(models, key=lambda model: (-(model[1].cost_usd or 0), model[0])))


def over_time(days: Sequence[PeriodUsage], models: dict[str, Spend], total: Row, names: Redactor) -> list[Block]:
    dates = [date.fromisoformat(day.period) for day in days if day.period]
    if not dates:
        return [Paragraph("None of these requests has a time.")]
    span = (dates[-1] - dates[0]).days + 1
    period: Period = "date" if span <= 100 else "week" if span <= 700 else "month"
    unit = "day" if period == "date" else period
    every_day = map(date.fromordinal, range(dates[0].toordinal(), dates[-1].toordinal() + 1))
    periods: dict[str | None, list[PeriodUsage]] = {period_of(day, period): [] for day in every_day}
    for day in days:
        periods.setdefault(day.period and period_of(date.fromisoformat(day.period), period), []).append(day)
    drawn = [name for name in periods if name][-_MOST_BARS:]
    bars = [bar for name in drawn for bar in _bars(name, periods[name], models, names)]
    notes = {
        "Weeks start on Sunday.": period == "week",
        f"Only the last {_MOST_BARS} months are drawn.": any(name and name < drawn[0] for name in periods),
        "Requests of unknown time are only in the table.": None in periods,
        "Unpriced requests are not drawn.": total["unpriced_requests"] > 0,
    }
    table = _periods_table(unit, {name: its_days for name, its_days in periods.items() if its_days}, total)
    priced = [model for model, spend in models.items() if spend.cost_usd]
    legend = [Swatch(_model_name(model, names), series_colour(n)) for n, model in enumerate(priced[:_COLOURED_MODELS])]
    if len(priced) > _COLOURED_MODELS:
        legend.append(Swatch("other models", series_colour(None)))
    caption = " ".join(note for note, applies in notes.items() if applies)
    chart = Chart("spend_over_time", f"Cost per {unit}, in US dollars", {"spend": bars}, table, legend, caption)
    if period == "date":
        return [chart]
    by_day = _periods_table("day", {day.period: [day] for day in days}, total)
    return [chart, Fold("Day by day", [by_day], f"{counted(len(dates), 'day')} of use")]


def _periods_table(unit: str, periods: Mapping[str | None, Sequence[PeriodUsage]], total: Row) -> Table:
    rows: list[list[Text]] = [
        [name or "unknown", cost(spend._asdict()), share(spend.cost_usd, total["cost_usd"]), whole(spend.requests)]
        for name, days in periods.items()
        for spend in [add_up(day.usage.spend for day in days)]
    ]
    return Table([unit.capitalize(), "Cost", "Share", "Requests"], rows, total=_total(total, whole(total["requests"])))


def _bars(period: str, days: Sequence[PeriodUsage], models: dict[str, Spend], names: Redactor) -> list[dict[str, Any]]:
    own = spend_by_model(days)
    bars = [
        {
            "period": period,
            "usd": amount,
            "rank": rank,
            "colour": series_colour(_series(rank)),
            "about": f"{period}, {_model_name(model, names)}: {usd(amount)}",
        }
        for rank, model in enumerate(models)
        if model in own and (amount := own[model].cost_usd)
    ]
    return bars or [{"period": period, "usd": 0, "rank": 0, "colour": series_colour(None), "about": period}]


def models_table(models: dict[str, Spend], total: Row, names: Redactor) -> Table:
    entries: list[tuple[Text, Spend, int | None]] = [
        (Swatch(_model_name(model, names), series_colour(series)), spend, series)
        for rank, (model, spend) in enumerate(list(models.items())[:_MOST_MODELS])
        for series in [_series(rank) if spend.cost_usd else None]
    ]
    if rest := list(models.values())[_MOST_MODELS:]:
        entries.append((Muted(counted(len(rest), "other")), add_up(rest), None))
    rows: list[list[Text]] = [
        [name, cost(spend._asdict()), share(spend.cost_usd, total["cost_usd"], series), whole(spend.requests)]
        for name, spend, series in entries
    ]
    return Table(["Model", "Cost", "Share", "Requests"], rows, total=_total(total, whole(total["requests"])))


def token_kinds_table(ledger: Ledger, total: Row) -> Table:
    rows: list[list[Text]] = [
        [
            row["kind"],
            cost(row),
            share(row["cost_usd"], total["cost_usd"]),
            counted(row["amount"], "search", "searches") if row["kind"] == "web search" else compact(row["amount"]),
        ]
        for row in ledger.rows("report/token_kinds", web_search_usd=ledger.prices.web_search_usd)
    ]
    return Table(["Kind of token", "Cost", "Share", "Tokens"], rows, total=_total(total, ""))


def groups_table(header: str, groups: Sequence[Row], total: Row, name: Callable[[str], Text], unnamed: Text) -> Table:
    """For the rows of `report/groups`."""
    return _ranked_table(header, groups, total, lambda row: unnamed if row["name"] is None else name(row["name"]))


def dearest_sessions(ledger: Ledger, total: Row, zone: Zone, names: Redactor) -> Table:
    def name(row: Row) -> Text:
        project = row["project"] and project_name(row["project"], names)
        facts = [project, when(row["started_at"], zone), names.text(row["session_id"][:8], "")]
        return [session_name(row, names, 80), Muted("".join(f" · {fact}" for fact in facts if fact))]

    table = _ranked_table("Session", ledger.rows("report/dearest_sessions", most=MOST_ROWS), total, name)
    pointer = [Code("costreplay report --session ID -o FILE"), " draws one session, from the start of its id."]
    return table if names.is_on else replace(table, footnote=pointer)


def dearest_prompts(ledger: Ledger, total: Row, zone: Zone, names: Redactor) -> Table:
    def name(row: Row) -> Text:
        session = session_name(row, names) if names.is_on else row["session_id"][:8]
        place, given = f"prompt {row['turn_number']} of {session}", when(row["started_at"], zone)
        if names.is_on:
            return [place, Muted(f" · {given}")]
        return [one_line(row["prompt"] or "(not recorded)", 90), Muted(f" · {given} · {place}")]

    return _ranked_table("Prompt", ledger.rows("report/dearest_turns", most=MOST_ROWS), total, name)


def _ranked_table(header: str, ranked: Sequence[Row], total: Row, name: Callable[[Row], Text]) -> Table:
    """A row with no rank sums all that the others leave."""
    rows: list[list[Text]] = [
        [
            name(row) if row["rank"] else _others(row),
            cost(row),
            share(row["cost_usd"], total["cost_usd"], 0 if row["rank"] else None),
            whole(row["requests"]),
        ]
        for row in ranked
    ]
    return Table([header, "Cost", "Share", "Requests"], rows, total=_total(total, whole(total["requests"])))


def _others(row: Row) -> Muted:
    others = [counted(row["members"], "other")] if row["members"] else []
    return Muted(", and ".join([*others, *(["requests with no recorded prompt"] if row.get("has_unprompted") else [])]))


def _total(total: Row, last: str) -> list[Text]:
    return ["Total", cost(total), "", last]


def _series(rank: int) -> int | None:
    return rank if rank < _COLOURED_MODELS else None


def _model_name(model: str, names: Redactor) -> str:
    return one_line(names.model(model), 100)
