"""Which requests a report covers, and what to say of those that it leaves out."""

from datetime import date
from typing import TYPE_CHECKING, NamedTuple

from ..models.formats import counted, listed, one_line
from .periods import Zone

if TYPE_CHECKING:
    from ..ledger.ledger import Ledger, Selection
    from ..sql.database import Row

_MOST_NAMED = 8
_PLURALS = {"project": "projects", "branch": "branches", "label": "labels"}


class Filters(NamedTuple):
    """`since` and `until` are days in `zone`, both included."""

    since: date | None = None
    until: date | None = None
    zone: Zone = Zone()
    project: str | None = None
    branch: str | None = None
    label: str | None = None

    @property
    def selection(self) -> "Selection":
        from ..ledger.ledger import Selection

        return Selection(
            self.since and self.zone.start_of(self.since),
            self.until and self.zone.start_of(self.until, days_later=1),
            self.project,
            self.branch,
            self.label,
        )

    @property
    def undated(self) -> "Filters":
        return self._replace(since=None, until=None)

    @property
    def flags(self) -> str:
        """As on the command line; empty if nothing is filtered."""
        given = {name: value for name, value in self._asdict().items() if name != "zone" and value is not None}
        return " ".join(f"--{name} {value}" for name, value in given.items())


def nothing_matches(ledger: "Ledger", filters: Filters) -> str:
    """For a report that came out empty: finds the filter at fault, and names what the store has instead."""
    if not _extent(ledger, Filters())["requests"]:
        message = "The store holds no requests."
    else:
        message = f"No requests match {filters.flags}. {_what_exists(ledger, filters)}"
    ledger.select(filters.selection)
    return message


def untimed_note(ledger: "Ledger", filters: Filters) -> str | None:
    """Dates cannot select a request that has no time, and must not lose it in silence."""
    if filters == filters.undated:
        return None
    untimed = _extent(ledger, filters.undated)["untimed_requests"]
    ledger.select(filters.selection)
    return f"The dates leave out {counted(untimed, 'request')} of unknown time." if untimed else None


def _what_exists(ledger: "Ledger", filters: Filters) -> str:
    passed = Filters()
    for kind, plural in _PLURALS.items():
        narrower = passed._replace(**{kind: getattr(filters, kind)})
        if not _extent(ledger, narrower)["requests"]:
            ledger.select(passed.selection)
            names = [one_line(row["name"], 60) for row in ledger.rows("usage/names", kind=kind)]
            holder = f"With {passed.flags}, the store" if passed.flags else "The store"
            return f"{holder} has {f'these {plural}: {listed(names, _MOST_NAMED)}' if names else f'no {plural}'}."
        passed = narrower
    extent = _extent(ledger, passed)
    if extent["first_at"] is None:
        return "Without the dates, there are only requests of unknown time."
    first, last = (filters.zone.local(extent[end]).date() for end in ("first_at", "last_at"))
    return f"Without the dates, there are requests from {first} to {last}."


def _extent(ledger: "Ledger", filters: Filters) -> "Row":
    ledger.select(filters.selection)
    return ledger.row("usage/extent")
