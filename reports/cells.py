"""Cells and phrases that the usage report and the session report share."""

from collections.abc import Sequence
from datetime import date, datetime

from ..analysis import tools
from ..analysis.spend import Bill, Cost
from ..models.formats import counted, id_start, one_line, percent, price_note, usd
from ..models.periods import Zone
from .doubts import LOWER_BOUND_KEY, LOWER_BOUND_MARK, marked, scope_notes, shortfalls
from .meanings import ALLOCATION_NOTE, MISS_CAUSES, SOURCE_MEANINGS
from .page.blocks import Code, Link, Muted, Share, Span, Strong, Table, Text, series_colour
from .page.privacy import is_shown


def cost(figure: Cost) -> str:
    is_part = figure.unpriced_requests and figure.usd is not None
    return marked(figure).replace(LOWER_BOUND_MARK, "≥\xa0") + (" + unpriced" if is_part else "")


def total_cost(figure: Cost) -> Strong:
    return Strong(f"{'at least ' if figure.is_lower_bound or figure.unpriced_requests else ''}{usd(figure.usd)}")


def spend_caveat(bill: Bill) -> str:
    unpriced = bill.cost.unpriced_requests
    sentences = [
        price_note(bill.has_own_prices),
        *scope_notes(bill),
        f"The total leaves out {counted(unpriced, 'unpriced request')}." if unpriced else "",
        *shortfalls(bill),
        LOWER_BOUND_KEY if bill.cost.is_lower_bound else "",
    ]
    return " ".join(filter(None, sentences))


def share(part: float | None, total: float | None, series: int | None = 0) -> Text:
    if part is None or not total:
        return ""
    return Share(part / total, percent(part / total), series_colour(series))


def capitalised(phrase: str) -> str:
    """Names inside it keep their case."""
    return phrase[:1].upper() + phrase[1:]


def day(moment: date) -> str:
    return f"{moment.day} {moment:%b %Y}"


def when(moment: datetime | None, zone: Zone, *, has_time: bool = False) -> str:
    if moment is None:
        return "undated"
    there = zone.local(moment)
    return f"{day(there)} {there:%H:%M}" if has_time else day(there)


def is_stand_in(session_id: str | None) -> bool:
    return (session_id or "").startswith("session ")


def short_id(session_id: str | None) -> str:
    """Enough for `report --session`."""
    return session_id if session_id and is_stand_in(session_id) else id_start(session_id or "")


def session_name(session_id: str | None, title: str | None, width: int = 90) -> str:
    if is_stand_in(session_id):
        return short_id(session_id)
    return one_line(title or f"Untitled session {short_id(session_id)}", width)


def session_cell(session_id: str, title: str | None, width: int = 80) -> Text:
    name = session_name(session_id, title, width)
    return [name, Muted(f" · {short_id(session_id)}")] if is_shown(title) else name


def project_name(path: str) -> str:
    return one_line(path.replace("\\", "/").rstrip("/").rpartition("/")[2] or path, 60)


def tool_name(name: str, width: int = 60) -> str:
    """The stand-in for an MCP tool keeps its server's, which reads badly."""
    return one_line(name.rpartition("__")[2] if "__tool " in name else name, width)


def shares_table(shares: Sequence[tools.Share], bill: Bill, most: int = 14) -> Table:
    """`shares` are all the sources of the bill, most expensive first."""
    whole, rest = bill.cost.usd, shares[most:] if len(shares) > most + 1 else ()
    rows: list[list[Text]] = [
        [
            _source(row.source),
            cost(Cost(row.cost_usd, is_lower_bound=bill.placeholder_requests > 0 and row.source == "output")),
            share(row.cost_usd, whole),
        ]
        for row in shares[: len(shares) - len(rest)]
    ]
    if rest:
        amount = sum(row.cost_usd for row in rest)
        rows.append([Muted(counted(len(rest), "other")), usd(amount), share(amount, whole, None)])
    return Table(["Paid for", "Cost", "Share"], rows, total=["Total", cost(bill.cost), ""], footnote=ALLOCATION_NOTE)


def miss_cause(cause: str, is_subagent: bool) -> Text:
    return [capitalised(MISS_CAUSES[cause]), Muted(" (subagent)" if is_subagent else "")]


def _source(source: str) -> list[Span]:
    # `web` is both a bucket and the fees for its searches.
    if source in SOURCE_MEANINGS and source != "web":
        return [f"{source} ", Muted(f"({SOURCE_MEANINGS[source]})")]
    if source == "tools":
        return [Link("tool results", "tools")]
    if source.startswith("mcp:"):
        return ["results from the MCP server ", Code(one_line(source.removeprefix("mcp:"), 60))]
    return ["web results and search fees"] if source == "web" else ["results of ", Code(source), " calls"]
