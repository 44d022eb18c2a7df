"""Cuts runs out of sessions: a task starts at its prompt and takes in follow-ups until the next task."""

import os
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path

from ..ingest.discovery import find_files
from ..models.documents import suggest
from ..models.errors import InputError
from ..models.manifest import Arm, Manifest, Source
from ..sql.database import Row
from .reading import Reading
from .runs import Member, Run, Subagent, folded
from .study import Outside

JUDGE = "judge"


@dataclass
class _Trial:
    """The turns that one arm, or one parent of paired subagents, spent on one task."""

    task: str
    arm: str | None
    turns: list[Row] = field(default_factory=list[Row])
    follows_tasks: bool = False


def session_runs(reading: Reading, source: Source, key: str) -> tuple[list[Run], dict[str, Outside]]:
    """The runs, not yet numbered or measured; and for each of their sessions, what was asked outside any task."""
    manifest = reading.study.manifest
    _check_declarations(manifest, source, key, reading.study.path.name)
    files = _files_by_session(reading, reading.resolve(source.path or ""), key)
    turns = reading.rows_for_sessions("study/turns", files)
    agents = reading.rows_for_sessions("study/subagents", files)
    cutter = _Cutter(manifest, source, reading.study.path.name, agents)
    for turn in turns:
        cutter.take(turn)
    runs = [_run_of_turns(trial, source) for trial in cutter.trials if trial.arm]
    runs += cutter.subagent_runs()
    _check_found(manifest, source, key, runs, turns, agents)
    outside = cutter.outside(runs)
    for session_id in outside:
        for file in files.get(session_id, ()):
            reading.note_input(Path(file["path"]), file["byte_count"])
    return runs, outside


def contains(prompt: str | None, text: str) -> bool:
    return folded(text) in folded(prompt or "")


class _Cutter:
    def __init__(self, manifest: Manifest, source: Source, name: str, agents: list[Row]) -> None:
        self._manifest, self._source, self._name, self._agents = manifest, source, name, agents
        self._paired = {arm.subagent: arm_name for arm_name, arm in manifest.arms.items() if arm.subagent}
        if manifest.judge:
            self._paired[manifest.judge.subagent] = JUDGE
        self._parent_sessions = {agent["session_id"] for agent in agents if agent["agent_type"] in self._paired}
        self.trials: list[_Trial] = []
        self._open: dict[str, _Trial] = {}
        self._first_prompts: dict[tuple[str, str | None, str], str] = {}
        self._loose: list[tuple[str | None, Row]] = []

    def take(self, turn: Row) -> None:
        session_id = turn["session_id"]
        current = self._open.get(session_id)
        own_arm = self._arm_of(turn, turn["git_branch"])
        arm = own_arm or self._arm_of(turn, turn["session_branch"])
        if not (arm or current or session_id in self._parent_sessions):
            return
        if task := self._task_of(turn["prompt"]):
            self._start(task, arm, turn, current)
        elif current and own_arm in (None, current.arm):
            current.turns.append(turn)
        else:
            self._loose.append((arm, turn))

    def subagent_runs(self) -> list[Run]:
        trial_by_turn = {turn["turn_id"]: trial for trial in self.trials for turn in trial.turns}
        runs: list[Run] = []
        for agent in self._agents:
            arm, trial = self._paired.get(agent["agent_type"]), trial_by_turn.get(agent["turn_id"])
            if arm is None or (arm != JUDGE and not self._is_narrowed_to(arm, agent, trial)):
                continue
            # One prompt of the parent can put several tasks, so the subagent's own prompt comes first.
            if task := self._task_of(agent["prompt"]) or (trial and trial.task):
                runs.append(self._run_of_subagent(agent, arm, task, trial))
        return runs

    def outside(self, runs: list[Run]) -> dict[str, Outside]:
        arms: dict[str, list[str]] = {}
        for run in runs:
            arms.setdefault(run.members[0].session_id, []).extend([] if run.arm == JUDGE else [run.arm])
        prompts: dict[str, list[str]] = {}
        for arm, turn in self._loose:
            arms.setdefault(turn["session_id"], []).extend([arm] if arm else [])
            prompts.setdefault(turn["session_id"], []).append(turn["prompt"] or "")
        return {
            session_id: Outside(tuple(dict.fromkeys(names)), None, prompts.get(session_id, []))
            for session_id, names in arms.items()
            if names
        }

    def _start(self, task: str, arm: str | None, turn: Row, current: _Trial | None) -> None:
        if current and (current.task, current.arm) == (task, arm) and not sum(t["requests"] for t in current.turns):
            current.turns[:] = [turn]  # the first try was taken back before anything was spent
            return
        first = self._first_prompts.setdefault((turn["session_id"], arm, task), turn["prompt"])
        if folded(first) != folded(turn["prompt"]):
            raise InputError(
                f"{self._name}: tasks.{task}.prompt matches two prompts of session {turn['session_id']}: "
                f"{first!r:.100} and {turn['prompt']!r:.100}; use text that only the task's first prompt has"
            )
        self._open[turn["session_id"]] = trial = _Trial(task, arm, [turn], follows_tasks=current is not None)
        self.trials.append(trial)

    def _task_of(self, prompt: str | None) -> str | None:
        tasks = [name for name, task in self._manifest.tasks.items() if task.prompt and contains(prompt, task.prompt)]
        if len(tasks) > 1 and not self._paired:
            raise InputError(
                f"{self._name}: tasks.{tasks[0]}.prompt and tasks.{tasks[1]}.prompt both match {prompt!r:.100}; "
                "give each task text that only its own prompt has"
            )
        return tasks[0] if len(tasks) == 1 else None

    def _arm_of(self, turn: Row, branch: str | None) -> str | None:
        arms = [
            name
            for name, arm in self._manifest.arms.items()
            if (arm.branch or arm.session) and not arm.subagent and _selects(arm, turn["session_id"], branch)
        ]
        if len(arms) > 1:
            raise InputError(
                f"{self._name}: arms.{arms[0]} and arms.{arms[1]} both match session {turn['session_id']}; "
                "give each its own `branch` or `session`"
            )
        return arms[0] if arms else self._source.arm

    def _is_narrowed_to(self, arm: str, agent: Row, trial: _Trial | None) -> bool:
        return _selects(self._manifest.arm(arm), agent["session_id"], trial.turns[0]["git_branch"] if trial else None)

    def _run_of_subagent(self, agent: Row, arm: str, task: str, trial: _Trial | None) -> Run:
        family = [agent["agent_id"]]
        for agent_id in family:
            family += [
                child["agent_id"]
                for child in self._agents
                if (child["session_id"], child["parent_agent_id"]) == (agent["session_id"], agent_id)
                and child["agent_id"] not in family
            ]
        started_by = trial.turns[0]["turn_id"] if trial else agent["turn_id"] or agent["session_id"]
        is_unfinished = agent["outcome"] not in (None, "ok") or agent["status"] in ("failed", "killed", "timeout")
        return Run(
            self._source.setting,
            arm,
            task,
            0,
            origin=f"subagent {agent['agent_id']}",
            is_numbered=False,
            ending="an error" if is_unfinished else None if agent["requests"] else "no transcript",
            members=[Member(agent["session_id"], agent_id=agent_id) for agent_id in family],
            prompts=[agent["prompt"]] if agent["prompt"] else [],
            subagent=Subagent(
                f"{started_by} {task}", agent["parent_request_id"], agent["summary_tokens"], arm == JUDGE
            ),
        )


def _run_of_turns(trial: _Trial, source: Source) -> Run:
    first = trial.turns[0]
    return Run(
        source.setting,
        trial.arm or "",
        trial.task,
        0,
        origin=f"session {first['session_id']}",
        is_numbered=False,
        members=[Member(turn["session_id"], turn["turn_id"]) for turn in trial.turns],
        prompts=[turn["prompt"] or "" for turn in trial.turns],
        follows_tasks=trial.follows_tasks,
        started_at=first["started_at"],
    )


def _selects(arm: Arm, session_id: str, branch: str | None) -> bool:
    is_on_branch = not arm.branch or any(fnmatchcase(branch or "", pattern) for pattern in arm.branch)
    return is_on_branch and (not arm.session or session_id.startswith(arm.session))


def _files_by_session(reading: Reading, root: Path, key: str) -> dict[str, list[Row]]:
    """Files that Claude Code has since deleted still count: the archive has them."""
    on_disk: set[str] = set()
    if root.exists():
        reading.ingest([root])
        on_disk = {found.name for found in find_files([root], avoid=reading.ledger.folder.path)}
    real = os.path.realpath(root)
    files: dict[str, list[Row]] = {}
    for path, versions in reading.sources.items():
        if path in on_disk or path == real or path.startswith(real + os.sep):
            for session_id in {session_id for version in versions for session_id in version["session_ids"]}:
                files.setdefault(session_id, []).append(versions[-1])
    if not files:
        raise InputError(f"{key}.path: {root} {'holds no transcripts' if root.exists() else 'does not exist'}")
    return files


def _check_declarations(manifest: Manifest, source: Source, key: str, name: str) -> None:
    if not any(task.prompt for task in manifest.tasks.values()):
        raise InputError(
            f"{key}: sessions are cut into tasks by their prompts, and no task has one; add [tasks.NAME] with "
            '`prompt = "…"`, or let `costreplay study init` draft them'
        )
    if not source.arm and not any(arm.branch or arm.session or arm.subagent for arm in manifest.arms.values()):
        raise InputError(f"{name}: arms: no arm has a `branch`, `session` or `subagent` to find its sessions by")


def _check_found(
    manifest: Manifest, source: Source, key: str, runs: list[Run], turns: list[Row], agents: list[Row]
) -> None:
    """With several sources, an arm or a task may be in another; the loader checks that each is in some."""
    if len(manifest.sources) > 1 and runs:
        return
    name = key.partition(": ")[0]
    seen = {
        "branch": sorted({turn["git_branch"] for turn in turns if turn["git_branch"]}),
        "session": sorted({turn["session_id"] for turn in turns}),
        "subagent": sorted({agent["agent_type"] for agent in agents if agent["agent_type"]}),
    }
    for arm_name, arm in manifest.arms.items():
        unmatched = [("branch", b) for b in arm.branch if not any(fnmatchcase(known, b) for known in seen["branch"])]
        unmatched += [("session", s) for s in arm.session if not any(known.startswith(s) for known in seen["session"])]
        unmatched += [("subagent", arm.subagent)] if arm.subagent and arm.subagent not in seen["subagent"] else []
        for selector, value in unmatched:
            hint = suggest(value, seen[selector][:200]) if seen[selector] else f"the sessions record no {selector}"
            raise InputError(f"{name}: arms.{arm_name}.{selector}: {value!r} matches nothing in {source.path}; {hint}")
    found = {run.task for run in runs}
    for task_name, task in manifest.tasks.items():
        if task.prompt and task_name not in found:
            starts = list(dict.fromkeys(" ".join((turn["prompt"] or "").split())[: len(task.prompt)] for turn in turns))
            hint = suggest(task.prompt, starts)
            hint = hint if hint.startswith("did you") else "copy a part of the prompt as it was typed"
            raise InputError(f"{name}: tasks.{task_name}.prompt: {task.prompt!r} matches no prompt of any arm; {hint}")
