"""Tells what a rollout's line is from how it opens, since most of its bytes need not be decoded."""

import io
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from functools import cache
from typing import Any, TypeVar, cast

import msgspec

from ...byte_search import contains, count
from ...rows import plausible_utc
from .records import DECODE_ERRORS, Envelope, Heading

Payload = TypeVar("Payload")
# A record's line number, its kind, its timestamp and its bytes. Damaged text has no kind.
Record = tuple[int, bytes | None, bytes, bytes]

ROLLOUT = "codex-rollout"
_START = b'{"timestamp":"'
_OPENING = re.compile(
    rb'\{"timestamp":"([^"]{0,40}+)","(?:ordinal":\d++,")?+type":"'
    rb'(?:(?:event_msg|response_item)","payload":\{"type":"|(?!event_msg|response_item))([^"]{1,60}+)"'
)
_WRAPPERS = ("event_msg", "response_item")
_TYPES = (*_WRAPPERS, "session_meta", "turn_context")
_LINE_OF_OURS = re.compile(
    rb'^\{"timestamp": ?"[^"]*", ?(?:"ordinal": ?\d+, ?)?"type": ?"(?:%b)", ?"payload"' % "|".join(_TYPES).encode(),
    re.MULTILINE,
)
_BLANK = b" \t\r\n\0\xef\xbb\xbf"
_LONE_SURROGATE = re.compile("[\ud800-\udfff]")
_decode_heading = msgspec.json.Decoder(Heading).decode


def recognise(head: bytes) -> str | None:
    if not contains(head, b'"payload"'):
        return None
    with suppress(*DECODE_ERRORS):
        if _decode_heading(head.lstrip(_BLANK).partition(b"\n")[0]).type in _TYPES:
            return ROLLOUT
    return ROLLOUT if _LINE_OF_OURS.search(head) else None


def records_in(content: bytes, first_line: int) -> Iterator[Record]:
    """A kind is the payload's type for an event or an item, and otherwise the line's."""
    # After a crash, the next record is written on the end of half a line.
    may_be_glued = count(content, _START) > count(content, b"\n" + _START) + content.startswith(_START)
    match = _OPENING.match
    for number, line in enumerate(io.BytesIO(content), first_line):
        if (opening := match(line)) and not (may_be_glued and contains(line, _START, 1)):
            yield number, opening[2], opening[1], line
        elif line := line.strip(_BLANK):
            whole = _record(number, line)
            starts = [] if whole[1] else [found.start() for found in _OPENING.finditer(line, 1)]
            parts = (line[start:end] for start, end in zip([0, *starts], [*starts, None], strict=True))
            yield from (_record(number, part.strip(_BLANK)) for part in parts) if starts else [whole]


def _record(number: int, line: bytes) -> Record:
    try:
        heading = _leniently(_decode_heading, line)
    except DECODE_ERRORS:
        return number, None, b"", line
    kind = heading.payload.type if heading.type in _WRAPPERS else heading.type
    return number, (kind or heading.type).encode(), (heading.timestamp or "").encode()[:40], line


def payload_of(line: bytes, kind: type[Payload]) -> Payload:
    """Raises one of `DECODE_ERRORS`."""
    try:
        return _decoder(kind)(line).payload
    except (msgspec.DecodeError, UnicodeDecodeError):
        return _leniently(_decoder(kind), line).payload


@cache
def _decoder(kind: Any) -> Any:
    return msgspec.json.Decoder(cast("Any", Envelope)[kind], strict=False).decode


def _leniently(decode: Any, line: bytes) -> Any:
    """A byte that is not UTF-8, or half of a surrogate pair, must not cost the whole record."""
    try:
        return decode(line)
    except msgspec.ValidationError:
        raise
    except (msgspec.DecodeError, UnicodeDecodeError):
        try:
            value = json.loads(line.strip(_BLANK).decode(errors="replace"), strict=False)
        except ValueError as error:
            raise msgspec.DecodeError from error
        return decode(_LONE_SURROGATE.sub("\ufffd", json.dumps(value, ensure_ascii=False)))


def moment_of(timestamp: bytes | str | None) -> datetime | None:
    try:
        text = timestamp.decode() if isinstance(timestamp, bytes) else timestamp
        return plausible_utc(datetime.fromisoformat(text)) if text else None
    except ValueError:
        return None
