"""The explorer's first page: what was spent, when, and on what."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import date, datetime, timedelta

from ...analysis.glance import Glance
from ...analysis.limits import Limits
from ...analysis.overview import RankedPrompt, RankedSession, Spending
from ...analysis.spend import PeriodUsage
from ...models.formats import counted, one_line, usd, whole
from ...models.periods import Zone, parse_days
from ..cells import cost, day, project_name, session_name, share, spend_caveat, total_cost, when
from ..doubts import without_codex
from ..meanings import NO_REPLAY
from ..page.blocks import (
    Block,
    Chart,
    Figure,
    Fold,
    Go,
    Link,
    Muted,
    Page,
    Paragraph,
    Place,
    Section,
    Span,
    Table,
    Text,
    with_code,
)
from ..usage.change import summary_blocks
from ..usage.limits_terminal import WINDOW_HEADERS, window_outlook, window_row
from ..usage.spend import over_time, ranked_table
from ..usage.whatif import NO_OPTION, described, headline
from .frame import Frame, View, session_place, to_prompt
from .listings import calls_table
from .savings import savings_place

_MOST_DAYS = 5


def overview_view(found: Glance, frame: Frame) -> View:
    spent, zone = found.spent, frame.filters.zone
    if spent.bill.spend.is_empty:
        return frame.nothing("Overview", "")
    days = sorted((one for one in spent.days if one.period), key=lambda one: -(one.usage.spend.cost.usd or 0))
    calls = [calls_table(found.calls, zone), Paragraph(Go("All calls", frame.to("calls")))] if found.calls else []
    sessions = ranked_table("Session", spent.sessions, spent.bill, lambda row: _session(row, zone))
    prompts = ranked_table("Prompt", spent.prompts, spent.bill, lambda row: _prompt(row, zone))
    sections = [
        Section("When was it spent?", _when(spent, days, frame) if len(days) > 1 else [], "when", "When"),
        Section("Which calls cost most?", calls, "calls", "Calls"),
        Section(
            "Which sessions cost most?",
            [sessions, Paragraph(Go("All sessions", frame.to("sessions")))],
            "sessions",
            "Sessions",
        ),
        Section("Which prompts cost most?", [prompts], "prompts", "Prompts"),
        Section("How does it differ from the period before?", _change(found), "before", "Period before"),
        Section("What would have saved most?", _saving(found, frame), "saving", "Saving"),
        Section("In which projects, branches and models?", _groups(spent, frame), "groups", "Groups"),
        Section("How near are your limits?", _limits(found.limits, found.now, zone), "limits", "Limits"),
    ]
    page = Page(
        "Overview",
        _headline(spent, days, frame),
        spend_caveat(spent.bill),
        _figures(found, frame),
        [section for section in sections if section.blocks],
        frame.subtitle,
    )
    return frame.view(page, "")


def _headline(spent: Spending, days: Sequence[PeriodUsage], frame: Frame) -> Text:
    first, last = (when(moment, frame.filters.zone) for moment in (spent.totals.first_at, spent.totals.last_at))
    span = "" if spent.totals.first_at is None else f" on {first}" if first == last else f" from {first} to {last}"
    sessions = f"{counted(spent.totals.sessions, 'session')}{span}"
    if spent.bill.cost.usd is None:
        return f"The cost of {sessions} is unknown: no model used has a price."
    sentence: list[Span] = [f"{sessions} cost ", total_cost(spent.bill.cost), "."]
    if len(days) > 1:
        sentence += [" The most expensive day was ", _day(days[0], frame), f" ({cost(days[0].usage.spend.cost)})."]
    return sentence


def _figures(found: Glance, frame: Frame) -> list[Figure]:
    spent, change, best = found.spent, found.change, found.best_option
    figures = [
        Figure(
            "Prompts",
            whole(spent.totals.turns),
            Go(f"in {counted(spent.totals.sessions, 'session')}", frame.to("sessions")),
        ),
        Figure(
            "Requests", whole(spent.bill.spend.requests), Link(f"to {counted(len(spent.models), 'model')}", "groups")
        ),
    ]
    if change and not change.before.bill.spend.is_empty:
        label = (
            "This period"
            if frame.filters.since
            else f"{change.after.days.length} days to {day(change.after.days.last)}"
        )
        figures.append(
            Figure(
                label,
                cost(change.after.bill.cost),
                Link(f"after {cost(change.before.bill.cost)} in the period before", "before"),
            )
        )
    if best:
        figures.append(
            Figure("Best saving", usd(best.saving_usd), Go(described(best.changes), savings_place(frame, best.changes)))
        )
    open_windows = [window for window in found.limits.windows if window.state != "reset"]
    return figures + [
        Figure(f"{window.name} limit", window_row(window, found.now, frame.filters.zone)[1], Link("used", "limits"))
        for window in open_windows[:2]
    ]


def _day(usage: PeriodUsage, frame: Frame) -> Go:
    return Go(day(date.fromisoformat(usage.period or "")), frame.to("", since=usage.period, until=usage.period))


def _when(spent: Spending, days: Sequence[PeriodUsage], frame: Frame) -> list[Block]:
    rows: list[list[Text]] = [
        [_day(one, frame), cost(spend.cost), share(spend.cost.usd, spent.bill.cost.usd), whole(spend.requests)]
        for one in days[:_MOST_DAYS]
        for spend in [one.usage.spend]
    ]
    return [
        *(_leading_on(block, frame) for block in over_time(spent)),
        Table(["Most expensive days", "Cost", "Share", "Requests"], rows),
    ]


def _leading_on(block: Block, frame: Frame) -> Block:
    """Each bar and row leads to its own period."""
    if isinstance(block, Fold):
        return replace(block, blocks=[_leading_on(inner, frame) for inner in block.blocks])
    if isinstance(block, Table):
        return _periods_leading_on(block, frame)
    if isinstance(block, Chart) and block.table:
        place = _period_places(block.table, frame)
        links = {bar["about"]: place(bar["period"]) for bar in block.data["spend"] if bar["usd"]}
        return replace(block, links=links, table=_periods_leading_on(block.table, frame))
    return block


def _periods_leading_on(table: Table, frame: Frame) -> Table:
    place = _period_places(table, frame)
    rows = [
        [Go(name, place(name)) if isinstance(name, str) and name[0].isdigit() else name, *rest]
        for name, *rest in table.rows
    ]
    return replace(table, rows=rows)


def _period_places(table: Table, frame: Frame) -> Callable[[str], Place]:
    def place(period: str) -> Place:
        first, last = parse_days(period, "period", frame.filters.zone)
        last += timedelta(days=6 if table.headers[0] == "Week" else 0)
        # A week or a month may reach beyond the filter, and its bar does not.
        return frame.to(
            "", since=max(first, frame.filters.since or first), until=min(last, frame.filters.until or last)
        )

    return place


def _session(row: RankedSession, zone: Zone) -> Text:
    facts = (row.project and project_name(row.project), when(row.started_at, zone))
    name = Go(session_name(row.session_id, row.title, 80), session_place(row.session_id))
    return [name, Muted("".join(f" · {fact}" for fact in facts if fact))]


def _prompt(row: RankedPrompt, zone: Zone) -> Text:
    place = to_prompt(session_place(row.session_id), row.turn_number)
    return [Go(one_line(row.prompt or "(not recorded)", 90), place), Muted(f" · {when(row.started_at, zone)}")]


def _change(found: Glance) -> list[Block]:
    return summary_blocks(found.change) if found.change and not found.change.before.bill.spend.is_empty else []


def _saving(found: Glance, frame: Frame) -> list[Block]:
    best = found.best_option
    left_out: list[Block] = (
        [Paragraph(note, is_aside=True)] if (note := without_codex(found.spent.bill, NO_REPLAY)) else []
    )
    answer = Paragraph([headline(best) if best else NO_OPTION, " ", Go("Try other settings.", frame.to("savings"))])
    return left_out if found.spent.bill.is_all_codex else [answer, *left_out]


def _groups(spent: Spending, frame: Frame) -> list[Block]:
    def only(name: str, value: str | None, shown: Callable[[str], str] = lambda value: one_line(value, 80)) -> Text:
        return Go(shown(value), frame.to("", **{name: value})) if value else Muted("none recorded")

    bill = spent.bill
    models: list[list[Text]] = [
        [only("model", model), cost(spend.cost), share(spend.cost.usd, bill.cost.usd), whole(spend.requests)]
        for model, spend in spent.models.items()
    ]
    return [
        *(
            [
                ranked_table(
                    "Merged from", spent.labels, bill, lambda row: only("label", row.name) if row.name else "this store"
                )
            ]
            if bill.merged
            else []
        ),
        ranked_table("Project", spent.projects, bill, lambda row: only("project", row.name, project_name)),
        ranked_table("Branch", spent.branches, bill, lambda row: only("branch", row.name)),
        Table(["Model", "Cost", "Share", "Requests"], models),
    ]


def _limits(limits: Limits, now: datetime, zone: Zone) -> list[Block]:
    if not limits.windows:
        return [
            Paragraph(
                with_code("There are no readings. With a subscription, `costreplay setup` starts to record them.")
            )
        ]
    table = Table(WINDOW_HEADERS, [window_row(window, now, zone) for window in limits.windows], (0, 2, 3))
    return [table, *(Paragraph(window_outlook(window, now, zone)) for window in limits.windows)]
