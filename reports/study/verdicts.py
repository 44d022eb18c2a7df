"""The section that gives each comparison in full, and the arms behind it."""

from ...models.formats import UNKNOWN, counted, percent, times, usd
from ...studies.statistics.claims import JudgedClaim
from ...studies.statistics.comparison import Comparison
from ...studies.statistics.effects import LIKE, THESE, Scope
from ...studies.statistics.estimates import Test
from ...studies.statistics.ranking import LEVEL, Reordering
from ...studies.study import MOST_ARMS_PAIRED
from ..page.blocks import INDENT, Block, Fold, Heading, Items, Strong, Table, Text
from .forest import forest, forest_row
from .wording import (
    BASES,
    SCOPES,
    Voice,
    grades,
    noun_of,
    omissions,
    p_value,
    points,
    points_span,
    rate_span,
    relative,
    relative_span,
    span,
    undone_by_holm,
)

FOR_A_REVIEWER = "The ratios and their tests, for a reviewer"


def verdict_blocks(voice: Voice) -> list[Block]:
    blocks: list[Block] = []
    if main := shown_comparisons(voice):
        blocks += [*cost_tables(voice), *_overview(voice), *remarks(voice), *quality_blocks(voice)]
        if tables := statistics_tables(voice, main):
            blocks.append(Fold(FOR_A_REVIEWER, tables))
    if has_arms_table(voice):
        blocks += [Heading("Each arm by itself"), arms_table(voice)]
    return blocks


def shown_comparisons(voice: Voice) -> list[Comparison]:
    """One ratio over all sizes would hide how the curves part."""
    return [] if voice.study.is_by_size else voice.results.main_comparisons


def has_arms_table(voice: Voice) -> bool:
    return not voice.study.is_by_size and any(arm.total is not None or arm.graded for arm in voice.results.arms)


def cost_tables(voice: Voice) -> list[Block]:
    bases = _bases(voice)
    scopes = _scopes_of([shown.tests for _, _, shown in bases])
    rows: list[list[Text]] = [
        [
            _name(voice, main) if shown is main else f"{INDENT}{basis}",
            Strong(voice.conclusion(main)) if shown is main else voice.conclusion(shown),
            relative(shown.total_ratio, shown.metric),
            *(relative_span(shown.tests.get(scope), shown.metric) for scope in scopes),
        ]
        for basis, main, shown in bases
    ]
    footnote = (
        f"The difference is in the total {voice.noun} for one run of each task."
        + " A range holds the differences that fit the runs (a 95% interval)." * bool(scopes)
        + " On these tasks, it allows for luck in the runs." * (THESE in scopes)
        + " On tasks like these, it allows for luck in the runs and in the choice of tasks." * (LIKE in scopes)
    )
    headers = ["Comparison", "Conclusion", "Difference", *scopes.values()]
    return [Table(headers, rows, (0, 1), footnote=footnote, is_stacked=True)] if rows else []


def quality_blocks(voice: Voice) -> list[Block]:
    words = {"holds": "as good", "worse": "worse", "unknown": "cannot tell"}
    scopes = _scopes_of([c.quality.tests for c in shown_comparisons(voice) if c.quality])
    rows: list[list[Text]] = [
        [
            _name(voice, comparison),
            [Strong(words[quality.label]), f": {grades(quality)}"],
            points(quality.difference),
            *(points_span(quality.tests.get(scope)) for scope in scopes),
            _per_success(voice, comparison),
        ]
        for comparison in shown_comparisons(voice)
        if (quality := comparison.quality)
    ]
    footnote = (
        "Only tasks that are graded in both arms count. From 90% to 85% is 5 points less. The work is as good if the "
        f"range rules out a loss of {100 * voice.study.manifest.quality_margin:g} points."
    )
    headers = [
        "Comparison",
        "The work",
        "Difference in points",
        *scopes.values(),
        f"{voice.noun.capitalize()} per pass",
    ]
    table = Table(headers, rows, (0, 1, len(headers) - 1), footnote=footnote, is_stacked=True)
    return [Heading("Was the work as good?"), table] if rows else []


def remarks(voice: Voice) -> list[Block]:
    """Changes of ranking, claims, and what must be said with each comparison."""
    results, kept = voice.results, voice.study.kept
    is_repeated = len({(run.setting, run.arm, run.task) for run in kept}) < len(kept)
    items: list[Text] = [
        [
            Strong("The ranking changes. " if change.reverses else "The difference changes. "),
            _reordered(voice, change, is_repeated),
        ]
        for change in results.reorderings
    ]
    measured = [run for run in kept if run.figures.isolated_usd is not None]
    bases = [basis for metric, basis in BASES.items() if all(run.value(metric) is not None for run in measured)]
    if not items and bases and any(comparison.metric in BASES for comparison in results.comparisons):
        whose = " of the pairs that are compared" * (len(voice.study.arms) > MOST_ARMS_PAIRED)
        items.append(
            f"In the totals{whose}, no arm that leads by over {percent(LEVEL)} would fall behind {', or '.join(bases)}."
        )
    items += [claim_sentence(voice, claim) for claim in results.claims]
    items += [
        f"{voice.pair(comparison)}: {'; '.join(caveats)}."
        for comparison in results.main_comparisons
        if (caveats := [*omissions(comparison), *filter(None, [undone_by_holm(comparison)])])
    ]
    items += [
        f"{voice.pair(main)}, {basis}: {reason}."
        for basis, main, shown in _bases(voice)
        if shown is not main and (reason := undone_by_holm(shown)) and not undone_by_holm(main)
    ]
    return [Items(items)] if items else []


def claim_sentence(voice: Voice, claim: JudgedClaim) -> str:
    subject = f"The claim “{claim.text}” for {voice.label(claim.arm)}{voice.within(claim.setting)}"
    if (measured := claim.measured) is None:
        return f"{subject} cannot be judged, as the runs do not record {noun_of(claim.metric)}."
    standing = {
        "untested": "cannot be tested on so few tasks",
        "outside": "does not match the runs",
        "inside": "fits the runs",
        "inconclusive": "fits the runs, but they do not prove it",
    }[claim.standing]
    if claim.standing == "outside" and (measured.total_ratio or 1) < claim.ratio < 1:
        standing = "understates the saving"
    test = measured.tests.get(measured.scope)
    within = f" ({relative_span(test, claim.metric)} {SCOPES[measured.scope]})" if test else ""
    return f"{subject} {standing}: it {voice.takes(measured)}{within}."


def arms_table(voice: Voice) -> Table:
    settings = {arm.setting for arm in voice.results.arms if arm.total is not None or arm.graded}
    arms = [arm for arm in voice.results.arms if arm.setting in settings]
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
    headers = [
        "Arm",
        "Runs",
        "Total",
        "Median run",
        *(["Passed", "Range of the pass rate", "Per pass"] if is_graded else []),
    ]
    footnote = f"{voice.noun.capitalize()}, over all runs{', failed ones included' if is_graded else ''}."
    if any(0 < arm.graded < arm.runs for arm in arms):
        footnote += " “Passed” and “Per pass” cover only the graded runs."
    if is_projected:
        footnote += f" A month is 30 days of {voice.study.manifest.tasks_per_day:g} such tasks."
    return Table(headers + (["Per month"] if is_projected else []), rows, footnote=footnote, is_stacked=is_graded)


def statistics_tables(voice: Voice, comparisons: list[Comparison]) -> list[Block]:
    """With one task there is nothing to test."""
    if not (comparisons := [comparison for comparison in comparisons if comparison.tasks > 1 or comparison.tests]):
        return []
    deciding = [
        [voice.pair(c), SCOPES[scope], times(test.ratio.value), span(test.ratio), *map(p_value, (test.p, test.holm_p))]
        for c in comparisons
        for scope, test in c.tests.items()
    ]
    describing = [
        [
            voice.pair(c),
            times(c.ratio and c.ratio.value),
            span(c.ratio),
            f"{c.cheaper_on} of {c.tasks}",
            p_value(c.wilcoxon_p),
            p_value(c.holm_p),
        ]
        for c in comparisons
    ]
    holm = (
        "p is how often equal arms would differ this much by chance. The corrected p decides: it allows for "
        f"{counted(len(comparisons), 'comparison')} (Holm's method), and must be under 0.05."
    )
    typical = (
        "These decide nothing. The typical task is the geometric mean of the tasks' ratios. Wilcoxon's exact "
        "signed-rank test is on the differences of the tasks' medians."
    )
    first = ["Comparison", "Scope", "Ratio of totals", "95% interval", "p", "Corrected p"]
    second = ["Comparison", "Ratio on a typical task", "95% interval", "Tasks where lower", "Wilcoxon p", "Corrected p"]
    return [
        *([Table(first, deciding, (0, 1), footnote=holm, is_stacked=True)] if deciding else []),
        Table(second, describing, footnote=typical, is_stacked=True),
    ]


def _scopes_of(tests: list[dict[Scope, Test]]) -> dict[Scope, str]:
    """Those in which some comparison has a range, each with its header."""
    return {scope: f"Range {SCOPES[scope]}" for scope in (THESE, LIKE) if any(scope in its for its in tests)}


def _name(voice: Voice, comparison: Comparison) -> Text:
    return [voice.swatch(comparison.arm), f" vs {voice.label(comparison.against)}{voice.within(comparison.setting)}"]


def _per_success(voice: Voice, comparison: Comparison) -> str:
    if comparison.costs_per_success is None:
        return UNKNOWN
    own, other, test = comparison.costs_per_success
    amounts = " against ".join("no pass" if each is None else voice.amount(each, places=3) for each in (own, other))
    return f"{amounts} ({relative_span(test, comparison.metric)})" if test else amounts


def _bases(voice: Voice) -> list[tuple[str, Comparison, Comparison]]:
    """Each comparison as run, then on each adjusted cost that tells something new."""
    paused = {run.arm for run in voice.study.kept if run.pacing.pauses}
    bases: list[tuple[str, Comparison, Comparison]] = []
    for main in (comparison for comparison in voice.results.main_comparisons if comparison.total_ratio is not None):
        bases.append(("as run", main, main))
        for metric, basis in BASES.items():
            if (adjusted := voice.results.adjusted(main, metric)) is None or adjusted is main:
                continue
            if metric != "paced_usd" or paused & {main.arm, main.against}:
                bases.append((basis, main, adjusted))
            elif main.metric != "cost_usd" and times(adjusted.total_ratio) != times(main.total_ratio):
                bases.append(("priced from its tokens", main, adjusted))
    return bases


def _overview(voice: Voice) -> list[Block]:
    rows = [
        forest_row(voice.pair(main) if shown is main else basis, test.ratio, voice.colour(main.arm), shown is main)
        for basis, main, shown in _bases(voice)
        if (test := shown.tests.get(shown.scope))
    ]
    caption = "Left of the line, the arm took less. Each bar is the range that decides its conclusion."
    return [forest(f"Total {voice.noun}, with its range", rows, None, caption)] if rows else []


def _reordered(voice: Voice, change: Reordering, is_repeated: bool) -> str:
    arm, against = voice.label(change.arm), voice.label(change.against)
    own, other = change.totals["cost_usd"]
    terms = " for one run of each task" * is_repeated + ", recomputed" * (voice.study.metric != "cost_usd")
    sentences = [f"As run{voice.within(change.setting)}, {arm} totals {usd(own)} and {against} {usd(other)}{terms}."]
    for metric, basis in BASES.items():
        own, other = change.totals.get(metric, change.totals["cost_usd"])
        if (own, other) == change.totals["cost_usd"]:
            continue
        lead, as_run = change.lead(metric), change.lead("cost_usd")
        if lead == 0:
            outcome = "they cost about the same"
        elif lead == -as_run:
            outcome = "the order reverses"
        else:
            outcome = f"{arm} {'still ' * (lead == as_run)}totals {'more' if lead > 0 else 'less'}"
        sentences.append(f"{basis.capitalize()}, {outcome}: {usd(own)} and {usd(other)}.")
    return " ".join(sentences)
