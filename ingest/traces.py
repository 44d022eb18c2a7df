"""What `forget` needs to know of a line: whose it is, when it was written, and how to know a copy of it."""

import re
from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

import msgspec
from xxhash import xxh3_64_intdigest

from .rows import Call, InlineLine, Prompt, Response, Result, Row, byte_length

_RANDOM_ID = re.compile(r"[A-Za-z0-9]{16}|[0-9a-f]{8}-[0-9a-f]{4}-")


class Trace(NamedTuple):
    session_id: str | None = None
    logged_at: datetime | None = None
    # Every copy of the record has these too, in whichever session, whole or redacted.
    marks: tuple[int, ...] = ()
    # By this, other records refer to it.
    handle: int | None = None
    # The handles of the records that it only describes, as a summary does, or the sessions that it was copied from.
    refers_to: tuple[int, ...] = ()
    # It goes with what it refers to, whatever the dates.
    is_timeless: bool = False
    # Those of `marks` that an unrelated record can have too, as where a gateway numbers each session's calls from 0.
    weak_marks: tuple[int, ...] = ()
    # Those that the results of its calls have.
    result_marks: tuple[int, ...] = ()
    copy_rank: int | None = None


class Line(NamedTuple):
    content: bytes
    # Each whole record with its bytes. Damaged text is a part with none.
    parts: list[tuple[bytes, Trace]]


def fingerprint(*parts: object) -> int:
    """Tombstones hold these, so they are part of the store's format."""
    return xxh3_64_intdigest(msgspec.json.encode(parts))


def session_fingerprint(session_id: str | None) -> int:
    return fingerprint("session", session_id)


def is_unique(tool_call_id: str) -> bool:
    return bool(_RANDOM_ID.search(tool_call_id))


def trace_of(rows: list[Row]) -> Trace:
    if not rows:
        return Trace()
    marks = [mark for row in rows for mark in _marks(row)]
    ranks = [row.copy_rank or 0 for row in rows if isinstance(row, Response | Prompt)]
    return Trace(
        rows[0].session_id,
        rows[0].logged_at,
        marks=tuple(mark for mark, _ in marks),
        weak_marks=tuple(mark for mark, is_strong in marks if not is_strong),
        result_marks=tuple(fingerprint("result", row.tool_call_id) for row in rows if isinstance(row, Call)),
        copy_rank=max(ranks, default=None),
    )


def _marks(row: Row) -> Iterator[tuple[int, bool]]:
    """Each with whether only copies of the record have it."""
    if isinstance(row, Response | Call) and row.request_name:
        # Under a gateway's constant id, all opening lines of zeros have one name.
        has_counts = not row.request_name.endswith(":0:0:0")
        yield fingerprint("request", row.request_name), has_counts
        yield from () if has_counts else [(fingerprint("request", row.request_name, row.logged_at), True)]
    if isinstance(row, Call):
        yield fingerprint("call", row.tool_call_id), is_unique(row.tool_call_id)
    elif isinstance(row, Result) and row.result_bytes is not None:
        yield fingerprint("result", row.tool_call_id), is_unique(row.tool_call_id)
    elif isinstance(row, Prompt | InlineLine):
        yield fingerprint("prompt", row.uuid, byte_length(row.prompt or "")), True
