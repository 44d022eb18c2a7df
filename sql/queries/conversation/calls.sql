-- The calls that some of a session's requests made, and where the archive has each and its result.
-- With `$has_loose`, also those on lines that have no counts, and so no request.
select
    calls.given_id as call_id,
    calls.request_id,
    calls.tool_name,
    calls.subject,
    calls.bucket,
    calls.outcome,
    calls.result_bytes,
    coalesce(calls.other_blocks, 0) as other_blocks,
    calls.carried_tokens,
    calls.rereads,
    if(calls.making_usd is null, nullif(calls.carry_usd, 0), calls.carry_usd) as carry_usd,
    calls.making_usd,
    calls.source_id,
    calls.line,
    answered.line as result_line
from costed_calls as calls
left join answered_calls as answered on calls.tool_call_id = answered.tool_call_id and answered.session_id = $session_id
where
    calls.session_id = $session_id
    and (calls.request_id in (select each_of($request_ids)::bigint) or ($has_loose and calls.request_id is null))
order by calls.called_at, calls.line, calls.tool_call_id
