select
    request_id,
    tool_name,
    subject,
    bucket,
    outcome,
    result_bytes,
    coalesce(other_blocks, 0) as other_blocks,
    carried_tokens,
    rereads,
    carry_usd
from costed_calls
where session_id = $session_id
order by called_at, line, tool_call_id
