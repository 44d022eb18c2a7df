select distinct source_id
from snapshot_totals
where reported_usd is not null
