"""How a study's figures, names and verdicts are put into words, the same in every output."""

import math
from collections import Counter
from functools import cached_property
from statistics import median

from ...models.formats import (
    LIST_PRICE_NOTE,
    UNKNOWN,
    counted,
    duration,
    listed,
    more_or_less,
    percent,
    times,
    usd,
    whole,
)
from ...studies.checks.framework import Fault
from ...studies.results import Results
from ...studies.statistics.arms import money_metric
from ...studies.statistics.comparison import Comparison
from ...studies.statistics.effects import LIKE, THESE
from ...studies.statistics.estimates import Estimate, Test
from ...studies.statistics.gap import Gap
from ...studies.statistics.quality import Quality
from ..page.blocks import Swatch, series_colour
from ..page.privacy import is_shown

BASES = {"paced_usd": "without pauses", "isolated_usd": "if each task had run alone"}
SCOPES = {LIKE: "on tasks like these", THESE: "on these tasks"}
_NOUNS = {
    "cost_usd": "cost",
    "reported_usd": "reported cost",
    "paced_usd": "cost without pauses",
    "isolated_usd": "cost if each task had run alone",
    "token_equiv": "token equivalents",
    "wall_ms": "time taken",
    "total_tokens": "tokens",
    "context_tokens": "input tokens",
}


class Voice:
    """Speaks of results that have been shielded."""

    def __init__(self, results: Results) -> None:
        self.results, self.study = results, results.study
        self.label = self.study.label
        self._series = {arm: number for number, arm in enumerate(self.study.arms)}
        self._has_settings = len(self.study.by_setting()) > 1

    @property
    def title(self) -> str:
        return self.study.title if is_shown(self.study.title) else "A study"

    @property
    def heading(self) -> str:
        """A file that is only called `study` says less than the arms' names."""
        others = [self.label(arm) for arm in self.study.arms if arm != self.study.control]
        if self.study.manifest.title or self.title not in ("study", "A study") or not (others and self.study.control):
            return self.title
        return f"{listed(others, 3)} against {self.label(self.study.control)}"

    @cached_property
    def _places(self) -> int:
        """Enough decimals for a typical run's dollars to have two digits."""
        costs = [cost for run in self.study.runs if (cost := run.value(money_metric(self.study)) or 0) > 0]
        return min(max(3, 1 - math.floor(math.log10(median(costs)))), 8) if costs else 3

    @cached_property
    def repeats(self) -> Counter[tuple[str | None, str, str]]:
        """By setting, arm and task, with discarded runs."""
        return Counter((run.setting, run.arm, run.task) for run in self.study.runs)

    @property
    def noun(self) -> str:
        return noun_of(self.study.metric)

    @property
    def extent(self) -> str:
        """How many tasks, or sizes, there are."""
        if self.study.is_by_size:
            return counted(len({run.figures.size for run in self.study.kept} - {None}), "size")
        return counted(len({run.task for run in self.study.kept}), "task")

    @property
    def price_note(self) -> str:
        return "Dollars rest on the author's own prices." if self.study.has_own_prices else LIST_PRICE_NOTE

    @property
    def outside_usd(self) -> float | None:
        costs = [outside.cost_usd for outside in self.study.outside]
        has_sessions = any(source.kind == "sessions" for source in self.study.manifest.sources)
        return sum(filter(None, costs)) if has_sessions and None not in costs else None

    def colour(self, arm: str) -> str:
        return series_colour(self._series[arm])

    def swatch(self, arm: str) -> Swatch:
        return Swatch(self.label(arm), self.colour(arm))

    def finding(self, fault: Fault) -> str:
        return f"{fault.message} {fault.detail}" if is_shown(fault.detail) else fault.message

    def amount(self, value: float | None, metric: str | None = None, places: int = 2) -> str:
        metric = metric or self.study.metric
        if value is None:
            return UNKNOWN
        if metric.endswith("_usd"):
            return usd(value, self._places if abs(value) < 1 else places)
        if metric == "wall_ms":
            return duration(value / 1000) if value >= 10_000 else f"{whole(value)} ms"
        return whole(value) if abs(value) >= 100 or value == round(value) or "token" in metric else f"{value:.3g}"

    def change(self, value: float, metric: str | None = None) -> str:
        if self.amount(abs(value), metric).startswith("<"):
            return self.amount(0, metric)
        return f"{'+' if value > 0 else '-' if value < 0 else ''}{self.amount(abs(value), metric)}"

    def pair(self, comparison: Comparison | Gap) -> str:
        return f"{self.label(comparison.arm)} vs {self.label(comparison.against)}{self.within(comparison.setting)}"

    def within(self, setting: str | None) -> str:
        return f" ({setting})" if setting and self._has_settings else ""

    def noun_beside(self, metric: str) -> str:
        """Beside what the client reported, plain cost needs telling apart."""
        return "recomputed cost" if (metric, self.study.metric) == ("cost_usd", "reported_usd") else noun_of(metric)

    def conclusion(self, comparison: Comparison) -> str:
        """A few words."""
        words = (
            {"dearer": "more expensive"} if is_money(comparison.metric) else {"cheaper": "lower", "dearer": "higher"}
        )
        words |= {"not-established": "no clear difference", "too-few-tasks": "too few tasks to tell"}
        cost = words.get(comparison.verdict, comparison.verdict.replace("-", " "))
        if comparison.is_worse:
            return f"trade-off: {cost}, but worse work" if comparison.label == "cheaper" else "worse"
        if comparison.conclusion == "trade-off":
            return f"trade-off: {cost}, but better work"
        is_doubted = comparison.quality is not None and comparison.quality.label == "unknown"
        return f"{cost}; quality unproven" if is_doubted and comparison.label in ("cheaper", "same") else cost

    def takes(self, comparison: Comparison) -> str:
        """Such as `cost 7% less than cli`."""
        change, against = relative(comparison.total_ratio, comparison.metric), self.label(comparison.against)
        if comparison.total_ratio is not None and abs(comparison.total_ratio - 1) < 0.0005:
            return f"had the same {noun_of(comparison.metric)} as {against}"
        if is_money(comparison.metric):
            return f"cost {change} than {against}"
        return f"was {change} than {against} in {noun_of(comparison.metric)}"

    def caveats(self, comparison: Comparison) -> list[str]:
        """What must be said wherever this comparison is quoted."""
        quality, caveats = comparison.quality, omissions(comparison)
        if quality and quality.label != "holds":
            caveats.append(
                f"its work is {'worse' if comparison.is_worse else 'not known to be as good'}: {grades(quality)}"
            )
        return caveats + list(filter(None, [undone_by_holm(comparison)]))


def omissions(comparison: Comparison) -> list[str]:
    return [f"it leaves out {listed(comparison.left_out, 6)}, which one arm lacks"] if comparison.left_out else []


def undone_by_holm(comparison: Comparison) -> str | None:
    """Why an interval that leaves out "no difference" has not decided the result."""
    tests = [test for test in comparison.tests.values() if test.ratio.excludes(1) and not test.is_significant]
    if not tests or comparison.label != "unknown":
        return None
    return "the study makes several comparisons, and one of several can look this clear by luck, so it is no proof"


def grades(quality: Quality) -> str:
    """Such as `passed 18 of 60 runs, against 60 of 60`."""
    counts = [(sum(map(sum, arm)), sum(map(len, arm))) for arm in quality.passes]
    if quality.is_scored or not all(runs for _, runs in counts):
        own, other = (
            f"{percent(mean)}{f' (passing {passed:,.0f} of {runs:,})' if runs else ''}"
            for mean, (passed, runs) in zip(quality.means, counts, strict=True)
        )
        return f"scored {own}, against {other}"
    # With unequal repeats, the plain counts can point the other way.
    if any(abs(passed / runs - mean) > 0.005 for mean, (passed, runs) in zip(quality.means, counts, strict=True)):
        return f"passed {percent(quality.means[0])} of a task's runs on average, against {percent(quality.means[1])}"
    (own, runs), (other, other_runs) = counts
    return f"passed {own:,.0f} of {counted(runs, 'run')}, against {other:,.0f} of {other_runs:,}"


def is_money(metric: str) -> bool:
    return metric.endswith("_usd")


def relative(ratio: float | None, metric: str) -> str:
    change = more_or_less(ratio)
    return change if is_money(metric) else change.replace("less", "lower").replace("more", "higher")


def relative_span(test: Test | None, metric: str) -> str:
    """Such as `5% less to 34% more`."""
    return f"{relative(test.ratio.low, metric)} to {relative(test.ratio.high, metric)}" if test else "none"


def points(difference: float | None) -> str:
    return f"{100 * (difference or 0):+z.{0 if abs(difference or 0) >= 0.095 else 1}f}".replace("-", "−")


def points_span(test: Test | None) -> str:
    return f"{points(test.difference.low)} to {points(test.difference.high)}" if test else "none"


def noun_of(metric: str) -> str:
    return _NOUNS.get(metric, metric.replace("_", " "))


def span(estimate: Estimate | None) -> str:
    return f"{times(estimate.low)} to {times(estimate.high)}" if estimate and estimate.low is not None else "none"


def rate_span(estimate: Estimate) -> str:
    return f"{percent(estimate.low, 1).removesuffix('%')} to {percent(estimate.high, 1)}"


def p_value(p: float | None) -> str:
    return UNKNOWN if p is None else "<0.0001" if p < 0.0001 else f"{p:.4f}"
