"""Reads final answers back from the archive. The database keeps no text that the model wrote."""

import json
import re
from functools import lru_cache
from typing import Any, cast

import msgspec

from ..ingest.archive import Archive, DamagedPieceError
from ..ingest.readers import records_of
from ..ingest.records import Message, Record, text_of
from ..ledger.ledger import Ledger
from ..sql.database import Row

_FENCED = re.compile(r"```[ \t]*(?:json)?[ \t]*\r?\n?\s*(?=\{)", re.IGNORECASE)
_BARE = re.compile(r"^[ \t]*(?=\{)", re.MULTILINE)
_MOST_BLOCKS_TRIED = 50


class Answers:
    def __init__(self, ledger: Ledger, source_ids: set[int]) -> None:
        self._archive = Archive(ledger.folder.archive)
        self._pieces: dict[int, list[Row]] = {}
        for piece in ledger.rows("study/pieces_at", source_ids=",".join(map(str, source_ids))):
            self._pieces.setdefault(piece["source_id"], []).append(piece)
        # The tasks of one session follow each other through the same piece.
        self._records = lru_cache(maxsize=2)(self._read_records)

    def of_response(self, source_id: int, request_id: str, first_line: int, last_line: int) -> str | None:
        """None if the archive no longer has it."""
        texts: list[str] = []
        for record in self._between(source_id, first_line, last_line):
            inner = record.data.message if record.data else record
            message = inner.message if isinstance(inner, Record) and inner.type == "assistant" else None
            if isinstance(message, Message) and (not message.id or request_id.startswith(f"{message.id}:")):
                texts.append(text_of(message.content))
        return "\n".join(filter(None, dict.fromkeys(texts))) if texts else None

    def of_result(self, source_id: int, line: int) -> str | None:
        results = [record.result for record in self._between(source_id, line, line) if record.type == "result"]
        try:
            return msgspec.json.decode(results[-1], type=str) if results else None
        except (msgspec.MsgspecError, UnicodeDecodeError):
            return None

    def _between(self, source_id: int, first_line: int, last_line: int) -> list[Record]:
        return [
            record
            for piece in self._pieces.get(source_id, ())
            if piece["first_line"] <= last_line and first_line <= piece["next_line"]
            for line, record in self._records(piece["piece_id"])
            if first_line <= line <= last_line
        ]

    def _read_records(self, piece_id: int) -> list[tuple[int, Record]]:
        try:
            piece, content = self._archive.read(piece_id)
        except DamagedPieceError:
            return []
        return [(line, record) for line, record in records_of(piece, content) if isinstance(record, Record)]


def last_json_block(answer: str) -> dict[str, Any] | None:
    """The last fenced JSON object, or an unfenced one that ends the answer."""
    decoder = json.JSONDecoder(strict=False, parse_constant=lambda _name: None)
    for opening, must_end_answer in ((_FENCED, False), (_BARE, True)):
        for start in reversed(list(opening.finditer(answer))[-_MOST_BLOCKS_TRIED:]):
            try:
                block, end = decoder.raw_decode(answer, start.end())
            except (ValueError, RecursionError):
                continue
            if not must_end_answer or not answer[end:].strip():
                return cast("dict[str, Any]", block)
    return None
