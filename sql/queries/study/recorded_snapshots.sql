-- Snapshots that were given an arm, a task and a moment when they were recorded, oldest first.
select
    totals.source_id,
    any_value(totals.session_id) as session_id,
    any_value(totals.arm) as arm,
    any_value(totals.task) as task,
    any_value(totals.moment) as moment
from snapshot_totals as totals
inner join sources on totals.source_id = sources.source_id
where totals.arm is not null and totals.task is not null and totals.moment is not null
group by totals.source_id
order by max(sources.modified_at), totals.source_id
