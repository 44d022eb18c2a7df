-- A manifest can name only whole sessions, so `since` and `client` choose sessions, not turns.
select
    turns.session_id,
    coalesce(sessions.project, '') as project,
    coalesce(turns.git_branch, sessions.git_branch, '') as branch,
    coalesce(turns.prompt, '') as prompt,
    turns.started_at,
    turns.kind = 'typed' and turns.requests > 0 as is_answered_prompt,
    coalesce(
        (getvariable('since') is null or sessions.ended_at >= getvariable('since')::timestamp)
        and sessions.session_id in (select selected_places.session_id from selected_places)
        and (
            getvariable('client') is null
            or sessions.session_id in (
                select responses.session_id from responses
                where responses.client = getvariable('client')::text
            )
        ),
        false
    ) as is_selected
from costed_turns as turns
inner join costed_sessions as sessions on turns.session_id = sessions.session_id
where turns.session_id in (select each_of($session_ids))
order by sessions.started_at, turns.session_id, turns.turn_number
