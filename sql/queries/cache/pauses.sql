-- Gaps long enough to expire a cache, by length and by who was waited for.
with pauses as (
    select
        if(paced.gap_seconds > 3600, 3600, 300) as over_seconds,
        paced.waited_for,
        paced.miss_cause = 'idle' as is_idle_miss,
        paced.rebuild_usd
    from paced_requests as paced
    inner join selected_requests on paced.request_id = selected_requests.request_id
    where paced.gap_seconds > 300
)

select
    over_seconds,
    waited_for,
    count(*) as pauses,
    count(*) filter (where is_idle_miss) as idle_misses,
    if(idle_misses = 0, 0, sum_usd(if(is_idle_miss, rebuild_usd, null))) as rebuild_usd,
    count(*) filter (where is_idle_miss and rebuild_usd is null) as unpriced_requests
from pauses
group by over_seconds, waited_for
order by over_seconds asc, count(*) desc, waited_for asc
