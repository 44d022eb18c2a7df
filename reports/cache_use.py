"""What the prompt cache lost, why, and what the other lifetime would have cost.

In every result, dollars leave out `unpriced_requests`, and are None if that is all there is.
"""

from datetime import datetime
from typing import TYPE_CHECKING, Literal, NamedTuple

from .filters import Filters
from .usage import Spend, total_spend

if TYPE_CHECKING:
    from ..ledger.ledger import Ledger

Thread = Literal["main", "subagents"]

LIFETIME_ASSUMPTIONS = (
    "The comparison assumes the same requests at the same times, with every write at one lifetime. "
    "A miss after a pause vanishes if the longer lifetime covers the pause. "
    "A pause that outlasts the shorter one loses all but the least that the session ever read from the cache. "
    "Other misses stay as they were."
)


class Cause(NamedTuple):
    cause: str
    thread: Thread
    misses: int
    lost_tokens: int
    rebuild_usd: float | None
    unpriced_requests: int


class Miss(NamedTuple):
    request_id: str
    session_id: str
    title: str | None
    thread: Thread
    requested_at: datetime | None
    cause: str
    idle_seconds: float | None
    waited_for: str | None
    lost_tokens: int
    rebuild_usd: float | None


class TurnState(NamedTuple):
    """Turns by the state of the cache at their first request. The rebuild is that request's; the cost, the turn's."""

    cache_state: str
    turns: int
    median_idle_seconds: float | None
    median_carried_tokens: float | None
    rebuild_usd: float | None
    cost_usd: float | None
    unpriced_requests: int


class Pause(NamedTuple):
    """Gaps between a thread's requests that are longer than `over_seconds`, 300 or 3600, and not in the next band."""

    over_seconds: int
    waited_for: str
    pauses: int
    idle_misses: int
    rebuild_usd: float | None
    unpriced_requests: int


class Lifetimes(NamedTuple):
    """The same requests as they ran, with every write for five minutes, and with every write for an hour."""

    thread: Thread
    cost_usd: float | None
    five_minute_usd: float | None
    one_hour_usd: float | None
    misses_added_at_five_minutes: int
    misses_avoided_at_one_hour: int
    # Of the tokens that were written.
    one_hour_share: float | None
    unknown_gaps: int
    unpriced_requests: int
    is_lower_bound: bool

    @property
    def saving_usd(self) -> float | None:
        """Of the cheaper lifetime against the other, not against what ran."""
        if self.five_minute_usd is None or self.one_hour_usd is None:
            return None
        return abs(self.five_minute_usd - self.one_hour_usd)

    @property
    def cheaper(self) -> Literal["five-minute", "one-hour", "neither"] | None:
        if self.five_minute_usd is None or self.one_hour_usd is None:
            return None
        if self.five_minute_usd == self.one_hour_usd:
            return "neither"
        return "five-minute" if self.five_minute_usd < self.one_hour_usd else "one-hour"


class CacheUse(NamedTuple):
    bill: Spend
    causes: list[Cause]
    dearest_misses: list[Miss]
    turns: list[TurnState]
    pauses: list[Pause]
    lifetimes: list[Lifetimes]


def cache_use(ledger: "Ledger", filters: Filters, most_misses: int = 10) -> CacheUse:
    bill = total_spend(ledger, filters)
    return CacheUse(
        bill,
        [Cause(**row) for row in ledger.rows("cache/causes")],
        [Miss(**row) for row in ledger.rows("cache/dearest_misses", most=most_misses)],
        [TurnState(**row) for row in ledger.rows("cache/turn_states")],
        [Pause(**row) for row in ledger.rows("cache/pauses")],
        [Lifetimes(**row) for row in ledger.rows("cache/lifetimes")],
    )
