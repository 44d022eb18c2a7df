"""The usage report's account of why: tools and other shares of the bill, and the cache."""

from collections.abc import Callable, Sequence

from ..models.formats import compact, counted, duration, one_line, percent, size, whole
from ..sql.database import Row
from .cache_use import LIFETIME_ASSUMPTIONS, CacheUse
from .page import Block, Code, Fold, Heading, Muted, Paragraph, Table, Text
from .page_cells import cost, miss_cause, session_cell, share, shares_table, when
from .periods import Zone
from .redaction import Redactor
from .tool_use import Calls, ToolUse, add_up_calls
from .usage import sum_known

_MOST_ROWS = 20
_OUTCOME_COLUMNS = {
    "Failed": ["error"],
    "Denied": ["denied"],
    "Rejected": ["rejected"],
    "No result": ["unavailable", "unanswered"],
}


def money_blocks(use: ToolUse, total: Row, rule_set: str, names: Redactor) -> list[Block]:
    shares: list[Row] = [each._asdict() for each in use.other_shares]
    if use.total.cost_usd:
        shares.append({"source": "tools", "cost_usd": use.total.cost_usd})
    shares.sort(key=lambda row: -row["cost_usd"])
    blocks: list[Block] = [shares_table(shares, total, names)] if shares else []
    if not use.total.calls:
        return [*blocks, Paragraph("No tool was called.")]
    unread = counted(use.unreadable_lines, "line")
    short = f" {unread} could not be read, so these counts are lower bounds." if use.unreadable_lines else ""
    blocks += [
        Heading("Tool results, by what the call did", "tools"),
        _calls_table("Bucket", use.buckets, names.bucket, total),
        Paragraph(
            "Shares are of the whole bill. A rule or hook denies a call; a person rejects it. "
            "A call has no result if it went unanswered or its tool was not available. "
            f"Buckets come from the rule set {rule_set}.{short}",
            is_aside=True,
        ),
        Fold("By tool", [_calls_table("Tool", use.tools, names.tool, total)], counted(len(use.tools), "tool")),
    ]
    if use.servers:
        table = _calls_table("Server", use.servers, names.server, total)
        blocks.append(Fold("By MCP server", [table], counted(len(use.servers), "server")))
    if use.unknown_commands and not names.is_on:
        rows: list[list[Text]] = [
            [one_line(each.program or "(none)", 60), whole(each.calls), Code(one_line(each.example or "", 120))]
            for each in use.unknown_commands
        ]
        advice = ["A rule of your own gives these a bucket: see ", Code("costreplay reclassify --help"), "."]
        table = Table(["Program", "Calls", "Shortest command"], rows, (0, 2), footnote=advice)
        blocks.append(Fold("The commonest commands that no rule knows", [table]))
    return blocks


def _calls_table(header: str, groups: Sequence[Calls], name: Callable[[str], str], total: Row) -> Table:
    named: list[tuple[Text, Calls]] = [(one_line(name(group.name), 70), group) for group in groups[:_MOST_ROWS]]
    if rest := groups[_MOST_ROWS:]:
        named.append((Muted(counted(len(rest), "other")), add_up_calls("", rest)))

    def cells(label: Text, calls: Calls) -> list[Text]:
        ended = (sum(calls.outcomes[outcome] for outcome in outcomes) for outcomes in _OUTCOME_COLUMNS.values())
        return [
            label,
            cost({"cost_usd": calls.cost_usd, "unpriced_requests": calls.unpriced_calls}),
            share(calls.cost_usd, total["cost_usd"]),
            whole(calls.calls),
            *(whole(count) if count else "–" for count in ended),
            size(calls.result_bytes),
        ]

    headers = [header, "Cost", "Share", "Calls", *_OUTCOME_COLUMNS, "Results"]
    return Table(headers, [cells(*entry) for entry in named], total=cells("Total", add_up_calls("", groups)))


def rebuilds(cache: CacheUse) -> Row:
    return {
        "misses": sum(cause.misses for cause in cache.causes),
        "cost_usd": sum_known([cause.rebuild_usd for cause in cache.causes]),
        "unpriced_requests": sum(cause.unpriced_requests for cause in cache.causes),
    }


def cache_blocks(cache: CacheUse, zone: Zone, names: Redactor) -> list[Block]:
    lost = rebuilds(cache)
    if not cache.causes:
        return [Paragraph("No request missed its cache."), *_lifetimes(cache)]
    causes: list[list[Text]] = [
        [
            miss_cause(cause.cause, cause.thread == "subagents"),
            cost({"cost_usd": cause.rebuild_usd, "unpriced_requests": cause.unpriced_requests}),
            share(cause.rebuild_usd, cache.bill.cost_usd),
            whole(cause.misses),
            compact(cause.lost_tokens),
        ]
        for cause in cache.causes
    ]
    misses: list[list[Text]] = [
        [
            session_cell(miss._asdict(), names, 50),
            cost({"cost_usd": miss.rebuild_usd}),
            miss_cause(miss.cause, miss.thread == "subagents"),
            duration(miss.idle_seconds),
            compact(miss.lost_tokens),
            when(miss.requested_at, zone),
        ]
        for miss in cache.dearest_misses
    ]
    footer: list[Text] = [
        "Total",
        cost(lost),
        share(lost["cost_usd"], cache.bill.cost_usd),
        whole(lost["misses"]),
        compact(sum(each.lost_tokens for each in cache.causes)),
    ]
    return [
        Table(["Cause", "Rebuilds", "Share", "Misses", "Tokens lost"], causes, total=footer),
        Fold(
            "Each miss" if len(misses) == lost["misses"] else f"The {len(misses)} dearest misses",
            [Table(["Session", "Rebuild", "Cause", "Gap before", "Tokens lost", "Day"], misses, (0, 2))],
        ),
        *_lifetimes(cache),
    ]


def _lifetimes(cache: CacheUse) -> list[Block]:
    rows: list[list[Text]] = [
        [
            "Main threads" if each.thread == "main" else "Subagents",
            cost(each._asdict()),
            cost(each._asdict() | {"cost_usd": each.five_minute_usd}),
            cost(each._asdict() | {"cost_usd": each.one_hour_usd}),
            percent(each.one_hour_share),
        ]
        for each in cache.lifetimes
        if each.cost_usd is not None and each.one_hour_share is not None
    ]
    gaps = sum(each.unknown_gaps for each in cache.lifetimes)
    unknown = f" The length of {counted(gaps, 'gap')} is unknown, and is taken to be short." if gaps else ""
    headers = ["", "As it ran", "All five-minute", "All one-hour", "Written for an hour"]
    table = Table(headers, rows, footnote=LIFETIME_ASSUMPTIONS + unknown)
    return [Fold("Five-minute or one-hour cache?", [table])] if rows else []
