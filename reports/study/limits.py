"""The limits that follow from a study's own design."""

from collections.abc import Iterator

from ...models.formats import counted, listed, usd
from ...studies.runs import TOKENS_ACROSS_CLIENTS, differ_by_client, grouped
from ...studies.statistics.comparison import ADJUSTED_METRICS
from ..page.blocks import Block, Items
from .verdicts import shown_comparisons
from .wording import Voice, is_money


def limit_blocks(voice: Voice) -> list[Block]:
    if not voice.study.kept:
        return []
    return [Items([*_of_the_sample(voice), *main_limits(voice), *_of_the_sessions(voice), *_of_the_metric(voice)])]


def _of_the_sample(voice: Voice) -> Iterator[str]:
    study, runs = voice.study, voice.study.kept
    reps = sorted({len(its) for its in grouped(runs, lambda run: (run.setting, run.arm, run.task)).values()})
    tasks = sorted({len(study.tasks_of(its)) for its in study.by_setting().values()})
    extent = voice.extent if study.is_by_size else f"{_range(tasks)} task{'s' * (tasks != [1])}"
    yield (
        f"It has {extent}{' in a setting' * (len(study.by_setting()) > 1 and not study.is_by_size)}, each run "
        f"{'once' if reps == [1] else f'{_range(reps)} times'} in an arm. Other cases may come out differently."
    )
    if reps == [1] and shown_comparisons(voice):
        yield "With one run of each, luck in a run cannot be told from a real difference on its task."
    if models := sorted({run.setup.model for run in runs if run.setup.model}):
        yield f"It ran on {listed(models, 4)}. Other models may behave differently."


def main_limits(voice: Voice) -> Iterator[str]:
    results, runs = voice.results, voice.study.kept
    graded = sum(run.grade is not None for run in runs)
    if not graded and results.comparisons and not (voice.study.judges or voice.study.is_by_size):
        yield "No run is graded, so a run that took less may simply have done less."
    elif 0 < graded < len(runs):
        yield f"Only {graded} of {len(runs)} runs are graded; the others may not have done their task."
    if differ_by_client(runs):
        yield f"{TOKENS_ACROSS_CLIENTS}."
    if voice.study.judges:
        yield "The scores and verdicts are a model's opinion, and each arm always had the same place in its prompt."
    if results.selection:
        yield "That a right server was called does not mean that the task was done."


def _of_the_sessions(voice: Voice) -> Iterator[str]:
    runs = voice.study.kept
    if any(run.pacing.follows_tasks for run in runs):
        yield (
            "Tasks shared sessions, so later ones paid for the context of earlier ones and may have gained from it. "
            "The ranges do not allow for that."
        )
    if archived := [f"{voice.label(run.arm)} on {run.task}" for run in runs if run.place.is_archived]:
        yield f"These runs' transcripts are deleted, and were read from the store's archive: {listed(archived, 8)}."
    if followed := [f"{voice.label(run.arm)} on {run.task}" for run in runs if len(run.work.prompts) > 1]:
        yield f"Follow-up prompts count with their task: {listed(followed, 4)}."
    if any(comparison.metric in ADJUSTED_METRICS for comparison in voice.results.comparisons):
        yield (
            "The costs without pauses, and if each task had run alone, are computed, not measured. "
            "They assume that the agent would have done the same work."
        )
    elif (
        voice.results.comparisons
        and (is_money(voice.study.metric) or voice.study.metric == "token_equiv")
        and all(run.figures.requests is None for run in runs)
    ):
        yield "The sources hold only totals, so pauses, earlier tasks' context and a warm cache cannot be seen."
    if lines := sum(run.doubts.unreadable_lines for run in runs):
        yield (
            f"{counted(lines, 'line')} of the runs could not be read. "
            "There may have been more calls, and the recomputed costs are approximate."
        )


def _of_the_metric(voice: Voice) -> Iterator[str]:
    runs = voice.study.kept
    if voice.study.metric == "token_equiv":
        yield (
            "Token equivalents are input + 1.25 × cache writes + 0.1 × cache reads: "
            "a convention that leaves out output, not a price."
        )
    if voice.study.metric == "reported_usd":
        yield _reported_against_recomputed(voice)
    if any(run.figures.cost_usd is not None or run.figures.reported_usd is not None for run in runs):
        yield voice.price_note


def _reported_against_recomputed(voice: Voice) -> str:
    """Arm by arm, since a gap in one arm alone moves the ratio most."""
    both = [
        run for run in voice.study.kept if run.figures.reported_usd is not None and run.figures.cost_usd is not None
    ]
    apart: list[str] = []
    gaps = left = 0.0
    for arm, runs in grouped(both, lambda run: run.arm).items():
        reported, cost = (
            sum(run.figures.reported_usd or 0 for run in runs),
            sum(run.figures.cost_usd or 0 for run in runs),
        )
        if abs(cost - reported) > 0.02 * reported:
            apart.append(f"{usd(cost)} for {voice.label(arm)}, not {usd(reported)}")
            gaps += abs(cost - reported)
            left += abs(sum(run.doubts.short_cache_usd or 0 for run in runs) - reported)
    if not apart:
        return "The costs are those that the client reported."
    return (
        f"The costs are those that the client reported. Recomputing from tokens gives {'; '.join(apart)}."
        f"{' The client priced one-hour cache writes as five-minute ones.' if left < 0.2 * gaps else ''}"
    )


def _range(counts: list[int]) -> str:
    return f"{counts[0]:,}" if len(counts) == 1 else f"{counts[0]:,} to {counts[-1]:,}"
