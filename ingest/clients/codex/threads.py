"""Follows whose a rollout's lines are, and under which settings they were written."""

import re
from datetime import datetime, timedelta
from pathlib import PurePath

from .records import SessionMeta, State

_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
# These sort by the time that they were made at.
_TIMED_ID = re.compile(r"[0-9a-f]{8}-[0-9a-f]{4}-7")
# A thread's history is copied in one burst.
_LONGEST_PAUSE_IN_A_COPY = timedelta(seconds=1)


def thread_named_by(path: str) -> str:
    """For a file that has lost its first line."""
    name = PurePath(path).name
    return found[0] if (found := _UUID.search(name)) else name.partition(".")[0]


def take_in_meta(state: State, meta: SessionMeta, moment: datetime | None) -> None:
    """The first is the file's own. Later ones are those of the threads that it copies, or its own on resuming."""
    spawn = meta.spawn
    session = (spawn and (meta.session_id or spawn.parent_thread_id)) or meta.id
    if state.thread is None:
        state.thread, state.session, state.root = meta.id, session, meta.forked_from_id or meta.id
        state.parent, state.agent_type = meta.forked_from_id, spawn and spawn.agent_role
        if meta.history_base:
            state.total = meta.id
        elif meta.forked_from_id:
            state.copied_at = moment
    if meta.id == state.thread:
        state.cwd, state.version = meta.cwd or state.cwd, meta.cli_version or state.version
        state.branch = (meta.git and meta.git.branch) or state.branch
    elif state.total is None:
        state.copied_at = moment
        if state.root in (meta.id, state.thread):
            state.root = meta.forked_from_id or meta.id
        if state.session == meta.id:
            state.session = session


def follow_copy(state: State, moment: datetime | None, turn_id: str | None = None) -> None:
    """A copy ends with a pause, or with a turn that is younger than the thread."""
    if state.copied_at is None:
        return
    thread = state.thread or ""
    is_own_turn = turn_id and _TIMED_ID.match(turn_id) and _TIMED_ID.match(thread) and turn_id[:13] >= thread[:13]
    if is_own_turn or (moment and moment - state.copied_at > _LONGEST_PAUSE_IN_A_COPY):
        state.copied_at = None
        end_response(state)
    else:
        state.copied_at = moment or state.copied_at


def end_response(state: State) -> None:
    state.first_line, state.first_at, state.last_at, state.calls = None, None, None, 0
