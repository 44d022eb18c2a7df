"""The usage report's tables of spend: by period, model, token kind, project, branch, subagent, session and prompt."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from datetime import date
from typing import Any, TypeVar

from ...analysis.overview import Overview, Ranked, RankedPrompt, RankedSession, Spending
from ...analysis.spend import Bill, Cost, PeriodUsage, Spend, spend_by_model
from ...models.formats import compact, counted, one_line, percent, usd, whole
from ...models.periods import Period, period_of
from ..cells import cost, project_name, session_name, share, short_id, total_cost, when
from ..cells import day as day_name
from ..page.blocks import Block, Chart, Code, Fold, Link, Muted, Paragraph, Span, Swatch, Table, Text, series_colour

Row = TypeVar("Row", bound=Ranked)

_COLOURED_MODELS = 7
_MOST_MODELS = 20
_MOST_TICKS = 5
_MOST_BARS = 120
_PROMPT_NOTE = (
    "A prompt is charged for all the work up to the next one. If it interrupted a task, that includes the rest of "
    "the task. A session's report marks such prompts."
)
# "output" alone is the name of a share of the bill, which also has the cost of carrying the replies.
_KIND_NAMES: dict[str, Text] = {"output": ["generating replies ", Muted("(output tokens)")]}


def most_expensive_day(found: Spending) -> tuple[str, Cost] | None:
    """None unless there are days to compare. Of equals, the first."""
    days = [(day.period, day.usage.spend.cost) for day in found.days if day.period]
    if len(days) < 2:
        return None
    period, spent = max(days, key=lambda day: day[1].usd or 0)
    return (day_name(date.fromisoformat(period)), spent) if spent.usd else None


def _peak(found: Spending) -> list[Block]:
    if not (peak := most_expensive_day(found)):
        return []
    name, spent = peak
    part = percent((spent.usd or 0) / (found.bill.cost.usd or 1))
    return [Paragraph([f"The most expensive day was {name}: ", total_cost(spent), f", or {part} of the total."])]


def over_time(found: Spending) -> list[Block]:
    days, models, bill = found.days, found.models, found.bill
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
    bars = [bar for name in drawn for bar in _bars(name, periods[name], models)]
    notes = {
        "Weeks start on Sunday.": period == "week",
        f"Only the last {_MOST_BARS} months are drawn.": any(name and name < drawn[0] for name in periods),
        "Requests of unknown time are only in the table.": None in periods,
        "Unpriced requests are not drawn.": bill.cost.unpriced_requests > 0,
    }
    table = _periods_table(unit, {name: its_days for name, its_days in periods.items() if its_days}, bill)
    priced = [model for model, spend in models.items() if spend.cost.usd]
    legend = [Swatch(one_line(model, 100), series_colour(n)) for n, model in enumerate(priced[:_COLOURED_MODELS])]
    if len(priced) > _COLOURED_MODELS:
        legend.append(Swatch("other models", series_colour(None)))
    caption = " ".join(note for note, applies in notes.items() if applies)
    ticks = {"ticks": drawn[:: -(-len(drawn) // _MOST_TICKS)]}
    chart = Chart("spend_over_time", f"Cost per {unit}, in US dollars", {"spend": bars}, table, legend, caption, ticks)
    if period == "date":
        return [*_peak(found), chart]
    by_day = _periods_table("day", {day.period: [day] for day in days}, bill)
    return [*_peak(found), chart, Fold("Day by day", [by_day], f"{counted(len(dates), 'day')} of use")]


def _periods_table(unit: str, periods: Mapping[str | None, Sequence[PeriodUsage]], bill: Bill) -> Table:
    entries = [(name or "unknown", Spend.total(day.usage.spend for day in days), 0) for name, days in periods.items()]
    return _spend_table(unit.capitalize(), entries, bill)


def _bars(period: str, days: Sequence[PeriodUsage], models: dict[str, Spend]) -> list[dict[str, Any]]:
    own = spend_by_model(days)
    bars = [
        {
            "period": period,
            "usd": amount,
            "rank": rank,
            "colour": series_colour(_series(rank)),
            "about": f"{period}, {one_line(model, 100)}: {usd(amount)}",
        }
        for rank, model in enumerate(models)
        if model in own and (amount := own[model].cost.usd)
    ]
    return bars or [{"period": period, "usd": 0, "rank": 0, "colour": series_colour(None), "about": period}]


def models_table(found: Overview) -> Table:
    entries: list[tuple[Text, Spend, int | None]] = [
        (Swatch(one_line(model, 100), series_colour(series)), spend, series)
        for rank, (model, spend) in enumerate(list(found.models.items())[:_MOST_MODELS])
        for series in [_series(rank) if spend.cost.usd else None]
    ]
    if rest := list(found.models.values())[_MOST_MODELS:]:
        entries.append((Muted(counted(len(rest), "other")), Spend.total(rest), None))
    return _spend_table("Model", entries, found.bill)


def token_kinds_table(found: Overview) -> Table:
    rows: list[list[Text]] = [
        [
            _KIND_NAMES.get(row.kind, row.kind),
            cost(row.cost),
            share(row.cost.usd, found.bill.cost.usd),
            counted(row.amount, "search", "searches") if row.kind == "web search" else compact(row.amount),
        ]
        for row in found.token_kinds
    ]
    total = ["Total", cost(found.bill.cost), "", ""]
    return Table(["Kind of token", "Cost", "Share", "Tokens"], rows, total=total, footnote=_replies_note(found))


def _replies_note(found: Overview) -> list[Span]:
    if not any(row.source == "output" for row in found.tools.shares):
        return []
    return [
        "A reply is paid for again as input to each later request. Here that counts as cache writes and reads; under ",
        Link("Where did the money go?", "shares"),
        " it counts as “output”, with the cost of generating it.",
    ]


def dearest_sessions(found: Overview, is_redacted: bool) -> Table:
    def name(row: RankedSession) -> Text:
        facts = [row.project and project_name(row.project), when(row.started_at, found.filters.zone)]
        facts += [] if is_redacted else [short_id(row.session_id)]
        return [session_name(row.session_id, row.title, 80), Muted("".join(f" · {fact}" for fact in facts if fact))]

    table = ranked_table("Session", found.sessions, found.bill, name)
    pointer = [
        Code("costreplay report --session ID -o FILE"),
        " reports on one session. The start of its id is enough.",
    ]
    return table if is_redacted else replace(table, footnote=pointer)


def dearest_prompts(found: Overview, is_redacted: bool) -> Table:
    def name(row: RankedPrompt) -> Text:
        place, given = (
            f"prompt {row.turn_number} of {short_id(row.session_id)}",
            when(row.started_at, found.filters.zone),
        )
        if is_redacted:
            return [place, Muted(f" · {given}")]
        return [one_line(row.prompt or "(not recorded)", 90), Muted(f" · {given} · {place}")]

    return replace(ranked_table("Prompt", found.prompts, found.bill, name), footnote=_PROMPT_NOTE)


def ranked_table(header: str, ranked: Sequence[Row], bill: Bill, name: Callable[[Row], Text]) -> Table:
    return _spend_table(header, [(name(r), r, 0) if r.rank else (_others(r), r, None) for r in ranked], bill)


def _spend_table(header: str, entries: Sequence[tuple[Text, Spend | Ranked, int | None]], bill: Bill) -> Table:
    """Each entry has its name, its figures and the colour of its bar."""
    rows: list[list[Text]] = [
        [name, cost(spend.cost), share(spend.cost.usd, bill.cost.usd, series), whole(spend.requests)]
        for name, spend, series in entries
    ]
    total = ["Total", cost(bill.cost), "", whole(bill.spend.requests)]
    return Table([header, "Cost", "Share", "Requests"], rows, total=total)


def _others(row: Ranked) -> Muted:
    others = [counted(row.members, "other")] if row.members else []
    return Muted(", and ".join([*others, *(["requests with no recorded prompt"] if row.has_unprompted else [])]))


def _series(rank: int) -> int | None:
    return rank if rank < _COLOURED_MODELS else None
