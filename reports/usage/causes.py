"""The usage report's account of why: tools and other shares of the bill, and the cache."""

from collections.abc import Callable, Mapping

from ...analysis.cache import CacheUse, Cause
from ...analysis.overview import Overview
from ...analysis.spend import Bill, Cost
from ...analysis.tools import Calls
from ...models.formats import compact, counted, duration, one_line, percent, size, whole
from ..cells import cost, miss_cause, session_cell, share, shares_table, tool_name, when
from ..doubts import without_codex
from ..meanings import LIFETIME_ASSUMPTIONS, NO_LIFETIMES
from ..page.blocks import Block, Code, Fold, Go, Heading, Muted, Paragraph, Place, Table, Text

_MOST_ROWS = 20
_OUTCOME_COLUMNS = {
    "Failed": ["error"],
    "Denied": ["denied"],
    "Rejected": ["rejected"],
    "No result": ["unavailable", "unanswered"],
}


def money_blocks(found: Overview, is_redacted: bool) -> list[Block]:
    use, bill = found.tools, found.bill
    blocks: list[Block] = [shares_table(use.shares, bill)] if use.shares else []
    if not use.total.calls:
        return [*blocks, Paragraph("No tool was called.")]
    unread = counted(use.unreadable_lines, "line")
    short = f" {unread} could not be read, so these counts may be too low." if use.unreadable_lines else ""
    blocks += [
        Heading("Tool results, by what the call did", "tools"),
        calls_table("Bucket", use.buckets, bill),
        *([calls_table("Split by your own rules", use.splits, bill)] if use.splits else []),
        Paragraph(
            "Shares are of the whole bill. "
            "Denied calls were stopped by a permission rule or a hook, and rejected ones by a person. "
            "A call has no result if it went unanswered or its tool was not available. "
            f"A bucket is a kind of tool call, from the rule set {one_line(use.rule_set, 160)}.{short}",
            is_aside=True,
        ),
        Fold("By tool", [calls_table("Tool", use.tools, bill)], counted(len(use.tools), "tool")),
    ]
    if use.servers:
        table = calls_table("Server", use.servers, bill)
        blocks.append(Fold("By MCP server", [table], counted(len(use.servers), "server")))
    if use.unknown_commands and not is_redacted:
        rows: list[list[Text]] = [
            [one_line(each.program or "(none)", 60), whole(each.calls), Code(one_line(each.example or "", 120))]
            for each in use.unknown_commands
        ]
        advice = ["A rule of your own gives these a bucket: see ", Code("costreplay reclassify --help"), "."]
        table = Table(["Program", "Calls", "Shortest command"], rows, (0, 2), footnote=advice)
        blocks.append(Fold("The most common programs that no rule knows", [table]))
    return blocks


def calls_table(
    header: str, groups: Mapping[str, Calls], bill: Bill, place: Callable[[str], Place] | None = None
) -> Table:
    """With `place`, which says where a name leads, every group has a row."""
    named: list[tuple[Text, Calls]] = [
        (Go(tool_name(name, 70), place(name)) if place else tool_name(name, 70), calls)
        for name, calls in groups.items()
    ]
    if not place and (rest := named[_MOST_ROWS:]):
        named[_MOST_ROWS:] = [(Muted(counted(len(rest), "other")), Calls.total(calls for _, calls in rest))]

    def cells(label: Text, calls: Calls) -> list[Text]:
        ended = (sum(calls.outcomes[outcome] for outcome in outcomes) for outcomes in _OUTCOME_COLUMNS.values())
        return [
            label,
            cost(calls.cost),
            share(calls.cost.usd, bill.cost.usd),
            whole(calls.calls),
            *(whole(count) if count else "–" for count in ended),
            size(calls.result_bytes),
        ]

    headers = [header, "Cost", "Share", "Calls", *_OUTCOME_COLUMNS, "Result size"]
    return Table(headers, [cells(*entry) for entry in named], total=cells("Total", Calls.total(groups.values())))


def cache_blocks(found: Overview) -> list[Block]:
    cache, lost = found.cache, found.cache.misses()
    left_out = [Paragraph(note, is_aside=True)] if (note := without_codex(found.bill, NO_LIFETIMES)) else []
    if not lost.misses:
        return [Paragraph("No request missed its cache."), *lifetime_blocks(cache), *left_out]
    misses: list[list[Text]] = [
        [
            session_cell(miss.session_id, miss.title, 50),
            cost(Cost(miss.rebuild_usd, miss.rebuild_usd is None)),
            miss_cause(miss.cause, miss.thread == "subagents"),
            duration(miss.idle_seconds),
            compact(miss.lost_tokens),
            when(miss.requested_at, found.filters.zone),
        ]
        for miss in cache.dearest_misses
    ]
    return [
        causes_table(cache, found.bill),
        Fold(
            "Each miss" if len(misses) == lost.misses else f"The {len(misses)} most expensive misses",
            [Table(["Session", "Rebuild", "Cause", "Pause before", "Tokens lost", "Day"], misses, (0, 2))],
        ),
        *lifetime_blocks(cache),
        *left_out,
    ]


def causes_table(cache: CacheUse, bill: Bill) -> Table:
    def cells(name: Text, one: Cause) -> list[Text]:
        return [
            name,
            cost(one.rebuild),
            share(one.rebuild.usd, bill.cost.usd),
            whole(one.misses),
            compact(one.lost_tokens),
        ]

    causes = [cells(miss_cause(one.cause, one.thread == "subagents"), one) for one in cache.causes]
    return Table(["Cause", "Rebuilds", "Share", "Misses", "Tokens lost"], causes, total=cells("Total", cache.misses()))


def lifetime_blocks(cache: CacheUse) -> list[Block]:
    rows: list[list[Text]] = [
        [
            "Main conversations" if each.thread == "main" else "Subagents",
            *(cost(each.cost.of(usd)) for usd in (each.cost.usd, each.five_minute_usd, each.one_hour_usd)),
            percent(each.one_hour_share),
        ]
        for each in cache.lifetimes
        if each.cost.usd is not None and each.one_hour_share is not None
    ]
    gaps = cache.unknown_gaps
    unknown = f" The length of {counted(gaps, 'pause')} is unknown, and is taken to be short." if gaps else ""
    headers = ["", "As it ran", "All five-minute", "All one-hour", "One-hour writes, as it ran"]
    table = Table(headers, rows, footnote=LIFETIME_ASSUMPTIONS + unknown)
    return [Fold("Five-minute or one-hour cache?", [table])] if rows else []
