-- A part of the selected calls, most expensive first. A filter that is null takes all.
with chosen as (
    select
        calls.*,
        count(*) over () as matches
    from costed_calls as calls
    inner join selected_requests on calls.request_id = selected_requests.request_id
    where
        ($bucket is null or $bucket in (calls.bucket, calls.base_bucket))
        and ($tool is null or calls.tool_name = $tool)
        and ($server is null or calls.mcp_server = $server)
    order by calls.carry_usd desc nulls last, calls.tool_call_id asc
    limit $most offset $skipped
)

select
    chosen.given_id as call_id,
    chosen.request_id,
    chosen.session_id,
    opening_of(sessions.title) as title,
    chosen.called_at,
    chosen.tool_name,
    chosen.subject,
    chosen.outcome,
    chosen.result_bytes,
    if(chosen.making_usd is null, nullif(chosen.carry_usd, 0), chosen.carry_usd) as carry_usd,
    chosen.making_usd,
    chosen.matches
from chosen
left join summed_sessions as sessions on chosen.session_id = sessions.session_id
order by chosen.carry_usd desc nulls last, chosen.tool_call_id asc
