with doubts as (
    select
        placed.agent_id,
        count(*) - count(priced.cost_usd) as unpriced_requests,
        bool_or(priced.is_unsettled) as is_lower_bound
    from placed_requests as placed
    inner join priced_requests as priced on placed.request_id = priced.request_id
    where placed.session_id = $session_id
    group by placed.agent_id
)

select
    subagents.agent_id,
    subagents.agent_type,
    subagents.description,
    subagents.requests,
    subagents.cost_usd,
    doubts.unpriced_requests,
    doubts.is_lower_bound,
    costed_turns.turn_number,
    -- A result's total covers its subagents.
    subagents.requests = 0 and $session_id not in (select results.session_id from results) as is_missing
from subagents
left join doubts on subagents.agent_id = doubts.agent_id
left join costed_turns on subagents.turn_id = costed_turns.turn_id
where subagents.session_id = $session_id
order by costed_turns.turn_number, subagents.started_at, subagents.agent_id
