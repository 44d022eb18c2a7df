"""How near an account is to its limits, which sessions took it there, and what 1% of a week is worth."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from typing import Literal, NamedTuple

from msgspec import Struct

from ..models.clients import CLAUDE_CODE, CODEX
from ..models.filters import Selection
from ..models.privacy import Label, Public, SessionId
from ..store.reader import Reader
from .limit_windows import FULL, Pace, Reading, Window, pace_of, windows_of
from .spend import Cost

STALE_AFTER = timedelta(minutes=30)
# Percentages may come as whole numbers, so a smaller rise says too little about what one is worth.
LEAST_RISE = 5
_WEEK = timedelta(days=7)
# A reading that is older than this share of its window says nothing of the pace now.
_OLDEST_SHARE_FOR_PACE = 0.1
_INSTANT = timedelta(microseconds=1)

State = Literal["current", "stale", "reset"]


class SessionSpend(Struct, frozen=True):
    session_id: SessionId
    title: str | None
    cost: Cost


class WindowUse(Struct, frozen=True):
    """The latest that is known of a window. Once it has reset, that is how it ended, not how it is."""

    kind: Public
    length: timedelta | None
    state: State
    used_percentage: float
    read_at: datetime | None
    started_at: datetime | None
    resets_at: datetime | None
    pace: Pace | None
    # Why there is no pace.
    no_pace: Public | None
    # Most expensive first. None if the window's start is unknown.
    sessions: list[SessionSpend] | None
    client: Public

    @property
    def name(self) -> str:
        return self.kind if self.client == CLAUDE_CODE else f"{self.client} {self.kind}"

    @property
    def cost(self) -> Cost:
        return Cost(None) if self.sessions is None else Cost.total(one.cost for one in self.sessions)


class Week(Struct, frozen=True):
    """What was spent between two levels of a seven-day window."""

    kind: Public
    resets_at: datetime
    since: datetime
    until: datetime
    from_percentage: float
    to_percentage: float
    cost: Cost
    client: Public

    @property
    def per_percent(self) -> Cost:
        rise = self.to_percentage - self.from_percentage
        return self.cost.of(self.cost.usd / rise if self.cost.usd and rise >= LEAST_RISE else None)


class Limits(Struct, frozen=True):
    windows: list[WindowUse]
    weeks: list[Week]
    # Those with readings of their own, which are left out.
    other_labels: list[Label]
    has_own_prices: bool
    is_codex_alone: bool


class _Named(Struct):
    name: str


class _Account(NamedTuple):
    reader: Reader
    label: str | None
    client: str
    windows: list[Window]

    def sessions(self, window: Window, since: datetime, until: datetime) -> list[SessionSpend]:
        """A session with no transcript is known by how its total rose between its readings."""
        selection = Selection(since, until + _INSTANT, client=self.client)
        recorded = self.reader.rows(SessionSpend, "limits/sessions", selection, label=self.label)
        found = [*recorded, *_reported(window.readings, since, until)]
        elsewhere = {one.session_id for other in self.windows if window.overlaps(other) for one in other.readings}
        elsewhere -= {one.session_id for one in window.readings}
        own = (one for one in found if one.session_id not in elsewhere)
        return sorted(own, key=lambda one: (-(one.cost.usd or 0), one.session_id))


def limits_of(reader: Reader, now: datetime, label: str | None = None, client: str | None = None) -> Limits:
    """Windows belong to an account: with no label, nothing that was merged counts."""
    uses, weeks = list[WindowUse](), list[Week]()
    for name in [client] if client else [CLAUDE_CODE, CODEX]:
        windows = windows_of(reader.rows(Reading, "limits/readings", label=label, client=name))
        account = _Account(reader, label, name, windows)
        uses += [_use(account, window, now) for window in _latest(windows, now)]
        weeks += [week for window in windows if window.length == _WEEK and (week := _week(account, window))]
    return Limits(
        sorted(uses, key=lambda use: (use.client, use.length or timedelta.max, use.kind, use.resets_at or now)),
        sorted(weeks, key=lambda week: (week.client, week.resets_at, week.kind)),
        [row.name for row in reader.rows(_Named, "limits/labels") if row.name != label],
        bool(reader.prices.user_text),
        client == CODEX,
    )


def _latest(windows: Sequence[Window], now: datetime) -> Iterator[Window]:
    """Of each kind, those that are open, or else the last. Several are open for someone with several accounts."""
    for kind in {window.kind for window in windows}:
        of_kind = [window for window in windows if window.kind == kind]
        still_open = [window for window in of_kind if window.resets_at and window.resets_at > now]
        standing = [window for window in still_open if not any(_gave_way(window, other) for other in still_open)]
        yield from standing or [max(of_kind, key=lambda window: window.resets_at or now)]


def _gave_way(window: Window, other: Window) -> bool:
    """Whether the session that read it last went on to read the other, as after an early reset."""
    last = window.readings[-1]
    return other is not window and any(
        one.session_id == last.session_id and one.read_at and last.read_at and one.read_at > last.read_at
        for one in other.readings
    )


def _use(account: _Account, window: Window, now: datetime) -> WindowUse:
    start, read_at, length = window.started_at, window.read_at, window.length
    over_at = window.resets_at or (read_at + length if read_at and length else None)
    age = now - read_at if read_at else timedelta.max
    state = "reset" if over_at and over_at <= now else "stale" if age > STALE_AFTER else "current"
    obstacles = {
        "reset": state == "reset",
        "full": window.used_percentage >= FULL,
        "unknown-time": not (read_at and start),
        "stale": length and age > max(STALE_AFTER, length * _OLDEST_SHARE_FOR_PACE),
    }
    obstacle = next((name for name, applies in obstacles.items() if applies), None)
    pace = None if obstacle else pace_of(window)
    return WindowUse(
        window.kind,
        length,
        state,
        window.used_percentage,
        read_at,
        start,
        window.resets_at,
        pace,
        None if pace else obstacle or "too-early",
        account.sessions(window, start, window.resets_at - _INSTANT) if start and window.resets_at else None,
        account.client,
    )


def _week(account: _Account, window: Window) -> Week | None:
    """Between its first and last readings, or from its start if they are too close to tell."""
    if not window.levels or not window.resets_at:
        return None
    # What is spent once the window is full does not raise it.
    last = next((level for level in window.levels if level.used_percentage >= FULL), window.levels[-1])
    first = window.levels[0]
    # Each of Codex's requests brings a reading, so what was used before the first was used somewhere else.
    may_precede = window.opening and account.client != CODEX
    is_from_start = may_precede and last.used_percentage - first.used_percentage < LEAST_RISE
    first = window.opening[0] if is_from_start else first
    # A reading includes the request that brought it.
    sessions = account.sessions(window, first.at if is_from_start else first.at + _INSTANT, last.at)
    cost = Cost.total(one.cost for one in sessions) if sessions else Cost(None)
    levels = first.used_percentage, last.used_percentage
    return Week(window.kind, window.resets_at, first.at, last.at, *levels, cost, account.client)


def _reported(readings: Sequence[Reading], since: datetime, until: datetime) -> Iterator[SessionSpend]:
    totals: dict[str, list[float]] = defaultdict(list)
    for one in readings:
        is_within = one.read_at is None or since - _INSTANT <= one.read_at <= until
        if one.session_id and one.reported_usd is not None and is_within and not one.has_transcript:
            totals[one.session_id].append(one.reported_usd)
    for session_id, seen in totals.items():
        if max(seen):
            yield SessionSpend(session_id, None, Cost(max(seen) - seen[0] or None, is_lower_bound=True))
