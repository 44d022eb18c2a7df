"""Everything that is concluded from a study. What its data does not allow is empty."""

from dataclasses import dataclass

from .arms import ArmSummary, summarise_arms
from .audit import Audit, audit
from .comparison import Comparison, compare_study
from .factors import ServerEffect, server_effects
from .gap import Gap, split_gap
from .pairing import Trial, paired_trials
from .ranking import Reordering, reorderings
from .scaling import Crossing, Point, crossings, scaling_points
from .selection import Duel, Retrieval, Selection, duel_retrievers, measure_retrieval, measure_selection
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

    @property
    def main_comparisons(self) -> list[Comparison]:
        return [comparison for comparison in self.comparisons if comparison.metric == self.study.metric]

    def adjusted(self, comparison: Comparison, metric: str) -> Comparison | None:
        """The same pair of arms on another metric."""
        wanted = (comparison.setting, comparison.arm, comparison.against, metric)
        return next((c for c in self.comparisons if (c.setting, c.arm, c.against, c.metric) == wanted), None)

    def summary_of(self, setting: str | None, arm: str) -> ArmSummary:
        return next(summary for summary in self.arms if (summary.setting, summary.arm) == (setting, arm))


def analyse(study: Study) -> Results:
    comparisons, points, settings = compare_study(study), scaling_points(study), study.by_setting()
    gaps = [split_gap(c, settings[c.setting]) for c in comparisons if c.metric == study.metric]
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
        crossings=crossings(points),
    )
