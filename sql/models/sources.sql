-- grain: one version of one file
-- key: source_id
-- scope: view
select
    source_id,
    any_value(path) as path,
    any_value(label) as label,
    any_value(kind) as kind,
    any_value(kind) = 'redacted' as is_redacted,
    any_value(generation) as generation,
    any_value(tags) as tags,
    arg_min(first_at, start_byte) as first_at,
    max(modified_at) as modified_at,
    sum(byte_count)::bigint as byte_count
from pieces
where not is_superseded
group by source_id
