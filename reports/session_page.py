"""The report on one session."""

from collections.abc import Sequence

from ..ledger.ledger import Ledger
from ..models.errors import InputError
from ..models.formats import compact, counted, duration, one_line, percent, usd, whole
from ..sql.database import Row
from .page import Block, Downloads, Figure, Fold, Link, Muted, Page, Paragraph, Section, Span, Table, Text
from .page_cells import cost, miss_cause, session_name, share, shares_table, spend_caveat, total_cost, when
from .page_files import csv_download
from .page_method import gap_causes, provenance
from .periods import Zone
from .redaction import Redactor
from .session_chart import PAUSE_SECONDS, timeline_charts
from .session_turns import agent_name, turn_anchor, turn_folds

_CSV_COLUMNS = [
    *("number", "turn_number", "requested_at", "model", "agent_id", "purpose", "context_tokens", "output_tokens"),
    *("cost_usd", "is_lower_bound", "gap_seconds", "waited_for", "miss_cause", "lost_tokens", "rebuild_usd"),
]


def session_page(ledger: Ledger, session: str, *, zone: Zone, redact: bool = False) -> Page:
    """`session` is an id, or the start of only one."""
    names, found = Redactor(redact), _find(ledger, session)
    requests, turns, calls, agents, shares, (totals,) = (
        ledger.rows(f"session/{query}", session_id=found["session_id"])
        for query in ("requests", "turns", "calls", "subagents", "shares", "totals")
    )
    found |= totals | {"missing_subagents": sum(agent["is_missing"] for agent in agents)}
    sections = [
        Section("How did context and cost grow?", _timeline(requests, zone), "timeline", "Timeline"),
        Section(
            "What did each prompt cost?",
            turn_folds(turns, requests, calls, agents, names, zone),
            "prompts",
            "Prompts",
        ),
        Section("When was the cache rebuilt?", _misses(found, requests, zone), "cache", "Cache misses"),
        Section("What did subagents cost?", _subagents(agents, names), "subagents", "Subagents"),
        Section("Where did the money go?", [shares_table(shares, found, names)] if shares else [], "shares", "Shares"),
        Section(
            "How was this worked out?",
            [provenance(ledger, zone, names), _download(requests, names)],
            "method",
            "Method",
        ),
    ]
    return Page(
        title="One session" if redact else session_name(found, names, 120),
        subtitle=_subtitle(found, names, zone),
        headline=_headline(found, requests, turns),
        caveat=spend_caveat(found) + _against_the_client(ledger, found["session_id"]),
        figures=_figures(found, requests, calls, agents),
        sections=[section for section in sections if section.blocks],
    )


def _find(ledger: Ledger, prefix: str) -> Row:
    is_possible = prefix.strip() and prefix.isprintable()
    matches = ledger.rows("session/matches", prefix=prefix.strip()) if is_possible else []
    if not matches:
        raise InputError(f"no session's id starts with {prefix!r:.80}; `costreplay session` lists them")
    if len(matches) > 1 and matches[0]["session_id"] != prefix.strip():
        lines = (f"\n  {match['session_id']}  {one_line(match['title'] or '', 40)}".rstrip() for match in matches)
        raise InputError(
            f"{matches[0]['matches']:,} sessions start with {prefix!r}; give more of the id:{''.join(lines)}"
        )
    return matches[0]


def _subtitle(session: Row, names: Redactor, zone: Zone) -> str:
    project, branch, version = session["project"], session["git_branch"], session["client_version"]
    times = dict.fromkeys(when(session[end], zone, has_time=True) for end in ("started_at", "ended_at"))
    parts = [
        f"{' to '.join(times)} ({zone.name})" if session["started_at"] else "",
        project and one_line(names.name("project", project), 120),
        branch and one_line(names.name("branch", branch), 60),
        version and names.text(f"Claude Code {one_line(version, 20)}", ""),
        names.text(one_line(session["session_id"], 80), ""),
    ]
    return " · ".join(filter(None, parts))


def _headline(session: Row, requests: Sequence[Row], turns: Sequence[Row]) -> Text:
    if not requests:
        return "This session made no request."
    if session["cost_usd"] is None:
        return "What this session cost is unknown: none of its requests has a price."
    sentence: list[Span] = ["This session cost ", total_cost(session)]
    if turns:
        sentence.append(f" over {counted(len(turns), 'prompt')}")
    dearest = max(turns, key=lambda turn: turn["cost_usd"] or 0) if len(turns) > 1 else None
    if dearest and dearest["cost_usd"]:
        sentence += ["; the dearest, ", _turn_link(dearest["turn_number"], "prompt "), ", took "]
        sentence.append(percent(dearest["cost_usd"] / session["cost_usd"]))
    return [*sentence, "."]


def _against_the_client(ledger: Ledger, session_id: str) -> str:
    for row in ledger.rows("session/reconciliation", session_id=session_id):
        return f" Claude Code's own total was {usd(row['reported_usd'])} ({gap_causes(row['explanation'])})."
    return ""


def _rebuilds(session: Row) -> str:
    return cost({"cost_usd": session["rebuild_usd"], "unpriced_requests": session["unpriced_misses"]})


def _figures(session: Row, requests: Sequence[Row], calls: Sequence[Row], agents: Sequence[Row]) -> list[Figure]:
    if not requests:
        return []
    pauses = [seconds for request in requests if (seconds := request["quiet_seconds"] or 0) >= PAUSE_SECONDS]
    is_timed = any(request["is_timed"] for request in requests)
    compactions = sum(request["follows_compaction"] and request["agent_id"] is None for request in requests)
    figures = [
        Figure("Requests", whole(session["requests"]), counted(len(calls), "tool call")),
        Figure(
            "Largest context",
            compact(session["peak_tokens"]),
            f"tokens; {counted(compactions, 'compaction')}" if compactions else "tokens",
        ),
        Figure("Pauses", whole(len(pauses) if is_timed else None), f"{duration(sum(pauses))} in all" if pauses else ""),
        Figure("Cache rebuilds", _rebuilds(session), counted(session["misses"], "miss", "misses")),
    ]
    if agents:
        spent = {
            "cost_usd": session["subagent_usd"],
            "is_lower_bound": any(agent["is_lower_bound"] or not agent["requests"] for agent in agents),
            "unpriced_requests": any(agent["unpriced_requests"] for agent in agents),
        }
        detail = "cost unknown" if spent["cost_usd"] is None else f"costing {cost(spent)}"
        figures.append(Figure("Subagents", whole(len(agents)), detail))
    return figures


def _timeline(requests: Sequence[Row], zone: Zone) -> list[Block]:
    charts = timeline_charts(requests, zone)
    if not charts:
        return []
    pointer: list[Span] = ["Each request is a row in the table of ", Link("its prompt", "prompts"), "."]
    if any(request["purpose"] == "remainder" for request in requests):
        pointer.append(" What the client's result counts beyond the recorded requests is not drawn.")
    return [*charts, Paragraph(pointer, is_aside=True)]


def _misses(session: Row, requests: Sequence[Row], zone: Zone) -> list[Block]:
    misses = [request for request in requests if request["miss_cause"]]
    if not misses:
        return []
    rows: list[list[Text]] = [
        [
            [_turn_link(miss["turn_number"], "prompt "), Muted(f", request {miss['number']}")],
            miss_cause(miss["miss_cause"], miss["agent_id"] is not None),
            usd(miss["rebuild_usd"]),
            compact(miss["lost_tokens"]),
            duration(miss["gap_seconds"]),
            when(miss["requested_at"], zone, has_time=True),
        ]
        for miss in misses
    ]
    headers = ["At", "Cause", "Rebuild", "Tokens lost", "Gap before", "Time"]
    table = Table(headers, rows, (0, 1), ["Total", "", _rebuilds(session), "", "", ""])
    return [table] if len(rows) <= 20 else [Fold(counted(len(rows), "miss", "misses"), [table], _rebuilds(session))]


def _subagents(agents: Sequence[Row], names: Redactor) -> list[Block]:
    total = sum(agent["cost_usd"] or 0 for agent in agents)
    rows: list[list[Text]] = [
        [
            [agent_name(agent, names), Muted(names.text(f" {one_line(agent['description'] or '', 80)}", ""))],
            cost(agent) if agent["requests"] else "no transcript",
            share(agent["cost_usd"], total, 2),
            whole(agent["requests"] or None),
            _turn_link(agent["turn_number"]),
        ]
        for agent in agents
    ]
    return [Table(["Subagent", "Cost", "Share", "Requests", "Prompt"], rows)] if rows else []


def _turn_link(number: int | None, word: str = "") -> Link:
    return Link(f"{word}{number}" if number else "no prompt", turn_anchor(number))


def _download(requests: Sequence[Row], names: Redactor) -> Downloads:
    named = (
        request
        | {
            "model": request["model"] and names.model(request["model"]),
            "agent_id": request["agent_id"] and names.name("subagent", request["agent_id"]),
        }
        for request in requests
    )
    rows = ([request[column] for column in _CSV_COLUMNS] for request in named)
    return Downloads([csv_download("Requests (CSV, times in UTC)", "requests.csv", _CSV_COLUMNS, rows)])
