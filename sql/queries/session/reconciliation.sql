select
    reported_usd,
    explanation
from reconciled_sessions
where session_id = $session_id
