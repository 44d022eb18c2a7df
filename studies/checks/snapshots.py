"""Checks that the `/cost` snapshots give each task its own cost."""

from collections.abc import Iterator

from ...models.formats import counted
from ..runs import Run
from .framework import DoesNotApplyError, Fault, Scope, Severity, by_arm, check, needing, only_task

_MOST_NAMED = 4


@check(
    "same-screen",
    "One /cost screen ends two tasks",
    "no /cost screen ends two tasks",
    "Record the right screen with the same arm and task, or replace its file. `costreplay snapshots` lists them.",
    looks_for="One `/cost` screen that is recorded as the end of two tasks.",
    counts="runs",
    blocks="if the metric is `reported_usd`",
)
def same_screen(scope: Scope) -> Iterator[Fault]:
    yield from _faults(scope, "blocking" if _is_compared(scope) else "warning", is_same_screen=True)


@check(
    "snapshot-gap",
    "A task's snapshots do not settle its cost",
    "every task's start and end could be told from the snapshots",
    "Give the task both snapshots. If another task's screen is right for it, record or copy that under its name.",
    looks_for="A task whose start or end cannot be told from the snapshots. It is only a note, unless the metric is "
    "`reported_usd`.",
    counts="runs",
)
def snapshot_gap(scope: Scope) -> Iterator[Fault]:
    yield from _faults(scope, "warning" if _is_compared(scope) else "note", is_same_screen=False)


def _faults(scope: Scope, severity: Severity, *, is_same_screen: bool) -> Iterator[Fault]:
    runs = needing(scope.runs, _has_snapshots, DoesNotApplyError("the study has no /cost snapshots"))
    for arm, its in by_arm(runs).items():
        reasons = {
            run: doubt[1]
            for run in its
            if (doubt := run.doubts.snapshot_doubt) and (doubt[0] == "same-screen") == is_same_screen
        }
        # Discarding a run settles it, so it must not make the others' finding graver or longer.
        reasons = {run: reason for run, reason in reasons.items() if not run.outcome.discarded} or reasons
        if reasons:
            said = [f"{_name(run)} {reason}." for run, reason in reasons.items()]
            more = f" And {counted(len(said) - _MOST_NAMED, 'more run')}." if len(said) > _MOST_NAMED else ""
            message = f"In {scope.label(arm)}, {' '.join(said[:_MOST_NAMED])}{more}"
            is_settled = all(run.outcome.discarded for run in reasons)
            yield Fault("note" if is_settled else severity, arm, only_task(reasons), len(reasons), message)


def _is_compared(scope: Scope) -> bool:
    return scope.study.metric == "reported_usd"


def _has_snapshots(run: Run) -> bool:
    return run.place.has_snapshots or run.doubts.snapshot_doubt is not None


def _name(run: Run) -> str:
    return run.task if run.rep == 1 else f"{run.task} (repeat {run.rep})"
