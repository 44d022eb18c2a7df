-- The sessions that pass the selection's dates, with what they spent within them. `$session_ids` narrows them.
with in_project as (
    select
        session_id,
        project_folder
    from session_places
    where session_id in (select each_of($session_ids))
),

filed as (
    select
        regexp_extract(path, '.*[/\\]projects[/\\]([^/\\]+)[/\\][^/\\]+$', 1) as project_folder,
        unnest(if(len(session_ids) = 0, [parse_filename(path, true, 'both_slash')], session_ids)) as session_id
    from pieces
    where kind != 'subagent-meta' or len(session_ids) > 0
),

candidates as (
    select session_id from in_project
    union
    -- A session with no prompt and no request is known only by the folder that its file is in.
    select session_id
    from filed
    where
        $session_ids is null
        or (
            project_folder in (select in_project.project_folder from in_project)
            and session_id not in (select session_places.session_id from session_places)
        )
),

moments as (
    select
        session_id,
        requested_at as moment
    from priced_requests
    union all
    select
        session_id,
        started_at as moment
    from costed_turns
    union all
    select
        session_id,
        answered_at as moment
    from counted_calls
    union all
    select
        session_id,
        logged_at as moment
    from seen_totals
),

spend as (
    select
        session_id,
        count(*) filter (where purpose != 'remainder') as requests,
        sum_usd(cost_usd) as cost_usd
    from selected_requests
    group by session_id
)

select
    candidates.session_id,
    coalesce(costed_sessions.client, 'claude-code') as client,
    costed_sessions.project,
    costed_sessions.title,
    costed_sessions.started_at,
    coalesce(spend.requests, 0) as requests,
    if(spend.session_id is null, 0, spend.cost_usd) as cost_usd
from candidates
left join costed_sessions on candidates.session_id = costed_sessions.session_id
left join spend on candidates.session_id = spend.session_id
where
    coalesce(getvariable('since'), getvariable('until')) is null
    or candidates.session_id in (
        select moments.session_id
        from moments
        where
            moments.moment >= coalesce(getvariable('since')::timestamp, '-infinity')
            and moments.moment < coalesce(getvariable('until')::timestamp, 'infinity')
    )
order by cost_usd desc nulls last, candidates.session_id asc
