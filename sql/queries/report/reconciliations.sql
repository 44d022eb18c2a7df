-- Whole sessions that have a total from the client, by what explains the gap. Only a filter needs them to be selected.
select
    explanation,
    count(*) as sessions,
    sum_usd(reported_usd) as reported_usd,
    sum_usd(cost_usd) as cost_usd,
    sum_usd(gap_usd) as gap_usd,
    count(*) filter (where unexplained_usd != 0) as unexplained_sessions,
    sum_usd(abs(unexplained_usd)) as unexplained_usd
from reconciled_sessions
where not $is_filtered or session_id in (select selected_requests.session_id from selected_requests)
group by explanation
order by abs(sum_usd(reconciled_sessions.gap_usd)) desc, sessions desc, explanation asc
