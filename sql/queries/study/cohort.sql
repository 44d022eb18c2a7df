select distinct
    session_id,
    agent_id,
    kind,
    names,
    detail
from seen_cohort
where session_id in (select unnest(string_split($session_ids, chr(0))))
order by all
