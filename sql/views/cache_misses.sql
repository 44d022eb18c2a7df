-- grain: one request that rebuilt its cache
-- key: request_id
create or replace view main.cache_misses as
select
    names.request_name as request_id,
    paced.session_id,
    paced.agent_id,
    paced.turn_id,
    priced.requested_at,
    paced.miss_cause as cause,
    paced.gap_seconds as idle_seconds,
    paced.waited_for,
    paced.lost_tokens,
    paced.rebuild_usd,
    priced.client
from internal.paced_requests as paced
inner join internal.priced_requests as priced on paced.request_id = priced.request_id
inner join internal.request_names as names on paced.request_id = names.request_id
where paced.miss_cause is not null;

comment on view main.cache_misses is 'One cache miss: a request that had to rebuild its cache';
comment on column main.cache_misses.request_id is 'The request that missed';
comment on column main.cache_misses.session_id is 'Its session';
comment on column main.cache_misses.agent_id is 'The subagent; null on the main thread';
comment on column main.cache_misses.turn_id is 'The prompt that led to it';
comment on column main.cache_misses.requested_at is 'UTC';
comment on column main.cache_misses.cause is
'compaction, model-switch, idle (a pause), prefix-changed, unexplained, or after-pause (Codex, over five minutes)';
comment on column main.cache_misses.idle_seconds is 'Since the start of the thread''s previous request';
comment on column main.cache_misses.waited_for is 'Who took most of that gap: person, tool or model';
comment on column main.cache_misses.lost_tokens is 'Tokens that were cached before and had to be written again';
comment on column main.cache_misses.rebuild_usd is 'What writing them cost above reading them';
comment on column main.cache_misses.client is 'claude-code or codex';
