"""Cuts runs out of sessions: a task starts at its prompt and takes in follow-ups until the next task."""

import re
from collections import Counter
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path

from ...models.errors import InputError
from ...models.manifest import Arm, Manifest, Source
from ...sql.queries import Row
from ..runs import Member, Run, Subagent, grouped
from ..study import Outside
from ..texts import folded
from .declarations import check_declarations, check_found
from .patterns import ByStart, one_of
from .reading import Reading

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
    check_declarations(manifest, source, key, reading.study.path.name)
    files = _files_by_session(reading, reading.resolve(source.path or ""), key)
    turns = reading.rows_for_sessions("study/turns", files)
    agents = reading.rows_for_sessions("study/subagents", files)
    cutter = _Cutter(manifest, source, reading.study.path.name, agents)
    for turn in turns:
        cutter.take(turn)
    runs = [_run_of_turns(trial, source) for trial in cutter.trials if trial.arm]
    runs += cutter.subagent_runs()
    check_found(manifest, source, key, runs, turns, agents)
    outside = cutter.outside(runs)
    for session_id in outside:
        for file in files.get(session_id, ()):
            reading.note_input(Path(file["path"]), file["byte_count"])
    archived = {session_id for session_id, its in files.items() if any(f["path"] in reading.archived for f in its)}
    return [run.having(is_archived=run.place.members[0].session_id in archived) for run in runs], outside


class _Cutter:
    def __init__(self, manifest: Manifest, source: Source, name: str, agents: list[Row]) -> None:
        self._manifest, self._source, self._name, self._agents = manifest, source, name, agents
        self._paired = {arm.subagent: arm_name for arm_name, arm in manifest.arms.items() if arm.subagent}
        if manifest.judge:
            self._paired[manifest.judge.subagent] = JUDGE
        self._parent_sessions = {agent["session_id"] for agent in agents if agent["agent_type"] in self._paired}
        self._children = grouped(agents, lambda agent: (agent["session_id"], agent["parent_agent_id"]))
        self._tasks = ByStart((folded(task.prompt), name) for name, task in manifest.tasks.items() if task.prompt)
        self._any_prompt = re.compile(f"(?=({one_of(list(self._tasks.entries))}))")
        arms = {name: arm for name, arm in manifest.arms.items() if not arm.subagent}
        self._by_session = ByStart((start, name) for name, arm in arms.items() for start in arm.session)
        self._by_branch = ByStart(
            (re.split(r"[*?[]", pattern)[0], name)
            for name, arm in arms.items()
            for pattern in (() if arm.session else arm.branch)
        )
        self.trials: list[_Trial] = []
        self._open: dict[str, _Trial] = {}
        self._first_prompts: dict[tuple[str, str | None, str], str] = {}
        # The session of each prompt that is part of no task.
        self._loose: list[str] = []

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
            self._loose.append(session_id)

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
            arms.setdefault(run.place.members[0].session_id, []).extend([] if run.arm == JUDGE else [run.arm])
        # A session with no run is unrelated work, though it shares the study's folder or branch.
        prompts = Counter(self._loose)
        return {
            session_id: Outside(tuple(dict.fromkeys(names)), None, prompts[session_id])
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
        found = set(self._any_prompt.findall(folded(prompt or "")))
        tasks = sorted({name for longest in found for name in self._tasks.of(longest)})
        if len(tasks) > 1 and not self._paired:
            raise InputError(
                f"{self._name}: tasks.{tasks[0]}.prompt and tasks.{tasks[1]}.prompt both match {prompt!r:.100}; "
                "give each task text that only its own prompt has"
            )
        return tasks[0] if len(tasks) == 1 else None

    def _arm_of(self, turn: Row, branch: str | None) -> str | None:
        likely = self._by_session.of(turn["session_id"]) | self._by_branch.of(branch or "")
        arms = sorted(name for name in likely if _selects(self._manifest.arm(name), turn["session_id"], branch))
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
            children = self._children.get((agent["session_id"], agent_id), ())
            family += [child["agent_id"] for child in children if child["agent_id"] not in family]
        started_by = trial.turns[0]["turn_id"] if trial else agent["turn_id"] or agent["session_id"]
        is_unfinished = agent["outcome"] not in (None, "ok") or agent["status"] in ("failed", "killed", "timeout")
        return Run(self._source.setting, arm, task, 0).having(
            origin=f"subagent {agent['agent_id']}",
            is_numbered=False,
            ending="an error" if is_unfinished else None if agent["requests"] else "no transcript",
            members=tuple(Member(agent["session_id"], agent_id=agent_id) for agent_id in family),
            prompts=(agent["prompt"],) if agent["prompt"] else (),
            subagent=Subagent(
                f"{started_by} {task}", agent["parent_request_id"], agent["summary_tokens"], arm == JUDGE
            ),
        )


def _run_of_turns(trial: _Trial, source: Source) -> Run:
    first = trial.turns[0]
    return Run(source.setting, trial.arm or "", trial.task, 0).having(
        origin=f"session {first['session_id']}",
        is_numbered=False,
        members=tuple(Member(turn["session_id"], turn["turn_id"]) for turn in trial.turns),
        prompts=tuple(turn["prompt"] or "" for turn in trial.turns),
        follows_tasks=trial.follows_tasks,
        started_at=first["started_at"],
    )


def _selects(arm: Arm, session_id: str, branch: str | None) -> bool:
    is_on_branch = not arm.branch or any(fnmatchcase(branch or "", pattern) for pattern in arm.branch)
    return is_on_branch and (not arm.session or session_id.startswith(arm.session))


def _files_by_session(reading: Reading, root: Path, key: str) -> dict[str, list[Row]]:
    texts = [folded(task.prompt) for task in reading.study.manifest.tasks.values() if task.prompt]
    any_task = re.compile(one_of(texts))
    paths = reading.ingest_sessions(root, lambda prompt: bool(any_task.search(folded(prompt))))
    files: dict[str, list[Row]] = {}
    for path, versions in reading.sources.items():
        if path in paths:
            for session_id in {session_id for version in versions for session_id in version["session_ids"]}:
                files.setdefault(session_id, []).append(versions[-1])
    if not files and reading.has_forgotten:
        raise InputError(f"{key}.path: this store was told to forget its sessions; give a new one with --store")
    if not files:
        causes = "".join(f"\n{notice}" for notice in reading.study.notices[-3:])
        raise InputError(f"{key}.path: {root} {'holds no transcripts' if root.exists() else 'does not exist'}{causes}")
    return files
