"""What a store holds: in all, where it could not be read, and in place of what a filter asked for."""

from datetime import date

from msgspec import Struct

from ..models.filters import EVERYTHING, Filters
from ..store.reader import Reader
from .spend import Extent


class Holdings(Struct, frozen=True):
    pieces: int
    sessions: int
    tool_calls: int


class Problem(Struct, frozen=True):
    """The first of some `problems` that are alike. A reason can quote a path."""

    path: str
    line: int | None
    reason: str
    problems: int
    all_problems: int


class Mismatch(Struct, frozen=True):
    """Why filters chose nothing. With no `passed`, the store is empty; with no `kind`, the dates are at fault."""

    filters: Filters
    # The filters that chose something, the next one, and the values that it could have had.
    passed: Filters | None = None
    kind: str | None = None
    names: list[str] = []
    days: tuple[date, date] | None = None


class Overlap(Struct, frozen=True):
    label: str
    # None for the store's own.
    counted_under: str | None
    sessions: int


class _Name(Struct):
    name: str


def holdings(reader: Reader) -> Holdings:
    return reader.row(Holdings, "holdings/totals")


def overlaps(reader: Reader) -> list[Overlap]:
    return reader.rows(Overlap, "holdings/overlaps")


def problems(reader: Reader, filters: Filters, most: int, *, with_subagents: bool) -> list[Problem]:
    is_filtered = bool(filters.flags)
    return reader.rows(
        Problem,
        "holdings/problems",
        filters.selection,
        most=most,
        is_filtered=is_filtered,
        with_subagents=with_subagents,
    )


def mismatch(reader: Reader, filters: Filters) -> Mismatch:
    """For a result that came out empty: finds the filter at fault."""
    if not reader.row(Extent, "spend/extent", EVERYTHING).requests:
        return Mismatch(filters)
    passed = Filters()
    for kind in ("client", "project", "branch", "label", "model", "session"):
        narrower = passed._replace(**{kind: getattr(filters, kind)})
        if not reader.row(Extent, "spend/extent", narrower.selection).requests:
            names = reader.rows(_Name, "spend/names", passed.selection, kind=kind)
            return Mismatch(filters, passed, kind, [row.name for row in names])
        passed = narrower
    extent = reader.row(Extent, "spend/extent", passed.selection)
    first, last = (moment and filters.zone.local(moment).date() for moment in (extent.first_at, extent.last_at))
    return Mismatch(filters, passed, days=(first, last) if first and last else None)
