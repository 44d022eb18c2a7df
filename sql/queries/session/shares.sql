select
    source,
    sum_usd(cost_usd) as cost_usd
from request_shares
where session_id = $session_id
group by source
order by cost_usd desc, source asc
