-- Every version of every file that this store read itself, with the sessions in it.
select
    source_id,
    any_value(path) as path,
    any_value(kind) as kind,
    any_value(generation) as generation,
    sum(byte_count)::bigint as byte_count,
    list_sort(list_distinct(flatten(list(session_ids)))) as session_ids
from pieces
where label is null and not is_superseded
group by source_id
order by generation, path
