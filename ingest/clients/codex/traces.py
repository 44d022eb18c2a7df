"""Traces a rollout's lines, for `forget`."""

import io
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import msgspec

from ...piece import Piece
from ...rows import Response
from ...traces import Line, Trace, fingerprint, session_fingerprint, trace_of
from . import records
from .lines import Record, moment_of, payload_of, records_in
from .records import DECODE_ERRORS, State
from .rollout import COPY_RANK, RolloutReader

# Later lines cannot be read without these, so what the reader takes from them stays as long as their session does.
_SETTINGS: dict[bytes | None, tuple[str, type[msgspec.Struct]]] = {
    b"session_meta": ("session_meta", records.SessionMeta),
    b"turn_context": ("turn_context", records.TurnContext),
    b"thread_settings_applied": ("event_msg", records.SettingsApplied),
}


def traced_lines(piece: Piece, content: bytes, _session_before: str | None) -> Iterator[Line]:
    reader = RolloutReader(piece)
    for number, line in enumerate(io.BytesIO(content), piece.first_line):
        parts: list[tuple[bytes, Trace]] = []
        for record in records_in(line, number):
            reader.rows.clear()
            reader.read(record[3], number)
            trace = _trace(reader, record)
            if settings := _settings(record, reader.state):
                parts += [(b"", trace), (settings, Trace(trace.session_id, is_timeless=True))]
            else:
                parts.append((record[3].rstrip(b"\r\n"), trace))
        yield Line(line, parts)


def _trace(reader: RolloutReader, record: Record) -> Trace:
    state = reader.state
    # A line's limits come before its request.
    trace = trace_of(sorted(reader.rows, key=lambda row: not isinstance(row, Response)))
    # Most lines have no id, so a copy is known by its payload, which is all that it keeps.
    handle = None
    with suppress(*DECODE_ERRORS):
        payload = msgspec.json.encode(payload_of(record[3], dict[str, Any]), order="sorted")
        handle = fingerprint("payload", reader.root, msgspec.Raw(payload))
    is_copy = state.copied_at is not None
    refers_to = [handle] if handle and is_copy else []
    # Left behind, a line that repeats a request's counts would be taken for that request.
    is_repeat = record[1] == b"token_count" and not trace.marks
    if is_repeat and state.last_request:
        refers_to.append(fingerprint("request", state.last_request))
    # No tombstone knows what those threads wrote after they were forgotten, nor a copy that has been rewritten.
    if state.parent and (is_copy or (is_repeat and not state.is_announced)):
        refers_to += map(session_fingerprint, (state.parent, state.root))
    return trace._replace(
        session_id=reader.session_id,
        logged_at=trace.logged_at or moment_of(record[2]),
        handle=None if is_copy else handle,
        refers_to=tuple(refers_to),
        copy_rank=COPY_RANK if is_copy else 0,
    )


def _settings(record: Record, state: State) -> bytes | None:
    if record[1] not in _SETTINGS:
        return None
    line_type, kind = _SETTINGS[record[1]]
    try:
        payload = payload_of(record[3], kind)
    except DECODE_ERRORS:
        return None
    if state.copied_at and isinstance(payload, records.TurnContext):
        payload.cwd = None
    if isinstance(payload, records.SessionMeta) and payload.id != state.thread:
        payload.cwd = payload.git = None
    timestamp = record[2].decode(errors="replace")
    return msgspec.json.encode({"timestamp": timestamp, "type": line_type, "payload": payload})
