"""The explorer's pages on tools and on the cache, whose rows lead to their calls and misses."""

from collections.abc import Sequence
from dataclasses import replace

from ...analysis.cache import CacheUse
from ...analysis.listings import ListedMiss
from ...analysis.spend import Bill
from ...analysis.tools import ToolUse
from ...models.formats import counted, percent
from ..cells import cost, miss_cause, shares_table, spend_caveat
from ..doubts import without_codex
from ..meanings import NO_LIFETIMES
from ..page.blocks import Block, Go, Page, Paragraph, Section, Strong, spans
from ..usage.causes import calls_table, causes_table, lifetime_blocks
from .frame import Frame, View
from .listings import misses_table


def tools_view(use: ToolUse, bill: Bill, frame: Frame) -> View:
    if bill.spend.is_empty:
        return frame.nothing("Tools", "tools")
    groupings = [
        ("What did the calls do?", "Bucket", "bucket", use.buckets, "tools"),
        ("How do your own rules split them?", "Split", "bucket", use.splits, "splits"),
        ("Which tools?", "Tool", "tool", use.tools, "by-tool"),
        ("Which MCP servers?", "Server", "server", use.servers, "servers"),
    ]
    sections = [
        Section(
            question,
            [calls_table(header, groups, bill, lambda name, key=key: frame.to("calls", **{key: name}))],
            anchor,
            f"{header}s",
        )
        for question, header, key, groups, anchor in groupings
        if groups
    ]
    sections += (
        [Section("What else was paid for?", [shares_table(use.shares, bill)], "shares", "The whole bill")]
        if use.shares
        else []
    )
    part = (
        f", {percent(use.total.cost.usd / bill.cost.usd)} of the bill" if use.total.cost.usd and bill.cost.usd else ""
    )
    calls = f"{'at least ' * bool(use.unreadable_lines)}{counted(use.total.calls, 'call')}"
    headline = (
        [f"The results of {calls} cost ", Strong(cost(use.total.cost)), f"{part}."]
        if use.total.calls
        else "No tool was called."
    )
    return frame.view(Page("Tools", headline, spend_caveat(bill), sections=sections, subtitle=frame.subtitle), "tools")


def cache_view(cache: CacheUse, misses: Sequence[ListedMiss], bill: Bill, frame: Frame) -> View:
    if bill.spend.is_empty:
        return frame.nothing("Cache", "cache")
    lost, table = cache.misses(), causes_table(cache, bill)
    rows = [
        [[Go(str(name), frame.to("misses", cause=one.cause, thread=one.thread)), *rest], *row[1:]]
        for one, row in zip(cache.causes, table.rows, strict=True)
        for name, *rest in [spans(miss_cause(one.cause, one.thread == "subagents"))]
    ]
    listed: list[Block] = [misses_table(misses, frame.filters.zone), Paragraph(Go("All misses", frame.to("misses")))]
    sections = [
        Section("Why was it lost?", [replace(table, rows=rows)] if rows else [], "causes", "Causes"),
        Section("Which misses cost most?", listed if misses else [], "misses", "Misses"),
        Section("Which cache lifetime is cheaper?", lifetime_blocks(cache), "lifetime", "Lifetime"),
    ]
    headline = [
        f"Rebuilding the cache after {counted(lost.misses, 'miss', 'misses')} cost ",
        Strong(cost(lost.rebuild)),
        ".",
    ]
    page = Page(
        "Cache",
        headline if lost.misses else "No request missed its cache.",
        " ".join(filter(None, [without_codex(bill, NO_LIFETIMES), spend_caveat(bill)])),
        sections=[section for section in sections if section.blocks],
        subtitle=frame.subtitle,
    )
    return frame.view(page, "cache")
