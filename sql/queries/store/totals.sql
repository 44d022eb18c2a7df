select
    count(*) filter (where purpose != 'remainder') as requests,
    count(distinct session_id) as sessions,
    (select count(*) from counted_calls) as tool_calls,
    (select count(*) from problems) as problems,
    count(*) - count(cost_usd) as unpriced_requests,
    list(distinct model order by model) filter (where cost_usd is null) as unpriced_models,
    count(*) filter (where is_unsettled) as lower_bound_requests,
    if(count(*) = 0, 0, sum_usd(cost_usd)) as cost_usd
from priced_requests
