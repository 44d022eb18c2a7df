-- One project, branch, label or kind of subagent. Those after the `$most` dearest make one row, with no rank.
with named as (
    select
        requests.purpose,
        requests.cost_usd,
        requests.is_unsettled,
        case $by
            when 'project' then coalesce(requests.project, requests.project_folder)
            when 'branch' then nullif(requests.git_branch, '')
            when 'label' then requests.label
            when 'agent' then if(placed.agent_id is null, null, coalesce(subagents.agent_type, ''))
        end as name
    from selected_requests as requests
    inner join placed_requests as placed on requests.request_id = placed.request_id
    left join subagents on placed.session_id = subagents.session_id and placed.agent_id = subagents.agent_id
),

ranked as (
    select
        name,
        row_number() over (order by sum_usd(cost_usd) desc, name asc) as place,
        -- A single one that is left over is as short to name as to count.
        if(place <= $most or count(*) over () = $most + 1, place, null) as rank
    from named
    group by name
)

select
    ranked.rank,
    if(ranked.rank is null, null, any_value(ranked.name)) as name,
    count(distinct ranked.place) as members,
    count(*) filter (where named.purpose != 'remainder') as requests,
    sum_usd(named.cost_usd) as cost_usd,
    count(*) - count(named.cost_usd) as unpriced_requests,
    bool_or(named.is_unsettled) as is_lower_bound
from named
inner join ranked on named.name is not distinct from ranked.name
group by ranked.rank
order by ranked.rank
