"""Hands a study's runs to the SQL models, and fills each run with what they find."""

from collections import Counter

from ..sql.database import Row
from .answers import Answers, last_json_block
from .reading import Reading
from .runs import Call, Cohort, Run
from .study import Outside

_FROM_COSTS = (
    *("cost_usd", "paced_usd", "isolated_usd", "short_cache_usd", "token_equiv", "is_lower_bound", "requests"),
    *("input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens", "model", "cache_lifetime_seconds"),
    *("cache_state", "carried_tokens", "opening_tokens", "opening_read_tokens", "ended_at"),
)
_ENDINGS = {
    "error_max_budget_usd": "the budget",
    "error_max_turns": "the limit on turns",
    "max-turns": "the limit on turns",
    "interrupt": "an interruption",
    "api-error": "an error",
    "max_tokens": "the limit on output",
    "tool_use": "no final answer",
    "refusal": "a refusal",
}


def measure(reading: Reading, runs: list[Run], outside: dict[str, Outside]) -> None:
    shared = _set_apart_shared_sessions(reading, runs)
    register(reading, runs)
    study = str(reading.study.path)
    if any(run.snapshot_ids for run in runs):
        for delta in reading.ledger.rows("study/deltas", study=study):
            run = runs[int(delta["run_id"])]
            run.reported_usd, run.is_counter_reset = delta["reported_usd"], delta["is_counter_reset"]
            run.reported_precision_usd = delta["reported_precision_usd"]
    session_ids = {member.session_id for run in runs for member in run.members} | outside.keys()
    if not session_ids and not shared:
        return
    sessions = {row["session_id"]: row for row in reading.rows_for_sessions("study/sessions", session_ids)}
    costs = {row["run_id"]: row for row in reading.ledger.rows("study/costs", study=study)}
    results = {row["source_id"]: row for row in reading.ledger.rows("study/results")}
    unreadable = {row["source_id"]: row["lines"] for row in reading.ledger.rows("study/unreadable_lines")}
    endings = {row["run_id"]: row["kind"] for row in reading.ledger.rows("study/endings", study=study)}
    for run_id, run in enumerate(runs):
        if cost := costs.get(run_id):
            _take_costs(run, cost, endings.get(run_id), sessions)
        elif run.members and run.members[0].turn_id:
            run.ending = "no response"
        if result := results.get(run.source_id):
            _take_result(run, result)
        files = {run.source_id, *((cost and cost["source_ids"]) or ())}
        run.unreadable_lines = sum(unreadable.get(source_id, 0) for source_id in files)
    source_ids = {run.source_id for run in runs} | {n for cost in costs.values() for n in cost["source_ids"] or ()}
    answers = Answers(reading.ledger, set(filter(None, source_ids)))
    _take_shares_and_calls(reading, runs, answers)
    _take_cohorts(reading, runs, session_ids)
    _take_answers(reading, runs, answers, costs, results)
    reading.study.outside = _cost_outside(runs, outside, sessions)


def register(reading: Reading, runs: list[Run]) -> None:
    """Puts the runs, as far as they are known, where the models and the `runs` view read them."""
    study, database = str(reading.study.path), reading.ledger.database
    given = ("setting", "arm", "task", "passed", "discarded", "cost_usd", "reported_usd", "token_equiv", "tool_calls")
    with database.transaction():
        for table in ("study_runs", "study_members"):
            database.delete(table, "study", [study])
        database.insert(
            "study_runs",
            (
                {"study": study, "run_id": run_id, "rep": str(run.rep)}
                | {name: getattr(run, name) for name in given}
                | dict(zip(("before_source_id", "after_source_id"), run.snapshot_ids or (), strict=False))
                for run_id, run in enumerate(runs)
                if not (run.subagent and run.subagent.is_judge)
            ),
        )
        database.insert(
            "study_members",
            (
                {"study": study, "run_id": run_id, "is_root": number == 0 and bool(member.agent_id), **member._asdict()}
                for run_id, run in enumerate(runs)
                for number, member in enumerate(run.members)
            ),
        )


def _set_apart_shared_sessions(reading: Reading, runs: list[Run]) -> list[Run]:
    """Files of one resumed session each keep their own result, but the session's requests cannot be shared out."""
    claims = Counter(member for run in runs if run.source_id for member in run.members)
    shared = [run for run in runs if run.source_id and any(claims[member] > 1 for member in run.members)]
    if shared:
        reading.study.notices.append(
            f"{len(shared)} files, such as {shared[0].origin}, share a session with another run, so only their "
            'reported cost is known; a source of kind "sessions" can cut one session into tasks'
        )
    for run in shared:
        run.members = []
    return shared


def _take_costs(run: Run, cost: Row, ending: str | None, sessions: dict[str, Row]) -> None:
    for name in _FROM_COSTS:
        setattr(run, name, cost[name])
    run.unpriced_models, run.pauses = cost["unpriced_models"] or [], cost["pauses"] or []
    session = sessions.get(run.members[0].session_id, {})
    run.client_version = cost["client_version"] or session.get("client_version")
    run.tree = (session.get("project"), cost["git_branch"])
    run.started_at = run.started_at or cost["started_at"]
    run.is_timed = cost["has_gaps"] or cost["ended_at"] is not None
    if run.started_at and run.ended_at:
        run.wall_ms = max((run.ended_at - run.started_at).total_seconds(), 0) * 1000
    run.ending = run.ending or _ENDINGS.get(ending or cost["stop_reason"])
    is_whole_session = run.cost_usd is not None and abs(run.cost_usd - (session.get("cost_usd") or 0)) < 1e-8
    if is_whole_session and not run.snapshot_ids:
        run.reported_usd, run.unexplained_usd = session.get("reported_usd"), session.get("unexplained_usd")


def _take_result(run: Run, result: Row) -> None:
    if not run.snapshot_ids:
        run.reported_usd = result["reported_usd"]
    run.wall_ms = result["duration_ms"] or run.wall_ms
    run.ending = None if result["ending"] in (None, "success") else _ENDINGS.get(result["ending"], "an error")


def _take_shares_and_calls(reading: Reading, runs: list[Run], answers: Answers) -> None:
    study = str(reading.study.path)
    for run in runs:
        if run.requests is not None:
            run.calls, run.shares = [], None if run.isolated_usd is None else {}
    for row in reading.ledger.rows("study/shares", study=study):
        if (shares := runs[int(row["run_id"])].shares) is not None:
            shares[row["share"]] = row["usd"]
    for row in reading.ledger.rows("study/calls", study=study):
        if (calls := runs[int(row["run_id"])].calls) is not None:
            files = (row["file_path"],) if row["file_path"] else ()
            if runs[int(row["run_id"])].subagent and row["bucket"] in ("mcp", "bash-read"):
                files = answers.files_named_by(row["source_id"], row["line"], row["tool_call_id"])
            calls.append(Call(row["tool_name"], row["bucket"], row["outcome"], row["command"], files))
    for run in runs:
        if run.members and run.calls is not None:
            run.tool_calls = len(run.calls)


def _take_cohorts(reading: Reading, runs: list[Run], session_ids: set[str]) -> None:
    cohorts: dict[tuple[str, str | None], Cohort] = {}
    for row in reading.rows_for_sessions("study/cohort", session_ids):
        cohort = cohorts.setdefault((row["session_id"], row["agent_id"]), Cohort())
        names: list[str] = row["names"] or []
        if row["kind"] == "server":
            for name in names:
                cohort.server_statuses.setdefault(name, set()).add(row["detail"] or "unknown")
        elif row["kind"] == "instructions":
            cohort.instructions = cohort.instructions or {}
            for name in names:
                cohort.instructions[name] = f"{cohort.instructions.get(name, '')}\n{row['detail'] or ''}"
        elif row["kind"] == "removed-tools":
            cohort.removed_tools.update(names)
        else:
            cohort.tools.update(names)
        # Only a transcript says which schemas were deferred and which instructions were loaded.
        if row["kind"] in ("loaded-tools", "deferred-tools"):
            cohort.deferred_tools = (cohort.deferred_tools or set()) | set(names if "deferred" in row["kind"] else ())
            cohort.instructions = cohort.instructions or {}
    for run in runs:
        if run.members:
            run.cohort = cohorts.get((run.members[0].session_id, run.members[0].agent_id))


def _take_answers(
    reading: Reading, runs: list[Run], answers: Answers, costs: dict[int, Row], results: dict[int, Row]
) -> None:
    manifest = reading.study.manifest
    wanted = {run_id: run for run_id, run in enumerate(runs) if run.subagent or manifest.task(run.task).expect}
    for run_id, run in wanted.items():
        if run.source_id and (result := results.get(run.source_id)):
            run.answer = answers.of_result(run.source_id, result["line"])
        if run.answer is None and (cost := costs.get(run_id)) and cost["last_source_id"]:
            run.answer = answers.of_response(
                cost["last_source_id"], cost["last_request_name"], cost["last_from_line"], cost["last_line"]
            )
        if run.subagent and run.answer:
            run.subagent.json_block = last_json_block(run.answer)


def _cost_outside(runs: list[Run], outside: dict[str, Outside], sessions: dict[str, Row]) -> list[Outside]:
    left: dict[str, float | None] = {
        session_id: None if sessions[session_id]["unpriced_requests"] else sessions[session_id]["cost_usd"]
        for session_id in outside
    }
    for run in runs:
        if run.members and (amount := left.get(run.members[0].session_id)) is not None:
            left[run.members[0].session_id] = amount - (run.cost_usd or 0)
    return [
        outside[session_id]._replace(cost_usd=amount)
        for session_id, amount in left.items()
        if (amount or 0) > 1e-7 or (amount is None and outside[session_id].prompts)
    ]
