-- grain: one line or file that was not fully read
-- key: path, line, reason
-- scope: view
select
    sources.path,
    seen_problems.line,
    seen_problems.reason
from seen_problems
inner join sources on seen_problems.source_id = sources.source_id
union
select
    path,
    null as line,
    problem as reason
from files
where problem is not null
union
select
    sources.path,
    counted_calls.line,
    'the transcript of subagent ' || subagents.agent_id || ' is missing, so its cost is not counted' as reason
from subagents
inner join counted_calls on subagents.tool_call_id = counted_calls.tool_call_id
inner join sources on counted_calls.source_id = sources.source_id
-- A result's total covers its subagents.
where subagents.requests = 0 and subagents.session_id not in (select results.session_id from results)
