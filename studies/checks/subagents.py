"""Checks on paired subagents and their judge."""

from bisect import bisect_left
from collections.abc import Iterator
from datetime import datetime

from ...models.formats import counted, listed
from ..runs import Run, grouped
from ..statistics.pairing import has_json_block, paired_trials, self_reported_calls
from .framework import DoesNotApplyError, Fault, Scope, by_cell, by_task, check, needing

_NO_PLACE = "the runs do not record where they worked, and from when to when"
_EDITS = ("native-edit", "bash-edit")


@check(
    "parse-failure",
    "A JSON block is missing",
    "every subagent and judge ended with its JSON block",
    "Keep the run as it is: the failure is a result. Ask a judge again, once, for the block alone.",
    looks_for="A paired subagent or a judge that ended without its JSON block.",
    counts="runs",
)
def parse_failure(scope: Scope) -> Iterator[Fault]:
    subagents = needing(
        scope.runs, lambda run: run.work.subagent and run.figures.requests, DoesNotApplyError("no arm is a subagent")
    )
    if not scope.study.manifest.judge and not any(map(has_json_block, subagents)):
        raise DoesNotApplyError("no subagent ends with a JSON block, so none seems to have been asked for one")
    for (arm, task), runs in by_cell(run for run in subagents if not has_json_block(run)).items():
        yield Fault("warning", arm, task, len(runs), f"{scope.label(arm)} ended {task} without its JSON block.")
    for task, runs in by_task(run for run in scope.judges if run.figures.requests and not has_json_block(run)).items():
        yield Fault("warning", None, task, len(runs), f"The judge of {task} ended without its JSON block.")


@check(
    "self-report",
    "A self-report is wrong",
    "each subagent's own count of its tool calls is right",
    "Use the transcript's count, as every figure here does.",
    looks_for="A subagent whose own count of its tool calls differs from its transcript.",
    counts="runs",
)
def self_report(scope: Scope) -> Iterator[Fault]:
    reporting = needing(
        scope.runs, lambda run: self_reported_calls(run) is not None, DoesNotApplyError("no run reports its tool calls")
    )
    for (arm, task), runs in by_cell(
        run for run in reporting if self_reported_calls(run) != run.figures.tool_calls
    ).items():
        said, made = (listed([str(count(run)) for run in runs]) for count in (self_reported_calls, _calls_made))
        message = f"{scope.label(arm)} put its tool calls on {task} at {said}; its transcript has {made}."
        yield Fault("warning", arm, task, len(runs), message)


@check(
    "side-effects",
    "The runs could affect each other",
    "no judge used tools, no two arms edited one tree at once, and paired subagents started together",
    "Give the judge no tools, keep paired tasks read-only, and start both subagents in one message.",
    looks_for="A judge that used tools, paired subagents that were not started in one message, and edits while "
    "another arm worked in the same folder.",
    counts="runs",
    blocks="for edits",
)
def side_effects(scope: Scope) -> Iterator[Fault]:
    timed = needing(scope.kept, lambda run: run.setup.tree and run.pacing.started_at and run.pacing.ended_at, _NO_PLACE)
    for task, judges in by_task(run for run in scope.judges if run.figures.tool_calls).items():
        calls = counted(sum(judge.figures.tool_calls or 0 for judge in judges), "tool call")
        message = f"The judge of {task} made {calls}, which favours the answer that it could check."
        yield Fault("warning", None, task, len(judges), message)
    for trial in paired_trials(scope.alone):
        messages = {agent.parent_request_id for side in trial.sides.values() if (agent := side.run.work.subagent)}
        if len(messages - {None}) > 1:
            message = (
                f"The subagents of {trial.task} were not started in one message, so their wall times differ in kind."
            )
            yield Fault("warning", None, trial.task, 1, message)
    editors = [
        run for run in timed if any(c.default_bucket in _EDITS and c.outcome == "ok" for c in run.work.calls or ())
    ]
    clashing = _at_once_with_another_arm(editors)
    # Even one editor changes what its partner reads.
    partnered = _at_once_with_another_arm(timed)
    guilty = (run for run in editors if run in clashing or (run.work.subagent and run in partnered))
    for (arm, task), runs in by_cell(guilty).items():
        message = f"{scope.label(arm)} edited files during {task} while another arm was working in the same tree."
        yield Fault("blocking", arm, task, len(runs), message)


def _at_once_with_another_arm(runs: list[Run]) -> set[Run]:
    """One folder cannot be on two branches at once, so runs on different branches had different trees."""
    found: set[Run] = set()
    for its in grouped(
        (run for run in runs if run.setup.tree and run.setup.tree[0] is not None), lambda run: run.setup.tree
    ).values():
        spans = sorted(
            (
                (start, end, run.arm, run)
                for run in its
                if (start := run.pacing.started_at) and (end := run.pacing.ended_at)
            ),
            key=lambda span: span[0],
        )
        # Of the first n runs to start, the two arms that ended last: one of them is always another arm.
        latest: list[dict[str, datetime]] = [{}]
        for _, end, arm, _ in spans:
            ends = latest[-1] | {arm: max(end, latest[-1].get(arm, end))}
            latest.append(dict(sorted(ends.items(), key=lambda entry: entry[1])[-2:]))
        for start, end, arm, run in spans:
            earlier = latest[bisect_left(spans, end, key=lambda span: span[0])]
            if any(other != arm and start < until for other, until in earlier.items()):
                found.add(run)
    return found


def _calls_made(run: Run) -> int | None:
    return run.figures.tool_calls
