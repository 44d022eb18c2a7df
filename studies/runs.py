"""A run: one arm doing one task once. Whatever its source does not say is None."""
# ruff: noqa: RUF009 (the parts are immutable)

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, fields, replace
from datetime import datetime
from typing import Any, NamedTuple, TypeVar

from ..models.privacy import AgentId, Authored, Bucket, Commit, File, Model, Public, Server, SessionId, Tool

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

# These also take in the tokens that were read from the cache or written to it.
SUMMED_METRICS = {"total_tokens": ("input_tokens", "output_tokens"), "context_tokens": ("input_tokens",)}

TOKENS_ACROSS_CLIENTS = (
    "Claude Code and Codex count and price tokens differently, so their tokens are not comparable; "
    "compare their dollars and passes"
)

Key = TypeVar("Key")
Item = TypeVar("Item")


class Call(NamedTuple):
    tool_name: Tool
    bucket: Bucket
    # None where a table names the call and no more.
    outcome: Public | None = None
    command: str | None = None
    files: tuple[str, ...] = ()
    # Its pattern and its path.
    target: str | None = None
    default_bucket: Bucket = ""
    carry_usd: float | None = None
    # Its place among the rows that were read from the study's transcripts.
    row: int | None = None

    @property
    def subject(self) -> str:
        return self.command or f"{self.tool_name} {self.target or ''}".strip()

    @property
    def server(self) -> str | None:
        return server_of(self.tool_name)

    @property
    def was_stopped(self) -> bool:
        """An attempt, not a use."""
        return self.outcome in ("denied", "rejected", "unavailable")


class Member(NamedTuple):
    """Requests that belong to a run: a whole session, one of its turns, or one of its subagents."""

    session_id: SessionId
    turn_id: str | None = None
    agent_id: AgentId | None = None


class Cohort(NamedTuple):
    """What the run's conversation had mounted and loaded."""

    # Every tool that the model could reach, and those of them whose schema it first had to fetch.
    tools: set[Tool]
    deferred_tools: set[Tool] | None
    removed_tools: set[Tool]
    server_statuses: dict[Server, set[str]]
    # The text of each file of instructions, by its path.
    instructions: dict[File, str] | None


class Subagent(NamedTuple):
    """What a run that is a subagent said of itself, and what its parent was told."""

    # Shared by the subagents that one prompt of the parent started.
    trial: str
    parent_request_id: int | None
    summary_tokens: int | None
    # The judge is measured like a run, and then set apart.
    is_judge: bool = False
    json_block: dict[str, Any] | None = None


class Place(NamedTuple):
    """Where a run's facts are."""

    # For messages: a file, a row or a session.
    origin: str = ""
    # False where the source gives no rep, and repetitions are counted in order.
    is_numbered: bool = True
    members: tuple[Member, ...] = ()
    # The store's id for its own file.
    source_id: int | None = None
    # Its `reported_usd` is the difference of two snapshots.
    has_snapshots: bool = False
    # Its transcript has been deleted, and only the archive has it.
    is_archived: bool = False
    # `study run` made it.
    is_driven: bool = False


class Figures(NamedTuple):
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
    requests: int | None = None
    size: float | None = None
    # The manifest's own measures.
    metrics: dict[Authored, float | None] | None = None
    # What `cost_usd` is made of; see sql/models/runs/run_shares.sql.
    shares: dict[Bucket, float] | None = None


class Doubts(NamedTuple):
    unpriced_models: tuple[Model, ...] = ()
    is_lower_bound: bool = False
    unreadable_lines: int = 0
    reported_precision_usd: float = 0
    is_counter_reset: bool = False
    # Why its snapshots may not give its cost, as a kind and in words.
    snapshot_doubt: tuple[Authored, Authored] | None = None
    # Its cost if every cache write were a five-minute one, which is how old clients price them.
    short_cache_usd: float | None = None
    # Of the gap between `reported_usd` and `cost_usd`, where the run is a whole session.
    unexplained_usd: float | None = None


class Outcome(NamedTuple):
    passed: bool | None = None
    # From 0 to 1, where a run can be partly right.
    score: float | None = None
    answer: str | None = None
    missing_from_answer: tuple[str, ...] = ()
    # Why it stopped early.
    ending: Public | None = None
    note: Authored | None = None
    discarded: Authored | None = None


class Setup(NamedTuple):
    """What the run was given."""

    kind: Authored | None = None
    gold: list[Server] | None = None
    servers: list[Server] | None = None
    model: Model | None = None
    client: Public | None = None
    client_version: Authored | None = None
    cache_lifetime_seconds: int | None = None
    commit: Commit | None = None
    # The folder and the branch that it worked in.
    tree: tuple[str | None, str | None] | None = None
    cohort: Cohort | None = None


class Pacing(NamedTuple):
    """When the run took place, and what it met in the cache."""

    started_at: datetime | None = None
    ended_at: datetime | None = None
    cache_state: Public | None = None
    follows_tasks: bool = False
    carried_tokens: int | None = None
    # The context of its first request without what was carried, and what that request read from the cache.
    opening_tokens: int | None = None
    opening_read_tokens: int | None = None
    # Whether a pause would show, and the seconds of each one that expired its cache.
    is_timed: bool = False
    pauses: tuple[float, ...] = ()


class Work(NamedTuple):
    prompts: tuple[str, ...] = ()
    calls: list[Call] | None = None
    ranking: list[Server] | None = None
    subagent: Subagent | None = None


@dataclass(frozen=True, eq=False, slots=True)
class Run:
    """Each stage of loading returns new runs. Two runs are equal only if they are the same object."""

    setting: Authored | None
    arm: Authored
    task: Authored
    rep: int | Authored
    place: Place = Place()
    figures: Figures = Figures()
    doubts: Doubts = Doubts()
    outcome: Outcome = Outcome()
    setup: Setup = Setup()
    pacing: Pacing = Pacing()
    work: Work = Work()

    @property
    def metrics(self) -> dict[str, float | None]:
        return self.figures.metrics or {}

    @property
    def is_judge(self) -> bool:
        return bool(self.work.subagent and self.work.subagent.is_judge)

    @property
    def grade(self) -> float | None:
        """From 0 to 1: its score, or else whether it passed."""
        passed, score = self.outcome.passed, self.outcome.score
        return float(passed) if score is None and passed is not None else score

    def value(self, metric: str) -> float | None:
        if metric in SUMMED_METRICS and self.metrics.get(metric) is None:
            parts = [getattr(self.figures, name) for name in SUMMED_METRICS[metric]]
            # A table with no column for the cache used none.
            return None if None in parts else sum(parts) + sum(filter(None, self._cached))
        is_built_in = metric in BUILT_IN_METRICS and metric not in self.metrics
        return getattr(self.figures, metric) if is_built_in else self.metrics.get(metric)

    @property
    def _cached(self) -> tuple[int | None, int | None]:
        return self.figures.cache_read_tokens, self.figures.cache_write_tokens

    def fact(self, name: str) -> Any:
        """By its name in a table of runs."""
        return getattr(getattr(self, _PARTS[name]) if name in _PARTS else self, name)

    def having(self, **facts: Any) -> "Run":
        """A copy with these facts, each in the part that has a field of its name."""
        parts = {
            part: getattr(self, part)._replace(**{name: facts[name] for name in names})
            for part, names in grouped(facts, _PARTS.__getitem__).items()
        }
        return replace(self, **parts)

    def servers_used(self) -> set[str]:
        return {server_key(call.server) for call in self.work.calls or () if call.server and not call.was_stopped}


_PARTS = {name: part.name for part in fields(Run) for name in getattr(part.default, "_fields", ())}


def differ_by_client(runs: Iterable[Run]) -> bool:
    return len({run.setup.client for run in runs} - {None}) > 1


def server_of(tool_name: str) -> str | None:
    named = re.match(r"mcp__(.+?)__", tool_name)
    return named[1] if named else None


def server_key(name: str) -> str:
    """`Google Maps` in a label and `google-maps` in a tool's name are one server."""
    return re.sub(r"[\W_]", "", name.casefold())


def token_equiv(input_tokens: float, cache_write_tokens: float, cache_read_tokens: float) -> float:
    return input_tokens + 1.25 * cache_write_tokens + 0.1 * cache_read_tokens


def grouped(items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    """In the order in which the keys first appear."""
    groups: dict[Key, list[Item]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups


def is_sparse(rows: int, columns: int, filled: int) -> bool:
    """Whether a grid is so large and so empty that going through it would cost far more than its input."""
    return rows * columns > max(1000, 4 * filled)


class RunsByArm:
    """Gives the runs of a few arms, in their order, without a pass over those of all the others."""

    def __init__(self, runs: Iterable[Run]) -> None:
        self._numbered = grouped(enumerate(runs), lambda entry: entry[1].arm)

    def of(self, *arms: str) -> list[Run]:
        return [run for _, run in sorted(entry for arm in arms for entry in self._numbered.get(arm, ()))]
