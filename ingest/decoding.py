"""Turns one line into records, and salvages the whole ones from a damaged line."""

import json
import re
from typing import Any, NamedTuple

import msgspec

from .records import Record

decode_record = msgspec.json.Decoder(Record, strict=False).decode
DECODE_ERRORS = (msgspec.MsgspecError, UnicodeDecodeError, RecursionError)

# Nothing is lost with these: NUL runs, a byte-order mark, the commas of an array of records.
_BLANK = " \t\r\n\0\ufeff,"
_OBJECT_START = re.compile(r'\{\s*"')
_LONE_SURROGATE = re.compile("[\ud800-\udfff]")
_FIELD_PATH = re.compile(r"at `\$(.*)`$")
_BILLED_TYPES = ("assistant", "progress", "result")
# A failed attempt can scan the whole line, so a long line gets fewer of them.
_SALVAGE_BUDGET_CHARACTERS = 200_000_000
_MOST_BAD_FIELDS = 20
_lenient = json.JSONDecoder(strict=False, parse_constant=lambda _name: None)


class Salvage(NamedTuple):
    records: list[Record]
    problem: str | None


def salvage(line: bytes) -> Salvage:
    """What can be had from a line that `decode_record` refused."""
    records: list[Record] = []
    try:
        objects, problem = whole_objects(line.decode(errors="replace"))
        for value in objects:
            record, lost_field = _without_bad_fields(value)
            records += [record] if record else []
            if lost_field and value.get("type") in _BILLED_TYPES and "usage" in lost_field.lower():
                problem = f"{lost_field} does not hold a valid value"
    except RecursionError:
        problem = "nested too deeply to be a record"
    return Salvage(records, problem)


def whole_objects(text: str) -> tuple[list[dict[str, Any]], str | None]:
    """The JSON objects that stand whole in `text`, and what is wrong with the rest of it."""
    objects: list[dict[str, Any]] = []
    attempts_left = min(1000, 2 + _SALVAGE_BUDGET_CHARACTERS // (len(text) + 1))
    read_to = search_from = 0
    is_damaged = False
    while attempts_left and (start := _OBJECT_START.search(text, search_from)):
        try:
            value, search_from = _lenient.raw_decode(text, start.start())
        except ValueError:
            attempts_left -= 1
            search_from = start.end()
            continue
        is_damaged = is_damaged or bool(text[read_to : start.start()].strip(_BLANK))
        read_to = search_from
        # Past damage, an object may be only a part of a broken record; a record of its own names its session.
        if not is_damaged or "sessionId" in value or "session_id" in value:
            objects.append(value)
    if not is_damaged and not text[read_to:].strip(_BLANK):
        return objects, None
    return objects, f"damaged JSON; whole records salvaged: {len(objects)}" if objects else "not a whole JSON record"


def reencode(value: Any) -> bytes:
    """JSON that msgspec accepts, with half of a surrogate pair replaced."""
    return _LONE_SURROGATE.sub("\ufffd", json.dumps(value, ensure_ascii=False)).encode()


def _without_bad_fields(value: dict[str, Any]) -> tuple[Record | None, str | None]:
    """The format changes weekly: a field that changed its type must not cost the whole record."""
    lost_field = None
    for _ in range(_MOST_BAD_FIELDS):
        try:
            return decode_record(reencode(value)), lost_field
        except msgspec.MsgspecError as error:
            place = _FIELD_PATH.search(str(error))
            if place is None:
                break
            lost_field = place[1].lstrip(".")
            _drop(value, re.findall(r"\w+", lost_field.partition("[...]")[0]))
    return None, "usage"


def _drop(container: Any, steps: list[str]) -> None:
    for step in steps[:-1]:
        container = container[int(step) if step.isdigit() else step]
    del container[int(steps[-1]) if steps[-1].isdigit() else steps[-1]]
