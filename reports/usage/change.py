"""A change in spend in words and tables, for `diff` and the usage report."""

from collections.abc import Iterator, Sequence
from math import floor

from ...analysis.change import Change, SessionShift, Shift, Side
from ...analysis.change_parts import Cause
from ...analysis.noise import LEAST_SESSIONS, PerPrompt
from ...models.formats import UNKNOWN, compact, counted, more_or_less, one_line, usd, whole
from ...models.periods import Days
from ..cells import cost, day, session_name, short_id
from ..page.blocks import Block, Fold, Muted, Paragraph, Section, Strong, Table, Text
from ..page.privacy import is_shown
from .spend_groups import short_paths

NO_CAUSE = "This shows what changed, not why: the work itself may have differed."
_CAUSES: dict[Cause, str] = {
    "requests": "Number of requests",
    "context": "Context size (tokens per request)",
    "models-and-prices": "Models and prices",
    "cache-misses": "Cache misses (uncached tokens per request)",
    "output": "Output (tokens per request)",
}


def change_sections(change: Change | None) -> list[Section]:
    if change is None:
        return []
    blocks: list[Block] = [Paragraph(f"There are no requests to compare with in {span(change.before.days)}.")]
    if not change.before.bill.spend.is_empty:
        names = Paragraph("Only this period's projects and sessions are named.", is_aside=True)
        blocks = [*summary_blocks(change), Fold("The projects and sessions behind it", [*shift_tables(change), names])]
    return [Section("How does it differ from the period before?", blocks, "before", "Period before")]


def summary_blocks(change: Change) -> list[Block]:
    warnings = " ".join(cautions(change))
    return [
        Paragraph(_headline(change)),
        *([Paragraph(warnings)] if warnings else []),
        *([_parts_table(change)] if change.parts else []),
        Paragraph(f"{noise_sentence(change.per_prompt)} {NO_CAUSE}"),
    ]


def shift_tables(change: Change) -> list[Block]:
    names = short_paths(row.project for row in change.projects if row.project)
    projects = [(one_line(names[row.project], 80) if row.project else UNKNOWN, row) for row in change.projects]
    sessions = [(_session(row), row) for row in change.sessions]
    return [_shifts_table("Project", projects, change), _shifts_table("Session", sessions, change)]


def cautions(change: Change) -> Iterator[str]:
    """What makes the two totals unlike, or their difference unsure."""
    sides = before, after = change.before, change.after
    if before.days.length != after.days.length:
        yield f"The periods differ in length: {counted(before.days.length, 'day')}, then {after.days.length:,}."
    for side in sides:
        if side.is_unfinished:
            yield f"{span(side.days)} is not over yet."
    if change.first_recorded and change.first_recorded > min(side.days.first for side in sides):
        yield f"The store has nothing from before {day(change.first_recorded)}."
    if 0 != before.days_on_record != after.days_on_record != 0 and change.usd is not None:
        yield f"The average day cost {_per_day(before)}, then {_per_day(after)}."
    if any(side.bill.cost.is_lower_bound for side in sides):
        yield "Some spend is missing from the transcripts (≥), so the real change may be larger or smaller."
    if unpriced := [side for side in sides if side.bill.cost.unpriced_requests]:
        counts = (f"{counted(s.bill.cost.unpriced_requests, 'unpriced request')} in {span(s.days)}" for s in unpriced)
        yield f"The comparison leaves out {' and '.join(counts)}."


def noise_sentence(found: PerPrompt) -> str:
    if found.ratio is None:
        return "Cost per prompt cannot be compared: a period has no prompt with a known cost."
    costs = [usd(each, 2 if (each or 0) >= 0.1 else 4) for each in (found.before_usd, found.after_usd)]
    opening = f"Cost per prompt went from {costs[0]} to {costs[1]}"
    sessions = f"{found.before_sessions:,} and {found.after_sessions:,} sessions"
    if found.verdict == "too-few-sessions":
        return f"{opening}. {sessions} are too few to tell that from chance: each period needs {LEAST_SESSIONS}."
    verdict = "That may be chance" if found.verdict == "within-noise" else "That is more than chance explains"
    return (
        f"{opening}, which is {_factor(found.ratio)}. {verdict}: the real change could be anywhere from "
        f"{_factor(found.low)} to {_factor(found.high)} (95% interval, from {sessions})."
    )


def span(days: Days) -> str:
    first, last = days
    if first == last:
        return day(first)
    if (first.year, first.month) != (last.year, last.month):
        return f"{day(first) if first.year != last.year else f'{first.day} {first:%b}'} to {day(last)}"
    return f"{first:%B %Y}" if days.is_whole_months else f"{first.day} to {day(last)}"


def _headline(change: Change) -> Text:
    before, after = (f"{cost(side.bill.cost)} ({span(side.days)})" for side in (change.before, change.after))
    if change.usd is None:
        return f"The change in spend is unknown: it went from {before} to {after}."
    if not change.usd:
        return f"Spend did not change: {before}, then {after}."
    moved = Strong(f"{'rose' if change.usd > 0 else 'fell'} by {usd(abs(change.usd))}")
    return ["Spend ", moved, f", from {before} to {after}."]


def _factor(ratio: float | None) -> str:
    return f"{ratio:,.{1 if ratio < 10 else 0}f} times as much" if ratio and ratio >= 3 else more_or_less(ratio)


def _per_day(side: Side) -> str:
    average = cost(side.bill.cost.of((side.bill.cost.usd or 0) / side.days_on_record))
    return f"{average} over {counted(side.days_on_record, 'day')}"


def _parts_table(change: Change) -> Table:
    before, after = _measures(change.before), _measures(change.after)
    amounts = _in_cents([part.usd for part in change.parts], change.usd or 0)
    rows = [
        [_CAUSES[part.cause], _signed(amount), before[part.cause], after[part.cause]]
        for part, amount in zip(change.parts, amounts, strict=True)
    ]
    return Table(["What changed", "Change", "Before", "After"], rows, total=_total(change))


def _measures(side: Side) -> dict[Cause, str]:
    return {
        "requests": whole(side.priced_requests),
        "context": "–" if side.context_tokens is None else compact(side.context_tokens),
        "models-and-prices": "",
        "cache-misses": "–" if side.uncached_tokens is None else compact(side.uncached_tokens),
        "output": "–" if side.output_tokens is None else compact(side.output_tokens),
    }


def _shifts_table(header: str, shifts: Sequence[tuple[Text, Shift]], change: Change) -> Table:
    rows = [
        [
            Muted(counted(row.others, "other")) if row.others else name,
            _signed(row.usd),
            cost(row.before),
            cost(row.after),
        ]
        for name, row in shifts
    ]
    return Table([header, "Change", "Before", "After"], rows, total=_total(change), is_stacked=True)


def _total(change: Change) -> list[Text]:
    """The two bills are in the headline. Here they would be too wide for a phone, and stand under counts of tokens."""
    return ["Total", _signed(change.usd), "", ""]


def _session(row: SessionShift) -> Text:
    name = session_name(row.session_id, row.title, 60)
    return [name, Muted(f" · {short_id(row.session_id)}")] if is_shown(row.title) else name


def _signed(amount: float | None) -> str:
    return UNKNOWN if amount is None else f"{'+' if round(amount, 2) > 0 else ''}{usd(round(amount, 2))}"


def _in_cents(amounts: Sequence[float], total: float) -> list[float]:
    """Rounded so that the column adds up as printed."""
    cents = [floor(round(amount * 100, 6)) for amount in amounts]
    nearest_first = sorted(range(len(cents)), key=lambda place: cents[place] - amounts[place] * 100)
    for place in nearest_first[: max(round(round(total, 2) * 100) - sum(cents), 0)]:
        cents[place] += 1
    return [each / 100 for each in cents]
