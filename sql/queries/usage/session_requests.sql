-- One request, in the shape of the other usage queries.
select
    model,
    requested_at as first_at,
    requested_at as last_at,
    (purpose != 'remainder')::integer as requests,
    input_tokens,
    output_tokens,
    cache_write_5m_tokens + cache_write_1h_tokens as cache_write_tokens,
    cache_read_tokens,
    cost_usd,
    (cost_usd is null)::integer as unpriced_requests,
    is_unsettled as is_lower_bound
from selected_requests
where session_id = $session_id
order by requested_at, request_id
