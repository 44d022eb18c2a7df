"""Transcripts for what the demo lacks. They are dated from now, so that a block and a limit's window are open."""

import json
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

Json = dict[str, Any]

_NOW = datetime.now(UTC)
_SCORES = {"correctness": 5, "specificity": 4, "completeness": 4, "hallucination_safety": 5}


def write_recent_sessions(folder: Path) -> None:
    for session, model in (("recent", "claude-sonnet-4-6"), ("unpriced", "a-model-with-no-price")):
        call = _call(f"{session}-call", "Bash", command="an-unknown-program")
        lines = [
            _line(40, "user", "Look around"),
            _reply(39, [call], model),
            _line(38, "user", [_result(call)]),
            _reply(2, "Done.", model),
        ]
        _write(folder / f"{session}.jsonl", lines, session)
    readings = (_reading(minutes_ago, used) for minutes_ago, used in ((39, 10), (2, 30)))
    (folder / "status.jsonl").write_text("".join(f"{json.dumps(one)}\n" for one in readings), encoding="utf-8")


def write_subagent_trial(folder: Path) -> None:
    answer = {"tool_calls": 1, "files_inspected": 1, "answer": "Admins"}
    verdict = {"agent_a": _SCORES, "agent_b": _SCORES, "verdict": "tie", "verdict_reasoning": "Both are right."}
    prompt, parent = "Who can issue a refund?", [_line(60, "user", "Compare them")]
    for start, (agent, block) in zip(
        (50, 40, 30), {"one": answer, "two": answer, "judge": verdict}.items(), strict=True
    ):
        launch = _call(f"start-{agent}", "Agent", subagent_type=agent, prompt=prompt)
        search = _call(f"search-{agent}", "Bash", command="grep refund app.py")
        summary = {"toolUseResult": {"agentId": agent, "totalTokens": 100}}
        parent += [_reply(start, [launch]), _line(start - 5, "user", [_result(launch)]) | summary]
        lines = [
            _line(start - 1, "user", prompt),
            _reply(start - 2, [search]),
            _line(start - 3, "user", [_result(search)]),
            _reply(start - 4, f"```json\n{json.dumps(block)}\n```"),
        ]
        own = (line | {"isSidechain": True, "agentId": agent} for line in lines)
        _write(folder / "trial" / "subagents" / f"agent-{agent}.jsonl", own, "trial")
    _write(folder / "trial.jsonl", parent, "trial")


def _line(minutes_ago: int, role: str, content: str | list[Json], **more: Any) -> Json:
    time = (_NOW - timedelta(minutes=minutes_ago)).isoformat()
    return {"type": role, "timestamp": time, "message": {"role": role, "content": content, **more}}


def _reply(minutes_ago: int, content: str | list[Json], model: str = "claude-sonnet-4-6") -> Json:
    """Its context is too large for a small model's window."""
    blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
    usage = {"input_tokens": 10, "output_tokens": 100, "cache_creation_input_tokens": 300_000 - minutes_ago}
    name = f"msg_{model}_{minutes_ago}"
    return _line(minutes_ago, "assistant", blocks, id=name, model=model, usage=usage, stop_reason="end_turn")


def _call(name: str, tool: str, **given: str) -> Json:
    return {"type": "tool_use", "id": name, "name": tool, "input": given}


def _result(call: Json) -> Json:
    return {"type": "tool_result", "tool_use_id": call["id"], "content": "ok"}


def _reading(minutes_ago: int, used: int) -> Json:
    """From the status line. Its total is above that of the transcript."""
    window = {"used_percentage": used, "resets_at": _NOW.timestamp() + 3600}
    return {
        "session_id": "recent",
        "tap_time": _NOW.timestamp() - 60 * minutes_ago,
        "cost": {"total_cost_usd": used},
        "rate_limits": {"five_hour": window, "seven_day": window},
    }


def _write(path: Path, lines: Iterable[Json], session: str) -> None:
    shared = {"sessionId": session, "cwd": "/work/shop", "version": "2.1.358"}
    records = (line | shared | {"uuid": f"{path.stem}-{number}"} for number, line in enumerate(lines))
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{json.dumps(record)}\n" for record in records), encoding="utf-8")
