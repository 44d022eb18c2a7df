"""Words what the user could change."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import singledispatch

from ...analysis import findings
from ...analysis.overview import Overview
from ...analysis.spend import Cost
from ...models.formats import compact, counted, listed, one_line, size, usd, whole
from ..cells import session_cell, tool_name
from ..doubts import without_codex
from ..meanings import NO_REPLAY
from ..page.blocks import Block, Code, Fold, Heading, Link, Muted, Note, Paragraph, Table, Text, with_code
from ..page.privacy import is_shown
from .whatif import option_blocks

_MOST_SERVERS = 20
_SEE_MISSES = Link("See the misses.", "cache")


def what_to_change(found: Overview) -> list[Block]:
    notes = [
        replace(note, label="habit", size=f"cost {usd(finding.usd)}")
        for finding in found.findings
        for note in [_worded(finding)]
    ]
    weighed = {name for option in found.options.recommended for name in option.changes.without_servers}
    unweighed = [server for server in found.unused_servers if server.server not in weighed]
    replayed = [] if found.bill.is_all_codex else option_blocks(found.options)
    left_out = [Paragraph(note, is_aside=True)] if (note := without_codex(found.bill, NO_REPLAY)) else []
    options = [] if found.bill.cost.usd is None else [*replayed, *left_out, Heading("What your habits cost")]
    return [*options, Paragraph(_introduction(len(notes), found.bill.cost)), *notes, *_unused_servers(unweighed)]


def _introduction(count: int, bill: Cost) -> str:
    if bill.usd is None:
        return "Without prices, nothing can be ranked."
    unpriced = " Unpriced requests are left out." if bill.unpriced_requests else ""
    if not count:
        return f"No pause, large result or long context cost enough to mention: 0.5% of the bill, and a cent.{unpriced}"
    overlap = "These can overlap, so do not add them up. " if count > 1 else ""
    return f"{overlap}A remedy has costs of its own, so expect to save only a part of what something cost.{unpriced}"


@singledispatch
def _worded(finding: findings.Finding) -> Note:
    raise NotImplementedError(type(finding))


@_worded.register
def _(finding: findings.CarriedContext) -> Note:
    first = finding.dearest[0]
    rows: list[list[Text]] = [
        [session_cell(row.session_id, row.title), usd(row.cost_usd), whole(row.turns), compact(row.peak_tokens)]
        for row in finding.dearest
    ]
    return Note(
        "note",
        "Long sessions kept paying for earlier conversation",
        f"{counted(first.all_turns, 'prompt')} in {counted(first.all_sessions, 'session')} came after "
        f"{findings.LONG_CONTEXT_TOKENS:,} tokens or more of earlier conversation, which each request then read again.",
        with_code("Run `/clear` when the task changes, and `/compact` when only the conclusions matter."),
        blocks=_examples(
            Table(["Session", "Cost", "Prompts", "Most earlier tokens"], rows), first.all_sessions, "sessions"
        ),
    )


@_worded.register
def _(finding: findings.LargeResults) -> Note:
    rows: list[list[Text]] = [
        [
            [f"{tool_name(row.tool_name)} ", Code(one_line(row.subject or "", 110)) if is_shown(row.subject) else ""],
            usd(row.cost_usd),
            size(row.result_bytes),
            whole(row.rereads),
            session_cell(row.session_id, row.title, 40),
        ]
        for row in finding.dearest
    ]
    calls = finding.dearest[0].all_calls
    return Note(
        "note",
        "Large tool results stayed in the context",
        f"{counted(calls, 'call')} returned {findings.LARGE_RESULT_BYTES // 1000} kB or more. The cost is that of "
        "adding each result to the context, and of reading it again at every later request."
        + (" That includes reads that the filters leave out." if finding.has_unselected_reads else ""),
        with_code(
            "Ask for a range of lines instead of a whole file, cut long output with `head`, "
            "or let a subagent do the reading, since its context is dropped when it finishes."
        ),
        blocks=_examples(
            Table(["Call", "Cost", "Result size", "Times read again", "Session"], rows, (0, 4)), calls, "results"
        ),
    )


@_worded.register
def _(finding: findings.Pauses) -> Note:
    idle = finding.idle
    details = [
        *([f"{finding.over_an_hour:,} of those pauses lasted over an hour. "] if finding.over_an_hour else []),
        *([f"In {finding.on_tools:,}, the wait was mostly for a tool or its approval. "] if finding.on_tools else []),
    ]
    return Note(
        "note",
        "Pauses let the cache expire",
        [
            f"After {counted(idle.misses, 'pause')}, {compact(idle.lost_tokens)} tokens had to be written again. ",
            *(details if idle.misses > 1 else ()),
            _SEE_MISSES,
        ],
        with_code(
            "Run `/compact` before a break, or start a new session after it; "
            "the status line (`costreplay setup`) shows how long the cache stays warm."
        ),
    )


@_worded.register
def _(finding: findings.ModelSwitches) -> Note:
    return Note(
        "note",
        "Changing model during a conversation lost the cache",
        [
            f"Each model has its own cache, so after {counted(finding.switches.misses, 'change')}, "
            f"{compact(finding.switches.lost_tokens)} tokens were written again. ",
            _SEE_MISSES,
        ],
        with_code("Choose the model at the start, or change it just after `/clear` or `/compact`."),
    )


@_worded.register
def _(finding: findings.EarlyMisses) -> Note:
    known, unknown = finding.explained, finding.misses - finding.explained
    causes = [
        *([f"shows changed tools, instructions or history for {known:,}"] if known else []),
        *([f"gives no cause for {unknown:,}" if known else "gives no cause"] if unknown else []),
    ]
    return Note(
        "note",
        "The cache was lost before it expired",
        [
            f"{counted(finding.misses, 'miss', 'misses')} followed no known expiry, compaction or change of model. "
            f"The transcript {listed(causes)}. ",
            _SEE_MISSES,
        ],
        "Turn on MCP servers and plugins before the first prompt, since a change of tools starts the cache again. "
        "Some of these misses may be outside your control.",
    )


def _unused_servers(servers: Sequence[findings.UnusedServer]) -> Iterator[Note]:
    rows: list[list[Text]] = [
        [one_line(row.server, 60), whole(row.sessions), whole(row.tools), row.schemas or "unknown"]
        for row in servers[:_MOST_SERVERS]
    ]
    if rest := len(servers) - len(rows):
        rows.append([Muted(counted(rest, "other")), "", "", ""])
    if rows:
        yield Note(
            "note",
            f"{counted(len(servers), 'MCP server was', 'MCP servers were')} turned on and never called",
            "Every request pays for the descriptions of loaded tools, but only for the names of deferred ones. "
            "These servers cost too little to rank, or their transcripts do not give their size.",
            with_code("Turn off what you do not use with `/mcp`. To measure a server, run `costreplay probe`."),
            "cost unknown",
            [Fold("Which", [Table(["Server", "Sessions", "Tools", "Descriptions"], rows)])],
            label="also",
        )


def _examples(table: Table, found: int, plural: str) -> list[Block]:
    return [Fold(f"The {len(table.rows)} most expensive {plural}" if len(table.rows) < found else "Which", [table])]
