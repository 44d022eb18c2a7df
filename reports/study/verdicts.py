"""The section that gives each comparison in full, and the arms behind it."""

import math

from ...models.formats import UNKNOWN, counted, percent, times, usd
from ...studies.checks.evidence import USEFUL_RATIO
from ...studies.comparison import Comparison
from ...studies.statistics import Estimate, detectable_saving, tasks_needed
from ..page import Block, Chart, Fold, Heading, Items, Paragraph, Strong, Table, Text
from .headline import describe_reordering
from .wording import BASES, INDENT, Voice, p_value, rate_span, span

_TICKS_BY_REACH = (
    (2.5, (0.5, 0.6, 0.7, 0.8, 0.9, 1, 1.1, 1.25, 1.5, 1.75, 2)),
    (10, (0.25, 0.5, 0.75, 1, 1.5, 2, 3, 5)),
    (100, (0.02, 0.05, 0.1, 0.25, 0.5, 1, 2, 4, 10, 20, 50)),
    (math.inf, (0.001, 0.01, 0.1, 1, 10, 100, 1000)),
)


def verdict_blocks(voice: Voice) -> list[Block]:
    results = voice.results
    blocks: list[Block] = []
    if main := results.main_comparisons:
        blocks += [verdict_table(voice), *remarks(voice), _overview(voice)]
        blocks.append(
            Fold("The tests, and how many tasks they need", [tests_table(voice, main), power_table(voice, main)])
        )
    if any(arm.total is not None or arm.graded for arm in results.arms) and not results.scaling:
        blocks += [Heading("Each arm by itself"), arms_table(voice)]
    return blocks


def verdict_table(voice: Voice) -> Table:
    rows: list[list[Text]] = []
    for main in voice.results.main_comparisons:
        for basis, comparison in _bases(voice, main):
            name: Text = [voice.swatch(main.arm), f" vs {voice.label(main.against)}{voice.within(main.setting)}"]
            verdict = voice.verdict(comparison)
            rows.append(
                [
                    name if comparison is main else f"{INDENT}{basis}",
                    times(comparison.ratio and comparison.ratio.value),
                    span(comparison.ratio),
                    times(comparison.total_ratio and comparison.total_ratio.value),
                    Strong(verdict) if comparison is main else verdict,
                ]
            )
    footnote = f"Ratios of {voice.noun}. Typical is the geometric mean over tasks; total is the ratio of the sums."
    if len(rows) > len(voice.results.main_comparisons):
        footnote += (
            " In isolation is each task alone, in a fresh session on an empty cache. Without pauses, shown where a "
            "pause expired a cache, takes out those rebuilds. Both are recomputed dollars, and assume the same work."
        )
    return Table(["Comparison", "Typical", "95% interval", "Total", "Verdict"], rows, (0, 4), footnote=footnote)


def remarks(voice: Voice) -> list[Block]:
    """Changes of ranking, claims, and what must be said with each comparison."""
    results = voice.results
    items: list[Text] = [
        [
            Strong("The ranking changes. " if change.reverses else "The gap changes. "),
            describe_reordering(voice, change),
        ]
        for change in results.reorderings
    ]
    if not items and any(comparison.metric in BASES for comparison in results.comparisons):
        items.append("The ranking of the totals is the same as run, without pauses and in isolation.")
    items += [claim for comparison in results.main_comparisons if (claim := _claim(voice, comparison))]
    items += [
        f"{voice.pair(comparison)}: {'; '.join(caveats)}."
        for comparison in results.main_comparisons
        if (caveats := voice.caveats(comparison))
    ]
    return [Items(items)] if items else []


def arms_table(voice: Voice) -> Table:
    arms = [arm for arm in voice.results.arms if arm.total is not None or arm.graded]
    is_graded, is_projected = any(arm.graded for arm in arms), any(arm.monthly_usd for arm in arms)
    rows: list[list[Text]] = []
    for arm in arms:
        runs = f"{arm.runs:,}" if arm.measured in (0, arm.runs) else f"{arm.measured:,} of {arm.runs:,}"
        row: list[Text] = [[voice.swatch(arm.arm), voice.within(arm.setting)], runs]
        row += [voice.amount(arm.total), voice.amount(arm.median)]
        if is_graded:
            row += [f"{arm.passed}/{arm.graded}", rate_span(arm.pass_rate)] if arm.pass_rate else [UNKNOWN, ""]
            row.append(voice.amount(arm.per_pass) if arm.passed != 0 else "no pass")
        rows.append(row + ([usd(arm.monthly_usd)] if is_projected else []))
    headers = ["Arm", "Runs", "Total", "Median", *(["Passed", "95% interval", "Per pass"] if is_graded else [])]
    footnote = f"{voice.noun.capitalize()}, over all runs{', failed ones included' if is_graded else ''}."
    if any(0 < arm.graded < arm.runs for arm in arms):
        footnote += " Passed and per pass cover only the runs whose outcome is known."
    if is_projected:
        footnote += f" A month is 30 days of {voice.study.manifest.tasks_per_day:g} such tasks."
    return Table(headers + (["A month"] if is_projected else []), rows, footnote=footnote)


def tests_table(voice: Voice, comparisons: list[Comparison]) -> Table:
    rows = [
        [
            voice.pair(comparison),
            f"{comparison.cheaper_on} of {comparison.tasks}",
            p_value(comparison.wilcoxon_p),
            p_value(comparison.holm_p),
            p_value(comparison.ratio_holm_p),
        ]
        for comparison in comparisons
    ]
    footnote = (
        "Wilcoxon's exact signed-rank test is on the differences of per-task medians. The verdict follows the t test "
        f"on log ratios. Holm's correction is over {counted(len(comparisons), 'comparison')}."
    )
    return Table(["Comparison", "Lower on", "Wilcoxon p", "After Holm", "t, after Holm"], rows, footnote=footnote)


def kinds_table(voice: Voice, comparisons: list[Comparison]) -> Table | None:
    rows: list[list[Text]] = []
    for comparison in comparisons:
        if comparison.by_kind and len(comparisons) > 1:
            rows.append([voice.pair(comparison), "", "", ""])
        rows.extend(
            [
                f"{INDENT}{kind}",
                times(own.ratio.value) if own.ratio else "none",
                span(own.ratio),
                f"{own.cheaper_on} of {own.tasks}",
            ]
            for kind, own in comparison.by_kind.items()
        )
    footnote = "Descriptive: these intervals are not corrected for looking at several kinds."
    return Table(["Kind of task", "Typical", "95% interval", "Lower on"], rows, footnote=footnote) if rows else None


def forest_row(name: str, estimate: Estimate, colour: str, is_summary: bool = True) -> dict[str, object]:
    about = f"{name}: {times(estimate.value)}{'' if estimate.low is None else f' ({span(estimate)})'}"
    low, high = estimate.low or estimate.value, estimate.high or estimate.value
    return {
        "name": name,
        "ratio": estimate.value,
        "low": low,
        "high": high,
        "colour": colour,
        "is_summary": is_summary,
        "about": about,
    }


def forest(title: str, rows: list[dict[str, object]], table: Table | None, caption: str) -> Chart:
    """The axis is logarithmic, so that halving and doubling are equally far from 1."""
    ends = [1.0, *(end for row in rows for end in (row["low"], row["high"]) if isinstance(end, float))]
    low, high = max(min(ends), 1e-4) / 1.05, min(max(ends), 1e4) * 1.05
    candidates = next(ticks for reach, ticks in _TICKS_BY_REACH if high / low < reach)
    ticks = [tick for tick in candidates if low <= tick <= high]
    ranked = [row | {"rank": rank} for rank, row in enumerate(rows)]
    params = {"domain": [low, high], "ticks": ticks, "names": [row["name"] for row in rows]}
    return Chart("study_forest", title, {"ratios": ranked}, table, caption=caption, params=params)


def _bases(voice: Voice, main: Comparison) -> list[tuple[str, Comparison]]:
    """As run, then each adjusted cost that tells something new."""
    bases = [("as run", main)]
    has_pauses = any(run.pauses for run in voice.study.kept if run.arm in (main.arm, main.against))
    for metric, basis in BASES.items():
        adjusted = voice.results.adjusted(main, metric)
        if adjusted is None or adjusted is main:
            continue
        if metric != "paced_usd" or has_pauses:
            bases.append((basis, adjusted))
        elif main.metric != "cost_usd":
            bases.append(("recomputed cost", adjusted))
    return bases


def _overview(voice: Voice) -> Block:
    rows = [
        forest_row(
            voice.pair(main) if comparison is main else basis,
            comparison.ratio,
            voice.colour(main.arm),
            comparison is main,
        )
        for main in voice.results.main_comparisons
        for basis, comparison in _bases(voice, main)
        if comparison.ratio
    ]
    if not rows:
        return Paragraph("No comparison has a ratio.")
    return forest(
        "Typical ratios, with their 95% intervals",
        rows,
        None,
        "Left of the line, the arm took less. The table above has the figures.",
    )


def power_table(voice: Voice, comparisons: list[Comparison]) -> Table:
    rows: list[list[Text]] = []
    for comparison in comparisons:
        spread, dropped = comparison.spread, [ratio.value for ratio in comparison.without_each_task().values()]
        rows.append(
            [
                voice.pair(comparison),
                span(comparison.total_ratio),
                f"{times(min(dropped))} to {times(max(dropped))}" if dropped else "none",
                percent(detectable_saving(spread, len(comparison.logs))) if spread is not None else UNKNOWN,
                f"{tasks_needed(spread, USEFUL_RATIO):,}" if spread is not None else UNKNOWN,
            ]
        )
    headers = ["Comparison", "Total's interval", "Less one task", "Detects", "Needs"]
    footnote = (
        "The total's interval is a jackknife, and approximate. Less one task is the range of the typical ratio when "
        "any one is left out. At this study's noise and 80% power, it detects a saving of that size, and needs that "
        "many tasks for one of 20%."
    )
    return Table(headers, rows, footnote=footnote)


def _claim(voice: Voice, comparison: Comparison) -> Text | None:
    if (judged := voice.judge_claim(comparison)) is None or comparison.ratio is None:
        return None
    claim, standing = judged
    total = times(comparison.total_ratio and comparison.total_ratio.value)
    return [
        Strong(f"The claim for {voice.label(comparison.arm)}{voice.within(comparison.setting)}, “{claim.text}”, "),
        f"is a ratio of {claim.ratio:g}. The measured {voice.noun} gives {total} in total, and typically "
        f"{times(comparison.ratio.value)} ({span(comparison.ratio)}). The claim {standing}.",
    ]
