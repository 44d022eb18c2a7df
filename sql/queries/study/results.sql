-- What the `-p` results in each file say: the dollars that they add to their counter, and how the last one ended.
with seen as (
    select
        source_id,
        total_id,
        max(line) as line
    from seen_totals
    where kind = 'result'
    group by source_id, total_id
)

select
    seen.source_id,
    sum_usd(results.reported_usd - least(coalesce(previous.reported_usd, 0), results.reported_usd)) as reported_usd,
    arg_max(results.ending, seen.line) as ending,
    max(results.duration_ms) as duration_ms,
    max(seen.line) as line
from seen
inner join results on seen.total_id = results.total_id
left join results as previous on results.previous_total_id = previous.total_id
group by seen.source_id
