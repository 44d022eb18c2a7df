-- grain: one tool call, with what it cost to make and what its result cost to carry
-- key: tool_call_id
-- scope: view
with sizes as (
    select
        request_id,
        count(*) as calls
    from counted_calls
    group by request_id
)

select
    calls.*,
    opening_of(coalesce(calls.command, calls.pattern, calls.path, calls.agent_description)) as subject,
    round(coalesce(parts.tokens, 0))::bigint as carried_tokens,
    coalesce(parts.rereads, 0) as rereads,
    if(parts.tool_call_id is null, 0, parts.cost_usd) as carry_usd,
    priced.cost_usd / sizes.calls as making_usd
from bucketed_calls as calls
left join context_parts as parts on calls.tool_call_id = parts.tool_call_id
left join priced_requests as priced on calls.request_id = priced.request_id
left join sizes on calls.request_id = sizes.request_id
