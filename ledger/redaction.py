"""Makes the redacted form of a piece. Text becomes a salted stand-in, unless its field has a rule that lets it by."""

import re
from collections.abc import Callable
from functools import cache, partial
from hashlib import blake2b
from typing import Any

import msgspec

from ..classify.labels import REDACTED_COMMAND
from ..ingest import recognise
from ..ingest.archive import Piece
from ..ingest.redacted import FIELDS, write_redacted
from ..ingest.rows import Call, Mark, Row, Tokens
from ..ingest.staging import rows_of
from . import allowed
from .prices import PriceBook
from .rulesets import RuleSet

_STAND_IN = re.compile(r"~[0-9a-f]{0,12} *")
_MCP_TOOL = re.compile(r"mcp__(.+?)__(.*)", re.DOTALL)
_TITLES = ("ai-title", "custom-title")
_PASTED = "paste:"


class PieceRedactor:
    def __init__(self, secret: bytes, rules: RuleSet, prices: PriceBook) -> None:
        self._secret, self._prices = secret, prices
        self._label = cache(rules.classifier().label)
        self._has_own_rules = bool(rules.user_text)
        self._priced = {rate.model for rate in prices.rates}
        self._named_sessions: set[str] = set()
        self._is_redacted_already = False
        patterns = {
            "request_name api_request_id request_ref tool_call_id uuid parent_uuid": allowed.ID,
            "thread_key agent_id": allowed.THREAD,
            "purpose outcome kind": allowed.OUR_WORD,
            "stop_reason miss_reason status ending": allowed.STATE,
            "client_version": allowed.VERSION,
            "agent_type": allowed.AGENT_TYPE,
        }
        self._rules: dict[str, Callable[[str], str]] = {
            **{name: partial(self._kept_if, pattern) for names, pattern in patterns.items() for name in names.split()},
            "session_id": self._session,
            "model": self._model,
            "tool_name": self._tool,
            "prompt": self._of_same_size,
            "agent_prompt": self._of_same_size,
            "reason": lambda _reason: "not fully read in the store that it came from",
        }

    def stand_in(self, text: str) -> str:
        if self._is_redacted_already and _STAND_IN.fullmatch(text):
            return text
        return "~" + blake2b(text.encode(), digest_size=6, key=self._secret).hexdigest()

    def redact(self, piece: Piece, content: bytes) -> tuple[Piece, bytes]:
        self._is_redacted_already = piece.kind == recognise.REDACTED
        reading = rows_of(piece, content)
        self._note_sessions(piece, content, reading.rows)
        rows = [row for row in reading.rows if type(row) in FIELDS]
        prefix = _PASTED if piece.path.startswith(_PASTED) else ""
        header = Piece(
            path=prefix + self.stand_in(piece.path.removeprefix(prefix)),
            kind=recognise.REDACTED,
            generation=piece.generation,
            start_byte=piece.start_byte,
            byte_count=piece.byte_count,
            digest=self.stand_in(piece.digest),
            first_line=piece.first_line,
            is_complete=piece.is_complete,
            modified_at=piece.modified_at,
            label=piece.label,
            tags=self._tags(piece.tags or {}) or None,
            origin=piece.origin,
            first_at=reading.first_at,
        )
        return header, b"".join(write_redacted(type(row), self._values(row)) for row in rows)

    def _note_sessions(self, piece: Piece, content: bytes, rows: list[Row]) -> None:
        """A session that no record names is called after its file, its folder or a tag: a name, not an id."""
        for session in {row.session_id for row in rows if row.session_id} - self._named_sessions:
            key = rb'"session(?:Id|_id)"\s*:\s*' + re.escape(msgspec.json.encode(session))
            if allowed.UUID.fullmatch(session) or re.search(key, content):
                self._named_sessions.add(session)

    def _values(self, row: Row) -> dict[str, Any]:
        given = {name: value for name in FIELDS[type(row)] if (value := getattr(row, name)) is not None}
        values = {name: self._value(name, value) for name, value in given.items()}
        if isinstance(row, Call) and (row.command or self._has_own_rules or values["tool_name"] != row.tool_name):
            values["command"] = REDACTED_COMMAND + self._label(row.tool_name, row.command).bucket
        elif isinstance(row, Mark) and row.kind in _TITLES:
            # The mark stays, as evidence of the request that made the title.
            values.pop("detail", None)
        elif isinstance(row, Mark) and row.detail:
            rule = {"request-start": "request_ref", "model-call": "model"}.get(row.kind, "detail")
            values["detail"] = self._value(rule, row.detail)
        elif total_id := given.get("total_id"):
            first, slash, rest = total_id.partition("/")
            renamed = values["session_id"] + slash + rest if first == row.session_id else total_id
            values["total_id"] = self._kept_if(allowed.TOTAL_ID, renamed)
        return values

    def _value(self, name: str, value: Any) -> Any:
        match value:
            case str():
                return value and self._rules.get(name, self.stand_in)(value)
            case Tokens():
                return msgspec.structs.replace(value, model=value.model and self._model(value.model))
            case [*entries]:
                return [self._value(name, entry) for entry in entries]
            case _:
                return value

    def _tags(self, tags: dict[str, str]) -> dict[str, str]:
        rules = {"session": "session_id", "moment": "status", "arm": "arm", "task": "task"}
        return {name: self._value(rule, tags[name]) for name, rule in rules.items() if name in tags}

    def _kept_if(self, pattern: re.Pattern[str], text: str) -> str:
        return text if pattern.fullmatch(text) else self.stand_in(text)

    def _session(self, session: str) -> str:
        return self._kept_if(allowed.ID, session) if session in self._named_sessions else self.stand_in(session)

    def _model(self, model: str) -> str:
        """An alias, such as a Bedrock ARN, can name an account."""
        if allowed.MODEL.fullmatch(model):
            return model
        priced_as = self._prices.priced_as(model)
        return priced_as if priced_as in self._priced else self.stand_in(model)

    def _tool(self, name: str) -> str:
        if parts := _MCP_TOOL.fullmatch(name):
            return f"mcp__{self.stand_in(parts[1])}__{self.stand_in(parts[2])}"
        return self._kept_if(allowed.TOOL, name)

    def _of_same_size(self, prompt: str) -> str:
        """A prompt's size decides its share of the cost."""
        size = len(prompt.encode())
        return self.stand_in(prompt)[:size].ljust(size)
