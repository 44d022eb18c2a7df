"""What the user could change: each finding is one function, and they are ranked by their dollars."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..ledger.ledger import Ledger
from ..models.formats import compact, counted, listed, one_line, size, usd, whole
from .cache_use import LIFETIME_ASSUMPTIONS, CacheUse, Cause
from .filters import Filters
from .page import Block, Code, Fold, Link, Muted, Note, Paragraph, Span, Table, Text
from .page_cells import session_cell
from .redaction import Redactor

LARGE_RESULT_BYTES = 20_000
LONG_CONTEXT_TOKENS = 100_000

_MOST_FINDINGS = 5
_LEAST_SHARE = 0.005
_LEAST_USD = 0.01
_MOST_EXAMPLES = 8
_MOST_SERVERS = 20
_SEE_MISSES = Link("See the misses.", "cache")


class Finding(NamedTuple):
    """`usd` is what the thing cost, or with `is_saving` an estimate of what the remedy would have saved."""

    usd: float
    title: str
    evidence: Text
    remedy: Text
    blocks: Sequence[Block] = ()
    is_saving: bool = False


def what_to_change(ledger: Ledger, filters: Filters, cache: CacheUse, names: Redactor) -> list[Block]:
    found = [
        *_carried_context(ledger, names),
        *_large_results(ledger, filters, names),
        *_pauses(cache),
        *_other_lifetime(cache),
        *_model_switches(cache),
        *_changed_prefix(cache),
    ]
    least = max(_LEAST_USD, _LEAST_SHARE * (cache.bill.cost_usd or 0))
    chosen = sorted((each for each in found if each.usd >= least), key=lambda each: -each.usd)[:_MOST_FINDINGS]
    notes = [
        Note(
            "note",
            each.title,
            each.evidence,
            each.remedy,
            f"saves about {usd(each.usd)}" if each.is_saving else f"cost {usd(each.usd)}",
            each.blocks,
            label=str(number),
        )
        for number, each in enumerate(chosen, 1)
    ]
    return [Paragraph(_introduction(len(notes), cache)), *notes, *_unused_servers(ledger, names)]


def _introduction(findings: int, cache: CacheUse) -> str:
    if cache.bill.cost_usd is None:
        return "Without prices, nothing can be ranked."
    unpriced = " Unpriced requests are left out." if cache.bill.unpriced_requests else ""
    if not findings:
        return f"No pause, cache lifetime, large result or long context came to 0.5% of the bill and a cent.{unpriced}"
    overlap = "These can overlap, so do not add them up. " if findings > 1 else ""
    return f"{overlap}A remedy has costs of its own, so expect to save only a part of what something cost.{unpriced}"


def _carried_context(ledger: Ledger, names: Redactor) -> Iterator[Finding]:
    if rows := ledger.rows("report/carried_context", least_tokens=LONG_CONTEXT_TOKENS, most=_MOST_EXAMPLES):
        table = Table(
            ["Session", "Cost", "Prompts", "Most carried"],
            [[session_cell(r, names), usd(r["cost_usd"]), whole(r["turns"]), compact(r["peak_tokens"])] for r in rows],
        )
        yield Finding(
            rows[0]["all_usd"],
            "Long sessions kept paying for their past",
            f"{counted(rows[0]['all_turns'], 'prompt')} in {counted(rows[0]['all_sessions'], 'session')} began on top "
            f"of {LONG_CONTEXT_TOKENS:,} tokens or more of earlier conversation, which each request then read again.",
            [
                "Run ",
                Code("/clear"),
                " when the task changes, and ",
                Code("/compact"),
                " when only the conclusions matter.",
            ],
            [Fold(_examples(len(rows), rows[0]["all_sessions"], "sessions"), [table])],
        )


def _large_results(ledger: Ledger, filters: Filters, names: Redactor) -> Iterator[Finding]:
    if rows := ledger.rows("report/large_results", least_bytes=LARGE_RESULT_BYTES, most=_MOST_EXAMPLES):
        cells: list[list[Text]] = [
            [
                [
                    f"{one_line(names.tool(row['tool_name'] or 'unnamed'), 60)} ",
                    Code(one_line(row["subject"], 110)) if row["subject"] and not names.is_on else "",
                ],
                usd(row["cost_usd"]),
                size(row["result_bytes"]),
                whole(row["rereads"]),
                session_cell(row, names, 40),
            ]
            for row in rows
        ]
        table = Table(["Call", "Cost", "Result", "Read again", "Session"], cells, text_columns=(0, 4))
        yield Finding(
            rows[0]["all_usd"],
            "Large tool results stayed in the context",
            f"{counted(rows[0]['all_calls'], 'call')} returned {LARGE_RESULT_BYTES // 1000} kB or more. Each result "
            "is charged here for its writing and for every later read, up to a compaction or its thread's end."
            + (" That includes reads that the filters leave out." if filters.until or filters.branch else ""),
            [
                "Ask for a range of lines instead of a whole file, cut long output with ",
                Code("head"),
                ", or give the reading to a subagent, whose context ends with it.",
            ],
            [Fold(_examples(len(rows), rows[0]["all_calls"], "results"), [table])],
        )


def _pauses(cache: CacheUse) -> Iterator[Finding]:
    idle = _misses(cache, "idle")
    if idle.rebuild_usd:
        long = sum(pause.idle_misses for pause in cache.pauses if pause.over_seconds == 3600)
        on_tools = sum(pause.idle_misses for pause in cache.pauses if pause.waited_for == "tool")
        details = [
            *([f"{long:,} lasted over an hour"] if long else []),
            *([f"{on_tools:,} went mostly on a tool call or its approval"] if on_tools else []),
        ]
        yield Finding(
            idle.rebuild_usd,
            "Pauses let the cache expire",
            [
                f"After {counted(idle.misses, 'pause')}, {compact(idle.lost_tokens)} tokens had to be written again. ",
                f"Of those pauses, {listed(details)}. " if details and idle.misses > 1 else "",
                _SEE_MISSES,
            ],
            [
                "Run ",
                Code("/compact"),
                " before a break, or start a new session after it; ",
                Code("costreplay statusline"),
                " shows how long the cache stays warm.",
            ],
        )


def _other_lifetime(cache: CacheUse) -> Iterator[Finding]:
    for lifetimes in cache.lifetimes:
        if lifetimes.cost_usd is None or lifetimes.five_minute_usd is None or lifetimes.one_hour_usd is None:
            continue
        is_hour, is_main = lifetimes.cheaper == "one-hour", lifetimes.thread == "main"
        best = min(lifetimes.five_minute_usd, lifetimes.one_hour_usd)
        changed = lifetimes.misses_avoided_at_one_hour if is_hour else lifetimes.misses_added_at_five_minutes
        if is_hour:
            effect = f"Writes would cost more, and {counted(changed, 'miss', 'misses')} would be avoided."
        else:
            added = counted(changed, "more miss", "more misses") if changed else "no more misses"
            effect = f"Writes would cost less, with {added}."
        threads = "main threads" if is_main else "subagents"
        setting = f'"{"promptCacheTtl" if is_main else "subagentPromptCacheTtl"}": "{"1h" if is_hour else "5m"}"'
        yield Finding(
            lifetimes.cost_usd - best,
            f"A {'one-hour' if is_hour else 'five-minute'} cache would have suited {threads}",
            f"With it throughout, their {usd(lifetimes.cost_usd)} would have been {usd(best)}. {effect}",
            ["Put ", Code(setting), " in the settings of a recent Claude Code."],
            [Fold("What this assumes", [Paragraph(LIFETIME_ASSUMPTIONS, is_aside=True)])],
            is_saving=True,
        )


def _model_switches(cache: CacheUse) -> Iterator[Finding]:
    switches = _misses(cache, "model-switch")
    if switches.rebuild_usd:
        yield Finding(
            switches.rebuild_usd,
            "Changing model in mid-conversation lost the cache",
            [
                f"Each model has its own cache, so after {counted(switches.misses, 'change')}, "
                f"{compact(switches.lost_tokens)} tokens were written again. ",
                _SEE_MISSES,
            ],
            ["Choose the model at the start, or change it just after ", Code("/clear"), " or ", Code("/compact"), "."],
        )


def _changed_prefix(cache: CacheUse) -> Iterator[Finding]:
    known, both = _misses(cache, "prefix-changed"), _misses(cache, "prefix-changed", "unexplained")
    if both.rebuild_usd:
        unknown = both.misses - known.misses
        causes = [
            *([f"blames changed tools, instructions or history for {known.misses:,}"] if known.misses else []),
            *([f"gives no cause for {unknown:,}" if known.misses else "gives no cause"] if unknown else []),
        ]
        yield Finding(
            both.rebuild_usd,
            "The cache was lost before its time",
            [
                f"{counted(both.misses, 'miss', 'misses')} followed no known expiry, compaction or change of model. "
                f"The transcript {listed(causes)}. ",
                _SEE_MISSES,
            ],
            "Mount MCP servers and plugins before the first prompt, since a change of tools starts the cache again. "
            "Some of these misses may be outside your control.",
        )


def _unused_servers(ledger: Ledger, names: Redactor) -> Iterator[Note]:
    """Not ranked: a transcript does not say how much of the prefix is one server's."""
    if rows := ledger.rows("report/unused_servers"):
        servers = [one_line(names.server(row["server"]), 60) for row in rows[:_MOST_SERVERS]]
        cells: list[list[Text]] = [
            [server, whole(row["sessions"]), whole(row["tools"]), row["schemas"] or "unknown"]
            for server, row in zip(servers, rows, strict=False)
        ]
        if rest := len(rows) - len(cells):
            cells.append([Muted(counted(rest, "other")), "", "", ""])
        remedy: list[Span] = ["Turn off what you do not use with ", Code("/mcp"), ". To weigh a server's schemas, run "]
        yield Note(
            "note",
            f"{counted(len(rows), 'MCP server')} {'was' if len(rows) == 1 else 'were'} mounted and never called",
            "Loaded schemas are paid for at every request; a deferred tool costs only its name. "
            "Transcripts do not say how much of the prefix is one server's.",
            [*remedy, Code("costreplay probe"), "."],
            "cost unknown",
            [Fold("Which", [Table(["Server", "Sessions", "Tools", "Schemas"], cells)])],
            label="also",
        )


def _misses(cache: CacheUse, *causes: str) -> Cause:
    rows = [row for row in cache.causes if row.cause in causes]
    return Cause(
        causes[0],
        "main",
        sum(row.misses for row in rows),
        sum(row.lost_tokens for row in rows),
        sum(row.rebuild_usd or 0 for row in rows),
        sum(row.unpriced_requests for row in rows),
    )


def _examples(shown: int, found: int, plural: str) -> str:
    return f"The {shown} dearest {plural}" if shown < found else "Which"
