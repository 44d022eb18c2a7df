select
    count(*) filter (where priced.purpose != 'remainder') as requests,
    count(*) filter (where priced.is_unsettled) as lower_bound_requests,
    max(priced.context_tokens) filter (where paced.agent_id is null) as peak_tokens,
    count(paced.miss_cause) as misses,
    count(paced.miss_cause) filter (where paced.rebuild_usd is null) as unpriced_misses,
    if(misses = 0, 0, sum_usd(if(paced.miss_cause is null, null, paced.rebuild_usd))) as rebuild_usd,
    sum_usd(if(paced.agent_id is null, null, priced.cost_usd)) as subagent_usd
from priced_requests as priced
left join paced_requests as paced on priced.request_id = paced.request_id
where priced.session_id = $session_id
