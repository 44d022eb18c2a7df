"""The first frame of a study's report: the part that gets quoted."""

from ...models.formats import counted, listed, percent, times, usd, whole
from ...studies.comparison import Comparison
from ...studies.pairing import TIE
from ...studies.ranking import Reordering
from ..page import Figure
from .wording import BASES, Voice, rate_span, span

_MOST_FIGURES = 6
# Among faults of one severity, those likeliest to overturn a headline.
_MOST_TELLING = ("instruction-bleed", "idle-rebuild", "leak", "truncated", "underpowered", "server-unused", "one-task")


def headline(voice: Voice) -> str:
    sentences = [*_of_comparisons(voice), *_of_judge(voice), *_of_retrieval(voice), *_of_selection(voice)]
    return " ".join(sentences or _of_scaling(voice) or _of_arms(voice))


def chief_caveat(voice: Voice) -> str:
    """What is likeliest to make the headline wrong, and any doubt about the figures themselves."""
    results, runs = voice.results, voice.study.kept
    grave = [finding for finding in results.audit.findings if finding.fault.severity != "note"]
    blocking = [finding for finding in grave if finding.fault.severity == "blocking"]
    concerned = {None, *(arm for comparison in _leading(voice)[:1] for arm in (comparison.arm, comparison.against))}
    sentences: list[str] = []
    if pool := blocking or [finding for finding in grave if finding.fault.arm in concerned] or grave:
        chief = min(pool, key=lambda finding: (*_MOST_TELLING, finding.check.name).index(finding.check.name))
        sentences.append(chief.fault.message)
        counts = [
            (len(blocking) - (chief in blocking), "blocking fault"),
            (len(grave) - max(len(blocking), 1), "warning"),
        ]
        if others := [
            counted(count, f"more {kind}" if kind.startswith(chief.fault.severity) else kind)
            for count, kind in counts
            if count
        ]:
            sentences.append(f"The audit has {listed(others)}.")
    elif tasks := {run.task for run in runs}:
        skipped = len(results.audit.skipped)
        sentences.append(
            f"This rests on {counted(len(tasks), voice.unit)}. The audit found no grave fault"
            f"{f', though {skipped} of its checks lacked the data to run' if skipped else ''}."
        )
    if unpriced := sum(bool(run.unpriced_models) for run in runs):
        sentences.append(f"{counted(unpriced, 'run')} used a model with no price, so their recomputed cost is unknown.")
    if short := sum(run.is_lower_bound for run in runs):
        sentences.append(
            f"In {counted(short, 'run')}, output counts may be placeholders, so the cost is a lower bound."
        )
    return " ".join(sentences)


def key_figures(voice: Voice) -> list[Figure]:
    figures = [
        Figure(
            voice.pair(comparison),
            f"{times(comparison.ratio.value)}×",
            f"{span(comparison.ratio)}; {voice.verdict(comparison)}",
        )
        for comparison in _leading(voice, is_sorted=False)
        if comparison.ratio
    ]
    figures += [
        Figure(
            f"{voice.label(row.arm)}: gold server first",
            percent(row.any_at_1.value, 1),
            f"{rate_span(row.any_at_1)}; chance {percent(row.chance, 2)}",
        )
        for row in voice.results.retrieval
        if row.gold_size is None and row.pool is None
    ]
    figures += [
        Figure(
            f"{voice.label(row.arm)}: right server called",
            percent(row.rate.value, 1),
            f"{rate_span(row.rate)}; chance {percent(row.chance, 1)}",
        )
        for row in voice.results.selection
    ]
    return figures if len(figures) <= _MOST_FIGURES else []


def describe_reordering(voice: Voice, change: Reordering) -> str:
    arm, against = voice.label(change.arm), voice.label(change.against)
    own, other = change.totals["cost_usd"]
    is_repeated = len({(run.setting, run.arm, run.task) for run in voice.study.kept}) < len(voice.study.kept)
    terms = " for one run of each task" * is_repeated + ", recomputed" * (voice.study.metric != "cost_usd")
    sentences = [f"As run{voice.within(change.setting)}, {arm} totals {usd(own)} and {against} {usd(other)}{terms}."]
    for metric, basis in BASES.items():
        own, other = change.totals[metric]
        lead = change.lead(metric)
        if (own, other) == change.totals["cost_usd"]:
            continue
        if lead == 0:
            outcome = "they are level"
        elif lead == -change.lead("cost_usd"):
            outcome = "the order reverses"
        else:
            outcome = (
                f"{arm} is {'still ' if lead == change.lead('cost_usd') else ''}{'dearer' if lead > 0 else 'cheaper'}"
            )
        sentences.append(f"{basis.capitalize()} {outcome}: {usd(own)} and {usd(other)}.")
    return " ".join(sentences)


def _leading(voice: Voice, is_sorted: bool = True) -> list[Comparison]:
    """The comparisons with the control, or else all; the most favourable to its arm first."""
    main = voice.results.main_comparisons
    chosen = [comparison for comparison in main if comparison.against == voice.study.control] or main
    if not is_sorted:
        return chosen
    return sorted(chosen, key=lambda c: (c.verdict != "cheaper", c.ratio.value if c.ratio else float("inf")))


def _of_comparisons(voice: Voice) -> list[str]:
    leading = _leading(voice)
    if not leading:
        return []
    best = voice.sentence(leading[0])
    if judged := voice.judge_claim(leading[0]):
        best += f" The claim “{judged[0].text}” {judged[1]}."
    if len(leading) == 1 or len({comparison.against for comparison in leading}) > 1:
        return [best]
    cheaper, dearer = ([c for c in leading if c.verdict == verdict] for verdict in ("cheaper", "dearer"))
    against = voice.label(leading[0].against)
    less, more = ("cheaper than", "dearer than") if voice.is_cost else (f"lower in {voice.noun} than", "higher than")

    def named(comparisons: list[Comparison]) -> str:
        names = [f"{voice.label(c.arm)}{voice.within(c.setting)}" for c in comparisons]
        return f"{listed(names, 4)} {'is' if len(names) == 1 else 'are'}"

    if cheaper:
        rest = [f"{named(cheaper[1:])} also {less} {against}."] if cheaper[1:] else []
        return [best, *rest, *([f"{named(dearer)} {more} {against}."] if dearer else [])]
    summary = f"No arm is shown to be {less} {against}{f', and {named(dearer)} {more.split()[0]}' if dearer else ''}."
    return [summary, f"At best, {best}"]


def _of_judge(voice: Voice) -> list[str]:
    winners = [trial.winner for trial in voice.results.trials if trial.winner]
    judge = voice.study.manifest.judge
    if not winners or not judge:
        return []
    wins = [f"{voice.label(arm)} won {winners.count(arm)}" for arm in (judge.agent_a, judge.agent_b)]
    return [f"Of {counted(len(winners), 'verdict')} by the judge, {listed([*wins, f'{winners.count(TIE)} tied'])}."]


def _of_retrieval(voice: Voice) -> list[str]:
    rows = [row for row in voice.results.retrieval if row.gold_size is None and row.pool is None]
    if not rows:
        return []
    best = max(rows, key=lambda row: row.any_at_1.value)
    return [
        f"{voice.label(best.arm)} ranked a gold server first for {percent(best.any_at_1.value, 1)} of "
        f"{counted(best.tasks, 'task')} (95% interval {rate_span(best.any_at_1)}), "
        f"against {percent(best.chance, 2)} by chance."
    ]


def _of_selection(voice: Voice) -> list[str]:
    """The arm with most to choose from says most."""
    if not voice.results.selection:
        return []
    row = min(voice.results.selection, key=lambda row: row.chance or 1)
    return [
        f"In {voice.label(row.arm)}, the agent called a gold server in {row.hits} of {counted(row.runs, 'run')}, "
        f"{percent(row.rate.value, 1)} ({rate_span(row.rate)}), with {counted(row.misroutes, 'misroute')} and "
        f"{counted(row.abstentions, 'abstention')}."
    ]


def _of_scaling(voice: Voice) -> list[str]:
    points = [point for point in voice.results.scaling if point.metric == voice.study.metric]
    own = [point for point in points if (point.setting, point.arm) == (points[0].setting, points[0].arm)]
    if len(own) < 2:
        return []
    steps = listed([f"{voice.amount(point.median)} at size {whole(point.size)}" for point in own], 5)
    return [f"The median {voice.noun} of {voice.label(own[0].arm)} is {steps}.", *_nothing_compared(voice)]


def _of_arms(voice: Voice) -> list[str]:
    medians = [
        f"{voice.amount(arm.median)} for {voice.label(arm.arm)}{voice.within(arm.setting)}"
        for arm in voice.results.arms
        if arm.median is not None
    ]
    if not medians:
        return [f"No run that is kept has a known {voice.noun}, so nothing can be compared."]
    return [f"The median {voice.noun} of a run is {listed(medians, 5)}.", *_nothing_compared(voice)]


def _nothing_compared(voice: Voice) -> list[str]:
    return (
        ["With one arm, it is described and not compared."] if len({arm.arm for arm in voice.results.arms}) == 1 else []
    )
