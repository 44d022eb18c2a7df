select
    costed.turn_id,
    costed.turn_number,
    left(costed.prompt, 2000) as prompt,
    costed.started_at,
    costed.unpriced_requests,
    costed.cost_usd,
    costed.is_lower_bound,
    paced.cache_state,
    paced.gap_seconds,
    paced.carried_tokens
from costed_turns as costed
left join paced_requests as paced on costed.first_request_id = paced.request_id
where costed.session_id = $session_id
order by costed.turn_number
