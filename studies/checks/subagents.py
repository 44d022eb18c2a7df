"""Checks on paired subagents and their judge."""

from collections.abc import Iterator
from itertools import combinations

from ...models.formats import counted, listed
from ..pairing import paired_trials, self_reported_calls
from ..runs import Run
from .framework import Fault, LacksDataError, Scope, by_cell, by_task, check, needing

_NO_PLACE = "the runs do not record where they worked, and from when to when"
_EDITS = ("native-edit", "bash-edit")


@check(
    "parse-failure",
    "A JSON block is missing",
    "every subagent and judge ended with its JSON block",
    "Keep the run as it is: the failure is a result. Ask a judge again, once, for the block alone.",
)
def parse_failure(scope: Scope) -> Iterator[Fault]:
    subagents = needing(scope.runs, lambda run: run.subagent and run.requests, "no arm is a subagent")
    if not scope.study.manifest.judge and not any(map(_has_block, subagents)):
        raise LacksDataError("no subagent ends with a JSON block, so none seems to have been asked for one")
    for (arm, task), runs in by_cell(run for run in subagents if not _has_block(run)).items():
        yield Fault("warning", arm, task, len(runs), f"{scope.label(arm)} ended {task} without its JSON block.")
    for task, runs in by_task(run for run in _judges(scope) if run.requests and not _has_block(run)).items():
        yield Fault("warning", None, task, len(runs), f"The judge of {task} ended without its JSON block.")


@check(
    "self-report",
    "A self-report is wrong",
    "each subagent's own count of its tool calls is right",
    "Use the transcript's count, as every figure here does.",
)
def self_report(scope: Scope) -> Iterator[Fault]:
    reporting = needing(scope.runs, lambda run: self_reported_calls(run) is not None, "no run reports its tool calls")
    for (arm, task), runs in by_cell(run for run in reporting if self_reported_calls(run) != run.tool_calls).items():
        said, made = (listed([str(count(run)) for run in runs]) for count in (self_reported_calls, _calls_made))
        message = f"{scope.label(arm)} put its tool calls on {task} at {said}; its transcript has {made}."
        yield Fault("warning", arm, task, len(runs), message)


@check(
    "side-effects",
    "The runs could affect each other",
    "no judge used tools, no two arms edited one tree at once, and paired subagents started together",
    "Give the judge no tools, keep paired tasks read-only, and start both subagents in one message.",
)
def side_effects(scope: Scope) -> Iterator[Fault]:
    timed = needing(scope.kept, lambda run: run.tree and run.started_at and run.ended_at, _NO_PLACE)
    for task, judges in by_task(run for run in _judges(scope) if run.tool_calls).items():
        calls = counted(sum(judge.tool_calls or 0 for judge in judges), "tool call")
        message = f"The judge of {task} made {calls}, which favours the answer that it could check."
        yield Fault("warning", None, task, len(judges), message)
    for trial in paired_trials(scope.study):
        messages = {run.subagent.parent_request_id for run in trial.sides.values() if run.subagent}
        if len(messages - {None}) > 1 and next(iter(trial.sides.values())).setting == scope.runs[0].setting:
            message = (
                f"The subagents of {trial.task} were not started in one message, so their wall times differ in kind."
            )
            yield Fault("warning", None, trial.task, 1, message)
    editors = [run for run in timed if any(c.bucket in _EDITS and c.outcome == "ok" for c in run.calls or ())]
    clashing = [run for pair in combinations(editors, 2) if _shared_a_tree(*pair) for run in pair]
    # Even one editor changes what its partner reads.
    clashing += [run for run in editors if run.subagent and any(_shared_a_tree(run, other) for other in timed)]
    for (arm, task), runs in by_cell({id(run): run for run in clashing}.values()).items():
        message = f"{scope.label(arm)} edited files during {task} while another arm was working in the same tree."
        yield Fault("blocking", arm, task, len(runs), message)


def _shared_a_tree(first: Run, second: Run) -> bool:
    """One folder cannot be on two branches at once, so runs on different branches had different trees."""
    if not (first.started_at and first.ended_at and second.started_at and second.ended_at and first.tree):
        return False
    is_at_once = first.started_at < second.ended_at and second.started_at < first.ended_at
    return first.arm != second.arm and first.tree == second.tree and first.tree[0] is not None and is_at_once


def _judges(scope: Scope) -> list[Run]:
    return [judge for judge in scope.study.judges if judge.setting == scope.runs[0].setting]


def _has_block(run: Run) -> bool:
    return bool(run.subagent and run.subagent.json_block is not None)


def _calls_made(run: Run) -> int | None:
    return run.tool_calls
