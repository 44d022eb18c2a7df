"""Usage and blocks as terminal tables."""

import re
from collections.abc import Callable, Iterable, Sequence
from itertools import groupby
from typing import NamedTuple

from ...analysis.blocks import Block
from ...analysis.projection import shortest_basis
from ...analysis.sessions import SessionUsage
from ...analysis.spend import Grouping, PeriodUsage, Spend, Usage
from ...models.formats import UNKNOWN, compact, duration, id_start, one_line, percent, whole
from ...models.periods import Period, Zone
from ..doubts import UNPRICED_MARK, cost_cells, marked, print_costed_table
from ..page.terminal import say, terminal_width
from .spend_groups import group_headings, nested_header

_TOKEN_HEADERS = ["Input", "Output", "Cache write", "Cache read", "Tokens"]
_MODEL_DRESSING = re.compile(r"^claude-|-\d{8}$")


class _Line(NamedTuple):
    """`cells` say what the line is; the figures follow."""

    cells: list[str]
    spend: Spend


def print_periods(
    rows: Sequence[PeriodUsage], period: Period, by: Grouping | None, breakdown: bool, total: Spend
) -> None:
    lines: list[_Line] = []
    headings = group_headings({row.group for row in rows}, by) if by else {}
    for group, members in groupby(rows, lambda row: row.group):
        named = [([row.period or UNKNOWN], row.usage) for row in members]
        lines += _group_lines(headings.get(group), named, breakdown)
    # Branches often differ only at their ends, so their names get the room before the kinds of token do.
    _print_by_kind([nested_header(period.capitalize(), by)], lines, total, keeps_names=by in ("repo", "branch", "pr"))


def print_sessions(sessions: Sequence[SessionUsage], zone: Zone, by_label: bool, breakdown: bool, total: Spend) -> None:
    length = _distinct_length([session.session_id for session in sessions])
    lines: list[_Line] = []
    for label, members in groupby(sessions, lambda session: session.label if by_label else None):
        named = [
            ([one.title or "(no title)", one.session_id[:length], zone.clock(one.usage.last_at)[:10]], one.usage)
            for one in members
        ]
        lines += _group_lines(_group_name(label, "label") if by_label else None, named, breakdown)
    _print_in_all([nested_header("Session", "label" if by_label else None), "Id", "Last used"], lines, total)


def print_requests(session: SessionUsage, requests: Sequence[Usage], zone: Zone, total: Spend) -> None:
    say(one_line(session.title or "(no title)", 200))
    say(f"Session {session.session_id}, in {session.project or 'an unknown folder'}")
    say()
    lines = [
        _Line([zone.clock(request.first_at), _short(model)], spend)
        for request in requests
        for model, spend in request.models.items()
    ]
    _print_in_all(["Time", "Model"], lines, total)


def print_blocks(blocks: Sequence[Block], zone: Zone, by_label: bool, breakdown: bool, total: Spend) -> None:
    blocks = [block for block in blocks if not block.is_gap]
    lines: list[_Line] = []
    for label, members in groupby(blocks, lambda block: block.label):
        named = [([zone.clock(block.started_at), _span(block)], block.usage) for block in members]
        lines += _group_lines(_group_name(label, "label") if by_label else None, named, breakdown)
    _print_in_all([nested_header("Block start", "label" if by_label else None), "Time in use"], lines, total)
    for block in blocks:
        if block.is_active:
            say()
            whose = f" of {_group_name(block.label, 'label')}" if by_label else ""
            say(f"The active block{whose} ends at {zone.clock(block.ends_at)}.{_outlook(block)}")
            if block.limit:
                lead = "That would be" if block.pace else "It is already at"
                say(f"{lead} {percent(block.limit.share)} of the limit of {whole(block.limit.tokens)} tokens.")


def _span(block: Block) -> str:
    first_at, last_at = block.usage.first_at, block.usage.last_at
    if first_at is None or last_at is None:
        return UNKNOWN
    return "active" if block.is_active else duration(round((last_at - first_at).total_seconds()))


def _outlook(block: Block) -> str:
    pace, spend = block.pace, block.usage.spend
    if pace is None:
        return _why_no_outlook(block)
    tokens = f"{compact(pace.projected_tokens)} tokens"
    if spend.cost.usd is None:
        return f" At {compact(pace.tokens_per_minute)} tokens a minute, it would reach {tokens}."
    rate, end = ("".join(cost_cells(spend.cost.of(amount))) for amount in (pace.usd_per_hour, pace.projected_usd))
    return f" At {rate} an hour for the {pace.remaining_minutes} min left, it would reach {end} and {tokens}."


def _why_no_outlook(block: Block) -> str:
    if block.started_at is None or block.ends_at is None:
        return ""
    needed = duration(shortest_basis(block.ends_at - block.started_at).total_seconds())
    return f" There is no forecast until its first and last requests are {needed} apart."


def _group_name(group: str | None, by: Grouping) -> str:
    return group_headings([group], by)[group]


def _group_lines(heading: str | None, rows: Sequence[tuple[list[str], Usage]], breakdown: bool) -> list[_Line]:
    """A group's own total comes first, with its rows indented under it."""
    indent = "" if heading is None else "  "
    blanks = [""] * (len(rows[0][0]) - 1)
    lines = [] if heading is None else [_Line([heading, *blanks], Spend.total(usage.spend for _, usage in rows))]
    for cells, usage in rows:
        lines.append(_Line([indent + cells[0], *cells[1:]], usage.spend))
        if breakdown:
            lines += [_Line([f"{indent}  {_short(model)}", *blanks], spend) for model, spend in usage.dearest_models]
    return lines


def _print_by_kind(headers: list[str], lines: Sequence[_Line], total: Spend, *, keeps_names: bool) -> None:
    """With a column for each kind of token: in full if the terminal has room, and with their sum if it still has."""
    name_width = max(len(headers[0]), *(len(line.cells[0]) for line in lines))
    cost_width = max(len(marked(spend.cost)) for spend in [total, *(line.spend for line in lines)])
    cost_width += len(f"  {UNPRICED_MARK}") if total.cost.unpriced_requests else 0

    def fits(show: Callable[[int], str], columns: int) -> bool:
        cells = zip(_TOKEN_HEADERS[:columns], map(show, _token_counts(total)), strict=False)
        figures = sum(max(len(header), len(cell)) + 2 for header, cell in cells)
        return name_width + figures + 2 + cost_width <= terminal_width()

    if keeps_names and not fits(compact, 4):
        _print_in_all(headers, lines, total)
        return
    layouts = [(whole, 5), (whole, 4), (compact, 5)]
    show, columns = next((layout for layout in layouts if fits(*layout)), (compact, 4))
    _print([*headers, *_TOKEN_HEADERS[:columns]], lines, total, lambda one: map(show, _token_counts(one)[:columns]))


def _print_in_all(headers: list[str], lines: Sequence[_Line], total: Spend) -> None:
    _print(
        [*headers, "Output", "Tokens"], lines, total, lambda one: map(compact, (one.output_tokens, one.total_tokens))
    )


def _print(headers: list[str], lines: Sequence[_Line], total: Spend, figures: Callable[[Spend], Iterable[str]]) -> None:
    names = len(lines[0].cells)
    last = _Line(["Total", *[""] * (names - 1)], total)
    *rows, total_row = ([*line.cells, *figures(line.spend), *cost_cells(line.spend.cost)] for line in [*lines, last])
    print_costed_table([*headers, "Cost"], rows, range(names), total_row)


def _token_counts(spend: Spend) -> tuple[int, ...]:
    return (
        spend.input_tokens,
        spend.output_tokens,
        spend.cache_write_tokens,
        spend.cache_read_tokens,
        spend.total_tokens,
    )


def _short(model: str) -> str:
    return _MODEL_DRESSING.sub("", model) or model


def _distinct_length(ids: Sequence[str]) -> int:
    """How much of each id `session --id` needs."""
    length = max(map(len, map(id_start, ids)), default=0)
    while len({session_id[:length] for session_id in ids}) < len(set(ids)):
        length += 1
    return length
