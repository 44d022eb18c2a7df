"""A session's chart, over a part of its conversation."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from ...analysis.conversation import SHOWN, SHOWN_WHOLE, Conversation, SpokenCall, Step
from ...analysis.session import Request, Turn
from ...models.formats import compact, counted, duration, one_line, size, usd
from ..cells import cost, session_name, spend_caveat, tool_name, when
from ..meanings import MISS_CAUSES
from ..page.blocks import (
    Answer,
    Block,
    Code,
    CodeBlock,
    Entry,
    Fold,
    Go,
    Link,
    Muted,
    Page,
    Paragraph,
    Place,
    Section,
    Span,
    Strong,
    Text,
    spans,
)
from ..session.chart import STRIP_REQUESTS, request_description, timeline_charts
from ..session.page import session_figures, session_headline, session_subtitle
from ..session.prompts import PURPOSES, agent_name, interruption_note, weight_note
from .frame import View, call_anchor, pager, request_anchor, saves, to_prompt, to_request
from .listings import CALL_COSTS, call_name


def session_view(found: Conversation, here: Place, asked_request: int | None) -> View:
    """`here` names the session, and no part of it."""
    session, heading = found.session, found.session.heading
    paging = pager(here, found.part, found.parts, "conversation")
    talk = _Talk(found, here, asked_request)
    sections = [
        Section("How did context and cost grow?", _chart(found, here), "timeline"),
        Section(
            "What was said?",
            [
                *paging,
                *talk.blocks(found.entries),
                *talk.loose(found.loose_calls),
                *paging,
                Paragraph(CALL_COSTS, is_aside=True),
            ],
            "conversation",
        ),
    ]
    page = Page(
        session_name(heading.session_id, heading.title, 120),
        session_headline(session, names_prompt=False),
        spend_caveat(session.bill),
        session_figures(session) if session.requests else [],
        [section for section in sections if section.blocks],
        session_subtitle(session, False),
        answers=list(_costliest(found, here)),
    )
    tab = "studies" if "study" in dict(here.query) else "sessions"
    return View(page, tab, saves=saves(replace(here, page="report")), is_live=True)


def _typed(turn: Turn) -> str | None:
    """A bundle without text has a stand-in for it."""
    return None if re.fullmatch(r"~[0-9a-f]{0,12} *…?", turn.prompt or "") else turn.prompt


def _costliest(found: Conversation, here: Place) -> Iterator[Answer]:
    if turn := found.costliest_turn:
        name = f"{turn.turn_number}. {one_line(_typed(turn) or '(no text)', 90)}"
        yield Answer("Most expensive prompt:", [Go(name, to_prompt(here, turn.turn_number)), f" {cost(turn.cost)}"])
    lines: list[Text] = [
        [Go(call_name(call), to_request(here, call.request_id, call.call_id)), f" {usd(call.carry_usd)}"]
        for call in found.costliest_calls
        if call.carry_usd
    ]
    if lines:
        yield Answer("Most expensive calls,", "by what their results cost:", lines)


def _chart(found: Conversation, here: Place) -> list[Block]:
    """Of a long session, only the stretch around this part, since drawing is what takes time."""
    requests = found.session.requests
    first = next((entry.request.number for entry in found.entries if isinstance(entry, Step)), len(requests))
    start = max(min(first - STRIP_REQUESTS // 2, len(requests) - STRIP_REQUESTS), 0)
    drawn = requests[start : start + STRIP_REQUESTS]
    links = {request_description(request): to_request(here, request.request_id) for request in drawn}
    links |= {f"Prompt {request.turn_number}": to_prompt(here, request.turn_number) for request in drawn}
    stretch = f", requests {start + 1:,} to {start + len(drawn):,} of {len(requests):,}" * (len(drawn) < len(requests))
    return [
        replace(
            chart,
            title=chart.title + stretch,
            links=links,
            caption=[*spans(chart.caption), " A bar leads to its request."],
        )
        for chart in timeline_charts(drawn, found.session.provenance.zone, {})
    ]


class _Talk:
    def __init__(self, found: Conversation, here: Place, asked_request: int | None) -> None:
        self._here, self._asked, self._zone = here, asked_request, found.session.provenance.zone
        self._agents = {agent.agent_id: agent for agent in found.session.subagents}

    def blocks(self, entries: Sequence[Turn | Step], depth: int = 0) -> Iterator[Block]:
        for agents, group in groupby(
            entries, lambda one: one.agents[depth : depth + 1] if isinstance(one, Step) else ()
        ):
            if agents:
                yield self._subagent(agents[0], list(group), depth + 1)
                continue
            for entry in group:
                yield from [self._prompt(entry)] if isinstance(entry, Turn) else self._step(entry)

    def loose(self, calls: Sequence[SpokenCall]) -> list[Block]:
        note = Entry("event", "The transcript has no token counts for the requests that made these calls.")
        return [note, *(self._call(None, call, SHOWN) for call in calls)] if calls else []

    def _subagent(self, agent_id: str, entries: list[Turn | Step], depth: int) -> Fold:
        agent, ids = self._agents.get(agent_id), [one.request.request_id for one in entries if isinstance(one, Step)]
        summary: list[Span] = [Strong(f"Subagent: {agent_name(agent)}" if agent else "Subagent")]
        if agent:
            summary.append(Muted(f" {one_line(agent.description or '', 80)} · {counted(agent.requests, 'request')}"))
        total = cost(agent.cost) if agent and agent.cost else ""
        return Fold(summary, list(self.blocks(entries, depth)), total, f"subagent-{ids[0]}-{depth}", self._asked in ids)

    def _prompt(self, turn: Turn) -> Entry:
        title = [Strong(f"Prompt {turn.turn_number}"), Muted(f" · {when(turn.started_at, self._zone, has_time=True)}")]
        said = _typed(turn) or Muted("Its text is not in this store.")
        note = interruption_note(turn.interrupted) if turn.interrupted else []
        # The earlier prompt may be in another part.
        earlier = to_prompt(self._here, turn.interrupted and turn.interrupted.turn_number)
        note = [Go(span.text, earlier) if isinstance(span, Link) else span for span in note]
        return Entry(
            "prompt",
            title,
            [Paragraph(note, is_aside=True)] * bool(note),
            Strong(cost(turn.cost)),
            f"prompt-{turn.turn_number}",
            said,
        )

    def _step(self, step: Step) -> Iterator[Entry]:
        request, longest = step.request, SHOWN_WHOLE if step.is_whole else SHOWN
        if events := list(_events(request)):
            yield Entry("event", " ".join(events))
        facts = [
            request.model and one_line(request.model, 60),
            request.context_tokens and f"{compact(request.context_tokens)} tokens of context",
        ]
        facts += [] if request.purpose == "turn" else [PURPOSES[request.purpose]]
        place = to_request(self._here, request.request_id)
        title = [Go(f"Request {request.number}", place), Muted("".join(f" · {fact}" for fact in facts if fact))]
        blocks: list[Block] = [
            *self._rest(step, step.answer, None),
            *(self._call(step, call, longest) for call in step.calls),
        ]
        is_lost = step.answer is None and request.purpose == "turn" and not step.calls
        said = Muted("The archive does not have its text.") if is_lost else (step.answer or "")[:longest].strip()
        yield Entry("request", title, blocks, cost(request.cost), request_anchor(request.request_id), said)

    def _call(self, step: Step | None, call: SpokenCall, longest: int) -> Entry:
        title: list[Span] = [Strong(tool_name(call.tool_name)), " "]
        title += [Code(one_line(call.subject, 160)), " "] if call.subject else []
        title += [Muted(call.bucket), *([] if call.outcome == "ok" else [" ", Strong(call.outcome)])]
        texts: list[Block] = []
        for text in filter(None, (call.given, call.result)):
            texts += [CodeBlock(text[:longest]), *(self._rest(step, text, call.call_id) if step else ())]
        request_id = step.request.request_id if step else 0
        is_open = request_id == self._asked
        folds = [Fold(Muted(f"Input and result ({size(call.result_bytes)})"), texts, is_open=is_open)] if texts else []
        aside = [Muted("result "), usd(call.carry_usd), Muted(" · making "), usd(call.making_usd)]
        notes = [Paragraph(note, is_aside=True)] if (note := weight_note(call)) else []
        return Entry("call", title, [*notes, *folds], aside, call_anchor(request_id, call.call_id))

    def _rest(self, step: Step, text: str | None, call_id: str | None) -> list[Block]:
        if len(text or "") <= (SHOWN_WHOLE if step.is_whole else SHOWN):
            return []
        whole = Go("Show the rest", to_request(self._here.having(whole=1), step.request.request_id, call_id))
        return [
            Paragraph(
                f"Only the first {SHOWN_WHOLE:,} characters are shown." if step.is_whole else whole, is_aside=True
            )
        ]


def _events(request: Request) -> Iterator[str]:
    if request.pause_seconds:
        yield f"Pause of {duration(request.pause_seconds)}."
    if request.follows_compaction:
        yield f"Compacted to {compact(request.context_tokens)} tokens."
    if request.miss_cause:
        yield f"Cache miss ({MISS_CAUSES[request.miss_cause]}): {usd(request.rebuild_usd)} to rebuild."
