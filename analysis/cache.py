"""What the prompt cache lost, why, and what the other lifetime would have cost."""

from collections.abc import Iterator
from datetime import datetime
from math import fsum
from typing import Literal

from msgspec import Struct

from ..models.changes import Changes
from ..models.filters import Selection
from ..models.privacy import Public, SessionId
from ..store.reader import Reader
from .replay.engine import Engine
from .replay.history import Flags
from .spend import Cost

Thread = Literal["main", "subagents"]

_MOST_MISSES = 10


class Cause(Struct, frozen=True):
    cause: Public
    thread: Thread
    misses: int
    lost_tokens: int
    rebuild: Cost


class Miss(Struct, frozen=True):
    request_id: int
    session_id: SessionId
    title: str | None
    thread: Thread
    requested_at: datetime | None
    cause: Public
    idle_seconds: float | None
    waited_for: Public | None
    lost_tokens: int
    rebuild_usd: float | None


class TurnState(Struct, frozen=True):
    """Turns by the state of the cache at their first request. The rebuild is that request's; the cost, the turn's."""

    cache_state: Public
    turns: int
    median_idle_seconds: float | None
    median_carried_tokens: float | None
    rebuild_usd: float | None
    cost: Cost


class Pause(Struct, frozen=True):
    """Gaps between a thread's requests that are longer than `over_seconds`, 300 or 3600, and not in the next band."""

    over_seconds: int
    waited_for: Public
    pauses: int
    idle_misses: int
    rebuild: Cost


class Lifetimes(Struct, frozen=True):
    """The same requests as they ran, with every write for five minutes, and with every write for an hour."""

    thread: Thread
    cost: Cost
    five_minute_usd: float | None
    one_hour_usd: float | None
    misses_added_at_five_minutes: int
    misses_avoided_at_one_hour: int
    # Of the tokens that were written.
    one_hour_share: float | None
    unknown_gaps: int

    @property
    def saving_usd(self) -> float | None:
        """Of the cheaper lifetime against the other, not against what ran."""
        if self.five_minute_usd is None or self.one_hour_usd is None:
            return None
        return abs(self.five_minute_usd - self.one_hour_usd)

    @property
    def saving_on_what_ran_usd(self) -> float | None:
        """Of the cheaper lifetime. It is negative if the mix that ran cost less than either."""
        if self.cost.usd is None or self.five_minute_usd is None or self.one_hour_usd is None:
            return None
        return self.cost.usd - min(self.five_minute_usd, self.one_hour_usd)

    @property
    def cheaper(self) -> Literal["five-minute", "one-hour", "neither"] | None:
        if self.five_minute_usd is None or self.one_hour_usd is None:
            return None
        if self.five_minute_usd == self.one_hour_usd:
            return "neither"
        return "five-minute" if self.five_minute_usd < self.one_hour_usd else "one-hour"


class CacheUse(Struct, frozen=True):
    causes: list[Cause]
    dearest_misses: list[Miss]
    turns: list[TurnState]
    pauses: list[Pause]
    lifetimes: list[Lifetimes]

    def misses(self, *causes: str) -> Cause:
        """Those of these causes, or of all, on any thread."""
        rows = [row for row in self.causes if not causes or row.cause in causes]
        lost_tokens, rebuild = sum(row.lost_tokens for row in rows), Cost.total(row.rebuild for row in rows)
        return Cause("", "main", sum(row.misses for row in rows), lost_tokens, rebuild)

    @property
    def unknown_gaps(self) -> int:
        return sum(lifetimes.unknown_gaps for lifetimes in self.lifetimes)


def cache_use(reader: Reader, selection: Selection, engine: Engine) -> CacheUse:
    return CacheUse(
        reader.rows(Cause, "cache/causes", selection),
        reader.rows(Miss, "cache/dearest_misses", selection, most=_MOST_MISSES),
        reader.rows(TurnState, "cache/turn_states", selection),
        reader.rows(Pause, "cache/pauses", selection),
        list(_lifetimes(engine)),
    )


def _lifetimes(engine: Engine) -> Iterator[Lifetimes]:
    history = engine.history
    short, long = (engine.replay(Changes(lifetime=its, subagent_lifetime=its)) for its in ("5m", "1h"))
    is_new_miss = ~history.is_miss & (-short.regained >= 2000) & (-short.regained > 0.05 * history.reusable)
    threads: dict[Thread, Flags] = {"main": history.is_main, "subagents": ~history.is_main}
    for thread, is_its in threads.items():
        if not (is_its := is_its & history.is_selected).any():
            continue
        priced, written = is_its & history.is_counted, (history.written_5m + history.written_1h)[is_its].sum()
        as_run, *replayed = (
            round(fsum(usd[priced]), 8) if priced.any() else None for usd in (history.cost_usd, short.usd, long.usd)
        )
        yield Lifetimes(
            thread,
            Cost(as_run, int((is_its & ~priced).sum()), bool(history.is_lower_bound[is_its].any())),
            replayed[0],
            replayed[1],
            misses_added_at_five_minutes=int(is_new_miss[is_its].sum()),
            misses_avoided_at_one_hour=int((long.regained[is_its] > 0).sum()),
            one_hour_share=float(history.written_1h[is_its].sum() / written) if written else None,
            unknown_gaps=int(history.is_gap_unknown[is_its].sum()),
        )
