"""Drafts a study of paired subagents: two types that one session gave the same prompt, and perhaps their judge."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import combinations

from ...models.manifest import Judge
from ..texts import folded
from .arms import arm_names
from .draft import Draft, DraftArm, DraftTask
from .prompts import Turn, telling_text


@dataclass
class Agent:
    session_id: str
    agent_type: str
    prompt: str
    server_names: list[str]


def draft_pairs(agents: list[Agent], turns: list[Turn]) -> Draft | None:
    """`agents` are in the order in which they were started."""
    trials: dict[tuple[str, str], list[Agent]] = defaultdict(list)
    for agent in agents:
        if "judge" not in agent.agent_type.casefold():
            trials[agent.session_id, folded(agent.prompt)].append(agent)
    shared = Counter(pair for its in trials.values() for pair in combinations(sorted(_types(its)), 2))
    if not shared:
        return None
    core = set(shared.most_common(1)[0][0])
    paired = [agent for its in trials.values() if core <= set(_types(its)) for agent in its]
    types, sessions = _types(paired), [*dict.fromkeys(agent.session_id for agent in paired)]
    prompts = {folded(agent.prompt): agent.prompt for agent in paired}
    rivals = {folded(agent.prompt) for agent in agents if agent.agent_type in types}
    texts = {words: _text(prompt, rivals - {words}, turns, sessions) for words, prompt in prompts.items()}
    tasks = [DraftTask(text, prompts[words]) for words, text in texts.items() if text]
    if not tasks:
        return None
    names = arm_names(types)
    own = {kind: [agent for agent in paired if agent.agent_type == kind] for kind in types}
    arms = [
        DraftArm(names[kind], len({texts[folded(a.prompt)] for a in its} - {None}), subagent=kind, session_ids=sessions)
        for kind, its in own.items()
    ]
    draft = Draft(arms, tasks, [prompts[words] for words, text in texts.items() if not text])
    called = {names[kind]: {server for agent in its for server in agent.server_names} for kind, its in own.items()}
    everywhere = set[str].intersection(*called.values())
    draft.settle_control({name: servers - everywhere for name, servers in called.items()})
    if len(types) == 2 and (judge := _judge(agents, paired)):
        draft.judge = Judge(subagent=judge, agent_a=names[types[0]], agent_b=names[types[1]])
    return draft


def _types(agents: list[Agent]) -> list[str]:
    return [*dict.fromkeys(agent.agent_type for agent in agents)]


def _text(prompt: str, rivals: set[str], turns: list[Turn], sessions: list[str]) -> str | None:
    """The parent's prompt that put the task may hold it whole; no other may hold the text."""
    words = folded(prompt)
    others = {turn.words for turn in turns if turn.session_id in sessions and words not in turn.words}
    return telling_text(prompt, rivals | others, rivals)


def _judge(agents: list[Agent], paired: list[Agent]) -> str | None:
    types, sessions = _types(paired), {agent.session_id for agent in paired}
    judges = Counter(
        agent.agent_type
        for agent in agents
        if agent.agent_type not in types
        and agent.session_id in sessions
        and ("judge" in agent.agent_type.casefold() or re.search(r"agent[ _]a\b", agent.prompt, re.IGNORECASE))
    )
    return judges.most_common(1)[0][0] if judges else None
