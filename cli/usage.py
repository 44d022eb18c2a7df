"""`costreplay daily`, `weekly`, `monthly`, `session` and `blocks`, with the flags that ccusage's users know."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from ..models.errors import InputError
from ..models.formats import listed
from ..reports.blocks import recent_blocks, usage_by_block
from ..reports.filters import Filters, nothing_matches, untimed_note
from ..reports.periods import SUNDAY, Period, parse_weekday, utc_now
from ..reports.terminal import warn
from ..reports.usage import find_session, session_requests, total_spend, usage_by_period, usage_by_session
from ..reports.usage_output import Layout, show_blocks, show_periods, show_requests, show_sessions
from .filters import BranchOption, LabelOption, ProjectOption, SinceOption, TimezoneOption, UntilOption, parse_filters
from .host import open_store
from .options import CsvOption, JsonOption, NoRefreshOption, StoreOption, refuse_both_formats

Order = Literal["asc", "desc"]
OrderOption = Annotated[Order, typer.Option("--order", "-o", help="asc is oldest first.")]
BreakdownOption = Annotated[bool, typer.Option("--breakdown", "-b", help="Add a row for each model.")]
ByLabelOption = Annotated[bool, typer.Option("--by-label", help="Group by the label that a bundle was merged under.")]
# Nothing here uses the network, but scripts written for ccusage pass this.
OfflineOption = Annotated[bool, typer.Option("--offline", "-O", hidden=True)]

_IDS_NAMED = 3


def daily(
    since: SinceOption = None,
    until: UntilOption = None,
    timezone: TimezoneOption = None,
    project: ProjectOption = None,
    branch: BranchOption = None,
    label: LabelOption = None,
    instances: Annotated[bool, typer.Option("--instances", "-i", help="Group by project.")] = False,
    by_label: ByLabelOption = False,
    breakdown: BreakdownOption = False,
    order: OrderOption = "asc",
    as_json: JsonOption = False,
    as_csv: CsvOption = False,
    no_refresh: NoRefreshOption = False,
    store: StoreOption = None,
    offline: OfflineOption = False,
) -> None:
    """Tokens and dollars by day.

    \b
    Examples:
      costreplay daily --since 20261201 --breakdown
      costreplay daily --project shop --timezone Asia/Tokyo --json
    """
    if instances and by_label:
        raise InputError("give either --instances or --by-label, not both")
    filters = parse_filters(since, until, timezone, project, branch, label)
    layout = _layout(filters, as_json, as_csv, breakdown, by_label)
    _by_period("date", filters, layout._replace(by="project") if instances else layout, order, store, no_refresh)


def weekly(
    since: SinceOption = None,
    until: UntilOption = None,
    timezone: TimezoneOption = None,
    project: ProjectOption = None,
    branch: BranchOption = None,
    label: LabelOption = None,
    start: Annotated[str, typer.Option("--start-of-week", "-w", metavar="DAY", help="Such as monday.")] = "sunday",
    by_label: ByLabelOption = False,
    breakdown: BreakdownOption = False,
    order: OrderOption = "asc",
    as_json: JsonOption = False,
    as_csv: CsvOption = False,
    no_refresh: NoRefreshOption = False,
    store: StoreOption = None,
    offline: OfflineOption = False,
) -> None:
    """Tokens and dollars by week.

    \b
    Example:
      costreplay weekly --start-of-week monday
    """
    filters = parse_filters(since, until, timezone, project, branch, label)
    layout = _layout(filters, as_json, as_csv, breakdown, by_label)
    _by_period("week", filters, layout, order, store, no_refresh, parse_weekday(start))


def monthly(
    since: SinceOption = None,
    until: UntilOption = None,
    timezone: TimezoneOption = None,
    project: ProjectOption = None,
    branch: BranchOption = None,
    label: LabelOption = None,
    by_label: ByLabelOption = False,
    breakdown: BreakdownOption = False,
    order: OrderOption = "asc",
    as_json: JsonOption = False,
    as_csv: CsvOption = False,
    no_refresh: NoRefreshOption = False,
    store: StoreOption = None,
    offline: OfflineOption = False,
) -> None:
    """Tokens and dollars by month.

    \b
    Example:
      costreplay monthly --by-label --csv
    """
    filters = parse_filters(since, until, timezone, project, branch, label)
    _by_period("month", filters, _layout(filters, as_json, as_csv, breakdown, by_label), order, store, no_refresh)


def session(
    since: SinceOption = None,
    until: UntilOption = None,
    timezone: TimezoneOption = None,
    project: ProjectOption = None,
    branch: BranchOption = None,
    label: LabelOption = None,
    session_id: Annotated[
        str | None, typer.Option("--id", "-i", metavar="ID", help="List this session's requests. The start will do.")
    ] = None,
    by_label: ByLabelOption = False,
    breakdown: BreakdownOption = False,
    order: Annotated[Order, typer.Option("--order", "-o", help="desc is dearest first.")] = "desc",
    as_json: JsonOption = False,
    as_csv: CsvOption = False,
    no_refresh: NoRefreshOption = False,
    store: StoreOption = None,
    offline: OfflineOption = False,
) -> None:
    """Tokens and dollars by session, subagents included.

    \b
    Examples:
      costreplay session --since 2026-12-01
      costreplay session --id c6533991
    """
    filters = parse_filters(since, until, timezone, project, branch, label)
    layout = _layout(filters, as_json, as_csv, breakdown, by_label)
    with open_store(store, refresh=not no_refresh) as ledger:
        sessions, note = usage_by_session(ledger, filters), untimed_note(ledger, filters)
        found = None if session_id is None else find_session(sessions, session_id)
        requests = session_requests(ledger, filters, found.session_id) if found else []
        if not sessions:
            warn(nothing_matches(ledger, filters))
    if found:
        show_requests(found, requests, layout, note)
    elif session_id is not None:
        others = f"; there are {listed([one.session_id for one in sessions], _IDS_NAMED)}" if sessions else ""
        raise InputError(f"no session{filters.flags and ' within the filters'} has the id {session_id!r}{others}")
    else:
        ordered = sessions if order == "desc" else sessions[::-1]
        show_sessions(sorted(ordered, key=lambda one: (by_label and one.label) or ""), layout, note)


def blocks(
    since: SinceOption = None,
    until: UntilOption = None,
    timezone: TimezoneOption = None,
    project: ProjectOption = None,
    branch: BranchOption = None,
    label: LabelOption = None,
    active: Annotated[bool, typer.Option("--active", "-a", help="Only the block that is open now.")] = False,
    recent: Annotated[bool, typer.Option("--recent", "-r", help="Only the last three days.")] = False,
    by_label: ByLabelOption = False,
    breakdown: BreakdownOption = False,
    order: OrderOption = "asc",
    as_json: JsonOption = False,
    as_csv: CsvOption = False,
    no_refresh: NoRefreshOption = False,
    store: StoreOption = None,
    offline: OfflineOption = False,
) -> None:
    """Tokens and dollars by five-hour window. The open one is projected to its end.

    \b
    Example:
      costreplay blocks --active
    """
    filters = parse_filters(since, until, timezone, project, branch, label)
    layout = _layout(filters, as_json, as_csv, breakdown, by_label)
    with open_store(store, refresh=not no_refresh, only_costs=True) as ledger:
        now = utc_now()
        found, note = usage_by_block(ledger, filters, now, by_label), untimed_note(ledger, filters)
        starts = [block.started_at for block in found if not block.is_gap]
        if not starts:
            is_empty = total_spend(ledger, filters).is_empty
            warn(nothing_matches(ledger, filters) if is_empty else "Those days' requests are in an earlier block.")
    shown = [block for block in (recent_blocks(found, now) if recent else found) if block.is_active or not active]
    if starts and all(block.is_gap for block in shown):
        last = filters.zone.clock(max(filter(None, starts), default=None))
        warn(f"No block {'is active' if active else 'began in the last three days'}. The last began: {last}.")
    ordered = shown if order == "asc" else shown[::-1]
    show_blocks(sorted(ordered, key=lambda block: block.label or ""), layout, note)


def _layout(filters: Filters, as_json: bool, as_csv: bool, breakdown: bool, by_label: bool) -> Layout:
    refuse_both_formats(as_json, as_csv)
    form = "json" if as_json else "csv" if as_csv else "table"
    return Layout(form, filters.zone, breakdown, "label" if by_label else None)


def _by_period(
    period: Period,
    filters: Filters,
    layout: Layout,
    order: Order,
    store: Path | None,
    no_refresh: bool,
    week_start: int = SUNDAY,
) -> None:
    with open_store(store, refresh=not no_refresh, only_costs=True) as ledger:
        rows, note = usage_by_period(ledger, filters, period, week_start, layout.by), untimed_note(ledger, filters)
        if not rows:
            warn(nothing_matches(ledger, filters))
    ordered = rows if order == "asc" else rows[::-1]
    show_periods(sorted(ordered, key=lambda row: row.group or ""), period, layout, note)
