"""Tool use as terminal tables, JSON and CSV."""

from collections.abc import Sequence
from typing import Any

from ..models.formats import UNKNOWN, counted, percent, size, usd, whole
from .caveats import (
    LOWER_BOUND_MARK,
    cost_cells,
    json_notes,
    print_costed_table,
    print_notes,
    spend_cells,
    spend_in_words,
    warn_of_notes,
)
from .data_files import print_json, write_csv
from .terminal import print_table, say
from .tool_use import ALLOCATION_NOTE, OUTCOMES, SOURCE_MEANINGS, Calls, ToolUse, add_up_calls

_TOOLS_SHOWN = 15
_OUTCOMES_NOTE = "Ran includes Failed. Denied calls, stopped by a rule, a hook or the person, are attempts and not use."


def print_tool_tables(use: ToolUse, note: str | None) -> None:
    say(_headline(use))
    if use.buckets:
        _print_calls("Bucket", use.buckets, use, use.total)
        rest = use.tools[_TOOLS_SHOWN:]
        others = [add_up_calls(f"({len(rest)} more)", rest)] if len(rest) > 1 else rest
        _print_calls("Tool", [*use.tools[:_TOOLS_SHOWN], *others], use)
    if use.servers:
        _print_calls("MCP server", use.servers, use)
    _print_bill(use)
    if use.unknown_commands:
        say()
        print_table(
            ["No rule knows", "Calls", "Example"],
            [[one.program or UNKNOWN, whole(one.calls), one.example or ""] for one in use.unknown_commands],
            text_columns=(0, 2),
        )
    print_notes(use.bill, [f"Rule set: {use.rule_set}.", _OUTCOMES_NOTE, *_notes(use, note)])


def print_tool_json(use: ToolUse, note: str | None) -> None:
    print_json(
        {
            "rule_set": use.rule_set,
            "cost_usd": use.bill.cost_usd,
            "unpriced_requests": use.bill.unpriced_requests,
            "is_lower_bound": use.bill.is_lower_bound,
            "unreadable_lines": use.unreadable_lines,
            "buckets": [{"bucket": calls.name, **_figures(calls)} for calls in use.buckets],
            "tools": [{"tool": calls.name, **_figures(calls)} for calls in use.tools],
            "servers": [{"server": calls.name, **_figures(calls)} for calls in use.servers],
            "other_shares": [share._asdict() for share in use.other_shares],
            "unknown_commands": [command._asdict() for command in use.unknown_commands],
            "notes": json_notes(use.bill, _notes(use, note)),
        }
    )


def print_tool_csv(use: ToolUse, note: str | None) -> None:
    columns = ["kind", "name", "calls", "ran", *OUTCOMES, "result_bytes", "cost_usd", "unpriced_calls"]
    rows: list[dict[str, Any]] = [
        {"kind": kind, "name": calls.name, **_figures(calls)}
        for kind, groups in (("bucket", use.buckets), ("tool", use.tools), ("server", use.servers))
        for calls in groups
    ]
    rows += [{"kind": "other", "name": share.source, "cost_usd": share.cost_usd} for share in use.other_shares]
    write_csv(columns, ([row.get(column) for column in columns] for row in rows))
    warn_of_notes(use.bill, [f"Rule set: {use.rule_set}.", *_notes(use, note)])


def _figures(calls: Calls) -> dict[str, Any]:
    return {
        "calls": calls.calls,
        "ran": calls.ran,
        **calls.outcomes,
        "result_bytes": calls.result_bytes,
        "cost_usd": calls.cost_usd,
        "unpriced_calls": calls.unpriced_calls,
    }


def _notes(use: ToolUse, note: str | None) -> list[str | None]:
    unreadable = f"Counts of calls are lower bounds: {counted(use.unreadable_lines, 'line')} could not be read."
    return [unreadable if use.unreadable_lines else None, note, ALLOCATION_NOTE]


def _headline(use: ToolUse) -> str:
    bill = f"a bill of {spend_in_words(use.bill)}"
    if not use.total.calls:
        return f"There are no tool calls in {bill}."
    ran = f"{'At least ' if use.unreadable_lines else ''}{counted(use.total.ran, 'tool call')} ran"
    if use.total.cost_usd is None:
        return f"{ran}. What their results cost is unknown."
    return f"{ran}. Their results account for {usd(use.total.cost_usd)} of {bill}."


def _print_calls(heading: str, groups: Sequence[Calls], use: ToolUse, total: Calls | None = None) -> None:
    def cells(calls: Calls) -> list[str]:
        return [
            calls.name,
            f"{LOWER_BOUND_MARK if use.unreadable_lines else ''}{whole(calls.calls)}",
            whole(calls.ran),
            whole(calls.outcomes["error"]),
            whole(calls.outcomes["denied"] + calls.outcomes["rejected"]),
            UNKNOWN if calls.result_bytes is None else size(calls.result_bytes),
            *cost_cells(calls.cost_usd, calls.unpriced_calls),
        ]

    say()
    headers = [heading, "Calls", "Ran", "Failed", "Denied", "Results", "Cost"]
    print_costed_table(headers, map(cells, groups), total=total and cells(total))


def _print_bill(use: ToolUse) -> None:
    bill = use.bill
    if not bill.cost_usd:
        return
    shares = [(share.source, SOURCE_MEANINGS.get(share.source, ""), share.cost_usd) for share in use.other_shares]
    if use.total.cost_usd:
        shares.append(("tools", "the results of the calls above", use.total.cost_usd))
    rows = [
        [source, meaning, percent(cost_usd / bill.cost_usd), *cost_cells(cost_usd, bill.unpriced_requests)]
        for source, meaning, cost_usd in sorted(shares, key=lambda share: -share[2])
    ]
    say()
    print_costed_table(["The bill", "", "Share", "Cost"], rows, (0, 1), ["Total", "", "100%", *spend_cells(bill)])
