"""`costreplay daily`, `weekly`, `monthly`, `session` and `blocks`, with the flags that ccusage's users know."""

from datetime import date, timedelta
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from ..analysis.blocks import bill_of_blocks, recent_blocks, usage_by_block, with_limit
from ..analysis.holdings import mismatch
from ..analysis.sessions import find_session, usage_by_request, usage_by_session
from ..analysis.spend import Bill, Subject, bill_of, costliest_groups_first, usage_by_period
from ..models.clients import ALL_CLIENTS
from ..models.errors import InputError
from ..models.filters import Filters
from ..models.formats import listed
from ..models.periods import SUNDAY, Period, days_before, parse_weekday, utc_now
from ..reports.doubts import nothing_matches
from ..reports.page.terminal import warn
from ..reports.usage.spend_commands import Layout, show_blocks, show_periods, show_requests, show_sessions
from .opening import open_reader
from .options import Form, Source, with_options

if TYPE_CHECKING:
    from ..store.reader import Reader

Order = Literal["asc", "desc"]
OrderOption = Annotated[Order, typer.Option("--order", "-o", help="asc is oldest first.")]
LastOption = Annotated[
    int | None, typer.Option("--last", metavar="N", min=1, help="Only the last N periods. 1 is the current one.")
]
ByOption = Annotated[
    Literal["project", Subject] | None,
    typer.Option(
        "--by", case_sensitive=False, help="Group by project (or repo), branch, pull request, model or client."
    ),
]

_IDS_NAMED = 3
_LONGEST_BLOCK_HOURS = 366 * 24


def _layout_options(
    by_label: Annotated[
        bool, typer.Option("--by-label", help="Group by the label that a bundle was merged under.")
    ] = False,
    breakdown: Annotated[bool, typer.Option("--breakdown", "-b", help="Add a row for each model.")] = False,
    by_agent: Annotated[bool, typer.Option("--by-agent", hidden=True)] = False,
) -> Layout:
    shape = "by-client" if by_agent else "all-clients"
    return Layout("table", breakdown=breakdown, by="label" if by_label else None, shape=shape)


_usage_command = with_options(layout=_layout_options)


@_usage_command
def daily(
    *,
    filters: Filters,
    last: LastOption = None,
    by: ByOption = None,
    instances: Annotated[bool, typer.Option("--instances", "-i", help="Group by project.")] = False,
    layout: Layout,
    order: OrderOption = "asc",
    form: Form,
    source: Source,
) -> None:
    """Tokens and dollars by day.

    \b
    Examples:
      costreplay daily --since 20261201 --breakdown
      costreplay daily --since 7d --by branch
      costreplay daily --project shop --timezone Asia/Tokyo --json
    """
    if instances and layout.by:
        raise InputError("give either --instances or --by-label, not both")
    layout = layout._replace(form=form, by="project" if instances else layout.by)
    _by_period("date", filters, last, by, layout, order, source)


@_usage_command
def weekly(
    *,
    filters: Filters,
    last: LastOption = None,
    by: ByOption = None,
    start: Annotated[str, typer.Option("--start-of-week", "-w", metavar="DAY", help="Such as monday.")] = "sunday",
    layout: Layout,
    order: OrderOption = "asc",
    form: Form,
    source: Source,
) -> None:
    """Tokens and dollars by week.

    \b
    Example:
      costreplay weekly --start-of-week monday
    """
    _by_period("week", filters, last, by, layout._replace(form=form), order, source, parse_weekday(start))


@_usage_command
def monthly(
    *,
    filters: Filters,
    last: LastOption = None,
    by: ByOption = None,
    layout: Layout,
    order: OrderOption = "asc",
    form: Form,
    source: Source,
) -> None:
    """Tokens and dollars by month.

    \b
    Examples:
      costreplay monthly --by pr
      costreplay monthly --by-label --csv
    """
    _by_period("month", filters, last, by, layout._replace(form=form), order, source)


@_usage_command
def session(
    *,
    filters: Filters,
    session_id: Annotated[
        str | None, typer.Option("--id", "-i", metavar="ID", help="List this session's prompts. The start will do.")
    ] = None,
    lists_requests: Annotated[
        bool, typer.Option("--requests", help="With --id, list each request, as --json and --csv do.")
    ] = False,
    layout: Layout,
    order: Annotated[Order, typer.Option("--order", "-o", help="desc is most expensive first.")] = "desc",
    form: Form,
    source: Source,
) -> None:
    """Tokens and dollars by session, subagents included.

    \b
    Examples:
      costreplay session --since 2026-12-01
      costreplay session --id c6533991
      costreplay session --id c6533991 --requests
    """
    from ..reports.page.privacy import shield

    if lists_requests and session_id is None:
        raise InputError("--requests needs --id, to say which session's")
    layout = layout._replace(form=form, zone=filters.zone).for_client(filters.client)
    lists_prompts = session_id is not None and form == "table" and not lists_requests
    subjects = ["spend", "sessions", *(["session"] if lists_prompts else [])]
    with open_reader(source, *subjects, names_files=not filters.project) as reader:
        sessions = usage_by_session(reader, filters.selection)
        found = None if session_id is None else find_session(sessions, session_id)
        selection = filters.selection._replace(session_id=found and found.session_id)
        bill = bill_of(reader, selection)
        prompts = None
        if found and lists_prompts:
            # It imports numpy, which the other forms need not wait for.
            from ..analysis.session import prompt_costs

            prompts = prompt_costs(reader, selection)
        requests = usage_by_request(reader, selection) if found and not prompts else []
        explain_if_empty(reader, filters, bill)
    if found and prompts:
        from ..reports.session.terminal import print_prompts

        print_prompts(shield(found), shield(prompts), filters.zone, bill)
    elif found:
        show_requests(shield(found), requests, layout, bill)
    elif session_id is not None:
        others = f"; there are {listed([one.session_id for one in sessions], _IDS_NAMED)}" if sessions else ""
        raise InputError(f"no session{filters.flags and ' within the filters'} has the id {session_id!r}{others}")
    else:
        ordered = sorted(sessions[:: 1 if order == "desc" else -1], key=lambda one: (layout.by and one.label) or "")
        show_sessions(shield(ordered), layout, bill)


@_usage_command
def blocks(
    *,
    filters: Filters,
    active: Annotated[bool, typer.Option("--active", "-a", help="Only the block that is open now.")] = False,
    recent: Annotated[bool, typer.Option("--recent", "-r", help="Only the last three days.")] = False,
    token_limit: Annotated[
        str | None,
        typer.Option(
            "--token-limit", "-t", metavar="N|max", help="Compare the open block with N tokens, or the record."
        ),
    ] = None,
    hours: Annotated[float, typer.Option("--session-length", "-n", metavar="HOURS", help="A block's length.")] = 5,
    layout: Layout,
    order: OrderOption = "asc",
    form: Form,
    source: Source,
) -> None:
    """Tokens and dollars by five-hour window. The open one is projected to its end.

    \b
    Example:
      costreplay blocks --active
    """
    if not 1 <= hours <= _LONGEST_BLOCK_HOURS or hours % 1:
        raise InputError(f"--session-length {hours:g}: use a whole number of hours, from 1 to {_LONGEST_BLOCK_HOURS}")
    if filters.client == ALL_CLIENTS:
        raise InputError("each client has windows of its own; use --client claude or --client codex")
    limit = None if token_limit is None else _token_limit(token_limit)
    with open_reader(source, "spend", names_files=not filters.project) as reader:
        now = utc_now()
        found = usage_by_block(reader, filters, now, bool(layout.by), timedelta(hours=hours))
        found = with_limit(found, limit) if limit else found
        shown = [block for block in (recent_blocks(found, now) if recent else found) if block.is_active or not active]
        bill, starts = bill_of_blocks(reader, filters, shown), [block.started_at for block in found if not block.is_gap]
        if not starts and not explain_if_empty(reader, filters, whole := bill_of(reader, filters.selection)):
            is_codex = whole.codex_requests and not filters.client
            warn(
                "`--client codex` shows Codex's blocks."
                if is_codex
                else "Those days' requests are in an earlier block."
            )
    if starts and all(block.is_gap for block in shown):
        last = filters.zone.clock(max(filter(None, starts), default=None))
        warn(f"No block {'is active' if active else 'began in the last three days'}. The last began: {last}.")
    ordered = sorted(shown[:: 1 if order == "asc" else -1], key=lambda block: block.label or "")
    show_blocks(ordered, layout._replace(form=form, zone=filters.zone), bill)


def explain_if_empty(reader: "Reader", filters: Filters, bill: Bill) -> bool:
    if bill.spend.is_empty:
        warn(nothing_matches(mismatch(reader, filters)))
    return bill.spend.is_empty


def _by_period(
    period: Period,
    filters: Filters,
    last: int | None,
    by: Literal["project", Subject] | None,
    layout: Layout,
    order: Order,
    source: Source,
    week_start: int = SUNDAY,
) -> None:
    if by and layout.by:
        raise InputError(f"give either --by or {'--by-label' if layout.by == 'label' else '--instances'}, not both")
    layout = layout._replace(by="repo" if by == "project" else by or layout.by).for_client(filters.client)
    if last:
        filters = _with_last(filters, last, period, week_start)
    with open_reader(source, "spend", names_files=not filters.project) as reader:
        rows, bill = usage_by_period(reader, filters, period, week_start, layout.by), bill_of(reader, filters.selection)
        explain_if_empty(reader, filters, bill)
    rows = sorted(rows[:: 1 if order == "asc" else -1], key=lambda row: row.group or "")
    if by:
        from ..reports.page.privacy import shield

        rows = shield(costliest_groups_first(rows))
    show_periods(rows, period, layout, bill)


def _with_last(filters: Filters, count: int, period: Period, week_start: int) -> Filters:
    if filters.since or filters.until:
        raise InputError("give either --last or --since and --until, not both")
    today = filters.zone.today()
    if period == "month":
        year, month = divmod(max(today.year * 12 + today.month - count, 12), 12)
        return filters._replace(since=date(year, month + 1, 1))
    days = count - 1 if period == "date" else (count - 1) * 7 + (today.weekday() - week_start) % 7
    return filters._replace(since=days_before(today, days))


def _token_limit(text: str) -> int | Literal["max"]:
    if text == "max":
        return text
    if not (text.isdecimal() and len(text) < 20 and int(text)):
        raise InputError(f"--token-limit {text!r}: use a number of tokens, such as 500000, or max")
    return int(text)
