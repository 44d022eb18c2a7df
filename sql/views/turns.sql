-- grain: one prompt that a person or harness gave
-- key: turn_id
create or replace view main.turns as
with rebuilds as (
    select
        turn_id,
        internal.sum_usd(rebuild_usd) as usd
    from internal.paced_requests
    where miss_cause = 'idle'
    group by turn_id
),

doubted as (
    select distinct placed.turn_id
    from internal.doubted_requests as requests
    inner join internal.placed_requests as placed on requests.request_id = placed.request_id
    where requests.is_lower_bound
)

select
    costed.turn_id,
    costed.session_id,
    costed.turn_number,
    costed.prompt,
    costed.git_branch,
    costed.started_at,
    costed.requests,
    costed.unpriced_requests,
    costed.cost_usd,
    doubted.turn_id is not null as is_lower_bound,
    paced.cache_state,
    paced.gap_seconds as idle_seconds,
    paced.carried_tokens,
    if(rebuilds.turn_id is null and folders.client = 'claude-code', 0, rebuilds.usd) as idle_rebuild_usd,
    folders.client
from internal.costed_turns as costed
left join internal.paced_requests as paced on costed.first_request_id = paced.request_id
left join internal.session_folders as folders on costed.session_id = folders.session_id
left join doubted on costed.turn_id = doubted.turn_id
left join rebuilds on costed.turn_id = rebuilds.turn_id;

comment on view main.turns is 'One prompt that a person or harness gave';
comment on column main.turns.turn_id is 'Identifies the prompt';
comment on column main.turns.session_id is 'The session that was given it';
comment on column main.turns.turn_number is 'Its place in the session, from 1';
comment on column main.turns.prompt is 'As typed; null where a -p run''s output is all that there is';
comment on column main.turns.git_branch is 'The branch checked out at the time';
comment on column main.turns.started_at is 'UTC';
comment on column main.turns.requests is 'The requests that it led to, subagents included';
comment on column main.turns.unpriced_requests is 'Those of them that cost_usd leaves out';
comment on column main.turns.cost_usd is 'At the prices in force; null if none of its requests has a price';
comment on column main.turns.is_lower_bound is
'Some of its spend, or of its session''s, is missing, so the true cost is higher';
comment on column main.turns.cache_state is
'warm or expired. At a session''s start: cold, or shared if another session had warmed the cache';
comment on column main.turns.idle_seconds is
'The pause before it: from the main thread''s previous request to this prompt''s first';
comment on column main.turns.carried_tokens is
'Context carried from earlier prompts: that of its first request minus that of the session''s first';
comment on column main.turns.idle_rebuild_usd is
'What it paid to rebuild caches that expired in a pause; null for Codex, whose lifetimes are unknown';
comment on column main.turns.client is 'claude-code or codex';
