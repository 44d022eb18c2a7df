"""A piece's rows as the JSON Lines that the database loads.

Every open loads whatever the archive has, so a piece that could fail here would shut the store for good.
"""

from collections import defaultdict
from typing import Any

import msgspec

from .archive import Piece
from .cutting import next_line
from .jobs import COST_TABLES
from .readers import Reading, read_piece
from .rows import Problem, Prompt, Response, Row

# The database reads rows of up to 16 MiB.
_LONGEST_ROW_BYTES = 8 * 1024**2
_LONGEST_TEXT = 64 * 1024
_MOST_ENTRIES = 200
_LONGEST_ENTRY = 1000

_encoder = msgspec.json.Encoder()


def rows_of(piece: Piece, content: bytes, is_skimming: bool = False) -> Reading:
    try:
        return read_piece(piece, content, is_skimming)
    except MemoryError:
        raise
    except Exception as error:
        reason = f"archived, but a fault in costreplay kept it from being read ({type(error).__name__})"
        return _only_a_problem(piece, reason)


def staged_rows(piece: Piece, content: bytes, is_skimming: bool) -> dict[str, bytes]:
    """By table."""
    reading = rows_of(piece, content, is_skimming)
    if is_skimming:
        reading = reading._replace(rows=[_without_text(row) for row in reading.rows if row.table in COST_TABLES])
    staged = _encode(piece, content, reading)
    if len(staged["pieces"]) > _LONGEST_ROW_BYTES:
        return _encode(piece, content, _only_a_problem(piece, "archived, but it names too many sessions to be read"))
    return staged


def _without_text(row: Row) -> Row:
    if isinstance(row, Response):
        row.request_name, row.api_request_id, row.ended_at, row.client_version = "", None, None, None
    elif isinstance(row, Prompt):
        row.prompt = None
    return row


def _only_a_problem(piece: Piece, reason: str) -> Reading:
    return Reading([Problem(piece.piece_id, piece.source_id, piece.first_line, None, None, reason=reason)])


def _encode(piece: Piece, content: bytes, reading: Reading) -> dict[str, bytes]:
    by_table: dict[str, list[Row]] = defaultdict(list)
    for row in reading.rows:
        by_table[row.table].append(row)
    staged = {table: _encoder.encode_lines(rows) for table, rows in by_table.items()}
    for table, lines in staged.items():
        if len(lines) > _LONGEST_ROW_BYTES:
            staged[table] = _encoder.encode_lines([_fitted(row) for row in by_table[table]])
    header = msgspec.structs.asdict(piece) | {
        "piece_id": piece.piece_id,
        "source_id": piece.source_id,
        "next_line": next_line(piece, content),
        "first_at": reading.first_at,
        "session_ids": sorted({row.session_id[:_LONGEST_TEXT] for row in reading.rows if row.session_id}),
    }
    return staged | {"pieces": _encoder.encode_lines([header])}


def _fitted(row: Row) -> Any:
    if len(_encoder.encode(row)) <= _LONGEST_ROW_BYTES:
        return row
    return {name: _clipped(value, _LONGEST_TEXT) for name, value in msgspec.to_builtins(row).items()}


def _clipped(value: Any, length: int) -> Any:
    match value:
        case str():
            return value[:length]
        case [*entries]:
            return [_clipped(entry, _LONGEST_ENTRY) for entry in entries[:_MOST_ENTRIES]]
        case {**fields}:
            return {name: _clipped(field, _LONGEST_ENTRY) for name, field in fields.items()}
        case _:
            return value
