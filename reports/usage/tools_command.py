"""Tool use as terminal tables, JSON and CSV."""

from collections import Counter
from collections.abc import Collection, Mapping
from typing import Any

from msgspec.structs import asdict

from ...analysis.spend import Bill, Cost
from ...analysis.tools import OUTCOMES, Calls, ToolUse
from ...models.formats import UNKNOWN, counted, percent, size, usd, visible, whole
from ..doubts import LOWER_BOUND_MARK, cost_cells, in_words, json_notes, print_costed_table, print_notes, warn_of_notes
from ..meanings import ALLOCATION_NOTE, SOURCE_MEANINGS
from ..page.blocks import INDENT
from ..page.data_files import print_json, write_csv
from ..page.terminal import print_table, say, terminal_width

_TOOLS_SHOWN, _PATHS_SHOWN = 15, 40
_FIGURES_WIDTH = 55
_OUTCOMES_NOTE = (
    "Ran includes Failed. Denied calls did not run: a permission rule, a hook or a person stopped them. "
    "Any other call has no recorded result, or named a tool that was not there."
)
_TOOL_SEARCH_NOTE = "The results of tool-search are small, but they load descriptions of tools, and carry that cost."


def print_one_table(use: ToolUse, bill: Bill, by: str) -> None:
    say(_headline(use, bill))
    heading, groups = {
        "bucket": ("Bucket", with_splits(use)),
        "tool": ("Tool", use.tools),
        "server": ("MCP server", use.servers),
        "path": ("Path", _first(use.paths, _PATHS_SHOWN)),
    }[by]
    if groups:
        _print_calls(heading, groups, use)
    elif use.total.calls:
        say("None of them used an MCP server." if by == "server" else f"None of them has a {by}.")
    paths = "This counts tools that take a path, such as Read, and no shell commands. --csv and --json list every path."
    keys = _keys(use, has_buckets=by == "bucket") if groups else []
    print_notes(bill, [paths if by == "path" else None, _unreadable(use), *keys])


def with_splits(use: ToolUse) -> dict[str, Calls]:
    """Each bucket, with its splits indented under it."""
    rows: dict[str, Calls] = {}
    for name, calls in use.buckets.items():
        rows |= {name: calls} | {f"{INDENT}{split}": its for split, its in use.splits_of(name).items()}
    return rows


def print_tool_tables(use: ToolUse, bill: Bill) -> None:
    say(_headline(use, bill))
    if use.buckets:
        _print_calls("Bucket", with_splits(use), use, use.total)
        _print_calls("Tool", _first(use.tools, _TOOLS_SHOWN), use)
    if use.servers:
        _print_calls("MCP server", use.servers, use)
    _print_bill(use, bill.cost)
    if use.unknown_commands:
        say()
        print_table(
            ["Program with no rule", "Calls", "Example"],
            [[one.program or UNKNOWN, whole(one.calls), one.example or ""] for one in use.unknown_commands],
            text_columns=(0, 2),
        )
    buckets = f"A bucket is a kind of tool call. Rule set: {use.rule_set}."
    print_notes(bill, [_unreadable(use), *([buckets, *_keys(use, has_buckets=True)] if use.buckets else [])])


def print_tool_json(use: ToolUse, bill: Bill) -> None:
    print_json(
        {
            "rule_set": use.rule_set,
            "cost_usd": bill.cost.usd,
            "unpriced_requests": bill.cost.unpriced_requests,
            "is_lower_bound": bill.cost.is_lower_bound,
            "unreadable_lines": use.unreadable_lines,
            "buckets": [
                {"bucket": name, **_figures(calls)}
                | {"splits": [{"bucket": split, **_figures(its)} for split, its in use.splits_of(name).items()]}
                for name, calls in use.buckets.items()
            ],
            "tools": [{"tool": name, **_figures(calls)} for name, calls in use.tools.items()],
            "servers": [{"server": name, **_figures(calls)} for name, calls in use.servers.items()],
            "paths": [{"path": name, **_figures(calls)} for name, calls in use.paths.items()],
            "other_shares": [asdict(share) for share in use.other_shares],
            "unknown_commands": [asdict(command) for command in use.unknown_commands],
            "notes": json_notes(bill, _notes(use)),
        }
    )


def print_tool_csv(use: ToolUse, bill: Bill, by: str | None) -> None:
    kinds = {"bucket": use.buckets, "split": use.splits, "tool": use.tools, "server": use.servers, "path": use.paths}
    columns = ["kind", "name", "calls", "ran", *OUTCOMES, "result_bytes", "cost_usd", "unpriced_calls"]
    rows: list[dict[str, Any]] = [
        {"kind": kind, "name": name, **_figures(calls)}
        for kind, groups in kinds.items()
        if by in (None, kind) or (by, kind) == ("bucket", "split")
        for name, calls in groups.items()
    ]
    others = () if by else use.other_shares
    rows += [{"kind": "other", "name": share.source, "cost_usd": share.cost_usd} for share in others]
    write_csv(columns, ([row.get(column) for column in columns] for row in rows))
    warn_of_notes(bill, [f"Rule set: {use.rule_set}.", *_notes(use)])


def _first(groups: dict[str, Calls], most: int) -> dict[str, Calls]:
    rows = list(groups.items())
    if len(rows) > most + 1:
        rows[most:] = [(f"({len(rows) - most:,} more)", Calls.total(calls for _, calls in rows[most:]))]
    return dict(rows)


def _figures(calls: Calls) -> dict[str, Any]:
    return {
        "calls": calls.calls,
        "ran": calls.ran,
        **calls.outcomes,
        "result_bytes": calls.result_bytes,
        "cost_usd": calls.cost.usd,
        "unpriced_calls": calls.cost.unpriced_requests,
    }


def _keys(use: ToolUse, *, has_buckets: bool) -> list[str]:
    return [_OUTCOMES_NOTE, ALLOCATION_NOTE, *[_TOOL_SEARCH_NOTE] * (has_buckets and "tool-search" in use.buckets)]


def _notes(use: ToolUse) -> list[str | None]:
    return [_unreadable(use), ALLOCATION_NOTE]


def _unreadable(use: ToolUse) -> str | None:
    lines = use.unreadable_lines
    return f"Counts of calls may be too low: {counted(lines, 'line')} could not be read." if lines else None


def _headline(use: ToolUse, whole_bill: Bill) -> str:
    bill = f"a bill of {in_words(whole_bill.cost)}"
    if not use.total.calls:
        return f"There are no tool calls in {bill}."
    ran = f"{'At least ' if use.unreadable_lines else ''}{counted(use.total.ran, 'tool call')} ran"
    if use.total.ran < use.total.calls:
        ran += f", of {whole(use.total.calls)} that were made"
    if use.total.cost.usd is None:
        return f"{ran}. What their results cost is unknown."
    return f"{ran}. Their results account for {usd(use.total.cost.usd)} of {bill}."


def _print_calls(heading: str, groups: Mapping[str, Calls], use: ToolUse, total: Calls | None = None) -> None:
    shown, key = _fitted(groups if heading == "Path" else (), max(terminal_width() - _FIGURES_WIDTH, 20))

    def cells(name: str, calls: Calls) -> list[str]:
        return [
            shown.get(name, name),
            f"{LOWER_BOUND_MARK if use.unreadable_lines else ''}{whole(calls.calls)}",
            whole(calls.ran),
            whole(calls.outcomes["error"]),
            whole(calls.outcomes["denied"] + calls.outcomes["rejected"]),
            UNKNOWN if calls.result_bytes is None else size(calls.result_bytes),
            *cost_cells(calls.cost),
        ]

    say()
    headers = [heading, "Calls", "Ran", "Failed", "Denied", "Result size", "Cost"]
    print_costed_table(headers, map(cells, groups, groups.values()), total=total and cells("Total", total))
    for line in key:
        print(visible(line))


def _fitted(paths: Collection[str], room: int) -> tuple[dict[str, str], list[str]]:
    """The end of each long path. Those that end alike get numbers, and a key that has them whole."""
    ends = {path: f"…{path[-room:]}" for path in paths if len(path) > room + 1}
    counts, key = Counter(ends.values()), list[str]()
    for number, path in enumerate([path for path, end in ends.items() if counts[end] > 1], 1):
        mark = f"[{number}] "
        ends[path] = f"{mark}…{path[len(mark) - room :]}"
        key.append(mark + path)
    return ends, key


def _print_bill(use: ToolUse, bill: Cost) -> None:
    if not bill.usd:
        return
    meanings = SOURCE_MEANINGS | {"tools": "the results of the calls above"}
    rows = [
        [
            share.source,
            meanings.get(share.source, ""),
            percent(share.cost_usd / bill.usd),
            *cost_cells(Cost(share.cost_usd, bill.unpriced_requests)),
        ]
        for share in use.shares
    ]
    say()
    print_costed_table(["Paid for", "", "Share", "Cost"], rows, (0, 1), ["Total", "", "100%", *cost_cells(bill)])
