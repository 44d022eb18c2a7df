select
    run_id,
    request_id,
    tool_name,
    bucket,
    outcome,
    command,
    file_path
from run_calls
where study = $study
order by run_id, called_at, line, tool_call_id
