-- One program that only a catch-all rule placed, with its shortest command.
select
    bucketed_calls.program,
    count(*) as calls,
    arg_min(bucketed_calls.command, (length(bucketed_calls.command), bucketed_calls.command)) as example
from bucketed_calls
inner join selected_requests on bucketed_calls.request_id = selected_requests.request_id
where not bucketed_calls.is_known and bucketed_calls.command is not null
group by bucketed_calls.program
order by calls desc, bucketed_calls.program asc
limit $most
