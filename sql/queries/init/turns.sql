-- A manifest can name only whole sessions, so `since` chooses sessions, not turns.
select
    turns.session_id,
    coalesce(sessions.project, '') as project,
    coalesce(turns.git_branch, sessions.git_branch, '') as branch,
    coalesce(turns.prompt, '') as prompt,
    turns.started_at,
    turns.kind = 'typed' and turns.requests > 0 as is_answered_prompt,
    coalesce(
        (getvariable('since') is null or sessions.ended_at >= getvariable('since')::timestamp)
        and (
            getvariable('project') is null
            or lower(getvariable('project')::text) in (
                lower(sessions.project),
                lower(parse_filename(sessions.project, 'both_slash')),
                lower(sessions.project_folder)
            )
        ),
        false
    ) as is_selected
from costed_turns as turns
inner join costed_sessions as sessions on turns.session_id = sessions.session_id
where turns.session_id in (select unnest(string_split($session_ids, chr(0))))
order by sessions.started_at, turns.session_id, turns.turn_number
