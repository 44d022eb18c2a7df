-- Starts the set of sessions whose models must be computed again.
create or replace temporary table changed_sessions as
select distinct unnest(session_ids) as session_id
from pieces
where source_id in (
    select loaded.source_id from pieces as loaded
    where loaded.load_number > $load_number
)
