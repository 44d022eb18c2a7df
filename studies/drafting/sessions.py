"""Drafts a study from sessions already run: arms from branches or subagents, and tasks from prompts they share."""

import os
from collections import defaultdict
from collections.abc import Iterable
from fnmatch import fnmatchcase
from pathlib import Path

from ...ingest.discovery import find_files
from ...models.clients import ALL_CLIENTS, CODEX
from ...models.errors import CostreplayError
from ...models.filters import Filters
from ...store.following import is_followed, own_part
from ...store.opening import scratch_writer
from ...store.writer import Writer
from ..runs import server_key
from .arms import Place, arm_names, choose_places, place_of
from .draft import Draft, DraftArm, DraftTask
from .pairs import Agent, draft_pairs
from .prompts import Turn, by_prompt, could_be_task, follow_ups, telling_text

_MOST_SOURCES = 8
_MOST_NAMED = 8
_WHAT_TO_DO = (
    "Run the same prompts on one git branch for each arm, then try again; --branch PATTERN names the branches "
    "outright. For arms that are sessions, files or rows of a table, write the manifest yourself: "
    "`costreplay study schema` lists its keys."
)


def draft_study(writer: Writer, paths: list[Path] | None, filters: Filters, patterns: list[str]) -> Draft:
    """Only the user's own sessions enter the user's store."""
    if is_followed(writer) and (paths is None or own_part(paths) == paths):
        return _draft_study(writer, paths, filters, patterns)
    with scratch_writer(writer) as scratch:
        return _draft_study(scratch, paths, filters, patterns)


def _draft_study(writer: Writer, paths: list[Path] | None, filters: Filters, patterns: list[str]) -> Draft:
    if paths is None and filters.client in (CODEX, ALL_CLIENTS):
        writer.folder.reads_codex.touch()
    scan, selection = writer.ingest(paths), filters.selection
    for message in scan.unreadable:
        writer.host.notify(f"warning: {message}")
    homes = _session_homes(writer, [root for root in scan.looked_in if root.exists()])
    turns = [Turn(**row) for row in writer.rows("init/turns", selection, session_ids="\0".join(homes))] if homes else []
    if not turns:
        raise CostreplayError(f"{scan.nothing_found()}; give the folder that holds them: costreplay study init PATH")
    if not any(turn.is_selected for turn in turns):
        raise CostreplayError(f"no session matches {filters.flags}. {_what_there_is(turns)}")
    paired = None if patterns else _of_subagents(writer, turns, homes)
    try:
        branched = _of_branches(writer, turns, homes, patterns)
    except CostreplayError:
        if paired is None:
            raise
        return paired
    return paired if paired and len(paired.tasks) > len(branched.tasks) else branched


def _of_subagents(writer: Writer, turns: list[Turn], homes: dict[str, tuple[Path, Path]]) -> Draft | None:
    projects = {turn.session_id: turn.project for turn in turns if turn.is_selected}
    agents = [Agent(**row) for row in writer.rows("init/subagents", session_ids="\0".join(homes))]
    if draft := draft_pairs([agent for agent in agents if agent.session_id in projects], turns):
        sessions = draft.arms[0].session_ids
        draft.projects = [*dict.fromkeys(projects[session] for session in sessions)]
        draft.sources = _sources({session: homes[session] for session in sessions})
        for arm in draft.arms:
            arm.is_pinned = any(a.agent_type == arm.subagent and a.session_id not in sessions for a in agents)
    return draft


def _of_branches(writer: Writer, turns: list[Turn], homes: dict[str, tuple[Path, Path]], patterns: list[str]) -> Draft:
    prompts = by_prompt([turn for turn in _narrowed(turns, patterns) if could_be_task(turn)])
    openers = set({turn.session_id: turn for turn in reversed(turns) if turn.is_answered_prompt}.values())
    places = choose_places(prompts, openers, are_named=bool(patterns))
    if not places:
        branches = _some(turn.branch for turn in _narrowed(turns, patterns))
        raise CostreplayError(f"no two branches share enough prompts to be a study. Found: {branches}.\n{_WHAT_TO_DO}")
    tasks = _recurring(prompts, places)
    for words in follow_ups(tasks, turns):
        del tasks[words]
    session_ids = {turn.session_id for given in tasks.values() for turn in given}
    sources = _sources({session: homes[session] for session in session_ids})
    in_sources = {session for session, (file, root) in homes.items() if {file, root, *file.parents} & {*sources}}
    draft = _draft(tasks, [turn for turn in turns if turn.session_id in in_sources], sources)
    rest = {words: [turn for turn in given if place_of(turn) not in places] for words, given in prompts.items()}
    next_best = choose_places(rest, openers, are_named=False)
    draft.other_places = sorted({*next_best, *(place_of(turn) for words in tasks for turn in rest[words])})
    _add_servers(writer, draft)
    return draft


def _session_homes(writer: Writer, roots: list[Path]) -> dict[str, tuple[Path, Path]]:
    """Each session's file, and the root that leads to it. The store also holds sessions from elsewhere."""
    real = [Path(os.path.realpath(root)) for root in roots]
    found = {file.name: root for root in real for file in find_files([root], avoid=writer.folder.path)}
    homes: dict[str, tuple[Path, Path]] = {}
    # A session's own file lies above those of its subagents.
    for row in sorted(writer.rows("init/files"), key=lambda row: row["path"].count(os.sep)):
        file = Path(row["path"])
        # The archive keeps what Claude Code has since deleted.
        if root := found.get(row["path"]) or next((root for root in real if file.is_relative_to(root)), None):
            homes.setdefault(row["session_id"], (file, root))
    return homes


def _what_there_is(turns: list[Turn]) -> str:
    days = sorted(turn.started_at.date() for turn in turns if turn.started_at)
    when = f", from {days[0]} to {days[-1]} (UTC)" if days else ""
    return f"There are sessions in {_some(turn.project for turn in turns)}{when}"


def _narrowed(turns: list[Turn], patterns: list[str]) -> list[Turn]:
    selected = [turn for turn in turns if turn.is_selected]
    branches = dict.fromkeys(turn.branch for turn in selected if turn.branch)
    if not branches:
        raise CostreplayError(f"these sessions record no git branch, so they show no arms.\n{_WHAT_TO_DO}")
    named = {pattern: [b for b in branches if b == pattern or fnmatchcase(b, pattern)] for pattern in patterns or ["*"]}
    for pattern, matches in named.items():
        if not matches:
            raise CostreplayError(f"--branch {pattern} matches no branch. Found: {_some(branches)}")
    kept = {branch for matches in named.values() for branch in matches}
    if len(kept) == 1:
        raise CostreplayError(f"all these sessions are on one branch, {_some(kept)}.\n{_WHAT_TO_DO}")
    return [turn for turn in selected if turn.branch in kept]


def _some(names: Iterable[str]) -> str:
    """The latest, which are the likeliest to be meant."""
    latest = [name for name in dict.fromkeys(reversed([*names])) if name]
    more = f" and {len(latest) - _MOST_NAMED:,} more" if len(latest) > _MOST_NAMED else ""
    return ", ".join(latest[:_MOST_NAMED]) + more


def _recurring(prompts: dict[str, list[Turn]], places: list[Place]) -> dict[str, list[Turn]]:
    on_arms = {words: [turn for turn in given if place_of(turn) in places] for words, given in prompts.items()}
    return {words: given for words, given in on_arms.items() if len({turn.branch for turn in given}) > 1}


def _sources(homes: dict[str, tuple[Path, Path]]) -> list[Path]:
    """The project's own folders, which spares `compare` the rest."""
    folders = {
        file.parent if file.parent.is_relative_to(root) and os.path.isdir(file.parent) else root  # noqa: PTH112
        for file, root in homes.values()
    }
    if len(folders) > _MOST_SOURCES:
        folders = {root for _file, root in homes.values()}
    return sorted(folder for folder in folders if not folders.intersection(folder.parents))


def _draft(tasks: dict[str, list[Turn]], turns: list[Turn], sources: list[Path]) -> Draft:
    """`turns` are all that the sources hold, in order."""
    session_ids = {turn.session_id for given in tasks.values() for turn in given}
    everywhere = {turn.words for turn in turns}
    in_study = {turn.words for turn in turns if turn.session_id in session_ids}
    position = {turn: number for number, turn in enumerate(turns)}
    texts: dict[str, str] = {}
    ambiguous: list[str] = []
    prompts = {words: min(given, key=lambda turn: len(turn.words)).prompt for words, given in tasks.items()}
    for words in sorted(tasks, key=lambda words: min(map(position.__getitem__, tasks[words]))):
        own = {turn.words for turn in tasks[words]}
        if text := telling_text(prompts[words], everywhere - own, in_study - own):
            texts[words] = text
        else:
            ambiguous.append(prompts[words])
    if not texts:
        raise CostreplayError(f"each prompt that recurs is also part of a longer one.\n{_WHAT_TO_DO}")
    runs = sorted((turn for words in texts for turn in tasks[words]), key=position.__getitem__)
    names = arm_names([*dict.fromkeys(turn.branch for turn in runs)])
    branches = {words: {turn.branch for turn in tasks[words]} for words in texts}
    arms: list[DraftArm] = []
    for branch, name in names.items():
        own_ids = [*dict.fromkeys(turn.session_id for turn in runs if turn.branch == branch)]
        is_pinned = any(turn.branch == branch and turn.session_id not in own_ids for turn in turns)
        arms.append(DraftArm(name, sum(branch in on for on in branches.values()), branch, None, own_ids, is_pinned))
    drafted = [DraftTask(text, prompts[words]) for words, text in texts.items()]
    return Draft(arms, drafted, ambiguous, [*dict.fromkeys(turn.project for turn in runs)], sources)


def _add_servers(writer: Writer, draft: Draft) -> None:
    """A server that every arm has is part of the set-up, not of a treatment, unless only some of them call it."""
    rows = writer.rows("init/servers", session_ids="\0".join(id_ for arm in draft.arms for id_ in arm.session_ids))
    spelling = {server_key(row["server_name"]): row["server_name"] for row in rows}
    seen: dict[str, set[str]] = {arm.name: set() for arm in draft.arms}
    called: dict[str, set[str]] = defaultdict(set)
    for arm in draft.arms:
        for row in rows:
            if row["session_id"] in arm.session_ids and row["branch"] in (None, "", arm.branch):
                seen[arm.name].add(server_key(row["server_name"]))
                called[arm.name] |= {server_key(row["server_name"])} if row["is_called"] else set[str]()
    common = {key for key in spelling if all(key in keys for keys in seen.values())}
    own = {name: keys - common for name, keys in seen.items()}
    if not any(own.values()):
        own = {name: {key for key in called[name] if not all(key in called[other] for other in seen)} for name in seen}
    draft.settle_control({name: {spelling[key] for key in keys} for name, keys in own.items()})
