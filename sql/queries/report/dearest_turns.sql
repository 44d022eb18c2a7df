-- The `$most` dearest prompts, then the rest as one row with no rank. That row has the requests with no prompt too.
with spend as (
    select
        placed.turn_id,
        count(*) filter (where requests.purpose != 'remainder') as requests,
        sum_usd(requests.cost_usd) as cost_usd,
        count(*) - count(requests.cost_usd) as unpriced_requests,
        bool_or(requests.is_unsettled) as is_lower_bound
    from selected_requests as requests
    inner join placed_requests as placed on requests.request_id = placed.request_id
    group by placed.turn_id
),

ranked as (
    select
        *,
        row_number() over (order by turn_id is null, cost_usd desc, turn_id asc) as place
    from spend
),

capped as (
    select
        if(place <= $most and turn_id is not null, place, null) as rank,
        count(turn_id) as members,
        bool_or(turn_id is null) as has_unprompted,
        min(turn_id) as turn_id,
        sum(requests) as requests,
        sum_usd(cost_usd) as cost_usd,
        sum(unpriced_requests) as unpriced_requests,
        bool_or(is_lower_bound) as is_lower_bound
    from ranked
    group by rank
)

select
    capped.* exclude (turn_id),
    costed_turns.session_id,
    costed_turns.turn_number,
    left(costed_turns.prompt, 2000) as prompt,
    costed_turns.started_at
from capped
left join costed_turns on capped.turn_id = costed_turns.turn_id
order by capped.rank
