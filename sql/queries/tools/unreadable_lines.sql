-- Lines that may have held calls of the selected sessions. A file with no request could belong to any of them.
with owners as (
    select
        source_id,
        bool_or(session_id in (select selected_requests.session_id from selected_requests)) as is_selected
    from seen_responses
    group by source_id
)

select count(distinct concat(seen_problems.source_id, ':', seen_problems.line)) as lines
from seen_problems
left join owners on seen_problems.source_id = owners.source_id
where coalesce(owners.is_selected, true)
