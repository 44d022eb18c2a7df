with selected_sessions as (
    select distinct session_id from selected_requests
),

missing as (
    select count(*) as subagents
    from subagents
    where
        requests = 0 and session_id in (select selected_sessions.session_id from selected_sessions)
        -- A result's total covers its subagents.
        and session_id not in (select results.session_id from results)
        and parent_request_id in (select selected_requests.request_id from selected_requests)
)

select
    count(*) as billed_rows,
    count(*) filter (where requests.purpose != 'remainder') as requests,
    count(distinct requests.session_id) as sessions,
    count(distinct placed.turn_id) as turns,
    min(requests.requested_at) as first_at,
    max(requests.requested_at) as last_at,
    sum_usd(requests.cost_usd) as cost_usd,
    count(*) - count(requests.cost_usd) as unpriced_requests,
    count(*) filter (where requests.is_unsettled) as lower_bound_requests,
    lower_bound_requests > 0 as is_lower_bound,
    (select missing.subagents from missing) as missing_subagents
from selected_requests as requests
inner join placed_requests as placed on requests.request_id = placed.request_id
