-- grain: one session that is in the project which the command being run names, if it names any
-- key: session_id
-- scope: view
with matched as (
    -- The best match hides the others, so that a project's name never takes in a part of another.
    select
        *,
        case
            when getvariable('project') is null or plain_path(getvariable('project')::text) = project then 1
            when is_asked_for(project) or is_asked_for(project_key) then 2
            when is_end_asked_for(project) then 3
            when is_asked_for(folder) or is_end_asked_for(folder) then 4
            when is_asked_for(project_folder) then 5
        end as rank
    from session_places
)

select
    * exclude (rank),
    -- It is in the project only if its folder has moved there.
    is_move_presumed and rank < 4 as is_presumed
from matched
where rank = (select min(others.rank) from matched as others)
