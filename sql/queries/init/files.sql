select distinct
    path,
    unnest(session_ids) as session_id
from pieces
where label is null and not is_superseded
order by all
