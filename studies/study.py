"""A study: its manifest and the runs that its sources gave."""

from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from itertools import combinations
from pathlib import Path
from typing import Annotated, NamedTuple

from ..models.manifest import Manifest
from ..models.preflight import Preflight
from ..models.privacy import AS_WRITTEN, Authored, DenyRule, File, Public, RuleSetName, Tool
from .runs import Run, grouped, server_key
from .texts import natural_order

# Runs at several sizes on fewer tasks than this are taken for curves.
_FEWEST_SAMPLED_TASKS = 6
# The pairs of arms grow as their square. Among more arms than this, only those that are compared are looked at.
MOST_ARMS_PAIRED = 20
# An arm with one of these names needs quotes to stand in a sentence.
_READ_AS_WORDS = ("with", "without", "on", "off", "before", "after", "none", "all", "both", "a", "new", "old")


class Input(NamedTuple):
    """A file that the study was read from. One that only the archive still has, has no hash."""

    path: File
    byte_count: int
    sha256: Public | None


class Outside(NamedTuple):
    """Spend in the study's sessions that belongs to no run."""

    # The arms that worked in the session.
    arms: tuple[Authored, ...]
    cost_usd: float | None
    prompts: int


class Forbidden(NamedTuple):
    """A call that an arm was not to make."""

    run: Run
    # Among the run's calls.
    position: int
    tool_name: Tool
    command: str | None
    # The deny rules that would stop it.
    deny_rules: tuple[str, ...]
    has_run: bool


class RunnerFacts(NamedTuple):
    """How `study run` made the runs."""

    planned_runs: int
    rounds: int
    jobs: int
    # The mean, by arm.
    setup_ms: dict[Authored, float]
    warm_up_usd: float
    judge_usd: float
    # Sessions that count for no arm, by why not.
    unscored: dict[Public, int]
    unscored_usd: float
    api_retries: int


@dataclass
class Study:
    path: Path
    manifest: Annotated[Manifest, AS_WRITTEN]
    metric: Authored = "cost_usd"
    control: Authored | None = None
    runs: list[Run] = field(default_factory=list[Run])
    judges: list[Run] = field(default_factory=list[Run])
    outside: list[Outside] = field(default_factory=list[Outside])
    forbidden: list[Forbidden] = field(default_factory=list[Forbidden])
    # Those that only the default rules forbid.
    excused: list[Forbidden] = field(default_factory=list[Forbidden])
    # By arm; the study's own preflight is under None.
    preflights: dict[Authored | None, Preflight] = field(default_factory=dict[str | None, Preflight])
    deny_rules: dict[Authored, list[DenyRule]] = field(default_factory=dict[str, list[str]])
    inputs: list[Input] = field(default_factory=list[Input])
    notices: list[str] = field(default_factory=list[str])
    rule_set: RuleSetName = ""
    rules_text: str = ""
    runner: RunnerFacts | None = None
    prices_as_of: date | None = None
    has_own_prices: bool = False

    @property
    def title(self) -> str:
        return self.manifest.title or self.path.stem

    @property
    def kept(self) -> list[Run]:
        """The runs that enter comparisons."""
        return [run for run in self.runs if not run.outcome.discarded]

    @property
    def arms(self) -> list[str]:
        return list(dict.fromkeys(run.arm for run in self.runs))

    @cached_property
    def is_by_size(self) -> bool:
        """Whether the runs trace curves over chosen sizes, and are not a sample of tasks to generalise from."""
        runs = [run for run in self.kept if run.figures.size is not None or run.value(self.metric) is not None]
        if not runs or any(run.figures.size is None for run in runs):
            return False
        return len({run.task for run in runs}) < _FEWEST_SAMPLED_TASKS or all(
            run.task == f"{run.figures.size:.15g}" for run in runs
        )

    def by_setting(self) -> dict[str | None, list[Run]]:
        return grouped(self.kept, lambda run: run.setting)

    def tasks_of(self, runs: list[Run]) -> list[str]:
        """In the manifest's order, and then in natural order."""
        ranks = self._task_ranks
        return sorted({run.task for run in runs}, key=lambda task: (ranks.get(task, len(ranks)), natural_order(task)))

    def label(self, arm: str) -> str:
        name = self.manifest.arm(arm).label or arm
        return f"“{name}”" if name.lower() in _READ_AS_WORDS else name

    def forbidden_in(self, runs: list[Run]) -> list[Forbidden]:
        return [call for run in runs for call in self._forbidden_by_run.get(run, ())]

    def preflight_of(self, arm: str) -> Preflight | None:
        return self.preflights.get(arm) or self.preflights.get(None)

    def left_server_unused(self, run: Run) -> bool:
        """Whether the run is known to have called none of its arm's servers."""
        servers = {server_key(server) for server in self.manifest.arm(run.arm).servers}
        return bool(servers) and run.work.calls is not None and not servers & run.servers_used()

    def pairs(self, arms: list[str]) -> list[tuple[str, str]]:
        """What to compare among these arms: each against the control, then the contrasts."""
        wanted = [*((arm, self.control) for arm in arms), *self.manifest.contrasts]
        present = set(arms)
        return [(a, b) for a, b in dict.fromkeys(wanted) if b is not None and a != b and {a, b} <= present]

    def all_pairs(self, arms: list[str]) -> list[tuple[str, str]]:
        """Among many arms, only those to compare; failing any, each arm with the first."""
        if len(arms) <= MOST_ARMS_PAIRED:
            return list(combinations(arms, 2))
        return self.pairs(arms) or [(arms[0], arm) for arm in arms[1:]]

    @cached_property
    def _task_ranks(self) -> dict[str, int]:
        return {task: rank for rank, task in enumerate(self.manifest.tasks)}

    @cached_property
    def _forbidden_by_run(self) -> dict[Run, list[Forbidden]]:
        return grouped(self.forbidden, lambda call: call.run)
