"""Finds the pairs of arms whose order depends on pauses, carried context or a warm cache."""

from typing import NamedTuple

from ...models.privacy import Authored, Public
from ..runs import RunsByArm
from ..study import Study
from .comparison import ADJUSTED_METRICS, compare

# Totals this close are called level.
LEVEL = 0.03


class Reordering(NamedTuple):
    setting: Authored | None
    arm: Authored
    against: Authored
    # The two arms' totals over the tasks that they share, as run and on each adjusted cost.
    totals: dict[Public, tuple[float, float]]

    def lead(self, metric: str) -> int:
        """1 if the arm is more expensive, -1 if cheaper, 0 if level."""
        own, other = self.totals[metric]
        return 0 if abs(own - other) <= LEVEL * max(own, other) else 1 if own > other else -1

    @property
    def reverses(self) -> bool:
        return {-1, 1} <= set(map(self.lead, self.totals))


def reorderings(study: Study) -> list[Reordering]:
    """Any pair that reverses, and any compared pair that becomes or stops being level. Reversals first."""
    found: list[Reordering] = []
    for setting, all_runs in study.by_setting().items():
        runs = [run for run in all_runs if run.figures.isolated_usd is not None]
        arms = list(dict.fromkeys(run.arm for run in runs))
        compared, by_arm = dict.fromkeys(study.pairs(arms)), RunsByArm(runs)
        others = [(b, a) for a, b in study.all_pairs(arms) if (a, b) not in compared and (b, a) not in compared]
        for pair in [*compared, *others]:
            each = {metric: compare(by_arm.of(*pair), *pair, metric) for metric in ("cost_usd", *ADJUSTED_METRICS)}
            # A cost that some runs lack, as Codex's lack the one without pauses, would be a total of other tasks.
            totals = {metric: one.totals for metric, one in each.items() if one.tasks == each["cost_usd"].tasks}
            reordering = Reordering(setting, *pair, totals)
            if reordering.reverses or (pair in compared and len(set(map(reordering.lead, totals))) > 1):
                found.append(reordering)
    return sorted(found, key=lambda reordering: (not reordering.reverses, reordering.against == study.control))
