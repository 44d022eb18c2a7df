-- grain: one request that passes the filters of the command being run
-- key: request_id
-- scope: view
select
    priced_requests.*,
    session_places.project,
    session_places.project_folder,
    session_places.label
from priced_requests
left join session_places on priced_requests.session_id = session_places.session_id
where
    (getvariable('since') is null or priced_requests.requested_at >= getvariable('since')::timestamp)
    and (getvariable('until') is null or priced_requests.requested_at < getvariable('until')::timestamp)
    and (getvariable('branch') is null or priced_requests.git_branch = getvariable('branch')::text)
    and (getvariable('label') is null or session_places.label = getvariable('label')::text)
    and (
        getvariable('project') is null
        or lower(getvariable('project')::text) in (
            lower(session_places.project),
            lower(parse_filename(session_places.project, 'both_slash')),
            lower(session_places.project_folder)
        )
    )
