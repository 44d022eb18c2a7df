"""A session's prompts, each as a fold that opens to its requests and calls."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from ...analysis.session import Call, Interruption, Request, Session, Subagent, Turn
from ...analysis.spend import Cost
from ...models.formats import compact, counted, duration, one_line, size, usd
from ...models.periods import Zone
from ..cells import cost, tool_name, when
from ..meanings import CACHE_STATES, MISS_CAUSES
from ..page.blocks import Block, Code, Fold, Link, Muted, Paragraph, Quotation, Share, Span, Strong, Table, Text
from ..page.privacy import is_shown

_SUMMARY_WIDTH = 70
_QUOTED_WIDTH = 1500
_MOST_REQUESTS = 500
_HEADERS = ["Request", "Cost", "Context", "Result size", "Result cost"]
_KEY = (
    "Open a prompt for its requests. "
    "A result's cost is that of adding it to the context, and of reading it again at every later request."
)
PURPOSES = {
    "turn": "replied",
    "compaction": "compacted the conversation",
    "advisor": "asked an advisor",
    "declined": "declined partway, and another model took over",
    "refused": "refused, which is free",
    "side": "a request outside the conversation",
    "remainder": "the rest of Claude Code's own total",
}


def turn_anchor(number: int | None) -> str:
    return f"prompt-{number or 0}"


def agent_name(agent: Subagent) -> str:
    return one_line(agent.agent_type or "subagent", 40)


def interruption_label(interrupted: Interruption) -> str:
    earlier = f"prompt {interrupted.turn_number}"
    return f"after {earlier} was stopped" if interrupted.is_stopped else f"interrupted {earlier}"


def interruption_note(interrupted: Interruption) -> list[Span]:
    earlier = Link(f"prompt {interrupted.turn_number}", turn_anchor(interrupted.turn_number))
    if interrupted.is_stopped:
        return ["It came after ", earlier, " was stopped partway, so its cost includes any of that work that went on."]
    return ["It came while ", earlier, " was still at work, so its cost includes the rest of that work."]


def weight_note(call: Call) -> str:
    """Why a result cost more than its size suggests; empty if it did not."""
    if call.hidden_weight is None:
        return ""
    cause = {
        "tool-definitions": f"Loaded {counted(call.other_blocks, 'tool description')}",
        "attachments": f"Returned {counted(call.other_blocks, 'image or document', 'images or documents')}",
        "unrecorded": "More entered the context with it than its text, such as a skill or a reminder",
    }[call.hidden_weight]
    rereads = f", read again by {counted(call.rereads, 'later request')}" if call.rereads else ""
    return f"{cause}: about {compact(call.carried_tokens)} tokens{rereads}."


def turn_folds(session: Session) -> list[Block]:
    requests, turns, agents, zone = session.requests, session.turns, session.subagents, session.provenance.zone
    requests_of, calls_of = defaultdict[int | None, list[Request]](list), defaultdict[int | None, list[Call]](list)
    for request in requests:
        requests_of[request.turn_number].append(request)
    for call in session.calls:
        calls_of[call.request_id].append(call)
    agent_names = {agent.agent_id: agent_name(agent) for agent in agents}
    started = Counter(agent.turn_number for agent in agents)
    dearest = max((turn.cost.usd or 0 for turn in turns), default=0)
    folds: list[Block] = [Paragraph(_KEY, is_aside=True)] if requests else []
    if unprompted := requests_of[None]:
        table = _requests_table(unprompted, calls_of, agent_names)
        folds.append(
            Fold(Muted("Requests with no recorded prompt"), [table], cost(_summed(unprompted)), turn_anchor(None))
        )
    for turn in turns:
        own, prompt = requests_of[turn.turn_number], turn.prompt or "(not recorded)"
        blocks: list[Block] = [Paragraph(_opening(turn, own, zone), is_aside=True)]
        if len(prompt) > _SUMMARY_WIDTH:
            blocks.insert(0, Quotation(prompt[:_QUOTED_WIDTH] + ("…" if len(prompt) > _QUOTED_WIDTH else "")))
        if turn.interrupted:
            blocks.append(Paragraph(interruption_note(turn.interrupted), is_aside=True))
        if own:
            blocks.append(_requests_table(own, calls_of, agent_names))
        summary = [
            Strong(f"{turn.turn_number}. "),
            one_line(prompt, _SUMMARY_WIDTH),
            Muted(_events(turn, own, started[turn.turn_number])),
        ]
        bar = Share((turn.cost.usd or 0) / dearest if dearest else None, cost(turn.cost))
        folds.append(Fold(summary, blocks, bar, turn_anchor(turn.turn_number)))
    return folds


def _summed(requests: Sequence[Request]) -> Cost:
    return Cost.total(request.cost for request in requests)


def _events(turn: Turn, requests: Sequence[Request], agents: int) -> str:
    misses = sum(bool(request.miss_cause) for request in requests)
    events = [
        turn.interrupted and interruption_label(turn.interrupted),
        agents and counted(agents, "subagent"),
        misses and counted(misses, "cache miss", "cache misses"),
        any(request.follows_compaction for request in requests) and "compacted",
    ]
    return "".join(f" · {event}" for event in events if event)


def _opening(turn: Turn, requests: Sequence[Request], zone: Zone) -> str:
    facts = [
        turn.started_at and when(turn.started_at, zone, has_time=True),
        turn.gap_seconds and f"{duration(turn.gap_seconds)} after the previous request",
        turn.cache_state and f"cache {CACHE_STATES[turn.cache_state]}",
        turn.carried_tokens and f"{compact(turn.carried_tokens)} tokens of earlier conversation",
        counted(sum(request.purpose != "remainder" for request in requests), "request"),
    ]
    return " · ".join(str(fact) for fact in facts if fact)


def _requests_table(
    requests: Sequence[Request], calls_of: dict[int | None, list[Call]], agent_names: dict[str, str]
) -> Table:
    rows: list[list[Text]] = []
    for request in requests[:_MOST_REQUESTS]:
        own = [cost(request.cost), compact(request.context_tokens)]
        if happened := _before(request, is_first=not rows):
            rows.append([Strong(happened), "", "", "", ""])
        agent = f"↳ {agent_names.get(request.agent_id, 'subagent')}: " if request.agent_id else ""
        for action, *figures in _actions(request, calls_of.get(request.request_id, [])):
            rows.append([[Muted(f"#{request.number} {agent}"), *action], *own, *figures])
            own = ["", ""]
    if rest := requests[_MOST_REQUESTS:]:
        rows.append([Muted(f"{counted(len(rest), 'more request')}, in the CSV files"), cost(_summed(rest)), "", "", ""])
    return Table(_HEADERS, rows)


def _before(request: Request, is_first: bool) -> str:
    seconds, cause = request.pause_seconds, request.miss_cause
    happened = [
        f"Pause of {duration(seconds)}." if seconds and not is_first else "",
        "Compaction." if request.follows_compaction else "",
        f"Cache miss ({MISS_CAUSES[cause]}): {usd(request.rebuild_usd)} to rebuild." if cause else "",
    ]
    return " ".join(filter(None, happened))


def _actions(request: Request, calls: Sequence[Call]) -> Iterator[tuple[list[Span], str, str]]:
    if not calls:
        yield [Muted(PURPOSES[request.purpose])], "", ""
    for call in calls:
        action: list[Span] = [tool_name(call.tool_name), " "]
        if call.subject and is_shown(call.subject):
            action += [Code(one_line(call.subject, 140)), " "]
        action.append(Muted(call.bucket))
        if call.outcome != "ok":
            action += [" ", Strong(call.outcome)]
        if note := weight_note(call):
            action.append(Muted(f" · {note}"))
        yield (
            action,
            "no text" if call.other_blocks and not call.result_bytes else size(call.result_bytes),
            usd(call.carry_usd),
        )
