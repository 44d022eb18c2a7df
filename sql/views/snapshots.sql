-- grain: one running total that the client reported
-- key: snapshot_id
create or replace view main.snapshots as
select
    snapshot_id,
    session_id,
    kind,
    logged_at as taken_at,
    reported_usd,
    precision_usd,
    delta_usd,
    delta_precision_usd,
    is_lower_bound,
    arm,
    task,
    moment,
    path,
    line,
    rep
from internal.snapshot_deltas;

comment on view main.snapshots is
'One running total that the client reported. A snapshot that was replaced is left out';
comment on column main.snapshots.snapshot_id is 'Identifies the snapshot';
comment on column main.snapshots.session_id is 'Its session; null for /cost text that was given none';
comment on column main.snapshots.kind is 'cost-text, status-line, cost-state or result';
comment on column main.snapshots.taken_at is 'UTC; null where the source gives no time';
comment on column main.snapshots.reported_usd is 'The running total, as the client gave it';
comment on column main.snapshots.precision_usd is 'How far rounding may have moved that total; 0 if it is exact';
comment on column main.snapshots.delta_usd is 'Spent since the previous snapshot of its kind; null if unknown';
comment on column main.snapshots.delta_precision_usd is 'How far rounding may have moved delta_usd';
comment on column main.snapshots.is_lower_bound is 'The total started again, so delta_usd may be too low';
comment on column main.snapshots.arm is 'As given to costreplay snapshot';
comment on column main.snapshots.task is 'As given to costreplay snapshot';
comment on column main.snapshots.moment is 'before or after, as given to costreplay snapshot';
comment on column main.snapshots.path is 'The file that it was read from; paste:… or spool:… if there was none';
comment on column main.snapshots.line is 'Its line in that file';
comment on column main.snapshots.rep is 'Which repeat of the task it belongs to; null without task and moment';
