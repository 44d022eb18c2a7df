"""The report on one session."""

from ...analysis.session import Request, Session
from ...models.clients import CODEX
from ...models.formats import compact, counted, duration, one_line, percent, usd, whole
from ...models.periods import Zone
from ..cells import cost, miss_cause, session_name, share, shares_table, spend_caveat, total_cost, when
from ..page.blocks import (
    Block,
    Download,
    Downloads,
    Figure,
    Fold,
    Items,
    Link,
    Muted,
    Page,
    Paragraph,
    Section,
    Span,
    Table,
    Text,
    with_code,
)
from ..page.files import csv_download
from ..page.privacy import is_shown
from ..provenance import gap_causes, provenance
from ..usage.whatif import SAME_WORK, assumptions, cautions, headline
from .chart import timeline_charts
from .prompts import agent_name, turn_anchor, turn_folds

_CSV_COLUMNS = [
    *("number", "turn_number", "requested_at", "model", "agent_id", "purpose", "context_tokens", "output_tokens"),
    *("cost_usd", "is_lower_bound", "gap_seconds", "waited_for", "miss_cause", "lost_tokens", "rebuild_usd"),
]
_CALL_COLUMNS = [
    *("tool_name", "bucket", "outcome", "result_bytes", "other_blocks", "carried_tokens", "rereads", "carry_usd"),
    "hidden_weight",
]
_SUBJECT_WIDTH = 500


def session_page(session: Session, is_redacted: bool) -> Page:
    heading, zone = session.heading, session.provenance.zone
    shares = [shares_table(session.shares, session.bill)] if session.shares else []
    downloads = Downloads([_requests_csv(session.requests), _calls_csv(session)])
    method = [provenance(session.provenance, is_redacted), downloads]
    sections = [
        Section("How did context and cost grow?", _timeline(session, zone), "timeline", "Timeline"),
        Section("What did each prompt cost?", turn_folds(session), "prompts", "Prompts"),
        Section("When was the cache rebuilt?", _misses(session, zone), "cache", "Cache misses"),
        Section("What did subagents cost?", _subagents(session), "subagents", "Subagents"),
        Section("Where did the money go?", shares, "shares", "Shares"),
        Section("How was this worked out?", method, "method", "Method"),
    ]
    against_the_client = "".join(
        f" The difference comes from: {gap_causes(row.explanation)}."
        if session.bill.short_sessions
        else f" Claude Code's own total was {usd(row.reported_usd)} ({gap_causes(row.explanation)})."
        for row in session.reported
    )
    return Page(
        title="One session" if is_redacted else session_name(heading.session_id, heading.title, 120),
        subtitle=session_subtitle(session, is_redacted),
        headline=session_headline(session),
        caveat=spend_caveat(session.bill) + against_the_client,
        figures=session_figures(session) if session.requests else [],
        sections=[section for section in sections if section.blocks],
    )


def session_subtitle(session: Session, is_redacted: bool) -> str:
    heading, zone = session.heading, session.provenance.zone
    times = dict.fromkeys(when(moment, zone, has_time=True) for moment in (heading.started_at, heading.ended_at))
    parts = [
        f"{' to '.join(times)} ({zone.name})" if heading.started_at else "",
        one_line(heading.project or "", 120),
        one_line(heading.git_branch or "", 60),
        f"{'Codex' if heading.client == CODEX else 'Claude Code'} {one_line(heading.client_version or '', 20)}"
        if is_shown(heading.client_version)
        else "",
        "" if is_redacted else one_line(heading.session_id, 80),
    ]
    return " · ".join(filter(None, parts))


def session_headline(session: Session, names_prompt: bool = True) -> Text:
    turns, whole_usd = session.turns, session.bill.cost.usd
    if not session.requests:
        return "This session made no request."
    if whole_usd is None:
        return "What this session cost is unknown: none of its requests has a price."
    sentence: list[Span] = ["This session cost ", total_cost(session.bill.cost)]
    if turns:
        sentence.append(f" over {counted(len(turns), 'prompt')}")
    dearest = max(turns, key=lambda turn: turn.cost.usd or 0) if names_prompt and len(turns) > 1 else None
    if dearest and dearest.cost.usd:
        link = _turn_link(dearest.turn_number, "prompt ")
        sentence += ["; the most expensive, ", link, ", took ", percent(dearest.cost.usd / whole_usd)]
        if dearest.interrupted:
            sentence += [
                ", with any work that it took over from ",
                _turn_link(dearest.interrupted.turn_number, "prompt "),
            ]
    return [*sentence, "."]


def session_figures(session: Session) -> list[Figure]:
    requests = session.requests
    pauses = [request.pause_seconds for request in requests if request.pause_seconds]
    is_timed = any(request.is_timed for request in requests)
    compactions = sum(request.follows_compaction and request.agent_id is None for request in requests)
    figures = [
        Figure("Requests", whole(session.bill.spend.requests), counted(len(session.calls), "tool call")),
        Figure(
            "Largest context",
            compact(session.peak_tokens),
            f"tokens; {counted(compactions, 'compaction')}" if compactions else "tokens",
        ),
        Figure("Pauses", whole(len(pauses) if is_timed else None), f"{duration(sum(pauses))} in all" if pauses else ""),
        Figure("Cache rebuilds", cost(session.rebuilds), counted(len(session.misses), "miss", "misses")),
    ]
    if session.subagents:
        spent = session.subagents_cost
        detail = "cost unknown" if spent.usd is None else f"costing {cost(spent)}"
        figures.append(Figure("Subagents", whole(len(session.subagents)), detail))
    return figures


def _timeline(session: Session, zone: Zone) -> list[Block]:
    requests, replay = session.requests, session.replay
    charts = timeline_charts(requests, zone, replay.context_tokens if replay else {})
    if not charts:
        return []
    pointer: list[Span] = ["Each request is a row in the table of ", Link("its prompt", "prompts"), "."]
    if any(request.purpose == "remainder" for request in requests):
        pointer.append(" Cost that only the final total of claude -p records is not drawn.")
    if replay is None:
        return [*charts, Paragraph(pointer, is_aside=True)]
    assumed = Fold("What the replay assumes", [Items([*assumptions(replay.result), with_code(SAME_WORK)])])
    result = Paragraph(" ".join([headline(replay.result), *cautions(replay.result)]))
    return [result, *charts, Paragraph(pointer, is_aside=True), assumed]


def _misses(session: Session, zone: Zone) -> list[Block]:
    rows: list[list[Text]] = [
        [
            [_turn_link(miss.turn_number, "prompt "), Muted(f", request {miss.number}")],
            miss_cause(miss.miss_cause or "", miss.agent_id is not None),
            usd(miss.rebuild_usd),
            compact(miss.lost_tokens),
            duration(miss.gap_seconds),
            when(miss.requested_at, zone, has_time=True),
        ]
        for miss in session.misses
    ]
    headers, total = ["At", "Cause", "Rebuild", "Tokens lost", "Pause before", "Time"], cost(session.rebuilds)
    tables: list[Block] = [Table(headers, rows, (0, 1), ["Total", "", total, "", "", ""])] if rows else []
    return tables if len(rows) <= 20 else [Fold(counted(len(rows), "miss", "misses"), tables, total)]


def _subagents(session: Session) -> list[Block]:
    rows: list[list[Text]] = [
        [
            [agent_name(agent), Muted(f" {one_line(agent.description or '', 80)}" * is_shown(agent.description))],
            cost(agent.cost) if agent.cost else "no transcript",
            share(agent.cost and agent.cost.usd, session.subagents_cost.usd, 2),
            whole(agent.requests or None),
            _turn_link(agent.turn_number),
        ]
        for agent in session.subagents
    ]
    return [Table(["Subagent", "Cost", "Share", "Requests", "Prompt"], rows)] if rows else []


def _turn_link(number: int | None, word: str = "") -> Link:
    return Link(f"{word}{number}" if number else "no prompt", turn_anchor(number))


def _requests_csv(requests: list[Request]) -> Download:
    rows = (
        [costs[column] if column in costs else getattr(request, column) for column in _CSV_COLUMNS]
        for request in requests
        for costs in [{"cost_usd": request.cost.usd, "is_lower_bound": request.cost.is_lower_bound}]
    )
    return csv_download("Requests (CSV, times in UTC)", "requests.csv", _CSV_COLUMNS, rows)


def _calls_csv(session: Session) -> Download:
    places: dict[int | None, tuple[int, int | None]] = {
        request.request_id: (request.number, request.turn_number) for request in session.requests
    }
    rows = (
        [
            *places.get(call.request_id, (None, None)),
            *(getattr(call, column) for column in _CALL_COLUMNS),
            call.subject and one_line(call.subject, _SUBJECT_WIDTH),
        ]
        for call in session.calls
    )
    headers = ["request_number", "turn_number", *_CALL_COLUMNS, "subject"]
    return csv_download("Tool calls (CSV)", "tool_calls.csv", headers, rows)
