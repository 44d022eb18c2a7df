"""Checks that the runs did their tasks, and that their costs are what the client said."""

from collections import Counter
from collections.abc import Iterator
from statistics import fmean, mode

from ...models.formats import counted, listed, percent, usd
from ..runs import Run, grouped, is_sparse
from ..statistics.comparison import Comparison
from ..statistics.selection import measure_retrieval, measure_selection
from .framework import Fault, LacksDataError, Scope, by_arm, by_cell, by_task, check, needing, only_task, tasks_of

_NOT_GRADED = "no run has an outcome; see `expect`, `sidecar` and `passed`"
_NOTICEABLE_SAVING = 0.05
# How much larger a share of an arm's runs may lack a figure before that warns, and before it blocks.
_LOPSIDED = (0.05, 0.25)
# Transcripts leave out small requests, such as those for titles.
_TOLERATED_GAP_USD, _TOLERATED_GAP_SHARE = 0.015, 0.05


@check(
    "incomplete",
    "Some runs failed their task",
    "every graded run passed",
    "Read the runs under “Where did each arm go wrong?”, and quote the cost of a pass beside the totals.",
    looks_for="An arm whose work is worse, by more than chance explains. Single failures are notes, or warnings where "
    "they may explain a saving.",
    counts="runs that failed",
    blocks="if an arm's work is worse, unless it is more expensive too",
)
def incomplete(scope: Scope) -> Iterator[Fault]:
    metric, comparisons = scope.study.metric, scope.on(scope.study.metric)
    if not any(comparison.quality for comparison in comparisons):
        needing(scope.runs, lambda run: run.grade is not None, _NOT_GRADED)
    yield from (_worse(scope, comparison) for comparison in comparisons if comparison.is_worse)
    # Failures matter where they may be why an arm took less, and its work is not shown to be as good.
    rivals = {
        c.arm: c.against
        for c in comparisons
        if c.quality and c.quality.label != "holds" and c.quality.difference < 0 and c.label == "cheaper"
    }
    graded = [run for run in scope.runs if run.outcome.passed is not None]
    passing = by_cell(run for run in graded if run.outcome.passed and not run.outcome.discarded)
    for (arm, task), runs in by_cell(graded).items():
        if not (failed := [run for run in runs if not run.outcome.passed]):
            continue
        often = f" in {len(failed)} of {len(runs)} runs" if len(runs) > 1 else ""
        message = f"{scope.label(arm)} failed {task}{often}."
        rival = rivals.get(arm, scope.study.control)
        own, other = (
            [value for run in its if (value := run.value(metric)) is not None]
            for its in (failed, passing.get((rival or "", task), []) * (rival != arm))
        )
        saving = 1 - fmean(own) / fmean(other) if own and other and fmean(other) > 0 else 0
        if is_saving := saving > _NOTICEABLE_SAVING:
            message += f" That looks like a saving: {percent(saving)} below {scope.label(rival or '')}, which passed."
        missing = list(dict.fromkeys(text for run in failed for text in run.outcome.missing_from_answer))
        size = saving * fmean(other) * len(own) if is_saving and metric.endswith("_usd") else None
        detail = f"Its answer lacks {listed(missing, 4)}." if missing else ""
        yield Fault("warning" if is_saving and arm in rivals else "note", arm, task, len(failed), message, size, detail)


def _worse(scope: Scope, comparison: Comparison) -> Fault:
    assert comparison.quality is not None
    own, other = map(percent, comparison.quality.means)
    grades = f"it scored {own} against {other}" if comparison.quality.is_scored else f"it passed {own} against {other}"
    message = f"{scope.label(comparison.arm)} did worse work than {scope.label(comparison.against)}: {grades}."
    failed = sum(grade < 1 for cell in comparison.quality.own for grade in cell)
    remedy = "Do not quote its cost alone. Publish both results together, or mend what made it fail and run it again."
    severity = "warning" if comparison.label == "dearer" else "blocking"
    return Fault(severity, comparison.arm, None, failed, message, remedy=remedy)


@check(
    "truncated",
    "Some runs were cut short",
    "no run was cut short, and no ranking was empty",
    "Raise the limit and run them again: the cost of a run that was cut short is only a lower bound.",
    looks_for="Runs that a budget, a limit, an error or an interruption stopped. Also runs with no result, or with an "
    "empty ranking.",
    counts="runs",
)
def truncated(scope: Scope) -> Iterator[Fault]:
    known = needing(
        scope.runs,
        lambda run: run.place.members or run.place.source_id or run.outcome.ending or run.work.ranking is not None,
        "the runs do not record how they ended",
    )
    sizes = Counter(run.arm for run in scope.runs)
    for arm, runs in by_arm(known).items():
        endings = {run: "an empty ranking" if run.work.ranking == [] else run.outcome.ending for run in runs}
        if stopped := [run for run in runs if endings[run]]:
            causes = Counter(endings[run] for run in stopped)
            how = listed([f"{count} {_ended(cause or '')}" for cause, count in causes.most_common()])
            message = f"Of {counted(sizes[arm], 'run')} of {scope.label(arm)}, {how} ({listed(tasks_of(stopped), 4)})."
            yield Fault("warning", arm, only_task(stopped), len(stopped), message)


@check(
    "grader-suspect",
    "The grading may be wrong",
    "no task was failed by every run, and every arm chose a needed server at least once",
    "Read the answers: the check, the labels or the harness is likelier to be wrong than every run.",
    looks_for="A task that every arm ran and every run failed. Also an arm that never chose a server that its tasks "
    "need (`gold`).",
    counts="runs",
    blocks="if an arm never chose a needed server",
)
def grader_suspect(scope: Scope) -> Iterator[Fault]:
    scores = [(row.arm, row.hits, row.runs) for row in measure_selection(scope.alone)]
    scores += [
        (row.arm, row.any_hits[1], row.tasks)
        for row in measure_retrieval(scope.alone)
        if (row.gold_size, row.pool) == (None, None)
    ]
    graded = [run for run in scope.kept if run.grade is not None]
    if not graded and not scores:
        raise LacksDataError(_NOT_GRADED)
    arms = len(by_arm(scope.kept))
    for task, runs in by_task(graded).items():
        if len(runs) > 1 and len(by_arm(runs)) == arms and not any(run.grade for run in runs):
            yield Fault("warning", None, task, len(runs), f"All {len(runs)} runs of {task} failed, in every arm.")
    for arm, hits, runs in scores:
        if hits == 0:
            message = (
                f"{scope.label(arm)} chose a needed server in none of {counted(runs, 'run')}. Exactly 0% is likely a "
                "harness fault: tools never shown to the model, or names that differ from the labels."
            )
            yield Fault("blocking", arm, None, runs, message)


@check(
    "missing-runs",
    "Runs are missing",
    "every arm ran every task equally often",
    "Run or price what is missing. Until then, a task that an arm lacks leaves that arm's comparisons.",
    looks_for="Tasks that an arm did not run, or repeated less often than the others. A run with no known figure, "
    "such as an unpriced one, counts as missing.",
    counts="runs that are missing",
    blocks="if an arm's share of runs with no figure is over 25 points above another's",
)
def missing_runs(scope: Scope) -> Iterator[Fault]:
    metric = scope.study.metric
    has_metric = any(run.value(metric) is not None or run.doubts.unpriced_models for run in scope.kept)
    cells = by_cell(run for run in scope.kept if not has_metric or run.value(metric) is not None)
    everything = by_cell(scope.kept)
    usual = mode(sorted(map(len, cells.values()), reverse=True)) if cells else 1
    arms = by_arm(scope.kept)
    measured, tasks = grouped(cells, lambda cell: cell[0]), tasks_of(scope.kept)
    for arm in (arm for arm in arms if arm not in measured):
        message = f"No run of {scope.label(arm)} has a known {metric}."
        yield Fault("warning", arm, None, len(arms[arm]), message, detail=_lacking_prices(arms[arm]))
    yield from _unmeasured(scope, {arm: arms[arm] for arm in measured}) if has_metric else ()
    if is_sparse(len(tasks), len(measured), len(cells)):
        for arm, own in measured.items():
            if lacking := len(tasks) - len(own):
                message = f"{scope.label(arm)} has a known {metric} for only {len(own):,} of {len(tasks):,} tasks."
                yield Fault("warning", arm, None, lacking * usual, message, detail=_lacking_prices(arms[arm]))
        return
    compared = [arm for arm in arms if arm in measured]
    for task in tasks:
        counts = {arm: len(cells.get((arm, task), ())) for arm in compared}
        expected = max([usual, *counts.values()])
        for arm, count in counts.items():
            if count >= expected:
                continue
            held = everything.get((arm, task), [])
            message = f"{scope.label(arm)} has {counted(count, 'run') if count else 'no run'} of {task}"
            message += f" with a known {metric}" if len(held) > count else ""
            message += f", where others have {expected}." if count else "."
            severity = "note" if count else "warning"
            yield Fault(severity, arm, task, expected - count, message, detail=_lacking_prices(held))


@check(
    "unreconciled",
    "Reported and recomputed costs disagree",
    "what the client reported agrees with the recomputed cost, or differs for a known reason",
    "Look for a missing subagent file, a snapshot taken at the wrong moment, or a price that the client overrides.",
    looks_for="A run whose reported and recomputed costs are over 5% and 1.5 cents apart, with no known cause. Also a "
    "total that was reset between two snapshots.",
    counts="runs",
)
def unreconciled(scope: Scope) -> Iterator[Fault]:
    both = needing(
        scope.runs,
        lambda run: (
            run.doubts.is_counter_reset or (run.figures.cost_usd is not None and run.figures.reported_usd is not None)
        ),
        "no run has both a reported and a recomputed cost",
    )
    for arm, runs in by_arm(both).items():
        apart = [(run, gap) for run in runs if not run.doubts.is_counter_reset and (gap := _unexplained(run))]
        reset = [run for run in runs if run.doubts.is_counter_reset]
        sentences: list[str] = []
        size = sum(gap for _, gap in apart)
        if apart:
            sentences.append(
                f"In {len(apart)} of {counted(len(runs), 'run')} of {scope.label(arm)}, the reported and the "
                f"recomputed cost are apart by {usd(size)} in all ({listed(tasks_of(run for run, _ in apart), 4)})."
            )
        if reset:
            sentences.append(
                f"The client's counter was reset between the snapshots of {scope.label(arm)} on "
                f"{listed(tasks_of(reset), 4)}, so only what came after the reset is counted."
            )
        if hit := [*(run for run, _ in apart), *reset]:
            yield Fault("warning", arm, only_task(hit), len(hit), " ".join(sentences), size or None)


def _unmeasured(scope: Scope, arms: dict[str, list[Run]]) -> Iterator[Fault]:
    """Runs that crash or time out often record no cost, and are often the most expensive."""
    metric = scope.study.metric
    lacking = {arm: sum(run.value(metric) is None for run in runs) for arm, runs in arms.items()}
    shares = {arm: count / len(arms[arm]) for arm, count in lacking.items()}
    for arm, count in lacking.items():
        if count > 1 and (excess := shares[arm] - min(shares.values())) > _LOPSIDED[0]:
            message = (
                f"{count:,} of {counted(len(arms[arm]), 'run')} of {scope.label(arm)} have no known {metric}, which is "
                "more than in another arm. The result rests on those that are left."
            )
            yield Fault("blocking" if excess > _LOPSIDED[1] else "warning", arm, None, count, message)


def _lacking_prices(runs: list[Run]) -> str:
    models = sorted({model for run in runs for model in run.doubts.unpriced_models})
    return f"There is no price for {listed(models)}; “costreplay prices” adds one." if models else ""


def _unexplained(run: Run) -> float:
    """The size of the gap, or zero if it is within tolerance."""
    reported = run.figures.reported_usd or 0
    gaps = [abs(reported - cost) for cost in (run.figures.cost_usd, run.doubts.short_cache_usd) if cost is not None]
    gap = min(gaps if run.doubts.unexplained_usd is None else [*gaps, abs(run.doubts.unexplained_usd)])
    return (
        gap if gap > run.doubts.reported_precision_usd + max(_TOLERATED_GAP_USD, _TOLERATED_GAP_SHARE * reported) else 0
    )


def _ended(cause: str) -> str:
    return f"ended with {cause}" if cause.startswith(("no ", "a ", "an empty")) else f"stopped by {cause}"
