-- One model in one session.
select
    requests.session_id,
    costed_sessions.title,
    requests.project,
    requests.project_folder,
    requests.label,
    requests.model,
    min(requests.requested_at) as first_at,
    max(requests.requested_at) as last_at,
    count(*) filter (where requests.purpose != 'remainder') as requests,
    sum(requests.input_tokens) as input_tokens,
    sum(requests.output_tokens) as output_tokens,
    sum(requests.cache_write_5m_tokens + requests.cache_write_1h_tokens) as cache_write_tokens,
    sum(requests.cache_read_tokens) as cache_read_tokens,
    sum_usd(requests.cost_usd) as cost_usd,
    count(*) - count(requests.cost_usd) as unpriced_requests,
    bool_or(requests.is_unsettled) as is_lower_bound
from selected_requests as requests
left join costed_sessions on requests.session_id = costed_sessions.session_id
group by all
order by first_at, requests.model
