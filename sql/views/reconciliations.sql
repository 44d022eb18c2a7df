-- grain: one session with a snapshot
-- key: session_id
create or replace view main.reconciliations as
select
    session_id,
    reported_usd,
    cost_usd,
    gap_usd,
    explanation,
    unexplained_usd
from internal.reconciled_sessions;

comment on view main.reconciliations is 'One session with a snapshot: the client''s own total beside costreplay''s';
comment on column main.reconciliations.session_id is 'The session';
comment on column main.reconciliations.reported_usd is 'The client''s total, minus what the session inherited';
comment on column main.reconciliations.cost_usd is 'Recomputed from tokens; null if unpriced or without a transcript';
comment on column main.reconciliations.gap_usd is 'reported_usd minus cost_usd';
comment on column main.reconciliations.explanation is 'agrees, or the causes that have evidence, largest first';
comment on column main.reconciliations.unexplained_usd is 'The part of the gap that no evidence accounts for';
