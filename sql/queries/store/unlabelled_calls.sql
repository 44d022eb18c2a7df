select
    signature,
    any_value(tool_name) as tool_name,
    any_value(command) as command
from seen_calls
where signature not in (select labels.signature from labels)
group by signature
