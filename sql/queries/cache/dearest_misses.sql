select
    paced.request_id,
    paced.session_id,
    costed_sessions.title,
    if(paced.agent_id is null, 'main', 'subagents') as thread,
    selected_requests.requested_at,
    paced.miss_cause as cause,
    paced.gap_seconds as idle_seconds,
    paced.waited_for,
    paced.lost_tokens,
    round(paced.rebuild_usd, 10) as rebuild_usd
from paced_requests as paced
inner join selected_requests on paced.request_id = selected_requests.request_id
left join costed_sessions on paced.session_id = costed_sessions.session_id
where paced.miss_cause is not null
order by paced.rebuild_usd desc, paced.lost_tokens desc, paced.request_id asc
limit $most
