"""Checks that the tasks can carry the conclusion."""

from collections.abc import Iterator

from ...models.formats import counted, more_or_less, percent
from ..statistics.claims import claim_metric
from ..statistics.comparison import Comparison
from ..statistics.effects import FEWEST_TASKS
from ..statistics.estimates import SIGNIFICANCE, outlier_p_values
from ..statistics.planning import USEFUL_SAVING, noise_of, repeats_of, tasks_needed
from .framework import DoesNotApplyError, Fault, LacksDataError, Scope, check

_MOST_OUTLIERS_TRIED = 10
_IN_WORDS = {"same": "the two would be about the same", "unknown": "no difference would be shown"}


@check(
    "one-task",
    "One unusual task decides the result",
    "no task is both unlike the others and decides a result",
    "Add more tasks like it, or quote the result with and without it.",
    looks_for="A task whose result is far from the others', and without which the verdict on cost changes. Far means "
    "more than chance explains (a t test, with p × tasks under 0.05). It is skipped in a study by size.",
    counts="tasks, which is 1",
)
def one_task(scope: Scope) -> Iterator[Fault]:
    comparisons = [comparison for comparison in _over_tasks(scope) if comparison.tasks >= 3 and comparison.tests]
    if not comparisons:
        raise LacksDataError("no comparison has three tasks and a range")
    for comparison in comparisons:
        logs = [(pair, log) for pair in comparison.pairs if (log := pair.log_ratio) is not None]
        p_values = outlier_p_values([log for _, log in logs]) if len(logs) >= 3 else []
        outliers = sorted((p, place) for place, p in enumerate(p_values) if p * len(logs) < SIGNIFICANCE)
        for pair in (logs[place][0] for _, place in outliers[:_MOST_OUTLIERS_TRIED]):
            if (rest := comparison.without(pair.task)).label != comparison.label:
                arm, against = scope.label(comparison.arm), scope.label(comparison.against)
                otherwise = _IN_WORDS.get(rest.label, f"{arm} would take {more_or_less(rest.total_ratio)}")
                message = (
                    f"{pair.task} is unlike the other tasks: there {arm} took "
                    f"{more_or_less(pair.value / pair.against)} than {against}. Without it, {otherwise}."
                )
                size = abs(pair.value - pair.against) if comparison.metric.endswith("_usd") else None
                yield Fault("warning", comparison.arm, pair.task, 1, message, size)


@check(
    "underpowered",
    "The study is too small to settle the question",
    "the study was large enough for its conclusion",
    "`costreplay study plan` says how many tasks and repeats it needs, and what they would cost.",
    looks_for="A comparison with too few runs for a range. Also one with no clear difference, and too few tasks to "
    "show the vendor's claim or a saving of 20%. It is skipped in a study by size.",
    counts="tasks to add",
)
def underpowered(scope: Scope) -> Iterator[Fault]:
    comparisons = [comparison for comparison in _over_tasks(scope) if comparison.pairs]
    if not comparisons:
        raise DoesNotApplyError("there is no comparison")
    for comparison in comparisons:
        names = f"{scope.label(comparison.arm)} with {scope.label(comparison.against)}"
        if not comparison.tests:
            message = (
                f"The comparison of {names} has {counted(comparison.tasks, 'task')}. A range needs {FEWEST_TASKS} "
                "tasks with a figure above zero, or repeats of nearly every task in both arms."
            )
            yield Fault("warning", comparison.arm, None, max(FEWEST_TASKS - comparison.tasks, 1), message)
        elif comparison.label == "unknown":
            claim = _claimed_ratio(scope, comparison)
            ratio, repeats = claim or 1 - USEFUL_SAVING, repeats_of(comparison)
            needed = tasks_needed(noise_of(comparison), ratio, scope.family_size, repeats)
            if needed > comparison.tasks:
                what = f"the claim, {more_or_less(ratio)}," if claim else f"a saving of {percent(USEFUL_SAVING)},"
                message = (
                    f"To show {what} the comparison of {names} needs about {needed:,} tasks, not {comparison.tasks}."
                )
                yield Fault("warning" if claim else "note", comparison.arm, None, needed - comparison.tasks, message)


def _claimed_ratio(scope: Scope, comparison: Comparison) -> float | None:
    study = scope.study
    claim = study.manifest.arm(comparison.arm).claim if comparison.against == study.control else None
    return claim.ratio if claim and claim.ratio != 1 and claim_metric(study, comparison.arm) == study.metric else None


def _over_tasks(scope: Scope) -> list[Comparison]:
    if scope.study.is_by_size:
        raise DoesNotApplyError("sizes are chosen, and are not a sample of tasks")
    return scope.on(scope.study.metric)
