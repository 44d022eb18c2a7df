"""What a study says first about servers, a judge or sizes, or when it compares no arms."""

from ...models.formats import counted, listed, percent, whole
from ...studies.statistics.pairing import TIE
from ..page.blocks import Figure
from .scaling import describe_crossing
from .servers import earning_servers
from .wording import Voice, rate_span

_MOST_FIGURES = 6


def other_results(voice: Voice) -> list[str]:
    return [sentence for part in (_of_servers, _of_judge, _of_retrieval, _of_selection) for sentence in part(voice)]


def description(voice: Voice) -> list[str]:
    return _of_scaling(voice) or _of_arms(voice)


def key_figures(voice: Voice) -> list[Figure]:
    figures = [
        Figure(
            f"{voice.label(row.arm)}: right server first",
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


def _of_servers(voice: Voice) -> list[str]:
    return list(filter(None, [earning_servers(voice)]))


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
    # Finding one of several gold servers is easier than finding them all, so any@1 alone flatters.
    hardest = [
        f"On {row.all_hits[5]:.4g} of {counted(row.tasks, 'task')} needing {row.gold_size} servers, "
        "it had them all in its top 5."
        for row in voice.results.retrieval
        if row[:2] == best[:2] and (row.gold_size or 0) > 1
    ]
    return [
        f"{voice.label(best.arm)} ranked a right server first for {percent(best.any_at_1.value, 1)} of "
        f"{counted(best.tasks, 'task')} (range {rate_span(best.any_at_1)})"
        + ("." if best.chance is None else f", against {percent(best.chance, 2)} by chance."),
        *hardest[-1:],
    ]


def _of_selection(voice: Voice) -> list[str]:
    """The arm with most to choose from says most."""
    if not voice.results.selection:
        return []
    row = min(voice.results.selection, key=lambda row: row.chance or 1)
    return [
        f"In {voice.label(row.arm)}, the agent called a right server in {row.hits} of {counted(row.runs, 'run')}, "
        f"{percent(row.rate.value, 1)} (range {rate_span(row.rate)}). It called only wrong servers in "
        f"{counted(row.misroutes, 'run')}, and no server in {row.abstentions}."
    ]


def _of_scaling(voice: Voice) -> list[str]:
    points = [point for point in voice.results.scaling if point.metric == voice.study.metric]
    curves = {(point.setting, point.arm) for point in points}
    if len(points) == len(curves):
        return []
    if len(curves) == 1:
        steps = listed([f"{voice.amount(point.median)} (size {whole(point.size)})" for point in points], 5)
        return [f"The median {voice.noun} of {voice.label(points[0].arm)} is {steps}.", *_nothing_compared(voice)]
    size = max(point.size for point in points)
    medians = [
        f"{voice.amount(point.median)} for {voice.label(point.arm)}{voice.within(point.setting)}"
        for point in points
        if point.size == size
    ]
    crossed = [describe_crossing(voice, c) for c in voice.results.crossings if c.metric == voice.study.metric]
    return [f"At size {whole(size)}, the median {voice.noun} is {listed(medians, 5)}.", *crossed[:1]]


def _of_arms(voice: Voice) -> list[str]:
    arms = [(f"{voice.label(arm.arm)}{voice.within(arm.setting)}", arm) for arm in voice.results.arms]
    if not arms:
        return ["Every run is discarded, so nothing can be compared."]
    if any(arm.median is not None for _, arm in arms):
        medians = [f"{voice.amount(arm.median)} for {name}" for name, arm in arms]
        return [f"The median {voice.noun} of a run is {listed(medians, 5)}.", *_nothing_compared(voice)]
    passes = [f"{name} passed {arm.passed} of {counted(arm.graded, 'run')}" for name, arm in arms if arm.graded]
    return [*([f"{listed(passes, 5)}."] if passes else []), f"No run has a known {voice.noun} to compare."]


def _nothing_compared(voice: Voice) -> list[str]:
    return (
        ["With one arm, it is described and not compared."] if len({arm.arm for arm in voice.results.arms}) == 1 else []
    )
