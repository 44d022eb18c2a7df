"""Reads the lines of a rollout into rows, in order, from the state that its earlier lines left."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from typing import Any, ClassVar

import msgspec
from xxhash import xxh3_64_hexdigest, xxh3_64_intdigest

from ....models.clients import CODEX
from ....models.tool_input import LONGEST_VALUE
from ...byte_search import contains
from ...piece import Piece
from ...rows import Agent, Mark, Place, Problem, Prompt, Response, Result, Row, byte_length, request_id_of
from . import records
from .calls import call_of, outcome_of
from .limits import readings_of
from .lines import Record, moment_of, payload_of, records_in
from .records import DECODE_ERRORS, Event, Info, Item, State, Usage, text_of
from .threads import end_response, follow_copy, take_in_meta, thread_named_by

CALLS = (b"function_call", b"custom_tool_call", b"local_shell_call", b"web_search_call", b"tool_search_call")
OUTPUTS = (b"function_call_output", b"custom_tool_call_output", b"tool_search_output")
# As a fork's copies are ranked in Claude Code's files.
COPY_RANK = 2
_OPENING_BYTES = 500
_MOST_PROBLEMS, _MOST_RECORDED = 10_000, 8
_FIRST_WITH_CALLS_FIRST, _FIRST_WITH_RECORDS = [0, 87], [0, 151]
_MINUTE_BYTES = len("2026-01-01T00:00")
_SPAWNED = re.compile(rb'"output": ?"\{\\"agent_id\\": ?\\"([\w-]{1,100})\\"')
_USAGE_SIGN = re.compile(rb'token_count|token_usage|"input_tokens"')
_ANY_KIND = re.compile(rb'"payload": ?\{"\w+": ?"[^"]+"')


class RolloutReader:
    """Costs and details are apart, so that a question about costs need not decode calls and their results."""

    def __init__(self, piece: Piece, *, costs: bool = True, details: bool = True) -> None:
        self.rows: list[Row] = []
        self.first_at: datetime | None = None
        self.state = State()
        with suppress(*DECODE_ERRORS):
            self.state = msgspec.json.decode(piece.context or "{}", type=State)
        self._file, self._named_thread = (piece.piece_id, piece.source_id), thread_named_by(piece.path)
        self._wants_costs, self._wants_details = costs, details
        self._problems = 0

    @property
    def session_id(self) -> str:
        return self.state.session or self._named_thread

    @property
    def root(self) -> str:
        return self.state.root or self._named_thread

    def read(self, content: bytes, first_line: int) -> None:
        state, readers = self.state, self._READERS
        for record in records_in(content, first_line):
            if self.first_at is None:
                self.first_at = moment_of(record[2])
            if state.copied_at:
                follow_copy(state, moment_of(record[2]))
            if reader := readers.get(record[1]):
                try:
                    reader(self, record)
                except DECODE_ERRORS:
                    self._read_damage(record)

    def _place(self, record: Record) -> Place:
        return *self._file, record[0], self.session_id, moment_of(record[2])

    def _agent(self) -> str | None:
        state = self.state
        return None if state.thread == state.session or state.copied_at else state.thread

    def _read_damage(self, record: Record) -> None:
        if self._wants_costs:
            self._add_problem(record)

    def _add_problem(self, record: Record) -> None:
        number, kind, _, line = record
        is_billed = kind in (b"token_count", b"token_usage_record") or (
            kind is None and bool(_USAGE_SIGN.search(line) or (line[:1] == b"{" and not _ANY_KIND.search(line)))
        )
        self._problems += 1
        if is_billed or self._problems <= _MOST_PROBLEMS:
            reason = "not a whole, valid record"
            self.rows.append(Problem(*self._file, number, None, None, reason=reason, may_be_billed=is_billed or None))

    def _read_meta(self, record: Record) -> None:
        take_in_meta(self.state, payload_of(record[3], records.SessionMeta), moment_of(record[2]))

    def _read_turn(self, record: Record) -> None:
        turn, state = payload_of(record[3], records.TurnContext), self.state
        follow_copy(state, None, turn.turn_id)
        state.model = turn.model or state.model
        if turn.cwd and not state.copied_at:
            state.cwd = turn.cwd
        if record[1] != b"turn_context":
            end_response(state)

    def _read_settings(self, record: Record) -> None:
        settings = payload_of(record[3], records.SettingsApplied).thread_settings
        self.state.tier, self.state.model = settings.service_tier, self.state.model or settings.model

    def _read_count(self, record: Record) -> None:
        count, state = payload_of(record[3], records.TokenCount), self.state
        info, before = count.info or Info(), state.total
        usage = info.last_token_usage or (info.total_token_usage and info.total_token_usage.since(before))
        if usage:
            state.total = info.total_token_usage.key() if info.total_token_usage else f"{usage.key()}@{record[2]}"
        self._read_limits(record, count.rate_limits, is_fresh=state.total != before)
        if not (usage and state.total):
            return
        if state.recorded and (own := usage.key()) in state.recorded:
            state.recorded = state.recorded[state.recorded.index(own) + 1 :]
        # The thread that was copied may know the request by its record, which a copy can leave out.
        elif state.copied_at and state.is_from(_FIRST_WITH_RECORDS):
            end_response(state)
        # A thread that goes on from another's file may first repeat that one's last count.
        elif state.total != before and (before is None or before != state.thread or state.first_line):
            self._add_request(record, usage, state.total)

    def _read_limits(self, record: Record, rate_limits: msgspec.Raw, *, is_fresh: bool) -> None:
        """Figures that a new request repeats show that they still hold, which is worth noting once a minute."""
        state, limits, minute = self.state, xxh3_64_intdigest(memoryview(rate_limits)), record[2][:_MINUTE_BYTES]
        if limits != state.limits or (is_fresh and minute != state.limits_minute):
            state.limits, state.limits_minute = limits, minute
            if self._wants_details and not state.copied_at:
                self.rows += readings_of(self._place(record), rate_limits)

    def _read_usage_record(self, record: Record) -> None:
        found, state = payload_of(record[3], records.UsageRecord), self.state
        state.recorded = (*state.recorded[-_MOST_RECORDED:], found.usage.key())
        state.model = state.model or (found.model and found.model[:200])
        name = found.response_id or (found.thread_token_usage or found.usage).key()
        self._add_request(record, found.usage, name, found.response_id)

    def _add_request(self, record: Record, usage: Usage, distinction: str, response_id: str | None = None) -> None:
        # After a compaction, the last usage is only an estimate of the context.
        if not usage.input_tokens and not usage.output_tokens:
            return
        state = self.state
        read = min(usage.cached_input_tokens or 0, usage.input_tokens)
        written = min(usage.cache_write_input_tokens or 0, usage.input_tokens - read)
        fresh = usage.input_tokens - read - written
        message = "codex-" + xxh3_64_hexdigest(f"{self.root} {distinction} {usage.output_tokens}".encode())
        name = f"{message}:{fresh}:{read}:{written}"
        if state.last_request is None and state.first_line is None and state.version:
            state.do_calls_follow = not state.is_from(_FIRST_WITH_CALLS_FIRST)
        if self._wants_costs:
            # The counts are written once the tools have finished, so their own time is late.
            started_at = moment_of(state.first_at or record[2])
            response = Response(
                self._file[0],
                self._file[1],
                state.first_line or record[0],
                self.session_id,
                started_at,
                request_name=name,
                request_id=(request_id := request_id_of(name)),
                message_id=request_id,
                purpose="turn",
                input_tokens=fresh,
                output_tokens=usage.output_tokens,
                cache_read_tokens=read,
                cache_write_5m_tokens=written,
                cache_write_1h_tokens=0,
                output_bytes=0,
                last_line=record[0],
            )
            response.api_request_id, response.reasoning_tokens = response_id, usage.reasoning_output_tokens
            # All of the input is cached, whether or not any is billed as written.
            response.cached_tokens, response.ended_at = usage.input_tokens, started_at
            if state.last_at != state.first_at:
                response.ended_at = moment_of(state.last_at) or started_at
            self._add_response(response)
        state.last_request, state.is_announced = name, state.is_announced or not state.copied_at
        end_response(state)

    def _add_response(self, response: Response) -> None:
        state = self.state
        response.client, response.model, response.thread_key = CODEX, state.model, self._agent()
        response.cwd, response.git_branch, response.client_version = state.cwd, state.branch, state.version
        response.stop_reason = "completed" if state.do_calls_follow else "tool_use" if state.calls else "end_turn"
        response.is_fast, response.is_flex = state.tier in ("priority", "fast") or None, state.tier == "flex" or None
        response.copy_rank = COPY_RANK if state.copied_at else None
        self.rows.append(response)
        if response.thread_key and not state.is_announced:
            place = (*self._file, response.last_line, response.session_id, response.logged_at)
            self.rows.append(Agent(*place, agent_id=response.thread_key, agent_type=state.agent_type))

    def _note_output(self, record: Record) -> None:
        state = self.state
        if not state.do_calls_follow:
            state.last_at = record[2].decode(errors="replace")
            if state.first_line is None:
                state.first_line, state.first_at = record[0], state.last_at

    def _read_message(self, record: Record) -> None:
        line = record[3]
        if contains(line, b'"role":"assistant"', 0, _OPENING_BYTES) or (
            not contains(line, b'"role":"', 0, _OPENING_BYTES) and payload_of(line, Item).role == "assistant"
        ):
            self._note_output(record)

    def _read_call(self, record: Record) -> None:
        state = self.state
        self._note_output(record)
        state.calls += 1
        # A total is short if the subagent's file is missing, and the call says which request to mark.
        if not (self._wants_costs if contains(record[3], b"spawn_agent") else self._wants_details):
            return
        if (item := self._item(record)) is None:
            return
        by_place = xxh3_64_hexdigest(f"{self.root} {state.last_request} {state.calls}".encode())
        call = call_of(self._place(record), item, item.call_id or item.id or f"call_{by_place}", state.cwd)
        if state.do_calls_follow and state.last_request:
            call.request_name, call.request_id = state.last_request, request_id_of(state.last_request)
        call.response_line = state.first_line
        self.rows.append(call)
        if record[1] == b"web_search_call":
            outcome = "error" if item.status == "failed" else "ok"
            self.rows.append(Result(*self._place(record), tool_call_id=call.tool_call_id, outcome=outcome))

    def _read_output(self, record: Record) -> None:
        spawned = contains(record[3], b"agent_id", 0, _OPENING_BYTES) and _SPAWNED.search(record[3], 0, _OPENING_BYTES)
        if not (self._wants_costs if spawned else self._wants_details):
            return
        if (item := self._item(record)) is None or not item.call_id:
            return
        text = text_of(item.output)
        result = Result(*self._place(record), tool_call_id=item.call_id, outcome=outcome_of(text))
        result.result_bytes, result.result_end = byte_length(text), text[-LONGEST_VALUE:]
        if isinstance(item.output, list):
            result.other_blocks = sum(block.text is None for block in item.output)
        self.rows.append(result)
        if spawned and not self.state.copied_at:
            self.rows.append(Agent(*self._place(record), agent_id=spawned[1].decode(), tool_call_id=item.call_id))

    def _item(self, record: Record) -> Item | None:
        try:
            return payload_of(record[3], Item)
        except DECODE_ERRORS:
            return self._add_problem(record)

    def _read_item(self, record: Record) -> None:
        if contains(record[3], b'"UserMessage"') or contains(record[3], b'"SubAgentActivity"'):
            self._read_event(record)

    def _read_event(self, record: Record) -> None:
        outer, state = payload_of(record[3], Event), self.state
        event = outer.item or outer
        if event.type in ("user_message", "UserMessage"):
            end_response(state)
            if self._wants_costs and state.thread == state.session:
                self._add_prompt(record, (event.message or text_of(event.content)).strip())
        agent_id = event.agent_thread_id if event.kind == "started" else event.new_thread_id
        if agent_id and self._wants_costs and not state.copied_at:
            call_id = event.call_id or event.event_id or event.id
            self.rows.append(Agent(*self._place(record), agent_id=agent_id, tool_call_id=call_id))

    def _add_prompt(self, record: Record, words: str) -> None:
        """Its line has no id that copies and rewritten files keep, so it is known by what came before it."""
        state = self.state
        uuid = xxh3_64_hexdigest(f"{self.root} {state.total} {words}".encode())
        prompt = Prompt(*self._place(record), uuid=uuid, kind="typed", prompt=words, client=CODEX)
        prompt.cwd, prompt.git_branch, prompt.client_version = state.cwd, state.branch, state.version
        prompt.copy_rank = COPY_RANK if state.copied_at else None
        self.rows.append(prompt)

    def _read_mark(self, record: Record) -> None:
        if self._wants_costs and not self.state.copied_at:
            kind = "compaction" if record[1] == b"compacted" else "interrupt"
            self.rows.append(Mark(*self._place(record), kind=kind, thread_key=self._agent()))

    _READERS: ClassVar[dict[bytes | None, Callable[[Any, Record], None]]] = {
        None: _read_damage,
        b"session_meta": _read_meta,
        b"thread_settings_applied": _read_settings,
        b"token_count": _read_count,
        b"token_usage_record": _read_usage_record,
        b"reasoning": _note_output,
        b"message": _read_message,
        b"item_completed": _read_item,
        **dict.fromkeys((b"turn_context", b"task_started", b"turn_started"), _read_turn),
        **dict.fromkeys((b"user_message", b"collab_agent_spawn_end", b"sub_agent_activity"), _read_event),
        **dict.fromkeys((b"compacted", b"turn_aborted"), _read_mark),
        **dict.fromkeys(CALLS, _read_call),
        **dict.fromkeys(OUTPUTS, _read_output),
    }
