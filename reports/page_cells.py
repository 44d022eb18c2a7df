"""Cells and phrases that the usage report and the session report share."""

from collections.abc import Sequence
from datetime import date, datetime

from ..models.formats import LIST_PRICE_NOTE, counted, listed, one_line, percent, usd
from ..sql.database import Row
from .page import Code, Link, Muted, Share, Span, Strong, Table, Text, series_colour
from .periods import Zone
from .redaction import Redactor
from .tool_use import ALLOCATION_NOTE, SOURCE_MEANINGS

_MISS_CAUSES = {
    "idle": "A pause outlasted the cache",
    "model-switch": "The model changed",
    "compaction": "The context was compacted",
    "prefix-changed": "Tools, instructions or history changed",
    "unexplained": "Unexplained",
}


def cost(row: Row) -> str:
    """A row's dollars with their doubts."""
    if row["cost_usd"] is None:
        return "unpriced"
    figure = usd(row["cost_usd"])
    bound = "≥\xa0" if row.get("is_lower_bound") and figure.startswith("$") else ""
    return f"{bound}{figure}{' + unpriced' if row.get('unpriced_requests') else ''}"


def total_cost(total: Row) -> Strong:
    is_short = total["is_lower_bound"] or total["unpriced_requests"] or total["missing_subagents"]
    return Strong(f"{'at least ' if is_short else ''}{usd(total['cost_usd'])}")


def spend_caveat(total: Row) -> str:
    unpriced, missing, bounds = total["unpriced_requests"], total["missing_subagents"], total["lower_bound_requests"]
    left_out = [
        *([f"{counted(unpriced, 'unpriced request')}"] if unpriced else []),
        *([f"{counted(missing, 'subagent')} with no transcript"] if missing else []),
    ]
    sentences = [
        LIST_PRICE_NOTE,
        f"The total leaves out {listed(left_out)}." if left_out else "",
        f"The output count of {counted(bounds, 'request')} may be too low; ≥ marks the sums affected."
        if bounds
        else "",
    ]
    return " ".join(sentence for sentence in sentences if sentence)


def share(part: float | None, total: float | None, series: int | None = 0) -> Text:
    if part is None or not total:
        return ""
    return Share(part / total, percent(part / total), series_colour(series))


def day(moment: date) -> str:
    return f"{moment.day} {moment:%b %Y}"


def when(moment: datetime | None, zone: Zone, *, has_time: bool = False) -> str:
    if moment is None:
        return "undated"
    there = zone.local(moment)
    return f"{day(there)} {there:%H:%M}" if has_time else day(there)


def session_name(row: Row, names: Redactor, width: int = 90) -> str:
    if names.is_on:
        return names.name("session", row["session_id"])
    return one_line(row["title"] or f"Untitled session {row['session_id'][:8]}", width)


def session_cell(row: Row, names: Redactor, width: int = 80) -> Text:
    """With enough of the id for `report --session`."""
    if names.is_on or not row["title"]:
        return session_name(row, names)
    return [session_name(row, names, width), Muted(f" · {row['session_id'][:8]}")]


def project_name(path: str, names: Redactor) -> str:
    folder = path.replace("\\", "/").rstrip("/").rpartition("/")[2]
    return names.name("project", path) if names.is_on else one_line(folder or path, 60)


def shares_table(shares: Sequence[Row], total: Row, names: Redactor, most: int = 14) -> Table:
    """`shares` are all the sources of `total`, dearest first."""
    whole, is_short = total["cost_usd"], total["is_lower_bound"]
    rest: Sequence[Row] = shares[most:] if len(shares) > most + 1 else []
    rows: list[list[Text]] = [
        [
            _source(row["source"], names),
            cost(row | {"is_lower_bound": is_short and row["source"] == "output"}),
            share(row["cost_usd"], whole),
        ]
        for row in shares[: len(shares) - len(rest)]
    ]
    if rest:
        amount = sum(row["cost_usd"] for row in rest)
        rows.append([Muted(counted(len(rest), "other")), usd(amount), share(amount, whole, None)])
    return Table(["Paid for", "Cost", "Share"], rows, total=["Total", cost(total), ""], footnote=ALLOCATION_NOTE)


def miss_cause(cause: str, is_subagent: bool) -> Text:
    return [_MISS_CAUSES[cause], Muted(" (subagent)" if is_subagent else "")]


def _source(source: str, names: Redactor) -> list[Span]:
    # `web` is both a bucket and the fees for its searches.
    if source in SOURCE_MEANINGS and source != "web":
        return [f"{source} ", Muted(f"({SOURCE_MEANINGS[source]})")]
    if source == "tools":
        return [Link("tool results", "tools")]
    if source.startswith("mcp:"):
        return ["results from the MCP server ", Code(one_line(names.server(source.removeprefix("mcp:")), 60))]
    return ["web results and search fees"] if source == "web" else ["results of ", Code(names.bucket(source)), " calls"]
