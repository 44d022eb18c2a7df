-- The `$most` dearest sessions, then the rest as one row with no rank.
with spend as (
    select
        session_id,
        min(requested_at) as started_at,
        count(*) filter (where purpose != 'remainder') as requests,
        sum_usd(cost_usd) as cost_usd,
        count(*) - count(cost_usd) as unpriced_requests,
        bool_or(is_unsettled) as is_lower_bound
    from selected_requests
    group by session_id
),

ranked as (
    select
        *,
        row_number() over (order by cost_usd desc, session_id asc) as place
    from spend
)

select
    if(ranked.place <= $most, ranked.place, null) as rank,
    count(*) as members,
    min(ranked.session_id) as session_id,
    min(costed_sessions.title) as title,
    min(coalesce(costed_sessions.project, costed_sessions.project_folder)) as project,
    min(ranked.started_at) as started_at,
    sum(ranked.requests) as requests,
    sum_usd(ranked.cost_usd) as cost_usd,
    sum(ranked.unpriced_requests) as unpriced_requests,
    bool_or(ranked.is_lower_bound) as is_lower_bound
from ranked
left join costed_sessions on ranked.session_id = costed_sessions.session_id
group by rank
order by rank
