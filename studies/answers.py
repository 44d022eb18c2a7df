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
_FILE_PATH = re.compile(r"""(?<=["' ])[\w.@~-]*(?:/[\w.@-]+)+\.[A-Za-z]\w{0,7}(?=["' :\\])""")
_LONGEST_INPUT = 5000


class Answers:
    def __init__(self, ledger: Ledger, source_ids: set[int]) -> None:
        self._archive = Archive(ledger.folder.archive)
        self._pieces: dict[int, list[Row]] = {}
        for piece in ledger.rows("study/pieces_at", source_ids=",".join(map(str, source_ids))):
            self._pieces.setdefault(piece["source_id"], []).append(piece)
        # The tasks of one session follow each other through the same piece.
        self._records = lru_cache(maxsize=2)(self._read_records)

    def of_response(self, source_id: int, request_name: str, first_line: int, last_line: int) -> str | None:
        """None if the archive no longer has it."""
        texts = [
            text_of(message.content)
            for message in self._responses(source_id, first_line, last_line)
            if not message.id or request_name.startswith(f"{message.id}:")
        ]
        return "\n".join(filter(None, dict.fromkeys(texts))) if texts else None

    def files_named_by(self, source_id: int, line: int, tool_call_id: str) -> tuple[str, ...]:
        """What looks like a file's path in a call's input."""
        inputs = [
            bytes(block.input).decode(errors="replace")
            for message in self._responses(source_id, line, line)
            for block in (message.content if isinstance(message.content, list) else ())
            if block.id == tool_call_id
        ]
        return tuple(_FILE_PATH.findall(" ".join(inputs)[:_LONGEST_INPUT]))

    def of_result(self, source_id: int, line: int) -> str | None:
        results = [record.result for record in self._between(source_id, line, line) if record.type == "result"]
        try:
            return msgspec.json.decode(results[-1], type=str) if results else None
        except (msgspec.MsgspecError, UnicodeDecodeError):
            return None

    def _responses(self, source_id: int, first_line: int, last_line: int) -> list[Message]:
        records = [
            record.data.message if record.data else record for record in self._between(source_id, first_line, last_line)
        ]
        return [
            record.message
            for record in records
            if isinstance(record, Record) and record.type == "assistant" and isinstance(record.message, Message)
        ]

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
