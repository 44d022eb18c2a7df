"""The explorer's lists of sessions, calls and cache misses, a part at a time."""

from collections.abc import Sequence

from ...analysis.listings import ListedCall, ListedMiss, ListedSession, Part, Sort
from ...analysis.spend import Bill
from ...models.formats import compact, counted, duration, one_line, size, usd, whole
from ...models.periods import Zone
from ..cells import cost, miss_cause, project_name, session_name, spend_caveat, tool_name, total_cost, when
from ..page.blocks import Go, Muted, Page, Section, Strong, Table, Text
from .frame import Frame, View, list_pager, session_place, to_request

CALL_COSTS = (
    "A result's cost is that of adding it to the context, and of reading it again at every later request. "
    "The cost of making a call is its share of the request that made it. The two overlap, so do not add them up."
)
_COLUMNS: dict[Sort, str] = {
    "title": "Session",
    "cost": "Cost",
    "requests": "Requests",
    "context": "Largest context",
    "misses": "Cache misses",
    "time": "Last used",
}


def sessions_view(
    rows: Sequence[ListedSession], bill: Bill, frame: Frame, part: Part, sort: Sort, is_reversed: bool
) -> View:
    if bill.spend.is_empty:
        return frame.nothing("Sessions", "sessions")
    arrow = "\u00a0↑" if is_reversed != (sort == "title") else "\u00a0↓"
    headers = [
        Go(
            name + arrow * (key == sort),
            frame.to("sessions", sort=key, reverse=1 if key == sort and not is_reversed else None),
        )
        for key, name in _COLUMNS.items()
    ]
    cells: list[list[Text]] = [
        [
            [
                Go(session_name(row.session_id, row.title), session_place(row.session_id)),
                Muted(f" · {project_name(row.project)}" if row.project else ""),
            ],
            cost(row.cost),
            whole(row.requests),
            compact(row.peak_tokens),
            whole(row.misses),
            when(row.last_at, frame.filters.zone, has_time=True),
        ]
        for row in rows
    ]
    matches = rows[0].matches if rows else 0
    headline = (
        [f"{counted(matches, 'session')} cost ", total_cost(bill.cost), "."] if rows else "The list is not this long."
    )
    note = "The figures count only the requests that match the filters." if frame.filters.flags else ""
    section = Section("Which sessions?", [Table(headers, cells, footnote=note), *list_pager(frame, part, matches)])
    return frame.view(
        Page("Sessions", headline, spend_caveat(bill), sections=[section], subtitle=frame.subtitle), "sessions"
    )


def calls_table(calls: Sequence[ListedCall], zone: Zone) -> Table:
    rows: list[list[Text]] = [
        [
            [
                Go(call_name(call), to_request(session_place(call.session_id), call.request_id, call.call_id)),
                *([] if call.outcome == "ok" else [" ", Strong(call.outcome)]),
                Muted(f" · {session_name(call.session_id, call.title, 40)} · {when(call.called_at, zone)}"),
            ],
            usd(call.carry_usd),
            usd(call.making_usd),
            size(call.result_bytes),
        ]
        for call in calls
    ]
    return Table(["Call", "Result cost", "Making it", "Result size"], rows, footnote=CALL_COSTS, is_stacked=True)


def call_name(call: ListedCall) -> str:
    return f"{tool_name(call.tool_name)} {one_line(call.subject or '', 90)}".strip()


def calls_view(calls: Sequence[ListedCall], frame: Frame, part: Part) -> View:
    matches = calls[0].matches if calls else 0
    kinds = {"bucket": "in the bucket", "tool": "of the tool", "server": "to the server"}
    which = "".join(f" {words} {one_line(frame.value(name), 80)}" for name, words in kinds.items() if frame.value(name))
    blocks = [calls_table(calls, frame.filters.zone), *list_pager(frame, part, matches)]
    sections = [Section("Which cost most?", blocks)] if calls else []
    return frame.view(
        Page("Calls", f"{counted(matches, 'call')}{which}.", sections=sections, subtitle=frame.subtitle), "tools"
    )


def misses_table(misses: Sequence[ListedMiss], zone: Zone) -> Table:
    rows: list[list[Text]] = [
        [
            Go(
                session_name(miss.session_id, miss.title, 60),
                to_request(session_place(miss.session_id), miss.request_id),
            ),
            usd(miss.rebuild_usd),
            miss_cause(miss.cause, miss.thread == "subagents"),
            duration(miss.idle_seconds),
            compact(miss.lost_tokens),
            when(miss.requested_at, zone),
        ]
        for miss in misses
    ]
    return Table(["Session", "Rebuild", "Cause", "Pause before", "Tokens lost", "Day"], rows, (0, 2), is_stacked=True)


def misses_view(misses: Sequence[ListedMiss], frame: Frame, part: Part) -> View:
    matches = misses[0].matches if misses else 0
    blocks = [misses_table(misses, frame.filters.zone), *list_pager(frame, part, matches)]
    sections = [Section("Which cost most?", blocks)] if misses else []
    headline = f"{counted(matches, 'miss', 'misses')}{' of this cause' if frame.value('cause') else ''}."
    return frame.view(Page("Cache misses", headline, sections=sections, subtitle=frame.subtitle), "cache")
