"""A run: one arm doing one task once. Whatever its source does not say is None."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple, TypeVar

BUILT_IN_METRICS = (
    "cost_usd",
    "reported_usd",
    "paced_usd",
    "isolated_usd",
    "token_equiv",
    "input_tokens",
    "output_tokens",
    "cache_read_tokens",
    "cache_write_tokens",
    "tool_calls",
    "wall_ms",
)

Key = TypeVar("Key")


class Call(NamedTuple):
    tool_name: str
    bucket: str
    # None where a table names the call and no more.
    outcome: str | None = None
    command: str | None = None
    files: tuple[str, ...] = ()

    @property
    def server(self) -> str | None:
        return server_of(self.tool_name)

    @property
    def was_stopped(self) -> bool:
        """An attempt, not a use."""
        return self.outcome in ("denied", "rejected", "unavailable")


class Member(NamedTuple):
    """Requests that belong to a run: a whole session, one of its turns, or one of its subagents."""

    session_id: str
    turn_id: str | None = None
    agent_id: str | None = None


@dataclass
class Cohort:
    """What the run's conversation had mounted and loaded."""

    # Every tool that the model could reach, and those of them whose schema it first had to fetch.
    tools: set[str] = field(default_factory=set[str])
    deferred_tools: set[str] | None = None
    removed_tools: set[str] = field(default_factory=set[str])
    server_statuses: dict[str, set[str]] = field(default_factory=dict[str, set[str]])
    # The text of each file of instructions, by its path.
    instructions: dict[str, str] | None = None


@dataclass
class Subagent:
    """What a run that is a subagent said of itself, and what its parent was told."""

    # Shared by the subagents that one prompt of the parent started.
    trial: str
    parent_request_id: int | None
    summary_tokens: int | None
    # The judge is measured like a run, and then set apart.
    is_judge: bool = False
    json_block: dict[str, Any] | None = None


@dataclass
class Run:
    setting: str | None
    arm: str
    task: str
    rep: int | str
    # Where it came from, for messages: a file, a row or a session.
    origin: str
    # False where the source gives no rep, and repetitions are counted in order.
    is_numbered: bool = True
    kind: str | None = None
    passed: bool | None = None
    missing_from_answer: list[str] = field(default_factory=list[str])
    note: str | None = None
    discarded: str | None = None
    # Why it stopped early.
    ending: str | None = None

    cost_usd: float | None = None
    reported_usd: float | None = None
    paced_usd: float | None = None
    isolated_usd: float | None = None
    token_equiv: float | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    cache_read_tokens: int | None = None
    cache_write_tokens: int | None = None
    tool_calls: int | None = None
    wall_ms: float | None = None
    metrics: dict[str, float | None] = field(default_factory=dict[str, float | None])
    size: float | None = None

    # The doubts that travel with its figures.
    unpriced_models: list[str] = field(default_factory=list[str])
    is_lower_bound: bool = False
    unreadable_lines: int = 0
    reported_precision_usd: float = 0
    is_counter_reset: bool = False
    # Its cost if every cache write were a five-minute one, which is how old clients price them.
    short_cache_usd: float | None = None
    # Of the gap between `reported_usd` and `cost_usd`, where the run is a whole session.
    unexplained_usd: float | None = None

    model: str | None = None
    client_version: str | None = None
    cache_lifetime_seconds: int | None = None
    commit: str | None = None
    # The folder and the branch that it worked in.
    tree: tuple[str | None, str | None] | None = None
    started_at: datetime | None = None
    ended_at: datetime | None = None
    calls: list[Call] | None = None
    cohort: Cohort | None = None

    gold: list[str] | None = None
    servers: list[str] | None = None
    ranking: list[str] | None = None

    members: list[Member] = field(default_factory=list[Member])
    # The store's ids for its own file, and for the snapshots from before and after it.
    source_id: int | None = None
    snapshot_ids: tuple[int, int] | None = None
    prompts: list[str] = field(default_factory=list[str])
    answer: str | None = None
    subagent: Subagent | None = None
    requests: int | None = None
    cache_state: str | None = None
    follows_tasks: bool = False
    carried_tokens: int | None = None
    # The context of its first request without what was carried, and what that request read from the cache.
    opening_tokens: int | None = None
    opening_read_tokens: int | None = None
    # Whether a pause would show, and the seconds of each one that expired its cache.
    is_timed: bool = False
    pauses: list[float] = field(default_factory=list[float])
    # What `cost_usd` is made of; see sql/models/run_shares.sql.
    shares: dict[str, float] | None = None

    def value(self, metric: str) -> float | None:
        return (
            getattr(self, metric)
            if metric in BUILT_IN_METRICS and metric not in self.metrics
            else self.metrics.get(metric)
        )

    def servers_used(self) -> set[str]:
        return {server_key(call.server) for call in self.calls or () if call.server and not call.was_stopped}


def server_of(tool_name: str) -> str | None:
    named = re.match(r"mcp__(.+?)__", tool_name)
    return named[1] if named else None


def server_key(name: str) -> str:
    """`Google Maps` in a label and `google-maps` in a tool's name are one server."""
    return re.sub(r"[\W_]", "", name.casefold())


def folded(prompt: str) -> str:
    """As a task's text is matched: in any case and with any spacing."""
    return " ".join(prompt.casefold().split())


def token_equiv(input_tokens: float, cache_write_tokens: float, cache_read_tokens: float) -> float:
    return input_tokens + 1.25 * cache_write_tokens + 0.1 * cache_read_tokens


def natural_order(name: str) -> list[tuple[int, str]]:
    """T2 before T10."""
    return [(len(part), part) if number % 2 else (0, part) for number, part in enumerate(re.split(r"([0-9]+)", name))]


def grouped(runs: Iterable[Run], key: Callable[[Run], Key]) -> dict[Key, list[Run]]:
    """In the order in which the keys first appear."""
    groups: dict[Key, list[Run]] = {}
    for run in runs:
        groups.setdefault(key(run), []).append(run)
    return groups
