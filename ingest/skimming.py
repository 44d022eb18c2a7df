"""Reads a transcript for its costs alone, building nothing of its tool calls and results, which are most of it."""

import io
from collections.abc import Iterator
from datetime import datetime
from typing import cast

import msgspec
from msgspec import Raw, Struct, field

from .decoding import DECODE_ERRORS
from .records import Record, Usage
from .searching import contains
from .transcript import TranscriptReader


class _Message(Struct, gc=False):
    id: str | None = None
    model: str | None = None
    stop_reason: str | None = None
    usage: Usage | None = None


class _Relayed(Struct, gc=False):
    type: str | None = None


class _Progress(Struct, gc=False):
    message: _Relayed | str | None = None


class _Glance(Struct, rename="camel", gc=False):
    """As much of a `Record` as says whether it can bear on cost, and all that a response's cost depends on."""

    type: str | None = None
    subtype: str | None = None
    uuid: str | None = None
    timestamp: datetime | None = None
    cwd: str | None = None
    version: str | None = None
    session_id: str | None = None
    stream_session_id: str | None = field(default=None, name="session_id")
    git_branch: str | None = None
    agent_id: str | None = None
    is_sidechain: bool | None = None
    parent_tool_use_id: str | None = field(default=None, name="parent_tool_use_id")
    request_id: str | None = None
    request_ref: str | None = None
    message: _Message | str | None = None
    data: _Progress | None = None
    attachment: _Relayed | None = None
    tool_use_result: Raw = Raw()


_glance = msgspec.json.Decoder(_Glance, strict=False).decode
_COSTLESS_TYPES = frozenset({"ai-title", "custom-title", "last-prompt", "permission-mode", "mode", "api-request-blob"})
_COSTLY_ATTACHMENTS = ("model_call", "queued_command")
_COSTLY_SUBTYPES = ("init", "local_command")
_OPENING_BYTES = 500


def skim(reader: TranscriptReader, content: bytes, first_line: int) -> Iterator[tuple[int, bytes]]:
    """Gives plain responses to `reader`, and yields the other lines that may matter, to be read in full."""
    last = None
    for number, line in enumerate(io.BytesIO(content), first_line):
        # Any line has token counts if it relays a subagent's response, or if a response is glued to it.
        if last and not contains(line, b'"usage"') and _is_bulk(line):
            continue
        try:
            glance = _glance(line)
        except DECODE_ERRORS:
            yield number, line
            continue
        kind, message = glance.type, glance.message
        if reader.first_at is None:
            yield number, line
        elif kind == "assistant" and isinstance(message, _Message) and _is_billed(message):
            # A response has a line for each block of its content, and most repeat the one before.
            if last is None or message != last.message or glance.session_id != last.session_id:
                reader.read_cost(number, cast("Record", glance))
                last = glance
        elif _may_matter(glance):
            yield number, line


def _is_bulk(line: bytes) -> bool:
    """Whether it opens as the client writes a tool's result, a note of progress or a checkpoint.

    Decoding would show as much, but these are most of the bytes. A checkpoint matters only before the first response.
    """
    return (
        contains(line, b'"role":"user","content":[{"tool_use_id"', 0, _OPENING_BYTES)
        or contains(line, b'"type":"progress"', 0, _OPENING_BYTES)
        or contains(line, b'"role":"user","content":[{"type":"tool_result"', 0, _OPENING_BYTES)
        or line.startswith(b'{"type":"file-history-snapshot"')
    )


def _is_billed(message: _Message) -> bool:
    return bool(message.id and message.usage) and message.model != "<synthetic>"


def _may_matter(glance: _Glance) -> bool:
    if glance.type == "user":
        return not glance.tool_use_result
    if glance.type == "progress":
        relayed = glance.data.message if glance.data else None
        return isinstance(relayed, _Relayed) and relayed.type == "assistant"
    if glance.type == "attachment":
        return glance.attachment is not None and glance.attachment.type in _COSTLY_ATTACHMENTS
    if glance.type == "system":
        return glance.subtype in _COSTLY_SUBTYPES
    return glance.type not in _COSTLESS_TYPES
