select
    sessions.*,
    reconciled.reported_usd,
    reconciled.unexplained_usd
from costed_sessions as sessions
left join reconciled_sessions as reconciled on sessions.session_id = reconciled.session_id
where sessions.session_id in (select unnest(string_split($session_ids, chr(0))))
