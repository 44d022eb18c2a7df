-- The sessions that paid most to read what a prompt found already there, where that was `$least_tokens` or more.
with in_turns as (
    select
        request_id,
        turn_id,
        carried_tokens,
        first(carried_tokens) over turn as opening_tokens,
        -- A compaction after the turn's first request ends what it carried in.
        count(*) filter (where follows_compaction) over turn > (first(follows_compaction) over turn)::integer
            as is_compacted
    from paced_requests
    where agent_id is null and turn_id is not null
    window turn as (partition by turn_id order by position)
),

by_session as (
    select
        requests.session_id,
        count(distinct in_turns.turn_id) as turns,
        max(in_turns.opening_tokens) as peak_tokens,
        -- The cache serves the oldest tokens first, and the session's opening context comes before what is carried.
        sum_usd(
            requests.read_rate * least(
                in_turns.opening_tokens,
                greatest(requests.cache_read_tokens - (requests.context_tokens - in_turns.carried_tokens), 0)
            )
        ) as cost_usd
    from in_turns
    inner join selected_requests as requests on in_turns.request_id = requests.request_id
    where in_turns.opening_tokens >= $least_tokens and not in_turns.is_compacted and requests.cost_usd is not null
    group by requests.session_id
)

select
    by_session.*,
    costed_sessions.title,
    count(*) over () as all_sessions,
    sum(by_session.turns) over () as all_turns,
    (sum(by_session.cost_usd::decimal(30, 10)) over ())::double as all_usd
from by_session
left join costed_sessions on by_session.session_id = costed_sessions.session_id
order by by_session.cost_usd desc, by_session.session_id asc
limit $most
