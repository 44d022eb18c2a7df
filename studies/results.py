"""Everything that is concluded from a study. What its data does not allow is empty."""

from dataclasses import dataclass
from functools import cached_property

from .checks.audit import Audit, audit
from .runs import RunsByArm, server_key
from .statistics.arms import ArmSummary, summarise_arms
from .statistics.claims import JudgedClaim, judge_claims
from .statistics.comparison import Comparison, compare_study
from .statistics.factors import ServerEffect, server_effects
from .statistics.gap import Gap, split_gap
from .statistics.pairing import Trial, paired_trials
from .statistics.ranking import Reordering, reorderings
from .statistics.scaling import Crossing, Point, crossings, scaling_points
from .statistics.selection import Duel, Retrieval, Selection, duel_retrievers, measure_retrieval, measure_selection
from .study import Study


@dataclass
class Results:
    study: Study
    arms: list[ArmSummary]
    comparisons: list[Comparison]
    gaps: list[Gap]
    reorderings: list[Reordering]
    audit: Audit
    trials: list[Trial]
    selection: list[Selection]
    retrieval: list[Retrieval]
    duels: list[Duel]
    servers: list[ServerEffect]
    scaling: list[Point]
    crossings: list[Crossing]
    claims: list[JudgedClaim]

    @cached_property
    def main_comparisons(self) -> list[Comparison]:
        return [comparison for comparison in self.comparisons if comparison.metric == self.study.metric]

    def declares(self, server: str) -> bool:
        """The author has named it, so a redacted report does too."""
        return server_key(server) in self._declared_servers

    def adjusted(self, comparison: Comparison, metric: str) -> Comparison | None:
        """The same pair of arms on another metric."""
        return self._comparisons.get((comparison.setting, comparison.arm, comparison.against, metric))

    def gap_of(self, comparison: Comparison) -> Gap | None:
        return self._gaps.get((comparison.setting, comparison.arm, comparison.against))

    @cached_property
    def _comparisons(self) -> dict[tuple[str | None, str, str, str], Comparison]:
        return {(c.setting, c.arm, c.against, c.metric): c for c in self.comparisons}

    @cached_property
    def _declared_servers(self) -> set[str]:
        manifest = self.study.manifest
        named = [*(arm.servers for arm in manifest.arms.values()), *(task.gold for task in manifest.tasks.values())]
        return {server_key(name) for names in named for name in names}

    @cached_property
    def _gaps(self) -> dict[tuple[str | None, str, str], Gap]:
        return {(gap.setting, gap.arm, gap.against): gap for gap in self.gaps}


def analyse(study: Study) -> Results:
    comparisons, points = compare_study(study), scaling_points(study)
    settings = {setting: RunsByArm(runs) for setting, runs in study.by_setting().items()}
    gaps = [split_gap(c, settings[c.setting].of(c.arm, c.against)) for c in comparisons if c.metric == study.metric]
    return Results(
        study=study,
        arms=summarise_arms(study),
        comparisons=comparisons,
        gaps=[gap for gap in gaps if gap],
        reorderings=reorderings(study),
        audit=audit(study, comparisons),
        trials=paired_trials(study),
        selection=measure_selection(study),
        retrieval=measure_retrieval(study),
        duels=duel_retrievers(study),
        servers=server_effects(study),
        scaling=points,
        crossings=crossings(study, points),
        claims=judge_claims(study, [c for c in comparisons if c.metric == study.metric]),
    )
