"""Tokens and dollars by day, week, month and session."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime
from math import fsum
from typing import TYPE_CHECKING, Literal, NamedTuple

from ..models.errors import InputError
from ..models.formats import UNKNOWN, listed
from .filters import Filters
from .periods import SUNDAY, Period, period_of

if TYPE_CHECKING:
    from ..ledger.ledger import Ledger
    from ..sql.database import Row

Grouping = Literal["label", "project"]


class Spend(NamedTuple):
    """What some requests used. `cost_usd` leaves out the unpriced ones, and is None if that is all of them."""

    requests: int
    input_tokens: int
    output_tokens: int
    cache_write_tokens: int
    cache_read_tokens: int
    cost_usd: float | None
    unpriced_requests: int
    unpriced_models: list[str]
    is_lower_bound: bool

    @property
    def total_tokens(self) -> int:
        return self.input_tokens + self.output_tokens + self.cache_write_tokens + self.cache_read_tokens

    @property
    def is_empty(self) -> bool:
        """What a `-p` result counts beyond its lines has tokens, but is no request."""
        return not (self.requests or self.total_tokens)


class Usage(NamedTuple):
    """A spend with its parts by model, in the order of first use. The times are None if no request has one."""

    spend: Spend
    models: dict[str, Spend]
    first_at: datetime | None
    last_at: datetime | None

    @property
    def dearest_models(self) -> list[tuple[str, Spend]]:
        return sorted(self.models.items(), key=lambda model: -(model[1].cost_usd or 0))


class PeriodUsage(NamedTuple):
    """`period` is None for requests with no time. `group` is the label or project, where one was asked for."""

    period: str | None
    group: str | None
    usage: Usage


class SessionUsage(NamedTuple):
    session_id: str
    title: str | None
    project: str | None
    project_folder: str | None
    label: str | None
    usage: Usage


def usage_by_period(
    ledger: "Ledger", filters: Filters, period: Period = "date", week_start: int = SUNDAY, by: Grouping | None = None
) -> list[PeriodUsage]:
    """By group, then oldest first. Periods with no requests are left out."""
    gathered: dict[tuple[str | None, str | None], list[Row]] = defaultdict(list)
    for row in quarter_hours(ledger, filters, by):
        name = row["first_at"] and period_of(filters.zone.local(row["first_at"]).date(), period, week_start)
        gathered[name, row["group_name"]].append(row)
    periods = [PeriodUsage(name, group, usage_of(rows)) for (name, group), rows in gathered.items()]
    return sorted(periods, key=lambda row: (row.group or "", row.period or UNKNOWN))


def usage_by_session(ledger: "Ledger", filters: Filters) -> list[SessionUsage]:
    """Dearest first, subagents included."""
    ledger.select(filters.selection)
    gathered: dict[str, list[Row]] = defaultdict(list)
    for row in ledger.rows("usage/sessions"):
        gathered[row["session_id"]].append(row)
    sessions = [
        SessionUsage(session_id, row["title"], row["project"], row["project_folder"], row["label"], usage_of(rows))
        for session_id, rows in gathered.items()
        for row in rows[:1]
    ]
    return sorted(sessions, key=lambda session: (-(session.usage.spend.cost_usd or 0), session.session_id))


def find_session(sessions: Sequence[SessionUsage], typed: str) -> SessionUsage | None:
    """By its id, or the start of it."""
    found = [session for session in sessions if session.session_id == typed]
    found = found or [session for session in sessions if session.session_id.startswith(typed)]
    if len(found) > 1:
        raise InputError(f"{typed!r} starts several sessions' ids: {listed([one.session_id for one in found], 4)}")
    return found[0] if found else None


def session_requests(ledger: "Ledger", filters: Filters, session_id: str) -> list[Usage]:
    """One for each request, oldest first."""
    ledger.select(filters.selection)
    return [usage_of([row]) for row in ledger.rows("usage/session_requests", session_id=session_id)]


def total_spend(ledger: "Ledger", filters: Filters) -> Spend:
    return usage_of(quarter_hours(ledger, filters)).spend


def quarter_hours(ledger: "Ledger", filters: Filters, by: Grouping | None = None) -> list["Row"]:
    ledger.select(filters.selection)
    return ledger.rows("usage/quarter_hours", by=by)


def usage_of(rows: Sequence["Row"]) -> Usage:
    """Sums rows of the usage queries, which come oldest first and have one model each."""
    by_model: dict[str, list[Row]] = defaultdict(list)
    for row in rows:
        by_model[row["model"] or UNKNOWN].append(row)
    models = {model: _spend_on(model, its_rows) for model, its_rows in by_model.items()}
    timed = [row for row in rows if row["first_at"]]
    return Usage(
        add_up(models.values()),
        models,
        min((row["first_at"] for row in timed), default=None),
        max((row["last_at"] for row in timed), default=None),
    )


def add_up(parts: Iterable[Spend]) -> Spend:
    spends = list(parts)
    return Spend(
        sum(spend.requests for spend in spends),
        sum(spend.input_tokens for spend in spends),
        sum(spend.output_tokens for spend in spends),
        sum(spend.cache_write_tokens for spend in spends),
        sum(spend.cache_read_tokens for spend in spends),
        sum_known([spend.cost_usd for spend in spends]),
        sum(spend.unpriced_requests for spend in spends),
        sorted({model for spend in spends for model in spend.unpriced_models}),
        any(spend.is_lower_bound for spend in spends),
    )


def sum_known(amounts: Sequence[float | None]) -> float | None:
    """None if every amount is unknown; zero if there are none."""
    known = [amount for amount in amounts if amount is not None]
    return round(fsum(known), 10) if known or not amounts else None


def _spend_on(model: str, rows: Sequence["Row"]) -> Spend:
    unpriced = sum(row["unpriced_requests"] for row in rows)
    return Spend(
        sum(row["requests"] for row in rows),
        sum(row["input_tokens"] for row in rows),
        sum(row["output_tokens"] for row in rows),
        sum(row["cache_write_tokens"] for row in rows),
        sum(row["cache_read_tokens"] for row in rows),
        sum_known([row["cost_usd"] for row in rows]),
        unpriced,
        [model] if unpriced else [],
        any(row["is_lower_bound"] for row in rows),
    )
