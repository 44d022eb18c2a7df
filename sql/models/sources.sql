-- grain: one version of one file
-- key: source_id
-- scope: view
select
    pieces.source_id,
    any_value(path) as path,
    any_value(label) as label,
    any_value(kind) as kind,
    any_value(kind) = 'redacted' as is_redacted,
    any_value(generation) as generation,
    any_value(tags) as tags,
    greatest(arg_min(first_at, start_byte), any_value(opened_at)) as first_at,
    max(modified_at) as modified_at,
    sum(byte_count)::bigint as byte_count
from pieces
left join source_openings as openings on pieces.source_id = openings.source_id
where not is_superseded
group by pieces.source_id
