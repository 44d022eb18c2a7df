"""Turns an archived piece into rows, with the reader for its kind."""

import io
from collections.abc import Callable, Iterator
from datetime import datetime
from pathlib import PurePath
from typing import NamedTuple

from . import recognise, totals
from .archive import Piece
from .cost_text import read_screens
from .decoding import DECODE_ERRORS, decode_record, salvage, whole_objects
from .records import Record, text_or_none
from .redacted import read_redacted
from .rows import Agent, Problem, Row
from .skimming import skim
from .status_line import read_statuses
from .transcript import TranscriptReader


class Reading(NamedTuple):
    rows: list[Row]
    # The first timestamp on a line of any type; it decides which of several copies is the original.
    first_at: datetime | None = None


def is_readable(kind: str) -> bool:
    return kind in _READERS


def read_piece(piece: Piece, content: bytes, is_skimming: bool = False) -> Reading:
    if is_skimming and piece.kind == recognise.TRANSCRIPT and not piece.refusal:
        return _skim(piece, content)
    if piece.refusal:
        return Reading([_problem(piece, piece.first_line, piece.refusal)])
    return _READERS[piece.kind](piece, content)


def records_of(piece: Piece, content: bytes) -> Iterator[tuple[int, Record | str]]:
    """Each record with its line number, and for a line that was not fully read, the reason."""
    return _decoded(piece, enumerate(_lines(piece, content), piece.first_line))


def _decoded(piece: Piece, lines: Iterator[tuple[int, bytes]]) -> Iterator[tuple[int, Record | str]]:
    for number, line in lines:
        try:
            yield number, decode_record(line)
        except DECODE_ERRORS:
            records, problem = salvage(line)
            yield from ((number, record) for record in records)
            if problem:
                is_cut = piece.kind in recognise.LINE_KINDS and not line.endswith(b"\n")
                yield number, f"unfinished last line: {problem}" if is_cut else problem


def _lines(piece: Piece, content: bytes) -> Iterator[bytes]:
    if piece.kind not in (recognise.JSON_DOCUMENT, recognise.STATUS_DOCUMENT):
        return io.BytesIO(content)
    # An indented object, several of them, or the array that `--verbose` prints: one long line of glued records.
    return iter([content.removeprefix(b"\xef\xbb\xbf").strip().removeprefix(b"[").removesuffix(b"]")])


def _read_records(piece: Piece, content: bytes) -> Reading:
    return _feed(TranscriptReader(piece), piece, records_of(piece, content))


def _skim(piece: Piece, content: bytes) -> Reading:
    reader = TranscriptReader(piece)
    return _feed(reader, piece, _decoded(piece, skim(reader, content, piece.first_line)))


def _feed(reader: TranscriptReader, piece: Piece, records: Iterator[tuple[int, Record | str]]) -> Reading:
    for number, record in records:
        if isinstance(record, str):
            reader.rows.append(_problem(piece, number, record))
            continue
        try:
            reader.read(number, record)
        except DECODE_ERRORS:
            reader.rows.append(_problem(piece, number, "a tool's input could not be read"))
    return Reading(reader.rows, reader.first_at)


def _read_cost_text(piece: Piece, content: bytes) -> Reading:
    file, session_id = (piece.piece_id, piece.source_id), (piece.tags or {}).get("session")
    return Reading(
        [
            totals.from_screen((*file, piece.first_line + screen.lines_before, session_id, None), screen)
            for screen in read_screens(content)
        ]
    )


def _read_status_lines(piece: Piece, content: bytes) -> Reading:
    numbered = enumerate(_lines(piece, content), piece.first_line)
    return Reading([row for number, line in numbered for row in read_statuses(piece, number, line)])


def _read_subagent_meta(piece: Piece, content: bytes) -> Reading:
    """The file names neither its subagent nor its session: `<session>/subagents/agent-<id>.meta.json` does."""
    path = PurePath(piece.path)
    session_id = next((folder.parent.name for folder in path.parents if folder.name == "subagents"), None)
    try:
        objects, problem = whole_objects(content.decode(errors="replace"))
    except RecursionError:
        objects, problem = [], "nested too deeply to be a record"
    rows: list[Row] = [_problem(piece, 1, problem)] if problem else []
    rows += [
        Agent(
            piece.piece_id,
            piece.source_id,
            1,
            session_id,
            None,
            agent_id=path.name.removeprefix("agent-").removesuffix(".meta.json"),
            tool_call_id=_clean(meta.get("toolUseId")),
            agent_type=_clean(meta.get("agentType")),
        )
        for meta in objects
    ]
    return Reading(rows)


def _clean(value: object) -> str | None:
    text = text_or_none(value)
    return text and text.encode(errors="replace").decode()


def _problem(piece: Piece, line: int, reason: str) -> Problem:
    return Problem(piece.piece_id, piece.source_id, line, None, None, reason=reason)


_READERS: dict[str, Callable[[Piece, bytes], Reading]] = {
    recognise.TRANSCRIPT: _read_records,
    recognise.STREAM: _read_records,
    recognise.RESULT: _read_records,
    recognise.JSON_DOCUMENT: _read_records,
    recognise.SUBAGENT_META: _read_subagent_meta,
    recognise.REDACTED: lambda piece, content: Reading(read_redacted(piece, content), piece.first_at),
    recognise.COST_TEXT: _read_cost_text,
    recognise.STATUS_LINES: _read_status_lines,
    recognise.STATUS_DOCUMENT: _read_status_lines,
}
