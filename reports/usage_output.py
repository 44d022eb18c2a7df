"""Prints a usage result in the form that was asked for, with its notes."""

from collections.abc import Callable, Iterable, Sequence
from typing import Literal, NamedTuple

from . import usage_data, usage_tables
from .blocks import Block
from .caveats import json_notes, print_notes, warn_of_notes
from .data_files import print_json
from .periods import Period, Zone
from .usage import Grouping, PeriodUsage, SessionUsage, Usage, add_up


class Layout(NamedTuple):
    form: Literal["table", "json", "csv"]
    zone: Zone
    breakdown: bool = False
    by: Grouping | None = None


def show_periods(rows: Sequence[PeriodUsage], period: Period, layout: Layout, note: str | None) -> None:
    _show(
        [row.usage for row in rows],
        layout,
        note,
        as_json=lambda: usage_data.periods_json(rows, period, layout.by),
        as_csv=lambda: usage_data.print_periods_csv(rows, period, layout.by, layout.breakdown),
        as_table=lambda: usage_tables.print_periods(rows, period, layout.by, layout.breakdown),
    )


def show_sessions(sessions: Sequence[SessionUsage], layout: Layout, note: str | None) -> None:
    by_label = layout.by == "label"
    _show(
        [session.usage for session in sessions],
        layout,
        note,
        as_json=lambda: usage_data.sessions_json(sessions, by_label),
        as_csv=lambda: usage_data.print_sessions_csv(sessions, by_label, layout.breakdown),
        as_table=lambda: usage_tables.print_sessions(sessions, layout.zone, by_label, layout.breakdown),
    )


def show_requests(session: SessionUsage, requests: Sequence[Usage], layout: Layout, note: str | None) -> None:
    _show(
        requests,
        layout,
        note,
        as_json=lambda: usage_data.requests_json(session, requests),
        as_csv=lambda: usage_data.print_requests_csv(requests),
        as_table=lambda: usage_tables.print_requests(session, requests, layout.zone),
    )


def show_blocks(blocks: Sequence[Block], layout: Layout, note: str | None) -> None:
    by_label = layout.by == "label"
    _show(
        [block.usage for block in blocks if not block.is_gap],
        layout,
        note,
        as_json=lambda: usage_data.blocks_json(blocks, by_label),
        as_csv=lambda: usage_data.print_blocks_csv(blocks, by_label, layout.breakdown),
        as_table=lambda: usage_tables.print_blocks(blocks, layout.zone, by_label, layout.breakdown),
    )


def _show(
    rows: Iterable[Usage],
    layout: Layout,
    note: str | None,
    *,
    as_json: Callable[[], usage_data.Json],
    as_csv: Callable[[], None],
    as_table: Callable[[], None],
) -> None:
    spends = [usage.spend for usage in rows]
    total = add_up(spends)
    if layout.form == "json":
        print_json(as_json() | {"notes": json_notes(total, [note])})
    elif layout.form == "csv":
        as_csv()
        warn_of_notes(total, [note])
    elif spends:
        as_table()
        print_notes(total, [note])
