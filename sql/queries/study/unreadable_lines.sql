select
    source_id,
    count(distinct line) as lines
from seen_problems
group by source_id
