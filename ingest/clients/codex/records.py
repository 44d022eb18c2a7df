"""The parts of a rollout's lines that are read. Every line is `{timestamp, type, payload}`."""

import re
from datetime import datetime
from typing import Annotated, Any, Generic, TypeVar

import msgspec
from msgspec import Meta, Struct

Payload = TypeVar("Payload")
Count = Annotated[int, Meta(ge=0, le=10**13)]
# These go into the headers of later pieces, which must stay small.
Name = Annotated[str, Meta(max_length=4096)]
DECODE_ERRORS = (msgspec.MsgspecError, UnicodeDecodeError, RecursionError)


class Envelope(Struct, Generic[Payload], gc=False):
    payload: Payload


class Typed(Struct, gc=False):
    type: str | None = None


class Heading(Struct, gc=False):
    type: str
    payload: Typed
    timestamp: str | None = None


class Git(Struct, omit_defaults=True, gc=False):
    branch: Name | None = None


class Spawn(Struct, omit_defaults=True, gc=False):
    parent_thread_id: Name | None = None
    agent_role: Name | None = None


class Subagent(Struct, omit_defaults=True, gc=False):
    thread_spawn: Spawn | None = None


class Source(Struct, omit_defaults=True, gc=False):
    subagent: Subagent | Name | None = None


class SessionMeta(Struct, omit_defaults=True, gc=False):
    id: Name
    session_id: Name | None = None
    forked_from_id: Name | None = None
    parent_thread_id: Name | None = None
    source: Source | str | None = None
    # The thread goes on from another's file, and copies none of it.
    history_base: Typed | None = None
    cwd: Name | None = None
    cli_version: Name | None = None
    git: Git | None = None

    @property
    def spawn(self) -> Spawn | None:
        """None unless the thread is a subagent."""
        subagent = self.source.subagent if isinstance(self.source, Source) else None
        if isinstance(subagent, Subagent):
            return subagent.thread_spawn or Spawn(self.parent_thread_id)
        return None if subagent is None else Spawn(self.parent_thread_id, subagent)


class TurnContext(Struct, omit_defaults=True, gc=False):
    turn_id: Name | None = None
    model: Name | None = None
    cwd: Name | None = None


class Settings(Struct, omit_defaults=True, gc=False):
    model: Name | None = None
    service_tier: Name | None = None


class SettingsApplied(Struct, gc=False):
    type: str
    thread_settings: Settings


class Usage(Struct, frozen=True, omit_defaults=True, gc=False):
    """The input includes what was read from the cache and written to it, and the output includes the reasoning."""

    input_tokens: Count = 0
    cached_input_tokens: Count | None = None
    cache_write_input_tokens: Count | None = None
    output_tokens: Count = 0
    reasoning_output_tokens: Count | None = None

    def key(self) -> str:
        """Without the counts that a client which rewrites the file may add."""
        return f"{self.input_tokens}.{self.cached_input_tokens or 0}.{self.output_tokens}"

    def since(self, key: str | None) -> "Usage":
        """What a running total has added to the one with that key. One that has fallen has started again."""
        now = (self.input_tokens, self.cached_input_tokens or 0, self.output_tokens)
        before = re.fullmatch(r"(\d+)\.(\d+)\.(\d+)", key or "")
        added = [count - int(earlier) for count, earlier in zip(now, before.groups(), strict=True)] if before else now
        return self if min(added) < 0 else Usage(added[0], added[1], output_tokens=added[2])


class Info(Struct, gc=False):
    last_token_usage: Usage | None = None
    total_token_usage: Usage | None = None


class TokenCount(Struct, gc=False):
    info: Info | None = None
    rate_limits: msgspec.Raw = msgspec.Raw(b"null")


class UsageRecord(Struct, gc=False):
    usage: Usage
    response_id: str | None = None
    model: str | None = None
    thread_token_usage: Usage | None = None


class Block(Struct, gc=False):
    text: str | None = None


class Output(Struct, gc=False):
    content: str | None = None


class Item(Struct, gc=False):
    """What the model wrote, or what a tool answered."""

    type: str = ""
    id: str | None = None
    role: str | None = None
    content: list[Block] | str | None = None
    call_id: str | None = None
    name: str | None = None
    namespace: str | None = None
    arguments: str | dict[str, Any] | None = None
    input: str | None = None
    action: dict[str, Any] | None = None
    status: str | None = None
    output: str | list[Block] | Output | None = None


class Event(Struct, gc=False):
    """An event about a prompt, a subagent or a turn. Paginated files wrap one in `item`."""

    type: str = ""
    item: "Event | None" = None
    message: str | None = None
    content: list[Block] | str | None = None
    kind: str | None = None
    id: str | None = None
    event_id: str | None = None
    call_id: str | None = None
    agent_thread_id: str | None = None
    new_thread_id: str | None = None
    last_agent_message: str | None = None


def text_of(content: str | list[Block] | Output | None) -> str:
    if isinstance(content, list):
        return "\n".join(block.text for block in content if block.text)
    return (content.content if isinstance(content, Output) else content) or ""


class State(Struct, omit_defaults=True, gc=False):
    """What a file's earlier lines said that its later ones need. A piece's header has it, so it holds no text."""

    thread: str | None = None
    session: str | None = None
    # The thread that this one was forked from, and the oldest that it may have copied.
    parent: str | None = None
    root: str | None = None
    agent_type: str | None = None
    is_announced: bool = False
    version: str | None = None
    cwd: str | None = None
    branch: str | None = None
    model: str | None = None
    tier: str | None = None
    # While the lines are another thread's: the time of the last one.
    copied_at: datetime | None = None
    # The running total, and the usages that a record has given and no `token_count` has repeated yet.
    total: str | None = None
    recorded: tuple[str, ...] = ()
    last_request: str | None = None
    # A hash of the last limits, which most lines repeat, and the minute in which they were noted.
    limits: int = 0
    limits_minute: bytes = b""
    # The oldest clients write a request's counts first, and its calls after them.
    do_calls_follow: bool = False
    # The response whose counts are still to come.
    first_line: int | None = None
    first_at: str | None = None
    last_at: str | None = None
    calls: int = 0

    def is_from(self, version: list[int]) -> bool:
        """Whether the thread's client is that one or later."""
        return [*map(int, re.findall(r"\d{1,9}", self.version or "")[:2])] >= version
